//! Shapes, masses, and the commands that move bodies.

use super::*;

/// A cube with sides of 1.
fn block(id: BodyId) -> BodyDesc {
    BodyDesc::dynamic(id).collider(ColliderDesc::cuboid([0.5; 3]))
}

checks! {
    fn a_body_falls_and_a_kinematic_one_keeps_its_velocity() {
        let gliding = BodyDesc::kinematic(OTHER).position([9.0, 0.0, 0.0]).velocity(Vec3::Z);
        let mut world = on_earth::<B, E>([ball(ONE, [0.0; 3]).gravity_scale(0.5), gliding])?;
        steps(&mut world, 60);
        assert_near(state(&world, ONE).velocity.y, -9.81 / 2.0, 1e-3);
        assert_at(state(&world, OTHER).position, [9.0, 0.0, 1.0], 1e-4);
    }

    fn an_impulse_meets_the_mass_of_a_body_that_was_just_made() {
        let mut world = in_space::<B, E>([])?;
        world.apply(&ball(ONE, [0.0; 3]).mass(4.0).into())?;
        world.apply(&Command::impulse(ONE, [8.0, 0.0, 0.0]))?;
        assert_at(state(&world, ONE).velocity, [2.0, 0.0, 0.0], 1e-6);
        world.apply(&Command::teleport(ONE, [0.0, 5.0, 0.0]))?;
        steps(&mut world, 30);
        assert_at(state(&world, ONE).position, [1.0, 5.0, 0.0], 1e-4);
    }

    fn a_body_with_no_mass_stays_finite() {
        let weightless = BodyDesc::dynamic(OTHER).collider(ColliderDesc::ball(0.5).density(0.0));
        let mut world = on_earth::<B, E>([floor(), BodyDesc::dynamic(ONE), weightless])?;
        world.apply(&Command::impulse(ONE, Vec3::X))?;
        steps(&mut world, 30);
        assert!(world.bodies().all(|body| body.position.length().is_finite() && body.velocity.length().is_finite()));
    }

    fn every_shape_rests_on_every_ground() {
        let square = [[-9.0, 0.0, -9.0], [-9.0, 0.0, 9.0], [9.0, 0.0, 9.0], [9.0, 0.0, -9.0]];
        let grounds = [
            Shape::from(Trimesh::new(square, [[0, 1, 2], [0, 2, 3]])),
            Heightfield::new(vec![vec![0.0; 3]; 4], [18.0, 1.0, 18.0]).smooth(true).into(),
        ];
        let pyramid = [[-0.6, -0.5, -0.5], [0.5, -0.5, -0.6], [0.5, -0.5, 0.5], [-0.4, -0.5, 0.7], [0.1, 0.4, 0.0]];
        let shapes = [
            ColliderDesc::ball(0.5),
            ColliderDesc::cuboid([0.5; 3]),
            ColliderDesc::capsule(0.4, 0.5).rotation([0.0, 0.0, 1.0, 1.0]),
            ColliderDesc::cylinder(0.5, 0.6),
            ColliderDesc::cone(0.5, 0.6),
            ColliderDesc::convex_hull(pyramid),
        ];
        for ground in grounds {
            for shape in &shapes {
                let falling = BodyDesc::dynamic(ONE).position([1.0, 0.7, 2.5]).collider(shape.clone());
                let mut world = on_earth::<B, E>([BodyDesc::fixed(FLOOR).collider(ColliderDesc::new(ground.clone())), falling])?;
                steps(&mut world, 60);
                assert_near(state(&world, ONE).position.y, 0.5, 0.02);
            }
        }
    }

    fn a_heightfield_has_rows_along_z_and_columns_along_x() {
        let field = Heightfield::new(vec![vec![0.0, 1.0, 2.0], vec![4.0, 5.0, 6.0]], [20.0, 0.5, 10.0]);
        let mut world = on_earth::<B, E>([BodyDesc::fixed(FLOOR).collider(ColliderDesc::new(field))])?;
        steps(&mut world, 1);
        let hit = world.cast_ray(Ray::new([5.0, 9.0, -2.5], -Vec3::Y, 20.0)?, Filter::new());
        assert_near(hit.expect("the ground is below").point.y, 0.5 * (1.5 + 1.0), 1e-4);
    }

    fn mass_comes_from_the_colliders_unless_it_is_given() {
        let heavy_end = ColliderDesc::cuboid([0.5; 3]).position([2.0, 2.0, 0.0]).density(3.0);
        let given = block(OTHER).position([9.0; 3]).mass(5.0).center_of_mass(Vec3::Y).inertia(Vec3::new(1.0, 2.0, 4.0));
        let mut world = in_space::<B, E>([block(ONE).collider(heavy_end), given])?;
        steps(&mut world, 1);
        let [summed, given] = [ONE, OTHER].map(|id| world.mass_properties(id).expect("the body is dynamic"));
        assert_near(summed.mass, 4.0, 1e-5);
        assert_at(summed.center, [1.5, 1.5, 0.0], 1e-5);
        assert_at(summed.inertia, [4.0 / 6.0, 4.0 / 6.0 + 6.0, 4.0 / 6.0 + 6.0], 1e-2);
        assert_near(given.mass, 5.0, 1e-5);
        assert_at(given.center, [0.0, 1.0, 0.0], 1e-6);
        world.apply(&Command::TorqueImpulse { body: OTHER, impulse: Vec3::new(1.0, 1.0, 1.0) })?;
        assert_at(state(&world, OTHER).spin, [1.0, 0.5, 0.25], 1e-5);
    }

    fn an_impulse_at_a_point_spins_the_body() {
        let mut world = in_space::<B, E>([block(ONE)])?;
        world.apply(&Command::ImpulseAtPoint { body: ONE, impulse: Vec3::X, point: Vec3::Y * 0.5 })?;
        assert_at(state(&world, ONE).spin, [0.0, 0.0, -3.0], 1e-5);
        assert_at(world.velocity_at_point(ONE, Vec3::Y).unwrap_or_default(), [4.0, 0.0, 0.0], 1e-5);
    }

    fn forces_and_torques_act_until_they_are_cleared() {
        let mut world = in_space::<B, E>([block(ONE)])?;
        world.apply(&Command::AddForce { body: ONE, force: Vec3::X * 2.0, point: None })?;
        world.apply(&Command::AddTorque { body: ONE, torque: Vec3::Y })?;
        steps(&mut world, 30);
        world.apply(&Command::ClearForces { body: ONE })?;
        steps(&mut world, 30);
        assert_at(state(&world, ONE).velocity, [1.0, 0.0, 0.0], 1e-3);
        assert_at(state(&world, ONE).spin, [0.0, 3.0, 0.0], 1e-2);
    }

    fn locked_axes_and_gravity_can_change_in_play() {
        let mut world = in_space::<B, E>([block(ONE).locked(LockedAxes::ROTATION)])?;
        world.apply(&Command::TorqueImpulse { body: ONE, impulse: Vec3::X })?;
        steps(&mut world, 60);
        assert!(world.is_asleep());
        world.apply(&Command::SetLocked { body: ONE, locked: LockedAxes { translation: [false, true, false], rotation: [false; 3] } })?;
        world.apply(&Command::SetGravityScale { body: ONE, scale: 2.0 })?;
        world.apply(&Command::SetGravity { gravity: Vec3::new(1.0, 1.0, 0.0) })?;
        steps(&mut world, 60);
        assert_at(state(&world, ONE).velocity, [2.0, 0.0, 0.0], 1e-3);
    }

    fn groups_decide_what_touches() {
        let resting = BodyDesc::dynamic(ONE).position([0.0, 0.5, 0.0]).collider(ColliderDesc::ball(0.5).groups(Groups::new(1, 1)));
        let mut world = on_earth::<B, E>([floor(), resting])?;
        steps(&mut world, 90);
        assert_near(state(&world, ONE).position.y, 0.5, 0.02);
        world.apply(&Command::SetGroups { body: FLOOR, groups: Groups::new(2, u32::MAX) })?;
        steps(&mut world, 60);
        assert!(state(&world, ONE).position.y < -3.0);
    }

    fn a_combine_rule_decides_the_bounce() {
        let rise = |rule: CombineRule| {
            let bouncy = ColliderDesc::cuboid([0.5; 3]).restitution(0.8).restitution_combine(rule);
            let falling = BodyDesc::dynamic(ONE).position([0.0, 1.0, 0.0]).velocity([0.0, -10.0, 0.0]).collider(bouncy);
            let mut world = in_space::<B, E>([floor(), falling])?;
            steps(&mut world, 20);
            Ok::<f64, PhysicsError>(state(&world, ONE).velocity.y)
        };
        assert_near(rise(CombineRule::Max)?, 8.0, 0.5);
        assert_near(rise(CombineRule::Average)?, 4.0, 0.5);
        assert_near(rise(CombineRule::Multiply)?, 0.0, 0.5);
    }

    fn fast_rotation_lifts_the_cap_on_spin() {
        let wheel = |id: BodyId, x: f64| block(id).position([x, 0.0, 0.0]).spin([0.0, 150.0, 0.0]);
        let mut world = in_space::<B, E>([wheel(ONE, 0.0), wheel(OTHER, 9.0).fast_rotation(true)])?;
        steps(&mut world, 3);
        assert!(state(&world, ONE).spin.y < 100.0);
        assert_near(state(&world, OTHER).spin.y, 150.0, 1.0);
    }

    fn a_kinematic_target_pushes_what_is_in_its_way() {
        let mut world = in_space::<B, E>([block(ONE).kind(BodyKind::KinematicTarget), ball(OTHER, [1.5, 0.0, 0.0])])?;
        for step in 1..=60 {
            world.apply(&Command::SetTarget { body: ONE, position: Vec3::X * (f64::from(step) / 30.0), rotation: None })?;
            steps(&mut world, 1);
        }
        assert_at(state(&world, ONE).position, [2.0, 0.0, 0.0], 1e-5);
        assert_near(state(&world, OTHER).velocity.x, 2.0, 0.2);
    }
}
