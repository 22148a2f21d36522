//! How a command ends, and its exit status.

use std::fmt::Display;
use std::path::Path;

use lockstep3d::replay;

use crate::output::say;

pub const EXIT_STATUS_HELP: &str =
    "Exit status: 0 fine, 1 a desync or a lost input, 2 bad input or usage, 3 made by an incompatible build.";

pub type Outcome = Result<Finding, Failure>;

/// What a command that did its job found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finding {
    Fine,
    /// A desync, a failed check or a lost input.
    Desync,
}

/// Why a command could not do its job.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    BadInput(String),
    #[error("{0}")]
    Incompatible(String),
    /// A child process has printed its own error, and ended with this status.
    #[error("exit status {0}")]
    Reported(u8),
}

impl Finding {
    pub fn from_agreement(agreed: bool) -> Self {
        if agreed { Self::Fine } else { Self::Desync }
    }
}

impl Failure {
    pub fn bad_input(message: impl Display) -> Self {
        Self::BadInput(message.to_string())
    }

    /// What is wrong with the file at `path`.
    pub fn at(path: &Path, cause: impl Display) -> Self {
        Self::BadInput(format!("{}: {cause}", path.display()))
    }

    /// A failure to read or write the replay at `path`.
    pub fn of_replay(path: &Path, error: &replay::Error) -> Self {
        let message = format!("{}: {error}{}", path.display(), advice(error));
        if error.is_incompatible() { Self::Incompatible(message) } else { Self::BadInput(message) }
    }
}

/// The way out of `error` in this command, if there is one.
pub fn advice(error: &replay::Error) -> &'static str {
    if matches!(error, replay::Error::MissingAsset(_)) { "; if it is a level, give its file with --level" } else { "" }
}

/// Prints a failure, and gives the exit status.
pub fn report(outcome: Outcome) -> u8 {
    let failure = match outcome {
        Ok(Finding::Fine) => return 0,
        Ok(Finding::Desync) => return 1,
        Err(Failure::Reported(status)) => return status,
        Err(failure) => failure,
    };
    say(format_args!("error: {failure}"));
    if matches!(failure, Failure::Incompatible(_)) { 3 } else { 2 }
}
