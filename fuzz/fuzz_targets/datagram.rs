//! Forged and edited datagrams, in either direction, in a room with one honest player.
#![no_main]

use std::collections::VecDeque;
use std::time::Duration;

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use lockstep_fuzz::assert_printable;
use lockstep_fuzz::drops::{Act, Drops};
use lockstep_fuzz::edit::Edit;
use lockstep3d::net::{
    DatagramOffer, Endpoint, Link, LinkModel, Peer, PeerSettings, RoomSettings, SessionEvent, SimulatedNetwork, Status,
};
use lockstep3d::prelude::*;
use lockstep3d::testing::Marbles;

const FRAME: Duration = Duration::from_millis(25);
const MAX_CUES: usize = 40;
const HONEST: usize = 0;
const SUSPECT: usize = 1;

#[derive(Arbitrary, Debug)]
enum Cue {
    Up(Change),
    Down(Change),
    Input(Act),
    Wait,
}

/// What becomes of the suspect's next datagram.
#[derive(Arbitrary, Debug)]
enum Change {
    Replace(Vec<u8>),
    Edit(Vec<Edit>),
}

struct Machine {
    peer: Peer<Drops, Marbles>,
    up: VecDeque<Change>,
    down: VecDeque<Change>,
}

fn changed(mut datagram: Vec<u8>, change: Option<Change>) -> Vec<u8> {
    match change {
        Some(Change::Replace(bytes)) => datagram = bytes,
        Some(Change::Edit(edits)) => edits.iter().for_each(|edit| edit.apply(&mut datagram)),
        None => {}
    }
    datagram
}

impl Endpoint for Machine {
    fn connected(&mut self, now: Duration) {
        self.peer.connected(now);
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        self.peer.receive(now, message);
    }

    fn disconnected(&mut self, now: Duration) {
        self.peer.disconnected(now);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.peer.poll_transmit()
    }

    fn link(&self) -> Link {
        self.peer.link()
    }

    fn poll_datagram_offer(&mut self) -> Option<DatagramOffer> {
        self.peer.poll_datagram_offer()
    }

    fn receive_datagram(&mut self, now: Duration, datagram: &[u8]) {
        self.peer.receive_datagram(now, &changed(datagram.to_vec(), self.down.pop_front()));
    }

    fn poll_datagram(&mut self, max_bytes: usize) -> Option<Vec<u8>> {
        let datagram = self.peer.poll_datagram(max_bytes)?;
        assert!(datagram.len() <= 1_200);
        Some(changed(datagram, self.up.pop_front()))
    }
}

fn run_frames(count: u32, network: &mut SimulatedNetwork, machines: &mut [Machine]) {
    for _ in 0..count {
        let now = network.now() + FRAME;
        network.run_to(now);
        for (link, machine) in machines.iter_mut().enumerate() {
            network.deliver(link, now, machine);
            machine.peer.frame_at(now);
            network.collect(link, machine);
            let stats = machine.peer.stats();
            assert!(stats.loss_down_percent <= 100 && stats.loss_up_percent <= 100);
            while let Some(event) = machine.peer.poll_event() {
                if let SessionEvent::Closed(reason) | SessionEvent::Disconnected(Some(reason)) = event {
                    assert_printable(&reason);
                    assert_eq!(link, SUSPECT, "the honest player was dropped: {reason}");
                }
            }
        }
    }
}

fuzz_target!(|cues: Vec<Cue>| {
    let (mut network, mut machines) = (SimulatedNetwork::new(RoomSettings::new(), 0), Vec::new());
    for _ in [HONEST, SUSPECT] {
        let peer = Peer::new(&Config::new(1), PeerSettings::new(), network.secret()).unwrap();
        network.add_link(LinkModel::new().datagrams(true).datagram_bytes(2_000));
        machines.push(Machine { peer, up: VecDeque::new(), down: VecDeque::new() });
        run_frames(10, &mut network, &mut machines);
    }
    assert!(machines[SUSPECT].peer.stats().uses_datagrams);
    // The stream falls behind, so that it is the datagrams that bring each message.
    network.set_model(SUSPECT, LinkModel::new().datagrams(true).datagram_bytes(2_000).latency(FRAME).loss(0.3));

    for cue in cues.into_iter().take(MAX_CUES) {
        match cue {
            Cue::Up(change) => machines[SUSPECT].up.push_back(change),
            Cue::Down(change) => machines[SUSPECT].down.push_back(change),
            Cue::Input(act) => _ = machines[SUSPECT].peer.input(act),
            Cue::Wait => run_frames(2, &mut network, &mut machines),
        }
    }
    run_frames(24, &mut network, &mut machines);
    assert_eq!(*machines[HONEST].peer.status(), Status::Playing);
});
