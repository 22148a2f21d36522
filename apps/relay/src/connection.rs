//! One WebSocket, from its first message to its close.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket};
use futures_util::future::{FusedFuture, FutureExt, join};
use futures_util::stream::{SplitSink, SplitStream};
use futures_util::{SinkExt, StreamExt};
use lockstep_net::{ConnectionId, Reason};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use crate::addresses::Counted;
use crate::admission::UpgradeRequest;
use crate::entrance::{self, Cleared, Goal};
use crate::inbox::{Entrant, Inbox, MAX_WAITING, RoomEvent};
use crate::outbox::{Queue, outbox};
use crate::room;
use crate::shared::Shared;

/// How long a peer has to read its last messages.
pub(crate) const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// WebSocket pings and pongs in a second. The sequencer never sees them, so it cannot limit them.
const MAX_PINGS: u32 = 20;
/// Messages that are read and thrown away in search of a peer's closing frame.
const MAX_DISCARDED: usize = 64;

type Sink = SplitSink<WebSocket, Message>;

/// Why a connection ends: a reason to tell the peer, or none if it has gone.
type CloseReason = Option<Reason>;

/// `counted` is this connection among those of its address.
pub(crate) async fn serve(
    shared: &Arc<Shared>,
    id: ConnectionId,
    request: UpgradeRequest,
    socket: WebSocket,
    counted: Counted,
) {
    let (mut sink, stream) = socket.split();
    let mut reader = Reader { shared, stream, is_unreadable: false, pings: 0, pings_since: Instant::now() };
    let mut counted = Some(counted);
    let admitted = tokio::select! {
        admitted = admit(request, &mut reader, &mut counted) => admitted,
        () = shared.stopped() => Err(Some(Reason::Shutdown)),
    };
    let (outbox, queue, closed) = outbox();
    let entered = admitted.and_then(|(room, entrant)| room::enter(shared, &room, id, outbox, entrant).map_err(Some));
    let inbox = match entered {
        Ok(inbox) => inbox,
        Err(end) => {
            log_close(shared, &end);
            let Some(reason) = end else { return };
            let send_reason = async {
                let _ = sink.send(Message::binary(reason.to_message())).await;
                let _ = sink.close().await;
            };
            reader.close_after(send_reason).await;
            return;
        }
    };
    tracing::info!("entered");

    let mut writing = pin!(write(shared, sink, queue).fuse());
    let end = tokio::select! {
        biased;
        reason = closed => reason.ok(),
        // A socket that fails to write fails to read too, but only after any message that is still in it.
        ((), never) = join(&mut writing, reader.forward(id, &inbox)) => match never {},
    };
    log_close(shared, &end);
    if end.is_some() && !writing.is_terminated() {
        reader.close_after(writing).await;
    }
}

/// Waits for the peer's first message, and gives the room that it may go on to. A quick match ends here.
async fn admit(
    request: UpgradeRequest,
    reader: &mut Reader<'_>,
    counted: &mut Option<Counted>,
) -> Result<(String, Entrant), CloseReason> {
    let shared = reader.shared;
    entrance::screen(&request, &shared.settings)?;
    let handshake = async { entrance::clear(request, reader.next().await?, shared).await.map_err(Some) };
    let cleared = timeout(shared.settings.limits.handshake, handshake).await;
    let Cleared { entrant, is_authority, goal } = cleared.unwrap_or(Err(Some(Reason::HandshakeTimeout)))?;
    // One machine may referee thousands of rooms.
    counted.take_if(|_| is_authority);
    let matched = match goal {
        Goal::Room(room) => return Ok((room, entrant)),
        Goal::QuickMatch { prefix, .. } if is_authority => tokio::select! {
            room = entrance::match_authority(&prefix, &entrant, shared) => room?,
            // It says nothing more, and one that has gone must not be given a room.
            message = reader.next() => return Err(message.err().unwrap_or(Some(Reason::Malformed))),
        },
        Goal::QuickMatch { prefix, seats } => entrance::quick_match(&prefix, seats, &entrant, shared)?,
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

struct Reader<'a> {
    shared: &'a Shared,
    stream: SplitStream<WebSocket>,
    /// Whether the stream ended at a bad frame, with more perhaps behind it.
    is_unreadable: bool,
    pings: u32,
    pings_since: Instant,
}

impl Reader<'_> {
    async fn next(&mut self) -> Result<Bytes, CloseReason> {
        loop {
            let Some(frame) = self.stream.next().await else { return Err(None) };
            match frame.map_err(|error| self.classify_error(error))? {
                Message::Binary(bytes) => {
                    self.shared.metrics.received_bytes.inc_by(bytes.len() as u64);
                    return Ok(bytes);
                }
                Message::Text(_) => return Err(Some(Reason::Malformed)),
                // Reading once more sends the answer to it, and ends the stream.
                Message::Close(_) => {}
                Message::Ping(_) | Message::Pong(_) => self.count_ping()?,
            }
        }
    }

    fn count_ping(&mut self) -> Result<(), Reason> {
        if self.pings_since.elapsed() >= Duration::from_secs(1) {
            self.pings = 0;
            self.pings_since = Instant::now();
        }
        self.pings += 1;
        if self.pings > MAX_PINGS { Err(Reason::Flooding) } else { Ok(()) }
    }

    fn classify_error(&mut self, error: axum::Error) -> CloseReason {
        use tungstenite::Error;
        use tungstenite::error::ProtocolError::ResetWithoutClosingHandshake;
        self.is_unreadable = true;
        match *error.into_inner().downcast().ok()? {
            Error::Capacity(_) => Some(Reason::too_large("a message", self.shared.settings.limits.message_bytes)),
            Error::Protocol(ResetWithoutClosingHandshake) => None,
            Error::Protocol(_) | Error::Utf8(_) => Some(Reason::Malformed),
            _ => None,
        }
    }

    /// Passes messages to the room. It never returns: the room decides why the connection ended,
    /// because the peer may have sent a leave just before its socket closed.
    async fn forward(&mut self, id: ConnectionId, inbox: &Inbox) -> Infallible {
        let waiting = Arc::new(Semaphore::new(MAX_WAITING));
        while let Ok(permit) = Arc::clone(&waiting).acquire_owned().await {
            let event = match self.next().await {
                Ok(message) => RoomEvent::Message(id, message, permit),
                Err(Some(reason)) => RoomEvent::Expel(id, reason),
                Err(None) => RoomEvent::Disconnected(id),
            };
            if !matches!(event, RoomEvent::Message(..)) {
                waiting.close();
            }
            let _ = inbox.send(event);
        }
        std::future::pending().await
    }

    /// Finishes `writing`, and gives the peer time to read it. Closing a socket with bytes unread
    /// resets it, which can destroy the message that says why.
    async fn close_after(mut self, writing: impl Future<Output = ()>) {
        let closing = async {
            writing.await;
            for _ in 0..MAX_DISCARDED {
                match self.stream.next().await {
                    None if self.is_unreadable => break,
                    None | Some(Ok(Message::Close(_))) => return,
                    Some(Ok(_)) => {}
                    Some(Err(_)) => break,
                }
            }
            std::future::pending().await
        };
        let _ = timeout(CLOSE_TIMEOUT, closing).await;
    }
}
