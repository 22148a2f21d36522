//! `lockstep verify`.

use std::ffi::OsString;
use std::fmt::Write;

use lockstep3d::replay::{Replay, Verdict};
use lockstep3d::{Assets, Game, PhysicsBackend};
use serde_json::json;

use super::count;
use super::source::{self, Source};
use crate::budget::BudgetArgs;
use crate::failure::{Finding, Outcome};
use crate::games::{Games, RulesTask};
use crate::levels::LevelArgs;
use crate::output::{Output, on_one_line};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = source::HELP)]
    replay: OsString,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    budget: BudgetArgs,
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    args.budget.guard_one(&args.replay, |input| {
        let source = Source::parse(input)?;
        let assets = args.levels.assets(games, source.replay.game())?;
        source.with_rules(games, RulesTask::Verify(Verify { source: &source, assets, output }))
    })
}

pub struct Verify<'a> {
    source: &'a Source,
    assets: Assets,
    output: Output,
}

impl Verify<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self) -> Outcome {
        let mut playback = self.source.playback::<G, B>(&self.assets)?;
        self.source.seek(&mut playback, self.source.replay.steps())?;
        report(&self.source.replay, playback.verdict(), self.output)
    }
}

fn report(replay: &Replay, verdict: &Verdict, output: Output) -> Outcome {
    let (checks, outcomes) = (replay.checks().len(), replay.outcome_count());
    let unchecked = verdict.unchecked_steps;
    let json = json!({
        "met": verdict.is_met(),
        "first_failed_step": verdict.first_failed_step(),
        "steps": replay.steps(),
        "checks_met": verdict.checks_met,
        "outcomes_met": verdict.outcomes_met,
        "failed_check": verdict.failed_check.map(|failed| {
            json!({"step": failed.recorded.step, "recorded": failed.recorded, "replayed": failed.replayed})
        }),
        "failed_outcome": verdict.failed_outcome.as_ref().map(|failed| {
            json!({"step": failed.step, "recorded": failed.recorded, "replayed": failed.replayed})
        }),
        "refused": verdict.refused,
        "unchecked_steps": unchecked,
    });

    let mut text = verdict.first_failed_step().map_or(String::new(), |step| format!("DESYNC by step {step}\n"));
    text.extend(verdict.failed_check.map(|failed| format!("{failed}\n")));
    text.extend(verdict.failed_outcome.as_ref().map(|failed| format!("{failed}\n")));
    let _ = writeln!(
        text,
        "met {} of {} and {} of {}, in {} steps",
        verdict.checks_met,
        count(checks, "check"),
        verdict.outcomes_met,
        count(outcomes, "outcome"),
        replay.steps()
    );
    if let Some((step, cause)) = &verdict.first_refusal {
        let _ =
            writeln!(text, "entries refused: {}, the first at step {step}: {}", verdict.refused, on_one_line(cause));
    }
    if let Some((step, cause)) = &verdict.first_rules_error {
        let _ = writeln!(text, "the rules first failed at step {step}: {}", on_one_line(cause));
    }
    text.extend((unchecked > 0).then(|| format!("no check covers the last {}", count(unchecked as usize, "step"))));
    output.print(&json, text)?;
    Ok(Finding::from_agreement(verdict.is_met()))
}
