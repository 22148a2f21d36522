use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::Resource;
use lockstep3d::net::transport::{Transport, TransportError};
use lockstep3d::net::{Peer, PeerSettings, RecordError, Suspended, Wait};
use lockstep3d::replay::{self, Playback};
use lockstep3d::{
    Assets, Config, DebugLine, DebugLines, DefaultBackend, Game, Host, InstantReplay, PhysicsBackend, PlayerId,
    Presence, Record, Refusal, ResumeError, ShareError, Simulation, Solo, Trace, View,
};

/// A resource must be `Send` and `Sync`.
pub(crate) type SyncTransport = Box<dyn Transport + Send + Sync>;

/// A running game. Insert it to start, replace it to start another, and remove it to stop.
///
/// It lends the game only to be read. Dropping it leaves the room for good, and waits for the
/// relay to hear so: a round trip, or a second at most. To keep the seat, [`suspend`](Self::suspend) first.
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
    /// The suspended game cannot go on here.
    #[error(transparent)]
    Resume(#[from] ResumeError),
    /// The game cannot be shared. It goes on as before.
    #[error(transparent)]
    Share(#[from] ShareError),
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
    pub fn join(url: &str, config: &Config<G>, settings: PeerSettings) -> Result<Self, StartError> {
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

    /// Carries a suspended game on alone, as its player. Any others leave at the next step.
    pub fn resume_alone(suspended: &Suspended<G>, assets: &Assets) -> Result<Self, StartError> {
        Ok(Self::new(Host::resume_alone(suspended, assets)?))
    }

    /// Carries a suspended game on in the room at `url`, which it rejoins or creates. For another
    /// transport, give [`room`](Self::room) a peer from [`Peer::resume`].
    #[cfg(feature = "websocket")]
    pub fn resume_in_room(url: &str, suspended: &Suspended<G>, settings: PeerSettings) -> Result<Self, StartError> {
        use lockstep3d::net::transport::{WebSocket, secret};
        let transport: SyncTransport = Box::new(WebSocket::new(url)?);
        Ok(Self::new(Host::resume_in_room(suspended, settings, secret(), transport)?))
    }

    /// Takes a solo game into a new room at `url`, where it stands. The entities stay. On an error
    /// the game goes on as before.
    #[cfg(feature = "websocket")]
    pub fn share(&mut self, url: &str, settings: PeerSettings) -> Result<(), StartError> {
        use lockstep3d::net::transport::{WebSocket, secret};
        self.share_over(settings, secret(), WebSocket::new(url)?)
    }

    /// Takes a solo game into a new room over any transport, as [`Host::share`] does.
    pub fn share_over(
        &mut self,
        settings: PeerSettings,
        secret: [u8; 32],
        transport: impl Transport + Send + Sync + 'static,
    ) -> Result<(), StartError> {
        Ok(self.host.share(settings, secret, Box::new(transport))?)
    }

    /// Stops, and returns the game to resume later. A room holds the seat, even once the resource is
    /// removed. The entities stay until then.
    #[must_use = "the game is lost unless this is kept"]
    pub fn suspend(&mut self) -> Suspended<G> {
        self.host.suspend()
    }

    /// Returns the game to resume later, and plays on, as [`Host::to_suspended`] does.
    #[must_use]
    pub fn to_suspended(&mut self) -> Suspended<G> {
        self.host.to_suspended()
    }

    /// The games that were being played here when the room went on with another, oldest first.
    pub fn displaced(&self) -> &[Suspended<G>] {
        self.host.displaced()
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

    /// How far the entities are between the last two steps, from 0 to 1. Use it to interpolate what
    /// the game's own state holds.
    #[doc(alias = "alpha", alias = "overstep_fraction")]
    pub fn blend(&self) -> f64 {
        self.host.blend()
    }

    /// The colliders, joints, contacts and wheels as lines, posed as the entities are. Keep `lines` in a
    /// `Local`, as it holds the shapes' outlines. A late joiner has none until it has the room's world.
    pub fn debug_lines<'a>(&self, lines: &'a mut DebugLines) -> &'a [DebugLine] {
        if self.is_new { &[] } else { self.host.debug_lines(lines) }
    }

    /// The local player. There is none in a replay, for a spectator, or before a seat is taken.
    pub fn player(&self) -> Option<PlayerId> {
        self.host.player()
    }

    /// Whether `player` is here, hidden or away, or `None` if they are not in the game.
    pub fn presence(&self, player: PlayerId) -> Option<Presence> {
        self.host.presence(player)
    }

    /// How far the game is behind its room, while that is over two seconds. The status stays
    /// [`Playing`](crate::LockstepStatus::Playing).
    pub fn lagging_by(&self) -> Option<Duration> {
        self.host.lagging_by()
    }

    /// What a peer that is not playing yet waits for.
    pub fn waiting_for(&self) -> Option<Wait> {
        self.host.waiting_for()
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

    /// Keeps so much of the game from now on, for an [`instant_replay`](Self::instant_replay), as [`Host::keep_recent`] does.
    pub fn keep_recent(&mut self, length: Duration) {
        self.host.keep_recent(length);
    }

    /// The `last` seconds to play again, as [`Host::instant_replay`] gives them.
    #[doc(alias = "kill_cam")]
    pub fn instant_replay(&self, last: Duration) -> Option<InstantReplay<G, B>> {
        self.host.instant_replay(last)
    }

    /// Makes the entities follow `replay` until it ends, or with none the live game again. That goes on either way.
    pub fn show_replay(&mut self, replay: Option<InstantReplay<G, B>>) {
        self.host.show_replay(replay);
    }

    /// The instant replay that is being shown, for its notices. The messages are always the live game's.
    pub fn shown_replay(&self) -> Option<&InstantReplay<G, B>> {
        self.host.shown_replay()
    }

    /// The same, to set its speed.
    pub fn shown_replay_mut(&mut self) -> Option<&mut InstantReplay<G, B>> {
        self.host.shown_replay_mut()
    }

    /// Keeps a trace of at most `max_bytes`, or with none stops, as [`Host::set_tracing`] does.
    pub fn set_tracing(&mut self, max_bytes: Option<usize>) {
        self.host.set_tracing(max_bytes);
    }

    /// The trace to save, while it is tracing.
    pub fn trace(&self) -> Option<&Trace> {
        self.host.trace()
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
