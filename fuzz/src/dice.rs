//! Shapes, bodies, joints and commands from a fuzzer's bytes. Most are ordinary, so that things touch.

use lockstep3d::prelude::*;
use lockstep3d::{CombineRule, Heightfield, JointLimit, Trimesh};

/// So few that commands often name the same ones.
const BODIES: u8 = 8;
const JOINTS: u8 = 4;
/// At the limits, and past them.
const EXTREMES: [f64; 16] =
    [0.0, 1e-300, 1e-30, 1e-15, 1e-6, 1e-4, 1e-2, 1e2, 1e3, 5e4, 1e6, 1e9, 1e15, 1e39, f64::INFINITY, f64::NAN];
const KINDS: [BodyKind; 5] =
    [BodyKind::Dynamic, BodyKind::Dynamic, BodyKind::Fixed, BodyKind::Kinematic, BodyKind::KinematicTarget];
const RULES: [CombineRule; 4] = [CombineRule::Average, CombineRule::Min, CombineRule::Multiply, CombineRule::Max];

/// Once its bytes run out, it rolls zeros.
pub struct Dice<'a>(pub &'a [u8]);

impl Dice<'_> {
    pub fn below(&mut self, bound: u8) -> u8 {
        self.byte() % bound
    }

    fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    fn flag(&mut self) -> bool {
        self.below(2) == 1
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.byte()) % choices.len()]
    }

    fn maybe<T>(&mut self, roll: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.flag().then(|| roll(self))
    }

    fn list<T>(&mut self, least: u8, most: u8, mut roll: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..least + self.below(most - least + 1)).map(|_| roll(self)).collect()
    }

    /// Starts from defaults, and changes a few fields.
    fn varied<T>(&mut self, plain: T, mut vary: impl FnMut(&mut Self, T) -> T) -> T {
        (0..self.below(5)).fold(plain, |value, _| vary(self, value))
    }

    fn number(&mut self) -> f64 {
        let byte = self.byte();
        let size = EXTREMES.get(usize::from(127 - byte / 2)).copied().unwrap_or(f64::from(byte / 2 % 56) / 16.0);
        if byte % 2 == 1 { -size } else { size }
    }

    fn amount(&mut self) -> f64 {
        self.number().abs()
    }

    fn size(&mut self) -> f64 {
        Some(self.amount()).filter(|size| *size != 0.0).unwrap_or(0.5)
    }

    fn sizes(&mut self) -> Vec3 {
        Vec3::new(self.size(), self.size(), self.size())
    }

    pub fn vector(&mut self) -> Vec3 {
        Vec3::new(self.number(), self.number(), self.number())
    }

    pub fn rotation(&mut self) -> Quat {
        self.maybe(|dice| Quat::new(dice.number(), dice.number(), dice.number(), dice.number())).unwrap_or_default()
    }

    pub fn body_id(&mut self) -> BodyId {
        BodyId::new(self.below(BODIES).into())
    }

    fn joint_id(&mut self) -> JointId {
        JointId::new(self.below(JOINTS).into())
    }

    fn axis(&mut self) -> JointAxis {
        self.pick(&JointAxis::ALL)
    }

    fn groups(&mut self) -> Groups {
        Groups::new(self.below(4).into(), self.below(4).into())
    }

    fn locked(&mut self) -> LockedAxes {
        let bits = self.byte();
        let [translation, rotation] = [0, 3].map(|first| [0, 1, 2].map(|axis| bits >> (first + axis) & 1 == 1));
        LockedAxes { translation, rotation }
    }

    pub fn rate(&mut self) -> Rate {
        Rate::new(self.pick(&[60, 60, 60, 30, 240, 10, 1, 10_000])).unwrap()
    }

    pub fn settings(&mut self) -> WorldDesc {
        let plain = WorldDesc::new().edition(self.pick(&[2, 2, 1]));
        self.varied(plain, |dice, world| match dice.below(4) {
            0 => world.gravity(dice.vector()),
            1 => world.length_unit(dice.size()),
            2 => world.solver_iterations(dice.below(9).into()),
            _ => world.ccd_substeps(dice.below(5).into()),
        })
    }

    pub fn shape(&mut self) -> Shape {
        match self.below(8) {
            0 => Shape::Ball { radius: self.size() },
            1 => Shape::Cuboid { half_extents: self.sizes() },
            2 => Shape::Capsule { half_height: self.amount(), radius: self.size() },
            3 => Shape::Cylinder { half_height: self.size(), radius: self.size() },
            4 => Shape::Cone { half_height: self.size(), radius: self.size() },
            5 => Shape::ConvexHull { points: self.list(4, 10, Self::vector) },
            6 => {
                let vertices = self.list(3, 6, Self::vector);
                let count = vertices.len() as u8;
                let triangles = self.list(1, 6, |dice| [(); 3].map(|()| dice.below(count).into()));
                Trimesh::new(vertices, triangles).smooth(self.flag()).into()
            }
            _ => {
                let columns = 2 + self.below(2);
                let heights = self.list(2, 3, |dice| (0..columns).map(|_| dice.number()).collect());
                Heightfield::new(heights, self.sizes()).smooth(self.flag()).into()
            }
        }
    }

    fn collider(&mut self) -> ColliderDesc {
        let plain = ColliderDesc::new(self.shape()).report_collisions(true);
        self.varied(plain, |dice, collider| match dice.below(9) {
            0 => collider.position(dice.vector()),
            1 => collider.rotation(dice.rotation()),
            2 => collider.density(dice.amount()),
            3 => collider.friction(dice.amount()).friction_combine(dice.pick(&RULES)),
            4 => collider.restitution(dice.amount()).restitution_combine(dice.pick(&RULES)),
            5 => collider.sensor(true),
            6 => collider.groups(dice.groups()),
            7 => collider.report_forces_above(dice.amount()),
            _ => collider.report_collisions(false),
        })
    }

    fn body(&mut self) -> BodyDesc {
        let plain = BodyDesc::dynamic(self.body_id()).kind(self.pick(&KINDS)).position(self.vector());
        let plain = plain.colliders(self.list(0, 3, Self::collider));
        self.varied(plain, |dice, body| match dice.below(12) {
            0 => body.rotation(dice.rotation()),
            1 => body.velocity(dice.vector()),
            2 => body.spin(dice.vector()),
            3 => body.linear_damping(dice.amount()).angular_damping(dice.amount()),
            4 => body.gravity_scale(dice.number()),
            5 => body.ccd(true),
            6 => body.can_sleep(false),
            7 => body.mass(dice.size()),
            8 => body.center_of_mass(dice.vector()),
            9 => body.inertia(dice.sizes()),
            10 => body.locked(dice.locked()),
            _ => body.fast_rotation(true),
        })
    }

    fn limit(&mut self) -> JointLimit {
        JointLimit::new(self.axis(), self.number(), self.number())
    }

    fn motor(&mut self) -> Motor {
        let plain = Motor::spring(self.axis(), self.number(), self.amount(), self.amount());
        self.varied(plain, |dice, motor| match dice.below(3) {
            0 => motor.target_velocity(dice.number()),
            1 => motor.max_force(dice.amount()),
            _ => motor.force_based(true),
        })
    }

    fn joint(&mut self) -> JointDesc {
        let kind = match self.below(7) {
            0 => JointKind::Fixed,
            1 => JointKind::Spherical,
            2 => JointKind::Revolute { axis: self.vector() },
            3 => JointKind::Prismatic { axis: self.vector() },
            4 => JointKind::Rope { length: self.amount() },
            5 => JointKind::Spring { length: self.amount(), stiffness: self.amount(), damping: self.amount() },
            _ => JointKind::Generic { free: self.list(0, 6, Self::axis) },
        };
        let plain = JointDesc::new(self.joint_id(), self.body_id(), self.body_id(), kind);
        self.varied(plain, |dice, joint| match dice.below(5) {
            0 => joint.anchors([dice.vector(), dice.vector()]),
            1 => joint.rotations([dice.rotation(), dice.rotation()]),
            2 => joint.limit(dice.axis(), dice.number(), dice.number()),
            3 => joint.motor(dice.motor()),
            _ => joint.contacts(false),
        })
    }

    pub fn command(&mut self) -> Command {
        match self.below(8) {
            0 | 1 => self.body().into(),
            2 => self.joint().into(),
            3 => self.joint_command(),
            _ => self.body_command(),
        }
    }

    fn body_command(&mut self) -> Command {
        let body = self.body_id();
        match self.below(16) {
            0 => Command::Remove { body },
            1 => Command::Impulse { body, impulse: self.vector() },
            2 => Command::Teleport { body, position: self.vector(), rotation: self.maybe(Self::rotation) },
            3 => Command::SetVelocity { body, velocity: self.vector(), spin: self.vector() },
            4 => Command::ImpulseAtPoint { body, impulse: self.vector(), point: self.vector() },
            5 => Command::TorqueImpulse { body, impulse: self.vector() },
            6 => Command::AddForce { body, force: self.vector(), point: self.maybe(Self::vector) },
            7 => Command::AddTorque { body, torque: self.vector() },
            8 => Command::ClearForces { body },
            9 => Command::SetTarget { body, position: self.vector(), rotation: self.maybe(Self::rotation) },
            10 => Command::SetDamping { body, linear: self.amount(), angular: self.amount() },
            11 => Command::SetGravityScale { body, scale: self.number() },
            12 => Command::SetLocked { body, locked: self.locked() },
            13 => Command::SetGroups { body, groups: self.groups() },
            14 => Command::Wake { body },
            _ => Command::SetGravity { gravity: self.vector() },
        }
    }

    /// What edition 2 adds.
    pub fn second_command(&mut self) -> Command {
        let body = self.body_id();
        match self.below(14) {
            0 => Command::SetKind { body, kind: self.pick(&KINDS) },
            1 => {
                let (mass, center_of_mass) = (self.maybe(Self::size), self.maybe(Self::vector));
                Command::SetMass { body, mass, center_of_mass, inertia: self.maybe(Self::sizes) }
            }
            2 => Command::SetTag { body, tag: self.byte().into() },
            3 => Command::SetEnabled { body, enabled: self.flag() },
            4 => Command::Sleep { body },
            5 => Command::add_collider(body, self.collider()),
            6 => Command::set_collider(body, self.below(3).into(), self.collider()),
            7 => Command::RemoveCollider { body, index: self.below(3).into() },
            8 => {
                let (force, torque) = (self.vector(), self.vector());
                Command::ForceForStep { body, force, point: self.maybe(Self::vector), torque }
            }
            9 => Command::SetWheels { body, wheels: self.list(0, 4, Self::wheel) },
            10 => self.body().asleep(true).into(),
            11 => self.body().wheels(self.list(1, 4, Self::wheel)).into(),
            _ => Command::drive(body, self.controls()),
        }
    }

    fn wheel(&mut self) -> WheelDesc {
        let plain = WheelDesc::new(self.vector(), self.size()).engine_force(1.0).steering_angle(0.5);
        self.varied(plain, |dice, wheel| match dice.below(7) {
            0 => wheel.travel(dice.size()),
            1 => wheel.frequency(dice.size()),
            2 => wheel.damping_ratio(dice.amount()),
            3 => wheel.grip(dice.amount()),
            4 => wheel.steering_angle(dice.number()),
            5 => wheel.engine_force(dice.amount()),
            _ => wheel.brake_force(dice.amount()).handbrake_force(dice.amount()),
        })
    }

    fn controls(&mut self) -> VehicleControls {
        self.varied(VehicleControls::new(), |dice, controls| match dice.below(4) {
            0 => controls.throttle(dice.number() / 3.0),
            1 => controls.steering(dice.number() / 3.0),
            2 => controls.brake(dice.amount() / 3.0),
            _ => controls.handbrake(dice.amount() / 3.0),
        })
    }

    fn joint_command(&mut self) -> Command {
        let joint = self.joint_id();
        match self.below(7) {
            0 => Command::RemoveJoint { joint },
            1 => Command::SetLimit { joint, limit: self.limit() },
            2 => Command::RemoveLimit { joint, axis: self.axis() },
            3 => Command::SetMotor { joint, motor: self.motor() },
            4 => Command::RemoveMotor { joint, axis: self.axis() },
            5 => Command::SetJointContacts { joint, contacts: self.flag() },
            _ => {
                let (anchors, rotations) = ([self.vector(), self.vector()], [self.rotation(), self.rotation()]);
                Command::SetJointFrames { joint, anchors, rotations }
            }
        }
    }

    pub fn ray(&mut self) -> Option<Ray> {
        Ray::new(self.vector(), self.vector(), self.maybe(Self::amount).unwrap_or(f64::INFINITY)).ok()
    }

    pub fn filter(&mut self) -> Filter {
        self.varied(Filter::new(), |dice, filter| match dice.below(3) {
            0 => filter.groups(dice.groups()),
            1 => filter.exclude(dice.body_id()),
            _ => filter.sensors(true),
        })
    }

    pub fn character(&mut self) -> Character {
        self.varied(Character::new().push_mass(1.0), |dice, character| match dice.below(7) {
            0 => character.up(dice.vector()),
            1 => character.gap(dice.size()),
            2 => character.max_climb_angle(dice.amount()),
            3 => character.min_slide_angle(dice.amount()),
            4 => character.step_height(dice.amount()).step_depth(dice.amount()),
            5 => character.snap_distance(dice.amount()),
            _ => character.push_mass(dice.amount()),
        })
    }
}
