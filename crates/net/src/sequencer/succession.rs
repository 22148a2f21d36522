//! When an open room gives its name up to another game, or to another course of its own.

use std::time::Duration;

use super::admission::RoomSettings;
use super::connections::Connections;
use super::room::Room;
use crate::Caller;
use crate::timeouts::{GATHERING, OVERLAP, YOUNG_GAME};
use crate::wire::{Hello, Position};

/// Whether nobody in it has its world, and nobody who might have it can come back.
pub(super) fn is_abandoned(room: &Room, connections: &Connections) -> bool {
    let is_anyone_left = room.seats().held() > 0 || connections.admitted().any(|(_, peer)| !peer.is_stranded());
    !is_anyone_left && !room.outlives_peers()
}

/// Whether it should be created again by the authority that is in it: a player has created it, and its
/// game is over or a newcomer's ticket will not have that.
pub(super) fn is_due_to_authority(room: &Room, connections: &Connections) -> bool {
    let is_deserted = !room.has_seats() && connections.audience() == 0 && !room.outlives_peers();
    !room.is_vouched() && connections.has_authority() && (is_deserted || connections.is_authority_demanded())
}

/// Whether it should be created again by an authority that has just said `hello`, though a player created it.
pub(super) fn yields_to_authority(room: &Room, now: Duration, hello: &Hello, connections: &Connections) -> bool {
    // If the players have gone on without it for long, they are not taken back to where it was.
    let is_its_own = |game: Position| game.room != room.config().room || now - room.opened_at() < YOUNG_GAME;
    let brings_game = hello.position.is_some_and(|game| game.has_world && is_its_own(game));
    !room.is_vouched() && (brings_game || connections.is_authority_demanded())
}

/// Whether it should be created again from what `hello` brings: a longer game, or much more of this one.
/// A game from the store never is. One that is new to it may be only while players of an earlier one redial.
pub(super) fn yields_to(room: &Room, hello: &Hello, caller: &Caller, settings: &RoomSettings) -> bool {
    let Some(other) = hello.position.filter(|other| other.has_world) else { return false };
    let youth = match room.archive() {
        None => YOUNG_GAME,
        Some(archive) if archive.was_read() => Duration::ZERO,
        Some(_) => GATHERING,
    };
    let (head, young) = (room.head().turn, room.config().turns_in(youth));
    let is_closed_to_players = room.is_vouched() || room.door().is_guarded();
    let has_standing = !caller.needs_authority && caller.expired_for.is_none() && !is_closed_to_players;
    if !has_standing && !caller.is_authority() {
        return false;
    }
    // Age is counted in play, so that no number of restarts can make a new game an old one.
    let yields = if other.room == room.config().room {
        head - room.opening_turn() < young && other.turn > head + room.config().turns_in(OVERLAP)
    } else {
        (head < young || settings.trusts_peers()) && other.turn > head
    };
    yields && room.config().build.admits(&hello.build).is_ok()
}
