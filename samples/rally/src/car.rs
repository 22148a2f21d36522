//! How a car is built and how it handles.

use lockstep3d::{
    BodyDesc, BodyId, BodyState, Command, Context, PhysicsError, PlayerId, Pose, Vec3, VehicleControls, WheelDesc,
};
use serde::{Deserialize, Serialize};

use crate::{Effect, Part, Piece, Rally, piece, ragdoll};

const MASS: f64 = 900.0;
/// How far above the ground the chassis' middle is put.
const RIDE_HEIGHT: f64 = 0.78;
/// A blow that changes its speed by this much in one step is a bump, and by this much a crash.
const BUMP_SPEED: f64 = 2.0;
const CRASH_SPEED: f64 = 9.0;
/// The wheel goes from straight to full lock in this many seconds.
const STEERING_SECONDS: f64 = 0.14;
/// At this speed full lock turns the wheels half as far.
const HALF_LOCK_SPEED: f64 = 13.0;
/// Slower than this with no pedal down, it brakes to a stop.
const PARKING_SPEED: f64 = 2.0;
const THROWN_SECONDS: f64 = 2.2;
const OVERTURNED_SECONDS: f64 = 1.2;
/// What falls below this height has gone over the hills.
const OUT_OF_BOUNDS: f64 = -30.0;

/// What a driver holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Controls {
    /// From -127, full left, to 127.
    pub steering: i8,
    /// From -127, which brakes and then reverses, to 127.
    pub throttle: i8,
    /// Locks the rear wheels, to slide.
    pub handbrake: bool,
}

/// One player's car.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Car {
    body: BodyId,
    pub(crate) controls: Controls,
    /// Where the steering wheel has got to, from -1 to 1.
    wheel: f64,
    /// As of the step before, which is what a crash throws the driver out at.
    velocity: Vec3,
    /// The driver's bodies, while they are out of the car.
    ragdoll: Vec<BodyId>,
    /// Seconds for which it has had no driver, or has been on its roof.
    stranded_for: f64,
}

impl Car {
    /// Makes a car that stands on the ground at `spot`.
    pub(crate) fn enter(player: PlayerId, spot: Pose, cx: &mut Context<Rally>) -> Result<Self, PhysicsError> {
        let wheel = |x: f64, z: f64| {
            let wheel = WheelDesc::new([x, -0.1, z], 0.42).travel(0.38).frequency(1.8).damping_ratio(0.65);
            wheel.brake_force(4_200.0)
        };
        let front = |x: f64| wheel(x, -1.3).grip(1.55).engine_force(2_300.0).steering_angle(0.6);
        let rear = |x: f64| wheel(x, 1.3).grip(1.7).engine_force(2_900.0).handbrake_force(7_000.0);
        let (id, piece) = (cx.fresh_body_id_for(player), Piece { player, part: Part::Chassis });
        let bump_force = MASS * BUMP_SPEED * f64::from(cx.rate().get());
        let body = BodyDesc::dynamic(id)
            .position(spot.position + Vec3::Y * RIDE_HEIGHT)
            .rotation(spot.rotation)
            .collider(piece::axle())
            .collider(piece.collider().report_forces_above(bump_force))
            .mass(MASS)
            .center_of_mass(Vec3::new(0.0, -0.5, 0.0))
            .linear_damping(0.33)
            .angular_damping(1.0)
            .wheels([front(-0.9), front(0.9), rear(-0.9), rear(0.9)])
            .tag(piece.tag());
        let (controls, ragdoll) = Default::default();
        cx.apply(body)?;
        Ok(Self { body: id, controls, wheel: 0.0, velocity: Vec3::ZERO, ragdoll, stranded_for: 0.0 })
    }

    /// Its chassis.
    pub fn body(&self) -> BodyId {
        self.body
    }

    /// Whether its driver has been thrown out.
    pub fn has_crashed(&self) -> bool {
        !self.ragdoll.is_empty()
    }

    /// Whether it will do nothing more by itself.
    pub(crate) fn is_parked(&self) -> bool {
        self.controls == Controls::default() && self.wheel == 0.0 && self.stranded_for == 0.0 && !self.has_crashed()
    }

    /// Takes a blow from the last step.
    pub(crate) fn hit(
        &mut self,
        player: PlayerId,
        impulse: f64,
        point: Vec3,
        cx: &mut Context<Rally>,
    ) -> Result<(), PhysicsError> {
        let Some(chassis) = cx.world().body(self.body).filter(|_| !self.has_crashed()) else { return Ok(()) };
        if impulse < MASS * CRASH_SPEED {
            cx.effect(Effect::Bump { player, point });
            return Ok(());
        }
        let above_seat = Pose::new(chassis.position + Vec3::Y * 1.7, chassis.rotation);
        self.ragdoll = ragdoll::throw(player, above_seat, self.velocity * 0.7 + Vec3::Y * 7.0, cx)?;
        self.stranded_for = 0.0;
        cx.effect(Effect::Crash { player, point });
        Ok(())
    }

    /// Drives for one step, and says whether it needs to be put back on the road.
    pub(crate) fn step(&mut self, is_held: bool, cx: &mut Context<Rally>) -> Result<bool, PhysicsError> {
        let (Some(chassis), Some(vehicle)) = (cx.world().body(self.body), cx.world().vehicle(self.body)) else {
            return Ok(false);
        };
        let (seconds, up) = (cx.rate().step_seconds(), chassis.rotation * Vec3::Y);
        let most = seconds / STEERING_SECONDS;
        self.wheel += (axis(self.controls.steering) - self.wheel).clamp(-most, most);
        self.velocity = chassis.velocity;

        let controls = match is_held || self.has_crashed() {
            true => VehicleControls::new().brake(1.0),
            false => self.vehicle_controls(&chassis),
        };
        // A command wakes a car, and a world in which nothing is awake costs nothing.
        if controls != vehicle.controls {
            cx.apply(Command::drive(self.body, controls))?;
        }
        if !chassis.asleep && up.y > 0.0 && vehicle.wheels.iter().all(|wheel| wheel.ground.is_none()) {
            // It levels out in the air, so that a jump ends on its wheels.
            let tumble = chassis.spin - Vec3::Y * chassis.spin.y;
            let impulse = (up.cross(Vec3::Y) * 9.0 - tumble * 3.0) * (MASS * seconds);
            cx.apply(Command::TorqueImpulse { body: self.body, impulse })?;
        }

        let is_overturned = up.y < 0.3 && chassis.velocity.length() < 4.0;
        self.stranded_for = if self.has_crashed() || is_overturned { self.stranded_for + seconds } else { 0.0 };
        let patience = if self.has_crashed() { THROWN_SECONDS } else { OVERTURNED_SECONDS };
        Ok(self.stranded_for > patience || chassis.position.y < OUT_OF_BOUNDS)
    }

    fn vehicle_controls(&self, chassis: &BodyState) -> VehicleControls {
        let (speed, pedal) = (chassis.velocity.dot(chassis.rotation * -Vec3::Z), axis(self.controls.throttle));
        let lock = HALF_LOCK_SPEED / (HALF_LOCK_SPEED + speed.abs());
        let controls = VehicleControls::new().steering(self.wheel * lock).handbrake(f64::from(self.controls.handbrake));
        if pedal == 0.0 && speed.abs() < PARKING_SPEED {
            controls.brake(0.5)
        } else if pedal * speed < 0.0 && speed.abs() > 1.0 {
            controls.brake(pedal.abs())
        } else {
            controls.throttle(pedal.max(-0.6))
        }
    }

    /// Stands it on the ground at `spot`, with its driver back in it.
    pub(crate) fn put(&mut self, spot: Pose, cx: &mut Context<Rally>) -> Result<(), PhysicsError> {
        self.gather_driver(cx)?;
        self.stranded_for = 0.0;
        let position = spot.position + Vec3::Y * (RIDE_HEIGHT + 0.4);
        cx.apply(Command::Teleport { body: self.body, position, rotation: Some(spot.rotation) })?;
        cx.apply(Command::set_velocity(self.body, Vec3::ZERO, Vec3::ZERO))
    }

    /// Takes it out of the world, unless it went with an earlier one.
    pub(crate) fn remove(&mut self, cx: &mut Context<Rally>) -> Result<(), PhysicsError> {
        if cx.world().body(self.body).is_none() {
            return Ok(());
        }
        self.gather_driver(cx)?;
        cx.apply(Command::remove(self.body))
    }

    fn gather_driver(&mut self, cx: &mut Context<Rally>) -> Result<(), PhysicsError> {
        self.ragdoll.drain(..).try_for_each(|limb| cx.apply(Command::remove(limb)))
    }
}

/// From -1 to 1, though a stranger may send -128.
fn axis(held: i8) -> f64 {
    (f64::from(held) / 127.0).max(-1.0)
}
