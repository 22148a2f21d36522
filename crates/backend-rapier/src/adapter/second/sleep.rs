//! When bodies sleep and wake, where Rapier's own rule would get it wrong.
//!
//! Rapier lets a body sleep once it has been slow for half a second, whatever is moving it.

use std::collections::BTreeSet;

use lockstep_physics_api as api;

use super::super::events::Collector;
use super::super::rapier::parry::bounding_volume::BoundingVolume;
use super::super::rapier::prelude::*;
use super::super::shapes::Shapes;
use super::super::{Edition, Rapier, State, bodies};

/// Slower than this, in metres or radians a second, a body that is being pushed is held fast.
const CREEP: Real = 1e-4;
/// A body that gains more speed than this, in metres a second squared, is being pulled along.
const LEAST_ACCELERATION: Real = 0.005;
/// The cosine of the most that such a body's course changes between two looks. One that trembles turns more.
const STEADY_COURSE: Real = 0.95;
/// Looks for driven bodies in a second: enough to come before any of them could fall asleep.
const LOOKS_PER_SECOND: Real = 5.0;

impl State {
    /// Stops a body at once. The coming step finds out whether it can stay asleep.
    pub(super) fn stop(&mut self, id: api::BodyId) {
        let body = &mut self.bodies[self.handles[&id]];
        if !body.is_fixed() && body.is_enabled() && !body.is_sleeping() {
            body.set_position(*body.position(), false);
            body.sleep();
            self.extension.edits.put_to_sleep.insert(id);
        }
    }

    /// The bodies that were put to sleep, and that no later command woke.
    pub(super) fn still_put_to_sleep(&self) -> Vec<RigidBodyHandle> {
        let mut sleepers = self.handles_of(&self.extension.edits.put_to_sleep);
        sleepers.retain(|handle| self.bodies[*handle].is_sleeping() && !self.bodies[*handle].is_fixed());
        sleepers
    }

    /// An island that has just lost a contact is kept in play until Rapier has split it.
    pub(super) fn wake_those_left_in_play(&mut self, sleepers: &[RigidBodyHandle]) {
        if sleepers.is_empty() {
            return;
        }
        let awake: Vec<_> = self.islands.active_bodies().filter(|handle| self.bodies[*handle].is_sleeping()).collect();
        awake.into_iter().for_each(|handle| self.islands.wake_up(&mut self.bodies, handle, false));
    }

    /// Rapier does not solve a contact that begins between a sleeper and a body that is not dynamic.
    pub(super) fn wake_what_is_approached(&mut self, movers: &[RigidBodyHandle]) {
        let is_driven = |body: &RigidBody| body.is_kinematic() && *body.position() != self.predicted_pose(body);
        let driven = movers.iter().copied().filter(|handle| is_driven(&self.bodies[*handle]));
        let mut sleepers = Vec::new();
        for handle in self.handles_of(&self.extension.edits.placed).into_iter().chain(driven) {
            let body = &self.bodies[handle];
            if !body.is_dynamic() && body.is_enabled() {
                self.find_sleepers_near(body, &mut sleepers);
            }
        }
        sleepers.into_iter().for_each(|handle| self.islands.wake_up(&mut self.bodies, handle, true));
    }

    fn find_sleepers_near(&self, body: &RigidBody, sleepers: &mut Vec<RigidBodyHandle>) {
        let world = self.everything();
        for collider in body.colliders().iter().map(|handle| &self.colliders[*handle]) {
            let bounds_at = |pose: Pose| collider.shape().compute_aabb(&(pose * bodies::pose_on_body(collider)));
            let bounds = bounds_at(*body.position()).merged(&bounds_at(self.predicted_pose(body)));
            let near = world.intersect_aabb_conservative(bounds.loosened(self.parameters.prediction_distance()));
            let can_touch = |other: &Collider| {
                !collider.is_sensor()
                    && !other.is_sensor()
                    && collider.collision_groups().test(other.collision_groups())
            };
            let parents = near.filter(|(_, other)| can_touch(other)).filter_map(|(_, other)| other.parent());
            sleepers
                .extend(parents.filter(|other| self.bodies[*other].is_dynamic() && self.bodies[*other].is_sleeping()));
        }
    }

    fn predicted_pose(&self, body: &RigidBody) -> Pose {
        match body.body_type() {
            RigidBodyType::KinematicVelocityBased if body.is_moving() => {
                body.predict_position_using_velocity(self.parameters.dt)
            }
            _ => *body.next_position(),
        }
    }

    pub(super) fn keep_driven_bodies_awake(&mut self) {
        let period = (self.parameters.inv_dt() / LOOKS_PER_SECOND) as u64;
        if !self.steps.is_multiple_of(period.max(1)) {
            return;
        }
        let is_driven = |handle: &RigidBodyHandle| self.is_speeding_up(*handle) || self.is_driven(*handle);
        let driven: Vec<_> = self.islands.active_bodies().filter(is_driven).collect();
        let awake = self.islands.active_bodies().map(|handle| &self.bodies[handle]);
        let drowsy = awake.filter(|body| body.activation().time_since_can_sleep > 0.0 && self.creeps(body));
        self.extension.drowsy = drowsy.map(|body| (bodies::id_of(body), body.linvel())).collect();
        driven.into_iter().for_each(|handle| self.islands.wake_up(&mut self.bodies, handle, true));
    }

    fn creeps(&self, body: &RigidBody) -> bool {
        body.linvel().length() > CREEP * self.parameters.length_unit || body.angvel().length() > CREEP
    }

    /// As a ball is on a gentle slope, or a post that has begun to topple.
    fn is_speeding_up(&self, handle: RigidBodyHandle) -> bool {
        let body = &self.bodies[handle];
        let Some(before) = self.extension.drowsy.get(&bodies::id_of(body)) else { return false };
        let (speed, old_speed) = (body.linvel().length(), before.length());
        (speed - old_speed) * LOOKS_PER_SECOND > LEAST_ACCELERATION * self.parameters.length_unit
            && body.linvel().dot(*before) > STEADY_COURSE * speed * old_speed
    }

    /// Whether a body is still on its way somewhere, however slowly.
    fn is_driven(&self, handle: RigidBodyHandle) -> bool {
        let body = &self.bodies[handle];
        if !body.is_dynamic() || body.is_sleeping() || !body.is_moving() {
            return false;
        }
        let is_pushed = body.user_force() != Vector::ZERO || body.user_torque() != Vector::ZERO;
        let joints = || self.impulse_joints.attached_joints(handle).map(|(.., joint)| &joint.data);
        let is_loose = !self.is_supported(body) && joints().next().is_none();
        if is_loose
            && (is_pushed
                || self.gravity * body.gravity_scale() * body.mass_properties().effective_inv_mass != Vector::ZERO)
        {
            return true;
        }
        let has_motor = || joints().any(|joint| joint.is_enabled() && !joint.motor_axes.is_empty());
        self.creeps(body) && (is_loose || is_pushed || has_motor() || self.is_under_throttle(bodies::id_of(body)))
    }

    fn is_supported(&self, body: &RigidBody) -> bool {
        let mut pairs = body.colliders().iter().flat_map(|collider| self.narrow_phase.contact_pairs_with(*collider));
        pairs.any(ContactPair::has_any_active_contact) || self.stands_on_wheels(bodies::id_of(body))
    }
}

impl Rapier {
    /// Islands that have been through a step. Rapier rebuilds them in their first, and would then
    /// take a stack that has just been put to sleep for one that is out of play already.
    pub(in super::super) fn used_islands() -> IslandManager {
        let mut empty = Self::with_state(State::default(), Shapes::new(api::Assets::new(), Edition::First));
        empty.run_pipeline(1.0, &Collector::default());
        empty.state.islands
    }

    /// Rapier wakes a body when it is added and when its contacts begin, so those come first. And it
    /// goes on simulating one that is marked asleep in an island with a body that is not.
    pub(super) fn put_to_sleep(&mut self, sleepers: &[RigidBodyHandle], collector: &Collector) {
        if sleepers.is_empty() {
            return;
        }
        sleepers.iter().for_each(|handle| self.state.bodies[*handle].wake_up(true));
        self.take_in_edits(collector);

        let State { islands, bodies, .. } = &mut self.state;
        let is_sleeper: BTreeSet<_> = sleepers.iter().map(|handle| handle.into_raw_parts()).collect();
        let keeps_awake = |handle: &RigidBodyHandle| {
            let body = &bodies[*handle];
            !is_sleeper.contains(&handle.into_raw_parts()) && !body.is_fixed()
        };
        let restless: BTreeSet<_> = islands
            .active_bodies()
            .filter(keeps_awake)
            .map(|handle| islands.persistent_island_of(bodies, handle))
            .collect();
        for handle in sleepers {
            if bodies[*handle].is_enabled() && !restless.contains(&islands.persistent_island_of(bodies, *handle)) {
                bodies[*handle].sleep();
            }
        }
    }
}
