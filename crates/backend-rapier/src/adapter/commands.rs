use lockstep_physics_api::{self as api, Command};

use super::convert::{self, vector};
use super::rapier::prelude::*;
use super::{Rapier, State};

impl Rapier {
    pub(super) fn run_command(&mut self, command: &Command) -> Result<(), api::PhysicsError> {
        let state = &mut self.state;
        match *command {
            Command::Spawn(ref body) => self.spawn(body)?,
            Command::Remove { body } => state.remove_body(body)?,
            Command::AddJoint(ref joint) => state.add_joint(joint)?,
            Command::RemoveJoint { joint } => state.remove_joint(joint)?,
            Command::SetGroups { body, groups } => {
                let body = state.body_mut(body)?;
                wake(body);
                for collider in body.colliders().to_vec() {
                    state.colliders[collider].set_collision_groups(convert::groups(groups));
                }
            }
            Command::SetGravity { gravity } => {
                state.gravity = vector(gravity);
                state.handles.values().for_each(|handle| wake(&mut state.bodies[*handle]));
            }
            _ => match (command.body(), command.joint()) {
                (Some(body), _) => change_body(state.body_mut(body)?, command)?,
                (_, Some(joint)) => state.edit_joint(joint, command)?,
                _ => return Err(convert::unsupported("this command")),
            },
        }
        Ok(())
    }
}

impl State {
    fn body_mut(&mut self, id: api::BodyId) -> Result<&mut RigidBody, api::Cause> {
        let handle = self.handle(id)?;
        Ok(&mut self.bodies[handle])
    }
}

/// As in Rapier, a command that does not apply to this kind of body does nothing.
fn change_body(body: &mut RigidBody, command: &Command) -> Result<(), api::PhysicsError> {
    let pose = |position: api::Vec3, rotation: Option<api::Quat>| {
        Pose::from_parts(vector(position), rotation.map_or(*body.rotation(), convert::rotation))
    };
    match *command {
        Command::Impulse { impulse, .. } => body.apply_impulse(vector(impulse), true),
        Command::ImpulseAtPoint { impulse, point, .. } => {
            body.apply_impulse_at_point(vector(impulse), vector(point), true)
        }
        Command::TorqueImpulse { impulse, .. } => body.apply_torque_impulse(vector(impulse), true),
        Command::AddForce { force, point: None, .. } => body.add_force(vector(force), true),
        Command::AddForce { force, point: Some(point), .. } => {
            body.add_force_at_point(vector(force), vector(point), true)
        }
        Command::AddTorque { torque, .. } => body.add_torque(vector(torque), true),
        Command::ClearForces { .. } => {
            body.reset_forces(true);
            body.reset_torques(true);
        }
        Command::Teleport { position, rotation, .. } => body.set_position(pose(position, rotation), true),
        Command::SetTarget { position, rotation, .. } if body.body_type() == RigidBodyType::KinematicPositionBased => {
            body.set_next_kinematic_position(pose(position, rotation));
        }
        Command::SetTarget { .. } => {}
        Command::SetVelocity { velocity, spin, .. } => {
            body.set_linvel(vector(velocity), true);
            body.set_angvel(vector(spin), true);
        }
        Command::SetDamping { linear, angular, .. } => {
            body.set_linear_damping(linear as Real);
            body.set_angular_damping(angular as Real);
            wake(body);
        }
        Command::SetGravityScale { scale, .. } => body.set_gravity_scale(scale as Real, true),
        Command::SetLocked { locked, .. } => body.set_locked_axes(convert::locked_axes(locked), true),
        Command::Wake { .. } => wake(body),
        _ => return Err(convert::unsupported("this command")),
    }
    Ok(())
}

pub(super) fn wake(body: &mut RigidBody) {
    if !body.is_fixed() {
        body.wake_up(true);
    }
}
