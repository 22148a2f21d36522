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
/// In plain lockstep a late turn stalls the world, and so leaves it with a jitter buffer of that
/// size. What it then turns out not to need, it drains by running slightly fast.
pub(super) struct Pacing {
    rate: Rate,
    turn_steps: Step,
    cap: Step,
    clock: Clock,
    /// Nanoseconds that the clock should gain, or lose if negative.
    correction: i64,
    /// The fewest steps that were buffered as a turn came, in the last span.
    last_spare: Step,
    /// The same in this span, once a turn has come in it.
    spare: Option<Step>,
    span_age: Duration,
    last_frontier: Step,
    is_rushing: bool,
}

impl Pacing {
    pub(super) fn new(rate: Rate, turn_steps: Step, cap: Option<u32>) -> Self {
        let cap = cap.unwrap_or(rate.get());
        let mut clock = Clock::new(rate);
        clock.set_frame_cap(cap);
        Self {
            rate,
            turn_steps,
            cap: cap.into(),
            clock,
            correction: 0,
            last_spare: 0,
            spare: None,
            span_age: Duration::ZERO,
            last_frontier: 0,
            is_rushing: false,
        }
    }

    pub(super) fn blend(&self) -> f64 {
        self.clock.blend()
    }

    /// The most steps in a frame.
    pub(super) fn cap(&self) -> Step {
        self.cap
    }

    /// The most steps behind the frontier that still count as caught up.
    pub(super) fn near(&self) -> Step {
        steps_in(FAR, self.rate) + 2 * self.turn_steps
    }

    /// The step that a world at `step` should reach in this frame, in plain lockstep.
    pub(super) fn follow(&mut self, elapsed: Duration, step: Step, frontier: Step) -> Step {
        let last_frontier = std::mem::replace(&mut self.last_frontier, frontier);
        let behind = frontier.saturating_sub(step);
        if behind > self.near() || (self.is_rushing && behind > self.turn_steps) {
            self.reset();
            let steps = (behind - self.turn_steps).min(self.cap);
            self.is_rushing = steps == self.cap;
            return step + steps;
        }
        self.is_rushing = false;
        if frontier > last_frontier {
            let buffered = last_frontier.saturating_sub(step);
            self.spare = Some(self.spare.map_or(buffered, |spare| spare.min(buffered)));
        }
        self.span_age += elapsed;
        if let Some(spare) = self.spare.take_if(|_| self.span_age >= SPAN) {
            let surplus = spare.min(self.last_spare);
            self.correction = self.nanos(surplus);
            self.last_spare = spare - surplus;
            self.span_age = Duration::ZERO;
        }
        let elapsed = self.slew(elapsed, 0);
        step + Step::from(self.clock.paced(elapsed, behind))
    }

    /// The step that a predicted world at `step` should reach in this frame. As a turn comes it
    /// should be at `wanted`, and it never passes `limit`.
    pub(super) fn lead(&mut self, elapsed: Duration, step: Step, frontier: Step, wanted: Step, limit: Step) -> Step {
        let has_new_turn = frontier > self.last_frontier;
        self.last_frontier = frontier;
        if wanted > step + self.near() || self.is_rushing {
            self.reset();
            self.is_rushing = wanted > step + self.cap;
            return wanted.min(step + self.cap).min(limit).max(step);
        }
        if has_new_turn {
            let error = self.nanos(wanted.saturating_sub(step)) - self.nanos(step.saturating_sub(wanted));
            self.correction += (error - self.correction) / LEAD_SMOOTHING;
        }
        // An error of under half a step only shows how the frames fall.
        let elapsed = self.slew(elapsed, self.nanos(1) / 2);
        step + Step::from(self.clock.paced(elapsed, limit.saturating_sub(step)))
    }

    /// Forgets what it has measured, for a world that has jumped or another way of playing.
    pub(super) fn reset(&mut self) {
        self.clock.restart();
        self.correction = 0;
        self.last_spare = 0;
        self.spare = None;
        self.span_age = Duration::ZERO;
    }

    /// Makes the next frame go straight to where it should be.
    pub(super) fn rush(&mut self) {
        self.is_rushing = true;
    }

    /// A frame's length with some of the correction added, if that is over `tolerance`.
    fn slew(&mut self, elapsed: Duration, tolerance: i64) -> Duration {
        let most = (elapsed / SLEW).as_nanos() as i64;
        let added = if self.correction.abs() > tolerance { self.correction.clamp(-most, most) } else { 0 };
        self.correction -= added;
        Duration::from_nanos((elapsed.as_nanos() as i64 + added) as u64)
    }

    fn nanos(&self, steps: Step) -> i64 {
        time_for(steps.min(u32::MAX.into()), self.rate.get()).as_nanos() as i64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Duration = Duration::from_nanos(16_666_667);

    /// The step after each of 600 frames, from step 0, with a turn every third frame from `frontier` on.
    fn run(frontier: Step, mut frame: impl FnMut(&mut Pacing, Step, Step) -> Step) -> Vec<Step> {
        let (mut pacing, mut step) = (Pacing::new(Rate::default(), 3, None), 0);
        let steps = (0..600).map(|index| {
            step = frame(&mut pacing, step, frontier + index / 3 * 3);
            step
        });
        steps.collect()
    }

    fn follow(frontier: Step) -> Vec<Step> {
        run(frontier, |pacing, step, frontier| pacing.follow(FRAME, step, frontier))
    }

    #[test]
    fn even_turns_give_one_step_in_every_frame() {
        assert_eq!(follow(3), Vec::from_iter(1..=600));
    }

    #[test]
    fn a_buffer_that_is_not_needed_is_drained_gently() {
        let steps = follow(15);
        assert_eq!(steps[599], 612);
        assert!(steps.windows(11).all(|frames| (10..=11).contains(&(frames[10] - frames[0]))));
    }

    #[test]
    fn far_behind_it_takes_a_seconds_steps_in_each_frame() {
        assert_eq!(follow(150)[..3], [60, 120, 147]);
    }

    #[test]
    fn a_predicted_world_eases_to_its_lead_and_stops_at_its_limit() {
        let led = run(3, |pacing, step, frontier| pacing.lead(FRAME, step, frontier, frontier + 6, frontier + 30));
        assert!(led[596].abs_diff(600 + 6) <= 1, "{}", led[596]);
        let limited = run(3, |pacing, step, frontier| pacing.lead(FRAME, step, frontier, frontier + 6, frontier + 2));
        assert_eq!(limited[599], 602);
    }
}
