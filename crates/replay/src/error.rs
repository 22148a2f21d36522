use lockstep_core::{GameId, OverBudget, Refusal, SaveError, Step, TextError};
use lockstep_physics_api::{AssetId, Incompatible};

/// Why a replay was not read, written or played.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The bytes are in none of the forms.
    #[error("this is not a replay: {0}")]
    NotAReplay(&'static str),
    /// It looks like text, and is not.
    #[error(transparent)]
    Text(#[from] TextError),
    /// The file has no end marker. [`Replay::recover`](crate::Replay::recover) reads its first `whole_steps`.
    #[error("this replay is unfinished: it was cut short, and is whole up to step {whole_steps}")]
    Unfinished { whole_steps: Step },
    /// A digest does not match, or what it covers makes no sense.
    #[error("this replay is damaged: {0}")]
    Damaged(String),
    /// One value is wrong. `place` is the path to it, such as `inputs[4].step`.
    #[error("{place}: {cause}")]
    Invalid { place: String, cause: String },
    /// It is past one of the [`limits`](crate::limits), or a [`Referee`](crate::Referee)'s.
    #[error("this replay is too large: the limit is {limit} {what}")]
    TooLarge { what: &'static str, limit: u64 },
    /// A later release wrote it.
    #[error("this replay is incompatible: it needs a later release of Lockstep, which reads format version {0}")]
    LaterFormat(u32),
    /// It is of another game, or of another version of this one.
    #[error("this replay is incompatible: it needs the game {needed}, and this is {found}")]
    OtherGame { needed: GameId, found: GameId },
    /// Another build played it.
    #[error("this replay is incompatible: {0}")]
    OtherBuild(#[from] Incompatible),
    /// The host that played it had an asset that this one lacks.
    #[error("this replay needs asset {0}, which is missing")]
    MissingAsset(AssetId),
    /// It did not start from the setup, the seed or the rate that a [`Referee`](crate::Referee) expects.
    #[error("this replay has another {0} than the one expected")]
    OtherConfig(&'static str),
    /// The game refused its setup.
    #[error("this replay's setup was refused: {0}")]
    Refused(#[from] Refusal),
    /// The game's state did not come back from a keyframe.
    #[error("a keyframe could not be restored: {0}")]
    Keyframe(#[from] SaveError),
    /// The record that a [`Recorder`](crate::Recorder) was given does not go on from what it has written.
    #[error("the record no longer starts with what was written of it; save it to a new file")]
    Rewritten,
    /// It would cost more than its [`Budget`](lockstep_core::Budget) allows.
    #[error("this replay is over its budget: {0}")]
    OverBudget(#[from] OverBudget),
    /// The file system.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl Error {
    /// Whether the replay may be sound, and needs another build, game or release.
    pub fn is_incompatible(&self) -> bool {
        matches!(self, Self::LaterFormat(_) | Self::OtherGame { .. } | Self::OtherBuild(_))
    }

    pub(crate) fn invalid(place: impl ToString, cause: impl ToString) -> Self {
        Self::Invalid { place: printable(&place.to_string()), cause: printable(&cause.to_string()) }
    }

    pub(crate) fn unless_within(count: usize, limit: usize, what: &'static str) -> Result<(), Self> {
        if count > limit { Err(Self::TooLarge { what, limit: limit as u64 }) } else { Ok(()) }
    }
}

/// A message may quote a stranger's file, so it is kept to one line of bounded length.
pub(crate) fn printable(text: &str) -> String {
    const LONGEST: usize = 1_000;
    let mut characters = text.chars();
    let mut shown: String = characters.by_ref().take(LONGEST).collect();
    shown.extend(characters.next().map(|_| '…'));
    lockstep_core::printable(&shown)
}
