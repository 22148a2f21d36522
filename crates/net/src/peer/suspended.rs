//! A game that has been put aside, to go on later or elsewhere.

use std::fmt;

use lockstep_core::{Game, PlayerId, Record, SavedState, Step, decode_data};

use super::coverage::Coverage;
use super::inputs::StoredInputs;
use super::log::TurnLog;
use super::status::RecordError;
use crate::wire::{Digest, RoomConfig};

/// A game that can be [resumed](crate::Peer::resume): a record, and a saved state so that it need
/// not be replayed.
///
/// One that comes from a room also has the room's turns, the inputs that were on their way, and the
/// secret of its seat. So share its [`record`](Self::record), and keep the rest to yourself.
#[doc(alias = "checkpoint", alias = "save game")]
pub struct Suspended<G: Game> {
    pub(super) record: Record<G>,
    /// The world's step. A record that is not whole may end before it.
    pub(super) steps: Step,
    pub(super) state: Option<SavedState>,
    pub(super) origin: Origin,
}

#[derive(Clone)]
pub(super) enum Origin {
    /// A bare record, with the player to go on as.
    Record(Option<PlayerId>),
    Session(Box<SuspendedSession>),
}

/// What a peer needs to take up its session again.
#[derive(Clone)]
pub(super) struct SuspendedSession {
    pub(super) token: Digest,
    pub(super) player: Option<PlayerId>,
    pub(super) inputs: StoredInputs,
    /// None if it had not started any room's game.
    pub(super) room: Option<SuspendedRoom>,
}

#[derive(Clone)]
pub(super) struct SuspendedRoom {
    pub(super) config: RoomConfig,
    pub(super) log: TurnLog,
    pub(super) coverage: Coverage,
    /// The last check that another player had confirmed.
    pub(super) confirmed: Step,
}

impl<G: Game> Suspended<G> {
    /// A game from its record alone, to go on as `player`. With none, that is the first who is still
    /// in the game, or a new one if nobody is.
    ///
    /// A record holds no secrets of seats, so the other players leave as it resumes.
    pub fn from_record(record: Record<G>, player: Option<PlayerId>) -> Self {
        Self { steps: record.steps, record, state: None, origin: Origin::Record(player) }
    }

    pub(super) fn of_session(
        record: Record<G>,
        steps: Step,
        state: Option<SavedState>,
        session: SuspendedSession,
    ) -> Self {
        Self { record, steps, state, origin: Origin::Session(Box::new(session)) }
    }

    /// Adds the state at the record's end. An engine trusts a state, so give it only your own.
    #[must_use]
    pub fn with_state(self, state: SavedState) -> Self {
        Self { state: Some(state), ..self }
    }

    /// The game from step 0.
    ///
    /// # Errors
    ///
    /// Its peer may have had no whole record at the time. It can still be resumed in a room.
    pub fn record(&self) -> Result<&Record<G>, RecordError> {
        let room = match &self.origin {
            Origin::Session(session) => session.room.as_ref(),
            Origin::Record(_) => None,
        };
        match room {
            Some(room) if room.log.is_too_long() => Err(RecordError::TooLong),
            Some(room) if room.coverage != Coverage::Whole => Err(RecordError::Incomplete),
            _ => Ok(&self.record),
        }
    }

    /// The inputs that its peer had accepted and that are not in the record yet.
    /// [`Peer::resume`](crate::Peer::resume) sends them; give them to a game that goes on alone.
    pub fn pending_inputs(&self) -> Vec<G::Input> {
        match &self.origin {
            Origin::Session(session) => session.inputs.pending().filter_map(|bytes| decode_data(bytes).ok()).collect(),
            Origin::Record(_) => Vec::new(),
        }
    }

    /// The game at its last step, if that was saved.
    pub fn state(&self) -> Option<&SavedState> {
        self.state.as_ref()
    }

    /// The player to go on as.
    pub fn player(&self) -> Option<PlayerId> {
        match &self.origin {
            Origin::Record(player) => *player,
            Origin::Session(session) => session.player,
        }
    }

    /// The step that the game had reached.
    pub fn steps(&self) -> Step {
        self.steps
    }
}

// Derived, these would ask the same of the game's state.
impl<G: Game> Clone for Suspended<G> {
    fn clone(&self) -> Self {
        Self { record: self.record.clone(), steps: self.steps, state: self.state.clone(), origin: self.origin.clone() }
    }
}

impl<G: Game> fmt::Debug for Suspended<G> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Suspended").field("steps", &self.steps).field("player", &self.player()).finish_non_exhaustive()
    }
}
