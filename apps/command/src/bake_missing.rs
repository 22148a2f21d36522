//! `lockstep bake` in a build without its feature, which only says how to get it.

use std::ffi::OsString;

use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(clap::Args)]
#[command(after_help = "This build cannot bake. Build the command with `--features bake`.")]
pub struct Args {
    #[arg(hide = true, allow_hyphen_values = true)]
    ignored: Vec<OsString>,
}

pub fn run(_: &Args, _: Output) -> Outcome {
    Err(Failure::bad_input("this build cannot bake; build the command with `--features bake`"))
}
