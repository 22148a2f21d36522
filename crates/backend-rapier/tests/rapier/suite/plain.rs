//! A scene on plain Rapier, with none of the adapter's code.

use std::collections::BTreeMap;

use lockstep_physics_api::{self as api, Command};

use super::rapier::prelude::*;

pub struct Plain {
    pub world: PhysicsWorld,
    pub bodies: BTreeMap<api::BodyId, RigidBodyHandle>,
    joints: BTreeMap<api::JointId, ImpulseJointHandle>,
}

fn vector(v: api::Vec3) -> Vector {
    Vector::new(v.x as Real, v.y as Real, v.z as Real)
}

fn rotation(q: api::Quat) -> Rotation {
    let length = (q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w).sqrt();
    Rotation::from_array(q.to_array().map(|part| (part / length) as Real))
}

fn collider(desc: &api::ColliderDesc) -> ColliderBuilder {
    let vectors = |points: &[api::Vec3]| points.iter().copied().map(vector).collect::<Vec<_>>();
    let builder = match desc.shape {
        api::Shape::Ball { radius } => ColliderBuilder::ball(radius as Real),
        api::Shape::Cuboid { half_extents: h } => ColliderBuilder::cuboid(h.x as Real, h.y as Real, h.z as Real),
        api::Shape::Capsule { half_height, radius } => ColliderBuilder::capsule_y(half_height as Real, radius as Real),
        api::Shape::Cylinder { half_height, radius } => ColliderBuilder::cylinder(half_height as Real, radius as Real),
        api::Shape::Cone { half_height, radius } => ColliderBuilder::cone(half_height as Real, radius as Real),
        api::Shape::ConvexHull { ref points } => ColliderBuilder::convex_hull(&vectors(points)).unwrap(),
        api::Shape::Trimesh(ref mesh) => {
            ColliderBuilder::trimesh(vectors(&mesh.vertices), mesh.triangles.clone()).unwrap()
        }
        ref other => panic!("{other:?}"),
    };
    builder
        .position(Pose::from_parts(vector(desc.position), rotation(desc.rotation)))
        .density(desc.density as Real)
        .friction(desc.friction as Real)
        .restitution(desc.restitution as Real)
        .sensor(desc.sensor)
}

impl Plain {
    pub fn new(desc: &api::WorldDesc, rate: api::Rate) -> Self {
        let mut plain = Self { world: PhysicsWorld::new(), bodies: BTreeMap::new(), joints: BTreeMap::new() };
        plain.world.gravity = vector(desc.gravity);
        plain.world.integration_parameters.dt = 1.0 / rate.get() as Real;
        desc.bodies.iter().for_each(|body| plain.spawn(body));
        desc.joints.iter().for_each(|joint| plain.join(joint));
        plain
    }

    fn spawn(&mut self, desc: &api::BodyDesc) {
        let builder = match desc.kind {
            api::BodyKind::Dynamic => RigidBodyBuilder::dynamic(),
            api::BodyKind::Fixed => RigidBodyBuilder::fixed(),
            _ => RigidBodyBuilder::kinematic_velocity_based(),
        };
        let body = builder
            .pose(Pose::from_parts(vector(desc.position), rotation(desc.rotation)))
            .linvel(vector(desc.velocity))
            .angvel(vector(desc.spin))
            .linear_damping(desc.linear_damping as Real)
            .angular_damping(desc.angular_damping as Real)
            .gravity_scale(desc.gravity_scale as Real)
            .ccd_enabled(desc.ccd)
            .can_sleep(desc.can_sleep);
        let handle = self.world.bodies.insert(body);
        for desc in &desc.colliders {
            self.world.colliders.insert_with_parent(collider(desc), handle, &mut self.world.bodies);
        }
        self.bodies.insert(desc.id, handle);
    }

    fn join(&mut self, desc: &api::JointDesc) {
        let mut joint: GenericJoint = match desc.kind {
            api::JointKind::Fixed => FixedJointBuilder::new().into(),
            api::JointKind::Spherical => SphericalJointBuilder::new().into(),
            api::JointKind::Revolute { axis } => RevoluteJointBuilder::new(vector(axis)).into(),
            api::JointKind::Prismatic { axis } => PrismaticJointBuilder::new(vector(axis)).into(),
            api::JointKind::Rope { length } => RopeJointBuilder::new(length as Real).into(),
            ref other => panic!("{other:?}"),
        };
        joint.set_local_anchor1(vector(desc.anchors[0])).set_local_anchor2(vector(desc.anchors[1]));
        let [a, b] = desc.bodies.map(|id| self.bodies[&id]);
        self.joints.insert(desc.id, self.world.impulse_joints.insert(a, b, joint, true));
    }

    pub fn apply(&mut self, command: &Command) {
        let handle = command.body().and_then(|id| self.bodies.get(&id).copied());
        match *command {
            Command::Spawn(ref body) => self.spawn(body),
            Command::AddJoint(ref joint) => self.join(joint),
            Command::Remove { body } => drop(self.world.remove_body(self.bodies.remove(&body).unwrap())),
            Command::RemoveJoint { joint } => drop(self.world.impulse_joints.remove(self.joints[&joint], true)),
            Command::Impulse { impulse, .. } => self.world.bodies[handle.unwrap()].apply_impulse(vector(impulse), true),
            Command::Teleport { position, rotation: turn, .. } => {
                let body = &mut self.world.bodies[handle.unwrap()];
                body.set_position(Pose::from_parts(vector(position), turn.map_or(*body.rotation(), rotation)), true);
            }
            Command::SetVelocity { velocity, spin, .. } => {
                self.world.bodies[handle.unwrap()].set_linvel(vector(velocity), true);
                self.world.bodies[handle.unwrap()].set_angvel(vector(spin), true);
            }
            ref other => panic!("{other:?}"),
        }
    }

    pub fn checksum(&self) -> u64 {
        let poses = self.bodies.values().map(|handle| self.world.bodies[*handle].position());
        let numbers = poses.flat_map(|pose| pose.translation.to_array().into_iter().chain(pose.rotation.to_array()));
        let bytes = numbers.flat_map(|number| f64::from(number).to_le_bytes());
        bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
    }
}
