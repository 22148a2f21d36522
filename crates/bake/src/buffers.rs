//! Finds a buffer's bytes, when a mesh first needs them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use gltf::json::{Buffer, Index};
use percent_encoding::percent_decode_str;

use crate::MAX_FILE_BYTES;
use crate::document::follow;
use crate::error::Fallible;

pub(crate) struct Buffers<'a> {
    declared: &'a [Buffer],
    binary_chunk: Option<&'a [u8]>,
    folder: Option<&'a Path>,
    loaded: BTreeMap<usize, Cow<'a, [u8]>>,
    files: Vec<PathBuf>,
}

impl<'a> Buffers<'a> {
    pub(crate) fn new(declared: &'a [Buffer], binary_chunk: Option<&'a [u8]>, folder: Option<&'a Path>) -> Self {
        Self { declared, binary_chunk, folder, loaded: BTreeMap::new(), files: Vec::new() }
    }

    pub(crate) fn get(&mut self, index: Index<Buffer>) -> Fallible<&[u8]> {
        let slot = match self.loaded.entry(index.value()) {
            Entry::Occupied(loaded) => return Ok(loaded.into_mut()),
            Entry::Vacant(slot) => slot,
        };
        let buffer = follow(self.declared, "buffers", index)?;
        let length = buffer.byte_length.0;
        let mut name = format!("buffers[{index}]");
        if length > MAX_FILE_BYTES as u64 {
            return Err(format!("{name} has {length} bytes, and the limit is {} MiB", MAX_FILE_BYTES >> 20));
        }
        let bytes: Fallible<Cow<[u8]>> = match buffer.uri.as_deref() {
            None => self.binary_chunk.filter(|_| index.value() == 0).map(Cow::from).ok_or("it has no data".into()),
            Some(uri) if uri.starts_with("data:") => decode_data_uri(uri).map(Cow::from),
            Some(uri) => {
                name = format!("the buffer {uri:?}");
                locate(uri, self.folder).and_then(|path| {
                    let bytes = read_file(&path, length).map_err(|error| error.to_string());
                    self.files.push(path);
                    bytes.map(Cow::from)
                })
            }
        };
        let bytes = bytes.map_err(|cause| format!("{name} cannot be read: {cause}"))?;
        if (bytes.len() as u64) < length {
            return Err(format!("{name} is cut short: it has {} bytes of {length}", bytes.len()));
        }
        Ok(slot.insert(bytes))
    }

    pub(crate) fn into_files(self) -> Vec<PathBuf> {
        self.files
    }
}

fn decode_data_uri(uri: &str) -> Fallible<Vec<u8>> {
    let (_, data) = uri.split_once(";base64,").ok_or("its data URI is not in base64")?;
    STANDARD_NO_PAD.decode(data.trim_end_matches('=')).map_err(|error| format!("its base64 is damaged: {error}"))
}

/// A model from elsewhere must not bake this machine's other files into a level that is then shared.
fn locate(uri: &str, folder: Option<&Path>) -> Fallible<PathBuf> {
    const OUTSIDE: &str = "it is not in the folder of the glTF file; move it there, or export a .glb";
    let has_scheme = uri.split('/').next().is_some_and(|first| first.contains(':'));
    let decoded = percent_decode_str(uri).decode_utf8().map_err(|_| "its name is not UTF-8")?;
    // Some exporters on Windows write their own separator.
    let relative = PathBuf::from(decoded.replace('\\', "/"));
    if has_scheme || !relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
        return Err(OUTSIDE.to_owned());
    }
    let folder = folder.ok_or("it is a file of its own; bake from a path, or export a .glb")?;
    let path = folder.join(relative);
    let resolve = |path: &Path| path.canonicalize().map_err(|error| format!("{}: {error}", path.display()));
    if !resolve(&path)?.starts_with(resolve(folder)?) {
        return Err(OUTSIDE.to_owned());
    }
    Ok(path)
}

fn read_file(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for its other end.
    if !path.is_file() {
        return Err(io::Error::other("it is not a plain file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
