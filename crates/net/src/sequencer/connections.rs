//! All of a room's connections, and the output for them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::connection::Connection;
use super::output::{ConnectionId, Output};
use crate::wire::{self, Down, ProviderRequest};
use crate::{Caller, Limits, Reason};

#[derive(Default)]
pub(super) struct Connections {
    by_id: BTreeMap<ConnectionId, Connection>,
    outputs: VecDeque<Output>,
    arrivals: u64,
}

/// A blob that a provider has been asked for.
#[derive(Clone, Copy)]
pub(super) struct PendingBlob {
    provider: ConnectionId,
    id: u32,
    asked_at: Duration,
}

impl PendingBlob {
    pub(super) fn provider(&self) -> ConnectionId {
        self.provider
    }

    pub(super) fn is(&self, provider: ConnectionId, id: u32) -> bool {
        self.provider == provider && self.id == id
    }

    /// Whether its provider is still connected, and keeping up.
    pub(super) fn is_coming(&self, now: Duration, connections: &Connections) -> bool {
        connections.get(self.provider).is_some_and(|provider| provider.is_providing(now, self.asked_at))
    }
}

impl Connections {
    pub(super) fn add(&mut self, now: Duration, id: ConnectionId, caller: Caller) {
        self.arrivals += 1;
        self.by_id.insert(id, Connection::new(now, self.arrivals, caller));
    }

    /// Takes a connection out. With a reason, its peer is told and the host closes it.
    pub(super) fn remove(&mut self, id: ConnectionId, reason: Option<&Reason>) -> Option<Connection> {
        let connection = self.by_id.remove(&id)?;
        if let Some(reason) = reason {
            self.outputs.push_back(Output::Send { to: id, message: reason.to_message().into() });
            self.outputs.push_back(Output::Close { connection: id, reason: reason.clone() });
        }
        Some(connection)
    }

    pub(super) fn count(&self) -> usize {
        self.by_id.len()
    }

    pub(super) fn get(&self, id: ConnectionId) -> Option<&Connection> {
        self.by_id.get(&id)
    }

    pub(super) fn get_mut(&mut self, id: ConnectionId) -> Option<&mut Connection> {
        self.by_id.get_mut(&id)
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (ConnectionId, &Connection)> {
        self.by_id.iter().map(|(id, connection)| (*id, connection))
    }

    pub(super) fn admitted(&self) -> impl Iterator<Item = (ConnectionId, &Connection)> {
        self.iter().filter(|(_, connection)| connection.is_admitted())
    }

    pub(super) fn waiting(&self) -> impl Iterator<Item = (ConnectionId, &Connection)> {
        self.iter().filter(|(_, connection)| connection.is_waiting())
    }

    pub(super) fn has_authority(&self) -> bool {
        self.admitted().any(|(_, connection)| connection.caller().is_authority())
    }

    /// Whether enough of them have a world to confirm a snapshot.
    pub(super) fn can_confirm_snapshot(&self, is_refereed: bool) -> bool {
        let mut voters = self.admitted().map(|(_, connection)| connection).filter(|connection| connection.has_voted());
        if is_refereed {
            return voters.any(|voter| voter.caller().is_authority());
        }
        voters.filter(|voter| voter.player().is_some()).count() > 1
    }

    /// Whether anyone waits whose ticket asks for a room that an authority has created.
    pub(super) fn is_authority_awaited(&self) -> bool {
        self.waiting().any(|(_, connection)| connection.caller().awaits_authority())
    }

    /// The same, on a ticket that has not expired, which alone can take a room from those who play in it.
    pub(super) fn is_authority_demanded(&self) -> bool {
        self.waiting().any(|(_, connection)| connection.caller().demands_authority())
    }

    /// Those that have said hello with a ticket of this subject.
    pub(super) fn of_subject(&self, subject: &str) -> Vec<ConnectionId> {
        self.ids_where(|connection| {
            connection.hello().is_some() && connection.caller().subject.as_deref() == Some(subject)
        })
    }

    /// The players and spectators who are admitted.
    pub(super) fn audience(&self) -> usize {
        self.admitted().filter(|(_, connection)| !connection.caller().is_authority()).count()
    }

    pub(super) fn ids_where(&self, is_wanted: impl Fn(&Connection) -> bool) -> Vec<ConnectionId> {
        self.iter().filter(|(_, connection)| is_wanted(connection)).map(|(id, _)| id).collect()
    }

    pub(super) fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    pub(super) fn poll_datagram_request(&mut self) -> Option<ConnectionId> {
        self.by_id.iter_mut().find_map(|(id, connection)| connection.report_datagram_request().then_some(*id))
    }

    pub(super) fn poll_datagram(&mut self, now: Duration) -> Option<(ConnectionId, Vec<u8>)> {
        self.by_id.iter_mut().find_map(|(id, connection)| Some((*id, connection.lane_mut().poll_datagram(now)?)))
    }

    pub(super) fn send(&mut self, to: ConnectionId, message: &Down) {
        self.send_encoded(to, wire::encode(message).into());
    }

    pub(super) fn send_encoded(&mut self, to: ConnectionId, message: Arc<[u8]>) {
        if let Some(connection) = self.by_id.get_mut(&to) {
            connection.on_sent(message.len());
            connection.lane_mut().on_sent(&message);
            self.outputs.push_back(Output::Send { to, message });
        }
    }

    pub(super) fn broadcast(&mut self, message: &Down) {
        let message: Arc<[u8]> = wire::encode(message).into();
        for to in self.ids_where(Connection::is_admitted) {
            self.send_encoded(to, Arc::clone(&message));
        }
    }

    /// Asks `provider` for a blob of at most `limit` bytes.
    pub(super) fn request_blob(
        &mut self,
        now: Duration,
        provider: ConnectionId,
        request: ProviderRequest,
        limit: usize,
    ) -> Option<PendingBlob> {
        let id = self.get_mut(provider)?.expect_blob(limit);
        self.send(provider, &Down::Provide { id, limit: wire::size(limit), request });
        Some(PendingBlob { provider, id, asked_at: now })
    }

    /// Sends every receipt and chunk that may go now.
    pub(super) fn send_blob_parts(&mut self, now: Duration, limits: &Limits) {
        for (id, connection) in &mut self.by_id {
            while let Some(message) = connection.poll_blob_part(now, limits) {
                connection.on_sent(message.len());
                self.outputs.push_back(Output::Send { to: *id, message: message.into() });
            }
        }
    }
}
