//! Keeps a datagram path beside an open WebSocket: what the native and the browser's WebTransport share.

use std::convert::Infallible;
use std::time::Duration;

use crate::{DatagramOffer, Endpoint};

/// Datagrams that may wait for the game loop. More are dropped.
pub(super) const MAX_UNREAD_DATAGRAMS: usize = 256;

/// One WebTransport session. Dropping it closes it.
pub(super) trait DatagramSocket {
    fn is_closed(&self) -> bool;
    /// The most bytes in a datagram, once it is open.
    fn max_bytes(&self) -> Option<usize>;
    fn poll(&mut self) -> Option<Vec<u8>>;
    /// A datagram that cannot be sent is lost like any other.
    fn send(&mut self, datagram: &[u8]);
}

/// A platform's way to take up a relay's offer.
pub(super) trait DatagramConnector {
    type Socket: DatagramSocket;

    /// Starts to open a session. None if it has failed already.
    fn open(&self, offer: &DatagramOffer) -> Option<Self::Socket>;
}

/// The path of one WebSocket, which is opened again whenever it closes.
pub(super) struct DatagramPath<C: DatagramConnector> {
    connector: C,
    socket: Option<C::Socket>,
}

impl<C: DatagramConnector> DatagramPath<C> {
    pub(super) fn new(connector: C) -> Self {
        Self { connector, socket: None }
    }

    /// Hands the peer what has arrived. With no session, it takes up the peer's next offer.
    pub(super) fn receive(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        if let Some(socket) = &mut self.socket {
            for datagram in std::iter::from_fn(|| socket.poll()).take(MAX_UNREAD_DATAGRAMS) {
                peer.receive_datagram(now, &datagram);
            }
        }
        if self.socket.as_ref().is_none_or(DatagramSocket::is_closed) {
            self.socket = peer.poll_datagram_offer().and_then(|offer| self.connector.open(&offer));
        }
    }

    pub(super) fn send(&mut self, peer: &mut dyn Endpoint) {
        let Some(socket) = &mut self.socket else { return };
        let Some(max_bytes) = socket.max_bytes() else { return };
        while let Some(datagram) = peer.poll_datagram(max_bytes) {
            socket.send(&datagram);
        }
    }
}

/// For a build that has no datagrams.
impl DatagramConnector for Infallible {
    type Socket = Self;

    fn open(&self, _: &DatagramOffer) -> Option<Self> {
        match *self {}
    }
}

impl DatagramSocket for Infallible {
    fn is_closed(&self) -> bool {
        match *self {}
    }

    fn max_bytes(&self) -> Option<usize> {
        match *self {}
    }

    fn poll(&mut self) -> Option<Vec<u8>> {
        match *self {}
    }

    fn send(&mut self, _: &[u8]) {
        match *self {}
    }
}
