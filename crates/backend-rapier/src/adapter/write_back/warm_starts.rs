//! Rapier's solver starts from the impulses of the step before. After a write-back that step is one that
//! has been taken back, so a blow that is yet to come would push two bodies apart, and one that is under way would be lost.
//!
//! Only the geometry's dispatcher is given a pair's points to change, and it is not told whose they are. It knows
//! them by their shapes and their relative position, which is the source's to the bit. A mesh's impulses are out of its reach.

use std::collections::BTreeMap;

use lockstep_physics_api as api;

use super::super::State;
use super::super::convert::our_number;
use super::super::rapier::prelude::*;

/// The addresses of two shapes, and the bits of the second's position in the first's frame.
type Key = ([usize; 2], [u64; 3]);

/// The source's contact points, for each convex pair with a body that may differ.
#[derive(Default)]
pub(in super::super) struct WarmStarts(BTreeMap<Key, Points>);

#[derive(Default)]
struct Points {
    normals: [Vector; 2],
    points: Vec<Contact>,
}

impl WarmStarts {
    /// Once the bodies of `state` are where the source has them.
    pub(super) fn of(state: &State, source: &State, changed: impl Iterator<Item = api::BodyId> + Clone) -> Self {
        let mut starts = BTreeMap::new();
        for ([a, b], _) in convex_contacts(state, changed.clone()) {
            starts.insert(key_of(a, b), Points::default());
        }
        for ([a, b], manifold) in convex_contacts(source, changed) {
            let (normals, points) = ([manifold.local_n1, manifold.local_n2], manifold.points.clone());
            // Which of the two comes first depends on the order in which a world found them.
            starts.insert(
                key_of(b, a),
                Points { normals: [normals[1], normals[0]], points: points.iter().map(flipped).collect() },
            );
            starts.insert(key_of(a, b), Points { normals, points });
        }
        Self(starts)
    }

    /// Puts the source's points in a pair's manifolds, before they are brought up to date.
    pub(in super::super) fn restore(&self, pose: &Pose, shapes: [&dyn Shape; 2], manifolds: &mut Vec<ContactManifold>) {
        let Some(theirs) = self.0.get(&key(shapes, pose)) else { return };
        manifolds.resize_with(1, ContactManifold::new);
        [manifolds[0].local_n1, manifolds[0].local_n2] = theirs.normals;
        manifolds[0].points.clone_from(&theirs.points);
    }
}

fn convex_contacts(
    state: &State,
    bodies: impl Iterator<Item = api::BodyId>,
) -> impl Iterator<Item = ([&Collider; 2], &ContactManifold)> {
    let movable = bodies.filter_map(|id| state.body(id)).filter(|body| !body.is_fixed());
    let pairs =
        movable.flat_map(RigidBody::colliders).flat_map(|handle| state.narrow_phase.contact_pairs_with(*handle));
    pairs.filter_map(|pair| {
        let colliders = [state.colliders.get(pair.collider1)?, state.colliders.get(pair.collider2)?];
        let manifold = pair.manifolds().first().filter(|manifold| !manifold.points.is_empty())?;
        colliders.iter().all(|collider| collider.shape().is_convex()).then_some((colliders, manifold))
    })
}

fn key_of(a: &Collider, b: &Collider) -> Key {
    key([a.shape(), b.shape()], &a.position().inv_mul(b.position()))
}

fn key(shapes: [&dyn Shape; 2], pose: &Pose) -> Key {
    (
        shapes.map(|shape| std::ptr::from_ref(shape).addr()),
        pose.translation.to_array().map(|part| our_number(part).to_bits()),
    )
}

fn flipped(point: &Contact) -> Contact {
    let data = ContactData { warmstart_tangent_world: -point.data.warmstart_tangent_world, ..point.data };
    Contact { data, ..Contact::flipped(point.local_p1, point.local_p2, point.fid1, point.fid2, point.dist, true) }
}
