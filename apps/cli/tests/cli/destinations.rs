//! A path that cannot take a command's output is refused before play.

use std::fs;

use crate::command::lockstep;

/// If it were played, it would end in a refusal that names the asset, or be stuck.
fn unplayable_scene() -> String {
    let spawn = serde_json::json!({"id": 1, "colliders": [{"shape": {"asset": "0".repeat(64)}}]});
    serde_json::json!({"steps": 9, "bodies": [], "inputs": [{"step": 5, "input": {"spawn": spawn}}]}).to_string()
}

fn commands(scene: &str) -> [Vec<&str>; 3] {
    [vec!["run", scene], vec!["simulate", scene, "--loss=1"], vec!["join", "ws://127.0.0.1:0/rooms/a", scene]]
}

#[track_caller]
fn assert_refused(command: &[&str], options: &[&str], cause: &str) {
    let ran = lockstep(&[command, options].concat());
    assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(cause), "{command:?}: {}", ran.stderr);
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_play() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let (scene, locked) = (path("scene.json"), path("locked"));
    fs::write(&scene, unplayable_scene()).unwrap();
    fs::write(&locked, "precious").unwrap();
    let mut permissions = fs::metadata(&locked).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&locked, permissions).unwrap();

    for command in commands(&scene).into_iter().chain([vec!["demo"]]) {
        for bad in [path("missing/a.replay"), path(""), path("locked/a"), path(&"n".repeat(300)), locked.clone()] {
            assert_refused(&command, &["--record", &bad], "it cannot be written");
        }
    }
    assert_refused(&commands(&scene)[1], &["--reports", &locked], "it cannot be written as a folder");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[cfg(unix)]
#[test]
fn the_scene_is_never_replaced_by_its_own_record() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let scene = path("scene.json");
    fs::write(&scene, unplayable_scene()).unwrap();
    std::os::unix::fs::symlink(&scene, path("soft.json")).unwrap();
    fs::hard_link(&scene, path("hard.json")).unwrap();
    fs::create_dir(path("inner")).unwrap();

    for command in commands(&scene) {
        for name in ["scene.json", "inner/../scene.json", "soft.json", "hard.json"] {
            assert_refused(&command, &["--record", &path(name)], "would replace");
        }
    }
    assert_eq!(fs::read_to_string(scene).unwrap(), unplayable_scene());
}
