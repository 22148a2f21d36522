//! The memory and the stack that reading one replay may take.

use lockstep_core::{DataError, DataMeter};
use serde::{Deserialize, Deserializer};

use crate::Error;
use crate::limits::{MAX_DEPTH, MEMORY_PER_BYTE};

pub(crate) struct Meter(DataMeter);

impl Meter {
    /// The allowance of a replay that may have `max_bytes`.
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self(DataMeter::new(max_bytes.saturating_mul(MEMORY_PER_BYTE)))
    }

    pub(crate) fn watch<'de, D: Deserializer<'de>>(&self, deserializer: D) -> impl Deserializer<'de, Error = D::Error> {
        self.0.watch(deserializer)
    }

    /// One value from the start of `bytes`, and what is left of them.
    pub(crate) fn postcard<'a, T: Deserialize<'a>>(&self, bytes: &'a [u8]) -> postcard::Result<(T, &'a [u8])> {
        let mut deserializer = postcard::Deserializer::from_bytes(bytes);
        let value = T::deserialize(self.watch(&mut deserializer))?;
        Ok((value, deserializer.finalize()?))
    }

    /// The limit that made reading fail, if one did, and else `otherwise`.
    pub(crate) fn blame(&self, otherwise: Error) -> Error {
        match self.0.exceeded() {
            Some(DataError::TooLarge(limit)) => {
                Error::TooLarge { what: "bytes of memory once read", limit: limit as u64 }
            }
            Some(DataError::TooDeep) => Error::TooLarge { what: "levels of nesting", limit: MAX_DEPTH.into() },
            _ => otherwise,
        }
    }
}
