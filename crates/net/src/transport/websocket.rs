use std::convert::Infallible;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use futures_util::{SinkExt, StreamExt};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::http::Uri;

use super::connect::{connect, describe};
use super::dialler::{Connector, Dialler, MAX_UNREAD, Socket, SocketEvent};
use super::tls::Trust;
#[cfg(feature = "datagrams")]
use super::webtransport::WebTransportConnector;
use super::{Transport, TransportError, quick_match, timeouts};
use crate::Endpoint;

/// What a browser escapes in a path, so that one address names one room everywhere.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}');

/// A native client of a relay, over `ws` or `wss`. It reconnects by itself, with backoff.
///
/// Each connection has a thread of its own, so the game needs no async runtime. With the feature
/// `datagrams` it also takes the datagrams that a relay offers, on one more.
///
/// ```no_run
/// # use lockstep_core::{Config, Game};
/// # use lockstep_physics_api::PhysicsBackend;
/// use lockstep_net::transport::{Session, WebSocket, secret};
/// use lockstep_net::{Peer, PeerSettings};
///
/// # fn play<G: Game, B: PhysicsBackend>(config: Config<G>) -> Result<(), Box<dyn std::error::Error>> {
/// let peer = Peer::<G, B>::new(&config, PeerSettings::new(), secret())?;
/// let mut session = Session::new(peer, WebSocket::new("wss://relay.example/rooms/lobby")?);
/// let start = std::time::Instant::now();
/// loop {
///     for notice in session.frame_at(start.elapsed()) {
///         println!("{notice:?}");
///     }
///     // Draw `session.drawn_bodies()`, and call `session.input(..)`.
/// }
/// # }
/// ```
pub struct WebSocket {
    dialler: Dialler<NativeConnector>,
}

impl WebSocket {
    /// Checks a room's address, such as `ws://127.0.0.1:8787/rooms/lobby`. The first exchange dials.
    ///
    /// With `/match` or `/match/PREFIX` in place of `/rooms/NAME`, the relay chooses a room by quick match.
    pub fn new(url: &str) -> Result<Self, TransportError> {
        let connector = NativeConnector { url: parse(url)?, trust: Trust::default(), latest_thread: None };
        Ok(Self { dialler: Dialler::new(connector) })
    }

    /// Trusts the certificates in a PEM file's bytes, beside the system's. Each may be an authority's,
    /// or the relay's own, such as a self-signed one.
    pub fn trust(mut self, pem: &[u8]) -> Result<Self, TransportError> {
        self.dialler.connector_mut().trust.add_pem(pem)?;
        Ok(self)
    }

    /// The name in its address, unless that is a quick match's.
    pub(super) fn room_name(&self) -> Option<String> {
        let url = self.dialler.connector().url.to_string();
        let address = url.split('?').next()?.trim_end_matches('/');
        let (before, name) = address.rsplit_once('/')?;
        let is_room = before.ends_with("/rooms") || quick_match::relay_of(address).is_none();
        is_room.then(|| percent_decode_str(name).decode_utf8_lossy().into_owned())
    }
}

impl Transport for WebSocket {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        self.dialler.exchange(now, peer);
    }

    fn linger(&mut self) {
        let Some(thread) = self.dialler.connector_mut().latest_thread.take() else { return };
        let start = Instant::now();
        while !thread.is_finished() && start.elapsed() < timeouts::CLOSE {
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn matched_room(&self) -> Option<&str> {
        self.dialler.matched_room()
    }

    fn error(&self) -> Option<&TransportError> {
        self.dialler.error()
    }
}

fn parse(url: &str) -> Result<Uri, TransportError> {
    let refuse = |cause: &str| TransportError::Address(format!("{url:?} {cause}"));
    let (scheme, rest) = url.trim().split_once("://").ok_or_else(|| refuse("does not start with ws:// or wss://"))?;
    // A browser's WebSocket takes the http forms too.
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "ws" | "http" => "ws",
        "wss" | "https" => "wss",
        _ => return Err(refuse("does not start with ws:// or wss://")),
    };
    let address: Uri = format!("{scheme}://{}", utf8_percent_encode(rest, ESCAPED))
        .parse()
        .map_err(|error| refuse(&format!("is not a URL ({error})")))?;
    let host = address.host().filter(|host| !host.is_empty()).ok_or_else(|| refuse("has no host"))?;
    if address.port().is_none() && !address.authority().is_some_and(|all| all.as_str().ends_with(host)) {
        return Err(refuse("has a port that is not a number from 0 to 65535"));
    }
    if address.path() == "/" {
        return Err(refuse("names no room"));
    }
    Ok(address)
}

struct NativeConnector {
    url: Uri,
    trust: Trust,
    latest_thread: Option<JoinHandle<()>>,
}

impl Connector for NativeConnector {
    type Socket = Connection;
    type HealthRequest = Infallible;
    #[cfg(feature = "datagrams")]
    type Datagrams = WebTransportConnector;
    #[cfg(not(feature = "datagrams"))]
    type Datagrams = Infallible;

    fn dial(&mut self, room: Option<&str>) -> Result<Connection, TransportError> {
        let (event_sender, events) = mpsc::channel(MAX_UNREAD);
        let (outgoing, outgoing_receiver) = mpsc::unbounded_channel();
        let matched = room.and_then(|room| quick_match::room_url(&self.url.to_string(), room));
        let url = matched.map_or_else(|| Ok(self.url.clone()), |url| parse(&url))?;
        let trust = self.trust.clone();
        let thread = thread::Builder::new()
            .name("lockstep-websocket".into())
            .spawn(move || run_thread(&url, &trust, &event_sender, outgoing_receiver))
            .map_err(|error| TransportError::Unsupported(error.to_string()))?;
        self.latest_thread = Some(thread);
        Ok(Connection { events, outgoing })
    }

    fn request_health(&mut self) -> Option<Infallible> {
        None
    }

    #[cfg(feature = "datagrams")]
    fn datagrams(&self) -> Option<WebTransportConnector> {
        self.url.host().map(WebTransportConnector::new)
    }
}

/// The game loop's end of a connection's thread.
struct Connection {
    events: mpsc::Receiver<SocketEvent>,
    // The peer limits what it sends, and gives up on a connection that does not answer.
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
}

impl Socket for Connection {
    fn poll(&mut self) -> Option<SocketEvent> {
        self.events.try_recv().ok()
    }

    fn send(&mut self, message: Vec<u8>) {
        // If the thread has ended, its last event says why.
        let _ = self.outgoing.send(message);
    }
}

fn run_thread(
    url: &Uri,
    trust: &Trust,
    events: &mpsc::Sender<SocketEvent>,
    outgoing: mpsc::UnboundedReceiver<Vec<u8>>,
) {
    let result = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let result = runtime.block_on(run(url, trust, events, outgoing));
            // A name lookup cannot be cancelled, and is not worth waiting for.
            runtime.shutdown_background();
            result
        }
        Err(error) => Err(TransportError::Unsupported(error.to_string())),
    };
    if let Err(error) = result {
        // This fails only if the game loop has already dropped the connection.
        let _ = events.blocking_send(SocketEvent::Closed(error));
    }
}

/// Runs one connection until it fails, or until the game loop drops its end.
async fn run(
    url: &Uri,
    trust: &Trust,
    events: &mpsc::Sender<SocketEvent>,
    mut outgoing: mpsc::UnboundedReceiver<Vec<u8>>,
) -> Result<(), TransportError> {
    let (mut sink, mut stream) = tokio::select! {
        socket = connect(url, trust) => socket?.split(),
        () = events.closed() => return Ok(()),
    };
    let _ = events.send(SocketEvent::Opened).await;
    let read = async {
        while let Some(message) = stream.next().await {
            match message.map_err(|error| TransportError::Lost(describe(&error)))? {
                Message::Binary(bytes) => drop(events.send(SocketEvent::Message(bytes.into())).await),
                Message::Close(_) => break,
                _ => {}
            }
        }
        Err(TransportError::Lost("the relay closed it".into()))
    };
    let write = async {
        let mut batch = Vec::new();
        while outgoing.recv_many(&mut batch, 64).await > 0 {
            let mut messages = futures_util::stream::iter(batch.drain(..).map(|bytes| Ok(Message::binary(bytes))));
            if sink.send_all(&mut messages).await.is_err() {
                // The reader will fail too, but only after the relay's last message, which says why.
                break;
            }
        }
        let _ = sink.close().await;
        std::future::pending().await
    };
    let abandoned = async {
        events.closed().await;
        tokio::time::sleep(timeouts::CLOSE).await;
        Ok(())
    };
    tokio::select! {
        result = read => result,
        result = write => result,
        result = abandoned => result,
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn addresses_are_read_as_a_browser_reads_them() {
        for (given, read) in [
            (" WS://localhost:80/rooms/a\r\n", "ws://localhost:80/rooms/a"),
            ("https://localhost/rooms/a?key=1", "wss://localhost/rooms/a?key=1"),
            ("ws://[::1]:9/rooms/café 2", "ws://[::1]:9/rooms/caf%C3%A9%202"),
            ("ws://[::1]/rooms/caf%C3%A9#top", "ws://[::1]/rooms/caf%C3%A9"),
        ] {
            assert_eq!(parse(given).unwrap().to_string(), read);
        }
    }

    #[test]
    fn a_bad_address_is_refused_with_its_cause() {
        for (given, cause) in [
            ("localhost:8787/rooms/a", "does not start with ws://"),
            ("ftp://localhost/rooms/a", "does not start with ws://"),
            ("ws://localhost:8787", "names no room"),
            ("ws://localhost:87870/rooms/a", "has a port that"),
            ("ws://:8787/rooms/a", "has no host"),
            ("ws://", "is not a URL"),
        ] {
            let error = parse(given).unwrap_err().to_string();
            assert!(error.contains(cause), "{given}: {error}");
        }
    }
}
