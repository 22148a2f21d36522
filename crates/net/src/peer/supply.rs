//! What a peer does for others: it founds rooms, vouches for snapshots, and hands on the past.

use std::collections::VecDeque;
use std::time::Duration;

use lockstep_core::SavedState;

use super::client::Client;
use super::world::World;
use crate::time::steps_in;
use crate::wire::{self, Ask, History, Offer, Span, Up};

/// A snapshot is kept this long, in case those who are asked for it first fail.
const SNAPSHOT_LIFE: Duration = Duration::from_secs(15);
const SNAPSHOTS_KEPT: usize = 2;
/// A vote on a snapshot is over by the time that a peer this far behind gets to it.
const VOTING_LAG: Duration = Duration::from_secs(2);
/// A sequencer asks for no more at once.
const MAX_PARCELS_QUEUED: usize = 8;

/// The snapshots that it has voted for: the turn of each, and when it was taken.
#[derive(Default)]
pub(super) struct Snapshots(VecDeque<(u64, Duration, SavedState)>);

impl Snapshots {
    pub(super) fn expire(&mut self, now: Duration) {
        self.0.retain(|(_, taken_at, _)| now - *taken_at < SNAPSHOT_LIFE);
    }
}

impl Client {
    pub(super) fn vote_on_snapshot(&mut self, turn: u64, world: &dyn World) {
        let is_late =
            world.step() + steps_in(VOTING_LAG, self.charter.rate) + self.charter.turn_steps() < self.frontier();
        if self.seat.is_none() || !self.line.is_welcomed() || is_late {
            return;
        }
        let saved = world.save();
        self.line.send(&Up::SnapshotVote { turn, digest: saved.as_ref().map(SavedState::digest) });
        // After a rewind, a turn's number may come again.
        self.snapshots.0.retain(|kept| kept.0 != turn);
        if self.snapshots.0.len() == SNAPSHOTS_KEPT {
            self.snapshots.0.pop_front();
        }
        self.snapshots.0.extend(saved.map(|saved| (turn, self.clock.now(), saved)));
    }

    pub(super) fn answer(&mut self, id: u32, limit: usize, ask: &Ask, world: &dyn World) {
        let parcel = match ask {
            _ if self.line.courier.parcels_queued() >= MAX_PARCELS_QUEUED => None,
            Ask::Offer => Some(self.offer(world)),
            Ask::Snapshot { turn } => {
                self.snapshots.0.iter().find(|kept| kept.0 == *turn).map(|kept| wire::compress(kept.2.as_bytes()))
            }
            Ask::History(span) => self.history(span, world),
            Ask::Inspection(step) => {
                self.checks.agreed_inspection(*step).map(|ours| wire::compress(&wire::encode(ours)))
            }
        };
        match parcel.filter(|parcel| parcel.len() <= limit) {
            Some(parcel) => self.line.courier.send(id, parcel.into()),
            None => self.line.send(&Up::Decline { id }),
        }
    }

    fn offer(&self, world: &dyn World) -> Vec<u8> {
        let window = self.log.window();
        let recent = || (window.base().clone(), window.turns().range(0..u64::MAX).collect(), window.head().turn);
        let recent = (self.is_in_room && self.has_world()).then(recent);
        wire::encode(&Offer { charter: self.charter.clone(), setup: &wire::compress(&world.setup()), recent })
    }

    fn history(&self, Span { turns, steps }: &Span, world: &dyn World) -> Option<Vec<u8>> {
        // Turns prove themselves by their hash. Checks and outcomes do not, so it passes on only
        // those that led to a check which another player has confirmed, if there is another.
        let is_alone = self.log.head().seats.len() <= 1 && self.recovery.need.is_none();
        let vouched_to = if is_alone { world.step() } else { self.checks.confirmed };
        let is_recorded =
            self.recovery.hole.as_ref().is_none_or(|hole| steps.end <= hole.start || hole.end <= steps.start);
        let is_on_chain = !self.log.is_too_long() && self.charter.step_of(self.log.whole_from()) <= steps.start;
        let has_results = steps.is_empty() || (steps.end <= vouched_to && is_recorded && is_on_chain);
        (self.log.has(turns) && has_results).then(|| {
            let results = if steps.is_empty() { Vec::new() } else { world.results(steps) };
            wire::compress(&wire::encode(&History {
                turns: self.log.range(turns.clone()).collect(),
                results: &results,
            }))
        })
    }
}
