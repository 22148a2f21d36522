//! Keeps fast bodies from passing through each other, where Rapier does not.
//!
//! Rapier sweeps a convex body against fixed ones, and stops it where they meet. After each step
//! this does the same for meshes, cylinders and cones, and for `ccd` bodies against all that moves.
//! Two moving bodies share the rest of the step by their masses, so a car is not held up by a crate.
//! Velocities are left for the next step's contact to change.

use std::collections::BTreeSet;

use super::super::events::Collector;
use super::super::rapier::parry::bounding_volume::Aabb;
use super::super::rapier::parry::partitioning::{Bvh, BvhBuildStrategy};
use super::super::rapier::parry::query::sweep_toi::Sweep;
use super::super::rapier::prelude::*;
use super::super::{State, bodies};
use super::near_miss::is_near_miss;
use super::sweep::{self, Meeting, Moving};

/// The paths of the bodies that moved, by ascending handle. Any other stays where it is.
struct Paths(Vec<(RigidBodyHandle, Sweep)>);

struct Impact {
    colliders: [ColliderHandle; 2],
    meeting: Meeting,
}

impl Paths {
    fn new(paths: impl Iterator<Item = (RigidBodyHandle, Sweep)>) -> Self {
        let mut paths: Vec<_> = paths.filter(|(_, path)| path.final_transform().is_finite()).collect();
        paths.sort_by_key(|(handle, _)| handle.into_raw_parts());
        paths.dedup_by_key(|(handle, _)| *handle);
        Self(paths)
    }

    fn of(&self, handle: RigidBodyHandle, body: &RigidBody) -> Sweep {
        match self.0.binary_search_by_key(&handle.into_raw_parts(), |(handle, _)| handle.into_raw_parts()) {
            Ok(index) => self.0[index].1,
            Err(_) => sweep::path(body, body.position(), body.position()),
        }
    }
}

impl State {
    pub(super) fn poses_of(&self, bodies: &[RigidBodyHandle]) -> Vec<(RigidBodyHandle, Pose)> {
        bodies.iter().map(|handle| (*handle, *self.bodies[*handle].position())).collect()
    }

    /// How much of the `remaining` time to take next: up to the first impact, and a share of the rest.
    pub(super) fn length_of_substep(&self, movers: &[RigidBodyHandle], remaining: Real, parts_left: u32) -> Real {
        if parts_left == 1 {
            return remaining;
        }
        let paths = Paths::new(movers.iter().map(|handle| {
            let body = &self.bodies[*handle];
            let end = match body.body_type() {
                RigidBodyType::KinematicPositionBased => *body.next_position(),
                _ => body.predict_position_using_velocity(remaining),
            };
            (*handle, sweep::path(body, body.position(), &end))
        }));
        let impacts = self.impacts(&paths, true);
        let Some(first) = impacts.iter().find(|impact| !self.has_sensor(impact)) else { return remaining };
        let share = first.meeting.fraction + (1.0 - first.meeting.fraction) / (parts_left * parts_left) as Real;
        let dt = (remaining * share).max(self.parameters.min_ccd_dt);
        if remaining - dt > self.parameters.min_ccd_dt { dt } else { remaining }
    }

    /// Takes back what bodies have moved through each other since they were at `starts`.
    pub(super) fn undo_tunnelling(&mut self, starts: Vec<(RigidBodyHandle, Pose)>, collector: &Collector) {
        if starts.is_empty() {
            return;
        }
        let paths = Paths::new(starts.iter().map(|(handle, start)| {
            let body = &self.bodies[*handle];
            (*handle, sweep::path(body, start, body.position()))
        }));
        let (mut stopped, mut crossings) = (Vec::new(), Vec::new());
        for impact in self.impacts(&paths, false) {
            if !self.has_sensor(&impact) {
                self.stop_at(&impact, &paths, &mut stopped);
            } else if !self.bodies_of(&impact).iter().any(|body| stopped.contains(body)) {
                crossings.push(impact.colliders);
            }
        }
        // One that was stopped short, by us or by Rapier, may have moved too little for Rapier to look again.
        for (handle, path) in &paths.0 {
            let (body, prediction) = (&self.bodies[*handle], self.parameters.prediction_distance());
            let is_held_up = body.linvel().length() * self.parameters.dt > path.c1.distance(path.c2) + prediction;
            if stopped.contains(handle) || (is_held_up && self.extension.swept.contains(&bodies::id_of(body))) {
                self.reconsider_contacts_of(*handle);
            }
        }
        // Rapier itself will report an overlap that there was at the start or is now.
        for [a, b] in crossings {
            let (first, second) = (&self.colliders[a], &self.colliders[b]);
            let pose = first.position().inv_mul(second.position());
            let overlap = self.narrow_phase.query_dispatcher().intersection_test(&pose, first.shape(), second.shape());
            if self.narrow_phase.intersection_pair(a, b) == Some(true) || overlap.is_ok_and(|test| test.intersecting) {
                continue;
            }
            let [first_start, second_start] = [a, b].map(|handle| {
                let body = self.parent_of(handle);
                paths.of(body, &self.bodies[body]).transform_at(0.0) * bodies::pose_on_body(&self.colliders[handle])
            });
            let slop = self.parameters.allowed_linear_error();
            if !is_near_miss([first.shape(), second.shape()], [first_start.inv_mul(&second_start), pose], slop) {
                collector.add_crossing(a, b);
            }
        }
    }

    fn bodies_of(&self, impact: &Impact) -> [RigidBodyHandle; 2] {
        impact.colliders.map(|handle| self.parent_of(handle))
    }

    fn parent_of(&self, collider: ColliderHandle) -> RigidBodyHandle {
        self.colliders[collider].parent().expect("every collider is on a body")
    }

    fn has_sensor(&self, impact: &Impact) -> bool {
        impact.colliders.iter().any(|handle| self.colliders[*handle].is_sensor())
    }

    /// The impacts of fast bodies, earliest first.
    fn impacts(&self, paths: &Paths, with_rapiers_own: bool) -> Vec<Impact> {
        let fast: Vec<(ColliderHandle, Aabb)> =
            paths.0.iter().flat_map(|(body, path)| self.fast_colliders(*body, path)).collect();
        // The world's tree has a fast body only at one end of its path.
        let fast_tree = Bvh::from_iter(BvhBuildStrategy::Binned, fast.iter().map(|(_, bounds)| *bounds).enumerate());
        let (world, mut pairs) = (self.everything(), BTreeSet::new());
        for (ours, bounds) in &fast {
            let others = world.intersect_aabb_conservative(*bounds).map(|(handle, _)| handle);
            for theirs in others.chain(fast_tree.intersect_aabb(bounds).map(|index| fast[index as usize].0)) {
                if self.can_meet(*ours, theirs) && self.needs_sweep(*ours, theirs, with_rapiers_own) {
                    let [ours, theirs] = [*ours, theirs].map(ColliderHandle::into_raw_parts);
                    pairs.insert([ours.min(theirs), ours.max(theirs)]);
                }
            }
        }
        let impact = |pair: [(u32, u32); 2]| {
            let colliders = pair.map(|(index, generation)| ColliderHandle::from_raw_parts(index, generation));
            let paths = colliders.map(|handle| self.parent_of(handle)).map(|body| paths.of(body, &self.bodies[body]));
            Some(Impact { colliders, meeting: self.meeting(colliders, paths)? })
        };
        let mut impacts: Vec<Impact> = pairs.into_iter().filter_map(impact).collect();
        impacts.sort_by(|a, b| a.meeting.fraction.total_cmp(&b.meeting.fraction));
        impacts
    }

    /// Those that move far enough to get past their own middle, with the space that they go through.
    fn fast_colliders(&self, handle: RigidBodyHandle, path: &Sweep) -> impl Iterator<Item = (ColliderHandle, Aabb)> {
        let body = &self.bodies[handle];
        let turn = 2.0 * (path.q2 * path.q1.inverse()).xyz().length();
        let distance = path.c1.distance(path.c2) + turn * body.mass_properties().max_extent();
        let colliders = if distance > self.parameters.prediction_distance() { body.colliders() } else { &[] };
        colliders.iter().filter_map(move |handle| {
            let collider = &self.colliders[*handle];
            let (_, thickness) = sweep::core(collider.shape());
            let bounds =
                (collider.is_enabled() && distance > 0.5 * thickness).then(|| Moving::new(collider, path).bounds());
            bounds.filter(|bounds| bounds.extents().is_finite()).map(|bounds| (*handle, bounds))
        })
    }

    fn can_meet(&self, a: ColliderHandle, b: ColliderHandle) -> bool {
        let (first, second) = (&self.colliders[a], &self.colliders[b]);
        let mut joints = self.impulse_joints.joints_between(self.parent_of(a), self.parent_of(b));
        first.parent() != second.parent()
            && second.is_enabled()
            && first.collision_groups().test(second.collision_groups())
            && (first.is_sensor() || second.is_sensor() || joints.all(|(_, joint)| joint.data.contacts_enabled))
    }

    fn needs_sweep(&self, fast: ColliderHandle, other: ColliderHandle, with_rapiers_own: bool) -> bool {
        let [fast_body, other_body] = [fast, other].map(|handle| &self.bodies[self.parent_of(handle)]);
        if other_body.is_fixed() {
            let is_rapiers = sweep::rapier_sweeps(self.colliders[fast].shape(), self.parameters.prediction_distance())
                && sweep::rapier_sweeps_against(self.colliders[other].shape());
            return fast_body.is_dynamic() && (with_rapiers_own || !is_rapiers);
        }
        (fast_body.is_dynamic() || other_body.is_dynamic())
            && (self.described(fast_body).ccd || self.described(other_body).ccd)
    }

    fn meeting(&self, handles: [ColliderHandle; 2], mut paths: [Sweep; 2]) -> Option<Meeting> {
        let [a, b] = handles.map(|handle| &self.colliders[handle]);
        for (handle, path) in handles.iter().zip(&mut paths) {
            *path = path.shifted(-self.clearance(self.parent_of(*handle)));
        }
        let slop = self.parameters.allowed_linear_error();
        Moving::new(a, &paths[0]).first_meeting(&Moving::new(b, &paths[1]), slop)
    }

    /// The small move that takes a dynamic body clear of what it rests on. Without it, a body that
    /// slides along a floor would run into the edge of each tile or triangle.
    fn clearance(&self, handle: RigidBodyHandle) -> Vector {
        let (body, gap) = (&self.bodies[handle], 1.5 * self.parameters.allowed_linear_error());
        let mut clearance = Vector::ZERO;
        for collider in body.colliders().iter().filter(|_| body.is_dynamic()) {
            for pair in self.narrow_phase.contact_pairs_with(*collider) {
                let Some((manifold, contact)) = pair.find_deepest_contact() else { continue };
                let away = if pair.collider1 == *collider { -manifold.data.normal } else { manifold.data.normal };
                clearance += away * (gap - contact.dist - clearance.dot(away)).max(0.0);
            }
        }
        clearance.clamp_length_max(2.0 * gap)
    }

    /// Puts the two bodies as they were when they met, and moves them on together from there.
    fn stop_at(&mut self, impact: &Impact, paths: &Paths, stopped: &mut Vec<RigidBodyHandle>) {
        let (handles, Meeting { fraction, point }) = (self.bodies_of(impact), impact.meeting);
        let paths = handles.map(|handle| paths.of(handle, &self.bodies[handle]));
        let mobility = handles.map(|handle| match stopped.contains(&handle) {
            true => Vector::ZERO,
            false => self.bodies[handle].mass_properties().effective_inv_mass,
        });
        let remaining = [0, 1].map(|side| match mobility[side] == Vector::ZERO {
            true => {
                let on_body = paths[side].transform_at(fraction).inverse_transform_point(point);
                self.bodies[handles[side]].position() * on_body - point
            }
            false => (paths[side].c2 - paths[side].c1) * (1.0 - fraction),
        });
        let onward = |side: usize| {
            let (path, total) = (&paths[side], mobility[0] + mobility[1]);
            let share = Vector::select(total.cmpgt(Vector::ZERO), mobility[side] / total, Vector::ZERO);
            let center = path.c1.lerp(path.c2, fraction);
            let rotation_at = |time: Real| path.transform_at(time).rotation;
            Sweep {
                local_center: path.local_center,
                c1: center,
                c2: center + remaining[side] + (remaining[1 - side] - remaining[side]) * share,
                q1: rotation_at(fraction),
                q2: rotation_at(1.0 - (1.0 - fraction) * share.max_element()),
            }
        };
        let moved: Vec<_> =
            (0..2).filter(|side| mobility[*side] != Vector::ZERO).map(|side| (handles[side], onward(side))).collect();
        let free = moved.iter().map(|(handle, path)| self.free_share(*handle, path, handles)).fold(1.0, Real::min);
        for (handle, path) in moved {
            self.place(handle, path.transform_at(free));
            stopped.push(handle);
        }
    }

    /// How much of `path` a body can go before it meets something else that it may not pass through.
    fn free_share(&self, handle: RigidBodyHandle, path: &Sweep, pair: [RigidBodyHandle; 2]) -> Real {
        let (world, mut free) = (self.everything(), 1.0);
        for (ours, bounds) in self.fast_colliders(handle, path) {
            for (theirs, other) in world.intersect_aabb_conservative(bounds) {
                let parent = self.parent_of(theirs);
                let is_solid = !self.colliders[ours].is_sensor() && !other.is_sensor();
                if is_solid
                    && !pair.contains(&parent)
                    && self.can_meet(ours, theirs)
                    && self.needs_sweep(ours, theirs, true)
                {
                    let still = Sweep::constant(self.bodies[parent].position(), Vector::ZERO);
                    let [ours, theirs] = [(ours, path.shifted(-self.clearance(handle))), (theirs, still)]
                        .map(|(collider, path)| Moving::new(&self.colliders[collider], &path));
                    let meeting = ours.first_meeting(&theirs, self.parameters.allowed_linear_error());
                    free = meeting.map_or(free, |meeting| meeting.fraction.min(free));
                }
            }
        }
        free
    }

    /// Moves a body, and its colliders with it, so that queries find it there before the next step.
    fn place(&mut self, handle: RigidBodyHandle, pose: Pose) {
        if !pose.is_finite() {
            return;
        }
        self.bodies[handle].set_position(pose, false);
        self.islands.wake_up(&mut self.bodies, handle, true);
        self.move_colliders_with(handle);
    }
}
