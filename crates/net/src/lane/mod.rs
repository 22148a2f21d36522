//! The redundancy layer: one connection's messages go by its stream, and datagrams race them.
//!
//! Every message but the parts of a blob has a number. The stream keeps its order, so it carries no
//! numbers, and its bytes are the same with datagrams or without. `docs/protocol.md` has the rules.

mod datagram;
mod loss;
mod offer;
mod receiver;
mod sender;

use std::sync::Arc;
use std::time::Duration;

use datagram::{Datagram, HEADER_BYTES, MAX_DATAGRAM_BYTES, MAX_PIECES, PIECE_BYTES, Piece};
use loss::{Arrivals, LossMeter};
pub use offer::DatagramOffer;
use receiver::Receiver;
use sender::{Outgoing, Sender};

use crate::Reason;
use crate::time::{TokenBucket, time_for};
use crate::timeouts::DATAGRAM_SILENCE;
use crate::wire;

/// What one end sends at most. What does not fit is left to the stream.
const BYTES_PER_SECOND: u32 = 64 << 10;
const BURST: Duration = Duration::from_millis(250);
/// A small datagram counts as this many bytes, which bounds their number too.
const LEAST_COUNTED_BYTES: usize = 128;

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
    /// Whether a path is open or may open, so that messages are worth keeping for it.
    expects_path: bool,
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
            expects_path: false,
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

    /// A path for datagrams of up to so many bytes is open, or one is yet to open.
    pub(crate) fn set_path(&mut self, max_bytes: Option<usize>) {
        self.path = max_bytes.filter(|bytes| *bytes >= HEADER_BYTES).map(|bytes| bytes.min(MAX_DATAGRAM_BYTES));
        self.expects_path = true;
        if self.path.is_none() {
            self.heard_at = None;
        }
    }

    pub(crate) fn has_path(&self) -> bool {
        self.path.is_some()
    }

    /// A message that is no part of a blob is going by the stream.
    pub(crate) fn on_sent(&mut self, message: &Arc<[u8]>) {
        if !self.expects_path || message.len() > MAX_PIECES * PIECE_BYTES {
            self.sender.skip();
        } else if self.path.is_some() {
            self.sender.push(message);
        } else {
            // On a bad link the stream is seconds behind when the path opens, and all else would wait for it.
            self.sender.keep(message);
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
        let Datagram { number, taken, missing, counts, pieces } = wire::decode(bytes)?;
        let is_valid = |piece: &Piece| piece.is_well_formed() && (piece.index > 0 || piece.bytes[0] != self.blob_tag);
        if taken > self.sender.count()
            || counts.expected > self.datagrams_sent
            || counts.lost > counts.expected
            || !pieces.iter().all(is_valid)
        {
            return Err(Reason::Malformed);
        }
        self.heard_at = Some(now);
        self.arrivals.on_datagram(number);
        self.inbound.update(self.arrivals.counts());
        self.outbound.update(counts);
        self.sender.on_report(taken, missing);
        for piece in &pieces {
            self.receiver.hold(piece)?;
        }
        // A report is never answered with a report, or two ends that both lack something would never stop.
        self.owes_report |= !pieces.is_empty() && self.receiver.missing() > 0;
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
            let due = self.sender.take_due(now, self.path? - HEADER_BYTES, self.outbound.percent());
            let missing = self.receiver.missing();
            let is_report = std::mem::take(&mut self.owes_report) && missing > 0;
            if due.is_empty() && !is_report {
                continue;
            }
            let datagram = wire::encode(&Datagram {
                number: self.datagrams_sent,
                taken: self.receiver.taken(),
                missing,
                counts: self.arrivals.counts(),
                pieces: due.iter().map(Outgoing::piece).collect(),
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
    use super::loss::LossCounts;
    use super::*;

    const fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    fn open() -> Lane {
        let mut lane = Lane::of_sequencer();
        lane.set_path(Some(MAX_DATAGRAM_BYTES));
        lane
    }

    fn send(lane: &mut Lane, message: &[u8]) {
        lane.on_sent(&message.into());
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
        send(&mut lane, b"a");
        send(&mut lane, b"bc");
        assert_eq!(drain(&mut lane, ms(0)), [b"\x00\x01\x00\x00\x00\x02\x00\x00\x01\x01a\x01\x00\x01\x02bc"]);
    }

    #[test]
    fn a_message_whose_every_copy_was_lost_is_asked_for_again() {
        let (mut sender, mut receiver) = (open(), open());
        send(&mut sender, b"first");
        assert_eq!([0, 100, 200].map(|at| drain(&mut sender, ms(at)).len()), [1, 1, 0]);

        send(&mut sender, b"second");
        receiver.on_datagram(ms(200), &drain(&mut sender, ms(200))[0]).unwrap();
        assert!(taken(&mut receiver).is_empty());
        sender.on_datagram(ms(201), &drain(&mut receiver, ms(200))[0]).unwrap();
        receiver.on_datagram(ms(202), &drain(&mut sender, ms(201))[0]).unwrap();

        assert_eq!(taken(&mut receiver), [&b"first"[..], b"second"]);
    }

    #[test]
    fn a_path_that_opens_late_brings_all_that_a_slow_stream_has_not() {
        let (mut sender, mut receiver, mut arrived) = (open(), open(), Vec::new());
        let messages = Vec::from_iter((0..400_u16).map(|number| [&[0][..], &number.to_le_bytes()].concat()));
        sender.set_path(None);
        messages[..399].iter().for_each(|message| send(&mut sender, message));
        sender.set_path(Some(MAX_DATAGRAM_BYTES));
        assert!(drain(&mut sender, ms(0)).is_empty());

        send(&mut sender, &messages[399]);
        for now in (0..10).map(|round| ms(100 * round)) {
            for datagram in drain(&mut sender, now) {
                receiver.on_datagram(now, &datagram).unwrap();
                arrived.extend(taken(&mut receiver));
            }
            drain(&mut receiver, now).iter().for_each(|report| sender.on_datagram(now, report).unwrap());
        }
        assert_eq!(arrived, messages);
    }

    #[test]
    fn a_message_of_up_to_eight_pieces_goes_in_as_many_datagrams_in_any_order() {
        for (bytes, datagrams) in [(960, 1), (2_800, 3), (7_680, 8), (7_681, 0)] {
            let (mut sender, mut receiver) = (open(), open());
            let message = Vec::from_iter((0..bytes).map(|index| (index % 251) as u8));
            send(&mut sender, &message);
            let sent = drain(&mut sender, ms(0));
            sent.iter().rev().for_each(|datagram| receiver.on_datagram(ms(0), datagram).unwrap());

            assert_eq!(sent.len(), datagrams);
            assert_eq!(taken(&mut receiver), Vec::from_iter((datagrams > 0).then_some(message)));
        }
    }

    #[test]
    fn a_message_too_large_for_the_path_waits_for_the_stream_and_holds_up_the_next() {
        let (mut sender, mut receiver) = (open(), open());
        sender.set_path(Some(100));
        send(&mut sender, &[1; 90]);
        send(&mut sender, b"small");
        let datagrams = drain(&mut sender, ms(0));
        assert!(datagrams.len() == 1 && datagrams[0].len() < 30);

        receiver.on_datagram(ms(0), &datagrams[0]).unwrap();
        assert!(taken(&mut receiver).is_empty());
        assert_eq!(receiver.on_stream(&[1; 90]), Ok(true));
        assert_eq!(taken(&mut receiver), [b"small"]);
    }

    #[test]
    fn the_parts_of_a_blob_take_no_number() {
        let (mut sender, mut receiver) = (open(), open());
        send(&mut sender, b"a");
        receiver.on_datagram(ms(0), &drain(&mut sender, ms(0))[0]).unwrap();
        assert_eq!(taken(&mut receiver), [b"a"]);

        let receipt = wire::encode(&wire::Up::Blob(wire::BlobPart::Receipt));
        assert_eq!((receiver.on_stream(&receipt), receiver.on_stream(b"a")), (Ok(true), Ok(false)));
        assert_eq!(wire::encode(&wire::Down::Blob(wire::BlobPart::Receipt))[0], wire::DOWN_BLOB_TAG);
    }

    #[test]
    fn a_datagram_that_no_honest_end_could_send_is_refused() {
        let (blob_part, whole) = ([wire::UP_BLOB_TAG, 2], Piece::of(0, b"a", 0));
        let holding = |pieces| Datagram { pieces, ..Datagram::default() };
        for datagram in [
            Datagram { taken: 1, ..Datagram::default() },
            Datagram { counts: LossCounts { expected: 1, lost: 0 }, ..Datagram::default() },
            Datagram { counts: LossCounts { expected: 0, lost: 1 }, ..Datagram::default() },
            holding(vec![Piece { bytes: b"", ..whole }]),
            holding(vec![Piece { bytes: &[1; PIECE_BYTES + 1], ..whole }]),
            holding(vec![Piece { bytes: &blob_part, ..whole }]),
            holding(vec![Piece { index: 1, ..whole }]),
            holding(vec![Piece { count: 9, ..whole }]),
            holding(vec![whole, Piece { index: 1, count: 2, ..whole }]),
        ] {
            assert_eq!(open().on_datagram(ms(0), &wire::encode(&datagram)), Err(Reason::Malformed), "{datagram:?}");
        }
        assert_eq!(open().on_datagram(ms(0), &wire::encode(&holding(vec![whole]))), Ok(()));
        assert_eq!(open().on_datagram(ms(0), &[0; 7]), Err(Reason::Malformed));
        assert_eq!(open().on_datagram(ms(0), &[0; 1_201]), Err(Reason::too_large("a datagram", 1_200)));
    }

    #[test]
    fn however_much_it_is_given_it_sends_no_more_than_its_allowance() {
        let (mut lane, mut sent) = (open(), 0);
        for now in 0..10_000 {
            send(&mut lane, &[1; 900]);
            sent += drain(&mut lane, ms(now)).iter().map(Vec::len).sum::<usize>();
        }
        assert!((600 << 10..=656 << 10).contains(&sent), "{sent}");
    }
}
