//! Edition 2: its state, and its step. Each module here mends one kind of fault or adds one feature.
//!
//! The rest of the adapter serves both editions, and asks [`State::edition`] where they differ.

mod commands;
pub(super) mod cropping;
mod description;
pub(super) mod geometry;
pub(super) mod near_miss;
mod sleep;
mod springs;
mod sweep;
mod tunnelling;
mod tyres;
mod vehicle;
mod weight;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use lockstep_physics_api as api;
use serde::{Deserialize, Serialize};

pub(super) use self::description::Description;
use super::events::{self, Collector};
use super::rapier::prelude::*;
use super::{Rapier, State};

/// What edition 2 keeps beside Rapier's own state. In edition 1 it stays empty.
// Stored in snapshots of version 2.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Extension {
    /// Ours to take, as Rapier's own would move a kinematic target all the way in the first.
    pub(super) ccd_substeps: u32,
    /// Copies of a world share it until one of them changes it.
    descriptions: Arc<BTreeMap<api::BodyId, Arc<Description>>>,
    /// The bodies that Rapier's sweeps are not enough for.
    swept: BTreeSet<api::BodyId>,
    /// The joints with an angular spring that may be over half a turn from its target.
    far_springs: BTreeSet<api::JointId>,
    /// The velocities of the bodies that were on their way to sleep when they were last looked at.
    drowsy: BTreeMap<api::BodyId, Vector>,
    vehicles: BTreeMap<api::BodyId, vehicle::Vehicle>,
    edits: Edits,
}

/// What commands have left for the coming step to do.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Edits {
    /// They may be about to move, though Rapier does not count them as awake yet.
    commanded: BTreeSet<api::BodyId>,
    /// They may have come up against sleeping bodies.
    placed: BTreeSet<api::BodyId>,
    put_to_sleep: BTreeSet<api::BodyId>,
    made_fixed: BTreeSet<api::BodyId>,
    /// Rapier will end and begin their contacts, though nothing has parted.
    renewed: BTreeSet<api::BodyId>,
    /// Colliders that queries cannot find yet, by the parts of their handles.
    added_colliders: BTreeSet<(u32, u32)>,
    pushes: BTreeMap<api::BodyId, Push>,
}

/// A force at the centre of mass, and a torque.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Push {
    force: Vector,
    torque: Vector,
}

impl Push {
    fn add_at(&mut self, body: &RigidBody, force: Vector, point: Vector) {
        self.force += force;
        self.torque += (point - body.center_of_mass()).cross(force);
    }

    fn standing_on(body: &RigidBody) -> Self {
        Self { force: body.user_force(), torque: body.user_torque() }
    }

    fn add_to(self, body: &mut RigidBody) {
        body.add_force(self.force, false);
        body.add_torque(self.torque, false);
    }
}

impl Extension {
    pub(super) fn hides_from_queries(&self, handle: ColliderHandle, collider: &Collider) -> bool {
        !collider.is_enabled() || self.edits.added_colliders.contains(&handle.into_raw_parts())
    }

    /// Becomes `source`, which differs in no description but those of `changed`. Neither has any edits.
    pub(super) fn write_back(&mut self, source: &Self, changed: &BTreeSet<api::BodyId>) {
        for id in changed {
            let (ours, theirs) = (self.descriptions.get(id), source.descriptions.get(id));
            if ours.map(Arc::as_ptr) != theirs.map(Arc::as_ptr) {
                let descriptions = Arc::make_mut(&mut self.descriptions);
                descriptions.remove(id);
                descriptions.extend(theirs.map(|description| (*id, Arc::clone(description))));
            }
            if source.swept.contains(id) {
                self.swept.insert(*id);
            } else {
                self.swept.remove(id);
            }
        }
        self.far_springs.clone_from(&source.far_springs);
        self.drowsy.clone_from(&source.drowsy);
        self.vehicles.clone_from(&source.vehicles);
    }
}

impl Rapier {
    pub(super) fn step_in_second_edition(&mut self, events: &mut Vec<api::Event>) {
        let collector = Collector::without_near_misses(self.state.parameters.allowed_linear_error());
        if api::WorldView::is_asleep(self) {
            self.run_pipeline(self.state.parameters.dt, &collector);
            return self.finish_step(collector, events);
        }
        let state = &mut self.state;
        let sleepers = state.still_put_to_sleep();
        let movers = state.movers();
        state.wake_what_is_approached(&movers);
        state.keep_driven_bodies_awake();
        state.aim_far_springs();
        state.drive_vehicles();
        let standing = state.add_pushes();

        self.take_substeps(&movers, &sleepers, &collector);

        let state = &mut self.state;
        state.restore_forces(standing);
        state.wake_those_left_in_play(&sleepers);
        let renewed = std::mem::take(&mut state.extension.edits).renewed;
        let first = events.len();
        self.finish_step(collector, events);
        events::drop_renewals(events, first, &renewed);
    }

    /// Takes the step, in parts that end soon after each impact if the world allows them.
    fn take_substeps(&mut self, movers: &[RigidBodyHandle], sleepers: &[RigidBodyHandle], collector: &Collector) {
        let substeps = self.state.extension.ccd_substeps;
        let is_swept = substeps > 0 && !self.state.extension.swept.is_empty();
        let targets = if substeps > 1 { self.state.targets_of(movers) } else { Vec::new() };
        let (mut remaining, mut parts_left) = (self.state.parameters.dt, substeps.max(1));
        let mut movers = std::borrow::Cow::Borrowed(movers);
        loop {
            let dt = self.state.length_of_substep(&movers, remaining, parts_left);
            self.state.aim_part_way(&targets, dt / remaining);
            let starts = if is_swept { self.state.poses_of(&movers) } else { Vec::new() };
            if parts_left == substeps.max(1) {
                // From here until a step of some length, Rapier may have the tree of colliders out to tidy it.
                self.retire_bodies_made_fixed(collector);
                self.put_to_sleep(sleepers, collector);
            }
            self.run_pipeline(dt, collector);
            self.state.undo_tunnelling(starts, collector);
            if dt == remaining {
                return;
            }
            (remaining, parts_left) = (remaining - dt, parts_left - 1);
            self.state.aim_part_way(&targets, 1.0);
            movers = self.state.movers().into();
        }
    }

    /// Lets Rapier take in the edits and find contacts, with no time passing.
    fn take_in_edits(&mut self, collector: &Collector) {
        self.run_pipeline(0.0, collector);
    }

    /// Rapier counts a body that it has once stepped as awake for good when it becomes fixed,
    /// unless it is out of play for a moment.
    fn retire_bodies_made_fixed(&mut self, collector: &Collector) {
        let state = &mut self.state;
        let mut handles = state.handles_of(&state.extension.edits.made_fixed);
        handles.retain(|handle| state.bodies[*handle].is_fixed() && state.bodies[*handle].is_enabled());
        if !handles.is_empty() {
            handles.iter().for_each(|handle| self.state.bodies[*handle].set_enabled(false));
            self.take_in_edits(collector);
            handles.iter().for_each(|handle| self.state.bodies[*handle].set_enabled(true));
        }
    }
}

impl State {
    fn handles_of(&self, ids: &BTreeSet<api::BodyId>) -> Vec<RigidBodyHandle> {
        ids.iter().filter_map(|id| self.handles.get(id).copied()).collect()
    }

    /// Every body that is known to be free to move in the coming step. Some may be there twice.
    fn movers(&self) -> Vec<RigidBodyHandle> {
        let mut movers = self.handles_of(&self.extension.edits.commanded);
        movers.retain(|handle| !self.bodies[*handle].is_fixed() && self.bodies[*handle].is_enabled());
        movers.extend(self.islands.active_bodies());
        movers
    }

    fn targets_of(&self, movers: &[RigidBodyHandle]) -> Vec<(RigidBodyHandle, Pose)> {
        let target = |handle: &RigidBodyHandle| {
            let body = &self.bodies[*handle];
            let is_aimed =
                body.body_type() == RigidBodyType::KinematicPositionBased && body.next_position() != body.position();
            is_aimed.then(|| (*handle, *body.next_position()))
        };
        movers.iter().filter_map(target).collect()
    }

    /// Sends each kinematic target this `share` of the way that it has left to go.
    fn aim_part_way(&mut self, targets: &[(RigidBodyHandle, Pose)], share: Real) {
        for (handle, target) in targets {
            let body = &mut self.bodies[*handle];
            let on_the_way = sweep::path(body, body.position(), target).transform_at(share);
            body.set_next_kinematic_position(if share == 1.0 { *target } else { on_the_way });
        }
    }

    /// Adds the forces of this step alone, and gives the standing forces that they were added to.
    fn add_pushes(&mut self) -> Vec<(RigidBodyHandle, Push)> {
        let mut standing = Vec::new();
        for (id, push) in &self.extension.edits.pushes {
            let body = &mut self.bodies[self.handles[id]];
            if body.is_dynamic() {
                standing.push((self.handles[id], Push::standing_on(body)));
                push.add_to(body);
            }
        }
        standing
    }

    fn restore_forces(&mut self, standing: Vec<(RigidBodyHandle, Push)>) {
        for (handle, push) in standing {
            let body = &mut self.bodies[handle];
            body.reset_forces(false);
            body.reset_torques(false);
            push.add_to(body);
        }
    }

    /// Makes Rapier ask again whether a joint's bodies collide.
    pub(super) fn reconsider_contacts_between(&mut self, joint: &api::JointDesc) {
        let [a, b] = joint.bodies.map(|id| self.handles[&id]);
        // Doing this to a floor would wake all that is on it.
        self.reconsider_contacts_of(if self.bodies[a].is_dynamic() { a } else { b });
    }

    /// Rapier keeps what it found for a pair that has hardly moved, unless a collider's groups have been set.
    fn reconsider_contacts_of(&mut self, body: RigidBodyHandle) {
        for handle in self.bodies[body].colliders() {
            let collider = &mut self.colliders[*handle];
            let groups = collider.collision_groups();
            collider.set_collision_groups(groups.with_filter(Group::from_bits_retain(!groups.filter.bits())));
            collider.set_collision_groups(groups);
        }
    }
}
