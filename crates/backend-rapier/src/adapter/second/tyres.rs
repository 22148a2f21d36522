//! The forces between a vehicle's tyres and the ground, found together by sequential impulses.
//!
//! Each is solved against the velocity that the chassis will have at the end of the step, so stiff
//! springs stay stable, and brakes hold on a slope.

use std::f64::consts::TAU;

use lockstep_physics_api as api;

use super::super::rapier::prelude::*;
use super::super::{State, bodies, convert};
use super::vehicle::{Footing, steering};

const ITERATIONS: usize = 12;
/// The sideways force of a rolling tyre for each radian that it slips, as a multiple of its load.
const CORNERING_STIFFNESS: Real = 12.0;
/// A wheel may land a step deep in its travel, and a stiffer spring would throw it up faster than it came.
const MAX_BOUNCES_PER_STEP: Real = 0.125;
/// The share of an overrun of the suspension's end stop that is undone in one step.
const END_STOP_RECOVERY: Real = 0.1;

/// One direction in which a tyre pushes the chassis.
#[derive(Default)]
struct Axis {
    direction: Vector,
    /// The change in the chassis' velocity and spin for a unit of impulse.
    response: [Vector; 2],
    /// The change in the tyre's speed along `direction` for a unit of impulse.
    mobility: Real,
    impulse: Real,
}

pub(super) struct Tyre {
    /// From the chassis' centre of mass to the ground.
    arm: Vector,
    ground_velocity: Vector,
    normal: Axis,
    forward: Axis,
    sideways: Axis,
    /// The spring's impulse if the wheel stayed where it is, and what each unit of speed takes off that.
    spring: Real,
    damper: Real,
    /// The fastest that the wheel may be pushed up, which the end stop sets.
    closing_limit: Real,
    friction: Real,
    engine: Real,
    brake: Real,
    pub(super) skids: bool,
    pub(super) road_speed: Real,
    pub(super) rise_speed: Real,
}

/// The velocity and the spin that the chassis is heading for.
struct Motion([Vector; 2]);

pub(super) fn brake_force(desc: &api::WheelDesc, controls: &api::VehicleControls) -> f64 {
    desc.brake_force * controls.brake + desc.handbrake_force * controls.handbrake
}

/// How far the ground takes part, up to 1. In full, what is lighter than the chassis would be flung away.
pub(super) fn coupling(chassis: &RigidBody, ground: &RigidBody) -> Real {
    if ground.is_dynamic() { (ground.mass() / chassis.mass()).min(1.0) } else { 1.0 }
}

impl Axis {
    fn new(chassis: &RigidBody, arm: Vector, direction: Vector) -> Self {
        let mass = chassis.mass_properties();
        let response = [direction * mass.effective_inv_mass, mass.effective_world_inv_inertia * arm.cross(direction)];
        Self { direction, response, mobility: direction.dot(response[0] + response[1].cross(arm)), impulse: 0.0 }
    }

    fn set(&mut self, impulse: Real, motion: &mut Motion) {
        motion.0 = [0, 1].map(|part| motion.0[part] + self.response[part] * (impulse - self.impulse));
        self.impulse = impulse;
    }

    /// The whole impulse that would leave the tyre with a speed of `-compliance` times that impulse.
    fn to_stop(&self, velocity: Vector, compliance: Real) -> Real {
        let softened = self.mobility + compliance;
        if softened > 0.0 { (self.impulse * self.mobility - velocity.dot(self.direction)) / softened } else { 0.0 }
    }
}

impl Tyre {
    pub(super) fn new(
        world: &State,
        chassis: RigidBodyHandle,
        desc: &api::WheelDesc,
        controls: &api::VehicleControls,
        footing: &Footing,
        wheel_count: usize,
    ) -> Self {
        let (chassis, ground, dt) = (&world.bodies[chassis], &world.bodies[footing.body], world.parameters.dt);
        let axle = chassis.rotation() * convert::rotation(steering(desc, controls)) * Vector::X;
        let forward = footing.normal.cross(axle).normalize_or_zero();
        let arm = footing.point - chassis.center_of_mass();

        let (mass, frequency) = (
            chassis.mass() / wheel_count as Real,
            TAU as Real * (desc.frequency as Real).min(MAX_BOUNCES_PER_STEP / dt),
        );
        let (stiffness, damping) = (mass * frequency * frequency, 2.0 * mass * frequency * desc.damping_ratio as Real);
        let room = desc.travel as Real - footing.compression;
        Self {
            arm,
            ground_velocity: bodies::coming_velocity(ground, footing.point, dt) * coupling(chassis, ground),
            normal: Axis::new(chassis, arm, footing.normal),
            forward: Axis::new(chassis, arm, forward),
            sideways: Axis::new(chassis, arm, forward.cross(footing.normal)),
            spring: stiffness * footing.compression * dt,
            damper: (damping + stiffness * dt / 2.0) * dt,
            closing_limit: room * if room > 0.0 { 1.0 } else { END_STOP_RECOVERY } / dt,
            friction: desc.grip as Real * world.colliders[footing.collider].friction(),
            engine: (desc.engine_force * controls.throttle) as Real * dt,
            brake: brake_force(desc, controls) as Real * dt,
            skids: false,
            road_speed: 0.0,
            rise_speed: 0.0,
        }
    }

    fn velocity(&self, motion: &Motion) -> Vector {
        motion.0[0] + motion.0[1].cross(self.arm) - self.ground_velocity
    }

    fn solve_suspension(&mut self, motion: &mut Motion) {
        let (axis, velocity) = (&self.normal, self.velocity(motion));
        let without = velocity.dot(axis.direction) - axis.impulse * axis.mobility;
        let sprung = (self.spring - self.damper * without) / (1.0 + self.damper * axis.mobility);
        let end_stop = axis.to_stop(velocity + axis.direction * self.closing_limit, 0.0);
        self.normal.set(sprung.max(end_stop).max(0.0), motion);
    }

    fn solve_friction(&mut self, motion: &mut Motion) {
        let (velocity, load) = (self.velocity(motion), self.normal.impulse);
        let along = self.forward.to_stop(velocity, 0.0).max(self.engine - self.brake).min(self.engine + self.brake);
        // A rolling tyre gives way a little. One at rest does not.
        let compliance = velocity.dot(self.forward.direction).abs() / (CORNERING_STIFFNESS * load);
        let across = if load > 0.0 { self.sideways.to_stop(velocity, compliance) } else { 0.0 };
        let (wanted, grip) = ((along * along + across * across).sqrt(), self.friction * load);
        self.skids = wanted > grip;
        let share = if self.skids { grip / wanted } else { 1.0 };
        self.forward.set(along * share, motion);
        self.sideways.set(across * share, motion);
    }

    pub(super) fn force(&self, dt: Real) -> Vector {
        [&self.normal, &self.forward, &self.sideways].map(|axis| axis.direction * axis.impulse / dt).into_iter().sum()
    }

    pub(super) fn load(&self, dt: Real) -> Real {
        self.normal.impulse / dt
    }
}

pub(super) fn solve(world: &State, chassis: RigidBodyHandle, tyres: &mut [Option<Tyre>]) {
    let (body, dt) = (&world.bodies[chassis], world.parameters.dt);
    let push = world.extension.edits.pushes.get(&bodies::id_of(body)).copied().unwrap_or_default();
    let mass = body.mass_properties();
    let force = world.gravity * body.gravity_scale() * body.mass() + body.user_force() + push.force;
    let mut motion = Motion([
        body.linvel() + force * mass.effective_inv_mass * dt,
        body.angvel() + mass.effective_world_inv_inertia * (body.user_torque() + push.torque) * dt,
    ]);
    for _ in 0..ITERATIONS {
        tyres.iter_mut().flatten().for_each(|tyre| tyre.solve_suspension(&mut motion));
        tyres.iter_mut().flatten().for_each(|tyre| tyre.solve_friction(&mut motion));
    }
    for tyre in tyres.iter_mut().flatten() {
        let velocity = tyre.velocity(&motion);
        (tyre.road_speed, tyre.rise_speed) =
            (velocity.dot(tyre.forward.direction), velocity.dot(tyre.normal.direction));
    }
}
