//! Angular springs that go the way that their limit allows.
//!
//! Rapier's take the shortest way round to their target, even if a limit is in the way. So while a
//! spring is far from its target, it is given one that is less than half a turn along the right way.

use std::f64::consts::TAU;

use lockstep_physics_api as api;

use super::super::rapier::prelude::*;
use super::super::{State, joints};

/// Under half a turn, with room for what the joint turns in a step.
const FURTHEST: f64 = 2.5;

/// The angular springs that their limits let get far from their targets, with the middle of each limit.
fn far_springs(desc: &api::JointDesc) -> impl Iterator<Item = (&api::Motor, f64)> {
    let springs = desc.motors.iter().filter(|motor| motor.axis.is_angular() && motor.stiffness > 0.0);
    springs.filter_map(|motor| {
        let limit = desc.limits.iter().find(|limit| limit.axis == motor.axis && limit.max - limit.min < TAU)?;
        let reach = (motor.target_position - limit.min).max(limit.max - motor.target_position);
        (reach > FURTHEST).then_some((motor, (limit.min + limit.max) / 2.0))
    })
}

impl State {
    pub(in super::super) fn watch_springs(&mut self, desc: &api::JointDesc) {
        if far_springs(desc).next().is_some() {
            self.extension.far_springs.insert(desc.id);
        }
    }

    pub(super) fn aim_far_springs(&mut self) {
        let mut watched = std::mem::take(&mut self.extension.far_springs);
        watched.retain(|id| self.aim_springs_of(*id).is_some());
        self.extension.far_springs = watched;
    }

    /// It gives nothing if the joint has gone.
    fn aim_springs_of(&mut self, id: api::JointId) -> Option<()> {
        let joint = self.joints.get(&id)?;
        let (handle, state) = (joint.handles[0], self.joint_position(joint));
        for (motor, middle) in far_springs(&state.desc) {
            let angle = state.position(motor.axis);
            let target = motor.target_position.clamp(angle - FURTHEST, angle + FURTHEST);
            let data = &self.impulse_joints.get(handle)?.data;
            // A hinge's frame has been turned to put the middle of its limit at zero.
            let zero = if joints::is_hinge(data) { middle } else { 0.0 };
            let (axis, target) = (joints::axis(motor.axis) as usize, libm::remainder(target - zero, TAU) as Real);
            if data.motors[axis].target_pos != target {
                self.impulse_joints.get_mut(handle, false)?.data.motors[axis].target_pos = target;
            }
        }
        Some(())
    }
}
