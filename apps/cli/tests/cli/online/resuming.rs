//! A game outlives its processes: suspended, resumed from a replay, killed, or displaced.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use lockstep3d::replay::Replay;
use serde_json::{Value, json};

use super::processes::{Process, Relay, report, wait_until};
use super::{ANY_PORT, assert_fails, join};
use crate::command::json;
use crate::nudges::{Folder, nudges_of};

/// Has no relay, so a refusal from here came before play.
const NOWHERE: &str = "127.0.0.1:0";

fn stop(peer: &mut Process) -> Value {
    peer.ask_to_stop();
    report(peer)
}

fn joined(relay: &Relay, game: &str, options: &[&str]) -> Process {
    let peer = join(&relay.address, game, &[&["--timeout", "120"], options].concat());
    peer.wait_for("joined", 1);
    peer
}

/// The steps that can be recovered from a file that is being written.
fn whole_steps(path: &str) -> u64 {
    fs::read(path).ok().and_then(|bytes| Replay::recover(bytes).ok()).map_or(0, |(replay, _)| replay.steps())
}

fn number(value: &Value) -> u64 {
    value.as_u64().unwrap()
}

#[test]
fn three_suspend_and_two_of_them_and_a_newcomer_carry_on_as_one_replay() {
    let folder = Folder::new();
    let (scene, record) = (folder.scene(60, 36_000, 6), folder.path("whole.replay"));
    let files = ["a", "b", "c"].map(|name| folder.path(name));
    let mut relay = Relay::start(ANY_PORT, &[]);
    let mut peers = files.each_ref().map(|file| joined(&relay, &scene, &["--suspend", file]));
    relay.wait_for_play(3);
    // The last to suspend has seen the most, and is the first to resume.
    let before = peers.each_mut().map(stop);
    assert!(!relay.process.stderr().contains("reason=\"left\""));
    assert_eq!(fs::metadata(&files[0]).unwrap().permissions().mode() & 0o777, 0o600);
    relay.process.ask_to_stop();
    assert_eq!(relay.process.finish().0, Some(0));

    let relay = Relay::start(ANY_PORT, &[]);
    let mut third = joined(&relay, &scene, &["--resume", &files[2], "--suspend", &files[2]]);
    let mut second = joined(&relay, &scene, &["--resume", &files[1]]);
    let mut newcomer = joined(&relay, &scene, &["--record", &record]);
    let turns = relay.metric("turns_total");
    wait_until("they have played", || relay.metric("turns_total") > turns + 45);
    let after = [&mut second, &mut third, &mut newcomer].map(stop);

    assert_eq!(after.each_ref().map(|report| number(&report["player"])), [1, 2, 3]);
    assert_eq!(json(&["verify", &record])["met"], true);
    let whole = folder.as_json(&record);
    assert_eq!(whole["checks"][0], before[0]["checks"][0]);
    let sent = |report: &Value| number(&report["inputs_sent"]);
    assert!(before.iter().chain(&after).all(|report| sent(report) > 0));
    let totals =
        [sent(&before[0]), sent(&before[1]) + sent(&after[0]), sent(&before[2]) + sent(&after[1]), sent(&after[2])];
    for (player, total) in (0..).zip(totals) {
        assert_eq!(nudges_of(&whole, Some(player)), Vec::from_iter(0..total), "player {player}");
    }
}

#[test]
fn a_resumed_file_is_kept_when_the_room_goes_on_from_an_earlier_step_of_its_game() {
    let folder = Folder::new();
    let (scene, early, late) = (folder.scene(60, 36_000, 6), folder.path("early.game"), folder.path("late.game"));
    let relay = Relay::start(ANY_PORT, &[]);
    let mut peers = [&early, &late].map(|file| joined(&relay, &scene, &["--suspend", file]));
    stop(&mut peers[0]);
    let turns = relay.metric("turns_total");
    wait_until("one has played on", || relay.metric("turns_total") > turns + 20);
    stop(&mut peers[1]);
    let original = fs::read(&late).unwrap();

    let relay = Relay::start(ANY_PORT, &[]);
    let _first = joined(&relay, &scene, &["--resume", &early]);
    let mut second = joined(&relay, &scene, &["--resume", &late, "--suspend", &late]);
    second.wait_for("rewound", 1);

    assert_eq!(stop(&mut second)["player"], 1);
    assert_ne!(fs::read(&late).unwrap(), original);
    assert_eq!(fs::read(folder.path("late.previous-1.game")).unwrap(), original);
}

#[test]
fn a_solo_record_is_resumed_in_its_own_file_and_joined() {
    let folder = Folder::new();
    let (scene, record) = (folder.scene(60, 36_000, 6), folder.path("solo.json"));
    json(&["run", &scene, "--steps", "100", "--record", &record]);
    let solo = folder.as_json(&record);
    let relay = Relay::start(ANY_PORT, &[]);

    let mut owner = joined(&relay, &scene, &["--resume", &record, "--record", &record]);
    let mut friend = joined(&relay, &scene, &[]);
    relay.wait_for_play(2);
    let (friend, owner) = (stop(&mut friend), stop(&mut owner));

    assert_eq!((&owner["player"], &friend["player"]), (&json!(0), &json!(1)));
    assert_eq!(json(&["verify", &record])["met"], true);
    let whole: Value = serde_json::from_slice(&fs::read(&record).unwrap()).unwrap();
    let solo_inputs = solo["inputs"].as_array().unwrap();
    assert_eq!((&solo_inputs[0]["step"], &solo_inputs[..]), (&json!(0), &whole["inputs"].as_array().unwrap()[..17]));
    assert_eq!(nudges_of(&whole, Some(0)), Vec::from_iter(0..17 + number(&owner["inputs_sent"])));
    assert_eq!(nudges_of(&whole, Some(1)), Vec::from_iter(0..number(&friend["inputs_sent"])));
    assert_eq!(folder.names(), ["scene.json", "solo.json"]);
}

#[test]
fn a_killed_peer_leaves_a_record_that_is_recovered_and_resumed() {
    let folder = Folder::new();
    let [killed, recovered] = ["killed.json", "recovered.replay"].map(|name| folder.path(name));
    let relay = Relay::start(ANY_PORT, &[]);
    let peer = joined(&relay, "tabletop", &["--record", &killed]);
    wait_until("two seconds are on disk", || whole_steps(&killed) >= 120);
    drop(peer);

    let steps = number(&json(&["convert", "--recover", &killed, &recovered])["steps"]);
    assert!(steps >= 120 && json(&["verify", &recovered])["met"] == true);
    let relay = Relay::start(ANY_PORT, &[]);
    let mut resumed = join(&relay.address, "tabletop", &["--resume", &killed, "--seconds", "0.5"]);
    assert!(number(&report(&mut resumed)["steps"]) > steps);
    assert!(resumed.stderr().contains(&format!("whole up to step {steps}; recovered")));
}

#[test]
fn an_earlier_record_outlasts_a_kill_and_a_hangup_ends_cleanly() {
    let folder = Folder::new();
    let record = folder.path("game.replay");
    json(&["run", "tabletop", "--steps", "5", "--record", &record]);
    let relay = Relay::start(ANY_PORT, &[]);
    let peer = joined(&relay, "tabletop", &["--record", &record]);
    peer.wait_for("play goes to", 1);
    let partial = folder.path(&folder.names()[1]);
    wait_until("a second is on disk", || whole_steps(&partial) >= 60);
    drop(peer);
    assert_eq!(json(&["verify", &record])["steps"], 5);

    let mut peer = joined(&relay, "tabletop", &["--record", &record]);
    peer.signal("HUP");
    assert_eq!(report(&mut peer)["steps"], json(&["verify", &record])["steps"]);
    assert_eq!(folder.names().len(), 2);
}

#[test]
fn a_player_who_sleeps_through_a_restart_is_displaced_and_keeps_their_game() {
    let folder = Folder::new();
    let record = folder.path("game.replay");
    let relay = Relay::start(ANY_PORT, &[]);
    let mut sleeper = joined(&relay, "tabletop", &["--seed", "1", "--record", &record]);
    wait_until("two seconds are on disk", || whole_steps(&record) >= 120);
    sleeper.signal("STOP");
    let relay = Relay::start(&relay.kill(), &[]);
    let _newcomer = joined(&relay, "tabletop", &["--seed", "2"]);
    // For its first ten seconds, a room gives way to a longer game.
    wait_until("the new game is under way", || relay.metric("turns_total") > 220);

    sleeper.signal("CONT");
    sleeper.wait_for("DISPLACED", 1);
    relay.wait_for_play(2);
    sleeper.ask_to_stop();
    let (status, stdout) = sleeper.finish();

    let kept = folder.path("game.displaced-1.replay");
    let report: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((status, &report["displaced"][0]["path"]), (Some(1), &json!(kept)));
    for (path, seed) in [(&kept, 1), (&record, 2)] {
        assert_eq!((&json(&["inspect", path])["seed"], &json(&["verify", path])["met"]), (&json!(seed), &json!(true)));
    }
    assert!(whole_steps(&kept) >= 120);
}

#[test]
fn a_game_that_cannot_be_resumed_is_refused_with_the_cause_and_left_as_it_is() {
    let folder = Folder::new();
    let (scene, record) = (folder.scene(60, 100, 6), folder.path("solo.json"));
    json(&["run", &scene, "--record", &record]);
    let original = fs::read_to_string(&record).unwrap();
    let edited = folder.path("edited.json");
    fs::write(&edited, original.replacen("\"step\":6,", "\"step\":7,", 1)).unwrap();
    let tower = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/scenes/tower.json");
    let same = folder.path("./new");

    let cases: [(&str, &[&str], &str); 8] = [
        (&scene, &["--resume", "no-such-file"], "no-such-file"),
        (&scene, &["--resume", &scene], "it looks like a scene"),
        (&scene, &["--resume", &edited], "check at step 60 failed"),
        (&scene, &["--resume", &record, "--player", "4"], "player 4 is not in this game"),
        ("bowling", &["--resume", &record], "GAME names bowling"),
        (tower, &["--resume", &record], "another world"),
        (&scene, &["--record", &folder.path("new"), "--suspend", &same], "would replace"),
        (&scene, &["--resume", &record, "--suspend", &record, "--timeout", "0.5"], "gave up waiting for"),
    ];
    for (game, options, cause) in cases {
        assert_fails(join(NOWHERE, game, options), 2, cause);
    }
    assert_eq!(fs::read_to_string(&record).unwrap(), original);
}
