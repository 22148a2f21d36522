//! All that needs a game's types. A game is chosen as the program runs, so each is compiled for every task here.

use lockstep3d::{Game, PhysicsBackend};

use super::Playable;
use crate::failure::Outcome;
use crate::{online, replays, run, sessions, view};

/// Something to do with whichever game the user named.
pub enum GameTask<'a> {
    Run(run::Run<'a>),
    View(view::ViewGame<'a>),
    Simulate(sessions::Simulate<'a>),
    Demo(sessions::Demo<'a>),
    Join(Box<online::Join<'a>>),
    Authority(online::Serve<'a>),
}

/// Something to do with the rules that a replay or a stored room names.
pub enum RulesTask<'a> {
    Verify(replays::Verify<'a>),
    Inspect(replays::Look<'a>),
    Diff(replays::Compare<'a>),
    Convert(replays::Recode<'a>),
    Ghost(replays::Cut<'a>),
    View(view::ViewReplays<'a>),
    Export(online::Export<'a>),
}

impl GameTask<'_> {
    pub(super) fn run<G: Game, B: PhysicsBackend>(self, game: Playable<G>) -> Outcome {
        match self {
            Self::Run(task) => task.run::<G, B>(game),
            Self::View(task) => task.run::<G, B>(game),
            Self::Simulate(task) => task.run::<G, B>(game),
            Self::Demo(task) => task.run::<G, B>(game),
            Self::Join(task) => task.run::<G, B>(game),
            Self::Authority(task) => task.run::<G, B>(game),
        }
    }
}

impl RulesTask<'_> {
    pub(super) fn run<G: Game, B: PhysicsBackend>(self) -> Outcome {
        match self {
            Self::Verify(task) => task.run::<G, B>(),
            Self::Inspect(task) => task.run::<G, B>(),
            Self::Diff(task) => task.run::<G, B>(),
            Self::Convert(task) => task.run::<G>(),
            Self::Ghost(task) => task.run::<G, B>(),
            Self::View(task) => task.run::<G, B>(),
            Self::Export(task) => task.run::<G, B>(),
        }
    }
}
