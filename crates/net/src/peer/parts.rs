//! What the peer's state machine borrows of the rest of the peer.

use std::time::Duration;

use super::checks::Checks;
use super::connection::Connection;
use super::desyncs::Desyncs;
use super::events::Events;
use super::membership::Membership;
use super::replica::Replica;
use super::settings::PeerSettings;
use super::stepper::Stepper;
use crate::time::time_for;

/// The other parts of the peer, which a transition acts on.
pub(super) struct Parts<'a> {
    pub(super) now: Duration,
    /// Whether verdicts against it, and snapshots, are an authority's.
    pub(super) is_refereed: bool,
    pub(super) settings: &'a PeerSettings,
    pub(super) connection: &'a mut Connection,
    pub(super) room: &'a mut Membership,
    pub(super) stepper: &'a mut Stepper,
    pub(super) checks: &'a mut Checks,
    pub(super) desyncs: &'a mut Desyncs,
    pub(super) events: &'a mut Events,
    pub(super) replica: &'a mut dyn Replica,
}

impl Parts<'_> {
    /// How far the world is behind the room, beyond the two turns that a live one may be.
    pub(super) fn lag(&self) -> Duration {
        let config = self.room.config();
        time_for(self.room.frontier().saturating_sub(self.replica.step() + 2 * config.turn_steps()), config.rate.get())
    }

    pub(super) fn on_world_replaced(&mut self) {
        self.checks.next_generation();
        self.stepper.on_world_replaced();
    }

    /// Verdicts may have been lost with an old connection, and votes with an old sequencer.
    pub(super) fn send_votes_again(&mut self) {
        if self.connection.is_welcomed() {
            for vote in self.checks.votes() {
                self.connection.send(&vote);
            }
        }
    }
}
