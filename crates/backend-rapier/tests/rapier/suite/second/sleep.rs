//! Every command on a sleeping body and on its neighbours, and all that moves a body slowly.

use super::*;

const BASE: BodyId = BodyId::new(1);

fn commands_on(body: BodyId, at: Vec3) -> Vec<Vec<Command>> {
    let (push, apart) = (Vec3::new(40.0, 0.0, 0.0), Groups::new(0, 0));
    let slab = |half_height: f64| ColliderDesc::cuboid([0.8, half_height, 0.8]);
    let kind = |kind| Command::SetKind { body, kind };
    let rising = Command::set_velocity(body, [0.0, 0.03, 0.0], Vec3::ZERO);
    let anchor = BodyDesc::fixed(9).position([0.0, 9.0, 0.0]);
    let joint = |kind| Command::from(JointDesc::new(0, 9, body, kind));
    let winch = Motor::velocity(JointAxis::LinearX, 0.05, 1e4);
    vec![
        vec![Command::remove(body)],
        vec![Command::impulse(body, [0.0, 9.0, 0.0])],
        vec![Command::ImpulseAtPoint { body, impulse: push * 0.1, point: at + Vec3::Z * 0.5 }],
        vec![Command::TorqueImpulse { body, impulse: Vec3::Y * 3.0 }],
        vec![Command::teleport(body, at + Vec3::X * 3.0)],
        vec![Command::teleport(body, at + Vec3::Y * 0.03)],
        vec![Command::set_velocity(body, [0.0, 2.0, 0.0], Vec3::ZERO)],
        vec![Command::AddForce { body, force: Vec3::Y * 25.0, point: None }],
        vec![Command::AddTorque { body, torque: Vec3::Y * 9.0 }],
        vec![Command::force_for_step(body, Vec3::Y * 400.0)],
        vec![Command::SetGravityScale { body, scale: -3.0 }],
        vec![Command::SetGravity { gravity: Vec3::Y * 0.05 }],
        vec![Command::SetGroups { body, groups: apart }],
        vec![Command::SetEnabled { body, enabled: false }],
        vec![Command::RemoveCollider { body, index: 0 }],
        vec![Command::set_collider(body, 0, slab(0.3))],
        vec![Command::set_collider(body, 0, slab(0.5).sensor(true))],
        vec![Command::set_collider(body, 0, ColliderDesc::cuboid([0.5; 3]).groups(apart))],
        vec![Command::set_collider(body, 0, ColliderDesc::cuboid([0.5; 3]).position([0.0, -0.2, 0.0]))],
        vec![Command::add_collider(body, slab(0.6))],
        vec![Command::SetMass { body, mass: Some(50.0), center_of_mass: Some(Vec3::X * 0.9), inertia: None }],
        vec![kind(BodyKind::Kinematic), rising],
        vec![
            kind(BodyKind::KinematicTarget),
            Command::SetTarget { body, position: at + Vec3::Y * 0.03, rotation: None },
        ],
        vec![kind(BodyKind::Fixed), Command::teleport(body, at + Vec3::Y * 0.2)],
        vec![kind(BodyKind::Dynamic), Command::impulse(body, Vec3::Y)],
        vec![anchor.clone().into(), joint(JointKind::Rope { length: 8.0 })],
        vec![anchor.into(), joint(JointKind::Prismatic { axis: Vec3::Y }), Command::set_motor(0, winch)],
        vec![Command::SetWheels { body, wheels: vec![WheelDesc::new(Vec3::ZERO, 0.5).frequency(4.0)] }],
    ]
}

/// A world that has slept and one that never may must come to the same end.
#[test]
fn no_command_does_less_because_bodies_are_asleep() {
    let mut failed = Vec::new();
    for kind in [BodyKind::Dynamic, BodyKind::Fixed, BodyKind::Kinematic] {
        let at = Vec3::new(0.0, 0.5, 0.0);
        for commands in commands_on(BASE, at) {
            let [sleepy, wakeful] = [true, false].map(|can_sleep| {
                let stack = [crate_at(1, at.into()).kind(kind), crate_at(2, [0.0, 1.5, 0.0])];
                let mut world = after(&on_earth(stack.map(|body| body.can_sleep(can_sleep))).body(floor()), 0);
                steps(&mut world, 60);
                assert_eq!(world.is_asleep(), can_sleep);
                commands.iter().for_each(|command| world.apply(command).unwrap());
                steps(&mut world, 50);
                world
            });
            let is_alike = |body: BodyState| {
                // A crate that is thrown or squeezed out goes its own way, a little.
                let moved = if body.id == 2.into() { (body.position - Vec3::Y * 1.5).length() } else { 0.0 };
                (wakeful.body(body.id).unwrap().position - body.position).length() < 0.02 + (0.1 * moved.sqrt())
            };
            if !sleepy.bodies().all(is_alike) {
                failed.push(format!("{kind:?}: {commands:?}"));
            }
        }
    }
    assert_eq!(failed, [""; 0]);
}

#[test]
fn a_sleeper_is_pushed_out_by_whatever_arrives_in_it() {
    let wall =
        |kind| BodyDesc::dynamic(2).kind(kind).position([-0.7, 0.6, 0.0]).collider(ColliderDesc::cuboid([0.5; 3]));
    let far = |kind| wall(kind).position([-9.0, 0.6, 0.0]);
    for kind in [BodyKind::Fixed, BodyKind::Kinematic, BodyKind::KinematicTarget] {
        let (body, ghost) = (BodyId::new(2), ColliderDesc::cuboid([0.5; 3]).groups(Groups::new(0, 0)));
        let arrivals: [(Vec<Command>, Command); 6] = [
            (vec![], wall(kind).into()),
            (vec![far(kind).into()], Command::teleport(2, [-0.7, 0.6, 0.0])),
            (vec![wall(kind).colliders([]).into()], Command::add_collider(2, ColliderDesc::cuboid([0.5; 3]))),
            (vec![wall(kind).colliders([ghost.clone()]).into()], Command::SetGroups { body, groups: Groups::ALL }),
            (vec![wall(kind).colliders([ghost]).into()], Command::set_collider(2, 0, ColliderDesc::cuboid([0.5; 3]))),
            (
                vec![wall(kind).into(), Command::SetEnabled { body, enabled: false }],
                Command::SetEnabled { body, enabled: true },
            ),
        ];
        for (before, arrival) in arrivals {
            let mut world = after(&on_earth([floor(), crate_at(1, [0.0, 0.5, 0.0])]), 0);
            before.iter().for_each(|command| world.apply(command).unwrap());
            steps(&mut world, 60);
            assert!(world.is_asleep());
            world.apply(&arrival).unwrap();
            steps(&mut world, 90);
            assert!(
                (0.28..0.5).contains(&state(&world, 1).position.x),
                "{kind:?}, {arrival:?}: {:?}",
                state(&world, 1)
            );
        }
    }
}

#[test]
fn a_slow_kinematic_body_pushes_a_sleeper_without_sinking_in() {
    let plough = crate_at(2, [-1.1, 0.6, 0.0]).kind(BodyKind::Kinematic).velocity([0.04, 0.0, 0.0]);
    let world = after(&on_earth([floor(), crate_at(1, [0.0, 0.5, 0.0]), plough]), 200);
    assert_near(state(&world, 1).position.x - state(&world, 2).position.x, 1.0, 0.005);
}

#[test]
fn what_is_moved_slowly_does_not_fall_asleep() {
    let moved = |desc: WorldDesc, command: Command| {
        let mut world = after(&desc, 0);
        world.apply(&command).unwrap();
        steps(&mut world, 600);
        state(&world, 1)
    };
    let (body, loose) = (BASE, || in_space([crate_at(1, [0.0; 3])]));
    assert_near(moved(loose(), Command::AddForce { body, force: Vec3::X * 1e-5, point: None }).position.x, 5e-4, 1e-5);
    assert_near(moved(loose(), Command::AddTorque { body, torque: Vec3::Y * 1e-3 }).spin.y, 0.06, 1e-3);
    assert_near(moved(loose(), Command::SetGravity { gravity: Vec3::X * 0.01 }).position.x, 0.5, 0.01);
    assert_near(moved(loose(), Command::impulse(1, Vec3::X * 0.01)).position.x, 0.1, 1e-3);

    let ice =
        floor().colliders([ColliderDesc::cuboid([60.0, 0.5, 60.0]).friction(0.0).friction_combine(CombineRule::Min)]);
    let on_ice = on_earth([ice, crate_at(1, [0.0, 0.5, 0.0])]);
    assert_near(moved(on_ice, Command::AddForce { body, force: Vec3::X * 0.01, point: None }).position.x, 0.5, 0.01);

    let slider =
        || loose().body(BodyDesc::fixed(0)).joint(JointDesc::new(0, 0, 1, JointKind::Prismatic { axis: Vec3::X }));
    let motor = |motor| Command::set_motor(0, motor);
    assert_near(moved(slider(), motor(Motor::velocity(JointAxis::LinearX, 0.01, 100.0))).position.x, 0.1, 1e-3);
    assert_near(moved(slider(), motor(Motor::spring(JointAxis::LinearX, 0.1, 1.0, 2.0))).position.x, 0.1, 1e-3);
}

#[test]
fn a_ball_rolls_down_a_gentle_slope_on_which_a_crate_sleeps() {
    for start in [0, 61, 65, 71] {
        let ball = BodyDesc::dynamic(1).position([0.0, 0.5, 0.0]).collider(ColliderDesc::ball(0.5));
        let mut world = after(&on_earth([floor(), ball, crate_at(2, [0.0, 0.5, 5.0])]), start);
        world.apply(&Command::SetGravity { gravity: Vec3::new(0.02, -9.81, 0.0) }).unwrap();
        steps(&mut world, 600);
        assert_near(state(&world, 1).position.x, 0.5 * 0.02 * 5.0 / 7.0 * 100.0, 0.02);
        assert!(state(&world, 2).asleep);
    }
}

#[test]
fn what_is_pushed_in_vain_sleeps_until_it_is_freed() {
    let wall = crate_at(2, [1.0, 0.5, 0.0]).kind(BodyKind::Fixed);
    let mut world = after(&on_earth([floor(), crate_at(1, [0.0, 0.5, 0.0]), wall]), 0);
    world.apply(&Command::AddForce { body: BASE, force: Vec3::X * 8.0, point: None }).unwrap();
    steps(&mut world, 240);
    assert!(world.is_asleep());
    world.apply(&Command::remove(2)).unwrap();
    steps(&mut world, 60);
    assert_near(state(&world, 1).position.x, (8.0 - 4.905) / 2.0, 0.1);
}

#[test]
fn every_way_of_switching_contacts_reaches_a_body_at_rest() {
    let rope = |contacts| JointDesc::new(0, 0, 1, JointKind::Rope { length: 4.0 }).contacts(contacts);
    let joint = JointId::new(0);
    for (can_sleep, rest) in [(false, 5), (true, 90)] {
        let height_after = |start: [f64; 3], joints: Vec<JointDesc>, command: Command| {
            let block = crate_at(1, start).can_sleep(can_sleep).gravity_scale(start[1].floor());
            let mut world = after(&on_earth([crate_at(0, [0.0; 3]).kind(BodyKind::Fixed), block]).joints(joints), rest);
            world.apply(&command).unwrap();
            steps(&mut world, 200);
            state(&world, 1).position.y
        };
        let (on_top, inside) = ([0.0, 1.0, 0.0], [0.0, 0.8, 0.0]);
        assert_near(
            height_after(on_top, vec![rope(true)], Command::SetJointContacts { joint, contacts: false }),
            -4.0,
            0.05,
        );
        assert_near(height_after(on_top, vec![], rope(false).into()), -4.0, 0.05);
        assert!(height_after(inside, vec![rope(false)], Command::SetJointContacts { joint, contacts: true }) > 0.99);
        assert!(height_after(inside, vec![rope(false)], Command::RemoveJoint { joint }) > 0.99);
    }
}

#[test]
fn a_change_of_friction_reaches_a_body_at_rest() {
    let slope = ColliderDesc::cuboid([60.0, 0.5, 60.0]);
    let mut world = after(&on_earth([floor(), crate_at(1, [0.0, 0.5, 0.0])]).gravity([2.0, -9.0, 0.0]), 90);
    assert!(world.is_asleep());
    world.apply(&Command::set_collider(0, 0, slope.friction(0.0).friction_combine(CombineRule::Min))).unwrap();
    steps(&mut world, 60);
    assert_near(state(&world, 1).position.x, 1.0, 0.03);
}
