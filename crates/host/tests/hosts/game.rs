use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;
use serde::{Deserialize, Serialize};

/// Players kick one ball. An input is a number, which the game logs and emits as an effect.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kicks {
    /// Each kick's player and number.
    pub log: Vec<(u32, u8)>,
}

impl Game for Kicks {
    const ID: GameId = GameId::new("kicks", 1);
    type Setup = ();
    type Input = u8;
    type Outcome = ();
    type Effect = u8;

    fn start((): &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
        let floor = BodyDesc::fixed(0).collider(ColliderDesc::cuboid([900.0, 0.5, 900.0]));
        let ball = BodyDesc::dynamic(1).position([0.0, 1.0, 0.0]).collider(ColliderDesc::ball(0.5));
        cx.new_world(&WorldDesc::new().body(floor).body(ball))?;
        Ok(Self { log: Vec::new() })
    }

    fn input(&mut self, player: PlayerId, number: &u8, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.log.push((player.get(), *number));
        cx.effect(*number);
        Ok(cx.apply(Command::impulse(1, [1.0, 0.0, 0.0]))?)
    }
}

pub fn config() -> Config<Kicks> {
    Config::new(())
}

/// The numbers of the kicks among `notices`.
pub fn kicks<'a>(notices: impl IntoIterator<Item = &'a Notice<Kicks>>) -> Vec<u8> {
    let number = |notice: &Notice<Kicks>| match notice.kind {
        NoticeKind::Effect(number) => Some(number),
        _ => None,
    };
    notices.into_iter().filter_map(number).collect()
}

/// Stores `record` as a file and replays that from step 0. It must meet every check, the last at its end.
#[track_caller]
pub fn replayed(record: &Record<Kicks>) -> Kicks {
    let record = lockstep_replay::parse::<Kicks>(lockstep_replay::to_bytes(record).unwrap()).unwrap();
    assert_eq!(record.checks.last().map(|check| check.step), Some(record.steps));
    let mut playback = lockstep_replay::Playback::<Kicks, Marbles>::new(record.clone()).unwrap();
    playback.seek(record.steps).unwrap();
    assert!(playback.verdict().is_met(), "{:?}", playback.verdict());
    assert_eq!(playback.verdict().checks_met, record.checks.len());
    playback.simulation().game().clone()
}
