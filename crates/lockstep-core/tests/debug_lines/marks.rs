//! Joints, contacts and wheels.

use lockstep_core::DebugLineKind;
use lockstep_physics_api::*;

use crate::world::*;

fn touching(a: u32, b: u32, point: [f64; 3], normal: Vec3) -> Touching {
    let [a, b] = [a, b].map(|id| ColliderRef::new(id.into(), 0, 0, 0));
    Touching::new(a, b, Contact::new(point.into(), normal, 1.0))
}

#[test]
fn each_end_of_a_joint_goes_with_its_own_body() {
    let mut world =
        Staged::of([BodyDesc::fixed(0), BodyDesc::dynamic(1).position([4.0, 0.0, 0.0]).rotation(quarter_turn())]);
    let rope = JointDesc::new(0, 0, 1, JointKind::Rope { length: 9.0 });
    let frames = [Pose::at([0.0, 5.0, 0.0]), Pose::at([3.0, 0.0, 0.0])];
    world.joints.push(JointState::new(rope.into(), frames, [Vec3::ZERO; 2]));

    // It is drawn 2 further along x, and a quarter turn further round.
    let lines = world.lines_with(1, Pose::new([6.0, 0.0, 0.0], quarter_turn() * quarter_turn()));
    let (hook, anchor) = ([0.0, 5.0, 0.0], [6.0, 0.0, 1.0]);
    assert_eq!(count_between(&lines, hook, anchor), 1);
    assert_eq!(count_between(&lines, [6.0, 0.0, 0.0], anchor), 1);
    assert_eq!(count_between(&lines, hook, [0.15, 5.0, 0.0]), 1);
    assert_eq!(count_between(&lines, anchor, [6.0, 0.0, 0.85]), 1);
    // Three axes at each end, and no arm to the fixed body.
    assert_eq!(of_kind(lines, DebugLineKind::Joint).len(), 2 * 3 + 2);
}

#[test]
fn a_contact_stays_under_a_rolling_ball_whichever_body_comes_first() {
    for (ball, floor, normal) in [(1, 0, Vec3::Y), (0, 1, -Vec3::Y)] {
        let mut world = Staged::of([BodyDesc::fixed(floor), BodyDesc::dynamic(ball).position([2.0, 0.5, 0.0])]);
        world.contacts.push(touching(0, 1, [2.0, 0.0, 0.0], normal));

        let lines = world.lines_with(ball, Pose::new([1.0, 0.5, 0.0], Quat::from_axis_angle(Vec3::Z, 2.0)));
        assert_eq!(count_between(&lines, [1.0, 0.0, 0.0], [1.0, 0.15, 0.0]), 1);
        assert_eq!(count_between(&lines, [0.96, 0.0, 0.0], [1.04, 0.0, 0.0]), 1);
        assert_eq!(count_between(&lines, [1.0, 0.0, -0.04], [1.0, 0.0, 0.04]), 1);
        assert!(lines.iter().all(|line| (line.kind, line.body) == (DebugLineKind::Contact, ball.into())));
    }
}

#[test]
fn a_contact_with_no_normal_is_still_a_mark_at_its_point() {
    let mut world = Staged::of([BodyDesc::dynamic(0), BodyDesc::dynamic(1)]);
    world.contacts.push(touching(0, 1, [2.0, 0.0, 0.0], Vec3::ZERO));
    assert_eq!(count_between(&world.lines(), [2.0, 0.0, -0.04], [2.0, 0.0, 0.04]), 1);
}

#[test]
fn a_wheel_is_a_rim_and_a_spoke_on_the_drawn_chassis() {
    let mut world = Staged::of([BodyDesc::dynamic(1)]);
    // Rolled a quarter turn, so that its spoke has gone from y to z.
    let pose = Pose::new([1.0, -0.5, 0.0], Quat::from_axis_angle(Vec3::X, std::f64::consts::FRAC_PI_2));
    let wheel = WheelState::new(pose, 0.25, None, 0.0, false);
    world.vehicles.push(VehicleState::new(1.into(), VehicleControls::new(), vec![wheel]));

    let lines = of_kind(world.lines_with(1, Pose::new([0.0, 2.0, 0.0], quarter_turn())), DebugLineKind::Wheel);
    let hub = Vec3::new(0.0, 1.5, -1.0);
    assert_eq!((lines.len(), count_between(&lines, hub.into(), [0.25, 1.5, -1.0])), (24 + 1, 1));
    for line in lines {
        let offset = line.ends[1] - hub;
        assert!((offset.length() - 0.25).abs() < 1e-9 && offset.z.abs() < 1e-9, "{offset:?}");
    }
}
