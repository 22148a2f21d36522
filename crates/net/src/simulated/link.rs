use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use lockstep_core::Random;

/// The payload of one packet, which is what is lost or not.
const PACKET_BYTES: usize = 1_200;
/// What a retransmission waits, beyond the round trip.
const RETRANSMISSION: Duration = Duration::from_millis(50);
/// After so many losses of one packet, the link may as well be dead.
const MAX_RETRANSMISSIONS: u32 = 10;
/// A datagram that would wait longer than this for the link is dropped.
const MAX_QUEUE_DELAY: Duration = Duration::from_millis(250);
/// Datagrams that may be on their way or unread, as a socket's buffer bounds them.
const MAX_QUEUED_DATAGRAMS: usize = 1_024;
/// About what QUIC leaves of the smallest packet that it needs.
const DATAGRAM_BYTES: usize = 1_150;

/// What a simulated link does to the stream on it, and to any datagrams, in each direction.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinkModel {
    latency: Duration,
    jitter: Duration,
    loss: f64,
    bytes_per_second: Option<u32>,
    burst_interval: Duration,
    burst_length: Duration,
    has_datagrams: bool,
    duplicates: f64,
    datagram_bytes: Option<usize>,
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

    /// Adds up to this much to each message's time. On the stream none overtakes another, and datagrams do.
    #[must_use]
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// Sets the chance, from 0 to 1, that a packet is lost. The stream sends it again a round trip and
    /// 50 ms later, twice as long each time, and holds up all that follows it.
    #[must_use]
    pub fn loss(self, loss: f64) -> Self {
        Self { loss, ..self }
    }

    /// Sets the bandwidth. Messages queue for it.
    #[must_use]
    pub fn bandwidth(self, bytes_per_second: u32) -> Self {
        Self { bytes_per_second: Some(bytes_per_second), ..self }
    }

    /// Adds bursts of loss: all that is sent is lost for `length`, with `interval` between bursts on average.
    #[must_use]
    pub fn bursts(self, interval: Duration, length: Duration) -> Self {
        Self { burst_interval: interval, burst_length: length, ..self }
    }

    /// Sets whether it carries datagrams beside the stream. They share its bandwidth, and do not back off.
    #[must_use]
    pub fn datagrams(self, has_datagrams: bool) -> Self {
        Self { has_datagrams, ..self }
    }

    /// Sets the chance, from 0 to 1, that a datagram arrives twice.
    #[must_use]
    pub fn duplicates(self, duplicates: f64) -> Self {
        Self { duplicates, ..self }
    }

    /// Sets the most bytes in a datagram, 1,150 by default.
    #[must_use]
    pub fn datagram_bytes(self, bytes: usize) -> Self {
        Self { datagram_bytes: Some(bytes), ..self }
    }

    pub(super) fn has_datagrams(&self) -> bool {
        self.has_datagrams
    }

    pub(super) fn max_datagram_bytes(&self) -> usize {
        self.datagram_bytes.unwrap_or(DATAGRAM_BYTES)
    }

    fn loses(&self, random: &mut Random) -> bool {
        self.loss > 0.0 && random.chance(self.loss)
    }

    fn travel_time(&self, random: &mut Random) -> Duration {
        self.latency + Duration::from_nanos(random.below(self.jitter.as_nanos() as u64))
    }

    pub(super) fn round_trip(&self) -> Duration {
        self.latency * 2
    }
}

/// One direction of a connection: what is on its way, and when each part arrives.
pub(super) struct Pipe<T> {
    queue: VecDeque<(Duration, T)>,
    /// In the order of arriving.
    datagrams: VecDeque<(Duration, Vec<u8>)>,
    /// When the last byte so far has left.
    free_at: Duration,
    /// The present burst of loss, or the next.
    burst: Range<Duration>,
}

impl<T> Pipe<T> {
    pub(super) fn new() -> Self {
        let burst = Duration::ZERO..Duration::ZERO;
        Self { queue: VecDeque::new(), datagrams: VecDeque::new(), free_at: Duration::ZERO, burst }
    }

    pub(super) fn send(&mut self, now: Duration, item: T, bytes: usize, model: &LinkModel, random: &mut Random) {
        self.occupy(now, bytes, model);
        let losses = |_| (0..MAX_RETRANSMISSIONS).take_while(|_| model.loses(random)).count();
        let losses = (0..bytes.div_ceil(PACKET_BYTES)).map(losses).max().unwrap_or(0) as u32;
        let wait_after = |losses: u32| (model.round_trip() + RETRANSMISSION) * ((1 << losses) - 1);
        let burst_left = self.burst_left(model, random);
        let retransmitting = (losses..=MAX_RETRANSMISSIONS).map(wait_after).find(|wait| *wait >= burst_left);
        let arrival = self.free_at + model.travel_time(random) + retransmitting.unwrap_or(burst_left);
        self.queue.push_back((self.queue.back().map_or(arrival, |last| last.0.max(arrival)), item));
    }

    pub(super) fn send_datagram(&mut self, now: Duration, datagram: &[u8], model: &LinkModel, random: &mut Random) {
        let is_full = self.free_at > now + MAX_QUEUE_DELAY || self.datagrams.len() >= MAX_QUEUED_DATAGRAMS;
        if is_full || datagram.len() > model.max_datagram_bytes() {
            return;
        }
        self.occupy(now, datagram.len(), model);
        if model.loses(random) || !self.burst_left(model, random).is_zero() {
            return;
        }
        for _ in 0..1 + u8::from(random.chance(model.duplicates)) {
            let arrival = self.free_at + model.travel_time(random);
            let place = self.datagrams.partition_point(|(other, _)| *other <= arrival);
            self.datagrams.insert(place, (arrival, datagram.to_vec()));
        }
    }

    fn occupy(&mut self, now: Duration, bytes: usize, model: &LinkModel) {
        let sending = model.bytes_per_second.map_or(Duration::ZERO, |rate| crate::time::time_for(bytes as u64, rate));
        self.free_at = self.free_at.max(now) + sending;
    }

    /// How much is left of the burst that the latest packet falls in, or zero if it falls in none.
    fn burst_left(&mut self, model: &LinkModel, random: &mut Random) -> Duration {
        if model.burst_length.is_zero() {
            return Duration::ZERO;
        }
        let longest_gap = model.burst_interval.saturating_mul(2);
        while self.burst.end <= self.free_at {
            // After a long pause there is no need to draw every burst that was missed.
            let from = self.burst.end.max(self.free_at.saturating_sub(longest_gap.saturating_add(model.burst_length)));
            let start = from + Duration::from_nanos(random.below(longest_gap.as_nanos() as u64));
            self.burst = start..start.saturating_add(model.burst_length);
        }
        if self.burst.contains(&self.free_at) { self.burst.end - self.free_at } else { Duration::ZERO }
    }

    pub(super) fn next_datagram_arrival(&self) -> Option<Duration> {
        self.datagrams.front().map(|(arrival, _)| *arrival)
    }

    pub(super) fn receive_datagram(&mut self, now: Duration) -> Option<Vec<u8>> {
        self.datagrams.pop_front_if(|(arrival, _)| *arrival <= now).map(|(_, datagram)| datagram)
    }

    pub(super) fn next_arrival(&self) -> Option<Duration> {
        self.queue.front().map(|(arrival, _)| *arrival)
    }

    pub(super) fn receive(&mut self, now: Duration) -> Option<T> {
        self.queue.pop_front_if(|(arrival, _)| *arrival <= now).map(|(_, item)| item)
    }

    /// Lets nothing arrive before `time`. Datagrams that are on their way are lost.
    pub(super) fn stall_until(&mut self, time: Duration) {
        self.free_at = self.free_at.max(time);
        self.datagrams.clear();
        self.queue.iter_mut().for_each(|(arrival, _)| *arrival = time.max(*arrival));
    }
}
