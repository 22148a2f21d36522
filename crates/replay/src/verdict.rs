use std::fmt;

use lockstep_core::{Check, Game, Notice, NoticeKind, Record, Refusal, Simulation, Step};
use lockstep_physics_api::PhysicsBackend;

use crate::error::printable;
use crate::value::same_bits;

/// How a record's checks and outcomes compare with those of replaying it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Verdict {
    /// The step up to which it has been compared.
    pub steps: Step,
    /// The checks that were the same.
    pub checks_met: usize,
    /// The steps since the last check, which prove nothing. A closed record ends with none.
    pub unchecked_steps: Step,
    /// The outcomes that were the same, to the bit and at the same step.
    pub outcomes_met: usize,
    /// The first check that was not.
    pub failed_check: Option<FailedCheck>,
    /// The first outcome that was not.
    pub failed_outcome: Option<FailedOutcome>,
    /// How many entries were refused. That is no failure, as they were refused in play too.
    pub refused: usize,
    /// The first of them, with its step.
    pub first_refusal: Option<(Step, Refusal)>,
    /// The first time that the rules [failed](NoticeKind::Failed), as they did in play too.
    pub first_rules_error: Option<(Step, Refusal)>,
}

/// A check that replaying did not meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FailedCheck {
    /// What the record says.
    pub recorded: Check,
    /// What replaying gave.
    pub replayed: Check,
}

/// An outcome that differs, or that only one side has. Each is in its `Debug` form.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FailedOutcome {
    /// Its step.
    pub step: Step,
    /// What the record says.
    pub recorded: Option<String>,
    /// What replaying gave.
    pub replayed: Option<String>,
}

impl Verdict {
    /// Whether every check and every outcome so far was met.
    pub fn is_met(&self) -> bool {
        self.first_failed_step().is_none()
    }

    /// The step of the first check or outcome that was not.
    pub fn first_failed_step(&self) -> Option<Step> {
        let check = self.failed_check.map(|failed| failed.recorded.step);
        check.into_iter().chain(self.failed_outcome.as_ref().map(|failed| failed.step)).min()
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { steps, checks_met, outcomes_met, unchecked_steps, .. } = self;
        match (&self.failed_check, &self.failed_outcome) {
            (Some(check), _) if Some(check.recorded.step) == self.first_failed_step() => check.fmt(f),
            (_, Some(outcome)) => outcome.fmt(f),
            _ => write!(
                f,
                "met: checks {checks_met}, outcomes {outcomes_met}, steps {steps} ({unchecked_steps} unchecked)"
            ),
        }
    }
}

impl fmt::Display for FailedCheck {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { recorded, replayed } = self;
        let (what, theirs, ours) = match recorded.checksum == replayed.checksum {
            true => ("the poses agree, but the rest of the state is", recorded.state, replayed.state),
            false => ("the poses are", recorded.checksum, replayed.checksum),
        };
        write!(f, "the check at step {} failed: {what} {ours}, and the record says {theirs}", recorded.step)
    }
}

impl fmt::Display for FailedOutcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [ours, theirs] = [&self.replayed, &self.recorded].map(|side| printable(side.as_deref().unwrap_or("none")));
        write!(f, "the outcome at step {} failed: it is {ours}, and the record says {theirs}", self.step)
    }
}

/// Makes a [`Verdict`], from each step in turn.
#[derive(Default)]
pub(crate) struct Audit {
    pub(crate) verdict: Verdict,
    next_check: usize,
    next_outcome: usize,
}

impl Audit {
    /// Compares the step that `simulation` has arrived at, and what it said on the way.
    pub(crate) fn arrive<G: Game, B: PhysicsBackend>(
        &mut self,
        record: &Record<G>,
        simulation: &Simulation<G, B>,
        notices: &[Notice<G>],
    ) {
        let step = simulation.step();
        self.verdict.steps = step;
        for notice in notices {
            match &notice.kind {
                NoticeKind::Outcome(ours) => {
                    let theirs = self.take_outcome(record, notice.step + 1);
                    self.compare::<G>(notice.step, theirs.map(|(_, outcome)| outcome), Some(ours));
                }
                NoticeKind::Refused(_, refusal) => {
                    self.verdict.refused += 1;
                    self.verdict.first_refusal.get_or_insert_with(|| (notice.step, refusal.clone()));
                }
                NoticeKind::Failed(cause) => {
                    self.verdict.first_rules_error.get_or_insert_with(|| (notice.step, cause.clone()));
                }
                _ => {}
            }
        }
        // No rules run at the last step, so an outcome that is claimed there fails too.
        let passed = if step == record.steps { Step::MAX } else { step };
        while let Some((step, theirs)) = self.take_outcome(record, passed) {
            self.compare::<G>(*step, Some(theirs), None);
        }
        while let Some(&recorded) = record.checks.get(self.next_check).filter(|check| check.step == step) {
            self.next_check += 1;
            let replayed = simulation.check();
            if recorded.is_met_by(replayed) {
                self.verdict.checks_met += 1;
            } else {
                self.verdict.failed_check.get_or_insert(FailedCheck { recorded, replayed });
            }
        }
        self.verdict.unchecked_steps = step - record.checks[..self.next_check].last().map_or(0, |check| check.step);
    }

    fn take_outcome<'a, G: Game>(&mut self, record: &'a Record<G>, before: Step) -> Option<&'a (Step, G::Outcome)> {
        record.outcomes.get(self.next_outcome).filter(|(step, _)| *step < before).inspect(|_| self.next_outcome += 1)
    }

    fn compare<G: Game>(&mut self, step: Step, recorded: Option<&G::Outcome>, replayed: Option<&G::Outcome>) {
        if recorded.zip(replayed).is_some_and(|(theirs, ours)| same_bits(theirs, ours)) {
            self.verdict.outcomes_met += 1;
        } else if self.verdict.failed_outcome.is_none() {
            let [recorded, replayed] = [recorded, replayed].map(|side| side.map(|outcome| format!("{outcome:?}")));
            self.verdict.failed_outcome = Some(FailedOutcome { step, recorded, replayed });
        }
    }
}
