//! Runs the targets in `fuzz`.

use std::fs;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::shell;

/// The small scenes. Between them they have every shape and command.
const GALLERY: &str = "samples/scenes/gallery.json";
const DERBY: &str = "samples/scenes/derby.json";
const TOWER: &str = "samples/scenes/tower.json";
const BINARY: &str = "crates/replay/tests/replays/fixtures/v1.replay";
const JSON: &str = "crates/replay/tests/replays/fixtures/v1.json";
const LINK: &str = "crates/replay/tests/replays/fixtures/v1.link";
const LEVEL: &str = "samples/fixtures/yard.level";

/// Each target, the most bytes in an input, and its seeds. One with no seeds makes its own real data.
const TARGETS: &[(&str, u32, &[&str])] = &[
    ("scene", 16_384, &[GALLERY, DERBY, TOWER]),
    ("replay_binary", 16_384, &[BINARY, GALLERY]),
    ("replay_json", 16_384, &[JSON, GALLERY]),
    ("link", 4_096, &[LINK, JSON]),
    ("level", 4_096, &[LEVEL]),
    ("snapshot", 256, &[]),
    ("sequencer", 512, &[]),
    ("peer", 512, &[]),
    ("datagram", 2_048, &[]),
    ("rapier", 512, &[]),
];

/// We forbid `unsafe`, and with no sanitizer cargo-fuzz runs on stable Rust. `-O` leaves it to the
/// profile which crates keep their assertions.
const BUILD: [&str; 5] = ["--sanitizer=none", "-O", "--codegen-units=16", "--features=libfuzzer", "--fuzz-dir=."];
const FUZZER: [&str; 4] = ["-rss_limit_mb=2048", "-timeout=20", "-len_control=0", "-print_final_stats=1"];

#[derive(clap::Args)]
pub struct Args {
    /// One target, in place of all
    #[arg(value_parser = Vec::from_iter(TARGETS.iter().map(|(name, ..)| *name)))]
    target: Option<String>,
    /// How long to run each
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
}

pub fn run(args: &Args) -> Result<()> {
    install_cargo_fuzz()?;
    let mut failed = Vec::new();
    for (name, max_bytes, seeds) in TARGETS {
        if args.target.as_ref().is_some_and(|target| target != name) {
            continue;
        }
        seed(name, seeds)?;
        shell::run(&mut cargo_fuzz("build", name))?;
        let mut cargo = cargo_fuzz("run", name);
        cargo.arg("--").args(FUZZER);
        cargo.args([format!("-max_len={max_bytes}"), format!("-max_total_time={}", args.seconds)]);
        failed.extend(shell::run(&mut cargo).is_err().then_some(*name));
    }
    ensure!(failed.is_empty(), "these targets failed, and their inputs are in fuzz/artifacts: {}", failed.join(", "));
    Ok(())
}

/// It runs in `fuzz`, where cargo finds that folder's profile.
fn cargo_fuzz(verb: &str, target: &str) -> Command {
    let mut cargo = shell::cargo();
    cargo.args(["fuzz", verb, target]).args(BUILD).arg("--target-dir").arg(shell::target().join("fuzz"));
    cargo.current_dir(shell::root().join("fuzz"));
    cargo
}

fn install_cargo_fuzz() -> Result<()> {
    let version = shell::cargo().args(["fuzz", "--version"]).stderr(Stdio::null()).output()?;
    if version.status.success() {
        Ok(())
    } else {
        shell::run(shell::cargo().args(["install", "--locked", "cargo-fuzz"]))
    }
}

fn seed(target: &str, seeds: &[&str]) -> Result<()> {
    let corpus = shell::root().join("fuzz/corpus").join(target);
    fs::create_dir_all(&corpus)?;
    for seed in seeds {
        let copy = corpus.join(seed.replace('/', "-"));
        fs::copy(shell::root().join(seed), copy).with_context(|| format!("cannot copy {seed}"))?;
    }
    Ok(())
}
