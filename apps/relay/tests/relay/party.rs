//! Shared set-up: honest peers, a bare socket, and plain HTTP.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::LazyLock;
use std::time::{Duration, Instant, SystemTime};

use lockstep_core::Data;
use lockstep_net::transport::{Session, WebSocket};
use lockstep_net::{Endpoint, Limits, PeerSettings, Reason, Role, Status};
use lockstep_physics_api::testing::Marbles;
use lockstep_relay::{Relay, RunningRelay, Ticket, TicketKey};
use tungstenite::Message;
use tungstenite::client::IntoClientRequest;

use crate::tally::{self, Tally};

/// Long enough for a machine that is busy with other work.
pub const PATIENCE: Duration = Duration::from_secs(90);

pub type Player<I = [u8; 4]> = Session<Tally<I>, Marbles, WebSocket>;

pub fn now() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}

/// Limits under which a test's own slowness drops nobody.
pub fn patient_limits() -> Limits {
    let mut limits = Limits::default();
    (limits.handshake, limits.silence) = (PATIENCE, PATIENCE);
    limits
}

pub fn start(relay: Relay) -> RunningRelay {
    relay.spawn("127.0.0.1:0").unwrap()
}

pub fn player_with<I: Data>(url: &str, settings: PeerSettings) -> Player<I> {
    Session::new(tally::peer(settings), WebSocket::new(url).unwrap())
}

pub fn player(relay: &RunningRelay, room: &str) -> Player {
    player_with(&relay.room_url(room), PeerSettings::new())
}

/// The address of a quick match, with `rest` after `/match`.
pub fn match_url(relay: &RunningRelay, rest: &str) -> String {
    format!("ws://{}/match{rest}", relay.address())
}

pub fn key() -> TicketKey {
    TicketKey::secret("a secret that only the tests know").unwrap()
}

pub fn ticket(room: &str, subject: &str) -> Ticket {
    Ticket::new(room, subject, SystemTime::now() + Duration::from_secs(3_600))
}

pub fn holder(url: &str, ticket: &Ticket) -> Player {
    player_with(url, PeerSettings::new().ticket(&key().sign(ticket).unwrap()))
}

/// Gives the players frames until `is_done`.
#[track_caller]
pub fn play_until(players: &mut [Player], mut is_done: impl FnMut(&mut [Player]) -> bool) {
    let deadline = now() + PATIENCE;
    while !is_done(players) {
        let states: Vec<_> = players.iter().map(|player| (player.status(), player.transport_error())).collect();
        assert!(now() < deadline, "gave up waiting, with the players at {states:?}");
        for player in &mut *players {
            player.frame_at(now());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
pub fn seat(players: &mut [Player]) {
    play_until(players, |players| players.iter().all(|player| *player.status() == Status::Playing));
}

/// Each sends an input. All must then have `total` inputs, and the same check afterwards.
#[track_caller]
pub fn play_a_round(players: &mut [Player], total: u64) {
    seat(players);
    for player in &mut *players {
        player.input([1, 2, 3, 4]).unwrap();
    }
    play_until(players, |players| players.iter().all(|player| player.simulation().game().landed >= total));
    let step = players.iter().map(|player| player.simulation().step()).max().unwrap();
    let next_check = |player: &Player| player.checks().find(|check| check.step > step);
    play_until(players, |players| players.iter().all(|player| next_check(player).is_some()));
    for player in &*players {
        assert_eq!((next_check(player), player.simulation().game().landed), (next_check(&players[0]), total));
        assert!(player.divergences().is_empty());
    }
}

/// Why a peer was turned away for good.
#[track_caller]
pub fn refusal(player: Player) -> Reason {
    let mut players = [player];
    play_until(&mut players, |players| matches!(players[0].status(), Status::Closed(_) | Status::Playing));
    let Status::Closed(reason) = players[0].status() else { panic!("it was let in") };
    reason.clone()
}

/// A blocking WebSocket that sends whatever a test likes.
pub struct Bare(pub tungstenite::WebSocket<TcpStream>);

impl Bare {
    pub fn open(relay: &RunningRelay, room: &str, headers: &[(&'static str, &str)]) -> Self {
        let mut request = relay.room_url(room).into_client_request().unwrap();
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        Self(tungstenite::client(request, connect(relay)).unwrap().0)
    }

    /// Sends a real peer's first message.
    pub fn greet(self) -> Self {
        self.greet_as(Role::Player)
    }

    pub fn greet_as(mut self, role: Role) -> Self {
        let mut peer = tally::peer::<[u8; 4]>(PeerSettings::new().role(role));
        peer.connected(now());
        self.0.send(Message::binary(peer.poll_transmit().unwrap())).unwrap();
        self
    }

    pub fn next_message(&mut self) -> Vec<u8> {
        self.0.read().unwrap().into_data().into()
    }

    /// Reads until the relay closes, and checks that its last message gave `reason`.
    #[track_caller]
    pub fn expect_farewell(mut self, reason: &Reason) {
        let (mut last, deadline) = (Vec::new(), now() + PATIENCE);
        loop {
            assert!(now() < deadline, "it was never closed for: {reason}");
            match self.0.read().unwrap() {
                Message::Binary(bytes) => last = bytes.into(),
                Message::Close(_) => return assert_eq!(Reason::from_message(&last).as_ref(), Some(reason)),
                _ => {}
            }
        }
    }
}

pub fn connect(relay: &RunningRelay) -> TcpStream {
    let stream = TcpStream::connect(relay.address()).unwrap();
    stream.set_nodelay(true).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.set_write_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// The whole response to a GET.
pub fn get(relay: &RunningRelay, path: &str) -> String {
    request(relay, &format!("GET {path}"), "", "")
}

/// Each of `headers` ends in a line break.
pub fn request(relay: &RunningRelay, what: &str, headers: &str, body: &str) -> String {
    let (mut stream, mut response) = (connect(relay), String::new());
    let head = format!("{what} HTTP/1.1\r\nHost: relay\r\nConnection: close\r\nContent-Length: {}\r\n", body.len());
    stream.write_all(format!("{head}{headers}\r\n{body}").as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

/// A metric's value, or 0 if it has not been counted yet.
pub fn metric(relay: &RunningRelay, name: &str) -> f64 {
    let prefix = format!("lockstep_relay_{name} ");
    get(relay, "/metrics").lines().find_map(|line| line.strip_prefix(&prefix)?.parse().ok()).unwrap_or(0.0)
}

pub fn closed_for(relay: &RunningRelay, reason: &Reason) -> f64 {
    metric(relay, &format!("closed_total{{reason=\"{}\"}}", reason.label()))
}
