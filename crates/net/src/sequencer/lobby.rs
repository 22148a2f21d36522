//! Tells each peer how the room is run, and passes chat on. None of it is in the turns.

use std::sync::Arc;
use std::time::Duration;

use super::connection::Connection;
use super::connections::Connections;
use super::door::Door;
use super::output::ConnectionId;
use crate::Limits;
use crate::abilities::Abilities;
use crate::time::{TokenBucket, time_for};
use crate::wire::{self, Down, LobbyState};

const ROOM_CHAT_BURST: Duration = Duration::from_secs(4);

/// The part of the lobby that is the same for every peer.
pub(super) struct Governance<'a> {
    pub(super) owner: Option<u32>,
    pub(super) door: &'a Door,
    pub(super) is_vouched: bool,
}

impl Governance<'_> {
    pub(super) fn lets_moderate(&self, connection: &Connection) -> bool {
        connection.caller().is_staff() || (self.owner.is_some() && connection.player() == self.owner)
    }

    /// Sends the lobby to each peer that can read it and does not have the latest.
    pub(super) fn publish(&self, connections: &mut Connections, limits: &Limits) {
        let mut state = LobbyState {
            owner: self.owner,
            access: self.door.access().clone(),
            is_access_chosen: self.door.is_access_chosen(),
            has_authority: connections.has_authority(),
            is_vouched: self.is_vouched,
            may_moderate: false,
            is_authority: false,
        };
        let outdated = connections.admitted().filter_map(|(id, connection)| {
            state.may_moderate = self.lets_moderate(connection);
            state.is_authority = connection.caller().is_authority();
            (is_listening(connection, limits) && connection.lobby_sent() != Some(&state)).then(|| (id, state.clone()))
        });
        for (id, state) in outdated.collect::<Vec<_>>() {
            connections.send(id, &Down::Lobby(state.clone()));
            if let Some(connection) = connections.get_mut(id) {
                connection.on_lobby_sent(state);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Chat {
    limit: TokenBucket,
}

impl Chat {
    /// Sends `text` to all, its sender too, unless the room is over its limit. A peer that is behind in
    /// reading misses it, as its turns matter more.
    pub(super) fn pass_on(
        &mut self,
        now: Duration,
        sender: ConnectionId,
        text: &str,
        connections: &mut Connections,
        limits: &Limits,
    ) {
        let Some(sender) = connections.get(sender) else { return };
        let cost = time_for(1, limits.chat_per_second);
        if limits.chat_per_second == 0 || !self.limit.spend(now, cost, ROOM_CHAT_BURST) {
            return;
        }
        let message = Down::Chat { from: sender.member(), nickname: sender.nickname(), text };
        let message: Arc<[u8]> = wire::encode(&message).into();
        for id in connections.ids_where(|to| is_listening(to, limits)) {
            connections.send_encoded(id, Arc::clone(&message));
        }
    }
}

fn is_listening(connection: &Connection, limits: &Limits) -> bool {
    connection.is_admitted() && connection.has(Abilities::LOBBY) && connection.can_send(limits)
}

/// Whether the rules would take a newcomer: by an authority's word, or else by most of the players'.
pub(super) fn takes_joins(connections: &Connections) -> bool {
    let said = |is_asked: fn(&Connection) -> bool| {
        let asked = connections.admitted().filter(|(_, connection)| is_asked(connection));
        let answers: Vec<bool> = asked.filter_map(|(_, connection)| connection.takes_joins()).collect();
        (!answers.is_empty()).then(|| 2 * answers.iter().filter(|takes| **takes).count() > answers.len())
    };
    said(|connection| connection.caller().is_authority())
        .or_else(|| said(|connection| connection.player().is_some()))
        .unwrap_or(true)
}
