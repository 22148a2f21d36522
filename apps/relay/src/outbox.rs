//! A room's way of sending to one connection without ever waiting for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use lockstep_net::Reason;
use tokio::sync::{mpsc, oneshot};

/// What a queued message costs beyond its bytes, so that many small ones are bounded too.
const OVERHEAD_BYTES: usize = 32;

/// The room's end.
pub(crate) struct Outbox {
    messages: mpsc::UnboundedSender<Arc<[u8]>>,
    queued_bytes: Arc<AtomicUsize>,
    closed: oneshot::Sender<Reason>,
}

/// The connection's end.
pub(crate) struct Queue {
    messages: mpsc::UnboundedReceiver<Arc<[u8]>>,
    queued_bytes: Arc<AtomicUsize>,
}

/// Both ends, and a channel for the reason why the room closed the connection. The reason bypasses
/// the queue, which never moves if the peer does not read.
pub(crate) fn outbox() -> (Outbox, Queue, oneshot::Receiver<Reason>) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let (closed, on_close) = oneshot::channel();
    let queued_bytes = Arc::new(AtomicUsize::new(0));
    let queue = Queue { messages: receiver, queued_bytes: Arc::clone(&queued_bytes) };
    (Outbox { messages: sender, queued_bytes, closed }, queue, on_close)
}

impl Outbox {
    /// Queues a message, and returns the bytes that were waiting before it.
    pub(crate) fn send(&self, message: Arc<[u8]>) -> usize {
        let waiting = self.queued_bytes.fetch_add(message.len() + OVERHEAD_BYTES, Ordering::Relaxed);
        // A connection that has ended tells the room so itself.
        let _ = self.messages.send(message);
        waiting
    }

    pub(crate) fn close(self, reason: Reason) {
        let _ = self.closed.send(reason);
    }

    /// The same, for a peer that no sequencer has told the reason.
    pub(crate) fn dismiss(self, reason: &Reason) {
        self.send(reason.to_message().into());
        self.close(reason.clone());
    }
}

impl Queue {
    /// The next message, or none once the room has dropped its end and the queue is empty.
    pub(crate) async fn next(&mut self) -> Option<Arc<[u8]>> {
        let message = self.messages.recv().await?;
        self.queued_bytes.fetch_sub(message.len() + OVERHEAD_BYTES, Ordering::Relaxed);
        Some(message)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }
}
