//! Joints, their limits and their motors.

use super::*;

const JOINT: JointId = JointId::new(0);

/// A ball at x = 2, joined to the origin.
fn arm<B: PhysicsBackend, const E: u32>(gravity: f64, joint: JointDesc) -> Result<B, PhysicsError> {
    let bodies = [BodyDesc::fixed(FLOOR), ball(ONE, [2.0, 0.0, 0.0]).linear_damping(4.0).angular_damping(4.0)];
    build::<B, E>(WorldDesc::new().gravity(Vec3::Y * gravity).bodies(bodies).joint(joint))
}

fn joint(kind: JointKind) -> JointDesc {
    JointDesc::new(JOINT, FLOOR, ONE, kind)
}

fn pivot(kind: JointKind) -> JointDesc {
    joint(kind).anchored(Vec3::ZERO, [-2.0, 0.0, 0.0])
}

fn hinge() -> JointDesc {
    pivot(JointKind::Revolute { axis: Vec3::Z * 3.0 })
}

/// The arm's angle about z, once it has settled.
fn settled_angle(world: &mut impl PhysicsBackend) -> f64 {
    steps(world, 400);
    let position = state(world, ONE).position;
    libm::atan2(position.y, position.x)
}

checks! {
    fn joints_hold_and_go_with_their_bodies() {
        let mass = std::f64::consts::PI / 6.0;
        for (joint, rest) in [
            (pivot(JointKind::Fixed), [2.0, 0.0, 0.0]),
            (pivot(JointKind::Spherical), [0.0, -2.0, 0.0]),
            (hinge(), [0.0, -2.0, 0.0]),
            (pivot(JointKind::Prismatic { axis: Vec3::Y }).limit(JointAxis::LinearX, -1.0, 3.0), [2.0, -1.0, 0.0]),
            (joint(JointKind::Rope { length: 3.0 }), [0.0, -3.0, 0.0]),
            (joint(JointKind::Spring { length: 2.0, stiffness: 10.0, damping: 1.0 }), [0.0, -2.0 - mass, 0.0]),
        ] {
            let mut world = arm::<B, E>(-10.0, joint.clone())?;
            steps(&mut world, 600);
            assert_at(state(&world, ONE).position, rest, 0.1);

            assert_eq!(world.apply(&joint.clone().into()), Err(Cause::JointExists(JOINT).into()));
            world.apply(&Command::remove(FLOOR))?;
            assert_eq!(world.apply(&Command::RemoveJoint { joint: JOINT }), Err(Cause::NoJoint(JOINT).into()));
            assert_eq!(world.apply(&joint.into()), Err(Cause::NoBody(FLOOR).into()));
            steps(&mut world, 60);
            assert!(state(&world, ONE).position.y < rest[1] - 1.0);
        }
    }

    fn an_angular_limit_need_not_be_centred() {
        let ball_joint = pivot(JointKind::Spherical).limit(JointAxis::AngularZ, 0.2, 1.1).limit(JointAxis::AngularY, -0.1, 0.4);
        for joint in [hinge().limit(JointAxis::AngularX, 0.2, 1.1), ball_joint] {
            assert_near(settled_angle(&mut arm::<B, E>(-10.0, joint.clone())?), 0.2, 0.02);
            assert_near(settled_angle(&mut arm::<B, E>(10.0, joint)?), 1.1, 0.02);
        }
    }

    fn limits_and_motors_change_in_play() {
        let mut world = arm::<B, E>(0.0, hinge().motor(Motor::spring(JointAxis::AngularX, 0.5, 2e4, 2e3)))?;
        assert_near(settled_angle(&mut world), 0.5, 0.02);
        world.apply(&Command::SetLimit { joint: JOINT, limit: JointLimit::new(JointAxis::AngularX, 0.2, 1.1) })?;
        assert_near(settled_angle(&mut world), 0.5, 0.02);
        world.apply(&Command::set_motor(JOINT, Motor::velocity(JointAxis::AngularX, 1.0, 100.0).max_force(20.0)))?;
        assert_near(settled_angle(&mut world), 1.1, 0.02);
        world.apply(&Command::RemoveMotor { joint: JOINT, axis: JointAxis::AngularX })?;
        world.apply(&Command::RemoveLimit { joint: JOINT, axis: JointAxis::AngularX })?;
        world.apply(&Command::SetGravity { gravity: Vec3::new(10.0, -10.0, 0.0) })?;
        assert_near(settled_angle(&mut world), -std::f64::consts::FRAC_PI_4, 0.05);

        let locked = world.apply(&Command::set_motor(JOINT, Motor::velocity(JointAxis::LinearY, 1.0, 1.0)));
        assert_eq!(locked.map_err(|error| error.path().to_owned()), Err("motor.axis".to_owned()));
    }

    fn frames_move_in_play() {
        let mut world = arm::<B, E>(0.0, pivot(JointKind::Fixed))?;
        let (anchors, quarter) = ([Vec3::Z, Vec3::X * -2.0], Quat::from_axis_angle(Vec3::Z, std::f64::consts::FRAC_PI_2));
        world.apply(&Command::SetJointFrames { joint: JOINT, anchors, rotations: [quarter, Quat::IDENTITY] })?;
        steps(&mut world, 200);
        assert_at(state(&world, ONE).position, [0.0, 2.0, 1.0], 0.05);
    }

    fn contacts_between_jointed_bodies_can_be_switched_off() {
        let rope = JointDesc::new(JOINT, ONE, OTHER, JointKind::Rope { length: 5.0 }).contacts(false);
        let mut world = in_space::<B, E>([ball(ONE, [0.0; 3]), ball(OTHER, [0.5, 0.0, 0.0])])?;
        world.apply(&rope.into())?;
        steps(&mut world, 20);
        assert_at(state(&world, OTHER).position, [0.5, 0.0, 0.0], 1e-6);
        world.apply(&Command::SetJointContacts { joint: JOINT, contacts: true })?;
        steps(&mut world, 60);
        assert!(state(&world, OTHER).position.x > 0.7);
    }

    fn a_snapshot_with_a_joint_edit_pending_is_exact_or_refused() {
        let mut world = on_earth::<B, E>([BodyDesc::fixed(FLOOR), ball(ONE, [2.0, 0.0, 0.0])])?;
        steps(&mut world, 3);
        world.apply(&hinge().into())?;
        let mut copy = world.clone();
        match world.snapshot() {
            Ok(snapshot) => copy.restore(&snapshot).expect("the snapshot is whole"),
            Err(error) => assert_eq!(error, SnapshotError::EditsPending),
        }
        steps(&mut world, 90);
        steps(&mut copy, 90);
        assert_eq!(copy.checksum(), world.checksum());
    }
}
