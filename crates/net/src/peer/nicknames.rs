//! What the players call themselves: this peer's own nickname, and those that the room has passed on.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::Reason;
use crate::chain::Chain;
use crate::timeouts::NICKNAME_INTERVAL;

/// The most bytes in a nickname.
pub const MAX_NICKNAME_BYTES: usize = 256;
/// Twice the seats that any room has, as those that are leaving are listed beside those that join.
const MAX_KEPT: usize = 1_024;

/// A nickname has more than [`MAX_NICKNAME_BYTES`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a nickname may have at most {MAX_NICKNAME_BYTES} bytes")]
#[non_exhaustive]
pub struct NicknameTooLong;

#[derive(Default)]
pub(super) struct Nicknames {
    own: Option<String>,
    /// Whether the sequencer of this connection has `own`.
    is_sent: bool,
    next_send_at: Duration,
    others: BTreeMap<u32, String>,
}

impl Nicknames {
    pub(super) fn own(&self) -> Option<&str> {
        self.own.as_deref()
    }

    pub(super) fn of(&self, player: u32) -> Option<&str> {
        self.others.get(&player).map(String::as_str)
    }

    pub(super) fn set_own(&mut self, text: &str) -> Result<(), NicknameTooLong> {
        if text.len() > MAX_NICKNAME_BYTES {
            return Err(NicknameTooLong);
        }
        self.is_sent &= self.own() == Some(text);
        self.own = Some(text.to_owned());
        Ok(())
    }

    /// Its own nickname, if it is time to send it.
    pub(super) fn poll_send(&mut self, now: Duration) -> Option<&str> {
        let own = self.own.as_deref().filter(|_| !self.is_sent && now >= self.next_send_at)?;
        self.is_sent = true;
        self.next_send_at = now + NICKNAME_INTERVAL;
        Some(own)
    }

    /// Ids from `first_free_id` on may now go to other people. The sequencer sends all that it knows again.
    pub(super) fn on_welcome(&mut self, first_free_id: u32) {
        self.is_sent = false;
        self.others.split_off(&first_free_id);
    }

    pub(super) fn on_nickname(&mut self, player: u32, text: &str, chain: &Chain) -> Result<(), Reason> {
        if text.len() > MAX_NICKNAME_BYTES {
            return Err(Reason::Malformed);
        }
        // A nickname may arrive before the turn in which its player joins.
        self.others.retain(|other, _| *other >= chain.next_player || chain.seats.contains_key(other));
        if self.others.len() < MAX_KEPT {
            self.others.insert(player, text.to_owned());
        }
        Ok(())
    }
}
