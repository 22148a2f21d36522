//! `lockstep diff`.

use std::ffi::OsString;

use lockstep3d::replay::limits::MAX_TRACE_BYTES;
use lockstep3d::replay::{Diff, Parting};
use lockstep3d::{Assets, Game, PhysicsBackend, Trace};
use serde_json::{Value, json};

use super::comparison::{Comparison, Traced};
use super::source::Source;
use crate::budget::{self, BudgetArgs};
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{Games, RulesTask};
use crate::input::Input;
use crate::levels::LevelArgs;
use crate::output::{Output, program};
use crate::traces::{self, TraceArgs};

const MOST_LISTED: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// A replay in any form, or a trace
    a: OsString,
    /// The replay or the trace to compare it with
    b: OsString,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    tracing: TraceArgs,
    #[command(flatten)]
    budget: BudgetArgs,
}

enum Side {
    Replay(Box<Source>),
    Trace(Trace),
}

impl Side {
    fn parse(input: Input) -> Result<Self, Failure> {
        Ok(match traces::parse(&input)? {
            Some(trace) => Self::Trace(trace),
            None => Self::Replay(Box::new(Source::parse(input)?)),
        })
    }
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    args.budget.guard(budget::read_inputs(&[&args.a, &args.b], MAX_TRACE_BYTES)?, |inputs| {
        let sides = inputs.into_iter().map(Side::parse).collect::<Result<Vec<_>, _>>()?;
        match &sides[..] {
            [Side::Trace(a), Side::Trace(b)] => report(&Comparison::of_traces(a, b)?, &[], output),
            [Side::Replay(source), _] | [_, Side::Replay(source)] => {
                let assets = args.levels.assets(games, source.replay.game())?;
                let trace_bytes = args.tracing.max_bytes();
                source.with_rules(games, RulesTask::Diff(Compare { sides: &sides, assets, trace_bytes, output }))
            }
            _ => unreachable!("there are two inputs"),
        }
    })
}

pub struct Compare<'a> {
    sides: &'a [Side],
    assets: Assets,
    trace_bytes: Option<usize>,
    output: Output,
}

impl Compare<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self) -> Outcome {
        let Self { sides, assets, trace_bytes, output } = self;
        if let [Side::Replay(a), Side::Replay(b)] = sides {
            return report(&Comparison::of_replays::<G, B>([a, b], &assets, trace_bytes)?, &[a, b], output);
        }
        let sides = [&sides[0], &sides[1]].map(|side| match side {
            Side::Replay(source) => Traced::Here(source),
            Side::Trace(trace) => Traced::Saved(trace),
        });
        report(&Comparison::of_sides::<G, B>(sides, &assets, trace_bytes)?, &[], output)
    }
}

fn report(comparison: &Comparison, sources: &[&Source], output: Output) -> Outcome {
    let mut json = replayed_keys(comparison.diff.as_ref());
    let mut lines = comparison.diff.iter().flat_map(|diff| describe(diff, sources)).collect::<Vec<_>>();
    let first = comparison.traces.as_ref().and_then(|traces| traces.first.as_ref());
    if let Some(traces) = &comparison.traces {
        let (by, steps) = (if traces.is_saved { "saved traces" } else { "traces" }, &traces.steps);
        lines.push(match first {
            Some(first) if first.differences.is_empty() => {
                format!("by their {by}, {first}; a higher --trace-mb keeps more")
            }
            Some(first) => format!("by their {by}, {first}"),
            None => format!("their {by} are the same from step {} to step {}", steps.start, steps.end),
        });
        json["traced_steps"] = json!([steps.start, steps.end]);
    }
    for (key, value) in traces::json_keys(first).as_object().into_iter().flatten() {
        json[key] = value.clone();
    }
    output.print(&json, lines.join("\n"))?;
    Ok(Finding::from_agreement(!comparison.has_parting()))
}

fn replayed_keys(diff: Option<&Diff>) -> Value {
    let parting = diff.and_then(Diff::parting);
    json!({
        "step": parting.map(|parting| parting.step),
        "bodies": parting.map_or(Vec::new(), Parting::bodies),
        "differences": parting.map_or(&[][..], |parting| &parting.differences),
        "steps_compared": diff.map_or(0, |diff| diff.steps),
        "first_state_step": diff.and_then(|diff| diff.state.as_ref()).or(parting).map(|parting| parting.step),
        "first_entry_step": diff.and_then(|diff| diff.entries),
        "first_check_step": diff.and_then(|diff| diff.checks),
    })
}

fn describe(diff: &Diff, sources: &[&Source]) -> Vec<String> {
    let mut lines = Vec::from_iter(diff.entries.map(|step| format!("the entries first differ at step {step}")));
    for (what, parting) in [("the state", &diff.state), ("a body", &diff.bodies)] {
        let Some(Parting { step, differences, .. }) = parting else { continue };
        lines.push(format!("{what} first differs at step {step}:"));
        lines.extend(differences.iter().take(MOST_LISTED).map(|difference| format!("  {difference}")));
        let unlisted = differences.len().saturating_sub(MOST_LISTED);
        lines.extend((unlisted > 0).then(|| format!("  and {unlisted} more")));
    }
    if diff.parting().is_none() {
        lines.push(format!("the worlds are the same for {} steps, as this machine plays them", diff.steps));
        let longer = sources.iter().zip(["first", "second"]).find(|(source, _)| source.replay.steps() > diff.steps);
        lines.extend(longer.map(|(source, which)| format!("the {which} goes on to step {}", source.replay.steps())));
        let advice = format!("`{} verify` says which is wrong", program());
        lines.extend(diff.checks.map(|step| format!("their recorded checks differ from step {step}; {advice}")));
    }
    lines
}
