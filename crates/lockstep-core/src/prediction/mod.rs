//! A copy of a game, run ahead of what has been confirmed.

mod branch;
mod differences;
mod forecast;
mod sighting;
mod smoothing;

use std::time::Duration;

use lockstep_physics_api::{BodyState, PhysicsBackend};

use crate::{Entry, Game, Simulation, Step, Stepped};
use branch::{Branch, Guess};
use forecast::Forecaster;
pub use forecast::{Certainty, Forecast};
use sighting::Sighting;
use smoothing::Smoother;
pub use smoothing::{Correction, Smoothing};

/// A notice that a correction moves by no more than this part of a second is the same notice.
const SLACK_IN_A_SECOND: u32 = 8;
/// An approximate copy is rolled back after this part of a second, however right its guesses are.
const DRIFTS_IN_A_SECOND: u32 = 10;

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
    shown: Branch<G, B>,
    /// Whether the shown copy has been passed, or is of another history, so that there is nothing to run again.
    is_stale: bool,
    second: Second<G, B>,
    /// The step that the confirmed game is at.
    confirmed: Step,
    limit: Step,
    budget: Option<Step>,
    is_partial: bool,
    max_drift: Step,
    forecaster: Forecaster<G>,
    /// Whether the forecasts and the corrections have been handed out.
    is_delivered: bool,
    smoother: Smoother,
    rollbacks: u64,
    steps_run_again: u64,
}

/// The copy in which a rollback runs when it does not fit in one frame.
enum Second<G: Game, B> {
    None,
    /// It is on its way to the shown copy's step, where it will take its place.
    CatchingUp(Branch<G, B>),
    /// It is kept so that the next rollback can be partial too.
    Spare(Branch<G, B>),
}

impl<G: Game, B> Second<G, B> {
    fn take(&mut self) -> Option<Branch<G, B>> {
        match std::mem::replace(self, Self::None) {
            Self::None => None,
            Self::CatchingUp(branch) | Self::Spare(branch) => Some(branch),
        }
    }

    fn stand_down(&mut self) {
        *self = self.take().map_or(Self::None, Self::Spare);
    }
}

impl<G: Game, B: PhysicsBackend> Prediction<G, B> {
    /// Starts level with `confirmed`.
    pub fn new(confirmed: &Simulation<G, B>) -> Self {
        let second = confirmed.config().rate.get();
        Self {
            shown: Branch::new(confirmed, false),
            is_stale: false,
            second: Second::None,
            confirmed: confirmed.step(),
            limit: second.into(),
            budget: None,
            is_partial: false,
            max_drift: second.div_ceil(DRIFTS_IN_A_SECOND).into(),
            forecaster: Forecaster::new(second.div_ceil(SLACK_IN_A_SECOND).into()),
            is_delivered: false,
            smoother: Smoother::default(),
            rollbacks: 0,
            steps_run_again: 0,
        }
    }

    /// Sets the most steps that the copy may be ahead; a second's by default. There it waits.
    pub fn set_limit(&mut self, steps: Step) {
        self.limit = steps;
    }

    /// Sets how corrections are drawn.
    pub fn set_smoothing(&mut self, smoothing: Smoothing) {
        self.smoother.smoothing = smoothing;
    }

    /// Sets the most steps that one [`predict`](Self::predict) runs again; there is no limit by default.
    /// A longer rollback runs in a second copy over the next frames, while the old prediction plays on.
    ///
    /// It must be more than a frame usually advances, or a rollback would never gain on what is shown. If
    /// it is not, then once the [`age`](Self::age) passes the lead, a frame runs one more again than it advances.
    #[doc(alias = "frame_budget")]
    pub fn set_rollback_budget(&mut self, steps: Option<Step>) {
        self.budget = steps;
    }

    /// Sets whether a rollback [writes back](PhysicsBackend::write_back) only the bodies that may differ,
    /// in place of copying the world. The prediction is then approximate until the world is at rest.
    pub fn set_partial_rollback(&mut self, is_partial: bool) {
        self.is_partial = is_partial;
    }

    /// Takes note of a step of the confirmed game.
    pub fn confirm(&mut self, stepped: &Stepped<G, B>) {
        self.start_delivery();
        let (confirmed, arrived) = (stepped.simulation, stepped.simulation.step());
        if arrived != self.confirmed + 1 {
            self.reset();
        }
        self.confirmed = arrived;
        let is_shown_right = self.shown.confirm(stepped);
        let is_second_right = match &mut self.second {
            Second::None => true,
            Second::CatchingUp(branch) | Second::Spare(branch) => branch.confirm(stepped),
        };
        self.is_stale |= arrived > self.shown.step();
        self.judge(is_shown_right, is_second_right);
        // This is the last moment at which both games are at one step, and can be compared.
        if !self.is_stale && self.shown.wrong_since.is_some() && arrived == self.shown.step() {
            Sighting::of(&self.shown).correct((confirmed, self.shown.differences()), confirmed, &mut self.smoother);
            self.is_stale = true;
        }
        stepped.notices.iter().for_each(|notice| self.forecaster.confirm(notice));
    }

    /// For when the confirmed game has been restored or replaced. All predictions are withdrawn.
    pub fn reset(&mut self) {
        self.start_delivery();
        self.forecaster.withdraw_all();
        self.smoother.clear();
        self.shown.forget_differences();
        self.is_stale = true;
        self.second = Second::None;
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
        let guess = &guess[guess.partition_point(|(step, _)| *step < self.confirmed)..];
        let is_sound = |branch: &Branch<G, B>| {
            branch.agrees_with(guess) && branch.drift(self.confirmed).is_none_or(|steps| steps < self.max_drift)
        };
        let is_second_sound = !matches!(&self.second, Second::CatchingUp(branch) if !is_sound(branch));
        self.judge(is_sound(&self.shown), is_second_sound);
        self.smoother.fade(elapsed);

        let target = target.min(self.confirmed.saturating_add(self.limit));
        if std::mem::take(&mut self.is_stale) {
            self.second.stand_down();
            self.shown.roll_back(confirmed, self.is_partial);
            self.forecaster.start_attempt();
        } else if self.shown.wrong_since.is_some() && !self.awaits_new_world() {
            self.redo(confirmed, guess, target.saturating_sub(self.shown.step()));
        }
        let run = self.shown.simulation().run();
        self.shown.run_to(target, guess, true);
        if self.shown.simulation().run() != run {
            self.smoother.clear();
        }

        self.shown.take_notices(self.confirmed).for_each(|notice| self.forecaster.predict(&notice));
        self.forecaster.withdraw_missed(self.confirmed, self.shown.step());
        self.is_delivered = true;
        &self.forecaster.forecasts
    }

    fn start_delivery(&mut self) {
        if std::mem::take(&mut self.is_delivered) {
            self.forecaster.forecasts.clear();
            self.smoother.corrections.clear();
        }
    }

    /// Marks the newest copy if it has proved wrong. One that is catching up goes on all the same, or
    /// under a stream of wrong guesses none would ever arrive.
    fn judge(&mut self, is_shown_right: bool, is_second_right: bool) {
        if matches!(&self.second, Second::CatchingUp(branch) if branch.step() < self.confirmed) {
            self.second.stand_down();
        }
        let shown_step = self.shown.step();
        let (newest, is_right) = match &mut self.second {
            Second::CatchingUp(branch) => (branch, is_second_right),
            Second::None | Second::Spare(_) => (&mut self.shown, is_shown_right),
        };
        if !is_right && !self.is_stale && newest.wrong_since.is_none() {
            newest.wrong_since = Some(shown_step);
            self.rollbacks += 1;
        }
    }

    /// Each rollback across a new world would build it again. One that may be late waits until the
    /// confirmed game has built it, and copies that.
    fn awaits_new_world(&self) -> bool {
        (self.budget.is_some() || self.is_partial) && self.shown.has_restarted_after(self.confirmed)
    }

    /// Replaces the shown copy with a better one at the same step, or gets on with that. The frame
    /// will then take `advance` steps more.
    fn redo(&mut self, confirmed: &Simulation<G, B>, guess: &Guess<G>, advance: Step) {
        let reached = self.shown.step();
        let least = if self.age() > reached - self.confirmed { advance + 1 } else { 0 };
        let allowance = self.budget.map_or(Step::MAX, |steps| steps.max(least));
        let is_under_way = matches!(self.second, Second::CatchingUp(_));
        let sighting;
        if !is_under_way && reached - self.confirmed <= allowance {
            sighting = Sighting::of(&self.shown);
            self.shown.roll_back(confirmed, self.is_partial);
            self.shown.run_to(reached, guess, advance == 0);
            self.steps_run_again += reached - self.confirmed;
        } else {
            let mut second = match self.second.take() {
                None => Branch::new(confirmed, self.is_partial),
                Some(second) if is_under_way => second,
                Some(mut spare) => {
                    spare.roll_back(confirmed, self.is_partial);
                    spare
                }
            };
            let goal = reached.min(second.step().saturating_add(allowance));
            self.steps_run_again += goal - second.step();
            second.run_to(goal, guess, goal == reached && advance == 0);
            if goal < reached {
                self.second = Second::CatchingUp(second);
                return;
            }
            sighting = Sighting::of(&self.shown);
            self.second = Second::Spare(std::mem::replace(&mut self.shown, second));
        }
        sighting.correct((self.shown.simulation(), self.shown.differences()), confirmed, &mut self.smoother);
        self.forecaster.start_attempt();
    }

    /// The predicted game, as of the last [`predict`](Self::predict).
    pub fn simulation(&self) -> &Simulation<G, B> {
        self.shown.simulation()
    }

    /// What the last [`predict`](Self::predict) returned.
    pub fn forecasts(&self) -> &[Forecast<G>] {
        if self.is_delivered { &self.forecaster.forecasts } else { &[] }
    }

    /// The bodies that the last [`predict`](Self::predict) put somewhere else, before any smoothing.
    pub fn corrections(&self) -> &[Correction] {
        if self.is_delivered { &self.smoother.corrections } else { &[] }
    }

    /// Every predicted body, posed `blend` of the way through the last step, with corrections smoothed.
    pub fn drawn_bodies(&self, blend: f64) -> impl Iterator<Item = BodyState> {
        self.smoother.apply(self.simulation().drawn_bodies(blend))
    }

    /// Whether a correction is still sliding or still to come, or a prediction is about to be withdrawn.
    pub fn is_settling(&self) -> bool {
        let is_inexact = self.shown.wrong_since.is_some() || self.shown.drift(self.confirmed).is_some();
        is_inexact || !self.smoother.is_empty() || self.forecaster.has_unmatched()
    }

    /// The steps that the predicted game has advanced since it proved wrong, while a rollback is still
    /// to replace it. It is always 0 with no budget and no partial rollback.
    pub fn age(&self) -> Step {
        self.shown.wrong_since.map_or(0, |since| self.shown.step() - since)
    }

    /// How many times the copy has been thrown away for a wrong guess, or for being approximate.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    /// How many steps the copy has run more than once.
    pub fn steps_run_again(&self) -> u64 {
        self.steps_run_again
    }
}
