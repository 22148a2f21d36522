//! Which bodies may differ between a copy of a world and the confirmed one.

use std::collections::BTreeSet;

use lockstep_physics_api::{BodyId, PhysicsBackend, Pose};

use crate::{Game, Simulation};

#[derive(Clone)]
pub(super) enum Differences {
    /// Any may, as after a new world, or when nobody is counting.
    Anywhere,
    /// Those that have been awake, commanded, made or removed in either, since they were last alike in this run.
    Within { run: u32, bodies: BTreeSet<BodyId> },
}

impl Differences {
    /// For a copy that has just been made like `confirmed`.
    pub(super) fn since<G: Game, B: PhysicsBackend>(confirmed: &Simulation<G, B>) -> Self {
        Self::Within { run: confirmed.run(), bodies: confirmed.world().awake_bodies().collect() }
    }

    /// Either of the two has taken a step.
    pub(super) fn on_step<G: Game, B: PhysicsBackend>(&mut self, stepped: &Simulation<G, B>) {
        match self {
            Self::Within { run, bodies } if *run == stepped.run() => bodies.extend(stepped.world.touched_bodies()),
            _ => *self = Self::Anywhere,
        }
    }

    pub(super) fn bodies(&self) -> Option<&BTreeSet<BodyId>> {
        match self {
            Self::Anywhere => None,
            Self::Within { bodies, .. } => Some(bodies),
        }
    }

    /// The poses of those bodies in one of the two, in ascending id.
    pub(super) fn poses_in(&self, world: &impl PhysicsBackend) -> Vec<(BodyId, Pose)> {
        match self.bodies() {
            Some(bodies) => poses_of(bodies.iter(), world).collect(),
            None => world.poses().collect(),
        }
    }
}

pub(super) fn poses_of<'a>(
    bodies: impl Iterator<Item = &'a BodyId>,
    world: &impl PhysicsBackend,
) -> impl Iterator<Item = (BodyId, Pose)> {
    bodies.filter_map(|id| Some((*id, world.body(*id)?.pose())))
}
