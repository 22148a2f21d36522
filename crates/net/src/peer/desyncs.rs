//! The reports of a peer's desyncs, and what their pattern says about who is wrong.

use lockstep_core::{Check, FirstDifference, Inspection, PlayerId, Step};

use super::checks::{Agreement, Failure};
use crate::Divergence;
use crate::wire::Build;

const REPORTS_KEPT: usize = 8;
/// A peer gives up after this many resyncs that are not followed by a check which holds.
const MAX_FUTILE_RESYNCS: u32 = 5;

#[derive(Default)]
pub(super) struct Desyncs {
    reports: Vec<Divergence>,
    count: u64,
    futile_resyncs: u32,
    /// The last step at which the verdict was this peer's check, with no other vote for it.
    alone_at: Option<Step>,
    standing: Standing,
    overruled: Option<Overruled>,
}

/// The checks that an authority has ruled against.
struct Overruled {
    first: Check,
    count: u32,
    /// Whether a replay has given `first` again, so that this machine computes another game.
    is_repeatable: bool,
}

/// How this peer stands since the last check that another peer confirmed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Standing {
    #[default]
    InSync,
    /// It won a tie, so the other side has no vote until it has replayed.
    WonTie { since: Step },
    /// It failed the check of step `since`, and the cause is not known.
    Failed { since: Step },
    /// A replay gave its own result again, so the other side seems to be wrong.
    Vindicated { since: Step },
    /// It has failed though the other side has had its own resync.
    Contested { since: Step },
    /// A replay gave its own result again even so: the machines compute different games.
    Disagreement { since: Step },
}

impl Standing {
    fn since(self) -> Option<Step> {
        match self {
            Self::InSync => None,
            Self::WonTie { since }
            | Self::Failed { since }
            | Self::Vindicated { since }
            | Self::Contested { since }
            | Self::Disagreement { since } => Some(since),
        }
    }
}

impl Desyncs {
    pub(super) fn reports(&self) -> &[Divergence] {
        &self.reports
    }

    pub(super) fn count(&self) -> u64 {
        self.count
    }

    pub(super) fn disagreement(&self) -> Option<Step> {
        match self.standing {
            Standing::Disagreement { since } => Some(since),
            _ => None,
        }
    }

    pub(super) fn is_hopeless(&self) -> bool {
        self.futile_resyncs > MAX_FUTILE_RESYNCS || self.overruled.as_ref().is_some_and(|it| it.is_repeatable)
    }

    /// Whether an authority has ruled against it more than once. A snapshot would only hide the cause again.
    pub(super) fn is_overruled_again(&self) -> bool {
        self.overruled.as_ref().is_some_and(|overruled| overruled.count > 1)
    }

    /// The last failure was against an authority's check.
    pub(super) fn on_overruled(&mut self, ours: Check) {
        self.overruled.get_or_insert(Overruled { first: ours, count: 0, is_repeatable: false }).count += 1;
    }

    /// Whether the last desync was against the word of one player, who may be the wrong one.
    pub(super) fn is_against_one_vote(&self) -> bool {
        self.reports.last().is_some_and(|report| report.votes < 2)
    }

    pub(super) fn on_other_desynced(&mut self, step: Step) {
        if self.standing == Standing::InSync && self.alone_at == Some(step) {
            self.standing = Standing::WonTie { since: step };
        }
    }

    /// Opens a report.
    pub(super) fn on_failure(&mut self, failure: Failure, build: &Build, player: Option<PlayerId>) {
        let Failure { ours, theirs, votes } = failure;
        self.count += 1;
        self.futile_resyncs += 1;
        self.standing = match self.standing {
            _ if votes > 1 => Standing::Failed { since: ours.step },
            Standing::Vindicated { since } => Standing::Contested { since },
            Standing::WonTie { .. } => Standing::Contested { since: ours.step },
            _ => Standing::Failed { since: ours.step },
        };
        if self.reports.len() == REPORTS_KEPT {
            // The first is the one most worth reading.
            self.reports.remove(1);
        }
        self.reports.push(Divergence {
            game: build.game.clone(),
            identity: build.identity_in_play(),
            player,
            step: ours.step,
            ours,
            theirs,
            votes,
            compared_at: None,
            differences: Vec::new(),
            healed_at: None,
            vindicated: false,
            first: None,
        });
    }

    /// Adds to the last report how the two sides differ.
    pub(super) fn on_compared(&mut self, ours: &Inspection, theirs: &Inspection) {
        if let Some(report) = self.reports.last_mut() {
            report.compared_at = Some(ours.check().step);
            report.differences = ours.differences(theirs);
            report.differences.truncate(Divergence::MAX_DIFFERENCES);
        }
    }

    /// Adds to the last report where the two sides first differed.
    pub(super) fn on_traced(&mut self, first: FirstDifference) {
        if let Some(report) = self.reports.last_mut() {
            report.first = Some(first);
        }
    }

    /// The step of the failed check that a replay puts to the test.
    pub(super) fn step_to_replay(&self) -> Option<Step> {
        self.overruled.as_ref().map(|overruled| overruled.first.step).or(self.reports.last().map(|report| report.step))
    }

    /// A replay from step 0 has given `check` at the step that failed. If that shows a
    /// disagreement, this gives the step where it began.
    pub(super) fn on_replayed(&mut self, check: Check) -> Option<Step> {
        if let Some(overruled) = &mut self.overruled {
            overruled.is_repeatable = overruled.first == check;
            // It was an accident, so the next desync starts afresh.
            self.overruled.take_if(|overruled| !overruled.is_repeatable);
            return None;
        }
        let report = self.reports.last_mut().filter(|report| report.ours == check)?;
        match self.standing {
            Standing::Contested { since } => {
                self.standing = Standing::Disagreement { since };
                for report in self.reports.iter_mut().filter(|report| report.step >= since) {
                    report.vindicated = false;
                }
                return Some(since);
            }
            Standing::Failed { since } => {
                self.standing = Standing::Vindicated { since };
                report.vindicated = true;
            }
            Standing::InSync
            | Standing::WonTie { .. }
            | Standing::Vindicated { .. }
            | Standing::Disagreement { .. } => {}
        }
        None
    }

    pub(super) fn on_agreement(&mut self, agreement: Agreement) {
        let Agreement { step, is_confirmed } = agreement;
        if !is_confirmed {
            self.alone_at = Some(step);
        }
        let is_vindicated_here = self.reports.last().is_some_and(|report| report.step == step && report.vindicated);
        if is_confirmed && self.standing.since().is_none_or(|since| step >= since) {
            self.standing = Standing::InSync;
            self.futile_resyncs = 0;
        } else if is_vindicated_here {
            self.futile_resyncs = 0;
        }
    }

    /// The peer is live at `step`. Says whether that ends a desync.
    pub(super) fn on_live(&mut self, step: Step) -> bool {
        let was_desynced = self.reports.last().is_some_and(|report| report.healed_at.is_none());
        for report in &mut self.reports {
            report.healed_at.get_or_insert(step);
        }
        was_desynced
    }

    /// What it knew of who is right was about other turns. The reports stay.
    pub(super) fn on_turns_lost(&mut self) {
        self.standing = Standing::InSync;
        self.alone_at = None;
        self.overruled = None;
        self.futile_resyncs = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::{check, config_at};

    /// It fails the check of step 120.
    fn fail(desyncs: &mut Desyncs, votes: u32) {
        let failure = Failure { ours: check(120, 1), theirs: check(120, 2), votes };
        desyncs.on_failure(failure, &config_at(60).build, None);
    }

    fn vindicated(desyncs: &Desyncs) -> Vec<bool> {
        desyncs.reports().iter().map(|report| report.vindicated).collect()
    }

    #[test]
    fn a_replay_that_gives_the_same_result_vindicates() {
        for (replayed, is_vindicated) in [(1, true), (2, false)] {
            let mut desyncs = Desyncs::default();
            fail(&mut desyncs, 1);
            assert_eq!(desyncs.on_replayed(check(120, replayed)), None);
            assert_eq!(vindicated(&desyncs), [is_vindicated]);
        }
    }

    #[test]
    fn the_first_to_replay_sees_a_disagreement_when_it_loses_again() {
        let mut desyncs = Desyncs::default();
        fail(&mut desyncs, 1);
        desyncs.on_replayed(check(120, 1));
        fail(&mut desyncs, 1);
        assert_eq!(desyncs.on_replayed(check(120, 1)), Some(120));
        assert_eq!(vindicated(&desyncs), [false, false]);
    }

    #[test]
    fn the_second_to_replay_sees_it_at_once_and_a_confirmed_check_ends_it() {
        let mut desyncs = Desyncs::default();
        desyncs.on_agreement(Agreement { step: 120, is_confirmed: false });
        desyncs.on_other_desynced(120);
        fail(&mut desyncs, 1);
        assert_eq!((desyncs.on_replayed(check(120, 1)), desyncs.disagreement()), (Some(120), Some(120)));

        desyncs.on_agreement(Agreement { step: 600, is_confirmed: true });
        assert_eq!(desyncs.disagreement(), None);
    }

    #[test]
    fn losing_a_tie_together_with_another_is_no_disagreement() {
        let mut desyncs = Desyncs::default();
        desyncs.on_other_desynced(120);
        fail(&mut desyncs, 1);
        assert_eq!((desyncs.on_replayed(check(120, 1)), vindicated(&desyncs)), (None, vec![true]));
    }

    #[test]
    fn against_a_majority_it_gives_up_after_five_resyncs() {
        let mut desyncs = Desyncs::default();
        for attempt in 1..=6 {
            fail(&mut desyncs, 2);
            assert_eq!((desyncs.on_replayed(check(120, 1)), desyncs.is_hopeless()), (None, attempt == 6));
        }
    }
}
