use std::ops::Range;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use lockstep3d::Step;

use crate::budget::watchdog;

/// A job shorter than this shows no bar.
const DELAY: Duration = Duration::from_millis(400);
/// Reading the time takes about as long as a sleeping world's step.
const STEPS_BETWEEN_LOOKS: u64 = 8;

/// A pass over some steps. It tells the budget's watchdog how far it is, and draws a bar on standard
/// error if that is a terminal and the job is long. The bar goes when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    step: Step,
    due: Option<Instant>,
}

impl Progress {
    pub fn new(total_steps: Step) -> Self {
        Self::over(0..total_steps)
    }

    pub fn over(steps: Range<Step>) -> Self {
        watchdog::begin(steps.start, Some(steps.end));
        let style = ProgressStyle::with_template("{wide_bar} step {human_pos} of {human_len}, {eta} left");
        let bar = ProgressBar::with_draw_target(Some(steps.end), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is valid"))
            .with_position(steps.start)
            .with_finish(ProgressFinish::AndClear);
        Self { bar, step: steps.start, due: Some(Instant::now() + DELAY) }
    }

    pub fn step(&mut self) {
        self.step += 1;
        watchdog::on_step(self.step);
        if self.step.is_multiple_of(STEPS_BETWEEN_LOOKS) {
            if self.due.take_if(|due| *due <= Instant::now()).is_some() {
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            self.bar.set_position(self.step);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        watchdog::begin(self.step, None);
    }
}
