//! Opens a native WebSocket at whichever of a host's addresses works first.

use std::collections::VecDeque;
use std::net::SocketAddr;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::net::{TcpStream, lookup_host};
use tokio::time::{Instant, sleep_until};
use tokio_tungstenite::tungstenite::Error;
use tokio_tungstenite::tungstenite::error::ProtocolError;
use tokio_tungstenite::tungstenite::http::Uri;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream, client_async_tls_with_config};

use super::tls::{self, Trust};
use super::{TransportError, timeouts};

/// The most that a relay's limit can be raised to.
const MAX_MESSAGE_BYTES: usize = 1 << 20;

type Stream = WebSocketStream<MaybeTlsStream<TcpStream>>;

pub(super) async fn connect(url: &Uri, trust: &Trust) -> Result<Stream, TransportError> {
    let deadline = Instant::now() + timeouts::ALL_ADDRESSES;
    let (connector, usual_port) = match url.scheme_str() {
        Some("wss") => (Connector::Rustls(tls::client_config(trust)?.into()), 443),
        _ => (Connector::Plain, 80),
    };
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
    let addresses = lookup_host((host, url.port_u16().unwrap_or(usual_port))).await.map_err(unreachable)?;
    race(url, &connector, alternate_families(addresses.collect()), deadline).await
}

/// Tries the addresses in order. One that is slow keeps trying while the next starts, and one that fails makes way
/// at once. The first to finish its handshakes wins, as an address may accept a connection and then say nothing.
async fn race(
    url: &Uri,
    connector: &Connector,
    mut untried: VecDeque<SocketAddr>,
    deadline: Instant,
) -> Result<Stream, TransportError> {
    let mut connecting = FuturesUnordered::new();
    let mut handshaking = FuturesUnordered::new();
    let mut next_start = Instant::now();
    let mut connect_error = None;
    let mut handshake_error = None;
    while !(untried.is_empty() && connecting.is_empty() && handshaking.is_empty()) {
        tokio::select! {
            biased;
            Some(result) = handshaking.next() => match result {
                Ok(socket) => return Ok(socket),
                Err(error) => {
                    handshake_error.get_or_insert(error);
                    next_start = Instant::now();
                }
            },
            Some(result) = connecting.next() => match result {
                Ok(stream) => {
                    handshaking.push(handshake(url, connector.clone(), stream));
                    next_start = Instant::now() + timeouts::HANDSHAKE_HEAD_START;
                }
                Err(error) => {
                    connect_error.get_or_insert(unreachable(error));
                    next_start = Instant::now();
                }
            },
            () = sleep_until(next_start), if !untried.is_empty() => {
                connecting.extend(untried.pop_front().map(TcpStream::connect));
                next_start = Instant::now() + timeouts::CONNECT_HEAD_START;
            }
            () = sleep_until(deadline) => return Err(handshake_error.unwrap_or(TransportError::TimedOut)),
        }
    }
    // What a server said tells more than an address with no server does.
    Err(handshake_error.or(connect_error).unwrap_or_else(|| unreachable("the host has no address")))
}

/// Where IPv6 or IPv4 is broken, all of its addresses hang. So the two take turns, in the resolver's order.
pub(super) fn alternate_families(addresses: Vec<SocketAddr>) -> VecDeque<SocketAddr> {
    let prefers_ipv6 = addresses.first().is_some_and(SocketAddr::is_ipv6);
    let (mut preferred, mut other): (VecDeque<_>, VecDeque<_>) =
        addresses.into_iter().partition(|address| address.is_ipv6() == prefers_ipv6);
    let mut ordered = VecDeque::new();
    while !preferred.is_empty() || !other.is_empty() {
        ordered.extend(preferred.pop_front());
        ordered.extend(other.pop_front());
    }
    ordered
}

async fn handshake(url: &Uri, connector: Connector, stream: TcpStream) -> Result<Stream, TransportError> {
    stream.set_nodelay(true).map_err(unreachable)?;
    let config = WebSocketConfig::default()
        .read_buffer_size(16 << 10)
        .max_message_size(Some(MAX_MESSAGE_BYTES))
        .max_frame_size(Some(MAX_MESSAGE_BYTES));
    match client_async_tls_with_config(url, stream, Some(config), Some(connector)).await {
        Ok((socket, _)) => Ok(socket),
        Err(Error::Http(response)) => Err(TransportError::Http(response.status().as_u16())),
        Err(Error::Tls(error)) => Err(TransportError::Tls(error.to_string())),
        Err(Error::Io(error)) => match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(tls_error) => Err(tls::explain(tls_error)),
            None => Err(unreachable(error)),
        },
        // A server that expects TLS answers with an alert, or only closes the connection.
        Err(Error::Protocol(ProtocolError::HttparseError(_) | ProtocolError::HandshakeIncomplete)) => {
            let hint = if url.scheme_str() == Some("ws") { "; if it uses TLS, use wss://" } else { "" };
            Err(unreachable(format!("the server gave no HTTP answer{hint}")))
        }
        Err(error) => Err(unreachable(describe(&error))),
    }
}

fn unreachable(cause: impl ToString) -> TransportError {
    TransportError::Unreachable(cause.to_string())
}

/// The cause of an error, without the name of its kind.
pub(super) fn describe(error: &Error) -> String {
    match error {
        Error::Io(error) => error.to_string(),
        Error::Protocol(error) => error.to_string(),
        error => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::{TcpListener, TcpSocket};
    use tokio::time::timeout;

    use super::*;

    #[derive(Clone, Copy, Debug)]
    enum Server {
        Works,
        Refuses,
        /// Its backlog is full, so a connection to it is neither accepted nor refused.
        Hangs,
        AcceptsAndSaysNothing,
        Answers(&'static str),
    }

    const NOT_FOUND: Server = Server::Answers("HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n");

    /// Starts a server on loopback, which lasts as long as the test's runtime.
    async fn start(server: Server) -> SocketAddr {
        let socket = TcpSocket::new_v4().unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let address = socket.local_addr().unwrap();
        match server {
            Server::Refuses => keep(socket),
            Server::AcceptsAndSaysNothing => keep(socket.listen(8).unwrap()),
            Server::Hangs => {
                keep(socket.listen(1).unwrap());
                while let Ok(Ok(queued)) = timeout(Duration::from_millis(200), TcpStream::connect(address)).await {
                    keep(queued);
                }
            }
            Server::Works | Server::Answers(_) => drop(tokio::spawn(answer(server, socket.listen(8).unwrap()))),
        }
        address
    }

    fn keep(value: impl Send + 'static) {
        tokio::spawn(async move {
            let _kept = value;
            std::future::pending::<()>().await;
        });
    }

    async fn answer(server: Server, listener: TcpListener) {
        let (mut stream, _) = listener.accept().await.unwrap();
        if let Server::Answers(text) = server {
            assert!(stream.read(&mut [0; 4_096]).await.unwrap() > 0);
            stream.write_all(text.as_bytes()).await.unwrap();
        } else {
            keep(tokio_tungstenite::accept_async(stream).await.unwrap());
        }
    }

    /// The index of the server that a host with these addresses is reached at.
    async fn winner(servers: &[Server], limit: Duration) -> Result<usize, TransportError> {
        let mut addresses = VecDeque::new();
        for server in servers {
            addresses.push_back(start(*server).await);
        }
        let url = Uri::from_static("ws://localhost/rooms/a");
        let socket = race(&url, &Connector::Plain, addresses.clone(), Instant::now() + limit).await?;
        let reached = socket.get_ref().get_ref().peer_addr().unwrap();
        Ok(addresses.iter().position(|address| *address == reached).unwrap())
    }

    #[tokio::test]
    async fn a_host_is_reached_whatever_is_wrong_with_its_first_addresses() {
        let broken = [Server::Hangs, Server::AcceptsAndSaysNothing, Server::Refuses, NOT_FOUND];
        for first in broken {
            assert_eq!(winner(&[first, Server::Works], timeouts::ALL_ADDRESSES).await, Ok(1), "{first:?}");
        }
        assert_eq!(winner(&[&broken[..], &[Server::Works]].concat(), timeouts::ALL_ADDRESSES).await, Ok(4));
        assert_eq!(winner(&[Server::Works, Server::Works], timeouts::ALL_ADDRESSES).await, Ok(0));
    }

    #[tokio::test]
    async fn when_no_address_works_the_error_is_the_one_that_says_most() {
        let limit = Duration::from_secs(2);
        assert_eq!(winner(&[Server::Refuses, NOT_FOUND], limit).await, Err(TransportError::Http(404)));
        assert_eq!(winner(&[Server::Hangs, NOT_FOUND], limit).await, Err(TransportError::Http(404)));
        assert_eq!(winner(&[Server::Refuses, Server::Hangs], limit).await, Err(TransportError::TimedOut));
        let refused = winner(&[Server::Refuses; 2], timeouts::ALL_ADDRESSES).await.unwrap_err();
        assert!(refused.to_string().contains("refused"), "{refused}");
    }

    #[tokio::test]
    async fn a_server_that_may_expect_tls_brings_a_hint() {
        let tls_alert = "\x15\x03\x03\x00\x02\x02\x32";
        for answer in [tls_alert, ""] {
            let error = winner(&[Server::Answers(answer)], timeouts::ALL_ADDRESSES).await.unwrap_err();
            assert!(error.to_string().ends_with("if it uses TLS, use wss://"), "{error}");
        }
    }

    #[test]
    fn the_two_families_of_address_take_turns() {
        let [a6, b6, c6, a4]: [SocketAddr; 4] =
            ["[::1]:1", "[::1]:2", "[::1]:3", "127.0.0.1:1"].map(|address| address.parse().unwrap());
        assert_eq!(alternate_families(vec![a6, b6, c6, a4]), [a6, a4, b6, c6]);
        assert_eq!(alternate_families(vec![a4, a6, b6]), [a4, a6, b6]);
    }
}
