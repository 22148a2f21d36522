//! A setup, an input or an outcome as it is stored, which only its game can read.

use std::fmt::Display;

use lockstep_core::Data;

use crate::meter::Meter;
use crate::{Error, Form};

/// postcard bytes or JSON text, by the form of the replay that holds it.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(crate) bytes: Box<[u8]>,
    /// Its place in its list as that was read, for errors.
    pub(crate) index: usize,
}

impl Value {
    pub(crate) fn new(bytes: impl AsRef<[u8]>, index: usize) -> Self {
        Self { bytes: bytes.as_ref().into(), index }
    }

    /// Reads the value back too: JSON has no NaN, and postcard writes types that it cannot read.
    pub(crate) fn encode<T: Data>(value: &T, form: Form, meter: &Meter, place: &dyn Display) -> Result<Self, Error> {
        let (bytes, advice) = match form {
            Form::Binary => (postcard::to_stdvec(value).ok(), "its type must work with postcard"),
            Form::Json => (serde_json::to_vec(value).ok(), "JSON has no NaN or infinity; use the binary form"),
        };
        let stored = bytes.map(|bytes| Self { bytes: bytes.into(), index: 0 });
        let is_exact = |stored: &Self| stored.decode(form, meter, place).is_ok_and(|back| same_bits(value, &back));
        let lossy = || meter.blame(Error::invalid(place, format!("it would not be read back the same: {advice}")));
        stored.filter(is_exact).ok_or_else(lossy)
    }

    pub(crate) fn decode<T: Data>(&self, form: Form, meter: &Meter, place: &dyn Display) -> Result<T, Error> {
        let result = match form {
            Form::Binary => match meter.postcard(&self.bytes) {
                Ok((value, [])) => Ok(value),
                _ => Err(Error::invalid(place, "this game cannot read it; did its types change under one version?")),
            },
            Form::Json => {
                let mut json = serde_json::Deserializer::from_slice(&self.bytes);
                serde_path_to_error::deserialize(meter.watch(&mut json)).map_err(|error| within(place, &error))
            }
        };
        result.map_err(|error| meter.blame(error))
    }
}

fn within(place: &dyn Display, error: &serde_path_to_error::Error<serde_json::Error>) -> Error {
    let path = error.path().to_string();
    let path = path.trim_end_matches(['.', '?']);
    let dot = if path.is_empty() || path.starts_with('[') { "" } else { "." };
    // The line and the column count from the start of the value, so they would mislead.
    let cause = error.inner().to_string();
    let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
    Error::invalid(format!("{place}{dot}{path}"), cause)
}

/// Unlike `==`, this tells -0.0 from 0.0, and finds a NaN equal to itself.
pub(crate) fn same_bits<T: Data>(a: &T, b: &T) -> bool {
    match (postcard::to_stdvec(a), postcard::to_stdvec(b)) {
        (Ok(a_bytes), Ok(b_bytes)) if a_bytes == b_bytes => true,
        // Equal hash maps may be written in different orders, with the same bytes in all.
        (Ok(mut a_bytes), Ok(mut b_bytes)) if a == b => {
            a_bytes.sort_unstable();
            b_bytes.sort_unstable();
            a_bytes == b_bytes
        }
        _ => a == b,
    }
}
