//! What players see of a room beside its game: who runs it, how it is listed, and its chat.

use std::collections::BTreeMap;
use std::fmt;

use lockstep_core::PlayerId;
use serde::{Deserialize, Serialize};

/// The most bytes in a chat message.
pub const MAX_CHAT_BYTES: usize = 512;
/// The most bytes in the keys and values of a listing's metadata, together.
pub const MAX_LISTING_METADATA_BYTES: usize = 512;

/// How a room appears in a relay's list. Only a listed room is found by quick match.
// Sent to the sequencer: its fields are frozen.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "UncheckedListing")]
pub struct Listing {
    seats: u32,
    metadata: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UncheckedListing {
    seats: u32,
    #[serde(default)]
    metadata: BTreeMap<String, String>,
}

impl TryFrom<UncheckedListing> for Listing {
    type Error = LobbyError;

    fn try_from(UncheckedListing { seats, metadata }: UncheckedListing) -> Result<Self, LobbyError> {
        let bytes: usize = metadata.iter().map(|(key, value)| key.len() + value.len()).sum();
        if bytes > MAX_LISTING_METADATA_BYTES {
            Err(LobbyError::MetadataTooLarge)
        } else {
            Ok(Self { seats, metadata })
        }
    }
}

impl Listing {
    /// A room for so many players, or for as many as its relay allows if that is fewer.
    pub fn new(seats: u32) -> Self {
        Self { seats, metadata: BTreeMap::new() }
    }

    /// Adds something to show in the list, such as a title or a map.
    ///
    /// # Errors
    ///
    /// It refuses metadata of more than [`MAX_LISTING_METADATA_BYTES`] in all.
    pub fn with(mut self, key: &str, value: &str) -> Result<Self, LobbyError> {
        self.metadata.insert(key.to_owned(), value.to_owned());
        UncheckedListing { seats: self.seats, metadata: self.metadata }.try_into()
    }

    /// The most players, which is at least one.
    pub fn seats(&self) -> u32 {
        self.seats.max(1)
    }

    pub(crate) fn set_seats(&mut self, seats: u32) {
        self.seats = seats;
    }

    /// What [`with`](Self::with) added. It is a stranger's text.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }
}

/// Someone in a room.
// Sent between peers and the sequencer: the order of its variants is frozen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Member {
    /// One who has a seat.
    Player(PlayerId),
    /// One who has none. The number lasts as long as their connection.
    Spectator(u32),
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Player(player) => write!(f, "player {player}"),
            Self::Spectator(number) => write!(f, "spectator {number}"),
        }
    }
}

/// A message that is not in the record, and that the rules never see.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "emote")]
pub struct ChatMessage {
    /// Who sent it, on the relay's word.
    pub from: Member,
    /// What they called themselves then.
    pub nickname: Option<String>,
    /// A stranger's text.
    pub text: String,
}

/// How a room is run, as its sequencer last said.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lobby {
    /// The player who has had a seat the longest. A room that an authority has created has none.
    pub owner: Option<PlayerId>,
    /// Whether this peer may kick, lock and list: it is the owner, an admin or an authority.
    pub may_moderate: bool,
    /// Whether newcomers are turned away.
    pub is_locked: bool,
    /// How it is listed, if it is.
    pub listing: Option<Listing>,
    /// Whether an authority is connected.
    pub has_authority: bool,
    /// Whether an authority created the room, so that its game will have a result.
    pub is_vouched: bool,
}

/// Why a chat message or a change to the lobby was not sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LobbyError {
    /// Unlike inputs, these do not wait for a connection.
    #[error("there is no connection to the room")]
    NotConnected,
    /// The relay is of the first release.
    #[error("this relay has no chat and no lobbies; it needs a later release of Lockstep")]
    Unsupported,
    /// See [`Lobby::may_moderate`].
    #[error("only the room's owner or an admin may do this")]
    NotAllowed,
    /// It is over [`MAX_CHAT_BYTES`].
    #[error("a chat message may have at most {MAX_CHAT_BYTES} bytes")]
    ChatTooLong,
    /// A peer may send two messages a second, and eight at once.
    #[error("too many chat messages; wait a moment")]
    ChatTooFast,
    /// It is over [`MAX_LISTING_METADATA_BYTES`].
    #[error("a listing's metadata may have at most {MAX_LISTING_METADATA_BYTES} bytes")]
    MetadataTooLarge,
}
