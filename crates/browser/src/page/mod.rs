//! A [`Host`] as a page uses it: JSON in and out, and bodies as plain numbers.

mod error;
mod latency;
mod options;
mod report;
#[cfg(test)]
mod tests;

use std::time::Duration;

use lockstep_core::{Bot, Config, Data, Game, Solo, Step};
use lockstep_host::Host;
use lockstep_net::transport::Transport;
use lockstep_net::{Peer, SessionEvent};
use lockstep_physics_api::{BodyState, Checksum, PhysicsBackend};
use lockstep_replay::Playback;
use serde::Deserialize;

pub(crate) use self::error::Error;
use self::latency::Delayed;
pub(crate) use self::options::{Options, RoomOptions};
use self::report::PageNotice;
use crate::Export;

/// A seek takes at most this many steps in a frame, so that the page stays responsive.
const SEEK_STEPS: u64 = 300;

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

/// Starts the game, alone or in the room of `options`. For a room, `connect` gives the transport and
/// 32 bytes of fresh entropy.
pub(crate) fn play<G: Game, B: PhysicsBackend, L: Data>(
    export: Export<G, B, L>,
    options: &Options,
    connect: impl FnOnce(&RoomOptions) -> Result<(Box<dyn Transport>, [u8; 32]), Error>,
) -> Result<Box<dyn PageGame>, Error> {
    let setup = serde_json::from_str(options.setup.get()).map_err(Error::json("setup"))?;
    let config = Config::<G>::new(setup).seed(options.seed).rate(options.rate);
    let bot = match (options.bot, &export.bot) {
        (None, _) => None,
        (Some(seed), Some(make_bot)) => Some(make_bot(seed)),
        (Some(_), None) => return Err(Error::NoBot),
    };
    let host = match &options.room {
        None => Host::<G, B, _>::solo(Solo::with_assets(&config, &export.assets)?),
        Some(room) => {
            let (transport, secret) = connect(room)?;
            let peer = Peer::new(&config, room.settings().assets(export.assets), secret)?;
            Host::room(peer, Delayed::new(transport))
        }
    };
    Ok(Box::new(TypedGame::new(host, bot, export.looks)))
}

/// Plays a replay file or a link.
pub(crate) fn watch<G: Game, B: PhysicsBackend, L: Data>(
    export: Export<G, B, L>,
    replay: &[u8],
) -> Result<Box<dyn PageGame>, Error> {
    let playback = Playback::<G, B>::with_assets(lockstep_replay::parse::<G>(replay)?, &export.assets)?;
    Ok(Box::new(TypedGame::new(Host::replay(playback), None, export.looks)))
}

struct TypedGame<G: Game, B, L> {
    host: Host<G, B, Delayed>,
    bot: Option<Box<dyn Bot<G>>>,
    looks: fn(u64) -> Option<L>,
    /// The step that a seek is on its way to.
    seeking: Option<Step>,
    /// The poses that were last drawn, if they were at rest.
    drawn: Option<Checksum>,
    snapshots_restored: u32,
}

impl<G: Game, B: PhysicsBackend, L> TypedGame<G, B, L> {
    fn new(host: Host<G, B, Delayed>, bot: Option<Box<dyn Bot<G>>>, looks: fn(u64) -> Option<L>) -> Self {
        Self { host, bot, looks, seeking: None, drawn: None, snapshots_restored: 0 }
    }

    fn is_moving(&self) -> bool {
        self.seeking.is_some() || self.host.wants_frame()
    }

    fn playback(&mut self) -> Result<&mut Playback<G, B>, Error> {
        self.host.playback_mut().ok_or(Error::NOT_A_REPLAY)
    }

    fn peer(&mut self) -> Result<&mut Peer<G, B>, Error> {
        self.host.peer_mut().ok_or(Error::NOT_SHARED)
    }

    fn play_frame(&mut self, now: Duration) -> Vec<PageNotice<G>> {
        self.host.frame_at(now);
        let mut notices: Vec<_> = self.host.forecasts().iter().filter_map(PageNotice::from_forecast).collect();
        if self.host.peer().is_some() {
            // A room reports presence for every game, in its events, and these would repeat those.
            notices.retain(|notice| !matches!(notice, PageNotice::Presence { .. }));
        }
        while let Some(event) = self.host.poll_event() {
            if matches!(event, SessionEvent::Restored { .. }) {
                self.snapshots_restored += 1;
            }
            notices.extend(PageNotice::from_event(event, self.host.simulation().step()));
        }
        if let Some(bot) = &mut self.bot {
            self.host.consult(bot.as_mut());
        }
        notices
    }

    /// Does one frame's share of a seek. The seek ends when it arrives or fails.
    fn seek_frame(&mut self, now: Duration, step: Step) -> Result<(), Error> {
        // The time that a seek takes is not played afterwards.
        self.host.step_out(now);
        self.seeking = None;
        let has_arrived = self.playback()?.seek_toward(step, SEEK_STEPS)?;
        if !has_arrived {
            self.seeking = Some(step);
        }
        Ok(())
    }
}

impl<G: Game, B: PhysicsBackend, L: Data> PageGame for TypedGame<G, B, L> {
    fn frame(&mut self, now: Duration) -> String {
        let notices = match self.seeking {
            None => self.play_frame(now),
            Some(step) => match self.seek_frame(now, step) {
                Ok(()) => Vec::new(),
                Err(error) => vec![PageNotice::problem(error)],
            },
        };
        report::notices(&notices)
    }

    fn input(&mut self, json: &str) -> Result<(), Error> {
        let input = serde_json::from_str(json).map_err(Error::json("input"))?;
        if self.host.playback().is_some() {
            return Err(Error::NOT_LIVE);
        }
        Ok(self.host.input(input)?)
    }

    fn control(&mut self, control: Control) -> Result<(), Error> {
        match control {
            Control::Paused(paused) => self.playback()?.set_paused(paused),
            Control::Speed(speed) => self.playback()?.set_speed(speed),
            Control::Seek(step) => {
                self.playback()?;
                self.seeking = Some(step);
            }
            Control::Prediction(is_on) => self.peer()?.set_prediction(is_on),
            Control::InputDelay(steps) => self.peer()?.set_input_delay(steps),
            Control::AddedLatencyMs(ms) => {
                let transport = self.host.transport().ok_or(Error::NOT_SHARED)?;
                transport.set_round_trip(Duration::from_millis(ms.into()));
            }
        }
        Ok(())
    }

    fn set_hidden(&mut self, is_hidden: bool) {
        self.host.set_hidden(is_hidden);
    }

    fn step_out(&mut self, now: Duration) {
        self.host.step_out(now);
    }

    fn close(&mut self) {
        self.host.close();
    }

    fn wants_frame(&self) -> bool {
        self.is_moving() || self.drawn != Some(self.host.drawn_simulation().checksum())
    }

    fn needs_timer(&self) -> bool {
        let has_active_bot = self.bot.is_some() && !self.host.simulation().is_finished();
        !self.host.is_closed() && (self.is_moving() || self.host.peer().is_some() || has_active_bot)
    }

    fn bodies(&mut self) -> Vec<f64> {
        self.drawn = (!self.is_moving()).then(|| self.host.drawn_simulation().checksum());
        self.host.drawn_bodies().flat_map(numbers).collect()
    }

    fn blend(&self) -> f64 {
        self.host.blend()
    }

    fn look(&self, tag: u64) -> String {
        serde_json::to_string(&(self.looks)(tag)).unwrap_or_else(|_| "null".into())
    }

    fn state(&self) -> Result<String, Error> {
        serde_json::to_string(self.host.simulation().game()).map_err(Error::json("state"))
    }

    fn status(&self) -> String {
        report::status(&self.host, self.seeking, self.snapshots_restored)
    }

    fn link(&self) -> Result<String, Error> {
        Ok(lockstep_replay::to_link(&self.host.closed_record()?)?)
    }

    fn file(&self) -> Result<Vec<u8>, Error> {
        Ok(lockstep_replay::to_bytes(&self.host.closed_record()?)?)
    }

    fn displaced_file(&self, index: usize) -> Result<Vec<u8>, Error> {
        let displaced = self.host.displaced().get(index).ok_or(Error::NoDisplacedGame(index))?;
        Ok(lockstep_replay::to_bytes(displaced.record()?)?)
    }
}

fn numbers(body: BodyState) -> [f64; BODY_STRIDE] {
    let BodyState { id, tag, position: p, rotation: r, velocity: v, .. } = body;
    [id.to_bits() as f64, tag as f64, p.x, p.y, p.z, r.x, r.y, r.z, r.w, v.x, v.y, v.z]
}
