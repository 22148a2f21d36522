use std::fmt;

use serde::{Deserialize, Serialize};

/// Names a player for one game. An id is never used again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PlayerId(u32);

impl PlayerId {
    /// The only player of a solo game or a scene.
    pub const FIRST: Self = Self(0);

    /// The player with this number.
    pub const fn new(number: u32) -> Self {
        Self(number)
    }

    /// Its number.
    pub const fn get(self) -> u32 {
        self.0
    }
}

impl fmt::Display for PlayerId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// One thing that a player does at a step.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry<I> {
    /// Who does it.
    pub player: PlayerId,
    /// What they do.
    pub action: Action<I>,
}

/// What an [`Entry`] does.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action<I> {
    /// Joins, with a payload such as a name.
    Join(Vec<u8>),
    /// Sends the game an input.
    Input(I),
    /// Leaves for good.
    Leave,
}

impl<I> Entry<I> {
    /// An [`Action::Join`].
    pub fn join(player: PlayerId, payload: impl Into<Vec<u8>>) -> Self {
        Self { player, action: Action::Join(payload.into()) }
    }

    /// An [`Action::Input`].
    pub fn input(player: PlayerId, input: I) -> Self {
        Self { player, action: Action::Input(input) }
    }

    /// An [`Action::Leave`].
    pub fn leave(player: PlayerId) -> Self {
        Self { player, action: Action::Leave }
    }
}
