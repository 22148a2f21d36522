//! Two relays with no store, behind the proxy that keeps each room on one.

use std::time::Duration;

use crate::haproxy::{Proxy, documented_config, free_address, replace_once};
use crate::processes::{Process, Relay, stop_and_compare, wait_until};

const DATAGRAMS: &[&str] = &["--datagrams", "127.0.0.1:0"];

/// Stands for the documented `expire`. It must outlast [`HARD_STOP`] and the 5 s between HAProxy's renewals of an entry.
const EXPIRE: Duration = Duration::from_secs(10);
const HARD_STOP: Duration = Duration::from_secs(2);

/// Each peer's datagrams must go to the relay that the proxy chose for its WebSocket.
#[track_caller]
fn wait_for_play(relay: &Relay, players: u64) {
    wait_until("all have datagrams", || relay.metric("datagram_peers") == players);
    relay.wait_for_play(players);
}

/// The documented configuration, with its own address and two times changed too.
fn config_for(address: &str, relays: &[Relay]) -> String {
    let config = documented_config(1, address, &[&relays[0].address, &relays[1].address]);
    let config = replace_once(&config, "127.0.0.1:8786", &free_address());
    let config = replace_once(&config, "expire 2m", &format!("expire {}s", EXPIRE.as_secs()));
    replace_once(&config, "hard-stop-after 30s", &format!("hard-stop-after {}s", HARD_STOP.as_secs()))
}

fn start_proxy(relays: &[Relay]) -> Proxy {
    let address = free_address();
    Proxy::with_config(&config_for(&address, relays), &address)
}

#[test]
fn every_spelling_of_a_room_reaches_one_relay() {
    let relays = [(); 2].map(|()| Relay::start("127.0.0.1:0", &[]));
    let proxy = start_proxy(&relays);

    for spellings in [
        ["100%", "100%", "100%25", "%3100%/"],
        ["caf%c3%a9%", "café%25", "caf%C3%A9%/", "café%"],
        ["%%4%zz", "%25%254%25zz", "%%%34%z%7A", "%%4%zz/"],
        ["%2541", "%%341", "%%34%31", "%254%31"],
        ["a+b%3F+%", "a%2Bb%3f%2b%25", "a+b%3f%2B%", "a%2bb%3F+%25/"],
        ["a%2Fb%", "a%2fb%25", "%61%2Fb%/", "a%2Fb%?c=%"],
    ] {
        let reached = spellings.map(|room| proxy.visit(room, &relays));
        assert_eq!(reached, [reached[0]; 4], "{spellings:?}");
    }
}

#[test]
fn a_room_stays_whole_when_a_reload_adds_a_relay() {
    let relays = [(); 2].map(|()| Relay::start("127.0.0.1:0", &[]));
    let room = "kitchen";
    assert_eq!(start_proxy(&relays).visit(room, &relays), 1, "the room must hash to the relay that is added");
    let address = free_address();
    let config = config_for(&address, &relays);
    let proxy = Proxy::with_config(&config.replace("server two", "# server two"), &address);
    let first = proxy.join(room, &[]);
    first.wait_for("joined", 1);

    // Nobody joins for `expire` before the reload or after it, since a join would renew the room's entry.
    std::thread::sleep(EXPIRE);
    proxy.reload(&config);
    std::thread::sleep(EXPIRE);
    let second = proxy.join(room, &[]);
    second.wait_for("joined", 1);

    assert_eq!(relays[1].metric("players"), 0, "the room split or moved");
    relays[0].wait_for_play(2);
    stop_and_compare(&mut [first, second]);
}

#[test]
fn rooms_are_spread_over_two_relays_and_stay_whole_when_one_goes_and_comes_back() {
    let mut relays = Vec::from([(); 2].map(|()| Relay::start("127.0.0.1:0", DATAGRAMS)));
    let proxy = start_proxy(&relays);

    let mut distrustful = Process::lockstep(&["join", &format!("wss://{}/rooms/a", proxy.address), "tabletop"]);
    assert_eq!(distrustful.finish().0, Some(2));
    assert!(distrustful.stderr().contains("invalid peer certificate"));

    for room in 0..12 {
        assert_eq!(proxy.join(&format!("visit-{room}"), &["--seconds", "0"]).finish().0, Some(0));
    }
    assert!(relays.iter().all(|relay| relay.process.stderr().contains("visit-")));
    wait_until("those rooms close", || relays.iter().all(|relay| relay.metric("rooms") == 0));

    // Three spellings of one room.
    let mut peers = Vec::from(["café", "caf%c3%a9", "café/"].map(|room| proxy.join(room, &[])));
    wait_until("one relay has all three", || relays.iter().any(|relay| relay.metric("players") == 3));
    relays.sort_by_key(|relay| relay.metric("players"));
    wait_for_play(&relays[1], 3);

    let lost = relays.pop().unwrap().kill();
    wait_for_play(&relays[0], 3);

    let returned = Relay::start(&lost, DATAGRAMS);
    proxy.process.wait_for("is UP", 1);
    peers.push(proxy.join("café", &[]));
    wait_for_play(&relays[0], 4);

    assert_eq!(returned.metric("rooms"), 0);
    assert!(stop_and_compare(&mut peers).iter().all(|report| report["datagrams"].is_object()));
}
