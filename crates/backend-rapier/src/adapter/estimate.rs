//! What the next step will cost. Only the pairs of colliders can grow faster than the world's description.
//! Rapier knows those of the last step. A crowd that has formed since is found in a random sample, as
//! counting every pair would be a good part of a step.

use std::time::Duration;

use lockstep_physics_api as api;

use super::State;
use super::rapier::parry::bounding_volume::{Aabb, BoundingVolume};
use super::rapier::prelude::*;

/// The sample has one collider in this many: two from each run of twice as many, so that neighbours can both be in it.
const THINNING: u64 = 64;
/// Fewer pairs than this in a sample say nothing.
const MANY_PAIRS: u64 = 10;
/// One sample may only have chanced on the ground, which touches all, so the least of this many counts.
const SAMPLES: u64 = 4;
/// A collider with this many partners in a sample has hundreds, so they lie within each other, as no pile's do.
const CROWD: u64 = 4;

/// What one of a kind costs. These are fitted to boxes, and `cargo xtask bench tools` compares them with what is measured.
struct Price {
    nanos: u64,
    /// For each iteration of the solver.
    solver_nanos: u64,
    bytes: u64,
}

const AWAKE_BODY: Price = Price { nanos: 0, solver_nanos: 100, bytes: 0 };
const COLLIDER: Price = Price { nanos: 0, solver_nanos: 0, bytes: 1_000 };
const JOINT: Price = Price { nanos: 0, solver_nanos: 150, bytes: 1_500 };
const PAIR: Price = Price { nanos: 40, solver_nanos: 25, bytes: 1_500 };
/// On top of [`PAIR`].
const CROWDED_PAIR: Price = Price { nanos: 6_000, solver_nanos: 1_000, bytes: 3_500 };

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Pairs {
    all: u64,
    crowded: u64,
}

/// A collider of the sample.
struct Sampled {
    bounds: Aabb,
    body: RigidBodyHandle,
    is_awake: bool,
}

impl State {
    pub(super) fn estimate_step(&self, seed: u64) -> api::StepCost {
        let bodies = self.islands.active_bodies().count() as u64;
        let known_pairs = self.narrow_phase.contact_graph().raw_graph().raw_edges().len() as u64;
        let awake_pairs = known_pairs * bodies / self.bodies.len().max(1) as u64;
        let sampled = self.sampled_pairs(seed).unwrap_or_default();
        let items = [
            (bodies, AWAKE_BODY),
            (self.colliders.len() as u64, COLLIDER),
            (self.impulse_joints.len() as u64, JOINT),
            (awake_pairs.max(sampled.all * THINNING * THINNING), PAIR),
            (sampled.crowded * THINNING * THINNING, CROWDED_PAIR),
        ];
        let iterations = self.parameters.num_solver_iterations as u64;
        let nanos = items.iter().map(|(count, price)| count * (price.nanos + iterations * price.solver_nanos)).sum();
        api::StepCost::new(Duration::from_nanos(nanos), items.iter().map(|(count, price)| count * price.bytes).sum())
    }

    fn sampled_pairs(&self, seed: u64) -> Option<Pairs> {
        let counts = (0..SAMPLES).map(|sample| count_pairs(&self.sample(scramble(seed.wrapping_add(sample)))));
        let counts: Option<Vec<_>> = counts.map(|pairs| (pairs.all >= MANY_PAIRS).then_some(pairs)).collect();
        counts?.into_iter().min()
    }

    fn sample(&self, seed: u64) -> Vec<Sampled> {
        let (run_length, count) = (2 * THINNING, self.colliders.len() as u64);
        let mut found = Vec::new();
        for start in (0..api::limits::MAX_COLLIDERS as u64).step_by(run_length as usize) {
            // Removed colliders leave holes, so the runs may go on past the count of those that are left.
            if start >= count && found.len() as u64 >= count / run_length * 2 {
                break;
            }
            let indices = [0, 1].map(|pick| start + scramble(seed ^ (start + pick)) % run_length);
            found.extend(indices.into_iter().filter_map(|index| self.colliders.get_unknown_gen(index as u32)));
        }
        found.into_iter().filter_map(|(collider, _)| self.sampled(collider)).collect()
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
fn count_pairs(sample: &[Sampled]) -> Pairs {
    let awake = sample.iter().enumerate().filter(|(_, collider)| collider.is_awake);
    let partners = awake.map(|(index, one)| {
        let others = sample.iter().enumerate().filter(|(other_index, other)| !other.is_awake || *other_index > index);
        others.filter(|(_, other)| other.body != one.body && other.bounds.intersects(&one.bounds)).count() as u64
    });
    partners.fold(Pairs::default(), |Pairs { all, crowded }, partners| Pairs {
        all: all + partners,
        crowded: crowded + if partners >= CROWD { partners } else { 0 },
    })
}

fn scramble(number: u64) -> u64 {
    let mut hasher = api::Hasher::new();
    hasher.bytes(&number.to_le_bytes());
    hasher.finish().to_bits().rotate_right(32)
}
