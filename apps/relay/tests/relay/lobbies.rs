use std::collections::BTreeMap;

use lockstep_core::{Config, SceneGame};
use lockstep_net::transport::{Session, Transport, WebSocket, secret};
use lockstep_net::{Listing, Member, Peer, PeerSettings, Reason, Role, Status, TicketFault};
use lockstep_physics_api::WorldDesc;
use lockstep_physics_api::testing::Marbles;
use lockstep_relay::{Relay, RoomSettings, RunningRelay};
use serde_json::{Value, json};

use crate::party::*;

fn open_relay() -> RunningRelay {
    start(Relay::new().limits(patient_limits()))
}

fn listed(relay: &RunningRelay, query: &str) -> Value {
    let response = get(relay, &format!("/rooms{query}"));
    serde_json::from_str::<Value>(response.split_once("\r\n\r\n").unwrap().1).unwrap()["rooms"].take()
}

fn seeker(relay: &RunningRelay, rest: &str) -> Player {
    player_with(&match_url(relay, rest), PeerSettings::new())
}

fn room_of(player: &Player) -> String {
    player.transport().matched_room().unwrap().to_owned()
}

#[test]
fn only_a_room_that_asks_is_listed_and_only_while_it_has_players() {
    let relay = open_relay();
    let listing = Listing::new(4).with("title", "<b>Ann's</b>").unwrap();
    let mut players =
        [player_with(&relay.room_url("public"), PeerSettings::new().listing(listing)), player(&relay, "private")];
    play_until(&mut players, |players| listed(&relay, "") != json!([]) && *players[1].status() == Status::Playing);

    let room = json!({
        "name": "public", "game": { "name": "tally", "version": 1 }, "players": 1, "seats": 4, "spectators": 0,
        "open": true, "locked": false, "authority": false, "metadata": { "title": "<b>Ann's</b>" },
    });
    assert_eq!([listed(&relay, ""), listed(&relay, "?game=tally&prefix=pub")], [json!([room]), json!([room])]);
    assert_eq!([listed(&relay, "?game=chess"), listed(&relay, "?prefix=q")], [json!([]), json!([])]);

    drop(players[0].suspend());
    play_until(&mut players, |_| listed(&relay, "") == json!([]));
}

#[test]
fn the_list_is_for_the_pages_that_may_connect() {
    let relay = start(Relay::new().allow_origin("https://play.example".parse().unwrap()));
    let may_read =
        |origin: &str| request(&relay, "GET /rooms", &format!("Origin: {origin}\r\n"), "").contains("allow-origin");
    assert_eq!((may_read("https://play.example"), may_read("https://other.example")), (true, false));
}

#[test]
fn players_who_ask_at_once_fill_rooms_one_after_another() {
    let relay = open_relay();
    let mut players = Vec::from_iter((0..7).map(|_| seeker(&relay, "/duel-?seats=2")));
    seat(&mut players);

    let mut sizes = BTreeMap::<String, u32>::new();
    players.iter().for_each(|player| *sizes.entry(room_of(player)).or_default() += 1);
    assert!(sizes.keys().all(|room| room.starts_with("duel-")));
    let mut sizes = Vec::from_iter(sizes.into_values());
    sizes.sort_unstable();
    assert_eq!((sizes, closed_for(&relay, &Reason::RoomFull)), (vec![1, 2, 2, 2], 0.0));
}

#[test]
fn quick_match_passes_over_rooms_that_are_private_locked_of_another_game_or_have_kicked_the_player() {
    let relay = start(Relay::new().limits(patient_limits()).ticket_key(key()));
    let seek = |name: &str| holder(&match_url(&relay, ""), &ticket("eu-*", name));
    let settings = PeerSettings::new().ticket(&key().sign(&ticket("eu-*", "sam")).unwrap());
    let scene = Peer::<SceneGame, Marbles>::new(&Config::new(WorldDesc::new()), settings, secret()).unwrap();
    let mut scene = Session::new(scene, WebSocket::new(&match_url(&relay, "")).unwrap());
    let mut players = vec![holder(&relay.room_url("eu-private"), &ticket("eu-*", "pat"))];
    play_until(&mut players, |_| scene.frame_at(now()).is_empty() && *scene.status() == Status::Playing);

    let enter = |name: &str, players: &mut Vec<Player>| {
        players.push(seek(name));
        play_until(players, |players| players.last().unwrap().lobby().is_some());
        room_of(players.last().unwrap())
    };
    let first = enter("ann", &mut players);
    assert!(first.starts_with("eu-") && first != "eu-private" && Some(&*first) != scene.transport().matched_room());
    assert_eq!(enter("bo", &mut players), first);

    let bo = Member::Player(players[2].player().unwrap());
    players[1].kick(bo).unwrap();
    play_until(&mut players, |_| listed(&relay, "?game=tally")[0]["players"] == 1);
    let second = enter("bo", &mut players);
    assert_ne!(second, first);

    players[1].set_locked(true).unwrap();
    play_until(&mut players, |_| listed(&relay, &format!("?prefix={first}"))[0]["locked"] == true);
    assert_eq!([enter("cy", &mut players), enter("ann", &mut players)], [second, first], "a seat outweighs a lock");
}

#[test]
fn a_matched_player_comes_back_to_the_same_room_which_is_listed_again() {
    let relay = open_relay();
    let mut players = [seeker(&relay, "?seats=3"), seeker(&relay, "/")];
    seat(&mut players[..1]);
    play_a_round(&mut players, 2);
    let address = relay.address();
    drop(relay);
    let relay = Relay::new().limits(patient_limits()).spawn(address).unwrap();

    play_a_round(&mut players, 4);
    assert_eq!(
        (&listed(&relay, "")[0]["name"], &listed(&relay, "")[0]["seats"]),
        (&room_of(&players[1]).into(), &3.into())
    );
    let mut watcher = [player_with(&match_url(&relay, ""), PeerSettings::new().role(Role::Spectator))];
    play_until(&mut watcher, |watcher| watcher[0].lobby().is_some());
    assert_eq!(room_of(&watcher[0]), room_of(&players[0]));
}

#[test]
fn quick_match_keeps_to_the_relays_own_listing() {
    let listing = Listing::new(3).with("mode", "duel").unwrap();
    let relay =
        start(Relay::new().limits(patient_limits()).rooms(move |_| RoomSettings::new().listed(listing.clone())));
    let mut players = [seeker(&relay, "/many-?seats=100"), seeker(&relay, "/few-?seats=2")];
    play_until(&mut players, |players| players.iter().all(|player| player.lobby().is_some()));
    assert_eq!(
        players.each_ref().map(|player| player.lobby().unwrap().listing),
        [3, 2].map(|seats| Listing::new(seats).with("mode", "duel").ok())
    );
}

#[test]
fn a_player_whose_room_fills_on_the_way_is_matched_again() {
    let relay = open_relay();
    let mut first = [seeker(&relay, "?seats=2")];
    seat(&mut first);
    // Its dial of the room opens on a thread of its own, but it says hello only in a frame.
    let mut slow = seeker(&relay, "?seats=2");
    while slow.transport().matched_room().is_none() {
        slow.flush();
    }
    let [first] = first;
    let by_link = player(&relay, &room_of(&first));
    let mut players = vec![first, by_link];
    seat(&mut players);
    players.push(slow);
    seat(&mut players);

    assert_ne!(room_of(&players[2]), room_of(&players[0]));
    assert_eq!(closed_for(&relay, &Reason::RoomFull), 1.0);
}

#[test]
fn a_room_that_its_owner_has_unlisted_is_sent_nobody_though_a_seat_was_kept_there() {
    let relay = open_relay();
    let mut players = vec![seeker(&relay, "")];
    play_until(&mut players, |players| players[0].lobby().is_some());
    let mut slow = seeker(&relay, "");
    while slow.transport().matched_room().is_none() {
        slow.flush();
    }
    players[0].set_listing(None).unwrap();
    play_until(&mut players, |_| listed(&relay, "") == json!([]));
    players.push(seeker(&relay, ""));
    seat(&mut players);
    assert_ne!(room_of(&players[1]), room_of(&players[0]));
}

#[test]
fn a_quick_match_that_cannot_be_had_says_why() {
    let relay =
        start(Relay::new().rooms(|name| RoomSettings::new().password(if name.starts_with("club") { "x" } else { "" })));
    let watcher = player_with(&match_url(&relay, ""), PeerSettings::new().role(Role::Spectator));
    assert!(refusal(watcher).to_string().contains("no open room"));
    assert!(refusal(seeker(&relay, "?seats=0")).to_string().contains("`seats` must be"));
    assert!(refusal(seeker(&relay, &format!("/{}", "a".repeat(120)))).to_string().contains("at most 128 bytes"));
    assert_eq!(refusal(seeker(&relay, "/club")), Reason::Password);

    let guarded = start(Relay::new().ticket_key(key()));
    for room in ["casual-*", "ranked-1"] {
        let seeker = holder(&match_url(&guarded, "/ranked-"), &ticket(room, "ann"));
        assert_eq!(refusal(seeker), Reason::Ticket(TicketFault::OtherRoom));
    }
}

#[test]
fn a_sites_own_files_under_match_are_still_served() {
    let site = tempfile::tempdir().unwrap();
    std::fs::create_dir(site.path().join("match")).unwrap();
    std::fs::write(site.path().join("match/rules.txt"), "no biting").unwrap();
    assert!(get(&start(Relay::new().static_files(site.path())), "/match/rules.txt").ends_with("no biting"));
}
