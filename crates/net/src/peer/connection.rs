//! One connection to the sequencer.

use std::collections::VecDeque;
use std::time::Duration;

use super::offers::Offers;
use crate::abilities::Abilities;
use crate::lane::Lane;
use crate::timeouts::{CONNECTION_TIMEOUT, PING_INTERVAL, STREAM_TIMEOUT, STREAM_TIMEOUT_FOR_BLOB};
use crate::transfer::BulkTransfer;
use crate::wire::{self, ACK_INTERVAL, BlobPart, Hello, Up};
use crate::{DatagramOffer, Reason};

/// The most bytes in a blob, compressed or not, whatever the room says.
pub(super) const MAX_BLOB_BYTES: usize = 256 << 20;
const ROUND_TRIPS_KEPT: usize = 7;

#[derive(Default)]
pub(super) struct Connection {
    phase: Phase,
    /// Messages to send. They outlast the stream's phase, as a leave is the last of them.
    outgoing: VecDeque<Vec<u8>>,
    /// The last few, on this stream or earlier ones.
    round_trips: VecDeque<Duration>,
    /// By both paths, copies included.
    bytes_sent: u64,
    bytes_received: u64,
}

#[derive(Default)]
enum Phase {
    #[default]
    Closed,
    Open(Box<Stream>),
    /// It has been given up, and the transport has yet to close it.
    Stale,
}

struct Stream {
    is_welcomed: bool,
    /// What both ends have, once the first ping has been answered.
    abilities: Option<Abilities>,
    transfer: BulkTransfer,
    lane: Lane,
    offers: Offers,
    /// Each message counts once, whichever path brought it.
    bytes_read: u64,
    bytes_acknowledged: u64,
    opened_at: Duration,
    heard_at: Duration,
    /// When the stream itself last brought anything.
    streamed_at: Duration,
    next_ping_at: Duration,
}

impl Connection {
    /// Says hello on a new stream, and offers this release's abilities.
    pub(super) fn open(&mut self, now: Duration, hello: &Hello) {
        self.phase = Phase::Open(Box::new(Stream {
            is_welcomed: false,
            abilities: None,
            transfer: BulkTransfer::default(),
            lane: Lane::of_peer(),
            offers: Offers::new(),
            bytes_read: 0,
            bytes_acknowledged: 0,
            opened_at: now,
            heard_at: now,
            streamed_at: now,
            next_ping_at: now + PING_INTERVAL,
        }));
        self.outgoing = [hello.to_message()].into();
        self.send(&Up::Ping { stamp: Abilities::ALL.to_offer(), read: 0 });
    }

    /// The stream has gone, and with it all that was not sent.
    pub(super) fn on_closed(&mut self) {
        self.phase = Phase::Closed;
        self.outgoing.clear();
    }

    /// Has the transport close the stream, and dial again.
    pub(super) fn abandon(&mut self) {
        self.phase = Phase::Stale;
        self.outgoing.clear();
    }

    /// Sends what is queued, and nothing after it.
    pub(super) fn finish(&mut self) {
        self.phase = Phase::Closed;
    }

    fn stream(&self) -> Option<&Stream> {
        match &self.phase {
            Phase::Open(stream) => Some(stream),
            Phase::Closed | Phase::Stale => None,
        }
    }

    fn stream_mut(&mut self) -> Option<&mut Stream> {
        match &mut self.phase {
            Phase::Open(stream) => Some(stream),
            Phase::Closed | Phase::Stale => None,
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.stream().is_some()
    }

    pub(super) fn is_stale(&self) -> bool {
        matches!(self.phase, Phase::Stale)
    }

    pub(super) fn is_welcomed(&self) -> bool {
        self.stream().is_some_and(|stream| stream.is_welcomed)
    }

    pub(super) fn is_silent(&self, now: Duration, awaits_blob: bool) -> bool {
        let stream_timeout = if awaits_blob { STREAM_TIMEOUT_FOR_BLOB } else { STREAM_TIMEOUT };
        self.stream().is_some_and(|stream| {
            now - stream.heard_at >= CONNECTION_TIMEOUT || now - stream.streamed_at >= stream_timeout
        })
    }

    pub(super) fn abilities(&self) -> Option<Abilities> {
        self.stream()?.abilities
    }

    pub(super) fn has(&self, abilities: Abilities) -> bool {
        self.abilities().unwrap_or_default().contains(abilities)
    }

    pub(super) fn send(&mut self, message: &Up) {
        if self.is_open() {
            self.outgoing.push_back(wire::encode(message));
        }
    }

    pub(super) fn send_blob(&mut self, id: u32, blob: Vec<u8>) {
        if let Some(stream) = self.stream_mut() {
            stream.transfer.send(id, blob.into());
        }
    }

    pub(super) fn blobs_queued(&self) -> usize {
        self.stream().map_or(0, |stream| stream.transfer.blobs_queued())
    }

    /// The stream has brought a message. Gives whether it is to be taken.
    pub(super) fn on_stream(&mut self, now: Duration, message: &[u8]) -> Result<bool, Reason> {
        let Phase::Open(stream) = &mut self.phase else { return Ok(false) };
        self.bytes_received += message.len() as u64;
        stream.streamed_at = now;
        stream.lane.on_stream(message)
    }

    pub(super) fn on_datagram(&mut self, now: Duration, datagram: &[u8]) -> Result<(), Reason> {
        let Phase::Open(stream) = &mut self.phase else { return Ok(()) };
        self.bytes_received += datagram.len() as u64;
        stream.offers.on_datagram();
        stream.lane.on_datagram(now, datagram)
    }

    /// The next message in order, if it has come by datagram.
    pub(super) fn poll_message(&mut self) -> Option<Vec<u8>> {
        self.stream_mut()?.lane.poll_message()
    }

    /// A message of so many bytes has been taken, from either path.
    pub(super) fn on_message(&mut self, now: Duration, bytes: usize) {
        let Some(stream) = self.stream_mut() else { return };
        stream.heard_at = now;
        stream.bytes_read += bytes as u64;
        let read = stream.bytes_read;
        if read - stream.bytes_acknowledged >= ACK_INTERVAL {
            stream.bytes_acknowledged = read;
            self.send(&Up::Ack { read });
        }
    }

    pub(super) fn on_welcome(&mut self) {
        if let Some(stream) = self.stream_mut() {
            stream.is_welcomed = true;
        }
    }

    /// Measures the round trip. For the first pong of a stream, it gives the abilities agreed on.
    pub(super) fn on_pong(&mut self, now: Duration, stamp: u64) -> Option<Abilities> {
        let stream = self.stream_mut()?;
        let is_first = stream.abilities.is_none();
        let sent_at = if is_first { stream.opened_at } else { Duration::from_micros(stamp) };
        // A sequencer that has no abilities only echoes the offer.
        let answer = Abilities::from_answer(stamp).unwrap_or_default();
        let agreed = *stream.abilities.get_or_insert(answer.intersection(Abilities::ALL));

        if self.round_trips.len() == ROUND_TRIPS_KEPT {
            self.round_trips.pop_front();
        }
        self.round_trips.push_back(now.saturating_sub(sent_at));
        is_first.then_some(agreed)
    }

    /// Takes in a part of a blob, and gives the blob that it completes.
    pub(super) fn on_blob_part(&mut self, now: Duration, part: BlobPart) -> Result<Option<(u32, Vec<u8>)>, Reason> {
        if matches!(part, BlobPart::Start { size, .. } if size as usize > MAX_BLOB_BYTES) {
            return Err(Reason::Malformed);
        }
        self.stream_mut().ok_or(Reason::Malformed)?.transfer.receive(now, part)
    }

    pub(super) fn ping_if_due(&mut self, now: Duration) {
        let Some(stream) = self.stream_mut().filter(|stream| now >= stream.next_ping_at) else { return };
        let read = stream.bytes_read;
        stream.next_ping_at = now + PING_INTERVAL;
        stream.bytes_acknowledged = read;
        self.send(&Up::Ping { stamp: now.as_micros() as u64, read });
    }

    /// Chunks go last, so that an input is never behind more of them than it must be.
    pub(super) fn poll_transmit(&mut self, now: Duration) -> Option<Vec<u8>> {
        let message = match self.outgoing.pop_front() {
            Some(message) => {
                if let Some(stream) = self.stream_mut() {
                    stream.lane.on_sent(&message[..].into());
                }
                message
            }
            None => self.stream_mut()?.transfer.poll(now, |part| wire::encode(&Up::Blob(part)))?,
        };
        self.bytes_sent += message.len() as u64;
        Some(message)
    }

    /// The transport has no datagram path. This asks for one when it is time, and gives the answer.
    pub(super) fn poll_datagram_offer(&mut self, now: Duration) -> Option<DatagramOffer> {
        if !self.is_welcomed() || !self.has(Abilities::DATAGRAMS) {
            return None;
        }
        let stream = self.stream_mut()?;
        stream.lane.set_path(None);
        if stream.offers.poll_request(now) {
            self.send(&Up::RequestDatagrams);
        }
        self.stream_mut()?.offers.take()
    }

    pub(super) fn on_datagram_offer(&mut self, offer: DatagramOffer) -> Result<(), Reason> {
        self.stream_mut().ok_or(Reason::Malformed)?.offers.on_offer(offer)
    }

    pub(super) fn poll_datagram(&mut self, now: Duration, max_bytes: usize) -> Option<Vec<u8>> {
        let lane = &mut self.stream_mut()?.lane;
        lane.set_path(Some(max_bytes));
        let datagram = lane.poll_datagram(now)?;
        self.bytes_sent += datagram.len() as u64;
        Some(datagram)
    }

    /// The lane, while datagrams are arriving.
    pub(super) fn lane_in_use(&self, now: Duration) -> Option<&Lane> {
        self.stream().map(|stream| &stream.lane).filter(|lane| lane.is_in_use(now))
    }

    /// The round trip that `percent` of the last few were quicker than. Unlike a mean, it ignores a stall.
    pub(super) fn round_trip(&self, percent: usize) -> Duration {
        let count = self.round_trips.len();
        let mut sorted: [_; ROUND_TRIPS_KEPT] = std::array::from_fn(|index| self.round_trips.get(index).copied());
        sorted[..count].sort_unstable();
        sorted[count.saturating_sub(1) * percent / 100].unwrap_or_default()
    }

    pub(super) fn bytes_sent(&self) -> u64 {
        self.bytes_sent
    }

    pub(super) fn bytes_received(&self) -> u64 {
        self.bytes_received
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::hello;

    fn opened() -> Connection {
        let mut connection = Connection::default();
        connection.open(Duration::from_secs(1), &hello(None));
        connection
    }

    #[test]
    fn an_echo_of_the_offer_agrees_on_nothing_and_still_times_the_round_trip() {
        let mut connection = opened();
        assert_eq!(connection.on_pong(Duration::from_millis(1_080), Abilities::ALL.to_offer()), Some(Abilities::NONE));
        assert_eq!(connection.round_trip(50), Duration::from_millis(80));
    }

    #[test]
    fn abilities_are_agreed_once_for_each_stream() {
        let mut connection = opened();
        let answer = Abilities::PRESENCE.to_answer();
        assert_eq!(connection.on_pong(Duration::from_secs(1), answer), Some(Abilities::PRESENCE));
        assert_eq!(connection.on_pong(Duration::from_secs(2), 1_500_000), None);
        assert!(connection.has(Abilities::PRESENCE));

        connection.open(Duration::from_secs(3), &hello(None));
        assert_eq!(connection.abilities(), None);
    }

    #[test]
    fn a_finished_stream_sends_what_was_queued_and_a_lost_one_does_not() {
        let (mut finished, mut lost) = (opened(), opened());
        finished.finish();
        finished.send(&Up::Leave);
        lost.on_closed();
        let count =
            |connection: &mut Connection| std::iter::from_fn(|| connection.poll_transmit(Duration::ZERO)).count();
        assert_eq!((count(&mut finished), count(&mut lost)), (2, 0));
    }
}
