//! `verify`, `inspect`, `diff`, `link` and `convert`.

use std::fs;

use lockstep_bowling::{Bowler, Bowling, Roll};
use lockstep3d::prelude::*;
use lockstep3d::replay;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command::{json, lockstep};

const TOWER: &str = "samples/scenes/tower.json";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    fn record(&self, name: &str, game: &[&str]) -> String {
        json(&[&["run", "--record", &self.path(name)], game].concat());
        self.path(name)
    }

    /// A copy of a JSON replay, as a script would change it.
    fn edited(&self, path: &str, edit: impl FnOnce(&mut Value)) -> String {
        let mut replay = read_json(path);
        edit(&mut replay);
        self.write("edited.json", replay.to_string())
    }
}

fn read_json(path: &str) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn link_of(replay: &str) -> String {
    json(&["link", replay])["link"].as_str().unwrap().to_owned()
}

/// The result of a command that must find a divergence.
#[track_caller]
fn divergence(args: &[&str]) -> Value {
    let ran = lockstep(&[args, &["--json"]].concat());
    assert_eq!(ran.status, 1, "{}{}", ran.stdout, ran.stderr);
    ran.json()
}

#[track_caller]
fn assert_fails(args: &[&str], status: i32, cause: &str) {
    let ran = lockstep(args);
    assert_eq!((ran.status, ran.stdout.as_str()), (status, ""), "{}", ran.stderr);
    assert!(ran.stderr.contains(cause), "{}", ran.stderr);
}

fn six_rolls(pauses: u64) -> Record<Bowling> {
    let (mut solo, mut bot) =
        (Solo::<Bowling, DefaultBackend>::new(&Config::new(())).unwrap(), Bowler::new(3).pauses(pauses));
    while solo.record().outcomes.len() < 6 {
        solo.consult(&mut bot);
        solo.advance(1);
    }
    solo.record().clone()
}

#[test]
fn six_rolls_replay_from_a_link_to_the_bit_whatever_the_pauses() {
    let records = [1, 2].map(six_rolls);
    assert_ne!(records[0].steps, records[1].steps);
    let rolls = records.each_ref().map(|record| {
        let link = replay::to_link(record).unwrap();
        let verdict = json(&["verify", &link]);
        assert_eq!((&verdict["met"], &verdict["outcomes_met"]), (&json!(true), &json!(6)));
        let outcomes = json(&["inspect", &link])["outcomes"].as_array().unwrap().clone();
        let roll = |item: &Value| ["pins", "hardest_force"].map(|key| item["outcome"][key].as_f64().unwrap().to_bits());
        outcomes.iter().map(roll).collect::<Vec<_>>()
    });
    assert_eq!(rolls[0], rolls[1]);
    assert!(rolls[0].iter().any(|[pins, force]| *pins > 0 && *force > 0));
}

#[test]
fn a_roll_before_rest_is_refused_in_the_replay_too() {
    let mut solo = Solo::<Bowling, DefaultBackend>::new(&Config::new(())).unwrap();
    for steps in [120, 30] {
        solo.advance(steps);
        solo.input(Roll { start: 0, line: 0, speed: 800 });
    }
    solo.advance(30);
    let ran = lockstep(&["verify", &replay::to_link(solo.record()).unwrap()]);
    assert_eq!(ran.status, 0);
    assert!(
        ran.stdout.contains("entries refused: 1, the first at step 150: the game is not at rest"),
        "{}",
        ran.stdout
    );
}

#[test]
fn a_tabletop_game_goes_through_its_link_and_a_forgery_is_found() {
    let folder = Folder::new();
    let path = folder.record("game.json", &["tabletop", "--seed", "1"]);
    let (game, link) = (read_json(&path), link_of(&path));
    let inputs = game["inputs"].as_array().unwrap();
    assert!(inputs[..5].iter().all(|input| input["input"]["throw"].is_object()) && inputs[5]["input"] == "rebuild");

    json(&["convert", &link, &folder.path("back.json")]);
    assert_eq!(fs::read(folder.path("back.json")).unwrap(), fs::read(&path).unwrap());
    let verdict = json(&["verify", &link]);
    assert_eq!(
        [&verdict["met"], &verdict["checks_met"], &verdict["first_failed_step"]],
        [&json!(true), &json!(14), &Value::Null]
    );

    let forged = folder.edited(&path, |game| {
        let bearing = &mut game["inputs"][2]["input"]["throw"]["bearing"];
        *bearing = json!(bearing.as_u64().unwrap() ^ 1);
    });
    let next_check = (inputs[2]["step"].as_u64().unwrap() / 60 + 1) * 60;
    assert_eq!(divergence(&["verify", &link_of(&forged)])["first_failed_step"], next_check);

    let boast = folder.edited(&path, |game| game["outcomes"][0]["outcome"]["fallen"] = json!(999));
    let verdict = divergence(&["verify", &link_of(&boast)]);
    assert_eq!((&verdict["first_failed_step"], &verdict["checks_met"]), (&inputs[5]["step"], &json!(14)));
}

#[test]
fn seeking_in_any_order_gives_the_checks_of_playing_straight_there() {
    let folder = Folder::new();
    for (game, steps) in [("tabletop", 700), ("bowling", 900), ("samples/scenes/churn.json", 300)] {
        let path = folder.path("game");
        let straight = json(&["run", game, "--steps", &steps.to_string(), "--every", "1", "--record", &path]);
        let mut random = Random::new(steps);
        let order: Vec<u64> = (0..40).map(|_| 1 + random.below(steps)).chain([steps, 1, 1]).collect();
        let at = order.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
        let expected: Vec<_> = order.iter().map(|step| &straight["checks"][*step as usize - 1]).collect();
        let inspected = json(&["inspect", &path, "--at", &at]);
        assert_eq!((&inspected["checks"], &inspected["steps"]), (&json!(expected), &json!(steps)), "{game}");
        assert_fails(&["inspect", &path, "--at", "5,901"], 2, "--at 901: the replay ends at step");
    }
}

#[test]
fn diff_names_the_step_and_the_body_of_one_changed_impulse() {
    let folder = Folder::new();
    let path = folder.record("tower.json", &[TOWER, "--steps", "130"]);
    let changed = folder.edited(&path, |tower| tower["inputs"][3]["input"]["impulse"]["impulse"][2] = json!(-45.001));
    let found = divergence(&["diff", &path, &changed]);
    assert_eq!([&found["first_entry_step"], &found["step"], &found["bodies"]], [&json!(93), &json!(94), &json!([101])]);
    assert!(lockstep(&["diff", &path, &changed]).stdout.contains("  body 101, velocity.z: "));

    let same = json(&["diff", &path, &link_of(&path)]);
    assert_eq!((&same["step"], &same["bodies"]), (&Value::Null, &json!([])));
}

#[test]
fn an_input_after_the_last_regular_check_is_covered_too() {
    let folder = Folder::new();
    let path = folder.record("tower.json", &[TOWER, "--steps", "94"]);
    assert_eq!(lockstep(&["verify", &path]).stdout, "met 2 of 2 checks and 0 of 0 outcomes, in 94 steps\n");
    let edits: [fn(&mut Vec<Value>); 2] = [
        |inputs| drop(inputs.pop()),
        |inputs| inputs.push(json!({"step": 70, "input": {"impulse": {"body": 3, "impulse": [0, 1, 0]}}})),
    ];
    for edit in edits {
        let edited = folder.edited(&path, |tower| edit(tower["inputs"].as_array_mut().unwrap()));
        assert_eq!(divergence(&["verify", &edited])["first_failed_step"], 94);
    }
}

#[test]
fn another_build_game_or_version_is_incompatible_and_still_opens_in_inspect() {
    let folder = Folder::new();
    let path = folder.record("game.json", &["tabletop", "--steps", "60"]);
    let others = [
        ("/backend/version", json!("0.1.0"), "it needs rapier 0.1.0"),
        ("/backend/canary", json!("0000000000000001"), "not 0000000000000001"),
        ("/game/name", json!("chess\u{1b}[2J"), "it needs the game chess\\u{1b}[2J version 1"),
        ("/game/version", json!(2), "it needs the game tabletop version 2"),
        ("/version", json!(200), "it needs a later release"),
    ];
    for (pointer, value, needs) in others {
        let other = folder.edited(&path, |game| *game.pointer_mut(pointer).unwrap() = value);
        let link = (pointer != "/version").then(|| link_of(&other));
        for other in [&other].into_iter().chain(&link) {
            assert_fails(&["verify", other], 3, needs);
            assert_fails(&["diff", &path, other], 3, needs);
            assert_fails(&["inspect", other, "--at", "1"], 3, needs);
            let inspected = json(&["inspect", other]);
            assert_eq!((&inspected["steps"], &inspected["compatible"]), (&json!(60), &json!(false)));
            assert!(lockstep(&["inspect", other]).stdout.contains(needs));
        }
    }
}

#[test]
fn damage_is_bad_input_and_whole_chunks_are_recovered_on_request() {
    let folder = Folder::new();
    let whole = folder.record("whole", &["bowling", "--steps", "700"]);
    let (mut bytes, out) = (fs::read(&whole).unwrap(), folder.path("out"));
    let cut = folder.write("cut", &bytes[..bytes.len() - 3]);
    for command in [&["verify", &cut][..], &["inspect", &cut], &["link", &cut], &["convert", &cut, &out]] {
        assert_fails(
            command,
            2,
            "unfinished: it was cut short, and is whole up to step 600; `lockstep convert --recover`",
        );
    }
    assert_eq!(json(&["convert", "--recover", &cut, &out])["steps"], 600);
    assert_eq!(json(&["verify", &out])["checks_met"], 10);

    bytes[100] ^= 4;
    assert_fails(&["verify", &folder.write("flipped", bytes)], 2, "flipped: this replay is damaged");
    assert_fails(&["verify", &link_of(&whole)[..200]], 2, "the link: this replay is unfinished");
    assert_fails(&["verify", TOWER], 2, "it looks like a scene");
    assert_fails(&["verify", "no-such.replay"], 2, "no-such.replay: ");
}

#[test]
fn a_messy_link_or_file_reads_like_a_clean_one() {
    let folder = Folder::new();
    let path = folder.record("game.json", &["bowling", "--steps", "130"]);
    let (clean, link) = (json(&["verify", &path]), link_of(&path));
    let paged = json(&["link", &path, "--page", "https://example.com/play#old"]);
    assert_eq!(paged["link"], format!("https://example.com/play{link}"));
    let text = format!("\u{feff}{}", fs::read_to_string(&path).unwrap().replace('\n', "\r\n"));
    let messes = [
        format!("https://example.com/{}\r\n {}%3D.", &link[..30], &link[30..]),
        link.replace('#', "%23").replace('=', "%3D"),
        link[1..].to_owned(),
        link["#replay=".len()..].to_owned(),
        folder.write("link.txt", format!("{link}\r\n")),
        folder.write("wide.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()),
    ];
    for mess in messes {
        assert_eq!(json(&["verify", &mess]), clean, "{mess}");
    }
    let piped = crate::command::command().args(["verify", "-"]).stdin(fs::File::open(&path).unwrap()).output().unwrap();
    assert!(piped.status.success() && piped.stdout.starts_with(b"met 3 of 3 checks"));
}

#[test]
fn a_conversion_that_fails_leaves_the_file_that_was_there() {
    let folder = Folder::new();
    let (path, precious) =
        (folder.record("tower.json", &[TOWER, "--steps", "60"]), folder.write("precious", "keep me"));
    let typo = folder.edited(&path, |tower| tower["inputs"][0]["input"]["spawn"]["postion"] = json!([0, 0, 0]));
    assert_fails(&["convert", &typo, &precious], 2, "inputs[0].input.spawn.postion: unknown field");

    // With no file allowed to grow, the write itself fails, as on a full disk.
    #[cfg(unix)]
    for command in [&["convert", &path, &precious][..], &["run", "bowling", "--steps", "1", "--record", &precious]] {
        let script = ["-c", r#"trap '' XFSZ; ulimit -f 0; exec "$@""#, "sh", env!("CARGO_BIN_EXE_lockstep")];
        let ran = std::process::Command::new("sh").args(script).args(command).output().unwrap();
        assert_eq!(ran.status.code(), Some(2), "{ran:?}");
    }
    assert_eq!(fs::read_to_string(&precious).unwrap(), "keep me");
    assert_eq!(fs::read_dir(folder.0.path()).unwrap().count(), 3);
}
