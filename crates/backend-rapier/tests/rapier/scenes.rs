use lockstep_core::{Random, Scene, Timeline};
use lockstep_physics_api::*;

pub fn sample_file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../samples/scenes/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn sample(name: &str) -> Scene {
    Scene::parse(&sample_file(name)).unwrap()
}

pub fn whole_timeline(scene: &Scene) -> Timeline<Command> {
    let mut timeline = scene.commands();
    timeline.advance_frontier(scene.steps);
    timeline
}

pub fn build<B: PhysicsBackend>(desc: &WorldDesc) -> B {
    B::build(desc, Rate::default(), &Assets::new()).unwrap()
}

pub fn steps(world: &mut impl PhysicsBackend, count: u32) -> Vec<Event> {
    let mut events = Vec::new();
    (0..count).for_each(|_| world.step(&mut events));
    events
}

pub fn floor() -> BodyDesc {
    BodyDesc::fixed(0).position([0.0, -0.5, 0.0]).collider(ColliderDesc::cuboid([60.0, 0.5, 60.0]))
}

/// Makes commands from a seed.
pub struct Dice {
    pub random: Random,
    /// The chance that a number is at the edge of what is allowed, or past it.
    pub wildness: f64,
    /// Whether to keep to what plain Rapier does portably and the scene format has.
    pub plain: bool,
}

impl Dice {
    pub fn new(seed: u64, wildness: f64, plain: bool) -> Self {
        Self { random: Random::new(seed), wildness, plain }
    }

    fn number(&mut self, min: f64, max: f64) -> f64 {
        const WILD: [f64; 12] = [0.0, 1e-40, 1e-6, 1e-3, 9e4, -1e3, 1e9, -1e9, 1e15, -1e15, 1e39, f64::NAN];
        match self.random.chance(self.wildness) {
            true => WILD[self.random.below(12) as usize],
            false => self.random.between(min, max),
        }
    }

    pub fn vector(&mut self, reach: f64) -> Vec3 {
        [(); 3].map(|()| self.number(-reach, reach)).into()
    }

    pub fn rotation(&mut self) -> Quat {
        [(); 4].map(|()| self.number(-1.0, 1.0)).into()
    }

    fn id(&mut self) -> u32 {
        1 + self.random.below(10) as u32
    }

    pub fn shape(&mut self) -> Shape {
        let [a, b, c] = [(); 3].map(|()| self.number(0.2, 0.7));
        match self.random.below(if self.plain { 5 } else { 8 }) {
            0 => Shape::Ball { radius: a },
            1 => Shape::Cuboid { half_extents: Vec3::new(a, b, c) },
            2 => Shape::Capsule { half_height: a, radius: b },
            3 => Shape::Cylinder { half_height: a, radius: b },
            4 => Shape::Cone { half_height: a, radius: b },
            5 => Shape::ConvexHull { points: (0..6 + self.random.below(30)).map(|_| self.vector(0.7)).collect() },
            6 => {
                let corners = [Vec3::ZERO, Vec3::X * a, Vec3::Y * b, Vec3::Z * c];
                Trimesh::new(corners, [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
                    .smooth(self.random.chance(0.5))
                    .into()
            }
            _ => Heightfield::new(vec![vec![a, b], vec![c, 0.0]], [a, b, c]).into(),
        }
    }

    pub fn collider(&mut self) -> ColliderDesc {
        let collider = ColliderDesc::new(self.shape()).density(self.number(0.5, 4.0)).friction(self.number(0.0, 1.0));
        let collider = collider.restitution(self.number(0.0, 0.8)).sensor(self.random.chance(0.1));
        let collider = collider.report_collisions(true).report_forces_above(20.0);
        if self.random.chance(0.6) { collider.position(self.vector(0.6)).rotation(self.rotation()) } else { collider }
    }

    pub fn body(&mut self) -> BodyDesc {
        let kind = [BodyKind::Fixed, BodyKind::Kinematic].get(self.random.below(9) as usize).copied();
        let count = if self.plain { 1 } else { self.random.below(4) };
        BodyDesc::dynamic(self.id())
            .kind(kind.unwrap_or(BodyKind::Dynamic))
            .position(self.vector(2.0) + Vec3::Y * 2.5)
            .rotation(self.rotation())
            .velocity(self.vector(2.0))
            .spin(self.vector(3.0))
            .linear_damping(self.number(0.0, 2.0))
            .angular_damping(self.number(0.0, 2.0))
            .gravity_scale(self.number(0.5, 2.0))
            .ccd(self.random.chance(0.3))
            .can_sleep(self.random.chance(0.9))
            .colliders((0..count).map(|_| self.collider()).collect::<Vec<_>>())
    }

    fn joint(&mut self) -> JointDesc {
        let axis = self.vector(1.0).normalized().unwrap_or_default();
        let kinds = [
            JointKind::Fixed,
            JointKind::Spherical,
            JointKind::Revolute { axis },
            JointKind::Prismatic { axis },
            JointKind::Rope { length: self.number(0.5, 3.0) },
        ];
        let kind = kinds[self.random.below(5) as usize].clone();
        JointDesc::new(self.id(), self.id(), self.id(), kind).anchored(self.vector(1.0), self.vector(1.0))
    }

    /// Half of these are of the commands that came with edition 2.
    fn command_of_edition_2(&mut self) -> Command {
        let (body, index) = (BodyId::new(self.id()), self.random.below(2) as u32);
        let kinds = [BodyKind::Dynamic, BodyKind::Fixed, BodyKind::Kinematic, BodyKind::KinematicTarget];
        match self.random.below(30) {
            0 | 1 => Command::SetKind { body, kind: kinds[self.random.below(4) as usize] },
            2 => {
                let (mass, center_of_mass) = (Some(self.number(0.5, 9.0)), Some(self.vector(0.3)));
                Command::SetMass { body, mass, center_of_mass, inertia: None }
            }
            3 => Command::SetTag { body, tag: index.into() },
            4 | 5 => Command::SetEnabled { body, enabled: self.random.chance(0.6) },
            6 => Command::Sleep { body },
            7 => Command::add_collider(body, self.collider()),
            8 => Command::set_collider(body, index, self.collider()),
            9 => Command::RemoveCollider { body, index },
            10 => Command::ForceForStep {
                body,
                force: self.vector(30.0),
                point: Some(self.vector(1.0)),
                torque: self.vector(3.0),
            },
            11 => {
                let wheel =
                    |_| WheelDesc::new(self.vector(1.0), self.number(0.2, 2.0)).engine_force(self.number(0.0, 9.0));
                Command::SetWheels { body, wheels: (0..3).map(wheel).collect() }
            }
            12 => Command::drive(body, VehicleControls::new().throttle(self.number(-1.0, 1.0))),
            13 => self.body().asleep(true).into(),
            14 => Command::set_velocity(body, self.vector(60.0), self.vector(20.0)),
            15 => Command::SetTarget { body, position: self.vector(2.0), rotation: None },
            _ => self.command(),
        }
    }

    pub fn command_of(&mut self, edition: u32) -> Command {
        if edition == 1 { self.command() } else { self.command_of_edition_2() }
    }

    pub fn command(&mut self) -> Command {
        let (body, joint) = (BodyId::new(self.id()), JointId::new(self.id()));
        let axis = JointAxis::ALL[self.random.below(6) as usize];
        match self.random.below(if self.plain { 10 } else { 18 }) {
            0..=3 => self.body().into(),
            4 => Command::remove(body),
            5 => Command::impulse(body, self.vector(4.0)),
            6 => {
                let rotation = self.random.chance(0.5).then(|| self.rotation());
                Command::Teleport { body, position: self.vector(2.0) + Vec3::Y * 2.5, rotation }
            }
            7 => Command::set_velocity(body, self.vector(5.0), self.vector(5.0)),
            8 => self.joint().into(),
            9 => Command::RemoveJoint { joint },
            10 => {
                Command::SetLimit { joint, limit: JointLimit::new(axis, self.number(-1.0, 0.2), self.number(0.2, 1.5)) }
            }
            11 => Command::set_motor(joint, Motor::spring(axis, self.number(-1.0, 1.0), self.number(0.0, 99.0), 1.0)),
            12 => Command::RemoveLimit { joint, axis },
            13 => Command::AddForce { body, force: self.vector(3.0), point: Some(self.vector(1.0)) },
            14 => Command::SetGroups { body, groups: Groups::new(self.id(), self.id()) },
            15 => self.body().mass(self.number(1.0, 9.0)).center_of_mass(self.vector(0.3)).fast_rotation(true).into(),
            16 => Command::SetJointContacts { joint, contacts: self.random.chance(0.5) },
            _ => self.joint().into(),
        }
    }
}
