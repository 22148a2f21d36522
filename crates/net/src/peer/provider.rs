//! What a peer does for others: it creates rooms, vouches for snapshots, and hands on the past.

use std::collections::VecDeque;
use std::time::Duration;

use lockstep_core::{SavedState, Step};

use super::coverage::Coverage;
use super::membership::Membership;
use super::replica::Replica;
use crate::timeouts::SNAPSHOT_RETENTION;
use crate::wire::{self, History, Offer, RecentTurns, RoomConfig, Span, Up};

const SNAPSHOTS_KEPT: usize = 2;

/// The snapshots that it has voted for.
#[derive(Default)]
pub(super) struct Snapshots(VecDeque<KeptSnapshot>);

struct KeptSnapshot {
    turn: u64,
    taken_at: Duration,
    state: SavedState,
}

impl Snapshots {
    /// Keeps the state at the start of `turn`, and gives the vote for it. With none it abstains.
    pub(super) fn vote(&mut self, now: Duration, turn: u64, state: Option<SavedState>) -> Up<'static> {
        let digest = state.as_ref().map(SavedState::digest);
        // After a rewind, a turn's number may come again.
        self.0.retain(|kept| kept.turn != turn);
        if self.0.len() == SNAPSHOTS_KEPT {
            self.0.pop_front();
        }
        self.0.extend(state.map(|state| KeptSnapshot { turn, taken_at: now, state }));
        Up::SnapshotVote { turn, digest }
    }

    pub(super) fn blob(&self, turn: u64) -> Option<Vec<u8>> {
        self.0.iter().find(|kept| kept.turn == turn).map(|kept| wire::compress(kept.state.as_bytes()))
    }

    pub(super) fn expire(&mut self, now: Duration) {
        self.0.retain(|kept| now - kept.taken_at < SNAPSHOT_RETENTION);
    }
}

/// The blob that creates a room: for a new game, or with its `recent` turns for one under way.
pub(super) fn offer(config: RoomConfig, recent: Option<RecentTurns>, replica: &dyn Replica) -> Vec<u8> {
    wire::encode(&Offer { config, setup: &wire::compress(&replica.setup()), recent })
}

/// The blob of `span`, if it has those turns, and those results up to `vouched_to` at the most.
pub(super) fn history(
    span: &Span,
    vouched_to: Step,
    coverage: &Coverage,
    room: &Membership,
    replica: &dyn Replica,
) -> Option<Vec<u8>> {
    let (Span { turns, steps }, log) = (span, room.log());
    let is_recorded = coverage.hole().is_none_or(|hole| steps.end <= hole.start || hole.end <= steps.start);
    let is_on_chain = !log.is_too_long() && room.config().step_of(log.whole_from()) <= steps.start;
    let has_results = steps.is_empty() || (steps.end <= vouched_to && is_recorded && is_on_chain);
    if !log.has(turns) || !has_results {
        return None;
    }
    let results = if steps.is_empty() { Vec::new() } else { replica.results(steps) };
    Some(wire::compress(&wire::encode(&History { turns: log.range(turns.clone()).collect(), results: &results })))
}
