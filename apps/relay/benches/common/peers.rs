//! Whole peers in rooms of eight, each sending two inputs a second.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::future::OptionFuture;
use futures_util::{SinkExt, StreamExt};
use lockstep_net::{DatagramOffer, Endpoint, PeerSettings, Status};
use tokio::runtime::Runtime;
use tungstenite::Message;
use tungstenite::protocol::WebSocketConfig;
use wtransport::endpoint::endpoint_side::Client;
use wtransport::tls::Sha256Digest;
use wtransport::{ClientConfig, Connection};

use super::relay::RelayProcess;
use super::tally;

const ROOM_SIZE: usize = 8;
const INPUT_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub struct Load {
    pub peers: usize,
    pub turn_steps: u32,
    pub has_datagrams: bool,
}

/// A room's peers share one, which spares their side of the machine.
type QuicClient = wtransport::Endpoint<Client>;

/// They play on one thread, until this is dropped.
pub struct Crowd {
    _runtime: Runtime,
}

impl Crowd {
    /// Returns once all are playing. The peer for each seat of a room dials the relay that `relay_for` gives.
    pub fn gather<'a>(load: Load, relay_for: impl Fn(usize) -> &'a RelayProcess) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (playing, start) = (Arc::new(AtomicUsize::new(0)), Instant::now());
        let wait_for = |peers: usize| {
            while playing.load(Ordering::Relaxed) < peers {
                let is_late = start.elapsed() > Duration::from_secs(120);
                assert!(!is_late, "only {playing:?} peers got in: too few cores, or open files");
                std::thread::sleep(Duration::from_millis(10));
            }
        };
        let clients = Vec::from_iter((0..load.peers / ROOM_SIZE).map(|_| Arc::new(OnceLock::new())));
        for seat in 0..ROOM_SIZE {
            for (room, client) in clients.iter().enumerate() {
                let url = format!("ws://{}/rooms/{room}", relay_for(seat).address);
                runtime.spawn(play(url, load, Arc::clone(client), Arc::clone(&playing)));
                std::thread::sleep(Duration::from_millis(10));
            }
            wait_for((seat + 1) * clients.len());
        }
        Self { _runtime: runtime }
    }
}

/// A whole peer, which takes a frame for each message. A thread for each would swamp the machine.
async fn play(url: String, load: Load, client: Arc<OnceLock<QuicClient>>, playing: Arc<AtomicUsize>) {
    let Load { turn_steps, has_datagrams, .. } = load;
    let config = WebSocketConfig::default().read_buffer_size(4 << 10);
    let (mut socket, _) = tokio_tungstenite::connect_async_with_config(url, Some(config), true).await.unwrap();
    let (mut peer, start) = (tally::peer::<[u8; 4]>(PeerSettings::new().turn_steps(turn_steps)), Instant::now());
    let (mut next_input, mut path) = (None, None::<Connection>);
    peer.connected(Duration::ZERO);
    loop {
        if has_datagrams
            && path.is_none()
            && let Some(offer) = peer.poll_datagram_offer()
        {
            let url = format!("https://127.0.0.1:{}/{}", offer.port(), offer.token());
            path = client.get_or_init(|| quic_client(&offer)).connect(url).await.ok();
        }
        while let Some(message) = peer.poll_transmit() {
            let _ = socket.feed(Message::binary(message)).await;
        }
        while let Some(path) = &path
            && let Some(datagram) = path.max_datagram_size().and_then(|max_bytes| peer.poll_datagram(max_bytes))
        {
            let _ = path.send_datagram(datagram);
        }
        let Ok(()) = socket.flush().await else { return };
        tokio::select! {
            message = socket.next() => match message {
                Some(Ok(message)) => peer.receive(start.elapsed(), &message.into_data()),
                _ => return,
            },
            Some(datagram) = OptionFuture::from(path.as_ref().map(Connection::receive_datagram)) => match datagram {
                Ok(datagram) => peer.receive_datagram(start.elapsed(), &datagram),
                Err(_) => path = None,
            },
        }
        let now = start.elapsed();
        peer.frame_at(now);
        let is_ready =
            *peer.status() == Status::Playing && (next_input.is_some() || peer.stats().uses_datagrams == has_datagrams);
        if is_ready && next_input.is_none_or(|due| now >= due) {
            playing.fetch_add(next_input.is_none().into(), Ordering::Relaxed);
            next_input = Some(next_input.unwrap_or(now) + INPUT_INTERVAL);
            peer.input([1, 2, 3, 4]).unwrap();
        }
    }
}

fn quic_client(offer: &DatagramOffer) -> QuicClient {
    let config = ClientConfig::builder().with_bind_address(([127, 0, 0, 1], 0).into());
    let config = config.with_server_certificate_hashes([Sha256Digest::new(offer.certificate_hash())]);
    wtransport::Endpoint::client(config.build()).expect("check `ulimit -n`")
}
