//! A game with all that a record can hold: a seed, players, outcomes, restarts and an end.

use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;
use lockstep_replay::{Error, Verdict};
use serde::{Deserialize, Serialize};

pub type Run = Simulation<Drops, Marbles>;

/// Balls are dropped on a floor. Each first touch is an outcome.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Drops {
    pub touches: u32,
    pub notes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Act {
    Drop { height: f64 },
    Push { body: BodyId, impulse: Vec3 },
    Note,
    Clear,
    Stop,
}

fn ball(id: BodyId, position: [f64; 3]) -> BodyDesc {
    BodyDesc::dynamic(id).position(position).collider(ColliderDesc::ball(0.5).report_collisions(true))
}

fn floor(balls: u32) -> WorldDesc {
    let floor = BodyDesc::fixed(0).position([0.0, -1.0, 0.0]).collider(ColliderDesc::cuboid([500.0, 1.0, 500.0]));
    (1..=balls).fold(WorldDesc::new().body(floor), |world, id| world.body(ball(id.into(), [id.into(), 2.0, id.into()])))
}

impl Game for Drops {
    const ID: GameId = GameId::new("drops", 1);
    type Setup = u32;
    type Input = Act;
    type Outcome = (u32, f64);
    type Effect = ();

    fn start(balls: &u32, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(&floor(*balls))?;
        Ok(Self { touches: 0, notes: 0 })
    }

    fn input(&mut self, _: PlayerId, act: &Act, cx: &mut Context<Self>) -> Result<(), Refusal> {
        match *act {
            Act::Drop { height } => {
                let (id, x) = (cx.fresh_body_id(), cx.random().between(-40.0, -10.0));
                cx.apply(ball(id, [x, height, 0.0]))?;
            }
            Act::Push { body, impulse } => cx.apply(Command::impulse(body, impulse))?,
            Act::Note => self.notes += 1,
            Act::Clear => cx.new_world(&floor(2))?,
            Act::Stop => cx.finish(),
        }
        Ok(())
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        for event in events {
            if let EventKind::CollisionStarted { contact, .. } = event.kind {
                self.touches += 1;
                cx.outcome((self.touches, contact.impulse));
            }
        }
        Ok(())
    }
}

pub fn config() -> Config<Drops> {
    Config::new(3).seed(7)
}

pub fn push(body: u32, impulse: [f64; 3]) -> Act {
    Act::Push { body: body.into(), impulse: impulse.into() }
}

/// Plays `entries`, and shows each step to `observe`.
pub fn record_of(
    config: &Config<Drops>,
    entries: &[(Step, Entry<Act>)],
    steps: Step,
    mut observe: impl FnMut(&Record<Drops>, &Run),
) -> Record<Drops> {
    let run = Run::start(config, &Assets::new()).unwrap();
    let (mut record, mut timeline) = (Record::of(&run), entries.iter().cloned().collect::<Timeline<_>>());
    timeline.advance_frontier(steps);
    observe(&record, &run);
    Runner::new(run, timeline).run_to(steps, |stepped| {
        record.append(&stepped);
        observe(&record, stepped.simulation);
    });
    record
}

pub fn alone(inputs: impl IntoIterator<Item = (Step, Act)>) -> Vec<(Step, Entry<Act>)> {
    let inputs = inputs.into_iter().map(|(step, act)| (step, Entry::input(PlayerId::FIRST, act)));
    std::iter::once((0, Entry::join(PlayerId::FIRST, []))).chain(inputs).collect()
}

pub fn solo(inputs: impl IntoIterator<Item = (Step, Act)>, steps: Step) -> Record<Drops> {
    record_of(&config(), &alone(inputs), steps, |_, _| {})
}

/// 300 steps, with a drop at step 70 and a push at step 130.
pub fn short_game() -> Record<Drops> {
    solo([(70, Act::Drop { height: 4.0 }), (130, push(2, [1.0, 0.0, 0.0]))], 300)
}

/// Players who come and go, with entries in any order within a step. Some are refused.
pub fn random_entries(seed: u64, steps: Step) -> Vec<(Step, Entry<Act>)> {
    let (mut random, mut entries, mut step, mut players) = (Random::new(seed), alone([]), 0, 1);
    while step < steps {
        let player = PlayerId::new(random.below(players.into()) as u32);
        let entry = match random.below(16) {
            0 | 1 => {
                players += 1;
                let payloads: [&[u8]; 3] = [b"", "Zo\u{eb} \"</script>\n".as_bytes(), &[0xff, 0]];
                Entry::join(PlayerId::new(players - 1), payloads[random.below(3) as usize])
            }
            2 if player != PlayerId::FIRST => Entry::leave(player),
            3 => Entry::input(player, Act::Clear),
            4..=6 => Entry::input(player, Act::Drop { height: random.between(1.0, 5.0) }),
            _ => Entry::input(player, push(random.below(5) as u32, [random.between(-2.0, 2.0), 0.1 + 0.2, -0.0])),
        };
        entries.push((step, entry));
        step += random.below(2) * random.below(90);
    }
    entries
}

pub fn random_game(seed: u64, steps: Step) -> Record<Drops> {
    let config = config().seed(Random::new(seed).bits() >> (seed % 2 * 40));
    let mut record = record_of(&config, &random_entries(seed, steps), steps, |_, _| {});
    record.metadata.insert("title".into(), format!("game \u{1f3b3} {seed}"));
    record
}

pub fn verify(record: &Record<Drops>) -> Verdict {
    lockstep_replay::verify::<_, Marbles>(record, &Assets::new()).unwrap()
}

pub fn parse(source: impl AsRef<[u8]>) -> Result<Record<Drops>, Error> {
    lockstep_replay::parse(source)
}

/// `Debug` shows every bit of a float, where `==` takes -0.0 for 0.0.
#[track_caller]
pub fn assert_same(a: &Record<Drops>, b: &Record<Drops>) {
    assert_eq!(format!("{a:?}"), format!("{b:?}"));
}
