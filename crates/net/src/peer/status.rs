//! What a peer tells its game of the session.

use std::fmt;
use std::time::Duration;

use lockstep_core::{PlayerId, Presence, Step};

use crate::{Divergence, Reason};

/// Where a [`Peer`](crate::Peer) stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is not in a room yet.
    Connecting,
    /// It is in a room, and is getting the world or catching up.
    Joining,
    /// It is in sync, and keeping up.
    Playing,
    /// It has lost its connection. Inputs wait for the next.
    Reconnecting,
    /// It has desynced, and is getting the world again.
    #[doc(alias = "resync")]
    Healing,
    /// It has stopped for good. Its world and its record can still be read.
    Closed(Reason),
    /// It is playing, but more than 2 s behind the room: see [`PeerStats::time_behind`]. It skips
    /// ahead by snapshot when that helps.
    Lagging,
}

/// What a [`Peer`](crate::Peer) needs before it can play. It prints as a phrase to follow "waiting for".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Wait {
    /// The transport has no connection.
    Connection,
    /// The room has not let it in yet. After a restart, a room waits 2 s for its players.
    Welcome,
    /// The room's game has another setup.
    Setup,
    /// The players are voting on a snapshot, or sending it.
    Snapshot,
    /// It needs the turns so far, to replay them.
    History,
    /// Nobody who is connected has the game, but this player may. If they are not back within
    /// `at_most`, the room starts a new game.
    #[non_exhaustive]
    AbsentPlayer { player: PlayerId, at_most: Duration },
    /// It has desynced, and needs another peer's state to say how.
    Inspection,
    /// It has the world, and needs the next turn, which puts its player into the game.
    Seat,
    /// It is stepping toward the room's present.
    #[non_exhaustive]
    CatchUp { behind: Duration },
    /// A ticket asks for a room that an authority has created, and none has yet.
    Authority,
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
    /// The connection is gone, for a reason if one is known. The transport dials again.
    Disconnected(Option<Reason>),
    /// The peer is back in the room.
    Resumed,
    /// The room went on without turns that this peer had: what it saw from step `to` on did not
    /// happen. Step 0 may also mean that the room now has another game.
    #[non_exhaustive]
    Rewound { from: Step, to: Step },
    /// The world was replaced by a snapshot of this step, for which `votes` players vouched. An authority's has 2.
    #[non_exhaustive]
    Restored { step: Step, votes: u32 },
    /// This peer has desynced, and has begun to resync.
    #[doc(alias = "desync")]
    Diverged(Box<Divergence>),
    /// This peer is in sync again.
    #[doc(alias = "resync")]
    #[non_exhaustive]
    Healed { step: Step },
    /// Another player failed the check of this step.
    #[non_exhaustive]
    PeerDiverged { player: PlayerId, step: Step },
    /// The peer has stopped for good.
    Closed(Reason),
    /// The room went on with another game, or with another course of this one, and the game that
    /// this peer had played for so many `steps` is not in it. [`Peer::displaced`](crate::Peer::displaced) keeps it.
    #[non_exhaustive]
    Displaced { steps: Step },
    /// Another player has dropped, is hidden, or is back.
    #[non_exhaustive]
    Presence { player: PlayerId, presence: Presence },
    /// From the check of this step on, this machine and another compute different games from the
    /// same inputs, and each gets its own result again by replay. Neither is known to be right, so
    /// each plays on in its own game and keeps its own record.
    ///
    /// A spectator cannot make a player replay, so it also gets this if the only voter has desynced.
    #[non_exhaustive]
    Disagreement { step: Step },
}

/// A session in numbers, for a game to show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PeerStats {
    /// To the sequencer and back: the median of the last few.
    pub round_trip: Duration,
    /// For the latest input that the confirmed world has applied, the time since it was given.
    pub lag: Duration,
    /// Steps from the confirmed world to the frontier.
    pub steps_behind: Step,
    /// How far the confirmed world is behind the room, in the game's time.
    pub time_behind: Duration,
    /// Steps from the confirmed world to the predicted one.
    pub steps_predicted: Step,
    /// Bytes of payload sent, by the stream and in datagrams.
    pub bytes_sent: u64,
    /// Bytes of payload received, likewise.
    pub bytes_received: u64,
    /// Inputs that this peer accepted from its game.
    pub inputs_sent: u64,
    /// Those of them that the confirmed world has applied.
    pub inputs_landed: u64,
    /// Those of them that were given up, with a lost seat or a displaced game, or as too large for the room.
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
    /// Whether datagrams are arriving. If not, the stream alone carries the game.
    pub uses_datagrams: bool,
    /// Of the last few hundred datagrams from the sequencer, the percentage that was lost. 0 without datagrams.
    pub loss_down_percent: u8,
    /// The same for those to the sequencer.
    pub loss_up_percent: u8,
    /// The steps that an input waits now, while predicting.
    pub input_delay: Step,
    /// The steps that the predicted world has advanced since it proved wrong, while a rollback is still to replace it.
    pub prediction_age: Step,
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
    /// It does not go through postcard and back, or is nested too deeply.
    #[error("this input cannot be sent: {0}")]
    Unencodable(String),
}

/// Why a peer has no record of the whole game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// It is still fetching what came before a snapshot, or replaying it.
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
            Self::Lagging => f.write_str("lagging"),
        }
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Connection => f.write_str("a connection"),
            Self::Welcome => f.write_str("the room to open"),
            Self::Authority => f.write_str("an authority to create the room"),
            Self::Setup => f.write_str("the room's setup"),
            Self::Snapshot => f.write_str("a snapshot of the game"),
            Self::History => f.write_str("a player who can send the game so far"),
            Self::AbsentPlayer { player, at_most } => {
                let seconds = at_most.as_millis().div_ceil(1_000);
                write!(
                    f,
                    "player {player}, who has the game and is away; if they are not back in {seconds} s, a new game starts"
                )
            }
            Self::Inspection => f.write_str("another player's state, to compare"),
            Self::Seat => f.write_str("a seat"),
            Self::CatchUp { behind } => write!(f, "the game to catch up, from {:.1} s behind", behind.as_secs_f64()),
        }
    }
}
