use lockstep_core::{DebugLineKind, DebugLines};
use lockstep_host::Host;
use lockstep_net::PeerSettings;
use lockstep_physics_api::{BodyId, Vec3, WorldView};
use lockstep_replay::Playback;

use crate::room::*;

const BALL: BodyId = BodyId::new(1);

/// Checks in each of 30 frames that the lines are round the ball as it is drawn. Returns the
/// furthest that this was from the confirmed ball.
fn follow_the_ball(time: &mut Time, client: &mut Client) -> f64 {
    let (mut debug_lines, mut furthest) = (DebugLines::new(), 0.0_f64);
    for _ in 0..30 {
        time.frames(1, [&mut *client]);
        let centre = client.host.drawn_bodies().last().unwrap().position;
        let lines = client.host.debug_lines(&mut debug_lines);
        let ends: Vec<Vec3> = lines.iter().filter(|line| line.body == BALL).flat_map(|line| line.ends).collect();
        assert_eq!((ends.len(), lines[0].kind), (2 * 72, DebugLineKind::Fixed));
        assert!(ends.iter().all(|end| ((*end - centre).length() - 0.5).abs() < 1e-9));
        furthest = furthest.max((client.host.simulation().world().body(BALL).unwrap().position - centre).length());
    }
    furthest
}

#[test]
fn lines_follow_the_blended_ball_alone_and_in_a_replay() {
    let (mut time, mut solo) = (Time::default(), Client::solo());
    solo.host.input(1).unwrap();
    assert!(follow_the_ball(&mut time, &mut solo) > 0.01);

    let mut replay = Client::new(Host::replay(Playback::new(solo.host.closed_record().unwrap()).unwrap()));
    assert!(follow_the_ball(&mut time, &mut replay) > 0.01);
}

#[test]
fn lines_follow_the_predicted_ball_in_a_room() {
    let (mut time, mut client) = (Time::default(), TestRoom::new().join(PeerSettings::new().prediction(true), 1));
    time.until([&mut client], |client| client.step() > 120);
    client.host.input(1).unwrap();
    time.until([&mut client], |client| !client.host.view().game.log.is_empty());

    assert_eq!(client.log(), []);
    assert!(follow_the_ball(&mut time, &mut client) > 0.01);
}
