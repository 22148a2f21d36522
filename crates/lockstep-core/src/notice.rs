use std::fmt;

use lockstep_physics_api::EventKind;

use crate::{Game, PlayerId, Presence, Refusal, Step};

/// Something that a game reports to its host.
#[non_exhaustive]
#[doc(alias = "event")]
pub struct Notice<G: Game> {
    /// The run that it happened in.
    pub run: u32,
    /// The step at which it happened. For physics, this is the step that the world arrived at.
    pub step: Step,
    /// What happened.
    pub kind: NoticeKind<G::Outcome, G::Effect>,
}

/// What a [`Notice`] says, with the game's types of outcome and effect.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum NoticeKind<O, E> {
    /// An event of the physics.
    Physics(EventKind),
    /// The game emitted an outcome.
    Outcome(O),
    /// The game emitted an effect.
    Effect(E),
    /// This player's entry was refused. It stays in the record, unless it [cannot be stored](Refusal::NotStorable).
    Refused(PlayerId, Refusal),
    /// [`Game::step`], or a hook such as [`Game::join`], returned this error, and what it had done
    /// stands. Or the game's state or an outcome [cannot be stored](Refusal::NotStorable).
    Failed(Refusal),
    /// This player joined.
    Joined(PlayerId),
    /// This player left, or the rules turned them away after they had joined.
    Left(PlayerId),
    /// The game made a new world, under the notice's run.
    Restarted,
    /// The game finished.
    Finished,
    /// This player's presence changed, in a game that [asks for it](Game::HEARS_PRESENCE).
    Presence(PlayerId, Presence),
}

// Derived, these would ask the same of the game's state.
impl<G: Game> Clone for Notice<G> {
    fn clone(&self) -> Self {
        Self { kind: self.kind.clone(), ..*self }
    }
}

impl<G: Game> PartialEq for Notice<G> {
    fn eq(&self, other: &Self) -> bool {
        (self.run, self.step, &self.kind) == (other.run, other.step, &other.kind)
    }
}

impl<G: Game> fmt::Debug for Notice<G> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "run {}, step {}: {:?}", self.run, self.step, self.kind)
    }
}
