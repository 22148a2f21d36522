use std::time::Duration;

use crate::DatagramOffer;

/// A peer as its transport sees it. The transport gives it one reliable, ordered stream of
/// messages to the sequencer.
///
/// In each frame: [`receive`](Self::receive) what has arrived, call
/// [`Peer::frame_at`](crate::Peer::frame_at), send what [`poll_transmit`](Self::poll_transmit) gives, and
/// follow [`link`](Self::link). `now` is any monotonic clock, the same in every call.
///
/// A transport that can also carry datagrams, which may be lost, repeated or reordered, calls the last
/// three methods too. Their path belongs to one stream, and closes with it.
pub trait Endpoint {
    /// A new stream is open.
    fn connected(&mut self, now: Duration);

    /// One whole message has arrived.
    fn receive(&mut self, now: Duration, message: &[u8]);

    /// The stream has closed. Messages that it had not sent are not wanted on the next.
    fn disconnected(&mut self, now: Duration);

    /// The next message to send.
    fn poll_transmit(&mut self) -> Option<Vec<u8>>;

    /// What the transport should do with the stream.
    fn link(&self) -> Link;

    /// Where to open a path for datagrams. Call it in each frame in which no path is open or opening.
    fn poll_datagram_offer(&mut self) -> Option<DatagramOffer> {
        None
    }

    /// One datagram has arrived.
    fn receive_datagram(&mut self, _now: Duration, _datagram: &[u8]) {}

    /// The next datagram to send, of at most `max_bytes`. Call it while the path is open, after
    /// [`poll_transmit`](Self::poll_transmit) has given all that it has.
    fn poll_datagram(&mut self, _max_bytes: usize) -> Option<Vec<u8>> {
        None
    }
}

/// What a peer wants of its transport.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// Keep the stream, or dial, with backoff, if there is none.
    Wanted,
    /// Close the stream, call [`Endpoint::disconnected`], and dial again.
    Stale,
    /// Send what is left, close the stream, and never dial again.
    Finished,
}

/// What a peer does in a room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Takes a seat, sends inputs and votes.
    #[default]
    Player,
    /// Only watches. The game does not know of it.
    Spectator,
}
