//! `lockstep bake`, and scenes and replays on a level.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::command::{json, lockstep};

/// A folder with a model, and a scene that names the level of that model.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write_model(json!({"name": "Crate-prop-box", "translation": [0, 4, 0], "extras": {"body_id": 1}}));
        let inputs = json!([{"step": 5, "input": {"wake": {"body": 1}}}]);
        let scene = json!({"edition": 2, "level": "yard.level", "steps": 180, "bodies": [], "inputs": inputs});
        fs::write(project.path("scene.json"), scene.to_string()).unwrap();
        project
    }

    fn baked() -> Self {
        let project = Self::new();
        json(&["bake", &project.path("yard.gltf")]);
        project
    }

    fn write_model(&self, prop: Value) {
        let ground = json!({"name": "Ground-fixed-box", "translation": [0, -1, 0], "scale": [9, 1, 9]});
        let nodes = json!([ground, prop, {"name": "Tree", "mesh": 0}]);
        let model = json!({"asset": {"version": "2.0"}, "nodes": nodes, "meshes": [{"primitives": []}]});
        fs::write(self.path("yard.gltf"), model.to_string()).unwrap();
    }

    fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }
}

#[test]
fn baking_writes_a_level_beside_its_model_and_says_what_is_in_it() {
    let project = Project::new();
    let report = json(&["bake", &project.path("yard.gltf")]);

    assert_eq!(report["bytes"], fs::read(project.path("yard.level")).unwrap().len());
    assert_eq!(report["left_out"], json!(["Tree"]));
    let nodes =
        report["nodes"].as_array().unwrap().iter().map(|node| json!([node["label"], node["role"], node["body"]]));
    assert_eq!(Vec::from_iter(nodes), [json!(["Crate", "prop", 1]), json!(["Ground", "fixed", 1_000_000_000])]);
    let text = lockstep(&["bake", &project.path("yard.gltf"), &project.path("other.level"), "--nodes"]).stdout;
    assert!(text.contains("1000000000          1  Ground-fixed-box\nfixed 1, prop 1, sensor 0, marker 0"), "{text}");
    assert_eq!(fs::read(project.path("other.level")).unwrap(), fs::read(project.path("yard.level")).unwrap());
}

#[test]
fn the_rallys_level_is_what_its_model_bakes_to() {
    let project = Project::new();
    json(&["bake", "samples/rally/track/track.glb", &project.path("track.level")]);
    let baked = lockstep3d::level::Level::from_bytes(&fs::read(project.path("track.level")).unwrap()).unwrap();
    assert_eq!(baked.id(), lockstep_rally::level().id());
}

#[test]
fn a_bad_model_names_its_node_and_leaves_the_last_level() {
    let project = Project::baked();
    let before = fs::read(project.path("yard.level")).unwrap();
    project.write_model(json!({"name": "Crate-prop"}));
    let ran = lockstep(&["bake", &project.path("yard.gltf")]);

    assert_eq!(ran.status, 2);
    assert!(ran.stderr.contains(r#"yard.gltf: node "Crate-prop": it has no mesh"#), "{}", ran.stderr);
    assert_eq!(fs::read(project.path("yard.level")).unwrap(), before);
}

#[test]
fn neither_a_model_nor_a_level_is_written_over_by_mistake() {
    let project = Project::baked();
    let [model, level, scene] = ["yard.gltf", "yard.level", "scene.json"].map(|name| project.path(name));
    for args in [&["bake", &model, &model][..], &["run", &scene, "--record", &level]] {
        let ran = lockstep(args);
        assert!(ran.status == 2 && ran.stderr.contains("writing here would replace"), "{}", ran.stderr);
    }
}

#[test]
fn a_scene_plays_on_its_level_and_its_replay_needs_that_level() {
    let project = Project::baked();
    let [level, scene, replay] = ["yard.level", "scene.json", "game.replay"].map(|name| project.path(name));
    let ran = json(&["run", &scene, "--bodies", "--record", &replay]);

    assert!((ran["bodies"][0]["position"][1].as_f64().unwrap() - 1.0).abs() < 0.02, "{ran}");
    assert_eq!(json(&["verify", &replay, "--level", &level])["checks_met"], 3);
    assert_eq!(json(&["inspect", &replay, "--level", &level, "--at", "60"])["checks"][0], ran["checks"][0]);
    assert_eq!(json(&["diff", &replay, &replay, "--level", &level])["steps_compared"], 180);

    project.write_model(json!({"name": "Crate-prop-box", "translation": [0, 4, 0], "extras": {"body_id": 1, "a": 1}}));
    json(&["bake", &project.path("yard.gltf")]);
    for args in [&["verify", &replay][..], &["verify", &replay, "--level", &level]] {
        let ran = lockstep(args);
        assert!(ran.status != 0 && ran.stderr.ends_with("give its file with --level\n"), "{}", ran.stderr);
    }
}

#[test]
fn peers_agree_on_a_level_through_a_late_join() {
    let project = Project::baked();
    assert_eq!(json(&["simulate", &project.path("scene.json"), "--join-at", "90"])["agreed"], true);
}

#[test]
fn a_scene_whose_level_cannot_be_read_names_the_file() {
    let project = Project::new();
    let run = || lockstep(&["run", &project.path("scene.json")]);
    assert!(run().stderr.contains(&format!("scene.json, level: {}: ", project.path("yard.level"))));

    for (file, status, cause) in [(&b"glTF"[..], 2, "`lockstep bake` makes one"), (b"LSLV\x09", 3, "format version 9")]
    {
        fs::write(project.path("yard.level"), file).unwrap();
        let ran = run();
        assert!(ran.status == status && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}
