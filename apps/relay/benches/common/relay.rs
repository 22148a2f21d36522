//! A relay in a second process, so that its memory and its time are its own, and readings of it. It needs Linux's `/proc`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use lockstep_relay::{DatagramSocket, Relay, Store};

const AS_RELAY: &str = "--as-relay";
const MEASURED: Duration = Duration::from_secs(20);

pub struct RelayProcess {
    child: Child,
    pub address: String,
}

impl RelayProcess {
    /// In a process that [`start`](Self::start) made, it serves until its standard input is closed, and exits.
    pub fn serve_if_asked() {
        let mut arguments = std::env::args().skip_while(|argument| argument != AS_RELAY);
        if arguments.next().is_none() {
            return;
        }
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let mut relay = Relay::new().datagrams(DatagramSocket::bind("127.0.0.1:0").unwrap());
            if let Some(url) = arguments.next() {
                relay = relay.store(Store::open(&url).await.unwrap());
            }
            let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
            println!("{}", listener.local_addr().unwrap());
            let closed = tokio::task::spawn_blocking(|| std::io::stdin().read(&mut [0]));
            relay.serve(listener, async { drop(closed.await) }).await;
        });
        std::process::exit(0);
    }

    pub fn start(store: Option<&str>) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let mut child = command.arg(AS_RELAY).args(store).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, address }
    }

    /// Readings from before and after a stretch of play, in which no peer may desync.
    pub fn measure(&self) -> (Reading, Reading) {
        let before = Reading::take(self);
        std::thread::sleep(MEASURED);
        let after = Reading::take(self);
        let trouble = [after.total("closed_total") - before.total("closed_total"), after.total("divergences_total")];
        assert_eq!(trouble, [0.0; 2], "{}", after.metrics);
        (before, after)
    }

    #[allow(dead_code, reason = "one benchmark has no use for it")]
    pub fn peak_bytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        1024.0 * status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<f64>().unwrap()
    }
}

impl Drop for RelayProcess {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        self.child.wait().unwrap();
    }
}

/// The user and system time of a process and of its children.
pub fn processor_seconds(process: u32) -> f64 {
    let stats = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| std::fs::read_to_string(entry.ok()?.path().join("stat")).ok());
    let process = process.to_string();
    let ticks = stats.filter_map(|stat| {
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let is_counted = stat.split(' ').next() == Some(&process) || fields[1] == process;
        is_counted.then(|| fields[11..15].iter().map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>())
    });
    ticks.sum::<f64>() / 100.0
}

pub struct Reading {
    at: Instant,
    metrics: String,
    processor_seconds: f64,
}

impl Reading {
    pub fn take(relay: &RelayProcess) -> Self {
        let (mut stream, mut metrics) = (TcpStream::connect(&relay.address).unwrap(), String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut metrics).unwrap();
        Self { at: Instant::now(), metrics, processor_seconds: processor_seconds(relay.child.id()) }
    }

    pub fn total(&self, name: &str) -> f64 {
        self.samples(name).iter().map(|(_, value)| value).sum()
    }

    pub fn seconds_since(&self, before: &Self) -> f64 {
        (self.at - before.at).as_secs_f64()
    }

    pub fn cores_since(&self, before: &Self) -> f64 {
        (self.processor_seconds - before.processor_seconds) / self.seconds_since(before)
    }

    /// The lateness that this `share` of the turns stayed within. As Prometheus does, it interpolates within a bucket.
    pub fn lateness_ms_since(&self, before: &Self, share: f64) -> f64 {
        let [old, new] = [before, self].map(|reading| reading.samples("turn_lateness_seconds_bucket{le=\""));
        let bound_ms = |label: &str| 1e3 * label.trim_end_matches("\"}").parse::<f64>().unwrap();
        let buckets = old.iter().zip(&new).map(|(old, new)| (bound_ms(new.0), new.1 - old.1));
        let buckets = Vec::from_iter([(0.0, 0.0)].into_iter().chain(buckets));
        let wanted = share * buckets[buckets.len() - 1].1;
        let index = buckets.partition_point(|(_, turns)| *turns < wanted);
        let [(from_ms, below), (to_ms, within)] = [buckets[index - 1], buckets[index]];
        from_ms + (to_ms - from_ms) * (wanted - below) / (within - below)
    }

    /// The samples whose names begin so, each with the rest of its name.
    fn samples(&self, name: &str) -> Vec<(&str, f64)> {
        let lines = self.metrics.lines().filter_map(|line| line.strip_prefix("lockstep_relay_")?.strip_prefix(name));
        lines.map(|line| line.split_once(' ').map(|(rest, value)| (rest, value.parse().unwrap())).unwrap()).collect()
    }
}
