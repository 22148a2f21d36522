//! Takes the confirmed world through the log's turns, and says how far the predicted one should be.

use std::time::Duration;

use lockstep_core::Step;

use super::input_delay::InputDelay;
use super::membership::{Membership, NoticesFrom};
use super::pacing::Pacing;
use super::replica::{Replica, StepOptions};
use super::settings::PeerSettings;
use crate::chain::Change;
use crate::time::steps_in;
use crate::wire::RoomConfig;

pub(super) struct Stepper {
    pacing: Pacing,
    input_delay: InputDelay,
    /// The turn whose entries the replica has.
    loaded_turn: Option<u64>,
    /// Notices are delivered from this step on.
    notify_from: Step,
    /// The step of the predicted world, while there is one.
    predicted: Option<Step>,
    inputs_skipped: u64,
}

/// What decides a frame's steps, beside the room.
pub(super) struct Frame {
    pub(super) elapsed: Duration,
    /// The confirmed world's step.
    pub(super) step: Step,
    pub(super) is_catching_up: bool,
    /// A round trip that few exceed.
    pub(super) round_trip: Duration,
}

impl Stepper {
    pub(super) fn new(config: &RoomConfig, settings: &PeerSettings, notify_from: Step) -> Self {
        let pacing = Pacing::new(config.rate, config.turn_steps(), settings.frame_cap);
        Self {
            pacing,
            input_delay: InputDelay::default(),
            loaded_turn: None,
            notify_from,
            predicted: None,
            inputs_skipped: 0,
        }
    }

    pub(super) fn blend(&self) -> f64 {
        self.pacing.blend()
    }

    pub(super) fn predicted(&self) -> Option<Step> {
        self.predicted
    }

    pub(super) fn set_predicted(&mut self, step: Option<Step>) {
        self.predicted = step;
    }

    /// The steps that an input given now waits. In plain lockstep it asks for none.
    pub(super) fn input_delay(&self, settings: &PeerSettings) -> Step {
        self.predicted.map_or(0, |_| self.input_delay.steps(settings))
    }

    pub(super) fn inputs_skipped(&self) -> u64 {
        self.inputs_skipped
    }

    /// Whether a world at `step` counts as having caught up with `frontier`.
    pub(super) fn is_near(&self, step: Step, frontier: Step) -> bool {
        step + self.pacing.near() >= frontier
    }

    pub(super) fn on_welcome(&mut self, notices: &NoticesFrom) {
        self.notify_from = match *notices {
            NoticesFrom::Unchanged => self.notify_from,
            NoticesFrom::AtLatest(step) => self.notify_from.min(step),
            NoticesFrom::Exactly(step) => step,
        };
    }

    pub(super) fn on_config(&mut self, config: &RoomConfig, settings: &PeerSettings) {
        self.pacing = Pacing::new(config.rate, config.turn_steps(), settings.frame_cap);
    }

    pub(super) fn on_world_replaced(&mut self) {
        self.loaded_turn = None;
        self.predicted = None;
        self.pacing.reset();
    }

    /// The step that the confirmed world should reach in this frame. It sets the predicted one too.
    pub(super) fn plan(&mut self, frame: &Frame, room: &Membership, settings: &PeerSettings) -> Step {
        let (step, frontier) = (frame.step, room.frontier());
        let furthest = frontier.min(step + self.pacing.cap());
        // Far behind, there is nothing worth predicting.
        let predicts = settings.prediction
            && !frame.is_catching_up
            && step >= self.notify_from
            && self.is_near(step + self.pacing.cap(), frontier);
        let is_switching = predicts != self.predicted.is_some();
        if is_switching {
            self.pacing.reset();
        }
        if is_switching || frame.is_catching_up {
            self.pacing.rush();
        }
        if !predicts {
            self.predicted = None;
            return self.pacing.follow(frame.elapsed, step, frontier);
        }
        let (round_trip, turn_steps) = (steps_in(frame.round_trip, room.config().rate), room.config().turn_steps());
        self.input_delay.follow(round_trip, turn_steps, settings);
        let wanted = self.input_delay.wanted_step(frontier, round_trip, turn_steps, settings);
        let shown = self.predicted.unwrap_or(step);
        let predicted = self.pacing.lead(frame.elapsed, shown, frontier, wanted, furthest + settings.lead_limit());
        self.predicted = Some(predicted);

        let due = predicted.min(furthest);
        if settings.rollback_budget.is_none() || !self.is_near(step, frontier) {
            return due;
        }
        // It keeps pace with the predicted world, and gains a step while it has more than a turn to do.
        due.min(step + (predicted - shown).max(1) + Step::from(due > step + turn_steps))
    }

    /// Gives the replica the turn of its next step. If that step starts a turn which calls a vote on
    /// a snapshot, this gives the turn's number.
    pub(super) fn load_turn(&mut self, room: &Membership, replica: &mut dyn Replica) -> Option<u64> {
        let step = replica.step();
        let number = step / room.config().turn_steps();
        if self.loaded_turn == Some(number) {
            return None;
        }
        self.loaded_turn = Some(number);
        let (turn, steps) = (room.log().turn(number), room.config().steps_of(number));
        let is_first_step = step == steps.start;
        let skipped = replica.load(&turn, steps);
        if is_first_step && step >= self.notify_from {
            self.inputs_skipped += skipped;
        }
        (is_first_step && turn.changes.contains(&Change::Snapshot)).then_some(number)
    }

    pub(super) fn take_step(&mut self, is_shown: bool, room: &Membership, replica: &mut dyn Replica) {
        let is_recorded = !room.log().is_too_long();
        if !is_recorded {
            replica.truncate_record(0);
        }
        let is_notified = replica.step() >= self.notify_from;
        let is_predicted = self.predicted.is_some();
        replica.advance(StepOptions { is_drawn: is_shown && !is_predicted, is_notified, is_recorded, is_predicted });
        self.notify_from = self.notify_from.max(replica.step());
    }
}
