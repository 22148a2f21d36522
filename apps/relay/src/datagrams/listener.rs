//! One WebTransport session, from its handshake to its close.

use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use lockstep_net::ConnectionId;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio::time::timeout;
use wtransport::Connection;
use wtransport::endpoint::IncomingSession;

use super::offers::Offers;
use crate::inbox::{Inbox, MAX_WAITING, PathEvent, RoomEvent};

/// Sessions that have yet to show a token. More are ignored.
const MAX_HANDSHAKES: usize = 512;
/// Past this many, a sender must first show that it has its address, so that forged ones cannot take the rest.
const MAX_UNPROVEN_HANDSHAKES: usize = 64;
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// The other end sets this limit, and wtransport subtracts its own header from it unchecked.
const MIN_DATAGRAM_BYTES: usize = 64;

type Failure = Box<dyn Error + Send + Sync>;

/// Accepts sessions until the relay is stopping, or is gone.
pub(crate) async fn accept_until(offers: Arc<Offers>, mut stopping: watch::Receiver<bool>) {
    tokio::select! {
        () = accept(&offers) => {}
        _ = stopping.wait_for(|stopping| *stopping) => {}
    }
}

async fn accept(offers: &Arc<Offers>) {
    let handshakes = Arc::new(Semaphore::new(MAX_HANDSHAKES));
    loop {
        let incoming = offers.endpoint().accept().await;
        let is_busy = MAX_HANDSHAKES - handshakes.available_permits() >= MAX_UNPROVEN_HANDSHAKES;
        if !offers.has_tokens() {
            incoming.refuse();
        } else if is_busy && !incoming.remote_address_validated() {
            incoming.retry();
        } else if let Ok(permit) = Arc::clone(&handshakes).try_acquire_owned() {
            tokio::spawn(serve(Arc::clone(offers), incoming, permit));
        } else {
            incoming.ignore();
        }
    }
}

async fn serve(offers: Arc<Offers>, incoming: IncomingSession, permit: OwnedSemaphorePermit) {
    let address = incoming.remote_address();
    // Boxed, so that an open session does not keep the handshake's memory.
    let admitted = timeout(HANDSHAKE_TIMEOUT, Box::pin(admit(&offers, incoming))).await;
    drop(permit);
    match admitted.unwrap_or_else(|elapsed| Err(elapsed.into())) {
        Ok((id, inbox, connection)) => {
            tokio::select! {
                () = forward(id, &inbox, &connection) => {}
                () = inbox.closed() => connection.close(0_u32.into(), b""),
            }
        }
        // As a quoted string, as it may hold a stranger's text.
        Err(error) => tracing::debug!(%address, error = ?error.to_string(), "a datagram path was not opened"),
    }
}

async fn admit(offers: &Offers, incoming: IncomingSession) -> Result<(ConnectionId, Inbox, Connection), Failure> {
    let request = incoming.await?;
    let Some((id, inbox)) = request.path().strip_prefix('/').and_then(|token| offers.claim(token)) else {
        request.forbidden().await;
        return Err("its token is unknown, or has been used".into());
    };
    let connection = request.accept().await?;
    if connection.quic_connection().max_datagram_size() < Some(MIN_DATAGRAM_BYTES) {
        return Err("it takes no datagrams, or only tiny ones".into());
    }
    Ok((id, inbox, connection))
}

/// Passes datagrams to the room until the session closes. The room closes it when its connection ends.
async fn forward(id: ConnectionId, inbox: &Inbox, connection: &Connection) {
    let tell_room = |event: PathEvent| inbox.send(RoomEvent::Path(id, event)).is_ok();
    if !tell_room(PathEvent::Opened(Box::new(connection.clone()))) {
        return;
    }
    let waiting = Arc::new(Semaphore::new(MAX_WAITING));
    while let Ok(permit) = Arc::clone(&waiting).acquire_owned().await
        && let Ok(datagram) = connection.receive_datagram().await
        && tell_room(PathEvent::Datagram(datagram.payload(), permit))
    {}
    tell_room(PathEvent::Closed { session: connection.stable_id() });
}
