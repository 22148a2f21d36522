//! What a prediction showed just before it was replaced, to find what the replacement has moved.

use lockstep_physics_api::{BodyId, PhysicsBackend, Pose};

use super::branch::Branch;
use super::differences::{Differences, poses_of};
use super::smoothing::Smoother;
use crate::{Game, Simulation};

pub(super) struct Sighting {
    run: u32,
    differences: Differences,
    /// Of those bodies. Any other was as it is in the confirmed world.
    poses: Vec<(BodyId, Pose)>,
}

impl Sighting {
    pub(super) fn of<G: Game, B: PhysicsBackend>(shown: &Branch<G, B>) -> Self {
        let differences = shown.differences().clone();
        Self { run: shown.simulation().run(), poses: differences.poses_in(shown.simulation().world()), differences }
    }

    /// Has `smoother` hide the change to `new`, which is at the same step, and has these `differences`.
    pub(super) fn correct<G: Game, B: PhysicsBackend>(
        mut self,
        (new, differences): (&Simulation<G, B>, &Differences),
        confirmed: &Simulation<G, B>,
        smoother: &mut Smoother,
    ) {
        if new.run() != self.run {
            return smoother.clear();
        }
        if let (Some(old), Some(new)) = (self.differences.bodies(), differences.bodies()) {
            self.poses.extend(poses_of(new.difference(old), confirmed.world()));
            self.poses.sort_by_key(|(id, _)| *id);
        }
        let new_poses: Vec<_> = match self.differences {
            Differences::Anywhere => new.world().poses().collect(),
            Differences::Within { .. } => poses_of(self.poses.iter().map(|(id, _)| id), new.world()).collect(),
        };
        smoother.correct(&self.poses, &new_poses);
    }
}
