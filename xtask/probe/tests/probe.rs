use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

fn ask(ask: Value) -> Value {
    let mut probe = Command::new(env!("CARGO_BIN_EXE_lockstep-probe"));
    let mut probe = probe.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    probe.stdin.take().unwrap().write_all(json!({ "precision": 32, "ask": ask }).to_string().as_bytes()).unwrap();
    serde_json::from_slice(&probe.wait_with_output().unwrap().stdout).unwrap()
}

#[test]
fn no_other_crate_changes_the_flavour_that_was_asked_for() {
    assert_eq!(ask(json!("about"))["identity"]["deterministic"], cfg!(feature = "deterministic"));
}

#[test]
fn a_room_admits_its_own_build() {
    assert_eq!(ask(json!({ "admit": ask(json!("knock")) })), json!({ "incompatible": false }));
}
