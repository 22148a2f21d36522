//! Bakes a glTF file, as Blender exports it, into a [`Level`].
//!
//! A node's name says what it becomes: `Track-fixed`, `Crate-prop-box`, `Gate-sensor`,
//! `Start-marker`. Its custom properties set its friction, its mass and so on, and are kept for the
//! game. Convex decompositions are worked out here, once, as they use the platform's maths. So
//! share the baked file, and do not bake on each machine.
//!
//! ```
//! let gltf = r#"{"asset": {"version": "2.0"}, "nodes": [
//!     {"name": "Goal-sensor", "translation": [0, 1, -20], "scale": [3, 1, 0.5], "extras": {"points": 2}}
//! ]}"#;
//! let baked = lockstep_bake::from_bytes(gltf.as_bytes())?;
//!
//! let goal = baked.level().node("Goal")?;
//! assert_eq!((goal.pose().position.z, goal.extras().number("points")), (-20.0, Some(2.0)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accessor;
mod assembly;
mod buffers;
mod convex;
mod document;
mod error;
mod extras;
mod geometry;
mod mesh;
mod name;
mod primitive;
mod settings;
mod transform;
mod walk;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use lockstep_physics_api::level::Level;

use crate::buffers::Buffers;
use crate::document::Document;
pub use crate::error::BakeError;

/// Bytes in a glTF file, and in each of its buffers.
pub const MAX_FILE_BYTES: usize = 1 << 30;

/// A level, and what baking it found.
#[derive(Clone, Debug)]
pub struct Baked {
    level: Level,
    left_out: Vec<String>,
    buffer_files: Vec<PathBuf>,
}

impl Baked {
    /// The level. [`Level::as_bytes`] is its file.
    pub fn level(&self) -> &Level {
        &self.level
    }

    /// The names of the meshes that have no role and are in no body. They are scenery, or misspelt.
    pub fn left_out(&self) -> &[String] {
        &self.left_out
    }

    /// The files that were read beside the glTF file, as a build script must know.
    pub fn buffer_files(&self) -> &[PathBuf] {
        &self.buffer_files
    }
}

/// Bakes a `.glb` or `.gltf` file. Its buffers may be files in its folder, or below that.
///
/// # Errors
///
/// A file cannot be read, or cannot be used. The error names the node at fault, if one is.
pub fn from_file(path: impl AsRef<Path>) -> Result<Baked, BakeError> {
    let path = path.as_ref();
    let mut bytes = Vec::new();
    // One byte more than the limit is enough to refuse a file, or a pipe that never ends.
    let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(BakeError::of_file)?;
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    bake(&bytes, Some(folder.unwrap_or(Path::new("."))))
}

/// Bakes a `.glb`, or a `.gltf` whose buffers are embedded. It opens no file.
///
/// # Errors
///
/// The bytes cannot be used. The error names the node at fault, if one is.
pub fn from_bytes(bytes: &[u8]) -> Result<Baked, BakeError> {
    bake(bytes, None)
}

fn bake(bytes: &[u8], folder: Option<&Path>) -> Result<Baked, BakeError> {
    let (document, binary_chunk) = Document::parse(bytes)?;
    let walked = walk::walk(&document)?;
    let mut buffers = Buffers::new(&document.buffers, binary_chunk.as_deref(), folder);
    let level = assembly::assemble(&document, &mut buffers, walked.things)?;
    Ok(Baked { level, left_out: walked.left_out, buffer_files: buffers.into_files() })
}
