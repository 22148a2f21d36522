//! The source trees that are compared, and how they share their built dependencies.
//!
//! Cargo names an artefact by its package's version and its path within the workspace. Two trees in one build folder
//! would overwrite each other's, so each copy's version gets a suffix, such as `+d975381`, which requirements ignore.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::suites::{RELEASED_FEATURES, WORKSPACE_FEATURES};
use crate::{shell, toolchain};

const RELEASE_COMMIT: &str = "d975381dbb9c650e9971d0351f48e4bdd7513242";
/// The suffix of the release's version, and the name of its folder.
pub const RELEASE: &str = RELEASE_COMMIT.split_at(7).0;
const BEVY: &str = "integrations/bevy";
/// What turns on, today, more features of the crates under Rapier. gltf does so for byteorder.
const NEWER_DEPENDENCIES: &str = r#"
[dependencies.byteorder]
version = "1"

[dependencies.wtransport]
version = "0.7"
features = ["quinn"]
"#;

/// A set of packages, built as another task builds them, so that its dependencies are already there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Build {
    Workspace,
    /// The crates that have more to them in a browser.
    Wasm,
    Bevy,
}

/// The checkout, or a copy of some version of it.
pub struct Tree {
    root: PathBuf,
    name: &'static str,
}

impl Tree {
    pub fn today() -> Self {
        Self { root: shell::root(), name: "today" }
    }

    /// The release, out of git's history.
    pub fn release() -> Result<Self> {
        let tree = Self::copy_named(RELEASE);
        if !tree.root.exists() {
            // It is moved into place whole, in case this is interrupted.
            let unpacked = Self::copy_named("unpacking");
            unpack_release(&unpacked.root)?;
            unpacked.add_version_suffix(RELEASE)?;
            unpacked.match_todays_features()?;
            fs::rename(&unpacked.root, &tree.root)?;
        }
        // Today's versions of the dependencies are the ones that are built.
        for lock in ["Cargo.lock".into(), Path::new(BEVY).join("Cargo.lock")] {
            fs::copy(shell::root().join(&lock), tree.root.join(&lock))?;
        }
        Ok(tree)
    }

    /// Today's files, committed or not, with `folders` as they are in `other`.
    pub fn mixed(other: &Self, folders: &[PathBuf]) -> Result<Self> {
        let tree = Self::copy_named("mixed");
        remove_folder(&tree.root)?;
        let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
        for file in shell::output(shell::program("git").args(list))?.split_terminator('\0') {
            let source = shell::root().join(file);
            let is_replaced = folders.iter().any(|folder| Path::new(file).starts_with(folder));
            if source.exists() && !is_replaced {
                copy(&source, &tree.root.join(file))?;
            }
        }
        for folder in folders {
            copy(&other.root.join(folder), &tree.root.join(folder))?;
        }
        tree.add_version_suffix(tree.name)?;
        tree.match_todays_features()?;
        Ok(tree)
    }

    fn copy_named(name: &'static str) -> Self {
        Self { root: folder().join("source").join(name), name }
    }

    fn add_version_suffix(&self, suffix: &str) -> Result<()> {
        for path in [self.root.join("Cargo.toml"), self.root.join(BEVY).join("Cargo.toml")] {
            let manifest = with_version_suffix(&fs::read_to_string(&path)?, suffix);
            fs::write(&path, manifest.with_context(|| format!("{} states no version", path.display()))?)?;
        }
        Ok(())
    }

    /// Without the features that [`NEWER_DEPENDENCIES`] turn on, Rapier would be built again.
    fn match_todays_features(&self) -> Result<()> {
        let path = self.root.join("xtask/Cargo.toml");
        Ok(fs::write(&path, fs::read_to_string(&path)? + NEWER_DEPENDENCIES)?)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where this tree's binaries and docs go. They have the same names as the other trees'.
    pub fn output(&self) -> PathBuf {
        folder().join("output").join(self.name)
    }

    /// Cargo, about to run `verb` on the packages of `build`.
    pub fn cargo(&self, build: Build, verb: &str) -> Result<Command> {
        let mut cargo = if build == Build::Wasm { toolchain::cargo_for(toolchain::WASM)? } else { shell::cargo() };
        cargo.args([verb, "--quiet"]);
        // With `--examples`, the dev-dependencies add their features, as they do in the tests and the lint.
        let build_folder = match build {
            Build::Workspace => {
                let features = if self.root == shell::root() { WORKSPACE_FEATURES } else { RELEASED_FEATURES };
                cargo.args(["--workspace", "--features", features, "--examples"]);
                shell::target()
            }
            Build::Wasm => {
                cargo.args(["-p", "lockstep-net", "-p", "lockstep-browser", "--target", toolchain::WASM]);
                shell::target().join("web")
            }
            Build::Bevy => {
                cargo.arg("--examples");
                shell::root().join(BEVY).join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
            }
        };
        cargo.env("CARGO_BUILD_BUILD_DIR", build_folder).env("CARGO_TARGET_DIR", self.output());
        cargo.current_dir(self.workspace(build));
        Ok(cargo)
    }

    /// What `cargo metadata` says of each package of `build`.
    pub fn packages(&self, build: Build) -> Result<Vec<Value>> {
        let mut cargo = shell::cargo();
        cargo.args(["metadata", "--no-deps", "--format-version", "1"]).current_dir(self.workspace(build));
        let metadata: Value = serde_json::from_str(&shell::output(&mut cargo)?)?;
        let mut packages = metadata["packages"].as_array().context("cargo listed no packages")?.clone();
        packages.retain(|package| match build {
            Build::Workspace => true,
            Build::Wasm => package["name"] == "lockstep-net" || package["name"] == "lockstep-browser",
            Build::Bevy => package["name"] == "bevy_lockstep3d",
        });
        Ok(packages)
    }

    fn workspace(&self, build: Build) -> PathBuf {
        if build == Build::Bevy { self.root.join(BEVY) } else { self.root.clone() }
    }
}

/// Where this task keeps its files.
pub fn folder() -> PathBuf {
    shell::target().join("compat")
}

pub fn remove_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.with_context(|| format!("cannot remove {}", folder.display())),
    }
}

fn unpack_release(folder: &Path) -> Result<()> {
    let mut lookup = shell::program("git");
    lookup.args(["cat-file", "-e", RELEASE_COMMIT]).stderr(Stdio::null());
    ensure!(
        lookup.status().context("cannot start git")?.success(),
        "git's history lacks the release, commit {RELEASE}; in a shallow clone, run `git fetch --unshallow`"
    );
    remove_folder(folder)?;
    fs::create_dir_all(folder)?;
    let archive = folder.with_extension("tar");
    shell::output(shell::program("git").args(["archive", RELEASE_COMMIT, "--output"]).arg(&archive))?;
    shell::output(shell::program("tar").arg("-xf").arg(&archive).current_dir(folder))?;
    Ok(fs::remove_file(archive)?)
}

/// Copies a file or a folder. The copies are dated now, so cargo never takes an earlier build of them for fresh.
fn copy(from: &Path, to: &Path) -> Result<()> {
    if from.is_dir() {
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy(&from.join(&name), &to.join(&name))?;
        }
        return Ok(());
    }
    fs::create_dir_all(to.parent().context("a file has no folder")?)?;
    let bytes = fs::read(from).with_context(|| format!("cannot read {}", from.display()))?;
    Ok(fs::write(to, bytes)?)
}

fn with_version_suffix(manifest: &str, suffix: &str) -> Option<String> {
    let (before, rest) = manifest.split_once("\nversion = \"")?;
    let (version, after) = rest.split_once('"')?;
    Some(format!("{before}\nversion = \"{version}+{suffix}\"{after}"))
}

#[test]
fn the_suffix_goes_on_the_package_and_not_on_its_dependencies() {
    let manifest = "[package]\nrust-version = \"1.94\"\nversion = \"0.1.0\"\na = { version = \"1\" }\n";
    assert_eq!(with_version_suffix(manifest, "old").unwrap(), manifest.replace("0.1.0", "0.1.0+old"));
    assert_eq!(with_version_suffix("[package]\nversion.workspace = true\n", "old"), None);
}
