//! Small changes to bytes that real code wrote.

use arbitrary::Arbitrary;

#[derive(Arbitrary, Debug)]
pub struct Edit {
    at: u16,
    change: Change,
}

#[derive(Arbitrary, Debug)]
enum Change {
    Set(u8),
    Add(i8),
    /// Replaces a varint with one near a power of two, and leaves the fields after it readable.
    Number {
        power: u8,
        offset: i8,
    },
    Insert(Vec<u8>),
    Remove(u8),
    Truncate,
}

impl Edit {
    pub fn apply(&self, bytes: &mut Vec<u8>) {
        let Some(at) = usize::from(self.at).checked_rem(bytes.len()) else { return };
        match self.change {
            Change::Set(byte) => bytes[at] = byte,
            Change::Add(amount) => bytes[at] = bytes[at].wrapping_add_signed(amount),
            Change::Number { power, offset } => {
                let number = 1_u64.unbounded_shl(u32::from(power % 80)).wrapping_add_signed(offset.into());
                let last = bytes[at..].iter().position(|byte| *byte < 0x80).unwrap_or(0);
                bytes.splice(at..=at + last, postcard::to_stdvec(&number).unwrap());
            }
            Change::Insert(ref extra) => drop(bytes.splice(at..at, extra.iter().copied())),
            Change::Remove(count) => drop(bytes.drain(at..bytes.len().min(at + usize::from(count)))),
            Change::Truncate => bytes.truncate(at),
        }
    }
}
