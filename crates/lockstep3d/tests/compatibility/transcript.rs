//! A session in version 1 of the protocol, played to today's sequencer and to today's peers.
//!
//! Two players found a room, a third joins by snapshot, one goes out of step and heals, and the
//! first leaves. Each line is a frame, a peer, `>` to the sequencer or `<` from it, and hex.

use std::collections::BTreeMap;
use std::time::Duration;

use lockstep_tabletop::{Setup, Tabletop, Thrower};
use lockstep3d::net::{ConnectionId, Endpoint, Output, Peer, PeerSettings, Reason, RoomSettings, Sequencer, Status};
use lockstep3d::prelude::*;
use lockstep3d::{RapierDet32, replay};

use crate::fixture;

const FRAME: Duration = Duration::from_millis(100);
const ARRIVALS: [u32; 3] = [0, 3, 65];
const KNOCK: u32 = 95;
const DEPARTURE: u32 = 130;
const END: u32 = 140;

type Messages = Vec<Vec<u8>>;
/// By frame, peer and direction.
type Transcript = BTreeMap<(u32, usize, char), Messages>;

/// Each peer's frames, in order.
fn frames() -> impl Iterator<Item = (u32, usize)> {
    (0..END).flat_map(|frame| (0..3).filter(move |peer| ARRIVALS[*peer] <= frame).map(move |peer| (frame, peer)))
}

/// A sequencer, as a function from what a peer sends in a frame to what it receives.
fn sequencer() -> impl FnMut(u32, usize, Messages) -> Messages {
    let (mut sequencer, mut inboxes) = (Sequencer::new(RoomSettings::new(), [9; 32]), [const { Vec::new() }; 3]);
    move |frame, peer, sent| {
        let (now, connection) = (FRAME * frame, ConnectionId(peer as u64));
        if frame == ARRIVALS[peer] {
            sequencer.connect(now, connection);
        }
        sent.iter().for_each(|message| sequencer.receive(now, connection, message));
        sequencer.tick(now);
        while let Some(output) = sequencer.poll_output() {
            if let Output::Send { to, message, .. } = output {
                inboxes[to.0 as usize].push(message.to_vec());
            }
        }
        std::mem::take(&mut inboxes[peer])
    }
}

fn play(mut exchange: impl FnMut(u32, usize, Messages) -> Messages) -> [Peer<Tabletop, RapierDet32>; 3] {
    let settings = |index: u8| PeerSettings::new().turn_steps(6).payload([b'A' + index]);
    // The third must fetch the room's setup.
    let config = |index: u8| Config::new(Setup { floors: 1 + index / 2 });
    let mut peers =
        [0, 1, 2].map(|index| Peer::<_, RapierDet32>::new(&config(index), settings(index), [index; 32]).unwrap());
    let mut bots = [0, 1, 2].map(Thrower::new);
    for (frame, index) in frames() {
        let (now, peer) = (FRAME * frame, &mut peers[index]);
        match (frame, index) {
            _ if frame == ARRIVALS[index] => peer.connected(now),
            (KNOCK, 1) => {
                let block = peer.simulation().world().bodies().nth(1).unwrap();
                peer.corrupt_world(&Command::teleport(block.id, block.position + Vec3::Y)).unwrap();
            }
            (DEPARTURE, 0) => peer.leave(),
            _ => {}
        }
        let sent = std::iter::from_fn(|| peer.poll_transmit()).collect();
        exchange(frame, index, sent).iter().for_each(|message| peer.receive(now, message));
        peer.frame_at(now);
        peer.consult(&mut bots[index]);
    }
    peers
}

fn record() -> Vec<u8> {
    let (mut text, mut sequencer) = (String::new(), sequencer());
    play(|frame, peer, sent| {
        let received = sequencer(frame, peer, sent.clone());
        for (direction, message) in sent.iter().map(|up| ('>', up)).chain(received.iter().map(|down| ('<', down))) {
            let hex: String = message.iter().map(|byte| format!("{byte:02x}")).collect();
            text += &format!("{frame} {peer} {direction} {hex}\n");
        }
        received
    });
    text.into()
}

fn stored() -> Transcript {
    let mut transcript = Transcript::new();
    for line in String::from_utf8(fixture("session.transcript", record)).unwrap().lines() {
        let [frame, peer, direction, hex] = Vec::from_iter(line.split(' '))[..] else { panic!("{line}") };
        let message = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
        let key = (frame.parse().unwrap(), peer.parse().unwrap(), direction.parse().unwrap());
        transcript.entry(key).or_default().push(message.collect());
    }
    transcript
}

#[test]
fn a_sequencer_answers_stored_peers_as_it_did() {
    let (mut transcript, mut sequencer) = (stored(), sequencer());
    for (frame, peer) in frames() {
        let [sent, received] = ['>', '<'].map(|way| transcript.remove(&(frame, peer, way)).unwrap_or_default());
        assert_eq!(sequencer(frame, peer, sent), received, "frame {frame}, peer {peer}");
    }
    assert!(transcript.is_empty());
}

#[test]
fn peers_join_heal_and_agree_in_a_stored_room() {
    let mut transcript = stored();
    let [first, second, third] = play(|frame, peer, sent| {
        let [was_sent, received] = ['>', '<'].map(|way| transcript.remove(&(frame, peer, way)).unwrap_or_default());
        // Pings and parcels may differ, as another compressor may be as right.
        let is_fixed = |message: &&Vec<u8>| !matches!(message[0], 1 | 2 | 6);
        assert!(sent.iter().filter(is_fixed).eq(was_sent.iter().filter(is_fixed)), "frame {frame}, peer {peer}");
        received
    });

    assert_eq!(*first.status(), Status::Closed(Reason::Left));
    let [report] = second.divergences() else { panic!("{:?}", second.divergences()) };
    assert!(report.healed_at.is_some() && !report.bodies().is_empty());
    assert!(third.divergences().is_empty() && third.stats().checks_agreed > 5);
    let [healed, joined] = [&second, &third].map(|peer| peer.record().unwrap());
    assert_eq!((&healed.entries, &healed.checks), (&joined.entries, &joined.checks));
    let verdict = replay::verify::<_, RapierDet32>(joined, &Assets::new()).unwrap();
    assert!(verdict.is_met() && verdict.checks_met > 12, "{verdict:?}");
}
