//! Moves a game between modes: suspending, resuming and sharing.

use lockstep_core::{Game, PlayerId, Record, ResumeError, Simulation, Solo};
use lockstep_net::transport::{Session, Transport};
use lockstep_net::{Peer, PeerSettings, Reason, Suspended};
use lockstep_physics_api::{Assets, PhysicsBackend};

use super::{Host, Mode};

/// Why a game was not shared. The host goes on as before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ShareError {
    /// The host is in a room already, shows a replay, or has stopped.
    #[error("only a running solo game can be shared; suspend this one, and resume it in a room")]
    NotSolo,
    /// The game's record cannot be played on in a room.
    #[error(transparent)]
    Resume(#[from] ResumeError),
}

/// Moving between modes. The record runs on unbroken from step 0.
impl<G: Game, B: PhysicsBackend, T: Transport> Host<G, B, T> {
    /// Stops, and returns the game to resume later, here or on another machine.
    ///
    /// The player does not leave, so a room holds the seat. The status becomes
    /// [`Closed`](lockstep_net::Status::Closed), with [`Reason::Suspended`].
    #[must_use = "the game is lost unless this is kept"]
    pub fn suspend(&mut self) -> Suspended<G> {
        if let Mode::Room(session) = &mut self.mode {
            return session.suspend();
        }
        let suspended = self.to_suspended();
        self.stop_locally(Reason::Suspended);
        suspended
    }

    /// Returns the game to resume later, and plays on, as for an autosave.
    ///
    /// If a solo game has inputs waiting for its next step, it takes that step now, so that they are
    /// kept. The next frame delivers that step's notices and gives its time back. A replay returns
    /// its whole record, wherever it is in it.
    #[must_use]
    pub fn to_suspended(&mut self) -> Suspended<G> {
        match &mut self.mode {
            Mode::Room(session) => session.to_suspended(),
            Mode::Solo(solo) => {
                self.feed.hold(solo.apply_pending());
                with_state(solo.closed_record(), Some(solo.player()), solo.simulation())
            }
            Mode::Replay(playback) if playback.is_at_end() && playback.verdict().is_met() => {
                with_state(playback.record().clone(), None, playback.simulation())
            }
            Mode::Replay(playback) => Suspended::from_record(playback.record().clone(), None),
        }
    }

    /// Carries a suspended game on alone, as its player. Any others leave at the next step.
    ///
    /// A game from a room goes on from its confirmed step, and the inputs that were on their way are applied there.
    ///
    /// # Errors
    ///
    /// It refuses what [`Solo::resume`] does, and a game whose record lacks its start.
    pub fn resume_alone(suspended: &Suspended<G>, assets: &Assets) -> Result<Self, ResumeError> {
        let record = suspended.record().map_err(|_| ResumeError::Incomplete)?;
        // A room's first player has a seat some steps before the join is in the record.
        let player = suspended.player().filter(|_| !record.entries.is_empty());
        let mut solo = Solo::resume(record.clone(), player, suspended.state(), assets)?;
        for input in suspended.pending_inputs() {
            solo.input(input);
        }
        Ok(Self::solo(solo))
    }

    /// Carries a suspended game on in the room that `transport` reaches. It rejoins the room, or
    /// creates it from the record. `secret` must be random, and is used if the game holds no seat's.
    ///
    /// # Errors
    ///
    /// It refuses what [`Peer::resume`] does.
    pub fn resume_in_room(
        suspended: &Suspended<G>,
        settings: PeerSettings,
        secret: [u8; 32],
        transport: T,
    ) -> Result<Self, ResumeError> {
        Ok(Self::room(Peer::resume(suspended.clone(), settings, secret)?, transport))
    }

    /// Takes a solo game into a new room where it stands, with the same player and its own assets.
    /// The game waits until the room is reached. `secret` must be random, as for [`Peer::new`].
    ///
    /// Waiting inputs are applied first, as in [`to_suspended`](Self::to_suspended).
    ///
    /// # Errors
    ///
    /// It refuses any host but a running solo game, and what [`Peer::resume`] does. The host then
    /// goes on as before, and nothing is lost.
    pub fn share(&mut self, settings: PeerSettings, secret: [u8; 32], transport: T) -> Result<(), ShareError> {
        if !matches!(self.mode, Mode::Solo(_)) || self.is_closed() {
            return Err(ShareError::NotSolo);
        }
        let settings = settings.assets(self.simulation().assets().clone());
        let mut peer = Peer::resume(self.to_suspended(), settings, secret)?;
        if self.trace_bytes.is_some() {
            peer.set_tracing(self.trace_bytes);
        }
        // That may have taken a step, whose entries the peer will not have applied.
        self.follow_recent_play();
        let mut session = Session::new(peer, transport);
        session.set_hidden(self.is_hidden);
        session.set_stepping(self.is_stepping);
        self.mode = Mode::Room(Box::new(session));
        Ok(())
    }

    /// The games that this host was playing when its room went on with another game, or with another
    /// course of the same one, oldest first. Each can be resumed. It keeps as many as [`Peer::displaced`] does.
    pub fn displaced(&self) -> &[Suspended<G>] {
        self.peer().map_or(&[], Peer::displaced)
    }
}

/// `record`, with the state at its end so that resuming replays nothing.
fn with_state<G: Game, B: PhysicsBackend>(
    record: Record<G>,
    player: Option<PlayerId>,
    simulation: &Simulation<G, B>,
) -> Suspended<G> {
    let suspended = Suspended::from_record(record, player);
    match simulation.save() {
        Ok(state) => suspended.with_state(state),
        // The record alone is the whole game. Resuming replays it, and reports a state that cannot be stored.
        Err(_) => suspended,
    }
}
