//! Turns, and the hash chain that they form. The sequencer and every peer keep it alike.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use lockstep_core::Presence;
use lockstep_core::limits::MAX_PLAYERS;
use serde::{Deserialize, Serialize};

use crate::Reason;
use crate::wire::{self, Digest, RecentTurns, RoomConfig};

/// No room gets this far, and below it no sum of steps overflows.
const MAX_TURN: u64 = 1 << 40;
/// Likewise for the inputs of one seat.
pub(crate) const MAX_INPUTS: u64 = u64::MAX / 2;

// These are sent and hashed: their fields are frozen.

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Turn<'a> {
    /// By offset, then by player, then in the order in which each player sent them.
    #[serde(borrow)]
    pub(crate) inputs: Vec<TurnInput<'a>>,
    pub(crate) changes: Vec<Change>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct TurnInput<'a> {
    pub(crate) player: u32,
    /// Steps after the turn's first.
    pub(crate) offset: u8,
    pub(crate) bytes: &'a [u8],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Change {
    /// Applied first, at the turn's first step. `token` is the hash of the seat's secret.
    Join { player: u32, token: Digest, payload: Vec<u8> },
    /// Applied last, at the turn's last step.
    Leave { player: u32 },
    /// A new sequencer closed this turn.
    Epoch,
    /// Players vote on a snapshot of the turn's first step.
    Snapshot,
    /// Applied at the turn's first step, after the joins. Only in a room that needs presence.
    Presence { player: u32, presence: Presence },
    /// Applied after the joins, and before presence. Only in a room that needs subjects.
    Subject { player: u32, subject: String },
}

/// All that the turns before `turn` add up to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Chain {
    pub(crate) turn: u64,
    pub(crate) epoch: u32,
    /// Empty turns leave it as it is, so a quiet room's history costs nothing to keep or to check.
    pub(crate) hash: Digest,
    pub(crate) next_player: u32,
    pub(crate) seats: BTreeMap<u32, SeatSummary>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SeatSummary {
    pub(crate) token: Digest,
    pub(crate) inputs: u64,
}

impl<'a> Turn<'a> {
    /// An empty turn has no bytes.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        if self.inputs.is_empty() && self.changes.is_empty() { Vec::new() } else { wire::encode(self) }
    }

    pub(crate) fn from_bytes(bytes: &'a [u8]) -> Result<Self, Reason> {
        if bytes.is_empty() { Ok(Self::default()) } else { wire::decode(bytes) }
    }
}

impl Chain {
    pub(crate) fn first(config: &RoomConfig) -> Self {
        Self { turn: 0, epoch: 0, hash: wire::digest(&wire::encode(config)), next_player: 0, seats: BTreeMap::new() }
    }

    /// Whether a chain from outside is one that turns could have made.
    pub(crate) fn validate(&self) -> Result<(), Reason> {
        let is_valid = self.turn < MAX_TURN
            && u64::from(self.epoch) <= self.turn
            && self.seats.len() <= MAX_PLAYERS
            && self.seats.iter().all(|(player, seat)| *player < self.next_player && seat.inputs < MAX_INPUTS);
        is_valid.then_some(()).ok_or(Reason::Malformed)
    }

    /// Goes past turn `number`. After an error the chain is of no use.
    pub(crate) fn apply<'a>(&mut self, number: u64, bytes: &'a [u8]) -> Result<Turn<'a>, Reason> {
        if !(self.turn..MAX_TURN).contains(&number) {
            return Err(Reason::Malformed);
        }
        let turn = Turn::from_bytes(bytes)?;
        self.turn = number + 1;
        if !bytes.is_empty() {
            self.hash =
                blake3::Hasher::new_keyed(&self.hash).update(&number.to_le_bytes()).update(bytes).finalize().into();
        }
        for change in &turn.changes {
            if let Change::Join { player, token, .. } = *change {
                self.add_seat(player, token)?;
            }
        }
        for input in &turn.inputs {
            self.seats.get_mut(&input.player).ok_or(Reason::Malformed)?.inputs += 1;
        }
        for change in &turn.changes {
            match change {
                Change::Leave { player } | Change::Presence { player, .. } | Change::Subject { player, .. }
                    if !self.seats.contains_key(player) =>
                {
                    return Err(Reason::Malformed);
                }
                Change::Leave { player } => _ = self.seats.remove(player),
                Change::Epoch => self.epoch = self.epoch.saturating_add(1),
                Change::Join { .. } | Change::Presence { .. } | Change::Subject { .. } | Change::Snapshot => {}
            }
        }
        Ok(turn)
    }

    fn add_seat(&mut self, player: u32, token: Digest) -> Result<(), Reason> {
        if player < self.next_player || self.seats.len() >= MAX_PLAYERS {
            return Err(Reason::Malformed);
        }
        self.next_player = player.checked_add(1).ok_or(Reason::Malformed)?;
        self.seats.insert(player, SeatSummary { token, inputs: 0 });
        Ok(())
    }

    /// How many inputs of `player` are in the turns so far.
    pub(crate) fn inputs_of(&self, player: u32) -> u64 {
        self.seats.get(&player).map_or(0, |seat| seat.inputs)
    }

    /// Whether `turns` are all that lie between this chain and `later`.
    pub(crate) fn leads_to<'a>(&self, turns: impl IntoIterator<Item = (u64, &'a [u8])>, later: &Self) -> bool {
        self.after(turns, later.turn).as_ref() == Some(later)
    }

    /// The chain at turn `end`, after `turns`.
    pub(crate) fn after<'a>(&self, turns: impl IntoIterator<Item = (u64, &'a [u8])>, end: u64) -> Option<Self> {
        let mut chain = self.clone();
        for (number, bytes) in turns {
            chain.apply(number, bytes).ok()?;
        }
        (chain.turn..MAX_TURN).contains(&end).then_some(Self { turn: end, ..chain })
    }
}

/// Turns that are not empty, in ascending number.
#[derive(Clone, Debug, Default)]
pub(crate) struct TurnList {
    turns: VecDeque<(u64, Arc<[u8]>)>,
    bytes: usize,
}

impl TurnList {
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn is_ascending(&self) -> bool {
        self.turns.iter().is_sorted_by(|(a, _), (b, _)| a < b)
    }

    pub(crate) fn push(&mut self, number: u64, bytes: Arc<[u8]>) {
        self.bytes += bytes.len();
        self.turns.push_back((number, bytes));
    }

    pub(crate) fn range(&self, numbers: Range<u64>) -> impl Iterator<Item = (u64, &[u8])> {
        let turns = self.turns.range(self.index_of(numbers.start)..).map(|(number, bytes)| (*number, &**bytes));
        turns.take_while(move |(number, _)| *number < numbers.end)
    }

    /// Puts `turns` in place of those in `numbers`.
    pub(crate) fn replace(&mut self, numbers: Range<u64>, turns: &[(u64, &[u8])]) {
        let later = self.turns.split_off(self.index_of(numbers.end));
        self.bytes -= self.turns.drain(self.index_of(numbers.start)..).map(|(_, bytes)| bytes.len()).sum::<usize>();
        turns.iter().for_each(|(number, bytes)| self.push(*number, Arc::from(*bytes)));
        self.turns.extend(later);
    }

    /// Takes out the first turn, if it is before `number`.
    pub(crate) fn pop_before(&mut self, number: u64) -> Option<(u64, Arc<[u8]>)> {
        let first = self.turns.pop_front_if(|first| first.0 < number)?;
        self.bytes -= first.1.len();
        Some(first)
    }

    fn index_of(&self, number: u64) -> usize {
        self.turns.partition_point(|turn| turn.0 < number)
    }
}

/// The latest turns, with the chain before them and after them.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    base: Chain,
    head: Chain,
    turns: TurnList,
}

impl Window {
    pub(crate) fn new(base: Chain) -> Self {
        Self { head: base.clone(), base, turns: TurnList::default() }
    }

    /// The window of these turns, if no turn in it is over `turn_bytes` and it has years left to run.
    pub(crate) fn from_recent(recent: RecentTurns, turn_bytes: usize) -> Result<Self, Reason> {
        let RecentTurns { base, turns, end } = recent;
        base.validate()?;
        if end > MAX_TURN / 2 || turns.iter().any(|(_, bytes)| bytes.len() > turn_bytes) {
            return Err(Reason::Malformed);
        }
        let head = base.after(turns.iter().copied(), end).ok_or(Reason::Malformed)?;
        let mut list = TurnList::default();
        for (number, bytes) in turns.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
            list.push(number, Arc::from(bytes));
        }
        Ok(Self { base, head, turns: list })
    }

    pub(crate) fn to_recent(&self) -> RecentTurns<'_> {
        RecentTurns { base: self.base.clone(), turns: self.turns.range(0..u64::MAX).collect(), end: self.head.turn }
    }

    pub(crate) fn base(&self) -> &Chain {
        &self.base
    }

    pub(crate) fn head(&self) -> &Chain {
        &self.head
    }

    pub(crate) fn turns(&self) -> &TurnList {
        &self.turns
    }

    pub(crate) fn push<'a>(&mut self, number: u64, bytes: &'a Arc<[u8]>) -> Result<Turn<'a>, Reason> {
        let turn = self.head.apply(number, bytes)?;
        if !bytes.is_empty() {
            self.turns.push(number, Arc::clone(bytes));
        }
        Ok(turn)
    }

    /// Goes past the empty turns before `turn`.
    pub(crate) fn skip_to(&mut self, turn: u64) -> Result<(), Reason> {
        self.head = self.head.after([], turn).ok_or(Reason::Malformed)?;
        Ok(())
    }

    /// Forgets all but the last `turns`, and as many more as it takes to hold at most `bytes`.
    pub(crate) fn trim(&mut self, turns: u64, bytes: usize) {
        let first = self.head.turn.saturating_sub(turns);
        loop {
            let keep_from = if self.turns.bytes > bytes { u64::MAX } else { first };
            let Some((number, turn)) = self.turns.pop_before(keep_from) else { break };
            self.base.apply(number, &turn).expect("the head has been through this turn");
        }
        self.base.turn = self.base.turn.max(first);
    }

    /// The chain as it was at `turn`, if that is in the window.
    pub(crate) fn chain_at(&self, turn: u64) -> Option<Chain> {
        if turn >= self.head.turn {
            return (turn == self.head.turn).then(|| self.head.clone());
        }
        self.base.after(self.turns.range(0..turn), turn)
    }

    pub(crate) fn passes_through(&self, chain: &Chain) -> bool {
        self.chain_at(chain.turn).as_ref() == Some(chain)
    }

    /// Goes back to `chain`, which it passes through.
    pub(crate) fn rewind(&mut self, chain: Chain) {
        self.turns.replace(chain.turn..u64::MAX, &[]);
        self.head = chain;
    }

    /// The turn in the window at which `epoch` began.
    pub(crate) fn start_of(&self, epoch: u32) -> Option<u64> {
        let begins_epoch = |bytes| Turn::from_bytes(bytes).is_ok_and(|turn| turn.changes.contains(&Change::Epoch));
        let mut starts = self.turns.range(0..u64::MAX).filter(|(_, bytes)| begins_epoch(bytes));
        let earlier_starts = epoch.checked_sub(self.base.epoch)?.checked_sub(1)?;
        starts.nth(earlier_starts as usize).map(|(number, _)| number)
    }
}
