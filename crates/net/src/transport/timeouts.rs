//! Every timeout of the transports.

use std::time::Duration;

/// The wait after a first failure. It doubles with each one that follows.
pub(super) const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// Under the two seconds that a restarted relay waits for a room's seats.
pub(super) const MAX_BACKOFF: Duration = Duration::from_millis(1_600);
/// From dialling to an open WebSocket.
pub(super) const DIAL: Duration = Duration::from_secs(10);
/// A connection that ends sooner counts as a failure. Otherwise a relay that accepts and then drops
/// would be dialled at full speed.
pub(super) const STEADY_AFTER: Duration = Duration::from_secs(5);

/// For an answer from the relay's `/health`.
pub(super) const HEALTH_CHECK: Duration = Duration::from_secs(4);
/// How long a page dials nothing while `/health` says that the relay is down. It doubles each time.
pub(super) const FIRST_HOLD: Duration = Duration::from_secs(10);
/// Over a minute, after which Firefox forgets the earlier failures.
pub(super) const MAX_HOLD: Duration = Duration::from_secs(80);

/// How long one of a host's addresses has to accept before the next is tried too, as in RFC 8305.
#[cfg(feature = "websocket")]
pub(super) const CONNECT_HEAD_START: Duration = Duration::from_millis(250);
/// The same, for an address that has accepted and has the TLS and WebSocket handshakes still to do.
#[cfg(feature = "websocket")]
pub(super) const HANDSHAKE_HEAD_START: Duration = Duration::from_secs(1);
/// For all of a host's addresses. It is under [`DIAL`], so that the cause of a failure is reported.
#[cfg(feature = "websocket")]
pub(super) const ALL_ADDRESSES: Duration = Duration::from_secs(9);
/// For a closing connection's last messages to be sent.
#[cfg(feature = "websocket")]
pub(super) const CLOSE: Duration = Duration::from_secs(1);
/// A WebTransport session that hears nothing for this long is closed, and another is asked for.
#[cfg(feature = "datagrams")]
pub(super) const PATH_IDLE: Duration = Duration::from_secs(5);

/// An authority's frames. It draws nothing, so they need only keep up with the turns.
#[cfg(feature = "websocket")]
pub(super) const AUTHORITY_FRAME: Duration = Duration::from_millis(50);
/// A relay ends an authority's quick match after 25 s, so a connection that has lasted this long is dead.
pub(super) const SEEKING: Duration = Duration::from_secs(30);
/// An authority that was matched to a room leaves it if it has had no player for this long.
#[cfg(feature = "websocket")]
pub(super) const NO_PLAYERS: Duration = Duration::from_secs(30);
/// The wait before a hook that failed is given the result again. It doubles each time.
#[cfg(feature = "websocket")]
pub(super) const FIRST_HOOK_RETRY: Duration = Duration::from_secs(1);
#[cfg(feature = "websocket")]
pub(super) const MAX_HOOK_RETRY: Duration = Duration::from_secs(30);
/// How often an authority with no connection is given a fresh ticket.
#[cfg(feature = "websocket")]
pub(super) const TICKET_RENEWAL: Duration = Duration::from_secs(1);
