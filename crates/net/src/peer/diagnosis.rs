//! What a desynced peer asks of another before it resyncs, so that its report can say what went wrong.

use lockstep_core::{Inspection, Step, Trace, decode_data};

use super::parts::Parts;
use crate::wire::{self, StateRequest};

/// The next question. Each is asked once.
pub(super) enum Diagnosis {
    /// How do the games differ at a check?
    Inspection { ours: Box<Inspection>, failed_step: Step },
    /// Which step, up to this one, is the first to differ?
    FirstStep(Step),
    /// How do they differ at that step?
    FirstFields(Step),
}

impl Diagnosis {
    /// The first question about the check of `failed_step`, if it has anything to compare.
    pub(super) fn start(ours: Option<Inspection>, failed_step: Step, parts: &Parts) -> Option<Self> {
        match ours {
            Some(ours) => Some(Self::Inspection { ours: Box::new(ours), failed_step }),
            None => parts.replica.trace().map(|_| Self::FirstStep(failed_step)),
        }
    }

    pub(super) fn request(&self) -> StateRequest {
        StateRequest::Inspection(match self {
            Self::Inspection { ours, .. } => ours.check().step,
            Self::FirstStep(step) | Self::FirstFields(step) => step | wire::TRACE_REQUEST,
        })
    }

    /// Adds the answer, if there is one, to the report, and gives the next question.
    pub(super) fn on_answer(&self, bytes: Option<&[u8]>, parts: &mut Parts) -> Option<Self> {
        if let Self::Inspection { ours, failed_step } = self {
            if let Some(theirs) = bytes.and_then(|bytes| wire::decode::<Inspection>(bytes).ok()) {
                parts.desyncs.on_compared(ours, &theirs);
            }
            return Self::start(None, *failed_step, parts);
        }
        let theirs: Trace = decode_data(bytes?).ok()?;
        let first = parts.replica.trace()?.first_difference(&theirs)?;
        let lacks_fields = matches!(self, Self::FirstStep(_)) && !theirs.detailed_steps().contains(&first.step);
        let next = lacks_fields.then_some(Self::FirstFields(first.step));
        parts.desyncs.on_traced(first);
        next
    }
}
