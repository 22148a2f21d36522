//! A relay and its peers, over real sockets on loopback.

mod door;
mod files;
mod http;
mod misbehaving;
mod party;
mod rooms;
mod tally;
