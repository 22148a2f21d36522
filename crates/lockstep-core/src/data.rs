//! The stored form of a setup, an input or an outcome, with one set of limits for rooms and files.

use crate::limits::{MAX_DATA_MEMORY, MAX_DEPTH};
use crate::{Data, DataMeter};

/// Why a value was not encoded or decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DataError {
    /// It is nested deeper than [`MAX_DEPTH`].
    #[error("it is nested too deeply: the limit is {MAX_DEPTH} levels")]
    TooDeep,
    /// Its lists and maps would take too much memory.
    #[error("it is too large: the limit is {0} bytes of memory once read")]
    TooLarge(usize),
    /// Its type does not work with postcard. The text is postcard's.
    #[error("its type must work with postcard, so no `flatten`, `untagged`, `tag` or `skip_serializing_if` ({0})")]
    Unsupported(String),
    /// The bytes are not one value of this type.
    #[error("the bytes are not a value of this type")]
    Malformed,
}

/// Encodes `value` as postcard.
///
/// # Errors
///
/// It refuses a value that [`decode_data`] would, so what it gives can always be read.
#[doc(hidden)]
pub fn encode_data<T: Data>(value: &T) -> Result<Vec<u8>, DataError> {
    let bytes = postcard::to_stdvec(value).map_err(unsupported)?;
    match decode_data::<T>(&bytes) {
        Ok(_) => Ok(bytes),
        Err(DataError::Malformed) => Err(unsupported("it cannot be read back")),
        Err(error) => Err(error),
    }
}

/// Decodes all of `bytes`, which may be a stranger's, as postcard.
///
/// # Errors
///
/// It refuses bytes that are malformed or left over, and a value that is past [`MAX_DEPTH`] or
/// [`MAX_DATA_MEMORY`].
#[doc(hidden)]
pub fn decode_data<T: Data>(bytes: &[u8]) -> Result<T, DataError> {
    let meter = DataMeter::new(MAX_DATA_MEMORY);
    let mut deserializer = postcard::Deserializer::from_bytes(bytes);
    let value = T::deserialize(meter.watch(&mut deserializer));
    match (value, deserializer.finalize()) {
        (Ok(value), Ok([])) => Ok(value),
        _ => Err(meter.exceeded().unwrap_or(DataError::Malformed)),
    }
}

/// Refuses a value that no form of replay could hold. One whose type does not work with postcard
/// passes, because the JSON form may still hold it.
pub(crate) fn require_limits<T: Data>(value: &T) -> Result<(), DataError> {
    match encode_data(value) {
        Err(error @ (DataError::TooDeep | DataError::TooLarge(_))) => Err(error),
        _ => Ok(()),
    }
}

pub(crate) fn unsupported(cause: impl ToString) -> DataError {
    DataError::Unsupported(cause.to_string())
}
