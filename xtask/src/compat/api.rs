//! Compares each published library's API and features with the release's.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::exports;
use super::tree::{self, Build, Tree};
use crate::{shell, toolchain};

/// It must read the rustdoc JSON of the Rust in use. This one reads that of 1.94 and 1.95.
const SEMVER_CHECKS_VERSION: &str = "0.51.0";
/// What cargo-semver-checks passes when it runs rustdoc itself, which it does on dependencies of its own.
const RUSTDOC_FLAGS: &str =
    "-Z unstable-options --output-format=json --document-private-items --document-hidden-items --cap-lints=allow";
/// With the workspace's own, these turn on every feature that adds to the API.
const FEATURES: &str = "lockstep3d/rapier,lockstep3d/f64,lockstep3d/testing,lockstep3d/websocket";

pub fn check(release: &Tree) -> Result<()> {
    let semver_checks = install_semver_checks()?;
    let today = Tree::today();
    let mut breaks = Vec::new();
    for build in [Build::Workspace, Build::Wasm, Build::Bevy] {
        let released_docs = document(release, build)?;
        let todays_docs = document(&today, build)?;
        let todays_packages = today.packages(build)?;
        for released in release.packages(build)?.iter().filter(|package| package["publish"].is_null()) {
            let name = released["name"].as_str().context("a package has no name")?;
            let is_same = |package: &&Value| package["name"] == name && package["publish"].is_null();
            let Some(current) = todays_packages.iter().find(is_same) else {
                breaks.push(format!("{name} is no longer published"));
                continue;
            };
            breaks.extend(lost_features(released, current).iter().map(|lost| format!("{name} has lost {lost}")));
            let Some(library) = library_name(released) else { continue };

            let name = if build == Build::Wasm { format!("{name} on wasm") } else { name.to_owned() };
            let paths = exports::paths(&todays_docs, library)?;
            let released_paths = exports::paths(&released_docs, library)?;
            ensure!(!released_paths.is_empty(), "cannot read this Rust's rustdoc JSON: {name} seems to be empty");
            breaks.extend(released_paths.difference(&paths).map(|lost| format!("{name} has lost `{lost}`")));

            let file = format!("{library}.json");
            match run_semver_checks(&semver_checks, &released_docs.join(&file), &todays_docs.join(&file))? {
                None => eprintln!("  {name} passes cargo-semver-checks"),
                Some(report) => breaks.push(format!("{name} fails cargo-semver-checks:\n{report}")),
            }
        }
    }
    ensure!(breaks.is_empty(), "the public API has changed:\n  {}", breaks.join("\n  "));
    Ok(())
}

/// Its report, if it fails.
fn run_semver_checks(program: &Path, released: &Path, current: &Path) -> Result<Option<String>> {
    let mut command = shell::program(program);
    // A minor release is one that may add, and may not break, whatever the two versions are.
    command.args(["semver-checks", "--release-type", "minor"]);
    command.arg("--baseline-rustdoc").arg(released).arg("--current-rustdoc").arg(current);
    let output = command.output().context("cannot start cargo-semver-checks")?;
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Ok((!output.status.success()).then_some(report))
}

/// The path of cargo-semver-checks, which is built the first time.
pub fn install_semver_checks() -> Result<PathBuf> {
    let root = toolchain::cache()?.join(format!("cargo-semver-checks-{SEMVER_CHECKS_VERSION}"));
    let program = root.join(format!("bin/cargo-semver-checks{EXE_SUFFIX}"));
    if !program.exists() {
        let mut cargo = shell::cargo();
        cargo.args(["install", "--quiet", "--locked", &format!("cargo-semver-checks@{SEMVER_CHECKS_VERSION}")]);
        // Optimising it would cost far more than it saved, and its own dev profile optimises every dependency.
        cargo.args(["--debug", "--config", "profile.dev.debug=false"]);
        cargo.args(["--config", r#"profile.dev.package."*".opt-level=0"#]);
        // Without a shared target folder it holds no lock that another build waits for.
        shell::run(cargo.arg("--root").arg(&root).env_remove("CARGO_TARGET_DIR"))?;
    }
    Ok(program)
}

/// Writes each library's rustdoc JSON, and gives the folder.
fn document(tree: &Tree, build: Build) -> Result<PathBuf> {
    let target = Path::new(if build == Build::Wasm { toolchain::WASM } else { "" });
    let folder = tree.output().join(target).join("doc");
    // A file from an earlier run must not stand in for a crate that is gone.
    tree::remove_folder(&folder)?;
    let mut cargo = tree.cargo(build, "doc")?;
    cargo.args(["--no-deps", "--lib"]);
    if build == Build::Workspace {
        cargo.args(["--features", FEATURES]);
    }
    cargo.env("RUSTDOC", shell::root().join("xtask/rustdoc-unstable")).env("RUSTDOCFLAGS", RUSTDOC_FLAGS);
    shell::run(&mut cargo)?;
    Ok(folder)
}

fn library_name(package: &Value) -> Option<&str> {
    package["targets"].as_array()?.iter().find(|target| target["kind"][0] == "lib")?["name"].as_str()
}

/// Rustdoc does not list features, so cargo-semver-checks cannot compare them here.
fn lost_features(released: &Value, current: &Value) -> Vec<String> {
    let mut lost = Vec::new();
    for (feature, implied) in released["features"].as_object().into_iter().flatten() {
        let Some(still_implied) = current["features"][feature].as_array() else {
            lost.push(format!("the feature `{feature}`"));
            continue;
        };
        // What a feature turns on in the dependencies is free to change.
        let own = implied.as_array().into_iter().flatten().filter_map(Value::as_str);
        for name in own.filter(|name| !name.contains([':', '/'])) {
            if !still_implied.contains(&name.into()) {
                lost.push(format!("`{name}` from the feature `{feature}`"));
            }
        }
    }
    lost
}

#[test]
fn a_feature_may_be_added_but_not_removed_or_dropped_from_the_defaults() {
    use serde_json::json;
    let released = json!({ "features": { "default": ["a"], "a": ["dep:x", "y/z"], "b": [] } });
    let grown = json!({ "features": { "default": ["a", "c"], "a": [], "b": [], "c": [] } });
    let shrunk = json!({ "features": { "default": [], "a": [] } });
    assert_eq!(lost_features(&released, &grown), [""; 0]);
    assert_eq!(lost_features(&released, &shrunk), ["the feature `b`", "`a` from the feature `default`"]);
}
