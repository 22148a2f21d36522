//! The redundancy layer: one connection's messages go by its stream, and datagrams race them.
//!
//! Every message but the parts of a blob has a number. The stream keeps its order, so it carries no
//! numbers, and its bytes are the same with datagrams or without. `docs/protocol.md` has the rules.

mod loss;
mod offer;
mod receiver;
mod sender;

use std::time::Duration;

use loss::{Arrivals, LossCounts, LossMeter};
pub use offer::DatagramOffer;
use receiver::Receiver;
use sender::Sender;
use serde::{Deserialize, Serialize};

use crate::Reason;
use crate::time::{TokenBucket, time_for};
use crate::timeouts::DATAGRAM_SILENCE;
use crate::wire;

/// The most bytes in a datagram. A path may allow fewer.
pub(crate) const MAX_DATAGRAM_BYTES: usize = 1_200;
/// The most that a datagram's fields take before its messages: four counts, a byte and a length.
const HEADER_BYTES: usize = 4 * 10 + 1 + 2;
/// What one end sends at most. What does not fit is left to the stream.
const BYTES_PER_SECOND: u32 = 64 << 10;
const BURST: Duration = Duration::from_millis(250);
/// A small datagram counts as this many bytes, which bounds their number too.
const LEAST_COUNTED_BYTES: usize = 128;

// On the wire: its fields are frozen.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Datagram<'a> {
    number: u64,
    /// How many messages its sender has taken, by either path.
    taken: u64,
    /// How many it lacks after those, if it holds a later one.
    missing: u8,
    /// Of the datagrams that were sent to it.
    counts: LossCounts,
    #[serde(borrow)]
    messages: Vec<(u64, &'a [u8])>,
}

/// The share of a second's allowance that a datagram of this size uses.
pub(crate) fn datagram_cost(bytes: usize) -> Duration {
    time_for(bytes.max(LEAST_COUNTED_BYTES) as u64, BYTES_PER_SECOND)
}

/// One end of a connection, in both directions.
pub(crate) struct Lane {
    /// The first byte of a blob's part from the other end.
    blob_tag: u8,
    /// The most bytes in a datagram, while there is a path.
    path: Option<usize>,
    sender: Sender,
    receiver: Receiver,
    allowance: TokenBucket,
    datagrams_sent: u64,
    arrivals: Arrivals,
    inbound: LossMeter,
    outbound: LossMeter,
    heard_at: Option<Duration>,
    /// Whether the other end should hear at once of messages that are missing.
    owes_report: bool,
}

impl Lane {
    pub(crate) fn of_peer() -> Self {
        Self::new(wire::DOWN_BLOB_TAG)
    }

    pub(crate) fn of_sequencer() -> Self {
        Self::new(wire::UP_BLOB_TAG)
    }

    fn new(blob_tag: u8) -> Self {
        Self {
            blob_tag,
            path: None,
            sender: Sender::default(),
            receiver: Receiver::default(),
            allowance: TokenBucket::default(),
            datagrams_sent: 0,
            arrivals: Arrivals::default(),
            inbound: LossMeter::default(),
            outbound: LossMeter::default(),
            heard_at: None,
            owes_report: false,
        }
    }

    /// A path for datagrams of up to so many bytes is open, or none is.
    pub(crate) fn set_path(&mut self, max_bytes: Option<usize>) {
        self.path = max_bytes.filter(|bytes| *bytes >= HEADER_BYTES).map(|bytes| bytes.min(MAX_DATAGRAM_BYTES));
        if self.path.is_none() {
            self.sender.clear();
            self.heard_at = None;
        }
    }

    pub(crate) fn has_path(&self) -> bool {
        self.path.is_some()
    }

    /// A message that is no part of a blob is going by the stream.
    pub(crate) fn on_sent(&mut self, message: &[u8]) {
        match self.path {
            Some(max_bytes) if message.len() < max_bytes => self.sender.push(message.into()),
            _ => self.sender.skip(),
        }
    }

    /// A message has come by the stream. Gives whether it is new, and not the copy of one that was taken.
    pub(crate) fn on_stream(&mut self, message: &[u8]) -> Result<bool, Reason> {
        if message.first() == Some(&self.blob_tag) { Ok(true) } else { self.receiver.on_stream(message.len()) }
    }

    pub(crate) fn on_datagram(&mut self, now: Duration, bytes: &[u8]) -> Result<(), Reason> {
        if bytes.len() > MAX_DATAGRAM_BYTES {
            return Err(Reason::too_large("a datagram", MAX_DATAGRAM_BYTES));
        }
        let Datagram { number, taken, missing, counts, messages } = wire::decode(bytes)?;
        let is_numbered = |message: &[u8]| message.first().is_some_and(|tag| *tag != self.blob_tag);
        if taken > self.sender.count()
            || counts.expected > self.datagrams_sent
            || counts.lost > counts.expected
            || !messages.iter().all(|(_, message)| is_numbered(message))
        {
            return Err(Reason::Malformed);
        }
        self.heard_at = Some(now);
        self.arrivals.on_datagram(number);
        self.inbound.update(self.arrivals.counts());
        self.outbound.update(counts);
        self.sender.on_report(taken, missing);
        for (number, message) in &messages {
            self.receiver.hold(*number, message);
        }
        // A report is never answered with a report, or two ends that both lack something would never stop.
        self.owes_report |= !messages.is_empty() && self.receiver.has_gap();
        Ok(())
    }

    /// The next message in order, if it has come by datagram. Call it after anything arrives.
    pub(crate) fn poll_message(&mut self) -> Option<Vec<u8>> {
        self.receiver.poll()
    }

    pub(crate) fn next_datagram_at(&self) -> Option<Duration> {
        self.path?;
        if self.owes_report { Some(Duration::ZERO) } else { self.sender.next_due() }
    }

    pub(crate) fn poll_datagram(&mut self, now: Duration) -> Option<Vec<u8>> {
        while self.next_datagram_at()? <= now {
            let messages = self.sender.take_due(now, self.path? - HEADER_BYTES, self.outbound.percent());
            let missing = self.receiver.missing();
            let is_report = std::mem::take(&mut self.owes_report) && missing > 0;
            if messages.is_empty() && !is_report {
                continue;
            }
            let datagram = wire::encode(&Datagram {
                number: self.datagrams_sent,
                taken: self.receiver.taken(),
                missing,
                counts: self.arrivals.counts(),
                messages: messages.iter().map(|(number, message)| (*number, &message[..])).collect(),
            });
            if self.allowance.spend(now, datagram_cost(datagram.len()), BURST) {
                self.datagrams_sent += 1;
                return Some(datagram);
            }
        }
        None
    }

    /// Whether datagrams are arriving.
    pub(crate) fn is_in_use(&self, now: Duration) -> bool {
        self.heard_at.is_some_and(|heard_at| now - heard_at < DATAGRAM_SILENCE)
    }

    /// The loss among the datagrams that come to this end.
    pub(crate) fn inbound(&self) -> &LossMeter {
        &self.inbound
    }

    /// The loss among those that it sends, as the other end reports it.
    pub(crate) fn outbound(&self) -> &LossMeter {
        &self.outbound
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    fn open() -> Lane {
        let mut lane = Lane::of_sequencer();
        lane.set_path(Some(MAX_DATAGRAM_BYTES));
        lane
    }

    fn taken(lane: &mut Lane) -> Vec<Vec<u8>> {
        std::iter::from_fn(|| lane.poll_message()).collect()
    }

    fn drain(lane: &mut Lane, now: Duration) -> Vec<Vec<u8>> {
        std::iter::from_fn(|| lane.poll_datagram(now)).collect()
    }

    #[test]
    fn a_datagram_is_as_the_protocol_spells_it() {
        let mut lane = open();
        lane.on_stream(b"hello").unwrap();
        lane.on_sent(b"a");
        lane.on_sent(b"bc");
        assert_eq!(drain(&mut lane, ms(0)), [b"\x00\x01\x00\x00\x00\x02\x00\x01a\x01\x02bc"]);
    }

    #[test]
    fn a_message_whose_every_copy_was_lost_is_asked_for_again() {
        let (mut sender, mut receiver) = (open(), open());
        sender.on_sent(b"first");
        assert_eq!([0, 100, 200].map(|at| drain(&mut sender, ms(at)).len()), [1, 1, 0]);

        sender.on_sent(b"second");
        receiver.on_datagram(ms(200), &drain(&mut sender, ms(200))[0]).unwrap();
        assert!(taken(&mut receiver).is_empty());
        sender.on_datagram(ms(201), &drain(&mut receiver, ms(200))[0]).unwrap();
        receiver.on_datagram(ms(202), &drain(&mut sender, ms(201))[0]).unwrap();

        assert_eq!(taken(&mut receiver), [&b"first"[..], b"second"]);
    }

    #[test]
    fn a_message_too_large_for_the_path_waits_for_the_stream_and_holds_up_the_next() {
        let (mut sender, mut receiver) = (open(), open());
        sender.set_path(Some(100));
        sender.on_sent(&[1; 90]);
        sender.on_sent(b"small");
        let datagrams = drain(&mut sender, ms(0));
        assert!(datagrams.len() == 1 && datagrams[0].len() < 20);

        receiver.on_datagram(ms(0), &datagrams[0]).unwrap();
        assert!(taken(&mut receiver).is_empty());
        assert_eq!(receiver.on_stream(&[1; 90]), Ok(true));
        assert_eq!(taken(&mut receiver), [b"small"]);
    }

    #[test]
    fn the_parts_of_a_blob_take_no_number() {
        let (mut sender, mut receiver) = (open(), open());
        sender.on_sent(b"a");
        receiver.on_datagram(ms(0), &drain(&mut sender, ms(0))[0]).unwrap();
        assert_eq!(taken(&mut receiver), [b"a"]);

        let receipt = wire::encode(&wire::Up::Blob(wire::BlobPart::Receipt));
        assert_eq!((receiver.on_stream(&receipt), receiver.on_stream(b"a")), (Ok(true), Ok(false)));
        assert_eq!(wire::encode(&wire::Down::Blob(wire::BlobPart::Receipt))[0], wire::DOWN_BLOB_TAG);
    }

    #[test]
    fn a_datagram_that_no_honest_end_could_send_is_refused() {
        let blob_part = [wire::UP_BLOB_TAG, 2];
        for datagram in [
            Datagram { taken: 1, ..Datagram::default() },
            Datagram { counts: LossCounts { expected: 1, lost: 0 }, ..Datagram::default() },
            Datagram { counts: LossCounts { expected: 0, lost: 1 }, ..Datagram::default() },
            Datagram { messages: vec![(0, b"")], ..Datagram::default() },
            Datagram { messages: vec![(0, &blob_part)], ..Datagram::default() },
        ] {
            assert_eq!(open().on_datagram(ms(0), &wire::encode(&datagram)), Err(Reason::Malformed), "{datagram:?}");
        }
        assert_eq!(open().on_datagram(ms(0), &wire::encode(&Datagram::default())), Ok(()));
        assert_eq!(open().on_datagram(ms(0), &[0; 7]), Err(Reason::Malformed));
        assert_eq!(open().on_datagram(ms(0), &[0; 1_201]), Err(Reason::too_large("a datagram", 1_200)));
    }

    #[test]
    fn however_much_it_is_given_it_sends_no_more_than_its_allowance() {
        let (mut lane, mut sent) = (open(), 0);
        for now in 0..10_000 {
            lane.on_sent(&[1; 1_000]);
            sent += drain(&mut lane, ms(now)).iter().map(Vec::len).sum::<usize>();
        }
        assert!((600 << 10..=656 << 10).contains(&sent), "{sent}");
    }
}
