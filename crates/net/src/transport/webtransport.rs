//! A native client's WebTransport session, on a thread of its own.

use std::error::Error;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use futures_util::future::select_ok;
use tokio::net::lookup_host;
use tokio::sync::mpsc;
use tokio::time::timeout;
use wtransport::config::QuicTransportConfig;
use wtransport::endpoint::endpoint_side::Client;
use wtransport::tls::Sha256Digest;
use wtransport::{ClientConfig, Connection, Endpoint};

use super::connect::alternate_families;
use super::datagrams::{DatagramConnector, DatagramSocket, MAX_UNREAD_DATAGRAMS};
use super::timeouts;
use crate::DatagramOffer;

/// A host's addresses that are tried, all at once.
const MAX_ADDRESSES: usize = 4;
/// What may wait for QUIC's congestion control. The oldest goes first, as later datagrams repeat it.
const SEND_BUFFER_BYTES: usize = 4 << 10;
/// QUIC's own guess is 333 ms, with which a lost handshake waits a second.
const INITIAL_ROUND_TRIP: Duration = Duration::from_millis(100);
/// The other end sets this limit, and wtransport subtracts its own header from it unchecked.
const MIN_DATAGRAM_BYTES: usize = 64;

type Failure = Box<dyn Error + Send + Sync>;

pub(super) struct WebTransportConnector {
    room_host: String,
}

impl WebTransportConnector {
    pub(super) fn new(room_host: &str) -> Self {
        Self { room_host: room_host.to_owned() }
    }
}

impl DatagramConnector for WebTransportConnector {
    type Socket = WebTransport;

    fn open(&self, offer: &DatagramOffer) -> Option<WebTransport> {
        let host = offer.host().unwrap_or(&self.room_host).trim_matches(['[', ']']).to_owned();
        let (sender, datagrams) = mpsc::channel(MAX_UNREAD_DATAGRAMS);
        let connection = Arc::new(OnceLock::new());
        let (offer, opened) = (offer.clone(), Arc::clone(&connection));
        let thread = thread::Builder::new().name("lockstep-webtransport".into()).spawn(move || {
            if let Err(error) = run_thread(&host, &offer, &opened, &sender) {
                tracing::debug!(%error, "the datagram path is down");
            }
        });
        thread.inspect_err(|error| tracing::debug!(%error, "cannot start a thread for datagrams")).ok()?;
        Some(WebTransport { connection, datagrams })
    }
}

/// The game loop's end of a session's thread.
pub(super) struct WebTransport {
    connection: Arc<OnceLock<Connection>>,
    datagrams: mpsc::Receiver<Vec<u8>>,
}

impl DatagramSocket for WebTransport {
    fn is_closed(&self) -> bool {
        self.datagrams.is_closed()
    }

    fn max_bytes(&self) -> Option<usize> {
        self.connection.get()?.max_datagram_size()
    }

    fn poll(&mut self) -> Option<Vec<u8>> {
        self.datagrams.try_recv().ok()
    }

    fn send(&mut self, datagram: &[u8]) {
        if let Some(connection) = self.connection.get() {
            let _ = connection.send_datagram(datagram);
        }
    }
}

fn run_thread(
    host: &str,
    offer: &DatagramOffer,
    opened: &OnceLock<Connection>,
    datagrams: &mpsc::Sender<Vec<u8>>,
) -> Result<(), Failure> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(run(host, offer, opened, datagrams));
    // A name lookup cannot be cancelled, and is not worth waiting for.
    runtime.shutdown_background();
    result
}

/// Runs one session until it fails, or until the game loop drops its end.
async fn run(
    host: &str,
    offer: &DatagramOffer,
    opened: &OnceLock<Connection>,
    datagrams: &mpsc::Sender<Vec<u8>>,
) -> Result<(), Failure> {
    let (endpoint, connection) = tokio::select! {
        connected = timeout(timeouts::DIAL, connect(host, offer)) => connected??,
        () = datagrams.closed() => return Ok(()),
    };
    let connection = opened.get_or_init(|| connection);
    loop {
        tokio::select! {
            datagram = connection.receive_datagram() => drop(datagrams.try_send(datagram?.to_vec())),
            () = datagrams.closed() => break,
        }
    }
    connection.close(0_u32.into(), b"");
    Ok(timeout(timeouts::CLOSE, endpoint.wait_idle()).await?)
}

/// The token opens one session, so at most one of the addresses succeeds.
async fn connect(host: &str, offer: &DatagramOffer) -> Result<(Endpoint<Client>, Connection), Failure> {
    let addresses = alternate_families(lookup_host((host, offer.port())).await?.collect());
    if addresses.is_empty() {
        return Err("the host has no address".into());
    }
    let attempts = addresses.into_iter().take(MAX_ADDRESSES).map(|address| Box::pin(connect_to(address, offer)));
    Ok(select_ok(attempts).await?.0)
}

async fn connect_to(address: SocketAddr, offer: &DatagramOffer) -> Result<(Endpoint<Client>, Connection), Failure> {
    let any: IpAddr = if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let mut config = ClientConfig::builder()
        .with_bind_socket(UdpSocket::bind((any, 0))?)
        .with_server_certificate_hashes([Sha256Digest::new(offer.certificate_hash())])
        .build();
    let mut transport = QuicTransportConfig::default();
    transport
        .max_idle_timeout(Some(timeouts::PATH_IDLE.try_into()?))
        .initial_rtt(INITIAL_ROUND_TRIP)
        .datagram_send_buffer_size(SEND_BUFFER_BYTES)
        .mtu_discovery_config(None);
    config.quic_config_mut().transport_config(Arc::new(transport));
    let endpoint = Endpoint::client(config)?;
    let connection = endpoint.connect(format!("https://{address}/{}", offer.token())).await?;
    if connection.quic_connection().max_datagram_size() < Some(MIN_DATAGRAM_BYTES) {
        return Err("the relay takes no datagrams, or only tiny ones".into());
    }
    Ok((endpoint, connection))
}
