//! The bytes of a suspended game: a magic, a version, a digest, and deflated postcard.

use std::collections::BTreeMap;

use lockstep_core::{
    Action, Check, Config, DataError, Entry, Game, GameId, PlayerId, Presence, Record, SavedState, Step, decode_data,
    encode_data,
};
use lockstep_physics_api::Rate;
use serde::{Deserialize, Serialize};

use super::coverage::Coverage;
use super::inputs::StoredInputs;
use super::log::{StoredLog, TurnLog};
use super::suspended::{Origin, Suspended, SuspendedRoom, SuspendedSession};
use crate::wire::{self, Build, Digest, Hashes, RoomConfig};

/// The most bytes in a suspended game, compressed or not.
pub const MAX_SUSPENDED_BYTES: usize = 256 << 20;
const MAGIC: &[u8; 4] = b"LSSG";
const VERSION: u8 = 1;

/// Why a suspended game could not be written or read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SuspendedError {
    /// The bytes are another kind of file.
    #[error("this is not a suspended game")]
    NotSuspended,
    /// The digest does not match, or what it covers makes no sense.
    #[error("this suspended game is damaged, or was cut short")]
    Damaged,
    /// It is over [`MAX_SUSPENDED_BYTES`].
    #[error("this suspended game is too large: the limit is {MAX_SUSPENDED_BYTES} bytes")]
    TooLarge,
    /// A later release wrote it.
    #[error("this suspended game is incompatible: it needs a later release of Lockstep, which reads version {0}")]
    LaterFormat(u8),
    /// It is of another game, or of another version of this one.
    #[error("this suspended game is incompatible: it needs the game {needed}, and this is {found}")]
    #[non_exhaustive]
    OtherGame { needed: GameId, found: GameId },
    /// Its setup, an input or an outcome does not go through postcard.
    #[error("a value of this game cannot be stored or read: {0}")]
    Data(#[from] DataError),
}

// The types below are the layout of version 1. They are frozen.

#[derive(Serialize, Deserialize)]
struct StoredGame<'a> {
    record: StoredRecord,
    steps: Step,
    state: Option<&'a [u8]>,
    player: Option<PlayerId>,
    session: Option<StoredSession<'a>>,
}

#[derive(Serialize, Deserialize)]
struct StoredRecord {
    build: Build,
    rate: Rate,
    seed: u64,
    setup: Vec<u8>,
    metadata: BTreeMap<String, String>,
    steps: Step,
    entries: Vec<(Step, PlayerId, StoredAction)>,
    checks: Vec<Hashes>,
    outcomes: Vec<(Step, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
enum StoredAction {
    Input(Vec<u8>),
    Join(Vec<u8>),
    Leave,
    Presence(Presence),
    Subject(String),
}

#[derive(Serialize, Deserialize)]
struct StoredSession<'a> {
    token: Digest,
    inputs: StoredInputs,
    #[serde(borrow)]
    room: Option<StoredRoom<'a>>,
}

#[derive(Serialize, Deserialize)]
struct StoredRoom<'a> {
    config: RoomConfig,
    #[serde(borrow)]
    log: StoredLog<'a>,
    coverage: Coverage,
    confirmed: Step,
}

impl<G: Game> Suspended<G> {
    /// The bytes to store. If it came from a room, they hold the secret of its seat.
    ///
    /// # Errors
    ///
    /// It refuses what [`from_bytes`](Self::from_bytes) would.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SuspendedError> {
        let session = match &self.origin {
            Origin::Session(session) => Some(StoredSession::of(session)),
            Origin::Record(_) => None,
        };
        let record = StoredRecord::of(&self.record)?;
        let state = self.state.as_ref().map(SavedState::as_bytes);
        seal(&wire::encode(&StoredGame { record, steps: self.steps, state, player: self.player(), session }))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote. The digest finds damage, not malice, and an
    /// engine trusts the saved state in it, so resume only your own.
    ///
    /// # Errors
    ///
    /// It refuses another kind of file, another game's, and one that is damaged or too large.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SuspendedError> {
        let content = unseal(bytes)?;
        let stored: StoredGame = wire::decode(&content).map_err(|_| SuspendedError::Damaged)?;
        let record = stored.record.into_record()?;
        let state = stored.state.map(SavedState::from_bytes).transpose().map_err(|_| SuspendedError::Damaged)?;
        let origin = match stored.session {
            Some(session) => Origin::Session(Box::new(session.into_session(stored.player, stored.steps)?)),
            None => Origin::Record(stored.player),
        };
        Ok(Self { record, steps: stored.steps, state, origin })
    }
}

fn seal(content: &[u8]) -> Result<Vec<u8>, SuspendedError> {
    let compressed = wire::compress(content);
    let bytes = [MAGIC.as_slice(), &[VERSION], &wire::digest(&compressed), &compressed].concat();
    if content.len().max(bytes.len()) > MAX_SUSPENDED_BYTES {
        return Err(SuspendedError::TooLarge);
    }
    Ok(bytes)
}

fn unseal(bytes: &[u8]) -> Result<Vec<u8>, SuspendedError> {
    let rest = bytes.strip_prefix(MAGIC).ok_or(SuspendedError::NotSuspended)?;
    if bytes.len() > MAX_SUSPENDED_BYTES {
        return Err(SuspendedError::TooLarge);
    }
    let (digest, compressed) = match rest.split_first() {
        Some((&VERSION, rest)) => rest.split_first_chunk().ok_or(SuspendedError::Damaged)?,
        Some((&version, _)) if version > VERSION => return Err(SuspendedError::LaterFormat(version)),
        _ => return Err(SuspendedError::Damaged),
    };
    if wire::digest(compressed) != *digest {
        return Err(SuspendedError::Damaged);
    }
    // With its digest right, only its size can be wrong.
    wire::expand(compressed, MAX_SUSPENDED_BYTES).ok_or(SuspendedError::TooLarge)
}

impl StoredRecord {
    fn of<G: Game>(record: &Record<G>) -> Result<Self, DataError> {
        let entries = record.entries.iter().map(|(step, entry)| {
            let action = match &entry.action {
                Action::Input(input) => StoredAction::Input(encode_data(input)?),
                Action::Join(payload) => StoredAction::Join(payload.clone()),
                Action::Leave => StoredAction::Leave,
                Action::Presence(presence) => StoredAction::Presence(*presence),
                Action::Subject(subject) => StoredAction::Subject(subject.clone()),
                _ => unreachable!("this crate is pinned to the version of lockstep-core whose actions it knows"),
            };
            Ok((*step, entry.player, action))
        });
        let outcomes = record.outcomes.iter().map(|(step, outcome)| Ok((*step, encode_data(outcome)?)));
        Ok(Self {
            build: Build {
                game: G::declaration().id,
                identity: record.identity.clone(),
                assets: record.assets.clone(),
            },
            rate: record.config.rate,
            seed: record.config.seed,
            setup: encode_data(&*record.config.setup)?,
            metadata: record.metadata.clone(),
            steps: record.steps,
            entries: entries.collect::<Result<_, DataError>>()?,
            checks: record.checks.iter().copied().map(Hashes::from).collect(),
            outcomes: outcomes.collect::<Result<_, DataError>>()?,
        })
    }

    fn into_record<G: Game>(self) -> Result<Record<G>, SuspendedError> {
        if self.build.game != G::declaration().id {
            return Err(SuspendedError::OtherGame { needed: self.build.game, found: G::declaration().id });
        }
        let config = Config::new(decode_data(&self.setup)?).seed(self.seed).rate(self.rate);
        let mut record = Record::new(self.build.identity, config);
        record.assets = self.build.assets;
        record.metadata = self.metadata;
        record.steps = self.steps;
        record.checks = self.checks.into_iter().map(Check::from).collect();
        for (step, player, action) in self.entries {
            let entry = match action {
                StoredAction::Input(input) => Entry::input(player, decode_data(&input)?),
                StoredAction::Join(payload) => Entry::join(player, payload),
                StoredAction::Leave => Entry::leave(player),
                StoredAction::Presence(presence) => Entry::presence(player, presence),
                StoredAction::Subject(subject) => Entry::subject(player, subject),
            };
            record.entries.push((step, entry));
        }
        for (step, outcome) in self.outcomes {
            record.outcomes.push((step, decode_data(&outcome)?));
        }
        Ok(record)
    }
}

impl<'a> StoredSession<'a> {
    fn of(session: &'a SuspendedSession) -> Self {
        let room = session.room.as_ref().map(|room| StoredRoom {
            config: room.config.clone(),
            log: room.log.to_stored(),
            coverage: room.coverage.clone(),
            confirmed: room.confirmed,
        });
        Self { token: session.token, inputs: session.inputs.clone(), room }
    }

    fn into_session(self, player: Option<PlayerId>, steps: Step) -> Result<SuspendedSession, SuspendedError> {
        let room = self.room.map(|StoredRoom { config, log, coverage, confirmed }| {
            let log = TurnLog::from_stored(&config, log).ok_or(SuspendedError::Damaged)?;
            if coverage.trusts_world() && steps > config.step_of(log.head().turn) {
                return Err(SuspendedError::Damaged);
            }
            Ok(SuspendedRoom { config, log, coverage, confirmed })
        });
        Ok(SuspendedSession { token: self.token, player, inputs: self.inputs, room: room.transpose()? })
    }
}
