//! A peer's predicted world, for as long as it has one.

use std::time::Duration;

use lockstep_core::{Entry, Forecast, Game, Notice, Prediction, Simulation, Smoothing, Step};
use lockstep_physics_api::PhysicsBackend;

use super::client::Client;
use crate::wire;

pub(super) struct Foresight<G: Game, B> {
    pub(super) engine: Option<Prediction<G, B>>,
    pub(super) smoothing: Smoothing,
    pub(super) forecasts: Vec<Forecast<G>>,
    guess: Vec<(Step, Entry<G::Input>)>,
    /// Each engine numbers its forecasts from 0, and the game must never see an id again.
    first_id: u64,
    next_id: u64,
    /// The rollbacks of earlier engines, and their steps run again.
    earlier: (u64, u64),
}

impl<G: Game, B: PhysicsBackend> Foresight<G, B> {
    pub(super) fn new(smoothing: Smoothing) -> Self {
        let (engine, forecasts, guess, first_id, next_id, earlier) = Default::default();
        Self { engine, smoothing, forecasts, guess, first_id, next_id, earlier }
    }

    /// Rollbacks, and steps run again.
    pub(super) fn totals(&self) -> (u64, u64) {
        let now = self.engine.as_ref().map_or((0, 0), |engine| (engine.rollbacks(), engine.steps_run_again()));
        (self.earlier.0 + now.0, self.earlier.1 + now.1)
    }

    /// Ends a frame in which the confirmed world told of `notices`.
    pub(super) fn frame(
        &mut self,
        client: &mut Client,
        confirmed: &Simulation<G, B>,
        notices: &[Notice<G>],
        elapsed: Duration,
    ) {
        self.forecasts.clear();
        if client.predicted.is_none() {
            self.retire(confirmed);
        }
        if self.engine.is_none() {
            self.forecasts.extend(
                notices.iter().cloned().zip(self.next_id..).map(|(notice, id)| Forecast::unforeseen(id, notice)),
            );
            self.next_id += notices.len() as u64;
            self.first_id = self.next_id;
        }
        let Some(target) = client.predicted else { return };

        self.guess.clear();
        if let Some(me) = client.player() {
            let entry = |(step, bytes)| Some((step, Entry::input(me, wire::decode(bytes).ok()?)));
            self.guess.extend(client.outbox.expected(client.frontier()).filter_map(entry));
        }
        let engine = self.engine.get_or_insert_with(|| Prediction::new(confirmed));
        engine.set_limit(client.settings.prediction_limit.into());
        engine.set_smoothing(self.smoothing);
        engine.predict(confirmed, &self.guess, target, elapsed);
        client.predicted = Some(engine.simulation().step());
        self.collect();
    }

    /// Withdraws all that is predicted, and frees the copy.
    fn retire(&mut self, confirmed: &Simulation<G, B>) {
        let Some(engine) = &mut self.engine else { return };
        engine.reset();
        engine.predict(confirmed, &[], confirmed.step(), Duration::ZERO);
        self.collect();
        (self.earlier, self.engine) = (self.totals(), None);
    }

    fn collect(&mut self) {
        for mut forecast in self.engine.iter().flat_map(Prediction::forecasts).cloned() {
            forecast.id += self.first_id;
            self.next_id = self.next_id.max(forecast.id + 1);
            self.forecasts.push(forecast);
        }
    }
}
