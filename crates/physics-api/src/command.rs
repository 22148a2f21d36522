use serde::{Deserialize, Serialize};

use crate::body::validate_mass;
use crate::joint::validate_frames;
use crate::validate::{self, Checked};
use crate::vehicle::validate_wheels;
use crate::{
    BodyDesc, BodyId, BodyKind, ColliderDesc, Groups, JointAxis, JointDesc, JointId, JointLimit, LockedAxes, Motor,
    PhysicsError, Quat, Vec3, VehicleControls, WheelDesc,
};

/// A change to a world. It wakes the bodies that it changes. Points and vectors are in world space.
///
/// Those from [`SetKind`](Self::SetKind) on need [edition](crate::WorldDesc::edition) 2.
// Binary formats store a variant's position and fields: add new variants at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Command {
    /// Adds a body.
    Spawn(Box<BodyDesc>),
    /// Removes a body and its joints, and frees their ids.
    Remove { body: BodyId },
    /// Changes a dynamic body's momentum, at its centre of mass.
    Impulse {
        body: BodyId,
        #[serde(default)]
        impulse: Vec3,
    },
    /// Moves a body at once. It keeps its velocities, and its rotation if none is given.
    Teleport {
        body: BodyId,
        #[serde(default)]
        position: Vec3,
        #[serde(default)]
        rotation: Option<Quat>,
    },
    /// Sets both velocities of a dynamic or kinematic body.
    SetVelocity {
        body: BodyId,
        #[serde(default)]
        velocity: Vec3,
        #[serde(default)]
        spin: Vec3,
    },
    /// Adds a joint.
    AddJoint(Box<JointDesc>),
    /// Removes a joint, and frees its id.
    RemoveJoint { joint: JointId },
    /// Changes a dynamic body's momentum at a point, which also spins it.
    ImpulseAtPoint { body: BodyId, impulse: Vec3, point: Vec3 },
    /// Changes a dynamic body's angular momentum.
    TorqueImpulse { body: BodyId, impulse: Vec3 },
    /// Adds a force that acts in every step until [`ClearForces`](Self::ClearForces). At a `point`
    /// it also adds the torque that it has there now.
    AddForce {
        body: BodyId,
        force: Vec3,
        #[serde(default)]
        point: Option<Vec3>,
    },
    /// Adds a torque that acts in every step until [`ClearForces`](Self::ClearForces).
    AddTorque { body: BodyId, torque: Vec3 },
    /// Takes away the forces and torques that were added.
    ClearForces { body: BodyId },
    /// Moves a [`KinematicTarget`](crate::BodyKind::KinematicTarget) body there during the next
    /// step, pushing what is in its way. It keeps its rotation if none is given.
    SetTarget {
        body: BodyId,
        position: Vec3,
        #[serde(default)]
        rotation: Option<Quat>,
    },
    /// Sets a body's linear and angular damping.
    SetDamping { body: BodyId, linear: f64, angular: f64 },
    /// Sets a body's factor on gravity.
    SetGravityScale { body: BodyId, scale: f64 },
    /// Sets the ways in which forces cannot move a body.
    SetLocked { body: BodyId, locked: LockedAxes },
    /// Sets what all of a body's colliders can touch.
    SetGroups { body: BodyId, groups: Groups },
    /// Wakes a body.
    Wake { body: BodyId },
    /// Sets the world's gravity, and wakes every body.
    SetGravity { gravity: Vec3 },
    /// Sets the limit of one of a joint's axes.
    SetLimit { joint: JointId, limit: JointLimit },
    /// Takes the limit off one of a joint's axes.
    RemoveLimit { joint: JointId, axis: JointAxis },
    /// Sets the motor or spring of one of a joint's axes.
    SetMotor { joint: JointId, motor: Motor },
    /// Takes the motor or spring off one of a joint's axes.
    RemoveMotor { joint: JointId, axis: JointAxis },
    /// Moves a joint's frames on its bodies.
    SetJointFrames {
        joint: JointId,
        anchors: [Vec3; 2],
        #[serde(default)]
        rotations: [Quat; 2],
    },
    /// Sets whether a joint's bodies collide with each other.
    SetJointContacts { joint: JointId, contacts: bool },
    /// Changes what moves a body. It keeps its velocities if it becomes dynamic or kinematic.
    SetKind { body: BodyId, kind: BodyKind },
    /// Sets the three fields of the same names in [`BodyDesc`]. What is left out comes from the colliders.
    SetMass {
        body: BodyId,
        #[serde(default)]
        mass: Option<f64>,
        #[serde(default)]
        center_of_mass: Option<Vec3>,
        #[serde(default)]
        inertia: Option<Vec3>,
    },
    /// Sets a body's tag. It wakes nothing.
    SetTag { body: BodyId, tag: u64 },
    /// Takes a body out of play, or puts it back. While it is out it keeps its id, its pose and its
    /// velocities, but it does not move, nothing touches or finds it, and its joints hold nothing.
    SetEnabled { body: BodyId, enabled: bool },
    /// Stops a body where it is, until something wakes it. A body that touches or is joined to an
    /// awake one is woken again by it, so put a whole stack to sleep in one step.
    Sleep { body: BodyId },
    /// Adds a collider, whose index is one past the highest that the body has.
    AddCollider { body: BodyId, collider: Box<ColliderDesc> },
    /// Changes anything about a collider. It keeps its index, and its contacts carry on.
    SetCollider { body: BodyId, index: u32, collider: Box<ColliderDesc> },
    /// Removes a collider. The others keep their indices.
    RemoveCollider { body: BodyId, index: u32 },
    /// Adds a force and a torque that act in the next step alone. At a `point`, the force also turns the body.
    ForceForStep {
        body: BodyId,
        #[serde(default)]
        force: Vec3,
        #[serde(default)]
        point: Option<Vec3>,
        #[serde(default)]
        torque: Vec3,
    },
    /// Replaces a body's wheels. With none, it is no longer a vehicle.
    SetWheels { body: BodyId, wheels: Vec<WheelDesc> },
    /// Sets a vehicle's controls. Controls that are as they were wake nothing.
    Drive { body: BodyId, controls: VehicleControls },
}

impl Command {
    /// A [`Command::Remove`].
    pub fn remove(body: impl Into<BodyId>) -> Self {
        Self::Remove { body: body.into() }
    }

    /// A [`Command::Impulse`].
    pub fn impulse(body: impl Into<BodyId>, impulse: impl Into<Vec3>) -> Self {
        Self::Impulse { body: body.into(), impulse: impulse.into() }
    }

    /// A [`Command::Teleport`] that keeps the rotation.
    pub fn teleport(body: impl Into<BodyId>, position: impl Into<Vec3>) -> Self {
        Self::Teleport { body: body.into(), position: position.into(), rotation: None }
    }

    /// A [`Command::SetVelocity`].
    pub fn set_velocity(body: impl Into<BodyId>, velocity: impl Into<Vec3>, spin: impl Into<Vec3>) -> Self {
        Self::SetVelocity { body: body.into(), velocity: velocity.into(), spin: spin.into() }
    }

    /// A [`Command::SetMotor`].
    pub fn set_motor(joint: impl Into<JointId>, motor: Motor) -> Self {
        Self::SetMotor { joint: joint.into(), motor }
    }

    /// A [`Command::AddCollider`].
    pub fn add_collider(body: impl Into<BodyId>, collider: ColliderDesc) -> Self {
        Self::AddCollider { body: body.into(), collider: Box::new(collider) }
    }

    /// A [`Command::SetCollider`].
    pub fn set_collider(body: impl Into<BodyId>, index: u32, collider: ColliderDesc) -> Self {
        Self::SetCollider { body: body.into(), index, collider: Box::new(collider) }
    }

    /// A [`Command::ForceForStep`] at the centre of mass.
    pub fn force_for_step(body: impl Into<BodyId>, force: impl Into<Vec3>) -> Self {
        Self::ForceForStep { body: body.into(), force: force.into(), point: None, torque: Vec3::ZERO }
    }

    /// A [`Command::Drive`].
    pub fn drive(body: impl Into<BodyId>, controls: VehicleControls) -> Self {
        Self::Drive { body: body.into(), controls }
    }

    /// The body that it makes, removes or changes.
    pub fn body(&self) -> Option<BodyId> {
        match self {
            Self::Spawn(desc) => Some(desc.id),
            Self::Remove { body }
            | Self::Impulse { body, .. }
            | Self::Teleport { body, .. }
            | Self::SetVelocity { body, .. }
            | Self::ImpulseAtPoint { body, .. }
            | Self::TorqueImpulse { body, .. }
            | Self::AddForce { body, .. }
            | Self::AddTorque { body, .. }
            | Self::ClearForces { body }
            | Self::SetTarget { body, .. }
            | Self::SetDamping { body, .. }
            | Self::SetGravityScale { body, .. }
            | Self::SetLocked { body, .. }
            | Self::SetGroups { body, .. }
            | Self::Wake { body }
            | Self::SetKind { body, .. }
            | Self::SetMass { body, .. }
            | Self::SetTag { body, .. }
            | Self::SetEnabled { body, .. }
            | Self::Sleep { body }
            | Self::AddCollider { body, .. }
            | Self::SetCollider { body, .. }
            | Self::RemoveCollider { body, .. }
            | Self::ForceForStep { body, .. }
            | Self::SetWheels { body, .. }
            | Self::Drive { body, .. } => Some(*body),
            _ => None,
        }
    }

    /// The joint that it makes, removes or changes.
    pub fn joint(&self) -> Option<JointId> {
        match self {
            Self::AddJoint(desc) => Some(desc.id),
            Self::RemoveJoint { joint }
            | Self::SetLimit { joint, .. }
            | Self::RemoveLimit { joint, .. }
            | Self::SetMotor { joint, .. }
            | Self::RemoveMotor { joint, .. }
            | Self::SetJointFrames { joint, .. }
            | Self::SetJointContacts { joint, .. } => Some(*joint),
            _ => None,
        }
    }

    /// For backends: what `joint` becomes under this command. A command that changes no joint's
    /// settings leaves it as it is.
    pub fn edited(&self, joint: &JointDesc) -> Result<JointDesc, PhysicsError> {
        let mut joint = joint.clone();
        match self {
            Self::SetLimit { limit, .. } => {
                joint.require_free(limit.axis).map_err(|error| error.within("limit"))?;
                joint = joint.limit(limit.axis, limit.min, limit.max);
            }
            Self::SetMotor { motor, .. } => {
                joint.require_free(motor.axis).map_err(|error| error.within("motor"))?;
                joint = joint.motor(motor.clone());
            }
            Self::RemoveLimit { axis, .. } => joint.limits.retain(|limit| limit.axis != *axis),
            Self::RemoveMotor { axis, .. } => joint.motors.retain(|motor| motor.axis != *axis),
            Self::SetJointFrames { anchors, rotations, .. } => {
                joint = joint.anchors(*anchors).rotations(*rotations);
            }
            Self::SetJointContacts { contacts, .. } => joint.contacts = *contacts,
            _ => {}
        }
        Ok(joint)
    }

    /// Checks what can be checked without a world.
    pub fn validate(&self) -> Result<(), PhysicsError> {
        match self {
            Self::Spawn(body) => body.validate(),
            Self::AddJoint(joint) => joint.validate(),
            Self::Impulse { impulse, .. } | Self::TorqueImpulse { impulse, .. } => {
                validate::vector("impulse", *impulse)
            }
            Self::Teleport { position, rotation, .. } | Self::SetTarget { position, rotation, .. } => {
                validate::point("position", *position)?;
                validate::rotation("rotation", rotation.unwrap_or_default())
            }
            Self::SetVelocity { velocity, spin, .. } => {
                validate::vector("velocity", *velocity).and(validate::vector("spin", *spin))
            }
            Self::ImpulseAtPoint { impulse, point, .. } => push_at("impulse", *impulse, *point),
            Self::AddForce { force, point, .. } => push_at("force", *force, point.unwrap_or_default()),
            Self::AddTorque { torque, .. } => validate::vector("torque", *torque),
            Self::SetDamping { linear, angular, .. } => {
                validate::amount("linear", *linear).and(validate::amount("angular", *angular))
            }
            Self::SetGravityScale { scale, .. } => validate::number("scale", *scale),
            Self::SetGravity { gravity } => validate::vector("gravity", *gravity),
            Self::SetLimit { limit, .. } => limit.validate().map_err(|error| error.within("limit")),
            Self::SetMotor { motor, .. } => motor.validate().map_err(|error| error.within("motor")),
            Self::SetJointFrames { anchors, rotations, .. } => validate_frames(anchors, rotations),
            Self::SetMass { mass, center_of_mass, inertia, .. } => validate_mass(*mass, *center_of_mass, *inertia),
            Self::AddCollider { collider, .. } | Self::SetCollider { collider, .. } => {
                collider.validate().map_err(|error| error.within("collider"))
            }
            Self::ForceForStep { force, point, torque, .. } => {
                push_at("force", *force, point.unwrap_or_default()).and(validate::vector("torque", *torque))
            }
            Self::SetWheels { wheels, .. } => validate_wheels(wheels),
            Self::Drive { controls, .. } => controls.validate().map_err(|error| error.within("controls")),
            Self::SetKind { .. }
            | Self::SetTag { .. }
            | Self::SetEnabled { .. }
            | Self::Sleep { .. }
            | Self::RemoveCollider { .. }
            | Self::Remove { .. }
            | Self::RemoveJoint { .. }
            | Self::ClearForces { .. }
            | Self::SetLocked { .. }
            | Self::SetGroups { .. }
            | Self::Wake { .. }
            | Self::RemoveLimit { .. }
            | Self::RemoveMotor { .. }
            | Self::SetJointContacts { .. } => Ok(()),
        }
    }
}

fn push_at(field: &str, push: Vec3, point: Vec3) -> Checked {
    validate::vector(field, push).and(validate::point("point", point))
}

impl From<BodyDesc> for Command {
    fn from(body: BodyDesc) -> Self {
        Self::Spawn(Box::new(body))
    }
}

impl From<JointDesc> for Command {
    fn from(joint: JointDesc) -> Self {
        Self::AddJoint(Box::new(joint))
    }
}
