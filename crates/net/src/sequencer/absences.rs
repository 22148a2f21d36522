//! Tells the peers which players are hidden or away.

use std::sync::Arc;
use std::time::Duration;

use lockstep_core::Presence;

use super::connections::Connections;
use super::seats::{Occupancy, Seats};
use crate::Limits;
use crate::wire::{self, Absence, Down};

#[derive(Default)]
pub(super) struct Absences {
    absent: Vec<Absent>,
    /// Goes up whenever the list changes.
    version: u64,
}

#[derive(Clone, Copy, PartialEq)]
struct Absent {
    player: u32,
    presence: Presence,
    /// When the seat will be given up, if its player is away and stays so.
    held_until: Duration,
}

/// The presence of a seat's player. A seat that is leaving has none.
pub(super) fn presence_of(now: Duration, occupancy: Occupancy, connections: &Connections) -> Option<Presence> {
    match occupancy {
        Occupancy::Connected(id) => Some(connections.get(id)?.presence(now)),
        Occupancy::HeldSince(_) => Some(Presence::Away),
        Occupancy::Leaving => None,
    }
}

impl Absences {
    /// Sends the list to each peer that can read it and does not have the latest.
    pub(super) fn update(&mut self, now: Duration, seats: &Seats, connections: &mut Connections, limits: &Limits) {
        let absent = seats.iter().filter_map(|(player, occupancy)| {
            // A player who is leaving stays listed until the turn that says so.
            let Some(presence) = presence_of(now, occupancy, connections) else {
                return self.absent.iter().find(|absent| absent.player == player).copied();
            };
            let held_since = match occupancy {
                Occupancy::Connected(id) if presence == Presence::Away => {
                    connections.get(id)?.heard_at().saturating_add(limits.silence)
                }
                Occupancy::HeldSince(since) => since,
                _ => Duration::ZERO,
            };
            let held_until = held_since.saturating_add(limits.seat_hold);
            (presence != Presence::Here).then_some(Absent { player, presence, held_until })
        });
        let absent: Vec<_> = absent.collect();
        if absent != self.absent {
            self.absent = absent;
            self.version += 1;
        }

        let outdated = connections.ids_where(|to| to.lacks_absences(self.version) && to.can_send(limits));
        if outdated.is_empty() {
            return;
        }
        let message: Arc<[u8]> = wire::encode(&self.to_message(now)).into();
        for id in outdated {
            connections.send_encoded(id, Arc::clone(&message));
            if let Some(connection) = connections.get_mut(id) {
                connection.on_absences_sent(self.version);
            }
        }
    }

    fn to_message(&self, now: Duration) -> Down<'static> {
        let to_wire = |&Absent { player, presence, held_until }: &Absent| {
            let held = if presence == Presence::Away { held_until.saturating_sub(now) } else { Duration::ZERO };
            Absence { player, presence, held_ms: u64::try_from(held.as_millis()).unwrap_or(u64::MAX) }
        };
        Down::Absences(self.absent.iter().map(to_wire).collect())
    }
}
