use serde::{Deserialize, Serialize};

use crate::description::description;
use crate::validate::{self, Checked};
use crate::{BodyId, JointId, PhysicsError, Quat, Vec3};

description! {
    /// A constraint between two bodies.
    ///
    /// Each body holds a frame: an anchor and a rotation. The joint constrains the second frame
    /// against the first, along and about the first frame's [axes](JointAxis).
    pub struct JointDesc ("a joint") {
        required {
            /// Its name in commands.
            0 id: JointId;
            /// The two bodies.
            1 bodies: [BodyId; 2];
            /// What it allows.
            2 kind: JointKind;
        }
        optional {
            /// Where its frame is on each body.
            3 anchors: [Vec3; 2] = [Vec3::ZERO; 2], [Vec3; 2];
            /// How its frame is turned on each body. The kind's `axis` is turned with it.
            4 rotations: [Quat; 2] = [Quat::IDENTITY; 2], [Quat; 2];
            /// Bounds on its free axes, at most one for each.
            5 limits: Vec<JointLimit> = Vec::new(), impl Into<Vec<JointLimit>>;
            /// Motors and springs on its free axes, at most one for each.
            6 motors: Vec<Motor> = Vec::new(), impl Into<Vec<Motor>>;
            /// Whether the two bodies collide with each other; they do by default.
            7 contacts: bool = true, bool;
        }
    }
}

/// What a joint allows.
// Binary formats store a variant's position: add new ones at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum JointKind {
    /// No motion.
    Fixed,
    /// Turning about all three axes.
    Spherical,
    /// Turning about `axis`, which limits and motors call [`JointAxis::AngularX`].
    Revolute { axis: Vec3 },
    /// Sliding along `axis`, which limits and motors call [`JointAxis::LinearX`].
    Prismatic { axis: Vec3 },
    /// Any motion that keeps the anchors within `length`.
    Rope { length: f64 },
    /// Any motion, with a force that draws the anchors to `length` apart.
    Spring { length: f64, stiffness: f64, damping: f64 },
    /// Motion on the `free` axes, such as a wheel's suspension, steering and axle.
    Generic { free: Vec<JointAxis> },
}

/// One of a joint's six ways to move, in the frame on its first body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum JointAxis {
    LinearX,
    LinearY,
    LinearZ,
    AngularX,
    AngularY,
    AngularZ,
}

impl JointAxis {
    /// All six.
    pub const ALL: [Self; 6] =
        [Self::LinearX, Self::LinearY, Self::LinearZ, Self::AngularX, Self::AngularY, Self::AngularZ];

    /// Whether it is a way to turn.
    pub fn is_angular(self) -> bool {
        matches!(self, Self::AngularX | Self::AngularY | Self::AngularZ)
    }
}

/// The range of one axis, as a distance or in radians. A range of a whole turn limits nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct JointLimit {
    pub axis: JointAxis,
    pub min: f64,
    pub max: f64,
}

description! {
    /// Drives one axis: a spring toward a position, a motor toward a velocity, or both.
    pub struct Motor ("a motor") {
        required {
            /// The axis that it drives.
            0 axis: JointAxis;
        }
        optional {
            /// The distance or angle that it pulls toward.
            1 target_position: f64 = 0.0, f64;
            /// The velocity that it pushes toward.
            2 target_velocity: f64 = 0.0, f64;
            /// How hard it pulls for each unit from the target position.
            3 stiffness: f64 = 0.0, f64;
            /// How hard it pushes for each unit from the target velocity.
            4 damping: f64 = 0.0, f64;
            /// The most force or torque that it may use.
            5 max_force: Option<f64> = None, f64;
            /// Whether stiffness and damping give forces. By default they give accelerations.
            6 force_based: bool = false, bool;
        }
    }
}

impl JointLimit {
    /// A limit from its parts.
    pub fn new(axis: JointAxis, min: f64, max: f64) -> Self {
        Self { axis, min, max }
    }

    pub(crate) fn validate(&self) -> Checked {
        validate::coordinate("min", self.min)?;
        validate::coordinate("max", self.max)?;
        if self.min > self.max {
            return validate::refuse("min", format!("{} is more than max, {}", self.min, self.max));
        }
        Ok(())
    }
}

impl Motor {
    /// A motor that turns or slides at `velocity`. More `damping` gets there sooner.
    pub fn velocity(axis: JointAxis, velocity: f64, damping: f64) -> Self {
        Self::with_defaults(axis).target_velocity(velocity).damping(damping)
    }

    /// A spring that rests at `position`.
    pub fn spring(axis: JointAxis, position: f64, stiffness: f64, damping: f64) -> Self {
        Self::with_defaults(axis).target_position(position).stiffness(stiffness).damping(damping)
    }

    pub(crate) fn validate(&self) -> Checked {
        validate::coordinate("target_position", self.target_position)?;
        validate::number("target_velocity", self.target_velocity)?;
        validate::amount("stiffness", self.stiffness)?;
        validate::amount("damping", self.damping)?;
        validate::amount("max_force", self.max_force.unwrap_or(0.0))
    }
}

impl JointKind {
    /// Whether `axis` can take a limit or a motor.
    pub fn is_free(&self, axis: JointAxis) -> bool {
        match self {
            Self::Fixed => false,
            Self::Spherical | Self::Rope { .. } | Self::Spring { .. } => axis.is_angular(),
            Self::Revolute { .. } => axis == JointAxis::AngularX,
            Self::Prismatic { .. } => axis == JointAxis::LinearX,
            Self::Generic { free } => free.contains(&axis),
        }
    }

    fn validate(&self) -> Checked {
        match self {
            Self::Fixed | Self::Spherical => Ok(()),
            Self::Revolute { axis } => validate::direction("revolute.axis", *axis),
            Self::Prismatic { axis } => validate::direction("prismatic.axis", *axis),
            Self::Rope { length } => validate::distance("rope.length", *length),
            Self::Spring { length, stiffness, damping } => {
                validate::distance("spring.length", *length)?;
                validate::amount("spring.stiffness", *stiffness)?;
                validate::amount("spring.damping", *damping)
            }
            Self::Generic { free } => validate::count("generic.free", free.len(), "axes", 6),
        }
    }
}

impl JointDesc {
    /// A joint between the origins of two bodies.
    pub fn new(id: impl Into<JointId>, a: impl Into<BodyId>, b: impl Into<BodyId>, kind: JointKind) -> Self {
        Self::with_defaults(id.into(), [a.into(), b.into()], kind)
    }

    /// Sets both anchors, from anything that converts to vectors.
    #[must_use]
    pub fn anchored(self, on_a: impl Into<Vec3>, on_b: impl Into<Vec3>) -> Self {
        self.anchors([on_a.into(), on_b.into()])
    }

    /// Sets the limit of one axis.
    #[must_use]
    pub fn limit(mut self, axis: JointAxis, min: f64, max: f64) -> Self {
        self.limits.retain(|limit| limit.axis != axis);
        self.limits.push(JointLimit { axis, min, max });
        self
    }

    /// Sets the motor of one axis.
    #[must_use]
    pub fn motor(mut self, motor: Motor) -> Self {
        self.motors.retain(|other| other.axis != motor.axis);
        self.motors.push(motor);
        self
    }

    /// Checks what can be checked without a world.
    pub fn validate(&self) -> Result<(), PhysicsError> {
        if self.bodies[0] == self.bodies[1] {
            return validate::refuse("bodies", format!("body {} cannot be joined to itself", self.bodies[0]));
        }
        self.kind.validate().map_err(|error| error.within("kind"))?;
        validate_frames(&self.anchors, &self.rotations)?;
        let mut limited = Vec::new();
        validate::each("limits", &self.limits, |limit| self.claim(limit.axis, &mut limited).and(limit.validate()))?;
        let mut driven = Vec::new();
        validate::each("motors", &self.motors, |motor| self.claim(motor.axis, &mut driven).and(motor.validate()))
    }

    /// Refuses an axis that can take no limit or motor.
    pub(crate) fn require_free(&self, axis: JointAxis) -> Checked {
        if self.kind.is_free(axis) {
            return Ok(());
        }
        let hint = match self.kind {
            JointKind::Revolute { .. } => "; whichever way it points, a revolute joint's axis is angular x",
            JointKind::Prismatic { .. } => "; whichever way it points, a prismatic joint's axis is linear x",
            _ => "",
        };
        validate::refuse("axis", format!("joint {} is not free on this axis{hint}", self.id))
    }

    fn claim(&self, axis: JointAxis, claimed: &mut Vec<JointAxis>) -> Checked {
        if claimed.contains(&axis) {
            return validate::refuse("axis", "this axis is listed twice");
        }
        claimed.push(axis);
        self.require_free(axis)
    }
}

pub(crate) fn validate_frames(anchors: &[Vec3; 2], rotations: &[Quat; 2]) -> Checked {
    validate::each("anchors", anchors, |anchor| validate::point("", *anchor))?;
    validate::each("rotations", rotations, |rotation| validate::rotation("", *rotation))
}
