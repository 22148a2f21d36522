//! Plays a replay a step at a time, so that a frame ends when its time is up, and never passes a scout.

use std::time::Duration;

use lockstep_core::{Budget, BudgetMeter, Game, Step};
use lockstep_physics_api::{PhysicsBackend, StepCost};
use lockstep_replay::{Error, Playback};

/// A frame starts no more steps once it has taken this long, so that the page stays responsive.
const FRAME_WORK: Duration = Duration::from_millis(50);
/// The most steps that a seek takes in a frame.
const SEEK_STEPS: u64 = 300;

pub(super) struct Watching {
    /// Real time, from any fixed moment.
    stopwatch: fn() -> Duration,
    /// The step that a seek is on its way to.
    pub(super) seeking: Option<Step>,
    /// How far a scout has played, if there is one.
    pub(super) cleared_to: Step,
    /// The time of the last frame, unless time has stood still since.
    pub(super) last_frame: Option<Duration>,
    /// If this is itself a scout.
    meter: Option<BudgetMeter>,
}

/// The time of one frame, which is handed out a step's worth at a time.
pub(super) struct Slices {
    left: Duration,
    steps_left: u32,
    deadline: Duration,
}

impl Watching {
    pub(super) fn new(stopwatch: fn() -> Duration) -> Self {
        Self { stopwatch, seeking: None, cleared_to: Step::MAX, last_frame: None, meter: None }
    }

    pub(super) fn start_frame<G: Game, B: PhysicsBackend>(
        &mut self,
        now: Duration,
        playback: &Playback<G, B>,
    ) -> Slices {
        let left = self.last_frame.replace(now).map_or(Duration::ZERO, |last| now.saturating_sub(last));
        Slices { left, steps_left: playback.record().config.rate.get(), deadline: (self.stopwatch)() + FRAME_WORK }
    }

    /// The time to play next, and whether the frame goes on after it.
    pub(super) fn next_slice<G: Game, B: PhysicsBackend>(
        &self,
        slices: &mut Slices,
        playback: &Playback<G, B>,
    ) -> (Duration, bool) {
        if playback.step() >= self.cleared_to && !playback.is_at_end() || (self.stopwatch)() > slices.deadline {
            return (Duration::ZERO, false);
        }
        let step_nanos = 1e9 / (f64::from(playback.record().config.rate.get()) * playback.speed());
        let slice = slices.left.min(Duration::from_nanos(step_nanos.ceil() as u64));
        slices.left -= slice;
        slices.steps_left -= 1;
        (slice, !slices.left.is_zero() && slices.steps_left > 0)
    }

    /// Does one frame's share of a seek, which ends when it arrives or fails. The time that it takes is not played afterwards.
    pub(super) fn seek_frame<G: Game, B: PhysicsBackend>(
        &mut self,
        playback: &mut Playback<G, B>,
    ) -> Result<(), Error> {
        let Some(goal) = self.seeking.take() else { return Ok(()) };
        let (goal, deadline) = (goal.min(playback.record().steps), (self.stopwatch)() + FRAME_WORK);
        self.last_frame = None;
        for _ in 0..SEEK_STEPS {
            if playback.seek_toward(goal.min(self.cleared_to), 1)? || (self.stopwatch)() > deadline {
                break;
            }
        }
        self.seeking = (playback.step() != goal).then_some(goal);
        Ok(())
    }

    /// Plays on for a frame's time, as a scout, and gives the step that it has reached.
    pub(super) fn scout<G: Game, B: PhysicsBackend>(
        &mut self,
        playback: &mut Playback<G, B>,
        memory: u64,
    ) -> Result<Step, Error> {
        // The page times each step, as this could not before the step had ended.
        let budget = Budget::new().step_time(Duration::MAX);
        let meter = self.meter.get_or_insert_with(|| BudgetMeter::new(budget, playback.record().steps));
        let start = (self.stopwatch)();
        let spent = || (self.stopwatch)().saturating_sub(start);
        playback.set_keyframe_budget(0);
        while !playback.seek_toward(Step::MAX, 1)? && spent() < FRAME_WORK {}
        // The page would have ended a longer one, so it was the machine that slept.
        let time = spent().min(Duration::from_secs(2));
        meter.add(playback.step(), StepCost::new(time, memory))?;
        Ok(playback.step())
    }
}
