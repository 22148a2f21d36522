//! Finds or sets up a Rust for another target, or of another version.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::shell;

pub const WASM: &str = "wasm32-unknown-unknown";
pub const ARM64: &str = "aarch64-unknown-linux-gnu";

/// The oldest Rust that the workspace supports. conda-forge has both targets for it.
const OLDEST_RUST: &str = concat!(env!("CARGO_PKG_RUST_VERSION"), ".0");

/// Cargo for `target`: the usual one if it has the target or rustup can add it, else conda-forge's.
pub fn cargo_for(target: &str) -> Result<Command> {
    let folder = shell::output(shell::program("rustc").args(["--print", "target-libdir", "--target", target]))?;
    let is_usual = Path::new(folder.trim()).exists() || rustup_can(&["target", "add", target])?;
    let mut cargo = if is_usual { shell::cargo() } else { conda_cargo()? };
    cargo.env("CARGO_TARGET_DIR", shell::target().join("cross"));
    cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    Ok(cargo)
}

/// Cargo of the workspace's `rust-version`: rustup's if it can install that, else conda-forge's.
pub fn oldest_cargo() -> Result<Command> {
    if !rustup_can(&["toolchain", "install", OLDEST_RUST, "--profile", "minimal", "--no-self-update"])? {
        return conda_cargo();
    }
    let mut cargo = shell::program("rustup");
    cargo.args(["run", OLDEST_RUST, "cargo"]);
    Ok(cargo)
}

/// Once conda-forge has had to stand in for rustup, rustup is not asked again.
fn rustup_can(arguments: &[&str]) -> Result<bool> {
    let mut rustup = shell::program("rustup");
    rustup.args(arguments).env("RUSTUP_MAX_RETRIES", "0").stdout(Stdio::null()).stderr(Stdio::null());
    Ok(!conda_prefix()?.exists() && rustup.status().is_ok_and(|status| status.success()))
}

/// Where the tasks keep the tools that they install.
pub fn cache() -> Result<PathBuf> {
    Ok(env::home_dir().context("there is no home folder")?.join(".cache/lockstep"))
}

fn conda_prefix() -> Result<PathBuf> {
    Ok(cache()?.join(format!("rust-{OLDEST_RUST}")))
}

fn conda_cargo() -> Result<Command> {
    let prefix = conda_prefix()?;
    if ![WASM, ARM64].iter().all(|target| prefix.join("lib/rustlib").join(target).exists()) {
        let packages = ["rust".to_owned(), format!("rust-std-{WASM}"), format!("rust-std-{ARM64}")];
        let mut create = shell::program("micromamba");
        create.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]).arg(&prefix);
        shell::run(create.args(packages.map(|package| format!("{package}={OLDEST_RUST}"))))
            .context("rustup cannot fetch this Rust; install rustup, or micromamba")?;
    }
    let mut cargo = shell::program(prefix.join("bin/cargo"));
    cargo.env("RUSTC", prefix.join("bin/rustc"));
    Ok(cargo)
}
