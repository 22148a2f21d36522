//! The probe's standard input and output, for a wasm host that has neither.

use std::sync::Mutex;

static BUFFER: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Sets the buffer's length, and says where it is.
#[unsafe(no_mangle)]
extern "C" fn buffer(length: usize) -> *mut u8 {
    let mut buffer = BUFFER.lock().expect("there is one thread");
    buffer.resize(length, 0);
    buffer.as_mut_ptr()
}

/// Replaces the request in the buffer with its answer, and gives that answer's length.
#[unsafe(no_mangle)]
extern "C" fn respond() -> usize {
    let mut buffer = BUFFER.lock().expect("there is one thread");
    *buffer = crate::respond(&buffer).into_bytes();
    buffer.len()
}
