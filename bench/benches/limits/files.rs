//! The limits of scene files and replays.

use lockstep3d::limits::{MAX_SCENE_BYTES, MAX_SCENE_INPUTS, MAX_STEPS};
use lockstep3d::prelude::*;
use lockstep3d::replay::limits::{CLAIM_BYTES, MAX_BYTES, MAX_DEPTH, MAX_ITEMS};
use lockstep3d::replay::{self, Referee};
use lockstep3d::{Check, Checksum, Entry, RapierDet32, Scene};
use serde::{Deserialize, Serialize};

use crate::{Cost, Limit, Outcome};

pub const LIMITS: &[Limit] = &[
    Limit {
        name: "bytes in a scene",
        most: MAX_SCENE_BYTES,
        usual: Some(1 << 20),
        words: "at most 64 MiB",
        attempt: |bytes, cost| read_scene(&padded(scene(1, bytes / 70), bytes), cost),
    },
    Limit {
        name: "inputs in a scene",
        most: MAX_SCENE_INPUTS,
        usual: Some(10_000),
        words: "the limit is 1000000",
        attempt: |inputs, cost| read_scene(&scene(1, inputs), cost),
    },
    Limit {
        name: "steps in a scene",
        most: MAX_STEPS as usize,
        usual: None,
        words: "the limit is 50000000",
        attempt: |steps, cost| read_scene(&scene(steps, 0), cost),
    },
    Limit {
        name: "bytes in a replay",
        most: MAX_BYTES,
        usual: Some(1 << 20),
        words: "134217728 bytes",
        attempt: |bytes, cost| {
            let file = padded(replay::to_json(&with_entries(bytes / 50))?, bytes);
            cost.of(|| Ok(replay::parse::<Nest>(&file).map(drop)?))
        },
    },
    Limit {
        name: "steps in a replay",
        most: MAX_STEPS as usize,
        usual: Some(216_000),
        words: "50000000 steps",
        attempt: |steps, cost| store_and_play(&lasting(steps), cost),
    },
    Limit {
        name: "entries in a replay",
        most: MAX_ITEMS,
        usual: Some(40_000),
        words: "4000000 entries",
        attempt: |count, cost| store_and_play(&with_entries(count), cost),
    },
    Limit {
        name: "checks in a replay",
        most: MAX_ITEMS,
        usual: Some(3_600),
        words: "4000000 checks",
        attempt: |count, cost| {
            let mut record = lasting(count);
            let check = |step| Check::new(step, Checksum::from_bits(step), Checksum::from_bits(step));
            record.checks = (1..=record.steps).map(check).collect();
            store_and_play(&record, cost)
        },
    },
    Limit {
        name: "outcomes in a replay",
        most: MAX_ITEMS,
        usual: Some(3_600),
        words: "4000000 outcomes",
        attempt: |count, cost| {
            let mut record = lasting(count);
            record.outcomes = (0..record.steps).map(|step| (step, 1)).collect();
            store_and_play(&record, cost)
        },
    },
    Limit {
        name: "levels of nesting",
        most: MAX_DEPTH as usize,
        usual: None,
        words: "128 levels",
        attempt: |levels, cost| {
            let mut record = lasting(1);
            record.config = Config::new((1..levels).fold(Nest::Empty, |inner, _| Nest::Around(Box::new(inner))));
            store_and_play(&record, cost)
        },
    },
    Limit {
        name: "bytes in a claim",
        most: CLAIM_BYTES,
        usual: None,
        words: "1048576 bytes",
        attempt: |bytes, cost| judge(&padded(replay::to_json(&with_entries(bytes / 50))?, bytes), cost),
    },
    Limit {
        name: "steps in a claim",
        most: BUDGET as usize,
        usual: Some(3_600),
        words: "36000 steps",
        attempt: |steps, cost| judge(&replay::to_link(&lasting(steps))?, cost),
    },
];

const BUDGET: Step = 36_000;

/// A game with no rules, whose setup may be of any depth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Nest {
    Empty,
    Around(Box<Nest>),
}

impl Game for Nest {
    const ID: GameId = GameId::new("nest", 1);
    type Setup = Self;
    type Input = u8;
    type Outcome = u8;
    type Effect = ();

    fn start(_: &Self, _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self::Empty)
    }

    fn input(&mut self, _: PlayerId, _: &u8, _: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(())
    }
}

fn scene(steps: usize, inputs: usize) -> String {
    let inputs =
        Vec::from_iter((0..inputs).map(|step| format!(r#"{{"step":{step},"input":{{"wake":{{"body":0}}}}}}"#)));
    format!(r#"{{"steps":{steps},"bodies":[{{"id":0}}],"inputs":[{}]}}"#, inputs.join(","))
}

fn padded(json: String, bytes: usize) -> String {
    let spaces = " ".repeat(bytes - json.len());
    json + &spaces
}

fn read_scene(file: &str, cost: &mut Cost) -> Outcome {
    cost.of(|| Ok(Scene::parse(file.as_bytes()).map(drop)?))
}

fn lasting(steps: usize) -> Record<Nest> {
    let mut record = Record::new(RapierDet32::identity().clone(), Config::new(Nest::Empty));
    record.steps = steps as Step;
    record
}

fn with_entries(count: usize) -> Record<Nest> {
    let mut record = lasting(count);
    record.entries = (0..record.steps).map(|step| (step, Entry::input(PlayerId::FIRST, step as u8))).collect();
    record.entries[0].1 = Entry::join(PlayerId::FIRST, []);
    record
}

/// Writing refuses what reading would, so this is where the far side of a limit shows.
fn store_and_play(record: &Record<Nest>, cost: &mut Cost) -> Outcome {
    cost.of(|| {
        let read = replay::parse::<Nest>(replay::to_bytes(record)?)?;
        assert_eq!(replay::verify::<_, RapierDet32>(&read, &Assets::new())?.steps, record.steps);
        Ok(())
    })
}

fn judge(claim: &str, cost: &mut Cost) -> Outcome {
    cost.of(|| Ok(Referee::<Nest>::new(&Config::new(Nest::Empty), BUDGET).judge::<RapierDet32>(claim).map(drop)?))
}
