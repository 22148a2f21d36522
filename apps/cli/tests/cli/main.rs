//! The `lockstep` command, run as a user would run it.

mod budget;
mod command;
mod destinations;
#[cfg(feature = "bake")]
mod levels;
mod new;
mod nudges;
mod online;
mod replays;
mod scenes;
mod sessions;
mod tracing;

#[cfg(not(feature = "bake"))]
#[test]
fn a_build_that_cannot_bake_names_the_feature() {
    let ran = command::lockstep(&["bake", "track.glb", "--nodes"]);
    assert!(ran.status == 2 && ran.stderr.contains("--features bake"), "{}", ran.stderr);
}

#[cfg(not(feature = "datagrams"))]
#[test]
fn a_build_that_has_no_datagrams_names_the_feature() {
    let ran = command::lockstep(&["relay", "--listen", "127.0.0.1:0", "--datagrams", "127.0.0.1:0"]);
    assert!(ran.status == 2 && ran.stderr.contains("--features datagrams"), "{}", ran.stderr);
}
