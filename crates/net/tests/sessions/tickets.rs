//! What a sequencer makes of a verified subject. The relay's tests have the tickets themselves.

use lockstep_core::*;
use lockstep_net::*;
use lockstep_physics_api::testing::Marbles;

use crate::contest::*;
use crate::pit::replay;
use crate::room::{ms, secs};

const EXPIRED: Status = Status::Closed(Reason::Ticket(TicketFault::Expired));

fn expired(subject: &str) -> Caller {
    holder(subject).expired_for(secs(60))
}

#[test]
fn a_subject_gets_its_seat_back_from_another_device_also_after_a_restart() {
    let mut venue = Venue::<Contest>::new(100);
    let [phone, _] = ["ann", "bo"].map(|name| venue.arrive(holder(name)));
    venue.play_for(&[phone], 3);
    let laptop = venue.arrive(holder("ann"));
    assert_eq!(venue.status(phone), Status::Closed(Reason::Replaced));
    venue.play_for(&[laptop], 3);

    venue.kill(laptop);
    venue.network.restart_sequencer(ms(100));
    venue.run_for(secs(4));
    let tablet = venue.arrive(holder("ann"));
    venue.play_for(&[tablet], 3);
    assert_eq!(venue.peer(tablet).player(), Some(PlayerId::FIRST));
    assert_eq!(Vec::from_iter(venue.peer(1).simulation().game().points.values()), [&9]);
}

#[test]
fn a_seated_player_outlasts_the_tickets_expiry_through_a_cut_and_a_restart() {
    let mut venue = Venue::<Contest>::new(100);
    let players = ["ann", "bo"].map(|name| venue.arrive(holder(name)));
    venue.network.set_caller(0, expired("ann"));
    venue.network.set_caller(1, expired("bo"));
    venue.network.cut(0, secs(1));
    venue.play_for(&players, 4);
    venue.network.restart_sequencer(ms(100));
    venue.play_for(&players, 5);

    assert_eq!(players.map(|machine| venue.status(machine)), [const { Status::Playing }; 2]);
    assert_eq!(Vec::from_iter(venue.peer(1).simulation().game().points.values()), [&9, &9]);
}

#[test]
fn an_expired_ticket_takes_no_seat_creates_no_room_and_moves_to_no_other_device() {
    let mut venue = Venue::<Contest>::new(100);
    let creator = venue.arrive(expired("ann"));
    let mut solo = Solo::<Contest, Marbles>::new(&venue.config).unwrap();
    solo.advance(60);
    let sharer = Peer::resume(Suspended::from_record(solo.closed_record(), None), PeerSettings::new(), [6; 32]);
    let sharer = venue.add_peer(sharer.unwrap(), expired("ann"));
    venue.run_for(secs(3));
    assert_eq!(venue.network.sequencer().frontier(), None);

    let seated = venue.arrive(holder("ann"));
    let (newcomer, thief) = (venue.arrive(expired("bo")), venue.arrive(expired("ann")));
    let watcher = venue.arrive_with(PeerSettings::new().role(Role::Spectator), expired("ann"));
    assert_eq!([creator, sharer, newcomer, thief, watcher].map(|machine| venue.status(machine)), [EXPIRED; 5]);
    assert_eq!(venue.status(seated), Status::Playing);

    venue.network.set_caller(seated, holder("ann").expired_for(secs(25 * 60 * 60)));
    venue.network.restart_sequencer(ms(100));
    venue.run_for(secs(3));
    assert_eq!(venue.status(seated), EXPIRED);
}

#[test]
fn an_expired_ticket_takes_no_room_from_those_who_play_in_it() {
    for needs_authority in [false, true] {
        let mut elsewhere = Venue::<Contest>::with(100, RoomSettings::new(), 2);
        elsewhere.arrive(holder("eve"));
        elsewhere.run_for(secs(30));
        let mut venue = Venue::<Contest>::new(100);
        venue.arrive(holder("ann"));
        venue.add_authority();
        let longer_game = Peer::resume(elsewhere.peer(0).suspend(), PeerSettings::new(), [9; 32]).unwrap();
        let intruder = venue.add_peer(longer_game, expired("eve").needs_authority(needs_authority));
        venue.run_for(secs(5));

        assert_eq!(venue.status(intruder), if needs_authority { Status::Connecting } else { EXPIRED });
        assert!(venue.events(0).iter().all(|event| !matches!(event, SessionEvent::Disconnected(_))));
    }
}

#[test]
fn one_ticket_has_only_four_connections_in_a_room_and_keeps_its_seat() {
    let mut venue = Venue::<Contest>::new(100);
    let seated = venue.arrive(holder("eve"));
    for _ in 0..8 {
        venue.arrive_with(PeerSettings::new().role(Role::Spectator), holder("eve"));
    }
    assert_eq!((venue.network.sequencer().stats().connections, venue.status(seated)), (4, Status::Playing));
}

#[test]
fn a_seats_secret_is_of_no_use_to_another_subject() {
    let mut venue = Venue::<Contest>::new(100);
    let [ann, bo] = ["ann", "bo"].map(|name| {
        let machine = venue.add_peer(Peer::new(&venue.config, PeerSettings::new(), [5; 32]).unwrap(), holder(name));
        venue.run_for(secs(1));
        machine
    });
    assert_eq!((venue.status(ann), venue.peer(bo).player()), (Status::Playing, Some(PlayerId::new(1))));
}

#[test]
fn a_spectators_ticket_takes_no_seat_and_any_ticket_stands_for_the_password() {
    let mut venue = Venue::<Contest>::with(100, RoomSettings::new().password("sesame"), 1);
    let (player, watcher) = (venue.arrive(holder("ann")), Caller::verified("bo", TicketRole::Spectator));
    let intruder = venue.arrive(watcher.clone());
    let watcher = venue.arrive_with(PeerSettings::new().role(Role::Spectator), watcher);

    assert_eq!([player, watcher].map(|machine| venue.status(machine)), [const { Status::Playing }; 2]);
    assert_eq!(venue.status(intruder), Status::Closed(Reason::Ticket(TicketFault::Role)));
}

#[test]
fn rules_that_ask_are_told_each_subject_and_others_have_none_in_their_record() {
    let mut venue = Venue::<ContestGame<true>>::new(100);
    for caller in [holder("ann"), Caller::anonymous(), holder("cy")] {
        venue.arrive(caller);
    }
    let record = venue.peer(0).closed_record().unwrap();
    let told =
        venue.peer(2).simulation().game().subjects.iter().map(|(player, subject)| (player.get(), subject.as_str()));
    assert_eq!(Vec::from_iter(told), [(0, "ann"), (2, "cy")]);
    assert_eq!(Some(&replay::<_, Marbles>(&record).1), record.checks.last());

    // A suspended game and a bare record both keep them.
    let suspended = Suspended::from_bytes(&Suspended::from_record(record, None).to_bytes().unwrap()).unwrap();
    let mut elsewhere = Venue::<ContestGame<true>>::new(100);
    elsewhere.add_peer(Peer::resume(suspended, PeerSettings::new(), [1; 32]).unwrap(), Caller::anonymous());
    elsewhere.run_for(secs(1));
    let replayer = elsewhere.arrive(holder("di"));
    assert_eq!(Vec::from_iter(elsewhere.peer(replayer).simulation().game().subjects.values()), ["ann", "cy", "di"]);

    let mut deaf = Venue::<Contest>::new(100);
    deaf.add_authority();
    let player = deaf.arrive(holder("ann"));
    assert_eq!(deaf.peer(player).record().unwrap().entries.len(), 1);
}
