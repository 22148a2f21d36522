use lockstep_core::Refusal;
use lockstep_net::transport::TransportError;
use lockstep_net::{InputError, RecordError};

/// Why a page's request was not done.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    /// A value does not fit its type, or has no JSON form.
    #[error("bad {what}: {cause}")]
    Json { what: &'static str, cause: serde_json::Error },
    /// The game refused its setup.
    #[error("the game did not start: {0}")]
    Setup(#[from] Refusal),
    /// The request is for another kind of host.
    #[error("this works only in {0}")]
    OnlyIn(&'static str),
    /// A bot was asked for.
    #[error("this game was exported with no bot")]
    NoBot,
    /// A room has no address, or two.
    #[error("a room needs either a url or a channel")]
    NoAddress,
    /// The status lists no displaced game at this index.
    #[error("there is no displaced game {0}")]
    NoDisplacedGame(usize),
    #[error(transparent)]
    Transport(#[from] TransportError),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Replay(#[from] lockstep_replay::Error),
}

impl Error {
    pub(crate) const NOT_A_REPLAY: Self = Self::OnlyIn("a replay");
    pub(crate) const NOT_LIVE: Self = Self::OnlyIn("a live game");
    pub(crate) const NOT_SHARED: Self = Self::OnlyIn("a shared game");

    pub(crate) fn json(what: &'static str) -> impl Fn(serde_json::Error) -> Self {
        move |cause| Self::Json { what, cause }
    }
}
