use std::time::Duration;

use lockstep_core::PlayerId;
use lockstep_net::*;

use crate::pit::{Fidget, Kind};
use crate::room::*;

fn was_rewound(room: &Room, peer: usize) -> bool {
    events(room, peer).any(|event| matches!(event, SessionEvent::Rewound { .. }))
}

#[test]
fn an_input_is_applied_once_in_the_same_seat_whenever_the_connection_drops() {
    // From before the input has left, past its being sequenced, until its turn has come back.
    let mut cut_in_between = 0;
    for delay in (0..150).step_by(10) {
        let mut room = room_of(2);
        room.peer_mut(1).input(Kind::Score.into()).unwrap();
        room.run_for(ms(delay));
        cut_in_between +=
            u32::from(room.network().sequencer().stats().inputs == 1 && room.peer(1).has_inputs_on_their_way());
        room.network_mut().cut(1, secs(2));
        room.run_for(secs(1));
        assert_eq!(*room.peer(1).status(), Status::Reconnecting);
        let record = finish(&mut room);

        assert_eq!((inputs_in(&record), comings_and_goings(&record).len()), (1, 2));
        assert_eq!((room.peer(1).player(), room.peer(1).stats().inputs_landed), (Some(PlayerId::new(1)), 1));
    }
    assert!(cut_in_between >= 2);
}

#[test]
fn the_room_is_created_again_as_soon_as_every_seat_is_back() {
    let mut room = busy_room(3);
    room.network_mut().restart_sequencer(ms(100));
    room.run_for(ms(900));

    assert!(room.peers().all(|peer| *peer.status() == Status::Playing));
    assert_each_input_is_applied_once(&mut room);
    assert!((0..3).all(|peer| !was_rewound(&room, peer) && restores(&room, peer).is_empty()));
}

#[test]
fn a_new_sequencer_waits_two_seconds_for_a_seat_and_then_holds_it() {
    let mut room = busy_room(3);
    room.network_mut().cut(2, secs(6));
    room.run_for(ms(500));
    room.network_mut().restart_sequencer(Duration::ZERO);
    let lost_at = room.now();
    wait_for(&mut room, |room| room.network().sequencer().frontier().is_some());

    assert!((secs(2)..secs(3)).contains(&(room.now() - lost_at)));
    assert_each_input_is_applied_once(&mut room);
    assert_eq!(room.peer(2).player(), Some(PlayerId::new(2)));
}

#[test]
fn a_peer_that_had_turns_which_the_room_lost_is_rewound_and_sends_its_inputs_again() {
    let mut room = busy_room(3);
    (0..2).for_each(|peer| room.network_mut().cut(peer, secs(2)));
    let (fork, landed) = (room.peer(0).frontier().max(room.peer(1).frontier()), room.peer(2).stats().inputs_landed);
    room.run_for(ms(1_900));
    assert!(room.peer(2).stats().inputs_landed > landed + 2);
    room.network_mut().restart_sequencer(Duration::ZERO);
    room.network_mut().cut(2, secs(5));

    assert_each_input_is_applied_once(&mut room);
    assert!(
        events(&room, 2)
            .any(|event| matches!(event, SessionEvent::Rewound { from, to, .. } if *to == fork && *from > fork + 100))
    );
    assert!(room.peers().all(|peer| peer.divergences().is_empty()));
}

#[test]
fn a_game_takes_its_room_back_from_a_newcomer_that_was_quicker_after_a_restart() {
    let mut room = busy_room(2);
    room.network_mut().restart_sequencer(Duration::ZERO);
    (0..2).for_each(|peer| room.network_mut().cut(peer, secs(2)));
    let newcomer = join(&mut room, PeerSettings::new());
    assert!(step(&room, newcomer) < 60);
    room.run_for(secs(6));

    assert_each_input_is_applied_once(&mut room);
    assert!(step(&room, newcomer) > 480 && was_rewound(&room, newcomer) && !was_rewound(&room, 0));
}

#[test]
fn nobody_waits_for_a_frozen_peer_and_it_catches_up_or_joins_again() {
    for (freeze, snapshots, player) in [(secs(2), 0, 2), (secs(70), 1, 2), (secs(300), 1, 3)] {
        let mut room = busy_room(3);
        room.freeze(2, freeze);
        let before = step(&room, 0);
        room.run_for(freeze);
        assert!((step(&room, 0) - before).abs_diff(freeze.as_secs() * 60) <= 3);

        let (mut last, mut most) = (step(&room, 2), 0);
        wait_for(&mut room, |room| {
            let steps = step(room, 2) - std::mem::replace(&mut last, step(room, 2));
            // Restoring a snapshot takes no steps.
            most = most.max(if steps > 3_000 { 0 } else { steps });
            last + 10 > step(room, 0)
        });
        finish(&mut room);
        assert!(most <= 60, "{most} steps in a frame");
        assert_eq!((restores(&room, 2).len(), room.peer(2).player()), (snapshots, Some(PlayerId::new(player))));
        assert!(room.lags(0).iter().all(|lag| *lag < ms(150)));
    }
}

#[test]
fn a_lone_player_keeps_the_game_however_long_it_is_away() {
    for away in [secs(70), secs(300)] {
        let mut room = busy_room(1);
        room.freeze(0, away);
        room.run_for(away + secs(3));
        assert_each_input_is_applied_once(&mut room);
        assert!(!was_rewound(&room, 0) && step(&room, 0) > 480);
    }
}

#[test]
fn a_link_that_dies_in_silence_is_dialled_again() {
    let mut room = busy_room(2);
    room.network_mut().stall(1, secs(20));
    room.run_for(secs(6));
    assert!(events(&room, 1).any(|event| *event == SessionEvent::Disconnected(Some(Reason::Silent))));
    room.run_for(secs(20));
    assert_each_input_is_applied_once(&mut room);
}

#[test]
fn a_clock_that_drifts_or_jumps_leaves_no_lag_behind() {
    for (ppm, jump) in [(10_000, 0), (-10_000, 0), (0, 3_600_000), (0, -3_600_000)] {
        let mut room = busy_room(2);
        room.set_drift(1, ppm);
        room.jump_clock(1, jump);
        room.run_for(secs(60));

        let lags = &room.lags(1)[room.lags(1).len() - 50..];
        assert!(lags.iter().all(|lag| *lag < ms(170)), "{ppm} ppm, {jump} ms: {lags:?}");
        assert!(!events(&room, 1).any(|event| matches!(event, SessionEvent::Disconnected(_))));
        assert_each_input_is_applied_once(&mut room);
    }
}

#[test]
fn a_buffer_grows_against_jitter_and_drains_when_that_is_over() {
    let mut room = room_of(1);
    // How many of 600 frames took no step, and the fewest steps that it had in hand.
    let watch = |room: &mut Room| {
        room.run_for(secs(5));
        let (mut stalls, mut most_behind) = (0, 0);
        for _ in 0..600 {
            let before = step(room, 0);
            room.next_frame();
            stalls += u32::from(step(room, 0) == before);
            most_behind = most_behind.max(room.peer(0).stats().steps_behind);
        }
        (stalls, most_behind)
    };
    room.network_mut().set_model(0, steady().jitter(ms(100)));
    let (stalls, behind) = watch(&mut room);
    assert!(stalls < 12 && behind >= 6, "{stalls} stalls, {behind} behind");
    room.network_mut().set_model(0, steady());
    let (stalls, behind) = watch(&mut room);
    assert!(stalls <= 1 && behind <= 3, "{stalls} stalls, {behind} behind");
}

#[test]
fn play_passes_step_65_536_and_the_sequencer_keeps_only_a_minute() {
    let mut room = room_of(2);
    for peer in 0..2 {
        room.set_frame(peer, ms(100));
        room.set_bot(peer, Fidget::boxed(peer, 1));
    }
    room.run_for(secs(120));
    let early = room.network().sequencer().stats().history_bytes;
    room.run_for(secs(1_000));
    let late = room.network().sequencer().stats().history_bytes;
    let newcomer = join(&mut room, PeerSettings::new());

    assert!(early > 0 && late < 2 * early, "{early} bytes, then {late}");
    assert!(step(&room, newcomer) > 65_536);
    assert_each_input_is_applied_once(&mut room);
}

#[test]
fn a_restarted_program_takes_its_seat_back_with_its_secret() {
    let mut room = busy_room(2);
    let old = room.add(lone_peer(PeerSettings::new(), 9), steady());
    room.peer_mut(old).input(Kind::Score.into()).unwrap();
    wait_for(&mut room, |room| room.peer(old).stats().inputs_landed == 1);
    let new = room.add(lone_peer(PeerSettings::new(), 9), steady());
    room.peer_mut(new).input(Kind::Score.into()).unwrap();
    let record = finish(&mut room);

    assert_eq!(*room.peer(old).status(), Status::Closed(Reason::Replaced));
    assert_eq!(room.peer(new).player(), Some(PlayerId::new(2)));
    assert_eq!(record.entries.iter().filter(|(_, entry)| entry.player.get() == 2).count(), 3);
}
