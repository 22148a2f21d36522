//! Each setting does what its documentation says.

use super::*;

fn lopsided(id: u32) -> BodyDesc {
    let rucksack = ColliderDesc::cuboid([0.15, 0.2, 0.1]).position([0.1, 0.3, -0.35]);
    BodyDesc::dynamic(id).collider(ColliderDesc::capsule(0.5, 0.3)).collider(rucksack)
}

#[test]
fn a_body_never_turns_about_a_locked_axis() {
    for locks in 1..7 {
        let rotation = [0, 1, 2].map(|axis| locks >> axis & 1 == 1);
        let (locked, spin) =
            (LockedAxes { rotation, ..LockedAxes::NONE }, rotation.map(|locked| if locked { 0.0 } else { 3.0 }));
        let mut locked_later = after(&in_space([lopsided(1).spin(spin)]), 0);
        locked_later.apply(&Command::SetLocked { body: 1.into(), locked }).unwrap();
        for mut world in [after(&in_space([lopsided(1).spin(spin).locked(locked)]), 0), locked_later] {
            steps(&mut world, 120);
            assert!((state(&world, 1).spin - spin.into()).length() < 1e-5, "{rotation:?}: {:?}", state(&world, 1));
        }
    }
}

#[test]
fn a_kinematic_body_is_moved_by_its_velocity_alone() {
    let body = lopsided(1).kind(BodyKind::Kinematic).velocity(Vec3::X).spin([1.0, 2.0, 3.0]).linear_damping(5.0);
    let mut world = after(&on_earth([body.angular_damping(5.0)]), 30);
    world.apply(&Command::SetDamping { body: 1.into(), linear: 2.0, angular: 2.0 }).unwrap();
    steps(&mut world, 30);
    assert_eq!((state(&world, 1).velocity, state(&world, 1).spin), (Vec3::X, Vec3::new(1.0, 2.0, 3.0)));

    world.apply(&Command::SetKind { body: 1.into(), kind: BodyKind::Dynamic }).unwrap();
    steps(&mut world, 30);
    assert_near(state(&world, 1).velocity.x, (-1.0_f64).exp(), 0.01);
}

#[test]
fn an_angular_spring_reaches_any_angle_that_its_limit_allows() {
    let free = vec![JointAxis::AngularX, JointAxis::AngularY];
    for kind in [JointKind::Revolute { axis: Vec3::X }, JointKind::Generic { free }] {
        for ([min, max], targets) in [([0.0, 5.0], [4.0, 0.2]), ([-3.0, 3.0], [2.8, -2.8]), ([-5.5, 0.5], [-5.0, 9.0])]
        {
            let joint = JointDesc::new(0, 0, 1, kind.clone()).limit(JointAxis::AngularX, min, max);
            let mut world = after(&in_space([BodyDesc::fixed(0), crate_at(1, [0.0; 3])]).joint(joint), 0);
            for target in targets {
                world.apply(&Command::set_motor(0, Motor::spring(JointAxis::AngularX, target, 100.0, 20.0))).unwrap();
                steps(&mut world, 180);
                assert_near(world.joint(0.into()).unwrap().position(JointAxis::AngularX), f64::min(target, max), 0.01);
            }
        }
    }
}

#[test]
fn a_lift_moves_evenly_however_a_step_is_split() {
    for substeps in [0, 1, 4] {
        let lift = BodyDesc::dynamic(0).kind(BodyKind::KinematicTarget).collider(ColliderDesc::cuboid([2.0, 0.5, 2.0]));
        let wall = |id, x| BodyDesc::fixed(id).position([x, 0.0, 0.0]).collider(ColliderDesc::cuboid([0.05, 9.0, 9.0]));
        let shot = BodyDesc::dynamic(4).position([45.7, 0.0, 0.0]).velocity([60.0, 0.0, 0.0]).gravity_scale(0.0);
        let shot = shot.collider(ColliderDesc::ball(0.1).restitution(1.0).restitution_combine(CombineRule::Max));
        let bodies = [lift, crate_at(1, [0.0, 1.0, 0.0]), wall(2, 50.0), wall(3, 45.0), shot];
        let mut world = after(&on_earth(bodies).ccd_substeps(substeps), 0);
        for step in 1..=40 {
            let position = Vec3::Y * (f64::from(step) / 30.0);
            world.apply(&Command::SetTarget { body: 0.into(), position, rotation: None }).unwrap();
            steps(&mut world, 1);
            assert_near(state(&world, 0).position.y, position.y, 1e-6);
            assert_near(state(&world, 1).position.y, position.y + 1.0, 0.02);
        }
        assert_eq!((45.0..50.0).contains(&state(&world, 4).position.x), substeps > 0);
    }
}

#[test]
fn more_substeps_lose_less_of_a_bounce() {
    let shot = BodyDesc::dynamic(1).position([0.0, 2.6, 0.0]).velocity([0.0, -120.0, 0.0]);
    let shot = shot.collider(ColliderDesc::ball(0.1).restitution(1.0).restitution_combine(CombineRule::Max));
    let height = |substeps| state(&after(&in_space([floor(), shot.clone()]).ccd_substeps(substeps), 3), 1).position.y;
    // With no time lost it would be at 3.6.
    assert!(height(1) < height(8) && height(8) < 3.7, "{} and {}", height(1), height(8));
}

#[test]
fn a_fixed_body_has_no_velocity() {
    let world = after(&on_earth([floor().velocity(Vec3::X).spin(Vec3::Y)]), 1);
    assert_eq!((state(&world, 0).velocity, state(&world, 0).spin), (Vec3::ZERO, Vec3::ZERO));
}

#[test]
fn every_dynamic_body_has_mass_and_inertia() {
    let field = Heightfield::new(vec![vec![0.0; 2]; 2], [2.0, 1.0, 2.0]);
    let open_box = Trimesh::new(box_corners([0.5; 3]), &box_mesh([0.5; 3]).triangles[2..]);
    let with = |collider| BodyDesc::dynamic(1).collider(collider);
    let bodies = [
        (BodyDesc::dynamic(1), 1.0),
        (BodyDesc::dynamic(1).mass(3.0), 3.0),
        (with(ColliderDesc::ball(2.0).density(0.0)), 1.0),
        (with(ColliderDesc::new(square_mesh(1.0))), 0.04),
        (with(ColliderDesc::new(square_mesh(1.0))).mass(2.0), 2.0),
        (with(ColliderDesc::new(field)), 0.04),
        (with(ColliderDesc::new(open_box)), 0.05),
        (with(ColliderDesc::new(box_mesh([0.5; 3]))), 1.0),
    ];
    for (body, mass) in bodies {
        let world = after(&on_earth([body]), 60);
        let found = world.mass_properties(1.into()).unwrap();
        assert_near(found.mass, mass, 1e-5);
        assert!(found.inertia.to_array().iter().all(|moment| (0.01..5.0).contains(&(moment / mass))), "{found:?}");
        assert_near(state(&world, 1).position.y, -4.9, 0.05);
    }
    let plate = after(&on_earth([with(ColliderDesc::new(square_mesh(1.0))).mass(3.0)]), 0);
    let mut moments = plate.mass_properties(1.into()).unwrap().inertia.to_array();
    moments.sort_by(f64::total_cmp);
    assert!((Vec3::from(moments) - Vec3::new(1.0, 1.0, 2.0)).length() < 1e-5, "{moments:?}");
}

#[test]
fn an_inertia_of_zero_is_refused_with_the_way_out() {
    let mut world = after(&on_earth([]), 0);
    let error = world.apply(&crate_at(1, [0.0; 3]).inertia(Vec3::X).into()).unwrap_err();
    assert!(error.path() == "inertia" && error.to_string().contains("`locked`"), "{error}");
}

/// The manual's way to break a joint.
#[test]
fn a_heavy_blow_shows_on_a_weld_and_a_light_one_on_its_contact() {
    let hardest = |mass: f64| {
        let ball = BodyDesc::dynamic(2).position([-2.0, 0.0, 0.0]).velocity([10.0, 0.0, 0.0]).mass(mass);
        let bodies = [BodyDesc::fixed(0), crate_at(1, [0.0; 3]), ball.collider(ColliderDesc::ball(0.3))];
        let mut world = after(&in_space(bodies).joint(JointDesc::new(0, 0, 1, JointKind::Fixed)), 0);
        let [mut on_joint, mut on_contact] = [0.0_f64; 2];
        for _ in 0..30 {
            steps(&mut world, 1);
            on_joint = on_joint.max(world.joints()[0].impulse.length());
            on_contact = world.contacts_of(1.into()).iter().map(|pair| pair.contact.impulse).fold(on_contact, f64::max);
        }
        [on_joint, on_contact].map(|impulse| impulse / (10.0 * mass))
    };
    let ([heavy_on_joint, _], [_, light_on_contact]) = (hardest(20.0), hardest(0.2));
    assert!(heavy_on_joint > 0.3 && light_on_contact > 0.9, "{heavy_on_joint}, {light_on_contact} of the momentum");
}
