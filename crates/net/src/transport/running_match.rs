//! One authority with its socket: its frames, and its log.

use std::thread;
use std::time::{Duration, Instant};

use lockstep_core::Game;
use lockstep_physics_api::PhysicsBackend;

use super::{Transport, TransportError, WebSocket, timeouts};
use crate::{Authority, Endpoint, Reason, SessionEvent, Wait};

/// A socket with its clock.
pub(super) struct RoomLink {
    socket: WebSocket,
    started: Instant,
    logged_error: Option<TransportError>,
    renew_at: Duration,
}

impl RoomLink {
    pub(super) fn new(socket: WebSocket) -> Self {
        Self { socket, started: Instant::now(), logged_error: None, renew_at: Duration::ZERO }
    }

    pub(super) fn now(&self) -> Duration {
        self.started.elapsed()
    }

    pub(super) fn socket(&self) -> &WebSocket {
        &self.socket
    }

    /// Says whether the ticket should be renewed: once a second while the connection is down.
    pub(super) fn exchange(&mut self, endpoint: &mut dyn Endpoint) -> bool {
        self.socket.exchange(self.now(), endpoint);
        let error = self.socket.error();
        if error != self.logged_error.as_ref() {
            match error {
                // This is how a relay ends a quick match that has found nothing.
                None | Some(TransportError::Dropped(Reason::HandshakeTimeout)) => {}
                Some(error) => tracing::warn!(%error, "no connection; trying again"),
            }
            self.logged_error = error.cloned();
        }
        let is_due = error.is_some() && self.renew_at <= self.now();
        if is_due {
            self.renew_at = self.now() + timeouts::TICKET_RENEWAL;
        }
        is_due
    }
}

pub(super) struct RunningMatch<'a, G: Game, B> {
    pub(super) authority: Authority<G, B>,
    pub(super) link: RoomLink,
    ticket: &'a dyn Fn() -> String,
    /// The match that it last logged, and whether that was vouched for.
    logged: Option<(String, bool)>,
}

impl<'a, G: Game, B: PhysicsBackend> RunningMatch<'a, G, B> {
    pub(super) fn new(authority: Authority<G, B>, link: RoomLink, ticket: &'a dyn Fn() -> String) -> Self {
        Self { authority, link, ticket, logged: None }
    }

    /// Waits for the next frame's time, unless it is catching up, and takes that frame.
    pub(super) fn frame(&mut self) {
        match self.authority.peer().waiting_for() {
            Some(Wait::CatchUp { .. }) => {}
            Some(_) => thread::sleep(timeouts::AUTHORITY_FRAME / 5),
            None => thread::sleep(timeouts::AUTHORITY_FRAME),
        }
        self.exchange();
        self.authority.frame_at(self.link.now());
        self.exchange();
        self.log();
    }

    fn exchange(&mut self) {
        if self.link.exchange(&mut self.authority) {
            self.authority.set_ticket(&(self.ticket)());
        }
    }

    fn log(&mut self) {
        let peer = self.authority.peer_mut();
        while let Some(event) = peer.poll_event() {
            match event {
                SessionEvent::PeerDiverged { player, step } => {
                    tracing::warn!("player {player} desynced at step {step}")
                }
                SessionEvent::Diverged(desync) => tracing::error!("another authority disagrees: {desync}"),
                SessionEvent::Displaced { steps } => tracing::warn!(steps, "the room went on with another game"),
                _ => {}
            }
        }
        let standing = peer.lobby().and_then(|lobby| Some((peer.match_id()?, lobby.is_vouched)));
        match &standing {
            _ if standing == self.logged => return,
            Some((match_id, true)) => tracing::info!(match_id, "refereeing"),
            Some((match_id, false)) => tracing::warn!(
                match_id,
                "refereeing a game that a player created, which will have no result; \
                 start the authority first, or give the players tickets that ask for one"
            ),
            None => {}
        }
        self.logged = standing;
    }

    pub(super) fn leave(mut self) {
        self.authority.peer_mut().leave();
        self.exchange();
        self.link.socket.linger();
    }
}
