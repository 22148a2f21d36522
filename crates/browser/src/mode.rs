use std::time::Duration;

use lockstep_core::{Bot, Game, Record, Simulation, Solo, Step};
use lockstep_net::transport::Session;
use lockstep_net::{SessionEvent, Status};
use lockstep_physics_api::{BodyState, PhysicsBackend};
use lockstep_replay::Playback;

use crate::Error;
use crate::latency::Delayed;
use crate::report::Told;

/// A seek takes at most this many steps in a frame, so that the page stays alive.
const SEEK_STEPS: u64 = 300;

/// The three ways to run a game.
pub(crate) enum Mode<G: Game, B> {
    Solo(Box<Solo<G, B>>),
    Shared {
        session: Box<Session<G, B, Delayed>>,
        /// How many snapshots it has joined or healed from.
        restored: u32,
    },
    Replay(Box<Playback<G, B>>),
}

impl<G: Game, B: PhysicsBackend> Mode<G, B> {
    pub(crate) fn session(&mut self) -> Result<&mut Session<G, B, Delayed>, Error> {
        match self {
            Self::Shared { session, .. } => Ok(session),
            _ => Err(Error::OnlyIn("a shared game")),
        }
    }

    pub(crate) fn playback(&mut self) -> Result<&mut Playback<G, B>, Error> {
        match self {
            Self::Replay(playback) => Ok(playback),
            _ => Err(Error::OnlyIn("a replay")),
        }
    }

    pub(crate) fn frame(
        &mut self,
        now: Duration,
        elapsed: Duration,
        bot: Option<&mut (dyn Bot<G> + 'static)>,
        told: &mut Vec<Told<G>>,
    ) {
        let step_before = self.confirmed().step();
        match self {
            Self::Solo(solo) => told.extend(solo.frame(elapsed).iter().filter_map(Told::confirmed)),
            Self::Replay(playback) => told.extend(playback.frame(elapsed).iter().filter_map(Told::confirmed)),
            Self::Shared { session, restored } => {
                session.frame_at(now);
                told.extend(session.forecasts().iter().filter_map(Told::forecast));
                while let Some(event) = session.poll_event() {
                    match event {
                        SessionEvent::Restored { .. } => *restored += 1,
                        SessionEvent::Diverged(divergence) => told.push(Told::problem(divergence)),
                        SessionEvent::Closed(reason) => told.push(Told::problem(reason)),
                        _ => {}
                    }
                }
            }
        }
        match (bot.filter(|_| self.confirmed().step() != step_before), self) {
            (Some(bot), Self::Solo(solo)) => solo.consult(bot),
            (Some(bot), Self::Shared { session, .. }) => {
                session.consult(bot);
                session.flush();
            }
            _ => {}
        }
    }

    /// Does a frame's share of a seek, and gives the step back if there is more to do.
    pub(crate) fn seek_toward(&mut self, step: Step, told: &mut Vec<Told<G>>) -> Option<Step> {
        match self.playback().ok()?.seek_toward(step, SEEK_STEPS) {
            Ok(has_arrived) => (!has_arrived).then_some(step),
            Err(error) => {
                told.push(Told::problem(error));
                None
            }
        }
    }

    pub(crate) fn input(&mut self, input: G::Input) -> Result<(), Error> {
        match self {
            Self::Solo(solo) => solo.input(input),
            Self::Shared { session, .. } => session.input(input)?,
            Self::Replay(_) => return Err(Error::OnlyIn("a live game")),
        }
        Ok(())
    }

    pub(crate) fn confirmed(&self) -> &Simulation<G, B> {
        match self {
            Self::Solo(solo) => solo.simulation(),
            Self::Shared { session, .. } => session.simulation(),
            Self::Replay(playback) => playback.simulation(),
        }
    }

    /// The world that is drawn, which may be a prediction.
    pub(crate) fn shown(&self) -> &Simulation<G, B> {
        match self {
            Self::Shared { session, .. } => session.predicted().unwrap_or(session.simulation()),
            _ => self.confirmed(),
        }
    }

    pub(crate) fn is_in_a_room(&self) -> bool {
        matches!(self, Self::Shared { session, .. } if !matches!(session.status(), Status::Closed(_)))
    }

    pub(crate) fn is_moving(&self) -> bool {
        match self {
            Self::Solo(solo) => solo.wants_frame(),
            Self::Replay(playback) => playback.wants_frame(),
            Self::Shared { session, .. } => *session.status() == Status::Playing && session.wants_frame(),
        }
    }

    pub(crate) fn drawn_bodies(&self) -> Box<dyn Iterator<Item = BodyState> + '_> {
        match self {
            Self::Solo(solo) => Box::new(solo.drawn_bodies()),
            Self::Shared { session, .. } => Box::new(session.drawn_bodies()),
            Self::Replay(playback) => Box::new(playback.drawn_bodies()),
        }
    }

    /// The record, with a check at its last step so that all of it is covered.
    pub(crate) fn record(&self) -> Result<Record<G>, Error> {
        let mut record = match self {
            Self::Solo(solo) => solo.record().clone(),
            Self::Shared { session, .. } => session.record()?.clone(),
            Self::Replay(playback) => return Ok(playback.record().clone()),
        };
        record.close(self.confirmed());
        Ok(record)
    }
}
