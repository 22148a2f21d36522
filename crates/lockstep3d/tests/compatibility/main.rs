//! What earlier releases stored and sent, which every later one must take.
//!
//! Never change or delete a file in `samples/fixtures`. If one of these fails, users' files would.
#![cfg(feature = "rapier-det")]

mod level;
mod second_edition;
mod side_files;
mod stored;
mod transcript;

use std::fs;
use std::path::Path;

/// A fixture that is not there yet is made, and its test fails once to say so.
fn fixture(name: &str, make: impl FnOnce() -> Vec<u8>) -> Vec<u8> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../samples/fixtures").join(name);
    if !path.exists() {
        fs::write(&path, make()).unwrap();
        panic!("{name} was missing, and has been made; commit it only if it is a new fixture");
    }
    fs::read(path).unwrap()
}
