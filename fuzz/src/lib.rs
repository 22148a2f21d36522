//! What the fuzz targets share.

pub mod chunks;
pub mod dice;
pub mod drops;
pub mod edit;
pub mod replays;
pub mod room;
mod tamper;

use std::fmt::{Debug, Display};

use serde::Serialize;

/// A message may quote a stranger's bytes, and must not hand them to a terminal.
#[track_caller]
pub fn assert_printable(message: &impl Display) {
    let message = message.to_string();
    assert!(!message.is_empty() && !message.contains(char::is_control), "{message:?}");
}

/// Unlike `==`, this tells -0.0 from 0.0, and finds a NaN equal to itself.
#[track_caller]
pub fn assert_same_bits<T: Serialize + Debug>(a: &T, b: &T) {
    assert!(postcard::to_stdvec(a).unwrap() == postcard::to_stdvec(b).unwrap(), "{a:?}\nis not\n{b:?}");
}
