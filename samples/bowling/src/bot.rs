use lockstep3d::{Bot, PlayerId, Random, Step, View};

use crate::{Bowling, HEAD_PIN_DISTANCE, Piece, Roll};

/// Waits a moment at rest, then aims at the pins that stand, with an unsteady hand.
#[derive(Clone, Debug)]
pub struct Bowler {
    hand: Random,
    pauses: Random,
    next_roll: Option<Step>,
}

impl Bowler {
    /// The same seed plays the same game.
    pub fn new(seed: u64) -> Self {
        Self { hand: Random::new(seed), pauses: Random::new(!seed), next_roll: None }
    }

    /// Makes the same rolls, after other pauses.
    #[must_use]
    pub fn pauses(self, seed: u64) -> Self {
        Self { pauses: Random::new(seed), ..self }
    }

    fn aim(&mut self, view: &View<Bowling>) -> Roll {
        let pins = view.world.bodies().filter(|body| matches!(Piece::from_tag(body.tag), Some(Piece::Pin { .. })));
        let across: Vec<f64> = pins.map(|pin| pin.position.x).collect();
        let target = across.iter().sum::<f64>() / across.len().max(1) as f64 + self.hand.between(-0.16, 0.16);
        let start = self.hand.between(-0.3, 0.3);
        Roll {
            start: (start * 1000.0) as i16,
            line: ((target - start) / HEAD_PIN_DISTANCE * 10_000.0) as i16,
            speed: self.hand.between(650.0, 1000.0) as u16,
        }
    }
}

impl Bot<Bowling> for Bowler {
    fn act(&mut self, _: PlayerId, view: &View<Bowling>, inputs: &mut Vec<Roll>) {
        self.next_roll = match self.next_roll {
            _ if !view.takes_input => None,
            None => Some(view.step + (self.pauses.between(0.5, 2.0) * f64::from(view.rate.get())) as Step),
            Some(step) if view.step < step => Some(step),
            Some(_) => {
                inputs.push(self.aim(view));
                None
            }
        };
    }
}
