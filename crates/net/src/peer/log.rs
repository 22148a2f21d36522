//! Every turn that a peer has, from which its world and its record can be made.

use std::ops::Range;
use std::sync::Arc;

use lockstep_core::limits::MAX_STEPS;

use crate::Reason;
use crate::chain::{Chain, Turn, TurnList, Window};
use crate::wire::{Charter, Terms, Turns};

pub(super) struct Log {
    first: Chain,
    /// What it would offer a new sequencer.
    window: Window,
    turns: TurnList,
    /// The chain on either side of turns that it lacks. Until they link up, the turns before the
    /// gap may be of a chain that the room has left.
    gap: Option<(Chain, Chain)>,
    /// Whether it has passed the record's limit, and keeps only the window.
    is_too_long: bool,
}

/// How a log stood to the chain that the room has.
#[derive(PartialEq)]
pub(super) enum Footing {
    /// It has dropped any turns after the room's base, and lacks none before it that it had.
    OnChain,
    /// It lacks turns before the base, and has dropped those from this turn on.
    Behind(u64),
    /// It has dropped everything.
    OffChain,
}

impl Log {
    pub(super) fn new(charter: &Charter) -> Self {
        let first = Chain::first(charter);
        Self { window: Window::new(first.clone()), first, turns: TurnList::default(), gap: None, is_too_long: false }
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
        self.gap.as_ref().map(|(from, to)| from.turn..to.turn)
    }

    /// The first turn from which it has all, up to the head.
    pub(super) fn whole_from(&self) -> u64 {
        if self.is_too_long { self.window.base().turn } else { self.gap().map_or(0, |gap| gap.end) }
    }

    pub(super) fn has(&self, turns: &Range<u64>) -> bool {
        let is_before_gap = self.gap().is_some_and(|gap| turns.end <= gap.start);
        turns.is_empty() || is_before_gap || (self.whole_from() <= turns.start && turns.end <= self.head().turn)
    }

    pub(super) fn range(&self, turns: Range<u64>) -> impl Iterator<Item = (u64, &[u8])> {
        self.turns.range(turns)
    }

    pub(super) fn turn(&self, number: u64) -> Turn<'_> {
        self.range(number..number + 1).next().and_then(|(_, bytes)| Turn::from_bytes(bytes).ok()).unwrap_or_default()
    }

    pub(super) fn push<'a>(
        &mut self,
        number: u64,
        bytes: &'a Arc<[u8]>,
        charter: &Charter,
        terms: &Terms,
    ) -> Result<Turn<'a>, Reason> {
        let turn = self.window.push(number, bytes)?;
        self.window.trim(terms.history_turns.into(), terms.history_bytes as usize);
        if !bytes.is_empty() {
            self.turns.push(number, Arc::clone(bytes));
        }
        self.is_too_long |= self.turns.bytes() > terms.record_bytes as usize || charter.step_of(number + 1) > MAX_STEPS;
        if self.is_too_long {
            self.gap = None;
            while self.turns.pop_before(self.window.base().turn).is_some() {}
        }
        Ok(turn)
    }

    /// Makes `base` the head, keeping what may lead up to it.
    pub(super) fn rebase(&mut self, base: Chain) -> Footing {
        if self.window.rewind(&base) {
            self.turns.replace(base.turn..u64::MAX, &[]);
            return Footing::OnChain;
        }
        let is_behind = base.turn > self.head().turn;
        let from = match is_behind {
            true => self.gap.take().map_or_else(|| self.head().clone(), |(from, _)| from),
            false => self.first.clone(),
        };
        let footing = if is_behind { Footing::Behind(from.turn) } else { Footing::OffChain };
        self.turns.replace(from.turn..u64::MAX, &[]);
        self.window = Window::new(base.clone());
        self.gap = (!self.is_too_long).then_some((from, base));
        // Every turn between may have been empty.
        self.fill(&Vec::new());
        footing
    }

    /// Closes the gap, if `turns` lead from one side of it to the other.
    pub(super) fn fill(&mut self, turns: &Turns) -> bool {
        let links = |(from, to): &mut (Chain, Chain)| from.after(turns.iter().copied(), to.turn).as_ref() == Some(to);
        let Some((from, to)) = self.gap.take_if(links) else { return false };
        self.turns.replace(from.turn..to.turn, turns);
        true
    }

    /// Drops the turns before the gap, and says whether there were any.
    pub(super) fn widen_gap(&mut self) -> bool {
        let Some((from, _)) = self.gap.as_mut().filter(|(from, _)| from.turn > 0) else { return false };
        self.turns.replace(0..from.turn, &[]);
        *from = self.first.clone();
        true
    }
}
