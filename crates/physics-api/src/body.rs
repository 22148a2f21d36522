use serde::{Deserialize, Serialize};

use crate::description::description;
use crate::limits::{MAX_COLLIDERS, MAX_NUMBER, MAX_REACH};
use crate::validate::{self, Checked};
use crate::vehicle::validate_wheels;
use crate::{BodyId, ColliderDesc, PhysicsError, Pose, Quat, Vec3, WheelDesc};

description! {
    /// A rigid body, as it is made.
    pub struct BodyDesc ("a body") {
        required {
            /// Its name in commands, events and queries.
            0 id: BodyId;
        }
        optional {
            /// What moves it.
            1 kind: BodyKind = BodyKind::Dynamic, BodyKind;
            /// Where its origin is.
            2 position: Vec3 = Vec3::ZERO, impl Into<Vec3>;
            /// How it is turned.
            3 rotation: Quat = Quat::IDENTITY, impl Into<Quat>;
            /// The velocity of its centre of mass.
            4 velocity: Vec3 = Vec3::ZERO, impl Into<Vec3>;
            /// Its angular velocity, in radians a second.
            5 spin: Vec3 = Vec3::ZERO, impl Into<Vec3>;
            /// How quickly it loses velocity; 0 by default.
            6 linear_damping: f64 = 0.0, f64;
            /// How quickly it loses spin; 0 by default.
            7 angular_damping: f64 = 0.0, f64;
            /// A factor on gravity; 1 by default.
            8 gravity_scale: f64 = 1.0, f64;
            /// Whether to use continuous collision detection, so that it cannot pass through things that move.
            9 ccd: bool = false, bool;
            /// Whether it may fall asleep at rest; it may by default.
            10 can_sleep: bool = true, bool;
            /// Its shapes.
            11 colliders: Vec<ColliderDesc> = Vec::new(), impl Into<Vec<ColliderDesc>>;
            /// Its whole mass, in place of what the densities give. The inertia is scaled to match.
            12 mass: Option<f64> = None, f64;
            /// Its centre of mass, in its own frame, in place of what its colliders give.
            13 center_of_mass: Option<Vec3> = None, Vec3;
            /// Its moments of inertia about its own axes, in place of what its colliders give.
            14 inertia: Option<Vec3> = None, Vec3;
            /// The ways in which forces cannot move it.
            15 locked: LockedAxes = LockedAxes::NONE, LockedAxes;
            /// Lifts the engine's cap on how far it turns in one step, as a wheel needs.
            16 fast_rotation: bool = false, bool;
            /// A number of yours, which its state, events and query hits carry.
            17 tag: u64 = 0, u64;
            /// Whether it starts [asleep](crate::Command::Sleep). From edition 2.
            18 asleep: bool = false, bool;
            /// Its wheels, which make it a vehicle to [drive](crate::Command::Drive). From edition 2.
            19 wheels: Vec<WheelDesc> = Vec::new(), impl Into<Vec<WheelDesc>>;
        }
    }
}

/// What moves a body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BodyKind {
    /// Gravity, contacts, joints and forces. This is the default.
    Dynamic,
    /// Nothing but a teleport.
    Fixed,
    /// Its velocity alone. It pushes, and is not pushed.
    Kinematic,
    /// [`Command::SetTarget`](crate::Command::SetTarget) alone. It pushes, and is not pushed.
    KinematicTarget,
}

/// The world axes, x, y and z, along and about which forces cannot move a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LockedAxes {
    /// Movement along each axis.
    pub translation: [bool; 3],
    /// Turning about each axis.
    pub rotation: [bool; 3],
}

impl LockedAxes {
    /// Free in every way.
    pub const NONE: Self = Self { translation: [false; 3], rotation: [false; 3] };
    /// Free to move but not to turn.
    pub const ROTATION: Self = Self { translation: [false; 3], rotation: [true; 3] };
}

impl BodyDesc {
    /// A [`BodyKind::Dynamic`] body at the origin.
    pub fn dynamic(id: impl Into<BodyId>) -> Self {
        Self::with_defaults(id.into())
    }

    /// A [`BodyKind::Fixed`] body at the origin.
    pub fn fixed(id: impl Into<BodyId>) -> Self {
        Self::dynamic(id).kind(BodyKind::Fixed)
    }

    /// A [`BodyKind::Kinematic`] body at the origin.
    pub fn kinematic(id: impl Into<BodyId>) -> Self {
        Self::dynamic(id).kind(BodyKind::Kinematic)
    }

    /// Adds one collider.
    #[must_use]
    pub fn collider(mut self, collider: ColliderDesc) -> Self {
        self.colliders.push(collider);
        self
    }

    /// Adds one wheel.
    #[must_use]
    pub fn wheel(mut self, wheel: WheelDesc) -> Self {
        self.wheels.push(wheel);
        self
    }

    /// Checks what can be checked without a world.
    pub fn validate(&self) -> Result<(), PhysicsError> {
        validate::point("position", self.position)?;
        validate::rotation("rotation", self.rotation)?;
        validate::vector("velocity", self.velocity)?;
        validate::vector("spin", self.spin)?;
        validate::amount("linear_damping", self.linear_damping)?;
        validate::amount("angular_damping", self.angular_damping)?;
        validate::number("gravity_scale", self.gravity_scale)?;
        validate_mass(self.mass, self.center_of_mass, self.inertia)?;
        validate_wheels(&self.wheels)?;
        validate::count("colliders", self.colliders.len(), "colliders", MAX_COLLIDERS)?;
        validate::each("colliders", &self.colliders, ColliderDesc::validate)?;
        if self.kind != BodyKind::Dynamic {
            return Ok(());
        }
        let within_reach = |field: &str, reach: f64| match reach <= MAX_REACH {
            true => Ok(()),
            false => validate::refuse(
                field,
                format!("a dynamic body may reach {MAX_REACH:e} from its origin, not {reach:.1e}"),
            ),
        };
        within_reach("center_of_mass", self.center_of_mass.unwrap_or_default().length())?;
        validate::each("colliders", &self.colliders, |on| within_reach("", on.position.length() + on.shape.reach()))
    }
}

pub(crate) fn validate_mass(mass: Option<f64>, center_of_mass: Option<Vec3>, inertia: Option<Vec3>) -> Checked {
    validate::between("mass", mass.unwrap_or(1.0), 1.0 / MAX_NUMBER, MAX_NUMBER)?;
    validate::point("center_of_mass", center_of_mass.unwrap_or_default())?;
    validate::parts("inertia", inertia.unwrap_or_default(), validate::amount)
}

/// One body as it is now.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BodyState {
    /// Its id.
    pub id: BodyId,
    /// Where its origin is.
    pub position: Vec3,
    /// How it is turned.
    pub rotation: Quat,
    /// The velocity of its centre of mass.
    pub velocity: Vec3,
    /// Its angular velocity, in radians a second.
    pub spin: Vec3,
    /// Whether it has fallen asleep. A fixed body never does.
    pub asleep: bool,
    /// Its tag.
    pub tag: u64,
}

impl BodyState {
    /// For backends.
    pub fn new(id: BodyId, pose: Pose, velocity: Vec3, spin: Vec3, asleep: bool, tag: u64) -> Self {
        Self { id, position: pose.position, rotation: pose.rotation, velocity, spin, asleep, tag }
    }

    /// Its position and rotation.
    pub fn pose(&self) -> Pose {
        Pose::new(self.position, self.rotation)
    }
}

/// How a dynamic body's mass is spread, in its own frame.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MassProperties {
    /// Its whole mass. A body with none is not moved by forces.
    pub mass: f64,
    /// Its centre of mass.
    pub center: Vec3,
    /// Its principal moments of inertia.
    pub inertia: Vec3,
    /// The rotation from the principal axes to the body's.
    pub inertia_frame: Quat,
}

impl MassProperties {
    /// For backends.
    pub fn new(mass: f64, center: Vec3, inertia: Vec3, inertia_frame: Quat) -> Self {
        Self { mass, center, inertia, inertia_frame }
    }
}
