use std::hint::black_box;
use std::time::Duration;

use lockstep_bench::time;
use lockstep3d::prelude::*;
use lockstep3d::{Checksum, Entry, Prediction, RapierDet32};

use crate::Script;

type Pile = Simulation<SceneGame, RapierDet32>;

const FRAME: Duration = Duration::from_micros(16_667);

fn start(world: &WorldDesc) -> Pile {
    Pile::start(&Config::new(world.clone()), &Assets::new()).unwrap()
}

/// The entries of `step`, with the inputs of the first `known` players.
fn entries(script: Script, step: Step, known: usize) -> impl Iterator<Item = Entry<Command>> {
    let joins = (0..2).filter(move |_| step == 0).map(|player| Entry::join(PlayerId::new(player), []));
    let inputs = script.inputs(step).into_iter().zip(0..).take(known).filter(|(body, _)| *body != 0);
    let push = |body: u16| Command::impulse(u32::from(body), Script::PUSH.map(f64::from));
    joins.chain(inputs.map(move |(body, player)| Entry::input(PlayerId::new(player), push(body))))
}

/// One step a frame, with every input in time.
pub struct Plain(Pile, Script);

impl Plain {
    pub fn new(world: &WorldDesc, script: Script) -> Self {
        Self(start(world), script)
    }

    pub fn frame(&mut self) -> Duration {
        let entries: Vec<_> = entries(self.1, self.0.step(), 2).collect();
        time(|| _ = self.0.advance(&entries, &mut Vec::new()))
    }
}

/// What a peer does with its two worlds, with a turn at every step.
pub struct Predicting {
    confirmed: Pile,
    prediction: Prediction<SceneGame, RapierDet32>,
    script: Script,
    late: Step,
}

impl Predicting {
    pub fn new(world: &WorldDesc, script: Script, late: Step) -> Self {
        let confirmed = start(world);
        Self { prediction: Prediction::new(&confirmed), confirmed, script, late }
    }

    fn step(&self) -> Step {
        self.prediction.simulation().step()
    }

    fn confirm(&mut self) {
        if self.step() >= self.late {
            let (entries, mut notices) = (Vec::from_iter(entries(self.script, self.confirmed.step(), 2)), Vec::new());
            let stepped = self.confirmed.advance(&entries, &mut notices);
            black_box(stepped.check());
            self.prediction.confirm(&stepped);
        }
    }

    fn predict(&mut self, target: Step) {
        let mine = |step| entries(self.script, step, 1).map(move |entry| (step, entry));
        let guess: Vec<_> = (self.confirmed.step()..target).flat_map(mine).collect();
        self.prediction.predict(&self.confirmed, &guess, target, FRAME);
    }

    pub fn frame(&mut self) -> Duration {
        time(|| {
            self.confirm();
            self.predict(self.step() + 1);
        })
    }

    /// Plays on to the next wrong guess, and times the rollback alone.
    pub fn next_rollback(&mut self, expected_steps: Step) -> Duration {
        let (rollbacks, steps) = (self.rollbacks(), self.prediction.steps_run_again());
        while self.rollbacks() == rollbacks {
            self.predict(self.step() + 1);
            self.confirm();
        }
        let taken = time(|| self.predict(self.step()));
        assert_eq!(self.prediction.steps_run_again() - steps, expected_steps);
        taken
    }

    pub fn rollbacks(&self) -> u64 {
        self.prediction.rollbacks()
    }

    pub fn checksum(&self) -> Checksum {
        self.prediction.simulation().checksum()
    }
}
