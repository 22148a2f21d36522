//! A peer's votes on its checks, and what it makes of the room's verdicts.

use lockstep_core::{Check, PlayerId, Step};

use super::checks::INSPECTIONS_KEPT;
use super::parts::Parts;
use super::phase::{Phase, Purpose};
use super::status::SessionEvent;
use crate::wire::CHECKS_KEPT;

/// The world has arrived at a step that is voted on.
pub(super) fn vote_on_check(phase: &Phase, parts: &mut Parts) {
    let Parts { checks, connection, desyncs, events, replica, room, .. } = parts;
    let step = replica.step();
    let is_replayed = phase.purpose() == Some(Purpose::Resync { is_replay: true });
    if is_replayed
        && desyncs.step_to_replay() == Some(step)
        && let Some(step) = desyncs.on_replayed(replica.check())
    {
        events.push(SessionEvent::Disagreement { step });
    }
    let checks_behind = (room.frontier() - step) / room.config().vote_interval();
    if checks_behind < CHECKS_KEPT {
        let vote = checks.push(replica.check(), is_replayed);
        if connection.is_welcomed() {
            connection.send(&vote);
        }
    }
    if checks_behind < INSPECTIONS_KEPT {
        checks.push_inspection(replica.inspect());
    }
}

pub(super) fn on_verdict(theirs: Check, generation: u32, votes: u32, parts: &mut Parts) {
    let Parts { checks, desyncs, room, .. } = parts;
    if let Some(agreement) = checks.on_verdict(theirs, generation, votes, room.player().is_some()) {
        desyncs.on_agreement(agreement);
    }
    // Another replay would change nothing, so only a majority can make it resync. It goes on
    // voting, so that a third player can make one.
    if desyncs.disagreement().is_some() && checks.failure().is_some_and(|failure| failure.votes < 2) {
        checks.take_failure();
        checks.next_generation();
    }
}

/// The room says that `player` lost the vote on `step`.
pub(super) fn on_desync(player: PlayerId, step: Step, parts: &mut Parts) {
    if parts.room.player() == Some(player) {
        return;
    }
    parts.checks.on_other_desynced(step);
    parts.desyncs.on_other_desynced(step);
    if parts.replica.step() >= step {
        parts.replica.keep_desynced_trace();
    }
    if parts.desyncs.disagreement().is_none() {
        parts.events.push(SessionEvent::PeerDiverged { player, step });
    }
}
