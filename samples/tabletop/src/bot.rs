use lockstep3d::{Bot, PlayerId, Random, Step, View};

use crate::{Input, MAX_REACH, Piece, Tabletop};

const THROWS_AT_A_TOWER: u32 = 5;

/// Throws at a block every second or two, and rebuilds after five throws of its own.
#[derive(Clone, Debug)]
pub struct Thrower {
    random: Random,
    next_move: Option<Step>,
    throws: u32,
}

impl Thrower {
    /// The same seed plays the same game.
    pub fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), next_move: None, throws: 0 }
    }

    fn pause(&mut self, view: &View<Tabletop>) -> Step {
        (self.random.between(0.8, 2.4) * f64::from(view.rate.get())) as Step
    }

    fn choose(&mut self, view: &View<Tabletop>) -> Input {
        let blocks: Vec<_> =
            view.world.bodies().filter(|body| matches!(Piece::from_tag(body.tag), Some(Piece::Block { .. }))).collect();
        if blocks.is_empty() || self.throws == THROWS_AT_A_TOWER {
            self.throws = 0;
            return Input::Rebuild;
        }
        self.throws += 1;
        let block = blocks[self.random.below(blocks.len() as u64) as usize];
        let reach = f64::from(MAX_REACH);
        let target = block.position.to_array().map(|metres| (metres * 100.0).clamp(-reach, reach) as i16);
        Input::Throw { bearing: self.random.bits() as u8, target }
    }
}

impl Bot<Tabletop> for Thrower {
    fn act(&mut self, _: PlayerId, view: &View<Tabletop>, inputs: &mut Vec<Input>) {
        match self.next_move {
            Some(step) if view.step < step => return,
            Some(_) => inputs.push(self.choose(view)),
            None => {}
        }
        self.next_move = Some(view.step + self.pause(view));
    }
}
