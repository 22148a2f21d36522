//! Decides which pieces go in the next datagram, and how often each is repeated.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::datagram::{PIECE_BYTES, PIECE_HEADER_BYTES, Piece};
use crate::time::{TokenBucket, time_for};

/// The most pieces that wait to be acknowledged. Older ones are left to the stream.
const MAX_PENDING: usize = 512;
/// On a path that loses any. Between the two, there is one more for each 4% of loss.
const MIN_REPEATS: u8 = 3;
const MAX_REPEATS: u8 = 7;
/// On a clean path the one repeat waits so long that it can ride with the next turn, and with nothing
/// much sooner, or a short burst of loss would take both copies.
const CLEAN_PATH_GAP: Duration = Duration::from_millis(90);
/// On any other, the first gap is this divided by the number of repeats.
const FIRST_GAP: Duration = Duration::from_millis(36);
/// Repeats after a message's first are sent while all repeats stay within this rate, or within
/// `REPEAT_BYTES_PER_PERCENT` for each percent of loss if that is more.
const REPEAT_BYTES_PER_SECOND: u32 = 9 << 10;
const REPEAT_BYTES_PER_PERCENT: u32 = 1 << 10;
const REPEAT_BURST: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Sender {
    count: u64,
    pending: VecDeque<Pending>,
    /// The earliest time among them. A room asks every connection for it after every message.
    next_due: Option<Duration>,
    repeat_budget: TokenBucket,
}

/// One piece of a message.
#[derive(Clone)]
pub(super) struct Outgoing {
    number: u64,
    message: Arc<[u8]>,
    index: u8,
}

impl Outgoing {
    pub(super) fn piece(&self) -> Piece<'_> {
        Piece::of(self.number, &self.message, self.index)
    }
}

struct Pending {
    outgoing: Outgoing,
    /// None once it has had all of its repeats.
    next_copy: Option<NextCopy>,
}

#[derive(Clone, Copy, Default)]
struct NextCopy {
    /// 0 for the first copy, 1 for the first repeat, and so on.
    repeat: u8,
    /// From this time it rides in any datagram that is going.
    ready_at: Duration,
    /// At this time a datagram goes for its sake.
    due_at: Duration,
}

impl NextCopy {
    /// The copy after this one. The gaps grow, so that a burst of loss does not take every copy.
    fn after(self, now: Duration, loss_percent: u8) -> Option<Self> {
        let (repeats, first_gap) = if loss_percent == 0 {
            (1, CLEAN_PATH_GAP)
        } else {
            let repeats = (1 + loss_percent.div_ceil(4)).clamp(MIN_REPEATS, MAX_REPEATS);
            (repeats, FIRST_GAP / u32::from(repeats))
        };
        let repeat = self.repeat + 1;
        let gap = first_gap * u32::from(repeat);
        (repeat <= repeats).then_some(Self { repeat, ready_at: now + gap / 2, due_at: now + gap })
    }
}

impl Sender {
    /// How many messages have been numbered.
    pub(super) fn count(&self) -> u64 {
        self.count
    }

    /// Numbers a message that goes by datagram too.
    pub(super) fn push(&mut self, message: &Arc<[u8]>) {
        self.add(message, Some(NextCopy::default()));
        self.next_due = Some(Duration::ZERO);
    }

    /// Numbers one that goes by datagram only if the other end reports it missing.
    pub(super) fn keep(&mut self, message: &Arc<[u8]>) {
        self.add(message, None);
    }

    /// Numbers one that goes by the stream alone.
    pub(super) fn skip(&mut self) {
        self.count += 1;
    }

    fn add(&mut self, message: &Arc<[u8]>, next_copy: Option<NextCopy>) {
        for index in 0..message.len().div_ceil(PIECE_BYTES) as u8 {
            if self.pending.len() == MAX_PENDING {
                self.pending.pop_front();
            }
            let outgoing = Outgoing { number: self.count, message: Arc::clone(message), index };
            self.pending.push_back(Pending { outgoing, next_copy });
        }
        self.count += 1;
    }

    /// The other end has taken so many messages, and lacks the next `missing`.
    pub(super) fn on_report(&mut self, taken: u64, missing: u8) {
        while self.pending.pop_front_if(|pending| pending.outgoing.number < taken).is_some() {}
        for pending in
            self.pending.iter_mut().take_while(|pending| pending.outgoing.number < taken + u64::from(missing))
        {
            pending.next_copy.get_or_insert_default();
        }
        self.find_next_due();
    }

    pub(super) fn next_due(&self) -> Option<Duration> {
        self.next_due
    }

    /// The pieces for one datagram that has `capacity` bytes for them, oldest first.
    pub(super) fn take_due(&mut self, now: Duration, capacity: usize, loss_percent: u8) -> Vec<Outgoing> {
        let rate = REPEAT_BYTES_PER_SECOND.max(REPEAT_BYTES_PER_PERCENT * u32::from(loss_percent));
        let (mut due, mut space) = (Vec::new(), capacity);
        for pending in &mut self.pending {
            let Some(copy) = pending.next_copy.filter(|copy| copy.ready_at <= now) else { continue };
            let bytes = pending.outgoing.piece().bytes.len() + PIECE_HEADER_BYTES;
            if bytes > capacity {
                pending.next_copy = None;
                continue;
            }
            if bytes > space {
                break;
            }
            let cost = time_for(bytes as u64, rate);
            let is_sent = match copy.repeat {
                0 => true,
                // It goes whatever the budget, and may overdraw it.
                1 => {
                    self.repeat_budget.spend(now, cost, 2 * REPEAT_BURST);
                    true
                }
                _ => self.repeat_budget.spend(now, cost, REPEAT_BURST),
            };
            pending.next_copy = copy.after(now, loss_percent);
            if is_sent {
                space -= bytes;
                due.push(pending.outgoing.clone());
            }
        }
        self.find_next_due();
        due
    }

    fn find_next_due(&mut self) {
        self.next_due = self.pending.iter().filter_map(|pending| Some(pending.next_copy?.due_at)).min();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The milliseconds at which one message is sent, if it is never acknowledged.
    fn schedule(loss_percent: u8) -> Vec<u128> {
        let (mut sender, mut times) = (Sender::default(), Vec::new());
        sender.push(&[1].into());
        while let Some(due) = sender.next_due() {
            assert_eq!(sender.take_due(due, 100, loss_percent).len(), 1);
            times.push(due.as_millis());
        }
        times
    }

    #[test]
    fn more_loss_brings_more_repeats_and_sooner() {
        assert_eq!(schedule(0), [0, 90]);
        assert_eq!(schedule(5), [0, 12, 36, 72]);
        assert_eq!(schedule(25), [0, 5, 15, 30, 51, 77, 107, 143]);
        assert_eq!(schedule(100), schedule(25));
    }

    #[test]
    fn a_repeat_rides_with_a_later_message_and_an_acknowledged_one_is_not_repeated() {
        let mut sender = Sender::default();
        let send = |sender: &mut Sender, at: u64| {
            sender.push(&[1].into());
            Vec::from_iter(sender.take_due(Duration::from_millis(at), 100, 0).iter().map(|piece| piece.number))
        };
        assert_eq!(send(&mut sender, 0), [0]);
        assert_eq!(send(&mut sender, 50), [0, 1]);
        sender.on_report(2, 0);
        assert_eq!(send(&mut sender, 100), [2]);
    }

    #[test]
    fn large_turns_are_repeated_less_than_small_ones_but_always_once() {
        let copies_of_each = |bytes: usize| {
            let (mut sender, mut copies) = (Sender::default(), 0);
            for now in (0..50_000).map(Duration::from_millis) {
                if now.as_millis() % 50 == 0 {
                    sender.push(&vec![1; bytes].into());
                }
                while sender.next_due().is_some_and(|due| due <= now) {
                    copies += sender.take_due(now, 1_100, 5).len();
                }
            }
            (copies as f64 / 100.0).round() / 10.0
        };
        assert_eq!([50, 340, 900].map(copies_of_each), [4.0, 2.3, 2.0]);
    }

    #[test]
    fn on_a_dead_path_it_keeps_only_the_latest_messages() {
        let mut sender = Sender::default();
        (0..1_000).for_each(|_| sender.push(&[1].into()));
        assert_eq!(sender.take_due(Duration::ZERO, 15, 0)[0].number, 1_000 - MAX_PENDING as u64);
    }
}
