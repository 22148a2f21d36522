//! Ray-cast vehicles: their state, and how their wheels find the ground.
//!
//! Rapier's own controller is not used. It puts no weight on what it drives over, takes a moving
//! platform for still ground, slides off slopes, and has no brakes while the engine pulls.

use std::f64::consts::TAU;
use std::sync::Arc;

use lockstep_physics_api as api;
use serde::{Deserialize, Serialize};

use super::super::commands::wake;
use super::super::convert::{our_number, vector};
use super::super::rapier::prelude::*;
use super::super::{State, bodies, terrain};
use super::tyres::{self, Tyre};

/// A surface that leans further than about 78° from under the chassis is a wall.
const LEAST_FOOTING: Real = 0.2;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Vehicle {
    controls: api::VehicleControls,
    descs: Arc<Vec<api::WheelDesc>>,
    wheels: Vec<Wheel>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Wheel {
    /// How far it has been pushed up from hanging free.
    compression: Real,
    angle: Real,
    spin: Real,
    ground: Option<api::ColliderRef>,
    load: Real,
    skidding: bool,
}

/// Where a wheel's ray meets the ground.
pub(super) struct Footing {
    pub(super) collider: ColliderHandle,
    pub(super) body: RigidBodyHandle,
    pub(super) point: Vector,
    pub(super) normal: Vector,
    pub(super) compression: Real,
}

/// The turn of a wheel about the chassis' y.
pub(super) fn steering(desc: &api::WheelDesc, controls: &api::VehicleControls) -> api::Quat {
    api::Quat::from_axis_angle(api::Vec3::Y, -controls.steering * desc.steering_angle)
}

impl Vehicle {
    fn state(&self, body: api::BodyId) -> api::VehicleState {
        let state_of = |(desc, wheel): (&api::WheelDesc, &Wheel)| {
            let position = desc.position - api::Vec3::Y * (desc.travel - our_number(wheel.compression));
            let roll = api::Quat::from_axis_angle(api::Vec3::X, -our_number(wheel.angle));
            let pose = api::Pose::new(position, steering(desc, &self.controls) * roll);
            api::WheelState::new(pose, desc.radius, wheel.ground, our_number(wheel.load), wheel.skidding)
        };
        api::VehicleState::new(body, self.controls.clone(), self.descs.iter().zip(&self.wheels).map(state_of).collect())
    }
}

impl State {
    pub(in super::super) fn vehicle(&self, id: api::BodyId) -> Option<api::VehicleState> {
        self.extension.vehicles.get(&id).map(|vehicle| vehicle.state(id))
    }

    pub(in super::super) fn vehicles(&self) -> Vec<api::VehicleState> {
        self.extension.vehicles.iter().map(|(id, vehicle)| vehicle.state(*id)).collect()
    }

    pub(super) fn set_wheels(&mut self, id: api::BodyId, descs: &[api::WheelDesc]) {
        let old = self.extension.vehicles.remove(&id);
        if !descs.is_empty() {
            let (controls, mut wheels) = old.map(|old| (old.controls, old.wheels)).unwrap_or_default();
            wheels.resize(descs.len(), Wheel::default());
            self.extension.vehicles.insert(id, Vehicle { controls, descs: Arc::new(descs.to_vec()), wheels });
        }
    }

    pub(super) fn set_controls(&mut self, id: api::BodyId, controls: &api::VehicleControls) {
        if let Some(vehicle) = self.extension.vehicles.get_mut(&id).filter(|vehicle| vehicle.controls != *controls) {
            vehicle.controls = controls.clone();
            wake(&mut self.bodies[self.handles[&id]]);
        }
    }

    pub(super) fn is_under_throttle(&self, id: api::BodyId) -> bool {
        self.extension.vehicles.get(&id).is_some_and(|vehicle| vehicle.controls.throttle != 0.0)
    }

    pub(super) fn stands_on_wheels(&self, id: api::BodyId) -> bool {
        self.extension
            .vehicles
            .get(&id)
            .is_some_and(|vehicle| vehicle.wheels.iter().any(|wheel| wheel.ground.is_some()))
    }

    /// Turns each vehicle's wheels, and adds their forces to those of the coming step.
    pub(super) fn drive_vehicles(&mut self) {
        let mut vehicles = std::mem::take(&mut self.extension.vehicles);
        for (id, vehicle) in &mut vehicles {
            let handle = self.handles[id];
            if !self.bodies[handle].is_enabled() {
                continue;
            }
            let footings: Vec<_> = vehicle.descs.iter().map(|desc| self.find_ground(*id, desc)).collect();
            if self.bodies[handle].is_sleeping() && self.bodies[handle].is_dynamic() {
                if !self.is_disturbed(vehicle, &footings) {
                    for (wheel, footing) in vehicle.wheels.iter().zip(&footings) {
                        footing
                            .iter()
                            .for_each(|footing| self.press_ground(handle, footing, footing.normal * wheel.load));
                    }
                    continue;
                }
                self.islands.wake_up(&mut self.bodies, handle, true);
            }
            self.drive(*id, vehicle, &footings);
        }
        self.extension.vehicles = vehicles;
    }

    fn find_ground(&self, id: api::BodyId, desc: &api::WheelDesc) -> Option<Footing> {
        let chassis = &self.bodies[self.handles[&id]];
        let groups = self.described(chassis).colliders.values().find(|collider| !collider.sensor);
        let filter = api::Filter::new().exclude(id).groups(groups.map_or(api::Groups::ALL, |first| first.groups));
        let (up, reach) = (chassis.rotation() * Vector::Y, (desc.travel + desc.radius) as Real);
        let ray = Ray::new(chassis.position() * vector(desc.position), -up);
        let (collider, hit) = self.search(filter, |world| terrain::cast_ray(world, &ray, reach))?;
        let normal = if hit.time_of_impact == 0.0 { up } else { hit.normal * hit.normal.dot(up).signum() };
        let (point, compression) = (ray.point_at(hit.time_of_impact), reach - hit.time_of_impact);
        let body = self.colliders[collider].parent()?;
        (normal.dot(up) > LEAST_FOOTING).then_some(Footing { collider, body, point, normal, compression })
    }

    /// Rapier knows of no contact under a sleeping vehicle, so it would not wake it.
    fn is_disturbed(&self, vehicle: &Vehicle, footings: &[Option<Footing>]) -> bool {
        let slop = self.parameters.allowed_linear_error();
        vehicle.wheels.iter().zip(footings).any(|(wheel, footing)| {
            let compression = footing.as_ref().map_or(0.0, |footing| footing.compression);
            let is_carried = footing.as_ref().is_some_and(|footing| {
                let ground = &self.bodies[footing.body];
                ground.is_moving() && (ground.is_kinematic() || ground.activation().time_since_can_sleep == 0.0)
            });
            is_carried || (compression - wheel.compression).abs() > slop
        })
    }

    fn drive(&mut self, id: api::BodyId, vehicle: &mut Vehicle, footings: &[Option<Footing>]) {
        let (handle, dt) = (self.handles[&id], self.parameters.dt);
        let mut tyres: Vec<Option<Tyre>> = (vehicle.descs.iter().zip(footings))
            .map(|(desc, footing)| {
                Some(Tyre::new(self, handle, desc, &vehicle.controls, footing.as_ref()?, footings.len()))
            })
            .collect();
        tyres::solve(self, handle, &mut tyres);

        for (index, wheel) in vehicle.wheels.iter_mut().enumerate() {
            let desc = &vehicle.descs[index];
            let is_braked = tyres::brake_force(desc, &vehicle.controls) > 0.0;
            *wheel = match (&tyres[index], &footings[index]) {
                (Some(tyre), Some(footing)) => {
                    self.push_apart(id, footing, tyre);
                    Wheel {
                        compression: footing.compression - tyre.rise_speed * dt,
                        angle: wheel.angle,
                        spin: if is_braked && tyre.skids { 0.0 } else { tyre.road_speed / desc.radius as Real },
                        ground: self.named(footing.collider).map(|named| named.name),
                        load: tyre.load(dt),
                        skidding: tyre.skids,
                    }
                }
                _ => Wheel { angle: wheel.angle, spin: if is_braked { 0.0 } else { wheel.spin }, ..Wheel::default() },
            };
            wheel.angle = libm::remainder(our_number(wheel.angle + wheel.spin * dt), TAU) as Real;
            wheel.spin = our_number(wheel.spin) as Real;
            wheel.load = our_number(wheel.load) as Real;
            wheel.compression = our_number(wheel.compression).max(0.0) as Real;
        }
    }

    fn push_apart(&mut self, id: api::BodyId, footing: &Footing, tyre: &Tyre) {
        let (handle, force) = (self.handles[&id], tyre.force(self.parameters.dt));
        let chassis = &self.bodies[handle];
        if chassis.is_dynamic() && force.is_finite() {
            self.extension.edits.pushes.entry(id).or_default().add_at(chassis, force, footing.point);
            if chassis.activation().time_since_can_sleep == 0.0 && self.bodies[footing.body].is_dynamic() {
                self.islands.wake_up(&mut self.bodies, footing.body, true);
            }
            self.press_ground(handle, footing, force);
        }
    }

    /// Gives ground that is awake the reaction to a force on the chassis.
    fn press_ground(&mut self, chassis: RigidBodyHandle, footing: &Footing, force: Vector) {
        let ground = &self.bodies[footing.body];
        if ground.is_dynamic() && !ground.is_sleeping() {
            let reaction = -force * tyres::coupling(&self.bodies[chassis], ground);
            self.extension.edits.pushes.entry(bodies::id_of(ground)).or_default().add_at(
                ground,
                reaction,
                footing.point,
            );
        }
    }
}
