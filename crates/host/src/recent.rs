//! The last seconds of the confirmed game: a copy of it from every half second, and the entries since the oldest.

use std::collections::VecDeque;
use std::time::Duration;

use lockstep_core::{Entry, Game, Runner, Simulation, Step, Timeline};
use lockstep_physics_api::PhysicsBackend;

const KEYFRAME_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct RecentPlay<G: Game, B> {
    length: Duration,
    /// Oldest first.
    keyframes: VecDeque<Simulation<G, B>>,
    entries: VecDeque<(Step, Entry<G::Input>)>,
    /// Where the game was when it was last seen, and which of a peer's worlds that was.
    step: Step,
    world: u32,
}

impl<G: Game, B: PhysicsBackend> RecentPlay<G, B> {
    pub(crate) fn new(length: Duration) -> Self {
        Self { length, keyframes: VecDeque::new(), entries: VecDeque::new(), step: 0, world: 0 }
    }

    /// Follows the game to where it is. `entries` has all those since the last call, and may have others.
    /// A `world` of another number does not go on from the last.
    pub(crate) fn follow(&mut self, game: &Simulation<G, B>, entries: &[(Step, Entry<G::Input>)], world: u32) {
        let (step, length, interval) = (game.step(), steps_in(self.length, game), steps_in(KEYFRAME_INTERVAL, game));
        // A frame takes a second of steps at most, so any more was a seek.
        let goes_on = (self.step..=self.step + Step::from(game.config().rate.get())).contains(&step);
        if goes_on && world == self.world {
            let new = &entries[entries.partition_point(|(at, _)| *at < self.step)..];
            self.entries.extend(new.iter().take_while(|(at, _)| *at < step).cloned());
        } else {
            self.keyframes.clear();
            self.entries.clear();
        }
        (self.step, self.world) = (step, world);

        if self.keyframes.back().is_none_or(|newest| newest.step() + interval.max(1) <= step) {
            self.keyframes.push_back(game.clone());
        }
        while self.keyframes.get(1).is_some_and(|second| second.step().saturating_add(length) <= step) {
            self.keyframes.pop_front();
        }
        let oldest = self.keyframes[0].step();
        self.entries.drain(..self.entries.partition_point(|(at, _)| *at < oldest));
    }

    /// A copy of the game from the last keyframe that is at least so long ago, or else from the oldest.
    pub(crate) fn rewound_by(&self, time: Duration) -> Option<Runner<G, B>> {
        let oldest = self.keyframes.front().filter(|oldest| oldest.step() < self.step)?;
        let wanted = self.step.saturating_sub(steps_in(time, oldest));
        let start = self.keyframes.iter().rfind(|keyframe| keyframe.step() <= wanted).unwrap_or(oldest);
        let mut timeline: Timeline<_> = self.entries.iter().filter(|(at, _)| *at >= start.step()).cloned().collect();
        timeline.advance_frontier(self.step);
        Some(Runner::new(start.clone(), timeline))
    }
}

fn steps_in<G: Game, B: PhysicsBackend>(time: Duration, game: &Simulation<G, B>) -> Step {
    (time.as_secs_f64() * f64::from(game.config().rate.get())).round() as Step
}
