//! Takes each message once and in order, by whichever path brings it first.

use std::collections::BTreeMap;

use crate::Reason;

/// How many messages past the next it holds. Later ones are left to the stream.
const WINDOW: u64 = 256;

#[derive(Default)]
pub(super) struct Receiver {
    taken: u64,
    /// How many messages the stream has brought, copies included.
    streamed: u64,
    /// The bytes of the messages that were taken and that the stream has yet to bring.
    bytes_ahead: u64,
    held: BTreeMap<u64, Vec<u8>>,
}

impl Receiver {
    /// The stream's next message has so many bytes. Gives whether it is to be taken.
    pub(super) fn on_stream(&mut self, bytes: usize) -> Result<bool, Reason> {
        self.streamed += 1;
        if self.streamed <= self.taken {
            // No limit sees a copy, so it must not be a way to send more.
            self.bytes_ahead = self.bytes_ahead.checked_sub(bytes as u64).ok_or(Reason::Malformed)?;
            return Ok(false);
        }
        self.held.remove(&self.taken);
        self.taken += 1;
        Ok(true)
    }

    /// A datagram has brought this message.
    pub(super) fn hold(&mut self, number: u64, message: &[u8]) {
        if (self.taken..self.taken + WINDOW).contains(&number) {
            self.held.entry(number).or_insert_with(|| message.to_vec());
        }
    }

    pub(super) fn poll(&mut self) -> Option<Vec<u8>> {
        let message = self.held.remove(&self.taken)?;
        self.taken += 1;
        self.bytes_ahead += message.len() as u64;
        Some(message)
    }

    pub(super) fn taken(&self) -> u64 {
        self.taken
    }

    /// Whether it holds a message that cannot be taken until another comes.
    pub(super) fn has_gap(&self) -> bool {
        self.held.last_key_value().is_some_and(|(last, _)| last - self.taken >= self.held.len() as u64)
    }

    /// How many messages it lacks before the first that it holds.
    pub(super) fn missing(&self) -> u8 {
        self.held.first_key_value().map_or(0, |(first, _)| (first - self.taken) as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_message_is_taken_once_and_in_order_by_either_path() {
        let mut receiver = Receiver::default();
        for number in [2, 1, 2] {
            receiver.hold(number, &[number as u8]);
        }
        assert_eq!((receiver.poll(), receiver.has_gap(), receiver.missing()), (None, true, 1));

        assert_eq!(receiver.on_stream(1), Ok(true));
        assert_eq!([(); 3].map(|()| receiver.poll()), [Some(vec![1]), Some(vec![2]), None]);
        receiver.hold(1, &[1]);
        receiver.hold(3, &[3]);
        assert!(!receiver.has_gap());
        assert_eq!([(); 3].map(|()| receiver.on_stream(1)), [Ok(false), Ok(false), Ok(true)]);
        assert_eq!(receiver.poll(), None);
    }

    #[test]
    fn a_copy_may_not_be_larger_than_what_was_taken() {
        let mut receiver = Receiver::default();
        receiver.hold(0, b"ping");
        receiver.poll().unwrap();
        assert_eq!(receiver.on_stream(5), Err(Reason::Malformed));
    }

    #[test]
    fn it_holds_nothing_past_its_window() {
        let mut receiver = Receiver::default();
        [u64::MAX, WINDOW].into_iter().for_each(|number| receiver.hold(number, b"x"));
        assert!(!receiver.has_gap());
        receiver.hold(WINDOW - 1, b"x");
        assert_eq!(receiver.missing(), 255);
    }
}
