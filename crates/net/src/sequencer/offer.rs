//! Makes a room from a peer's offer.

use std::time::Duration;

use super::admission::RoomSettings;
use super::connection::Connection;
use super::room::Room;
use crate::Reason;
use crate::abilities::Abilities;
use crate::chain::{Chain, Window};
use crate::wire::{self, Digest, Offer};

/// The room, and whether its game is under way. A new game gets its id from `entropy`, which then moves on.
pub(super) fn room_from(
    offer: Option<&[u8]>,
    creator: &Connection,
    now: Duration,
    entropy: &mut Digest,
    settings: &RoomSettings,
) -> Result<(Room, bool), Reason> {
    let limits = settings.room_limits();
    let too_large = || Reason::too_large("a compressed setup", limits.setup_bytes);
    let Offer { mut config, setup, recent } = wire::decode(offer.ok_or_else(too_large)?)?;
    if setup.len() > limits.setup_bytes {
        return Err(too_large());
    }
    let (hello, caller) = (creator.hello().ok_or(Reason::Malformed)?, creator.caller());
    if setup.is_empty() || config.build.admits(&hello.build).is_err() {
        return Err(Reason::Malformed);
    }
    if !Abilities::ALL.contains(config.needs()) {
        return Err(Reason::needs_newer("relay"));
    }
    let is_under_way = recent.is_some();
    let window = match recent {
        Some(recent) => Window::from_recent(recent, limits.message_bytes)?,
        None => {
            *entropy = wire::digest(entropy);
            config.room = blake3::derive_key("lockstep room id", entropy);
            Window::new(Chain::first(&config))
        }
    };
    if window.head().seats.len() > 2 * limits.peers as usize {
        return Err(Reason::RoomFull);
    }
    let room = Room::new(now, config, setup.into(), window, caller, settings);
    room.screen(hello, caller)?;
    Ok((room, is_under_way))
}
