//! A copy of a game, run ahead of what has been confirmed.

mod forecast;
mod smoothing;

use std::collections::VecDeque;
use std::time::Duration;

use lockstep_physics_api::{BodyState, PhysicsBackend};

use crate::{Entry, Game, Notice, Simulation, Step, Stepped};
use forecast::Forecaster;
pub use forecast::{Certainty, Forecast};
use smoothing::Corrections;
pub use smoothing::Smoothing;

/// A notice that a correction moves by no more than this part of a second is the same notice.
const SLACK_IN_A_SECOND: u32 = 8;

/// Runs a copy of a game ahead on guessed entries, so that a player sees an input at once.
///
/// The host keeps the confirmed [`Simulation`], which this only reads, so a wrong guess cannot
/// cause a desync. It shows each confirmed step to [`confirm`](Self::confirm), and calls
/// [`predict`](Self::predict) once a frame. The copy is made again only after a guess proves wrong.
///
/// ```
/// use std::time::Duration;
/// use lockstep_core::*;
/// use lockstep_physics_api::{testing::Marbles, *};
///
/// let world = WorldDesc::new().body(BodyDesc::dynamic(1).collider(ColliderDesc::ball(0.5)));
/// let mut confirmed = Simulation::<SceneGame, Marbles>::start(&Config::new(world), &Assets::new())?;
/// let mut prediction = Prediction::new(&confirmed);
///
/// let join = Entry::join(PlayerId::FIRST, []);
/// let push = Entry::input(PlayerId::FIRST, Command::impulse(1, [1.0, 0.0, 0.0]));
/// prediction.predict(&confirmed, &[(0, join.clone()), (5, push.clone())], 6, Duration::ZERO);
/// assert!(prediction.simulation().world().body(1.into()).unwrap().position.x > 0.0);
///
/// prediction.confirm(&confirmed.advance(&[join], &mut Vec::new()));
/// prediction.predict(&confirmed, &[(5, push)], 7, Duration::from_millis(16));
/// assert_eq!(prediction.rollbacks(), 0);
/// # Ok::<(), Refusal>(())
/// ```
#[doc(alias("rollback", "predictor"))]
pub struct Prediction<G: Game, B> {
    copy: Simulation<G, B>,
    validity: Validity,
    /// The step that the confirmed game is at.
    confirmed: Step,
    /// What the copy was run on from there.
    guessed: VecDeque<(Step, Entry<G::Input>)>,
    limit: Step,
    forecaster: Forecaster<G>,
    /// Whether the forecaster's list has been handed out.
    is_delivered: bool,
    corrections: Corrections,
    rollbacks: u64,
    steps_run_again: u64,
    entries: Vec<Entry<G::Input>>,
    notices: Vec<Notice<G>>,
}

/// Whether the copy still follows from the confirmed game.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Validity {
    /// It has come from it, by guesses that are right so far.
    Valid,
    /// It was run on a wrong guess.
    Mispredicted,
    /// It has been passed, or is of another history, so there is nothing to run again.
    Stale,
}

impl<G: Game, B: PhysicsBackend> Prediction<G, B> {
    /// Starts level with `confirmed`.
    pub fn new(confirmed: &Simulation<G, B>) -> Self {
        let second = confirmed.config().rate.get();
        Self {
            copy: confirmed.clone(),
            validity: Validity::Valid,
            confirmed: confirmed.step(),
            guessed: VecDeque::new(),
            limit: second.into(),
            forecaster: Forecaster::new(second.div_ceil(SLACK_IN_A_SECOND).into()),
            is_delivered: false,
            corrections: Corrections::default(),
            rollbacks: 0,
            steps_run_again: 0,
            entries: Vec::new(),
            notices: Vec::new(),
        }
    }

    /// Sets the most steps that the copy may be ahead; a second's by default. There it waits.
    pub fn set_limit(&mut self, steps: Step) {
        self.limit = steps;
    }

    /// Sets how corrections are drawn.
    pub fn set_smoothing(&mut self, smoothing: Smoothing) {
        self.corrections.smoothing = smoothing;
    }

    /// Takes note of a step of the confirmed game.
    pub fn confirm(&mut self, stepped: &Stepped<G, B>) {
        self.start_delivery();
        let arrived = stepped.simulation.step();
        if arrived != self.confirmed + 1 {
            self.reset();
        }
        self.confirmed = arrived;
        let count = self.guessed.iter().take_while(|(step, _)| *step < arrived).count();
        let was_right = self.guessed.iter().take(count).map(|(_, entry)| entry).eq(stepped.entries);
        self.guessed.drain(..count);
        if arrived > self.copy.step() {
            self.invalidate(Validity::Stale);
        } else if !was_right {
            self.invalidate(Validity::Mispredicted);
        }
        // This is the last moment at which both games are at one step, and can be compared.
        if self.validity == Validity::Mispredicted && arrived == self.copy.step() {
            self.corrections.remember(self.copy.world().poses());
            self.corrections.correct(stepped.simulation.world().poses());
            if stepped.simulation.run() != self.copy.run() {
                self.corrections.clear();
            }
            self.validity = Validity::Stale;
        }
        stepped.notices.iter().for_each(|notice| self.forecaster.confirm(notice));
    }

    /// For when the confirmed game has been restored or replaced. All predictions are withdrawn.
    pub fn reset(&mut self) {
        self.start_delivery();
        self.forecaster.withdraw_all();
        self.corrections.clear();
        self.guessed.clear();
        self.validity = Validity::Stale;
    }

    /// Takes the copy to `target`, or as near as the limit allows, in a frame that lasted `elapsed`.
    /// It never goes back: with an earlier target it waits.
    ///
    /// `guess` is every entry that is expected from the confirmed step on, in the order in which
    /// they would be applied. It may change between calls. The result has what was predicted, confirmed
    /// and withdrawn since the last call.
    pub fn predict(
        &mut self,
        confirmed: &Simulation<G, B>,
        guess: &[(Step, Entry<G::Input>)],
        target: Step,
        elapsed: Duration,
    ) -> &[Forecast<G>] {
        self.start_delivery();
        if self.confirmed != confirmed.step() {
            self.confirmed = confirmed.step();
            self.reset();
        }
        let mut guess = &guess[guess.partition_point(|(step, _)| *step < self.confirmed)..];
        let reached = self.copy.step();
        let passed = guess.partition_point(|(step, _)| *step < reached);
        if !self.guessed.iter().eq(&guess[..passed]) {
            self.invalidate(Validity::Mispredicted);
        }
        self.corrections.fade(elapsed);
        let target = target.min(self.confirmed.saturating_add(self.limit));
        match self.validity {
            Validity::Valid => guess = &guess[passed..],
            Validity::Stale => self.copy_from(confirmed),
            Validity::Mispredicted => {
                let run = self.copy.run();
                self.corrections.remember(self.copy.world().poses());
                self.copy_from(confirmed);
                self.run_to(reached, &mut guess, target <= reached);
                self.steps_run_again += reached - self.confirmed;
                self.corrections.correct(self.copy.world().poses());
                if self.copy.run() != run {
                    self.corrections.clear();
                }
            }
        }
        let run = self.copy.run();
        self.run_to(target, &mut guess, true);
        if self.copy.run() != run {
            self.corrections.clear();
        }
        self.forecaster.withdraw_missed(self.confirmed, self.copy.step());
        self.is_delivered = true;
        &self.forecaster.forecasts
    }

    fn start_delivery(&mut self) {
        if std::mem::take(&mut self.is_delivered) {
            self.forecaster.forecasts.clear();
        }
    }

    fn invalidate(&mut self, validity: Validity) {
        if self.validity == Validity::Valid {
            self.validity = validity;
            self.rollbacks += u64::from(validity == Validity::Mispredicted);
            self.forecaster.start_attempt();
        }
    }

    fn copy_from(&mut self, confirmed: &Simulation<G, B>) {
        self.copy.clone_from(confirmed);
        self.guessed.clear();
        self.validity = Validity::Valid;
    }

    fn run_to(&mut self, goal: Step, guess: &mut &[(Step, Entry<G::Input>)], is_drawn: bool) {
        for step in self.copy.step()..goal {
            let (due, later) = guess.split_at(guess.iter().take_while(|(at, _)| *at <= step).count());
            *guess = later;
            self.guessed.extend(due.iter().cloned());
            self.entries.clear();
            self.entries.extend(due.iter().map(|(_, entry)| entry.clone()));
            self.notices.clear();
            self.copy.advance_drawn(&self.entries, &mut self.notices, is_drawn && step + 1 == goal);
            self.notices.iter().for_each(|notice| self.forecaster.predict(notice));
        }
    }

    /// The predicted game, as of the last [`predict`](Self::predict).
    pub fn simulation(&self) -> &Simulation<G, B> {
        &self.copy
    }

    /// What the last [`predict`](Self::predict) returned.
    pub fn forecasts(&self) -> &[Forecast<G>] {
        if self.is_delivered { &self.forecaster.forecasts } else { &[] }
    }

    /// Every predicted body, posed `blend` of the way through the last step, with corrections smoothed.
    pub fn drawn_bodies(&self, blend: f64) -> impl Iterator<Item = BodyState> {
        self.corrections.apply(self.copy.drawn_bodies(blend))
    }

    /// Whether a correction is still sliding, or a prediction is about to be withdrawn.
    pub fn is_settling(&self) -> bool {
        !self.corrections.is_empty() || self.forecaster.has_unmatched()
    }

    /// How many times the copy has been thrown away for a wrong guess.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    /// How many steps the copy has run more than once.
    pub fn steps_run_again(&self) -> u64 {
        self.steps_run_again
    }
}
