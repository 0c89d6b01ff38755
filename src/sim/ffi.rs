//! The bridge to C++, and the C types of a model's table.

#![allow(unsafe_code)]

use super::dpi::Memories;

#[allow(non_camel_case_types, non_upper_case_globals, dead_code, missing_docs, clippy::all)]
pub(super) mod table {
    include!(concat!(env!("OUT_DIR"), "/table.rs"));
}

// SAFETY: bindgen made this type from the C declaration that `Table` names.
unsafe impl cxx::ExternType for table::pinwright_table {
    type Id = cxx::type_id!("pinwright::Table");
    type Kind = cxx::kind::Opaque;
}

// SAFETY: likewise for `Handle`.
unsafe impl cxx::ExternType for table::pinwright_instance {
    type Id = cxx::type_id!("pinwright::Handle");
    type Kind = cxx::kind::Opaque;
}

pub(super) use bridge::{Instance, RawStop, create};

#[allow(clippy::missing_safety_doc)]
#[cxx::bridge(namespace = "pinwright")]
mod bridge {
    struct RawStop {
        status: u32,
        file: String,
        line: u32,
        message: String,
    }

    extern "Rust" {
        type Memories;

        fn access(&self, name: &[u8], address: u64, data: &mut [u8], write: bool) -> bool;
    }

    // An `Instance` only points at the model's state, so its methods can take `&self`.
    unsafe extern "C++" {
        include!("instance.h");

        type Table = super::table::pinwright_table;
        type Handle = super::table::pinwright_instance;
        type Instance;

        /// The table and the memories must outlive the instance.
        unsafe fn create(
            table: &Table,
            seed: u64,
            plusargs: &[String],
            memories: &Memories,
        ) -> UniquePtr<Instance>;

        fn handle(self: &Instance) -> *mut Handle;
        fn signal(self: &Instance, slot: u32) -> *mut u8;
        fn feeds_logic(self: &Instance, slot: u32) -> bool;
        fn finish(self: &Instance);
        fn arm(self: &Instance, armed: bool);
        fn next_event(self: &Instance) -> u64;
        fn copy_counts(self: &Instance, counts: &mut [u32], store: bool) -> usize;
        fn dump(self: &Instance, time: u64);
        fn close_waves(self: &Instance);
        fn take_stop(self: &Instance) -> RawStop;
        fn take_output(self: &Instance) -> String;
        fn open_waves(self: &Instance, path: &[u8]) -> bool;
        fn write_coverage(self: &Instance, path: &[u8]) -> bool;
        fn find_reference(self: &Instance, name: &str) -> i32;
        /// The index must come from `find_reference`.
        unsafe fn call_reference(
            self: &Instance,
            index: i32,
            input: &[u64],
            output: &mut [u64],
        ) -> bool;
    }
}
