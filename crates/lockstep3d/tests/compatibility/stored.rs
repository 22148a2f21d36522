//! Replays, snapshots, and the bits that they depend on.

use std::time::Duration;

use lockstep_arena::{Arena, Striker};
use lockstep_bowling::{Bowler, Bowling};
use lockstep_tabletop::{Input, Setup, Tabletop, Thrower};
use lockstep3d::net::{LinkModel, Peer, PeerSettings, RoomSettings, SimulatedSession, Suspended};
use lockstep3d::prelude::*;
use lockstep3d::{Checksum, RapierDet32, Runner, SavedState, Scene, Snapshot, Trimesh, replay};

use crate::fixture;

const STEPS: Step = 1_800;

fn played<G: Game>(setup: G::Setup, mut bot: impl Bot<G>) -> Record<G> {
    let mut solo = Solo::<G, RapierDet32>::new(&Config::new(setup).seed(1)).unwrap();
    for _ in 0..STEPS {
        solo.consult(&mut bot);
        solo.advance(1);
    }
    solo.record().clone()
}

/// It has every shape, joint and command.
fn gallery() -> Scene {
    Scene::parse(&fixture("gallery.json", || include_bytes!("../../../../samples/scenes/gallery.json").into())).unwrap()
}

pub fn played_scene(scene: &Scene) -> Vec<u8> {
    let (mut solo, commands) = (Solo::<_, RapierDet32>::new(&scene.config()).unwrap(), scene.commands());
    for step in 0..scene.steps {
        commands.at(step).iter().for_each(|command| solo.input(command.clone()));
        solo.advance(1);
    }
    replay::to_bytes(solo.record()).unwrap()
}

#[track_caller]
pub fn verified<G: Game>(file: &[u8]) -> Record<G> {
    let record = replay::parse::<G>(file).unwrap();
    let verdict = replay::verify::<G, RapierDet32>(&record, &Assets::new()).unwrap();
    assert!(verdict.is_met() && verdict.refused == 0, "{verdict:?}");
    assert_eq!((verdict.checks_met as Step, verdict.outcomes_met), (record.steps / 60, record.outcomes.len()));
    assert!(record.entries.len() > 3 && record.checks.len() > 3);
    record
}

#[test]
fn a_tabletop_link_meets_its_checks() {
    let make = || replay::to_link(&played(Default::default(), Thrower::new(1))).unwrap().into();
    assert!(!verified::<Tabletop>(&fixture("tabletop.link", make)).outcomes.is_empty());
}

#[test]
fn a_bowling_replay_in_json_meets_its_checks() {
    let make = || replay::to_json(&played((), Bowler::new(1))).unwrap().into();
    assert!(!verified::<Bowling>(&fixture("bowling.json", make)).outcomes.is_empty());
}

fn arena() -> Record<Arena> {
    let make = || replay::to_bytes(&played(Default::default(), Striker::new(1))).unwrap();
    verified(&fixture("arena.replay", make))
}

#[test]
fn an_arena_replay_meets_its_checks() {
    assert!(!arena().outcomes.is_empty());
}

#[test]
fn a_replay_of_every_shape_joint_and_command_meets_its_checks() {
    let record = verified::<SceneGame>(&fixture("gallery.replay", || played_scene(&gallery())));
    let scene = gallery();
    assert_eq!(record.config, scene.config());
    assert!(record.entries.iter().map(|(step, entry)| (*step, entry)).eq(scene.entries().iter()));
}

/// Peers of different releases vote on digests, so today's bytes must be the stored ones too.
pub fn assert_saved_alike<G: Game>(name: &str, record: &Record<G>) {
    let start = || Simulation::<G, RapierDet32>::start(&record.config, &Assets::new()).unwrap();
    let mut unbroken = Runner::new(start(), record.timeline());
    unbroken.run_to(record.steps / 2, |_| {});
    let today = unbroken.simulation().save().unwrap();
    let stored = SavedState::from_bytes(fixture(name, || today.as_bytes().into())).unwrap();
    assert_eq!(stored, today);

    let mut restored = start();
    restored.restore(&stored).unwrap();
    let mut restored = Runner::new(restored, record.timeline());
    restored.run_to(record.steps, |_| {});
    assert_eq!(Some(&restored.simulation().check()), record.checks.last());
}

#[test]
fn a_saved_game_plays_on_and_is_saved_alike() {
    assert_saved_alike("arena.saved", &arena());
}

#[test]
fn a_suspended_game_resumes_in_its_seat_with_its_waiting_input() {
    let config = Config::new(Setup { floors: 1 });
    let room = |seed| SimulatedSession::<Tabletop, RapierDet32>::new(&config, RoomSettings::new(), seed);
    let suspend = || {
        let mut room = room(1);
        for seed in 0..2 {
            let peer = room.add_peer(PeerSettings::new(), LinkModel::new()).unwrap();
            room.set_bot(peer, Some(Box::new(Thrower::new(seed))));
            room.run_for(Duration::from_secs(4));
        }
        room.settle(0, Duration::from_secs(9)).unwrap();
        room.peer_mut(1).input(Input::Throw { bearing: 0, target: [0, 50, 0] }).unwrap();
        room.peer_mut(1).suspend().to_bytes().unwrap()
    };
    let game = Suspended::<Tabletop>::from_bytes(&fixture("tabletop.suspended", suspend)).unwrap();
    let before = game.record().unwrap().clone();

    // The seed makes the secrets: with the same one, the newcomer would take the first player's seat.
    let mut room = room(2);
    room.add(Peer::resume(game, PeerSettings::new(), [0; 32]).unwrap(), LinkModel::new());
    room.add_peer(PeerSettings::new(), LinkModel::new()).unwrap();
    room.settle(before.steps + 120, Duration::from_secs(20)).unwrap();

    let record = verified::<Tabletop>(&replay::to_bytes(room.peer(1).record().unwrap()).unwrap());
    let (earlier, later) = record.entries.split_at(before.entries.len());
    assert_eq!(earlier, before.entries);
    assert_eq!(Vec::from_iter(later.iter().map(|(_, entry)| entry.player.get())), [2, 1]);
}

pub fn assert_snapshot_alike(name: &str, scene: Scene) {
    let mut assets = Assets::new();
    let ramp = Trimesh::new([[-9.0, 1.0, -9.0], [0.0, 0.2, 9.0], [9.0, 1.0, -9.0]], [[0, 1, 2]]).smooth(true);
    let ramp = BodyDesc::fixed(9_000).collider(ColliderDesc::new(assets.add(ramp).unwrap()));
    let build = |desc: &WorldDesc| RapierDet32::build(desc, Rate::default(), &assets).unwrap();
    let steps = |world: &mut RapierDet32| (0..60).for_each(|_| world.step(&mut Vec::new()));

    let (mut unbroken, mut restored) = (build(&scene.world.body(ramp)), build(&WorldDesc::new()));
    steps(&mut unbroken);
    let today = unbroken.snapshot().unwrap();
    let stored = Snapshot::from_bytes(fixture(name, || today.as_bytes().into())).unwrap();
    assert_eq!(stored, today);

    restored.restore(&stored).unwrap();
    [&mut unbroken, &mut restored].into_iter().for_each(steps);
    assert_eq!(restored.snapshot(), unbroken.snapshot());
}

#[test]
fn a_snapshot_with_an_asset_plays_on_and_is_taken_alike() {
    assert_snapshot_alike("gallery.snapshot", gallery());
}

#[test]
fn the_maths_and_the_random_generator_give_the_same_bits() {
    use math::*;
    let (mut random, mut poses) = (Random::new(1), Vec::new());
    for _ in 0..10_000 {
        let (x, y, whole) = (random.between(0.0, 1.0), random.between(-50.0, 50.0), random.below(1_000) as f64);
        let turn = Quat::from_axis_angle([x, y, whole], y);
        poses.push(Pose::new([sin(y), cos(y), tan(y)], [asin(x), acos(x), atan(y), atan2(y, x)]));
        poses.push(Pose::new([tanh(x), exp(y), ln(x)], [log2(x), pow(x, y), cbrt(y), hypot(x, y)]));
        poses.push(Pose::new(turn * Vec3::new(x, y, whole), turn.lerp(turn * turn, x)));
    }
    let today = Checksum::of_poses(poses).to_string();
    assert_eq!(today.as_bytes(), fixture("maths.checksum", || today.clone().into()));
}
