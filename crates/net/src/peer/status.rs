//! What a peer tells its game of the session.

use std::fmt;
use std::time::Duration;

use lockstep_core::{PlayerId, Step};

use crate::{Divergence, Reason};

/// Where a [`Peer`](crate::Peer) stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is not in a room yet.
    Connecting,
    /// It is in a room, and is getting the world or catching up.
    Joining,
    /// It is in step.
    Playing,
    /// It has lost its link. Inputs wait for the next.
    Reconnecting,
    /// It went out of step, and is getting the world again.
    Healing,
    /// It has stopped for good. Its world and its record can still be read.
    Closed(Reason),
}

/// Something that happened to the session, as against the game.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SessionEvent {
    /// This peer has a seat. After [`SeatLost`](Self::SeatLost), it has another.
    Seated(PlayerId),
    /// The room no longer has this seat. Inputs that were on their way from it are not sent again.
    SeatLost(PlayerId),
    /// The link is gone, for a reason if one is known. The transport dials again.
    Disconnected(Option<Reason>),
    /// The peer is back in the room.
    Resumed,
    /// The room went on without turns that this peer had: what it saw from step `to` on did not
    /// happen. Step 0 may also mean that the room now has another game.
    #[non_exhaustive]
    Rewound { from: Step, to: Step },
    /// The world was replaced by a snapshot of this step, for which `votes` players vouched.
    #[non_exhaustive]
    Restored { step: Step, votes: u32 },
    /// This peer is out of step, and has begun to heal.
    Diverged(Box<Divergence>),
    /// This peer is in step again.
    #[non_exhaustive]
    Healed { step: Step },
    /// Another player failed the check of this step.
    #[non_exhaustive]
    PeerDiverged { player: PlayerId, step: Step },
    /// The peer has stopped for good.
    Closed(Reason),
}

/// A session in numbers, for a game to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerStats {
    /// To the sequencer and back: the median of the last few.
    pub round_trip: Duration,
    /// From giving the latest input that has landed to its landing in the confirmed world.
    pub lag: Duration,
    /// Steps from the confirmed world to the frontier.
    pub steps_behind: Step,
    /// Steps from the confirmed world to the predicted one.
    pub steps_predicted: Step,
    /// Bytes of messages sent.
    pub bytes_sent: u64,
    /// Bytes of messages received.
    pub bytes_received: u64,
    /// Inputs that this peer accepted from its game.
    pub inputs_sent: u64,
    /// Those of them that have landed in the confirmed world.
    pub inputs_landed: u64,
    /// Those of them that were given up, with a lost seat or as too large for the room.
    pub inputs_lost: u64,
    /// Inputs of a bot that were not accepted.
    pub inputs_refused: u64,
    /// Inputs of any player that the game could not decode, and that every peer skipped.
    pub inputs_skipped: u64,
    /// Checks that matched the room's.
    pub checks_agreed: u64,
    /// Checks that did not.
    pub checks_failed: u64,
    /// Times that the predicted world was made again.
    pub rollbacks: u64,
    /// Predicted steps that were taken more than once.
    pub steps_run_again: u64,
}

/// Why an input was not accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum InputError {
    /// A spectator has no inputs.
    #[error("a spectator cannot send inputs")]
    Spectator,
    /// The peer has stopped for good.
    #[error("the session is over: {0}")]
    Closed(Reason),
    /// It is over the room's limit.
    #[error("this input has {bytes} bytes, and the room's limit is {limit}")]
    TooLarge { bytes: usize, limit: usize },
    /// So many inputs are waiting to be sent. Try again later.
    #[error("{0} inputs are waiting to be sent already")]
    Backlog(usize),
    /// It does not go through postcard and back.
    #[error("this input cannot be sent as postcard: {0}")]
    Unencodable(String),
}

/// Why a peer has no record of the whole game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// It started or healed from a snapshot, and is still fetching what came before.
    #[error("the earlier part of the game has not arrived yet")]
    Incomplete,
    /// The game has passed [`Limits::record_bytes`](crate::Limits::record_bytes), or a record's most steps.
    #[error("the game is longer than a record may be")]
    TooLong,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Connecting => f.write_str("connecting"),
            Self::Joining => f.write_str("joining"),
            Self::Playing => f.write_str("playing"),
            Self::Reconnecting => f.write_str("reconnecting"),
            Self::Healing => f.write_str("healing"),
            Self::Closed(reason) => write!(f, "closed: {reason}"),
        }
    }
}
