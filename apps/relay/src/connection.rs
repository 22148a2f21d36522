//! One WebSocket, from its first message to its close.

use std::pin::pin;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket};
use futures_util::future::{FusedFuture, FutureExt, join};
use futures_util::{SinkExt, StreamExt};
use lockstep_net::{ConnectionId, Reason};
use tokio::time::timeout;

use crate::addresses::Counted;
use crate::admission::UpgradeRequest;
use crate::entrance::{self, Cleared, Goal};
use crate::forward::{self, Upstream};
use crate::inbox::Entrant;
use crate::outbox::{Queue, outbox};
use crate::reader::{CloseReason, Reader, Sink, farewell};
use crate::room;
use crate::shared::Shared;

enum Destination {
    /// A room of this relay's.
    Room(String, Box<Entrant>),
    Sibling(Upstream),
}

/// `counted` is this connection among those of its address.
pub(crate) async fn serve(
    shared: &Arc<Shared>,
    id: ConnectionId,
    request: UpgradeRequest,
    socket: WebSocket,
    counted: Counted,
) {
    let (mut sink, stream) = socket.split();
    let mut reader = Reader::new(shared, stream);
    let mut counted = Some(counted);
    // This and the pump are boxed, or every connection would keep their space for as long as it lasts.
    let destination = tokio::select! {
        destination = Box::pin(admit(request, &mut reader, &mut counted, shared)) => destination,
        () = shared.stopped() => Err(Some(Reason::Shutdown)),
    };
    let (outbox, queue, closed) = outbox();
    let entered = match destination {
        Ok(Destination::Room(room, entrant)) => room::enter(shared, &room, id, outbox, entrant).map_err(Some),
        Ok(Destination::Sibling(upstream)) => {
            tracing::info!("forwarded");
            shared.metrics.forwarded.inc();
            let end = Box::pin(upstream.pump(&mut reader, &mut sink, shared)).await;
            shared.metrics.forwarded.dec();
            // The relay that has the room counts the reason.
            shared.metrics.count_closed("forwarded");
            return say_farewell(end, reader, sink).await;
        }
        Err(end) => Err(end),
    };
    let inbox = match entered {
        Ok(inbox) => inbox,
        Err(end) => {
            log_close(shared, &end);
            return say_farewell(end.as_ref().map(farewell), reader, sink).await;
        }
    };
    tracing::info!("entered");

    let mut writing = pin!(write(shared, sink, queue).fuse());
    let end = tokio::select! {
        biased;
        reason = closed => reason.ok(),
        // A socket that fails to write fails to read too, but only after any message that is still in it.
        ((), never) = join(&mut writing, reader.pass_to_room(id, &inbox)) => match never {},
    };
    log_close(shared, &end);
    if end.is_some() && !writing.is_terminated() {
        reader.close_after(writing).await;
    }
}

async fn say_farewell(farewell: Option<Bytes>, reader: Reader<'_>, mut sink: Sink) {
    let Some(farewell) = farewell else { return };
    let send_reason = async {
        let _ = sink.send(Message::Binary(farewell)).await;
        let _ = sink.close().await;
    };
    reader.close_after(send_reason).await;
}

/// Waits for the peer's first message, and says where it may go on to. A quick match ends here.
async fn admit(
    request: UpgradeRequest,
    reader: &mut Reader<'_>,
    counted: &mut Option<Counted>,
    shared: &Shared,
) -> Result<Destination, CloseReason> {
    let (uri, client, is_forwarded) = (request.uri.clone(), request.client, request.is_forwarded);
    entrance::screen(&request, &shared.settings)?;
    let handshake = async { entrance::clear(request, reader.next().await?, shared).await.map_err(Some) };
    let cleared = timeout(shared.settings.limits.handshake, handshake).await;
    let Cleared { entrant, is_authority, goal } = cleared.unwrap_or(Err(Some(Reason::HandshakeTimeout)))?;
    // One machine may referee thousands of rooms.
    counted.take_if(|_| is_authority);
    let sibling = match &goal {
        Goal::Room(room) => shared.owner_of(room).await?,
        Goal::QuickMatch { .. } => shared.matchmaker().await?,
    };
    match sibling {
        // It has moved on since, and a connection is never passed twice.
        Some(_) if is_forwarded => return Err(Some(Reason::RoomMoving)),
        Some(sibling) => return Ok(Destination::Sibling(forward::dial(&sibling, &uri, client, entrant.hello).await?)),
        None => {}
    }
    let matched = match goal {
        Goal::Room(room) => return Ok(Destination::Room(room, Box::new(entrant))),
        Goal::QuickMatch { prefix, .. } if is_authority => tokio::select! {
            room = entrance::match_authority(&prefix, &entrant, shared) => room?,
            // It says nothing more, and one that has gone must not be given a room.
            message = reader.next() => return Err(message.err().unwrap_or(Some(Reason::Malformed))),
        },
        Goal::QuickMatch { prefix, seats } => entrance::quick_match(&prefix, seats, &entrant, shared).await?,
    };
    Err(Some(Reason::Matched(matched)))
}

fn log_close(shared: &Shared, end: &CloseReason) {
    shared.metrics.count_end(end.as_ref());
    match end {
        // As a quoted string, so that a peer's own text cannot forge a line.
        Some(reason) => tracing::info!(reason = reason.label(), detail = ?reason.to_string(), "closed"),
        None => tracing::info!("lost"),
    }
}

/// Sends until the room drops its end or the socket fails.
async fn write(shared: &Shared, mut sink: Sink, mut queue: Queue) {
    while let Some(message) = queue.next().await {
        shared.metrics.sent_bytes.inc_by(message.len() as u64);
        let message = Message::Binary(Bytes::from_owner(message));
        // What is queued together goes out in one write.
        let sent = if queue.is_empty() { sink.send(message).await } else { sink.feed(message).await };
        if sent.is_err() {
            return;
        }
    }
    let _ = sink.close().await;
}
