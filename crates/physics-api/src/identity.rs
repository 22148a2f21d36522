use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Checksum, edition};

/// The width of a backend's numbers. It is stored as 32 or 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
#[non_exhaustive]
pub enum Precision {
    /// 32-bit floats.
    F32,
    /// 64-bit floats.
    F64,
}

/// Everything about a build that decides its bits. Worlds can agree only if these are equal.
// Stored in replays and snapshots, and sent in handshakes: its fields are frozen.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Identity {
    /// The engine's name.
    pub engine: String,
    /// The engine's version.
    pub version: String,
    /// The width of its numbers.
    pub precision: Precision,
    /// Whether it is built to give the same bits across platforms.
    pub deterministic: bool,
    /// The [edition](crate::WorldDesc::edition) of the physics.
    #[doc(alias = "edition")]
    pub revision: u32,
    /// The checksum of a small built-in scene, as this very binary computes it.
    pub canary: Checksum,
}

/// Something was made by another build, so its bits cannot be expected here.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Incompatible {
    /// The build that made it.
    pub needed: Box<Identity>,
    /// This build.
    pub found: Box<Identity>,
}

impl Identity {
    /// For backends: an identity in edition 1.
    pub fn new(engine: &str, version: &str, precision: Precision, deterministic: bool, canary: Checksum) -> Self {
        let (engine, version) = (engine.to_owned(), version.to_owned());
        Self { engine, version, precision, deterministic, revision: edition::FIRST, canary }
    }

    /// Whether this build can carry on from what `needed` made.
    pub fn require(&self, needed: &Self) -> Result<(), Incompatible> {
        if self == needed {
            return Ok(());
        }
        Err(Incompatible { needed: Box::new(needed.clone()), found: Box::new(self.clone()) })
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let flavour = if self.deterministic { "deterministic" } else { "standard" };
        // The names may have come from a stranger's file.
        let (engine, version) = (self.engine.escape_debug(), self.version.escape_debug());
        write!(f, "{engine} {version} {} {flavour}", self.precision)
    }
}

impl fmt::Display for Incompatible {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { needed, found } = self;
        write!(f, "it needs {needed}, and this build ")?;
        if (&needed.engine, &needed.version) != (&found.engine, &found.version) {
            write!(f, "is {found}")
        } else if needed.revision != found.revision {
            write!(f, "plays it in edition {} of the physics, not {}", found.revision, needed.revision)
        } else if (needed.precision, needed.deterministic) != (found.precision, found.deterministic) {
            let flavour = if needed.deterministic { "rapier-det" } else { "rapier" };
            let precision = if needed.precision == Precision::F64 { ",f64" } else { "" };
            write!(f, "is {found}; build with `--no-default-features --features {flavour}{precision}`")
        } else {
            write!(f, "computes other bits: its canary is {}, not {}", found.canary, needed.canary)
        }
    }
}

impl fmt::Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "f{}", u8::from(*self))
    }
}

impl From<Precision> for u8 {
    fn from(precision: Precision) -> Self {
        match precision {
            Precision::F32 => 32,
            Precision::F64 => 64,
        }
    }
}

impl TryFrom<u8> for Precision {
    type Error = &'static str;

    fn try_from(bits: u8) -> Result<Self, Self::Error> {
        match bits {
            32 => Ok(Self::F32),
            64 => Ok(Self::F64),
            _ => Err("a precision is 32 or 64"),
        }
    }
}
