//! Rays, shape casts, overlaps and characters.

use super::*;

fn first_below(world: &dyn WorldView, filter: Filter) -> Result<Option<BodyId>, PhysicsError> {
    Ok(world.cast_ray(Ray::new([0.0, 9.0, 0.0], -Vec3::Y, f64::INFINITY)?, filter).map(|hit| hit.collider.body))
}

/// Walks a capsule along x at 3 units a second for two seconds, from the origin, past `obstacle`.
fn walk<B: PhysicsBackend, const E: u32>(
    character: &Character,
    obstacle: BodyDesc,
) -> Result<(B, Movement), PhysicsError> {
    let walker = BodyDesc::dynamic(ONE).kind(BodyKind::KinematicTarget).position([0.0, 0.92, 0.0]);
    let mut world = on_earth::<B, E>([floor(), walker.collider(ColliderDesc::capsule(0.6, 0.3)), obstacle])?;
    let mut movement = Movement::new(Vec3::ZERO, false, Vec::new());
    for _ in 0..120 {
        steps(&mut world, 1);
        movement = world.sweep_character(ONE, Vec3::new(0.05, -0.005, 0.0), character)?;
        character
            .commands(&world, Rate::default(), ONE, &movement)
            .iter()
            .try_for_each(|command| world.apply(command))?;
    }
    Ok((world, movement))
}

checks! {
    fn a_ray_meets_the_first_collider_that_passes_the_filter() {
        let haze = ColliderDesc::ball(0.5).sensor(true);
        let solid = ColliderDesc::ball(0.5).groups(Groups::new(1, u32::MAX)).tag(5);
        let at = |id: BodyId, y: f64| BodyDesc::fixed(id).position([0.0, y, 0.0]);
        let mut world = in_space::<B, E>([floor(), at(ONE, 3.0).collider(solid), at(OTHER, 6.0).collider(haze)])?;
        steps(&mut world, 1);
        let hit = world.cast_ray(Ray::new([0.0, 9.0, 0.0], [0.0, -7.0, 0.0], 20.0)?, Filter::new()).expect("a hit");
        assert_eq!(hit.collider, ColliderRef::new(ONE, 0, 0, 5));
        assert_near(hit.distance, 5.5, 1e-4);
        assert_at(hit.point, [0.0, 3.5, 0.0], 1e-4);
        assert_at(hit.normal, [0.0, 1.0, 0.0], 1e-4);
        assert_eq!(world.cast_ray(Ray::new([0.0, 9.0, 0.0], -Vec3::Y, 5.0)?, Filter::new()), None);
        assert_eq!(first_below(&world, Filter::new().sensors(true))?, Some(OTHER));
        assert_eq!(first_below(&world, Filter::new().exclude(ONE))?, Some(FLOOR));
        assert_eq!(first_below(&world, Filter::new().groups(Groups::new(1, 2)))?, Some(FLOOR));
    }

    fn queries_see_the_world_as_of_the_last_step() {
        let mut world = in_space::<B, E>([floor(), ball(ONE, [-3.0, 3.0, 0.0]).velocity([180.0, 0.0, 0.0])])?;
        steps(&mut world, 1);
        world.apply(&Command::teleport(ONE, [9.0; 3]))?;
        assert_eq!(first_below(&world, Filter::new())?, Some(ONE));
        world.apply(&Command::remove(ONE))?;
        world.apply(&ball(OTHER, [0.0, 3.0, 0.0]).into())?;
        assert_eq!(first_below(&world, Filter::new())?, Some(FLOOR));
        steps(&mut world, 1);
        assert_eq!(first_below(&world, Filter::new())?, Some(OTHER));
    }

    fn shapes_are_cast_and_overlapped() {
        let mut world = in_space::<B, E>([ball(OTHER, [4.0, 1.0, 0.0]), ball(ONE, [0.0, 3.0, 0.0]), floor()])?;
        steps(&mut world, 1);
        let (probe, path) = (Shape::Ball { radius: 1.0 }, Ray::new([4.0, 1.2, -9.0], Vec3::Z, 20.0)?);
        let hit = world.cast_shape(&probe, Quat::IDENTITY, path, Filter::new())?.expect("a hit");
        assert_eq!(hit.collider.body, OTHER);
        assert_near(hit.distance, 9.0 - (1.5_f64 * 1.5 - 0.2 * 0.2).sqrt(), 1e-3);
        assert_at(hit.point - hit.normal * 0.5, [4.0, 1.0, 0.0], 1e-3);
        assert!(hit.normal.z < -0.9);
        let found = world.overlap(&probe, Pose::at([4.0, 0.5, 1.0]), Filter::new())?;
        assert_eq!(found.iter().map(|collider| collider.body).collect::<Vec<_>>(), [FLOOR, OTHER]);
        assert!(world.overlap(&Shape::Ball { radius: -1.0 }, Pose::default(), Filter::new()).is_err());
    }

    fn a_character_climbs_low_steps_and_gentle_slopes_only() {
        let slab = |half: [f64; 3]| BodyDesc::fixed(OTHER).collider(ColliderDesc::cuboid(half));
        let step = |height: f64| slab([5.0, height, 5.0]).position([7.0, 0.0, 0.0]);
        let slope = |angle: f64| slab([9.0, 0.01, 5.0]).position([2.0, 0.0, 0.0]).rotation(Quat::from_axis_angle(Vec3::Z, angle));
        let character = Character::new().step_height(0.4);
        for (obstacle, gets_past) in [(step(0.35), true), (step(0.8), false), (slope(0.4), true), (slope(1.1), false)] {
            let (world, last) = walk::<B, E>(&character, obstacle)?;
            let position = state(&world, ONE).position;
            assert!(last.grounded);
            assert_eq!((position.x > 4.0, position.y > 1.2), (gets_past, gets_past), "{position:?}");
        }
    }

    fn a_character_loses_no_move_on_a_flat_floor() {
        let (world, _) = walk::<B, E>(&Character::new(), BodyDesc::fixed(OTHER))?;
        assert_at(state(&world, ONE).position, [119.0 * 0.05, 0.91, 0.0], 0.01);
    }

    fn a_character_pushes_with_its_mass() {
        let carton = BodyDesc::dynamic(OTHER).position([2.0, 0.5, 0.0]).collider(ColliderDesc::cuboid([0.5; 3]).density(5.0));
        assert_near(state(&walk::<B, E>(&Character::new(), carton.clone())?.0, OTHER).position.x, 2.0, 0.1);
        assert!(state(&walk::<B, E>(&Character::new().push_mass(70.0), carton)?.0, OTHER).position.x > 4.0);
    }
}
