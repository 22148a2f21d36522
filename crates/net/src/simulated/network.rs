use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use lockstep_core::{Random, Step};

use super::link::{LinkModel, Pipe};
use super::path::Path;
use super::store::SimulatedStore;
use crate::{Caller, ConnectionId, DatagramOffer, Endpoint, Link, Output, RoomSettings, Sequencer, StoredGame};

/// A link waits from this long to twice as long before it dials again.
const REDIAL: Duration = Duration::from_millis(150);

/// A sequencer and links to it, on virtual time. One seed decides all that happens.
///
/// It carries any [`Endpoint`], so its peers may be of different games or builds.
/// [`SimulatedSession`](super::SimulatedSession) adds the peers and their frames.
pub struct SimulatedNetwork {
    now: Duration,
    random: Random,
    settings: RoomSettings,
    sequencer: Sequencer,
    store: Option<SimulatedStore>,
    /// The sequencer takes no connections before this.
    down_until: Duration,
    last_step: Option<Step>,
    links: Vec<SimulatedLink>,
    /// Streams that the sequencer may still hear from, though their peer may have hung up.
    upstream: BTreeMap<ConnectionId, (usize, Upstream)>,
    connections: u64,
}

struct SimulatedLink {
    model: LinkModel,
    caller: Caller,
    stream: Option<(ConnectionId, Downstream)>,
    /// Whether its peer has been told that the stream is open.
    is_open: bool,
    dial_at: Duration,
    path: Path,
}

/// What the sequencer's side does next. Those of one instant go in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Tick,
    Packet(ConnectionId),
    Datagram(ConnectionId),
    Repeat,
}

type Upstream = Pipe<Packet<Vec<u8>>>;
type Downstream = Pipe<Packet<Arc<[u8]>>>;

enum Packet<M> {
    Open,
    Message(M),
    Close,
}

impl SimulatedNetwork {
    /// An empty room at time 0.
    pub fn new(settings: RoomSettings, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let sequencer = Sequencer::new(settings.clone(), secret(&mut random));
        Self {
            now: Duration::ZERO,
            random,
            settings,
            sequencer,
            store: None,
            down_until: Duration::ZERO,
            last_step: None,
            links: Vec::new(),
            upstream: BTreeMap::new(),
            connections: 0,
        }
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The room's sequencer.
    pub fn sequencer(&self) -> &Sequencer {
        &self.sequencer
    }

    /// 32 seeded bytes, for a peer's secret.
    pub fn secret(&mut self) -> [u8; 32] {
        secret(&mut self.random)
    }

    /// Adds a link, and gives its index. Methods that take one panic if there is no such link.
    pub fn add_link(&mut self, model: LinkModel) -> usize {
        self.links.push(SimulatedLink {
            model,
            caller: Caller::anonymous(),
            stream: None,
            is_open: false,
            dial_at: self.now,
            path: Path::default(),
        });
        self.links.len() - 1
    }

    /// Changes a link, for what is sent from now on.
    pub fn set_model(&mut self, link: usize, model: LinkModel) {
        self.links[link].model = model;
    }

    /// Says who is behind a link, as a relay would from a ticket, for its connections from now on.
    pub fn set_caller(&mut self, link: usize, caller: Caller) {
        self.links[link].caller = caller;
    }

    /// Breaks a link's stream, with all that is on its way, and lets no other open for `time`.
    /// The peer learns at once. Whether the sequencer does is up to the seed.
    pub fn cut(&mut self, link: usize, time: Duration) {
        self.links[link].dial_at = self.links[link].dial_at.max(self.now + time);
        if let Some((connection, _)) = self.links[link].stream.take() {
            self.upstream.remove(&connection);
            if self.random.chance(0.5) {
                self.sequencer.disconnect(self.now, connection);
            }
        }
    }

    /// Loses every datagram on a link for `time`, and tells neither end. Its stream goes on.
    pub fn cut_datagrams(&mut self, link: usize, time: Duration) {
        self.links[link].path.cut_until(self.now.saturating_add(time));
    }

    /// Lets nothing through a link for `time`, and tells neither end. The stream loses nothing.
    pub fn stall(&mut self, link: usize, time: Duration) {
        let (own, until) = (&mut self.links[link], self.now + time);
        own.dial_at = own.dial_at.max(until);
        own.path.cut_until(until);
        own.stream.iter_mut().for_each(|(_, pipe)| pipe.stall_until(until));
        self.upstream.values_mut().filter(|(from, _)| *from == link).for_each(|(_, pipe)| pipe.stall_until(until));
    }

    /// Kills the sequencer, with all that is on its way, and starts a new one after `downtime`.
    pub fn restart_sequencer(&mut self, downtime: Duration) {
        self.start_sequencer();
        self.down_until = self.now + downtime;
        self.upstream.clear();
        self.links.iter_mut().for_each(|link| link.stream = None);
    }

    /// Gives the room a store, as a relay may. Call it before any peer has connected, or just before a restart.
    #[doc(hidden)]
    pub fn use_store(&mut self) {
        self.store = Some(SimulatedStore::default());
        self.start_sequencer();
    }

    /// What the store has.
    #[doc(hidden)]
    pub fn stored_game(&self) -> Option<StoredGame> {
        self.store.as_ref()?.read()
    }

    fn start_sequencer(&mut self) {
        let (settings, entropy) = (self.settings.clone(), secret(&mut self.random));
        self.sequencer = match &self.store {
            Some(store) => Sequencer::stored(settings, entropy, store.read()).expect("the store is undamaged"),
            None => Sequencer::new(settings, entropy),
        };
    }

    /// An empty room goes to sleep, and is read again for the next to come.
    fn write_to_store(&mut self) {
        let Some(store) = &mut self.store else { return };
        store.write_if_due(self.now, &mut self.sequencer);
        if self.sequencer.is_empty() {
            store.write(self.sequencer.take_last_changes());
            self.start_sequencer();
        }
    }

    /// Stops the sequencer's clock once its frontier reaches `step`, or lets it go on.
    pub fn stop_at(&mut self, step: Option<Step>) {
        self.last_step = step;
    }

    /// Runs the sequencer up to `time`.
    pub fn run_to(&mut self, time: Duration) {
        while let Some((at, event)) = self.next_event().filter(|(at, _)| *at <= time) {
            self.now = self.now.max(at);
            match event {
                Event::Tick => self.sequencer.tick(self.now),
                Event::Packet(connection) => self.arrive(connection),
                Event::Datagram(connection) => self.arrive_by_datagram(connection),
                Event::Repeat => {}
            }
            self.send_outputs();
            self.send_datagrams();
            self.write_to_store();
        }
        self.now = self.now.max(time);
    }

    fn next_event(&self) -> Option<(Duration, Event)> {
        let is_stopped = self.last_step.zip(self.sequencer.frontier()).is_some_and(|(last, step)| step >= last);
        let tick = self.sequencer.next_deadline().filter(|_| !is_stopped);
        let timers = [(tick, Event::Tick), (self.sequencer.next_datagram_at(), Event::Repeat)];
        let arrivals = self.upstream.iter().flat_map(|(id, (_, pipe))| {
            [(pipe.next_arrival(), Event::Packet(*id)), (pipe.next_datagram_arrival(), Event::Datagram(*id))]
        });
        arrivals.chain(timers).filter_map(|(at, event)| Some((at?, event))).min()
    }

    /// Gives `peer` what has arrived on its link, and dials if it should. `clock` is what the peer's
    /// own clock shows.
    pub fn deliver(&mut self, link: usize, clock: Duration, peer: &mut dyn Endpoint) {
        while let Some((_, pipe)) = &mut self.links[link].stream
            && let Some(packet) = pipe.receive(self.now)
        {
            match packet {
                Packet::Open => {
                    self.links[link].is_open = true;
                    self.links[link].path.close();
                    peer.connected(clock);
                }
                Packet::Message(message) => peer.receive(clock, &message),
                Packet::Close => self.links[link].stream = None,
            }
        }
        self.deliver_datagrams(link, clock, peer);
        if self.links[link].is_open && peer.link() != Link::Wanted {
            self.collect(link, peer);
            self.send_up(link, Packet::Close, 0);
            self.links[link].stream = None;
        }
        let own = &mut self.links[link];
        if own.stream.is_some() {
            return;
        }
        if std::mem::take(&mut own.is_open) {
            peer.disconnected(clock);
        } else if self.now >= own.dial_at && self.now >= self.down_until && peer.link() == Link::Wanted {
            self.connections += 1;
            own.stream = Some((ConnectionId(self.connections), Pipe::new()));
            self.upstream.insert(ConnectionId(self.connections), (link, Pipe::new()));
            self.send_up(link, Packet::Open, 0);
        } else if self.now < own.dial_at {
            return;
        }
        let backoff = REDIAL + Duration::from_nanos(self.random.below(REDIAL.as_nanos() as u64));
        self.links[link].dial_at = self.links[link].dial_at.max(self.now + backoff);
    }

    /// Puts what `peer` has to send on its link.
    pub fn collect(&mut self, link: usize, peer: &mut dyn Endpoint) {
        while self.links[link].is_open
            && let Some(message) = peer.poll_transmit()
        {
            let bytes = message.len();
            self.send_up(link, Packet::Message(message), bytes);
        }
        let SimulatedLink { model, stream: Some((connection, _)), is_open: true, path, .. } = &self.links[link] else {
            return;
        };
        while path.is_open()
            && let Some(datagram) = peer.poll_datagram(model.max_datagram_bytes())
        {
            if let Some((_, pipe)) = self.upstream.get_mut(connection).filter(|_| path.is_passable(self.now, model)) {
                pipe.send_datagram(self.now, &datagram, model, &mut self.random);
            }
        }
    }

    /// Gives `peer` the datagrams that have arrived, and opens or closes its path.
    fn deliver_datagrams(&mut self, link: usize, clock: Duration, peer: &mut dyn Endpoint) {
        let SimulatedLink { model, stream: Some((connection, pipe)), is_open: true, path, .. } = &mut self.links[link]
        else {
            return;
        };
        while let Some(datagram) = pipe.receive_datagram(self.now) {
            if path.is_open() {
                path.on_datagram(self.now);
                peer.receive_datagram(clock, &datagram);
            }
        }
        let was_open = path.is_open();
        path.advance(self.now, model);
        if was_open || path.is_open() {
            self.sequencer.set_datagram_path(*connection, path.is_open().then_some(model.max_datagram_bytes()));
        }
        if path.is_closed() && (was_open || model.has_datagrams()) && peer.poll_datagram_offer().is_some() {
            path.open(self.now);
        }
    }

    fn send_up(&mut self, link: usize, packet: Packet<Vec<u8>>, bytes: usize) {
        let SimulatedLink { model, stream, .. } = &self.links[link];
        if let Some((_, pipe)) = stream.as_ref().and_then(|(connection, _)| self.upstream.get_mut(connection)) {
            pipe.send(self.now, packet, bytes, model, &mut self.random);
        }
    }

    fn send_down(&mut self, to: ConnectionId, packet: Packet<Arc<[u8]>>, bytes: usize) {
        let Some((link, _)) = self.upstream.get(&to) else { return };
        let SimulatedLink { model, stream, .. } = &mut self.links[*link];
        if let Some((_, pipe)) = stream.as_mut().filter(|(connection, _)| *connection == to) {
            pipe.send(self.now, packet, bytes, model, &mut self.random);
        }
    }

    fn arrive(&mut self, connection: ConnectionId) {
        let Some((link, pipe)) = self.upstream.get_mut(&connection) else { return };
        match pipe.receive(self.now) {
            Some(Packet::Open) => {
                self.sequencer.connect_as(self.now, connection, self.links[*link].caller.clone());
                self.send_down(connection, Packet::Open, 0);
            }
            Some(Packet::Message(message)) => self.sequencer.receive(self.now, connection, &message),
            Some(Packet::Close) | None => {
                self.sequencer.disconnect(self.now, connection);
                self.upstream.remove(&connection);
            }
        }
    }

    fn arrive_by_datagram(&mut self, connection: ConnectionId) {
        if let Some(datagram) = self.upstream.get_mut(&connection).and_then(|(_, pipe)| pipe.receive_datagram(self.now))
        {
            self.sequencer.receive_datagram(self.now, connection, &datagram);
        }
    }

    fn send_datagrams(&mut self) {
        while let Some((to, datagram)) = self.sequencer.poll_datagram(self.now) {
            let Some((link, _)) = self.upstream.get(&to) else { continue };
            let SimulatedLink { model, stream, path, .. } = &mut self.links[*link];
            if let Some((_, pipe)) = stream.as_mut().filter(|(connection, _)| *connection == to)
                && path.is_passable(self.now, model)
            {
                pipe.send_datagram(self.now, &datagram, model, &mut self.random);
            }
        }
    }

    fn send_outputs(&mut self) {
        while let Some(connection) = self.sequencer.poll_datagram_request() {
            self.sequencer.offer_datagrams(connection, DatagramOffer::new("", 0, "simulated", [0; 32]));
        }
        while let Some(output) = self.sequencer.poll_output() {
            match output {
                Output::Send { to, message } => {
                    self.send_down(to, Packet::Message(Arc::clone(&message)), message.len())
                }
                Output::Close { connection, .. } => {
                    self.send_down(connection, Packet::Close, 0);
                    self.upstream.remove(&connection);
                }
            }
        }
    }
}

fn secret(random: &mut Random) -> [u8; 32] {
    std::array::from_fn(|_| random.bits() as u8)
}
