use serde_json::{Value, json};

use crate::command::{Ran, json, lockstep};

const TOWER: &str = "samples/scenes/tower.json";
const BALL: &str = r#"{"id": 1, "colliders": [{"shape": {"ball": {"radius": 0.5}}}]}"#;

fn run_file(content: impl AsRef<[u8]>, args: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("scene.json");
    std::fs::write(&path, content).unwrap();
    let mut ran = lockstep(&[&["run", path.to_str().unwrap()], args].concat());
    ran.stderr = ran.stderr.replace(path.to_str().unwrap(), "scene.json");
    ran
}

fn steps_of(report: &Value) -> Vec<u64> {
    report["checks"].as_array().unwrap().iter().map(|check| check["step"].as_u64().unwrap()).collect()
}

#[test]
fn info_tells_the_backend() {
    let backend = &json(&["info"])["backend"];
    assert_eq!(backend["engine"], "rapier");
    assert_eq!(backend["deterministic"], cfg!(feature = "rapier-det"));
    assert_eq!(backend["precision"], if cfg!(feature = "f64") { 64 } else { 32 });
    assert_eq!(backend["canary"].as_str().unwrap().len(), 16);
}

#[test]
fn worlds_on_three_frame_timings_agree_with_a_plain_run() {
    let timed = json(&["run", TOWER, "--frame-ms", "7,16.7,400", "--every", "1"]);
    assert_eq!(timed["agreed"], true);
    assert_eq!(timed["checks"], json(&["run", TOWER, "--every", "1"])["checks"]);
    let frames: Vec<_> = timed["worlds"].as_array().unwrap().iter().map(|world| world["frames"].as_u64()).collect();
    assert!(frames[0] > frames[1] && frames[1] > frames[2], "{frames:?}");
}

#[test]
fn checks_fall_on_every_nth_step_and_the_last() {
    assert_eq!(steps_of(&json(&["run", TOWER, "--steps", "130"])), [60, 120, 130]);
    assert_eq!(steps_of(&json(&["run", TOWER, "--steps", "100", "--every", "50"])), [50, 100]);
    assert_eq!(steps_of(&json(&["run", TOWER, "--steps", "0", "--frame-ms", "16"])), [0]);
}

#[test]
fn the_final_bodies_are_printed_on_request() {
    let inputs = r#"[{"step": 1, "input": {"set_velocity": {"body": 1, "velocity": [2, 0, 0]}}}]"#;
    let scene = format!(r#"{{"steps": 2, "rate": 4, "gravity": [0, 0, 0], "bodies": [{BALL}], "inputs": {inputs}}}"#);
    let body = &run_file(&scene, &["--bodies", "--json"]).json()["bodies"][0];
    assert_eq!((&body["id"], &body["asleep"]), (&json!(1), &json!(false)));
    assert_eq!((&body["position"], &body["velocity"]), (&json!([0.5, 0.0, 0.0]), &json!([2.0, 0.0, 0.0])));
    assert_eq!((&body["rotation"], &body["spin"]), (&json!([0.0, 0.0, 0.0, 1.0]), &json!([0.0, 0.0, 0.0])));
    assert!(run_file(&scene, &["--json"]).json().get("bodies").is_none());
}

#[test]
fn a_scene_reads_the_same_however_it_was_saved() {
    let clean = format!("{{\n\"steps\": 9,\n\"bodies\": [{BALL}]\n}}\n");
    let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    let expected = run_file(&clean, &["--json"]).json();
    for bytes in [
        marked.clone().into_bytes(),
        clean.replace("9,", "9.0,").replace("1,", "1.00,").into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&clean, u16::to_le_bytes),
        utf16(&clean, u16::to_be_bytes),
    ] {
        assert_eq!(run_file(bytes, &["--json"]).json()["checks"], expected["checks"]);
    }
}

#[test]
fn a_wrong_scene_is_refused_with_the_place_and_the_cause() {
    let body = |fields: &str| format!(r#"{{"steps": 9, "bodies": [{BALL}, {{"id": 2, {fields}}}]}}"#);
    let shape = |shape: &str| body(&format!(r#""colliders": [{{"shape": {shape}}}]"#));
    let rest = |fields: &str| format!(r#"{{"steps": 9, "bodies": [{BALL}, {{"id": 2}}], {fields}}}"#);
    let joint = |fields: &str| rest(&format!(r#""joints": [{{"id": 0, {fields}}}]"#));
    let scenes = [
        String::new(),
        "[]".into(),
        r#"{"steps": 9, "bodies": []} x"#.into(),
        r#"{"bodies": []}"#.into(),
        r#"{"steps": -1, "bodies": []}"#.into(),
        r#"{"steps": 1152921504606846976, "bodies": []}"#.into(),
        r#"{"steps": 9, "bodies": [{"id": 4294967296}]}"#.into(),
        r#"{"steps": 9, "bodies": [{"id": 1}, {"id": 1}]}"#.into(),
        rest(r#""rate": 0"#),
        rest(r#""gravty": [0, 0, 0]"#),
        body(r#""postion": [0, 1, 0]"#),
        body(r#""position": [0, 1]"#),
        body(r#""position": [0, 1e39, 0]"#),
        body(r#""position": [0, 1e999, 0]"#),
        body(r#""velocity": [NaN, 0, 0]"#),
        body(r#""rotation": [0, 0, 0, 0]"#),
        body(r#""kind": "\u001b[2Jstatic""#),
        shape(r#"{"ball": {"radius": 0}}"#),
        shape(r#"{"trimesh": {"vertices": [], "triangles": []}}"#),
        shape(r#"{"trimesh": {"vertices": [[0,0,0],[1,0,0],[0,0,1]], "triangles": [[0,1,3]]}}"#),
        shape(r#"{"convex_hull": {"points": [[0,0,0],[1,0,0],[0,0,1],[1,0,1]]}}"#),
        shape(&format!(r#"{{"asset": "{}"}}"#, "ab".repeat(32))),
        joint(r#""bodies": [1, 1], "kind": "fixed""#),
        joint(r#""bodies": [1, 3], "kind": "fixed""#),
        joint(r#""bodies": [1, 2], "kind": {"revolute": {"axis": [0, 0, 0]}}"#),
        rest(
            r#""inputs": [{"step": 150, "input": {"remove": {"body": 1}}}, {"step": 93, "input": {"remove": {"body": 1}}}]"#,
        ),
        rest(r#""inputs": [{"step": 1, "input": {"impulse": {"body": 1, "impluse": [0, 0, 0]}}}]"#),
        rest(r#""inputs": [{"step": 1, "input": {"remove_joint": {"joint": 4}}}]"#),
    ];
    let refusals = scenes.map(|scene| {
        let ran = run_file(&scene, &["--json"]);
        assert_eq!((ran.status, ran.stdout.as_str()), (2, ""), "{scene}");
        ran.stderr
    });
    insta::assert_snapshot!(refusals.concat());
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let bodies: Vec<_> = (0..=100_000).map(|id| format!(r#"{{"id":{id}}}"#)).collect();
    for (ran, cause) in [
        (
            run_file(format!(r#"{{"steps": 1, "bodies": [{}]}}"#, bodies.join(",")), &[]),
            "bodies: too many: the limit is 100000",
        ),
        (run_file(vec![b' '; (64 << 20) + 1], &[]), "at most 64 MiB"),
        (lockstep(&["run", TOWER, "--steps", "50000001"]), "50000000"),
        (lockstep(&["run", TOWER, "--every", "0"]), "--every"),
        (lockstep(&["run", TOWER, "--frame-ms", "16,0"]), "a frame lasts from 0.1"),
        (lockstep(&["run", "towr.json"]), "give a scene file, or a game"),
    ] {
        assert_eq!(ran.status, 2);
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn completions_name_the_commands() {
    assert!(lockstep(&["completions", "bash"]).stdout.contains("--frame-ms"));
}
