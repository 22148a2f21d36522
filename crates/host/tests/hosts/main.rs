//! Hosts on the small test backend, on virtual time, with a room in memory.

mod game;
mod instant_replay;
mod lines;
mod modes;
mod moves;
mod room;
