//! What the tests share.

use std::time::Duration;

use lockstep_core::{Action, Check, Config, Game, Record, Step};
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;

use crate::pit::{Fidget, Pit, moves_of, replay};

pub type RoomOf<G> = SimulatedSession<G, Marbles>;
pub type Room = RoomOf<Pit>;
pub type PitPeer = Peer<Pit, Marbles>;

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// A steady link with a round trip of 60 ms.
pub fn steady() -> LinkModel {
    LinkModel::new().latency(ms(30))
}

pub fn empty_room(settings: RoomSettings) -> Room {
    Room::new(&Config::new(2), settings, 1)
}

/// Players 0, 1 and so on, all playing.
pub fn room_of(players: usize) -> Room {
    room_with(RoomSettings::new(), players)
}

pub fn room_with(settings: RoomSettings, players: usize) -> Room {
    let mut room = empty_room(settings);
    for _ in 0..players {
        join(&mut room, PeerSettings::new());
    }
    room
}

/// The same with bots, eight seconds on: too old for a newcomer to be sent every turn.
pub fn busy_room(players: usize) -> Room {
    let mut room = room_of(players);
    (0..players).for_each(|peer| room.set_bot(peer, Fidget::boxed(peer, 5)));
    room.run_for(secs(8));
    room
}

pub fn with_limits(change: impl FnOnce(&mut Limits)) -> RoomSettings {
    let mut limits = Limits::default();
    change(&mut limits);
    RoomSettings::new().limits(limits)
}

pub fn lone_peer(settings: PeerSettings, secret: u8) -> PitPeer {
    Peer::new(&Config::new(2), settings, [secret; 32]).unwrap()
}

pub fn join<G: Game>(room: &mut RoomOf<G>, settings: PeerSettings) -> usize {
    let peer = room.add_peer(settings, steady()).unwrap();
    wait_for(room, |room| *room.peer(peer).status() == Status::Playing);
    peer
}

#[track_caller]
pub fn wait_for<G: Game>(room: &mut RoomOf<G>, condition: impl FnMut(&RoomOf<G>) -> bool) {
    let came = room.run_until(secs(150), condition);
    assert!(came, "it never came: {:?}", room.peers().map(Peer::status).collect::<Vec<_>>());
}

pub fn step<G: Game>(room: &RoomOf<G>, peer: usize) -> Step {
    room.peer(peer).simulation().step()
}

/// Ends the session. Every peer that is still in it must have the record that replays to its end.
#[track_caller]
pub fn finish<G: Game>(room: &mut RoomOf<G>) -> Record<G> {
    let check: Check = room.settle(0, secs(150)).expect("the peers should agree");
    let mut records = room.peers().filter(|peer| *peer.status() == Status::Playing).map(|peer| peer.record().unwrap());
    let (replayed, last) = replay::<G, Marbles>(records.next().unwrap());
    assert_eq!(last, check);
    assert!(room.peers().filter(|peer| *peer.status() == Status::Playing).all(|peer| peer.record() == Ok(&replayed)));
    replayed
}

#[track_caller]
pub fn assert_each_input_is_applied_once(room: &mut Room) {
    let record = finish(room);
    for (index, peer) in room.peers().enumerate() {
        assert_eq!(moves_of(&record, index), Vec::from_iter(0..peer.stats().inputs_sent as u32), "peer {index}");
    }
}

pub fn was_displaced<G: Game>(room: &RoomOf<G>, peer: usize) -> bool {
    events(room, peer).any(|event| matches!(event, SessionEvent::Displaced { .. }))
}

pub fn events<G: Game>(room: &RoomOf<G>, peer: usize) -> impl Iterator<Item = &SessionEvent> {
    room.events(peer).iter().map(|(_, event)| event)
}

/// The votes of each snapshot that a peer has restored.
pub fn restores<G: Game>(room: &RoomOf<G>, peer: usize) -> Vec<u32> {
    events(room, peer)
        .filter_map(|event| if let SessionEvent::Restored { votes, .. } = event { Some(*votes) } else { None })
        .collect()
}

/// The step of each join or leave, and whose it was.
pub fn comings_and_goings(record: &Record<Pit>) -> Vec<(Step, &'static str, u32)> {
    let changes = record.entries.iter().filter_map(|(step, entry)| match entry.action {
        Action::Join(_) => Some((*step, "join", entry.player.get())),
        Action::Leave => Some((*step, "leave", entry.player.get())),
        _ => None,
    });
    changes.collect()
}

pub fn inputs_in(record: &Record<Pit>) -> usize {
    record.entries.len() - comings_and_goings(record).len()
}

/// Runs the room with one more endpoint, which is not among its peers and has a link of its own.
pub fn run_beside<G: Game, E: Endpoint>(
    room: &mut RoomOf<G>,
    link: usize,
    guest: &mut E,
    time: Duration,
    mut frame: impl FnMut(&mut E, Duration),
) {
    let end = room.now() + time;
    while room.now() < end {
        room.run_for(ms(16));
        let now = room.now();
        room.network_mut().deliver(link, now, guest);
        frame(guest, now);
        room.network_mut().collect(link, guest);
    }
}
