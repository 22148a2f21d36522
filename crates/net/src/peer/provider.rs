//! What a peer does for others: it creates rooms, vouches for snapshots, and hands on the past.

use std::collections::VecDeque;
use std::time::Duration;

use lockstep_core::{SavedState, Step};

use super::membership::Membership;
use super::phase::Phase;
use super::recovery::Recovery;
use super::replica::Replica;
use crate::abilities::Abilities;
use crate::timeouts::SNAPSHOT_RETENTION;
use crate::wire::{self, History, Offer, RoomConfig, Span, Up};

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

/// The blob that creates a room: from this peer's game if it has the world, and else for a new game,
/// whose turns have only `game_needs`.
pub(super) fn offer(game_needs: Abilities, room: &Membership, recovery: &Recovery, replica: &dyn Replica) -> Vec<u8> {
    let mut config = match recovery.phase() {
        Phase::AwaitingSetup { own_config } => RoomConfig::clone(own_config),
        _ => room.config().clone(),
    };
    let is_under_way = room.is_in_room() && recovery.has_world(replica.step(), room);
    if !is_under_way {
        config.set_needs(game_needs);
    }
    let recent = is_under_way.then(|| room.log().window().to_recent());
    wire::encode(&Offer { config, setup: &wire::compress(&replica.setup()), recent })
}

/// The blob of `span`, if it has those turns and can vouch for those results. `confirmed` is the step
/// up to which other players have confirmed its checks.
pub(super) fn history(
    span: &Span,
    confirmed: Step,
    room: &Membership,
    recovery: &Recovery,
    replica: &dyn Replica,
) -> Option<Vec<u8>> {
    let (Span { turns, steps }, log) = (span, room.log());
    // Turns prove themselves by their hash. Checks and outcomes do not, so it passes on only those
    // that led to a confirmed check, unless there is nobody to confirm one.
    let is_alone = log.head().seats.len() <= 1 && recovery.phase().is_stepping();
    let vouched_to = if is_alone { replica.step() } else { confirmed };
    let is_recorded = recovery.coverage().hole().is_none_or(|hole| steps.end <= hole.start || hole.end <= steps.start);
    let is_on_chain = !log.is_too_long() && room.config().step_of(log.whole_from()) <= steps.start;
    let has_results = steps.is_empty() || (steps.end <= vouched_to && is_recorded && is_on_chain);
    if !log.has(turns) || !has_results {
        return None;
    }
    let results = if steps.is_empty() { Vec::new() } else { replica.results(steps) };
    Some(wire::compress(&wire::encode(&History { turns: log.range(turns.clone()).collect(), results: &results })))
}
