use std::sync::Arc;
use std::time::Duration;

use lockstep_physics_api::{
    Assets, BodyState, Checksum, Command, Event, PhysicsBackend, PhysicsError, Rate, WorldDesc,
};

use crate::world::{Stage, World};
use crate::{Clock, Step, Timeline};

/// Keeps the clock of a bare world, with no [`Game`](crate::Game).
///
/// With no `until`, the world runs at the pace of time. With one, it goes to that step, reports it
/// and waits. Only a [waiting](Self::waiting) world can be changed, so every change is applied at a
/// known step, and worlds on different frame timings stay identical.
#[derive(Clone)]
pub struct Driver<B> {
    desc: Arc<WorldDesc>,
    world: World<B>,
    clock: Clock,
    step: Step,
    until: Option<Step>,
    /// Whether the present step has been reported for the present `until`.
    reported: bool,
    /// The checksum on arrival at the present step, kept once a command may have changed it.
    arrival: Option<Checksum>,
    reduced_motion: bool,
    events: Vec<Event>,
    reports: Vec<Report>,
}

/// What a frame did, in order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Report {
    /// Something happened in a step.
    #[non_exhaustive]
    Event { run: u32, event: Event },
    /// The world arrived at a stop. The checksum is from before that step's commands are applied.
    #[non_exhaustive]
    Reached { run: u32, step: Step, checksum: Checksum },
    /// A command from a timeline was refused, and changed nothing.
    #[non_exhaustive]
    Refused { run: u32, step: Step, error: PhysicsError },
}

/// A world cannot go back. Start a new run instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot wait at step {until}: the world is already at step {step}")]
#[non_exhaustive]
pub struct UntilInPast {
    /// The step that was asked for.
    pub until: Step,
    /// The world's step.
    pub step: Step,
}

/// A world at its `until`. Changes are applied at that step.
pub struct Waiting<'a, B>(&'a mut Driver<B>);

impl<B: PhysicsBackend> Waiting<'_, B> {
    /// Changes the world, or refuses and changes nothing.
    pub fn apply(&mut self, command: impl Into<Command>) -> Result<(), PhysicsError> {
        self.0.apply(&command.into())
    }
}

impl<B: PhysicsBackend> Driver<B> {
    /// Run 0 of a world, at step 0, with no `until`.
    pub fn new(desc: WorldDesc, rate: Rate) -> Result<Self, PhysicsError> {
        Self::with_assets(desc, rate, &Assets::new())
    }

    /// The same, for a world that names assets.
    pub fn with_assets(desc: WorldDesc, rate: Rate, assets: &Assets) -> Result<Self, PhysicsError> {
        Ok(Self {
            world: World::build(&desc, rate, assets)?,
            desc: Arc::new(desc),
            clock: Clock::new(rate),
            step: 0,
            until: None,
            reported: false,
            arrival: None,
            reduced_motion: false,
            events: Vec::new(),
            reports: Vec::new(),
        })
    }

    /// The world, to read.
    pub fn world(&self) -> &B {
        self.world.backend()
    }

    /// The steps taken in this run.
    pub fn step(&self) -> Step {
        self.step
    }

    /// The number of this run.
    pub fn run(&self) -> u32 {
        self.world.run()
    }

    /// The step that it is going to, or waiting at.
    pub fn until(&self) -> Option<Step> {
        self.until
    }

    /// The hash of every pose as it is now.
    pub fn checksum(&self) -> Checksum {
        self.world.checksum()
    }

    /// As [`Simulation::colliders_stamp`](crate::Simulation::colliders_stamp).
    #[doc(hidden)]
    pub fn colliders_stamp(&self) -> Checksum {
        self.world.colliders_stamp()
    }

    /// How far to draw between the last two steps, from 0 to 1.
    pub fn blend(&self) -> f64 {
        self.clock.blend()
    }

    /// Every body, posed between the last two steps for drawing.
    pub fn drawn_bodies(&self) -> impl Iterator<Item = BodyState> {
        self.world.drawn_bodies(self.clock.blend())
    }

    /// Sets the step to go to and report, which may be the present one. Setting the same value
    /// again does nothing, so a host may do it in every frame.
    pub fn set_until(&mut self, until: Option<Step>) -> Result<(), UntilInPast> {
        if let Some(until) = until.filter(|until| *until < self.step) {
            return Err(UntilInPast { until, step: self.step });
        }
        self.reported &= until == self.until;
        self.until = until;
        Ok(())
    }

    /// If `run` is a new number, starts again at step 0 from the description. `until` stays.
    pub fn set_run(&mut self, run: u32) {
        if run != self.run() {
            self.world.rebuild(&self.desc, run).expect("this description was built before");
            self.clock.restart();
            (self.step, self.reported, self.arrival) = (0, false, None);
        }
    }

    /// Under reduced motion a world with no `until` stands still. One with an `until` goes on,
    /// as others may be waiting for it.
    pub fn set_reduced_motion(&mut self, reduced_motion: bool) {
        self.reduced_motion = reduced_motion;
    }

    /// Sets the most steps that one frame may take; a second's by default.
    pub fn set_frame_cap(&mut self, steps: u32) {
        self.clock.set_frame_cap(steps);
    }

    /// The world, to change, if it is at its `until`.
    pub fn waiting(&mut self) -> Option<Waiting<'_, B>> {
        (self.until == Some(self.step)).then_some(Waiting(self))
    }

    /// Whether another [`frame`](Self::frame) has anything to do or to show.
    pub fn wants_frame(&self) -> bool {
        match self.until {
            Some(until) => until > self.step || !self.reported || self.is_blending(),
            None => !self.reduced_motion && (!self.world().is_asleep() || self.is_blending()),
        }
    }

    /// Whether another [`follow`](Self::follow) has anything to do or to show.
    pub fn wants_frame_on(&self, timeline: &Timeline<Command>) -> bool {
        timeline.frontier() > self.step || !self.reported || self.is_blending()
    }

    /// Takes the steps of a frame that lasted `elapsed`.
    pub fn frame(&mut self, elapsed: Duration) -> &[Report] {
        self.reports.clear();
        let steps = match self.until {
            Some(until) => self.clock.toward(elapsed, until - self.step),
            None => self.clock.paced(elapsed, if self.reduced_motion { 0 } else { u64::MAX }),
        };
        (0..steps).rev().for_each(|left| self.take_step(left == 0));
        if self.until == Some(self.step) {
            self.report_arrival();
        }
        &self.reports
    }

    /// Takes a frame toward the frontier of `timeline`. On the way it reports each stop and applies
    /// that stop's commands, which costs no frame. A new run follows the timeline from its start.
    pub fn follow(&mut self, timeline: &mut Timeline<Command>, elapsed: Duration) -> &[Report] {
        self.reports.clear();
        if timeline.reached() != self.step || (self.step == 0 && self.arrival.is_none()) {
            timeline.seek(self.step);
        }
        let steps = self.clock.toward(elapsed, timeline.frontier() - self.step);
        self.pass_stop(timeline);
        for left in (0..steps).rev() {
            self.take_step(left == 0);
            self.pass_stop(timeline);
        }
        self.until = Some(timeline.until());
        &self.reports
    }

    fn pass_stop(&mut self, timeline: &mut Timeline<Command>) {
        timeline.reach(self.step).expect("every stop is passed through here");
        if timeline.until() == self.step {
            self.report_arrival();
            for command in timeline.due() {
                if let Err(error) = self.apply(command) {
                    self.reports.push(Report::Refused { run: self.run(), step: self.step, error });
                }
            }
        }
    }

    fn take_step(&mut self, drawn: bool) {
        self.step += 1;
        (self.reported, self.arrival) = (false, None);
        self.world.step(self.step, drawn, &mut self.events);
        let run = self.run();
        self.reports.extend(self.events.drain(..).map(|event| Report::Event { run, event }));
    }

    fn report_arrival(&mut self) {
        if !std::mem::replace(&mut self.reported, true) {
            let checksum = self.arrival_checksum();
            self.reports.push(Report::Reached { run: self.run(), step: self.step, checksum });
        }
    }

    fn apply(&mut self, command: &Command) -> Result<(), PhysicsError> {
        self.arrival_checksum();
        self.world.apply(command)
    }

    fn arrival_checksum(&mut self) -> Checksum {
        *self.arrival.get_or_insert_with(|| self.world.checksum())
    }

    fn is_blending(&self) -> bool {
        self.world.is_blending(self.clock.blend())
    }
}
