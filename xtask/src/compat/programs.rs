//! Compiles the release's own programs and tests against today's libraries.
//!
//! This finds what cargo-semver-checks does not look at: a changed type or bound, or a name that now clashes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::tree::{Build, Tree};
use crate::shell;

/// The folders that are taken from the release. Each uses only what the libraries promise.
/// The fixtures stay today's: Cargo picks tests by name alone, so it also checks some that need the newer ones.
const RELEASED_FOLDERS: &[&str] = &[
    "samples/arena",
    "samples/bowling",
    "samples/tabletop",
    "samples/tutorial",
    "apps/cli",
    "apps/relay/tests",
    "apps/web",
    "crates/lockstep-core/tests",
    "crates/lockstep3d/examples",
    "crates/lockstep3d/tests",
    "crates/net/tests",
    "crates/replay/tests",
    "crates/timeline/tests",
    "integrations/bevy/tests",
];

pub fn check(release: &Tree) -> Result<()> {
    let folders: Vec<PathBuf> = RELEASED_FOLDERS.iter().map(PathBuf::from).collect();
    let mixed = Tree::mixed(release, &folders)?;
    for build in [Build::Workspace, Build::Wasm, Build::Bevy] {
        let mut cargo = mixed.cargo(build, "check")?;
        cargo.arg("--keep-going");
        if build == Build::Wasm {
            // The macro that exports a game expands in full only here.
            cargo.args(["-p", "lockstep-web"]);
        } else {
            cargo.args(released_targets(release, build)?);
        }
        shell::run(&mut cargo).context("a released program no longer compiles")?;
    }
    Ok(())
}

/// Cargo's options for the binaries and tests in the released folders. They bring in the samples' libraries.
fn released_targets(release: &Tree, build: Build) -> Result<Vec<String>> {
    let mut options = Vec::new();
    for package in release.packages(build)? {
        for target in package["targets"].as_array().into_iter().flatten() {
            let source = Path::new(target["src_path"].as_str().unwrap_or_default());
            let is_released = RELEASED_FOLDERS.iter().any(|folder| source.starts_with(release.root().join(folder)));
            if let (Some(kind @ ("bin" | "test")), Some(name)) = (target["kind"][0].as_str(), target["name"].as_str())
                && is_released
            {
                options.push(format!("--{kind}={name}"));
            }
        }
    }
    ensure!(!options.is_empty(), "cargo listed no programs in {}", release.root().display());
    Ok(options)
}
