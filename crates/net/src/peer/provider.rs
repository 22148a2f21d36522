//! What a peer does for others: it creates rooms, and hands on the past.

use lockstep_core::Step;

use super::membership::Membership;
use super::phase::Phase;
use super::recovery::Recovery;
use super::replica::Replica;
use crate::abilities::Abilities;
use crate::wire::{self, History, Offer, RoomConfig, Span};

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

/// The history of `span`, to be compressed, if it has those turns and can vouch for those results. `confirmed` is the step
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
    Some(wire::encode(&History { turns: log.range(turns.clone()).collect(), results: &results }))
}
