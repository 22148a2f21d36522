//! What prediction costs, against plain steps and against GGRS with Rapier.
//!
//! [`yard`] has a large world in which little moves. Here, every contestant plays one session in a pile
//! that never sleeps. The local player pushes a body every third step. The other player's inputs arrive
//! [`LATE`] steps after they were due.

mod ours;
mod rival;
mod yard;

use std::time::Duration;

use criterion::Criterion;
use lockstep_bench::{Pairs, Target, time};
use lockstep3d::{Scene, Step, WorldDesc};

use ours::{Plain, Predicting};
use rival::{Players, Rival, Saving};

const LATE: Step = 8;
/// Frames before the timing starts, in which the pile settles and buffers grow.
const WARM_UP: Step = 16;
const SCENES: [&[u8]; 2] =
    [include_bytes!("../../../scenes/pile-100.json"), include_bytes!("../../../scenes/pile-1000.json")];

/// Who pushes which body at each step. Body 0 is the floor, and stands for no input.
#[derive(Clone, Copy)]
struct Script {
    bodies: u16,
    /// The steps, of each eight, in which the other player sends an input.
    remote_steps: &'static [Step],
}

impl Script {
    const PUSH: [f32; 3] = [0.125, 0.5, -0.125];

    fn inputs(self, step: Step) -> [u16; 2] {
        let body = |is_sent: bool, stride: Step| {
            if is_sent { 1 + (step * stride % Step::from(self.bodies)) as u16 } else { 0 }
        };
        [body(step.is_multiple_of(3), 7), body(self.remote_steps.contains(&(step % 8)), 13)]
    }
}

impl Players for Script {
    type Input = u16;
    const LATE: Step = LATE;

    fn input(self, player: usize, step: Step) -> u16 {
        self.inputs(step)[player]
    }

    fn pushes(_: usize, body: u16) -> impl Iterator<Item = (u32, [f32; 3])> {
        (body != 0).then_some((body.into(), Self::PUSH)).into_iter()
    }
}

fn frames(count: Step, mut frame: impl FnMut() -> Duration) -> Duration {
    (0..count).map(|_| frame()).sum()
}

fn main() {
    yard::run();
    let mut criterion = Criterion::default().configure_from_args();
    for scene in SCENES {
        let world = Scene::parse(scene).unwrap().world;
        let script = |remote_steps| Script { bodies: world.bodies.len() as u16 - 1, remote_steps };
        one_rollback(&mut criterion, &world, script(&[0]));
        // A round holds whole periods of the inputs, and of GGRS's sparse saves.
        let wrong = [Target::None, Target::AtMost(0.667), Target::AtMost(1.1), Target::None];
        compare(&mut criterion, &world, script(&[0, 1, 2, 4, 5, 6]), ("mostly wrong", 4), wrong);
        let right = [Target::AtMost(2.1), Target::None, Target::None, Target::None];
        compare(&mut criterion, &world, script(&[]), ("right", rival::SPARSE_PERIOD), right);
    }
}

/// The copy, eight steps run again, and the correction for drawing.
fn one_rollback(criterion: &mut Criterion, world: &WorldDesc, script: Script) {
    let (mut ours, mut plain) = (Predicting::new(world, script, LATE + 1), Plain::new(world, script));
    let name = format!("rollback of eight steps against eight plain steps, {} bodies", script.bodies);
    Pairs::bench(criterion, &name, || ours.next_rollback(LATE), || frames(LATE, || plain.frame()))
        .report(&name, Target::AtMost(1.2));
}

fn compare(
    criterion: &mut Criterion,
    world: &WorldDesc,
    script: Script,
    (guesses, round): (&str, Step),
    targets: [Target; 4],
) {
    let name = |baseline: &str| format!("frame with guesses {guesses} against {baseline}, {} bodies", script.bodies);
    let mut against = |name: &str, round: Step, target: Target, baseline: &mut dyn FnMut() -> Duration| {
        let mut ours = Predicting::new(world, script, LATE);
        frames(WARM_UP, || ours.frame() + baseline());
        Pairs::bench(criterion, name, || frames(round, || ours.frame()), || frames(round, &mut *baseline))
            .report(name, target);
        assert_eq!(ours.rollbacks() == 0, script.remote_steps.is_empty());
        ours.checksum()
    };
    let mut plain = Plain::new(world, script);
    against(&name("a plain step"), round, targets[0], &mut || plain.frame());
    if script.remote_steps.is_empty() {
        // Above, the plain world has the caches to itself for a round. In a game, drawing comes between its steps.
        let mut plain = Plain::new(world, script);
        against(&name("a plain step, frame by frame"), 1, targets[0], &mut || plain.frame());
    }
    let rivals = [
        (Saving::Serialised, "GGRS serialised"),
        (Saving::Sparse, "GGRS cloned, sparse"),
        (Saving::Cloned, "GGRS cloned"),
    ];
    for ((saving, label), target) in rivals.into_iter().zip(&targets[1..]) {
        let mut rival = Rival::new(world, script, saving);
        let checksum = against(&name(label), round, *target, &mut || {
            rival.remote_frame();
            time(|| rival.frame())
        });
        assert_eq!(rival.checksum(), checksum, "both must have predicted the same world, to the bit");
    }
}
