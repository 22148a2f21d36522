//! A room as a store keeps it: a head, which every write replaces, and numbered parts, which few writes touch.

mod changes;
mod pages;
mod parts;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use lockstep_core::{GameId, Step};
use lockstep_physics_api::Rate;

pub use changes::RoomChanges;
pub(crate) use pages::Pages;
pub(crate) use parts::{Head, Snapshot, Start, part};

use crate::chain::{Chain, Window};
use crate::wire::{self, RoomConfig};

/// The game of a stored room. A relay's store gives it, and an [`ExportedGame`](crate::ExportedGame) is its record.
pub struct StoredGame {
    pub(crate) overview: GameOverview,
    /// Compressed.
    pub(crate) setup: Arc<[u8]>,
    pub(crate) start: Start,
    pub(crate) pages: Pages,
    pub(crate) snapshot: Option<Snapshot>,
    /// The sequencer's own.
    pub(crate) lobby: Vec<u8>,
}

/// What can be said of a stored game without reading its turns.
#[derive(Clone, Debug)]
pub struct GameOverview {
    pub(crate) config: RoomConfig,
    pub(crate) head: Head,
}

/// Why a stored game cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoredGameError {
    /// It is in a later format.
    #[error("the stored game was written by a later release of Lockstep")]
    Newer,
    /// A part is missing or cannot be read, or its turns do not hash to its head.
    #[error("the stored game is damaged, in its {0}")]
    Damaged(&'static str),
}

impl GameOverview {
    /// The number of the part that [`read`](Self::read) needs.
    #[doc(hidden)]
    pub const PART: i64 = part::CONFIG;

    #[doc(hidden)]
    pub fn read(head: &[u8], config: &[u8]) -> Result<Self, StoredGameError> {
        Ok(Self { head: Head::from_bytes(head)?, config: decode(config, "config")? })
    }

    /// Its rules.
    pub fn game(&self) -> &GameId {
        &self.config.build.game
    }

    /// What its peers have as their [`match_id`](crate::Peer::match_id).
    pub fn match_id(&self) -> String {
        self.config.match_id()
    }

    /// The step that it has reached.
    pub fn steps(&self) -> Step {
        self.config.step_of(self.head.turn)
    }

    /// Its steps in a second.
    pub fn rate(&self) -> Rate {
        self.config.rate
    }

    /// The seats that are taken or held.
    pub fn seats(&self) -> u32 {
        self.head.seats
    }

    /// Whether it has ended, so that the next to come to its room start another in its place.
    pub fn is_over(&self) -> bool {
        self.head.is_over
    }
}

impl StoredGame {
    /// From all that its [`RoomChanges`] have added up to.
    #[doc(hidden)]
    pub fn read(head: &[u8], mut parts: BTreeMap<i64, Vec<u8>>) -> Result<Self, StoredGameError> {
        let mut take = |number, name| parts.remove(&number).ok_or(StoredGameError::Damaged(name));
        let overview = GameOverview::read(head, &take(part::CONFIG, "config")?)?;
        let setup = take(part::SETUP, "setup")?.into();
        let start: Start = decode(&take(part::START, "start")?, "start")?;
        let lobby = take(part::LOBBY, "lobby")?;
        let snapshot = parts.remove(&part::SNAPSHOT).map(|bytes| decode(&bytes, "snapshot")).transpose()?;
        let sealed = parts.into_iter().filter_map(|(number, page)| Some((u64::try_from(number).ok()?, page)));
        let mut pages = Pages::of(sealed.collect(), overview.head.open_page.clone());
        // Earlier pages may have been written in part.
        pages.drop_before(start.chain.turn);
        Ok(Self { overview, setup, start, pages, snapshot, lobby })
    }

    /// Its rules and its length.
    pub fn overview(&self) -> &GameOverview {
        &self.overview
    }

    /// Its last `turns`, of at most so many `bytes`, if all its turns hash to its head.
    pub(crate) fn window(&self, turns: u64, bytes: usize) -> Result<Window, StoredGameError> {
        let (head, damaged) = (&self.overview.head, StoredGameError::Damaged("turns"));
        let start = &self.start.chain;
        if start.validate().is_err() || (start.turn == 0 && *start != Chain::first(&self.overview.config)) {
            return Err(damaged);
        }
        let mut window = Window::new(start.clone());
        for (number, turn) in self.pages.turns(start.turn..head.turn) {
            window.push(number, &Arc::from(turn)).map_err(|_| damaged)?;
            window.trim(turns, bytes);
        }
        window.skip_to(head.turn).map_err(|_| damaged)?;
        window.trim(turns, bytes);
        if window.head().hash == head.hash { Ok(window) } else { Err(damaged) }
    }
}

pub(crate) fn decode<'a, T: serde::Deserialize<'a>>(bytes: &'a [u8], name: &'static str) -> Result<T, StoredGameError> {
    wire::decode(bytes).map_err(|_| StoredGameError::Damaged(name))
}

impl fmt::Debug for StoredGame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let overview = &self.overview;
        f.debug_struct("StoredGame").field("game", overview.game()).field("steps", &overview.steps()).finish()
    }
}
