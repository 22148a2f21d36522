//! A game's edition, through restarts, records and rooms.
#![cfg(feature = "rapier-det")]

use std::time::Duration;

use lockstep3d::level::Level;
use lockstep3d::net::{LinkModel, Peer, PeerSettings, Reason, RoomSettings, SessionEvent, SimulatedSession, Status};
use lockstep3d::prelude::*;
use lockstep3d::{Scene, replay};
use serde::{Deserialize, Serialize};

const CAR: BodyId = BodyId::new(3);

/// Its first world is of edition `FIRST`, and each input restarts it in the edition that it names.
#[derive(Clone, Serialize, Deserialize)]
struct Rounds<const FIRST: u32>;

impl<const FIRST: u32> Game for Rounds<FIRST> {
    const ID: GameId = GameId::new("rounds", 1);
    type Setup = ();
    type Input = u32;
    type Outcome = ();
    type Effect = ();

    fn start(_: &(), cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(&WorldDesc::new().edition(FIRST))?;
        Ok(Self)
    }

    fn input(&mut self, _: PlayerId, edition: &u32, cx: &mut Context<Self>) -> Result<(), Refusal> {
        Ok(cx.new_world(&WorldDesc::new().edition(*edition).body(BodyDesc::fixed(0)))?)
    }
}

/// The edition and the number of bodies after a restart in edition `next`.
fn after_restart<const FIRST: u32>(next: u32) -> (u32, usize) {
    let mut solo = Solo::<Rounds<FIRST>, RapierDet32>::new(&Config::new(())).unwrap();
    solo.input(next);
    solo.advance(60);
    assert_eq!(solo.record().identity.revision, FIRST);
    (solo.simulation().world().edition(), solo.simulation().world().body_count())
}

#[test]
fn a_game_stays_in_the_edition_of_its_first_world() {
    assert_eq!([after_restart::<2>(1), after_restart::<2>(2), after_restart::<2>(3)], [(2, 1), (2, 1), (2, 0)]);
    assert_eq!([after_restart::<1>(1), after_restart::<1>(2)], [(1, 1), (1, 0)]);
}

fn link_of<const FIRST: u32>() -> String {
    let mut solo = Solo::<Rounds<FIRST>, RapierDet32>::new(&Config::new(())).unwrap();
    solo.advance(60);
    replay::to_link(&solo.closed_record()).unwrap()
}

#[test]
fn a_replay_is_incompatible_with_rules_that_start_another_edition() {
    fn verify<const FIRST: u32>(link: &str) -> Result<bool, bool> {
        let verdict = replay::verify::<Rounds<FIRST>, RapierDet32>(&replay::parse(link).unwrap(), &Assets::new());
        verdict.map(|verdict| verdict.is_met()).map_err(|error| error.is_incompatible())
    }
    let (first, second) = (link_of::<1>(), link_of::<2>());
    assert_eq!([verify::<1>(&first), verify::<2>(&second)], [Ok(true); 2]);
    assert_eq!([verify::<2>(&first), verify::<1>(&second)], [Err(true); 2]);
}

#[test]
fn a_replay_is_in_format_1_in_edition_1_and_in_format_2_in_edition_2() {
    fn versions<const FIRST: u32>() -> [u32; 3] {
        let record = replay::parse::<Rounds<FIRST>>(link_of::<FIRST>()).unwrap();
        let recorded = replay::Recorder::new(Vec::new(), &record).unwrap().finish(&record).unwrap();
        let files = [replay::to_bytes(&record).unwrap(), replay::to_json(&record).unwrap().into(), recorded];
        files.map(|file| replay::Replay::parse(file).unwrap().format_version())
    }
    assert_eq!([versions::<1>(), versions::<2>()], [[1; 3], [2; 3]]);
}

fn derby() -> Scene {
    Scene::parse(include_bytes!("../../../samples/scenes/derby.json")).unwrap()
}

#[test]
fn every_command_and_a_vehicle_are_saved_and_restored_at_every_step() {
    let scene = derby();
    let add_input = |test: SyncTest<SceneGame>, (step, command): (Step, &Command)| {
        test.input(step, PlayerId::new(0), command.clone())
    };
    let test = scene.commands().iter().fold(SyncTest::new(&scene.config()), add_input);
    let record = test.run::<RapierDet32>(scene.steps).unwrap();
    let verdict = replay::verify::<_, RapierDet32>(&record, &Assets::new()).unwrap();
    assert!(verdict.is_met() && verdict.refused == 0, "{verdict:?}");
}

#[test]
fn a_check_covers_what_only_a_vehicle_holds() {
    let mut ours = Solo::<SceneGame, RapierDet32>::new(&derby().config()).unwrap().simulation().clone();
    let mut theirs = ours.clone();
    ours.corrupt_world(&Command::drive(CAR, VehicleControls::new().brake(0.5))).unwrap();
    theirs.corrupt_world(&Command::drive(CAR, VehicleControls::new().brake(0.6))).unwrap();
    assert_ne!(ours.check().state, theirs.check().state);
    let differences = Vec::from_iter(ours.inspect().differences(&theirs.inspect()).iter().map(ToString::to_string));
    assert!(differences.iter().any(|difference| difference.contains("vehicles")), "{differences:?}");
}

#[test]
fn a_car_on_a_level_is_rolled_back_and_handed_to_a_newcomer() {
    let mut assets = Assets::new();
    let level = assets.add_level(Level::from_bytes(include_bytes!("../../../samples/fixtures/yard.level")).unwrap());
    let car = derby().world.bodies.into_iter().find(|body| body.id == CAR).unwrap();
    let config = Config::<SceneGame>::new(WorldDesc::new().edition(2).level(level).body(car));
    let mut room = SimulatedSession::<_, RapierDet32>::new(&config, RoomSettings::new(), 1);
    let (settings, link) = (PeerSettings::new().assets(assets), LinkModel::new().latency(Duration::from_millis(80)));
    for _ in 0..2 {
        room.add_peer(settings.clone().prediction(true), link).unwrap();
    }
    for turn in 0..30_u8 {
        room.run_for(Duration::from_millis(300));
        let controls = VehicleControls::new().throttle(0.4).steering(0.7 + 0.1 * f64::from(turn % 3));
        room.peer_mut(usize::from(turn % 2)).input(Command::drive(CAR, controls)).unwrap();
    }
    let newcomer = room.add_peer(settings, link).unwrap();
    room.settle(720, Duration::from_secs(20)).unwrap();

    let vehicle = room.peer(newcomer).simulation().world().vehicle(CAR).unwrap();
    assert!(
        vehicle.controls.throttle == 0.4 && vehicle.wheels.iter().all(|wheel| wheel.ground.is_some()),
        "{vehicle:?}"
    );
    assert!(room.peer(0).stats().rollbacks > 10);
    assert!(room.events(newcomer).iter().any(|(_, event)| matches!(event, SessionEvent::Restored { .. })));
    for peer in room.peers() {
        assert!(peer.divergences().is_empty() && peer.simulation().world().vehicle(CAR).as_ref() == Some(&vehicle));
        assert_eq!(peer.record().unwrap().identity.revision, 2);
    }
}

#[test]
fn a_peer_plays_in_the_earlier_edition_of_a_room_that_it_joins() {
    let config = |edition| Config::<SceneGame>::new(WorldDesc::new().edition(edition));
    let mut room = SimulatedSession::<_, RapierDet32>::new(&config(1), RoomSettings::new(), 1);
    room.add_peer(PeerSettings::new(), LinkModel::new()).unwrap();
    room.run_for(Duration::from_secs(3));
    let joiner = room.add(Peer::new(&config(2), PeerSettings::new(), [7; 32]).unwrap(), LinkModel::new());
    room.settle(300, Duration::from_secs(20)).unwrap();
    assert_eq!(room.peer(joiner).record().unwrap().identity.revision, 1);
}

#[test]
fn a_peer_whose_rules_start_another_edition_is_incompatible_with_the_room() {
    fn status<const ROOMS: u32, const OURS: u32>() -> Status {
        let mut network = lockstep3d::net::SimulatedNetwork::new(RoomSettings::new(), 1);
        let mut creator =
            Peer::<Rounds<ROOMS>, RapierDet32>::new(&Config::new(()), PeerSettings::new(), [1; 32]).unwrap();
        let mut joiner =
            Peer::<Rounds<OURS>, RapierDet32>::new(&Config::new(()), PeerSettings::new(), [2; 32]).unwrap();
        let links = [(); 2].map(|()| network.add_link(LinkModel::new()));
        for frame in 0..400 {
            let now = Duration::from_millis(16) * frame;
            network.run_to(now);
            network.deliver(links[0], now, &mut creator);
            creator.frame_at(now);
            network.collect(links[0], &mut creator);
            if frame > 200 {
                network.deliver(links[1], now, &mut joiner);
                joiner.frame_at(now);
                network.collect(links[1], &mut joiner);
            }
        }
        assert_eq!(*creator.status(), Status::Playing);
        joiner.status().clone()
    }
    assert_eq!(status::<2, 2>(), Status::Playing);
    for refused in [status::<1, 2>(), status::<2, 1>()] {
        assert!(matches!(refused, Status::Closed(Reason::OtherBuild(_))), "{refused:?}");
    }
}
