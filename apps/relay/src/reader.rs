//! Reads a peer's WebSocket, and closes it.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::ws::{Message, WebSocket};
use futures_util::StreamExt;
use futures_util::stream::{SplitSink, SplitStream};
use lockstep_net::{ConnectionId, Reason};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use crate::inbox::{Inbox, MAX_WAITING, RoomEvent};
use crate::shared::Shared;

/// tungstenite's default of 128 KiB for each buffer would be most of the relay's memory.
pub(crate) const BUFFER_BYTES: usize = 4 << 10;
/// How long a peer has to read its last messages.
pub(crate) const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// WebSocket pings and pongs in a second. The sequencer never sees them, so it cannot limit them.
const MAX_PINGS: u32 = 20;
/// Messages that are read and thrown away in search of a peer's closing frame.
const MAX_DISCARDED: usize = 64;

pub(crate) type Sink = SplitSink<WebSocket, Message>;

/// Why a connection ends: a reason to tell the peer, or none if it has gone.
pub(crate) type CloseReason = Option<Reason>;

pub(crate) fn farewell(reason: &Reason) -> Bytes {
    reason.to_message().into()
}

pub(crate) struct Reader<'a> {
    shared: &'a Shared,
    stream: SplitStream<WebSocket>,
    /// Whether the stream ended at a bad frame, with more perhaps behind it.
    is_unreadable: bool,
    pings: u32,
    pings_since: Instant,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(shared: &'a Shared, stream: SplitStream<WebSocket>) -> Self {
        Self { shared, stream, is_unreadable: false, pings: 0, pings_since: Instant::now() }
    }

    pub(crate) async fn next(&mut self) -> Result<Bytes, CloseReason> {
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
    pub(crate) async fn pass_to_room(&mut self, id: ConnectionId, inbox: &Inbox) -> Infallible {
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
    pub(crate) async fn close_after(mut self, writing: impl Future<Output = ()>) {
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
