use std::time::Duration;

use crate::Target;

/// The cost of each frame of a session, for when the slow ones matter.
#[derive(Debug, Default)]
pub struct Frames(Vec<Duration>);

impl Frames {
    /// Adds one.
    pub fn add(&mut self, cost: Duration) {
        self.0.push(cost);
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Their mean.
    pub fn mean(&self) -> Duration {
        self.0.iter().sum::<Duration>() / self.0.len() as u32
    }

    /// The cost that this many in a hundred were within.
    pub fn percentile(&self, percent: usize) -> Duration {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted[(sorted.len() - 1) * percent / 100]
    }

    /// Prints the ratio of the means.
    pub fn report_mean(&self, name: &str, baseline: &Self, target: Target) {
        self.report(name, [self, baseline].map(Self::mean), target);
    }

    /// Prints the ratio of the 99th percentiles.
    pub fn report_p99(&self, name: &str, baseline: &Self, target: Target) {
        self.report(name, [self, baseline].map(|frames| frames.percentile(99)), target);
    }

    /// Prints the ratio of the slowest.
    pub fn report_worst(&self, name: &str, baseline: &Self, target: Target) {
        self.report(name, [self, baseline].map(|frames| frames.percentile(100)), target);
    }

    fn report(&self, name: &str, [ours, baseline]: [Duration; 2], target: Target) {
        let basis = format!("{ours:.2?} against {baseline:.2?}, {} frames", self.0.len());
        target.report(name, ours.div_duration_f64(baseline), &basis);
    }
}

impl FromIterator<Duration> for Frames {
    fn from_iter<I: IntoIterator<Item = Duration>>(costs: I) -> Self {
        Self(costs.into_iter().collect())
    }
}
