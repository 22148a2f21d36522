//! The plugin in headless apps. Rooms go through a real relay on loopback.

mod apps;
mod entities;
#[cfg(feature = "gizmos")]
mod gizmos;
mod manual;
mod prediction;
mod rain;
mod replays;
mod rooms;
mod solo;
