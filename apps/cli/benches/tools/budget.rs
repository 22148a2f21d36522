//! What the budget adds to verifying, and how near its estimate is.

use std::process::Command;
use std::time::{Duration, Instant};

use lockstep_bench::{Pairs, Target, time};
use lockstep_rally::Rally;
use lockstep3d::prelude::*;
use lockstep3d::{Budget, Scene, replay};

pub fn bench(record: &Record<Rally>) {
    let (mut ours, mut plain) = (crate::playback(record), crate::playback(record));
    ours.set_budget(Budget::new());
    let pairs = Pairs::measure(60, || time(|| ours.advance(60).len()), || time(|| plain.advance(60).len()));
    pairs.report("a second of the rally, with an estimate before each step against none", Target::AtMost(1.03));

    let file = tempfile::NamedTempFile::new().unwrap();
    replay::save(&file, record).unwrap();
    // The work is another process's, so this is the time on the clock.
    let verify = |option: &str| {
        let start = Instant::now();
        let ran = Command::new(env!("CARGO_BIN_EXE_lockstep")).args(["verify", option]).arg(file.path()).output();
        assert!(ran.unwrap().status.success());
        start.elapsed()
    };
    let pairs = Pairs::measure(40, || verify("--budget"), || verify("--no-budget"));
    pairs.report("`lockstep verify` on a minute of the rally, with the budget against without", Target::AtMost(1.03));

    let pile = Scene::parse(include_bytes!("../../../../samples/scenes/pile-1000.json")).unwrap().world;
    let cube = ColliderDesc::cuboid([0.5; 3]);
    let clump = |id: u32| (0..400).fold(BodyDesc::dynamic(id), |body, _| body.collider(cube.clone()));
    let crowd = Vec::from_iter((0..600).map(|id| BodyDesc::dynamic(id).collider(cube.clone())));
    compare_estimate("a pile of 1,000", pile, 200);
    compare_estimate("two bodies of 400 boxes in one place", WorldDesc::new().body(clump(1)).body(clump(2)), 3);
    compare_estimate("600 boxes in one place", WorldDesc::new().bodies(crowd), 3);
}

fn compare_estimate(name: &str, world: WorldDesc, steps: Step) {
    let (mut estimated_time, mut estimated_memory, mut measured_time) = (Duration::ZERO, 0, Duration::ZERO);
    let held = allocation_counter::measure(|| {
        let mut game = Simulation::<SceneGame, DefaultBackend>::start(&Config::new(world), &Assets::new()).unwrap();
        for _ in 0..steps {
            let estimate = game.estimate_step();
            estimated_time += estimate.time;
            estimated_memory += estimate.memory / steps;
            measured_time += time(|| game.advance(&[], &mut Vec::new()).notices.len());
        }
    });
    let basis = format!("{estimated_time:.1?} against {measured_time:.1?}");
    Target::None.report(
        &format!("{name}: estimated against measured time"),
        estimated_time.div_duration_f64(measured_time),
        &basis,
    );
    let basis = format!("{} MB against {} MB", estimated_memory / 1_000_000, held.bytes_max / 1_000_000);
    Target::None.report(
        &format!("{name}: estimated against measured memory"),
        estimated_memory as f64 / held.bytes_max as f64,
        &basis,
    );
}
