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

/// Whether a player who is in the game is there to play it.
// Stored in replays and saved games, and sent in turns: the order of its variants is frozen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Presence {
    /// Connected and watching.
    #[default]
    Here,
    /// Connected, with the game in a hidden tab or window.
    Hidden,
    /// Disconnected, with their place kept.
    Away,
}

impl fmt::Display for Presence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Here => "here",
            Self::Hidden => "hidden",
            Self::Away => "away",
        })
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
    /// Drops out, is hidden or returns. It is ignored, with no notice, if it changes nothing or the
    /// game does not [ask for it](crate::Game::HEARS_PRESENCE).
    Presence(Presence),
    /// Is known by this subject, from a verified ticket. It is ignored, with no notice, if the game
    /// does not [ask for it](crate::Game::HEARS_SUBJECTS).
    Subject(String),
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

    /// An [`Action::Presence`].
    pub fn presence(player: PlayerId, presence: Presence) -> Self {
        Self { player, action: Action::Presence(presence) }
    }

    /// An [`Action::Subject`].
    pub fn subject(player: PlayerId, subject: impl Into<String>) -> Self {
        Self { player, action: Action::Subject(subject.into()) }
    }
}
