//! Baked levels, as a scene or `--level` names them.

use std::fs::File;
use std::path::{Path, PathBuf};

use lockstep3d::level::limits::MAX_BYTES;
use lockstep3d::level::{Level, LevelError};
use lockstep3d::{Assets, GameId};

use crate::failure::Failure;
use crate::games::Games;
use crate::input::read_just_past;

/// A replay holds only the id of its level, so the file must be given.
#[derive(clap::Args)]
pub struct LevelArgs {
    /// A baked level that the replay was played on
    #[arg(long, value_name = "FILE")]
    level: Vec<PathBuf>,
}

impl LevelArgs {
    /// Those that it names, and any that come with `game`.
    pub fn assets(&self, games: &Games, game: &GameId) -> Result<Assets, Failure> {
        let mut assets = games.assets_of(game);
        for path in &self.level {
            assets.add_level(read(path)?);
        }
        Ok(assets)
    }
}

pub fn read(path: &Path) -> Result<Level, Failure> {
    let read = File::open(path).and_then(|file| read_just_past(file, MAX_BYTES));
    let bytes = read.map_err(|error| Failure::at(path, error))?;
    Level::from_bytes(&bytes).map_err(|error| match error {
        LevelError::UnknownVersion(_) => Failure::Incompatible(format!("{}: {error}", path.display())),
        _ => Failure::at(path, error),
    })
}
