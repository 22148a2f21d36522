//! The `lockstep` command, run as a user would run it.

mod command;
mod destinations;
mod levels;
mod nudges;
mod online;
mod replays;
mod scenes;
mod sessions;
