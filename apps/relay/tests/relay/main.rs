//! A relay and its peers, over real sockets on loopback.

mod addresses;
mod authority;
#[cfg(feature = "datagrams")]
mod datagrams;
mod door;
mod files;
#[cfg(feature = "sqlite")]
mod fleet;
#[cfg(feature = "datagrams")]
mod forwarder;
mod http;
mod lobbies;
mod misbehaving;
mod party;
mod rooms;
mod tally;
mod tickets;
