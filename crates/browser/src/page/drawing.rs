//! What a renderer reads of a world in every frame, as plain numbers.

use std::collections::BTreeMap;
use std::sync::Arc;

use lockstep_physics_api::{BodyId, BodyKind, BodyState, Checksum, ColliderState, WorldView};

use super::BODY_STRIDE;

/// A body's part of the `Poses` of the TypeScript package.
pub fn pose_numbers(body: BodyState) -> [f64; BODY_STRIDE] {
    let BodyState { id, tag, position: p, rotation: r, velocity: v, .. } = body;
    [id.to_bits() as f64, tag as f64, p.x, p.y, p.z, r.x, r.y, r.z, r.w, v.x, v.y, v.z]
}

/// Tells a renderer which meshes to make again, whether a command, a rollback or a seek has changed them.
#[derive(Default)]
pub struct ColliderRevisions {
    stamp: Option<Checksum>,
    known: BTreeMap<BodyId, (u32, Form)>,
    revisions: Vec<u32>,
    latest: u32,
}

impl ColliderRevisions {
    /// For each body in ascending id, a number that changes when its `Form` does. It looks at the
    /// world only if that has another `stamp`.
    pub fn of(&mut self, world: &dyn WorldView, stamp: Checksum) -> &[u32] {
        if self.stamp.replace(stamp) == Some(stamp) {
            return &self.revisions;
        }
        let mut former = std::mem::take(&mut self.known);
        self.revisions.clear();
        for BodyState { id, .. } in world.bodies() {
            let form =
                Form { kind: world.body_kind(id), is_enabled: world.is_enabled(id), colliders: world.colliders(id) };
            let revision = match former.remove(&id) {
                Some((revision, earlier)) if earlier.is_same(&form) => revision,
                _ => {
                    self.latest = self.latest.wrapping_add(1);
                    self.latest
                }
            };
            self.revisions.push(revision);
            self.known.insert(id, (revision, form));
        }
        &self.revisions
    }
}

/// All that a body's default mesh is made from.
struct Form {
    kind: Option<BodyKind>,
    is_enabled: bool,
    colliders: Vec<ColliderState>,
}

impl Form {
    fn is_same(&self, other: &Self) -> bool {
        // A mesh is slow to compare, and is nearly always the very same one.
        let is_same = |(a, b): (&ColliderState, &ColliderState)| Arc::ptr_eq(&a.desc, &b.desc) || a == b;
        (self.kind, self.is_enabled, self.colliders.len()) == (other.kind, other.is_enabled, other.colliders.len())
            && self.colliders.iter().zip(&other.colliders).all(is_same)
    }
}
