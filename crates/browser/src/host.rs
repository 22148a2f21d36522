use std::time::Duration;

use lockstep_core::{Bot, Data, Game, Refusal, Step};
use lockstep_net::transport::TransportError;
use lockstep_net::{InputError, RecordError};
use lockstep_physics_api::{BodyState, Checksum, PhysicsBackend};
use serde::{Deserialize, Serialize};

use crate::mode::Mode;
use crate::report::{self, Told};

/// The numbers for each body in [`Host::bodies`]: id, tag, position, rotation and velocity.
pub const BODY_STRIDE: usize = 12;

/// A running game, with no generics and with JSON for the game's own types.
///
/// `now` is the time since any fixed moment.
pub trait Host {
    /// Takes the steps that are due. It gives what happened, as a JSON list.
    fn frame(&mut self, now: Duration) -> String;
    /// Sends an input, from its JSON.
    fn input(&mut self, json: &str) -> Result<(), Error>;
    /// Changes a setting of a replay or of a session.
    fn control(&mut self, control: Control) -> Result<(), Error>;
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
    /// The look of a body with this tag, as JSON.
    fn look(&self, tag: u64) -> String;
    /// The game's confirmed state, as JSON.
    fn state(&self) -> Result<String, Error>;
    /// The `Status` of the TypeScript package, as JSON.
    fn status(&self) -> String;
    /// The game so far, as `#replay=…`.
    fn link(&self) -> Result<String, Error>;
    /// The game so far, as a replay file.
    fn file(&self) -> Result<Vec<u8>, Error>;
}

/// A setting that may change during play.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub enum Control {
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

/// Why a page's request was not done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// A value does not fit its type, or has no JSON form.
    #[error("bad {what}: {cause}")]
    #[non_exhaustive]
    Json { what: &'static str, cause: serde_json::Error },
    /// The game refused its setup.
    #[error("the game did not start: {0}")]
    Setup(#[from] Refusal),
    /// The request is for another kind of host.
    #[error("this works only in {0}")]
    OnlyIn(&'static str),
    /// A bot was asked for.
    #[error("this game was exported with no bot")]
    NoBot,
    /// A room has no address, or two.
    #[error("a room needs either a url or a channel")]
    NoAddress,
    #[error(transparent)]
    Transport(#[from] TransportError),
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Replay(#[from] lockstep_replay::Error),
}

impl Error {
    pub(crate) fn json(what: &'static str) -> impl Fn(serde_json::Error) -> Self {
        move |cause| Self::Json { what, cause }
    }
}

pub(crate) struct GameHost<G: Game, B, L> {
    mode: Mode<G, B>,
    bot: Option<Box<dyn Bot<G>>>,
    looks: fn(u64) -> Option<L>,
    /// None after a rest or a step out, whose length is not to be made up.
    last_frame: Option<Duration>,
    seeking: Option<Step>,
    /// The poses that were last drawn, if they were at rest.
    drawn: Option<Checksum>,
}

impl<G: Game, B: PhysicsBackend, L> GameHost<G, B, L> {
    pub(crate) fn new(mode: Mode<G, B>, bot: Option<Box<dyn Bot<G>>>, looks: fn(u64) -> Option<L>) -> Self {
        Self { mode, bot, looks, last_frame: None, seeking: None, drawn: None }
    }

    fn is_moving(&self) -> bool {
        self.seeking.is_some() || self.mode.is_moving()
    }
}

impl<G: Game, B: PhysicsBackend, L: Data> Host for GameHost<G, B, L> {
    fn frame(&mut self, now: Duration) -> String {
        let elapsed = self.last_frame.map_or(Duration::ZERO, |last| now.saturating_sub(last));
        let mut told: Vec<Told<G>> = Vec::new();
        match self.seeking {
            Some(step) => self.seeking = self.mode.seek_toward(step, &mut told),
            None => self.mode.frame(now, elapsed, self.bot.as_deref_mut(), &mut told),
        }
        self.last_frame = self.needs_timer().then_some(now);
        report::to_json(&told)
    }

    fn input(&mut self, json: &str) -> Result<(), Error> {
        self.mode.input(serde_json::from_str(json).map_err(Error::json("input"))?)
    }

    fn control(&mut self, control: Control) -> Result<(), Error> {
        match control {
            Control::Paused(paused) => self.mode.playback()?.set_paused(paused),
            Control::Speed(speed) => self.mode.playback()?.set_speed(speed),
            Control::Seek(step) => self.seeking = self.mode.playback().map(|_| Some(step))?,
            Control::Prediction(is_on) => self.mode.session()?.set_prediction(is_on),
            Control::InputDelay(steps) => self.mode.session()?.set_input_delay(steps),
            Control::AddedLatencyMs(ms) => {
                self.mode.session()?.transport().set_round_trip(Duration::from_millis(ms.into()));
            }
        }
        Ok(())
    }

    fn set_hidden(&mut self, is_hidden: bool) {
        if let Ok(session) = self.mode.session() {
            session.set_hidden(is_hidden);
        }
    }

    fn step_out(&mut self, now: Duration) {
        self.last_frame = None;
        if let Ok(session) = self.mode.session() {
            session.step_out(now);
        }
    }

    fn close(&mut self) {
        if let Ok(session) = self.mode.session() {
            session.close();
        }
    }

    fn wants_frame(&self) -> bool {
        self.is_moving() || self.drawn != Some(self.mode.shown().checksum())
    }

    fn needs_timer(&self) -> bool {
        self.is_moving() || self.mode.is_in_a_room() || (self.bot.is_some() && !self.mode.confirmed().is_finished())
    }

    fn bodies(&mut self) -> Vec<f64> {
        self.drawn = (!self.is_moving()).then(|| self.mode.shown().checksum());
        self.mode.drawn_bodies().flat_map(numbers).collect()
    }

    fn look(&self, tag: u64) -> String {
        serde_json::to_string(&(self.looks)(tag)).unwrap_or_else(|_| "null".into())
    }

    fn state(&self) -> Result<String, Error> {
        to_json("state", self.mode.confirmed().game())
    }

    fn status(&self) -> String {
        report::status(&self.mode, self.seeking)
    }

    fn link(&self) -> Result<String, Error> {
        Ok(lockstep_replay::to_link(&self.mode.record()?)?)
    }

    fn file(&self) -> Result<Vec<u8>, Error> {
        Ok(lockstep_replay::to_bytes(&self.mode.record()?)?)
    }
}

fn to_json(what: &'static str, value: &impl Serialize) -> Result<String, Error> {
    serde_json::to_string(value).map_err(Error::json(what))
}

fn numbers(body: BodyState) -> [f64; BODY_STRIDE] {
    let BodyState { id, tag, position: p, rotation: r, velocity: v, .. } = body;
    [id.to_bits() as f64, tag as f64, p.x, p.y, p.z, r.x, r.y, r.z, r.w, v.x, v.y, v.z]
}
