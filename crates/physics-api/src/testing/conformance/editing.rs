//! The commands that came with edition 2.

use super::*;

/// Of side 1, and so of mass 1.
fn block(id: BodyId, position: [f64; 3]) -> BodyDesc {
    BodyDesc::dynamic(id).position(position).collider(ColliderDesc::cuboid([0.5; 3]).report_collisions(true))
}

fn mass_of(world: &dyn WorldView, id: BodyId) -> MassProperties {
    world.mass_properties(id).expect("the body is dynamic")
}

fn found_from_above(world: &dyn WorldView, x: f64) -> Result<Option<ColliderRef>, PhysicsError> {
    Ok(world.cast_ray(Ray::new([x, 9.0, 0.0], -Vec3::Y, 20.0)?, Filter::new()).map(|hit| hit.collider))
}

fn set_kind(kind: BodyKind) -> Command {
    Command::SetKind { body: ONE, kind }
}

fn set_enabled(body: BodyId, enabled: bool) -> Command {
    Command::SetEnabled { body, enabled }
}

checks! {
    fn edition_1_refuses_what_came_later_and_names_the_edition() {
        let mut world = on_earth::<B, 1>([block(ONE, [0.0; 3])])?;
        let later = [
            set_kind(BodyKind::Fixed),
            Command::SetMass { body: ONE, mass: None, center_of_mass: None, inertia: None },
            Command::SetTag { body: ONE, tag: 1 },
            set_enabled(ONE, false),
            Command::Sleep { body: ONE },
            Command::add_collider(ONE, ColliderDesc::ball(1.0)),
            Command::set_collider(ONE, 0, ColliderDesc::ball(1.0)),
            Command::RemoveCollider { body: ONE, index: 0 },
            Command::force_for_step(ONE, Vec3::X),
            Command::SetWheels { body: ONE, wheels: Vec::new() },
            Command::drive(ONE, VehicleControls::new()),
            block(OTHER, [0.0; 3]).asleep(true).into(),
            block(OTHER, [0.0; 3]).wheel(WheelDesc::new(Vec3::ZERO, 1.0)).into(),
        ];
        for command in later {
            let error = world.apply(&command).expect_err("the command is refused");
            assert!(matches!(error.cause(), Cause::NeedsEdition { edition: 2, .. }), "{error}");
        }
    }

    fn a_snapshot_brings_its_edition_with_it() {
        let (mut first, mut later) = (on_earth::<B, 1>([floor()])?, on_earth::<B, E>([floor()])?);
        steps(&mut later, 1);
        let snapshot = later.snapshot().expect("a step has just been taken");
        assert_eq!(Snapshot::from_bytes(snapshot.as_bytes()).map(|read| read.edition()), Ok(E));
        first.restore(&snapshot).expect("the snapshot is whole");
        assert_eq!((first.edition(), B::identity_in(E).map(|identity| identity.revision)), (E, Some(E)));
    }

    fn a_body_changes_its_kind_with_no_contact_ending() {
        let mut world = on_earth::<B, E>([floor(), block(ONE, [0.0, 2.0, 0.0]), block(OTHER, [0.0, 3.0, 0.0])])?;
        steps(&mut world, 10);
        let height = state(&world, ONE).position.y;
        world.apply(&set_kind(BodyKind::Fixed))?;
        assert_eq!((world.body_kind(ONE), state(&world, ONE).velocity), (Some(BodyKind::Fixed), Vec3::ZERO));
        assert_eq!(steps(&mut world, 120), []);
        assert!(world.is_asleep() && state(&world, ONE).position.y == height);

        world.apply(&set_kind(BodyKind::Kinematic))?;
        world.apply(&Command::set_velocity(ONE, Vec3::Y, Vec3::ZERO))?;
        steps(&mut world, 60);
        assert_near(state(&world, OTHER).position.y, height + 2.0, 0.02);

        world.apply(&set_kind(BodyKind::Dynamic))?;
        assert_eq!(state(&world, ONE).velocity, Vec3::Y);
        assert_near(mass_of(&world, ONE).mass, 1.0, 1e-6);
        steps(&mut world, 120);
        assert_near(state(&world, ONE).position.y, 0.5, 0.02);
    }

    fn mass_changes_at_once_and_can_go_back_to_the_colliders() {
        let mut world = in_space::<B, E>([block(ONE, [0.0; 3])])?;
        world.apply(&Command::SetMass { body: ONE, mass: Some(6.0), center_of_mass: Some(Vec3::Y), inertia: None })?;
        world.apply(&Command::impulse(ONE, [3.0, 0.0, 0.0]))?;
        steps(&mut world, 1);
        assert_at(state(&world, ONE).velocity, [0.5, 0.0, 0.0], 1e-6);
        assert_at(mass_of(&world, ONE).center, [0.0, 1.0, 0.0], 1e-6);
        assert_at(mass_of(&world, ONE).inertia, [1.0; 3], 1e-5);
        world.apply(&Command::SetMass { body: ONE, mass: None, center_of_mass: None, inertia: None })?;
        assert_near(mass_of(&world, ONE).mass, 1.0, 1e-6);
    }

    fn a_new_tag_shows_everywhere_and_wakes_nothing() {
        let mut world = on_earth::<B, E>([floor(), block(ONE, [0.0, 0.5, 0.0])])?;
        steps(&mut world, 60);
        world.apply(&Command::SetTag { body: ONE, tag: 8 })?;
        steps(&mut world, 1);
        assert_eq!((state(&world, ONE).tag, world.is_asleep()), (8, true));
        assert_eq!(found_from_above(&world, 0.0)?.map(|found| found.body_tag), Some(8));
    }

    fn a_disabled_body_is_out_of_play_until_it_is_enabled() {
        let bodies = [floor(), block(ONE, [0.0, 2.0, 0.0]).velocity(Vec3::X), block(OTHER, [0.0, 4.0, 0.0])];
        let mut world = on_earth::<B, E>(bodies)?;
        world.apply(&JointDesc::new(0, ONE, OTHER, JointKind::Rope { length: 2.0 }).into())?;
        steps(&mut world, 1);
        let before = state(&world, ONE);
        world.apply(&set_enabled(ONE, false))?;
        world.apply(&Command::add_collider(ONE, ColliderDesc::ball(0.4).density(0.0)))?;
        steps(&mut world, 120);
        assert_eq!((world.is_enabled(ONE), state(&world, ONE), world.is_asleep()), (false, before, true));
        assert_near(state(&world, OTHER).position.y, 0.5, 0.02);
        assert_eq!(found_from_above(&world, 0.0)?.map(|found| found.body), Some(OTHER));

        world.apply(&set_enabled(ONE, true))?;
        world.apply(&Command::impulse(ONE, [4.0, 0.0, 0.0]))?;
        assert_near(state(&world, ONE).velocity.x, 5.0, 1e-4);
        steps(&mut world, 60);
        assert!(state(&world, OTHER).position.x > 0.1, "the rope does not pull");
    }

    fn bodies_start_asleep_or_are_put_to_sleep_until_something_wakes_them() {
        let stack = [floor(), block(ONE, [0.0, 0.5, 0.0]).asleep(true), block(OTHER, [0.0, 1.5, 0.0]).asleep(true)];
        let mut world = on_earth::<B, E>(stack)?;
        let (flying, start) = (BodyId::new(3), state(&world, OTHER));
        steps(&mut world, 1);
        assert_eq!((start.asleep, state(&world, OTHER)), (true, start));
        assert!(world.is_asleep());

        world.apply(&ball(flying, [0.0, 4.0, 0.0]).into())?;
        steps(&mut world, 10);
        world.apply(&Command::Sleep { body: flying })?;
        let stopped = state(&world, flying);
        steps(&mut world, 30);
        assert!(stopped.asleep && stopped.velocity == Vec3::ZERO && state(&world, flying) == stopped);

        world.apply(&Command::Wake { body: flying })?;
        steps(&mut world, 35);
        assert!(!state(&world, ONE).asleep);
        world.apply(&Command::Sleep { body: ONE })?;
        steps(&mut world, 1);
        assert!(!state(&world, ONE).asleep, "it is under a body that is awake");
    }

    fn colliders_come_and_go_and_keep_their_indices() {
        let mut world = in_space::<B, E>([block(ONE, [0.0; 3])])?;
        let cube = |x: f64| ColliderDesc::cuboid([0.5; 3]).position([x, 0.0, 0.0]).tag(x as u64);
        world.apply(&Command::add_collider(ONE, cube(2.0)))?;
        world.apply(&Command::add_collider(ONE, cube(4.0)))?;
        world.apply(&Command::RemoveCollider { body: ONE, index: 0 })?;
        world.apply(&Command::set_collider(ONE, 2, cube(4.0).density(3.0)))?;
        assert_near(mass_of(&world, ONE).mass, 4.0, 1e-5);
        assert_at(mass_of(&world, ONE).center, [3.5, 0.0, 0.0], 1e-5);
        let colliders = Vec::from_iter(world.colliders(ONE).iter().map(|on| (on.index, (*on.desc).clone())));
        assert_eq!(colliders, [(1, cube(2.0)), (2, cube(4.0).density(3.0))]);

        steps(&mut world, 1);
        assert_eq!(found_from_above(&world, 0.0)?, None);
        assert_eq!(found_from_above(&world, 4.0)?, Some(ColliderRef::new(ONE, 2, 0, 4)));
        let before = world.snapshot();
        assert_eq!(world.apply(&Command::RemoveCollider { body: ONE, index: 0 }), Err(Cause::NoCollider(ONE, 0).into()));
        let error = world.apply(&Command::set_collider(ONE, 1, cube(1e6))).expect_err("it reaches too far");
        assert_eq!((error.path(), world.snapshot()), ("collider", before));
    }

    fn a_collider_that_changes_shape_goes_on_touching_and_one_that_is_removed_stops() {
        let mut world = on_earth::<B, E>([floor(), block(ONE, [0.0, 0.5, 0.0])])?;
        steps(&mut world, 60);
        world.apply(&Command::set_collider(ONE, 0, ColliderDesc::ball(0.7).report_collisions(true)))?;
        assert_eq!(steps(&mut world, 90), []);
        assert_near(state(&world, ONE).position.y, 0.7, 0.02);
        world.apply(&Command::RemoveCollider { body: ONE, index: 0 })?;
        let events = steps(&mut world, 30);
        assert!(matches!(events[..], [Event { kind: EventKind::CollisionStopped { b, .. }, .. }] if b.body == ONE));
    }

    fn a_force_for_a_step_acts_once_beside_the_standing_ones() {
        let mut world = in_space::<B, E>([block(ONE, [0.0; 3])])?;
        world.apply(&Command::AddForce { body: ONE, force: Vec3::Z * 6.0, point: None })?;
        world.apply(&Command::force_for_step(ONE, [30.0, 0.0, 0.0]))?;
        let (force, point) = (Vec3::X * 30.0, Some(Vec3::Y));
        world.apply(&Command::ForceForStep { body: ONE, force, point, torque: Vec3::Z * 20.0 })?;
        steps(&mut world, 10);
        assert_at(state(&world, ONE).velocity, [1.0, 0.0, 1.0], 1e-5);
        assert_at(state(&world, ONE).spin, [0.0, 0.0, -1.0], 1e-5);
    }
}
