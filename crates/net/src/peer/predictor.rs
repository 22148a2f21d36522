//! A peer's predicted world, for as long as it has one.

use std::time::Duration;

use lockstep_core::{
    Entry, Forecast, Game, Notice, PlayerId, Prediction, Simulation, Smoothing, Step, Stepped, decode_data,
};
use lockstep_physics_api::PhysicsBackend;

pub(super) struct Predictor<G: Game, B> {
    prediction: Option<Prediction<G, B>>,
    smoothing: Smoothing,
    limit: Step,
    forecasts: Vec<Forecast<G>>,
    /// The local inputs that are in no turn yet, kept for its allocation.
    guess: Vec<(Step, Entry<G::Input>)>,
    /// Each prediction numbers its forecasts from 0, and the game must never see an id again.
    first_id: u64,
    next_id: u64,
    /// The totals of predictions that have ended.
    earlier_rollbacks: u64,
    earlier_steps_run_again: u64,
}

/// What a frame should predict.
pub(super) struct Goal<I> {
    pub(super) step: Step,
    pub(super) elapsed: Duration,
    pub(super) player: Option<PlayerId>,
    /// The player's inputs, encoded, with the steps where they are expected.
    pub(super) inputs: I,
}

impl<G: Game, B: PhysicsBackend> Predictor<G, B> {
    pub(super) fn new(smoothing: Smoothing, limit: Step) -> Self {
        Self {
            prediction: None,
            smoothing,
            limit,
            forecasts: Vec::new(),
            guess: Vec::new(),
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
    pub(super) fn end_frame<'a>(
        &mut self,
        confirmed: &Simulation<G, B>,
        notices: &[Notice<G>],
        goal: Option<Goal<impl Iterator<Item = (Step, &'a [u8])>>>,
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

        self.guess.clear();
        if let Some(player) = goal.player {
            let entry = |(step, bytes)| Some((step, Entry::input(player, decode_data(bytes).ok()?)));
            self.guess.extend(goal.inputs.filter_map(entry));
        }
        let prediction = self.prediction.get_or_insert_with(|| Prediction::new(confirmed));
        prediction.set_limit(self.limit);
        prediction.set_smoothing(self.smoothing);
        prediction.predict(confirmed, &self.guess, goal.step, goal.elapsed);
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
