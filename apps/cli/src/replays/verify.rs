//! `lockstep verify`.

use std::ffi::OsString;
use std::fmt::Write;

use lockstep3d::replay::{Replay, Verdict};
use lockstep3d::{Assets, Game};
use serde_json::json;

use super::count;
use super::source::{self, Source};
use crate::failure::{Finding, Outcome};
use crate::games::RulesTask;
use crate::levels::LevelArgs;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = source::HELP)]
    replay: OsString,
    #[command(flatten)]
    levels: LevelArgs,
}

pub fn run(args: &Args, output: Output) -> Outcome {
    let source = Source::open(&args.replay)?;
    source.with_rules(Verify { source: &source, assets: args.levels.assets(source.replay.game())?, output })
}

struct Verify<'a> {
    source: &'a Source,
    assets: Assets,
    output: Output,
}

impl RulesTask for Verify<'_> {
    fn run<G: Game>(self) -> Outcome {
        let mut playback = self.source.playback::<G>(&self.assets)?;
        playback.set_keyframe_budget(0);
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
    let printable = |cause: &lockstep3d::Refusal| cause.to_string().replace(char::is_control, "\u{fffd}");
    if let Some((step, cause)) = &verdict.first_refusal {
        let _ = writeln!(text, "entries refused: {}, the first at step {step}: {}", verdict.refused, printable(cause));
    }
    if let Some((step, cause)) = &verdict.first_rules_error {
        let _ = writeln!(text, "the rules first failed at step {step}: {}", printable(cause));
    }
    text.extend((unchecked > 0).then(|| format!("no check covers the last {}", count(unchecked as usize, "step"))));
    output.print(&json, text)?;
    Ok(Finding::from_agreement(verdict.is_met()))
}
