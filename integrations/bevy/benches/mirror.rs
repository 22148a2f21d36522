//! What mirroring 1,000 moving bodies costs, against their step.

use std::time::Duration;

use bevy_app::{App, PreUpdate};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::SingleThreadedExecutor;
use bevy_lockstep3d::lockstep3d::{BodyDesc, ColliderDesc, Scene, SceneGame, WorldDesc, WorldView};
use bevy_lockstep3d::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::Transform;
use lockstep_bench::{Pairs, Target, time};

/// Whether the next run of `PreUpdate` mirrors, or steps. Each is timed in a run of its own.
#[derive(Resource, PartialEq)]
struct Mirroring(bool);

/// One frame's processor time in each of the plugin's sets, and the entities that it marked as changed.
struct Frame {
    mirror: Duration,
    step: Duration,
    moved: usize,
}

/// Plays `count` frames, and says whether the world is then asleep.
fn play(config: &Config<SceneGame>, count: usize) -> (Vec<Frame>, bool) {
    let mut app = App::new();
    app.add_plugins((TimePlugin, LockstepPlugin::<SceneGame>::default()))
        .insert_resource(Lockstep::<SceneGame>::solo(config).unwrap())
        // Just over a step, so that every frame takes one and is drawn between two.
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_micros(16_680)))
        .insert_resource(Mirroring(true))
        .configure_sets(PreUpdate, LockstepSystems::Step.run_if(resource_equals(Mirroring(false))))
        .configure_sets(PreUpdate, LockstepSystems::Mirror.run_if(resource_equals(Mirroring(true))))
        .edit_schedule(PreUpdate, |schedule| {
            schedule.set_executor(SingleThreadedExecutor::new());
        });
    (0..2).for_each(|_| app.update());
    let world = app.world_mut();
    let count_moved = world.register_system(|moved: Query<(), (With<Body>, Changed<Transform>)>| moved.count());
    let frame = |_| {
        let [step, mirror] = [false, true].map(|mirroring| {
            world.insert_resource(Mirroring(mirroring));
            time(|| world.run_schedule(PreUpdate))
        });
        Frame { mirror, step, moved: world.run_system(count_moved).unwrap() }
    };
    ((0..count).map(frame).collect(), world.resource::<Lockstep<SceneGame>>().simulation().world().is_asleep())
}

fn main() {
    let pile = Scene::parse(include_bytes!("../../../samples/scenes/pile-1000.json")).unwrap();
    let (frames, _) = play(&pile.config(), 600);
    assert!(frames.iter().all(|frame| frame.moved >= 1_000));
    let (mut mirrors, mut steps) = (frames.iter().map(|frame| frame.mirror), frames.iter().map(|frame| frame.step));
    Pairs::measure(frames.len(), || mirrors.next().unwrap(), || steps.next().unwrap())
        .report("bevy: mirroring 1,000 moving bodies, in steps", Target::AtMost(0.1));

    // The bodies of that scene may not sleep.
    let floor = WorldDesc::new().body(BodyDesc::fixed(0).collider(ColliderDesc::cuboid([100.0, 0.5, 100.0])));
    let boxes = (1..=1_000_u32).map(|id| {
        let place = [f64::from(id % 32 * 2), 1.1, f64::from(id / 32 * 2)];
        BodyDesc::dynamic(id).position(place).collider(ColliderDesc::cuboid([0.5; 3]))
    });
    let (frames, is_asleep) = play(&Config::new(boxes.fold(floor, WorldDesc::body)), 300);
    assert!(is_asleep);
    let Frame { mirror, moved, .. } = frames[frames.len() - 1];
    let basis = format!("the pass takes {mirror:.2?}");
    Target::AtMost(0.0).report("bevy: transforms marked as changed, of 1,000 asleep", moved as f64, &basis);
}
