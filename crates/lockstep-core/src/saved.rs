use std::borrow::Cow;
use std::fmt;

use lockstep_physics_api::{Checksum, Event, Identity, PendingSnapshot, PhysicsBackend, Snapshot, SnapshotError};
use serde::{Deserialize, Serialize};

use crate::check::hash_of;
use crate::ledger::Ledger;
use crate::world::History;
use crate::{Game, GameId, Simulation, Step};

/// A whole [`Simulation`] as bytes: a snapshot envelope around the game's state and its world's.
///
/// The digest finds damage, not malice. An engine trusts the state that it is given, so restore
/// only your own, or one that peers have confirmed by its digest.
#[derive(Clone, PartialEq, Eq)]
#[doc(alias("snapshot", "savegame"))]
pub struct SavedState(Snapshot);

/// Why a game was not saved or not restored. It is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// The envelope or the world.
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    /// The bytes are a bare world's snapshot, or from a later release.
    #[error("this is not a saved game in a format that this release can read")]
    NotASavedGame,
    /// Another game, or another version of this one, saved it.
    #[error("this state is of {needed}, and this is {found}")]
    #[allow(missing_docs)]
    OtherGame { needed: GameId, found: GameId },
    /// It started from another setup, seed or rate.
    #[error("this state is from a game with another setup, seed or rate")]
    OtherConfig,
    /// The game's state does not go through postcard and back.
    #[error("the game's state cannot be stored as postcard: {0}")]
    GameState(String),
}

/// What follows the envelope's own header. Then comes a byte for the version.
const MAGIC: &[u8; 4] = b"GAME";
const FIRST_VERSION: u8 = 1;
/// Adds the players who are not here, after the game's state. It is written only if there are any.
const PRESENCE_VERSION: u8 = 2;
/// Adds those who were turned away, after that. It too is written only if there are any.
const TURNED_AWAY_VERSION: u8 = 3;

#[derive(Serialize, Deserialize)]
struct Header {
    game: GameId,
    config: Checksum,
    step: Step,
}

/// What follows the header, past step 0. Then come the game's state and the world's snapshot.
type Progress = (History, Ledger, Vec<Event>);

/// A [`SavedState`] that is written a part at a time.
#[doc(hidden)]
pub struct PendingSave {
    identity: &'static Identity,
    head: Vec<u8>,
    world: Option<PendingSnapshot>,
}

impl PendingSave {
    /// Does about this share of all the work. Once it has given a result, it is spent.
    pub fn advance(&mut self, share: f64) -> Option<Result<SavedState, SaveError>> {
        let world = match &mut self.world {
            None => None,
            Some(PendingSnapshot::Done(Ok(snapshot))) => Some(Cow::Borrowed(&*snapshot)),
            Some(PendingSnapshot::Done(Err(error))) => return Some(Err(error.clone().into())),
            Some(PendingSnapshot::Writing(write)) => Some(Cow::Owned(write(share)?)),
        };
        Some(Ok(SavedState::seal(self.identity, &self.head, world.as_deref())))
    }
}

impl SavedState {
    fn seal(identity: &Identity, head: &[u8], world: Option<&Snapshot>) -> Self {
        Self(Snapshot::seal(identity, |mut bytes| {
            bytes.extend_from_slice(head);
            bytes.extend_from_slice(world.map_or(&[], Snapshot::as_bytes));
            bytes
        }))
    }

    /// Checks the magic, the version and the digest.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, SaveError> {
        Ok(Self(Snapshot::from_bytes(bytes)?))
    }

    /// The bytes to store or send.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// The bytes to store or send.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0.into_bytes()
    }

    /// Its BLAKE3 digest. On a deterministic build, games that agree have equal digests.
    pub fn digest(&self) -> [u8; 32] {
        self.0.digest()
    }
}

impl fmt::Debug for SavedState {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("SavedState").field(&self.0).finish()
    }
}

impl<G: Game, B: PhysicsBackend> Simulation<G, B> {
    /// The whole game at this step, with the events that it has yet to handle.
    pub fn save(&self) -> Result<SavedState, SaveError> {
        let head = self.head_of_saved_state()?;
        // A world that has never stepped has only pending edits, so step 0 is made again instead.
        let world = (self.step > 0).then(|| self.world().snapshot()).transpose()?;
        Ok(SavedState::seal(self.identity(), &head, world.as_ref()))
    }

    /// A [`save`](Self::save) of this moment, whose work can be spread over frames.
    #[doc(hidden)]
    pub fn start_save(&self) -> Result<PendingSave, SaveError> {
        let world = (self.step > 0).then(|| self.world().start_snapshot());
        Ok(PendingSave { identity: self.identity(), head: self.head_of_saved_state()?, world })
    }

    /// All that comes before the world's snapshot.
    fn head_of_saved_state(&self) -> Result<Vec<u8>, SaveError> {
        let header = Header { game: G::declaration().id, config: self.config_hash(), step: self.step };
        let version = if !self.ledger.turned_away.is_empty() {
            TURNED_AWAY_VERSION
        } else if !self.ledger.absent.is_empty() {
            PRESENCE_VERSION
        } else {
            FIRST_VERSION
        };
        let mut head = postcard::to_extend(&(MAGIC, version, header), Vec::new()).map_err(game_state)?;
        if self.step > 0 {
            let progress = (self.world.history(), &self.ledger, &self.events);
            let game = postcard::to_stdvec(&self.game).map_err(game_state)?;
            head = postcard::to_extend(&(progress, game), head).map_err(game_state)?;
            if version >= PRESENCE_VERSION {
                head = postcard::to_extend(&self.ledger.absent, head).map_err(game_state)?;
            }
            if version >= TURNED_AWAY_VERSION {
                head = postcard::to_extend(&self.ledger.turned_away, head).map_err(game_state)?;
            }
        }
        Ok(head)
    }

    /// Becomes the game of `saved`, which must have the same config, or refuses and changes nothing.
    pub fn restore(&mut self, saved: &SavedState) -> Result<(), SaveError> {
        let (version, content) = match saved.0.open(self.identity())?.strip_prefix(MAGIC) {
            Some([version @ FIRST_VERSION..=TURNED_AWAY_VERSION, content @ ..]) => (*version, content),
            _ => return Err(SaveError::NotASavedGame),
        };
        let (header, rest) = take::<Header>(content)?;
        if header.game != G::declaration().id {
            return Err(SaveError::OtherGame { needed: header.game, found: G::declaration().id });
        }
        if header.config != self.config_hash() {
            return Err(SaveError::OtherConfig);
        }
        if header.step == 0 {
            self.replace_with(Self::start_replay(&self.config, self.assets()).map_err(game_state)?);
            return Ok(());
        }
        let (((history, mut ledger, events), game), mut world) = take::<(Progress, &[u8])>(rest)?;
        if version >= PRESENCE_VERSION {
            (ledger.absent, world) = take(world)?;
        }
        if version >= TURNED_AWAY_VERSION {
            (ledger.turned_away, world) = take(world)?;
        }
        let game = postcard::from_bytes(game).map_err(game_state)?;
        self.world.backend_mut().restore(&Snapshot::from_bytes(world)?)?;
        self.world.resume(history);
        (self.step, self.game, self.ledger, self.events) = (header.step, game, ledger, events);
        self.opening.clear();
        self.is_unwritable = false;
        Ok(())
    }

    fn config_hash(&self) -> Checksum {
        hash_of(&(&self.config.setup, self.config.seed, self.config.rate))
    }
}

fn take<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<(T, &'a [u8]), SnapshotError> {
    postcard::take_from_bytes(bytes).map_err(|_| SnapshotError::Damaged)
}

fn game_state(error: impl ToString) -> SaveError {
    SaveError::GameState(error.to_string())
}
