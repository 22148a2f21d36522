//! An authority's quick match: it waits at the relay until a room of its game lacks one.

use std::time::Duration;

use lockstep_core::GameId;
use lockstep_physics_api::Identity;

use super::timeouts;
use crate::wire::{Build, Hello};
use crate::{Endpoint, Link, Reason};

/// It is no [`Peer`](crate::Peer), as the game's config depends on the room, and no pings are answered meanwhile.
#[doc(hidden)]
pub struct Seeker {
    build: Build,
    ticket: String,
    hello: Option<Vec<u8>>,
    connected_at: Option<Duration>,
    is_stale: bool,
    refusal: Option<Reason>,
}

#[allow(missing_docs)]
impl Seeker {
    pub fn new(game: GameId, identity: Identity, ticket: String) -> Self {
        let build = Build { game, identity, assets: Vec::new() };
        Self { build, ticket, hello: None, connected_at: None, is_stale: false, refusal: None }
    }

    pub fn set_ticket(&mut self, ticket: String) {
        self.ticket = ticket;
    }

    pub fn on_frame(&mut self, now: Duration) {
        self.is_stale = self.connected_at.is_some_and(|at| now >= at + timeouts::SEEKING);
    }

    /// Why it was turned away for good.
    pub fn refusal(&self) -> Option<&Reason> {
        self.refusal.as_ref()
    }
}

impl Endpoint for Seeker {
    fn connected(&mut self, now: Duration) {
        let (build, password) = (self.build.clone(), self.ticket.clone());
        let hello = Hello { build, wants_seat: false, payload: Vec::new(), password, token: [0; 32], position: None };
        self.hello = Some(hello.to_message());
        self.connected_at = Some(now);
    }

    fn receive(&mut self, _: Duration, message: &[u8]) {
        self.refusal = Reason::from_message(message).filter(Reason::is_final);
    }

    fn disconnected(&mut self, _: Duration) {
        self.connected_at = None;
        self.is_stale = false;
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.hello.take()
    }

    fn link(&self) -> Link {
        match self.refusal {
            Some(_) => Link::Finished,
            None if self.is_stale => Link::Stale,
            None => Link::Wanted,
        }
    }
}
