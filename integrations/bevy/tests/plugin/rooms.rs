use std::time::{Duration, Instant};

use bevy_app::App;
use bevy_lockstep3d::lockstep3d::net::transport::{Session, TransportError, WebSocket, secret};
use bevy_lockstep3d::lockstep3d::net::{Peer, Reason, Role, Status};
use bevy_lockstep3d::lockstep3d::testing::Marbles;
use bevy_lockstep3d::lockstep3d::{DefaultBackend, Game, PhysicsBackend, PlayerId, Presence};
use bevy_lockstep3d::prelude::*;
use lockstep_relay::{Relay, RunningRelay};
use lockstep_tabletop::{Input, Setup, Tabletop};

use crate::apps::*;
use crate::rain::{DOUBLE_DROPS, Move, Rain};

fn relay() -> RunningRelay {
    Relay::new().spawn("127.0.0.1:0").unwrap()
}

fn rain(relay: &RunningRelay, floor_tag: u64, settings: PeerSettings) -> App {
    app(RainGame::join(&relay.room_url("rain"), &Config::new(floor_tag), settings).unwrap())
}

/// Calls `frame` with a count of its calls, until it says that it is done.
#[track_caller]
fn until(mut frame: impl FnMut(u64) -> bool) {
    let start = Instant::now();
    for count in 0.. {
        if frame(count) {
            return;
        }
        assert!(start.elapsed() < Duration::from_secs(90), "gave up waiting");
        std::thread::sleep(Duration::from_millis(4));
    }
}

#[track_caller]
fn run_until(apps: &mut [App], is_done: impl Fn(&App) -> bool) {
    until(|_| {
        apps.iter_mut().for_each(App::update);
        apps.iter().all(&is_done)
    });
}

fn is_playing(app: &App) -> bool {
    *status(app) == LockstepStatus::Playing
}

fn peer<G: Game, B: PhysicsBackend>(app: &App) -> &Peer<G, B> {
    app.world().resource::<Lockstep<G, B>>().peer().unwrap()
}

fn drops(app: &App) -> u32 {
    peer::<Rain, Marbles>(app).simulation().game().drops
}

#[track_caller]
fn assert_mirrors_peer<G: Game, B: PhysicsBackend>(app: &mut App) {
    let bodies: Vec<_> = peer::<G, B>(app).drawn_bodies().collect();
    assert_mirrors::<G>(app, &bodies);
}

#[test]
fn two_apps_on_different_frame_timings_and_a_plain_peer_agree() {
    let (relay, config, start) = (relay(), Config::<Tabletop>::new(Setup { floors: 1 }), Instant::now());
    let url = relay.room_url("table");
    let join = |settings| app(Lockstep::<Tabletop>::join(&url, &config, settings).unwrap());
    let (mut quick, mut slow) = (join(PeerSettings::new().prediction(true)), join(PeerSettings::new()));
    let plain = Peer::<Tabletop, DefaultBackend>::new(&config, PeerSettings::new(), secret()).unwrap();
    let mut plain = Session::new(plain, WebSocket::new(&url).unwrap());
    let (mut has_thrown, mut last_throw) = (false, None);

    until(|frame| {
        quick.update();
        if frame % 23 == 0 {
            slow.update();
        }
        if frame % 4 == 0 {
            plain.frame_at(start.elapsed());
        }
        if !has_thrown && is_playing(&quick) && is_playing(&slow) && *plain.status() == Status::Playing {
            has_thrown = true;
            let throw = |bearing| Input::Throw { bearing, target: [0, 30, 0] };
            send::<Tabletop>(&mut quick, throw(0));
            send::<Tabletop>(&mut slow, throw(80));
            plain.input(throw(160)).unwrap();
        }
        if plain.simulation().game().round().throws == 3 {
            last_throw.get_or_insert(plain.simulation().step());
        }
        // A second later, the balls have hit the blocks.
        let Some(first_step) = last_throw.map(|step| step + 60) else { return false };
        // A peer that was starved of time may have skipped ahead, so find a step that all three have checked.
        let peers = [peer(&quick), peer(&slow), &*plain];
        let shared = plain.checks().filter(|check| check.step >= first_step).find_map(|own| {
            let checks = peers.map(|peer| peer.checks().find(|check| check.step == own.step));
            checks.iter().all(Option::is_some).then_some(checks)
        });
        shared.inspect(|checks| assert_eq!(*checks, [checks[0]; 3])).is_some()
    });

    for app in [&mut quick, &mut slow] {
        assert_mirrors_peer::<Tabletop, DefaultBackend>(app);
        assert!(peer::<Tabletop, DefaultBackend>(app).divergences().is_empty());
    }
}

#[test]
fn a_late_joiner_shows_the_rooms_world_and_never_its_own_setup() {
    let relay = relay();
    let mut apps = vec![rain(&relay, 7, PeerSettings::new())];
    run_until(&mut apps, is_playing);
    send::<Rain>(&mut apps[0], Move::Drop { id: 1, tag: 10 });
    run_until(&mut apps, |app| drops(app) == 1);

    apps.push(rain(&relay, 8, PeerSettings::new()));
    until(|_| {
        apps.iter_mut().for_each(App::update);
        !ids_and_tags(&mut apps[1]).is_empty()
    });
    assert_eq!(ids_and_tags(&mut apps[1])[0], (0, 7));
    run_until(&mut apps, |app| drops(app) == 1);

    assert_eq!(ids_and_tags(&mut apps[1]), [(0, 7), (1, 10)]);
    assert_mirrors_peer::<Rain, Marbles>(&mut apps[1]);
    apps.pop();
    run_until(&mut apps, |app| peer::<Rain, Marbles>(app).simulation().players().count() == 1);
}

#[test]
fn a_resync_takes_away_the_entity_that_should_never_have_been() {
    let relay = relay();
    let mut apps = [(); 3].map(|()| rain(&relay, 0, PeerSettings::new()));
    listen(&mut apps[2], |RoomEvent(event)| matches!(event, SessionEvent::Healed { .. }).then_some(()));
    run_until(&mut apps, is_playing);

    send::<Rain>(&mut apps[0], Move::Drop { id: 1, tag: 10 });
    until(|_| {
        for (index, app) in apps.iter_mut().enumerate() {
            DOUBLE_DROPS.set(index == 2);
            app.update();
        }
        drops(&apps[2]) == 1
    });
    DOUBLE_DROPS.set(false);
    assert_eq!(ids_and_tags(&mut apps[2]), [(0, 0), (1, 10), (101, 10)]);
    until(|_| {
        apps.iter_mut().for_each(App::update);
        !heard::<()>(&apps[2]).is_empty() && is_playing(&apps[2])
    });

    assert_eq!(ids_and_tags(&mut apps[2]), [(0, 0), (1, 10)]);
    assert_mirrors_peer::<Rain, Marbles>(&mut apps[2]);
}

#[test]
fn a_lost_connection_is_a_status_with_its_cause_and_play_resumes() {
    let relay = relay();
    let (address, mut apps) = (relay.address(), vec![rain(&relay, 0, PeerSettings::new())]);
    run_until(&mut apps, is_playing);
    let mut newcomer = [rain(&relay, 0, PeerSettings::new())];

    drop(relay);
    run_until(&mut apps, |app| {
        matches!(status(app), LockstepStatus::Reconnecting(Some(TransportError::Unreachable(_))))
    });
    run_until(&mut newcomer, |app| matches!(status(app), LockstepStatus::Connecting(Some(_))));
    assert!(status(&apps[0]).to_string().starts_with("reconnecting: cannot reach the relay: "));
    assert_eq!((ids_and_tags(&mut apps[0]), ids_and_tags(&mut newcomer[0])), (vec![(0, 0)], vec![]));

    send::<Rain>(&mut apps[0], Move::Drop { id: 1, tag: 0 });
    let _relay = Relay::new().spawn(address).unwrap();
    run_until(&mut apps, |app| is_playing(app) && drops(app) == 1);
}

#[test]
fn an_incompatible_room_is_a_status_with_its_cause() {
    let relay = relay();
    let url = relay.room_url("rain");
    let mut apps = vec![rain(&relay, 0, PeerSettings::new())];
    run_until(&mut apps, is_playing);

    apps.push(app(Lockstep::<Rain>::join(&url, &Config::new(0), PeerSettings::new()).unwrap()));
    apps.push(app(Lockstep::<Tabletop>::join(&url, &Config::new(Setup::default()), PeerSettings::new()).unwrap()));
    run_until(&mut apps, |app| matches!(status(app), LockstepStatus::Playing | LockstepStatus::Closed(_)));

    assert!(matches!(status(&apps[1]), LockstepStatus::Closed(Reason::OtherBuild(_))), "{}", status(&apps[1]));
    assert!(status(&apps[2]).to_string().contains("rain version 1"), "{}", status(&apps[2]));
    assert!(ids_and_tags(&mut apps[2]).is_empty());
    let no_scheme = RainGame::join("127.0.0.1/rooms/a", &Config::new(0), PeerSettings::new());
    assert!(matches!(no_scheme, Err(StartError::Transport(TransportError::Address(_)))));
}

#[test]
fn a_spectator_is_told_that_its_input_went_nowhere() {
    let relay = relay();
    let mut apps = vec![rain(&relay, 0, PeerSettings::new())];
    run_until(&mut apps, is_playing);
    apps.push(rain(&relay, 0, PeerSettings::new().role(Role::Spectator)));
    listen(&mut apps[1], |InputDropped(error)| Some(error.to_string()));
    run_until(&mut apps, is_playing);

    send::<Rain>(&mut apps[1], Move::Rebuild);
    (0..2).for_each(|_| apps[1].update());

    assert!(matches!(heard::<String>(&apps[1]), [error] if error.contains("spectator")));
}

#[test]
fn a_solo_game_is_shared_with_its_entities_and_a_suspended_friend_gets_the_seat_back() {
    let relay = relay();
    let (url, seat) = (relay.room_url("rain"), PlayerId::new(1));
    let ball = |app: &App| app.world().resource::<BodyEntities<Rain>>().get(1.into());
    let mut apps = vec![app(RainGame::solo(&Config::new(7)).unwrap())];
    send::<Rain>(&mut apps[0], Move::Drop { id: 1, tag: 10 });
    run_until(&mut apps, |app| ball(app).is_some());
    let entity = ball(&apps[0]);

    let mut lockstep = apps[0].world_mut().resource_mut::<RainGame>();
    assert!(matches!(lockstep.share("127.0.0.1/rooms/a", PeerSettings::new()), Err(StartError::Transport(_))));
    lockstep.share(&url, PeerSettings::new()).unwrap();
    run_until(&mut apps, is_playing);
    apps.push(rain(&relay, 8, PeerSettings::new()));
    run_until(&mut apps, |app| is_playing(app) && app.world().resource::<RainGame>().presence(seat).is_some());
    assert_eq!((ball(&apps[0]), ids_and_tags(&mut apps[1])), (entity, vec![(0, 7), (1, 10)]));

    let suspended = apps.pop().unwrap().world_mut().resource_mut::<RainGame>().suspend();
    run_until(&mut apps, |app| app.world().resource::<RainGame>().presence(seat) == Some(Presence::Away));
    apps.push(app(RainGame::resume_in_room(&url, &suspended, PeerSettings::new()).unwrap()));
    send::<Rain>(&mut apps[1], Move::Drop { id: 2, tag: 20 });
    run_until(&mut apps, |app| drops(app) == 2);
    assert_eq!(apps[1].world().resource::<RainGame>().player(), Some(seat));
}
