use std::marker::PhantomData;

use lockstep_core::{Config, Context, Data, Game, GameId, PlayerId, Refusal};
use lockstep_net::transport::secret;
use lockstep_net::{Peer, PeerSettings};
use lockstep_physics_api::testing::Marbles;
use serde::{Deserialize, Serialize};

/// More inputs than any test gives unless it means to finish the game.
pub const FINISH_AT: u64 = 250;

/// A game that only lists whose inputs landed, in order. Every `I` claims to be the same game.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tally<I = [u8; 4]> {
    pub landed: u64,
    order: u64,
    input: PhantomData<I>,
}

impl<I: Data> Game for Tally<I> {
    const ID: GameId = GameId::new("tally", 1);
    type Setup = ();
    type Input = I;
    type Outcome = ();
    type Effect = ();

    fn start((): &(), _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self { landed: 0, order: 0, input: PhantomData })
    }

    fn input(&mut self, player: PlayerId, _: &I, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.landed += 1;
        self.order = self.order.wrapping_mul(31).wrapping_add(cx.step() << 8 | u64::from(player.get()));
        if self.landed == FINISH_AT {
            cx.outcome(());
            cx.finish();
        }
        Ok(())
    }
}

pub fn peer<I: Data>(settings: PeerSettings) -> Peer<Tally<I>, Marbles> {
    Peer::new(&Config::new(()), settings, secret()).unwrap()
}
