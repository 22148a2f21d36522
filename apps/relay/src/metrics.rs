use std::time::Duration;

use lockstep_net::{Reason, RoomStats};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};

const BUCKETS_MS: [u32; 16] = [1, 2, 3, 4, 6, 8, 10, 15, 20, 30, 40, 50, 75, 100, 250, 1_000];

/// No label comes from a peer, so a peer cannot make the set grow.
pub(crate) struct Metrics {
    registry: Registry,
    pub(crate) rooms: Gauge,
    pub(crate) connections: Gauge,
    pub(crate) forwarded: Gauge,
    pub(crate) ready: Gauge,
    pub(crate) received_bytes: Counter,
    pub(crate) sent_bytes: Counter,
    players: Gauge,
    spectators: Gauge,
    authorities: Gauge,
    history_bytes: Gauge,
    turns: Counter,
    inputs: Counter,
    snapshots: Counter,
    desyncs: Counter,
    closed: Family<[(&'static str, &'static str); 1], Counter>,
    datagram_peers: Gauge,
    datagrams: ByDirection,
    datagrams_lost: ByDirection,
    turn_lateness: Histogram,
}

#[derive(Clone)]
pub(crate) struct StoreMetrics {
    pub(crate) writes: Counter,
    pub(crate) written_bytes: Counter,
    pub(crate) write_seconds: Histogram,
    pub(crate) errors: Counter,
    pub(crate) fenced: Counter,
    pub(crate) swept: Counter,
    pub(crate) rooms: Gauge,
    pub(crate) bytes: Gauge,
}

/// A count toward the relay, and one toward the peers.
struct ByDirection {
    up: Counter,
    down: Counter,
}

impl ByDirection {
    fn new(family: &Family<[(&'static str, &'static str); 1], Counter>) -> Self {
        let [up, down] = ["up", "down"].map(|direction| family.get_or_create_owned(&[("direction", direction)]));
        Self { up, down }
    }
}

fn add<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

fn add_times(registry: &mut Registry, name: &str, help: &str) -> Histogram {
    let histogram = Histogram::new(BUCKETS_MS.map(|ms| f64::from(ms) / 1_000.0));
    registry.register(name, help, histogram.clone());
    histogram
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let mut registry = Registry::with_prefix("lockstep_relay");
        let turn_lateness = add_times(&mut registry, "turn_lateness_seconds", "How long after its time a turn closed");
        Self {
            rooms: add(&mut registry, "rooms", "Open rooms"),
            connections: add(&mut registry, "connections", "Open WebSockets"),
            forwarded: add(&mut registry, "forwarded_connections", "Those that are passed on to another relay"),
            ready: add(&mut registry, "ready", "1 while it should be sent peers"),
            players: add(&mut registry, "players", "Players in all rooms"),
            spectators: add(&mut registry, "spectators", "Spectators in all rooms"),
            authorities: add(&mut registry, "authorities", "Authorities in all rooms"),
            history_bytes: add(&mut registry, "history_bytes", "Bytes of turns kept for returning peers"),
            received_bytes: add(&mut registry, "received_bytes", "Payload received from peers"),
            sent_bytes: add(&mut registry, "sent_bytes", "Payload sent to peers"),
            turns: add(&mut registry, "turns", "Turns closed"),
            inputs: add(&mut registry, "inputs", "Inputs put in turns"),
            snapshots: add(&mut registry, "snapshots", "Snapshots taken for newcomers"),
            desyncs: add(&mut registry, "divergences", "Times that a peer was found desynced"),
            closed: add(&mut registry, "closed", "Connections that ended or were turned away, by reason"),
            datagram_peers: add(&mut registry, "datagram_peers", "Peers whose datagrams are arriving"),
            datagrams: ByDirection::new(&add(&mut registry, "datagrams", "Datagrams sent, by the receiver's count")),
            datagrams_lost: ByDirection::new(&add(&mut registry, "datagrams_lost", "Those of them that were lost")),
            turn_lateness,
            registry,
        }
    }

    pub(crate) fn add_store(&mut self) -> StoreMetrics {
        let registry = self.registry.sub_registry_with_prefix("store");
        StoreMetrics {
            writes: add(registry, "writes", "Times that a room was written"),
            written_bytes: add(registry, "written_bytes", "The payload of those writes"),
            write_seconds: add_times(registry, "transaction_seconds", "How long a batch of writes took"),
            errors: add(registry, "errors", "Batches and queries that failed"),
            fenced: add(registry, "fenced", "Writes that were refused, as the room was no longer this relay's"),
            swept: add(registry, "swept", "Old rooms that this relay deleted"),
            rooms: add(registry, "rooms", "Rooms in the store, at the last sweep"),
            bytes: add(registry, "bytes", "Their size, as the store's limit counts it"),
        }
    }

    pub(crate) fn count_closed(&self, reason: &'static str) {
        self.closed.get_or_create(&[("reason", reason)]).inc();
    }

    /// Counts the end of a WebSocket that the relay closed for `reason`, or else lost.
    pub(crate) fn count_end(&self, reason: Option<&Reason>) {
        self.count_closed(reason.map_or("lost", Reason::label));
    }

    /// Adds what has changed in one room. Any turns were closed `late` after their time.
    pub(crate) fn count_room(&self, before: &RoomStats, after: &RoomStats, late: Duration) {
        self.players.inc_by(i64::from(after.players) - i64::from(before.players));
        self.spectators.inc_by(i64::from(after.spectators) - i64::from(before.spectators));
        self.authorities.inc_by(i64::from(after.authorities) - i64::from(before.authorities));
        self.history_bytes.inc_by(after.history_bytes as i64 - before.history_bytes as i64);
        self.inputs.inc_by(after.inputs.saturating_sub(before.inputs));
        self.snapshots.inc_by(after.snapshots.saturating_sub(before.snapshots));
        self.desyncs.inc_by(after.divergences.saturating_sub(before.divergences));
        self.datagram_peers.inc_by(i64::from(after.datagram_peers) - i64::from(before.datagram_peers));
        self.datagrams.up.inc_by(after.datagrams_up - before.datagrams_up);
        self.datagrams.down.inc_by(after.datagrams_down - before.datagrams_down);
        self.datagrams_lost.up.inc_by(after.datagrams_lost_up - before.datagrams_lost_up);
        self.datagrams_lost.down.inc_by(after.datagrams_lost_down - before.datagrams_lost_down);
        for _ in before.turns..after.turns {
            self.turns.inc();
            self.turn_lateness.observe(late.as_secs_f64());
        }
    }

    /// Takes a room that has ended out of the gauges.
    pub(crate) fn forget_room(&self, last: &RoomStats) {
        self.players.dec_by(last.players.into());
        self.spectators.dec_by(last.spectators.into());
        self.authorities.dec_by(last.authorities.into());
        self.datagram_peers.dec_by(last.datagram_peers.into());
        self.history_bytes.dec_by(last.history_bytes as i64);
    }

    /// The OpenMetrics text that Prometheus reads.
    pub(crate) fn encode(&self) -> String {
        let mut text = String::new();
        // Writing to a string does not fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
