use lockstep_core::{Refusal, ResumeError};
use lockstep_host::ShareError;
use lockstep_net::transport::TransportError;
use lockstep_net::{InputError, LobbyError, MAX_NICKNAME_BYTES, NicknameTooLong, RecordError, SuspendedError};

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
    /// This method has yet to be called.
    #[error("there is none until {0} has been called")]
    NotStarted(&'static str),
    /// A room has no address, or two.
    #[error("a room needs either a url or a channel")]
    NoAddress,
    /// The status lists no displaced game at this index.
    #[error("there is no displaced game {0}")]
    NoDisplacedGame(usize),
    #[error("a name may have at most {MAX_NICKNAME_BYTES} bytes")]
    LongName,
    #[error("bad asset: {0}")]
    Asset(String),
    /// A link or a file cannot be watched. A player reads this one.
    #[error("{}", in_a_players_words(.0))]
    Unplayable(lockstep_replay::Error),
    #[error(transparent)]
    Nickname(#[from] NicknameTooLong),
    #[error(transparent)]
    Lobby(#[from] LobbyError),
    #[error(transparent)]
    Resume(#[from] ResumeError),
    #[error(transparent)]
    Share(#[from] ShareError),
    #[error(transparent)]
    Suspended(#[from] SuspendedError),
    #[error(transparent)]
    Transport(#[from] TransportError),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    File(#[from] lockstep_replay::SideFileError),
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

/// `lockstep verify` gives the details that these leave out.
fn in_a_players_words(error: &lockstep_replay::Error) -> String {
    const ASK_AGAIN: &str = "Ask whoever shared it to send the whole of it again.";
    match error {
        lockstep_replay::Error::Damaged(_) => {
            format!("this replay is damaged, as part of it was lost or changed on the way. {ASK_AGAIN}")
        }
        lockstep_replay::Error::Unfinished { .. } => format!("this replay was cut short. {ASK_AGAIN}"),
        lockstep_replay::Error::NotAReplay(_) => format!("{error}. {ASK_AGAIN}"),
        _ if error.is_incompatible() => format!("{error}. Open it on the page where it was made."),
        _ => error.to_string(),
    }
}
