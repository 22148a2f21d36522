use std::collections::VecDeque;
use std::time::Duration;

use lockstep_core::Random;

/// The payload of one packet, which is what is lost or not.
const PACKET_BYTES: usize = 1_200;
/// What a retransmission waits, beyond the round trip.
const RETRANSMISSION: Duration = Duration::from_millis(50);
/// After so many losses of one packet, the link may as well be dead.
const MAX_RETRANSMISSIONS: u32 = 10;

/// What a simulated link does to the stream on it, in each direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinkModel {
    latency: Duration,
    jitter: Duration,
    loss: f64,
    bytes_per_second: Option<u32>,
}

impl LinkModel {
    /// A perfect link.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the least time that a message takes, one way.
    #[must_use]
    pub fn latency(self, latency: Duration) -> Self {
        Self { latency, ..self }
    }

    /// Adds up to this much to each message's time. None overtakes another.
    #[must_use]
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// Sets the chance, from 0 to 1, that a packet is lost. It is sent again a round trip and 50 ms
    /// later, twice as long each time, and holds up all that follows it.
    #[must_use]
    pub fn loss(self, loss: f64) -> Self {
        Self { loss, ..self }
    }

    /// Sets the bandwidth. Messages queue for it.
    #[must_use]
    pub fn bandwidth(self, bytes_per_second: u32) -> Self {
        Self { bytes_per_second: Some(bytes_per_second), ..self }
    }

    pub(super) fn round_trip(&self) -> Duration {
        self.latency * 2
    }
}

/// One direction of a stream: what is on its way, and when each part arrives.
pub(super) struct Pipe<T> {
    queue: VecDeque<(Duration, T)>,
    /// When the last byte so far has left.
    free_at: Duration,
}

impl<T> Pipe<T> {
    pub(super) fn new() -> Self {
        Self { queue: VecDeque::new(), free_at: Duration::ZERO }
    }

    pub(super) fn send(&mut self, now: Duration, item: T, bytes: usize, model: &LinkModel, random: &mut Random) {
        let sending = model.bytes_per_second.map_or(Duration::ZERO, |rate| crate::time::time_for(bytes as u64, rate));
        self.free_at = self.free_at.max(now) + sending;
        let losses = |_| (0..MAX_RETRANSMISSIONS).take_while(|_| model.loss > 0.0 && random.chance(model.loss)).count();
        let losses = (0..bytes.div_ceil(PACKET_BYTES)).map(losses).max().unwrap_or(0);
        let retransmitting = (model.round_trip() + RETRANSMISSION) * ((1 << losses) - 1);
        let jitter = Duration::from_nanos(random.below(model.jitter.as_nanos() as u64));
        let arrival = self.free_at + model.latency + jitter + retransmitting;
        self.queue.push_back((self.queue.back().map_or(arrival, |last| last.0.max(arrival)), item));
    }

    pub(super) fn next_arrival(&self) -> Option<Duration> {
        self.queue.front().map(|(arrival, _)| *arrival)
    }

    pub(super) fn receive(&mut self, now: Duration) -> Option<T> {
        self.queue.pop_front_if(|(arrival, _)| *arrival <= now).map(|(_, item)| item)
    }

    /// Lets nothing arrive before `time`.
    pub(super) fn stall_until(&mut self, time: Duration) {
        self.free_at = self.free_at.max(time);
        self.queue.iter_mut().for_each(|(arrival, _)| *arrival = time.max(*arrival));
    }
}
