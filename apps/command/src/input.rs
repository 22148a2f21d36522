//! What an argument names to be read: a file, a link, or standard input.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use lockstep3d::replay::{Error, Replay};

use crate::failure::Failure;

#[derive(Clone)]
pub struct Input {
    /// What messages call it. A link is too long to quote.
    pub name: PathBuf,
    pub bytes: Vec<u8>,
}

impl Input {
    pub fn read(argument: &OsStr, max_bytes: usize) -> Result<Self, Failure> {
        let path = Path::new(argument);
        let (name, bytes) = if argument == "-" {
            (Path::new("standard input"), read_at_most(std::io::stdin(), max_bytes))
        } else if !path.exists() && is_link(&argument.to_string_lossy()) {
            (Path::new("the link"), Ok(argument.as_encoded_bytes().to_vec()))
        } else {
            (path, read_file(path, max_bytes))
        };
        Ok(Self { name: name.to_owned(), bytes: bytes.map_err(|error| Failure::of_replay(name, &error))? })
    }
}

fn read_file(path: &Path, max_bytes: usize) -> Result<Vec<u8>, Error> {
    let file = File::open(path)?;
    if file.metadata()?.len() > max_bytes as u64 {
        return Err(too_large(max_bytes));
    }
    read_at_most(file, max_bytes)
}

fn read_at_most(source: impl Read, max_bytes: usize) -> Result<Vec<u8>, Error> {
    let bytes = read_just_past(source, max_bytes)?;
    if bytes.len() > max_bytes { Err(too_large(max_bytes)) } else { Ok(bytes) }
}

/// Stops one byte past `max_bytes`, which is enough to refuse a file, or a pipe that never ends.
pub fn read_just_past(source: impl Read, max_bytes: usize) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn too_large(max_bytes: usize) -> Error {
    Error::TooLarge { what: "bytes", limit: max_bytes as u64 }
}

/// Anything else that is not there is reported as a missing file.
fn is_link(text: &str) -> bool {
    // Only the start is needed, and the rest must not be unpacked before there is a budget.
    let is_bare_value =
        || text.len() > 60 && !matches!(Replay::parse_within(text, text.len()), Err(Error::NotAReplay(_)));
    text.contains("replay=") || text.contains("://") || is_bare_value()
}
