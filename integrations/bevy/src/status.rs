use std::fmt;

use bevy_ecs::prelude::Resource;
use lockstep3d::net::transport::{Transport, TransportError};
use lockstep3d::net::{Reason, Status};
use lockstep3d::{Game, Host, PhysicsBackend, Step};

/// How the game stands. It is marked as changed only when it does change, and `Display` gives a
/// line for the player.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum LockstepStatus {
    /// There is no [`Lockstep`](crate::Lockstep) resource.
    #[default]
    Idle,
    /// It has not reached the room yet, and keeps trying. This holds why the last try failed.
    Connecting(Option<TransportError>),
    /// It is in the room, and is fetching the world or catching up.
    Joining,
    /// The game or the replay is running. [`Lockstep::lagging_by`](crate::Lockstep::lagging_by) says if it is behind.
    Playing,
    /// It lost its connection, for this cause, and keeps trying. Its seat is held, and inputs wait.
    Reconnecting(Option<TransportError>),
    /// It has desynced, and is fetching the room's world to resync.
    #[doc(alias = "resync", alias = "desync")]
    Healing,
    /// It was turned away for good, has left, or was suspended.
    Closed(Reason),
    /// The replay is at its end, and met every check.
    ReplayEnded,
    /// The replay did not meet its record at this step. It plays on.
    ReplayFailed(Step),
}

impl LockstepStatus {
    pub(crate) fn of<G: Game, B: PhysicsBackend>(host: &Host<G, B, impl Transport>) -> Self {
        if let Some(playback) = host.playback() {
            if let Some(step) = playback.verdict().first_failed_step() {
                return Self::ReplayFailed(step);
            }
            if playback.is_at_end() {
                return Self::ReplayEnded;
            }
        }
        match host.status() {
            Status::Connecting => Self::Connecting(host.transport_error().cloned()),
            Status::Reconnecting => Self::Reconnecting(host.transport_error().cloned()),
            // Apps run their input systems on `Playing`, and a lagging player still plays.
            Status::Playing | Status::Lagging => Self::Playing,
            Status::Healing => Self::Healing,
            Status::Closed(reason) => Self::Closed(reason.clone()),
            _ => Self::Joining,
        }
    }
}

impl fmt::Display for LockstepStatus {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Idle => f.write_str("no game"),
            Self::Connecting(None) => f.write_str("connecting"),
            Self::Connecting(Some(cause)) => write!(f, "connecting: {cause}"),
            Self::Joining => f.write_str("joining"),
            Self::Playing => f.write_str("playing"),
            Self::Reconnecting(None) => f.write_str("reconnecting"),
            Self::Reconnecting(Some(cause)) => write!(f, "reconnecting: {cause}"),
            Self::Healing => f.write_str("resyncing"),
            Self::Closed(reason) => write!(f, "closed: {reason}"),
            Self::ReplayEnded => f.write_str("the replay has ended"),
            Self::ReplayFailed(step) => write!(f, "the replay differs from its record at step {step}"),
        }
    }
}
