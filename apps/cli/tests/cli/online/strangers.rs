//! Tickets, quick match and authorities, as real processes.

use serde_json::{Value, json};

use super::processes::{Process, Relay, stop_and_compare, wait_until};
use super::{ANY_PORT, assert_fails, join};
use crate::command::{json, lockstep};

const SECRET: &str = "--ticket-secret=thirty-two bytes that nobody would guess";

fn ticket(options: &[&str]) -> String {
    json(&[&["ticket", SECRET], options].concat())["ticket"].as_str().unwrap().to_owned()
}

#[test]
fn a_match_outlives_its_authority_and_has_one_result_that_verifies_and_no_ticket_is_logged() {
    let folder = tempfile::tempdir().unwrap();
    let results = folder.path().display().to_string();
    let relay = Relay::of(Process::logging("trace", &["relay", "--listen", ANY_PORT, SECRET]));
    let url = format!("ws://{}/match/ranked-", relay.address);
    let mut tickets =
        Vec::from(["ann", "bo"].map(|sub| ticket(&["--room=ranked-*", "--sub", sub, "--needs-authority"])));
    let mut peers = Vec::from_iter(tickets.iter().map(|ticket| {
        let peer = Process::lockstep(&["join", &url, "tabletop", "--ticket", ticket, "--timeout=120"]);
        peer.wait_for("waiting for an authority", 1);
        peer
    }));
    let first = Process::lockstep(&["authority", &url, "tabletop", SECRET, "--results", &results]);
    relay.wait_for_play(2);
    drop(first);
    wait_until("the authority is gone", || relay.metric("authorities") == 0);
    relay.wait_for_play(2);

    tickets.push(ticket(&["--room=ranked-*", "--sub=server", "--role=authority"]));
    let mut second =
        Process::logging("trace", &["authority", &url, "tabletop", "--ticket", &tickets[2], "--results", &results]);
    second.wait_for("refereeing", 1);
    let reports = stop_and_compare(&mut peers);
    second.wait_for("the result is handed over", 1);
    second.ask_to_stop();
    let (status, printed) = second.finish();

    let match_id = reports[0]["match_id"].as_str().unwrap();
    let result: Value = serde_json::from_slice(&std::fs::read(format!("{results}/{match_id}.json")).unwrap()).unwrap();
    assert_eq!((status, &serde_json::from_str::<Value>(&printed).unwrap()), (Some(0), &result));
    assert_eq!(result["players"], json!([{ "player": 0, "sub": "ann" }, { "player": 1, "sub": "bo" }]));
    assert_eq!(std::fs::read_dir(&results).unwrap().count(), 2);
    assert_eq!(json(&["verify", &format!("{results}/{match_id}.replay")])["steps"], result["steps"]);
    assert!(peers.iter().all(|peer| !peer.stderr().contains("back in the room")), "play stopped");

    let logs = [relay.process.stderr(), second.stderr(), peers[0].stderr()].concat();
    for signature in tickets.iter().map(|ticket| ticket.rsplit('.').next().unwrap()) {
        let in_hex: String = signature.bytes().map(|byte| format!("{byte:02x}")).collect();
        assert!(!logs.contains(signature) && !logs.contains(&in_hex), "a ticket was logged");
    }
}

#[test]
fn a_bad_ticket_ends_the_command_with_its_cause() {
    let relay = Relay::start(ANY_PORT, &[SECRET, "--ticket-secret=a newer secret, which has signed nothing"]);
    let expired = ticket(&["--room=test", "--sub=ann", "--expires-in", "-5"]);
    assert_fails(join(&relay.address, "tabletop", &[]), 2, "needs a ticket");
    assert_fails(join(&relay.address, "tabletop", &["--ticket", &expired]), 2, "has expired");
    relay.process.wait_for("ticket_expired", 1);
    assert!(!relay.process.stderr().contains(expired.rsplit('.').next().unwrap()));
}

#[test]
fn options_that_would_leave_a_relay_open_or_an_authority_useless_are_refused() {
    for (args, cause) in [
        (&["relay", "--ticket-secret="][..], "is empty"),
        (&["relay", SECRET, "--password=x"], "one or the other"),
        (&["relay", "--ticket-key=Cargo.toml"], "Cargo.toml: this is not a public key"),
        (&["relay", "--trust-proxy=proxy.example"], "not an IP address"),
        (&["authority", "ws://127.0.0.1:1/rooms/a", "tabletop"], "needs a ticket"),
        (&["authority", "ws://127.0.0.1:1/rooms/a", "tabletop", SECRET, "--results=Cargo.toml"], "cannot be written"),
    ] {
        let ran = lockstep(args);
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{args:?}: {}", ran.stderr);
    }
}
