//! The default limits of a room, on the simulated network.

use std::time::Duration;

use lockstep3d::RapierDet32;
use lockstep3d::net::{LinkModel, PeerSettings, RoomSettings, SessionEvent, SimulatedSession, Status};
use lockstep3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Cost, Limit, Outcome};

const KIB: usize = 1 << 10;
/// Noise does not compress, but its envelope takes a little room, so sizes go in steps of this.
const BLOCK: usize = 64 * KIB;

pub const LIMITS: &[Limit] = &[
    Limit {
        name: "peers in a room",
        most: 128,
        // Each of the peers hears all the others join.
        usual: None,
        words: "the room is full",
        attempt: |peers, cost| cost.of(|| gather(Vec::new(), peers).map(drop)),
    },
    Limit {
        name: "bytes in an input",
        most: 8 * KIB,
        usual: None,
        words: "the room's limit is 8192",
        // Its length takes two bytes.
        attempt: |bytes, cost| cost.of(|| send(&mut gather(Vec::new(), 2)?, 1, bytes - 2)),
    },
    Limit {
        name: "inputs that wait to be sent",
        most: 4_096,
        usual: Some(400),
        words: "waiting to be sent",
        attempt: |count, cost| {
            let mut room = gather(Vec::new(), 2)?;
            room.network_mut().cut(0, Duration::from_secs(1));
            room.run_for(Duration::from_millis(100));
            cost.of(|| send(&mut room, count, 4))
        },
    },
    Limit {
        name: "64 KiB blocks in a setup",
        most: 4 * KIB * KIB / BLOCK - 1,
        usual: Some(4),
        words: "compressed setup",
        attempt: |blocks, cost| {
            let setup = noise(blocks * BLOCK);
            cost.of(|| gather(setup, 2).map(drop))
        },
    },
    Limit {
        name: "64 KiB blocks in a snapshot",
        most: 32 * KIB * KIB / BLOCK - 1,
        usual: Some(16),
        words: "no snapshot",
        attempt: join_late,
    },
    Limit {
        name: "8 KiB turns in a record",
        most: 32 * KIB * KIB / (8 * KIB) - 1,
        usual: Some(400),
        words: "longer than a record may be",
        attempt: record,
    },
];

type Room = SimulatedSession<Hoard, RapierDet32>;

/// A game whose setup and inputs are only bytes. An empty input adds a block of noise to its state.
#[derive(Clone, Serialize, Deserialize)]
struct Hoard(Vec<u8>);

impl Game for Hoard {
    const ID: GameId = GameId::new("hoard", 1);
    type Setup = Vec<u8>;
    type Input = Vec<u8>;
    type Outcome = ();
    type Effect = ();

    fn start(_: &Vec<u8>, _: &mut Context<Self>) -> Result<Self, Refusal> {
        Ok(Self(Vec::new()))
    }

    fn input(&mut self, _: PlayerId, input: &Vec<u8>, cx: &mut Context<Self>) -> Result<(), Refusal> {
        if input.is_empty() {
            self.0.extend((0..BLOCK).map(|_| cx.random().bits() as u8));
        }
        Ok(())
    }
}

fn noise(bytes: usize) -> Vec<u8> {
    let mut random = Random::new(1);
    (0..bytes).map(|_| random.bits() as u8).collect()
}

fn gather(setup: Vec<u8>, peers: usize) -> Result<Room, Box<dyn std::error::Error>> {
    let mut room = Room::new(&Config::new(setup), RoomSettings::new(), 1);
    for _ in 0..peers {
        room.add_peer(PeerSettings::new(), LinkModel::new())?;
    }
    settle(&mut room).map(|()| room)
}

fn settle(room: &mut Room) -> Outcome {
    let is_in = |room: &Room| room.peers().all(|peer| matches!(peer.status(), Status::Playing | Status::Closed(_)));
    while !is_in(room) || room.peers().any(|peer| *peer.status() == Status::Playing && peer.has_inputs_on_their_way()) {
        room.run_for(Duration::from_millis(250));
    }
    let mut statuses = room.peers().map(|peer| peer.status());
    statuses.find(|status| **status != Status::Playing).map_or(Ok(()), |closed| Err(closed.to_string().into()))
}

fn send(room: &mut Room, count: usize, bytes: usize) -> Outcome {
    (0..count).try_for_each(|_| room.peer_mut(0).input(vec![7; bytes]))?;
    settle(room)
}

/// Past the limit no snapshot comes, and the newcomer replays the record instead.
fn join_late(blocks: usize, cost: &mut Cost) -> Outcome {
    let mut room = gather(Vec::new(), 2)?;
    room.run_for(Duration::from_secs(8));
    send(&mut room, blocks, 0)?;
    cost.of(|| {
        let newcomer = room.add_peer(PeerSettings::new(), LinkModel::new())?;
        // As long as the largest takes to send, so that every size passes as many checks.
        room.run_for(Duration::from_secs(10));
        settle(&mut room)?;
        let is_restored = room.events(newcomer).iter().any(|(_, event)| matches!(event, SessionEvent::Restored { .. }));
        if is_restored { Ok(()) } else { Err("no snapshot came".into()) }
    })
}

fn record(turns: usize, cost: &mut Cost) -> Outcome {
    /// What a turn of one input takes beside that input's own bytes.
    const FRAMING: usize = 8;
    let mut room = gather(Vec::new(), 2)?;
    cost.of(|| {
        (0..turns).try_for_each(|_| send(&mut room, 1, 8 * KIB - FRAMING))?;
        Ok(room.peer(0).record().map(drop)?)
    })
}
