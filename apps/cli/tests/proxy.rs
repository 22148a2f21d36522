//! The HAProxy configuration of docs/relay.md, in front of two relays, over `wss` and with datagrams.
//!
//! It needs `haproxy` and `openssl`, so it runs only by name: `cargo xtask proxy-test`.
#![cfg(unix)]

#[path = "cli/online/processes.rs"]
mod processes;

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;

use processes::{Process, Relay, stop_and_compare, wait_until};

const DATAGRAMS: &[&str] = &["--datagrams", "127.0.0.1:0"];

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

/// Starts the documented configuration with only its addresses and its certificate's path changed.
fn start_proxy(folder: &Path, relays: &[Relay]) -> (Process, String) {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    let block = include_str!("../../../docs/relay.md").split("```").find_map(|part| part.strip_prefix("haproxy"));
    let mut config = block.unwrap().to_owned();
    for (documented, ours) in [
        (":443", address.as_str()),
        ("/etc/haproxy/relay.pem", "relay.pem"),
        ("10.0.0.1:8787", &relays[0].address),
        ("10.0.0.2:8787", &relays[1].address),
    ] {
        assert_eq!(config.matches(documented).count(), 1, "{documented}");
        config = config.replace(documented, ours);
    }
    std::fs::write(folder.join("haproxy.cfg"), config).unwrap();
    // Debian puts it in /usr/sbin, which is not on an ordinary user's path.
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    let mut haproxy = Command::new("haproxy");
    let proxy = Process::start(haproxy.args(["-db", "-f", "haproxy.cfg"]).env("PATH", path).current_dir(folder));
    wait_until("the proxy listens", || {
        assert!(!proxy.stderr().contains("[ALERT]"));
        TcpStream::connect(&address).is_ok()
    });
    (proxy, address)
}

#[test]
fn rooms_are_spread_over_two_relays_and_stay_whole_when_one_goes_and_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    make_certificate(folder.path());
    let mut relays = Vec::from([(); 2].map(|()| Relay::start("127.0.0.1:0", DATAGRAMS)));
    let (proxy, address) = start_proxy(folder.path(), &relays);
    let certificate = folder.path().join("cert.pem").display().to_string();
    let join = |room: &str, options: &[&str]| {
        let url = format!("wss://{address}/rooms/{room}");
        Process::lockstep(&[&["join", &url, "tabletop", "--trust", &certificate, "--timeout", "120"], options].concat())
    };

    let mut distrustful = Process::lockstep(&["join", &format!("wss://{address}/rooms/a"), "tabletop"]);
    assert_eq!(distrustful.finish().0, Some(2));
    assert!(distrustful.stderr().contains("invalid peer certificate"));

    for room in 0..12 {
        assert_eq!(join(&format!("visit-{room}"), &["--seconds", "0"]).finish().0, Some(0));
    }
    assert!(relays.iter().all(|relay| relay.process.stderr().contains("visit-")));
    wait_until("those rooms close", || relays.iter().all(|relay| relay.metric("rooms") == 0));

    // Three spellings of one room.
    let mut peers = Vec::from(["café", "caf%c3%a9", "café/"].map(|room| join(room, &[])));
    wait_until("one relay has all three", || relays.iter().any(|relay| relay.metric("players") == 3));
    relays.sort_by_key(|relay| relay.metric("players"));
    wait_for_play(&relays[1], 3);

    let lost = relays.pop().unwrap().kill();
    wait_for_play(&relays[0], 3);

    let returned = Relay::start(&lost, DATAGRAMS);
    proxy.wait_for("is UP", 1);
    peers.push(join("café", &[]));
    wait_for_play(&relays[0], 4);

    assert_eq!(returned.metric("rooms"), 0);
    assert!(stop_and_compare(&mut peers).iter().all(|report| report["datagrams"].is_object()));
}
