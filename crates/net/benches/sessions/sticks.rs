//! The game that is measured, its bot, and rooms of it.

use std::time::Duration;

use lockstep_core::*;
use lockstep_net::*;
use lockstep_physics_api::{testing::Marbles, *};
use serde::{Deserialize, Serialize};

pub type Room = SimulatedSession<Sticks, Marbles>;

/// A hundred balls at rest, and the last stick that anyone moved.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sticks {
    stick: [u8; 4],
    /// Makes its snapshot large.
    ballast: Vec<u64>,
}

impl Game for Sticks {
    const ID: GameId = GameId::new("sticks", 1);
    /// Kilobytes of ballast.
    type Setup = u32;
    type Input = [u8; 4];
    type Outcome = ();
    type Effect = ();

    fn start(kilobytes: &u32, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        let ball = |id: u32| {
            BodyDesc::dynamic(id)
                .position([f64::from(id) * 1.37, 0.0, 0.0])
                .gravity_scale(0.0)
                .collider(ColliderDesc::ball(0.5))
        };
        cx.new_world(&WorldDesc::new().bodies(Vec::from_iter((0..100).map(ball))))?;
        Ok(Self { stick: [0; 4], ballast: (0..kilobytes * 125).map(|_| cx.random().bits()).collect() })
    }

    fn input(&mut self, _: PlayerId, stick: &[u8; 4], _: &mut Context<Self>) -> Result<(), Refusal> {
        self.stick = *stick;
        Ok(())
    }
}

/// Moves its stick with this chance in each step, those of a long frame included.
pub struct Thumb {
    random: Random,
    chance: f64,
    last_step: Option<Step>,
}

impl Thumb {
    pub fn new(seed: u64, chance: f64) -> Self {
        Self { random: Random::new(seed), chance, last_step: None }
    }
}

impl Bot<Sticks> for Thumb {
    fn act(&mut self, _: PlayerId, view: &View<Sticks>, inputs: &mut Vec<[u8; 4]>) {
        for _ in self.last_step.replace(view.step).unwrap_or(view.step)..view.step {
            if self.random.chance(self.chance) {
                inputs.push((self.random.bits() as u32).to_le_bytes());
            }
        }
    }
}

pub fn link(round_trip_ms: u64) -> LinkModel {
    LinkModel::new().latency(Duration::from_millis(round_trip_ms) / 2)
}

pub fn room(peers: usize, link: LinkModel, chance: f64, seed: u64) -> Room {
    room_with_ballast(0, peers, link, chance, seed)
}

pub fn room_with_ballast(kilobytes: u32, peers: usize, link: LinkModel, chance: f64, seed: u64) -> Room {
    let mut room = Room::new(&Config::new(kilobytes), RoomSettings::new(), seed);
    for peer in 0..peers {
        room.add_peer(PeerSettings::new(), link).expect("the game starts");
        room.set_bot(peer, Some(Box::new(Thumb::new(seed << 8 | peer as u64, chance))));
    }
    room.run_for(Duration::from_secs(3));
    room
}
