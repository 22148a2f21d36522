//! Strangers' replays: what they may cost, and what they may put on a terminal.

use std::fs;
use std::time::Duration;

use lockstep3d::prelude::*;
use lockstep3d::replay::{self, Error, Playback, Referee};
use lockstep3d::{Budget, Entry, OverBudget};

use crate::command::{self, lockstep};
use crate::nudges::Folder;

/// A body of so many balls, all in one place.
fn clump(id: u32, balls: usize) -> BodyDesc {
    (0..balls).fold(BodyDesc::dynamic(id).can_sleep(false), |body, _| body.collider(ColliderDesc::ball(1.0)))
}

/// One that is only made up, and was never played.
fn record(world: WorldDesc, steps: Step, inputs: impl IntoIterator<Item = (Step, Command)>) -> Record<SceneGame> {
    let mut record = Record::new(DefaultBackend::identity().clone(), Config::new(world));
    record.entries.push((0, Entry::join(PlayerId::FIRST, [])));
    record.entries.extend(inputs.into_iter().map(|(step, input)| (step, Entry::input(PlayerId::FIRST, input))));
    record.steps = steps;
    record
}

/// Two clumps that are brought together at step 40.
fn ambush(balls: usize) -> Record<SceneGame> {
    let world =
        WorldDesc::new().gravity(Vec3::ZERO).body(clump(1, balls)).body(clump(2, balls).position([9.0, 0.0, 0.0]));
    record(world, 100, [(40, Command::teleport(2, Vec3::ZERO))])
}

#[track_caller]
fn assert_refused(args: &[&str], cause: &str) {
    let ran = lockstep(args);
    assert!(ran.status == 2 && ran.stderr.contains(cause) && ran.stderr.contains("--no-budget"), "{}", ran.stderr);
}

#[test]
fn each_limit_refuses_a_link_and_names_the_option_that_lifts_it() {
    let link = replay::to_link(&ambush(1_500)).unwrap();
    assert_refused(
        &["verify", &link, "--budget-mb", "150", "--budget-step", "99"],
        "at step 40 it needs more than 150 MB",
    );
    assert_refused(&["verify", &link, "--budget-step", "0.4", "--budget-mb", "9999"], "step 40 takes more than 400ms");

    let endless = record(WorldDesc::new().body(clump(1, 30)).body(clump(2, 30)), 50_000_000, []);
    assert_refused(&["verify", &replay::to_link(&endless).unwrap()], "in all, and may take 300s");
}

#[test]
fn the_estimate_finds_a_crowd_of_neighbours_and_takes_no_ground_for_one() {
    let memories = |world: WorldDesc, steps: usize| {
        let mut game = Simulation::<SceneGame, DefaultBackend>::start(&Config::new(world), &Assets::new()).unwrap();
        let first = game.estimate_step().memory;
        let later = (0..steps).map(|_| game.advance(&[], &mut Vec::new()).simulation.estimate_step().memory);
        later.fold(first, u64::max) / 1_000_000
    };
    let couples = (0..1_000).map(|id| clump(id, 32).position([f64::from(id / 2) * 9.0, 0.0, 0.0]));
    assert!(memories(WorldDesc::new().bodies(Vec::from_iter(couples)), 0) > 200, "it has half a million pairs");

    let ground = BodyDesc::fixed(0).collider(ColliderDesc::cuboid([2_000.0, 1.0, 9.0]));
    let balls = (1..400).map(|id| clump(id, 1).position([f64::from(id) * 3.0, 2.0, 0.0]));
    assert!(memories(WorldDesc::new().body(ground).bodies(Vec::from_iter(balls)), 300) < 5);
}

#[test]
fn a_link_to_resume_is_tried_past_its_end() {
    let (folder, mut record) = (Folder::new(), ambush(1_500));
    record.steps = 40;
    let (link, scene) = (replay::to_link(&record).unwrap(), folder.scene(60, 60, 60));
    assert_refused(&["join", "ws://127.0.0.1:9/room", &scene, "--resume", &link, "--budget-mb", "150"], "at step 40");
}

#[test]
fn every_subcommand_that_plays_a_link_is_held_to_it() {
    let folder = Folder::new();
    let (link, scene) = (folder.path("ambush.link"), folder.scene(60, 60, 60));
    fs::write(&link, replay::to_link(&ambush(1_500)).unwrap()).unwrap();
    let lines: [&[&str]; 5] = [
        &["inspect", &link, "--at", "90"],
        &["diff", &link, &link],
        &["view", &link],
        &["ghost", &link, &folder.path("a.ghost"), "--bodies", "1"],
        &["join", "ws://127.0.0.1:9/rooms/never", &scene, "--resume", &link],
    ];
    for line in lines {
        assert_refused(&[line, &["--budget-mb", "120", "--budget-step", "99"]].concat(), "more than 120 MB");
    }
}

#[test]
fn an_ordinary_link_gives_the_same_result_within_its_budget_and_a_file_has_one_when_asked() {
    let folder = Folder::new();
    let file = folder.path("a.replay");
    command::json(&["run", "tabletop", "--record", &file]);
    let link = command::json(&["link", &file])["link"].as_str().unwrap().to_owned();
    let plain = command::json(&["verify", &file]);
    for args in [&[&link[..]][..], &[&link, "--no-budget"], &[&file, "--budget"]] {
        assert_eq!(command::json(&[&["verify"], args].concat()), plain);
    }
    assert_refused(&["verify", &file, "--budget-mb", "1"], "more than 1 MB");
}

#[test]
fn the_library_stops_before_the_costly_step_and_lets_a_large_pile_through() {
    let costly = ambush(20_000);
    let mut playback = Playback::<_, DefaultBackend>::new(costly.clone()).unwrap();
    playback.set_budget(Budget::new());
    assert!(matches!(playback.seek(100), Err(Error::OverBudget(OverBudget::Memory { step: 40, .. }))));
    assert!(playback.step() == 40 && !playback.wants_frame() && playback.frame(Duration::from_secs(1)).is_empty());

    let referee = Referee::new(&costly.config, 100).max_bytes(64 << 20).budget(Budget::new());
    assert!(matches!(referee.judge::<DefaultBackend>(replay::to_bytes(&costly).unwrap()), Err(Error::OverBudget(_))));

    let pile = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/scenes/pile-1000.json")).unwrap();
    let pile = record(lockstep3d::Scene::parse(&pile).unwrap().world, 150, []);
    let referee = Referee::new(&pile.config, 150).budget(Budget::new());
    assert!(referee.judge::<DefaultBackend>(replay::to_bytes(&pile).unwrap()).is_ok());
}

#[test]
fn a_name_that_could_drive_a_terminal_is_escaped_and_a_script_still_reads_it() {
    let name = "a\u{202e}b\u{9b}31m\u{1b}c\u{2067}";
    let mut record = record(WorldDesc::new(), 1, []);
    record.entries[0].1 = Entry::join(PlayerId::FIRST, name);
    record.metadata.insert(name.into(), name.into());
    let folder = Folder::new();
    let path = folder.path(name);
    replay::save(&path, &record).unwrap();

    for args in [&["inspect", &path][..], &["inspect", &path, "--json"], &["convert", &path, &path], &["run", &path]] {
        let ran = lockstep(args);
        let printed = ran.stdout + &ran.stderr;
        assert!(
            printed.contains("202e") && printed.lines().flat_map(str::chars).all(lockstep3d::is_printable),
            "{printed:?}"
        );
    }
    assert_eq!(command::json(&["inspect", &path])["joins"][0]["payload"], name);
}
