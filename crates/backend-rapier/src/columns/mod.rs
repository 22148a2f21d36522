//! The byte form of a world: a serde format that keeps the values of each field together.
//!
//! A world is thousands of contacts with the same fields. Field by field, its whole numbers count
//! up and its vectors recur, which a general compressor does not see in a row of whole contacts.
//!
//! Every path of fields has a column, numbered as it is first met. The items of a list or a tuple
//! share one. The bytes are the count of columns, each one's length, the columns, and then the new
//! floats. All but those are varints. A column holds:
//!
//! - for a whole number, a length or a variant: its zigzagged difference from the one before;
//! - for a run of floats, such as a vector: 0 if it is the column's last run again; its count of
//!   32-bit words if it is among the new floats; or else [`RUN_WORDS`] more than how many runs
//!   back it was, not counting those written as 0.
//!
//! Peers compare snapshots by digest, so even the writer's choices are frozen.

mod reader;
mod writer;

use std::fmt;

pub(crate) use reader::read;
pub(crate) use writer::{Writer, write};

/// A rotation in `f64`.
const RUN_WORDS: usize = 8;

/// A struct's name and a field's, where some values are left out and supplied by the reader's
/// caller. Rapier offers no other way to drop or replace part of a world without marking it edited.
pub(crate) type Gap = (&'static str, &'static str);

/// For a value that is stored whole.
pub(crate) const NO_GAP: Gap = ("", "");

/// Where a run is among the new floats, in words.
#[derive(Clone, Copy, Default)]
struct Run {
    start: u32,
    end: u32,
}

impl Run {
    #[inline]
    fn of<T>(self, words: &[T]) -> &[T] {
        &words[self.start as usize..self.end as usize]
    }
}

#[derive(Default)]
struct Column<B> {
    bytes: B,
    number: u64,
    run: Run,
    /// The column of each field or variant within it, or 0 if that has not been met.
    inner: Vec<usize>,
}

/// The column of part `index` of column `outer`. If it is new, it gets the number `fresh`.
#[inline]
fn inner_column<B>(outer: &mut Column<B>, index: usize, fresh: usize) -> usize {
    if outer.inner.len() <= index {
        outer.inner.resize(index + 1, 0);
    }
    if outer.inner[index] == 0 {
        outer.inner[index] = fresh;
    }
    outer.inner[index]
}

/// The bytes are not of the type that was asked for.
#[derive(Debug, PartialEq)]
pub(crate) struct Malformed;

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("malformed")
    }
}

impl std::error::Error for Malformed {}

impl serde::ser::Error for Malformed {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

impl serde::de::Error for Malformed {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Part {
        Nothing,
        Numbers(bool, i8, i64, u128, Option<u32>),
        Floats { short: Vec<f32>, long: [f64; 5], mixed: (f32, f64, u8, f32) },
        Parts(BTreeMap<u16, Whole>),
    }

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Whole {
        part: Part,
        after: [f32; 3],
    }

    fn wholes() -> Vec<Whole> {
        let whole = |part| Whole { part, after: [0.5, -0.0, 0.0] };
        let floats = |count: u8| {
            let short = (0..count).map(|n| f32::from(n % 3) / 7.0).collect();
            Part::Floats { short, long: [0.1, f64::MIN, -0.0, 0.1, count.into()], mixed: (1.5, 1.5, count, 1.5) }
        };
        let numbers = [Part::Numbers(true, -128, i64::MIN, u128::MAX, None), Part::Numbers(false, 5, 7, 1, Some(9))];
        let parts: Vec<_> = (0..20).map(floats).chain(numbers).chain([Part::Nothing]).map(whole).collect();
        [vec![whole(Part::Parts((0..).zip(parts.clone()).collect()))], parts].concat()
    }

    #[test]
    fn every_kind_of_value_comes_back_to_the_bit() {
        let back: Vec<Whole> = read(&write(&wholes(), NO_GAP, &[], Vec::new()), NO_GAP, &[]).unwrap();
        assert_eq!(format!("{back:?}"), format!("{:?}", wholes()));
    }

    #[test]
    fn a_writer_that_pauses_gives_the_same_bytes() {
        let value = (0.5_f32, vec![1.5_f32; 30], wholes(), 2.5_f32, Some(BTreeMap::from([(1, 0.1), (2, 0.2)])));
        let (gap, left_out) = (("Whole", "part"), [false, true, false, false, true].repeat(5));
        for runs in [1, 2, 7] {
            let mut writer = Writer::new(gap, left_out.clone());
            let pauses = (0..).take_while(|_| !writer.write_some(&value, runs)).count();
            assert!(pauses > 3);
            assert_eq!(writer.append_to(Vec::new()), write(&value, gap, &left_out, Vec::new()));
        }
    }

    #[test]
    fn every_nan_is_written_alike() {
        let bytes = |floats: (f32, f64)| write(&floats, NO_GAP, &[], Vec::new());
        assert_eq!(bytes((f32::NAN, f64::NAN)), bytes((-f32::NAN, f64::from_bits(u64::MAX))));
    }

    #[test]
    fn a_gap_is_filled_with_what_the_reader_is_given() {
        let (gap, mut expected) = (("Whole", "part"), wholes()[1..4].to_vec());
        let bytes = write(&expected, gap, &[false, true], Vec::new());
        expected[1].part = Part::Numbers(true, 1, 2, 3, None);
        let filling = write(&expected[1].part, NO_GAP, &[], Vec::new());
        assert_eq!(read(&bytes, gap, &[None, Some(&filling)]), Ok(expected));
    }

    #[test]
    fn bytes_that_are_cut_or_changed_never_panic() {
        let bytes = write(&wholes(), NO_GAP, &[], Vec::new());
        for at in 0..bytes.len() {
            assert_eq!(read::<Vec<Whole>>(&bytes[..at], NO_GAP, &[]), Err(Malformed));
            for change in [1, 0x40, 0x80] {
                let mut changed = bytes.clone();
                changed[at] ^= change;
                let _ = read::<Vec<Whole>>(&changed, NO_GAP, &[]);
            }
        }
    }
}
