use crate::{Cause, PhysicsError};

/// Why a level's file was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LevelError {
    /// The bytes do not start as a level does.
    #[error("this is not a baked level; `lockstep bake` makes one from a glTF file")]
    NotALevel,
    /// A later release wrote it.
    #[error("this level has format version {0}, which this release cannot read")]
    UnknownVersion(u8),
    /// It was cut short or changed.
    #[error("this level is damaged: it was cut short or changed")]
    Damaged,
    /// Its digest is right, but what it holds is not laid out as a level is.
    #[error("this level is malformed, in its {0}")]
    Malformed(&'static str),
    /// One of the [`limits`](super::limits), or a world's limit on bodies or colliders.
    #[error("this level has {}", Cause::TooMany { what, limit: *limit })]
    #[non_exhaustive]
    TooMany {
        /// What was counted.
        what: &'static str,
        /// How many there may be.
        limit: usize,
    },
    /// A node that no world would take.
    #[error("node {name:?}: {cause}")]
    #[non_exhaustive]
    Node {
        /// Its name.
        name: String,
        /// What is wrong with it.
        cause: PhysicsError,
    },
}

pub(super) fn within(count: usize, what: &'static str, limit: usize) -> Result<(), LevelError> {
    if count > limit { Err(LevelError::TooMany { what, limit }) } else { Ok(()) }
}
