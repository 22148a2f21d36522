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
    /// The room answers whether it has a game, once any store has the order too.
    Order(Order, oneshot::Sender<bool>),
    Stop,
}

impl RoomEvent {
    /// For a room that has ended.
    pub(crate) fn turn_away(self, reason: &Reason) {
        if let Self::Connected(_, outbox, _) = self {
            outbox.dismiss(reason);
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
