use std::time::Duration;

/// A peer as its transport sees it. The transport gives it one reliable, ordered stream of
/// messages to the sequencer.
///
/// In each frame: [`receive`](Self::receive) what has arrived, call
/// [`Peer::frame_at`](crate::Peer::frame_at), send what [`poll_transmit`](Self::poll_transmit) gives, and
/// follow [`link`](Self::link). `now` is any monotonic clock, the same in every call.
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
