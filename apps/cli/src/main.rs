//! The `lockstep` command.

#[cfg(not(any(feature = "rapier-det", feature = "rapier")))]
compile_error!("choose a backend: the feature `rapier-det` or `rapier`");

#[cfg(feature = "bake")]
mod bake;
#[cfg(not(feature = "bake"))]
#[path = "bake_missing.rs"]
mod bake;
mod destination;
mod failure;
mod games;
mod info;
mod levels;
mod network_report;
mod online;
mod output;
mod predicting;
mod progress;
mod replays;
mod run;
mod script;
mod sessions;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Outcome;
use crate::output::Output;

/// Run, replay and share deterministic physics.
#[derive(Parser)]
#[command(name = "lockstep", version, after_help = failure::EXIT_STATUS_HELP)]
struct Cli {
    /// Print one JSON object, for scripts
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show the version and the backend's identity
    Info,
    /// Run a scene or a sample at full speed, and print its checksums
    Run(run::Args),
    /// Bake a glTF file into a level (needs the feature `bake`)
    Bake(bake::Args),
    #[command(flatten)]
    Replays(replays::Command),
    #[command(flatten)]
    Sessions(sessions::Command),
    #[command(flatten)]
    Online(online::Command),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let output = Output::new(cli.json);
    failure::exit_code(match cli.command {
        Command::Info => info::run(output),
        Command::Run(args) => run::run(&args, output),
        Command::Bake(args) => bake::run(&args, output),
        Command::Replays(command) => replays::run(command, output),
        Command::Sessions(command) => sessions::run(command, output),
        Command::Online(command) => online::run(command, output),
        Command::Completions { shell } => completions(shell, output),
    })
}

fn completions(shell: clap_complete::Shell, output: Output) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "lockstep", &mut script);
    let script = String::from_utf8_lossy(&script);
    output.print(&serde_json::json!({ "script": script }), &script)?;
    Ok(failure::Finding::Fine)
}
