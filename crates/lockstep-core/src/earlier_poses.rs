//! Where every body was before the last step, for drawing between steps.

use lockstep_physics_api::{BodyId, PhysicsBackend, Pose};

/// Most of a large world is still, so it takes again only the poses that may have changed.
#[derive(Clone, Default)]
pub(crate) struct EarlierPoses {
    /// In ascending id.
    poses: Vec<(BodyId, Pose)>,
    /// The bodies that may have changed since, some of them twice, unless that is too many to count.
    changed: Option<Vec<BodyId>>,
    /// Whether they are from just before the last step, with no edit since.
    is_current: bool,
}

impl EarlierPoses {
    /// Every body's, or none if there is nothing to blend.
    pub(crate) fn get(&self) -> &[(BodyId, Pose)] {
        if self.is_current { &self.poses } else { &[] }
    }

    /// The world has moved on.
    pub(crate) fn expire(&mut self) {
        self.is_current = false;
    }

    /// Any body may have changed.
    pub(crate) fn forget(&mut self) {
        (self.changed, self.is_current) = (None, false);
    }

    /// These bodies may have.
    pub(crate) fn note(&mut self, bodies: impl Iterator<Item = BodyId>) {
        // Looking one up costs about as much as reading four in a row.
        let most = self.poses.len() / 4;
        if let Some(changed) = &mut self.changed {
            changed.extend(bodies.take(most + 1));
        }
        self.changed.take_if(|changed| changed.len() > most);
    }

    /// Takes the poses of a world that is about to step.
    pub(crate) fn take_from(&mut self, world: &impl PhysicsBackend) {
        let mut changed = self.changed.take();
        if !changed.as_mut().is_some_and(|changed| self.update(changed, world)) {
            self.poses.clear();
            self.poses.extend(world.poses());
        }
        (self.changed, self.is_current) = (Some(Vec::new()), true);
        self.note(world.awake_bodies());
    }

    /// It fails if a body has come or gone.
    fn update(&mut self, changed: &mut Vec<BodyId>, world: &impl PhysicsBackend) -> bool {
        changed.sort_unstable();
        changed.dedup();
        changed.iter().all(|id| match (self.poses.binary_search_by_key(id, |(id, _)| *id), world.body(*id)) {
            (Ok(index), Some(body)) => {
                self.poses[index].1 = body.pose();
                true
            }
            (found, body) => found.is_err() && body.is_none(),
        })
    }
}
