//! Carries a game on from the end of its record.

use lockstep_physics_api::{AssetId, Assets, Incompatible, PhysicsBackend};

use crate::{Game, PlayerId, Record, Refusal, SaveError, SavedState, Simulation, Step};

/// Why a game cannot go on from its record.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ResumeError {
    /// Another build played it.
    #[error("this game is incompatible: {0}")]
    OtherBuild(#[from] Incompatible),
    /// The record names an asset that this host lacks.
    #[error("this game needs asset {0}, which is missing")]
    MissingAsset(AssetId),
    /// The game refused its setup, or its state cannot be stored.
    #[error("this game cannot be played: {0}")]
    Refused(#[from] Refusal),
    /// The saved state could not be restored.
    #[error("this game's saved state cannot be restored: {0}")]
    State(#[from] SaveError),
    /// The saved state is not of the step that the record ends at.
    #[error("the saved state is of step {state}, and the record ends at step {record}")]
    #[non_exhaustive]
    OtherStep { state: Step, record: Step },
    /// The game, replayed or restored, does not meet the record's check at this step.
    #[error("the record's check at step {0} failed: it was edited, or played under other rules")]
    FailedCheck(Step),
    /// The player who was asked for never joined, or has left.
    #[error("player {0} is not in this game: they never joined, or have left for good")]
    NoPlayer(PlayerId),
    /// The record lacks its start, as that of a late joiner does at first.
    #[error("this game's record lacks its start")]
    Incomplete,
    /// The record's entries cannot be put into a room's turns.
    #[error("this game cannot be played in a room: at step {step}, {cause}")]
    NotInTurns { step: Step, cause: &'static str },
}

impl<G: Game, B: PhysicsBackend> Simulation<G, B> {
    /// The game at the end of `record`. Of `assets`, it has only those that the record names.
    ///
    /// With a `state` of that step it is restored, and else the record is replayed from step 0. An
    /// engine trusts the state that it is given, so pass only your own.
    ///
    /// # Errors
    ///
    /// It refuses the record of another build, a state of another step, and a game that fails a
    /// check of the record: the last step's if it is restored, and any if it is replayed.
    pub fn resume(record: &Record<G>, state: Option<&SavedState>, assets: &Assets) -> Result<Self, ResumeError> {
        B::require_identity(&record.identity)?;
        let assets = assets.subset(&record.assets).map_err(ResumeError::MissingAsset)?;
        let mut simulation = Self::start_replay(&record.config, &assets)?;
        simulation.identity().require(&record.identity)?;
        if let Some(state) = state {
            simulation.restore(state)?;
            if simulation.step != record.steps {
                return Err(ResumeError::OtherStep { state: simulation.step, record: record.steps });
            }
        } else {
            simulation.replay(record)?;
        }
        simulation.require_checks(record)?;
        simulation.require_writable()?;
        Ok(simulation)
    }

    fn replay(&mut self, record: &Record<G>) -> Result<(), ResumeError> {
        let timeline = record.timeline();
        let mut notices = Vec::new();
        while self.step < record.steps {
            self.require_checks(record)?;
            self.advance(timeline.at(self.step), &mut notices);
            notices.clear();
        }
        Ok(())
    }

    /// Compares the checks that `record` has of the present step.
    fn require_checks(&self, record: &Record<G>) -> Result<(), ResumeError> {
        let first = record.checks.partition_point(|check| check.step < self.step);
        let mut checks = record.checks[first..].iter().take_while(|check| check.step == self.step);
        if checks.all(|check| check.is_met_by(self.check())) {
            Ok(())
        } else {
            Err(ResumeError::FailedCheck(self.step))
        }
    }
}
