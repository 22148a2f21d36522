//! Building the wasm of the page and of the npm package, which share a profile and so their dependencies.

use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result};

use crate::{shell, toolchain};

/// Builds `package`, and writes its bindings as `out.js` and `out_bg.wasm`. Most of that build keeps only
/// one core busy, so `meanwhile` runs beside it.
pub fn build(package: &str, options: &[&str], out: &Path, meanwhile: impl Fn() -> Result<()> + Sync) -> Result<()> {
    let mut cargo = toolchain::cargo_for(toolchain::WASM)?;
    // Either would take the place of the flags in wasm.toml.
    cargo.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    // A cdylib only here, so that native builds do not link one.
    cargo.args(["rustc", "--locked", "-p", package, "--crate-type", "cdylib", "--target", toolchain::WASM]);
    cargo.args(["--config", "apps/web/wasm.toml", "--profile", "web", "--target-dir"]).arg(folder());
    let bindgen = thread::scope(|scope| {
        let tools = scope.spawn(|| meanwhile().and_then(|()| build_bindgen()));
        shell::run(cargo.args(options)).and(tools.join().expect("setting up does not panic"))
    })?;
    let wasm = folder().join(toolchain::WASM).join(format!("web/{}.wasm", package.replace('-', "_")));
    let (out_folder, name) = out.parent().zip(out.file_name()).context("the bindings need a folder and a name")?;
    shell::run(shell::program(bindgen).arg(wasm).arg(out_folder).arg(name))
}

/// Runs clippy on what the workspace's own lint does not see.
pub fn lint() -> Result<()> {
    let mut cargo = toolchain::cargo_for(toolchain::WASM)?;
    let tools = Path::new(cargo.get_program()).parent().map(Path::to_owned);
    let path = std::env::var_os("PATH").unwrap_or_default();
    cargo.env("PATH", std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&path)))?);
    cargo.args(["clippy", "--locked", "-p", "lockstep-browser", "-p", "lockstep-script", "--target", toolchain::WASM]);
    shell::run(cargo.arg("--target-dir").arg(folder()).args(["--", "--deny", "warnings"]))?;
    // This tool is behind a feature.
    let mut cargo = shell::cargo();
    cargo.args(["clippy", "--locked", "-p", "lockstep-bindgen", "--features", "tool", "--target-dir"]);
    shell::run(cargo.arg(folder().join("tool")).args(["--", "--deny", "warnings"]))
}

fn build_bindgen() -> Result<PathBuf> {
    let (mut cargo, folder) = (shell::cargo(), folder().join("tool"));
    cargo.args(["build", "--locked", "--quiet", "-p", "lockstep-bindgen", "--features", "tool"]);
    // It runs for a few seconds, so optimising it would cost far more than it saved.
    cargo.args(["--config", "profile.dev.opt-level=0"]);
    shell::run(cargo.arg("--target-dir").arg(&folder))?;
    Ok(shell::executable(&folder.join("debug"), "lockstep-bindgen"))
}

/// Apart from the other builds, whose flags and profiles differ.
pub fn folder() -> PathBuf {
    shell::target().join("web")
}
