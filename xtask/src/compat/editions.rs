//! The released command lacks edition 2, so it must refuse a scene, a replay and a room that are in it.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::process::{Process, Relay, wait_for};
use crate::shell;

/// The command's exit statuses.
const BAD_INPUT: i32 = 2;
const INCOMPATIBLE: i32 = 3;

pub fn check(released: &Path, today: &Path, folder: &Path) -> Result<()> {
    // The hard case: nothing but its edition is new, so the release could play it, to other bits.
    let mut scene: Value = serde_json::from_slice(&fs::read(shell::root().join("samples/scenes/churn.json"))?)?;
    fs::create_dir_all(folder)?;
    fs::write(folder.join("first.json"), scene.to_string())?;
    scene["edition"] = 2.into();
    fs::write(folder.join("second.json"), scene.to_string())?;
    fs::copy(shell::root().join("samples/scenes/derby.json"), folder.join("derby.json"))?;

    let start = |lockstep: &Path, name: &str, line: &str| {
        Process::start(shell::program(lockstep).args(line.split(' ')).current_dir(folder), folder, name)
    };
    let require_refusal = |line: &str, expected: i32| {
        let (status, words) = start(released, "refusal", line)?.failure()?;
        eprintln!("  released {line}: {words}");
        ensure!(status == Some(expected), "`{line}` ended with {status:?}, not {expected}");
        Ok(())
    };

    start(released, "control", "run first.json")?.report()?;
    for scene in ["second", "derby"] {
        require_refusal(&format!("run {scene}.json"), BAD_INPUT)?;
        for form in ["replay", "replay.json", "link"] {
            start(today, "recorder", &format!("run {scene}.json --record {scene}.{form}"))?.report()?;
            require_refusal(&format!("verify {scene}.{form}"), INCOMPATIBLE)?;
        }
    }

    // To the released relay, an edition is an asset that the peer lacks.
    for (lockstep, status) in [(released, BAD_INPUT), (today, INCOMPATIBLE)] {
        let relay = Relay::start(lockstep, "127.0.0.1:0", &[], folder, "relay")?;
        let join = |options: &str| format!("join ws://{}/rooms/second {options}", relay.address());
        let mut creator = start(today, "creator", &join("second.json"))?;
        wait_for("the room to open", || {
            creator.ensure_running()?;
            Ok((relay.metric("turns_total")? > 0).then_some(()))
        })?;
        require_refusal(&join("first.json --seconds 3"), status)?;
        require_refusal(&join("first.json --seconds 3 --spectate"), status)?;

        let joined = start(today, "joiner", &join("second.json --seconds 3"))?.report()?;
        creator.signal("TERM")?;
        ensure!(joined["agreed"] == true && creator.report()?["agreed"] == true, "today's peers did not agree");
        ensure!(relay.metric("divergences_total")? == 0, "the relay found a desync");
    }
    Ok(())
}
