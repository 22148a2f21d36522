//! A real sequencer and real peers on virtual time, with one link that is tampered with.

use std::time::Duration;

use arbitrary::Arbitrary;
use lockstep3d::net::{
    Endpoint, JoinBy, Limits, Link, LinkModel, Listing, Member, Peer, PeerSettings, Reason, Role, RoomSettings,
    SessionEvent, SimulatedNetwork, Status,
};
use lockstep3d::prelude::*;
use lockstep3d::testing::Marbles;
use lockstep3d::{limits, replay};

use crate::assert_printable;
use crate::drops::{Act, Drops};
use crate::tamper::{Tamper, Trap};

const FRAME: Duration = Duration::from_millis(50);
const LONGEST_SESSION: Duration = Duration::from_secs(25);
const MAX_PEERS: usize = 4;
const MAX_REPLAYED_STEPS: Step = 3_000;

/// Which messages are tampered with.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    ToSequencer,
    ToPeer,
}

/// All that happens in one session.
#[derive(Arbitrary, Debug)]
pub struct Script {
    has_tight_limits: bool,
    /// With two of them, a snapshot can be confirmed.
    earlier_peers: (bool, bool),
    /// A room of more than five seconds is too old to be joined from its turns alone.
    is_room_old: bool,
    suspect: Newcomer,
    cues: Vec<Cue>,
}

#[derive(Arbitrary, Debug)]
struct Newcomer {
    watches: bool,
    predicts: bool,
    replays: bool,
    has_own_setup: bool,
}

#[derive(Arbitrary, Debug)]
enum Cue {
    Wait { frames: u8 },
    Trap(Trap),
    Inject(Vec<u8>),
    Input { peer: u8, act: Act },
    Chat { peer: u8, text: String },
    Kick { peer: u8, player: u8 },
    List { peer: u8, seats: u8 },
    Join(Newcomer),
    Leave { peer: u8 },
    Cut { peer: u8, frames: u8 },
    Stall { peer: u8, frames: u8 },
    RestartSequencer,
}

struct FuzzedRoom {
    network: SimulatedNetwork,
    machines: Vec<Machine>,
    /// Whether a peer has been kept from hearing what the others have.
    has_stalled: bool,
}

struct Machine {
    peer: Peer<Drops, Marbles>,
    /// Only the suspect has these.
    tamper: Option<(Direction, Tamper)>,
    has_restored: bool,
}

impl Script {
    pub fn run(self, direction: Direction) {
        let network = SimulatedNetwork::new(RoomSettings::new().limits(self.limits()), 0);
        let mut room = FuzzedRoom { network, machines: Vec::new(), has_stalled: false };
        for _ in 0..u8::from(self.earlier_peers.0) + u8::from(self.earlier_peers.1) {
            room.join(&Newcomer { watches: false, predicts: false, replays: false, has_own_setup: false });
        }
        room.wait(if self.is_room_old { 120 } else { 4 });
        let suspect = room.machines.len();
        room.join(&self.suspect);
        room.machines[suspect].tamper = Some((direction, Tamper::new(direction)));
        self.cues.into_iter().for_each(|cue| room.follow(cue, suspect));
        room.wait(30);
        room.machines.iter().for_each(Machine::assert_record_is_the_game);
    }

    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        if self.has_tight_limits {
            (limits.peers, limits.inputs_per_second, limits.record_bytes) = (3, 4, 400);
            [limits.history, limits.silence, limits.seat_hold] = [2, 3, 4].map(Duration::from_secs);
        }
        limits
    }
}

impl FuzzedRoom {
    fn follow(&mut self, cue: Cue, suspect: usize) {
        let count = self.machines.len();
        let index = |peer: u8| usize::from(peer) % count;
        let (_, tamper) = self.machines[suspect].tamper.as_mut().unwrap();
        match cue {
            Cue::Wait { frames } => self.wait(frames % 128),
            Cue::Trap(trap) => tamper.set(trap),
            Cue::Inject(message) => tamper.passed.push_back(message),
            Cue::Input { peer, act } => _ = self.machines[index(peer)].peer.input(act),
            Cue::Chat { peer, text } => _ = self.machines[index(peer)].peer.send_chat(&text),
            Cue::Kick { peer, player } => {
                _ = self.machines[index(peer)].peer.kick(Member::Player(PlayerId::new(index(player) as u32)));
            }
            Cue::List { peer, seats } => {
                _ = self.machines[index(peer)].peer.set_listing(Some(Listing::new(seats.into())))
            }
            Cue::Join(newcomer) if count < MAX_PEERS => self.join(&newcomer),
            Cue::Join(_) => {}
            Cue::Leave { peer } => self.machines[index(peer)].peer.leave(),
            Cue::Cut { peer, frames } => self.network.cut(index(peer), FRAME * frames.into()),
            Cue::Stall { peer, frames } => {
                self.has_stalled = true;
                self.network.stall(index(peer), FRAME * frames.into());
            }
            Cue::RestartSequencer => self.network.restart_sequencer(Duration::ZERO),
        }
    }

    fn join(&mut self, newcomer: &Newcomer) {
        let settings = PeerSettings::new()
            .role(if newcomer.watches { Role::Spectator } else { Role::Player })
            .join_by(if newcomer.replays { JoinBy::Replay } else { JoinBy::Snapshot })
            .prediction(newcomer.predicts);
        let config = Config::new(1 + u32::from(newcomer.has_own_setup));
        let peer = Peer::new(&config, settings, self.network.secret()).unwrap();
        self.network.add_link(LinkModel::new());
        self.machines.push(Machine { peer, tamper: None, has_restored: false });
    }

    fn wait(&mut self, frames: u8) {
        for _ in 0..frames {
            let now = self.network.now() + FRAME;
            if now > LONGEST_SESSION {
                return;
            }
            self.network.run_to(now);
            for (link, machine) in self.machines.iter_mut().enumerate() {
                self.network.deliver(link, now, machine);
                machine.frame(now);
                self.network.collect(link, machine);
            }
            if !self.has_stalled {
                self.assert_honest_players_agree();
            }
        }
    }

    fn assert_honest_players_agree(&self) {
        let honest = self.machines.iter().filter(|machine| machine.tamper.is_none()).map(|machine| &machine.peer);
        let playing = honest.filter(|peer| *peer.status() == Status::Playing);
        let latest: Vec<_> = playing.filter_map(|peer| peer.checks().last()).collect();
        for (a, b) in latest.iter().flat_map(|a| latest.iter().map(move |b| (a, b))) {
            assert!(a.step != b.step || a == b, "{a:?} is not {b:?}");
        }
    }
}

impl Machine {
    fn frame(&mut self, now: Duration) {
        let was_closed = matches!(self.peer.status(), Status::Closed(_));
        let before = self.peer.simulation().step();
        self.peer.frame_at(now);
        let step = self.peer.simulation().step();
        assert!(step <= before + if was_closed { 0 } else { Step::from(limits::MAX_RATE) });
        assert!(*self.peer.status() != Status::Playing || step <= self.peer.frontier());
        let stats = self.peer.stats();
        assert!(stats.inputs_landed + stats.inputs_lost <= stats.inputs_sent);

        while let Some(event) = self.peer.poll_event() {
            match event {
                SessionEvent::Restored { .. } => self.has_restored = true,
                SessionEvent::Closed(reason) | SessionEvent::Disconnected(Some(reason)) => {
                    assert_printable(&reason);
                    let is_blamed = matches!(reason, Reason::Malformed | Reason::Flooding);
                    assert!(self.tamper.is_some() || !is_blamed, "an honest peer was dropped: {reason}");
                }
                _ => {}
            }
        }
    }

    fn assert_record_is_the_game(&self) {
        let Some(record) = self.peer.record().ok().filter(|record| record.steps <= MAX_REPLAYED_STEPS) else { return };
        let mut record = replay::parse::<Drops>(replay::to_bytes(record).unwrap()).unwrap();
        // A snapshot is of the room's turns, which are not those that a misled peer has heard.
        let is_misled = matches!(self.tamper, Some((Direction::ToPeer, _)));
        if *self.peer.status() == Status::Playing && !(is_misled && self.has_restored) {
            // Earlier checks may be another peer's word.
            record.checks = vec![self.peer.simulation().check()];
            let verdict = replay::verify::<_, Marbles>(&record, &Assets::new()).unwrap();
            assert_eq!((verdict.checks_met, verdict.failed_check), (1, None));
        }
    }
}

impl Endpoint for Machine {
    fn connected(&mut self, now: Duration) {
        self.peer.connected(now);
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        let Some((Direction::ToPeer, tamper)) = &mut self.tamper else { return self.peer.receive(now, message) };
        tamper.take(message.to_vec());
        tamper.passed.drain(..).for_each(|message| self.peer.receive(now, &message));
    }

    fn disconnected(&mut self, now: Duration) {
        self.tamper.iter_mut().for_each(|(_, tamper)| tamper.hang_up());
        self.peer.disconnected(now);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        let Some((Direction::ToSequencer, tamper)) = &mut self.tamper else { return self.peer.poll_transmit() };
        std::iter::from_fn(|| self.peer.poll_transmit()).for_each(|message| tamper.take(message));
        tamper.passed.pop_front()
    }

    fn link(&self) -> Link {
        self.peer.link()
    }
}
