use lockstep_net::{JoinBy, Listing, PeerSettings, Role};
use lockstep_physics_api::Rate;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Error;
use super::saved::Saved;

/// How a page starts a game. It is the `Options` of the TypeScript package, as JSON.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Options {
    pub(super) setup: Box<RawValue>,
    #[serde(default)]
    pub(super) seed: u64,
    #[serde(default)]
    pub(super) rate: Rate,
    pub(super) bot: Option<u64>,
    #[serde(default)]
    player_name: String,
    pub(super) room: Option<RoomOptions>,
    /// A game to carry on, in place of a new one.
    pub(super) saved: Option<Saved>,
}

/// How a page starts a replay.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct WatchOptions {
    /// By default a link has one, and a file does not.
    pub(super) budget: Option<bool>,
}

impl WatchOptions {
    pub(crate) fn parse(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json).map_err(Error::json("options"))
    }
}

/// Where a shared game is, and how to join it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct RoomOptions {
    /// Its address on a relay.
    pub(crate) url: Option<String>,
    /// Its name among the tabs of this browser.
    pub(crate) channel: Option<String>,
    pub(crate) player_name: String,
    password: Option<String>,
    ticket: Option<String>,
    listing: Option<Listing>,
    spectate: bool,
    trust_lone_snapshots: bool,
    prediction: bool,
    max_lead: Option<u32>,
    rollback_budget: Option<u32>,
    partial_rollback: bool,
    turn_steps: Option<u32>,
}

impl Options {
    /// Reads them. An unknown field is an error.
    pub(crate) fn parse(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json).map_err(Error::json("options"))
    }

    pub(super) fn player_name(&self) -> &str {
        let in_room = self.room.as_ref().map(|room| &room.player_name);
        in_room.filter(|name| !name.is_empty()).unwrap_or(&self.player_name)
    }
}

impl RoomOptions {
    pub(crate) fn settings(&self, player_name: &str) -> PeerSettings {
        let mut settings = PeerSettings::new()
            .payload(player_name)
            .role(if self.spectate { Role::Spectator } else { Role::Player })
            .join_by(if self.trust_lone_snapshots { JoinBy::AnySnapshot } else { JoinBy::Snapshot })
            .prediction(self.prediction)
            .partial_rollback(self.partial_rollback);
        if let Some(steps) = self.max_lead {
            settings = settings.max_lead(steps);
        }
        if let Some(steps) = self.rollback_budget {
            settings = settings.rollback_budget(steps);
        }
        if let Some(password) = self.ticket.as_ref().or(self.password.as_ref()) {
            settings = settings.password(password);
        }
        if let Some(listing) = &self.listing {
            settings = settings.listing(listing.clone());
        }
        if let Some(steps) = self.turn_steps {
            settings = settings.turn_steps(steps);
        }
        settings
    }
}
