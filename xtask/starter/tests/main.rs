//! The command as a library, with games that are not ours.

#[path = "../../../apps/command/template/tests/sync.rs"]
mod template;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

/// Starts the command in `folder`, on a machine whose setting is `wind`.
fn start(folder: &Path, wind: &str, line: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_leaky"));
    command.current_dir(folder).env("WIND", wind).args(line.split(' ')).arg("--json");
    command.stdout(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> (i32, Value) {
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap_or_default())
}

#[track_caller]
fn assert_traced_to_the_leak(report: &Value) {
    let fields = report["first_differences"].as_array().unwrap_or_else(|| panic!("{report}"));
    let fields: Vec<_> = fields.iter().map(|difference| difference["field"].as_str().unwrap()).collect();
    assert_eq!((&report["first_step"], &report["first_bodies"]), (&json!(100), &json!([7])), "{report}");
    assert_eq!(fields, ["velocity.x", "game.wind", "commands"]);
    assert_ne!(report["first_commands"]["ours"], report["first_commands"]["theirs"]);
}

#[test]
fn a_replay_is_played_by_the_version_that_it_names() {
    let folder = tempfile::tempdir().unwrap();
    let run = |line| finish(start(folder.path(), "2", line));
    let [old, new] = ["run leaky@1 --record old.replay", "run leaky --record new.replay"].map(|line| run(line).1);
    assert_ne!(old["checks"], new["checks"]);

    assert_eq!(["verify old.replay", "verify new.replay"].map(|line| run(line).0), [0, 0]);
    assert_eq!(run("inspect new.replay").1["game"], json!({"name": "leaky", "version": 2}));
    assert_eq!((run("run leaky@3").0, run("run tabletop").0), (2, 2));
}

#[test]
fn two_machines_traces_find_what_replaying_on_one_cannot() {
    let folder = tempfile::tempdir().unwrap();
    let run = |wind, line| finish(start(folder.path(), wind, line));
    run("2", "run leaky --trace --record a.replay");
    run("3", "run leaky --trace --record b.replay");

    for line in ["diff a.replay b.replay", "diff a.replay.trace b.replay.trace", "diff a.replay b.replay.trace"] {
        let (status, report) = run("2", line);
        assert_eq!((status, &report["step"]), (1, &Value::Null), "{line}");
        assert_traced_to_the_leak(&report);
    }

    // The trace that is left there is of the run before.
    run("2", "run leaky --record b.replay");
    let (status, report) = run("2", "diff a.replay b.replay");
    assert_eq!((status, &report["first_step"], &report["traced_steps"]), (0, &Value::Null, &json!([0, 300])));
}

#[test]
fn a_local_setting_is_traced_between_two_processes_to_its_step_and_its_field() {
    let folder = tempfile::tempdir().unwrap();
    let mut relay = start(folder.path(), "0", "relay --listen 127.0.0.1:0");
    let listening = BufReader::new(relay.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = serde_json::from_str::<Value>(&listening).unwrap()["address"].as_str().unwrap().to_owned();

    let peers = [("2", "a"), ("3", "b")].map(|(wind, name)| {
        start(
            folder.path(),
            wind,
            &format!("join ws://{address}/rooms/r leaky --seconds 8 --trace --record {name}.replay"),
        )
    });
    let reports = peers.map(finish);
    relay.kill().unwrap();
    relay.wait().unwrap();

    let (_, loser) = reports.iter().find(|(status, _)| *status == 1).expect("neither peer desynced");
    assert_traced_to_the_leak(loser);
    assert_traced_to_the_leak(&finish(start(folder.path(), "2", "diff a.replay b.replay")).1);
}
