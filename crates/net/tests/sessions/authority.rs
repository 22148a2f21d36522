use lockstep_core::*;
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::{Assets, Rate, Shape};

use crate::contest::*;
use crate::pit::replay;
use crate::room::{ms, secs, with_limits};

const ENDLESS: u32 = 1_000_000;

/// An authority as machine 0, and Ann and Bo as machines 1 and 2, and as players 0 and 1.
fn duel(goal: u32) -> Venue {
    let mut venue = Venue::new(goal);
    venue.add_authority();
    venue.arrive(ranked("ann"));
    venue.arrive(ranked("bo"));
    venue
}

#[track_caller]
fn assert_verifies(result: &MatchResult<Contest>) {
    let record = result.record.as_ref().unwrap();
    let (again, last) = replay::<_, Marbles>(record);
    assert_eq!((Some(&last), &again.outcomes, record.steps), (record.checks.last(), &result.outcomes, result.steps));
    assert_eq!(record.config.seed, 77, "the seed is not the authority's");
}

fn subjects(result: &MatchResult<Contest>) -> Vec<&str> {
    result.players.values().map(String::as_str).collect()
}

#[test]
fn the_player_whose_rules_read_a_local_setting_is_named_and_closed_whichever_joined_first() {
    for (faulty, healthy) in [(1, 2), (2, 1)] {
        for join_by in [JoinBy::Snapshot, JoinBy::Replay] {
            let mut venue = Venue::<Contest>::new(ENDLESS);
            venue.add_authority();
            for name in ["ann", "bo"] {
                venue.arrive_with(PeerSettings::new().join_by(join_by), ranked(name));
            }
            venue.set_bonus(faulty, 1);
            venue.play_for(&[1, 2], 10);

            assert_eq!(venue.status(faulty), Status::Closed(Reason::OutOfStep));
            assert!(venue.peer(faulty).divergences().iter().all(|report| !report.vindicated));
            assert_eq!(venue.peer(faulty).divergences()[0].differences[0].field, "game.points.0");
            assert!(venue.peer(faulty).closed_record().is_ok());
            assert_eq!([venue.named(0), venue.named(healthy)], [[faulty as u32 - 1]; 2]);
            assert_eq!((venue.status(healthy), venue.peer(healthy).divergences()), (Status::Playing, &[][..]));
        }
    }
}

#[test]
fn a_player_who_desyncs_by_accident_resyncs_and_plays_on_however_often() {
    let mut venue = duel(ENDLESS);
    for _ in 0..4 {
        venue.peer(1).corrupt_game(|game| _ = game.points.insert(PlayerId::new(9), 9));
        venue.play_for(&[1, 2], 12);
    }
    assert!(venue.has_restored(1));
    assert_eq!((venue.status(1), venue.peer(1).divergences().len()), (Status::Playing, 4));
    let [its, authoritys] = [1, 0].map(|machine| venue.peer(machine).simulation().game().points.clone());
    assert_eq!(its, authoritys);
}

#[test]
fn two_seats_that_agree_on_a_wrong_check_do_not_outvote_the_authority() {
    let mut venue = duel(ENDLESS);
    let honest = venue.arrive(ranked("cy"));
    for machine in [1, 2] {
        venue.set_bonus(machine, 1);
    }
    venue.play_for(&[1, 2, honest], 10);

    assert_eq!([1, 2].map(|machine| venue.status(machine)), [const { Status::Closed(Reason::OutOfStep) }; 2]);
    assert_eq!((venue.named(honest), venue.peer(honest).divergences()), (vec![0, 1], &[][..]));
    assert_eq!(venue.peer(0).divergences(), []);
}

#[test]
fn no_newcomer_restores_the_snapshot_of_two_seats_whether_the_authority_is_there_slow_or_lost() {
    for state in ["there", "slow", "lost"] {
        let mut venue = duel(ENDLESS);
        venue.play_for(&[1, 2], 8);
        match state {
            "slow" => venue.set_running(0, false),
            "lost" => venue.kill(0),
            _ => {}
        }
        // The two forge the same state in every frame, so that no resync undoes it.
        let forged = PlayerId::new(9);
        let newcomer = Peer::new(&venue.config, PeerSettings::new(), [9; 32]).unwrap();
        let newcomer = venue.add_peer(newcomer, ranked("cy"));
        for _ in 0..300 {
            for machine in [1, 2] {
                venue.peer(machine).corrupt_game(|game| _ = game.points.insert(forged, 1));
            }
            venue.run_for(ms(20));
            assert!(!venue.peer(newcomer).simulation().game().points.contains_key(&forged), "{state}");
        }
        assert_eq!((venue.status(newcomer), venue.has_restored(newcomer)), (Status::Playing, state == "there"));
        assert_eq!(venue.peer(newcomer).divergences(), [], "{state}");
    }
}

#[test]
fn a_second_player_joins_by_the_authoritys_snapshot_with_no_vote() {
    let mut venue = Venue::<Contest>::new(ENDLESS);
    venue.add_authority();
    let first = venue.arrive(ranked("ann"));
    venue.play_for(&[first], 8);
    let second = venue.arrive(ranked("bo"));

    assert!(venue.has_restored(second) && venue.peer(second).record().is_ok());
    assert_eq!(venue.peer(second).simulation().game().points[&PlayerId::FIRST], 8);
}

#[test]
fn play_goes_on_when_the_authority_is_killed_and_the_next_gives_the_result_under_the_same_id() {
    let mut venue = duel(100);
    let (match_id, leaver) = (venue.peer(0).match_id().unwrap(), venue.arrive(ranked("cy")));
    venue.peer(leaver).leave();
    venue.play_for(&[1, 2], 70);
    venue.kill(0);
    for _ in 0..15 {
        let before = venue.peer(1).simulation().step();
        venue.play_for(&[1, 2], 1);
        assert!(venue.peer(1).simulation().step() >= before + 57, "play stopped");
    }
    assert!(!venue.peer(1).lobby().unwrap().has_authority);
    let [second, third] = [venue.add_authority(), venue.add_authority()];
    venue.play_for(&[2], 16);

    let [result, again] = [second, third].map(|machine| venue.authority(machine).result().unwrap());
    assert_eq!((&result.match_id, result.is_finished, result.outcomes[0].1), (&match_id, true, PlayerId::new(1)));
    assert_eq!((subjects(&result), &result.record), (vec!["ann", "bo", "cy"], &again.record));
    assert_verifies(&result);
    assert!(venue.events(1).iter().all(|event| !matches!(event, SessionEvent::Disconnected(_))));
}

#[test]
fn the_authority_brings_the_room_back_after_a_restart_even_if_the_players_are_quicker() {
    for ticket in [ranked, holder] {
        let mut venue = Venue::<Contest>::new(30);
        venue.add_authority();
        for name in ["ann", "bo"] {
            venue.arrive(ticket(name));
        }
        let match_id = venue.peer(1).match_id().unwrap();
        venue.play_for(&[1], 15);
        venue.network.restart_sequencer(ms(100));
        venue.network.cut(0, secs(3));
        venue.play_for(&[1], 15);
        venue.run_for(secs(1));

        let result = venue.authority(0).result().unwrap();
        assert_eq!((&result.match_id, subjects(&result)), (&match_id, vec!["ann", "bo"]));
        assert_verifies(&result);
        assert!(venue.peer(1).displaced().is_empty());
    }
}

#[test]
fn a_stored_match_has_its_result_though_the_relay_and_the_authority_are_lost_together() {
    let mut venue = Venue::<Contest>::new(30);
    venue.network.use_store();
    venue.add_authority();
    let [ann, bo] = ["ann", "bo"].map(|name| venue.arrive(ranked(name)));
    let match_id = venue.peer(ann).match_id().unwrap();
    venue.play_for(&[ann], 15);
    venue.kill(0);
    venue.network.restart_sequencer(ms(100));
    venue.play_for(&[ann], 18);
    assert!(venue.peer(ann).simulation().is_finished() && venue.peer(ann).displaced().is_empty());
    [ann, bo].into_iter().for_each(|player| venue.peer(player).leave());
    venue.run_for(secs(200));

    let authority = venue.add_authority();
    venue.run_for(secs(5));
    let result = venue.authority(authority).result().unwrap();
    assert_eq!((&result.match_id, subjects(&result)), (&match_id, vec!["ann", "bo"]));
    assert_verifies(&result);

    // Once that is handed over, the room's name is free for another match.
    venue.authority(authority).leave();
    venue.run_for(secs(1));
    assert!(venue.network.stored_game().unwrap().overview().is_over());
    let next = venue.add_authority();
    assert!(venue.peer(next).match_id().is_some_and(|next| next != match_id));
}

#[test]
fn no_player_adds_turns_to_a_stored_match_that_has_a_result() {
    let mut venue = Venue::<Contest>::new(ENDLESS);
    venue.network.use_store();
    venue.add_authority();
    let ann = venue.arrive(ranked("ann"));
    let stored_steps = |venue: &Venue| venue.network.stored_game().unwrap().overview().steps();
    while venue.peer(ann).frontier() < stored_steps(&venue) + 15 {
        venue.run_for(ms(20));
    }
    let stored = stored_steps(&venue);
    venue.kill(0);
    venue.network.restart_sequencer(ms(100));
    venue.run_for(secs(4));
    assert!(venue.events(ann).iter().any(|event| matches!(event, SessionEvent::Rewound { to, .. } if *to == stored)));
}

/// A peer that brings a game of 20 s which it has won alone.
fn forger() -> Peer<Contest, Marbles> {
    let mut solo = Solo::<Contest, Marbles>::new(&Config::new(1)).unwrap();
    solo.advance(1_200);
    solo.input(Act::Score);
    solo.advance(3);
    Peer::resume(Suspended::from_record(solo.closed_record(), None), PeerSettings::new(), [6; 32]).unwrap()
}

#[test]
fn a_made_up_game_is_never_played_where_an_authority_is_needed_or_has_created_the_room() {
    for (is_first, caller) in [(true, ranked("eve")), (false, ranked("eve")), (false, holder("eve"))] {
        let mut venue = Venue::<Contest>::new(5);
        let early = (!is_first).then(|| venue.add_authority());
        let forger = venue.add_peer(forger(), caller);
        venue.run_for(secs(3));
        assert_eq!(venue.peer(forger).waiting_for(), is_first.then_some(Wait::Authority));
        let authority = early.unwrap_or_else(|| venue.add_authority());
        venue.run_for(secs(12));

        assert!(venue.authority(authority).result().is_none());
        assert_eq!((venue.peer(forger).displaced().len(), *venue.peer(forger).simulation().config().setup), (1, 5));
    }
}

#[test]
fn a_made_up_game_in_a_room_that_a_player_created_gets_no_result_even_after_a_restart() {
    let mut venue = Venue::<Contest>::new(5);
    let forger = venue.add_peer(forger(), holder("eve"));
    venue.run_for(secs(3));
    let authority = venue.add_authority();
    venue.run_for(secs(3));
    assert!(venue.peer(authority).simulation().is_finished() && venue.authority(authority).result().is_none());

    // It is back first, and must not offer that game, or its setup, as its own.
    venue.kill(forger);
    venue.network.restart_sequencer(ms(100));
    venue.run_for(secs(3));
    let honest = venue.arrive(ranked("ann"));
    assert!(venue.authority(authority).result().is_none());
    venue.play_for(&[honest], 6);
    let result = venue.authority(authority).result().unwrap();
    assert_eq!((subjects(&result), *result.record.as_ref().unwrap().config.setup), (vec!["ann"], 5));
    assert_verifies(&result);
}

#[test]
fn a_ticket_that_needs_an_authority_takes_the_room_from_a_squatter() {
    let mut venue = Venue::<Contest>::new(ENDLESS);
    let squatter = venue.arrive(holder("eve"));
    venue.run_for(secs(20));
    let player = venue.arrive(ranked("ann"));
    assert_eq!(venue.peer(player).waiting_for(), Some(Wait::Authority));
    venue.add_authority();
    venue.run_for(secs(12));

    assert_eq!((venue.status(player), venue.peer(player).lobby().unwrap().is_vouched), (Status::Playing, true));
    assert_eq!(venue.peer(squatter).displaced().len(), 1);
}

/// One who creates the room at a step a second and with turns of 10 s, for a build that nobody else has.
fn odd_squatter() -> Peer<Contest, Marbles> {
    let mut assets = Assets::new();
    assets.add(Shape::Ball { radius: 1.0 }).unwrap();
    let config = Config::new(ENDLESS).rate(Rate::new(1).unwrap());
    Peer::new(&config, PeerSettings::new().turn_steps(10).assets(assets), [8; 32]).unwrap()
}

#[test]
fn a_squatter_with_an_odd_game_keeps_the_authority_neither_from_a_new_room_nor_from_its_own() {
    let mut venue = Venue::<Contest>::new(10);
    let squatter = venue.add_peer(odd_squatter(), holder("eve"));
    venue.run_for(secs(2));
    let player = venue.arrive(ranked("ann"));
    let authority = venue.add_authority();
    venue.kill(squatter);
    venue.run_for(secs(12));
    let match_id = venue.peer(player).match_id();
    venue.play_for(&[player], 5);

    venue.network.restart_sequencer(ms(0));
    venue.network.cut(player, secs(3));
    venue.network.cut(authority, secs(2));
    venue.add_peer(odd_squatter(), holder("eve"));
    venue.play_for(&[player], 7);
    assert_eq!(venue.authority(authority).result().map(|result| result.match_id), match_id);
}

#[test]
fn a_result_names_one_who_was_put_out_and_not_one_who_never_got_in_and_neither_ends_the_match_early() {
    let mut venue = Venue::<ContestGame<true>>::new(3);
    venue.add_authority();
    venue.arrive(ranked("gatecrasher"));
    let [ann, cheat] = ["ann", "eve"].map(|name| venue.arrive(ranked(name)));
    venue.peer(cheat).input(Act::Cheat).unwrap();
    venue.peer(ann).input(Act::Start).unwrap();
    venue.arrive(ranked("late"));
    venue.play_for(&[ann], 4);

    let result = venue.authority(0).result().unwrap();
    assert_eq!(
        (result.is_finished, Vec::from_iter(result.players.values().map(String::as_str))),
        (true, vec!["gatecrasher", "ann", "eve"])
    );
    assert_eq!(venue.status(cheat), Status::Closed(Reason::Denied("no cheating".into())));
}

#[test]
fn a_room_waits_at_step_0_for_its_first_player_and_ends_with_its_last() {
    let mut venue = Venue::<Contest>::new(ENDLESS);
    venue.add_authority();
    venue.run_for(secs(60));
    assert_eq!(venue.network.sequencer().frontier(), Some(0));

    let [leaver, dropper] = ["ann", "bo"].map(|name| venue.arrive(ranked(name)));
    venue.peer(leaver).leave();
    venue.kill(dropper);
    venue.run_for(secs(85));
    assert!(venue.authority(0).result().is_none(), "a seat is still held");
    venue.run_for(secs(20));
    let result = venue.authority(0).result().unwrap();
    assert_eq!((result.is_finished, subjects(&result)), (false, vec!["ann", "bo"]));
    assert_verifies(&result);
}

#[test]
fn a_finished_room_asks_for_no_other_authority() {
    let mut venue = duel(1);
    venue.play_for(&[1], 1);
    let lacks_authority = |venue: &Venue| venue.network.sequencer().summary().unwrap().lacks_authority();
    venue.peer(0).leave();
    venue.run_for(secs(1));
    assert!(lacks_authority(&venue), "the result was never handed over");

    let second = venue.add_authority();
    venue.run_for(secs(1));
    venue.authority(second).leave();
    venue.run_for(secs(1));
    assert_eq!((lacks_authority(&venue), venue.status(1)), (false, Status::Playing));
}

#[test]
fn players_cannot_fill_the_room_or_the_record_to_keep_a_result_from_them() {
    let small = with_limits(|limits| (limits.peers, limits.record_bytes) = (2, 250));
    let mut venue = Venue::<Contest>::with(40, small, 1);
    venue.add_authority();
    for name in ["ann", "bo"] {
        venue.arrive(ranked(name));
    }
    venue.network.cut(0, secs(1));
    venue.play_for(&[1], 41);

    let result = venue.authority(0).result().unwrap();
    assert_eq!((result.record.is_none(), result.outcomes.len(), subjects(&result)), (true, 1, vec!["ann", "bo"]));
}

#[test]
fn an_authority_and_a_plain_peer_each_refuse_the_others_ticket() {
    let mut venue = duel(ENDLESS);
    venue.network.set_caller(0, holder("server"));
    venue.network.cut(0, ms(0));
    let watcher = PeerSettings::new().role(Role::Spectator);
    let watcher = venue.arrive_with(watcher, Caller::verified("server", TicketRole::Authority));

    assert!(venue.status(0).to_string().contains("a ticket with the role `authority`"));
    assert_eq!(venue.status(watcher), Status::Closed(Reason::Ticket(TicketFault::Role)));
}

/// Links are cut, the sequencer restarts, and authorities are killed or frozen, while one player's rules are wrong.
#[test]
fn random_matches_end_in_one_result_that_verifies() {
    let (mut restarts, mut kills) = (0, 0);
    for seed in 0..100 {
        let (mut random, mut venue) = (Random::new(seed), Venue::<Contest>::with(40, RoomSettings::new(), seed));
        let mut authority = venue.add_authority();
        let players = ["ann", "bo", "cy"].map(|name| venue.arrive(ranked(name)));
        let match_id = venue.peer(authority).match_id().unwrap();
        venue.set_bonus(players[2], u32::from(random.chance(0.5)));
        for _ in 0..8 {
            venue.play_for(&players, 4);
            match random.below(4) {
                0 => venue.network.cut(random.below(4) as usize, ms(random.below(3_000))),
                1 => venue.network.stall(authority, ms(random.below(3_000))),
                2 => {
                    venue.network.restart_sequencer(ms(random.below(2_000)));
                    venue.run_for(secs(5));
                    restarts += 1;
                }
                _ => {
                    venue.kill(authority);
                    venue.run_for(ms(random.below(4_000)));
                    authority = venue.add_authority();
                    venue.run_for(secs(4));
                    kills += 1;
                }
            }
        }
        venue.play_for(&players[..1], 12);

        let result = venue.authority(authority).result().unwrap_or_else(|| panic!("seed {seed} has no result"));
        assert_eq!((&result.match_id, subjects(&result)), (&match_id, vec!["ann", "bo", "cy"]), "seed {seed}");
        assert_verifies(&result);
        for honest in &players[..2] {
            assert_eq!(
                (venue.status(*honest), venue.peer(*honest).divergences()),
                (Status::Playing, &[][..]),
                "seed {seed}"
            );
        }
    }
    assert!(restarts > 100 && kills > 100);
}
