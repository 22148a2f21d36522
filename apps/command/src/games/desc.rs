use std::rc::Rc;

use lockstep3d::{Assets, Bot, Config, Game, PlayerId, Rate, Step, View};

use super::playable::Playable;

/// A game as a [`Cli`](crate::Cli) offers it.
#[must_use]
pub struct GameDesc<G: Game> {
    config: Config<G>,
    steps: Step,
    pub(super) assets: Rc<dyn Fn() -> Assets>,
    bot: Rc<dyn Fn(u64) -> Box<dyn Bot<G>>>,
}

/// The bot of a game that has none.
struct Idle;

impl<G: Game> Bot<G> for Idle {
    fn act(&mut self, _: PlayerId, _: &View<G>, _: &mut Vec<G::Input>) {}
}

impl<G: Game> GameDesc<G> {
    /// The command starts its own games from `setup`. A replay or a room brings its own.
    pub fn new(setup: G::Setup) -> Self {
        Self {
            config: Config::new(setup),
            steps: 3_600,
            assets: Rc::new(Assets::new),
            bot: Rc::new(|_| Box::new(Idle)),
        }
    }

    /// Sets the bot that plays for the command, which `make` makes from a seed. With none, its players do nothing.
    pub fn bot<T: Bot<G> + 'static>(self, make: impl Fn(u64) -> T + 'static) -> Self {
        Self { bot: Rc::new(move |seed| Box::new(make(seed))), ..self }
    }

    /// Supplies the assets that the game's world names. `load` is called only when they are needed.
    pub fn assets(self, load: impl Fn() -> Assets + 'static) -> Self {
        Self { assets: Rc::new(load), ..self }
    }

    /// Sets the steps in a second of the games that the command starts; 60 by default.
    pub fn rate(self, rate: Rate) -> Self {
        Self { config: self.config.rate(rate), ..self }
    }

    /// Sets how long they run unless `--steps` says; 3,600 steps by default.
    pub fn steps(self, steps: Step) -> Self {
        Self { steps, ..self }
    }

    pub(super) fn playable(&self, seed: u64) -> Playable<G> {
        let bot = Rc::clone(&self.bot);
        Playable {
            name: G::ID.name().to_owned(),
            config: self.config.clone().seed(seed),
            steps: self.steps,
            assets: (self.assets)(),
            files: Vec::new(),
            bots: Box::new(move |slot, _| bot(slot.seed)),
        }
    }
}
