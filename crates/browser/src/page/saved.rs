//! One player's game as a page keeps it in the browser's storage. Its JSON is a stored format, and is frozen.

use base64::prelude::{BASE64_STANDARD, Engine};
use lockstep_core::Game;
use lockstep_net::{Suspended, SuspendedError};
use serde::{Deserialize, Serialize};

/// Who plays at this page.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Seat {
    /// What it joins with.
    pub(super) player_name: String,
    pub(super) nickname: Option<String>,
    /// The seed of the bot that plays it.
    pub(super) bot: Option<u64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Saved {
    pub(super) seat: Seat,
    /// A suspended game, in base64.
    game: String,
}

impl Saved {
    pub(super) fn new<G: Game>(seat: Seat, game: &Suspended<G>) -> Result<Self, SuspendedError> {
        Ok(Self { seat, game: BASE64_STANDARD.encode(game.to_bytes()?) })
    }

    pub(super) fn suspended<G: Game>(&self) -> Result<Suspended<G>, SuspendedError> {
        Suspended::from_bytes(&BASE64_STANDARD.decode(&self.game).map_err(|_| SuspendedError::Damaged)?)
    }
}
