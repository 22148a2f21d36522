use std::ops::{Deref, DerefMut};
use std::time::Duration;

use lockstep_core::{Game, Notice};
use lockstep_physics_api::PhysicsBackend;

use super::{Transport, TransportError};
use crate::{InputError, Peer, Suspended};

/// A [`Peer`] and the transport that connects it to its room. It dereferences to the peer.
pub struct Session<G: Game, B, T = Box<dyn Transport>> {
    peer: Peer<G, B>,
    transport: T,
    now: Duration,
}

impl<G: Game, B: PhysicsBackend, T: Transport> Session<G, B, T> {
    /// Pairs them. The first frame starts to connect.
    pub fn new(peer: Peer<G, B>, transport: T) -> Self {
        Self { peer, transport, now: Duration::ZERO }
    }

    /// Receives, takes the frame's steps, sends, and says what happened. `now` is the time since
    /// any fixed moment, such as the program's start.
    pub fn frame_at(&mut self, now: Duration) -> &[Notice<G>] {
        self.now = now;
        self.flush();
        self.peer.frame_at(now);
        self.flush();
        self.peer.notices()
    }

    /// Sends an input at once, without waiting for the next frame.
    pub fn input(&mut self, input: G::Input) -> Result<(), InputError> {
        self.peer.input(input)?;
        self.flush();
        Ok(())
    }

    /// Sends what the peer has queued since the last frame, as after [`Peer::consult`].
    pub fn flush(&mut self) {
        self.transport.exchange(self.now, &mut self.peer);
    }

    /// Says that frames will be rare, as a hidden page's are. The other players are told. Such a tab
    /// stays in the game, but does not lead while another is visible.
    pub fn set_hidden(&mut self, is_hidden: bool) {
        self.peer.set_hidden(is_hidden);
        self.transport.set_hidden(is_hidden);
    }

    /// Says that no frames will come for a while, as when a page is frozen. A leading tab hands
    /// over at once. The next frame steps back in.
    pub fn step_out(&mut self, now: Duration) {
        self.now = now;
        self.transport.step_out(now, &mut self.peer);
    }

    /// Leaves the room for good. A native program waits up to a second for the farewell to go, so
    /// that it may end straight afterwards. A session that is only dropped has its seat held.
    pub fn close(&mut self) {
        self.peer.leave();
        self.flush();
        self.transport.linger();
    }

    /// Stops without leaving, as [`Peer::suspend`] does, and closes the connection.
    pub fn suspend(&mut self) -> Suspended<G> {
        let suspended = self.peer.suspend();
        self.flush();
        self.transport.linger();
        suspended
    }

    /// Why the connection is down, while it is.
    pub fn transport_error(&self) -> Option<&TransportError> {
        self.transport.error()
    }

    /// The transport.
    pub fn transport(&self) -> &T {
        &self.transport
    }
}

impl<G: Game, B, T> Deref for Session<G, B, T> {
    type Target = Peer<G, B>;

    fn deref(&self) -> &Peer<G, B> {
        &self.peer
    }
}

impl<G: Game, B, T> DerefMut for Session<G, B, T> {
    fn deref_mut(&mut self) -> &mut Peer<G, B> {
        &mut self.peer
    }
}
