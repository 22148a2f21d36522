use std::time::Duration;

use lockstep_physics_api::{BodyState, PhysicsBackend};

use crate::{Budget, BudgetMeter, Clock, Entry, Game, Notice, OverBudget, Simulation, Step, Stepped, Timeline};

/// Takes a game along a timeline, as far as its frontier. Stops cost no frames.
///
/// It is the frame loop under [`Solo`](crate::Solo) and a replay's playback.
pub struct Runner<G: Game, B> {
    simulation: Simulation<G, B>,
    timeline: Timeline<Entry<G::Input>>,
    pub(crate) clock: Clock,
    pub(crate) notices: Vec<Notice<G>>,
    meter: Option<BudgetMeter>,
    over_budget: Option<OverBudget>,
}

/// What a run of steps is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Its notices are kept, and its last step can be blended.
    Draw,
    /// Its notices are kept.
    Report,
    /// Nothing is kept, so a run of any length takes no more memory.
    Skip,
}

impl<G: Game, B: PhysicsBackend> Runner<G, B> {
    /// Goes on from wherever `simulation` is.
    pub fn new(simulation: Simulation<G, B>, mut timeline: Timeline<Entry<G::Input>>) -> Self {
        timeline.seek(simulation.step());
        let clock = Clock::new(simulation.config().rate);
        Self { clock, simulation, timeline, notices: Vec::new(), meter: None, over_budget: None }
    }

    /// The game.
    pub fn simulation(&self) -> &Simulation<G, B> {
        &self.simulation
    }

    /// Lends the game to be restored or replaced, and goes on from the step that it is then at.
    /// That step's entries are due again, and the clock forgets the time that has passed.
    #[doc(hidden)]
    pub fn jump<T>(&mut self, change: impl FnOnce(&mut Simulation<G, B>) -> T) -> T {
        let result = change(&mut self.simulation);
        self.timeline.seek(self.simulation.step());
        self.clock.restart();
        result
    }

    /// The timeline.
    pub fn timeline(&self) -> &Timeline<Entry<G::Input>> {
        &self.timeline
    }

    /// The timeline, to add entries and move the frontier.
    pub fn timeline_mut(&mut self) -> &mut Timeline<Entry<G::Input>> {
        &mut self.timeline
    }

    /// Sets the most steps that one frame may take; a second's by default.
    pub fn set_frame_cap(&mut self, steps: u32) {
        self.clock.set_frame_cap(steps);
    }

    /// Holds the steps up to the present frontier to `budget`, by an [estimate](Simulation::estimate_step) that is
    /// made after each step's entries and before its physics. Past it, the game stops there for good.
    #[doc(hidden)]
    pub fn set_budget(&mut self, budget: Budget) {
        self.meter = Some(BudgetMeter::new(budget, self.timeline.frontier()));
    }

    /// Why it has stopped, if it has passed its budget.
    #[doc(hidden)]
    pub fn over_budget(&self) -> Option<OverBudget> {
        self.over_budget
    }

    /// As [`Simulation::set_tracing`].
    pub fn set_tracing(&mut self, max_bytes: Option<usize>) {
        self.simulation.set_tracing(max_bytes);
    }

    /// The steps from here to the frontier.
    pub fn behind(&self) -> Step {
        self.timeline.frontier().saturating_sub(self.simulation.step())
    }

    /// How far to draw between the last two steps, from 0 to 1.
    pub fn blend(&self) -> f64 {
        self.clock.blend()
    }

    /// Every body, posed between the last two steps for drawing.
    pub fn drawn_bodies(&self) -> impl Iterator<Item = BodyState> {
        self.simulation.drawn_bodies(self.blend())
    }

    /// What happened in the last frame. [`run_to`](Self::run_to) keeps none.
    pub fn notices(&self) -> &[Notice<G>] {
        &self.notices
    }

    /// Takes a frame's steps by [`Clock::toward`], and shows each one to `observe`.
    pub fn frame(&mut self, elapsed: Duration, observe: impl FnMut(Stepped<G, B>)) {
        let steps = self.clock.toward(elapsed, self.behind());
        self.take(steps.into(), Purpose::Draw, observe);
    }

    /// Like [`frame`](Self::frame), but by [`Clock::paced`]: it does not hurry to a distant frontier.
    #[doc(hidden)]
    pub fn frame_paced(&mut self, elapsed: Duration, observe: impl FnMut(Stepped<G, B>)) {
        let steps = self.clock.paced(elapsed, self.behind());
        self.take(steps.into(), Purpose::Draw, observe);
    }

    /// Takes a frame that ends at `step`, or at the frontier if that is nearer, without the clock.
    #[doc(hidden)]
    pub fn frame_to(&mut self, step: Step, observe: impl FnMut(Stepped<G, B>)) {
        self.take(self.steps_to(step), Purpose::Draw, observe);
    }

    /// Goes flat out to `step`, or to the frontier if that is nearer.
    pub fn run_to(&mut self, step: Step, observe: impl FnMut(Stepped<G, B>)) {
        self.take(self.steps_to(step), Purpose::Skip, observe);
    }

    fn steps_to(&self, step: Step) -> u64 {
        step.saturating_sub(self.simulation.step()).min(self.behind())
    }

    pub(crate) fn take(&mut self, steps: u64, purpose: Purpose, mut observe: impl FnMut(Stepped<G, B>)) {
        self.notices.clear();
        for left in (0..steps).rev() {
            if self.over_budget.is_some() {
                return;
            }
            // Only a host that has moved the timeline by hand can put it out of reach.
            if self.timeline.reach(self.simulation.step()).is_err() {
                self.timeline.seek(self.simulation.step());
            }
            let is_drawn = purpose == Purpose::Draw && left == 0;
            let Self { simulation, timeline, notices, meter, .. } = self;
            let meter = meter.as_mut().filter(|meter| meter.is_new(simulation.step()));
            match simulation.advance_within(timeline.due(), notices, is_drawn, meter) {
                Ok(stepped) => observe(stepped),
                Err(over_budget) => self.over_budget = Some(over_budget),
            }
            if purpose == Purpose::Skip {
                self.notices.clear();
            }
        }
    }
}
