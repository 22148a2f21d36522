use lockstep_physics_api::{Rate, WorldView};

use crate::{Game, PlayerId, Step};

/// What a player can see of a game, whichever backend it is on.
#[non_exhaustive]
pub struct View<'a, G> {
    /// The game's step.
    pub step: Step,
    /// Its steps in a second.
    pub rate: Rate,
    /// The game's state.
    pub game: &'a G,
    /// Its world.
    pub world: &'a dyn WorldView,
    /// Whether an input that was applied now would reach the rules.
    pub takes_input: bool,
}

/// Plays a game in place of a person, for tests, demos and load.
pub trait Bot<G: Game>: Send {
    /// Appends what `me` does now. The host calls it at most once for a step, and may skip steps.
    /// In a session, an input is applied some steps after it is sent.
    fn act(&mut self, me: PlayerId, view: &View<G>, inputs: &mut Vec<G::Input>);
}
