//! Runs a game alone, in a room or as a replay, behind one set of methods.
//!
//! A game loop, a page and an engine's plugin each wrap a [`Host`], so none needs code for each mode.
//! A game moves between the modes with [`Host::suspend`] and [`Host::share`], and keeps its record.
//!
//! ```
//! use std::time::Duration;
//! use lockstep_core::{Config, SceneGame, Solo};
//! use lockstep_host::Host;
//! use lockstep_physics_api::{testing::Marbles, *};
//!
//! let world = WorldDesc::new().body(BodyDesc::dynamic(1).collider(ColliderDesc::ball(0.5)));
//! let mut host = Host::<SceneGame, Marbles>::solo(Solo::new(&Config::new(world))?);
//!
//! host.input(Command::impulse(1, [1.0, 0.0, 0.0]))?;
//! for frame in 0..=50 {
//!     host.frame_at(frame * Duration::from_millis(20));
//! }
//! assert!(host.drawn_bodies().all(|ball| ball.position.x > 0.0));
//! assert_eq!(host.closed_record()?.steps, 60);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod feed;
mod host;
mod instant_replay;
mod recent;
mod solo;

pub use host::{Host, ShareError};
pub use instant_replay::InstantReplay;
