use std::fmt;
use std::sync::Arc;

use lockstep_physics_api::Rate;

use crate::Game;

/// What a game starts from. With its entries, this decides every bit.
#[non_exhaustive]
pub struct Config<G: Game> {
    /// The game's own setup.
    pub setup: Arc<G::Setup>,
    /// The seed of its random generator.
    pub seed: u64,
    /// Its steps in a second.
    pub rate: Rate,
}

impl<G: Game> Config<G> {
    /// Seed 0, at 60 steps a second.
    pub fn new(setup: G::Setup) -> Self {
        Self { setup: Arc::new(setup), seed: 0, rate: Rate::default() }
    }

    /// Sets the seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the rate.
    #[must_use]
    pub fn rate(self, rate: Rate) -> Self {
        Self { rate, ..self }
    }
}

// Derived, these would ask the same of the game's state.
impl<G: Game> Clone for Config<G> {
    fn clone(&self) -> Self {
        Self { setup: Arc::clone(&self.setup), ..*self }
    }
}

impl<G: Game> PartialEq for Config<G> {
    fn eq(&self, other: &Self) -> bool {
        (self.seed, self.rate, &self.setup) == (other.seed, other.rate, &other.setup)
    }
}

impl<G: Game> fmt::Debug for Config<G> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Config")
            .field("setup", &self.setup)
            .field("seed", &self.seed)
            .field("rate", &self.rate)
            .finish()
    }
}
