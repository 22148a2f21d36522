//! Joints, with their angular limits centred on zero.
//!
//! Rapier takes the platform's sine and cosine of the middle of an angular limit. So the second
//! frame is turned to put that middle at zero. That would disturb any other free angular axis, so
//! where there is one, the limit goes on a companion joint between the same two bodies.

use std::f64::consts::TAU;
use std::sync::Arc;

use lockstep_physics_api::limits::MAX_JOINTS;
use lockstep_physics_api::{self as api, JointKind};
use serde::{Deserialize, Serialize};

use super::rapier::prelude::*;
use super::{Edition, State, convert};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Joint {
    pub(super) desc: Arc<api::JointDesc>,
    /// The joint itself, and then its companions.
    pub(super) handles: Vec<ImpulseJointHandle>,
}

impl State {
    pub(super) fn add_joint(&mut self, desc: &api::JointDesc) -> Result<(), api::PhysicsError> {
        if self.joints.contains_key(&desc.id) {
            return Err(api::Cause::JointExists(desc.id).into());
        }
        if self.joints.len() == MAX_JOINTS {
            return Err(api::Cause::TooMany { what: "joints", limit: MAX_JOINTS }.into());
        }
        self.set_joint(desc.clone(), Vec::new())
    }

    pub(super) fn edit_joint(&mut self, id: api::JointId, command: &api::Command) -> Result<(), api::PhysicsError> {
        let joint = self.joints.get(&id).ok_or(api::Cause::NoJoint(id))?;
        self.set_joint(command.edited(&joint.desc)?, joint.handles.clone())
    }

    /// Makes Rapier's joints match `desc`, using again those in `old`.
    fn set_joint(&mut self, desc: api::JointDesc, old: Vec<ImpulseJointHandle>) -> Result<(), api::PhysicsError> {
        let (a, b) = (self.handle(desc.bodies[0])?, self.handle(desc.bodies[1])?);
        let (mut old, mut handles) = (old.into_iter(), Vec::new());
        for data in rapier_joints(&desc)? {
            let handle = old.next();
            match handle.and_then(|handle| self.impulse_joints.get_mut(handle, true)) {
                Some(joint) => joint.data = carried_over(&joint.data, data),
                None => handles.push(self.impulse_joints.insert(a, b, data, true)),
            }
            handles.extend(handle);
        }
        self.remove_rapier_joints(old);
        if self.edition == Edition::Second {
            handles.iter().for_each(|handle| self.switch_joint_with_its_bodies(*handle));
            self.watch_springs(&desc);
            if desc.contacts != self.joints.get(&desc.id).is_none_or(|old| old.desc.contacts) {
                self.reconsider_contacts_between(&desc);
            }
        }
        self.joints.insert(desc.id, Joint { desc: Arc::new(desc), handles });
        Ok(())
    }

    pub(super) fn remove_joint(&mut self, id: api::JointId) -> Result<(), api::Cause> {
        let joint = self.joints.remove(&id).ok_or(api::Cause::NoJoint(id))?;
        self.remove_rapier_joints(joint.handles.into_iter());
        if self.edition == Edition::Second && !joint.desc.contacts {
            self.reconsider_contacts_between(&joint.desc);
        }
        Ok(())
    }

    fn remove_rapier_joints(&mut self, handles: impl Iterator<Item = ImpulseJointHandle>) {
        self.pending.joints = true;
        for handle in handles {
            self.impulse_joints.remove(handle, true);
        }
    }

    /// Frees the ids of the joints that Rapier will remove with this body.
    pub(super) fn forget_joints_on(&mut self, body: RigidBodyHandle) {
        for (.., joint) in self.impulse_joints.attached_joints(body) {
            self.joints.remove(&api::JointId::from_bits(joint.data.user_data as u64));
            self.pending.joints = true;
        }
    }
}

/// New settings, with what the solver had worked out under the old ones.
fn carried_over(old: &GenericJoint, mut new: GenericJoint) -> GenericJoint {
    new.enabled = old.enabled;
    new.limits.iter_mut().zip(old.limits).for_each(|(new, old)| new.impulse = old.impulse);
    new.motors.iter_mut().zip(old.motors).for_each(|(new, old)| new.impulse = old.impulse);
    new
}

/// A joint of the right kind, with its frames as they are described.
pub(super) fn with_frames(desc: &api::JointDesc) -> Result<GenericJoint, api::PhysicsError> {
    let mut joint = of_kind(&desc.kind)?;
    for (side, frame) in [&mut joint.local_frame1, &mut joint.local_frame2].into_iter().enumerate() {
        frame.translation = convert::vector(desc.anchors[side]);
        if desc.rotations[side] != api::Quat::IDENTITY {
            frame.rotation = convert::rotation(desc.rotations[side]) * frame.rotation;
        }
    }
    Ok(joint)
}

pub(super) fn is_hinge(joint: &GenericJoint) -> bool {
    (JointAxesMask::ANG_AXES - joint.locked_axes).bits().count_ones() == 1
}

fn rapier_joints(desc: &api::JointDesc) -> Result<Vec<GenericJoint>, api::PhysicsError> {
    let mut joint = with_frames(desc)?;
    joint.contacts_enabled = desc.contacts;
    joint.user_data = desc.id.to_bits().into();
    let companion = GenericJoint {
        local_frame1: joint.local_frame1,
        local_frame2: joint.local_frame2,
        contacts_enabled: joint.contacts_enabled,
        user_data: joint.user_data,
        ..GenericJoint::new(joint.locked_axes & JointAxesMask::LIN_AXES)
    };
    desc.motors.iter().for_each(|motor| set_motor(&mut joint, motor));

    let mut companions = Vec::new();
    for limit in &desc.limits {
        let [min, max] = [limit.min as Real, limit.max as Real];
        if !limit.axis.is_angular() || min + max == 0.0 || max - min >= TAU as Real {
            joint.set_limits(axis(limit.axis), [min, max]);
        } else if is_hinge(&joint) {
            joint = with_centred_limit(joint, limit);
        } else {
            companions.push(with_centred_limit(companion, limit));
        }
    }
    companions.insert(0, joint);
    Ok(companions)
}

fn with_centred_limit(mut joint: GenericJoint, limit: &api::JointLimit) -> GenericJoint {
    let (middle, reach) = ((limit.min + limit.max) / 2.0, ((limit.max - limit.min) / 2.0) as Real);
    let index = axis(limit.axis) as usize;
    let about = [api::Vec3::X, api::Vec3::Y, api::Vec3::Z][index - JointAxis::AngX as usize];
    joint.local_frame2.rotation *= convert::rotation(api::Quat::from_axis_angle(about, -middle));
    joint.motors[index].target_pos -= middle as Real;
    *joint.set_limits(axis(limit.axis), [-reach, reach])
}

fn of_kind(kind: &JointKind) -> Result<GenericJoint, api::PhysicsError> {
    Ok(match *kind {
        JointKind::Fixed => FixedJointBuilder::new().into(),
        JointKind::Spherical => SphericalJointBuilder::new().into(),
        JointKind::Revolute { axis } => RevoluteJointBuilder::new(unit(axis)).into(),
        JointKind::Prismatic { axis } => PrismaticJointBuilder::new(unit(axis)).into(),
        JointKind::Rope { length } => RopeJointBuilder::new(length as Real).into(),
        JointKind::Spring { length, stiffness, damping } => {
            SpringJointBuilder::new(length as Real, stiffness as Real, damping as Real).into()
        }
        JointKind::Generic { ref free } => {
            GenericJoint::new(free.iter().fold(JointAxesMask::all(), |locked, free| locked - axis(*free).into()))
        }
        _ => return Err(convert::unsupported("this kind of joint")),
    })
}

/// Rapier takes an axis to be of unit length. One that is, to a scene file's digits, keeps its bits.
fn unit(axis: api::Vec3) -> Vector {
    let length = axis.length();
    convert::vector(if (length - 1.0).abs() < 1e-6 { axis } else { axis / length })
}

fn set_motor(joint: &mut GenericJoint, motor: &api::Motor) {
    let [position, velocity, stiffness, damping] =
        [motor.target_position, motor.target_velocity, motor.stiffness, motor.damping].map(|number| number as Real);
    let model = if motor.force_based { MotorModel::ForceBased } else { MotorModel::AccelerationBased };
    joint.set_motor(axis(motor.axis), position, velocity, stiffness, damping).set_motor_model(axis(motor.axis), model);
    if let Some(max_force) = motor.max_force {
        joint.set_motor_max_force(axis(motor.axis), max_force as Real);
    }
}

pub(super) fn axis(ours: api::JointAxis) -> JointAxis {
    match ours {
        api::JointAxis::LinearX => JointAxis::LinX,
        api::JointAxis::LinearY => JointAxis::LinY,
        api::JointAxis::LinearZ => JointAxis::LinZ,
        api::JointAxis::AngularX => JointAxis::AngX,
        api::JointAxis::AngularY => JointAxis::AngY,
        api::JointAxis::AngularZ => JointAxis::AngZ,
    }
}
