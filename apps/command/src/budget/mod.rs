//! Holds a stranger's replay to a budget.
//!
//! One step of Rapier cannot be interrupted, so the work is done in a second run of this program, which a
//! watchdog ends at a limit. If that run crashes instead, the first is still there to say so.

mod child;
pub mod watchdog;

use std::ffi::OsStr;
use std::time::Duration;

use clap::value_parser;
use lockstep3d::Budget;
use lockstep3d::replay::Replay;

use crate::failure::{self, Failure, Outcome};
use crate::input::Input;
use crate::online::seconds;

#[derive(clap::Args)]
#[command(next_help_heading = "Budget")]
pub struct BudgetArgs {
    /// Hold a file to the budget, as a link always is; each limit below implies this
    #[arg(long)]
    budget: bool,
    /// Lift the budget, for a link that you trust
    #[arg(long, conflicts_with_all = ["budget", "budget_mb", "budget_step", "budget_total"])]
    no_budget: bool,
    /// The most memory, in megabytes [default: 750]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    budget_mb: Option<u32>,
    /// The most processor time for one step [default: 2]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget_step: Option<Duration>,
    /// The most for the whole, as projected [default: 20, and 0.016 for each step, up to 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget_total: Option<Duration>,
}

/// Reads what each argument names. In the child they come from the parent, as a pipe can be read only once.
pub fn read_inputs(arguments: &[&OsStr], max_bytes: usize) -> Result<Vec<Input>, Failure> {
    if child::is_this_process() {
        return child::receive(arguments.len());
    }
    arguments.iter().map(|argument| Input::read(argument, max_bytes)).collect()
}

impl BudgetArgs {
    /// Reads one argument, and does `work` on it within the budget.
    pub fn guard_one(&self, argument: &OsStr, work: impl FnOnce(Input) -> Outcome) -> Outcome {
        let inputs = read_inputs(&[argument], lockstep3d::replay::limits::MAX_BYTES)?;
        self.guard(inputs, |mut inputs| work(inputs.remove(0)))
    }

    /// Does `work` on what [`read_inputs`] gave: in a child process if there is a budget, and else here.
    pub fn guard(&self, inputs: Vec<Input>, work: impl FnOnce(Vec<Input>) -> Outcome) -> Outcome {
        match self.budget_for(&inputs) {
            None => work(inputs),
            Some(budget) if child::is_this_process() => {
                watchdog::start(budget, names_of(&inputs));
                std::process::exit(failure::report(work(inputs)).into())
            }
            Some(_) => child::run(&inputs, &names_of(&inputs)),
        }
    }

    /// If there is a budget, tries `work` in a child process, so that this one can then do the same safely.
    pub fn rehearse(&self, input: &Input, work: impl FnOnce(Input) -> Outcome) -> Result<(), Failure> {
        if self.budget_for(std::slice::from_ref(input)).is_some() {
            self.guard(vec![input.clone()], |mut inputs| work(inputs.remove(0)))?;
        }
        Ok(())
    }

    fn budget_for(&self, inputs: &[Input]) -> Option<Budget> {
        let mut budget = Budget::new();
        if let Some(megabytes) = self.budget_mb {
            budget = budget.memory(u64::from(megabytes) * 1_000_000);
        }
        if let Some(time) = self.budget_step {
            budget = budget.step_time(time);
        }
        if let Some(time) = self.budget_total {
            budget = budget.total_time(time);
        }
        let has_limit = self.budget_mb.is_some() || self.budget_step.is_some() || self.budget_total.is_some();
        let has_link = inputs.iter().any(|input| Replay::is_link(&input.bytes));
        (self.budget || has_limit || (has_link && !self.no_budget)).then_some(budget)
    }
}

fn names_of(inputs: &[Input]) -> String {
    Vec::from_iter(inputs.iter().map(|input| input.name.display().to_string())).join(" or ")
}
