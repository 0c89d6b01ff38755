//! The standard output of the design's C code.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::ptr::null_mut;

const LINE_BUFFERED: c_int = 1;

unsafe extern "C" {
    static stdout: *mut c_void;
    fn setvbuf(stream: *mut c_void, buffer: *mut c_char, mode: c_int, size: usize) -> c_int;
    fn fflush(stream: *mut c_void) -> c_int;
}

/// Keeps a crash from taking the last lines of `printf` with it. Call it before any C code prints.
pub(crate) fn write_c_output_by_line() {
    // SAFETY: `stdout` is the C library's own stream, which allocates the buffer itself.
    unsafe { setvbuf(stdout, null_mut(), LINE_BUFFERED, 0) };
}

/// Writes out all that C code has left in its buffers.
pub(crate) fn flush_c_output() {
    // SAFETY: a null stream stands for every stream.
    unsafe { fflush(null_mut()) };
}
