use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// A job shorter than this shows no bar.
const DELAY: Duration = Duration::from_millis(400);
/// Reading the time takes about as long as a sleeping world's step.
const STEPS_BETWEEN_LOOKS: u64 = 8;

/// A bar of steps on standard error, if that is a terminal and the job is long. It goes when dropped.
pub struct Progress {
    bar: ProgressBar,
    steps: u64,
    due: Option<Instant>,
}

impl Progress {
    pub fn new(total_steps: u64) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} step {human_pos} of {human_len}, {eta} left");
        let bar = ProgressBar::with_draw_target(Some(total_steps), ProgressDrawTarget::hidden())
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        Self { bar, steps: 0, due: Some(Instant::now() + DELAY) }
    }

    pub fn step(&mut self) {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_BETWEEN_LOOKS) {
            if self.due.take_if(|due| *due <= Instant::now()).is_some() {
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            self.bar.set_position(self.steps);
        }
    }
}
