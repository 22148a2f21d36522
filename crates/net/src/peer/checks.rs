//! A peer's checks, and what it does when one fails.

use std::collections::VecDeque;

use lockstep_core::{CHECK_INTERVAL, Check, Inspection, Step};

use super::SessionEvent;
use super::client::Client;
use super::recovery::Need;
use super::world::World;
use crate::wire::{self, CHECKS_KEPT, Up, Vote};
use crate::{Divergence, Reason};

const INSPECTIONS_KEPT: u64 = 6;
/// An inspection is asked for only if it is this new, so that it outlasts the asking.
const INSPECTIONS_ASKED: u64 = 4;
const REPORTS_KEPT: usize = 8;
/// A peer gives up if this many healings are not followed by one check that another confirms.
const MAX_FUTILE_HEALINGS: u32 = 5;

#[derive(Default)]
pub(super) struct Checks {
    kept: VecDeque<Kept>,
    inspections: VecDeque<Inspection>,
    /// Goes up whenever the world is replaced.
    pub(super) world: u32,
    /// The last check that another player has confirmed.
    pub(super) confirmed: Step,
    pub(super) reports: Vec<Divergence>,
    /// This peer's side of the comparison that the last report waits for.
    comparing: Option<Inspection>,
    /// A check that has failed, with the room's and its votes, until the world has caught up.
    failed: Option<(Check, Check, u32)>,
    futile_healings: u32,
}

struct Kept {
    check: Check,
    is_replayed: bool,
    is_agreed: bool,
}

impl Checks {
    pub(super) fn kept(&self) -> impl Iterator<Item = Check> {
        self.kept.iter().map(|kept| kept.check)
    }

    pub(super) fn forget_after(&mut self, step: Step) {
        self.kept.retain(|kept| kept.check.step <= step);
        self.inspections.retain(|inspection| inspection.check().step <= step);
        self.confirmed = self.confirmed.min(step);
        self.failed.take_if(|(ours, ..)| ours.step > step);
    }

    /// The inspection of `step`, if the room agreed with this peer there.
    pub(super) fn agreed_inspection(&self, step: Step) -> Option<&Inspection> {
        let is_agreed = self.kept.iter().any(|kept| kept.check.step == step && kept.is_agreed);
        self.inspections.iter().find(|inspection| is_agreed && inspection.check().step == step)
    }

    /// The first step from which the record is in doubt, if a check has failed.
    pub(super) fn doubted_from(&self) -> Option<Step> {
        self.failed.map(|(ours, ..)| self.confirmed.min(ours.step - CHECK_INTERVAL))
    }

    pub(super) fn step_to_compare(&self) -> Option<Step> {
        self.comparing.as_ref().map(|ours| ours.check().step)
    }

    fn vote(&self, kept: &Kept) -> Up<'static> {
        Up::Check(Vote { hashes: kept.check.into(), world: self.world, replayed: kept.is_replayed })
    }
}

impl Client {
    pub(super) fn take_check(&mut self, world: &dyn World) {
        let (step, frontier) = (world.step(), self.frontier());
        let is_among_last = |checks: u64| step + checks * CHECK_INTERVAL > frontier;
        let is_replayed = self.recovery.is_healing && self.recovery.is_from_start;
        if let Some(report) = self.checks.reports.last_mut().filter(|report| is_replayed && report.step == step) {
            report.vindicated = world.check() == report.ours;
        }
        if !is_among_last(CHECKS_KEPT) {
            return;
        }
        let kept = Kept { check: world.check(), is_replayed, is_agreed: false };
        if self.line.is_welcomed() {
            self.line.send(&self.checks.vote(&kept));
        }
        push_within(&mut self.checks.kept, kept, CHECKS_KEPT);
        if is_among_last(INSPECTIONS_KEPT) {
            push_within(&mut self.checks.inspections, world.inspect(), INSPECTIONS_KEPT);
        }
    }

    /// Verdicts may have been lost with the old link, and votes with the old sequencer.
    pub(super) fn send_checks_again(&mut self) {
        if self.recovery.need.is_none() && self.line.is_welcomed() {
            self.checks.kept.iter().for_each(|kept| self.line.send(&self.checks.vote(kept)));
        }
    }

    pub(super) fn judge(&mut self, theirs: Check, generation: u32, votes: u32) {
        let is_current =
            generation == self.checks.world && self.recovery.need.is_none() && self.checks.failed.is_none();
        let kept = self.checks.kept.iter_mut().find(|kept| is_current && kept.check.step == theirs.step);
        let Some(kept) = kept else { return };
        let (ours, was_agreed) = (kept.check, std::mem::replace(&mut kept.is_agreed, kept.check == theirs));
        if ours != theirs {
            return self.checks.failed = Some((ours, theirs, votes));
        }
        self.totals.checks_agreed += u64::from(!was_agreed);
        let is_confirmed = votes > 1 || (self.seat.is_none() && votes > 0);
        if is_confirmed {
            self.checks.confirmed = self.checks.confirmed.max(ours.step);
        }
        let has_held = |report: &Divergence| match is_confirmed {
            true => ours.step >= report.step,
            false => ours.step == report.step && report.vindicated,
        };
        if self.checks.reports.last().is_some_and(has_held) {
            self.checks.futile_healings = 0;
        }
    }

    /// Starts to heal. It catches up first, as the others can compare only their last few checks.
    pub(super) fn face_failed_check(&mut self, world: &mut dyn World) -> Result<(), Reason> {
        let has_caught_up =
            self.recovery.catching_up_to.is_none() && world.step() + self.pace.near() >= self.frontier();
        let Some((ours, theirs, votes)) = self.checks.failed.take_if(|_| has_caught_up) else { return Ok(()) };
        self.totals.checks_failed += 1;
        world.keep_record(self.record_state().is_ok());
        if self.checks.reports.len() == REPORTS_KEPT {
            // The first is the one most worth reading.
            self.checks.reports.remove(1);
        }
        self.checks.reports.push(Divergence {
            game: self.build.game.clone(),
            identity: self.build.identity.clone(),
            player: self.player(),
            step: ours.step,
            ours,
            theirs,
            votes,
            compared_at: None,
            differences: Vec::new(),
            healed_at: None,
            vindicated: false,
        });
        let earliest = ours.step.max(self.frontier().saturating_sub(INSPECTIONS_ASKED * CHECK_INTERVAL));
        self.checks.comparing = self.checks.inspections.iter().find(|ours| ours.check().step >= earliest).cloned();
        self.checks.futile_healings += 1;
        self.recovery.is_healing = true;
        self.distrust_world(self.checks.confirmed.min(ours.step - CHECK_INTERVAL));
        self.recovery.need = Some(Need::Inspection);
        match self.checks.comparing {
            Some(_) => Ok(()),
            None => self.finish_report(None),
        }
    }

    /// Compares with another peer's inspection, if one came, and goes on to heal.
    pub(super) fn finish_report(&mut self, theirs: Option<&[u8]>) -> Result<(), Reason> {
        let theirs = theirs.and_then(|bytes| wire::decode::<Inspection>(bytes).ok());
        if let Some(report) = self.checks.reports.last_mut() {
            if let Some((ours, theirs)) = self.checks.comparing.take().zip(theirs) {
                report.compared_at = Some(ours.check().step);
                report.differences = ours.differences(&theirs);
                report.differences.truncate(Divergence::MAX_DIFFERENCES);
            }
            let event = SessionEvent::Diverged(Box::new(report.clone()));
            self.tell(event);
        }
        self.seek_world();
        (self.checks.futile_healings <= MAX_FUTILE_HEALINGS).then_some(()).ok_or(Reason::OutOfStep)
    }
}

fn push_within<T>(list: &mut VecDeque<T>, item: T, most: u64) {
    if list.len() as u64 == most {
        list.pop_front();
    }
    list.push_back(item);
}
