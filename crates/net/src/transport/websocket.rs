use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use futures_util::{SinkExt, StreamExt};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rustls::RootCertStore;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_tungstenite::tungstenite::http::Uri;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream, connect_async_tls_with_config};

use super::dialler::{Dialler, MAX_UNREAD, Socket, SocketEvent};
use super::{Transport, TransportError, tls};
use crate::Endpoint;

/// The most that a relay's limit can be raised to.
const MAX_MESSAGE_BYTES: usize = 1 << 20;
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);
/// What a browser escapes in a path, so that one address names one room everywhere.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'{').add(b'}');

/// A native client of a relay, over `ws` or `wss`. It reconnects by itself, with backoff.
///
/// Each connection has a thread of its own, so the game needs no async runtime.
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
    address: Uri,
    extra_roots: Arc<RootCertStore>,
    dialler: Dialler<Connection>,
    latest_thread: Option<JoinHandle<()>>,
}

impl WebSocket {
    /// Checks a room's address, such as `ws://127.0.0.1:8787/rooms/lobby`. The first exchange dials.
    pub fn new(url: &str) -> Result<Self, TransportError> {
        let extra_roots = Arc::new(RootCertStore::empty());
        Ok(Self { address: parse(url)?, extra_roots, dialler: Dialler::new(), latest_thread: None })
    }

    /// Trusts the authorities in a PEM file's bytes, beside the system's.
    pub fn trust(mut self, pem: &[u8]) -> Result<Self, TransportError> {
        Arc::make_mut(&mut self.extra_roots).roots.extend(tls::roots_from_pem(pem)?.roots);
        Ok(self)
    }
}

impl Transport for WebSocket {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        self.dialler.exchange(now, peer, || {
            let (connection, thread) = Connection::dial(self.address.clone(), Arc::clone(&self.extra_roots))?;
            self.latest_thread = Some(thread);
            Ok(connection)
        });
    }

    fn linger(&mut self) {
        let (Some(thread), start) = (self.latest_thread.take(), Instant::now()) else { return };
        while !thread.is_finished() && start.elapsed() < CLOSE_TIMEOUT {
            thread::sleep(Duration::from_millis(1));
        }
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

/// The game loop's end of a connection's thread.
struct Connection {
    events: mpsc::Receiver<SocketEvent>,
    // The peer limits what it sends, and gives up on a link that does not answer.
    outgoing: mpsc::UnboundedSender<Vec<u8>>,
}

impl Connection {
    fn dial(address: Uri, extra_roots: Arc<RootCertStore>) -> Result<(Self, JoinHandle<()>), TransportError> {
        let (events_in, events) = mpsc::channel(MAX_UNREAD);
        let (outgoing, outgoing_out) = mpsc::unbounded_channel();
        let work = move || match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                runtime.block_on(async {
                    if let Err(error) = run(address, &extra_roots, &events_in, outgoing_out).await {
                        let _ = events_in.send(SocketEvent::Closed(error)).await;
                    }
                });
                // A name lookup cannot be cancelled, and is not worth waiting for.
                runtime.shutdown_background();
            }
            Err(error) => drop(events_in.try_send(SocketEvent::Closed(TransportError::Unsupported(error.to_string())))),
        };
        let thread = thread::Builder::new().name("lockstep-websocket".into()).spawn(work);
        Ok((Self { events, outgoing }, thread.map_err(|error| TransportError::Unsupported(error.to_string()))?))
    }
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

/// Runs one connection until it fails, or until the game loop drops its end.
async fn run(
    address: Uri,
    extra_roots: &RootCertStore,
    events: &mpsc::Sender<SocketEvent>,
    mut outgoing: mpsc::UnboundedReceiver<Vec<u8>>,
) -> Result<(), TransportError> {
    let (mut sink, mut stream) = tokio::select! {
        socket = open(address, extra_roots) => socket?.split(),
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
                // The reader will fail too, but only after the relay's last words, which say why.
                break;
            }
        }
        let _ = sink.close().await;
        std::future::pending().await
    };
    let abandoned = async {
        events.closed().await;
        tokio::time::sleep(CLOSE_TIMEOUT).await;
        Ok(())
    };
    tokio::select! {
        result = read => result,
        result = write => result,
        result = abandoned => result,
    }
}

async fn open(
    address: Uri,
    extra_roots: &RootCertStore,
) -> Result<WebSocketStream<MaybeTlsStream<TcpStream>>, TransportError> {
    let connector = match address.scheme_str() {
        Some("wss") => Connector::Rustls(tls::client_config(extra_roots.clone())?),
        _ => Connector::Plain,
    };
    let config = WebSocketConfig::default()
        .read_buffer_size(16 << 10)
        .max_message_size(Some(MAX_MESSAGE_BYTES))
        .max_frame_size(Some(MAX_MESSAGE_BYTES));
    let no_delay = true;
    match connect_async_tls_with_config(address, Some(config), no_delay, Some(connector)).await {
        Ok((socket, _)) => Ok(socket),
        Err(Error::Http(response)) => Err(TransportError::Http(response.status().as_u16())),
        Err(Error::Tls(error)) => Err(TransportError::Tls(error.to_string())),
        Err(Error::Io(error)) if error.get_ref().is_some_and(|inner| inner.is::<rustls::Error>()) => {
            Err(TransportError::Tls(error.to_string()))
        }
        Err(error) => Err(TransportError::Unreachable(describe(&error))),
    }
}

fn describe(error: &Error) -> String {
    match error {
        Error::Io(error) => error.to_string(),
        Error::Protocol(error) => error.to_string(),
        error => error.to_string(),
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
