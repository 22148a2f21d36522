//! How a command ends, and its exit status.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use lockstep3d::replay;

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

/// A file's name, or a stranger's text, must not drive the terminal.
pub fn printable(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

pub fn exit_code(outcome: Outcome) -> ExitCode {
    if let Err(failure) = &outcome {
        let message = printable(&failure.to_string());
        // With standard error closed, the status still says what happened.
        let _ = writeln!(std::io::stderr(), "error: {message}");
    }
    ExitCode::from(match outcome {
        Ok(Finding::Fine) => 0,
        Ok(Finding::Desync) => 1,
        Err(Failure::BadInput(_)) => 2,
        Err(Failure::Incompatible(_)) => 3,
    })
}
