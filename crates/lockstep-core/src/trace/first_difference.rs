use std::fmt;

use lockstep_physics_api::BodyId;
use serde::{Deserialize, Serialize};

use super::Details;
use crate::{Difference, Step, printable};

/// The differences that it keeps.
const MAX_DIFFERENCES: usize = 10_000;
/// The lines of each list that `Display` shows.
const SHOWN: usize = 8;

/// The first step at which two [traces](crate::Trace) differ, as it was after its rules and before its physics.
///
/// So what the rules do wrong in a step shows at that step, and what the physics does wrong at the next.
/// In JSON each field's name starts with `first_`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "desync")]
pub struct FirstDifference {
    /// The step.
    #[serde(rename = "first_step")]
    pub step: Step,
    /// False if one trace has no earlier step, so that the games may have parted before.
    #[serde(rename = "first_is_exact")]
    pub is_exact: bool,
    /// The bodies that differed, in ascending id.
    #[serde(rename = "first_bodies")]
    pub bodies: Vec<BodyId>,
    /// Up to 10,000 fields that differed. This and the other lists are empty if a trace no longer has that step's fields.
    #[serde(rename = "first_differences")]
    pub differences: Vec<Difference>,
    /// That step's entries, each as a line of text.
    #[serde(rename = "first_inputs")]
    pub inputs: BothSides,
    /// The commands that the world accepted in that step, each as JSON, which is cut after 1,000 bytes.
    #[serde(rename = "first_commands")]
    pub commands: BothSides,
}

/// What each of two games did in one step.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BothSides {
    /// Here.
    pub ours: Vec<String>,
    /// There.
    pub theirs: Vec<String>,
}

impl FirstDifference {
    pub(super) fn new(step: Step, is_exact: bool, details: Option<(Details, Details)>) -> Self {
        let Some((ours, theirs)) = details else { return Self { step, is_exact, ..Self::default() } };
        let mut differences = ours.state.differences(&theirs.state);
        let mut bodies: Vec<_> = differences.iter().filter_map(|difference| difference.body).collect();
        bodies.dedup();
        differences.truncate(MAX_DIFFERENCES);
        let inputs = BothSides { ours: ours.inputs, theirs: theirs.inputs };
        let commands = BothSides { ours: ours.commands, theirs: theirs.commands };
        Self { step, is_exact, bodies, differences, inputs, commands }
    }
}

impl fmt::Display for FirstDifference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let or_before = if self.is_exact { "" } else { " or before, where a trace begins" };
        write!(f, "the games first differ at step {}{or_before}", self.step)?;
        if self.differences.is_empty() {
            return write!(f, "; a trace no longer has that step's fields");
        }
        write_lines(f, "", &self.differences)?;
        self.inputs.write(f, "input")?;
        self.commands.write(f, "command")
    }
}

impl BothSides {
    /// A busy step has many that both sides share, so where they differ it shows only the others.
    fn write(&self, f: &mut fmt::Formatter, noun: &str) -> fmt::Result {
        if self.ours == self.theirs {
            return write_lines(f, &format!("{noun} on both sides: "), &self.ours);
        }
        let only_in = |side: &[String], other: &[String]| {
            Vec::from_iter(side.iter().filter(|line| !other.contains(line)).cloned())
        };
        let (ours, theirs) = (only_in(&self.ours, &self.theirs), only_in(&self.theirs, &self.ours));
        if ours.is_empty() && theirs.is_empty() {
            return write!(f, "\n  the same {noun}s, in another order or number");
        }
        write_lines(f, &format!("{noun} only here: "), &ours)?;
        write_lines(f, &format!("{noun} only there: "), &theirs)
    }
}

fn write_lines(f: &mut fmt::Formatter, label: &str, lines: &[impl fmt::Display]) -> fmt::Result {
    for line in lines.iter().take(SHOWN) {
        write!(f, "\n  {label}{}", printable(&line.to_string()))?;
    }
    if lines.len() > SHOWN {
        write!(f, "\n  and {} more", lines.len() - SHOWN)?;
    }
    Ok(())
}
