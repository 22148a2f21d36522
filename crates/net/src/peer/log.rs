//! Every turn that a peer has, from which its world and its record can be made.

use std::ops::Range;
use std::sync::Arc;

use lockstep_core::limits::MAX_STEPS;
use serde::{Deserialize, Serialize};

use crate::Reason;
use crate::chain::{Chain, Turn, TurnList, Window};
use crate::wire::{PeerLimits, RecentTurns, RoomConfig, Turns};

#[derive(Clone)]
pub(super) struct TurnLog {
    first: Chain,
    /// What it would offer a new sequencer.
    window: Window,
    turns: TurnList,
    gap: Option<Gap>,
    /// Whether it has passed the record's limit, and keeps only the window.
    is_too_long: bool,
}

/// The chain on either side of turns that it lacks. Until they link up, the turns before the gap
/// may be of a fork that the room has left.
#[derive(Clone, Serialize, Deserialize)]
struct Gap {
    from: Chain,
    to: Chain,
}

/// How a log stands to a chain of the room's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Alignment {
    /// The log passes through it.
    OnChain,
    /// The log ends before it. Its turns are good before this one, if they prove to lead there.
    Behind(u64),
    /// The log is of another fork.
    OffChain,
}

// Stored: its fields, and the gap's, are frozen.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredLog<'a> {
    /// Those before the window.
    #[serde(borrow)]
    earlier: Turns<'a>,
    window: RecentTurns<'a>,
    gap: Option<Gap>,
    is_too_long: bool,
}

impl TurnLog {
    pub(super) fn new(config: &RoomConfig) -> Self {
        let first = Chain::first(config);
        Self { window: Window::new(first.clone()), first, turns: TurnList::default(), gap: None, is_too_long: false }
    }

    pub(super) fn to_stored(&self) -> StoredLog<'_> {
        StoredLog {
            earlier: self.range(0..self.window.base().turn).collect(),
            window: self.window.to_recent(),
            gap: self.gap.clone(),
            is_too_long: self.is_too_long,
        }
    }

    /// The log, if its turns hash from the start of the chain to its window.
    pub(super) fn from_stored(config: &RoomConfig, stored: StoredLog) -> Option<Self> {
        let StoredLog { earlier, window, gap, is_too_long } = stored;
        let mut log = Self { gap, is_too_long, ..Self::new(config) };
        log.turns.replace(0..0, &[earlier, window.turns.clone()].concat());
        log.window = Window::from_recent(window, usize::MAX).ok()?;

        let links = |from: &Chain, to: &Chain| from.leads_to(log.range(from.turn..to.turn), to);
        let is_valid = match &log.gap {
            _ if !log.turns.is_ascending() => false,
            None if is_too_long => true,
            None => links(&log.first, log.window.base()),
            Some(Gap { from, to }) => {
                from.turn < to.turn && to.validate().is_ok() && links(&log.first, from) && links(to, log.window.base())
            }
        };
        is_valid.then_some(log)
    }

    pub(super) fn window(&self) -> &Window {
        &self.window
    }

    pub(super) fn head(&self) -> &Chain {
        self.window.head()
    }

    pub(super) fn is_too_long(&self) -> bool {
        self.is_too_long
    }

    pub(super) fn gap(&self) -> Option<Range<u64>> {
        self.gap.as_ref().map(|gap| gap.from.turn..gap.to.turn)
    }

    /// The first turn from which it has all, up to the head.
    pub(super) fn whole_from(&self) -> u64 {
        if self.is_too_long { self.window.base().turn } else { self.gap().map_or(0, |gap| gap.end) }
    }

    pub(super) fn has(&self, turns: &Range<u64>) -> bool {
        let is_before_gap = self.gap().is_some_and(|gap| turns.end <= gap.start);
        turns.is_empty() || is_before_gap || (self.whole_from() <= turns.start && turns.end <= self.head().turn)
    }

    /// The turns among `numbers` that are not empty.
    pub(super) fn range(&self, numbers: Range<u64>) -> impl Iterator<Item = (u64, &[u8])> {
        self.turns.range(numbers)
    }

    pub(super) fn turn(&self, number: u64) -> Turn<'_> {
        self.range(number..number + 1).next().and_then(|(_, bytes)| Turn::from_bytes(bytes).ok()).unwrap_or_default()
    }

    pub(super) fn push<'a>(
        &mut self,
        number: u64,
        bytes: &'a Arc<[u8]>,
        config: &RoomConfig,
        limits: &PeerLimits,
    ) -> Result<Turn<'a>, Reason> {
        let turn = self.window.push(number, bytes)?;
        self.window.trim(limits.history_turns.into(), limits.history_bytes as usize);
        if !bytes.is_empty() {
            self.turns.push(number, Arc::clone(bytes));
        }
        self.is_too_long |= self.turns.bytes() > limits.record_bytes as usize || config.step_of(number + 1) > MAX_STEPS;
        if self.is_too_long {
            self.gap = None;
            while self.turns.pop_before(self.window.base().turn).is_some() {}
        }
        Ok(turn)
    }

    pub(super) fn alignment(&self, base: &Chain) -> Alignment {
        if base.turn > self.head().turn {
            Alignment::Behind(self.gap().map_or(self.head().turn, |gap| gap.start))
        } else if self.window.passes_through(base) {
            Alignment::OnChain
        } else {
            Alignment::OffChain
        }
    }

    /// Makes `base` the head, and keeps the turns that may lead up to it.
    pub(super) fn rebase(&mut self, base: Chain) -> Alignment {
        let alignment = self.alignment(&base);
        let from = match alignment {
            Alignment::OnChain => {
                self.turns.replace(base.turn..u64::MAX, &[]);
                self.window.rewind(base);
                return alignment;
            }
            Alignment::Behind(_) => self.gap.take().map_or_else(|| self.head().clone(), |gap| gap.from),
            Alignment::OffChain => self.first.clone(),
        };
        self.turns.replace(from.turn..u64::MAX, &[]);
        self.window = Window::new(base.clone());
        self.gap = (!self.is_too_long).then_some(Gap { from, to: base });
        // Every turn between may have been empty.
        self.fill_gap(&Vec::new());
        alignment
    }

    /// Closes the gap, if `turns` lead from one side of it to the other.
    pub(super) fn fill_gap(&mut self, turns: &Turns) -> bool {
        let Some(Gap { from, to }) = self.gap.take_if(|gap| gap.from.leads_to(turns.iter().copied(), &gap.to)) else {
            return false;
        };
        self.turns.replace(from.turn..to.turn, turns);
        true
    }

    /// Drops the turns before the gap, and says whether there were any.
    pub(super) fn widen_gap(&mut self) -> bool {
        let Some(gap) = self.gap.as_mut().filter(|gap| gap.from.turn > 0) else { return false };
        self.turns.replace(0..gap.from.turn, &[]);
        gap.from = self.first.clone();
        true
    }

    /// Drops the gap and all after it.
    pub(super) fn end_at_gap(&mut self) {
        if let Some(Gap { from, .. }) = self.gap.take() {
            self.turns.replace(from.turn..u64::MAX, &[]);
            self.window = Window::new(from);
        }
    }

    pub(super) fn check_invariants(&self) {
        assert!(self.whole_from() <= self.window.base().turn, "the window reaches into the gap");
        assert!(!self.is_too_long || self.gap.is_none(), "a log that keeps no history has a gap");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;
    use crate::chain::Change;
    use crate::test_support::config_at;

    /// A log of `count` turns, none of them empty, that forks from the usual one at turn `fork`.
    fn log_of(count: u64, fork: u64) -> TurnLog {
        let config = config_at(60);
        let mut log = TurnLog::new(&config);
        for number in 0..count {
            let changes = vec![if number == fork { Change::Epoch } else { Change::Snapshot }];
            let bytes = Turn { inputs: Vec::new(), changes }.to_bytes().into();
            log.push(number, &bytes, &config, &PeerLimits::new(&Limits::default(), 4)).unwrap();
        }
        log
    }

    const NEVER: u64 = u64::MAX;

    #[test]
    fn it_goes_back_to_a_chain_that_it_passed_through() {
        let mut log = log_of(10, NEVER);
        assert_eq!(log.rebase(log_of(8, NEVER).head().clone()), Alignment::OnChain);
        assert_eq!((log.head().turn, log.range(0..99).count(), log.gap()), (8, 8, None));
    }

    #[test]
    fn a_gap_is_filled_only_by_turns_that_link_up() {
        let (mut log, room) = (log_of(5, NEVER), log_of(10, NEVER));
        assert_eq!(log.rebase(room.head().clone()), Alignment::Behind(5));
        assert!(!log.fill_gap(&log_of(10, 7).range(5..10).collect()));
        assert!(log.fill_gap(&room.range(5..10).collect()));
        assert!(log.range(0..99).eq(room.range(0..99)));
    }

    #[test]
    fn turns_of_a_lost_fork_are_dropped() {
        let (mut behind, mut ahead, room) = (log_of(5, NEVER), log_of(12, NEVER), log_of(10, 3));
        behind.rebase(room.head().clone());
        assert!(!behind.fill_gap(&room.range(5..10).collect()) && behind.widen_gap());
        assert_eq!(ahead.rebase(room.head().clone()), Alignment::OffChain);
        assert_eq!([behind.gap(), ahead.gap()], [Some(0..10), Some(0..10)]);
    }

    #[test]
    fn a_stored_log_must_link_up() {
        let (config, log) = (config_at(60), log_of(10, NEVER));
        assert!(TurnLog::from_stored(&config, log.to_stored()).unwrap().range(0..99).eq(log.range(0..99)));
        let mut damaged = log.to_stored();
        damaged.earlier.remove(2);
        assert!(TurnLog::from_stored(&config, damaged).is_none());
    }
}
