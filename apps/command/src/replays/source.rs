//! A replay that the user named.

use std::path::PathBuf;

use lockstep3d::replay::{Error, Playback, Replay};
use lockstep3d::{Assets, Game, PhysicsBackend, Record, Step};

use crate::failure::{Failure, Outcome};
use crate::games::{Games, RulesTask};
use crate::input::Input;
use crate::output::program;
use crate::progress::Progress;

pub const HELP: &str = "A file in either form, a link, its fragment, or - for standard input";

pub struct Source {
    /// What messages call it.
    pub name: PathBuf,
    pub replay: Replay,
}

impl Source {
    pub fn parse(Input { name, bytes }: Input) -> Result<Self, Failure> {
        match Replay::parse(bytes) {
            Ok(replay) => Ok(Self { name, replay }),
            Err(error @ Error::Unfinished { whole_steps: 1.. }) => {
                Err(Failure::at(&name, format!("{error}; `{} convert --recover` keeps that", program())))
            }
            Err(error) => Err(Failure::of_replay(&name, &error)),
        }
    }

    /// What is whole of it, and what is wrong with the rest.
    pub fn recover(Input { name, bytes }: Input) -> Result<(Self, Option<Error>), Failure> {
        let (replay, fault) = Replay::recover(bytes).map_err(|error| Failure::of_replay(&name, &error))?;
        Ok((Self { name, replay }, fault))
    }

    pub fn failure(&self, error: Error) -> Failure {
        Failure::of_replay(&self.name, &error)
    }

    pub fn record<G: Game>(&self) -> Result<Record<G>, Failure> {
        self.replay.record().map_err(|error| self.failure(error))
    }

    /// One that keeps no keyframes.
    pub fn playback<G: Game, B: PhysicsBackend>(&self, assets: &Assets) -> Result<Playback<G, B>, Failure> {
        let mut playback = Playback::with_assets(self.record()?, assets).map_err(|error| self.failure(error))?;
        playback.set_keyframe_budget(0);
        Ok(playback)
    }

    /// Runs `task` with the rules that it was played under.
    pub fn with_rules(&self, games: &Games, task: RulesTask) -> Outcome {
        self.replay.require_format().map_err(|error| self.failure(error))?;
        games.with_rules(self.replay.game(), task).unwrap_or_else(|| {
            let (name, game) = (self.name.display(), self.replay.game());
            Err(Failure::Incompatible(format!(
                "{name}: this replay is incompatible: it needs the game {game}, which this command does not have"
            )))
        })
    }

    /// Seeks a step at a time, so that it shows its progress.
    pub fn seek<G: Game, B: PhysicsBackend>(&self, playback: &mut Playback<G, B>, step: Step) -> Result<(), Failure> {
        playback.seek_toward(step, 0).map_err(|error| self.failure(error))?;
        let steps = playback.step()..step.min(self.replay.steps());
        let mut progress = Progress::over(steps.clone());
        for _ in steps {
            playback.advance(1);
            progress.step();
        }
        Ok(())
    }
}
