//! `--trace`, and traces on Rapier.

use std::fs;

use lockstep3d::prelude::*;
use lockstep3d::{Scene, Trace};
use serde_json::{Value, json};

use crate::command::{self, lockstep};
use crate::nudges::Folder;

const TOWER: &str = "samples/scenes/tower.json";

/// A trace looks only at what may have changed, and a new one, such as a late joiner's, at every body.
#[test]
fn a_trace_that_starts_at_any_step_agrees_with_one_from_the_start() {
    for name in ["gallery", "derby", "tower"] {
        let path = format!("{}/../../samples/scenes/{name}.json", env!("CARGO_MANIFEST_DIR"));
        let scene = Scene::parse(&fs::read(path).unwrap()).unwrap();
        let mut game = Simulation::<_, DefaultBackend>::start(&scene.config(), &scene.assets()).unwrap();
        game.set_tracing(Some(Trace::DEFAULT_BYTES));
        let entries = scene.entries();
        for step in 0..scene.steps {
            let mut late = (step % 8 == 1 || !entries.at(step).is_empty()).then(|| game.clone());
            game.advance(entries.at(step), &mut Vec::new());
            let Some(late) = &mut late else { continue };
            late.set_tracing(Some(Trace::DEFAULT_BYTES));
            late.advance(entries.at(step), &mut Vec::new());
            assert_eq!(late.trace().unwrap().first_difference(game.trace().unwrap()), None, "{name}");
            assert_eq!((late.trace().unwrap().steps(), late.check()), (step..step + 1, game.check()));
        }
    }
}

#[test]
fn a_desync_is_traced_to_the_one_body_that_was_moved_and_so_are_the_saved_traces() {
    let folder = Folder::new();
    let ran = lockstep(&[
        "simulate",
        TOWER,
        "--steps",
        "240",
        "--corrupt-at",
        "125:5",
        "--trace",
        "--reports",
        &folder.path(""),
        "--json",
    ]);
    let desync = &ran.json()["divergences"][0];
    assert!(ran.status == 1 && desync["step"] == 180 && desync["bodies"].as_array().unwrap().len() > 1, "{desync}");

    let report: Value = serde_json::from_slice(&fs::read(folder.path("peer-3-step-180.json")).unwrap()).unwrap();
    let saved = lockstep(&["diff", &folder.path("peer-3.trace"), &folder.path("peer-1.trace"), "--json"]).json();
    for found in [desync, &report["report"], &saved] {
        assert_eq!((&found["first_step"], &found["first_bodies"]), (&json!(125), &json!([5])), "{found}");
        assert_eq!(found["first_differences"][0]["field"], "position.x");
    }
}

#[test]
fn diff_gives_the_inputs_and_the_commands_of_the_first_step_however_small_the_trace() {
    let folder = Folder::new();
    let (a, b) = (folder.path("a.json"), folder.path("b.json"));
    command::json(&["run", &folder.scene(60, 6_000, 93), "--record", &a]);
    let mut replay: Value = serde_json::from_slice(&fs::read(&a).unwrap()).unwrap();
    replay["inputs"][1]["input"]["impulse"]["impulse"][0] = json!(0.5);
    fs::write(&b, replay.to_string()).unwrap();
    assert_eq!(lockstep(&["diff", &a, &b, "--json"]).json()["first_step"], Value::Null);

    let found = lockstep(&["diff", &a, &b, "--trace-mb", "1", "--json"]).json();
    assert_eq!((&found["first_step"], &found["step"], &found["first_bodies"]), (&json!(93), &json!(94), &json!([1])));
    for list in ["first_inputs", "first_commands"] {
        let says_half = |side: &str| found[list][side][0].as_str().unwrap().contains("[0.5,");
        assert!(says_half("theirs") && !says_half("ours"), "{found}");
    }

    // This one has dropped the fields of step 93, and still has its hash.
    command::json(&["run", &folder.path("scene.json"), "--record", &a, "--trace-mb", "1"]);
    let ran = lockstep(&["diff", &a, &b]);
    assert!(ran.stdout.contains("first differ at step 93; a trace no longer has"), "{}", ran.stdout);
}

#[test]
fn run_lists_events_and_outcomes() {
    let report = command::json(&["run", "bowling", "--steps", "600", "--events"]);
    let outcome = report["events"].as_array().unwrap().iter().find(|event| event["kind"] == "outcome").unwrap();
    assert!(outcome["outcome"]["pins"].is_u64(), "{outcome}");

    let folder = Folder::new();
    let ball = json!({"id": 1, "position": [0, 2, 0], "colliders": [{"shape": {"ball": {"radius": 0.5}}, "report_collisions": true}]});
    let floor = json!({"id": 0, "kind": "fixed", "colliders": [{"shape": {"ball": {"radius": 0.5}}}]});
    fs::write(folder.path("drop.json"), json!({"steps": 60, "bodies": [floor, ball]}).to_string()).unwrap();
    let ran = lockstep(&["run", &folder.path("drop.json"), "--events"]);
    assert!(ran.stdout.contains("28  event      body 0 hits body 1"), "{}", ran.stdout);
}

#[test]
fn a_ghost_is_cut_from_a_replay() {
    let folder = Folder::new();
    let (replay, ghost) = (folder.path("a.replay"), folder.path("a.ghost"));
    command::json(&["run", &folder.scene(60, 300, 1_000), "--record", &replay]);
    command::json(&["ghost", &replay, &ghost, "--bodies", "1", "--from", "60", "--to", "180"]);

    let ghost = lockstep3d::replay::Ghost::from_bytes(fs::read(ghost).unwrap()).unwrap();
    let heights =
        [0, 2].map(|seconds| ghost.bodies_at(std::time::Duration::from_secs(seconds)).next().unwrap().pose.position.y);
    assert_eq!((ghost.duration().as_secs(), heights), (2, [0.1, 0.3]));
    assert!(lockstep(&["ghost", &replay, &folder.path("b.ghost"), "--bodies", "9"]).stderr.contains("no body 9"));
}
