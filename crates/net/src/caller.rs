//! What a sequencer's host has verified of a connection.

use std::net::IpAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::timeouts::EXPIRY_GRACE;
use crate::wire::Hello;

/// What a ticket lets its holder be.
// Its JSON form is a ticket's `role`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TicketRole {
    /// Plays or watches.
    #[default]
    Player,
    /// Only watches.
    Spectator,
    /// Plays or watches, enters a locked room, and may kick, lock and list.
    Admin,
    /// Runs the game as an [`Authority`](crate::Authority).
    Authority,
}

/// Who is behind a connection, as far as the host of a [`Sequencer`](crate::Sequencer) has verified it.
///
/// A relay fills this in from a ticket. A host of your own may do so from a platform's user ids.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Caller {
    pub(crate) subject: Option<String>,
    pub(crate) role: TicketRole,
    pub(crate) needs_authority: bool,
    pub(crate) expired_for: Option<Duration>,
    pub(crate) address: Option<IpAddr>,
}

impl Caller {
    /// A player of whom nothing is known.
    pub fn anonymous() -> Self {
        Self::default()
    }

    /// The holder of a ticket, who is asked for no password. A subject has one seat in a room, on
    /// whatever device, and at most [`MAX_SUBJECT_BYTES`](lockstep_core::limits::MAX_SUBJECT_BYTES).
    pub fn verified(subject: &str, role: TicketRole) -> Self {
        Self { subject: Some(subject.to_owned()), role, ..Self::default() }
    }

    /// Sets whether it may enter only a room that an authority has created.
    #[must_use]
    pub fn needs_authority(self, needs_authority: bool) -> Self {
        Self { needs_authority, ..self }
    }

    /// Says that its ticket expired this long ago. It can then only come back to its seat.
    #[must_use]
    pub fn expired_for(self, time: Duration) -> Self {
        Self { expired_for: Some(time), ..self }
    }

    /// Gives the address that it answers for. With no subject, a kick then keeps that address's newcomers
    /// out. And if it hangs up within 10 s of taking a seat, a full room gives that seat to the next player.
    #[must_use]
    pub fn address(self, address: IpAddr) -> Self {
        Self { address: Some(address), ..self }
    }

    pub(crate) fn is_authority(&self) -> bool {
        self.role == TicketRole::Authority
    }

    pub(crate) fn awaits_authority(&self) -> bool {
        self.needs_authority && !self.is_authority()
    }

    pub(crate) fn demands_authority(&self) -> bool {
        self.awaits_authority() && self.expired_for.is_none()
    }

    /// Whether its ticket is good for bringing back a game that it says it is seated in.
    pub(crate) fn is_within_grace(&self, hello: &Hello) -> bool {
        let is_seated = hello.position.is_some_and(|position| position.is_seated);
        self.expired_for.is_none_or(|time| is_seated && time <= EXPIRY_GRACE)
    }

    /// Whether it may kick and lock in any room that it is in.
    pub(crate) fn is_staff(&self) -> bool {
        matches!(self.role, TicketRole::Admin | TicketRole::Authority)
    }
}
