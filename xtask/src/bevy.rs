use std::process::Command;

use anyhow::Result;

use crate::shell;

/// The plugin is a workspace of its own. Its windowed example needs the whole engine, and is left out.
pub fn test(no_run: bool) -> Result<()> {
    let tasks: [&[&str]; 3] = [
        &["fmt", "-p", "bevy_lockstep3d", "-p", "bevy-tabletop", "--check"],
        &["clippy", "--locked", "--all-targets", "--", "-D", "warnings"],
        if no_run { &["test", "--locked", "--no-run"] } else { &["test", "--locked"] },
    ];
    tasks.into_iter().try_for_each(|task| shell::run(&mut cargo(task)))
}

pub fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = shell::cargo();
    cargo.current_dir(shell::root().join("integrations/bevy")).args(arguments);
    cargo
}
