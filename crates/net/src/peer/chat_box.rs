//! The chat that a peer sends, and that which waits for its host.

use std::collections::VecDeque;
use std::time::Duration;

use super::connection::Connection;
use super::lobby_view::require_lobby;
use crate::time::TokenBucket;
use crate::timeouts::{CHAT_BURST, CHAT_INTERVAL};
use crate::wire::{LobbyRequest, Up};
use crate::{ChatMessage, LobbyError, MAX_CHAT_BYTES, Member};

/// Past this, the oldest go. They are kept apart from the session's events, so that they push none of those out.
const MAX_UNREAD: usize = 128;

#[derive(Default)]
pub(super) struct ChatBox {
    unread: VecDeque<ChatMessage>,
    limit: TokenBucket,
}

impl ChatBox {
    pub(super) fn send(&mut self, now: Duration, text: &str, connection: &mut Connection) -> Result<(), LobbyError> {
        if text.len() > MAX_CHAT_BYTES {
            return Err(LobbyError::ChatTooLong);
        }
        require_lobby(connection)?;
        if !self.limit.spend(now, CHAT_INTERVAL, CHAT_BURST) {
            return Err(LobbyError::ChatTooFast);
        }
        connection.send(&Up::Lobby(LobbyRequest::Chat(text)));
        Ok(())
    }

    pub(super) fn on_message(&mut self, from: Member, nickname: Option<&str>, text: &str) {
        if self.unread.len() == MAX_UNREAD {
            self.unread.pop_front();
        }
        self.unread.push_back(ChatMessage { from, nickname: nickname.map(str::to_owned), text: text.to_owned() });
    }

    pub(super) fn poll(&mut self) -> Option<ChatMessage> {
        self.unread.pop_front()
    }
}
