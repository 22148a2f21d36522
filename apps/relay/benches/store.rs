//! One relay under 2,000 peers in 250 rooms, on loopback: with no store, with SQLite and with PostgreSQL, by turns.
//! Then what it costs a relay to pass connections on to another.
//!
//! It needs what `load` does, and PostgreSQL. The database shares the machine's cores too.

mod common;

use common::peers::{Crowd, Load};
use common::relay::{Reading, RelayProcess, processor_seconds};
use lockstep_bench::{Postgres, Target};
use lockstep_relay::Store;

const LOAD: Load = Load { peers: 2_000, turn_steps: 3, has_datagrams: false };
const ROUNDS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    NoStore,
    Sqlite,
    Postgres,
}

/// The rates are for one room.
struct Run {
    lateness_ms: f64,
    relay_cores: f64,
    database_cores: f64,
    writes_per_second: f64,
    transactions_per_second: f64,
    transaction_ms: f64,
    kept_bytes_per_hour: f64,
    disk_bytes_per_hour: f64,
    log_bytes_per_second: f64,
}

/// What a database has done so far.
#[derive(Default)]
struct Usage {
    processor_seconds: f64,
    kept_bytes: f64,
    disk_bytes: f64,
    log_bytes: f64,
}

fn main() {
    RelayProcess::serve_if_asked();
    let kinds = [Kind::NoStore, Kind::Sqlite, Kind::Postgres];
    let rounds = [(); ROUNDS].map(|()| kinds.map(measure));
    let each = |kind: Kind, figure: fn(&Run) -> f64| rounds.each_ref().map(|round| figure(&round[kind as usize]));
    let median = |mut values: [f64; ROUNDS]| {
        values.sort_by(f64::total_cmp);
        values[ROUNDS / 2]
    };
    let baseline = each(Kind::NoStore, |run| run.lateness_ms);
    for kind in kinds {
        let report = |name: &str, figure: fn(&Run) -> f64| {
            Target::None.report(
                &format!("{kind:?}: {name}"),
                median(each(kind, figure)),
                &format!("{:.2?}", each(kind, figure)),
            );
        };
        report("the relay's cores", |run| run.relay_cores);
        if kind == Kind::NoStore {
            continue;
        }
        let lateness = each(kind, |run| run.lateness_ms);
        let name = format!("{kind:?}: 99th percentile of turn lateness, ms more than with no store");
        Target::AtMost(5.0).report(
            &name,
            median(lateness) - median(baseline),
            &format!("{lateness:.1?} against {baseline:.1?}"),
        );
        report("writes a second for a room", |run| run.writes_per_second);
        report("the relay's transactions a second", |run| run.transactions_per_second);
        report("a transaction, ms", |run| run.transaction_ms);
        report("bytes kept in an hour for a room", |run| run.kept_bytes_per_hour);
        report("the same on disk", |run| run.disk_bytes_per_hour);
        if kind == Kind::Postgres {
            report("the database's cores", |run| run.database_cores);
            report("bytes of WAL a second for a room", |run| run.log_bytes_per_second);
        }
    }
    measure_forwarding();
}

fn measure(kind: Kind) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let (file, server) = (folder.path().join("rooms.db"), (kind == Kind::Postgres).then(Postgres::create));
    let url =
        server.as_ref().map(Postgres::url).or((kind == Kind::Sqlite).then(|| format!("sqlite:{}", file.display())));
    let usage = || match (&url, &server) {
        (None, _) => Usage::default(),
        (Some(url), None) => {
            Usage { kept_bytes: kept_bytes(url), disk_bytes: file.metadata().unwrap().len() as f64, ..Usage::default() }
        }
        (Some(url), Some(server)) => Usage {
            kept_bytes: kept_bytes(url),
            // The rooms' own rows are rewritten in place.
            disk_bytes: server.query("SELECT pg_total_relation_size('lockstep_parts')").parse().unwrap(),
            log_bytes: server.query("SELECT pg_current_wal_lsn() - '0/0'").parse().unwrap(),
            processor_seconds: processor_seconds(server.process_id()),
        },
    };

    let relay = RelayProcess::start(url.as_deref());
    let _crowd = Crowd::gather(LOAD, |_| &relay);
    let used_before = usage();
    let (before, after) = relay.measure();
    let used = usage();
    let (seconds, rooms) = (after.seconds_since(&before), after.total("rooms"));
    assert_eq!([after.total("players"), after.total("store_errors_total")], [LOAD.peers as f64, 0.0]);
    let growth = |name| after.total(name) - before.total(name);
    let transactions = growth("store_transaction_seconds_count");
    Run {
        lateness_ms: after.lateness_ms_since(&before, 0.99),
        relay_cores: after.cores_since(&before),
        database_cores: (used.processor_seconds - used_before.processor_seconds) / seconds,
        writes_per_second: growth("store_writes_total") / seconds / rooms,
        transactions_per_second: transactions / seconds,
        transaction_ms: 1e3 * growth("store_transaction_seconds_sum") / transactions,
        kept_bytes_per_hour: 3_600.0 * (used.kept_bytes - used_before.kept_bytes) / seconds / rooms,
        disk_bytes_per_hour: 3_600.0 * (used.disk_bytes - used_before.disk_bytes) / seconds / rooms,
        log_bytes_per_second: (used.log_bytes - used_before.log_bytes) / seconds / rooms,
    }
}

fn kept_bytes(url: &str) -> f64 {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let rooms = runtime.block_on(async { Store::open_existing(url).await?.rooms().await }).unwrap();
    rooms.iter().map(|room| room.bytes as f64).sum()
}

/// Each room's first peer opens it on one relay, and the other seven dial another. Both share the cores, so it has half the peers.
fn measure_forwarding() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite:{}", folder.path().join("rooms.db").display());
    let [owner, front] = [(); 2].map(|()| RelayProcess::start(Some(&url)));
    let _crowd = Crowd::gather(Load { peers: 1_000, ..LOAD }, |seat| if seat == 0 { &owner } else { &front });
    let front_before = Reading::take(&front);
    let (before, after) = owner.measure();
    let passing = Reading::take(&front);

    let [own, passed] = [after.cores_since(&before), passing.cores_since(&front_before)];
    let forwarded = passing.total("forwarded_connections") + after.total("forwarded_connections");
    let basis =
        format!("{passed:.2} cores to pass {forwarded} on, against {own:.2} for {} players", after.total("players"));
    Target::None.report(
        "passing a connection on, against serving one",
        passed / forwarded / (own / after.total("players")),
        &basis,
    );
}
