//! Reading kinds, colliders, joints and contacts back, in any edition.

use super::*;

const JOINT: JointId = JointId::new(0);
/// The impulse that holds up a mass of 1 for a step.
const WEIGHT: f64 = 9.81 / 60.0;

/// A body of mass 2 at x = 1, on a joint to a fixed one at the origin, once it has settled.
fn held<B: PhysicsBackend, const E: u32>(joint: JointDesc) -> Result<JointState, PhysicsError> {
    let weight = ball(ONE, [1.0, 0.0, 0.0]).mass(2.0).linear_damping(4.0).angular_damping(4.0);
    let bodies = [BodyDesc::fixed(FLOOR), weight.can_sleep(false)];
    let mut world = build::<B, E>(WorldDesc::new().bodies(bodies).joint(joint.anchored(Vec3::ZERO, -Vec3::X)))?;
    steps(&mut world, 600);
    assert_eq!(world.joints(), Vec::from_iter(world.joint(JOINT)));
    Ok(world.joint(JOINT).expect("the joint is there"))
}

fn joint(kind: JointKind) -> JointDesc {
    JointDesc::new(JOINT, FLOOR, ONE, kind)
}

checks! {
    fn a_body_reads_back_its_kind_and_its_colliders() {
        let mesh = Trimesh::new([Vec3::ZERO, Vec3::X, Vec3::Z], [[0, 1, 2]]);
        let colliders = [
            ColliderDesc::ball(0.5).position([0.0, 2.0, 0.0]).friction(0.25).tag(3),
            ColliderDesc::cuboid([1.0, 2.0, 3.0]).sensor(true).groups(Groups::new(1, 2)),
            ColliderDesc::capsule(1.0, 0.5).restitution(0.5).restitution_combine(CombineRule::Max),
            ColliderDesc::cylinder(1.0, 0.5).report_collisions(true),
            ColliderDesc::cone(1.0, 0.5).report_forces_above(4.0),
            ColliderDesc::new(mesh),
            ColliderDesc::new(Heightfield::new(vec![vec![0.0, 1.0, 2.0], vec![3.0, 4.0, 5.0]], [4.0, 1.0, 2.0])),
        ]
        .map(|collider| collider.density(0.0));
        let world = in_space::<B, E>([BodyDesc::kinematic(ONE).colliders(colliders.clone())])?;
        assert_eq!([ONE, OTHER].map(|id| world.body_kind(id)), [Some(BodyKind::Kinematic), None]);
        let found = Vec::from_iter(world.colliders(ONE).iter().map(|on| (on.index, (*on.desc).clone())));
        assert_eq!(found, Vec::from_iter((0..).zip(colliders)));
    }

    fn a_weld_bears_the_weight_and_the_torque_of_what_it_holds() {
        let weld = held::<B, E>(joint(JointKind::Fixed))?;
        assert_at(weld.impulse, [0.0, 2.0 * WEIGHT, 0.0], 0.005);
        assert_at(weld.angular_impulse, [0.0, 0.0, 2.0 * WEIGHT], 0.005);
    }

    fn a_hinge_reads_its_angle_and_what_its_limit_bears() {
        let hinge = held::<B, E>(joint(JointKind::Revolute { axis: Vec3::Z }).limit(JointAxis::AngularX, -0.5, 2.0))?;
        assert_near(hinge.position(JointAxis::AngularX), -0.5, 0.01);
        assert_at(hinge.frames[0].rotation * hinge.impulse, [0.0, 2.0 * WEIGHT, 0.0], 0.005);
        assert_at(hinge.angular_impulse, [2.0 * WEIGHT * libm::cos(0.5), 0.0, 0.0], 0.005);
    }

    fn a_slider_and_a_rope_read_their_offsets_and_their_loads() {
        let spring = Motor::spring(JointAxis::LinearX, 0.0, 196.2, 20.0).force_based(true);
        let slider = held::<B, E>(joint(JointKind::Prismatic { axis: Vec3::Y }).motor(spring))?;
        assert_near(slider.position(JointAxis::LinearX), -0.1, 0.015);
        assert_at(slider.impulse, [2.0 * WEIGHT, 0.0, 0.0], 0.005);

        let rope = held::<B, E>(joint(JointKind::Rope { length: 1.0 }))?;
        assert_at(rope.offset, [0.0, -1.0, 0.0], 0.05);
        assert_at(rope.impulse, [0.0, 2.0 * WEIGHT, 0.0], 0.02);
    }

    fn a_rolling_ball_touches_the_floor_under_its_centre() {
        let rolling = ball(ONE, [0.0, 0.5, 0.0]).velocity([10.0, 0.0, 0.0]).spin([0.0, 0.0, -20.0]);
        for bodies in [[floor(), rolling.clone()], [rolling, floor()]] {
            let mut world = on_earth::<B, E>(bodies)?;
            steps(&mut world, 10);
            let contact = world.contacts()[0].contact;
            assert_at(contact.normal, [0.0, 1.0, 0.0], 1e-4);
            assert_near(contact.point.y, 0.0, 0.005);
        }
    }

    fn contacts_are_listed_while_they_last_asleep_or_not() {
        let mut world = on_earth::<B, E>([ball(OTHER, [3.0, 0.5, 0.0]).mass(2.0), floor(), ball(ONE, [0.0, 9.0, 0.0])])?;
        steps(&mut world, 20);
        let [Touching { a, b, contact }] = world.contacts()[..] else { panic!("{:?}", world.contacts()) };
        assert_eq!((a.body, b.body, world.contacts_of(ONE)), (FLOOR, OTHER, Vec::new()));
        assert_at(contact.point, [3.0, 0.0, 0.0], 0.01);
        assert_at(contact.normal, [0.0, 1.0, 0.0], 1e-6);
        assert_near(contact.impulse, 2.0 * WEIGHT, 0.01);

        steps(&mut world, 200);
        assert!(world.is_asleep() && world.contacts().len() == 2);
        world.apply(&Command::remove(OTHER))?;
        assert_eq!(world.contacts(), world.contacts_of(ONE));
    }
}
