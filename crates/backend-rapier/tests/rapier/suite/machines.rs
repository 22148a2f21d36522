//! What real games build.

use lockstep_physics_api::JointAxis::{AngularX, AngularY, AngularZ, LinearY};
use lockstep_physics_api::*;

use super::Backend;
use crate::scenes::{build, floor, steps};

fn body(world: &Backend, id: u32) -> BodyState {
    world.body(BodyId::new(id)).unwrap()
}

#[test]
fn a_ragdoll_falls_in_one_piece_within_its_limits() {
    let limb = |id: u32, y: f64| {
        BodyDesc::dynamic(id).position([0.0, y, 0.0]).angular_damping(1.0).collider(ColliderDesc::capsule(0.2, 0.1))
    };
    let link = |id: u32, kind| {
        JointDesc::new(id, id, id + 1, kind).anchored([0.0, -0.3, 0.0], [0.0, 0.3, 0.0]).contacts(false)
    };
    let hip =
        link(1, JointKind::Spherical).limit(AngularX, -0.3, 1.2).limit(AngularY, -0.2, 0.2).limit(AngularZ, -0.1, 0.6);
    let knee = link(2, JointKind::Revolute { axis: Vec3::X }).limit(AngularX, -2.0, 0.0);
    let bodies = [floor(), limb(1, 2.2).velocity([1.0, 0.0, 2.0]), limb(2, 1.6), limb(3, 1.0)];
    let mut world = build::<Backend>(&WorldDesc::new().bodies(bodies).joints([hip, knee]).solver_iterations(8));
    for _ in 0..300 {
        steps(&mut world, 1);
        let [torso, thigh, shin] = [1, 2, 3].map(|id| body(&world, id));
        let end = |limb: BodyState, y: f64| limb.position + limb.rotation * (Vec3::Y * y);
        assert!((end(torso, -0.3) - end(thigh, 0.3)).length() < 0.03);
        let twist = |a: BodyState, b: BodyState| {
            let between = a.rotation.inverse() * b.rotation;
            2.0 * (between.x / between.w).atan()
        };
        assert!((-0.45..1.35).contains(&twist(torso, thigh)) && (-2.15..0.15).contains(&twist(thigh, shin)));
    }
    assert!(body(&world, 1).position.y < 0.5);
}

#[test]
fn a_car_rides_on_its_springs_and_drives_on_its_motors() {
    let mut desc = WorldDesc::new().body(floor());
    desc.bodies.push(
        BodyDesc::dynamic(1).position([0.0, 0.8, 0.0]).mass(400.0).collider(ColliderDesc::cuboid([0.8, 0.2, 1.6])),
    );
    for (id, x, z) in [(2, -1.0, -1.2), (3, 1.0, -1.2), (4, -1.0, 1.2), (5, 1.0, 1.2)] {
        let wheel = BodyDesc::dynamic(id).position([x, 0.4, z]).mass(20.0).fast_rotation(true);
        desc.bodies.push(wheel.collider(ColliderDesc::ball(0.4).friction(1.0).friction_combine(CombineRule::Max)));
        let axle = JointDesc::new(id, 1, id, JointKind::Generic { free: vec![LinearY, AngularX] }).contacts(false);
        let spring = Motor::spring(LinearY, 0.0, 10_000.0, 1_000.0).force_based(true);
        desc.joints.push(axle.anchored([x, -0.4, z], Vec3::ZERO).limit(LinearY, -0.1, 0.3).motor(spring));
    }
    let mut world = build::<Backend>(&desc);
    steps(&mut world, 120);
    let sag = 0.8 - body(&world, 1).position.y;
    assert!((sag - 100.0 * 9.81 / 10_000.0).abs() < 0.02, "{sag}");
    (2..6).for_each(|id| {
        world.apply(&Command::set_motor(id, Motor::velocity(AngularX, 20.0, 100.0).max_force(200.0))).unwrap()
    });
    steps(&mut world, 240);
    assert!((body(&world, 1).velocity.z - 20.0 * 0.4).abs() < 0.5, "{:?}", body(&world, 1));
}

#[test]
fn a_flipper_sends_a_pinball_through_a_sensor() {
    // In centimetres.
    let flipper =
        BodyDesc::dynamic(1).position([4.0, 0.0, 0.0]).ccd(true).collider(ColliderDesc::cuboid([4.0, 0.5, 2.0]));
    let ball = BodyDesc::dynamic(2).position([6.0, 1.85, 0.0]).ccd(true).collider(ColliderDesc::ball(1.35));
    let target =
        BodyDesc::fixed(3).position([0.0, 50.0, 0.0]).collider(ColliderDesc::cuboid([90.0, 10.0, 9.0]).sensor(true));
    let pivot = JointDesc::new(0, 0, 1, JointKind::Revolute { axis: Vec3::Z }).anchored(Vec3::ZERO, [-4.0, 0.0, 0.0]);
    let desc = WorldDesc::new().length_unit(100.0).ccd_substeps(4).gravity([0.0, -110.0, 0.0]);
    let desc = desc.bodies([BodyDesc::fixed(0), flipper, ball, target]).joint(pivot.limit(AngularX, 0.0, 0.6));
    let mut world = Backend::build(&desc, Rate::new(240).unwrap(), &Assets::new()).unwrap();
    assert_eq!(steps(&mut world, 30), []);
    world.apply(&Command::set_motor(0, Motor::velocity(AngularX, 30.0, 2_000.0))).unwrap();
    let events = steps(&mut world, 120);
    assert!(matches!(events[0].kind, EventKind::SensorEntered { other, .. } if other.body == BodyId::new(2)));
}

#[test]
fn smoothing_keeps_a_putt_from_catching_on_a_meshs_edges() {
    let highest_hop = |smooth: bool| {
        let corner = |n: u32| [f64::from(n / 2) * 0.1, 0.0, f64::from(n % 2) - 0.5];
        let strip: Vec<_> =
            (0..200).flat_map(|n| [[2 * n, 2 * n + 1, 2 * n + 2], [2 * n + 1, 2 * n + 3, 2 * n + 2]]).collect();
        let green =
            BodyDesc::fixed(0).collider(ColliderDesc::new(Trimesh::new((0..402).map(corner), strip).smooth(smooth)));
        let ball = BodyDesc::dynamic(1).position([0.5, 0.049, 0.0]).velocity([6.0, 0.0, 0.0]).fast_rotation(true);
        let mut world = build::<Backend>(&WorldDesc::new().body(green).body(ball.collider(ColliderDesc::ball(0.05))));
        let rise = |_| {
            steps(&mut world, 1);
            body(&world, 1).position.y - 0.05
        };
        (0..120).map(rise).fold(0.0, f64::max)
    };
    let (rough, smooth) = (highest_hop(false), highest_hop(true));
    assert!(smooth < 0.001 && rough > 0.002, "{smooth} when smooth, {rough} when not");
}
