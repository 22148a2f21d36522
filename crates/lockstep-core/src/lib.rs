//! Steps a physics world by a clock, and runs a game's rules on it.
//!
//! - [`Driver`] takes a bare world to a given step, whatever the frames are like.
//! - [`Game`] is a game's rules. A [`Simulation`] steps, hashes, saves and restores them with the
//!   world, and is the one stepping path under live play, replays and sessions.
//! - [`Solo`] plays a game alone and keeps its [`Record`]. [`Solo::resume`] carries a record on.
//! - [`Runner`] follows a timeline.
//! - [`DebugLines`] shows any renderer what the physics sees.
//! - A [`Trace`] finds the step at which a desync began, and a [`Budget`] bounds what a replay may cost.
//!
//! Nothing here reads a clock or a source of entropy: time and seeds are arguments.
//!
//! ```
//! use std::time::Duration;
//! use lockstep_core::{Driver, Report};
//! use lockstep_physics_api::{testing::Marbles, *};
//!
//! let ball = BodyDesc::dynamic(1).collider(ColliderDesc::ball(0.5));
//! let mut driver = Driver::<Marbles>::new(WorldDesc::new().body(ball), Rate::default())?;
//! driver.set_until(Some(30))?;
//!
//! let reports = driver.frame(Duration::from_millis(16));
//! assert!(matches!(reports, [Report::Reached { step: 30, .. }]));
//! if let Some(mut world) = driver.waiting() {
//!     world.apply(Command::impulse(1, [0.0, 4.0, 0.0]))?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bot;
mod budget;
mod check;
mod clock;
mod config;
mod context;
mod data;
mod debug_lines;
mod driver;
mod earlier_poses;
mod entry;
mod game;
mod inspection;
mod ledger;
pub mod limits;
pub mod math;
mod meter;
mod notice;
mod opening;
mod prediction;
mod random;
mod record;
mod resume;
mod runner;
mod saved;
mod scene;
mod scene_ids;
mod simulation;
mod solo;
mod sync_test;
mod text;
mod trace;
mod world;

pub use bot::{Bot, View};
pub use budget::{Budget, BudgetMeter, OverBudget};
pub use check::{CHECK_INTERVAL, Check};
pub use clock::Clock;
pub use config::Config;
pub use context::Context;
pub use data::{DataError, decode_data, encode_data};
pub use debug_lines::{DebugLine, DebugLineKind, DebugLines};
pub use driver::{Driver, Report, UntilInPast, Waiting};
pub use entry::{Action, Entry, PlayerId, Presence};
pub use game::{Data, Declaration, Game, GameId, Refusal};
pub use inspection::{Difference, Inspection};
pub use lockstep_timeline::{Step, Timeline, TimelineError};
pub use meter::DataMeter;
pub use notice::{Notice, NoticeKind};
pub use prediction::{Certainty, Correction, Forecast, Prediction, Smoothing};
pub use random::Random;
pub use record::Record;
pub use resume::ResumeError;
pub use runner::Runner;
pub use saved::{PendingSave, SaveError, SavedState};
pub use scene::{Scene, SceneError, SceneGame, SceneInput};
pub use simulation::{Simulation, Stepped};
pub use solo::Solo;
pub use sync_test::{SyncError, SyncTest};
pub use text::{TextError, decode_text, is_printable, printable};
pub use trace::{BothSides, FirstDifference, Trace};
