//! Shares one game among any number of peers, by sending only inputs.
//!
//! - A [`Peer`] is one player's or spectator's share. It joins late, reconnects, names what
//!   desynced, resyncs, and can predict. A [`Suspended`] game goes on later, or elsewhere.
//! - A [`Sequencer`] puts a room's inputs in order. It runs in a relay, or on a [`Bus`] in one of
//!   the peers.
//! - An [`Authority`] runs a room's game on a trusted machine, and gives its result.
//! - [`transport`] carries a peer over a real network, and a [`SimulatedSession`] over a seeded one.
//!
//! Only the transports do I/O. Everything else takes time, bytes and secrets as arguments.
//!
//! ```
//! use std::time::Duration;
//! use lockstep_core::{Config, SceneGame};
//! use lockstep_net::{LinkModel, PeerSettings, RoomSettings, SimulatedSession};
//! use lockstep_physics_api::{testing::Marbles, *};
//!
//! let ball = BodyDesc::dynamic(1).collider(ColliderDesc::ball(0.5));
//! let config = Config::<SceneGame>::new(WorldDesc::new().body(ball));
//! let link = LinkModel::new().latency(Duration::from_millis(40)).loss(0.02);
//!
//! let mut session = SimulatedSession::<_, Marbles>::new(&config, RoomSettings::new(), 7);
//! let ada = session.add_peer(PeerSettings::new(), link)?;
//! let bo = session.add_peer(PeerSettings::new(), link)?;
//! session.peer_mut(ada).input(Command::impulse(1, [1.0, 0.0, 0.0]))?;
//!
//! assert!(session.settle(120, Duration::from_secs(10)).is_some());
//! assert!(session.peer(bo).simulation().world().body(1.into()).unwrap().position.x > 0.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abilities;
mod authority;
mod bus;
mod caller;
mod chain;
mod divergence;
mod editions;
mod endpoint;
mod lane;
mod limits;
mod lobby;
mod peer;
mod reason;
mod sequencer;
mod simulated;
mod stored;
#[cfg(test)]
mod test_support;
mod time;
mod timeouts;
mod transfer;
pub mod transport;
mod wire;

pub use authority::{Authority, MatchResult};
pub use bus::Bus;
pub use caller::{Caller, TicketRole};
pub use divergence::{Divergence, DivergenceError};
pub use endpoint::{Endpoint, Link, Role};
pub use lane::DatagramOffer;
pub use limits::Limits;
pub use lobby::{ChatMessage, Listing, Lobby, LobbyError, MAX_CHAT_BYTES, MAX_LISTING_METADATA_BYTES, Member};
pub use peer::{
    ExportError, ExportedGame, InputError, JoinBy, MAX_NICKNAME_BYTES, MAX_SUSPENDED_BYTES, NicknameTooLong, Peer,
    PeerSettings, PeerStats, RecordError, SessionEvent, Status, Suspended, SuspendedError, Wait,
};
pub use reason::{Reason, TicketFault};
#[doc(hidden)]
pub use sequencer::RoomSummary;
pub use sequencer::{Applicant, ConnectionId, Output, RoomSettings, RoomStats, Sequencer};
pub use simulated::{LinkModel, SimulatedNetwork, SimulatedSession};
#[doc(hidden)]
pub use stored::RoomChanges;
pub use stored::{GameOverview, StoredGame, StoredGameError};
pub use wire::PROTOCOL_VERSION;
