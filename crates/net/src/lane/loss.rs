//! Counts the datagrams that were lost, from the gaps in the numbers of those that came.

use serde::{Deserialize, Serialize};

/// A longer gap counts as this long, so that an outage is soon forgotten.
const MAX_GAP: u64 = 64;
/// The recent loss is over at most this many datagrams.
const WINDOW: u64 = 256;

/// Totals for one direction of a connection. Neither goes down.
// On the wire: its fields are frozen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct LossCounts {
    pub(crate) expected: u64,
    pub(crate) lost: u64,
}

/// A datagram is lost if it has not come when the eighth after it has.
#[derive(Default)]
pub(super) struct Arrivals {
    next_number: u64,
    /// A bit for each of the last eight numbers that has not come. The lowest is the latest.
    awaited: u8,
    counts: LossCounts,
}

impl Arrivals {
    pub(super) fn on_datagram(&mut self, number: u64) {
        let next_number = self.next_number.max(number.saturating_add(1));
        for _ in 0..(next_number - self.next_number).min(MAX_GAP) {
            self.counts.expected += 1;
            self.counts.lost += u64::from(self.awaited >> 7);
            self.awaited = self.awaited << 1 | 1;
        }
        self.next_number = next_number;
        let age = (next_number - 1).saturating_sub(number);
        if age < 8 {
            self.awaited &= !(1 << age);
        }
    }

    pub(super) fn counts(&self) -> LossCounts {
        self.counts
    }
}

/// The recent loss in one direction, from its totals.
#[derive(Default)]
pub(crate) struct LossMeter {
    totals: LossCounts,
    recent: LossCounts,
}

impl LossMeter {
    /// Totals that are older than the last, as a reordered datagram's are, change nothing.
    pub(super) fn update(&mut self, totals: LossCounts) {
        let expected = totals.expected.saturating_sub(self.totals.expected);
        let lost = totals.lost.saturating_sub(self.totals.lost).min(expected);
        for counts in [&mut self.totals, &mut self.recent] {
            counts.expected += expected;
            counts.lost += lost;
        }
        while self.recent.expected > WINDOW {
            self.recent = LossCounts { expected: self.recent.expected / 2, lost: self.recent.lost / 2 };
        }
    }

    pub(crate) fn totals(&self) -> LossCounts {
        self.totals
    }

    /// Rounded up, so that only a clean path has none.
    pub(crate) fn percent(&self) -> u8 {
        (self.recent.lost * 100).div_ceil(self.recent.expected.max(1)) as u8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(numbers: impl IntoIterator<Item = u64>) -> (u64, u64) {
        let mut arrivals = Arrivals::default();
        numbers.into_iter().for_each(|number| arrivals.on_datagram(number));
        (arrivals.counts().expected, arrivals.counts().lost)
    }

    #[test]
    fn reordering_is_not_loss_and_duplicates_do_not_hide_it() {
        assert_eq!(counts([1, 0, 4, 3, 2].into_iter().chain(5..20)), (20, 0));
        assert_eq!(counts([0, 0, 0, 3, 3].into_iter().chain(4..20)), (20, 2));
    }

    #[test]
    fn a_wild_number_counts_as_one_outage() {
        assert_eq!(counts([0, u64::MAX, u64::MAX, 1]), (65, 56));
    }

    #[test]
    fn the_recent_loss_follows_a_change_and_ignores_old_totals() {
        let mut meter = LossMeter::default();
        meter.update(LossCounts { expected: 200, lost: 50 });
        meter.update(LossCounts { expected: 100, lost: 10 });
        assert_eq!(meter.percent(), 25);
        (3..=12).for_each(|hundreds| meter.update(LossCounts { expected: 100 * hundreds, lost: 50 }));
        assert_eq!((meter.percent(), meter.totals().lost), (0, 50));
    }
}
