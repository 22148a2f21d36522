use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        ///
        /// Ids that you choose are `u32`s. The rest of the 64 bits are for the fresh ids of a game.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(u64);

        impl $name {
            /// An id of your own choosing.
            pub const fn new(id: u32) -> Self {
                Self(id as u64)
            }

            /// The id with these 64 bits.
            pub const fn from_bits(bits: u64) -> Self {
                Self(bits)
            }

            /// All 64 bits.
            pub const fn to_bits(self) -> u64 {
                self.0
            }
        }

        impl From<u32> for $name {
            fn from(id: u32) -> Self {
                Self::new(id)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id! {
    /// Names a body on every peer. Removing the body frees its id.
    BodyId
}

id! {
    /// Names a joint on every peer. Removing the joint, or either of its bodies, frees its id.
    JointId
}

/// A collider as events and queries name it. It carries the tags, as the body may be gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ColliderRef {
    /// The body that it is on.
    pub body: BodyId,
    /// Its place among the colliders that the body was given. Removing one renumbers no other.
    pub index: u32,
    /// The body's tag.
    pub body_tag: u64,
    /// The collider's own tag.
    pub tag: u64,
}

impl ColliderRef {
    /// For backends.
    pub fn new(body: BodyId, index: u32, body_tag: u64, tag: u64) -> Self {
        Self { body, index, body_tag, tag }
    }
}
