//! Takes each message once and in order, by whichever path brings it first.

use std::collections::BTreeMap;

use super::datagram::Piece;
use crate::Reason;

/// How many messages past the next it holds. Later ones must come again.
const WINDOW: u64 = 128;

#[derive(Default)]
pub(super) struct Receiver {
    taken: u64,
    /// How many messages the stream has brought, copies included.
    streamed: u64,
    /// The bytes of the messages that were taken and that the stream has yet to bring.
    bytes_ahead: u64,
    /// Each message's pieces. One that has not come is empty.
    held: BTreeMap<u64, Vec<Vec<u8>>>,
    /// The number after the highest that a datagram has brought.
    seen: u64,
}

impl Receiver {
    /// The stream's next message has so many bytes. Gives whether it is to be taken.
    pub(super) fn on_stream(&mut self, bytes: usize) -> Result<bool, Reason> {
        self.streamed += 1;
        if self.streamed <= self.taken {
            // No limit on rates sees a copy, so it must not be a way to send more.
            self.bytes_ahead = self.bytes_ahead.checked_sub(bytes as u64).ok_or(Reason::Malformed)?;
            return Ok(false);
        }
        self.held.remove(&self.taken);
        self.taken += 1;
        Ok(true)
    }

    /// A datagram has brought this piece, which is well formed.
    pub(super) fn hold(&mut self, piece: &Piece) -> Result<(), Reason> {
        self.seen = self.seen.max(piece.number.saturating_add(1));
        if !(self.taken..self.taken + WINDOW).contains(&piece.number) {
            return Ok(());
        }
        let pieces = self.held.entry(piece.number).or_insert_with(|| vec![Vec::new(); piece.count.into()]);
        if pieces.len() != usize::from(piece.count) {
            return Err(Reason::Malformed);
        }
        piece.bytes.clone_into(&mut pieces[usize::from(piece.index)]);
        Ok(())
    }

    pub(super) fn poll(&mut self) -> Option<Vec<u8>> {
        if !self.has_whole(self.taken) {
            return None;
        }
        let message = self.held.remove(&self.taken)?.concat();
        self.taken += 1;
        self.bytes_ahead += message.len() as u64;
        Some(message)
    }

    pub(super) fn taken(&self) -> u64 {
        self.taken
    }

    /// How many messages in a row it lacks after those that can be taken now, as far as it has seen.
    pub(super) fn missing(&self) -> u8 {
        let from_first_gap = (self.taken..self.seen).skip_while(|number| self.has_whole(*number));
        from_first_gap.take_while(|number| !self.has_whole(*number)).take(WINDOW as usize).count() as u8
    }

    fn has_whole(&self, number: u64) -> bool {
        self.held.get(&number).is_some_and(|pieces| pieces.iter().all(|piece| !piece.is_empty()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hold(receiver: &mut Receiver, number: u64) {
        receiver.hold(&Piece::of(number, &[number as u8], 0)).unwrap();
    }

    #[test]
    fn each_message_is_taken_once_and_in_order_by_either_path() {
        let mut receiver = Receiver::default();
        [2, 1, 2].into_iter().for_each(|number| hold(&mut receiver, number));
        assert_eq!((receiver.poll(), receiver.missing()), (None, 1));

        assert_eq!(receiver.on_stream(1), Ok(true));
        assert_eq!([(); 3].map(|()| receiver.poll()), [Some(vec![1]), Some(vec![2]), None]);
        [1, 3].into_iter().for_each(|number| hold(&mut receiver, number));
        assert_eq!(receiver.missing(), 0);
        assert_eq!([(); 3].map(|()| receiver.on_stream(1)), [Ok(false), Ok(false), Ok(true)]);
        assert_eq!(receiver.poll(), None);
    }

    #[test]
    fn a_copy_may_not_be_larger_than_what_was_taken() {
        let mut receiver = Receiver::default();
        hold(&mut receiver, 0);
        receiver.poll().unwrap();
        assert_eq!(receiver.on_stream(2), Err(Reason::Malformed));
    }

    #[test]
    fn it_holds_nothing_past_its_window_but_reports_the_gap() {
        let mut receiver = Receiver::default();
        [u64::MAX, WINDOW].into_iter().for_each(|number| hold(&mut receiver, number));
        assert_eq!((receiver.held.len(), receiver.missing()), (0, 128));
        hold(&mut receiver, WINDOW - 1);
        assert_eq!((receiver.held.len(), receiver.missing()), (1, 127));
    }
}
