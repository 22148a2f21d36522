use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use lockstep_core::{Game, Simulation, Step};
use lockstep_physics_api::limits::{MAX_LENGTH, MIN_LENGTH};
use lockstep_physics_api::{BodyId, BodyState, PhysicsBackend, Rate};

use super::path::Path;
use super::{Ghost, Recording};

pub(super) const PRECISIONS: RangeInclusive<f64> = MIN_LENGTH..=MAX_LENGTH;
const SAMPLES_PER_SECOND: u32 = 30;
/// A body has jumped if it has gone this many times as far as its speed explains, and [`SHORTEST_JUMP`] more.
const SPEED_MARGIN: f64 = 2.0;
/// In units of the precision.
const SHORTEST_JUMP: f64 = 250.0;

/// Makes a [`Ghost`] from live play, or through [`Ghost::cut`] from a replay.
#[derive(Clone, Debug)]
pub struct GhostRecorder {
    ghost: Recording,
    /// The game's step at the first sample.
    start: Option<Step>,
    /// Each chosen body, with its path while it exists.
    bodies: BTreeMap<BodyId, Option<OpenPath>>,
}

#[derive(Clone, Debug)]
struct OpenPath {
    path: Path,
    /// The body when it was last seen, which the path may not have yet.
    latest: BodyState,
    latest_step: Step,
}

impl GhostRecorder {
    /// Follows these bodies. They may come and go.
    pub fn new(bodies: impl IntoIterator<Item = impl Into<BodyId>>) -> Self {
        let ghost = Recording { rate: Rate::default(), precision: 0.001, steps: 0, paths: Vec::new() };
        Self { ghost, start: None, bodies: bodies.into_iter().map(|id| (id.into(), None)).collect() }
    }

    /// Sets the length that positions are rounded to, before the first sample. It is 0.001 by default: a
    /// millimetre, in a world of metres.
    #[must_use]
    pub fn precision(mut self, length: f64) -> Self {
        if self.start.is_none() && !length.is_nan() {
            self.ghost.precision = length.clamp(*PRECISIONS.start(), *PRECISIONS.end());
        }
        self
    }

    /// Call this after each frame or step, with the confirmed game. The ghost starts at the first call,
    /// and keeps about thirty samples a second. A step that is not past all the earlier ones is left out.
    pub fn sample<G: Game, B: PhysicsBackend>(&mut self, simulation: &Simulation<G, B>) {
        let is_first = self.start.is_none();
        let step = simulation.step().saturating_sub(*self.start.get_or_insert(simulation.step()));
        if step <= self.ghost.steps && !is_first {
            return;
        }
        (self.ghost.rate, self.ghost.steps) = (simulation.config().rate, step);
        for (id, open) in &mut self.bodies {
            let body = simulation.world().body(*id);
            if let Some(ended) = open.take_if(|open| !body.is_some_and(|body| open.leads_to(&body, &self.ghost))) {
                self.ghost.paths.push(ended.close(step, self.ghost.precision));
            }
            if let Some(body) = body {
                let path = || OpenPath { path: Path::new(*id, body.tag), latest: body, latest_step: step };
                open.get_or_insert_with(path).extend(body, &self.ghost);
            }
        }
    }

    /// The ghost, up to the last sample.
    pub fn finish(self) -> Ghost {
        let Self { mut ghost, bodies, .. } = self;
        ghost.paths.extend(bodies.into_values().flatten().map(|open| open.close(Step::MAX, ghost.precision)));
        ghost.paths.sort_by_key(|path| path.id);
        Ghost(ghost)
    }
}

impl OpenPath {
    /// Whether `body`, at the last step of `ghost`, got there by moving.
    fn leads_to(&self, body: &BodyState, ghost: &Recording) -> bool {
        let seconds = (ghost.steps - self.latest_step) as f64 / f64::from(ghost.rate.get());
        let speed = body.velocity.length().max(self.latest.velocity.length());
        let reach = SPEED_MARGIN * speed * seconds + SHORTEST_JUMP * ghost.precision;
        body.tag == self.path.tag && (body.position - self.latest.position).length() <= reach
    }

    fn extend(&mut self, body: BodyState, ghost: &Recording) {
        (self.latest, self.latest_step) = (body, ghost.steps);
        let interval = Step::from(ghost.rate.get() / SAMPLES_PER_SECOND);
        if self.path.last_step().is_none_or(|last| ghost.steps >= last + interval) {
            self.path.push(ghost.steps, body.pose(), ghost.precision);
        }
    }

    fn close(mut self, until: Step, precision: f64) -> Path {
        if self.path.last_step() != Some(self.latest_step) {
            self.path.push(self.latest_step, self.latest.pose(), precision);
        }
        self.path.until = until;
        self.path
    }
}
