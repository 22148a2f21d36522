//! The rules on a record's steps, whichever form it is in.

use lockstep_core::{Check, Entry, Step};

use crate::Error;
use crate::limits::{MAX_ITEMS, MAX_STEPS};

pub(crate) fn validate<I, O>(
    steps: Step,
    entries: &[(Step, Entry<I>)],
    checks: &[Check],
    outcomes: &[(Step, O)],
) -> Result<(), Error> {
    validate_length(steps)?;
    validate_list("entries", &mut entries.iter().map(|(step, _)| *step), steps)?;
    validate_list("checks", &mut checks.iter().map(|check| check.step), steps)?;
    validate_list("outcomes", &mut outcomes.iter().map(|(step, _)| *step), steps)
}

pub(crate) fn validate_length(steps: Step) -> Result<(), Error> {
    if steps > MAX_STEPS {
        return Err(Error::invalid("steps", format!("the limit is {MAX_STEPS} steps, not {steps}")));
    }
    Ok(())
}

pub(crate) fn validate_step(list: &str, index: usize, step: Step, end: Step) -> Result<(), Error> {
    if step > end {
        let cause = format!("the replay ends at step {end}; raise `steps`, or take this out");
        return Err(Error::invalid(format!("{list}[{index}] (step {step})"), cause));
    }
    Ok(())
}

fn validate_list(list: &'static str, steps: &mut dyn ExactSizeIterator<Item = Step>, end: Step) -> Result<(), Error> {
    Error::unless_within(steps.len(), MAX_ITEMS, list)?;
    let mut last = 0;
    for (index, step) in steps.enumerate() {
        validate_step(list, index, step, end)?;
        if step < last {
            return Err(Error::invalid(format!("{list}[{index}] (step {step})"), "the steps are out of order"));
        }
        last = step;
    }
    Ok(())
}
