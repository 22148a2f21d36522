//! The npm package: building it, packing it and testing it.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{node, shell, wasm, web};

pub fn pack(out: &Path) -> Result<()> {
    fs::create_dir_all(out).with_context(|| format!("cannot make {}", out.display()))?;
    build()?;
    shell::run(npm().args(["pack", "--loglevel=warn", "--pack-destination"]).arg(path::absolute(out)?))
}

pub fn test() -> Result<()> {
    prepare_tests()?;
    shell::run(npm().args(["run", "lint"]))?;
    shell::run(npm().arg("test").env("LOCKSTEP", web::debug_command()?))
}

/// Builds what the benchmark needs, and gives the command that runs it.
pub fn bench() -> Result<Command> {
    prepare_tests()?;
    let mut bench = npm();
    bench.args(["run", "--silent", "bench", "--"]).arg(web::release_command()?);
    Ok(bench)
}

/// They borrow the page's browsers and baselines.
fn prepare_tests() -> Result<()> {
    node::install(&web::app()).and_then(|()| build())
}

fn build() -> Result<()> {
    wasm::build("lockstep-script", &[], &package().join("pkg/engine"), || node::install(&package()))?;
    shell::run(npm().args(["run", "build"]))
}

fn npm() -> Command {
    node::npm(&package())
}

fn package() -> PathBuf {
    shell::root().join("npm")
}
