use std::fmt;

use lockstep_core::GameId;
use lockstep_core::limits::{MAX_JOIN_PAYLOAD, MAX_SUBJECT_BYTES};

use crate::wire::{self, Hello};
use crate::{Caller, Limits, Listing, Reason, Role, TicketFault, TicketRole};

/// The seats of a room that quick match makes, if neither the player nor the relay says.
const QUICK_MATCH_SEATS: u32 = 8;

/// Who may enter a room, and what they may do there.
///
/// The game, its setup and rate, and the length of a turn come from the peer that creates the room.
#[derive(Clone, Default)]
pub struct RoomSettings {
    password: Option<blake3::Hash>,
    seats: Option<u32>,
    listing: Option<Listing>,
    limits: Limits,
    /// Whether a peer that brings a longer game may always replace the room's with it.
    trusts_peers: bool,
    is_stored: bool,
}

impl RoomSettings {
    /// No password, a seat for every peer, and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets in only peers that give this password. An empty one lets in all. A ticket takes its place.
    #[must_use]
    pub fn password(self, password: &str) -> Self {
        Self { password: (!password.is_empty()).then(|| blake3::hash(password.as_bytes())), ..self }
    }

    /// Sets the most players. Spectators take no seat.
    #[must_use]
    pub fn seats(self, seats: u32) -> Self {
        Self { seats: Some(seats), ..self }
    }

    /// Lists the room from the start. Its owner may change that.
    #[must_use]
    pub fn listed(self, listing: Listing) -> Self {
        Self { listing: Some(listing), ..self }
    }

    /// Sets the limits. One that is outside its stated range becomes the nearest within it.
    #[must_use]
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits: limits.workable(), ..self }
    }

    pub(crate) fn trusting_peers(self) -> Self {
        Self { trusts_peers: true, ..self }
    }

    pub(super) fn trusts_peers(&self) -> bool {
        self.trusts_peers
    }

    pub(super) fn stored(self) -> Self {
        Self { is_stored: true, ..self }
    }

    pub(super) fn is_stored(&self) -> bool {
        self.is_stored
    }

    pub(super) fn room_limits(&self) -> &Limits {
        &self.limits
    }

    pub(super) fn listing(&self) -> Option<&Listing> {
        self.listing.as_ref()
    }

    /// Lists a room that quick match makes. A player may ask for fewer seats than these settings give, but not more.
    #[doc(hidden)]
    #[must_use]
    pub fn listed_for_quick_match(mut self, wanted_seats: Option<u32>) -> Self {
        let seats = self.seat_limits(self.listing()).chain(wanted_seats).min().unwrap_or(QUICK_MATCH_SEATS);
        self.listing.get_or_insert_with(|| Listing::new(seats)).set_seats(seats);
        self
    }

    pub(super) fn seat_count(&self, listing: Option<&Listing>) -> usize {
        self.seat_limits(listing).fold(self.limits.peers, u32::min) as usize
    }

    fn seat_limits(&self, listing: Option<&Listing>) -> impl Iterator<Item = u32> {
        self.seats.into_iter().chain(listing.map(Listing::seats))
    }

    /// What can be judged of a hello without a room.
    pub(super) fn screen(&self, hello: &Hello, caller: &Caller) -> Result<(), Reason> {
        // These hashes compare in constant time.
        let lacks_password = self.password.is_some_and(|password| password != blake3::hash(hello.password.as_bytes()));
        match &caller.subject {
            None if lacks_password => return Err(Reason::Password),
            Some(subject) if !(1..=MAX_SUBJECT_BYTES).contains(&subject.len()) => {
                return Err(TicketFault::Claims.into());
            }
            _ => {}
        }
        if hello.wants_seat && matches!(caller.role, TicketRole::Spectator | TicketRole::Authority) {
            return Err(TicketFault::Role.into());
        }
        if caller.expired_for.is_some() && !hello.wants_seat {
            return Err(TicketFault::Expired.into());
        }
        if hello.payload.len() > MAX_JOIN_PAYLOAD {
            return Err(Reason::too_large("a join's payload", MAX_JOIN_PAYLOAD));
        }
        Ok(())
    }
}

impl fmt::Debug for RoomSettings {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("RoomSettings")
            .field("has_password", &self.password.is_some())
            .field("seats", &self.seats)
            .field("listing", &self.listing)
            .field("limits", &self.limits)
            .finish()
    }
}

/// What a peer claims in its first message, for a server that has rules of its own.
#[derive(Clone)]
pub struct Applicant(Hello);

impl Applicant {
    /// Reads a connection's first message, or says why it should be turned away.
    pub fn read(first_message: &[u8]) -> Result<Self, Reason> {
        Hello::from_message(first_message).map(Self)
    }

    /// The game that it plays.
    pub fn game(&self) -> &GameId {
        &self.0.build.game
    }

    /// Whether it wants a seat.
    pub fn role(&self) -> Role {
        if self.0.wants_seat { Role::Player } else { Role::Spectator }
    }

    /// What it would join with, such as a name.
    pub fn payload(&self) -> &[u8] {
        &self.0.payload
    }

    /// What it gave as the password. A server may use this for a ticket of its own.
    pub fn password(&self) -> &str {
        &self.0.password
    }

    /// Whether it says that it has been in a room before. This is no proof.
    pub fn is_returning(&self) -> bool {
        self.0.position.is_some()
    }

    /// What is the same in each of one peer's hellos, and gives no secret away.
    #[doc(hidden)]
    pub fn device(&self) -> [u8; 32] {
        wire::digest(&self.0.token)
    }

    pub(super) fn hello(&self) -> &Hello {
        &self.0
    }
}

impl fmt::Debug for Applicant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Applicant").field("game", self.game()).field("role", &self.role()).finish_non_exhaustive()
    }
}
