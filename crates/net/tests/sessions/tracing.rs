use lockstep_core::{Step, Trace};
use lockstep_net::*;
use lockstep_physics_api::{Command, WorldView};

use crate::pit::{Fidget, MARKER};
use crate::room::*;

fn traced() -> PeerSettings {
    PeerSettings::new().tracing(Trace::DEFAULT_BYTES)
}

/// The last of these peers joins late, and its marker is then moved early in a second. This gives that step.
fn desync(peers: [PeerSettings; 3]) -> (Room, Step) {
    let mut room = empty_room(RoomSettings::new());
    for settings in peers {
        let peer = join(&mut room, settings);
        room.set_bot(peer, Fidget::boxed(peer, 5));
        room.run_for(secs(4));
    }
    // A bot might build a new world, which would undo the move before any check.
    (0..3).for_each(|peer| room.set_bot(peer, None));
    room.run_for(secs(1));
    wait_for(&mut room, |room| (5..15).contains(&(step(room, 2) % 60)));
    let mut position = room.peer(2).simulation().world().body(MARKER.into()).unwrap().position;
    position.z += 0.001;
    room.peer_mut(2).corrupt_world(&Command::teleport(MARKER, position)).unwrap();
    let moved_at = step(&room, 2);
    room.run_for(secs(4));
    finish(&mut room);
    (room, moved_at)
}

#[test]
fn a_report_names_the_step_and_the_body_at_which_the_desync_began() {
    for wrong_peer in [traced(), traced().prediction(true)] {
        // The first peer is asked first, and has no trace to give.
        let (room, moved_at) = desync([PeerSettings::new(), traced(), wrong_peer]);
        let [report] = room.peer(2).divergences() else { panic!("there should be one report") };
        let first = report.first.as_ref().expect("it was not traced");

        assert_eq!((first.step, first.is_exact, &first.bodies[..]), (moved_at, true, &[MARKER.into()][..]));
        assert!(
            report.step > moved_at + 40 && report.to_string().contains(&format!("first differ at step {moved_at}"))
        );
        assert_eq!(first.differences[0].field, "position.z");
        assert_eq!(Divergence::from_json(report.to_json().as_bytes()).as_ref(), Ok(report));

        let [ours, theirs] = [2, 1].map(|peer| room.peer(peer).trace().unwrap());
        assert_eq!(ours.first_difference(theirs).as_ref(), Some(first), "the resync lost the trace");
    }
}

#[test]
fn a_peer_that_alone_is_tracing_gets_the_usual_report_and_resyncs() {
    let (room, _) = desync([PeerSettings::new(), PeerSettings::new(), traced()]);
    let [report] = room.peer(2).divergences() else { panic!("there should be one report") };
    assert!(report.first.is_none() && report.healed_at.is_some() && report.bodies().contains(&MARKER.into()));
    assert!(report.to_json().contains("\"version\": 1,"));
}
