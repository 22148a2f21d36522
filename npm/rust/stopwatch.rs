//! Holds a stranger's replay to the default budget by the clock, as the physics' estimate misses a script's rules.

use std::cell::RefCell;

use js_sys::Date;
use lockstep_browser::shared::{memory_bytes, time};
use lockstep3d::replay::Error;
use lockstep3d::{Budget, BudgetMeter, OverBudget, Step, StepCost};

struct Stopwatch {
    meter: BudgetMeter,
    memory_before: u64,
    last_read: f64,
    over_budget: Option<OverBudget>,
}

thread_local! {
    static RUNNING: RefCell<Option<Stopwatch>> = const { RefCell::new(None) };
}

/// Times `play`, which plays a replay of so many `steps`. Once that is over its budget, its result is void.
pub fn within_budget<T>(steps: Step, play: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let meter = BudgetMeter::new(Budget::new(), steps);
    let stopwatch = Stopwatch { meter, memory_before: memory_bytes(), last_read: Date::now(), over_budget: None };
    let outer = RUNNING.replace(Some(stopwatch));
    let played = play();
    RUNNING.replace(outer).and_then(|stopwatch| stopwatch.over_budget).map_or(played, |cause| Err(cause.into()))
}

/// Whether more work may be done at `step`. One step may hold any number of inputs, so each hook asks.
pub fn has_time(step: Step) -> bool {
    RUNNING.with_borrow_mut(|running| {
        let Some(stopwatch) = running else { return true };
        if stopwatch.over_budget.is_none() {
            let now = Date::now();
            let cost = StepCost::new(time(now - stopwatch.last_read), memory_bytes() - stopwatch.memory_before);
            (stopwatch.last_read, stopwatch.over_budget) = (now, stopwatch.meter.add(step, cost).err());
        }
        stopwatch.over_budget.is_none()
    })
}
