//! A stored room's whole past, from which it serves its peers, and what of that the store has yet to get.

use std::collections::BTreeMap;
use std::ops::Range;

use lockstep_core::limits::MAX_STEPS;

use crate::chain::{Chain, Window};
use crate::stored::{Head, Pages, RoomChanges, Snapshot, Start, StoredGame, part};
use crate::wire::{self, Hashes, History, RoomConfig, Span, Turns};

/// A long past is handed out so many pages at a time, so that no write of it holds up other rooms.
const BACKFILLED_PAGES: usize = 128;
/// A longer history is sent undeflated, as the room would stand still meanwhile.
const MAX_DEFLATED_BYTES: usize = 4 << 20;

pub(super) struct Archive {
    config: RoomConfig,
    setup_bytes: usize,
    start: Start,
    pages: Pages,
    /// It is never from before `start`.
    snapshot: Option<Snapshot>,
    /// The head and the lobby that were last handed out. A new game has had neither.
    head: Option<Head>,
    lobby: Vec<u8>,
    changed_parts: BTreeMap<i64, Option<Vec<u8>>>,
    /// The first turns of pages from before the stored start, which moves back when the last is handed out.
    backfilled: Vec<u64>,
    was_read: bool,
}

/// What a [`Head`] says of the turns to come.
#[derive(Clone, Copy)]
pub(super) struct Finality {
    pub(super) is_complete: bool,
    pub(super) is_over: bool,
}

impl Archive {
    /// For a game that a peer has brought, with the turns of `window`.
    pub(super) fn new(config: &RoomConfig, setup: &[u8], window: &Window) -> Self {
        let mut archive = Self {
            config: config.clone(),
            setup_bytes: setup.len(),
            start: Start { chain: window.base().clone(), is_trimmed: false },
            pages: Pages::starting_at(window.base().turn),
            snapshot: None,
            head: None,
            lobby: Vec::new(),
            backfilled: Vec::new(),
            was_read: false,
            changed_parts: [(part::CONFIG, Some(wire::encode(config))), (part::SETUP, Some(setup.to_vec()))].into(),
        };
        archive.set_start(archive.start.clone());
        window.turns().range(0..u64::MAX).for_each(|(number, bytes)| archive.push_turn(number, bytes));
        archive
    }

    pub(super) fn of(StoredGame { overview, setup, start, pages, snapshot, lobby }: StoredGame) -> Self {
        let (config, head) = (overview.config, Some(overview.head));
        Self {
            config,
            setup_bytes: setup.len(),
            start,
            pages,
            snapshot,
            head,
            lobby,
            changed_parts: BTreeMap::new(),
            backfilled: Vec::new(),
            was_read: true,
        }
    }

    /// Whether its game came from the store, and not from a peer.
    pub(super) fn was_read(&self) -> bool {
        self.was_read
    }

    pub(super) fn first_turn(&self) -> u64 {
        self.start.chain.turn
    }

    pub(super) fn bytes(&self) -> usize {
        self.setup_bytes + self.lobby.len() + self.pages.bytes() + self.snapshot.as_ref().map_or(0, Snapshot::size)
    }

    /// Whether no peer has turns beyond those that were last written.
    pub(super) fn was_complete(&self) -> bool {
        self.head.as_ref().is_some_and(|head| head.is_complete)
    }

    /// Whether a newcomer could reach `head` with no other peer's help.
    pub(super) fn is_playable(&self, head: &Chain, takes_snapshot: bool) -> bool {
        (self.first_turn() == 0 || (takes_snapshot && self.snapshot.is_some()))
            && self.config.step_of(head.turn) < MAX_STEPS
    }

    pub(super) fn turns(&self, numbers: Range<u64>) -> impl Iterator<Item = (u64, &[u8])> {
        self.pages.turns(numbers)
    }

    pub(super) fn snapshot(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref()
    }

    /// The snapshot to start a newcomer from. One that would leave a hole in their record is the last resort.
    pub(super) fn snapshot_for_newcomer(&self) -> Option<&Snapshot> {
        self.snapshot.as_ref().filter(|snapshot| snapshot.results.is_some() || self.first_turn() > 0)
    }

    /// The blob that answers `span`, if it has all of that. The room's next turn is `end`.
    pub(super) fn history(&self, Span { turns, steps }: &Span, end: u64) -> Option<Vec<u8>> {
        if !turns.is_empty() && (turns.start < self.first_turn() || turns.end > end) {
            return None;
        }
        let leads_to_it = |snapshot: &&Snapshot| *steps == (0..self.config.step_of(snapshot.chain.turn));
        let results = if steps.is_empty() { &[] } else { self.snapshot().filter(leads_to_it)?.results.as_deref()? };
        let history = wire::encode(&History { turns: self.turns(turns.clone()).collect(), results });
        let level = if history.len() > MAX_DEFLATED_BYTES { 0 } else { wire::COMPRESSION_LEVEL };
        Some(miniz_oxide::deflate::compress_to_vec(&history, level))
    }

    pub(super) fn push_turn(&mut self, number: u64, bytes: &[u8]) {
        let sealed = self.pages.push_turn(number, bytes);
        self.mark_pages(sealed);
    }

    pub(super) fn push_verdict(&mut self, verdict: Hashes) {
        self.pages.push_verdict(verdict);
    }

    pub(super) fn set_snapshot(&mut self, snapshot: Option<Snapshot>) {
        self.snapshot = snapshot.filter(|snapshot| snapshot.chain.turn >= self.first_turn());
        self.changed_parts.insert(part::SNAPSHOT, self.snapshot.as_ref().map(wire::encode));
    }

    /// The first turns of a game that was under way when a peer brought it, until a peer has supplied them.
    pub(super) fn missing_turns(&self) -> Option<Range<u64>> {
        (self.first_turn() > 0 && !self.start.is_trimmed).then(|| 0..self.first_turn())
    }

    /// Takes the missing turns, and says whether they were those.
    pub(super) fn fill(&mut self, turns: &Turns) -> bool {
        let first = Chain::first(&self.config);
        if self.missing_turns().is_none() || !first.leads_to(turns.iter().copied(), &self.start.chain) {
            return false;
        }
        self.backfilled = self.pages.prepend(turns);
        self.start = Start { chain: first, is_trimmed: false };
        true
    }

    /// Past `most_bytes` it drops the turns before its snapshot, or failing that those before `window`.
    pub(super) fn trim(&mut self, most_bytes: usize, window: &Window) {
        if self.pages.bytes() <= most_bytes {
            return;
        }
        let at_snapshot = self.snapshot().map(|snapshot| &snapshot.chain).filter(|at| at.turn > self.first_turn());
        let chain = at_snapshot.unwrap_or(window.base()).clone();
        if chain.turn <= self.first_turn() {
            return;
        }
        self.mark_backfilled(usize::MAX);
        for first_turn in self.pages.drop_before(chain.turn) {
            self.changed_parts.insert(first_turn.cast_signed(), None);
        }
        if self.snapshot().is_some_and(|snapshot| snapshot.chain.turn < chain.turn) {
            self.set_snapshot(None);
        }
        self.set_start(Start { chain, is_trimmed: true });
    }

    /// What has changed since the last call, if anything has.
    pub(super) fn take_changes(&mut self, chain: &Chain, lobby: Vec<u8>, finality: Finality) -> Option<RoomChanges> {
        if lobby != self.lobby {
            self.changed_parts.insert(part::LOBBY, Some(lobby.clone()));
            self.lobby = lobby;
        }
        let Finality { is_complete, is_over } = finality;
        self.mark_backfilled(if is_complete { usize::MAX } else { BACKFILLED_PAGES });
        let (seats, open_page) = (chain.seats.len() as u32, self.pages.open_page().clone());
        let head = Head { turn: chain.turn, hash: chain.hash, seats, is_complete, is_over, open_page };
        if self.head.as_ref() == Some(&head) && self.changed_parts.is_empty() {
            return None;
        }
        let changes = RoomChanges {
            is_new_game: self.head.is_none(),
            head: head.to_bytes(),
            parts: std::mem::take(&mut self.changed_parts),
            room_bytes: self.bytes(),
        };
        self.head = Some(head);
        Some(changes)
    }

    fn set_start(&mut self, start: Start) {
        self.changed_parts.insert(part::START, Some(wire::encode(&start)));
        self.start = start;
    }

    fn mark_backfilled(&mut self, most_pages: usize) {
        let pages = self.backfilled.split_off(self.backfilled.len().saturating_sub(most_pages));
        if !pages.is_empty() && self.backfilled.is_empty() {
            self.set_start(self.start.clone());
        }
        self.mark_pages(pages);
    }

    fn mark_pages(&mut self, first_turns: impl IntoIterator<Item = u64>) {
        for (first_turn, items) in first_turns.into_iter().filter_map(|turn| self.pages.sealed_from(turn).next()) {
            self.changed_parts.insert(first_turn.cast_signed(), Some(items.to_vec()));
        }
    }
}
