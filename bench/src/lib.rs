//! What the workspace's benchmarks share.
//!
//! A machine's speed drifts, so a figure is a ratio to a baseline whose runs alternate with it, and
//! the time is the thread's processor time. `cargo xtask bench` gathers the lines that
//! [`Target::report`] prints.

mod frames;
#[cfg(unix)]
mod postgres;

use std::hint::black_box;
use std::time::Duration;

use cpu_time::ThreadTime;
use criterion::{Criterion, SamplingMode};
pub use frames::Frames;
#[cfg(unix)]
pub use postgres::Postgres;

/// What a figure should be.
#[derive(Clone, Copy, Debug)]
pub enum Target {
    /// No more than this.
    AtMost(f64),
    /// No less than this.
    AtLeast(f64),
    /// It is only reported.
    None,
}

impl Target {
    /// Prints a figure, whether it meets this target, and what it was measured against.
    pub fn report(self, name: &str, figure: f64, basis: &str) {
        let verdict = |met: bool| if met { "met" } else { "MISSED" };
        let target = match self {
            Self::AtMost(bound) => format!("at most {bound}: {}", verdict(figure <= bound)),
            Self::AtLeast(bound) => format!("at least {bound}: {}", verdict(figure >= bound)),
            Self::None => String::new(),
        };
        let decimals = if figure.abs() < 0.1 {
            4
        } else if figure.abs() < 100.0 {
            2
        } else {
            0
        };
        println!("figure | {name} | {figure:.decimals$} | {target} | {basis}");
    }
}

/// The processor time that this thread has had.
pub fn now() -> Duration {
    ThreadTime::now().as_duration()
}

/// The processor time that this thread spends in `work`. Dropping its result is not counted.
pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = now();
    let _result = black_box(work());
    now() - start
}

/// Times of ours, each beside one of the baseline.
#[derive(Debug, Default)]
pub struct Pairs(Vec<[Duration; 2]>);

impl Pairs {
    /// Runs both `rounds` times. Each closure returns the [`time`] of the part that counts.
    pub fn measure(rounds: usize, mut ours: impl FnMut() -> Duration, mut baseline: impl FnMut() -> Duration) -> Self {
        let mut pairs = Self::default();
        for _ in 0..rounds {
            pairs.round(&mut ours, &mut baseline);
        }
        pairs
    }

    /// The same, with criterion choosing the rounds and keeping its own statistics of ours.
    pub fn bench(
        criterion: &mut Criterion,
        name: &str,
        mut ours: impl FnMut() -> Duration,
        mut baseline: impl FnMut() -> Duration,
    ) -> Self {
        let mut pairs = Self::default();
        let mut group = criterion.benchmark_group(name);
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        group.warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(2));
        group.bench_function("ours", |bencher| {
            bencher.iter_custom(|rounds| (0..rounds).map(|_| pairs.round(&mut ours, &mut baseline)).sum());
        });
        group.finish();
        pairs
    }

    /// Adds a pair whose two runs must come in a set order.
    pub fn add(&mut self, ours: Duration, baseline: Duration) {
        self.0.push([ours, baseline]);
    }

    /// They take turns to go first, so that neither always finds the caches warm.
    fn round(&mut self, ours: &mut dyn FnMut() -> Duration, baseline: &mut dyn FnMut() -> Duration) -> Duration {
        let early = (self.0.len() % 2 == 1).then(&mut *baseline);
        let our_time = ours();
        self.0.push([our_time, early.unwrap_or_else(baseline)]);
        our_time
    }

    /// Prints the median ratio of ours to the baseline, unless a filter left the benchmark out.
    pub fn report(&self, name: &str, target: Target) {
        if self.0.is_empty() {
            return;
        }
        let median = |of: fn(f64, f64) -> f64| {
            let mut values: Vec<f64> = self.0.iter().map(|[a, b]| of(a.as_secs_f64(), b.as_secs_f64())).collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        let [ours, baseline] = [median(|ours, _| ours), median(|_, baseline| baseline)].map(Duration::from_secs_f64);
        let basis = format!("{ours:.2?} against {baseline:.2?}, {} pairs", self.0.len());
        target.report(name, median(|ours, baseline| ours / baseline), &basis);
    }
}
