use std::fmt;

use crate::{AssetId, BodyId, JointId};

/// Why a description, a command or a query was refused. The world is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct PhysicsError {
    path: String,
    cause: Cause,
}

/// The kind of a [`PhysicsError`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// No body has this id.
    #[error("there is no body {0}")]
    NoBody(BodyId),
    /// No joint has this id.
    #[error("there is no joint {0}")]
    NoJoint(JointId),
    /// The id is in use.
    #[error("there is already a body {0}")]
    BodyExists(BodyId),
    /// The id is in use.
    #[error("there is already a joint {0}")]
    JointExists(JointId),
    /// The host did not supply this asset.
    #[error("asset {0} is missing; add it to the world's assets")]
    MissingAsset(AssetId),
    /// One of the [`limits`](crate::limits) on a count.
    #[error("too many {what}: the limit is {limit}")]
    TooMany {
        /// What was counted.
        what: &'static str,
        /// How many there may be.
        limit: usize,
    },
    /// A number or a shape that makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// Something that this backend does not simulate.
    #[error("this backend does not support {0}")]
    Unsupported(&'static str),
    /// Something that came with a later edition of the physics than the world's.
    #[error("{what} needs edition {edition} of the physics; name it in the first world, as `edition`")]
    NeedsEdition {
        /// What was asked for.
        what: &'static str,
        /// The first edition that has it.
        edition: u32,
    },
    /// The body has no collider of this index.
    #[error("body {0} has no collider {1}")]
    NoCollider(BodyId, u32),
}

impl PhysicsError {
    /// A [`Cause::Invalid`].
    pub fn invalid(problem: impl Into<String>) -> Self {
        Cause::Invalid(problem.into()).into()
    }

    /// The field at fault, such as `colliders[0].shape.ball.radius`. It may be empty.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// What is wrong there.
    pub fn cause(&self) -> &Cause {
        &self.cause
    }

    /// The same error, seen from the thing that holds `field`.
    #[must_use]
    pub fn within(mut self, field: impl fmt::Display) -> Self {
        let dot = if self.path.is_empty() { "" } else { "." };
        self.path = format!("{field}{dot}{}", self.path);
        self
    }
}

impl From<Cause> for PhysicsError {
    fn from(cause: Cause) -> Self {
        Self { path: String::new(), cause }
    }
}

impl fmt::Display for PhysicsError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.path.is_empty() { self.cause.fmt(f) } else { write!(f, "{}: {}", self.path, self.cause) }
    }
}
