//! The page: building it, serving it, and testing it in browsers.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::suites::WORKSPACE_FEATURES;
use crate::wasm::{self, folder};
use crate::{compat, node, shell};

const USUAL_ADDRESS: &str = "127.0.0.1:8787";

pub fn play() -> Result<()> {
    build_page()?;
    let address = if TcpListener::bind(USUAL_ADDRESS).is_ok() { USUAL_ADDRESS } else { "127.0.0.1:0" };
    let mut relay = shell::program(release_command()?);
    relay
        .args(["relay", "--json", "--listen", address, "--datagrams", "127.0.0.1:0", "--static"])
        .arg(app().join("dist"));
    relay.arg("--store").arg(format!("sqlite:{}", folder().join("rooms.db").display()));
    let mut relay = relay.stdout(Stdio::piped()).spawn().context("cannot start the relay")?;

    let mut stdout = BufReader::new(relay.stdout.take().context("the relay has no output")?);
    let mut report = Vec::new();
    stdout.read_until(b'}', &mut report)?;
    if let Ok(report) = serde_json::from_slice::<serde_json::Value>(&report) {
        println!("\nPlay at http://{}/ and stop with Ctrl-C\n", report["address"].as_str().unwrap_or(address));
    }
    stdout.lines().for_each(drop);
    let status = relay.wait()?;
    ensure!(status.success(), "the relay failed: {status}");
    Ok(())
}

pub fn test() -> Result<()> {
    build_page()?;
    lint_typescript()?;
    shell::run(
        npm().arg("test").env("LOCKSTEP", debug_command()?).env("LOCKSTEP_RELEASED", compat::released_command()?),
    )
}

pub fn lint() -> Result<()> {
    wasm::lint()?;
    // The types that `tsc` checks against come with the wasm.
    build_page()?;
    lint_typescript()
}

/// Builds what the benchmark needs, and gives the command that runs it.
pub fn bench() -> Result<Command> {
    let bench_build = folder().join("bench");
    build_wasm(&["--features", "bench"], &bench_build)?;
    fs::write(bench_build.join("package.json"), r#"{ "type": "module" }"#)?;
    build_page()?;
    let mut bench = npm();
    bench.args(["run", "--silent", "bench", "--"]).arg(release_command()?).arg(bench_build);
    Ok(bench)
}

fn build_page() -> Result<()> {
    build_wasm(&[], &app().join("pkg"))?;
    shell::run(npm().args(["run", "build"]))
}

fn build_wasm(options: &[&str], out: &Path) -> Result<()> {
    wasm::build("lockstep-web", options, &out.join("games"), || node::install(&app()))
}

fn lint_typescript() -> Result<()> {
    shell::run(npm().args(["run", "lint"]))
}

/// As `cargo xtask test` builds it, so that after that task there is nothing to do.
pub fn debug_command() -> Result<PathBuf> {
    let mut cargo = shell::cargo();
    cargo.args(["test", "--locked", "--workspace", "--features", WORKSPACE_FEATURES, "--test", "cli", "--no-run"]);
    shell::run(&mut cargo)?;
    Ok(shell::executable(&shell::target().join("debug"), "lockstep"))
}

pub fn release_command() -> Result<PathBuf> {
    shell::run(shell::cargo().args(["build", "--locked", "--release", "--features", "datagrams"]))?;
    Ok(shell::executable(&shell::target().join("release"), "lockstep"))
}

fn npm() -> Command {
    node::npm(&app())
}

pub fn app() -> PathBuf {
    shell::root().join("apps/web")
}
