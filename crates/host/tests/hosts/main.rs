//! Hosts on the small test backend, on virtual time, with a room in memory.

mod game;
mod lines;
mod modes;
mod moves;
mod room;
