use std::borrow::Cow;
use std::fmt::{self, Debug};

use lockstep_physics_api::{Event, PhysicsError, WorldView};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Context, DataError, PlayerId, Presence};

/// What can be recorded and sent: a type that derives `Clone`, `Debug`, `PartialEq`, `Serialize`
/// and `Deserialize`.
///
/// It is stored as postcard, which has no field names, so serde's `flatten`, `untagged`, `tag`
/// and `skip_serializing_if` do not work.
pub trait Data: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {}

impl<T: Clone + Debug + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static> Data for T {}

/// A game's rules. The implementing type is its state, which is stepped, hashed, saved and restored
/// with the world.
///
/// At each step the check is taken, [`step`](Self::step) runs, that step's entries are applied, and
/// then the physics runs. The rules must depend on their arguments and on `self` alone:
/// no clock, no order of a `HashMap`, and [`math`](crate::math) in place of `f64::sin` and its kin.
pub trait Game: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Its name and version. Raise the version whenever the rules or these types change.
    const ID: GameId;

    /// Whether it refuses inputs unless it [is at rest](Self::is_at_rest). While such a game rests,
    /// steps are counted but nothing runs, so the length of a pause cannot matter.
    const INPUTS_AT_REST: bool = false;

    /// Whether [`presence`](Self::presence) is called. Changes of presence are then entries of the
    /// record, so releases that lack them refuse the game's rooms and replays as incompatible.
    const HEARS_PRESENCE: bool = false;

    /// Whether [`identify`](Self::identify) is called. Subjects are then entries of the record, so
    /// releases that lack them refuse the game's rooms and replays as incompatible.
    const HEARS_SUBJECTS: bool = false;

    /// What it starts from.
    type Setup: Data;
    /// A player's intent. Send a held key when it changes, and keep it in the game's state.
    type Input: Data;
    /// What the record keeps, to check a replay against.
    type Outcome: Data;
    /// Cues for the screen and the speakers.
    type Effect: Data;

    /// Makes the state at step 0. The world is empty until it calls [`Context::new_world`].
    fn start(setup: &Self::Setup, cx: &mut Context<Self>) -> Result<Self, Refusal>;

    /// Applies one input. It may come from a stranger, so check it before changing anything: a
    /// refusal is reported, and does not undo what was done.
    fn input(&mut self, player: PlayerId, input: &Self::Input, cx: &mut Context<Self>) -> Result<(), Refusal>;

    /// Runs once in each step, with the events of the physics step that led there. An error is
    /// reported as [`NoticeKind::Failed`](crate::NoticeKind::Failed), and the step goes on.
    fn step(&mut self, _events: &[Event], _cx: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    /// Whether a newcomer may join now. An error turns them away with that cause, and keeps quick match
    /// from sending more. To turn away one player and not another, use [`Context::turn_away`].
    #[doc(alias = "admit", alias = "late_join")]
    fn takes_joins(&self) -> Result<(), Refusal> {
        Ok(())
    }

    /// A player has joined, with a few bytes of their own, such as a name. An error is reported as
    /// that of [`step`](Self::step) is, and they have joined all the same.
    fn join(&mut self, _player: PlayerId, _payload: &[u8], _cx: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    /// The relay has verified that this player's ticket names `subject`, in a game that sets
    /// [`HEARS_SUBJECTS`](Self::HEARS_SUBJECTS). It follows their join in the same step, and is not called for
    /// a player with no ticket. An error is reported as that of [`step`](Self::step) is.
    #[doc(alias = "sub", alias = "user_id")]
    fn identify(&mut self, _player: PlayerId, _subject: &str, _cx: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    /// A player has left for good, whatever this returns.
    fn leave(&mut self, _player: PlayerId, _cx: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    /// A player has dropped out, been hidden or returned, in a game that sets
    /// [`HEARS_PRESENCE`](Self::HEARS_PRESENCE). Let go of their held keys here. A player joins as
    /// [`Presence::Here`]. An error is reported as that of [`step`](Self::step) is.
    fn presence(&mut self, _player: PlayerId, _presence: Presence, _cx: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }

    /// Whether nothing will happen until the next input. A host may then stop asking for frames,
    /// so a game that acts on a timer must say no while the timer runs.
    fn is_at_rest(&self, world: &dyn WorldView) -> bool {
        world.is_asleep()
    }

    /// The libraries read the constants through this, so that a script's rules can give them at run time.
    #[doc(hidden)]
    fn declaration() -> Declaration {
        Declaration {
            id: Self::ID,
            inputs_at_rest: Self::INPUTS_AT_REST,
            hears_presence: Self::HEARS_PRESENCE,
            hears_subjects: Self::HEARS_SUBJECTS,
        }
    }
}

/// The constants of a [`Game`].
#[doc(hidden)]
#[derive(Clone)]
pub struct Declaration {
    pub id: GameId,
    pub inputs_at_rest: bool,
    pub hears_presence: bool,
    pub hears_subjects: bool,
}

/// Which rules a record or a room is for.
// Stored in replays and sent in handshakes: its fields are frozen.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GameId {
    name: Cow<'static, str>,
    version: u32,
}

impl GameId {
    /// An id from its parts.
    pub const fn new(name: &'static str, version: u32) -> Self {
        Self { name: Cow::Borrowed(name), version }
    }

    /// The game's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The version of its rules.
    pub fn version(&self) -> u32 {
        self.version
    }
}

impl fmt::Display for GameId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // The name may have come from a stranger's file.
        write!(f, "{} version {}", self.name.escape_debug(), self.version)
    }
}

/// Why a setup or an entry was refused, or the rules failed. It is the same on every peer.
///
/// A command that the world refuses changes nothing. But a refusal that the rules return does not
/// undo what they had already done, to their state or to the world.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[doc(alias = "rejection")]
pub enum Refusal {
    /// The game's own rules.
    #[error("{0}")]
    Rules(Cow<'static, str>),
    /// The world refused a command or a description.
    #[error(transparent)]
    Physics(#[from] PhysicsError),
    /// The game takes inputs at rest only.
    #[error("the game is not at rest")]
    NotAtRest,
    /// The game has finished.
    #[error("the game has finished")]
    Finished,
    /// The player has not joined, or has left.
    #[error("player {0} is not in the game")]
    NoPlayer(PlayerId),
    /// A join by one who is there already, into a full game, or with too long a payload.
    #[error("player {0} cannot join: {1}")]
    CannotJoin(PlayerId, &'static str),
    /// The game's state, its setup, an input or an outcome cannot be stored. The text says which.
    #[error("{0} cannot be stored: {1}")]
    NotStorable(&'static str, DataError),
}

impl Refusal {
    /// A refusal under the game's own rules.
    pub fn new(reason: impl Into<Cow<'static, str>>) -> Self {
        Self::Rules(reason.into())
    }
}
