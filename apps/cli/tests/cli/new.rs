//! `new`. `xtask/starter` tests the game that it writes, and `cargo xtask outside` builds the whole project.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::command::{self, lockstep};
use crate::nudges::Folder;

#[test]
fn cargo_reads_a_new_project_whose_game_has_its_name() {
    let folder = Folder::new();
    let project = folder.path("in a folder/marble-run");
    command::json(&["new", &project]);

    let metadata = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version=1"])
        .current_dir(&project)
        .output();
    let package = serde_json::from_slice::<Value>(&metadata.unwrap().stdout).unwrap()["packages"][0].take();
    let paths = package["dependencies"].as_array().unwrap().iter().filter_map(|dependency| dependency["path"].as_str());
    assert_eq!((paths.filter(|path| fs::exists(path).unwrap()).count(), &package["name"]), (2, &"marble-run".into()));
    assert!(fs::read_to_string(format!("{project}/src/lib.rs")).unwrap().contains(r#"GameId::new("marble-run", 1)"#));
}

#[test]
fn a_bad_name_or_a_folder_in_use_is_refused_and_nothing_is_written() {
    let folder = Folder::new();
    fs::create_dir(folder.path("used")).unwrap();
    fs::write(folder.path("used/README.md"), "mine").unwrap();
    for (name, cause) in [
        ("used", "not an empty folder"),
        ("3d", "start with a letter"),
        ("a b", "only ASCII"),
        ("serde", "uses that name"),
    ] {
        let ran = lockstep(&["new", &folder.path(name)]);
        assert!(ran.status == 2 && ran.stderr.contains(cause), "{}", ran.stderr);
    }
    assert_eq!(
        (folder.names(), fs::read(folder.path("used/README.md")).unwrap()),
        (vec!["used".into()], b"mine".into())
    );
}
