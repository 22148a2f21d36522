//! A [`Host`](lockstep_host::Host) as a page uses it: JSON in and out, and bodies as plain numbers.

mod assets;
mod drawing;
mod error;
mod game;
mod latency;
mod lines;
mod lobby;
mod names;
mod notices;
mod options;
mod saved;
mod start;
mod status;
#[cfg(test)]
mod tests;
mod tools;
mod watching;
mod world;

use std::time::Duration;

use lockstep_core::Step;
use lockstep_physics_api::{Assets, WorldView};
use serde::Deserialize;

pub(crate) use self::assets::{all_assets, load_asset};
pub use self::drawing::{ColliderRevisions, pose_numbers};
pub(crate) use self::error::Error;
pub(crate) use self::lines::LineBatch;
pub(crate) use self::lobby::LobbyCall;
pub(crate) use self::options::{Options, RoomOptions, WatchOptions};
pub(crate) use self::start::{play, watch};
pub(crate) use self::tools::{ToolCall, ghost_bodies};
pub use self::world::{Answer, Collider, PageHit, Query, parse_request};

/// The numbers for each body in [`PageGame::bodies`]: id, tag, position, rotation and velocity.
const BODY_STRIDE: usize = 12;

/// A running game without its type parameters, which wasm-bindgen cannot export.
///
/// `now` is the time since any fixed moment.
pub(crate) trait PageGame {
    /// Takes the steps that are due. It gives what happened, as a JSON list.
    fn frame(&mut self, now: Duration) -> String;
    /// Sends an input, from its JSON.
    fn input(&mut self, json: &str) -> Result<(), Error>;
    /// Changes a setting of a replay or of a session.
    fn control(&mut self, control: Control) -> Result<(), Error>;
    /// Sets the name that is shown for this page's player.
    fn rename(&mut self, nickname: &str) -> Result<(), Error>;
    /// Chats or moderates, or takes a later ticket.
    fn call_lobby(&mut self, call: LobbyCall) -> Result<(), Error>;
    /// Traces, shows an instant replay, or starts on a ghost.
    fn call_tool(&mut self, call: ToolCall);
    /// The ghost that it has been recording, as a file.
    fn take_ghost(&mut self) -> Result<Vec<u8>, Error>;
    /// The trace, as a file.
    fn trace_file(&self) -> Result<Vec<u8>, Error>;
    /// Plays a replay on for a moment, with `memory` bytes in use, and gives the step that it has reached.
    fn scout(&mut self, memory: u64) -> Result<Step, Error>;
    /// Keeps a replay from passing this step.
    fn clear_to(&mut self, step: Step);
    /// Takes a live game into this room, from alone or from another room.
    fn share(&mut self, room: &RoomOptions) -> Result<(), Error>;
    /// Leaves the room for good, and carries its game on alone, or the displaced one at this index.
    fn play_alone(&mut self, displaced: Option<usize>) -> Result<(), Error>;
    /// A live game as JSON, for the `saved` of [`Options`].
    fn save(&mut self) -> Result<String, Error>;
    /// Turns stepping off or on. A session keeps its turns either way.
    fn set_stepping(&mut self, is_stepping: bool);
    /// Whether the last frame gained on the room, and another at once would gain more.
    fn is_catching_up(&self) -> bool;
    /// Says that frames will be rare, or are regular again. A hidden tab leaves the lead to another.
    fn set_hidden(&mut self, is_hidden: bool);
    /// Says that no frames will come for a while. The next one steps back in.
    fn step_out(&mut self, now: Duration);
    /// Leaves the room for good.
    fn close(&mut self);
    /// Whether anything moves, or has changed since [`bodies`](Self::bodies) was last called.
    fn wants_frame(&self) -> bool;
    /// Whether it needs [`frame`](Self::frame) often, drawn or not: it moves, or is in a session.
    fn needs_timer(&self) -> bool;
    /// Every body as it is to be drawn, in ascending id, in [`BODY_STRIDE`] numbers each.
    fn bodies(&mut self) -> Vec<f64>;
    /// How far those bodies are between the last two steps, from 0 to 1.
    fn blend(&self) -> f64;
    /// The step that they are at, with that fraction.
    fn drawn_step(&self) -> f64;
    /// The debug lines of those bodies, for each kind that has any.
    fn debug_lines(&mut self) -> Vec<LineBatch>;
    /// The look of a body with this tag, as JSON.
    fn look(&self, tag: u64) -> String;
    /// The game's confirmed state, as JSON.
    fn state(&self) -> Result<String, Error>;
    /// The state of the game that is drawn, as JSON.
    fn predicted_state(&self) -> Result<String, Error>;
    /// The world that is drawn.
    fn world(&self) -> &dyn WorldView;
    /// The assets that it may name.
    fn assets(&self) -> &Assets;
    /// For each of its bodies, a number that changes when that body's colliders do.
    fn collider_revisions(&mut self) -> &[u32];
    /// The `Status` of the TypeScript package, as JSON.
    fn status(&self) -> String;
    /// The game so far, as `#replay=…`.
    fn link(&self) -> Result<String, Error>;
    /// The game so far, as a replay file.
    fn file(&self) -> Result<Vec<u8>, Error>;
    /// A displaced game, by its place in the status's list, as a replay file.
    fn displaced_file(&self, index: usize) -> Result<Vec<u8>, Error>;
}

/// A setting that may change during play.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Control {
    /// Pauses a replay, or goes on.
    Paused(bool),
    /// Sets a replay's speed; 1 is the pace of play.
    Speed(f64),
    /// Takes a replay to this step, over as many frames as that needs.
    Seek(Step),
    /// Switches a session's prediction.
    Prediction(bool),
    /// Sets a session's input delay, in steps.
    InputDelay(u32),
    /// Adds this many milliseconds to a session's round trip, to show how the game then feels.
    AddedLatencyMs(u16),
}
