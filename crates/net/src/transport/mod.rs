//! Carries a peer's messages over a real network, polled from a plain game loop.
//!
//! | Transport | Feature | Reaches |
//! | --- | --- | --- |
//! | `WebSocket` | `websocket` | a relay, from a native program |
//! | `BrowserSocket` | `browser` | a relay, from a page |
//! | `Tabs` | `browser` | the browser's other tabs, with no server |
//!
//! Both sockets also take the datagrams that a relay offers, over WebTransport. The native one needs the
//! feature `datagrams` for that.
//!
//! A [`Session`] is a peer together with its transport. To use another network, such as a
//! platform's own lobbies, implement [`Transport`].

#[cfg(feature = "websocket")]
mod authority_server;
#[cfg(all(feature = "browser", target_arch = "wasm32"))]
mod browser_health;
#[cfg(all(feature = "browser", target_arch = "wasm32"))]
mod browser_socket;
#[cfg(all(feature = "browser", target_arch = "wasm32"))]
mod browser_webtransport;
#[cfg(feature = "websocket")]
mod connect;
#[cfg(any(feature = "websocket", all(feature = "browser", target_arch = "wasm32")))]
mod datagrams;
#[cfg(any(feature = "websocket", all(feature = "browser", target_arch = "wasm32")))]
mod dialler;
#[cfg(any(feature = "websocket", feature = "browser"))]
mod entropy;
#[cfg(any(feature = "websocket", all(feature = "browser", target_arch = "wasm32")))]
mod health;
#[cfg(any(feature = "websocket", all(feature = "browser", target_arch = "wasm32")))]
mod quick_match;
#[cfg(feature = "websocket")]
mod running_match;
#[cfg(any(feature = "websocket", all(feature = "browser", target_arch = "wasm32")))]
mod seeker;
mod session;
#[cfg(all(feature = "browser", target_arch = "wasm32"))]
mod tabs;
#[cfg(any(feature = "websocket", all(feature = "browser", target_arch = "wasm32")))]
mod timeouts;
#[cfg(feature = "websocket")]
mod tls;
#[cfg(all(feature = "browser", target_arch = "wasm32"))]
mod wake;
#[cfg(feature = "websocket")]
mod websocket;
#[cfg(feature = "datagrams")]
mod webtransport;

use std::time::Duration;

#[cfg(feature = "websocket")]
pub use authority_server::{AuthorityError, AuthorityServer};
#[cfg(all(feature = "browser", target_arch = "wasm32"))]
pub use browser_socket::BrowserSocket;
#[cfg(any(feature = "websocket", feature = "browser"))]
pub use entropy::secret;
#[cfg(all(feature = "browser", target_arch = "wasm32"))]
#[doc(hidden)]
pub use seeker::Seeker;
pub use session::Session;
#[cfg(all(feature = "browser", target_arch = "wasm32"))]
pub use tabs::Tabs;
#[cfg(feature = "websocket")]
pub use websocket::WebSocket;

use crate::{Endpoint, Reason};

/// A reliable, ordered stream between a peer and its room's sequencer, which reconnects by itself.
///
/// `now` is the time that the peer is given: any clock that does not go back.
pub trait Transport {
    /// Hands the peer what has arrived, sends what it has to say, and dials if it wants a connection.
    /// It never blocks.
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint);

    /// The host's frames will be rare, as a hidden page's are, or are regular again.
    fn set_hidden(&mut self, _is_hidden: bool) {}

    /// The host will take no frames for a while, as when a page is frozen. The next
    /// [`exchange`](Self::exchange) steps back in.
    fn step_out(&mut self, _now: Duration, _peer: &mut dyn Endpoint) {}

    /// Waits, for a second at most, until a finished peer's last messages have gone. The program
    /// may be about to end.
    #[doc(alias = "drain")]
    fn linger(&mut self) {}

    /// The name of the room that quick match has chosen. It may change until the peer is in that room.
    fn matched_room(&self) -> Option<&str> {
        None
    }

    /// Why the connection is down, while it is.
    fn error(&self) -> Option<&TransportError> {
        None
    }
}

impl<T: Transport + ?Sized> Transport for Box<T> {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        (**self).exchange(now, peer);
    }

    fn step_out(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        (**self).step_out(now, peer);
    }

    fn set_hidden(&mut self, is_hidden: bool) {
        (**self).set_hidden(is_hidden);
    }

    fn linger(&mut self) {
        (**self).linger();
    }

    fn matched_room(&self) -> Option<&str> {
        (**self).matched_room()
    }

    fn error(&self) -> Option<&TransportError> {
        (**self).error()
    }
}

/// Why a connection could not be made, or was lost.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TransportError {
    /// The address is not that of a room.
    #[error("{0}; a room's address looks like ws://HOST:PORT/rooms/NAME or wss://HOST/rooms/NAME")]
    Address(String),
    /// Nothing answered at the address.
    #[error("cannot reach the relay: {0}")]
    Unreachable(String),
    /// The relay's certificate was not accepted, or TLS could not be set up.
    #[error("cannot make a secure connection: {0}")]
    Tls(String),
    /// The server answered with this HTTP status, and no WebSocket.
    #[error("the server answered with HTTP status {0}{hint}", hint = status_hint(*.0))]
    Http(u16),
    /// An open connection ended.
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// The relay closed the connection, and said why.
    #[error(transparent)]
    Dropped(Reason),
    /// The other end said nothing for too long.
    #[error("the relay does not answer")]
    TimedOut,
    /// The platform lacks something that the transport needs.
    #[error("this transport cannot run here: {0}")]
    Unsupported(String),
}

fn status_hint(status: u16) -> &'static str {
    match status {
        429 => "; this address has too many connections to the relay",
        200..=499 => "; check that the address ends in /rooms/NAME",
        502..=504 => "; the relay is full or down",
        _ => "",
    }
}
