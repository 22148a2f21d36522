//! A thread that measures the whole process, and ends it at a limit. Until it is started, the calls here do nothing of note.
//!
//! It counts processor time, so that a busy or sleeping machine refuses nothing that an idle one would play.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use cpu_time::ProcessTime;
use lockstep3d::{Budget, BudgetMeter, OverBudget, Step, StepCost};

use crate::failure::{self, Failure};

/// Memory fills at a few megabytes in a millisecond, so this bounds how far past its limit it gets.
const INTERVAL: Duration = Duration::from_millis(10);

static WATCH: Mutex<Option<Watch>> = Mutex::new(None);
/// Apart from the rest, as it changes at every step.
static STEP: AtomicU64 = AtomicU64::new(0);

struct Watch {
    budget: Budget,
    meter: BudgetMeter,
    /// Whether steps are being played. If not, all that is done counts as one step.
    is_playing: bool,
    measured_at: ProcessTime,
}

impl Watch {
    fn new(budget: Budget, last_step: Option<Step>) -> Self {
        let meter = BudgetMeter::new(budget, last_step.unwrap_or(0));
        Self { budget, meter, is_playing: last_step.is_some(), measured_at: ProcessTime::now() }
    }

    fn measure(&mut self) -> Result<(), OverBudget> {
        let now = ProcessTime::now();
        let time = now.duration_since(std::mem::replace(&mut self.measured_at, now));
        let memory = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem as u64);
        self.meter.add(STEP.load(Ordering::Relaxed), StepCost::new(time, memory))
    }
}

/// `name` is what the refusal calls the replay.
pub fn start(budget: Budget, name: String) {
    *lock() = Some(Watch::new(budget, None));
    std::thread::spawn(move || {
        while let Some(watch) = next_look().as_mut() {
            if let Err(over_budget) = watch.measure() {
                std::process::exit(failure::report(Err(refusal(&name, over_budget, watch.is_playing))).into());
            }
        }
    });
}

/// Starts to count afresh: for playing from `step` to `last_step`, or with none, for the work between two such passes.
pub fn begin(step: Step, last_step: Option<Step>) {
    if let Some(watch) = lock().as_mut() {
        *watch = Watch::new(watch.budget, last_step);
        on_step(step);
    }
}

pub fn on_step(step: Step) {
    STEP.store(step, Ordering::Relaxed);
}

/// For when the work is done.
pub fn stop() {
    *lock() = None;
}

fn lock() -> std::sync::MutexGuard<'static, Option<Watch>> {
    WATCH.lock().expect("nothing panics while it holds this")
}

fn next_look() -> std::sync::MutexGuard<'static, Option<Watch>> {
    std::thread::sleep(INTERVAL);
    lock()
}

fn refusal(name: &str, over_budget: OverBudget, is_playing: bool) -> Failure {
    let (option, cause) = match over_budget {
        OverBudget::Memory { .. } => ("--budget-mb", over_budget.to_string()),
        OverBudget::StepTime { limit, .. } if !is_playing => {
            ("--budget-step", format!("reading it and building its world takes more than {limit:?}"))
        }
        OverBudget::StepTime { .. } => ("--budget-step", over_budget.to_string()),
        _ => ("--budget-total", over_budget.to_string()),
    };
    Failure::bad_input(format!(
        "{name}: this replay is over its budget: {cause}; if you trust it, --no-budget lifts that, or {option} raises it"
    ))
}
