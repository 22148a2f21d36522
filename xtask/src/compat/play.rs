//! Plays the released command beside today's, on loopback.
//!
//! It reads only what is promised: exit statuses, the keys of `--json`, and the relay's metrics.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::editions;
use super::process::{Process, Relay, TIMEOUT, wait_for};
use super::tree::{self, Build, RELEASE, Tree};
use crate::shell;

const GAMES: [&str; 2] = ["tabletop", "arena"];
/// Seven seconds. A newcomer is sent the last five of a room's turns, and must get the rest from a peer.
const TURNS_UNTIL_LATE: u64 = 140;
/// Four seconds: time for a newcomer to fetch the game, and for all to compare checks.
const TURNS_TOGETHER: u64 = 80;

/// One release's `lockstep` command.
struct Lockstep {
    name: &'static str,
    path: PathBuf,
    has_datagrams: bool,
}

impl Lockstep {
    fn relay(&self, listen: &str, folder: &Path, name: &str) -> Result<Relay> {
        let options: &[&str] = if self.has_datagrams { &["--datagrams", "127.0.0.1:0"] } else { &[] };
        Relay::start(&self.path, listen, options, folder, name)
    }
}

pub fn check(release: &Tree) -> Result<()> {
    let released = Lockstep { name: "released", path: build(release)?, has_datagrams: false };
    let today = Lockstep { name: "today", path: build(&Tree::today())?, has_datagrams: true };
    for (command, is_released) in [(&released, true), (&today, false)] {
        let version = shell::output(shell::program(&command.path).arg("--version"))?;
        ensure!(version.contains(RELEASE) == is_released, "{} is the wrong build: {version}", command.path.display());
    }
    let folder = tree::folder().join("play");
    tree::remove_folder(&folder)?;

    editions::check(&released.path, &today.path, &folder.join("editions")).context("edition 2")?;

    let orders = [[&released, &today], [&today, &released]];
    let mut failures = 0;
    for game in GAMES {
        let mut scenarios = Vec::new();
        for relays in orders {
            for [creator, joiner] in orders {
                let name = format!("{game}-by-{}-on-{}", creator.name, relays[0].name);
                scenarios.push(Scenario {
                    folder: folder.join(name),
                    game,
                    relays,
                    creator,
                    joiner,
                    released: &released,
                    today: &today,
                });
            }
        }
        // They play in real time, and leave the machine mostly idle.
        failures += thread::scope(|scope| {
            let threads: Vec<_> = scenarios.iter().map(|scenario| scope.spawn(|| scenario.passes())).collect();
            threads.into_iter().map(|thread| thread.join()).filter(|passed| !matches!(passed, Ok(true))).count()
        });
    }
    ensure!(failures == 0, "{failures} games between the releases failed; their logs are in {}", folder.display());
    Ok(())
}

/// Builds a tree's command, and gives its path.
pub fn build(tree: &Tree) -> Result<PathBuf> {
    shell::run(tree.cargo(Build::Workspace, "build")?.args(["--bin", "lockstep"]))?;
    Ok(tree.output().join(format!("debug/lockstep{EXE_SUFFIX}")))
}

/// A room that a peer of one release creates and two of the other join, on one release's relay and then the other's.
struct Scenario<'a> {
    folder: PathBuf,
    game: &'static str,
    relays: [&'a Lockstep; 2],
    creator: &'a Lockstep,
    joiner: &'a Lockstep,
    released: &'a Lockstep,
    today: &'a Lockstep,
}

struct Player<'a> {
    name: &'static str,
    process: Process,
    /// The release that it is not of.
    verifier: &'a Lockstep,
    /// The step that it resumed the game at, or 0.
    first_step: u64,
}

impl<'a> Scenario<'a> {
    fn passes(&self) -> bool {
        let name = self.folder.file_name().unwrap_or_default().display();
        let result = self.play();
        match &result {
            Ok(checks) => eprintln!("  {name}: three peers agree on {checks} checks"),
            Err(error) => eprintln!("  {name}: FAILED: {error:#}"),
        }
        result.is_ok()
    }

    /// Gives the number of checks that all three peers made.
    fn play(&self) -> Result<usize> {
        fs::create_dir_all(&self.folder)?;
        let relay = self.relays[0].relay("127.0.0.1:0", &self.folder, "first-relay")?;
        let mut players = vec![self.join(&relay, "creator", 1, self.creator, self.joiner)?];
        play_on(&relay, &mut players, TURNS_UNTIL_LATE)?;
        // One vote does not confirm a snapshot, so this one replays the creator's history.
        players.push(self.join(&relay, "by-history", 2, self.joiner, self.creator)?);
        play_on(&relay, &mut players, TURNS_TOGETHER)?;
        ensure!(relay.metric("snapshots_total")? == 0, "the second to join did not start from the history");
        // Now each release has a vote, so their digests must match. The creator is asked for the snapshot.
        players.push(self.join(&relay, "by-snapshot", 3, self.joiner, self.creator)?);
        play_on(&relay, &mut players, TURNS_TOGETHER)?;
        ensure!(relay.metric("divergences_total")? == 0, "the first relay found a desync");

        if self.relays[0].has_datagrams {
            let able = [self.creator, self.joiner, self.joiner].iter().filter(|peer| peer.has_datagrams).count() as u64;
            wait_for(
                "today's peers to take datagrams",
                || Ok((relay.metric("datagram_peers")? == able).then_some(())),
            )?;
        }

        // The joiners are held back, so that it is the creator who brings the game to the new relay.
        let address = relay.address().to_owned();
        players[1..].iter().try_for_each(|player| player.process.signal("STOP"))?;
        drop(relay);
        let relay = self.relays[1].relay(&address, &self.folder, "second-relay")?;
        wait_for("the room to be created again", || {
            players[0].process.ensure_running()?;
            Ok((relay.metric("turns_total")? > 0).then_some(()))
        })?;
        players[1..].iter().try_for_each(|player| player.process.signal("CONT"))?;
        play_on(&relay, &mut players, TURNS_TOGETHER)?;
        ensure!(relay.metric("divergences_total")? == 0, "the second relay found a desync");

        let reports = self.finish(players)?;
        let checks = compare(&reports)?;
        let steps = reports[0]["steps"].as_u64().context("the creator reported no steps")?;
        self.resume(steps).context("after --resume")?;
        Ok(checks)
    }

    /// The release cannot resume a game, but must be able to join one that has been resumed.
    fn resume(&self, first_step: u64) -> Result<()> {
        let relay = self.relays[0].relay("127.0.0.1:0", &self.folder, "third-relay")?;
        let mut command = self.join_command(&relay, "resumer", 4, self.today);
        command.arg("--resume").arg(self.record_path("creator"));
        let process = Process::start(&mut command, &self.folder, "resumer")?;
        let mut players = vec![Player { name: "resumer", process, verifier: self.released, first_step }];
        play_on(&relay, &mut players, 1)?;
        players.push(self.join(&relay, "newcomer", 5, self.released, self.today)?);
        // It has the whole game to replay first.
        play_on(&relay, &mut players, 2 * TURNS_TOGETHER)?;
        let reports = self.finish(players)?;
        ensure!(reports[1]["steps"].as_u64() > Some(first_step), "the newcomer is in another game");
        compare_checks(&reports).map(drop)
    }

    /// Stops the players, verifies their records, and gives their reports.
    fn finish(&self, mut players: Vec<Player>) -> Result<Vec<Value>> {
        players.iter().try_for_each(|player| player.process.signal("TERM"))?;
        let reports = players.iter_mut().map(|player| player.process.report()).collect::<Result<Vec<_>>>()?;
        for (player, report) in players.iter().zip(&reports) {
            self.verify_record(player, report).with_context(|| format!("the record of {}", player.name))?;
        }
        Ok(reports)
    }

    fn join(
        &self,
        relay: &Relay,
        name: &'static str,
        seed: u32,
        lockstep: &Lockstep,
        verifier: &'a Lockstep,
    ) -> Result<Player<'a>> {
        let process = Process::start(&mut self.join_command(relay, name, seed, lockstep), &self.folder, name)?;
        Ok(Player { name, process, verifier, first_step: 0 })
    }

    fn join_command(&self, relay: &Relay, name: &str, seed: u32, lockstep: &Lockstep) -> Command {
        let mut command = shell::program(&lockstep.path);
        command.args(["join", &format!("ws://{}/rooms/compat", relay.address()), self.game]);
        command.args(["--seed", &seed.to_string(), "--timeout", &TIMEOUT.as_secs().to_string()]);
        command.arg("--record").arg(self.record_path(name));
        command
    }

    fn record_path(&self, player: &str) -> PathBuf {
        self.folder.join(format!("{player}.replay"))
    }

    /// The other release must replay the record from step 0, and find each of the player's inputs in it once.
    fn verify_record(&self, player: &Player, report: &Value) -> Result<()> {
        let run = |verb: &str, files: &[&Path]| {
            let mut command = shell::program(&player.verifier.path);
            Process::start(command.arg(verb).args(files), &self.folder, &format!("{verb}-{}", player.name))?.report()
        };
        let binary = self.record_path(player.name);
        let json = binary.with_extension("replay.json");
        ensure!(run("verify", &[&binary])?["met"] == true, "it does not verify");
        run("convert", &[&binary, &json])?;

        let record: Value = serde_json::from_slice(&fs::read(json)?)?;
        let first_check = &record["checks"][0]["step"];
        ensure!(first_check == 60, "its first check is at step {first_check}");
        // A replay leaves out the player of an entry if that is player 0.
        let is_own = |entry: &&Value| report["player"] == entry["player"].as_u64().unwrap_or(0);
        // A resumed player has inputs from before, too.
        let is_new = |entry: &&Value| entry["step"].as_u64() >= Some(player.first_step);
        let entries = record["inputs"].as_array().into_iter().flatten();
        let recorded = entries.filter(is_own).filter(is_new).filter(|entry| entry.get("input").is_some()).count();
        let sent = &report["inputs_sent"];
        ensure!(recorded > 0 && *sent == recorded, "it holds {recorded} of the {sent} inputs sent");
        Ok(())
    }
}

/// Waits until every player is in the room, and then for so many turns.
fn play_on(relay: &Relay, players: &mut [Player], turns: u64) -> Result<()> {
    let count = players.len() as u64;
    let mut wait_for_metric = |name: &str, goal: u64| {
        wait_for(&format!("the relay's {name} to reach {goal}"), || {
            players.iter_mut().try_for_each(|player| player.process.ensure_running())?;
            Ok((relay.metric(name)? >= goal).then_some(()))
        })
    };
    wait_for_metric("players", count)?;
    wait_for_metric("turns_total", relay.metric("turns_total")? + turns)
}

/// Compares the reports of the creator and the two joiners, and gives the number of checks that all of them made.
fn compare(reports: &[Value]) -> Result<usize> {
    let each = |key: &str| Value::from_iter(reports.iter().map(|report| report[key].clone()));
    ensure!(each("agreed") == Value::from([true; 3]), "not all agreed: {}", each("agreed"));
    ensure!(each("player") == Value::from([0, 1, 2]), "a seat was lost: the players are {}", each("player"));
    ensure!(each("inputs_landed") == each("inputs_sent"), "not every input was applied");
    let restored = each("snapshots_restored");
    ensure!(restored[2].as_u64() > Some(0), "the last to join did not start from a snapshot");
    compare_checks(reports)
}

/// Gives the number of checks that all of the peers made.
fn compare_checks(reports: &[Value]) -> Result<usize> {
    let mut by_step: BTreeMap<Option<u64>, Vec<&Value>> = BTreeMap::new();
    for check in reports.iter().flat_map(|report| report["checks"].as_array()).flatten() {
        by_step.entry(check["step"].as_u64()).or_default().push(check);
    }
    for checks in by_step.values() {
        ensure!(checks.iter().all(|check| *check == checks[0]), "the checks at step {} differ", checks[0]["step"]);
    }
    let shared = by_step.values().filter(|checks| checks.len() == reports.len()).count();
    ensure!(shared >= 3, "the peers have only {shared} checks in common");
    Ok(shared)
}

#[test]
fn reports_that_differ_in_anything_that_matters_are_refused() {
    use serde_json::json;
    let checks = [60, 120, 180].map(|step| json!({ "step": step, "checksum": "aa" }));
    let reports = [0, 1, 2].map(|player| {
        json!({ "player": player, "agreed": true, "inputs_sent": 4, "inputs_landed": 4,
                "snapshots_restored": player / 2, "checks": checks })
    });
    assert_eq!(compare(&reports).unwrap(), 3);
    for (pointer, value, cause) in [
        ("/agreed", json!(false), "not all agreed"),
        ("/player", json!(3), "a seat was lost"),
        ("/inputs_landed", json!(3), "not every input"),
        ("/snapshots_restored", json!(0), "did not start from a snapshot"),
        ("/checks/1/checksum", json!("bb"), "at step 120 differ"),
        ("/checks", json!([]), "only 0 checks in common"),
    ] {
        let mut changed = reports.clone();
        *changed[2].pointer_mut(pointer).unwrap() = value;
        let error = compare(&changed).unwrap_err().to_string();
        assert!(error.contains(cause), "{pointer}: {error}");
    }
}
