//! `lockstep diff`.

use std::ffi::OsString;

use lockstep3d::replay::{self, Diff, Parting};
use lockstep3d::{Assets, DefaultBackend, Game, PhysicsBackend};
use serde_json::json;

use super::source::{self, Source};
use crate::failure::{Failure, Finding, Outcome, advice};
use crate::games::RulesTask;
use crate::levels::LevelArgs;
use crate::output::Output;

const MOST_LISTED: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = source::HELP)]
    a: OsString,
    /// The replay to compare it with
    b: OsString,
    #[command(flatten)]
    levels: LevelArgs,
}

pub fn run(args: &Args, output: Output) -> Outcome {
    let sources = [Source::open(&args.a)?, Source::open(&args.b)?];
    sources[0].with_rules(Compare { sources: &sources, assets: args.levels.assets(sources[0].replay.game())?, output })
}

struct Compare<'a> {
    sources: &'a [Source; 2],
    assets: Assets,
    output: Output,
}

impl RulesTask for Compare<'_> {
    fn run<G: Game>(self) -> Outcome {
        let [a, b] = self.sources.each_ref().map(|source| {
            let record = source.record::<G>()?;
            DefaultBackend::require_identity(&record.identity).map_err(|error| source.failure(error.into()))?;
            Ok::<_, Failure>(record)
        });
        let diff = replay::diff::<G, DefaultBackend>(&a?, &b?, &self.assets);
        let diff = diff.map_err(|error| Failure::bad_input(format!("{error}{}", advice(&error))))?;
        report(&diff, self.sources, self.output)
    }
}

fn report(diff: &Diff, sources: &[Source; 2], output: Output) -> Outcome {
    let parting = diff.parting();
    let json = json!({
        "step": parting.map(|parting| parting.step),
        "bodies": parting.map_or(Vec::new(), Parting::bodies),
        "differences": parting.map_or(&[][..], |parting| &parting.differences),
        "steps_compared": diff.steps,
        "first_state_step": diff.state.as_ref().or(parting).map(|parting| parting.step),
        "first_entry_step": diff.entries,
        "first_check_step": diff.checks,
    });

    let mut lines = Vec::from_iter(diff.entries.map(|step| format!("the entries first differ at step {step}")));
    for (what, parting) in [("the state", &diff.state), ("a body", &diff.bodies)] {
        let Some(Parting { step, differences, .. }) = parting else { continue };
        lines.push(format!("{what} first differs at step {step}:"));
        lines.extend(differences.iter().take(MOST_LISTED).map(|difference| format!("  {difference}")));
        let unlisted = differences.len().saturating_sub(MOST_LISTED);
        lines.extend((unlisted > 0).then(|| format!("  and {unlisted} more")));
    }
    if parting.is_none() {
        lines.push(format!("the worlds are the same for {} steps", diff.steps));
        let longer = sources.iter().zip(["first", "second"]).find(|(source, _)| source.replay.steps() > diff.steps);
        lines.extend(longer.map(|(source, which)| format!("the {which} goes on to step {}", source.replay.steps())));
        let advice = "`lockstep verify` says which is wrong";
        lines.extend(diff.checks.map(|step| format!("their recorded checks differ from step {step}; {advice}")));
    }
    output.print(&json, lines.join("\n"))?;
    Ok(Finding::from_agreement(parting.is_none()))
}
