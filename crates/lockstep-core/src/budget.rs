//! What a stranger's replay may cost. A few hundred bytes can describe a step that takes minutes.

use std::time::Duration;

use lockstep_physics_api::StepCost;

use crate::Step;

const MEGABYTE: u64 = 1_000_000;
/// The default for a whole replay is this, and [`TIME_FOR_EACH_STEP`], up to [`LONGEST_TOTAL`].
const SHORTEST_TOTAL: Duration = Duration::from_secs(20);
const TIME_FOR_EACH_STEP: Duration = Duration::from_millis(16);
const LONGEST_TOTAL: Duration = Duration::from_secs(300);
/// The whole is projected from the pace of this much work.
const PROJECTION_SPAN: Duration = Duration::from_millis(500);
/// How long a pace must last to be refused, so that a burst in a long game does not count for all of it.
const LONGEST_BURST: Duration = Duration::from_secs(3);

/// Limits on the memory of a replay, on the time of one step, and on the projected time of the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Budget {
    memory: u64,
    step_time: Duration,
    total_time: Option<Duration>,
}

/// The limit of a [`Budget`] that a replay has passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum OverBudget {
    /// The limit is in bytes.
    #[error("at step {step} it needs more than {} MB of memory", limit / MEGABYTE)]
    #[non_exhaustive]
    Memory { step: Step, limit: u64 },
    /// One step takes too long.
    #[error("step {step} takes more than {limit:?}")]
    #[non_exhaustive]
    StepTime { step: Step, limit: Duration },
    /// All of them would, at the present pace.
    #[error("at the pace of step {step}, it would take {projected:.0?} in all, and may take {limit:.0?}")]
    #[non_exhaustive]
    TotalTime { step: Step, projected: Duration, limit: Duration },
}

impl Default for Budget {
    fn default() -> Self {
        Self { memory: 750 * MEGABYTE, step_time: Duration::from_secs(2), total_time: None }
    }
}

impl Budget {
    /// 750 MB, 2 s for a step, and for the whole 20 s and 16 ms for each step, up to five minutes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the bytes of memory.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Sets the time of one step.
    pub fn step_time(self, step_time: Duration) -> Self {
        Self { step_time, ..self }
    }

    /// Sets the time of the whole, however many steps that is.
    pub fn total_time(self, total_time: Duration) -> Self {
        Self { total_time: Some(total_time), ..self }
    }

    fn total_time_of(&self, steps: Step) -> Duration {
        let of_steps = TIME_FOR_EACH_STEP * u32::try_from(steps).unwrap_or(u32::MAX);
        self.total_time.unwrap_or((SHORTEST_TOTAL + of_steps).min(LONGEST_TOTAL))
    }
}

/// Holds one replay to a [`Budget`], from costs that are estimated or measured.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct BudgetMeter {
    budget: Budget,
    steps: Step,
    step: Step,
    spent: Duration,
    spent_on_step: Duration,
    /// The step from which the pace is being taken, and the time that had been spent by then.
    span_start: Option<(Step, Duration)>,
    burst: Option<Burst>,
}

/// The latest spans, if the pace of each has been too slow.
#[derive(Clone, Copy, Debug)]
struct Burst {
    start: Step,
    spent_before: Duration,
    /// The whole, at the pace of the last.
    projected: Duration,
}

impl BudgetMeter {
    /// For a replay of so many `steps`.
    pub fn new(budget: Budget, steps: Step) -> Self {
        let zero = Duration::ZERO;
        Self { budget, steps, step: 0, spent: zero, spent_on_step: zero, span_start: None, burst: None }
    }

    /// Adds the time since the last call, with the memory that is in use at `step`. Calls need not come at
    /// every step, and several may come at one. A step that is played again, after a seek, is free.
    ///
    /// # Errors
    ///
    /// It gives the first limit that has been passed.
    pub fn add(&mut self, step: Step, cost: StepCost) -> Result<(), OverBudget> {
        if step < self.step {
            return Ok(());
        }
        if step > self.step {
            (self.step, self.spent_on_step) = (step, Duration::ZERO);
        }
        self.spent = self.spent.saturating_add(cost.time);
        self.spent_on_step = self.spent_on_step.saturating_add(cost.time);
        if cost.memory > self.budget.memory {
            return Err(OverBudget::Memory { step, limit: self.budget.memory });
        }
        if self.spent_on_step > self.budget.step_time {
            return Err(OverBudget::StepTime { step, limit: self.budget.step_time });
        }
        let limit = self.budget.total_time_of(self.steps);
        self.take_pace(limit);
        // One slow step, such as a level's first, says nothing of the pace.
        let lasting =
            self.burst.filter(|burst| self.spent - burst.spent_before >= LONGEST_BURST && step > burst.start + 1);
        let projected = lasting.map_or(self.spent, |burst| burst.projected);
        if projected > limit { Err(OverBudget::TotalTime { step, projected, limit }) } else { Ok(()) }
    }

    /// Whether nothing has been added at `step`, or after it.
    pub(crate) fn is_new(&self, step: Step) -> bool {
        step > self.step || self.span_start.is_none()
    }

    /// Ends the span, if it is long enough.
    fn take_pace(&mut self, limit: Duration) {
        let (start, spent_before) = *self.span_start.get_or_insert((self.step, Duration::ZERO));
        let span = self.spent - spent_before;
        if span < PROJECTION_SPAN || self.step == start {
            return;
        }
        self.span_start = Some((self.step, self.spent));
        let spans_left = self.steps.saturating_sub(self.step) as f64 / (self.step - start) as f64;
        let left = Duration::try_from_secs_f64(span.as_secs_f64() * spans_left).unwrap_or(Duration::MAX);
        let projected = self.spent.saturating_add(left);
        let burst = self.burst.unwrap_or(Burst { start, spent_before, projected });
        self.burst = (projected > limit).then_some(Burst { projected, ..burst });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The refusal of a replay whose steps each take `millis(step)`.
    fn refusal(steps: Step, millis: impl Fn(Step) -> u64) -> Option<OverBudget> {
        let mut meter = BudgetMeter::new(Budget::new(), steps);
        (0..steps).find_map(|step| meter.add(step, StepCost::new(Duration::from_millis(millis(step)), 0)).err())
    }

    #[test]
    fn an_hour_at_a_millisecond_a_step_is_within_it_even_with_a_burst() {
        assert_eq!(refusal(216_000, |step| if (500..600).contains(&step) { 20 } else { 1 }), None);
    }

    #[test]
    fn steps_that_turn_costly_are_refused_within_four_seconds() {
        let refused = refusal(100_000, |step| if step < 1_400 { 1 } else { 100 });
        assert!(matches!(refused, Some(OverBudget::TotalTime { step: 1_400..=1_440, .. })), "{refused:?}");
    }

    #[test]
    fn a_step_that_never_ends_is_refused_as_its_time_adds_up() {
        let mut meter = BudgetMeter::new(Budget::new(), 10);
        let mut ticks = (1..).map(|tick| (tick, meter.add(3, StepCost::new(Duration::from_millis(100), 0))));
        let (tick, refused) = ticks.find(|(_, added)| added.is_err()).unwrap();
        assert_eq!((tick, refused.unwrap_err().to_string()), (21, "step 3 takes more than 2s".into()));
    }

    #[test]
    fn a_step_that_is_played_again_is_free() {
        let (mut meter, second) = (BudgetMeter::new(Budget::new(), 10), StepCost::new(Duration::from_secs(1), 0));
        meter.add(9, second).unwrap();
        assert!((0..100).all(|_| meter.add(4, second).is_ok()));
        assert_eq!([9, 10].map(|step| meter.is_new(step)), [false, true]);
    }
}
