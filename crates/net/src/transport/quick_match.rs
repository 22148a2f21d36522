//! A socket that is given a quick match's address goes on to the room that the relay chooses.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::Reason;
use crate::wire::{self, Down};

#[derive(Default)]
pub(super) enum QuickMatch {
    /// It dials the address that it was given.
    #[default]
    Unmatched,
    /// The room may yet turn out to be full or locked.
    Matched(String),
    Entered(String),
}

impl QuickMatch {
    pub(super) fn room(&self) -> Option<&str> {
        match self {
            Self::Unmatched => None,
            Self::Matched(room) | Self::Entered(room) => Some(room),
        }
    }

    /// Says whether this message sends the socket elsewhere. It is then not for the peer.
    pub(super) fn redirects(&mut self, message: &[u8], farewell: Option<&Reason>) -> bool {
        match (&mut *self, farewell) {
            (Self::Unmatched, Some(Reason::Matched(room))) => *self = Self::Matched(room.clone()),
            (Self::Matched(_), Some(Reason::RoomFull | Reason::Locked)) => *self = Self::Unmatched,
            // Its seat will not be kept for as long as it must wait.
            (Self::Matched(_), Some(Reason::AddressLimit)) => {
                *self = Self::Unmatched;
                return false;
            }
            (Self::Matched(room), _) if matches!(wire::decode(message), Ok(Down::Welcome(_))) => {
                *self = Self::Entered(std::mem::take(room));
                return false;
            }
            _ => return false,
        }
        true
    }
}

/// What comes before `/match` or `/match/PREFIX`, in an address with no query.
pub(super) fn relay_of(match_url: &str) -> Option<&str> {
    let (before, last) = match_url.trim_end_matches('/').rsplit_once('/')?;
    let has_host = |relay: &&str| !relay.ends_with('/');
    before.strip_suffix("/match").filter(has_host).or(Some(before).filter(has_host).filter(|_| last == "match"))
}

/// The address of `room` on the relay of `match_url`. It keeps the query, for the relay's admission hook.
pub(super) fn room_url(match_url: &str, room: &str) -> Option<String> {
    let (address, query) = match_url.split_at(match_url.find('?').unwrap_or(match_url.len()));
    let escaped = const { &NON_ALPHANUMERIC.remove(b'-').remove(b'_') };
    Some(format!("{}/rooms/{}{query}", relay_of(address)?, utf8_percent_encode(room, escaped)))
}

#[test]
fn the_room_is_beside_the_quick_match() {
    for (given, room) in [
        ("ws://relay/match", Some("ws://relay/rooms/a-%2F")),
        ("wss://relay/games/match/duel-/?seats=2", Some("wss://relay/games/rooms/a-%2F?seats=2")),
        ("ws://match/match/match", Some("ws://match/rooms/a-%2F")),
        ("ws://match/match", Some("ws://match/rooms/a-%2F")),
        ("ws://relay/rooms/a", None),
    ] {
        assert_eq!(room_url(given, "a-/").as_deref(), room);
    }
}
