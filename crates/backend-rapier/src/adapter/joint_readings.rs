//! Reads a joint's position and its impulse back.
//!
//! Rapier makes a joint's rows independent of each other before it solves them, and stores the
//! impulse of each changed row. Those are not the impulses along the joint's axes: a beam's weight
//! would show as no torque at its root. So the rows are changed here in the same way, and added up.

use std::sync::Arc;

use lockstep_physics_api as api;

use super::joints::{self, Joint};
use super::rapier::prelude::*;
use super::rapier::utils::RotationOps;
use super::{State, convert};

/// One constraint: its direction, its arms on the two bodies, and the impulse that it gave the first.
#[derive(Clone, Copy)]
struct Row {
    linear: Vector,
    angular: [Vector; 2],
    impulse: Real,
}

impl State {
    pub(super) fn joint_state(&self, joint: &Joint) -> api::JointState {
        let frames = self.frames(joint);
        let (mut linear, mut angular) = (Vector::ZERO, Vector::ZERO);
        for part in joint.handles.iter().filter_map(|handle| self.impulse_joints.get(*handle)) {
            let arm = frames[1].translation - self.bodies[part.body2()].center_of_mass();
            for row in self.rows(part).into_iter().filter(|_| part.data.is_enabled()) {
                linear -= row.linear * row.impulse;
                angular -= (row.angular[1] - arm.cross(row.linear)) * row.impulse;
            }
        }
        // Rapier keeps the impulse of its last iteration, which is one part of the step.
        let for_step = |impulse: Vector| {
            convert::our_vector(frames[0].rotation.inverse() * impulse * self.parameters.num_solver_iterations as Real)
        };
        state_of(joint, frames, [linear, angular].map(for_step))
    }

    /// Its state, without its impulse.
    pub(super) fn joint_position(&self, joint: &Joint) -> api::JointState {
        state_of(joint, self.frames(joint), [api::Vec3::ZERO; 2])
    }

    fn frames(&self, joint: &Joint) -> [Pose; 2] {
        let local = joints::with_frames(&joint.desc).expect("this joint was made before");
        let [a, b] = joint.desc.bodies.map(|id| *self.bodies[self.handles[&id]].position());
        [a * local.local_frame1, b * local.local_frame2]
    }

    fn rows(&self, joint: &ImpulseJoint) -> Vec<Row> {
        let (data, bodies) = (&joint.data, [&self.bodies[joint.body1()], &self.bodies[joint.body2()]]);
        let frames = [bodies[0].position() * data.local_frame1, bodies[1].position() * data.local_frame2];
        let (basis, offset) = (Matrix::from_quat(frames[0].rotation), frames[1].translation - frames[0].translation);
        let along = |direction: Vector, impulse: Real| {
            let angular = bodies.map(|body| (frames[1].translation - body.center_of_mass()).cross(direction));
            Row { linear: direction, angular, impulse }
        };
        let about = |direction: Vector, impulse: Real| Row { linear: Vector::ZERO, angular: [direction; 2], impulse };
        let has = |mask: JointAxesMask, axis: usize| mask.bits() & (1 << axis) != 0;
        let on_free_axis = |axis: usize, impulse: Real| match axis {
            0..3 if has(data.coupled_axes, axis) => along(offset.normalize_or_zero(), impulse),
            0..3 => along(basis.col(axis), impulse),
            _ => about(basis.col(axis - 3), impulse),
        };
        let sign = frames[0].rotation.dot(frames[1].rotation).signum();
        let lock_basis = frames[0].rotation.diff_conj1_2_tr(&frames[1].rotation) * sign;
        // The angular axes come first, as they do in Rapier.
        let axes = |mask: JointAxesMask| [3, 4, 5, 0, 1, 2].into_iter().filter(move |axis| has(mask, *axis));

        let locks = axes(data.locked_axes).map(|axis| match axis {
            0..3 => along(basis.col(axis), joint.impulses[axis]),
            _ => about(lock_basis.col(axis - 3), joint.impulses[axis]),
        });
        let limits = axes(data.limit_axes - data.locked_axes).map(|axis| on_free_axis(axis, data.limits[axis].impulse));
        let mut rows: Vec<Row> = locks.chain(limits).collect();
        make_independent(&mut rows, data.locked_axes.bits().count_ones() as usize, bodies);
        rows.extend(axes(data.motor_axes - data.locked_axes).map(|axis| on_free_axis(axis, data.motors[axis].impulse)));
        rows
    }
}

fn state_of(joint: &Joint, frames: [Pose; 2], impulses: [api::Vec3; 2]) -> api::JointState {
    let ours =
        |frame: Pose| api::Pose::new(convert::our_vector(frame.translation), convert::our_rotation(frame.rotation));
    api::JointState::new(Arc::clone(&joint.desc), frames.map(ours), impulses)
}

/// Takes each of the first `locks` rows out of all that follow it, by Gram-Schmidt.
fn make_independent(rows: &mut [Row], locks: usize, bodies: [&RigidBody; 2]) {
    let [a, b] = bodies.map(RigidBody::mass_properties);
    let product = |one: &Row, other: &Row| {
        one.linear.dot(other.linear * (a.effective_inv_mass + b.effective_inv_mass))
            + one.angular[0].dot(a.effective_world_inv_inertia * other.angular[0])
            + one.angular[1].dot(b.effective_world_inv_inertia * other.angular[1])
    };
    for index in 0..locks {
        let (lock, size) = (rows[index], product(&rows[index], &rows[index]));
        for row in rows[index + 1..].iter_mut().filter(|_| size > 0.0) {
            let share = product(row, &lock) / size;
            row.linear -= lock.linear * share;
            row.angular = [0, 1].map(|side| row.angular[side] - lock.angular[side] * share);
        }
    }
}
