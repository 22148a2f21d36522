//! Holds today's code to the release: its API, the programs written for it, and its protocol.

mod api;
mod editions;
mod exports;
mod play;
mod process;
mod programs;
mod tree;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use self::tree::Tree;

#[derive(clap::Args)]
pub struct Args {
    /// Only these
    checks: Vec<Check>,
    /// Install the tools that it needs, and check nothing
    #[arg(long, conflicts_with = "checks")]
    install: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Check {
    /// Each published crate's public API, against the release's
    Api,
    /// The released samples, command and tests, compiled against today's libraries
    Programs,
    /// The released command beside today's, on loopback
    Play,
}

/// Builds the release's `lockstep` command, and gives its path.
pub fn released_command() -> Result<PathBuf> {
    play::build(&Tree::release()?)
}

pub fn run(args: &Args) -> Result<()> {
    if args.install {
        return api::install_semver_checks().map(drop);
    }
    let release = Tree::release()?;
    let mut failed = Vec::new();
    for check in [Check::Api, Check::Programs, Check::Play] {
        if !args.checks.is_empty() && !args.checks.contains(&check) {
            continue;
        }
        let result = match check {
            Check::Api => api::check(&release),
            Check::Programs => programs::check(&release),
            Check::Play => play::check(&release),
        };
        if let Err(error) = result {
            eprintln!("error: {error:#}");
            failed.push(check);
        }
    }
    ensure!(failed.is_empty(), "these checks against the release failed: {failed:?}");
    Ok(())
}
