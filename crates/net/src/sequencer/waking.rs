//! A room that has been read from a store. Before it goes on, it gets from its peers the turns that the store had not got.

use std::time::Duration;

use super::connection::Connection;
use super::connections::{Connections, PendingBlob};
use super::output::ConnectionId;
use super::room::Room;
use crate::Limits;
use crate::chain::Chain;
use crate::timeouts::{GATHERING, MAX_UNSTORED, MAX_WAKING};
use crate::wire::{self, History, Position, ProviderRequest, Span};

pub(super) struct Waking {
    /// Whether it has all the turns that it can get.
    has_all_turns: bool,
    /// When it was first needed.
    since: Option<Duration>,
    asked: Vec<ConnectionId>,
    /// With the position that the turns must lead to.
    pending: Option<(PendingBlob, Position)>,
}

impl Waking {
    pub(super) fn new(has_all_turns: bool) -> Self {
        Self { has_all_turns, since: None, asked: Vec::new(), pending: None }
    }

    /// Asks the peer that is furthest ahead for its turns, once the others have had their time.
    /// It says whether the room should go on now.
    pub(super) fn advance(
        &mut self,
        now: Duration,
        room: &Room,
        connections: &mut Connections,
        limits: &Limits,
    ) -> bool {
        if connections.waiting().next().is_none() && !room.seats().is_any_leaving() {
            *self = Self::new(self.has_all_turns);
            return false;
        }
        let waited = now - *self.since.get_or_insert(now);
        if self.has_all_turns || waited >= MAX_WAKING {
            return true;
        }
        let is_awaiting_turns = self.pending.is_some_and(|(pending, _)| pending.is_coming(now, connections));
        if is_awaiting_turns || (waited < GATHERING && !is_everyone_back(room, connections)) {
            return false;
        }
        let unasked = connections.waiting().filter(|(id, _)| !self.asked.contains(id));
        let ahead = unasked.filter_map(|(id, connection)| Some((id, position_ahead(room, connection)?)));
        let Some((provider, position)) = ahead.max_by_key(|(_, position)| (position.epoch, position.turn)) else {
            return true;
        };
        let request = ProviderRequest::History(Span { turns: room.head().turn..position.turn, steps: 0..0 });
        self.pending = connections.request_blob(now, provider, request, limits.history_bytes).zip(Some(position));
        self.asked.push(provider);
        false
    }

    /// A provider has sent blob `id`, or declined to.
    pub(super) fn on_blob(
        &mut self,
        provider: ConnectionId,
        id: u32,
        blob: Option<Vec<u8>>,
        room: &mut Room,
        limits: &Limits,
    ) {
        let Some((_, position)) = self.pending.take_if(|(pending, _)| pending.is(provider, id)) else { return };
        let bytes = blob.and_then(|blob| wire::expand(&blob, limits.history_bytes)).unwrap_or_default();
        let Ok(History { turns, .. }) = wire::decode(&bytes) else { return };
        let most_seats = 2 * limits.peers;
        let is_plausible = |head: Chain| {
            (head.hash, head.epoch) == (position.hash, position.epoch)
                && head.validate().is_ok()
                && head.seats.len() <= most_seats as usize
                && head.next_player - room.head().next_player <= most_seats
        };
        self.has_all_turns = turns.iter().all(|(_, bytes)| bytes.len() <= limits.message_bytes)
            && room.head().after(turns.iter().copied(), position.turn).is_some_and(is_plausible);
        if self.has_all_turns {
            tracing::debug!(
                provider = provider.0,
                turns = position.turn - room.head().turn,
                "a peer adds to the store"
            );
            room.extend(&turns, position.turn);
        }
    }
}

/// Where a peer says that it is in the room's game, if the room would take its turns.
/// It takes an authority's, and unless its game will have a result, those of a player whose seat is stored.
fn position_in(room: &Room, connection: &Connection) -> Option<Position> {
    let (hello, caller) = (connection.hello()?, connection.caller());
    let is_trusted = caller.is_authority() || (!room.is_vouched() && room.seat_of(hello, caller).is_some());
    hello.position.filter(|position| position.room == room.config().room && is_trusted)
}

fn position_ahead(room: &Room, connection: &Connection) -> Option<Position> {
    let head = room.head();
    let reach = head.turn + 1..=head.turn + room.config().turns_in(MAX_UNSTORED);
    position_in(room, connection).filter(|position| position.epoch >= head.epoch && reach.contains(&position.turn))
}

fn is_everyone_back(room: &Room, connections: &Connections) -> bool {
    let back = connections.waiting().filter(|(_, connection)| position_in(room, connection).is_some());
    let awaited = if room.is_vouched() { 1 } else { room.seats().count() };
    back.count() >= awaited
}
