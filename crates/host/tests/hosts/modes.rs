use std::time::Duration;

use lockstep_core::*;
use lockstep_host::Host;
use lockstep_net::transport::Transport;
use lockstep_net::{InputError, PeerSettings, Reason, Status};
use lockstep_physics_api::testing::Marbles;
use lockstep_replay::Playback;

use crate::game::*;
use crate::room::*;

const SECOND: Duration = Duration::from_secs(1);

/// Plays the kicks 1, 2 and 3, and stops between two checks.
fn play_three_kicks(time: &mut Time, client: &mut Client) {
    time.until([&mut *client], |client| client.host.is_playing());
    for number in 1..=3 {
        client.host.input(number).unwrap();
        time.frames(25, [&mut *client]);
    }
    assert!(!Check::is_due(client.step()));
}

fn replay() -> Client {
    let mut client = Client::solo();
    play_three_kicks(&mut Time::default(), &mut client);
    Client::new(Host::replay(Playback::new(client.host.closed_record().unwrap()).unwrap()))
}

#[test]
fn every_mode_delivers_the_same_kicks_and_a_record_that_is_checked_to_its_end() {
    let mut clients = [Client::solo(), TestRoom::new().join(PeerSettings::new(), 1), replay()];
    play_three_kicks(&mut Time::default(), &mut clients[0]);
    play_three_kicks(&mut Time::default(), &mut clients[1]);
    Time::default().until([&mut clients[2]], |client| !client.host.wants_frame());

    for client in &clients {
        assert_eq!(kicks(&client.notices), [1, 2, 3]);
        assert!(client.forecasts.iter().map(|forecast| &forecast.notice).eq(&client.notices));
        assert!(client.forecasts.iter().all(|forecast| forecast.certainty == Certainty::Confirmed && forecast.is_new));
        assert!(client.forecasts.is_sorted_by(|earlier, later| earlier.id < later.id));
        assert_eq!(replayed(&client.host.closed_record().unwrap()).log, [(0, 1), (0, 2), (0, 3)]);
        assert!(client.host.drawn_bodies().last().unwrap().position.x > 0.0);
        assert_eq!(*client.host.status(), Status::Playing);
    }
    let parts = |Client { host, .. }: &Client| (host.player(), host.peer().is_some(), host.playback().is_some());
    let first = Some(PlayerId::FIRST);
    assert_eq!(clients.each_ref().map(parts), [(first, false, false), (first, true, false), (None, false, true)]);
}

#[test]
fn a_replay_takes_no_input_and_gives_new_ids_when_it_is_played_again() {
    let (mut time, mut client) = (Time::default(), replay());
    assert_eq!(client.host.input(9), Err(InputError::Spectator));

    time.until([&mut client], |client| !client.host.wants_frame());
    client.host.playback_mut().unwrap().seek(0).unwrap();
    time.until([&mut client], |client| !client.host.wants_frame());

    assert_eq!(kicks(&client.notices), [1, 2, 3, 1, 2, 3]);
    assert!(client.forecasts.is_sorted_by(|earlier, later| earlier.id < later.id));
}

#[test]
fn a_solo_game_does_not_make_up_a_rest_or_a_step_out() {
    let (mut time, mut client) = (Time::default(), Client::solo());
    time.until([&mut client], |client| !client.host.wants_frame());
    let step = client.step();

    client.host.input(1).unwrap();
    client.frame(time.now + 100 * SECOND);
    assert_eq!(client.step(), step);
    client.frame(time.now + 100 * SECOND + SECOND / 10);
    assert_eq!((client.step(), client.host.wants_frame()), (step + 6, true));

    client.host.step_out(time.now + 101 * SECOND);
    client.frame(time.now + 200 * SECOND);
    assert_eq!(client.step(), step + 6);
}

#[test]
fn a_game_clock_drives_a_solo_game_and_a_replay_and_real_time_drives_a_room() {
    let steps = [Client::solo(), replay(), TestRoom::new().join(PeerSettings::new(), 1)].map(|mut client| {
        for frame in 1..=500 {
            client.host.frame_with(frame * FRAME, FRAME / 10);
        }
        client.step()
    });
    assert_eq!(steps[..2], [30, 30]);
    assert!((280..=300).contains(&steps[2]), "{steps:?}");
}

/// Kicks once, at step 600, and keeps the step of each turn that it is given.
#[derive(Default)]
struct PatientBot {
    turns: Vec<Step>,
}

impl Bot<Kicks> for PatientBot {
    fn act(&mut self, _: PlayerId, view: &View<Kicks>, inputs: &mut Vec<u8>) {
        if view.step >= 600 && self.turns.last() < Some(&600) {
            inputs.push(7);
        }
        self.turns.push(view.step);
    }
}

#[test]
fn a_bot_has_at_most_one_turn_a_step_and_can_wait_through_a_rest() {
    for mut client in [Client::solo(), TestRoom::new().join(PeerSettings::new(), 1)] {
        let (mut time, mut bot, mut has_rested) = (Time::default(), PatientBot::default(), false);
        for _ in 0..1100 {
            time.frames(1, [&mut client]);
            client.host.consult(&mut bot);
            has_rested |= (1..600).contains(&client.step()) && !client.host.wants_frame();
        }
        assert!(has_rested);
        assert_eq!(client.log(), [(0, 7)]);
        assert!(bot.turns.is_sorted_by(|earlier, later| earlier < later));
    }
}

#[test]
fn a_predicted_kick_is_drawn_first_and_confirmed_under_the_same_id() {
    let (mut time, mut client) = (Time::default(), TestRoom::new().join(PeerSettings::new().prediction(true), 1));
    time.until([&mut client], |client| client.step() > 120);

    client.host.input(5).unwrap();
    time.until([&mut client], |client| !client.host.view().game.log.is_empty());
    assert_eq!(client.log(), []);
    time.until([&mut client], |client| !client.log().is_empty());

    let of_kick: Vec<_> = client.forecasts.iter().filter(|forecast| kicks([&forecast.notice]) == [5]).collect();
    let [predicted, confirmed] = of_kick[..] else { panic!("{of_kick:?}") };
    assert_eq!((predicted.certainty, confirmed.certainty), (Certainty::Predicted, Certainty::Confirmed));
    assert_eq!(predicted.id, confirmed.id);
}

#[test]
fn a_closed_host_stands_still_and_keeps_its_record() {
    for mut client in [Client::solo(), TestRoom::new().join(PeerSettings::new(), 1)] {
        let mut time = Time::default();
        play_three_kicks(&mut time, &mut client);
        let step = client.step();

        client.host.close();
        client.host.frame_with(time.now + SECOND, SECOND);

        assert_eq!((client.host.status(), client.step()), (&Status::Closed(Reason::Left), step));
        assert_eq!(client.host.input(4), Err(InputError::Closed(Reason::Left)));
        assert!(!client.host.wants_frame());
        assert_eq!(replayed(&client.host.closed_record().unwrap()).log.len(), 3);
    }
}

/// Bevy keeps a host in a resource, so this must compile.
fn _is_send_and_sync(host: Host<Kicks, Marbles, Box<dyn Transport + Send + Sync>>) -> impl Send + Sync {
    host
}

#[test]
fn with_stepping_off_no_mode_moves_and_only_a_room_makes_the_time_up() {
    let mut clients = [Client::solo(), TestRoom::new().join(PeerSettings::new(), 1), replay()];
    let made_up = clients.each_mut().map(|client| {
        let mut time = Time::default();
        time.until([&mut *client], |client| client.step() > 0);
        client.host.set_stepping(false);
        let stopped_at = client.step();
        time.frames(600, [&mut *client]);
        assert_eq!((client.step(), client.host.wants_frame()), (stopped_at, false));

        client.host.set_stepping(true);
        time.frames(20, [&mut *client]);
        client.step() - stopped_at > 300
    });
    assert_eq!(made_up, [false, true, false]);
}
