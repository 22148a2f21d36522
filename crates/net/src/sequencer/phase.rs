//! Where a sequencer stands with its game.

use std::time::Duration;

use super::archive::Finality;
use super::connections::Connections;
use super::gathering::Gathering;
use super::room::Room;
use super::waking::Waking;
use crate::Limits;
use crate::stored::RoomChanges;

pub(super) enum Phase {
    /// It has no game, and waits for a peer's offer.
    Gathering(Gathering),
    /// It has a game from a store, and waits for any turns that peers have beyond those.
    Waking(Box<Room>, Waking),
    /// It closes turns while anyone plays or watches, and is paused while nobody does.
    Open(Box<Room>),
}

impl Default for Phase {
    fn default() -> Self {
        Self::Gathering(Gathering::default())
    }
}

impl Phase {
    pub(super) fn room(&self) -> Option<&Room> {
        match self {
            Self::Waking(room, _) | Self::Open(room) => Some(room),
            Self::Gathering(_) => None,
        }
    }

    pub(super) fn room_mut(&mut self) -> Option<&mut Room> {
        match self {
            Self::Waking(room, _) | Self::Open(room) => Some(room),
            Self::Gathering(_) => None,
        }
    }

    pub(super) fn next_turn_at(&self, connections: &Connections) -> Option<Duration> {
        let Self::Open(room) = self else { return None };
        (!room.is_paused(connections)).then(|| room.next_turn_at())
    }

    /// Whether it has anything to wait for or to do while it has no connections.
    pub(super) fn is_busy(&self, now: Duration, limits: &Limits) -> bool {
        match self {
            Self::Gathering(_) => false,
            Self::Waking(room, _) => room.seats().is_any_leaving(),
            Self::Open(room) => room.is_expecting_anyone(now, limits),
        }
    }

    /// For the store. They are the last if the host will call nothing more.
    pub(super) fn take_changes(&mut self, is_last: bool) -> Option<RoomChanges> {
        match self {
            Self::Gathering(_) => None,
            Self::Waking(room, _) => room.take_changes(Finality { is_complete: room.was_complete(), is_over: false }),
            Self::Open(room) => room.take_changes(Finality { is_complete: is_last, is_over: false }),
        }
    }

    pub(super) fn check_invariants(&self, connections: &Connections) {
        match self {
            Self::Open(room) => room.check_invariants(connections),
            _ => assert_eq!(connections.admitted().count(), 0, "admitted with no room"),
        }
    }
}
