//! Format 1 of a stored room, which `docs/store.md` describes. Every type here is frozen.

use serde::{Deserialize, Serialize};

use super::pages::Page;
use super::{StoredGameError, decode};
use crate::chain::Chain;
use crate::wire::{self, Digest};

const FORMAT: u8 = 1;

/// The numbers of the parts. Those from 0 up are pages of turns.
pub(crate) mod part {
    pub(crate) const CONFIG: i64 = -1;
    pub(crate) const SETUP: i64 = -2;
    pub(crate) const START: i64 = -3;
    pub(crate) const LOBBY: i64 = -4;
    pub(crate) const SNAPSHOT: i64 = -5;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Head {
    /// The next turn, and the chain's hash there.
    pub(crate) turn: u64,
    pub(crate) hash: Digest,
    pub(crate) seats: u32,
    /// Whether its sequencer closed no turn after this, so that no peer has more.
    pub(crate) is_complete: bool,
    pub(crate) is_over: bool,
    pub(crate) open_page: Page,
}

/// Where the stored turns begin.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Start {
    pub(crate) chain: Chain,
    /// Whether the earlier ones were dropped for their size. If not, a peer may yet supply them.
    pub(crate) is_trimmed: bool,
}

/// A snapshot that won its vote.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// At the turn whose first step it is of.
    pub(crate) chain: Chain,
    pub(crate) digest: Digest,
    pub(crate) votes: u32,
    /// Compressed.
    pub(crate) bytes: Vec<u8>,
    /// The checks and the outcomes from step 0 up to it, which a record needs.
    pub(crate) results: Option<Vec<u8>>,
}

impl Head {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        wire::encode(&(FORMAT, self))
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, StoredGameError> {
        match bytes.split_first() {
            Some((&FORMAT, head)) => decode(head, "head"),
            Some((&format, _)) if format > FORMAT => Err(StoredGameError::Newer),
            _ => Err(StoredGameError::Damaged("head")),
        }
    }
}

impl Snapshot {
    pub(crate) fn size(&self) -> usize {
        self.bytes.len() + self.results.as_ref().map_or(0, Vec::len)
    }
}
