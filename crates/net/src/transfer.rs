//! Bulk transfer: carries blobs, such as snapshots, over the stream that also carries turns.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::Reason;
use crate::wire::{self, BlobPart};

const CHUNK_BYTES: usize = 4 << 10;
/// The bounds on the chunks that may be in flight.
const MIN_WINDOW: usize = 2;
const MAX_WINDOW: usize = 64;
/// How long chunks may wait in the network's queues. A turn behind them waits as long.
const QUEUE_TARGET: Duration = Duration::from_millis(40);

/// One connection's blobs, in both directions.
#[derive(Debug)]
pub(crate) struct BulkTransfer {
    outgoing: VecDeque<(u32, Arc<[u8]>)>,
    /// How much of the first outgoing blob has gone, once it has been announced.
    sent: Option<usize>,
    /// When each chunk that has no receipt yet was sent.
    in_flight: VecDeque<Duration>,
    window: usize,
    quickest_receipt: Duration,
    incoming: Option<Incoming>,
    receipts_owed: usize,
    last_chunk_at: Duration,
}

#[derive(Debug)]
struct Incoming {
    id: u32,
    size: usize,
    bytes: Vec<u8>,
}

impl Default for BulkTransfer {
    fn default() -> Self {
        Self {
            outgoing: VecDeque::new(),
            sent: None,
            in_flight: VecDeque::new(),
            window: MIN_WINDOW,
            quickest_receipt: Duration::MAX,
            incoming: None,
            receipts_owed: 0,
            last_chunk_at: Duration::ZERO,
        }
    }
}

impl BulkTransfer {
    /// Queues a blob, which is never empty.
    pub(crate) fn send(&mut self, id: u32, blob: Arc<[u8]>) {
        self.outgoing.push_back((id, blob));
    }

    pub(crate) fn blobs_queued(&self) -> usize {
        self.outgoing.len()
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.receipts_owed > 0 || !self.outgoing.is_empty()
    }

    pub(crate) fn last_chunk_at(&self) -> Duration {
        self.last_chunk_at
    }

    /// The next part that may go now, as `encode` makes a message of it.
    pub(crate) fn poll(&mut self, now: Duration, encode: fn(BlobPart) -> Vec<u8>) -> Option<Vec<u8>> {
        if self.receipts_owed > 0 {
            self.receipts_owed -= 1;
            return Some(encode(BlobPart::Receipt));
        }
        if self.in_flight.len() >= self.window {
            return None;
        }
        let (id, blob) = self.outgoing.front()?;
        let Some(sent) = self.sent else {
            self.sent = Some(0);
            return Some(encode(BlobPart::Start { id: *id, size: wire::size(blob.len()) }));
        };
        let end = blob.len().min(sent + CHUNK_BYTES);
        let message = encode(BlobPart::Chunk(&blob[sent..end]));
        self.in_flight.push_back(now);
        if end < blob.len() {
            self.sent = Some(end);
        } else {
            self.sent = None;
            self.outgoing.pop_front();
        }
        Some(message)
    }

    /// Takes in a part, and gives the blob that it completes. The caller checks a blob's size.
    pub(crate) fn receive(&mut self, now: Duration, part: BlobPart) -> Result<Option<(u32, Vec<u8>)>, Reason> {
        match (part, &mut self.incoming) {
            (BlobPart::Start { id, size: size @ 1.. }, None) => {
                self.incoming = Some(Incoming { id, size: size as usize, bytes: Vec::new() });
            }
            (BlobPart::Chunk(chunk), Some(Incoming { size, bytes, .. }))
                if chunk.len() == CHUNK_BYTES.min(*size - bytes.len()) =>
            {
                bytes.extend_from_slice(chunk);
                self.receipts_owed += 1;
                self.last_chunk_at = now;
            }
            (BlobPart::Receipt, _) => {
                let sent_at = self.in_flight.pop_front().ok_or(Reason::Malformed)?;
                self.adapt_window(now - sent_at);
            }
            _ => return Err(Reason::Malformed),
        }
        let complete = self.incoming.take_if(|blob| blob.bytes.len() == blob.size);
        Ok(complete.map(|blob| (blob.id, blob.bytes)))
    }

    /// A receipt that is slower than the quickest shows that chunks are queueing.
    fn adapt_window(&mut self, delay: Duration) {
        self.quickest_receipt = self.quickest_receipt.min(delay);
        let is_queueing = delay > self.quickest_receipt + QUEUE_TARGET;
        let window = if is_queueing { self.window - 1 } else { self.window + 1 };
        self.window = window.clamp(MIN_WINDOW, MAX_WINDOW);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(transfer: &mut BulkTransfer, now: Duration) -> Vec<Vec<u8>> {
        std::iter::from_fn(|| transfer.poll(now, |part| wire::encode(&part))).collect()
    }

    #[test]
    fn a_blob_arrives_whole_while_the_window_grows() {
        let blob: Vec<u8> = (0..50_000).map(|index| index as u8).collect();
        let (mut sender, mut receiver) = (BulkTransfer::default(), BulkTransfer::default());
        sender.send(7, blob.clone().into());

        let (mut bursts, mut arrived) = (Vec::new(), None);
        while arrived.is_none() {
            let parts = drain(&mut sender, Duration::ZERO);
            bursts.push(parts.len());
            for part in parts {
                arrived = receiver.receive(Duration::ZERO, wire::decode(&part).unwrap()).unwrap();
            }
            for receipt in drain(&mut receiver, Duration::ZERO) {
                sender.receive(Duration::ZERO, wire::decode(&receipt).unwrap()).unwrap();
            }
        }
        assert_eq!(arrived, Some((7, blob)));
        assert_eq!(bursts, [1 + 2, 4, 7]);
    }

    #[test]
    fn a_slow_receipt_shrinks_the_window() {
        let mut sender = BulkTransfer::default();
        sender.send(1, vec![0; 1 << 20].into());
        drain(&mut sender, Duration::ZERO);
        sender.receive(Duration::from_millis(10), BlobPart::Receipt).unwrap();
        assert_eq!(sender.window, 3);
        sender.receive(Duration::from_millis(60), BlobPart::Receipt).unwrap();
        assert_eq!(sender.window, 2);
    }

    #[test]
    fn a_part_out_of_place_is_malformed() {
        for part in [BlobPart::Receipt, BlobPart::Chunk(b"x"), BlobPart::Start { id: 1, size: 0 }] {
            assert_eq!(BulkTransfer::default().receive(Duration::ZERO, part), Err(Reason::Malformed));
        }
    }
}
