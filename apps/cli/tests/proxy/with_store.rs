//! One fault at a time, for relays that have a store.

use std::process::Command;

use serde_json::Value;

use crate::database::{Database, assert_played_in, run};
use crate::processes::{Process, Relay, report, stop_and_compare, wait_until};

const ANY_PORT: &str = "127.0.0.1:0";
const TOLD: &str = "the relay cannot use its store";

on_both_databases!(
    new_peers_go_on_after_the_relay_and_every_peer_are_killed,
    a_relay_that_thaws_after_its_lease_writes_nothing,
    a_relay_that_is_told_to_stop_hands_its_rooms_over,
    play_stops_while_the_store_cannot_be_written_and_then_goes_on,
    released_peers_create_a_stored_room_supply_it_and_wake_it,
    a_newer_schema_is_refused_at_the_start,
    old_rooms_are_swept_and_a_full_store_takes_no_new_one,
);

fn join_args<'a>(url: &'a str, options: &[&'a str]) -> Vec<&'a str> {
    [&["join", url, "tabletop", "--timeout", "120"], options].concat()
}

fn join_room(relay: &Relay, room: &str, options: &[&str]) -> Process {
    Process::lockstep(&join_args(&format!("ws://{}/rooms/{room}", relay.address), options))
}

fn join(relay: &Relay, options: &[&str]) -> Process {
    join_room(relay, "hall", options)
}

fn released(relay: &Relay, options: &[&str]) -> Process {
    let program = std::env::var("LOCKSTEP_RELEASED").expect("`cargo xtask proxy-test` names the released command");
    let url = format!("ws://{}/rooms/hall", relay.address);
    Process::start(Command::new(program).args(join_args(&url, options)).arg("--json"))
}

fn steps_of(value: &Value) -> u64 {
    value["steps"].as_u64().unwrap()
}

fn new_peers_go_on_after_the_relay_and_every_peer_are_killed(database: &Database) {
    let relay = database.relay(ANY_PORT);
    let peers = [(); 2].map(|()| join(&relay, &[]));
    (0..2).for_each(|_| relay.wait_for_play(2));
    let reached = 3 * relay.metric("turns_total");
    drop((relay, peers));
    let stored = database.room("hall");
    println!("{} of {reached} steps were stored", steps_of(&stored));
    assert!(steps_of(&stored) > 0);

    // One brings a longer game of its own, which must not take the room.
    let (longer, record) = (database.file("longer.replay"), database.file("whole.replay"));
    run(&["run", "tabletop", "--steps", "1200", "--record", &longer]);
    let relay = database.relay(ANY_PORT);
    let mut bringer = join(&relay, &["--resume", &longer, "--seconds", "0", "--suspend", &database.file("kept")]);
    let (status, stdout) = bringer.finish();
    let brought: Value = serde_json::from_str(&stdout).unwrap();
    assert!(status == Some(1) && steps_of(&brought["displaced"][0]) >= 1_200);
    let newcomer = report(&mut join(&relay, &["--seconds", "3", "--record", &record]));

    assert_eq!([&newcomer["match_id"], &brought["match_id"]], [&stored["match_id"]; 2]);
    assert!(steps_of(&newcomer) > steps_of(&stored) && newcomer["player"] == 3);
    assert_eq!(run(&["verify", &record])["met"], true);
    drop(relay);
    assert_played_in(&database.export("hall"), &newcomer);
}

/// Freezes `relay` between two of its writes. In one, on SQLite, it would hold up every other relay.
fn freeze(relay: &Relay, database: &Database) {
    wait_until("it is frozen with no lock", || {
        relay.process.signal("STOP");
        let is_free = !database.is_locked();
        if !is_free {
            relay.process.signal("CONT");
        }
        is_free
    });
}

fn a_relay_that_thaws_after_its_lease_writes_nothing(database: &Database) {
    let [former, next] = [(); 2].map(|()| database.relay(ANY_PORT));
    let stayer = join(&former, &[]);
    stayer.wait_for("joined", 1);
    let mut mover = [join(&next, &[])];
    former.wait_for_play(2);
    assert_eq!((next.metric("forwarded_connections"), next.metric("rooms")), (1, 0));
    wait_until("both have datagrams", || former.metric("datagram_peers") == 2);

    freeze(&former, database);
    stayer.signal("STOP");
    next.wait_for_play(1);
    mover[0].ask_to_stop();
    let moved = report(&mut mover[0]);
    next.process.ask_to_stop();
    let before = database.export("hall");
    drop(stayer);
    former.process.signal("CONT");
    wait_until("its write is refused", || former.metric("store_fenced_total") > 0);

    assert_eq!(database.export("hall"), before);
    assert_played_in(&before, &moved);
}

fn a_relay_that_is_told_to_stop_hands_its_rooms_over(database: &Database) {
    let [mut first, second] = [(); 2].map(|()| database.relay(ANY_PORT));
    let mut leaver = join(&first, &["--suspend", &database.file("seat")]);
    leaver.wait_for("joined", 1);
    let mut stayer = join(&second, &[]);
    first.wait_for_play(2);
    leaver.ask_to_stop();
    report(&mut leaver);

    first.process.ask_to_stop();
    assert_eq!(first.process.finish().0, Some(0));
    assert_eq!(database.query("SELECT COUNT(*) FROM lockstep_leases"), "1");
    second.wait_for_play(1);
    let returned = report(&mut join(&second, &["--resume", &database.file("seat"), "--seconds", "1"]));
    stayer.ask_to_stop();

    assert_eq!(returned["player"], 0);
    assert!(!stayer.stderr().contains("rewound"));
    let stayed = report(&mut stayer);
    assert_played_in(&database.export("hall"), &stayed);
}

/// PostgreSQL crashes. SQLite's files may not grow, or even be written past their first byte.
fn play_stops_while_the_store_cannot_be_written_and_then_goes_on(database: &Database) {
    let mut command = Command::new("sh");
    command.args(["-c", "trap '' XFSZ; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_lockstep")]);
    let relay =
        Relay::of(Process::start(command.args(["relay", "--json", "--listen", ANY_PORT, "--store", &database.url])));
    let limit_files = |bytes: &str| {
        let limit = ["--pid", &relay.process.id().to_string(), &format!("--fsize={bytes}:")];
        assert!(Command::new("prlimit").args(limit).status().unwrap().success());
    };
    let mut peers = [(); 2].map(|()| join(&relay, &[]));
    relay.wait_for_play(2);
    assert!(relay.get("/ready").starts_with("HTTP/1.0 200"));

    database.server.as_ref().map_or_else(|| limit_files("1"), |server| server.crash());
    peers.iter().for_each(|peer| peer.wait_for(TOLD, 1));
    relay.process.wait_for("cannot write to the store", 1);
    let turns = relay.metric("turns_total");
    join(&relay, &[]).wait_for(TOLD, 2);
    assert!(relay.get("/ready").starts_with("HTTP/1.0 503") && relay.get("/health").starts_with("HTTP/1.0 200"));
    assert_eq!(relay.metric("turns_total"), turns);

    database.server.as_ref().map_or_else(|| limit_files("unlimited"), |server| server.start());
    relay.wait_for_play(2);
    relay.process.wait_for("the store works again", 1);
    let reports = stop_and_compare(&mut peers);
    let replay = database.export("hall");
    reports.iter().for_each(|report| assert_played_in(&replay, report));
    assert!(database.server.is_some() || database.query("PRAGMA integrity_check") == "ok");
}

fn released_peers_create_a_stored_room_supply_it_and_wake_it(database: &Database) {
    let relay = database.relay(ANY_PORT);
    let mut peers = [(); 2].map(|()| released(&relay, &[]));
    (0..3).for_each(|_| relay.wait_for_play(2));
    let relay = database.relay(&relay.kill());
    relay.wait_for_play(2);
    let mut reports = stop_and_compare(&mut peers);
    wait_until("the room waits", || relay.metric("rooms") == 0);

    reports.push(report(&mut released(&relay, &["--seconds", "2"])));
    assert_eq!(reports[2]["player"], 2);
    let replay = database.export("hall");
    reports.iter().for_each(|report| assert_played_in(&replay, report));
}

/// The fixture's game is long enough to have a snapshot.
#[test]
fn compatibility_a_stored_room_goes_on_from_its_snapshot_for_peers_of_both_releases() {
    let database = Database::sqlite();
    std::fs::write(database.file("rooms.db"), include_bytes!("../../../../samples/fixtures/tabletop.sqlite")).unwrap();
    let stored = database.export("hall");
    let relay = Relay::start(ANY_PORT, &["--store", &database.url, "--keep-rooms", "1000000000"]);
    let records = ["first.replay", "second.replay"].map(|name| database.file(name));
    let newcomers = [
        released(&relay, &["--seconds", "2", "--record", &records[0]]),
        join(&relay, &["--seconds", "2", "--record", &records[1]]),
    ];

    for (mut newcomer, record) in newcomers.into_iter().zip(records) {
        let report = report(&mut newcomer);
        assert!(report["snapshots_restored"] == 1 && steps_of(&report) > steps_of(&stored), "{report}");
        assert_eq!(run(&["verify", &record])["met"], true);
    }
}

fn a_newer_schema_is_refused_at_the_start(database: &Database) {
    // Relays that start at once on an empty database must not trip over each other.
    let relays = [(); 3].map(|()| Process::lockstep(&["relay", "--listen", ANY_PORT, "--store", &database.url]));
    drop(relays.map(Relay::of));
    database.query(
        "INSERT INTO lockstep_migrations (version, description, success, checksum, execution_time)
         SELECT 99, 'later', success, checksum, 0 FROM lockstep_migrations WHERE version = 1",
    );
    for command in [&["relay", "--listen", ANY_PORT][..], &["rooms"]] {
        let mut refused = Process::lockstep(&[command, &["--store", &database.url]].concat());
        assert_eq!(refused.finish(), (Some(3), String::new()));
        assert!(refused.stderr().contains("version 99 of the schema"));
    }
}

fn old_rooms_are_swept_and_a_full_store_takes_no_new_one(database: &Database) {
    let visit = |relay: &Relay, room: &str| join_room(relay, room, &["--seconds", "0"]);
    let relay = database.relay(ANY_PORT);
    for room in ["old", "deleted"] {
        report(&mut visit(&relay, room));
        wait_until("it waits", || database.room(room)["state"] == "waiting");
    }
    run(&["rooms", "delete", "deleted", "--store", &database.url]);
    assert!(database.room("deleted").is_null());

    let full = Relay::start(ANY_PORT, &["--store", &database.url, "--max-store-mb", "0"]);
    full.process.wait_for("the store is at its limit", 1);
    let mut refused = visit(&full, "new");
    assert!(refused.finish().0 == Some(2) && refused.stderr().contains("store is full"));
    assert_eq!(report(&mut visit(&full, "old"))["player"], 1);

    let in_play = join_room(&relay, "busy", &[]);
    in_play.wait_for("joined", 1);
    let _sweeper = Relay::start(ANY_PORT, &["--store", &database.url, "--keep-rooms", "0"]);
    wait_until("the old room is swept", || database.room("old").is_null());
    wait_until("the room in play is stored", || database.room("busy")["state"] == "open");
    assert_eq!(database.query("SELECT DISTINCT room FROM lockstep_parts"), "busy");
}
