//! A peer's predicted world, for as long as it has one.

use std::time::Duration;

use lockstep_core::{Entry, Forecast, Game, Notice, Prediction, Simulation, Step, Stepped, decode_data};
use lockstep_physics_api::PhysicsBackend;

use super::entries::entries;
use super::membership::Membership;
use super::settings::PeerSettings;

pub(super) struct Predictor<G: Game, B> {
    prediction: Option<Prediction<G, B>>,
    forecasts: Vec<Forecast<G>>,
    /// Each prediction numbers its forecasts from 0, and the game must never see an id again.
    first_id: u64,
    next_id: u64,
    /// The totals of predictions that have ended.
    earlier_rollbacks: u64,
    earlier_steps_run_again: u64,
}

/// What a frame should predict.
pub(super) struct Goal<'a> {
    pub(super) step: Step,
    pub(super) elapsed: Duration,
    pub(super) room: &'a Membership,
    pub(super) settings: &'a PeerSettings,
}

impl Goal<'_> {
    /// The entries of the turns that a world at `confirmed` has yet to take, and then the player's own
    /// inputs that are in no turn yet.
    fn guess<G: Game>(&self, confirmed: Step) -> Vec<(Step, Entry<G::Input>)> {
        let (config, log, frontier) = (self.room.config(), self.room.log(), self.room.frontier());
        let mut guess = Vec::new();
        if confirmed < frontier.min(self.step) {
            for number in confirmed / config.turn_steps()..frontier.min(self.step).div_ceil(config.turn_steps()) {
                guess.extend(entries::<G>(&log.turn(number), &config.steps_of(number)));
            }
        }
        if let Some(player) = self.room.player() {
            let entry = |(step, bytes)| Some((step, Entry::input(player, decode_data(bytes).ok()?)));
            guess.extend(self.room.inputs().expected(frontier).filter_map(entry));
        }
        guess
    }
}

impl<G: Game, B: PhysicsBackend> Predictor<G, B> {
    pub(super) fn new() -> Self {
        Self {
            prediction: None,
            forecasts: Vec::new(),
            first_id: 0,
            next_id: 0,
            earlier_rollbacks: 0,
            earlier_steps_run_again: 0,
        }
    }

    pub(super) fn prediction(&self) -> Option<&Prediction<G, B>> {
        self.prediction.as_ref()
    }

    pub(super) fn forecasts(&self) -> &[Forecast<G>] {
        &self.forecasts
    }

    pub(super) fn rollbacks(&self) -> u64 {
        self.earlier_rollbacks + self.prediction().map_or(0, Prediction::rollbacks)
    }

    pub(super) fn steps_run_again(&self) -> u64 {
        self.earlier_steps_run_again + self.prediction().map_or(0, Prediction::steps_run_again)
    }

    pub(super) fn confirm(&mut self, stepped: &Stepped<G, B>) {
        if let Some(prediction) = &mut self.prediction {
            prediction.confirm(stepped);
        }
    }

    /// Ends a frame in which the confirmed world gave `notices`. With a goal it predicts, and gives
    /// the step that it has reached.
    pub(super) fn end_frame(
        &mut self,
        confirmed: &Simulation<G, B>,
        notices: &[Notice<G>],
        goal: Option<Goal>,
    ) -> Option<Step> {
        self.forecasts.clear();
        if goal.is_none() {
            self.stop(confirmed);
        }
        if self.prediction.is_none() {
            for notice in notices {
                self.forecasts.push(Forecast::unforeseen(self.next_id, notice.clone()));
                self.next_id += 1;
            }
            self.first_id = self.next_id;
        }
        let goal = goal?;

        let prediction = self.prediction.get_or_insert_with(|| Prediction::new(confirmed));
        prediction.set_limit(goal.settings.lead_limit());
        prediction.set_smoothing(goal.settings.smoothing);
        prediction.set_rollback_budget(goal.settings.rollback_budget.map(Step::from));
        prediction.set_partial_rollback(goal.settings.partial_rollback);
        prediction.predict(confirmed, &goal.guess::<G>(confirmed.step()), goal.step, goal.elapsed);
        let reached = prediction.simulation().step();
        self.collect_forecasts();
        Some(reached)
    }

    /// Withdraws all that is predicted, and frees the copy of the world.
    fn stop(&mut self, confirmed: &Simulation<G, B>) {
        let Some(prediction) = &mut self.prediction else { return };
        prediction.reset();
        prediction.predict(confirmed, &[], confirmed.step(), Duration::ZERO);
        self.collect_forecasts();
        self.earlier_rollbacks = self.rollbacks();
        self.earlier_steps_run_again = self.steps_run_again();
        self.prediction = None;
    }

    fn collect_forecasts(&mut self) {
        for mut forecast in self.prediction.iter().flat_map(Prediction::forecasts).cloned() {
            forecast.id += self.first_id;
            self.next_id = self.next_id.max(forecast.id + 1);
            self.forecasts.push(forecast);
        }
    }
}
