//! Tests a path before play, because a game that cannot be saved cannot be played again.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::failure::Failure;

/// Refuses a `path` that cannot be written, or that is one of the files in `keep`. It changes nothing.
pub fn require_file<'a>(path: &Path, keep: impl IntoIterator<Item = &'a Path>) -> Result<(), Failure> {
    if let Some(other) = keep.into_iter().find(|other| is_same_file(path, other)) {
        return Err(Failure::at(path, format!("writing here would replace {}; give another path", other.display())));
    }
    try_file(path).map_err(|error| Failure::at(path, format!("it cannot be written: {error}")))
}

/// Makes the folder `path`, and refuses it if no file can be made in it.
pub fn require_folder(path: &Path) -> Result<(), Failure> {
    let made = fs::create_dir_all(path).and_then(|()| try_folder(path));
    made.map_err(|error| Failure::at(path, format!("it cannot be written as a folder: {error}")))
}

/// Whether `path` is a pipe or a device, which is written to and never replaced.
pub fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The file that `path` names once links are followed, whether it exists yet or not.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| {
        let path = std::path::absolute(path)?;
        Ok(fs::canonicalize(folder_of(&path))?.join(path.file_name().unwrap_or_default()))
    })
}

/// The folder of an absolute path.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Whether two paths name one file, whether it exists yet or not.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    // Comparing opens the files, and opening a pipe would wait for its other end.
    if is_stream(a) || is_stream(b) {
        return false;
    }
    same_file::is_same_file(a, b).unwrap_or_else(|_| matches!((resolve(a), resolve(b)), (Ok(a), Ok(b)) if a == b))
}

fn try_file(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => Err(io::Error::other("this is a folder")),
        Ok(found) if !found.is_file() => Ok(()),
        Ok(found) if found.permissions().readonly() => Err(io::Error::other("the file is read-only")),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(_) if !path.is_symlink() => File::create_new(path).map(drop).and_then(|()| fs::remove_file(path)),
        // What is there is replaced by a new file in its folder.
        _ => try_folder(folder_of(&resolve(path)?)),
    }
}

fn try_folder(folder: &Path) -> io::Result<()> {
    // The error's own text names the temporary file, which means nothing to the user.
    tempfile::tempfile_in(folder).map(drop).map_err(|error| error.kind().into())
}
