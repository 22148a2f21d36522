use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::{bevy, npm, shell, web};

#[derive(Clone, Copy, clap::ValueEnum)]
#[value(rename_all = "snake_case")]
pub enum Bench {
    CatchUp,
    Assets,
    Snapshot,
    Replay,
    Sessions,
    Load,
    Store,
    Authority,
    Rollback,
    Rally,
    Tools,
    Limits,
    Web,
    Npm,
    Bevy,
}

/// Runs the benchmarks, and ends with a table of the figures that they printed.
pub fn run(only: &[Bench]) -> Result<()> {
    let mut table = String::from("\n| Figure | Measured | Target | Basis |\n| --- | --- | --- | --- |\n");
    let chosen = if only.is_empty() { clap::ValueEnum::value_variants() } else { only };
    let outcome = chosen.iter().try_for_each(|bench| gather(&mut bench.command()?, &mut table));
    println!("{table}");
    outcome
}

/// One of the workspace's own. All are built with the same features, so that they share a Rapier.
pub fn in_workspace(name: &str) -> Command {
    let mut cargo = shell::cargo();
    let features = "lockstep-cli/datagrams,lockstep-cli/postgres";
    cargo.args(["bench", "--locked", "--workspace", "--features", features, "--bench", name]);
    cargo
}

impl Bench {
    fn command(self) -> Result<Command> {
        match self {
            Self::Web => web::bench(),
            Self::Npm => npm::bench(),
            Self::Bevy => Ok(bevy::cargo(&["bench", "--locked"])),
            _ => Ok(in_workspace(clap::ValueEnum::to_possible_value(&self).context("it has no name")?.get_name())),
        }
    }
}

fn gather(command: &mut Command, table: &mut String) -> Result<()> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    for line in BufReader::new(child.stdout.take().context("the benchmark has no output")?).lines() {
        let line = line?;
        eprintln!("{line}");
        table.extend(line.strip_prefix("figure ").map(|row| format!("{row} |\n")));
    }
    ensure!(child.wait()?.success(), "a benchmark failed");
    Ok(())
}
