//! What a datagram holds. postcard stores no names, so these types are frozen.

use serde::{Deserialize, Serialize};

use super::loss::LossCounts;

/// The most bytes in a datagram. A path may allow fewer.
pub(super) const MAX_DATAGRAM_BYTES: usize = 1_200;
/// The most that a datagram's fields take before its pieces: four counts, a byte and a length.
pub(super) const HEADER_BYTES: usize = 4 * 10 + 1 + 2;
/// The most that a piece's fields take before its bytes.
pub(super) const PIECE_HEADER_BYTES: usize = 10 + 1 + 1 + 2;
/// A message is cut into pieces of this size, so that each fits a path of 1,024 bytes.
pub(super) const PIECE_BYTES: usize = 960;
/// So many pieces stay under the least that a room can set as its limit on a message.
pub(super) const MAX_PIECES: usize = 8;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Datagram<'a> {
    pub(super) number: u64,
    /// How many messages its sender has taken, by either path.
    pub(super) taken: u64,
    /// How many it lacks after those, as far as it has seen.
    pub(super) missing: u8,
    /// Of the datagrams that were sent to it.
    pub(super) counts: LossCounts,
    #[serde(borrow)]
    pub(super) pieces: Vec<Piece<'a>>,
}

/// A whole message, or piece `index` of `count`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Piece<'a> {
    pub(super) number: u64,
    pub(super) index: u8,
    pub(super) count: u8,
    pub(super) bytes: &'a [u8],
}

impl<'a> Piece<'a> {
    pub(super) fn of(number: u64, message: &'a [u8], index: u8) -> Self {
        let start = usize::from(index) * PIECE_BYTES;
        let bytes = &message[start..message.len().min(start + PIECE_BYTES)];
        Self { number, index, count: message.len().div_ceil(PIECE_BYTES) as u8, bytes }
    }

    pub(super) fn is_well_formed(&self) -> bool {
        self.index < self.count
            && usize::from(self.count) <= MAX_PIECES
            && (1..=PIECE_BYTES).contains(&self.bytes.len())
    }
}
