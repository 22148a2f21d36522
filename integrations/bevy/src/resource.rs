use std::sync::Arc;

use bevy_ecs::prelude::Resource;
use lockstep3d::net::transport::{Transport, TransportError};
use lockstep3d::net::{Peer, RecordError};
use lockstep3d::replay::{self, Playback};
use lockstep3d::{
    Config, DefaultBackend, Game, Host, PhysicsBackend, PlayerId, Record, Refusal, Simulation, Solo, View,
};

/// A resource must be `Send` and `Sync`.
pub(crate) type SyncTransport = Box<dyn Transport + Send + Sync>;

/// A running game. Insert it to start, replace it to start another, and remove it to stop.
///
/// It lends the game only to be read. Dropping it leaves the room for good, and waits for the
/// relay to hear so: a round trip, or a second at most.
#[derive(Resource)]
pub struct Lockstep<G: Game, B: PhysicsBackend = DefaultBackend> {
    pub(crate) host: Host<G, B, SyncTransport>,
    /// Whether the entities that are there may be those of an earlier game.
    pub(crate) is_new: bool,
}

/// Why a game could not start. What goes wrong later is in [`LockstepStatus`](crate::LockstepStatus).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StartError {
    /// The game refused its setup.
    #[error(transparent)]
    Setup(#[from] Refusal),
    /// The room's address is not one.
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// The replay is damaged, or is of another build.
    #[error(transparent)]
    Replay(#[from] replay::Error),
}

impl<G: Game, B: PhysicsBackend> Lockstep<G, B> {
    fn new(host: Host<G, B, SyncTransport>) -> Self {
        Self { host, is_new: true }
    }

    /// Plays alone. For assets or a frame cap, convert a [`Solo`] with `into`.
    pub fn solo(config: &Config<G>) -> Result<Self, StartError> {
        Ok(Solo::new(config)?.into())
    }

    /// Joins the room at `url`, such as `ws://127.0.0.1:8787/rooms/lobby`, or creates it with `config`.
    #[cfg(feature = "websocket")]
    pub fn join(url: &str, config: &Config<G>, settings: lockstep3d::net::PeerSettings) -> Result<Self, StartError> {
        use lockstep3d::net::transport::{WebSocket, secret};
        Ok(Self::room(Peer::new(config, settings, secret())?, WebSocket::new(url)?))
    }

    /// Plays in a room over any transport.
    pub fn room(peer: Peer<G, B>, transport: impl Transport + Send + Sync + 'static) -> Self {
        Self::new(Host::room(peer, Box::new(transport)))
    }

    /// Shows a record, such as [`replay::load`] and [`replay::parse`] give. For assets, convert a
    /// [`Playback`] with `into`.
    pub fn replay(record: impl Into<Arc<Record<G>>>) -> Result<Self, StartError> {
        Ok(Playback::new(record)?.into())
    }

    /// The game's state, as it is drawn: predicted, if prediction is on.
    pub fn game(&self) -> &G {
        self.host.drawn_simulation().game()
    }

    /// The step, the game's state and the world, as they are drawn. Cast rays in its `world`.
    pub fn view(&self) -> View<'_, G> {
        self.host.view()
    }

    /// The confirmed game, which is never predicted.
    pub fn simulation(&self) -> &Simulation<G, B> {
        self.host.simulation()
    }

    /// The local player. There is none in a replay, for a spectator, or before a seat is taken.
    pub fn player(&self) -> Option<PlayerId> {
        self.host.player()
    }

    /// The game so far. A late joiner has it once it has fetched the history. No check covers its
    /// last steps, so save a [`closed_record`](Self::closed_record) instead.
    pub fn record(&self) -> Result<&Record<G>, RecordError> {
        self.host.record()
    }

    /// A copy of the record to save as a replay, with a check of its last step.
    pub fn closed_record(&self) -> Result<Record<G>, RecordError> {
        self.host.closed_record()
    }

    /// In a room: the peer, for its round trip, checks and desync reports.
    pub fn peer(&self) -> Option<&Peer<G, B>> {
        self.host.peer()
    }

    /// In a room: turns prediction on or off.
    pub fn set_prediction(&mut self, is_on: bool) {
        if let Some(peer) = self.host.peer_mut() {
            peer.set_prediction(is_on);
        }
    }

    /// In a replay: the playback, for its step and its verdict.
    pub fn playback(&self) -> Option<&Playback<G, B>> {
        self.host.playback()
    }

    /// In a replay: the playback, to seek, pause and set the speed. The entities follow in the next frame.
    pub fn playback_mut(&mut self) -> Option<&mut Playback<G, B>> {
        self.host.playback_mut()
    }
}

impl<G: Game, B: PhysicsBackend> From<Solo<G, B>> for Lockstep<G, B> {
    fn from(solo: Solo<G, B>) -> Self {
        Self::new(Host::solo(solo))
    }
}

impl<G: Game, B: PhysicsBackend> From<Playback<G, B>> for Lockstep<G, B> {
    fn from(playback: Playback<G, B>) -> Self {
        Self::new(Host::replay(playback))
    }
}

impl<G: Game, B: PhysicsBackend> Drop for Lockstep<G, B> {
    fn drop(&mut self) {
        self.host.close();
    }
}
