use std::cell::Cell;
use std::collections::VecDeque;
use std::time::Duration;

use lockstep_net::transport::{Transport, TransportError};
use lockstep_net::{DatagramOffer, Endpoint, Link};

/// A transport that holds each message back, to show how a game feels far from its room.
pub(super) struct Delayed {
    transport: Box<dyn Transport>,
    one_way: Cell<Duration>,
    queues: Queues,
}

/// What is on its way, each with the time at which it set out.
type Queue = VecDeque<(Duration, Vec<u8>)>;

#[derive(Default)]
struct Queues {
    inbound: Queue,
    outbound: Queue,
    inbound_datagrams: Queue,
    outbound_datagrams: Queue,
}

/// The peer, as the transport sees it through the delay.
struct Distant<'a> {
    peer: &'a mut dyn Endpoint,
    queues: &'a mut Queues,
    now: Duration,
    delay: Duration,
}

impl Delayed {
    /// With no delay yet.
    pub(super) fn new(transport: Box<dyn Transport>) -> Self {
        Self { transport, one_way: Cell::default(), queues: Queues::default() }
    }

    /// Sets the time added to a round trip, half in each direction. Messages stay in order.
    pub(super) fn set_round_trip(&self, added: Duration) {
        self.one_way.set(added / 2);
    }
}

impl Transport for Delayed {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        let mut distant = Distant { peer, queues: &mut self.queues, now, delay: self.one_way.get() };
        distant.deliver();
        self.transport.exchange(now, &mut distant);
    }

    fn step_out(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        // No later exchange would pass on what is held.
        let mut distant = Distant { peer, queues: &mut self.queues, now, delay: Duration::ZERO };
        distant.deliver();
        self.transport.step_out(now, &mut distant);
    }

    fn set_hidden(&mut self, is_hidden: bool) {
        self.transport.set_hidden(is_hidden);
    }

    fn linger(&mut self) {
        self.transport.linger();
    }

    fn matched_room(&self) -> Option<&str> {
        self.transport.matched_room()
    }

    fn error(&self) -> Option<&TransportError> {
        self.transport.error()
    }
}

impl Distant<'_> {
    fn deliver(&mut self) {
        while let Some(message) = pop_due(&mut self.queues.inbound, self.delay, self.now) {
            self.peer.receive(self.now, &message);
        }
        while let Some(datagram) = pop_due(&mut self.queues.inbound_datagrams, self.delay, self.now) {
            self.peer.receive_datagram(self.now, &datagram);
        }
    }
}

fn pop_due(queue: &mut Queue, delay: Duration, now: Duration) -> Option<Vec<u8>> {
    queue.pop_front_if(|(sent, _)| *sent + delay <= now).map(|(_, bytes)| bytes)
}

impl Endpoint for Distant<'_> {
    fn connected(&mut self, now: Duration) {
        *self.queues = Queues::default();
        self.peer.connected(now);
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        self.queues.inbound.push_back((now, message.to_vec()));
        self.deliver();
    }

    fn disconnected(&mut self, now: Duration) {
        // What had arrived may say why the connection was closed.
        self.queues.inbound.drain(..).for_each(|(_, message)| self.peer.receive(now, &message));
        *self.queues = Queues::default();
        self.peer.disconnected(now);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        while let Some(message) = self.peer.poll_transmit() {
            self.queues.outbound.push_back((self.now, message));
        }
        let is_last_chance = matches!(self.peer.link(), Link::Finished);
        let due = self.queues.outbound.pop_front_if(|(sent, _)| is_last_chance || *sent + self.delay <= self.now);
        due.map(|(_, message)| message)
    }

    fn link(&self) -> Link {
        self.peer.link()
    }

    fn poll_datagram_offer(&mut self) -> Option<DatagramOffer> {
        self.queues.outbound_datagrams.clear();
        self.peer.poll_datagram_offer()
    }

    fn receive_datagram(&mut self, now: Duration, datagram: &[u8]) {
        self.queues.inbound_datagrams.push_back((now, datagram.to_vec()));
        self.deliver();
    }

    fn poll_datagram(&mut self, max_bytes: usize) -> Option<Vec<u8>> {
        while let Some(datagram) = self.peer.poll_datagram(max_bytes) {
            self.queues.outbound_datagrams.push_back((self.now, datagram));
        }
        pop_due(&mut self.queues.outbound_datagrams, self.delay, self.now)
    }
}
