//! The game that `docs/tutorial.md` builds: one hole of golf, played, replayed and judged.

use std::error::Error;

use lockstep3d::prelude::*;
use lockstep3d::replay::{self, Playback, Referee};
use serde::{Deserialize, Serialize};

const GREEN: BodyId = BodyId::new(0);
const HOLE: BodyId = BodyId::new(1);
const BALL: BodyId = BodyId::new(2);

fn course(metres: f64) -> WorldDesc {
    let green = ColliderDesc::cuboid([100.0, 0.5, 100.0]);
    let hole = ColliderDesc::ball(0.1).sensor(true);
    let ball = ColliderDesc::ball(0.1);
    WorldDesc::new()
        .edition(2)
        .body(BodyDesc::fixed(GREEN).position([0.0, -0.5, 0.0]).collider(green))
        .body(BodyDesc::fixed(HOLE).position([metres, 0.1, 0.0]).collider(hole))
        .body(BodyDesc::dynamic(BALL).position([0.0, 0.1, 0.0]).collider(ball).linear_damping(1.0))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Putt {
    degrees: i16,
    /// Centimetres a second.
    speed: u16,
}

#[derive(Clone, Serialize, Deserialize)]
struct Golf {
    strokes: u32,
}

impl Game for Golf {
    const ID: GameId = GameId::new("golf", 1);
    const INPUTS_AT_REST: bool = true;
    type Setup = u8; // metres to the hole
    type Input = Putt;
    type Outcome = u32; // strokes taken
    type Effect = ();

    fn start(metres: &u8, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(&course(f64::from(*metres)))?;
        Ok(Self { strokes: 0 })
    }

    fn input(&mut self, _: PlayerId, putt: &Putt, cx: &mut Context<Self>) -> Result<(), Refusal> {
        if putt.speed > 800 {
            return Err(Refusal::new("that is no putt"));
        }
        let angle = f64::from(putt.degrees).to_radians();
        let direction = Vec3::new(math::cos(angle), 0.0, math::sin(angle));
        cx.apply(Command::set_velocity(BALL, direction * f64::from(putt.speed) / 100.0, Vec3::ZERO))?;
        self.strokes += 1;
        Ok(())
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        let is_holed =
            |event: &Event| matches!(event.kind, EventKind::SensorEntered { other, .. } if other.body == BALL);
        if events.iter().any(is_holed) {
            cx.outcome(self.strokes);
            cx.finish();
        }
        Ok(())
    }
}

fn play() -> Result<Record<Golf>, Refusal> {
    let mut solo = Solo::<Golf, RapierDet32>::new(&Config::new(5))?;
    for putt in [Putt { degrees: 0, speed: 300 }, Putt { degrees: 0, speed: 400 }] {
        while !solo.simulation().takes_input() {
            solo.advance(1);
        }
        solo.input(putt);
        solo.advance(240);
    }
    println!("{} strokes", solo.view().game.strokes);
    Ok(solo.closed_record())
}

fn main() -> Result<(), Box<dyn Error>> {
    let link = replay::to_link(&play()?)?;
    println!("https://example.com/golf{link}");

    let record = replay::parse::<Golf>(&link)?;
    let verdict = replay::verify::<Golf, RapierDet32>(&record, &Assets::new())?;
    println!("{verdict}");

    let mut playback = Playback::<Golf, RapierDet32>::new(record)?;
    playback.seek(120)?;
    println!("at step 120: {:?}", playback.simulation().world().body(BALL).map(|ball| ball.position));

    let ruling = Referee::<Golf>::new(&Config::new(5), 36_000).judge::<RapierDet32>(&link)?;
    println!("finished: {}, in {} strokes", ruling.finished, ruling.game.strokes);
    Ok(())
}

#[test]
fn golf_is_deterministic() {
    let record = play().unwrap();
    SyncTest::of_record(&record).run::<RapierDet32>(record.steps).unwrap();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_putt_is_holed_and_a_referee_agrees() {
        let link = replay::to_link(&play().unwrap()).unwrap();
        let ruling = Referee::<Golf>::new(&Config::new(5), 36_000).judge::<RapierDet32>(&link).unwrap();
        assert!(ruling.finished && ruling.verdict.is_met());
        assert!(matches!(ruling.outcomes[..], [(_, 2)]), "{:?}", ruling.outcomes);
        main().unwrap();
    }

    #[test]
    fn the_tutorial_shows_this_code_and_all_of_it() {
        let lines = |text: &'static str| text.lines().map(str::trim).filter(|line| !line.is_empty());
        let blocks = include_str!("../../../docs/tutorial.md").split("```rust").skip(1);
        let shown: Vec<_> = blocks.flat_map(|block| lines(block).take_while(|line| *line != "```")).collect();
        let compiled: Vec<_> =
            lines(include_str!("main.rs")).skip(1).take_while(|line| *line != "#[cfg(test)]").collect();
        assert_eq!(shown, compiled);
    }
}
