use lockstep_physics_api::*;

use super::Backend;
use crate::scenes::{Dice, build, floor, sample, steps, whole_timeline};

fn step_and_look(world: &mut Backend) -> (Vec<Event>, Checksum, Option<Hit>) {
    let ray = Ray::new([0.3, 30.0, 0.2], [0.01, -1.0, 0.02], 99.0).unwrap();
    (steps(world, 1), world.checksum(), world.cast_ray(ray, Filter::new()))
}

/// Runs a world unbroken, beside ones that are restored or copied at every step.
fn assert_unbroken(desc: &WorldDesc, step_count: u64, mut commands: impl FnMut(u64) -> Vec<Command>, label: &str) {
    let mut unbroken = build::<Backend>(desc);
    let [mut used, mut fresh, mut copied, mut edited] = [(); 4].map(|()| unbroken.clone());
    let mut spare = build::<Backend>(&WorldDesc::new().body(floor()));
    for step in 0..step_count {
        for command in commands(step) {
            let verdict = unbroken.apply(&command);
            for world in [&mut used, &mut fresh, &mut copied, &mut edited] {
                assert_eq!(world.apply(&command), verdict, "{label}, step {step}");
            }
        }
        if step % 2 == 0 {
            copied = copied.clone();
        } else {
            steps(&mut spare, 1);
            spare.clone_from(&copied);
            std::mem::swap(&mut spare, &mut copied);
        }
        match edited.snapshot() {
            Ok(snapshot) => edited.restore(&snapshot).unwrap(),
            Err(error) => assert_eq!(error, SnapshotError::EditsPending),
        }
        let expected = step_and_look(&mut unbroken);
        for (way, world) in
            [("used", &mut used), ("fresh", &mut fresh), ("copied", &mut copied), ("edited", &mut edited)]
        {
            assert_eq!(step_and_look(world), expected, "{label}, step {step}, {way}");
        }
        let snapshot = used.snapshot().unwrap();
        if Backend::identity().deterministic && step % 10 == 0 {
            assert_eq!(
                [&snapshot, &copied.snapshot().unwrap()],
                [&unbroken.snapshot().unwrap(); 2],
                "{label}, step {step}"
            );
        }
        used.restore(&snapshot).unwrap();
        let snapshot = fresh.snapshot().unwrap();
        fresh = build(&WorldDesc::new());
        fresh.restore(&snapshot).unwrap();
    }
}

#[test]
fn restoring_or_copying_at_every_step_changes_nothing() {
    for name in ["churn.json", "gallery.json"] {
        let mut scene = sample(name);
        let colliders = scene.world.bodies.iter_mut().flat_map(|body| &mut body.colliders);
        colliders.for_each(|collider| collider.report_collisions = true);
        let timeline = whole_timeline(&scene);
        assert_unbroken(&scene.world, scene.steps, |step| timeline.at(step).to_vec(), name);
    }
}

#[test]
fn nor_does_it_under_random_edits() {
    for (edition, seed) in [1, 2].into_iter().flat_map(|edition| (0..10).map(move |seed| (edition, seed))) {
        let mut dice = Dice::new(seed, 0.0, false);
        let commands = |_| (0..dice.random.below(2 + u64::from(edition))).map(|_| dice.command_of(edition)).collect();
        let world = WorldDesc::new().edition(edition).ccd_substeps(1 + seed as u32 % edition).body(floor());
        assert_unbroken(&world, 150, commands, &format!("edition {edition}, seed {seed}"));
    }
}

#[test]
fn no_command_makes_a_step_or_a_query_panic_and_poses_stay_finite() {
    let seeds = std::env::var("LOCKSTEP_SEEDS").map_or(150, |count| count.parse().unwrap());
    let survives = |edition: u32, seed: u64| {
        let mut dice = Dice::new(seed, [0.0, 0.01, 0.04][seed as usize % 3], false);
        let mut world =
            build::<Backend>(&WorldDesc::new().edition(edition).body(floor()).ccd_substeps(1 + seed as u32 % 2));
        for _ in 0..60 {
            for _ in 0..3 {
                let command = dice.command_of(edition);
                if world.apply(&command).is_ok() {
                    println!("seed {seed}: {}", serde_json::to_string(&command).unwrap());
                }
            }
            steps(&mut world, 1);
            if let Ok(ray) = Ray::new(dice.vector(5.0), dice.vector(1.0), f64::INFINITY) {
                world.cast_ray(ray, Filter::new());
                let _ = world.cast_shape(&dice.shape(), dice.rotation(), ray, Filter::new());
                let _ = world.overlap(&dice.shape(), Pose::at(ray.origin()), Filter::new());
            }
        }
        let numbers = |(_, pose): (_, Pose)| pose.position.to_array().into_iter().chain(pose.rotation.to_array());
        assert!(world.poses().flat_map(numbers).all(f64::is_finite));
    };
    for edition in [1, 2] {
        let failed =
            Vec::from_iter((0..seeds).filter(|seed| std::panic::catch_unwind(|| survives(edition, *seed)).is_err()));
        assert_eq!(failed, [0; 0], "these seeds failed in edition {edition}");
    }
}

#[test]
fn snapshots_stay_flat_over_many_spawns_removals_and_restores() {
    let mut world = build::<Backend>(&WorldDesc::new().body(floor()));
    let mut sizes = Vec::new();
    for n in 1..=10_000_u32 {
        let position = [f64::from(n % 8) * 0.9, 0.5, 0.0];
        world.apply(&BodyDesc::dynamic(n).position(position).collider(ColliderDesc::ball(0.5)).into()).unwrap();
        if n > 8 {
            world.apply(&JointDesc::new(n, n, n - 1, JointKind::Rope { length: 9.0 }).into()).unwrap();
            world.apply(&Command::remove(n - 8)).unwrap();
        }
        steps(&mut world, 1);
        if n % 4 == 0 {
            let snapshot = world.snapshot().unwrap();
            world.restore(&snapshot).unwrap();
            sizes.push(snapshot.as_bytes().len());
        }
    }
    let [early, late] = [&sizes[50..300], &sizes[2_250..]].map(|sizes| *sizes.iter().max().unwrap());
    assert!(late <= early * 11 / 10, "{early} bytes grew to {late}");
}

#[test]
fn what_overflows_is_never_told_as_a_number() {
    let is_finite = |world: &Backend| {
        world.bodies().flat_map(|body| [body.velocity, body.spin]).flat_map(Vec3::to_array).all(f64::is_finite)
    };
    let speck = BodyDesc::dynamic(3).position([1e6, 0.0, 0.0]).collider(ColliderDesc::ball(1e-6).density(1e-15));
    let walker = BodyDesc::dynamic(1).kind(BodyKind::KinematicTarget).collider(ColliderDesc::capsule(0.5, 0.3));
    let mountain = BodyDesc::dynamic(2).collider(ColliderDesc::cone(5e4, 5e4).density(5e4));
    let mut world = build::<Backend>(&WorldDesc::new().body(speck).body(walker).body(mountain));
    world.apply(&Command::SetTarget { body: 1.into(), position: [5e4; 3].into(), rotation: None }).unwrap();
    world.apply(&Command::impulse(3, [1e15; 3])).unwrap();
    assert!(is_finite(&world));
    for _ in 0..3 {
        let events = format!("{:?}", steps(&mut world, 1));
        assert!(is_finite(&world) && !events.contains("NaN") && !events.contains("inf"), "{events}");
    }
}

#[test]
fn a_snapshot_in_parts_ends_in_time_however_much_its_shapes_hold() {
    let mut random = lockstep_core::Random::new(1);
    let points = Vec::from_iter((0..64).map(|_| Vec3::from([(); 3].map(|()| random.between(-1.0, 1.0)))));
    let rock = |id| BodyDesc::fixed(id).collider(ColliderDesc::convex_hull(points.clone()));
    let world = build::<Backend>(&WorldDesc::new().bodies(Vec::from_iter((0..200).map(rock))));
    let PendingSnapshot::Writing(mut write) = world.start_snapshot() else { panic!("it was written at once") };

    assert_eq!((0..16).find_map(|_| write(0.1)), Some(world.snapshot().unwrap()));
}
