//! How many steps a frame takes.

use std::time::Duration;

use lockstep_core::{Clock, Step};
use lockstep_physics_api::Rate;

use crate::time::{steps_in, time_for};

/// Buffered steps that were not needed for two such spans are drained.
const SPAN: Duration = Duration::from_millis(750);
/// The clock runs at most this fraction fast or slow, which players do not notice.
const SLEW: u32 = 10;
/// Further than this from where it should be, the world goes straight there.
const FAR: Duration = Duration::from_millis(250);
/// The lead's error is averaged over about this many turns.
const LEAD_SMOOTHING: i64 = 8;

/// Keeps the world that is drawn moving evenly, though turns come unevenly.
///
/// In plain lockstep a late turn stalls the world, and so leaves it with a buffer as large as the
/// jitter. What it then turns out not to need, it drains by running slightly fast.
pub(super) struct Pace {
    rate: Rate,
    turn_steps: Step,
    cap: Step,
    clock: Clock,
    /// Nanoseconds that the clock should gain, or lose if negative.
    debt: i64,
    /// The fewest steps in hand as a turn came, in the last span and in this.
    spare: [Step; 2],
    span_age: Duration,
    /// The frontier in the last frame.
    frontier: Step,
    is_rushing: bool,
}

impl Pace {
    pub(super) fn new(rate: Rate, turn_steps: Step, cap: Option<u32>) -> Self {
        let cap = cap.unwrap_or(rate.get());
        let mut clock = Clock::new(rate);
        clock.set_frame_cap(cap);
        let (debt, span_age, frontier, is_rushing) = Default::default();
        Self { rate, turn_steps, cap: cap.into(), clock, debt, spare: [0, Step::MAX], span_age, frontier, is_rushing }
    }

    pub(super) fn blend(&self) -> f64 {
        self.clock.blend()
    }

    pub(super) fn cap(&self) -> Step {
        self.cap
    }

    /// The most steps behind the frontier that still count as caught up.
    pub(super) fn near(&self) -> Step {
        steps_in(FAR, self.rate) + 2 * self.turn_steps
    }

    /// The step that a world at `step` should reach in this frame, in plain lockstep.
    pub(super) fn follow(&mut self, elapsed: Duration, step: Step, frontier: Step) -> Step {
        let known = std::mem::replace(&mut self.frontier, frontier);
        let behind = frontier.saturating_sub(step);
        if behind > self.near() || (self.is_rushing && behind > self.turn_steps) {
            self.jump();
            let steps = (behind - self.turn_steps).min(self.cap);
            self.is_rushing = steps == self.cap;
            return step + steps;
        }
        self.is_rushing = false;
        if frontier > known {
            self.spare[1] = self.spare[1].min(known.saturating_sub(step));
        }
        self.span_age += elapsed;
        if self.span_age >= SPAN && self.spare[1] != Step::MAX {
            let surplus = self.spare[0].min(self.spare[1]);
            (self.debt, self.span_age) = (self.nanos(surplus), Duration::ZERO);
            self.spare = [self.spare[1] - surplus, Step::MAX];
        }
        let elapsed = self.slewed(elapsed, 0);
        step + Step::from(self.clock.paced(elapsed, behind))
    }

    /// The step that a predicted world at `step` should reach in this frame. As a turn comes it
    /// should be at `wanted`, and it never passes `limit`.
    pub(super) fn lead(&mut self, elapsed: Duration, step: Step, frontier: Step, wanted: Step, limit: Step) -> Step {
        let has_new_turn = frontier > std::mem::replace(&mut self.frontier, frontier);
        if wanted > step + self.near() || self.is_rushing {
            self.jump();
            self.is_rushing = wanted > step + self.cap;
            return wanted.min(step + self.cap).min(limit).max(step);
        }
        if has_new_turn {
            let error = self.nanos(wanted.saturating_sub(step)) - self.nanos(step.saturating_sub(wanted));
            self.debt += (error - self.debt) / LEAD_SMOOTHING;
        }
        // Errors under a step are only the way that frames fall.
        let elapsed = self.slewed(elapsed, self.nanos(1) / 2);
        step + Step::from(self.clock.paced(elapsed, limit.saturating_sub(step)))
    }

    /// Forgets what it has measured, for a world that has jumped or another way of playing.
    pub(super) fn jump(&mut self) {
        self.clock.restart();
        (self.debt, self.spare, self.span_age) = (0, [0, Step::MAX], Duration::ZERO);
    }

    /// Makes the next frame go straight to where it should be.
    pub(super) fn rush(&mut self) {
        self.is_rushing = true;
    }

    fn slewed(&mut self, elapsed: Duration, tolerance: i64) -> Duration {
        let most = (elapsed / SLEW).as_nanos() as i64;
        let paid = if self.debt.abs() > tolerance { self.debt.clamp(-most, most) } else { 0 };
        self.debt -= paid;
        Duration::from_nanos((elapsed.as_nanos() as i64 + paid) as u64)
    }

    fn nanos(&self, steps: Step) -> i64 {
        time_for(steps.min(u32::MAX.into()), self.rate.get()).as_nanos() as i64
    }
}
