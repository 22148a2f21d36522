//! The Lockstep relay: a WebSocket server that runs one sequencer for each room.
//!
//! It does not simulate and cannot read inputs, so one relay serves every game. It stores nothing:
//! after a restart, the peers create their rooms again. `lockstep relay` starts it; embed it to
//! decide who gets in, or to host a room from inside a game. With the feature `datagrams` it can
//! also offer peers a path over UDP.
//!
//! | Path | Serves |
//! | --- | --- |
//! | `/rooms/NAME` | a room, over WebSocket |
//! | `/health` | `ok` |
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

mod admission;
mod connection;
#[cfg(feature = "datagrams")]
mod datagrams;
mod files;
mod inbox;
mod metrics;
mod origin;
mod outbox;
mod room;
mod routes;
mod running;
mod server;
mod settings;
mod shared;

pub use admission::Admission;
#[cfg(feature = "datagrams")]
pub use datagrams::socket::{AdvertiseError, DatagramSocket};
pub use lockstep_net::{Applicant, Limits, RoomSettings};
pub use origin::{Origin, OriginError};
pub use running::RunningRelay;
pub use server::stop_signal;
pub use settings::{DEFAULT_MAX_CONNECTIONS, DEFAULT_MAX_ROOMS, MAX_ROOM_NAME_BYTES, Relay};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/relay.md")]
struct Manual;
