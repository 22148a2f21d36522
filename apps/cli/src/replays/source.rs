//! A replay that the user named: a file, a link, or standard input.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use lockstep3d::replay::{Error, Playback, Replay, limits::MAX_BYTES};
use lockstep3d::{Assets, DefaultBackend, Game, Record, Step};

use crate::failure::{Failure, Outcome};
use crate::games::{self, RulesTask};
use crate::progress::Progress;

pub const HELP: &str = "A file in either form, a link, its fragment, or - for standard input";

pub struct Source {
    /// What messages call it. A link is too long to quote.
    name: PathBuf,
    pub replay: Replay,
}

impl Source {
    pub fn open(argument: &OsStr) -> Result<Self, Failure> {
        let (name, bytes) = read(argument, MAX_BYTES)?;
        match Replay::parse(bytes) {
            Ok(replay) => Ok(Self { name, replay }),
            Err(error @ Error::Unfinished { whole_steps: 1.. }) => {
                Err(Failure::bad_input(format!("{}: {error}; `lockstep convert --recover` keeps that", name.display())))
            }
            Err(error) => Err(Failure::of_replay(&name, &error)),
        }
    }

    /// What is whole of it, and what is wrong with the rest.
    pub fn recover(argument: &OsStr) -> Result<(Self, Option<Error>), Failure> {
        let (name, bytes) = read(argument, MAX_BYTES)?;
        let (replay, fault) = Replay::recover(bytes).map_err(|error| Failure::of_replay(&name, &error))?;
        Ok((Self { name, replay }, fault))
    }

    pub fn failure(&self, error: Error) -> Failure {
        Failure::of_replay(&self.name, &error)
    }

    pub fn record<G: Game>(&self) -> Result<Record<G>, Failure> {
        self.replay.record().map_err(|error| self.failure(error))
    }

    pub fn playback<G: Game>(&self, assets: &Assets) -> Result<Playback<G, DefaultBackend>, Failure> {
        Playback::with_assets(self.record()?, assets).map_err(|error| self.failure(error))
    }

    /// Runs `task` with the rules that it was played under.
    pub fn with_rules(&self, task: impl RulesTask) -> Outcome {
        self.replay.require_format().map_err(|error| self.failure(error))?;
        games::with_rules(self.replay.game(), task).unwrap_or_else(|| {
            let (name, game) = (self.name.display(), self.replay.game());
            Err(Failure::Incompatible(format!(
                "{name}: this replay is incompatible: it needs the game {game}, which this command does not have"
            )))
        })
    }

    /// Seeks, with a bar for the steps that have not been played before.
    pub fn seek<G: Game>(&self, playback: &mut Playback<G, DefaultBackend>, step: Step) -> Result<(), Failure> {
        let furthest = playback.verdict().steps;
        playback.seek(step.min(furthest)).map_err(|error| self.failure(error))?;
        let mut progress = Progress::new(step.saturating_sub(furthest));
        for _ in furthest..step {
            playback.advance(1);
            progress.step();
        }
        Ok(())
    }
}

/// What to call `argument` in messages, and its bytes.
pub fn read(argument: &OsStr, max_bytes: usize) -> Result<(PathBuf, Vec<u8>), Failure> {
    let path = Path::new(argument);
    let (name, bytes) = if argument == "-" {
        (Path::new("standard input"), read_at_most(std::io::stdin(), max_bytes))
    } else if !path.exists() && is_link(&argument.to_string_lossy()) {
        (Path::new("the link"), Ok(argument.as_encoded_bytes().to_vec()))
    } else {
        (path, read_file(path, max_bytes))
    };
    Ok((name.to_owned(), bytes.map_err(|error| Failure::of_replay(name, &error))?))
}

fn read_file(path: &Path, max_bytes: usize) -> Result<Vec<u8>, Error> {
    let file = File::open(path)?;
    if file.metadata()?.len() > max_bytes as u64 {
        return Err(too_large(max_bytes));
    }
    read_at_most(file, max_bytes)
}

/// A pipe has no length, and may never end.
fn read_at_most(source: impl Read, max_bytes: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    source.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes { Err(too_large(max_bytes)) } else { Ok(bytes) }
}

fn too_large(max_bytes: usize) -> Error {
    Error::TooLarge { what: "bytes", limit: max_bytes as u64 }
}

/// Anything else that is not there is reported as a missing file.
fn is_link(text: &str) -> bool {
    let is_bare_value = || text.len() > 60 && !matches!(Replay::parse(text), Err(Error::NotAReplay(_)));
    text.contains("replay=") || text.contains("://") || is_bare_value()
}
