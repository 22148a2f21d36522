//! The adapter. This source is compiled once for each precision, and serves every edition.

mod bodies;
mod character;
mod commands;
mod convert;
mod estimate;
mod events;
mod inertia;
mod joint_readings;
mod joints;
mod mass;
mod queries;
mod readings;
mod second;
mod shapes;
mod snapshot;
mod terrain;
mod write_back;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::OnceLock;

use lockstep_physics_api as api;
use rapier::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Eigen, rapier};

/// A world on Rapier.
pub struct Rapier {
    state: State,
    shapes: shapes::Shapes,
    pipeline: PhysicsPipeline,
    ccd_solver: CCDSolver,
}

/// An edition of the physics, by its number.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Edition {
    #[default]
    First = 1,
    Second = 2,
}

impl Edition {
    fn numbered(number: u32) -> Option<Self> {
        [Self::First, Self::Second].into_iter().find(|edition| *edition as u32 == number)
    }
}

/// All that a copy or a snapshot holds.
// Stored in snapshots: the fields that are not skipped are frozen.
#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    steps: u64,
    gravity: Vector,
    parameters: IntegrationParameters,
    islands: IslandManager,
    broad_phase: BroadPhaseBvh,
    narrow_phase: NarrowPhase,
    bodies: RigidBodySet,
    colliders: ColliderSet,
    impulse_joints: ImpulseJointSet,
    // These two are always empty, and their serde code would only swell a page's wasm.
    #[serde(skip)]
    multibody_joints: MultibodyJointSet,
    #[serde(skip)]
    soft_bodies: SoftBodySet,
    handles: BTreeMap<api::BodyId, RigidBodyHandle>,
    joints: BTreeMap<api::JointId, joints::Joint>,
    pending: Pending,
    // A snapshot has these in its version, and in a part of its own.
    #[serde(skip)]
    edition: Edition,
    #[serde(skip)]
    extension: second::Extension,
    /// Only a predicted world has one, and nothing stores that.
    #[serde(skip)]
    aftermath: Option<write_back::Aftermath>,
}

/// What has changed since the last step.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Pending {
    anything: bool,
    /// Rapier leaves these edits out of its own serialised form.
    joints: bool,
    /// A new collider may take the place of a removed one in the tree that queries search.
    spawned: BTreeSet<api::BodyId>,
    /// The coming step's events still name these, by the parts of their handles.
    removed: BTreeMap<(u32, u32), events::Named>,
}

impl Rapier {
    fn with_state(mut state: State, shapes: shapes::Shapes) -> Self {
        state.narrow_phase.set_query_dispatcher(terrain::Dispatcher::new(state.edition));
        // A pipeline and a solver index the bodies of the world that they last stepped.
        Self { state, shapes, pipeline: PhysicsPipeline::new(), ccd_solver: CCDSolver::new() }
    }

    fn run_pipeline(&mut self, dt: Real, collector: &events::Collector) {
        let state = &mut self.state;
        if let Some(aftermath) = &mut state.aftermath {
            aftermath.before_step(&mut state.bodies);
        }
        self.pipeline.step(
            state.gravity,
            &IntegrationParameters { dt, ..state.parameters },
            &mut state.islands,
            &mut state.broad_phase,
            &mut state.narrow_phase,
            &mut state.bodies,
            &mut state.colliders,
            &mut state.impulse_joints,
            &mut state.multibody_joints,
            &mut state.soft_bodies,
            &mut self.ccd_solver,
            &(),
            collector,
        );
        collector.add_overflows(state, &self.pipeline);
    }

    fn finish_step(&mut self, collector: events::Collector, events: &mut Vec<api::Event>) {
        self.state.steps += 1;
        if let Some(aftermath) = self.state.aftermath.take() {
            self.state.aftermath = aftermath.after_step(&mut self.state, &collector);
        }
        collector.report(&self.state, events);
        if self.state.pending.anything {
            self.state.pending = Pending::default();
        }
    }
}

impl api::PhysicsBackend for Rapier {
    fn identity() -> &'static api::Identity {
        static IDENTITY: OnceLock<api::Identity> = OnceLock::new();
        IDENTITY.get_or_init(|| {
            let precision = if size_of::<Real>() == 4 { api::Precision::F32 } else { api::Precision::F64 };
            // Any crate in the build may have switched the flavour, so our own features cannot tell.
            let map = std::any::type_name::<rapier::parry::utils::hashmap::HashMap<u8, u8>>();
            let canary = crate::canary::checksum::<Self>();
            api::Identity::new("rapier", rapier::VERSION, precision, map.contains("IndexMap"), canary)
        })
    }

    fn identity_in(edition: u32) -> Option<&'static api::Identity> {
        static SECOND: OnceLock<api::Identity> = OnceLock::new();
        Some(match Edition::numbered(edition)? {
            Edition::First => Self::identity(),
            Edition::Second => SECOND.get_or_init(|| {
                let mut identity = Self::identity().clone();
                (identity.revision, identity.canary) = (edition, crate::canary::second_checksum::<Self>());
                identity
            }),
        })
    }

    fn build(desc: &api::WorldDesc, rate: api::Rate, assets: &api::Assets) -> Result<Self, api::PhysicsError> {
        desc.validate()?;
        let edition = Edition::numbered(desc.edition).ok_or_else(|| convert::unsupported("this edition"))?;
        let parameters = IntegrationParameters {
            dt: 1.0 / rate.get() as Real,
            length_unit: desc.length_unit as Real,
            num_solver_iterations: desc.solver_iterations as usize,
            max_ccd_substeps: desc.ccd_substeps as usize,
            ..IntegrationParameters::default()
        };
        let mut state = State { gravity: convert::vector(desc.gravity), parameters, edition, ..State::default() };
        if edition == Edition::Second {
            state.islands = Self::used_islands();
            state.extension.ccd_substeps = desc.ccd_substeps;
            state.parameters.max_ccd_substeps = parameters.max_ccd_substeps.min(1);
        }
        let mut world = Self::with_state(state, shapes::Shapes::new(assets.clone(), edition));
        world.state.pending.anything = true;
        desc.populate(&mut world, Self::spawn, |world, joint| world.state.add_joint(joint))?;
        Ok(world)
    }

    fn apply(&mut self, command: &api::Command) -> Result<(), api::PhysicsError> {
        command.require_edition(self.state.edition as u32)?;
        command.validate()?;
        match self.state.edition {
            Edition::First => self.run_command(command)?,
            Edition::Second => self.run_command_in_second_edition(command)?,
        }
        self.state.pending.anything = true;
        Ok(())
    }

    fn step(&mut self, events: &mut Vec<api::Event>) {
        match self.state.edition {
            Edition::First => {
                let collector = events::Collector::default();
                self.run_pipeline(self.state.parameters.dt, &collector);
                self.finish_step(collector, events);
            }
            Edition::Second => self.step_in_second_edition(events),
        }
    }

    fn poses(&self) -> impl Iterator<Item = (api::BodyId, api::Pose)> {
        let State { handles, bodies, .. } = &self.state;
        handles.iter().map(|(id, handle)| (*id, convert::our_pose(bodies[*handle].position())))
    }

    fn snapshot(&self) -> Result<api::Snapshot, api::SnapshotError> {
        snapshot::write(self)
    }

    fn restore(&mut self, snapshot: &api::Snapshot) -> Result<(), api::SnapshotError> {
        *self = snapshot::read(snapshot, &self.shapes)?;
        Ok(())
    }

    fn awake_bodies(&self) -> impl Iterator<Item = api::BodyId> {
        self.state.islands.active_bodies().map(|handle| bodies::id_of(&self.state.bodies[handle]))
    }

    fn write_back(&mut self, source: &Self, changed: &BTreeSet<api::BodyId>) -> bool {
        write_back::write_back(self, source, changed)
    }

    fn estimate_step(&self, seed: u64) -> api::StepCost {
        self.state.estimate_step(seed)
    }

    fn start_snapshot(&self) -> api::PendingSnapshot {
        snapshot::start_writing(self)
    }
}

impl Clone for Rapier {
    fn clone(&self) -> Self {
        Self::with_state(self.state.clone(), self.shapes.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        // Rapier's types cannot copy into their own buffers. Contacts are most of a world, and if
        // they are freed first, the copy gets memory that is still in the cache.
        self.state.narrow_phase = NarrowPhase::default();
        *self = source.clone();
    }
}

impl fmt::Debug for Rapier {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let State { steps, handles, .. } = &self.state;
        f.debug_struct("Rapier").field("steps", steps).field("bodies", &handles.len()).finish_non_exhaustive()
    }
}
