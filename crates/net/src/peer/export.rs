//! Makes a record of a stored game, by playing its turns.

use std::collections::BTreeMap;

use lockstep_core::limits::MAX_STEPS;
use lockstep_core::{Check, Config, Game, Record, Simulation, Step, decode_data};
use lockstep_physics_api::{Assets, PhysicsBackend};

use super::connection::MAX_BLOB_BYTES;
use super::entries::entries;
use super::start::build_of;
use crate::Reason;
use crate::chain::Turn;
use crate::stored::{StoredGame, StoredGameError};
use crate::wire::{self, RoomConfig};

/// A stored game as a record.
#[non_exhaustive]
pub struct ExportedGame<G: Game> {
    /// From step 0. Where the room gave a verdict, that is its check, whatever this machine computed.
    pub record: Record<G>,
    /// The room's verdicts that it was played against.
    pub verdicts: usize,
    /// The step of the first that this machine's check differs from.
    pub first_mismatch: Option<Step>,
}

/// Why a stored game cannot be made into a record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExportError {
    /// It cannot be read.
    #[error(transparent)]
    Unreadable(#[from] StoredGameError),
    /// A peer of these rules, this backend and these assets could not play in its room, for this reason.
    #[error(transparent)]
    Unplayable(#[from] Reason),
    /// The store lacks its first turns.
    #[error("the store lacks the game's start: the game outgrew a record, or no player had its first turns")]
    Incomplete,
}

impl<G: Game> ExportedGame<G> {
    /// Plays `stored` from step 0, and compares each check with the room's verdict. It restores no snapshot.
    ///
    /// # Errors
    ///
    /// The game must be whole, and of these rules and this backend. A verdict that differs is no error.
    pub fn play<B: PhysicsBackend>(stored: &StoredGame, assets: &Assets) -> Result<Self, ExportError> {
        let (config, steps) = (&stored.overview.config, stored.overview.steps());
        if stored.start.chain.turn > 0 || steps > MAX_STEPS {
            return Err(ExportError::Incomplete);
        }
        stored.window(0, 0)?;
        let mut simulation = start::<G, B>(config, &stored.setup, assets)?;
        let mut record = Record::of(&simulation);

        let mut turns = stored.pages.turns(0..stored.overview.head.turn).peekable();
        for number in 0..stored.overview.head.turn {
            let bytes = turns.next_if(|(next, _)| *next == number).map_or(&[][..], |(_, bytes)| bytes);
            let mut entries = entries::<G>(&Turn::from_bytes(bytes)?, &config.steps_of(number));
            for step in config.steps_of(number) {
                let due: Vec<_> = entries.extract_if(.., |(at, _)| *at == step).map(|(_, entry)| entry).collect();
                record.append(&simulation.advance(&due, &mut Vec::new()));
            }
        }
        record.close(&simulation);

        let verdicts: BTreeMap<_, _> =
            stored.pages.verdicts().map(|hashes| (hashes.step, Check::from(hashes))).collect();
        let mut exported = Self { record, verdicts: 0, first_mismatch: None };
        for check in &mut exported.record.checks {
            let Some(verdict) = verdicts.get(&check.step) else { continue };
            exported.verdicts += 1;
            if std::mem::replace(check, *verdict) != *verdict {
                exported.first_mismatch.get_or_insert(verdict.step);
            }
        }
        Ok(exported)
    }
}

fn start<G: Game, B: PhysicsBackend>(
    room: &RoomConfig,
    setup: &[u8],
    assets: &Assets,
) -> Result<Simulation<G, B>, ExportError> {
    let identity = room.build.identity_in_play();
    room.build.admits(&build_of::<G, B>(assets, identity.revision))?;
    let setup = wire::expand(setup, MAX_BLOB_BYTES).filter(|setup| wire::digest(setup) == room.setup);
    let setup = decode_data(&setup.ok_or(StoredGameError::Damaged("setup"))?).map_err(|_| Reason::OtherSetup)?;
    let assets = assets.subset(&Vec::from_iter(room.build.real_assets())).map_err(Reason::MissingAsset)?;
    let config = Config::new(setup).seed(room.seed).rate(room.rate);
    let simulation = Simulation::<G, B>::start(&config, &assets).map_err(|_| Reason::OtherSetup)?;
    simulation.identity().require(&identity).map_err(Reason::OtherBuild)?;
    Ok(simulation)
}
