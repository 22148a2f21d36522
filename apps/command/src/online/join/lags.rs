//! The time from each of this peer's inputs until the confirmed world applied it.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use lockstep3d::net::PeerStats;

#[derive(Default)]
pub struct Lags {
    inputs_seen: u64,
    /// When each input that is on its way was given.
    given_at: VecDeque<Duration>,
    /// How many inputs took each whole number of milliseconds, so that a long stay needs no more memory.
    counts: BTreeMap<u128, u64>,
}

impl Lags {
    /// Call it after each frame, once that frame's inputs have been given.
    pub fn on_frame(&mut self, now: Duration, stats: &PeerStats) {
        self.given_at.extend((self.inputs_seen..stats.inputs_sent).map(|_| now));
        self.inputs_seen = stats.inputs_sent;
        let on_their_way = stats.inputs_sent.saturating_sub(stats.inputs_landed + stats.inputs_lost) as usize;
        for given_at in self.given_at.drain(..self.given_at.len().saturating_sub(on_their_way)) {
            *self.counts.entry((now - given_at).as_millis()).or_default() += 1;
        }
    }

    /// The milliseconds that `percent` of the inputs were quicker than, or 0 if there were none.
    pub fn percentile(&self, percent: u64) -> f64 {
        let (rank, mut passed) = (self.counts.values().sum::<u64>() * percent / 100, 0);
        let found = self.counts.iter().find(|(_, count)| {
            passed += **count;
            passed > rank
        });
        found.map_or(0.0, |(millis, _)| *millis as f64)
    }
}

#[test]
fn inputs_that_are_applied_together_each_keep_their_own_lag() {
    let (mut lags, mut stats) = (Lags::default(), PeerStats::default());
    assert_eq!(lags.percentile(99), 0.0);
    for (millis, sent, landed) in [(0, 1, 0), (100, 2, 0), (250, 3, 0), (300, 3, 3)] {
        (stats.inputs_sent, stats.inputs_landed) = (sent, landed);
        lags.on_frame(Duration::from_millis(millis), &stats);
    }
    assert_eq!([0, 50, 99].map(|percent| lags.percentile(percent)), [50.0, 200.0, 300.0]);
}
