//! Replays on disk. A file that exists is only ever replaced by a whole one.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use lockstep_core::{Game, Record};
use tempfile::NamedTempFile;

use crate::limits::MAX_BYTES;
use crate::{Error, Form, Recorder, Replay};

/// Writes the JSON form if `path` ends in `.json`, and else the binary one. If that fails, a file
/// that was there is as it was.
pub fn save<G: Game>(path: impl AsRef<Path>, record: &Record<G>) -> Result<(), Error> {
    Replay::new(record, Form::for_path(&path))?.save(path)
}

/// Reads a record of `G` from a file that holds either form or a link.
pub fn load<G: Game>(path: impl AsRef<Path>) -> Result<Record<G>, Error> {
    crate::parse(read_file(path)?)
}

/// A file's bytes, for [`Replay::parse`]. It never reads more than [`MAX_BYTES`].
pub fn read_file(path: impl AsRef<Path>) -> Result<Vec<u8>, Error> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    Error::unless_within(file.metadata()?.len().try_into().unwrap_or(usize::MAX), MAX_BYTES, "bytes")?;
    // A pipe has no length.
    file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Error::unless_within(bytes.len(), MAX_BYTES, "bytes").map(|()| bytes)
}

impl Form {
    /// JSON if `path` ends in `.json`, and else binary.
    pub fn for_path(path: impl AsRef<Path>) -> Self {
        let is_json = path.as_ref().extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
        if is_json { Self::Json } else { Self::Binary }
    }
}

impl Replay {
    /// Writes it in the form that it has. If that fails, a file that was there is as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, bytes) = (path.as_ref(), self.to_bytes()?);
        if is_special(path) {
            return Ok(fs::write(path, bytes)?);
        }
        let (mut draft, destination) = draft_of(path)?;
        draft.as_file_mut().write_all(&bytes)?;
        draft.as_file().sync_all()?;
        draft.persist(destination).map_err(io::Error::from)?;
        Ok(())
    }
}

/// A pipe or a device is written to, not replaced.
fn is_special(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file())
}

/// A new file beside `path`, and what to rename it to: the file itself, if `path` is a link to one.
fn draft_of(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let permissions = fs::metadata(&destination).ok().map(|found| found.permissions());
    if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
    }
    // A long name must leave room for the rest.
    let name = destination.file_name().unwrap_or_default().to_string_lossy();
    let prefix = OsString::from(name.chars().take(48).chain(['.']).collect::<String>());
    let folder = destination.parent().unwrap_or(&destination);
    // Made by hand, it gets the permissions of any new file.
    let draft =
        tempfile::Builder::new().prefix(&prefix).suffix(".partial").make_in(folder, |at| File::create_new(at))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    Ok((draft, destination))
}

/// A [`Recorder`] that writes to a file, and keeps the file that was there until the new one is whole.
pub struct FileRecorder {
    recorder: Recorder<File>,
    path: PathBuf,
    /// The file that it takes the place of.
    replaces: Option<PathBuf>,
}

impl FileRecorder {
    /// Starts a file in the binary form. If there is one at `path` already, it stays until
    /// [`finish`](Self::finish), and play goes to `NAME.XXXXXX.partial` beside it.
    pub fn create<G: Game>(path: impl AsRef<Path>, record: &Record<G>) -> Result<Self, Error> {
        let path = path.as_ref().to_owned();
        let (file, path, replaces) = match File::create_new(&path) {
            Ok(file) => (file, path, None),
            Err(_) if is_special(&path) => (File::create(&path)?, path, None),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let (draft, destination) = draft_of(&path)?;
                let (file, path) = draft.keep().map_err(io::Error::from)?;
                (file, path, Some(destination))
            }
            Err(error) => return Err(error.into()),
        };
        Ok(Self { recorder: Recorder::new(file, record)?, path, replaces })
    }

    /// Where play is being written.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Call this after each frame. It writes once `record` has grown by a second of steps.
    pub fn update<G: Game>(&mut self, record: &Record<G>) -> Result<(), Error> {
        self.recorder.update(record)
    }

    /// Writes what is new in `record` now, as a host should before it pauses.
    pub fn flush<G: Game>(&mut self, record: &Record<G>) -> Result<(), Error> {
        self.recorder.flush(record)
    }

    /// Writes the rest and the end marker, waits for the disk, and puts the file in its place.
    pub fn finish<G: Game>(self, record: &Record<G>) -> Result<(), Error> {
        let file = self.recorder.finish(record)?;
        if !is_special(&self.path) {
            file.sync_all()?;
        }
        drop(file);
        Ok(self.replaces.map_or(Ok(()), |destination| fs::rename(self.path, destination))?)
    }
}
