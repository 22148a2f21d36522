use std::sync::Arc;

use bevy_ecs::prelude::Resource;
use lockstep3d::net::transport::{Session, Transport, TransportError};
use lockstep3d::net::{Peer, RecordError, Status};
use lockstep3d::replay::{self, Playback};
use lockstep3d::{Config, DefaultBackend, Game, PhysicsBackend, PlayerId, Record, Refusal, Simulation, Solo, View};

use crate::LockstepStatus;

/// A running game. Insert it to start, replace it to start another, and remove it to stop.
///
/// It lends the game only to be read. Dropping it leaves the room for good, and waits for the
/// relay to hear so: a round trip, or a second at most.
#[derive(Resource)]
pub struct Lockstep<G: Game, B: PhysicsBackend = DefaultBackend> {
    pub(crate) host: Host<G, B>,
    /// Whether the entities that are there may be those of an earlier game.
    pub(crate) is_new: bool,
}

pub(crate) enum Host<G: Game, B> {
    Solo(Box<Solo<G, B>>),
    Room(Box<Session<G, B, Box<dyn Transport + Send + Sync>>>),
    Replay(Box<Playback<G, B>>),
}

/// Why a game could not start. What goes wrong later is in [`LockstepStatus`].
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
    fn new(host: Host<G, B>) -> Self {
        Self { host, is_new: true }
    }

    /// Plays alone. For assets or a frame cap, convert a [`Solo`] with `into`.
    pub fn solo(config: &Config<G>) -> Result<Self, StartError> {
        Ok(Solo::new(config)?.into())
    }

    /// Joins the room at `url`, such as `ws://127.0.0.1:8787/rooms/lobby`, or founds it with `config`.
    #[cfg(feature = "websocket")]
    pub fn join(url: &str, config: &Config<G>, settings: lockstep3d::net::PeerSettings) -> Result<Self, StartError> {
        use lockstep3d::net::transport::{WebSocket, secret};
        Ok(Self::room(Peer::new(config, settings, secret())?, WebSocket::new(url)?))
    }

    /// Plays in a room over any transport.
    pub fn room(peer: Peer<G, B>, transport: impl Transport + Send + Sync + 'static) -> Self {
        Self::new(Host::Room(Box::new(Session::new(peer, Box::new(transport)))))
    }

    /// Shows a record, such as [`replay::load`] and [`replay::parse`] give. For assets, convert a
    /// [`Playback`] with `into`.
    pub fn replay(record: impl Into<Arc<Record<G>>>) -> Result<Self, StartError> {
        Ok(Playback::new(record)?.into())
    }

    /// The game's state, as it is drawn: predicted, if prediction is on.
    pub fn game(&self) -> &G {
        self.drawn().game()
    }

    /// The step, the game's state and the world, as they are drawn. Cast rays in its `world`.
    pub fn view(&self) -> View<'_, G> {
        self.drawn().view()
    }

    /// The confirmed game, which is never predicted.
    pub fn simulation(&self) -> &Simulation<G, B> {
        match &self.host {
            Host::Solo(solo) => solo.simulation(),
            Host::Room(session) => session.simulation(),
            Host::Replay(playback) => playback.simulation(),
        }
    }

    pub(crate) fn drawn(&self) -> &Simulation<G, B> {
        self.peer().and_then(Peer::predicted).unwrap_or_else(|| self.simulation())
    }

    /// The local player. There is none in a replay, for a spectator, or before a seat is taken.
    pub fn player(&self) -> Option<PlayerId> {
        match &self.host {
            Host::Solo(_) => Some(PlayerId::FIRST),
            Host::Room(session) => session.player(),
            Host::Replay(_) => None,
        }
    }

    /// The game so far, to save as a replay. A late joiner has it once it has fetched the history.
    pub fn record(&self) -> Result<&Record<G>, RecordError> {
        match &self.host {
            Host::Solo(solo) => Ok(solo.record()),
            Host::Room(session) => session.record(),
            Host::Replay(playback) => Ok(playback.record()),
        }
    }

    /// In a room: the peer, for its round trip, checks and divergence reports.
    pub fn peer(&self) -> Option<&Peer<G, B>> {
        if let Host::Room(session) = &self.host { Some(session) } else { None }
    }

    /// In a room: turns prediction on or off.
    pub fn set_prediction(&mut self, is_on: bool) {
        if let Host::Room(session) = &mut self.host {
            session.set_prediction(is_on);
        }
    }

    /// In a replay: the playback, for its step and its verdict.
    pub fn playback(&self) -> Option<&Playback<G, B>> {
        if let Host::Replay(playback) = &self.host { Some(playback) } else { None }
    }

    /// In a replay: the playback, to seek, pause and set the speed. The entities follow in the next frame.
    pub fn playback_mut(&mut self) -> Option<&mut Playback<G, B>> {
        if let Host::Replay(playback) = &mut self.host { Some(playback) } else { None }
    }

    pub(crate) fn status(&self) -> LockstepStatus {
        match &self.host {
            Host::Solo(_) => LockstepStatus::Playing,
            Host::Room(session) => match session.status() {
                Status::Connecting => LockstepStatus::Connecting(session.transport_error().cloned()),
                Status::Reconnecting => LockstepStatus::Reconnecting(session.transport_error().cloned()),
                Status::Playing => LockstepStatus::Playing,
                Status::Healing => LockstepStatus::Healing,
                Status::Closed(reason) => LockstepStatus::Closed(reason.clone()),
                _ => LockstepStatus::Joining,
            },
            Host::Replay(playback) => match playback.verdict().first_failed_step() {
                Some(step) => LockstepStatus::ReplayFailed(step),
                None if playback.is_at_end() => LockstepStatus::ReplayEnded,
                None => LockstepStatus::Playing,
            },
        }
    }
}

impl<G: Game, B: PhysicsBackend> From<Solo<G, B>> for Lockstep<G, B> {
    fn from(solo: Solo<G, B>) -> Self {
        Self::new(Host::Solo(Box::new(solo)))
    }
}

impl<G: Game, B: PhysicsBackend> From<Playback<G, B>> for Lockstep<G, B> {
    fn from(playback: Playback<G, B>) -> Self {
        Self::new(Host::Replay(Box::new(playback)))
    }
}

impl<G: Game, B: PhysicsBackend> Drop for Lockstep<G, B> {
    fn drop(&mut self) {
        if let Host::Room(session) = &mut self.host {
            session.close();
        }
    }
}
