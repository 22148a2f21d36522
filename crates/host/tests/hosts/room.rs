//! A room in memory, and a loop that gives hosts their frames.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use lockstep_core::{Forecast, Notice, Solo, Step};
use lockstep_host::Host;
use lockstep_net::transport::Transport;
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;

use crate::game::{Kicks, config};

pub const FRAME: Duration = Duration::from_millis(10);

pub type KicksHost = Host<Kicks, Marbles>;

#[derive(Clone)]
pub struct TestRoom(Rc<RefCell<Server>>);

struct Server {
    sequencer: Sequencer,
    /// What each connection has yet to receive. `None` closes it.
    inboxes: BTreeMap<u64, Vec<Option<Arc<[u8]>>>>,
    next_connection: u64,
}

struct MemoryTransport {
    room: TestRoom,
    connection: Option<u64>,
}

impl TestRoom {
    pub fn new() -> Self {
        let sequencer = Sequencer::new(RoomSettings::new(), [9; 32]);
        Self(Rc::new(RefCell::new(Server { sequencer, inboxes: BTreeMap::new(), next_connection: 0 })))
    }

    pub fn transport(&self) -> Box<dyn Transport> {
        Box::new(MemoryTransport { room: self.clone(), connection: None })
    }

    pub fn join(&self, settings: PeerSettings, secret: u8) -> Client {
        Client::new(Host::room(Peer::new(&config(), settings, [secret; 32]).unwrap(), self.transport()))
    }
}

impl Transport for MemoryTransport {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        let server = &mut *self.room.0.borrow_mut();
        if self.connection.is_none() && peer.link() == Link::Wanted {
            self.connection = Some(server.next_connection);
            server.sequencer.connect(now, ConnectionId(server.next_connection));
            server.next_connection += 1;
            peer.connected(now);
        }
        let Some(connection) = self.connection else { return };
        while let Some(message) = peer.poll_transmit() {
            server.sequencer.receive(now, ConnectionId(connection), &message);
        }
        server.sequencer.tick(now);
        while let Some(output) = server.sequencer.poll_output() {
            match output {
                Output::Send { to, message, .. } => server.inboxes.entry(to.0).or_default().push(Some(message)),
                Output::Close { connection, .. } => server.inboxes.entry(connection.0).or_default().push(None),
            }
        }
        let mut is_open = peer.link() == Link::Wanted;
        for message in server.inboxes.remove(&connection).unwrap_or_default() {
            match message {
                Some(message) => peer.receive(now, &message),
                None => is_open = false,
            }
        }
        if !is_open {
            server.sequencer.disconnect(now, ConnectionId(connection));
            peer.disconnected(now);
            self.connection = None;
        }
    }
}

/// A host, and all that it has delivered.
pub struct Client {
    pub host: KicksHost,
    pub notices: Vec<Notice<Kicks>>,
    pub forecasts: Vec<Forecast<Kicks>>,
    pub events: Vec<SessionEvent>,
}

impl Client {
    pub fn new(host: KicksHost) -> Self {
        Self { host, notices: Vec::new(), forecasts: Vec::new(), events: Vec::new() }
    }

    pub fn solo() -> Self {
        Self::new(Host::solo(Solo::new(&config()).unwrap()))
    }

    pub fn step(&self) -> Step {
        self.host.simulation().step()
    }

    pub fn log(&self) -> &[(u32, u8)] {
        &self.host.simulation().game().log
    }

    pub fn frame(&mut self, now: Duration) {
        self.notices.extend_from_slice(self.host.frame_at(now));
        self.forecasts.extend_from_slice(self.host.forecasts());
        self.events.extend(std::iter::from_fn(|| self.host.poll_event()));
    }
}

#[derive(Default)]
pub struct Time {
    pub now: Duration,
}

impl Time {
    pub fn frames<const N: usize>(&mut self, count: u32, mut clients: [&mut Client; N]) {
        for _ in 0..count {
            self.now += FRAME;
            clients.iter_mut().for_each(|client| client.frame(self.now));
        }
    }

    /// Takes frames until every client `is_done`.
    #[track_caller]
    pub fn until<const N: usize>(&mut self, mut clients: [&mut Client; N], is_done: impl Fn(&Client) -> bool) {
        let deadline = self.now + Duration::from_secs(60);
        while !clients.iter().all(|client| is_done(client)) {
            let states = || clients.iter().map(|client| (client.host.status(), client.step(), client.log()));
            assert!(self.now < deadline, "gave up at {:?}", Vec::from_iter(states()));
            self.frames(1, clients.each_mut().map(|client| &mut **client));
        }
    }
}
