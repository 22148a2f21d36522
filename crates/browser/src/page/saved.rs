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
    /// The same, of a game that its room did not go on with.
    displaced: Option<String>,
}

impl Saved {
    pub(super) fn new<G: Game>(
        seat: Seat,
        game: &Suspended<G>,
        displaced: Option<&Suspended<G>>,
    ) -> Result<Self, SuspendedError> {
        Ok(Self { seat, game: encode(game)?, displaced: displaced.map(encode).transpose()? })
    }

    pub(super) fn game<G: Game>(&self) -> Result<Suspended<G>, SuspendedError> {
        decode(&self.game)
    }

    pub(super) fn displaced<G: Game>(&self) -> Result<Option<Suspended<G>>, SuspendedError> {
        self.displaced.as_deref().map(decode).transpose()
    }
}

fn encode<G: Game>(game: &Suspended<G>) -> Result<String, SuspendedError> {
    Ok(BASE64_STANDARD.encode(game.to_bytes()?))
}

fn decode<G: Game>(text: &str) -> Result<Suspended<G>, SuspendedError> {
    Suspended::from_bytes(&BASE64_STANDARD.decode(text).map_err(|_| SuspendedError::Damaged)?)
}
