//! How much of the game a peer's record covers.

use std::ops::Range;

use lockstep_core::Step;
use serde::{Deserialize, Serialize};

// Stored: its variants are frozen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Coverage {
    #[default]
    Whole,
    /// A snapshot skipped these steps, and another peer must supply their checks and outcomes.
    Missing(Range<Step>),
    /// The world may be wrong from this step on, and so may the record.
    Doubted { from: Step },
    /// The record is being made again from step 0, and had reached this step before.
    Replaying { to: Step },
}

impl Coverage {
    pub(super) fn trusts_world(&self) -> bool {
        !matches!(self, Self::Doubted { .. })
    }

    /// The steps that the record cannot be trusted for, among those that it has passed.
    pub(super) fn hole(&self) -> Option<Range<Step>> {
        match self {
            Self::Whole | Self::Replaying { .. } => None,
            Self::Missing(steps) => Some(steps.clone()),
            Self::Doubted { from } => Some(*from..Step::MAX),
        }
    }

    pub(super) fn doubt_from(&mut self, step: Step) {
        *self = Self::Doubted { from: self.hole().map_or(step, |hole| hole.start.min(step)) };
    }

    /// Adds `steps` to what is missing.
    pub(super) fn lose(&mut self, steps: Range<Step>) {
        *self = match self {
            Self::Doubted { from } => Self::Doubted { from: steps.start.min(*from) },
            Self::Missing(hole) => Self::Missing(hole.start.min(steps.start)..hole.end.max(steps.end)),
            Self::Whole | Self::Replaying { .. } => Self::Missing(steps),
        };
    }

    /// The world has reached `step`, of a room that is at `frontier`.
    pub(super) fn on_stepped(&mut self, step: Step, frontier: Step) {
        if matches!(self, Self::Replaying { to } if step >= frontier.min(*to)) {
            *self = Self::Whole;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubt_takes_in_an_earlier_hole_and_is_not_undone_by_a_later_one() {
        let mut coverage = Coverage::Missing(60..300);
        coverage.doubt_from(600);
        assert_eq!(coverage, Coverage::Doubted { from: 60 });
        coverage.lose(0..90);
        assert_eq!(coverage, Coverage::Doubted { from: 0 });
    }

    #[test]
    fn a_replay_is_whole_once_it_is_back_where_it_was_or_at_the_frontier() {
        for (step, frontier, is_whole) in [(599, 900, false), (600, 900, true), (300, 300, true)] {
            let mut coverage = Coverage::Replaying { to: 600 };
            coverage.on_stepped(step, frontier);
            assert_eq!(coverage == Coverage::Whole, is_whole);
        }
    }
}
