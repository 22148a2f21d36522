//! The Lockstep relay: a WebSocket server that runs one sequencer for each room.
//!
//! It does not simulate and cannot read inputs, so one relay serves every game. With a [`Store`], its rooms
//! outlive their players, and many relays share them. With none, the peers create their rooms again after
//! a restart. `lockstep relay` starts it; embed it to decide who gets in, or to host a room from inside a
//! game. With the feature `datagrams` it can also offer peers a path over UDP.
//!
//! | Path | Serves |
//! | --- | --- |
//! | `/rooms/NAME` | a room, over WebSocket |
//! | `/match/PREFIX` | quick match, over WebSocket |
//! | `/rooms` | the listed rooms, as JSON |
//! | `/rooms/NAME/kick`, `lock`, `unlock` | an admin's orders, by POST |
//! | `/health`, `/ready` | `ok` while it runs, and while it should be sent peers |
//! | `/metrics` | Prometheus metrics |
//! | anything else | [static files](Relay::static_files), if there are any |
//!
//! ```
//! use lockstep_relay::{Relay, RoomSettings};
//!
//! let relay = Relay::new()
//!     .rooms(|_name| RoomSettings::new().seats(4))
//!     .admission(async |request| match request.room().starts_with("public-") {
//!         true => Ok(()),
//!         false => Err("this relay has public rooms only".into()),
//!     })
//!     .spawn("127.0.0.1:0")?;
//! println!("join {}", relay.room_url("public-1"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod addresses;
mod admission;
mod connection;
#[cfg(feature = "datagrams")]
mod datagrams;
mod directory;
mod entrance;
mod files;
mod fleet;
mod forward;
mod inbox;
mod metrics;
mod moderation;
mod origin;
mod outbox;
mod reader;
mod room;
mod routes;
mod running;
mod server;
mod settings;
mod shared;
mod store;
mod tickets;

pub use addresses::{AddressBlock, AddressBlockError, AddressLimits};
pub use admission::Admission;
#[cfg(feature = "datagrams")]
pub use datagrams::socket::{AdvertiseError, DatagramSocket};
pub use lockstep_net::{
    Applicant, GameOverview, Limits, Listing, RoomSettings, StoredGame, StoredGameError, TicketRole,
};
pub use origin::{Origin, OriginError};
pub use running::RunningRelay;
pub use server::stop_signal;
pub use settings::{DEFAULT_MAX_CONNECTIONS, DEFAULT_MAX_ROOMS, MAX_ROOM_NAME_BYTES, Relay};
pub use store::error::StoreError;
pub use store::{Store, StoredRoom};
pub use tickets::{Ticket, TicketKey, TicketKeyError};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/public-games.md")]
#[doc = include_str!("../../../docs/relay.md")]
struct Manual;
