//! The builds that must agree, and how each is made and run.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::shell;
use crate::suites::Suite;
use crate::toolchain::{self, ARM64, WASM};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Build {
    Dev,
    Skewed,
    Parallel,
    Standard,
    Release,
    NativeCpu,
    Arm64,
    WasmSimd,
    Wasm,
}

/// The probe, built.
pub struct Probe {
    pub build: Build,
    pub has_f64: bool,
    path: PathBuf,
}

impl Build {
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// `thorough` optimises the other architectures fully and adds `f64` to more builds, which takes much longer.
    pub fn make(self, thorough: bool) -> Result<Probe> {
        let executable = format!("lockstep-probe{}", std::env::consts::EXE_SUFFIX);
        let tested = |suite: Suite| {
            shell::run(suite.cargo_test(thorough).args(["--quiet", "--no-run", "--test", "probe"]))?;
            anyhow::Ok((suite.folder().join("debug").join(&executable), thorough || suite == Suite::Workspace))
        };
        let profile = if thorough { "release" } else { "brief" };
        let optimised = |mut cargo: Command, target: Option<&str>, flags: &str, has_f64: bool| {
            let folder = shell::target().join(if target.is_some() { "cross" } else { "variants" });
            cargo
                .args(["build", "--locked", "--profile", profile, "-p", "lockstep-probe"])
                .env("CARGO_TARGET_DIR", &folder);
            cargo.args(target.map(|target| format!("--target={target}"))).args(has_f64.then_some("--features=f64"));
            shell::run(cargo.env("RUSTFLAGS", flags))?;
            let file = if target == Some(WASM) { "lockstep-probe.wasm" } else { &executable };
            anyhow::Ok((folder.join(target.unwrap_or_default()).join(profile).join(file), has_f64))
        };
        let (built, has_f64) = match self {
            Self::Dev => tested(Suite::Workspace)?,
            Self::Skewed => {
                ensure!(cfg!(target_os = "linux"), "preloading a maths library needs Linux");
                let mut cargo = shell::cargo();
                shell::run(
                    cargo.args(["build", "-p", "lockstep-skew"]).env("CARGO_TARGET_DIR", Suite::Standard.folder()),
                )?;
                tested(Suite::Workspace)?
            }
            Self::Parallel => tested(Suite::Parallel)?,
            Self::Standard => tested(Suite::Standard)?,
            Self::Release => optimised(shell::cargo(), None, "", false)?,
            Self::NativeCpu => optimised(shell::cargo(), None, "-C target-cpu=native", false)?,
            Self::Arm64 => optimised(toolchain::cargo_for(ARM64)?, Some(ARM64), "", thorough)?,
            Self::WasmSimd => {
                optimised(toolchain::cargo_for(WASM)?, Some(WASM), "-C target-feature=+simd128", thorough)?
            }
            Self::Wasm => optimised(toolchain::cargo_for(WASM)?, Some(WASM), "", false)?,
        };
        // The next build may be written to the same place.
        let path = shell::target().join("probes").join(self.name()).with_extension(std::env::consts::EXE_EXTENSION);
        fs::create_dir_all(shell::target().join("probes"))?;
        fs::copy(&built, &path).with_context(|| format!("cannot copy {}", built.display()))?;
        Ok(Probe { build: self, has_f64, path })
    }
}

impl Probe {
    pub fn ask(&self, precision: u8, ask: Value) -> Result<Value> {
        let mut command = self.command();
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let request = json!({ "precision": precision, "ask": ask }).to_string();
        child.stdin.take().context("the probe has no input")?.write_all(request.as_bytes())?;
        let output = child.wait_with_output()?;
        ensure!(output.status.success(), "the probe failed: {}", output.status);
        let answer: Value = serde_json::from_slice(&output.stdout)?;
        if let Some(error) = answer["error"].as_str() {
            bail!("{error}");
        }
        Ok(answer)
    }

    fn command(&self) -> Command {
        let hosted = |host: &str, arguments: &[&str]| {
            let mut command = shell::program(host);
            command.args(arguments).arg(&self.path);
            command
        };
        let mut command = match self.build {
            Build::Arm64 => hosted("qemu-aarch64", &["-L", "/usr/aarch64-linux-gnu"]),
            Build::Wasm | Build::WasmSimd => hosted("node", &["xtask/probe/host.mjs"]),
            _ => shell::program(&self.path),
        };
        match self.build {
            Build::Skewed => command.env("LD_PRELOAD", Suite::Standard.folder().join("debug/liblockstep_skew.so")),
            Build::Parallel => command.env("RAYON_NUM_THREADS", "3"),
            _ => &mut command,
        };
        command
    }
}
