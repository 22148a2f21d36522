//! Ids, refusals, copies and snapshots.

use super::*;

fn heap() -> Vec<BodyDesc> {
    let falling = (1..8).map(|n| {
        let position = [0.3 * f64::from(n % 3), 1.1 * f64::from(n), 0.2 * f64::from(n % 2)];
        BodyDesc::dynamic(n).position(position).collider(ColliderDesc::ball(0.5).report_collisions(true))
    });
    falling.chain([floor()]).collect()
}

fn everything(world: &impl PhysicsBackend) -> (Checksum, Vec<BodyState>, bool) {
    (world.checksum(), world.bodies().collect(), world.is_asleep())
}

checks! {
    fn bodies_come_in_ascending_id_and_the_checksum_is_of_their_poses() {
        let world = on_earth::<B, E>([ball(OTHER, [2.0, 1.0, 0.0]), floor(), ball(ONE, [0.0, 3.0, 0.0]).tag(7)])?;
        assert_eq!(world.poses().map(|(id, _)| id).collect::<Vec<_>>(), [FLOOR, ONE, OTHER]);
        assert_eq!(world.bodies().map(|body| body.tag).collect::<Vec<_>>(), [0, 7, 0]);
        assert_eq!(world.body_count(), 3);
        assert_eq!(world.checksum(), Checksum::of_poses([[0.0, -0.5, 0.0], [0.0, 3.0, 0.0], [2.0, 1.0, 0.0]].map(Pose::at)));
    }

    fn a_refused_command_changes_nothing() {
        let (mut world, mut untouched) = (on_earth::<B, E>(heap())?, on_earth::<B, E>(heap())?);
        steps(&mut world, 20);
        steps(&mut untouched, 20);
        let new = || BodyDesc::dynamic(50).collider(ColliderDesc::ball(0.5));
        let refused: [(Command, &str); 10] = [
            (Command::remove(99), "there is no body 99"),
            (Command::impulse(99, Vec3::X), "there is no body 99"),
            (ball(ONE, [0.0; 3]).into(), "there is already a body 1"),
            (Command::impulse(ONE, [f64::NAN, 0.0, 0.0]), "impulse: "),
            (Command::teleport(ONE, [1e39, 0.0, 0.0]), "position: "),
            (Command::set_velocity(ONE, Vec3::X, [f64::INFINITY, 0.0, 0.0]), "spin: "),
            (new().rotation([0.0; 4]).into(), "rotation: "),
            (new().collider(ColliderDesc::ball(0.0)).into(), "colliders[1].shape.ball.radius: "),
            (new().collider(ColliderDesc::capsule(1e9, 1.0)).into(), "colliders[1]: a dynamic body may reach"),
            (JointDesc::new(0, ONE, ONE, JointKind::Fixed).into(), "bodies: "),
        ];
        for (command, cause) in refused {
            let error = world.apply(&command).expect_err("the command is refused").to_string();
            assert!(error.starts_with(cause), "{error}");
        }
        assert_eq!(world.snapshot(), untouched.snapshot());
        assert_eq!(steps(&mut world, 60), steps(&mut untouched, 60));
        assert_eq!(everything(&world), everything(&untouched));
    }

    fn removing_a_body_frees_its_id() {
        let mut world = on_earth::<B, E>(heap())?;
        steps(&mut world, 90);
        world.apply(&Command::remove(ONE))?;
        assert_eq!(world.apply(&Command::remove(ONE)), Err(Cause::NoBody(ONE).into()));
        world.apply(&ball(ONE, [9.0, 9.0, 9.0]).into())?;
        world.apply(&Command::remove(ONE))?;
        world.apply(&Command::remove(FLOOR))?;
        world.apply(&ball(ONE, [20.0, 3.0, 0.0]).velocity([0.0, -300.0, 0.0]).ccd(true).into())?;
        steps(&mut world, 5);
        assert_eq!(world.body_count(), 7);
        assert!(state(&world, ONE).position.y < -10.0);
    }

    fn copies_and_snapshots_carry_on_exactly() {
        let mut unbroken = on_earth::<B, E>(heap())?;
        let (mut copied, mut restored) = (unbroken.clone(), unbroken.clone());
        for step in 0..120 {
            if step % 25 == 3 {
                let push = Command::impulse(ONE, [0.4, 1.0, 0.1]);
                [&mut unbroken, &mut copied, &mut restored].into_iter().try_for_each(|world| world.apply(&push))?;
            }
            copied = copied.clone();
            let events = steps(&mut unbroken, 1);
            for world in [&mut copied, &mut restored] {
                assert_eq!((steps(world, 1), everything(world)), (events.clone(), everything(&unbroken)));
            }
            let snapshot = restored.snapshot().expect("a step has just been taken");
            restored = on_earth::<B, E>([])?;
            restored.restore(&snapshot).expect("the snapshot is whole");
        }
    }

    fn a_bad_snapshot_is_refused_and_changes_nothing() {
        let mut world = on_earth::<B, E>(heap())?;
        steps(&mut world, 5);
        let (before, good) = (everything(&world), world.snapshot().expect("a step has just been taken").into_bytes());
        let mut flipped = good.clone();
        flipped[good.len() / 2] ^= 4;
        assert_eq!(Snapshot::from_bytes(flipped), Err(SnapshotError::Damaged));
        assert_eq!(Snapshot::from_bytes(&good[..good.len() - 1]), Err(SnapshotError::Damaged));
        assert_eq!(Snapshot::from_bytes(*b"{}"), Err(SnapshotError::NotASnapshot));

        let mut other = B::identity().clone();
        other.canary = Checksum::from_bits(!other.canary.to_bits());
        let foreign = world.restore(&Snapshot::seal(&other, |bytes| bytes));
        assert!(matches!(foreign, Err(SnapshotError::Incompatible(_))), "{foreign:?}");
        assert_eq!(world.restore(&Snapshot::seal(B::identity(), |bytes| bytes)), Err(SnapshotError::Damaged));
        assert_eq!(everything(&world), before);
    }

    fn a_sleeping_world_does_not_change_until_it_is_woken() {
        let still = BodyDesc::kinematic(OTHER).position([9.0, 9.0, 9.0]).collider(ColliderDesc::ball(0.5));
        let mut world = on_earth::<B, E>([floor(), ball(ONE, [0.0, 1.0, 0.0]), still])?;
        let fell_asleep = (0..600).any(|_| {
            steps(&mut world, 1);
            world.is_asleep()
        });
        assert!(fell_asleep && state(&world, ONE).asleep && !state(&world, FLOOR).asleep);
        let asleep = everything(&world);
        assert_eq!((steps(&mut world, 10), everything(&world)), (Vec::new(), asleep));
        world.apply(&Command::impulse(ONE, Vec3::Y))?;
        assert!(!world.is_asleep() && !state(&world, ONE).asleep);
    }

    fn an_asset_is_named_by_its_content_and_kept_out_of_snapshots() {
        let grid = |n: u32| [f64::from(n % 40) - 20.0, 0.0, f64::from(n / 40) - 20.0];
        let cells = (0..39 * 40).filter(|n| n % 40 < 39).flat_map(|n| [[n, n + 40, n + 1], [n + 1, n + 40, n + 41]]);
        let mut assets = Assets::new();
        let level = assets.add(Trimesh::new((0..1_600).map(grid), cells.collect::<Vec<_>>()).smooth(true))?;
        let ground = BodyDesc::fixed(FLOOR).collider(ColliderDesc::new(level));
        let desc = WorldDesc::new().edition(E).body(ground).body(ball(ONE, [0.3, 1.0, 0.1]).velocity(Vec3::X));
        let mut world = B::build(&desc, Rate::default(), &assets)?;
        assert_eq!(build::<B, E>(desc).err().map(|error| error.cause().clone()), Some(Cause::MissingAsset(level)));

        steps(&mut world, 40);
        let snapshot = world.snapshot().expect("a step has just been taken");
        assert!(snapshot.as_bytes().len() < 1_600 * 12, "the mesh is in {snapshot:?}");
        assert_eq!(on_earth::<B, E>([])?.restore(&snapshot), Err(SnapshotError::MissingAsset(level)));
        let mut restored = B::build(&WorldDesc::new(), Rate::default(), &assets)?;
        restored.restore(&snapshot).expect("the asset is there");
        assert_eq!((steps(&mut restored, 40), everything(&restored)), (steps(&mut world, 40), everything(&world)));
        assert_near(state(&world, ONE).position.y, 0.5, 0.02);
    }
}
