//! Replays of a small game, on the backend for tests.

mod damage;
mod diff;
mod editing;
mod files;
mod forms;
mod game;
mod ghosts;
mod playback;
mod presence;
mod storable;
mod verify;
