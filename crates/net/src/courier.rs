//! Carries parcels, such as snapshots, over the stream that also carries turns.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::Reason;
use crate::wire::{self, Piece};

const CHUNK_BYTES: usize = 4 << 10;
/// The fewest and the most chunks that may be on their way.
const WINDOW: (usize, usize) = (2, 64);
/// How long chunks may wait in the link's queue. A turn behind them waits as long.
const QUEUE_TARGET: Duration = Duration::from_millis(40);

#[derive(Debug, Default)]
pub(crate) struct Courier {
    outgoing: VecDeque<(u32, Arc<[u8]>)>,
    /// How much of the first outgoing parcel has gone, once it has been announced.
    sent: Option<usize>,
    /// When each chunk that has no receipt yet was sent.
    in_flight: VecDeque<Duration>,
    /// Chunks that may be on their way, beyond the fewest.
    widening: usize,
    quickest_receipt: Option<Duration>,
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

impl Courier {
    /// Queues a parcel, which is never empty.
    pub(crate) fn send(&mut self, id: u32, parcel: Arc<[u8]>) {
        self.outgoing.push_back((id, parcel));
    }

    pub(crate) fn parcels_queued(&self) -> usize {
        self.outgoing.len()
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.receipts_owed > 0 || !self.outgoing.is_empty()
    }

    pub(crate) fn last_chunk_at(&self) -> Duration {
        self.last_chunk_at
    }

    /// The next piece that may go now, as `wrap` encodes it.
    pub(crate) fn poll(&mut self, now: Duration, wrap: fn(Piece) -> Vec<u8>) -> Option<Vec<u8>> {
        if self.receipts_owed > 0 {
            self.receipts_owed -= 1;
            return Some(wrap(Piece::Receipt));
        }
        let (id, parcel) = self.outgoing.front().filter(|_| self.in_flight.len() < WINDOW.0 + self.widening)?;
        let Some(sent) = self.sent else {
            self.sent = Some(0);
            return Some(wrap(Piece::Start { id: *id, size: wire::size(parcel.len()) }));
        };
        let end = parcel.len().min(sent + CHUNK_BYTES);
        let message = wrap(Piece::Chunk(&parcel[sent..end]));
        self.in_flight.push_back(now);
        self.sent = (end < parcel.len()).then_some(end);
        if self.sent.is_none() {
            self.outgoing.pop_front();
        }
        Some(message)
    }

    /// Takes in a piece, and gives the parcel that it completes. The caller vets a parcel's size.
    pub(crate) fn receive(&mut self, now: Duration, piece: Piece) -> Result<Option<(u32, Vec<u8>)>, Reason> {
        match (piece, &mut self.incoming) {
            (Piece::Start { id, size: size @ 1.. }, None) => {
                self.incoming = Some(Incoming { id, size: size as usize, bytes: Vec::new() });
            }
            (Piece::Chunk(chunk), Some(Incoming { size, bytes, .. }))
                if chunk.len() == CHUNK_BYTES.min(*size - bytes.len()) =>
            {
                bytes.extend_from_slice(chunk);
                self.receipts_owed += 1;
                self.last_chunk_at = now;
            }
            (Piece::Receipt, _) => {
                let delay = now - self.in_flight.pop_front().ok_or(Reason::Malformed)?;
                self.adapt(delay);
            }
            _ => return Err(Reason::Malformed),
        }
        Ok(self.incoming.take_if(|parcel| parcel.bytes.len() == parcel.size).map(|parcel| (parcel.id, parcel.bytes)))
    }

    /// A receipt that is slower than the quickest shows that chunks are queueing.
    fn adapt(&mut self, delay: Duration) {
        let quickest = *self.quickest_receipt.insert(self.quickest_receipt.map_or(delay, |known| known.min(delay)));
        self.widening = match delay <= quickest + QUEUE_TARGET {
            true => (self.widening + 1).min(WINDOW.1 - WINDOW.0),
            false => self.widening.saturating_sub(1),
        };
    }
}
