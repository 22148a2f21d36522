use std::net::{IpAddr, Ipv4Addr};

use lockstep_core::*;
use lockstep_net::*;

use crate::contest::*;
use crate::room::{ms, secs, with_limits};

const SECOND: Member = Member::Player(PlayerId::new(1));
const KICKED: Status = Status::Closed(Reason::Kicked);

fn from(last_byte: u8) -> Caller {
    Caller::anonymous().address(IpAddr::V4(Ipv4Addr::new(198, 51, 100, last_byte)))
}

fn watching() -> PeerSettings {
    PeerSettings::new().role(Role::Spectator)
}

fn venue_of(callers: impl IntoIterator<Item = Caller>) -> Venue {
    let mut venue = Venue::new(1_000);
    callers.into_iter().for_each(|caller| _ = venue.arrive(caller));
    venue
}

fn chat_of(venue: &mut Venue, machine: usize) -> Vec<(Member, Option<String>, String)> {
    let messages = std::iter::from_fn(|| venue.peer(machine).poll_chat());
    messages.map(|message| (message.from, message.nickname, message.text)).collect()
}

#[test]
fn the_longest_seated_player_owns_the_room_and_only_the_owner_moderates() {
    let mut venue = venue_of([from(1), from(2), from(3)]);
    assert_eq!(venue.peer(1).kick(Member::Player(PlayerId::FIRST)), Err(LobbyError::NotAllowed));
    venue.peer(0).leave();
    venue.run_for(secs(1));

    let lobbies = [1, 2].map(|machine| venue.peer(machine).lobby().map(|lobby| (lobby.owner, lobby.may_moderate)));
    assert_eq!(lobbies, [true, false].map(|may| Some((Some(PlayerId::new(1)), may))));
}

#[test]
fn a_kicked_subject_stays_out_on_any_device_and_as_a_spectator() {
    let mut venue = venue_of([holder("ann"), holder("bo")]);
    let watching_too = venue.arrive_with(watching(), holder("bo"));
    venue.peer(0).kick(SECOND).unwrap();
    venue.run_for(secs(1));
    let again = [venue.arrive(holder("bo")), venue.arrive_with(watching(), holder("bo"))];
    let other = venue.arrive(holder("cy"));

    assert_eq!([1, watching_too, again[0], again[1]].map(|machine| venue.status(machine)), [KICKED; 4]);
    assert_eq!((venue.status(other), venue.peer(0).simulation().players().count()), (Status::Playing, 2));
}

#[test]
fn a_kick_with_no_ticket_keeps_out_newcomers_from_that_address_and_spares_those_who_have_seats() {
    let mut venue = venue_of([from(1), from(2), from(2)]);
    venue.network.cut(1, secs(15));
    venue.network.cut(2, secs(15));
    venue.run_for(secs(12));
    venue.peer(0).kick(SECOND).unwrap();
    venue.run_for(secs(5));
    let [new_secret, elsewhere] = [from(2), from(3)].map(|caller| venue.arrive(caller));

    assert_eq!([1, new_secret].map(|machine| venue.status(machine)), [KICKED; 2]);
    assert_eq!([2, elsewhere].map(|machine| venue.status(machine)), [const { Status::Playing }; 2]);
}

#[test]
fn an_owner_who_kicks_their_own_bot_can_add_another() {
    let mut venue = venue_of([from(1), from(1)]);
    venue.peer(0).kick(SECOND).unwrap();
    let another = venue.arrive(from(1));
    assert_eq!((venue.status(1), venue.status(another)), (KICKED, Status::Playing));
}

#[test]
fn a_locked_room_takes_back_its_players_and_admins_and_stays_locked_after_a_restart() {
    let mut venue = venue_of([holder("ann"), holder("bo")]);
    venue.peer(0).set_locked(true).unwrap();
    venue.network.cut(1, secs(1));
    venue.run_for(secs(3));
    venue.network.restart_sequencer(ms(100));
    venue.run_for(secs(3));
    let outsiders = [venue.arrive(holder("cy")), venue.arrive_with(watching(), holder("di"))];
    let admin = venue.arrive_with(watching(), Caller::verified("root", TicketRole::Admin));
    assert_eq!(outsiders.map(|machine| venue.status(machine)), [const { Status::Closed(Reason::Locked) }; 2]);
    assert_eq!([1, admin].map(|machine| venue.status(machine)), [const { Status::Playing }; 2]);

    venue.peer(admin).set_locked(false).unwrap();
    venue.peer(admin).kick(Member::Player(PlayerId::FIRST)).unwrap();
    venue.run_for(secs(1));
    let newcomer = venue.arrive(holder("cy"));
    assert_eq!((venue.status(0), venue.status(newcomer)), (KICKED, Status::Playing));
}

#[test]
fn an_owner_cannot_kick_an_admin_and_a_refereed_match_has_no_owner() {
    let mut venue = venue_of([holder("ann"), Caller::verified("root", TicketRole::Admin)]);
    venue.peer(0).kick(SECOND).unwrap();
    venue.run_for(secs(1));
    assert_eq!(venue.status(1), Status::Playing);

    let mut refereed = Venue::<Contest>::new(10);
    refereed.add_authority();
    let player = refereed.arrive(ranked("ann"));
    assert_eq!(refereed.peer(player).kick(SECOND), Err(LobbyError::NotAllowed));
}

#[test]
fn a_room_is_unlisted_until_its_owner_asks_and_its_listing_sets_its_seats() {
    let listing = Listing::new(2).with("map", "hill").unwrap();
    let listed = |venue: &Venue| venue.network.sequencer().summary().unwrap().listing().cloned();
    let mut private = venue_of([from(1)]);
    private.arrive_with(PeerSettings::new().listing(listing.clone()), from(2));
    assert_eq!(listed(&private), None);

    let mut venue = venue_of([]);
    venue.arrive_with(PeerSettings::new().listing(listing.clone()), from(1));
    let [second, third] = [2, 3].map(|address| venue.arrive(from(address)));
    assert_eq!(venue.status(third), Status::Closed(Reason::RoomFull));
    venue.peer(0).leave();
    venue.run_for(secs(1));
    venue.network.restart_sequencer(ms(100));
    venue.run_for(secs(3));
    assert_eq!(listed(&venue), Some(listing));

    venue.peer(second).set_listing(None).unwrap();
    venue.run_for(secs(1));
    assert_eq!(listed(&venue), None);
    assert_eq!(Listing::new(2).with("title", &"x".repeat(508)), Err(LobbyError::MetadataTooLarge));
}

#[test]
fn what_an_owner_chose_outweighs_the_relays_own_listing_after_a_restart() {
    let (relays, owners) = (Listing::new(4), Listing::new(3).with("map", "hill").unwrap());
    let mut venue = Venue::<Contest>::with(1_000, RoomSettings::new().listed(relays), 1);
    venue.arrive_with(PeerSettings::new().listing(owners.clone()), from(1));
    venue.arrive(from(2));
    assert_eq!(venue.peer(1).lobby().unwrap().listing, Some(owners));

    venue.peer(0).set_locked(true).unwrap();
    venue.peer(0).set_listing(None).unwrap();
    venue.run_for(secs(1));
    venue.network.restart_sequencer(ms(100));
    venue.run_for(secs(3));
    let lobby = venue.peer(1).lobby().unwrap();
    assert_eq!((lobby.is_locked, lobby.listing), (true, None));
}

#[test]
fn a_stranger_cannot_put_a_longer_game_in_the_place_of_a_listed_one() {
    for is_listed in [false, true] {
        let mut elsewhere = Venue::<Contest>::with(1_000, RoomSettings::new(), 2);
        elsewhere.arrive(from(9));
        elsewhere.run_for(secs(30));
        let mut venue = venue_of([from(1)]);
        venue.peer(0).set_listing(is_listed.then(|| Listing::new(4))).unwrap();
        venue.run_for(secs(1));
        venue.add_peer(Peer::resume(elsewhere.peer(0).suspend(), PeerSettings::new(), [9; 32]).unwrap(), from(9));
        venue.run_for(secs(5));
        assert_eq!(venue.peer(0).displaced().is_empty(), is_listed);
    }
}

#[test]
fn rules_turn_a_join_away_with_their_cause_however_the_newcomer_gets_the_world() {
    for age in [0, 20] {
        let mut venue = venue_of([from(1), from(2)]);
        venue.peer(0).input(Act::Start).unwrap();
        venue.run_for(secs(age) + ms(500));
        assert!(!venue.network.sequencer().summary().unwrap().takes_joins);
        let late = venue.arrive(from(3));
        let watcher = venue.arrive_with(watching(), from(4));

        assert_eq!(venue.status(late).to_string(), "closed: turned away: the race has started");
        assert_eq!((venue.has_restored(late), venue.status(watcher)), (age > 0, Status::Playing));
        let game = venue.peer(0).simulation();
        assert_eq!((game.players().count(), game.turned_away().count()), (2, 0));
        assert_eq!((venue.network.sequencer().stats().players, venue.peer(1).divergences()), (2, &[][..]));
    }
}

#[test]
fn an_authority_frees_the_seat_of_one_who_is_turned_away_and_will_not_go() {
    let mut venue = Venue::<ContestGame<true>>::new(1_000);
    venue.add_authority();
    venue.arrive(ranked("ann"));
    let mut stubborn = Peer::new(&venue.config, PeerSettings::new(), [3; 32]).unwrap();
    stubborn.set_stepping(false);
    let stubborn = venue.add_peer(stubborn, ranked("gatecrasher"));
    venue.run_for(secs(2));

    assert_eq!(venue.status(stubborn), Status::Closed(Reason::Denied("you are not invited".into())));
    assert_eq!(venue.network.sequencer().summary().unwrap().seats_taken, 1);
}

#[test]
fn a_full_room_gives_up_the_seats_of_one_who_took_them_and_hung_up_and_not_that_of_one_who_played() {
    let mut venue = Venue::<Contest>::with(1_000, RoomSettings::new().seats(4), 1);
    let [_, dropped] = [1, 2].map(|address| venue.arrive(from(address)));
    venue.run_for(secs(10));
    venue.network.cut(dropped, secs(60));
    for _ in 0..6 {
        let hoarder = venue.arrive(from(66));
        venue.peer(hoarder).suspend();
    }
    // Looking in now and then earns it nothing.
    venue.run_for(secs(11));
    for hoarder in [6, 7] {
        let again = Peer::resume(venue.peer(hoarder).to_suspended(), PeerSettings::new(), [0; 32]).unwrap();
        let again = venue.add_peer(again, from(66));
        venue.run_for(secs(1));
        venue.peer(again).suspend();
    }
    let newcomers = [3, 4, 5].map(|address| venue.arrive(from(address)));
    venue.run_for(secs(50));

    let full = Status::Closed(Reason::RoomFull);
    assert_eq!(newcomers.map(|machine| venue.status(machine)), [Status::Playing, Status::Playing, full]);
    assert_eq!((venue.status(dropped), venue.peer(dropped).player()), (Status::Playing, Some(PlayerId::new(1))));
}

#[test]
fn chat_reaches_players_and_spectators_in_one_order_and_is_not_in_the_record() {
    let mut venue = venue_of([from(1), from(2)]);
    let watcher = venue.arrive_with(watching(), from(3));
    venue.peer(watcher).set_nickname("Cy").unwrap();
    venue.run_for(ms(500));
    for (machine, text) in [(1, "gg"), (watcher, "<b>héllo</b>")] {
        venue.peer(machine).send_chat(text).unwrap();
        venue.run_for(ms(200));
    }

    let heard = vec![(SECOND, None, "gg".into()), (Member::Spectator(3), Some("Cy".into()), "<b>héllo</b>".into())];
    assert_eq!([0, 1, watcher].map(|machine| chat_of(&mut venue, machine)), [heard.clone(), heard.clone(), heard]);
    assert_eq!(venue.peer(0).record().unwrap().entries.len(), 2);

    venue.peer(0).kick(Member::Spectator(3)).unwrap();
    venue.run_for(secs(1));
    assert_eq!(venue.status(watcher), KICKED);
}

#[test]
fn chat_has_limits_of_its_own_and_a_peer_that_keeps_trying_is_not_dropped() {
    let mut venue = venue_of([from(1), from(2)]);
    assert_eq!(venue.peer(1).send_chat(&"x".repeat(513)), Err(LobbyError::ChatTooLong));
    let (mut sent, mut heard) = (0, 0);
    for frame in 0..3_000 {
        if frame == 1_000 {
            venue.network.stall(1, secs(4));
        }
        sent += usize::from(venue.peer(1).send_chat(&"x".repeat(512)).is_ok());
        venue.run_for(ms(20));
        heard += chat_of(&mut venue, 0).len();
    }
    assert_eq!((sent, heard, venue.status(1)), (8 + 119, sent, Status::Playing));

    venue.network.cut(0, secs(5));
    venue.run_for(secs(1));
    assert_eq!(venue.peer(0).send_chat("anyone?"), Err(LobbyError::NotConnected));
}

#[test]
fn a_room_passes_on_only_so_much_chat() {
    for (per_second, passed_on) in [(0, 0), (1, 4)] {
        let mut venue = Venue::<Contest>::with(1, with_limits(|limits| limits.chat_per_second = per_second), 1);
        venue.arrive(from(1));
        (0..8).for_each(|_| venue.peer(0).send_chat("hi").unwrap());
        venue.run_for(secs(1));
        assert_eq!(chat_of(&mut venue, 0).len(), passed_on);
    }
}
