//! A connection's way of sending to its room, and the list in which it finds that room.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use lockstep_net::{Applicant, Caller, ConnectionId, Member, Reason};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use crate::outbox::Outbox;

/// Messages of one connection that may wait for its room, and again its datagrams. Past this, no more are read.
pub(crate) const MAX_WAITING: usize = 8;

pub(crate) enum RoomEvent {
    Connected(ConnectionId, Outbox, Box<Entrant>),
    /// The permit bounds what one connection may have waiting, and so keeps the inbox fair.
    Message(ConnectionId, Bytes, OwnedSemaphorePermit),
    Expel(ConnectionId, Reason),
    Disconnected(ConnectionId),
    #[cfg(feature = "datagrams")]
    Path(ConnectionId, PathEvent),
    Order(Order, Receipt),
    Stop,
}

impl RoomEvent {
    /// For a room that has ended.
    pub(crate) fn turn_away(self, reason: &Reason) {
        match self {
            Self::Connected(_, outbox, _) => outbox.dismiss(reason),
            Self::Order(_, receipt) => _ = receipt.send(Err(reason.clone())),
            _ => {}
        }
    }
}

/// A peer that the relay has let through to its room.
pub(crate) struct Entrant {
    pub(crate) hello: Bytes,
    pub(crate) applicant: Applicant,
    pub(crate) caller: Caller,
    /// What its address is counted under, unless it is exempt.
    pub(crate) limit_key: Option<IpAddr>,
}

/// An admin's, over HTTP.
#[derive(Debug)]
pub(crate) enum Order {
    Kick(Member),
    KickSubject(String),
    Lock(bool),
}

/// What happens on a connection's datagram path.
#[cfg(feature = "datagrams")]
pub(crate) enum PathEvent {
    Opened(Box<wtransport::Connection>),
    Datagram(Bytes, OwnedSemaphorePermit),
    /// The connection may have a later session by now, so this says which.
    Closed {
        session: usize,
    },
}

/// Says whether a room has a game, once it has obeyed an order and any store has that too.
pub(crate) type Receipt = oneshot::Sender<Result<bool, Reason>>;

pub(crate) type Inbox = mpsc::UnboundedSender<RoomEvent>;

/// The open rooms. A room is entered and closed under this lock, so nobody enters a closed one.
#[derive(Default)]
pub(crate) struct OpenRooms(Mutex<HashMap<String, Inbox>>);

impl OpenRooms {
    pub(crate) fn lock(&self) -> MutexGuard<'_, HashMap<String, Inbox>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Call it once the relay is marked as stopping. It completes when every room has ended.
    pub(crate) async fn stop(&self) {
        let inboxes: Vec<_> = self.lock().drain().map(|(_, inbox)| inbox).collect();
        for inbox in &inboxes {
            let _ = inbox.send(RoomEvent::Stop);
        }
        for inbox in &inboxes {
            inbox.closed().await;
        }
    }
}
