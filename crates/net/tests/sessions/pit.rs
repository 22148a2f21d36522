//! A small game for any backend, with held keys, spawns, restarts, scores and chance.

use std::collections::{BTreeMap, VecDeque};

use lockstep_core::*;
use lockstep_physics_api::*;
use serde::{Deserialize, Serialize};

/// A ball that is always there, away from the others.
pub const MARKER: u32 = 1;
const MAX_BALLS: usize = 6;

pub type Pit = PitGame<false>;
/// The same game, which lets go of the push of a player who is not there.
pub type WatchfulPit = PitGame<true>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PitGame<const HEARS_PRESENCE: bool> {
    /// Balls that lie about from the start.
    spare_balls: u32,
    balls: VecDeque<BodyId>,
    /// Each player's own ball, and the push that they hold on it.
    pub runners: BTreeMap<PlayerId, (BodyId, i8)>,
    pub score: u64,
    /// Makes its snapshot large.
    hoard: Vec<u64>,
}

/// A move, with who made it and its number among theirs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub who: u8,
    pub number: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Throw(i8),
    Hold(i8),
    Score,
    Rebuild,
    Hoard(u16),
}

impl From<Kind> for Move {
    fn from(kind: Kind) -> Self {
        Self { who: u8::MAX, number: 0, kind }
    }
}

fn ball(id: impl Into<BodyId>, position: [f64; 3]) -> BodyDesc {
    BodyDesc::dynamic(id)
        .position(position)
        .angular_damping(5.0)
        .collider(ColliderDesc::ball(0.5).report_collisions(true))
}

fn runner(player: PlayerId, id: BodyId) -> BodyDesc {
    ball(id, [0.0, 0.5, 10.0 + 2.0 * f64::from(player.get())])
}

impl<const HEARS_PRESENCE: bool> PitGame<HEARS_PRESENCE> {
    fn build(&mut self, cx: &mut Context<Self>) -> Result<(), PhysicsError> {
        let floor = BodyDesc::fixed(0).position([0.0, -0.5, 0.0]).collider(ColliderDesc::cuboid([900.0, 0.5, 900.0]));
        let spare = (0..self.spare_balls).map(|index| ball(2 + index, [1.1 * f64::from(index), 0.5, -20.0]));
        let runners = self.runners.iter().map(|(player, (id, _))| runner(*player, *id));
        self.balls.clear();
        let bodies = [floor, ball(MARKER, [0.0, 0.5, -10.0])].into_iter().chain(spare).chain(runners);
        cx.new_world(&WorldDesc::new().bodies(Vec::from_iter(bodies)))
    }
}

impl<const HEARS_PRESENCE: bool> Game for PitGame<HEARS_PRESENCE> {
    const ID: GameId = GameId::new("pit", 1);
    const HEARS_PRESENCE: bool = HEARS_PRESENCE;
    type Setup = u32;
    type Input = Move;
    type Outcome = u64;
    type Effect = BodyId;

    fn start(&spare_balls: &u32, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        let mut pit =
            Self { spare_balls, balls: VecDeque::new(), runners: BTreeMap::new(), score: 0, hoard: Vec::new() };
        pit.build(cx)?;
        Ok(pit)
    }

    fn input(&mut self, player: PlayerId, input: &Move, cx: &mut Context<Self>) -> Result<(), Refusal> {
        match input.kind {
            Kind::Throw(speed) => {
                let id = cx.fresh_body_id();
                cx.apply(ball(id, [0.0, 2.0, 0.0]).velocity([f64::from(speed) / 32.0, 0.0, 0.0]))?;
                cx.effect(id);
                self.balls.push_back(id);
                let is_crowded = self.balls.len() > MAX_BALLS;
                if let Some(oldest) = self.balls.pop_front_if(|_| is_crowded) {
                    cx.apply(Command::remove(oldest))?;
                }
            }
            Kind::Hold(push) => {
                let (id, held) = self.runners.get_mut(&player).unwrap();
                *held = push;
                cx.apply(Command::set_velocity(*id, [f64::from(push) / 32.0, 0.0, 0.0], Vec3::ZERO))?;
            }
            Kind::Score => {
                self.score += cx.random().below(100);
                cx.outcome(self.score);
            }
            Kind::Rebuild => self.build(cx)?,
            Kind::Hoard(count) => self.hoard = (0..count).map(|_| cx.random().bits()).collect(),
        }
        Ok(())
    }

    fn step(&mut self, _: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        for (id, push) in self.runners.values().filter(|(_, push)| *push != 0) {
            cx.apply(Command::impulse(*id, [f64::from(*push) / 4096.0, 0.0, 0.0]))?;
        }
        Ok(())
    }

    fn join(&mut self, player: PlayerId, _: &[u8], cx: &mut Context<Self>) -> Result<(), Refusal> {
        let id = cx.fresh_body_id();
        cx.apply(runner(player, id))?;
        self.runners.insert(player, (id, 0));
        Ok(())
    }

    fn presence(&mut self, player: PlayerId, presence: Presence, _: &mut Context<Self>) -> Result<(), Refusal> {
        if presence != Presence::Here {
            self.runners.get_mut(&player).unwrap().1 = 0;
        }
        Ok(())
    }

    fn leave(&mut self, player: PlayerId, cx: &mut Context<Self>) -> Result<(), Refusal> {
        cx.apply(Command::remove(self.runners.remove(&player).unwrap().0))?;
        Ok(())
    }
}

/// Moves at random, a few times a second, and numbers its moves.
pub struct Fidget {
    random: Random,
    who: u8,
    moves: u32,
}

impl Fidget {
    pub fn boxed<G: Game<Input = Move>>(who: usize, seed: u64) -> Option<Box<dyn Bot<G>>> {
        Some(Box::new(Self { random: Random::new(seed ^ (who as u64) << 32), who: who as u8, moves: 0 }))
    }
}

impl<G: Game<Input = Move>> Bot<G> for Fidget {
    fn act(&mut self, _: PlayerId, _: &View<G>, inputs: &mut Vec<Move>) {
        while self.random.chance(0.08) {
            let kind = match self.random.below(100) {
                0 => Kind::Rebuild,
                1..25 => Kind::Throw(self.random.bits() as i8),
                25..50 => Kind::Score,
                _ => Kind::Hold(self.random.bits() as i8),
            };
            inputs.push(Move { who: self.who, number: self.moves, kind });
            self.moves += 1;
        }
    }
}

/// Plays `record` again from step 0, and gives the record of that and its last check.
pub fn replay<G: Game, B: PhysicsBackend>(record: &Record<G>) -> (Record<G>, Check) {
    let simulation = Simulation::<G, B>::start(&record.config, &Assets::new()).unwrap();
    let mut again = Record::of(&simulation);
    let mut runner = Runner::new(simulation, record.timeline());
    runner.run_to(record.steps, |stepped| again.append(&stepped));
    (again, runner.simulation().check())
}

/// The numbers of one bot's moves, in the order in which they were applied.
pub fn moves_of<G: Game<Input = Move>>(record: &Record<G>, who: usize) -> Vec<u32> {
    let numbers = record.entries.iter().filter_map(|(_, entry)| match entry.action {
        Action::Input(input) if usize::from(input.who) == who => Some(input.number),
        _ => None,
    });
    numbers.collect()
}
