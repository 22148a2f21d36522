use std::time::Duration;

use lockstep_physics_api::Rate;

/// One step, in nanoseconds times the rate. In these units every sum is a whole number.
const ONE_STEP: u128 = 1_000_000_000;

/// Turns the lengths of frames into numbers of steps.
#[derive(Clone, Debug)]
#[doc(alias = "fixed_timestep")]
pub struct Clock {
    rate: Rate,
    cap: u32,
    /// The part of a step that has passed and not been spent.
    accumulator: u128,
    /// How much of the last step is drawn. Unlike `accumulator`, this goes on while the world waits.
    drawn: u128,
}

impl Clock {
    /// A clock that takes at most a second of steps in a frame.
    pub fn new(rate: Rate) -> Self {
        Self { rate, cap: rate.get(), accumulator: 0, drawn: ONE_STEP }
    }

    /// Sets the most steps that one frame may take. It is at least 1.
    pub fn set_frame_cap(&mut self, steps: u32) {
        self.cap = steps.max(1);
    }

    /// Forgets the time that has passed, for a world that starts again or has jumped.
    pub fn restart(&mut self) {
        (self.accumulator, self.drawn) = (0, ONE_STEP);
    }

    /// The steps for a frame of a world that is `behind` its goal: at the pace of time within a
    /// quarter second of it, and straight there from further back.
    pub fn toward(&mut self, elapsed: Duration, behind: u64) -> u32 {
        if behind.saturating_mul(4) <= self.rate.get().into() {
            return self.paced(elapsed, behind);
        }
        self.drawn = ONE_STEP;
        self.capped(behind.into())
    }

    /// The steps that time has accumulated, but at most `room`. Time that passes while `room` is 0 is not made up later.
    pub fn paced(&mut self, elapsed: Duration, room: u64) -> u32 {
        let passed = elapsed.as_nanos() * u128::from(self.rate.get());
        let due = (self.accumulator + passed) / ONE_STEP;
        let steps = self.capped(due.min(room.into()));
        if room > 0 {
            self.accumulator = (self.accumulator + passed) % ONE_STEP;
        }
        self.drawn = match steps {
            0 => (self.drawn + passed).min(ONE_STEP),
            _ if due > room.into() => ONE_STEP,
            _ => self.accumulator,
        };
        steps
    }

    /// How far to draw between the last two steps, from 0 to 1.
    #[doc(alias("alpha", "interpolation"))]
    pub fn blend(&self) -> f64 {
        self.drawn as f64 / ONE_STEP as f64
    }

    fn capped(&self, steps: u128) -> u32 {
        u32::try_from(steps).map_or(self.cap, |steps| steps.min(self.cap))
    }
}
