//! One relay under real peers in rooms of eight, on loopback: by WebSocket alone, and with datagrams.
//!
//! The relay is a second process, so that its memory is its own. The peers share the machine's
//! cores with it, so the lateness is worse than a server's would be. It needs Linux's `/proc`,
//! and a limit on open files above 2,400.

#[path = "../tests/relay/tally.rs"]
mod tally;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::future::OptionFuture;
use futures_util::{SinkExt, StreamExt};
use lockstep_bench::Target;
use lockstep_net::{DatagramOffer, Endpoint, PeerSettings, Status};
use lockstep_relay::{DatagramSocket, Relay};
use tokio::runtime::Runtime;
use tungstenite::Message;
use tungstenite::protocol::WebSocketConfig;
use wtransport::endpoint::endpoint_side::Client;
use wtransport::tls::Sha256Digest;
use wtransport::{ClientConfig, Connection};

const ROOM_SIZE: usize = 8;
const INPUT_INTERVAL: Duration = Duration::from_millis(500);
const MEASURED: Duration = Duration::from_secs(20);
const AS_RELAY: &str = "--as-relay";

/// Two cores cannot run both ends of 2,000 QUIC connections at the default turn of three steps.
/// So the two paths are compared with half the peers, and again with longer turns.
const LOADS: [Load; 5] = [
    Load { peers: 2_000, turn_steps: 3, has_datagrams: false },
    Load { peers: 1_000, turn_steps: 3, has_datagrams: false },
    Load { peers: 1_000, turn_steps: 3, has_datagrams: true },
    Load { peers: 2_000, turn_steps: 12, has_datagrams: false },
    Load { peers: 2_000, turn_steps: 12, has_datagrams: true },
];

#[derive(Clone, Copy)]
struct Load {
    peers: usize,
    turn_steps: u32,
    has_datagrams: bool,
}

/// A room's peers share one, which spares their side of the machine.
type QuicClient = wtransport::Endpoint<Client>;

fn main() {
    if std::env::args().any(|argument| argument == AS_RELAY) {
        return serve();
    }
    LOADS.into_iter().for_each(measure);
}

fn measure(load: Load) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut relay = command.arg(AS_RELAY).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let address = BufReader::new(relay.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let (playing, start) = (Arc::new(AtomicUsize::new(0)), Instant::now());
    for room in 0..load.peers / ROOM_SIZE {
        let (url, client) = (format!("ws://{address}/rooms/{room}"), Arc::new(OnceLock::new()));
        for _ in 0..ROOM_SIZE {
            runtime.spawn(play(url.clone(), load, Arc::clone(&client), Arc::clone(&playing)));
            std::thread::sleep(Duration::from_millis(10));
        }
    }
    while playing.load(Ordering::Relaxed) < load.peers {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "only {playing:?} peers got in: too few cores, or open files"
        );
        std::thread::sleep(Duration::from_millis(100));
    }
    let before = Reading::take(&address, relay.id());
    std::thread::sleep(MEASURED);
    report(load, &before, &Reading::take(&address, relay.id()));

    runtime.shutdown_background();
    drop(relay.stdin.take());
    relay.wait().unwrap();
}

/// Serves until the benchmark closes its standard input.
fn serve() {
    Runtime::new().unwrap().block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        println!("{}", listener.local_addr().unwrap());
        let closed = tokio::task::spawn_blocking(|| std::io::stdin().read(&mut [0]));
        let relay = Relay::new().datagrams(DatagramSocket::bind("127.0.0.1:0").unwrap());
        relay.serve(listener, async { drop(closed.await) }).await;
    });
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

struct Reading {
    at: Instant,
    metrics: String,
    peak_bytes: f64,
    processor_seconds: f64,
}

impl Reading {
    fn take(address: &str, process: u32) -> Self {
        let (mut stream, mut metrics) = (TcpStream::connect(address).unwrap(), String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut metrics).unwrap();
        let [status, stat] = ["status", "stat"].map(|file| std::fs::read_to_string(format!("/proc/{process}/{file}")));
        let numbers = |text: &str, skip| -> Vec<f64> {
            text.split_whitespace().skip(skip).map_while(|word| word.parse().ok()).take(2).collect()
        };
        let peak_kib = numbers(status.unwrap().split_once("VmHWM:").unwrap().1, 0)[0];
        // User and system time, in hundredths of a second.
        let ticks: f64 = numbers(stat.unwrap().rsplit_once(')').unwrap().1, 11).iter().sum();
        Self { at: Instant::now(), metrics, peak_bytes: peak_kib * 1024.0, processor_seconds: ticks / 100.0 }
    }

    /// The samples whose names begin so, each with the rest of its name.
    fn samples(&self, name: &str) -> Vec<(&str, f64)> {
        let lines = self.metrics.lines().filter_map(|line| line.strip_prefix("lockstep_relay_")?.strip_prefix(name));
        lines.map(|line| line.split_once(' ').map(|(rest, value)| (rest, value.parse().unwrap())).unwrap()).collect()
    }

    fn total(&self, name: &str) -> f64 {
        self.samples(name).iter().map(|(_, value)| value).sum()
    }
}

fn report(load: Load, before: &Reading, after: &Reading) {
    let Load { peers, turn_steps, has_datagrams } = load;
    assert_eq!(["closed_total", "divergences_total"].map(|name| after.total(name)), [0.0; 2], "{}", after.metrics);
    let seconds = (after.at - before.at).as_secs_f64();
    let growth = |name| after.total(name) - before.total(name);
    let basis = format!(
        "{} rooms, {:.0} turns and {:.0} inputs a second, for {seconds:.0} s",
        after.total("rooms"),
        growth("turns_total") / seconds,
        growth("inputs_total") / seconds,
    );
    let (path, held, most_megabytes) = if has_datagrams {
        ("datagrams", after.total("datagram_peers"), 500.0)
    } else {
        ("WebSocket", after.total("connections"), 300.0)
    };
    let relay = format!("{peers} peers, turns of {turn_steps} steps, {path}");
    Target::AtLeast(peers as f64).report(&format!("{relay}: connections held"), held, &basis);
    Target::AtMost(most_megabytes).report(
        &format!("{relay}: peak resident memory, MB"),
        after.peak_bytes / 1e6,
        &basis,
    );
    if has_datagrams {
        let basis = format!("of {:.0} a second, both ways", growth("datagrams_total") / seconds);
        Target::None.report(
            &format!("{relay}: share lost"),
            growth("datagrams_lost_total") / growth("datagrams_total"),
            &basis,
        );
    }
    let cores = (after.processor_seconds - before.processor_seconds) / seconds;
    Target::None.report(&format!("{relay}: cores used"), cores, &basis);

    let [old, new] = [before, after].map(|reading| reading.samples("turn_lateness_seconds_bucket{le=\""));
    for (name, share) in [("median", 0.5), ("99th percentile", 0.99)] {
        let wanted = share * growth("turn_lateness_seconds_count");
        let (_, (bound, _)) = old.iter().zip(&new).find(|(old, new)| new.1 - old.1 >= wanted).unwrap();
        let bound_ms = bound.trim_end_matches("\"}").parse::<f64>().unwrap() * 1e3;
        Target::None.report(
            &format!("{relay}: turn lateness, {name}, ms"),
            bound_ms,
            "the top of its histogram bucket",
        );
    }
}
