//! Running npm.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell;

/// npm, in the folder of a package.
pub fn npm(package: &Path) -> Command {
    let mut npm = shell::program(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.current_dir(package);
    npm
}

/// Installs what a package's lock file names, unless that is there already.
pub fn install(package: &Path) -> Result<()> {
    let modified = |file: &str| fs::metadata(package.join(file)).and_then(|about| about.modified()).ok();
    if modified("node_modules/.package-lock.json") >= modified("package-lock.json") {
        return Ok(());
    }
    let install = ["ci", "--ignore-scripts", "--no-audit", "--no-fund"];
    shell::run(npm(package).args(install)).context("this needs npm, and Node 20.19 or later")
}
