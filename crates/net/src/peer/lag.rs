//! Watches whether a peer that is behind its room is catching up.

use std::time::Duration;

use crate::timeouts::{LAGGING, SKIP_INTERVAL, SKIP_LAG, SKIP_SAMPLE};

#[derive(Default)]
pub(super) struct LagMonitor {
    /// The start of the present sample, while it is lagging.
    sample: Option<Sample>,
    next_skip_at: Duration,
}

#[derive(Clone, Copy)]
struct Sample {
    at: Duration,
    lag: Duration,
}

/// What a sample has shown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Trend {
    /// It steps no faster than the room.
    pub(super) is_too_slow: bool,
    /// A snapshot would get it there much sooner.
    pub(super) should_skip: bool,
}

impl LagMonitor {
    pub(super) fn is_lagging(&self) -> bool {
        self.sample.is_some()
    }

    /// A frame has left the world `lag` behind. All is false except at the end of a sample.
    pub(super) fn on_frame(&mut self, now: Duration, lag: Duration) -> Trend {
        // It stops lagging at half of what starts it, so that the status does not flicker.
        let threshold = if self.is_lagging() { LAGGING / 2 } else { LAGGING };
        if lag <= threshold {
            self.sample = None;
            return Trend::default();
        }
        let start = *self.sample.get_or_insert(Sample { at: now, lag });
        let elapsed = now - start.at;
        if elapsed < SKIP_SAMPLE {
            return Trend::default();
        }
        self.sample = Some(Sample { at: now, lag });
        let gained = start.lag.saturating_sub(lag);
        let would_take_long = lag.as_millis() * elapsed.as_millis() > gained.as_millis() * SKIP_INTERVAL.as_millis();
        Trend {
            is_too_slow: gained.is_zero(),
            should_skip: would_take_long && lag > SKIP_LAG && now >= self.next_skip_at,
        }
    }

    pub(super) fn on_skip(&mut self, now: Duration) {
        self.next_skip_at = now + SKIP_INTERVAL;
    }

    /// The world has jumped or stood still, so the sample says nothing of its speed.
    pub(super) fn restart(&mut self, now: Duration, lag: Duration) {
        self.sample = (lag > LAGGING).then_some(Sample { at: now, lag });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The trend after a sample that goes from one lag to another, in seconds.
    fn trend(monitor: &mut LagMonitor, start: u64, from: u64, to: u64) -> (bool, bool) {
        let start = Duration::from_secs(start);
        monitor.restart(start, Duration::from_secs(from));
        let trend = monitor.on_frame(start + SKIP_SAMPLE, Duration::from_secs(to));
        (trend.is_too_slow, trend.should_skip)
    }

    #[test]
    fn it_skips_only_if_that_saves_much() {
        let mut monitor = LagMonitor::default();
        assert_eq!(trend(&mut monitor, 0, 3, 4), (true, false), "not far behind");
        assert_eq!(trend(&mut monitor, 0, 40, 20), (false, false), "nearly there");
        assert_eq!(trend(&mut monitor, 0, 3_600, 3_480), (false, true), "a minute to go");
        assert_eq!(trend(&mut monitor, 0, 6, 7), (true, true), "falling back");
    }

    #[test]
    fn it_does_not_skip_again_at_once() {
        let mut monitor = LagMonitor::default();
        monitor.on_skip(Duration::ZERO);
        assert_eq!([0, 8].map(|start| trend(&mut monitor, start, 6, 7).1), [false, true]);
    }

    #[test]
    fn lagging_starts_at_two_seconds_and_ends_at_one() {
        let mut monitor = LagMonitor::default();
        let is_lagging = [1_500, 2_100, 1_500, 900].map(|millis| {
            monitor.on_frame(Duration::ZERO, Duration::from_millis(millis));
            monitor.is_lagging()
        });
        assert_eq!(is_lagging, [false, true, true, false]);
    }
}
