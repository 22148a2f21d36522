//! The three native builds that are tested. Cargo unifies features, so each is a call of its own.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::{compat, shell, verify};

/// The features under which the whole workspace is tested and linted.
pub const WORKSPACE_FEATURES: &str =
    "lockstep-backend-rapier-det/f64,lockstep-probe/f64,lockstep-cli/bake,lockstep-cli/datagrams,lockstep-cli/postgres";
/// Those of them that the first release has too.
pub const RELEASED_FEATURES: &str = "lockstep-backend-rapier-det/f64,lockstep-probe/f64";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Suite {
    /// Everything, on the deterministic build
    Workspace,
    /// The adapter, on Rapier's standard build
    Standard,
    /// The adapter, on the deterministic build with threads
    Parallel,
}

impl Suite {
    /// `thorough` adds `f64` to the standard and the parallel build, which doubles their time.
    pub fn cargo_test(self, thorough: bool) -> Command {
        let mut cargo = shell::cargo();
        cargo.args(["test", "--locked", "--no-fail-fast"]).env("CARGO_TARGET_DIR", self.folder());
        if self == Self::Workspace {
            cargo.args(["--workspace", "--features", WORKSPACE_FEATURES]);
            return cargo;
        }
        cargo.args(["-p", "lockstep-backend-rapier", "-p", "lockstep-probe", "--test", "rapier", "--test", "probe"]);
        cargo.arg("--no-default-features").args(thorough.then_some("--features=lockstep-probe/f64"));
        if self == Self::Parallel {
            cargo.arg("--features=lockstep-probe/deterministic,lockstep-probe/parallel");
        }
        cargo
    }

    /// The other two have a folder apart, or their probes would overwrite the workspace's.
    pub fn folder(self) -> PathBuf {
        if self == Self::Workspace { shell::target() } else { shell::target().join("variants") }
    }
}

pub fn test_deployments() -> Result<()> {
    let mut cargo = Suite::Workspace.cargo_test(false);
    cargo.env("LOCKSTEP_RELEASED", compat::released_command()?);
    // They play in real time, and leave the machine mostly idle.
    shell::run(cargo.args(["--test", "proxy", "--", "--test-threads=4", "--show-output"]))
}

pub fn test(only: Option<Suite>, thorough: bool) -> Result<()> {
    for suite in [Suite::Workspace, Suite::Standard, Suite::Parallel] {
        if only.map_or(thorough || suite != Suite::Parallel, |only| only == suite) {
            shell::run(&mut suite.cargo_test(thorough))?;
        }
    }
    if only.is_none() {
        verify::run(&verify::Args::native(thorough))?;
    }
    Ok(())
}
