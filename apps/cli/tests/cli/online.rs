#![cfg(unix)]

mod processes;
mod resuming;
mod strangers;

use processes::{Process, Relay, report, stop_and_compare};
use serde_json::Value;

use crate::command::{json, lockstep};

const ANY_PORT: &str = "127.0.0.1:0";

fn join(relay: &str, game: &str, options: &[&str]) -> Process {
    Process::lockstep(&[&["join", &format!("ws://{relay}/rooms/test"), game], options].concat())
}

#[track_caller]
fn assert_fails(mut process: Process, status: i32, words: &str) {
    assert_eq!(process.finish(), (Some(status), String::new()));
    assert!(process.stderr().lines().last().unwrap().contains(words));
}

#[test]
fn three_peers_agree_while_the_relay_is_killed_and_stopped_and_started_again() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("late.replay").display().to_string();
    let relay = Relay::start(ANY_PORT, &[]);
    let mut peers = vec![
        join(&relay.address, "tabletop", &["--seed", "1", "--timeout", "120"]),
        join(
            &relay.address,
            "tabletop",
            &["--seed=2", "--timeout=120", "--predict", "--partial-rollback", "--rollback-budget=2"],
        ),
    ];
    relay.wait_for_play(2);
    peers.push(join(&relay.address, "tabletop", &["--seed", "3", "--timeout", "120", "--record", &file]));
    relay.wait_for_play(3);

    let address = relay.kill();
    peers.iter().for_each(|peer| peer.wait_for("cannot reach the relay", 1));
    let mut relay = Relay::start(&address, &[]);
    relay.wait_for_play(3);

    relay.process.ask_to_stop();
    assert_eq!(relay.process.finish().0, Some(0));
    peers.iter().for_each(|peer| peer.wait_for("cannot reach the relay", 2));
    let relay = Relay::start(&address, &[]);
    relay.wait_for_play(3);

    let reports = stop_and_compare(&mut peers);
    assert!(reports.iter().all(|report| report["inputs_sent"].as_u64() > Some(0)));
    // The late joiner's record is the whole game, and holds each of its own inputs once.
    assert_eq!(json(&["verify", &file])["met"], true);
    let as_json = folder.path().join("late.json");
    assert_eq!(lockstep(&["convert", &file, as_json.to_str().unwrap()]).status, 0);
    let record: Value = serde_json::from_slice(&std::fs::read(as_json).unwrap()).unwrap();
    let is_own = |entry: &&Value| entry["player"] == reports[2]["player"] && entry.get("input").is_some();
    assert_eq!(reports[2]["inputs_sent"], record["inputs"].as_array().unwrap().iter().filter(is_own).count());
    assert_eq!(record["checks"][0]["checksum"], reports[0]["checks"][0]["checksum"]);
}

#[test]
fn a_peer_plays_a_scene_for_the_seconds_asked_and_leaves() {
    let relay = Relay::start(ANY_PORT, &[]);
    let scene = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/scenes/churn.json");

    let report = report(&mut join(&relay.address, scene, &["--seconds", "2.5"]));

    assert_eq!(report["checks"][0]["step"], 60);
    assert!(report["inputs_sent"].as_u64() > Some(0));
    relay.process.wait_for("reason=\"left\"", 1);
}

#[test]
fn a_peer_that_is_turned_away_says_why() {
    let relay = Relay::start(ANY_PORT, &["--password", "sesame", "--seats", "1"]);
    let seated = join(&relay.address, "bowling", &["--password", "sesame"]);
    seated.wait_for("joined", 1);

    assert_fails(join(&relay.address, "bowling", &[]), 2, "password is wrong or missing");
    assert_fails(join(&relay.address, "bowling", &["--password", "sesame"]), 2, "the room is full");
    assert_fails(join(&relay.address, "tabletop", &["--password", "sesame"]), 2, "the room plays bowling");
    let spectator =
        report(&mut join(&relay.address, "bowling", &["--password", "sesame", "--spectate", "--seconds", "0"]));

    assert_eq!(spectator["player"], Value::Null);
    assert!(!relay.process.stderr().contains("sesame"));
}

#[test]
fn bad_arguments_are_refused_with_their_cause() {
    let relay = Relay::start(ANY_PORT, &[]);
    let run = Process::lockstep;

    assert_fails(run(&["relay", "--listen", &relay.address]), 2, "cannot listen on");
    assert_fails(run(&["relay", "--listen", ANY_PORT, "--static", "no-such-folder"]), 2, "no-such-folder");
    assert_fails(run(&["relay", "--listen", ANY_PORT, "--password", ""]), 2, "the password is empty");
    assert_fails(run(&["join", &relay.address, "tabletop"]), 2, "does not start with ws://");
    assert_fails(run(&["join", &format!("ws://{}/test", relay.address), "tabletop"]), 2, "ends in /rooms/NAME");
    assert_fails(run(&["join", &format!("wss://{}/rooms/a", relay.address), "tabletop"]), 2, "secure connection");
    assert_fails(join(&relay.address, "tabletop", &["--record", "no-such-folder/a.replay"]), 2, "no-such-folder");
    assert_fails(join(&relay.address, "tabletop", &["--trust", "Cargo.toml"]), 2, "BEGIN CERTIFICATE");
    assert_eq!(relay.metric("turns_total"), 0);
    assert_fails(join(&relay.kill(), "tabletop", &["--timeout", "3"]), 2, "cannot reach the relay");
}

#[cfg(feature = "datagrams")]
#[test]
fn a_relay_refuses_an_address_for_datagrams_that_it_cannot_use() {
    let taken = std::net::UdpSocket::bind(ANY_PORT).unwrap();
    let relay =
        |options: &[&str]| Process::lockstep(&[&["relay", "--listen", ANY_PORT, "--datagrams"], options].concat());

    assert_fails(relay(&[&taken.local_addr().unwrap().to_string()]), 2, "give --datagrams a free HOST:PORT");
    assert_fails(relay(&[ANY_PORT, "--advertise", "https://relay.example"]), 2, "not an address to advertise");
}
