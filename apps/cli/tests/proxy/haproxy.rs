//! HAProxy, with a configuration from the manual, over `wss`.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::processes::{Process, Relay, wait_until};

/// Makes `cert.pem` for 127.0.0.1, and `relay.pem` with its key.
fn make_certificate(folder: &Path) {
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=relay \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE -keyout key.pem -out cert.pem";
    let mut openssl = Process::start(Command::new("openssl").args(arguments.split(' ')).current_dir(folder));
    assert_eq!(openssl.finish().0, Some(0));
    let parts = ["cert.pem", "key.pem"].map(|name| std::fs::read(folder.join(name)).unwrap());
    std::fs::write(folder.join("relay.pem"), parts.concat()).unwrap();
}

pub fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

/// The manual's configuration of this index, with only its addresses and its certificate's path changed.
pub fn documented_config(index: usize, address: &str, servers: &[&str]) -> String {
    let manual = include_str!("../../../../docs/deployment.md");
    let block = manual.split("```").filter_map(|part| part.strip_prefix("haproxy")).nth(index).unwrap();
    let config = replace_once(&replace_once(block, ":443", address), "/etc/haproxy/relay.pem", "relay.pem");
    servers
        .iter()
        .zip(1..)
        .fold(config, |config, (ours, host)| replace_once(&config, &format!("10.0.0.{host}:8787"), ours))
}

#[track_caller]
pub fn replace_once(config: &str, documented: &str, ours: &str) -> String {
    assert_eq!(config.matches(documented).count(), 1, "{documented}");
    config.replace(documented, ours)
}

pub struct Proxy {
    pub process: Process,
    pub address: String,
    folder: TempDir,
}

impl Proxy {
    pub fn with_config(config: &str, address: &str) -> Self {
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
    pub fn reload(&self, config: &str) {
        std::fs::write(self.folder.path().join("haproxy.cfg"), config).unwrap();
        self.process.signal("USR2");
        self.process.wait_for("Loading success", 2);
    }

    pub fn join(&self, room: &str, options: &[&str]) -> Process {
        let url = format!("wss://{}/rooms/{room}", self.address);
        let certificate = self.folder.path().join("cert.pem").display().to_string();
        Process::lockstep(&[&["join", &url, "tabletop", "--trust", &certificate, "--timeout", "120"], options].concat())
    }

    /// Joins a room and leaves it. Gives the index of the relay that served it.
    pub fn visit(&self, room: &str, relays: &[Relay]) -> usize {
        let visits = |relay: &Relay| relay.process.stderr().matches("entered").count();
        let before: Vec<_> = relays.iter().map(visits).collect();
        assert_eq!(self.join(room, &["--seconds", "0"]).finish().0, Some(0), "{room}");
        let visited = || relays.iter().zip(&before).position(|(relay, before)| visits(relay) > *before);
        wait_until("a relay logs the visit", || visited().is_some());
        visited().unwrap()
    }
}
