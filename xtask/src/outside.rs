//! Uses Lockstep as a stranger would: from its packages and from git, on the oldest Rust that it
//! supports, with the newest dependencies that fit, and in a folder away from the checkout.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::{shell, toolchain};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Features of the outside project, and the backend that it must then be on.
const BACKENDS: [(&str, &str); 2] = [("rapier-det", "f32 deterministic"), ("rapier,f64", "f64 standard")];
/// All runs for seconds, so optimising would cost far more than it saved. An install from git takes the
/// workspace's profile, so these set all that it does, or it would build every dependency again.
const QUICK_BUILD: [&str; 4] =
    ["profile.dev.opt-level=0", "profile.dev.debug=false", r#"profile.dev.lto="off""#, "profile.dev.codegen-units=4"];

/// Where a stranger gets Lockstep from.
struct Source {
    folder: PathBuf,
    /// How a manifest names it.
    dependency: String,
    /// What tells `cargo install` where it is.
    install: Vec<String>,
    /// Cargo settings that stand in for a registry.
    patches: Vec<String>,
}

pub fn run() -> Result<()> {
    let away = tempfile::tempdir()?;
    let (packages, repository) = (packages(&away.path().join("packages"))?, repository(&away.path().join("git"))?);
    for source in [&packages, &repository] {
        source.build_a_project()?;
        source.install_the_command()?;
    }
    packages.try_a_new_project()?;
    // Unoptimised, the tour is slow, so it is taken only where a file could have been left out.
    shell::run(packages.installed_command().arg("demo"))
}

fn packages(folder: &Path) -> Result<Source> {
    let metadata = shell::output(shell::cargo().args(["metadata", "--no-deps", "--format-version", "1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let published = metadata["packages"].as_array().into_iter().flatten().filter(|about| about["publish"].is_null());
    let names: Vec<&str> = published.filter_map(|about| about["name"].as_str()).collect();
    let mut cargo = shell::cargo();
    cargo.args(["package", "--quiet", "--no-verify", "--allow-dirty", "--exclude-lockfile"]);
    shell::run(cargo.args(names.iter().map(|name| format!("--package={name}"))))?;

    fs::create_dir_all(folder)?;
    let unpacked = |name: &str| folder.join(format!("{name}-{VERSION}"));
    let mut patches = Vec::new();
    for name in names {
        let archive = shell::target().join(format!("package/{name}-{VERSION}.crate"));
        shell::output(shell::program("tar").arg("-xzf").arg(archive).current_dir(folder))?;
        for file in ["README.md", "LICENSE-MIT", "LICENSE-APACHE"] {
            ensure!(unpacked(name).join(file).is_file(), "the package {name} has no {file}");
        }
        patches.push(format!("patch.crates-io.{name}.path={:?}", unpacked(name)));
    }
    let install = vec!["--path".into(), unpacked("lockstep-cli").display().to_string()];
    Ok(Source { folder: folder.into(), dependency: format!("version = {VERSION:?}"), install, patches })
}

/// A repository of the files as they are now, committed or not.
fn repository(folder: &Path) -> Result<Source> {
    let repository = folder.join("lockstep.git");
    shell::output(shell::program("git").args(["init", "--quiet", "--bare"]).arg(&repository))?;
    let commit = ["-c", "user.name=xtask", "-c", "user.email=", "commit", "--quiet", "--no-gpg-sign", "--message=all"];
    for step in [&["add", "--all"][..], &commit] {
        shell::output(shell::program("git").env("GIT_DIR", &repository).env("GIT_WORK_TREE", ".").args(step))?;
    }
    let url = format!("file://{}", repository.display());
    let install = vec!["--git".into(), url.clone(), "lockstep-cli".into()];
    Ok(Source { folder: folder.into(), dependency: format!("git = {url:?}"), install, patches: Vec::new() })
}

impl Source {
    fn build_a_project(&self) -> Result<()> {
        let (project, from) = (self.folder.join("project"), &self.dependency);
        fs::create_dir_all(project.join("src"))?;
        fs::copy(shell::root().join("crates/lockstep3d/examples/backend.rs"), project.join("src/main.rs"))?;
        let manifest = format!(
            r#"package = {{ name = "outside", edition = "2024" }}
            features = {{ rapier-det = ["lockstep3d/rapier-det"], rapier = ["lockstep3d/rapier"], f64 = ["lockstep3d/f64"] }}
            dependencies.lockstep3d = {{ {from}, default-features = false, features = ["testing"] }}
            dependencies.lockstep-browser = {{ {from} }}"#
        );
        fs::write(project.join("Cargo.toml"), manifest)?;
        for (features, backend) in BACKENDS {
            let said = shell::output(self.cargo("run")?.args(["--features", features]).current_dir(&project))?;
            ensure!(said.contains(&format!("{backend}: 2 checks met")), "with {features}, the project said: {said}");
        }
        Ok(())
    }

    fn install_the_command(&self) -> Result<()> {
        shell::run(self.cargo("install")?.args(&self.install).args(["--debug", "--root", "."]))?;
        // Its dependencies are not those of our lock file, and must still give the same bits.
        shell::run(self.installed_command().arg("verify").arg(shell::root().join("samples/fixtures/gallery.replay")))
    }

    /// The installed command was built from a package, so the project asks for the published version.
    fn try_a_new_project(&self) -> Result<()> {
        shell::run(self.installed_command().args(["new", "marbles"]))?;
        let cargo = |verb: &str, args: &[&str]| {
            let quick = ["rapier3d", "parry3d"].map(|name| format!("--config=profile.dev.package.{name}.opt-level=0"));
            shell::run(self.cargo(verb)?.args(quick).args(args).current_dir(self.folder.join("marbles")))
        };
        cargo("test", &[])?;
        cargo("run", &["--", "demo"])
    }

    fn installed_command(&self) -> Command {
        let mut command = shell::program(self.folder.join(format!("bin/lockstep{EXE_SUFFIX}")));
        command.current_dir(&self.folder);
        command
    }

    fn cargo(&self, verb: &str) -> Result<Command> {
        let mut cargo = toolchain::oldest_cargo().context("this needs the oldest supported Rust")?;
        let settings = self.patches.iter().map(String::as_str).chain(QUICK_BUILD);
        cargo.args([verb, "--quiet"]).args(settings.flat_map(|setting| ["--config", setting]));
        cargo.env("CARGO_TARGET_DIR", shell::target().join("outside")).current_dir(&self.folder);
        Ok(cargo)
    }
}
