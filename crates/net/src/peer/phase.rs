//! The states of a peer. `docs/architecture.md` has their diagram.

use super::diagnosis::Diagnosis;
use crate::Reason;
use crate::wire::RoomConfig;

pub(super) enum Phase {
    /// It has been in no room.
    Outside,
    /// The room has another setup than this peer. Its world is still that of `own_config`.
    AwaitingSetup {
        own_config: Box<RoomConfig>,
    },
    FetchingSnapshot(Purpose),
    /// It could get no snapshot, or takes none, so it needs every turn that its world has not taken.
    FetchingHistory(Purpose),
    /// It steps as fast as it may, toward the frontier.
    CatchingUp(Purpose),
    Live,
    /// It has failed a check, and waits for another peer's side of it.
    Diagnosing(Diagnosis),
    Closed(Reason),
}

/// Why a peer is not live.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Purpose {
    /// It is new to the room, or is back in it.
    Join,
    /// It has desynced. `is_replay` says that its world now comes from step 0, with no snapshot.
    Resync { is_replay: bool },
    /// It was live, but too slow to keep up.
    SkipAhead,
}

impl Phase {
    pub(super) fn purpose(&self) -> Option<Purpose> {
        match self {
            Self::FetchingSnapshot(purpose) | Self::FetchingHistory(purpose) | Self::CatchingUp(purpose) => {
                Some(*purpose)
            }
            Self::Diagnosing(_) => Some(Purpose::Resync { is_replay: false }),
            Self::Outside | Self::AwaitingSetup { .. } => Some(Purpose::Join),
            Self::Live | Self::Closed(_) => None,
        }
    }

    pub(super) fn is_stepping(&self) -> bool {
        matches!(self, Self::CatchingUp(_) | Self::Live)
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Outside => "outside",
            Self::AwaitingSetup { .. } => "awaiting the setup",
            Self::FetchingSnapshot(_) => "fetching a snapshot",
            Self::FetchingHistory(_) => "fetching history",
            Self::CatchingUp(_) => "catching up",
            Self::Live => "live",
            Self::Diagnosing(_) => "diagnosing",
            Self::Closed(_) => "closed",
        }
    }
}
