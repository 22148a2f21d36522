//! A small game, and a host for it.

use std::time::Duration;

use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;
use serde::{Deserialize, Serialize};

pub const FRAME: Duration = Duration::from_nanos(16_666_667);
pub const ME: PlayerId = PlayerId::new(0);
pub const OTHER: PlayerId = PlayerId::new(1);
/// Pushed along x at speed 6, it meets `TARGET` after half a second.
pub const PUCK: BodyId = BodyId::new(1);
pub const TARGET: BodyId = BodyId::new(2);
pub const BYSTANDER: BodyId = BodyId::new(3);

/// Weightless balls. Each collision makes a sound and scores a point.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rink {
    pub hits: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Move {
    Push(BodyId, [f64; 3]),
    Place(BodyId, [f64; 3]),
    Spawn([f64; 3]),
    Restart,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clack {
    pub loudness: f64,
}

fn ball(id: BodyId, position: [f64; 3]) -> BodyDesc {
    BodyDesc::dynamic(id)
        .position(position)
        .mass(1.0)
        .collider(ColliderDesc::ball(0.5).restitution(1.0).report_collisions(true))
}

fn world() -> WorldDesc {
    let balls = [ball(PUCK, [0.0; 3]), ball(TARGET, [4.0, 0.0, 0.0]), ball(BYSTANDER, [0.0, 0.0, 20.0])];
    WorldDesc::new().gravity(Vec3::ZERO).bodies(balls)
}

impl Game for Rink {
    const ID: GameId = GameId::new("rink", 1);
    type Setup = ();
    type Input = Move;
    type Outcome = u32;
    type Effect = Clack;

    fn start((): &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(&world())?;
        Ok(Self { hits: 0 })
    }

    fn input(&mut self, _: PlayerId, input: &Move, cx: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(match *input {
            Move::Push(body, impulse) => cx.apply(Command::impulse(body, impulse)),
            Move::Place(body, position) => cx.apply(Command::teleport(body, position)),
            Move::Spawn(position) => {
                let id = cx.fresh_body_id();
                cx.apply(ball(id, position))
            }
            Move::Restart => cx.new_world(&world()),
        }?)
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        for event in events {
            if let EventKind::CollisionStarted { contact, .. } = event.kind {
                self.hits += 1;
                cx.effect(Clack { loudness: contact.impulse });
                cx.outcome(self.hits);
            }
        }
        Ok(())
    }
}

pub type Schedule = Vec<(Step, Entry<Move>)>;

pub struct Host {
    pub confirmed: Simulation<Rink, Marbles>,
    pub prediction: Prediction<Rink, Marbles>,
    /// What really lands, and what the prediction is told will.
    pub truth: Schedule,
    pub guess: Schedule,
    pub confirmed_notices: Vec<Notice<Rink>>,
    pub forecasts: Vec<Forecast<Rink>>,
}

fn insert(schedule: &mut Schedule, step: Step, entry: Entry<Move>) {
    schedule.push((step, entry));
    schedule.sort_by_key(|(step, entry)| (*step, entry.player));
}

impl Host {
    /// Both players have joined, and the game is at step 1.
    pub fn new() -> Self {
        let mut confirmed = Simulation::start(&Config::new(()), &Assets::new()).unwrap();
        confirmed.advance(&[Entry::join(ME, []), Entry::join(OTHER, [])], &mut Vec::new());
        let (truth, guess, confirmed_notices, forecasts) = Default::default();
        Self { prediction: Prediction::new(&confirmed), confirmed, truth, guess, confirmed_notices, forecasts }
    }

    /// An input of ours, which lands at the step that it was predicted at.
    pub fn mine(&mut self, step: Step, input: Move) {
        self.mine_late(step, step, input);
    }

    pub fn mine_late(&mut self, predicted: Step, lands: Step, input: Move) {
        insert(&mut self.guess, predicted, Entry::input(ME, input.clone()));
        insert(&mut self.truth, lands, Entry::input(ME, input));
    }

    /// The other player's, which is not known until it is confirmed.
    pub fn theirs(&mut self, step: Step, input: Move) {
        insert(&mut self.truth, step, Entry::input(OTHER, input));
    }

    pub fn frame(&mut self, frontier: Step, target: Step) {
        for step in self.confirmed.step()..frontier {
            let entries = entries_at(&self.truth, step);
            self.prediction.confirm(&self.confirmed.advance(&entries, &mut self.confirmed_notices));
        }
        self.forecasts.extend_from_slice(self.prediction.predict(&self.confirmed, &self.guess, target, FRAME));
    }

    /// A frame for each step up to `frontier`, with the prediction `lead` steps ahead.
    pub fn play_to(&mut self, frontier: Step, lead: Step) {
        (self.confirmed.step() + 1..=frontier).for_each(|step| self.frame(step, step + lead));
    }

    /// The confirmed game run ahead on the guesses, with no [`Prediction`].
    pub fn expected(&self) -> Check {
        let mut ahead = self.confirmed.clone();
        for step in ahead.step()..self.prediction.simulation().step() {
            ahead.advance(&entries_at(&self.guess, step), &mut Vec::new());
        }
        ahead.check()
    }

    pub fn predicted(&self, body: BodyId) -> Vec3 {
        self.prediction.simulation().world().body(body).unwrap().position
    }

    pub fn drawn(&self, body: BodyId) -> Vec3 {
        self.prediction.drawn_bodies(1.0).find(|drawn| drawn.id == body).unwrap().position
    }
}

fn entries_at(schedule: &Schedule, step: Step) -> Vec<Entry<Move>> {
    schedule.iter().filter(|(at, _)| *at == step).map(|(_, entry)| entry.clone()).collect()
}
