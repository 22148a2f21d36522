//! A peer of one build at the door of another build's room.

use std::error::Error;
use std::time::Duration;

use lockstep3d::net::{ConnectionId, Endpoint, Output, Peer, PeerSettings, Reason, RoomSettings, Sequencer};
use lockstep3d::prelude::*;

const CREATOR: ConnectionId = ConnectionId(0);
const VISITOR: ConnectionId = ConnectionId(1);

fn peer<B: PhysicsBackend>(secret: u8) -> Result<Peer<SceneGame, B>, Refusal> {
    let mut peer = Peer::new(&Config::new(WorldDesc::new()), PeerSettings::new(), [secret; 32])?;
    peer.connected(Duration::ZERO);
    Ok(peer)
}

pub fn knock<B: PhysicsBackend>() -> Result<Vec<u8>, Box<dyn Error>> {
    Ok(peer::<B>(1)?.poll_transmit().ok_or("the peer says nothing")?)
}

pub fn is_turned_away<B: PhysicsBackend>(knock: &[u8]) -> Result<bool, Box<dyn Error>> {
    let (mut creator, mut room) = (peer::<B>(0)?, Sequencer::new(RoomSettings::new(), [2; 32]));
    room.connect(Duration::ZERO, CREATOR);
    for now in (0..100).map(|tick| Duration::from_millis(50) * tick) {
        if now == Duration::from_secs(4) {
            room.connect(now, VISITOR);
            room.receive(now, VISITOR, knock);
        }
        creator.frame_at(now);
        while let Some(message) = creator.poll_transmit() {
            room.receive(now, CREATOR, &message);
        }
        room.tick(now);
        while let Some(output) = room.poll_output() {
            match output {
                Output::Send { to: CREATOR, message, .. } => creator.receive(now, &message),
                Output::Close { connection: VISITOR, reason: Reason::OtherBuild(_), .. } => return Ok(true),
                _ => {}
            }
        }
    }
    Ok(false)
}
