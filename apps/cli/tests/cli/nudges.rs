//! A scene whose inputs are numbered, so that a record shows which it holds.

use std::fs;

use serde_json::{Value, json};

use crate::command;

/// The impulse of nudge number n is n + 1 times this, which is exact in a float.
const UNIT: f64 = 1.0 / 1_048_576.0;

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Two drifting balls, one of which is nudged at step 0 and after every `interval` steps.
    pub fn scene(&self, rate: u32, steps: u64, interval: u64) -> String {
        let ball = |id: u64| {
            let colliders = json!([{"shape": {"ball": {"radius": 0.4}}}]);
            json!({"id": id, "position": [3 * id, 0, 0], "velocity": [0, 0.1, 0], "can_sleep": false, "colliders": colliders})
        };
        let nudge = |number: u64| {
            let impulse = json!({"body": number % 2, "impulse": [0, (number + 1) as f64 * UNIT, 0]});
            json!({"step": number * interval, "input": {"impulse": impulse}})
        };
        let inputs: Vec<_> = (0..steps.div_ceil(interval)).map(nudge).collect();
        let scene =
            json!({"rate": rate, "steps": steps, "gravity": [0, 0, 0], "bodies": [ball(0), ball(1)], "inputs": inputs});
        fs::write(self.path("scene.json"), scene.to_string()).unwrap();
        self.path("scene.json")
    }

    pub fn as_json(&self, replay: &str) -> Value {
        let converted = self.path("converted.json");
        command::json(&["convert", replay, &converted]);
        let bytes = fs::read(&converted).unwrap();
        fs::remove_file(converted).unwrap();
        serde_json::from_slice(&bytes).unwrap()
    }
}

/// The numbers of the nudges in a JSON replay, in order: those of one player, or of all.
pub fn nudges_of(replay: &Value, player: Option<u64>) -> Vec<u64> {
    let inputs = replay["inputs"].as_array().unwrap().iter();
    let wanted = inputs.filter(|input| player.is_none_or(|player| input["player"] == player));
    wanted.map(|input| (input["input"]["impulse"]["impulse"][1].as_f64().unwrap() / UNIT) as u64 - 1).collect()
}
