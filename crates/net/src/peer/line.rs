//! One connection to the sequencer.

use std::collections::VecDeque;
use std::time::Duration;

use crate::courier::Courier;
use crate::wire::{self, ACK_INTERVAL, Hello, Up};

const PING_INTERVAL: Duration = Duration::from_millis(500);
/// Every ping is answered, so a link that has been quiet for this long is dead.
const PATIENCE: Duration = Duration::from_secs(5);
const ROUND_TRIPS_KEPT: usize = 7;

#[derive(Default)]
pub(super) struct Line {
    pub(super) state: LineState,
    pub(super) courier: Courier,
    pub(super) outgoing: VecDeque<Vec<u8>>,
    read: u64,
    acknowledged: u64,
    heard_at: Duration,
    next_ping_at: Duration,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum LineState {
    #[default]
    Down,
    Greeting,
    Welcomed,
    /// The transport has yet to close it.
    Stale,
}

impl Line {
    pub(super) fn open(now: Duration, hello: &Hello) -> Self {
        Self { state: LineState::Greeting, outgoing: [hello.to_message()].into(), heard_at: now, ..Self::default() }
    }

    pub(super) fn is_open(&self) -> bool {
        matches!(self.state, LineState::Greeting | LineState::Welcomed)
    }

    pub(super) fn is_welcomed(&self) -> bool {
        self.state == LineState::Welcomed
    }

    pub(super) fn is_silent(&self, now: Duration) -> bool {
        self.is_open() && now - self.heard_at >= PATIENCE
    }

    pub(super) fn send(&mut self, message: &Up) {
        if self.is_open() {
            self.outgoing.push_back(wire::encode(message));
        }
    }

    pub(super) fn note_read(&mut self, now: Duration, bytes: usize) {
        self.heard_at = now;
        self.read += bytes as u64;
        if self.read - self.acknowledged >= ACK_INTERVAL {
            self.acknowledged = self.read;
            self.send(&Up::Ack { read: self.read });
        }
    }

    pub(super) fn ping_if_due(&mut self, now: Duration) {
        if now >= self.next_ping_at {
            (self.next_ping_at, self.acknowledged) = (now + PING_INTERVAL, self.read);
            self.send(&Up::Ping { stamp: now.as_micros() as u64, read: self.read });
        }
    }

    /// Chunks go last, so that an input is never behind more of them than it must be.
    pub(super) fn poll(&mut self, now: Duration) -> Option<Vec<u8>> {
        let is_open = self.is_open();
        let piece = || self.courier.poll(now, |piece| wire::encode(&Up::Piece(piece))).filter(|_| is_open);
        self.outgoing.pop_front().or_else(piece)
    }
}

/// The last few round trips.
#[derive(Default)]
pub(super) struct RoundTrips(VecDeque<Duration>);

impl RoundTrips {
    pub(super) fn add(&mut self, sample: Duration) {
        if self.0.len() == ROUND_TRIPS_KEPT {
            self.0.pop_front();
        }
        self.0.push_back(sample);
    }

    /// The one that `percent` of them are quicker than. Unlike a mean, it shrugs off a stall.
    pub(super) fn percentile(&self, percent: usize) -> Duration {
        let mut sorted: [_; ROUND_TRIPS_KEPT] = std::array::from_fn(|index| self.0.get(index).copied());
        sorted[..self.0.len()].sort_unstable();
        sorted[self.0.len().saturating_sub(1) * percent / 100].unwrap_or_default()
    }
}
