use lockstep_core::{Config, NoticeKind, PlayerId, SceneGame};
use lockstep_net::*;
use lockstep_physics_api::{testing::Marbles, *};

use crate::pit::{Fidget, Kind, MARKER, Pit, moves_of};
use crate::room::*;

#[test]
fn peers_on_a_bad_network_agree_at_every_check() {
    let mut room = empty_room(RoomSettings::new());
    for peer in 0..3 {
        room.add_peer(PeerSettings::new(), LinkModel::new().latency(ms(60)).jitter(ms(40)).loss(0.05)).unwrap();
        room.set_bot(peer, Fidget::boxed(peer, 1));
    }
    room.run_for(secs(40));
    let record = finish(&mut room);

    assert!(record.steps > 2_300 && record.outcomes.len() > 50);
    for (index, peer) in room.peers().enumerate() {
        assert_eq!(moves_of(&record, index), Vec::from_iter(0..peer.stats().inputs_sent as u32));
        assert!(peer.stats().checks_agreed >= 36 && peer.stats().checks_failed == 0);
        assert_eq!(peer.checks().collect::<Vec<_>>(), record.checks[record.checks.len() - 30..]);
    }
}

#[test]
fn a_plain_input_lands_at_the_first_step_of_a_turn() {
    for turn_steps in [1, 3, 10] {
        let mut room = empty_room(RoomSettings::new());
        join(&mut room, PeerSettings::new().turn_steps(turn_steps));
        join(&mut room, PeerSettings::new().turn_steps(7));
        room.set_bot(1, Fidget::boxed(1, 1));
        room.run_for(secs(10));
        let record = finish(&mut room);

        assert!(inputs_in(&record) > 20 && (590..680).contains(&record.steps), "{}", record.steps);
        assert!(record.entries.iter().all(|(step, _)| step % u64::from(turn_steps) == 0));
    }
}

#[test]
fn a_newcomer_replays_the_record_when_nobody_can_confirm_a_snapshot() {
    let mut room = busy_room(1);
    let newcomer = join(&mut room, PeerSettings::new());
    finish(&mut room);
    assert!(restores(&room, newcomer).is_empty());
}

#[test]
fn a_newcomer_takes_one_players_word_only_if_the_game_says_so() {
    let mut room = busy_room(1);
    let newcomer = join(&mut room, PeerSettings::new().join_by(JoinBy::AnySnapshot));
    finish(&mut room);
    assert_eq!(restores(&room, newcomer), [1]);
}

#[test]
fn a_newcomer_that_is_set_to_replay_takes_no_snapshot() {
    let mut room = busy_room(3);
    let newcomer = join(&mut room, PeerSettings::new().join_by(JoinBy::Replay));
    finish(&mut room);
    assert_eq!((restores(&room, newcomer), room.network().sequencer().stats().snapshots), (vec![], 0));
}

#[test]
fn a_third_joins_by_snapshot_after_throws_and_a_rebuild_and_then_fetches_the_past() {
    let mut room = room_of(2);
    for (peer, kind) in
        [(0, Kind::Throw(40)), (1, Kind::Throw(-9)), (1, Kind::Score), (0, Kind::Rebuild), (1, Kind::Throw(3))]
    {
        room.peer_mut(peer).input(kind.into()).unwrap();
        room.run_for(secs(20));
    }
    let third = join(&mut room, PeerSettings::new().payload("Cy"));

    assert_eq!(restores(&room, third), [2]);
    assert_eq!(room.peer(third).simulation().run(), 1);
    assert_eq!(room.peer(third).record().err(), Some(RecordError::Incomplete));
    let record = finish(&mut room);
    assert_eq!((inputs_in(&record), record.outcomes.len()), (5, 1));
    assert_eq!(room.peer(0).simulation().players().last(), Some((PlayerId::new(2), b"Cy".as_slice())));
}

#[test]
fn a_snapshot_that_others_contradict_is_never_restored() {
    // The leader goes wrong just after a check, so that only the vote on the snapshot can show it.
    for (players, votes) in [(2, vec![]), (3, vec![2])] {
        let mut room = busy_room(players);
        wait_for(&mut room, |room| step(room, 0) % 60 == 1);
        room.peer_mut(0).corrupt_game(|pit| pit.score += 1_000_000);
        let newcomer = join(&mut room, PeerSettings::new().join_by(JoinBy::AnySnapshot));

        assert_eq!(restores(&room, newcomer), votes);
        assert!(room.peer(newcomer).simulation().game().score < 1_000_000);
        room.run_for(secs(5));
        finish(&mut room);
        assert_eq!(room.peer(newcomer).divergences(), []);
    }
}

/// A peer whose first blob is swapped for another of the same length.
struct Deceived {
    peer: PitPeer,
    forge: fn(Vec<u8>) -> Vec<u8>,
    has_been: bool,
}

impl Endpoint for Deceived {
    fn connected(&mut self, now: std::time::Duration) {
        self.peer.connected(now);
    }

    fn receive(&mut self, now: std::time::Duration, message: &[u8]) {
        match postcard::from_bytes::<(u8, u8, &[u8])>(message) {
            // The start of a blob is held back, to go with its only chunk.
            _ if self.has_been => self.peer.receive(now, message),
            _ if message.starts_with(&[8, 0]) => {}
            Ok((8, 1, chunk)) => {
                let forged = (self.forge)(miniz_oxide::inflate::decompress_to_vec(chunk).unwrap());
                let forged = miniz_oxide::deflate::compress_to_vec(&forged, 6);
                self.peer.receive(now, &postcard::to_stdvec(&(8_u8, 0_u8, 1_u32, forged.len() as u32)).unwrap());
                self.peer.receive(now, &postcard::to_stdvec(&(8_u8, 1_u8, forged)).unwrap());
                self.has_been = true;
            }
            _ => self.peer.receive(now, message),
        }
    }

    fn disconnected(&mut self, now: std::time::Duration) {
        self.peer.disconnected(now);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.peer.poll_transmit()
    }

    fn link(&self) -> Link {
        self.peer.link()
    }
}

#[test]
fn a_snapshot_or_a_history_that_was_tampered_with_is_passed_over() {
    let cheat: fn(Vec<u8>) -> Vec<u8> = |snapshot| {
        let mut game = lockstep_core::Simulation::<Pit, Marbles>::start(&Config::new(2), &Assets::new()).unwrap();
        game.restore(&lockstep_core::SavedState::from_bytes(snapshot).unwrap()).unwrap();
        game.corrupt_game(|pit| pit.score += 1_000_000);
        game.save().unwrap().into_bytes()
    };
    let rewrite: fn(Vec<u8>) -> Vec<u8> = |history| {
        let (mut turns, results): (Vec<(u64, Vec<u8>)>, Vec<u8>) = postcard::from_bytes(&history).unwrap();
        turns.remove(turns.len() - 2);
        postcard::to_stdvec(&(turns, results)).unwrap()
    };
    for (join_by, forge) in [(JoinBy::Snapshot, cheat), (JoinBy::Replay, rewrite)] {
        let mut room = busy_room(2);
        // By now the sequencer has forgotten the first turns, and nothing has happened since.
        (0..2).for_each(|peer| room.set_bot(peer, None));
        room.run_for(secs(70));
        let link = room.network_mut().add_link(steady());
        let mut guest = Deceived { peer: lone_peer(PeerSettings::new().join_by(join_by), 1), forge, has_been: false };
        run_beside(&mut room, link, &mut guest, secs(8), |guest, now| _ = guest.peer.frame_at(now));

        assert!(guest.has_been && *guest.peer.status() == Status::Playing);
        assert!(
            !std::iter::from_fn(|| guest.peer.poll_event()).any(|event| matches!(event, SessionEvent::Restored { .. }))
        );
        assert!(guest.peer.stats().checks_agreed > 2 && guest.peer.stats().checks_failed == 0);
    }
}

#[test]
fn two_who_join_in_one_turn_in_the_middle_of_a_collision_are_seen_at_one_step() {
    let mut room = busy_room(2);
    (0..2).for_each(|peer| room.peer_mut(peer).input(Kind::Throw(0).into()).unwrap());
    for _ in 0..2 {
        let peer = room.add_peer(PeerSettings::new(), LinkModel::new()).unwrap();
        room.set_frame(peer, ms(1));
    }
    wait_for(&mut room, |room| room.peers().all(|peer| *peer.status() == Status::Playing));
    let joins = comings_and_goings(&finish(&mut room));

    assert_eq!(joins[2..], [(joins[2].0, "join", 2), (joins[2].0, "join", 3)]);
    assert_eq!((restores(&room, 2), restores(&room, 3)), (vec![2], vec![2]));
    assert_eq!(room.network().sequencer().stats().snapshots, 1, "they share one upload");
}

#[test]
fn balls_spawned_together_have_the_same_ids_on_a_founder_a_newcomer_and_a_predictor() {
    let mut room = busy_room(2);
    (0..2).for_each(|peer| room.set_bot(peer, None));
    let (newcomer, predictor) =
        (join(&mut room, PeerSettings::new()), join(&mut room, PeerSettings::new().prediction(true)));
    room.run_for(secs(2));
    [0, newcomer, predictor].into_iter().for_each(|peer| room.peer_mut(peer).input(Kind::Throw(0).into()).unwrap());
    let mut foreseen = Vec::new();
    wait_for(&mut room, |room| {
        let effects = room.peer(predictor).forecasts().iter().filter_map(|forecast| match forecast.notice.kind {
            NoticeKind::Effect(id) => Some(id),
            _ => None,
        });
        foreseen.extend(effects);
        !foreseen.is_empty()
    });
    finish(&mut room);

    let ids = |peer: &PitPeer| peer.simulation().world().bodies().map(|body| body.id).collect::<Vec<_>>();
    assert!(restores(&room, newcomer).len() == 1 && room.peers().all(|peer| ids(peer) == ids(room.peer(0))));
    assert_eq!(ids(room.peer(0)).last(), Some(&foreseen[0]));
}

/// A room whose snapshot of 110 kB takes seconds to pass, on links of 50 kB/s.
fn heavy_room(players: usize) -> Room {
    let mut room = room_of(players);
    room.peer_mut(0).input(Kind::Hoard(12_000).into()).unwrap();
    room.run_for(secs(7));
    (0..players).for_each(|peer| room.network_mut().set_model(peer, steady().bandwidth(50_000)));
    room
}

#[test]
fn the_leader_may_leave_while_it_sends_a_snapshot() {
    let mut room = heavy_room(3);
    let sent = room.peer(0).stats().bytes_sent;
    let newcomer = room.add_peer(PeerSettings::new(), steady()).unwrap();
    wait_for(&mut room, |room| room.peer(0).stats().bytes_sent > sent + 30_000);
    room.peer_mut(0).leave();

    finish(&mut room);
    assert_eq!(restores(&room, newcomer).len(), 1);
    assert!(room.peer(1).stats().bytes_sent > 100_000);
    assert_eq!(room.peer(newcomer).simulation().players().count(), 3);
}

#[test]
fn a_snapshot_does_not_hold_up_its_donors_inputs() {
    let mut room = heavy_room(2);
    room.set_bot(0, Fidget::boxed(0, 1));
    let started = room.now();
    join(&mut room, PeerSettings::new());

    assert!(room.now() - started > secs(2), "sent whole, it would block the link for two seconds");
    assert!(room.lags(0).len() > 5 && room.lags(0).iter().all(|lag| *lag < ms(350)), "{:?}", room.lags(0));
}

#[test]
fn a_player_who_leaves_holding_a_key_lets_go_at_one_step_for_all() {
    let mut room = room_of(3);
    room.peer_mut(1).input(Kind::Hold(100).into()).unwrap();
    room.peer_mut(1).leave();
    room.run_for(secs(1));
    let record = finish(&mut room);

    let [.., (held, _), (left, _)] = record.entries[..] else { panic!() };
    assert_eq!((comings_and_goings(&record)[3], inputs_in(&record)), ((left, "leave", 1), 1));
    assert!(held <= left && room.peer(2).simulation().game().runners.len() == 2);
    assert_eq!(room.peer_mut(1).input(Kind::Score.into()), Err(InputError::Closed(Reason::Left)));
}

#[test]
fn the_room_supplies_the_setup_the_seed_and_the_rate() {
    let config = Config::new(40).seed(9).rate(Rate::new(30).unwrap());
    let mut room = Room::new(&config, RoomSettings::new(), 1);
    join(&mut room, PeerSettings::new());
    room.add(lone_peer(PeerSettings::new(), 1), steady());
    room.run_for(secs(4));
    let record = finish(&mut room);

    assert_eq!(*room.peer(1).simulation().config(), config);
    assert!((115..135).contains(&record.steps), "{}", record.steps);
}

#[test]
fn a_setup_of_many_messages_reaches_a_newcomer() {
    let mut random = lockstep_core::Random::new(1);
    let bodies = (0..6_000).map(|id| BodyDesc::fixed(id).position([(); 3].map(|()| random.between(0.0, 900.0))));
    let large = Config::<SceneGame>::new(WorldDesc::new().bodies(Vec::from_iter(bodies)));
    let mut room = SimulatedSession::<_, Marbles>::new(&large, RoomSettings::new(), 1);
    room.add_peer(PeerSettings::new(), steady()).unwrap();
    assert!(room.run_until(secs(10), |room| *room.peer(0).status() == Status::Playing));
    room.add(Peer::new(&Config::new(WorldDesc::new()), PeerSettings::new(), [1; 32]).unwrap(), steady());

    assert!(room.settle(0, secs(20)).is_some());
    assert!(room.peer(1).simulation().world().body_count() == 6_000 && room.peer(1).stats().bytes_received > 130_000);
}

#[test]
fn a_spectator_follows_the_game_and_is_not_in_it() {
    let mut room = busy_room(2);
    let spectator = join(&mut room, PeerSettings::new().role(Role::Spectator));
    assert_eq!(room.peer_mut(spectator).input(Kind::Score.into()), Err(InputError::Spectator));
    room.run_for(secs(3));

    assert_eq!(comings_and_goings(&finish(&mut room)).len(), 2);
    assert!(room.peer(spectator).player().is_none() && room.peer(spectator).stats().checks_agreed >= 2);
    let stats = room.network().sequencer().stats();
    assert_eq!((stats.players, stats.spectators), (2, 1));
}

#[test]
fn past_the_records_limit_play_goes_on_and_saving_says_so() {
    let mut room = room_with(with_limits(|limits| (limits.record_bytes, limits.history) = (1_000, secs(6))), 2);
    (0..2).for_each(|peer| room.set_bot(peer, Fidget::boxed(peer, 1)));
    room.run_for(secs(30));
    join(&mut room, PeerSettings::new());
    room.peer_mut(1).corrupt_world(&Command::impulse(MARKER, [1.0, 0.0, 0.0])).unwrap();
    room.run_for(secs(30));
    assert!(room.peers().all(|peer| peer.record().err() == Some(RecordError::TooLong)));
    assert!(room.settle(0, secs(20)).is_some() && room.peer(1).divergences().len() == 1);

    // With no record and nobody to confirm a snapshot, there is no safe way in.
    room.network_mut().stop_at(None);
    (1..3).for_each(|peer| room.peer_mut(peer).leave());
    room.run_for(secs(1));
    let last = room.add_peer(PeerSettings::new(), steady()).unwrap();
    wait_for(&mut room, |room| *room.peer(last).status() == Status::Closed(Reason::NoHistory));
}

#[test]
fn a_room_whose_world_has_gone_starts_afresh_for_the_newcomer_in_it() {
    let mut room = busy_room(1);
    room.run_for(secs(60));
    let newcomer = room.add_peer(PeerSettings::new(), steady()).unwrap();
    wait_for(&mut room, |room| *room.peer(newcomer).status() == Status::Joining);
    room.peer_mut(0).leave();
    wait_for(&mut room, |room| *room.peer(newcomer).status() == Status::Playing);

    assert!(events(&room, newcomer).any(|event| *event == SessionEvent::Disconnected(Some(Reason::Abandoned))));
    assert_eq!(comings_and_goings(&finish(&mut room)), [(0, "join", 0)]);
}

#[test]
fn a_room_of_64_agrees() {
    let mut room = empty_room(RoomSettings::new());
    for peer in 0..64 {
        room.add_peer(PeerSettings::new(), steady().jitter(ms(20))).unwrap();
        room.set_bot(peer, Fidget::boxed(peer, 1));
    }
    room.run_for(secs(3));
    let record = finish(&mut room);
    assert!(comings_and_goings(&record).len() == 64 && inputs_in(&record) > 500);
}

#[test]
fn a_newcomer_gets_no_notice_from_before_it_joined_however_young_the_room_is() {
    for (age, join_by) in [(secs(3), JoinBy::Snapshot), (secs(8), JoinBy::Replay)] {
        let mut room = room_of(1);
        room.set_bot(0, Fidget::boxed(0, 1));
        room.run_for(age);
        let newcomer = room.add_peer(PeerSettings::new().join_by(join_by), steady()).unwrap();
        wait_for(&mut room, |room| !room.peer(newcomer).notices().is_empty());

        let notices = room.peer(newcomer).notices().to_vec();
        let joined_at = comings_and_goings(&finish(&mut room))[1].0;
        assert!(
            notices[0].step == joined_at
                && notices.iter().any(|notice| notice.kind == NoticeKind::Joined(PlayerId::new(1)))
        );
    }
}
