//! Relays that share an SQLite file, as strangers and admins meet them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};

use lockstep_net::transport::Transport;
use lockstep_net::{Listing, MatchResult, PeerSettings, Reason, Status};
use lockstep_physics_api::testing::Marbles;
use lockstep_relay::{AddressLimits, Relay, RunningRelay, Store, StoreError, TicketRole};
use tempfile::TempDir;

use crate::authority::{Stop, server};
use crate::party::*;
use crate::tally::{FINISH_AT, Tally};

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

fn store_in(folder: &TempDir) -> Store {
    block_on(Store::open(&format!("sqlite:{}", folder.path().join("50% of a café?.db").display()))).unwrap()
}

fn relay_on(folder: &TempDir, relay: Relay) -> RunningRelay {
    start(relay.limits(patient_limits()).store(store_in(folder)))
}

#[test]
fn quick_match_and_the_list_know_the_rooms_of_every_relay() {
    let folder = TempDir::new().unwrap();
    let relays = [(); 3].map(|()| relay_on(&folder, Relay::new()));
    let seeker = |index: usize| player_with(&match_url(&relays[index % 3], "/duel-?seats=2"), PeerSettings::new());
    let mut players = Vec::from_iter((0..5).map(seeker));
    seat(&mut players);
    let is_listed = |relay: &RunningRelay| get(relay, "/rooms").matches(r#""seats":2"#).count() == 3;
    play_until(&mut players, |_| relays.iter().all(is_listed));
    players.push(seeker(1));
    seat(&mut players);

    let mut rooms = Vec::from_iter(players.iter().map(|player| player.transport().matched_room().unwrap()));
    rooms.sort_unstable();
    assert_eq!(Vec::from_iter(rooms.chunk_by(|a, b| a == b).map(<[_]>::len)), [2, 2, 2]);
}

#[test]
fn orders_reach_a_room_through_any_relay_and_outlast_them_all() {
    let folder = TempDir::new().unwrap();
    let guarded = || relay_on(&folder, Relay::new().ticket_key(key()));
    let admin = key().sign(&ticket("*", "admin").with_role(TicketRole::Admin)).unwrap();
    let order = |relay: &RunningRelay, path: &str, body: &str| {
        request(relay, &format!("POST /rooms/{path}"), &format!("Authorization: Bearer {admin}\r\n"), body)[9..12]
            .to_owned()
    };
    let guest = |relay: &RunningRelay, name: &str| holder(&relay.room_url("club"), &ticket("club", name));
    let (owner, other) = (guarded(), guarded());
    let mut players = [guest(&owner, "ann")];
    play_a_round(&mut players, 1);
    players[0].set_listing(Some(Listing::new(5))).unwrap();
    play_until(&mut players, |_| get(&other, "/rooms").contains("club"));

    assert_eq!([order(&other, "club/kick", r#"{"sub": "eve"}"#), order(&other, "nowhere/lock", "")], ["204", "404"]);
    drop((players, owner, other));
    // No relay has the room now.
    assert_eq!(order(&guarded(), "club/lock", ""), "204");

    let relay = guarded();
    assert_eq!([refusal(guest(&relay, "eve")), refusal(guest(&relay, "bo"))], [Reason::Kicked, Reason::Locked]);
    let mut players = [guest(&relay, "ann")];
    play_a_round(&mut players, 2);
    assert_eq!(players[0].player().unwrap().get(), 0);
    play_until(&mut players, |_| get(&relay, "/rooms").contains(r#""seats":5"#));
}

#[test]
fn an_authority_is_sent_to_another_relays_room() {
    let folder = TempDir::new().unwrap();
    let relays = [(); 3].map(|()| relay_on(&folder, Relay::new().ticket_key(key())));
    let (is_stopped, results) = (AtomicBool::new(false), Mutex::new(Vec::new()));
    let hook = |result: &MatchResult<Tally>| {
        results.lock().unwrap().push(result.match_id.clone());
        Ok::<(), String>(())
    };
    let mut players = [holder(&match_url(&relays[1], "/ranked-"), &ticket("ranked-*", "ann").needing_authority())];
    std::thread::scope(|scope| {
        let server = || server(&match_url(&relays[2], "/ranked-"), "ranked-*");
        let is_stopped = &is_stopped;
        scope.spawn(move || server().until(|| is_stopped.load(Ordering::Relaxed)).run::<Marbles, _>(hook).unwrap());
        let _stop = Stop(is_stopped);
        seat(&mut players);
        (0..FINISH_AT).for_each(|_| players[0].input([0; 4]).unwrap());
        play_until(&mut players, |_| !results.lock().unwrap().is_empty());
    });
    assert_eq!(*results.lock().unwrap(), [players[0].match_id().unwrap()]);
}

#[test]
fn a_forwarded_peer_meets_the_hook_once_and_keeps_its_address() {
    let folder = TempDir::new().unwrap();
    let (seen, asked) = mpsc::channel();
    let mut limits = AddressLimits::default();
    limits.seats_per_minute = 1;
    let [owner, other] = [(); 2].map(|()| {
        let seen = seen.clone();
        let relay = Relay::new().address_limits(limits.clone()).trust_proxy("127.0.0.1".parse().unwrap());
        relay_on(
            &folder,
            relay.admission(move |request| {
                std::future::ready(seen.send(request.client_address()).map_err(|_| String::new()))
            }),
        )
    });
    let mut players = [player(&owner, "hall")];
    seat(&mut players);
    asked.try_iter().for_each(drop);
    let stranger = || Bare::open(&other, "hall", &[("x-forwarded-for", "198.51.100.7")]).greet();

    let mut first = stranger();
    assert_eq!(Reason::from_message(&first.next_message()), None);
    stranger().expect_farewell(&Reason::AddressLimit);
    assert_eq!(Vec::from_iter(asked.try_iter().map(|address| address.to_string())), ["198.51.100.7"; 2]);

    let upgrade =
        "Upgrade: websocket\r\nConnection: upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a2V5\r\n";
    let forged = format!("{upgrade}lockstep-secret: guess\r\nlockstep-client: 192.0.2.1\r\n");
    let mut socket = connect(&owner);
    std::io::Write::write_all(
        &mut socket,
        format!("GET /rooms/hall HTTP/1.1\r\nHost: relay\r\n{forged}\r\n").as_bytes(),
    )
    .unwrap();
    let status = std::io::BufRead::lines(std::io::BufReader::new(socket)).next().unwrap().unwrap();
    assert_eq!(status, "HTTP/1.1 421 Misdirected Request");
}

#[test]
fn the_players_of_a_room_that_is_deleted_store_it_again() {
    let folder = TempDir::new().unwrap();
    let (relay, store) = (relay_on(&folder, Relay::new()), store_in(&folder));
    let mut players = [player(&relay, "hall"), player(&relay, "hall")];
    play_a_round(&mut players, 2);
    let stored =
        || Vec::from_iter(block_on(store.rooms()).unwrap().into_iter().map(|room| room.game.unwrap().match_id()));
    play_until(&mut players, |_| block_on(store.delete("hall")).unwrap());

    play_until(&mut players, |players| {
        !stored().is_empty() && players.iter().all(|it| *it.status() == Status::Playing)
    });
    play_a_round(&mut players, 4);
    assert_eq!((stored(), metric(&relay, "store_fenced_total") > 0.0), (vec![players[0].match_id().unwrap()], true));
}

#[test]
fn a_wrong_url_is_refused_with_its_cause_and_without_its_password() {
    let folder = TempDir::new().unwrap();
    let in_folder = |name: &str| format!("sqlite:{}", folder.path().join(name).display());
    std::fs::write(folder.path().join("notes.txt"), "These are somebody's notes, and no database.\n").unwrap();
    for (url, cause) in [
        ("rooms.db".to_owned(), "starts with neither"),
        ("mysql://ann:hunter2@127.0.0.1/rooms".to_owned(), "starts with neither"),
        ("sqlite:".to_owned(), "a file's path"),
        ("sqlite::memory:".to_owned(), "a file's path"),
        (in_folder("missing/rooms.db"), "unable to open"),
        (in_folder("notes.txt"), "not a database"),
    ] {
        let error = block_on(Store::open(&url)).err().unwrap().to_string();
        assert!(error.contains(cause) && !error.contains("hunter2"), "{url}: {error}");
    }
    assert!(matches!(block_on(Store::open_existing(&in_folder("rooms.db"))), Err(StoreError::Database(_))));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_store_can_be_used_from_a_spawned_task() {
    let folder = TempDir::new().unwrap();
    let url = format!("sqlite:{}", folder.path().join("rooms.db").display());
    let work = async move {
        let store = Store::open(&url).await?;
        Ok::<_, StoreError>((
            store.rooms().await?.len(),
            store.game("hall").await?.is_some(),
            store.delete("hall").await?,
        ))
    };
    assert_eq!(block_on(async { tokio::spawn(work).await.unwrap() }), Ok((0, false, false)));
}
