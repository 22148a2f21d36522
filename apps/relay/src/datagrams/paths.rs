//! One room's datagram paths.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use lockstep_net::{ConnectionId, Sequencer};
use wtransport::Connection;

use super::offers::{Offers, Token};
use crate::inbox::{Inbox, PathEvent};
use crate::metrics::Metrics;

pub(crate) struct Paths {
    /// None on a relay that has no UDP socket.
    offers: Option<Arc<Offers>>,
    inbox: Inbox,
    by_connection: HashMap<ConnectionId, Path>,
}

/// A connection has one at most, so a new offer withdraws its last token or closes its last session.
enum Path {
    Offered { _token: Token },
    Open(Session),
}

/// Dropping it closes it.
struct Session(Box<Connection>);

impl Drop for Session {
    fn drop(&mut self) {
        self.0.close(0_u32.into(), b"");
    }
}

impl Paths {
    pub(crate) fn new(offers: Option<Arc<Offers>>, inbox: Inbox) -> Self {
        Self { offers, inbox, by_connection: HashMap::new() }
    }

    pub(crate) fn on_event(
        &mut self,
        now: Duration,
        id: ConnectionId,
        event: PathEvent,
        sequencer: &mut Sequencer,
        metrics: &Metrics,
    ) {
        match event {
            PathEvent::Opened(connection) => {
                let session = Session(connection);
                // The connection may have ended during the handshake.
                if let Some(path) = self.by_connection.get_mut(&id) {
                    sequencer.set_datagram_path(id, session.0.max_datagram_size());
                    *path = Path::Open(session);
                }
            }
            PathEvent::Datagram(datagram, _permit) => {
                metrics.received_bytes.inc_by(datagram.len() as u64);
                sequencer.receive_datagram(now, id, &datagram);
            }
            PathEvent::Closed { session } => {
                if self.session(id).is_some_and(|open| open.stable_id() == session) {
                    self.remove(id);
                    sequencer.set_datagram_path(id, None);
                }
            }
        }
    }

    /// Its WebSocket has ended.
    pub(crate) fn remove(&mut self, id: ConnectionId) {
        self.by_connection.remove(&id);
    }

    /// Answers the requests for a path, and sends the datagrams that are due.
    pub(crate) fn serve(&mut self, now: Duration, sequencer: &mut Sequencer, metrics: &Metrics) {
        let Some(offers) = &self.offers else { return };
        while let Some(id) = sequencer.poll_datagram_request() {
            match offers.issue(SystemTime::now(), id, &self.inbox) {
                Ok((offer, token)) => {
                    self.by_connection.insert(id, Path::Offered { _token: token });
                    sequencer.offer_datagrams(id, offer);
                }
                Err(error) => tracing::error!(%error, "cannot offer datagrams"),
            }
        }
        while let Some((id, datagram)) = sequencer.poll_datagram(now) {
            // One that cannot be sent is lost like any other.
            if self.session(id).is_some_and(|session| session.send_datagram(&datagram).is_ok()) {
                metrics.sent_bytes.inc_by(datagram.len() as u64);
            }
        }
    }

    fn session(&self, id: ConnectionId) -> Option<&Connection> {
        match self.by_connection.get(&id)? {
            Path::Open(session) => Some(&session.0),
            Path::Offered { .. } => None,
        }
    }
}
