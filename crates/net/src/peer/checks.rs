//! A peer's latest checks, and what the room has said of them.

use std::collections::VecDeque;

use lockstep_core::{CHECK_INTERVAL, Check, Inspection, Step};

use crate::wire::{CHECKS_KEPT, Up, Vote};

pub(super) const INSPECTIONS_KEPT: u64 = 6;

#[derive(Default)]
pub(super) struct Checks {
    kept: VecDeque<KeptCheck>,
    inspections: VecDeque<Inspection>,
    /// Goes up whenever the world is replaced, so that verdicts on an old one are ignored.
    generation: u32,
    /// The last check that another player has confirmed.
    confirmed: Step,
    /// The first check that has failed, until it is acted on.
    failure: Option<Failure>,
    agreed_count: u64,
}

struct KeptCheck {
    check: Check,
    is_replayed: bool,
    is_agreed: bool,
    is_confirmed: bool,
    /// Whether another player has lost the vote on it.
    is_contested: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Failure {
    pub(super) ours: Check,
    pub(super) theirs: Check,
    /// How many players had `theirs`.
    pub(super) votes: u32,
}

/// A verdict that matched this peer's check.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Agreement {
    pub(super) step: Step,
    /// Whether another peer had it too.
    pub(super) is_confirmed: bool,
}

impl Checks {
    /// The checks of a suspended game, which may not all have had their verdict.
    pub(super) fn resumed(confirmed: Step, earlier: impl Iterator<Item = Check>) -> Self {
        let mut checks = Self { confirmed, ..Self::default() };
        for check in earlier {
            checks.push(check, false);
        }
        checks
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Check> {
        self.kept.iter().map(|kept| kept.check)
    }

    pub(super) fn confirmed(&self) -> Step {
        self.confirmed
    }

    pub(super) fn agreed_count(&self) -> u64 {
        self.agreed_count
    }

    /// Keeps a check, and gives the vote for it.
    pub(super) fn push(&mut self, check: Check, is_replayed: bool) -> Up<'static> {
        let kept = KeptCheck { check, is_replayed, is_agreed: false, is_confirmed: false, is_contested: false };
        let vote = self.vote(&kept);
        push_within(&mut self.kept, kept, CHECKS_KEPT);
        vote
    }

    pub(super) fn push_inspection(&mut self, inspection: Inspection) {
        push_within(&mut self.inspections, inspection, INSPECTIONS_KEPT);
    }

    /// The votes for all that it keeps.
    pub(super) fn votes(&self) -> impl Iterator<Item = Up<'static>> {
        self.kept.iter().map(|kept| self.vote(kept))
    }

    fn vote(&self, kept: &KeptCheck) -> Up<'static> {
        Up::Check(Vote { hashes: kept.check.into(), generation: self.generation, replayed: kept.is_replayed })
    }

    /// Compares the room's check with this peer's, if that is still of interest. `is_voter` is false
    /// for a spectator, whose own vote is not among the `votes`.
    pub(super) fn on_verdict(
        &mut self,
        theirs: Check,
        generation: u32,
        votes: u32,
        is_voter: bool,
    ) -> Option<Agreement> {
        if generation != self.generation || self.failure.is_some() {
            return None;
        }
        let kept = self.kept.iter_mut().find(|kept| kept.check.step == theirs.step)?;
        let was_agreed = kept.is_agreed;
        kept.is_agreed = kept.check == theirs;
        if !kept.is_agreed {
            self.failure = Some(Failure { ours: kept.check, theirs, votes });
            return None;
        }
        if !was_agreed {
            self.agreed_count += 1;
        }
        let is_confirmed = votes > u32::from(is_voter);
        kept.is_confirmed = is_confirmed;
        if is_confirmed {
            self.confirmed = self.confirmed.max(theirs.step);
        }
        Some(Agreement { step: theirs.step, is_confirmed })
    }

    pub(super) fn on_other_desynced(&mut self, step: Step) {
        if let Some(kept) = self.kept.iter_mut().find(|kept| kept.check.step == step) {
            kept.is_contested = true;
        }
    }

    /// The last step whose results it can give to others. A check that it won in a tie may yet prove
    /// wrong, even if later ones are confirmed, because a game may undo the damage.
    pub(super) fn vouched_to(&self) -> Step {
        let tie = self.kept.iter().find(|kept| kept.is_contested && !kept.is_confirmed);
        tie.map_or(self.confirmed, |tie| self.confirmed.min(tie.check.step.saturating_sub(CHECK_INTERVAL)))
    }

    pub(super) fn failure(&self) -> Option<Failure> {
        self.failure
    }

    pub(super) fn take_failure(&mut self) -> Option<Failure> {
        self.failure.take()
    }

    /// The last step that can be trusted, given that `failure` came after it.
    pub(super) fn last_good_step(&self, failure: &Failure) -> Step {
        self.confirmed.min(failure.ours.step.saturating_sub(CHECK_INTERVAL))
    }

    /// A sequencer counts no more votes of a generation that has lost one.
    pub(super) fn next_generation(&mut self) {
        self.generation = self.generation.wrapping_add(1);
    }

    pub(super) fn forget_after(&mut self, step: Step) {
        self.kept.retain(|kept| kept.check.step <= step);
        self.inspections.retain(|inspection| inspection.check().step <= step);
        self.confirmed = self.confirmed.min(step);
        self.failure.take_if(|failure| failure.ours.step > step);
    }

    /// The inspection of `step`, if the room agreed with this peer there.
    pub(super) fn agreed_inspection(&self, step: Step) -> Option<&Inspection> {
        let is_agreed = self.kept.iter().any(|kept| kept.check.step == step && kept.is_agreed);
        self.first_inspection_from(step).filter(|inspection| is_agreed && inspection.check().step == step)
    }

    /// Whether the room agreed with this peer at the first check that covers `step`.
    pub(super) fn is_agreed_through(&self, step: Step) -> bool {
        self.kept.iter().find(|kept| kept.check.step >= step).is_some_and(|kept| kept.is_agreed)
    }

    pub(super) fn first_inspection_from(&self, step: Step) -> Option<&Inspection> {
        self.inspections.iter().find(|inspection| inspection.check().step >= step)
    }

    pub(super) fn check_invariants(&self) {
        assert!(self.iter().is_sorted_by(|a, b| a.step < b.step), "the checks are out of order");
    }
}

fn push_within<T>(list: &mut VecDeque<T>, item: T, most: u64) {
    if list.len() as u64 == most {
        list.pop_front();
    }
    list.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::check;

    fn three_checks() -> Checks {
        let mut checks = Checks::default();
        for step in [60, 120, 180] {
            checks.push(check(step, 1), false);
        }
        checks
    }

    #[test]
    fn a_players_own_vote_confirms_nothing() {
        let mut checks = three_checks();
        assert_eq!(checks.on_verdict(check(60, 1), 0, 1, true), Some(Agreement { step: 60, is_confirmed: false }));
        assert_eq!(checks.on_verdict(check(60, 1), 0, 2, true), Some(Agreement { step: 60, is_confirmed: true }));
        assert_eq!(checks.on_verdict(check(120, 1), 0, 1, false), Some(Agreement { step: 120, is_confirmed: true }));
        assert_eq!((checks.confirmed(), checks.agreed_count()), (120, 2));
    }

    #[test]
    fn only_the_first_failure_is_kept() {
        let mut checks = three_checks();
        for (step, result) in [(60, 1), (120, 2), (180, 2)] {
            checks.on_verdict(check(step, result), 0, 2, true);
        }
        let failure = checks.failure().unwrap();
        assert_eq!(failure, Failure { ours: check(120, 1), theirs: check(120, 2), votes: 2 });
        assert_eq!(checks.last_good_step(&failure), 60);
    }

    #[test]
    fn it_vouches_for_nothing_past_a_tie_until_that_is_confirmed() {
        let mut checks = three_checks();
        checks.on_verdict(check(120, 1), 0, 1, true);
        checks.on_other_desynced(120);
        checks.on_verdict(check(180, 1), 0, 2, true);
        assert_eq!(checks.vouched_to(), 60);
        checks.on_verdict(check(120, 1), 0, 2, true);
        assert_eq!(checks.vouched_to(), 180);
    }

    #[test]
    fn a_verdict_on_an_earlier_world_is_ignored() {
        let mut checks = three_checks();
        checks.next_generation();
        checks.on_verdict(check(60, 2), 0, 2, true);
        assert_eq!(checks.failure(), None);
    }
}
