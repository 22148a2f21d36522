//! The page: building it, serving it, and testing it in browsers.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, ensure};

use crate::suites::WORKSPACE_FEATURES;
use crate::{compat, shell, toolchain};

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
    // As `cargo xtask test` builds it, so that after that task there is nothing to do.
    let mut cargo = shell::cargo();
    cargo.args(["test", "--locked", "--workspace", "--features", WORKSPACE_FEATURES, "--test", "cli", "--no-run"]);
    shell::run(&mut cargo)?;
    let today = executable(&shell::target().join("debug"), "lockstep");
    shell::run(npm().arg("test").env("LOCKSTEP", today).env("LOCKSTEP_RELEASED", compat::released_command()?))
}

pub fn lint() -> Result<()> {
    // The workspace's own lint does not see the code that is for wasm alone.
    let mut cargo = toolchain::cargo_for(toolchain::WASM)?;
    let tools = Path::new(cargo.get_program()).parent().map(Path::to_owned);
    let path = std::env::var_os("PATH").unwrap_or_default();
    cargo.env("PATH", std::env::join_paths(tools.into_iter().chain(std::env::split_paths(&path)))?);
    cargo.args(["clippy", "--locked", "-p", "lockstep-browser", "--target", toolchain::WASM, "--target-dir"]);
    shell::run(cargo.arg(folder()).args(["--", "--deny", "warnings"]))?;
    // Nor does it see this tool, which is behind a feature.
    let mut cargo = shell::cargo();
    cargo.args(["clippy", "--locked", "-p", "lockstep-bindgen", "--features", "tool", "--target-dir"]);
    shell::run(cargo.arg(folder().join("tool")).args(["--", "--deny", "warnings"]))?;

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

fn install_packages() -> Result<()> {
    let modified = |file: &str| fs::metadata(app().join(file)).and_then(|about| about.modified()).ok();
    if modified("node_modules/.package-lock.json") >= modified("package-lock.json") {
        return Ok(());
    }
    let install = ["ci", "--ignore-scripts", "--no-audit", "--no-fund"];
    shell::run(npm().args(install)).context("the page needs npm, and Node 20.19 or later")
}

fn build_wasm(options: &[&str], out: &Path) -> Result<()> {
    let mut cargo = toolchain::cargo_for(toolchain::WASM)?;
    // Either would take the place of the flags in wasm.toml.
    cargo.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
    // A cdylib only here, so that native builds do not link one.
    cargo.args(["rustc", "--locked", "-p", "lockstep-web", "--crate-type", "cdylib", "--target", toolchain::WASM]);
    cargo.args(["--config", "apps/web/wasm.toml", "--profile", "web", "--target-dir"]).arg(folder());
    // Most of that build keeps only one core busy.
    let bindgen = thread::scope(|scope| {
        let tools = scope.spawn(|| install_packages().and_then(|()| build_bindgen()));
        shell::run(cargo.args(options)).and(tools.join().expect("setting up does not panic"))
    })?;
    shell::run(shell::program(bindgen).arg(folder().join(toolchain::WASM).join("web/lockstep_web.wasm")).arg(out))
}

fn build_bindgen() -> Result<PathBuf> {
    let (mut cargo, folder) = (shell::cargo(), folder().join("tool"));
    cargo.args(["build", "--locked", "--quiet", "-p", "lockstep-bindgen", "--features", "tool"]);
    // It runs for a few seconds, so optimising it would cost far more than it saved.
    cargo.args(["--config", "profile.dev.opt-level=0"]);
    shell::run(cargo.arg("--target-dir").arg(&folder))?;
    Ok(executable(&folder.join("debug"), "lockstep-bindgen"))
}

fn lint_typescript() -> Result<()> {
    shell::run(npm().args(["run", "lint"]))
}

fn release_command() -> Result<PathBuf> {
    shell::run(shell::cargo().args(["build", "--locked", "--release", "--features", "datagrams"]))?;
    Ok(executable(&shell::target().join("release"), "lockstep"))
}

fn executable(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{EXE_SUFFIX}"))
}

fn npm() -> Command {
    let mut npm = shell::program(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.current_dir(app());
    npm
}

fn app() -> PathBuf {
    shell::root().join("apps/web")
}

/// Apart from the other builds, whose flags and profiles differ.
fn folder() -> PathBuf {
    shell::target().join("web")
}
