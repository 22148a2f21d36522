//! What the next step will cost. Only the pairs of colliders can grow faster than the world's description,
//! and counting them all would be a good part of a step, so they are counted among a random sample.

use std::time::Duration;

use lockstep_physics_api as api;

use super::State;
use super::rapier::parry::bounding_volume::{Aabb, BoundingVolume};
use super::rapier::prelude::*;

/// The sample has one collider of each run of this many. A crowd that is costly has ten or more in it.
const SAMPLE_RUN: u64 = 64;
/// A sample with this many pairs may only have chanced on the ground, which touches all, so more are taken.
const MANY_PAIRS: u64 = 10;
const MOST_SAMPLES: u64 = 4;

// Fitted to piles and crowds of boxes; `cargo xtask bench tools` compares them with what is measured.
const NANOS_FOR_A_BODY: u64 = 100;
const NANOS_FOR_A_PAIR: u64 = 500;
/// For a pair or a joint, in each iteration of the solver.
const NANOS_FOR_A_CONSTRAINT: u64 = 150;
const BYTES_FOR_A_COLLIDER: u64 = 1_000;
const BYTES_FOR_A_CONSTRAINT: u64 = 1_500;

/// A collider of the sample.
struct Sampled {
    bounds: Aabb,
    body: RigidBodyHandle,
    is_awake: bool,
}

impl State {
    pub(super) fn estimate_step(&self, seed: u64) -> api::StepCost {
        let mut pairs = u64::MAX;
        for sample in 0..MOST_SAMPLES {
            pairs = pairs.min(count_pairs(&self.sample(seed.wrapping_add(sample))));
            if pairs < MANY_PAIRS {
                break;
            }
        }
        let pairs = pairs * SAMPLE_RUN * SAMPLE_RUN;
        let constraints = pairs + self.impulse_joints.len() as u64;
        let bodies = self.islands.active_bodies().count() as u64;
        let iterations = self.parameters.num_solver_iterations as u64;
        let nanos =
            pairs * NANOS_FOR_A_PAIR + iterations * (bodies * NANOS_FOR_A_BODY + constraints * NANOS_FOR_A_CONSTRAINT);
        let memory = self.colliders.len() as u64 * BYTES_FOR_A_COLLIDER + constraints * BYTES_FOR_A_CONSTRAINT;
        api::StepCost::new(Duration::from_nanos(nanos), memory)
    }

    fn sample(&self, seed: u64) -> Vec<Sampled> {
        // Removed colliders leave holes, so the runs may go on past the count of those that are left.
        let runs = 0..api::limits::MAX_COLLIDERS as u64 / SAMPLE_RUN;
        let indices = runs.map(|run| run * SAMPLE_RUN + scramble(scramble(seed) ^ run) % SAMPLE_RUN);
        let colliders = indices.filter_map(|index| self.colliders.get_unknown_gen(index as u32));
        let colliders = colliders.take(self.colliders.len() / SAMPLE_RUN as usize);
        colliders.filter_map(|(collider, _)| self.sampled(collider)).collect()
    }

    fn sampled(&self, collider: &Collider) -> Option<Sampled> {
        let handle = collider.parent().filter(|_| collider.is_enabled())?;
        let body = self.bodies.get(handle)?;
        // The collider's own position follows a teleport only in the step.
        let bounds = collider.shape().compute_aabb(&(*body.position() * *collider.position_wrt_parent()?));
        let bounds = bounds.loosened(self.parameters.prediction_distance());
        // A body that is made asleep still has its contacts found in its first step.
        let is_new = self.steps == 0 || self.pending.spawned.contains(&super::bodies::id_of(body));
        Some(Sampled { bounds, body: handle, is_awake: is_new || !(body.is_fixed() || body.is_sleeping()) })
    }
}

/// Those whose bounds overlap, which are on two bodies, and of which one or both are awake.
fn count_pairs(sample: &[Sampled]) -> u64 {
    let awake = sample.iter().enumerate().filter(|(_, collider)| collider.is_awake);
    let partners = awake.map(|(index, one)| {
        let others = sample.iter().enumerate().filter(|(other_index, other)| !other.is_awake || *other_index > index);
        others.filter(|(_, other)| other.body != one.body && other.bounds.intersects(&one.bounds)).count() as u64
    });
    partners.sum()
}

fn scramble(number: u64) -> u64 {
    let mut hasher = api::Hasher::new();
    hasher.bytes(&number.to_le_bytes());
    hasher.finish().to_bits().rotate_right(32)
}
