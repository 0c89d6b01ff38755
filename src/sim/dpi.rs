//! What the design's DPI code and the bench share: memories, and reference models in C.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::rc::Rc;

use super::model::Running;

/// A memory that RTL reaches through `pinwright_pkg`, and C through `pinwright.h`.
pub trait SharedMemory {
    /// Fills `data` from this address up.
    fn load(&mut self, address: u64, data: &mut [u8]);
    /// Stores `data` from this address up.
    fn store(&mut self, address: u64, data: &[u8]);
}

type Named = (String, Rc<RefCell<dyn SharedMemory>>);

#[derive(Default)]
pub(super) struct Memories(pub RefCell<Vec<Named>>);

impl Memories {
    /// Called from C++, so it must not panic. False if there is no such memory to be had.
    pub fn access(&self, name: &[u8], address: u64, data: &mut [u8], write: bool) -> bool {
        let all = self.0.borrow();
        let memory = all.iter().rev().find(|(known, _)| known.as_bytes() == name);
        let Some(mut memory) = memory.and_then(|(_, memory)| memory.try_borrow_mut().ok()) else {
            return false;
        };
        if write {
            memory.store(address, data);
        } else {
            memory.load(address, data);
        }
        true
    }
}

/// A reference model among the design's C sources, marked with `PINWRIGHT_REFERENCE`.
#[derive(Clone)]
pub struct CReference {
    running: Rc<Running>,
    index: i32,
}

impl CReference {
    pub(super) fn find(running: &Rc<Running>, name: &str) -> Option<Self> {
        let index = running.instance.find_reference(name);
        (index >= 0).then(|| Self { running: running.clone(), index })
    }

    /// Gives it one input. Returns whether it filled `output` with a value to expect.
    pub fn call(&self, input: &[u64], output: &mut [u64]) -> bool {
        output.fill(0);
        // SAFETY: the index came from this instance.
        unsafe { self.running.instance.call_reference(self.index, input, output) }
    }
}
