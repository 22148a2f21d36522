//! A session with no server, over a channel on which all hear all, as tabs of a browser do.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::time::SteadyClock;
use crate::timeouts::{BEACON_INTERVAL, NODE_LISTENING, NODE_MAX_CLOCK_GAP, NODE_REDIAL, NODE_TIMEOUT};
use crate::wire::{self, PROTOCOL_VERSION};
use crate::{ConnectionId, Endpoint, Link, Output, Reason, RoomSettings, Sequencer};

const MAGIC: [u8; 5] = [b'L', b'S', b'N', b'B', PROTOCOL_VERSION];
const MAX_NODES: usize = 1_024;

/// Carries a peer over a broadcast channel, and runs the room's [`Sequencer`] while it leads.
///
/// The node that has been there longest leads, and the next takes over when it goes. The channel
/// must keep each sender's order. All on it are trusted: they hear each other's seat tokens.
///
/// It does no I/O. Give it what the others broadcast, [`tick`](Self::tick) it before and after each
/// of the peer's frames, and broadcast what [`poll_broadcast`](Self::poll_broadcast) gives.
pub struct Bus {
    settings: RoomSettings,
    entropy: [u8; 32],
    clock: SteadyClock,
    id: u64,
    own: NodeState,
    /// When it came onto the channel, unless it has stepped out.
    here_since: Option<Duration>,
    next_beacon_at: Duration,
    /// The others, each with when it was last heard.
    nodes: BTreeMap<u64, (NodeState, Duration)>,
    latest_term: u64,
    /// Its peer's stream.
    stream: Option<Stream>,
    streams_opened: u64,
    redial_at: Duration,
    hosting: Option<Hosting>,
    broadcasts: VecDeque<Vec<u8>>,
    /// Broadcasts to itself, between its peer and its own sequencer.
    loopback: VecDeque<Vec<u8>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct NodeState {
    is_hidden: bool,
    /// Its place in the queue for the lead, once it has one.
    ticket: Option<u64>,
    /// The term in which it leads, if it does. A later term wins.
    term: Option<u64>,
}

/// One end of a stream. Its messages are counted, as a channel may drop some.
struct Stream {
    node: u64,
    number: u64,
    sent: u64,
    received: u64,
}

struct Hosting {
    sequencer: Sequencer,
    streams: BTreeMap<ConnectionId, Stream>,
    connections: u64,
}

/// What nodes broadcast, after the magic and the sender's id. Its fields are frozen.
#[derive(Serialize, Deserialize)]
enum Broadcast<'a> {
    Beacon(NodeState),
    Goodbye,
    /// The first, with `count` 0, opens the stream. No message closes it.
    Up(#[serde(borrow)] Segment<'a>),
    Down(Segment<'a>),
}

#[derive(Serialize, Deserialize)]
struct Segment<'a> {
    to: u64,
    stream: u64,
    count: u64,
    message: Option<&'a [u8]>,
}

impl Stream {
    fn new(node: u64, number: u64) -> Self {
        Self { node, number, sent: 0, received: 0 }
    }

    fn wrap<'a>(&mut self, message: Option<&'a [u8]>) -> Segment<'a> {
        self.sent += 1;
        Segment { to: self.node, stream: self.number, count: self.sent - 1, message }
    }

    /// The segment's message, unless the stream has been closed or has lost one.
    fn unwrap<'a>(&mut self, segment: &Segment<'a>) -> Option<&'a [u8]> {
        self.received += 1;
        segment.message.filter(|_| segment.count == self.received - 1)
    }
}

impl Bus {
    /// A node that has yet to be ticked. `entropy` must differ from every other node's.
    pub fn new(settings: RoomSettings, entropy: [u8; 32]) -> Self {
        let id = blake3::derive_key("lockstep bus node", &entropy);
        Self {
            settings: settings.trusting_peers(),
            entropy,
            clock: SteadyClock::new(NODE_MAX_CLOCK_GAP),
            id: u64::from_le_bytes(std::array::from_fn(|index| id[index])),
            own: NodeState::default(),
            here_since: None,
            next_beacon_at: Duration::ZERO,
            nodes: BTreeMap::new(),
            latest_term: 0,
            stream: None,
            streams_opened: 0,
            redial_at: Duration::ZERO,
            hosting: None,
            broadcasts: VecDeque::new(),
            loopback: VecDeque::new(),
        }
    }

    /// Whether this node runs the sequencer.
    pub fn is_leader(&self) -> bool {
        self.hosting.is_some()
    }

    /// Says whether its page is hidden. A hidden node plays on and can hand the game to a newcomer,
    /// but its timers are slow, so it leads only if all are hidden.
    pub fn set_hidden(&mut self, is_hidden: bool) {
        if std::mem::replace(&mut self.own.is_hidden, is_hidden) != is_hidden {
            self.next_beacon_at = Duration::ZERO;
        }
    }

    /// Another node has broadcast `bytes`. What is not of this protocol is ignored.
    pub fn receive(&mut self, now: Duration, bytes: &[u8], peer: &mut dyn Endpoint) {
        self.clock.read(now);
        if self.here_since.is_some() {
            self.handle(now, bytes, peer);
        }
    }

    /// Holds elections, runs the sequencer if it leads, and sends what the peer has to send.
    pub fn tick(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        let time = self.clock.read(now);
        if peer.link() == Link::Finished {
            return self.step_out(now, peer);
        }
        let here_for = time - *self.here_since.get_or_insert(time);
        self.nodes.retain(|_, (_, heard_at)| time - *heard_at < NODE_TIMEOUT);
        let before = self.own;
        if here_for >= NODE_LISTENING {
            self.run_election(now, peer);
        }
        if time >= self.next_beacon_at || self.own != before {
            self.next_beacon_at = time + BEACON_INTERVAL;
            self.send(&Broadcast::Beacon(self.own));
        }

        let leader = self.leader();
        if self.stream.as_ref().is_some_and(|stream| Some(stream.node) != leader || peer.link() == Link::Stale) {
            self.disconnect(now, peer);
        }
        if let Some(leader) = leader.filter(|_| self.stream.is_none() && time >= self.redial_at) {
            self.streams_opened += 1;
            self.stream = Some(Stream::new(leader, self.streams_opened));
            peer.connected(now);
        }
        self.exchange(now, peer);
        if let Some(hosting) = &mut self.hosting {
            hosting.sequencer.tick(now);
            self.exchange(now, peer);
        }
    }

    /// Goes off the channel, and hands over at once if it leads: for a page that is closing or
    /// being frozen. The peer keeps its record, and the next [`tick`](Self::tick) steps back in.
    pub fn step_out(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        if self.here_since.take().is_some() {
            self.exchange(now, peer);
            self.resign(now, peer);
            self.disconnect(now, peer);
            self.send(&Broadcast::Goodbye);
            (self.own.ticket, self.next_beacon_at) = (None, Duration::ZERO);
            self.nodes.clear();
        }
    }

    /// The next message to broadcast to the other nodes.
    pub fn poll_broadcast(&mut self) -> Option<Vec<u8>> {
        self.broadcasts.pop_front()
    }

    fn everyone(&self) -> impl Iterator<Item = (u64, NodeState)> {
        self.nodes.iter().map(|(id, (state, _))| (*id, *state)).chain([(self.id, self.own)])
    }

    fn leader(&self) -> Option<u64> {
        let claims = self.everyone().filter_map(|(id, node)| Some((std::cmp::Reverse(node.term?), node.ticket, id)));
        claims.min().map(|(.., id)| id)
    }

    fn run_election(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        let is_deposed = self.leader() != Some(self.id);
        let has_visible_rival =
            self.own.is_hidden && self.everyone().any(|(_, node)| !node.is_hidden && node.ticket.is_some());
        if self.is_leader() && (is_deposed || has_visible_rival) {
            self.resign(now, peer);
            self.own.ticket = None;
        }
        let last_ticket = self.everyone().filter_map(|(_, node)| node.ticket).max();
        self.own.ticket.get_or_insert(last_ticket.map_or(0, |ticket| ticket.saturating_add(1)));
        let first_in_line = self.everyone().filter_map(|(id, node)| Some((node.is_hidden, node.ticket?, id))).min();
        if self.leader().is_none() && first_in_line.is_some_and(|(.., id)| id == self.id) {
            self.latest_term = self.latest_term.saturating_add(1);
            self.own.term = Some(self.latest_term);
            self.entropy = blake3::derive_key("lockstep bus sequencer", &self.entropy);
            let sequencer = Sequencer::new(self.settings.clone(), self.entropy);
            self.hosting = Some(Hosting { sequencer, streams: BTreeMap::new(), connections: 0 });
        }
    }

    fn resign(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        let Some(hosting) = &mut self.hosting else { return };
        // If its own peer is leaving, this turn says so, and the next leader does not wait for it.
        hosting.sequencer.close_turn();
        for connection in hosting.streams.keys() {
            hosting.sequencer.expel(now, *connection, Reason::Shutdown);
        }
        self.exchange(now, peer);
        (self.hosting, self.own.term) = (None, None);
    }

    fn disconnect(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        if let Some(mut stream) = self.stream.take() {
            self.send(&Broadcast::Up(stream.wrap(None)));
            self.redial_at = self.clock.now() + NODE_REDIAL;
            peer.disconnected(now);
        }
    }

    /// Moves messages until neither the peer nor the sequencer has more.
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        loop {
            while let Some(stream) = &mut self.stream
                && let Some(message) = peer.poll_transmit()
            {
                let segment = stream.wrap(Some(&message));
                self.send(&Broadcast::Up(segment));
            }
            while let Some(Hosting { sequencer, streams, .. }) = &mut self.hosting
                && let Some(output) = sequencer.poll_output()
            {
                let segment = match &output {
                    Output::Send { to, message } => streams.get_mut(to).map(|stream| stream.wrap(Some(message))),
                    Output::Close { connection, .. } => streams.remove(connection).map(|mut stream| stream.wrap(None)),
                };
                segment.into_iter().for_each(|segment| self.send(&Broadcast::Down(segment)));
            }
            let Some(broadcast) = self.loopback.pop_front() else { return };
            self.handle(now, &broadcast, peer);
        }
    }

    fn send(&mut self, broadcast: &Broadcast) {
        let is_for_itself =
            matches!(broadcast, Broadcast::Up(segment) | Broadcast::Down(segment) if segment.to == self.id);
        let queue = if is_for_itself { &mut self.loopback } else { &mut self.broadcasts };
        queue.push_back(wire::encode(&(MAGIC, self.id, broadcast)));
    }

    fn handle(&mut self, now: Duration, bytes: &[u8], peer: &mut dyn Endpoint) {
        let Ok((MAGIC, from, broadcast)) = wire::decode::<([u8; 5], u64, Broadcast)>(bytes) else { return };
        if let Some((_, heard_at)) = self.nodes.get_mut(&from) {
            *heard_at = self.clock.now();
        }
        match broadcast {
            Broadcast::Beacon(state) if from != self.id && self.nodes.len() < MAX_NODES => {
                self.latest_term = self.latest_term.max(state.term.unwrap_or(0));
                // A newcomer listens only briefly, so it is answered at once.
                if self.nodes.insert(from, (state, self.clock.now())).is_none() || state.ticket.is_none() {
                    self.answer_newcomer();
                }
            }
            Broadcast::Goodbye => drop(self.nodes.remove(&from)),
            Broadcast::Up(segment) if segment.to == self.id => self.host(now, from, &segment),
            Broadcast::Down(segment) if segment.to == self.id => {
                let stream = self.stream.as_mut().filter(|own| (own.node, own.number) == (from, segment.stream));
                match stream.map(|stream| stream.unwrap(&segment)) {
                    Some(Some(message)) => peer.receive(now, message),
                    Some(None) => self.disconnect(now, peer),
                    None => {}
                }
            }
            _ => {}
        }
    }

    /// Only a node that has a ticket answers, or two newcomers would answer each other for ever.
    fn answer_newcomer(&mut self) {
        if self.own.ticket.is_some() {
            self.send(&Broadcast::Beacon(self.own));
        }
    }

    fn host(&mut self, now: Duration, from: u64, segment: &Segment) {
        if let Some(Hosting { sequencer, streams, connections }) = &mut self.hosting {
            if segment.count == 0 {
                *connections += 1;
                streams.insert(ConnectionId(*connections), Stream::new(from, segment.stream));
                sequencer.connect(now, ConnectionId(*connections));
            }
            let known = streams.iter_mut().find(|(_, stream)| (stream.node, stream.number) == (from, segment.stream));
            if let Some((&connection, stream)) = known {
                if let Some(message) = stream.unwrap(segment) {
                    return sequencer.receive(now, connection, message);
                }
                streams.remove(&connection);
                sequencer.disconnect(now, connection);
            }
        }
        if segment.message.is_some() {
            self.send(&Broadcast::Down(Stream::new(from, segment.stream).wrap(None)));
        }
    }
}
