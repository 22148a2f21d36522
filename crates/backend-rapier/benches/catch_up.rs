//! Catching up along a scene's timeline, beside a plain Rapier loop that does the same work.

#[path = "../tests/rapier/suite/plain.rs"]
mod plain;

use std::time::Duration;

use criterion::Criterion;
use lockstep_backend_rapier::Rapier32;
use lockstep_bench::{Pairs, Target, time};
use lockstep_core::{CHECK_INTERVAL, Runner, Scene, SceneGame, Simulation, Step, Timeline};
use lockstep_physics_api::{Assets, BodyDesc, ColliderDesc, Command, PhysicsBackend};
use rapier3d as rapier;

const FRAME: Duration = Duration::from_millis(16);

fn sample(name: &str) -> Scene {
    let path = format!("{}/../../samples/scenes/{name}.json", env!("CARGO_MANIFEST_DIR"));
    Scene::parse(&std::fs::read(path).unwrap()).unwrap()
}

fn in_edition_2(mut scene: Scene) -> Scene {
    scene.world.edition = 2;
    scene
}

/// The first second of pile-1000, with nine more piles of its size beside it.
fn pile_10000() -> Scene {
    let mut scene = sample("pile-1000");
    scene.steps = CHECK_INTERVAL;
    scene.world.bodies.extend((0..9_000_u32).map(|n| {
        let position = [40.0 + f64::from(n / 10 % 30) * 1.1, 0.5 + f64::from(n % 10), f64::from(n / 300) * 1.1];
        BodyDesc::dynamic(10_000 + n).position(position).can_sleep(false).collider(ColliderDesc::cuboid([0.5; 3]))
    }));
    scene
}

/// A game's whole path, with both hashes of each check. It gives the last checksum and the frames.
fn ours(scene: &Scene) -> (u64, u32, Runner<SceneGame, Rapier32>) {
    let mut runner = Runner::new(Simulation::start(&scene.config(), &Assets::new()).unwrap(), scene.entries());
    runner.timeline_mut().advance_frontier(scene.steps);
    let (mut checksum, mut frames) = (0, 0);
    while runner.behind() > 0 {
        runner.frame(FRAME, |stepped| checksum = stepped.check().map_or(checksum, |check| check.checksum.to_bits()));
        frames += 1;
    }
    (checksum, frames, runner)
}

fn baseline(scene: &Scene, inputs: &[(Step, &Command)]) -> (u64, plain::Plain) {
    let (mut world, mut inputs, mut checksum) =
        (plain::Plain::new(&scene.world, scene.rate), inputs.iter().peekable(), 0);
    for step in 0..scene.steps {
        while let Some((_, command)) = inputs.next_if(|(due, _)| *due == step) {
            world.apply(command);
        }
        world.world.step();
        if (step + 1).is_multiple_of(CHECK_INTERVAL) {
            checksum = std::hint::black_box(world.checksum());
        }
    }
    (checksum, world)
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    println!("{}", Rapier32::identity());
    for (name, scene, time_target, memory_target) in [
        ("pile-100", sample("pile-100"), 1.05, Target::AtMost(1.2)),
        ("pile-1000", sample("pile-1000"), 1.05, Target::AtMost(1.2)),
        ("10,000 bodies", pile_10000(), 1.05, Target::AtMost(1.2)),
        ("idle-hour", sample("idle-hour"), 0.6, Target::None),
        ("pile-100, edition 2", in_edition_2(sample("pile-100")), 1.05, Target::None),
        ("pile-1000, edition 2", in_edition_2(sample("pile-1000")), 1.05, Target::None),
        ("idle-hour, edition 2", in_edition_2(sample("idle-hour")), 0.6, Target::None),
    ] {
        let timeline: Timeline<Command> = scene.commands();
        let inputs: Vec<_> = timeline.iter().collect();
        let (mut checksums, mut frames) = ([0; 2], 0);
        let our_peak = allocation_counter::measure(|| (checksums[0], frames, _) = ours(&scene)).bytes_max as f64;
        let plain_peak = allocation_counter::measure(|| checksums[1] = baseline(&scene, &inputs).0).bytes_max as f64;
        assert!(checksums[0] == checksums[1] || scene.world.edition > 1, "{name}: the two did different work");

        Pairs::bench(&mut criterion, name, || time(|| ours(&scene)), || time(|| baseline(&scene, &inputs)))
            .report(&format!("catch-up time, {name}"), Target::AtMost(time_target));
        let basis = format!("{:.1} MB against {:.1} MB", our_peak / 1e6, plain_peak / 1e6);
        memory_target.report(&format!("catch-up peak heap, {name}"), our_peak / plain_peak, &basis);
        if name == "pile-1000" {
            Target::AtMost(10.0).report("frames to catch up, pile-1000", frames.into(), "200 at a frame for each stop");
        }
    }
}
