use std::process::Command;

use anyhow::Result;

use crate::shell;

/// The plugin is a workspace of its own. Its windowed example needs the whole engine, and is left out.
pub fn test(no_run: bool) -> Result<()> {
    let tasks: [&[&str]; 4] = [
        &["fmt", "-p", "bevy_lockstep3d", "-p", "bevy-tabletop", "--check"],
        // The library must build without gizmos too.
        &["clippy", "--locked", "--", "-D", "warnings"],
        &["clippy", "--locked", "--features=gizmos", "--all-targets", "--", "-D", "warnings"],
        if no_run {
            &["test", "--locked", "--features=gizmos", "--no-run"]
        } else {
            &["test", "--locked", "--features=gizmos"]
        },
    ];
    tasks.into_iter().try_for_each(|task| shell::run(&mut cargo(task)))
}

pub fn cargo(arguments: &[&str]) -> Command {
    let mut cargo = shell::cargo();
    cargo.current_dir(shell::root().join("integrations/bevy")).args(arguments);
    cargo
}
