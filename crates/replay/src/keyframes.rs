//! Saved states to seek from, spaced by the work between them.
//!
//! A step of a sleeping world costs a thousandth of a busy one, so even spacing in steps would
//! spend the budget where seeking is quick anyway.

use lockstep_core::{Game, SaveError, SavedState, Simulation, Step};
use lockstep_physics_api::{PhysicsBackend, Vec3, WorldView};

/// The work of one moving body in one step, where that of a step with none is 1.
const BODY_WORK: u64 = 8;
/// Saving costs about four steps with every body moving, so keyframes are at least this many apart.
const FEWEST_FULL_STEPS: u64 = 16;
/// Steps between counts of the moving bodies.
const RECOUNT_STEPS: Step = 16;
/// Thinning leaves half of these: enough that a seek redoes well under a hundredth of the work.
const MOST_KEYFRAMES: usize = 1_024;

struct Keyframe {
    step: Step,
    /// The work from step 0 to here.
    work: u64,
    state: Box<[u8]>,
}

pub(crate) struct Keyframes {
    frames: Vec<Keyframe>,
    budget: usize,
    bytes: usize,
    /// The work from step 0 to the furthest step.
    work: u64,
    /// The work at the last attempt to save, kept or not.
    saved_at: u64,
    /// The least work between keyframes. It doubles whenever they are thinned.
    spacing: u64,
    moving: u64,
}

impl Keyframes {
    pub(crate) fn new(budget: usize) -> Self {
        Self { frames: Vec::new(), budget, bytes: 0, work: 0, saved_at: 0, spacing: 1, moving: 0 }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn set_budget(&mut self, budget: usize) {
        self.budget = budget;
        self.make_room(0);
    }

    /// Notes a step that has not been reached before, and saves it if it is far enough from the last.
    pub(crate) fn offer<G: Game, B: PhysicsBackend>(&mut self, simulation: &Simulation<G, B>) {
        if self.budget > 0 && self.is_due(simulation.step(), simulation.world()) {
            // A game that cannot be saved still seeks, from step 0. `Simulation` reports such a state as
            // a failure of the rules, so it shows in the verdict.
            if let Ok(state) = simulation.save() {
                self.keep(simulation.step(), state.into_bytes().into());
            }
        }
    }

    fn is_due(&mut self, step: Step, world: &dyn WorldView) -> bool {
        if world.is_asleep() {
            self.moving = 0;
        } else if self.moving == 0 || step.is_multiple_of(RECOUNT_STEPS) {
            self.moving = 1 + world.bodies().filter(|body| body.velocity != Vec3::ZERO).count() as u64;
        }
        self.work += 1 + self.moving * BODY_WORK;
        let closest = FEWEST_FULL_STEPS * BODY_WORK * (world.body_count() as u64 + 1);
        let is_due = self.work - self.saved_at >= self.spacing.max(closest);
        if is_due {
            self.saved_at = self.work;
        }
        is_due
    }

    fn keep(&mut self, step: Step, state: Box<[u8]>) {
        if state.len() > self.budget {
            self.spacing = self.work;
            return;
        }
        self.make_room(state.len());
        self.bytes += state.len();
        self.frames.push(Keyframe { step, work: self.work, state });
    }

    /// Doubles the spacing until `needed` bytes fit, with one keyframe left in each span of it.
    fn make_room(&mut self, needed: usize) {
        while self.bytes + needed > self.budget || self.frames.len() >= MOST_KEYFRAMES {
            self.spacing = self.spacing.saturating_mul(2);
            let (spacing, mut last_span) = (self.spacing, 0);
            self.frames.retain(|frame| {
                let span = frame.work / spacing;
                let is_first_of_span = span > last_span;
                last_span = span;
                is_first_of_span
            });
            self.bytes = self.frames.iter().map(|frame| frame.state.len()).sum();
        }
    }

    /// The step of the last keyframe that is not past `step`. Step 0 needs none.
    pub(crate) fn step_before(&self, step: Step) -> Step {
        self.before(step).map_or(0, |frame| frame.step)
    }

    pub(crate) fn state_before(&self, step: Step) -> Result<Option<SavedState>, SaveError> {
        self.before(step).map(|frame| SavedState::from_bytes(&*frame.state)).transpose()
    }

    fn before(&self, step: Step) -> Option<&Keyframe> {
        self.frames[..self.frames.partition_point(|frame| frame.step <= step)].last()
    }
}
