//! A game's [`Record`] as a file or a link, and what can be done with one.
//!
//! - [`save`], [`load`], [`to_link`] and [`parse`] store and read a record. [`Replay`] reads one
//!   without knowing its game, and [`Recorder`] writes one as play goes.
//! - [`Playback`] shows it, at any speed and from any step.
//! - [`verify`] compares it with what this build computes, [`Referee`] works out a stranger's score,
//!   and [`diff`] finds where two part.
//! - A [`Ghost`] is the paths of a few bodies, to draw with no physics.
//!
//! ```
//! use lockstep_core::{Config, SceneGame, Solo};
//! use lockstep_physics_api::{testing::Marbles, *};
//!
//! let world = WorldDesc::new().body(BodyDesc::dynamic(1).collider(ColliderDesc::ball(0.5)));
//! let mut solo = Solo::<SceneGame, Marbles>::new(&Config::new(world))?;
//! solo.input(Command::impulse(1, [0.0, 4.0, 0.0]));
//! solo.advance(120);
//!
//! let link = format!("https://example.com/{}", lockstep_replay::to_link(solo.record())?);
//!
//! let record = lockstep_replay::parse::<SceneGame>(&link)?;
//! let verdict = lockstep_replay::verify::<_, Marbles>(&record, &Assets::new())?;
//! assert!(verdict.is_met() && verdict.checks_met == 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod binary;
mod chunk;
mod diff;
mod error;
#[cfg(not(target_family = "wasm"))]
mod file;
mod ghost;
mod json;
mod keyframes;
pub mod limits;
mod link;
mod meter;
mod playback;
mod recorder;
mod referee;
mod replay;
mod schedule;
mod side_file;
mod trace_file;
mod value;
mod verdict;

use lockstep_core::{Game, Record};

pub use diff::{Diff, Parting, diff, diff_with};
pub use error::Error;
#[cfg(not(target_family = "wasm"))]
pub use file::{FileRecorder, load, read_file, save};
pub use ghost::{Ghost, GhostBody, GhostRecorder};
pub use playback::{Playback, verify};
pub use recorder::Recorder;
pub use referee::{Referee, Ruling};
pub use replay::{Form, Replay};
pub use side_file::SideFileError;
pub use trace_file::{parse_trace, trace_to_bytes};
pub use verdict::{FailedCheck, FailedOutcome, Verdict};

/// Reads a record of `G` from either form, a link, or a link's fragment.
pub fn parse<G: Game>(source: impl AsRef<[u8]>) -> Result<Record<G>, Error> {
    Replay::parse(source)?.record()
}

/// The binary form.
pub fn to_bytes<G: Game>(record: &Record<G>) -> Result<Vec<u8>, Error> {
    Replay::new(record, Form::Binary)?.to_bytes()
}

/// The JSON form.
pub fn to_json<G: Game>(record: &Record<G>) -> Result<String, Error> {
    json::write(&Replay::new(record, Form::Json)?)
}

/// `#replay=…`, to put after a page's address. It keeps the last thirty checks.
pub fn to_link<G: Game>(record: &Record<G>) -> Result<String, Error> {
    Replay::new(record, Form::Binary)?.to_link()
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/replays.md")]
struct Manual;
