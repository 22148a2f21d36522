//! Chat, moderation and tickets, as a page has them. `js/src/types.ts` has the same types; change both together.

use lockstep_core::{Game, PlayerId};
use lockstep_net::{Listing, Lobby, LobbyError, Member, Peer};
use lockstep_physics_api::PhysicsBackend;
use serde::{Deserialize, Serialize};

/// What a page asks of its room.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum LobbyCall {
    Chat(String),
    Kick(Member),
    Lock(bool),
    List(Option<Listing>),
    Ticket(String),
}

impl LobbyCall {
    pub(super) fn make<G: Game, B: PhysicsBackend>(self, peer: &mut Peer<G, B>) -> Result<(), LobbyError> {
        match self {
            Self::Chat(text) => peer.send_chat(&text)?,
            Self::Kick(member) => peer.kick(member)?,
            Self::Lock(is_locked) => peer.set_locked(is_locked)?,
            Self::List(listing) => peer.set_listing(listing)?,
            Self::Ticket(ticket) => peer.set_ticket(&ticket),
        }
        Ok(())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct LobbyStatus {
    owner: Option<PlayerId>,
    may_moderate: bool,
    is_locked: bool,
    listing: Option<Listing>,
    has_authority: bool,
    is_vouched: bool,
}

impl From<Lobby> for LobbyStatus {
    fn from(Lobby { owner, may_moderate, is_locked, listing, has_authority, is_vouched, .. }: Lobby) -> Self {
        Self { owner, may_moderate, is_locked, listing, has_authority, is_vouched }
    }
}
