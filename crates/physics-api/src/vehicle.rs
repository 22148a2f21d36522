use std::f64::consts::FRAC_PI_2;

use crate::description::description;
use crate::limits::MAX_WHEELS;
use crate::validate::{self, Checked};
use crate::{BodyId, ColliderRef, Pose, Vec3};

description! {
    /// A wheel of a ray-cast vehicle. It has no collider and no mass: a ray finds the ground under it.
    ///
    /// In the chassis' frame, y is up, -z is forward and x is to the right.
    pub struct WheelDesc ("a wheel") {
        required {
            /// Where the top of its suspension is on the chassis. Keep it clear of the ground.
            0 position: Vec3;
            /// Its radius.
            1 radius: f64;
        }
        optional {
            /// How far its centre hangs below `position` with no load on it; 0.3 by default.
            2 travel: f64 = 0.3, f64;
            /// How many times a second the chassis would bounce on its springs, whatever its mass;
            /// 1.5 by default. More is stiffer, up to an eighth of the world's rate.
            3 frequency: f64 = 1.5, f64;
            /// How soon a bounce dies away: never at 0, and with no overshoot at 1; 0.5 by default.
            4 damping_ratio: f64 = 0.5, f64;
            /// The tyre's friction is this times that of the collider under it; 2 by default.
            5 grip: f64 = 2.0, f64;
            /// The angle in radians that it turns to at full steering; 0 by default. Negative
            /// steers the other way, as a rear wheel may.
            6 steering_angle: f64 = 0.0, f64;
            /// The force that it drives with at full throttle; 0 by default.
            7 engine_force: f64 = 0.0, f64;
            /// The force that it brakes with at full brake; 0 by default.
            8 brake_force: f64 = 0.0, f64;
            /// The force that it brakes with at full handbrake; 0 by default.
            9 handbrake_force: f64 = 0.0, f64;
        }
    }
}

description! {
    /// What a vehicle's driver is doing. It holds until the next [`Drive`](crate::Command::Drive).
    pub struct VehicleControls ("a vehicle's controls") {
        required {}
        optional {
            /// From -1, full reverse, to 1.
            0 throttle: f64 = 0.0, f64;
            /// From -1, full left, to 1.
            1 steering: f64 = 0.0, f64;
            /// From 0 to 1.
            2 brake: f64 = 0.0, f64;
            /// From 0 to 1.
            3 handbrake: f64 = 0.0, f64;
        }
    }
}

/// A vehicle as it is now.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VehicleState {
    /// Its chassis.
    pub body: BodyId,
    /// What it was last told to do.
    pub controls: VehicleControls,
    /// Its wheels, in the order in which they were given.
    pub wheels: Vec<WheelState>,
}

/// One wheel as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WheelState {
    /// Where to draw it, in the chassis' frame: sprung, steered, and rolled about its own x.
    pub pose: Pose,
    /// Its radius.
    pub radius: f64,
    /// What it stood on in the last step.
    pub ground: Option<ColliderRef>,
    /// The force with which it pressed on that.
    pub load: f64,
    /// Whether the tyre was asked for more than its grip.
    pub skidding: bool,
}

impl WheelDesc {
    /// A wheel that only rolls.
    pub fn new(position: impl Into<Vec3>, radius: f64) -> Self {
        Self::with_defaults(position.into(), radius)
    }

    fn validate(&self) -> Checked {
        validate::point("position", self.position)?;
        validate::size("radius", self.radius)?;
        validate::size("travel", self.travel)?;
        validate::between("frequency", self.frequency, 0.01, 1e3)?;
        validate::between("damping_ratio", self.damping_ratio, 0.0, 1e3)?;
        validate::amount("grip", self.grip)?;
        validate::between("steering_angle", self.steering_angle, -FRAC_PI_2, FRAC_PI_2)?;
        validate::amount("engine_force", self.engine_force)?;
        validate::amount("brake_force", self.brake_force)?;
        validate::amount("handbrake_force", self.handbrake_force)
    }
}

pub(crate) fn validate_wheels(wheels: &[WheelDesc]) -> Checked {
    validate::count("wheels", wheels.len(), "wheels on a body", MAX_WHEELS)?;
    validate::each("wheels", wheels, WheelDesc::validate)
}

impl Default for VehicleControls {
    fn default() -> Self {
        Self::new()
    }
}

impl VehicleControls {
    /// Hands and feet off.
    pub fn new() -> Self {
        Self::with_defaults()
    }

    pub(crate) fn validate(&self) -> Checked {
        validate::between("throttle", self.throttle, -1.0, 1.0)?;
        validate::between("steering", self.steering, -1.0, 1.0)?;
        validate::between("brake", self.brake, 0.0, 1.0)?;
        validate::between("handbrake", self.handbrake, 0.0, 1.0)
    }
}

impl VehicleState {
    /// For backends.
    pub fn new(body: BodyId, controls: VehicleControls, wheels: Vec<WheelState>) -> Self {
        Self { body, controls, wheels }
    }
}

impl WheelState {
    /// For backends.
    pub fn new(pose: Pose, radius: f64, ground: Option<ColliderRef>, load: f64, skidding: bool) -> Self {
        Self { pose, radius, ground, load, skidding }
    }
}
