//! The HAProxy configuration of docs/deployment.md for relays without a store, in front of two, over `wss`.
//!
//! It needs `haproxy` and `openssl`, so it runs only by name: `cargo xtask proxy-test`.
#![cfg(unix)]

#[path = "cli/online/processes.rs"]
mod processes;

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use processes::{Process, Relay, stop_and_compare, wait_until};
use tempfile::TempDir;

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

/// Makes `cert.pem` for 127.0.0.1, and `relay.pem` with its key.
fn make_certificate(folder: &Path) {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=relay \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE -keyout key.pem -out cert.pem";
    let mut openssl = Process::start(Command::new("openssl").args(arguments.split(' ')).current_dir(folder));
    assert_eq!(openssl.finish().0, Some(0));
    let parts = ["cert.pem", "key.pem"].map(|name| std::fs::read(folder.join(name)).unwrap());
    std::fs::write(folder.join("relay.pem"), parts.concat()).unwrap();
}

fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

/// The documented configuration, with only its addresses, its certificate's path and two times changed.
fn documented_config(address: &str, relays: &[Relay]) -> String {
    let manual = include_str!("../../../docs/deployment.md");
    let mut config = manual.rsplit("```").find_map(|part| part.strip_prefix("haproxy")).unwrap().to_owned();
    for (documented, ours) in [
        (":443", address),
        ("127.0.0.1:8786", &free_address()),
        ("/etc/haproxy/relay.pem", "relay.pem"),
        ("10.0.0.1:8787", &relays[0].address),
        ("10.0.0.2:8787", &relays[1].address),
        ("expire 2m", &format!("expire {}s", EXPIRE.as_secs())),
        ("hard-stop-after 30s", &format!("hard-stop-after {}s", HARD_STOP.as_secs())),
    ] {
        assert_eq!(config.matches(documented).count(), 1, "{documented}");
        config = config.replace(documented, ours);
    }
    config
}

struct Proxy {
    process: Process,
    address: String,
    folder: TempDir,
}

impl Proxy {
    fn start(relays: &[Relay]) -> Self {
        let address = free_address();
        Self::with_config(&documented_config(&address, relays), &address)
    }

    fn with_config(config: &str, address: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        make_certificate(folder.path());
        std::fs::write(folder.path().join("haproxy.cfg"), config).unwrap();
        // Debian puts it in /usr/sbin, which is not on an ordinary user's path.
        let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
        let mut haproxy = Command::new("haproxy");
        haproxy.args(["-W", "-db", "-f", "haproxy.cfg"]).env("PATH", path).current_dir(&folder);
        let process = Process::start(&mut haproxy);
        wait_until("the proxy listens", || {
            assert!(!process.stderr().contains("[ALERT]"));
            TcpStream::connect(address).is_ok()
        });
        Self { process, address: address.to_owned(), folder }
    }

    /// Reloads it as systemd does.
    fn reload(&self, config: &str) {
        std::fs::write(self.folder.path().join("haproxy.cfg"), config).unwrap();
        self.process.signal("USR2");
        self.process.wait_for("Loading success", 2);
    }

    fn join(&self, room: &str, options: &[&str]) -> Process {
        let url = format!("wss://{}/rooms/{room}", self.address);
        let certificate = self.folder.path().join("cert.pem").display().to_string();
        Process::lockstep(&[&["join", &url, "tabletop", "--trust", &certificate, "--timeout", "120"], options].concat())
    }

    /// Joins a room and leaves it. Gives the index of the relay that served it.
    fn visit(&self, room: &str, relays: &[Relay]) -> usize {
        let visits = |relay: &Relay| relay.process.stderr().matches("entered").count();
        let before: Vec<_> = relays.iter().map(visits).collect();
        assert_eq!(self.join(room, &["--seconds", "0"]).finish().0, Some(0), "{room}");
        let visited = || relays.iter().zip(&before).position(|(relay, before)| visits(relay) > *before);
        wait_until("a relay logs the visit", || visited().is_some());
        visited().unwrap()
    }
}

#[test]
fn every_spelling_of_a_room_reaches_one_relay() {
    let relays = [(); 2].map(|()| Relay::start("127.0.0.1:0", &[]));
    let proxy = Proxy::start(&relays);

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
    assert_eq!(Proxy::start(&relays).visit(room, &relays), 1, "the room must hash to the relay that is added");
    let address = free_address();
    let config = documented_config(&address, &relays);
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
    let proxy = Proxy::start(&relays);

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
