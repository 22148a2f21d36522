//! A restart of the sequencer, with a newcomer or a stale peer first in the room.

use std::time::Duration;

use lockstep_core::Step;
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;

use crate::pit::{Fidget, Kind, Move, Pit, moves_of, replay};
use crate::room::*;

fn frontier(room: &Room) -> Step {
    room.network().sequencer().frontier().unwrap_or(0)
}

#[test]
fn a_second_restart_does_not_let_a_newcomers_game_replace_the_real_one() {
    let mut room = busy_room(2);
    room.network_mut().restart_sequencer(Duration::ZERO);
    (0..2).for_each(|peer| room.network_mut().cut(peer, secs(3)));
    let newcomer = join(&mut room, PeerSettings::new());
    room.network_mut().restart_sequencer(Duration::ZERO);
    room.run_for(secs(1));
    assert!((1..120).contains(&frontier(&room)), "the newcomer's game should have the room again");
    room.run_for(secs(5));

    assert_each_input_is_applied_once(&mut room);
    assert_eq!([0, 1, newcomer].map(|peer| was_displaced(&room, peer)), [false, false, true]);
}

#[test]
fn the_inputs_of_a_game_that_had_barely_begun_go_to_the_one_that_takes_the_room() {
    let mut room = room_of(1);
    room.peer_mut(0).input(Move { who: 0, number: 0, kind: Kind::Score }).unwrap();
    wait_for(&mut room, |room| room.peer(0).stats().inputs_landed == 1);
    room.network_mut().restart_sequencer(Duration::ZERO);
    room.network_mut().cut(0, secs(2));
    join(&mut room, PeerSettings::new());

    assert_each_input_is_applied_once(&mut room);
    assert!(was_displaced(&room, 0) && room.peer(0).stats().inputs_lost == 0);
}

#[test]
fn a_player_who_comes_back_too_late_is_told_and_keeps_the_game() {
    let mut room = busy_room(1);
    room.run_for(secs(20));
    let played = room.peer(0).closed_record().unwrap();
    room.freeze(0, secs(12));
    room.network_mut().restart_sequencer(Duration::ZERO);
    join(&mut room, PeerSettings::new());
    wait_for(&mut room, |room| was_displaced(room, 0));
    room.set_bot(0, None);
    let record = finish(&mut room);

    let [kept] = room.peer(0).displaced() else { panic!("there should be one") };
    assert!(kept.record() == Ok(&played) && replay::<Pit, Marbles>(&played).1 == *played.checks.last().unwrap());
    assert!(
        events(&room, 0).any(|event| matches!(event, SessionEvent::Displaced { steps, .. } if *steps == played.steps))
    );
    let stats = room.peer(0).stats();
    assert_eq!((inputs_in(&record), stats.inputs_landed, stats.inputs_lost), (0, 0, stats.inputs_sent));
}

/// Peer 1 misses the last 30 s of a game, and is then the first back after a restart, by `lead`.
fn room_created_again_by_a_stale_peer(lead: Duration) -> Room {
    let mut room = room_with(with_limits(|limits| limits.history = secs(6)), 2);
    room.set_bot(0, Fidget::boxed(0, 1));
    room.run_for(secs(8));
    room.network_mut().cut(1, secs(30));
    room.run_for(secs(30));
    room.network_mut().restart_sequencer(Duration::ZERO);
    room.network_mut().cut(0, lead);
    room.run_for(secs(3));
    assert!((480..700).contains(&frontier(&room)), "the room should have gone back");
    room
}

#[test]
fn a_much_longer_course_of_the_same_game_takes_the_room_back() {
    let mut room = room_created_again_by_a_stale_peer(secs(5));
    assert_each_input_is_applied_once(&mut room);
    assert!(step(&room, 1) > 2_280 && !was_displaced(&room, 0));
}

#[test]
fn a_course_that_the_room_has_left_is_kept_whether_the_room_is_now_behind_it_or_ahead() {
    for lead in [secs(15), secs(60)] {
        let mut room = room_created_again_by_a_stale_peer(lead);
        let played = moves_of(room.peer(0).record().unwrap(), 0);
        let record = finish(&mut room);

        let [kept] = room.peer(0).displaced() else { panic!("there should be one") };
        assert!(was_displaced(&room, 0) && moves_of(kept.record().unwrap(), 0).starts_with(&played));
        let stats = room.peer(0).stats();
        assert!(stats.inputs_lost > 50 && inputs_in(&record) as u64 == stats.inputs_landed, "{stats:?}");
    }
}

#[test]
fn a_long_rewind_keeps_the_game_as_it_was_though_no_input_is_lost() {
    let mut room = busy_room(2);
    room.network_mut().cut(1, secs(20));
    room.run_for(secs(20));
    room.network_mut().restart_sequencer(Duration::ZERO);
    room.network_mut().cut(0, secs(30));
    let played = room.peer(0).simulation().step();

    assert_each_input_is_applied_once(&mut room);
    assert!(matches!(room.peer(0).displaced(), [kept] if kept.steps() >= played && kept.record().is_ok()));
}

#[test]
fn a_long_absence_displaces_nothing() {
    let mut room = busy_room(3);
    room.network_mut().cut(2, secs(70));
    assert_each_input_is_applied_once(&mut room);
    assert!(restores(&room, 2).len() == 1 && room.peer(2).displaced().is_empty());
}
