//! `lockstep inspect`.

use std::ffi::OsString;
use std::fmt::Write;

use lockstep3d::replay::limits::KEYFRAME_BUDGET;
use lockstep3d::replay::{Form, Replay};
use lockstep3d::{Assets, Check, Game, PhysicsBackend, Step};
use serde_json::{Value, json};

use super::count;
use super::source::{self, Source};
use crate::budget::BudgetArgs;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{Games, RulesTask};
use crate::input::Input;
use crate::levels::LevelArgs;
use crate::output::{Output, on_one_line};

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = source::HELP)]
    replay: OsString,
    /// Seek to these steps, in this order, and print the checksum of each
    #[arg(long, value_name = "STEP,...", value_delimiter = ',')]
    at: Vec<Step>,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    budget: BudgetArgs,
}

/// What takes the game to find out.
#[derive(Default)]
struct Findings {
    checks: Vec<Check>,
    outcomes: Option<Vec<(Step, Value)>>,
    /// Why this build cannot play it.
    obstacle: Option<String>,
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    args.budget.guard_one(&args.replay, |input| inspect(input, args, games, output))
}

fn inspect(input: Input, args: &Args, games: &Games, output: Output) -> Outcome {
    let (source, mut findings) = (Source::parse(input)?, Findings::default());
    let assets = args.levels.assets(games, source.replay.game())?;
    let look = Look { source: &source, assets, at: &args.at, findings: &mut findings };
    match source.with_rules(games, RulesTask::Inspect(look)) {
        Err(Failure::Incompatible(obstacle)) if args.at.is_empty() => findings.obstacle = Some(obstacle),
        outcome => drop(outcome?),
    }
    output.print(&as_json(&source.replay, &findings), as_text(&source.replay, &findings))?;
    Ok(Finding::Fine)
}

pub struct Look<'a> {
    source: &'a Source,
    assets: Assets,
    at: &'a [Step],
    findings: &'a mut Findings,
}

impl Look<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self) -> Outcome {
        let Self { source, assets, at, findings } = self;
        let record = source.record::<G>()?;
        findings.outcomes = Some(
            record
                .outcomes
                .iter()
                .map(|(step, outcome)| (*step, serde_json::to_value(outcome).unwrap_or_default()))
                .collect(),
        );
        B::require_identity(&record.identity).map_err(|error| source.failure(error.into()))?;
        if let Some(step) = at.iter().find(|step| **step > record.steps) {
            return Err(Failure::bad_input(format!("--at {step}: the replay ends at step {}", record.steps)));
        }
        if !at.is_empty() {
            let mut playback = source.playback::<G, B>(&assets)?;
            if !at.is_sorted() {
                playback.set_keyframe_budget(KEYFRAME_BUDGET);
            }
            for step in at {
                source.seek(&mut playback, *step)?;
                findings.checks.push(playback.simulation().check());
            }
        }
        Ok(Finding::Fine)
    }
}

fn form(replay: &Replay) -> &'static str {
    if replay.form() == Form::Json { "json" } else { "binary" }
}

fn as_json(replay: &Replay, findings: &Findings) -> Value {
    let player =
        |(step, player, payload)| json!({"step": step, "player": player, "payload": String::from_utf8_lossy(payload)});
    let change = |(step, player, presence)| json!({"step": step, "player": player, "presence": presence});
    let outcome = |(step, outcome): &(Step, Value)| json!({"step": step, "outcome": outcome});
    json!({
        "form": form(replay),
        "version": replay.format_version(),
        "game": replay.game(),
        "backend": replay.identity(),
        "compatible": findings.obstacle.is_none(),
        "obstacle": findings.obstacle,
        "rate": replay.rate(),
        "seed": replay.seed(),
        "steps": replay.steps(),
        "assets": replay.assets(),
        "metadata": replay.metadata(),
        "joins": replay.joins().map(player).collect::<Vec<_>>(),
        "presence": replay.presence_changes().map(change).collect::<Vec<_>>(),
        "input_count": replay.input_count(),
        "check_count": replay.checks().len(),
        "outcome_count": replay.outcome_count(),
        "outcomes": findings.outcomes.as_ref().map(|outcomes| outcomes.iter().map(outcome).collect::<Vec<_>>()),
        "checks": findings.checks,
    })
}

fn as_text(replay: &Replay, findings: &Findings) -> String {
    const MOST_LISTED: usize = 24;
    let (identity, seconds) = (replay.identity(), replay.steps() as f64 / f64::from(replay.rate().get()));
    let mut counts = vec![
        count(replay.joins().count(), "player"),
        count(replay.input_count(), "input"),
        count(replay.checks().len(), "check"),
        count(replay.outcome_count(), "outcome"),
    ];
    let changes = replay.presence_changes().count();
    if changes > 0 {
        counts.push(count(changes, "presence change"));
    }
    let mut rows = vec![
        ("game", format!("{}, seed {}", replay.game(), replay.seed())),
        ("build", format!("{identity}, edition {}, canary {}", identity.revision, identity.canary)),
        ("form", format!("{}, version {}", form(replay), replay.format_version())),
        ("length", format!("{} steps: {seconds:.1} s at {} a second", replay.steps(), replay.rate())),
        ("holds", counts.join(", ")),
    ];
    rows.extend(replay.assets().iter().map(|asset| ("asset", asset.to_string())));
    rows.extend(replay.metadata().iter().map(|(key, value)| ("metadata", format!("{key:?}: {value:?}"))));
    let outcomes = findings.outcomes.as_deref().unwrap_or_default();
    rows.extend(
        outcomes.iter().take(MOST_LISTED).map(|(step, outcome)| ("outcome", format!("step {step}: {outcome}"))),
    );
    if outcomes.len() > MOST_LISTED {
        rows.push(("", format!("and {} more, which --json lists", outcomes.len() - MOST_LISTED)));
    }
    rows.extend(findings.obstacle.iter().map(|obstacle| ("note", obstacle.clone())));
    rows.extend(findings.checks.iter().map(|check| ("checksum", format!("{} at step {}", check.checksum, check.step))));
    rows.into_iter().fold(String::new(), |mut text, (label, value)| {
        let _ = writeln!(text, "{label:<9} {}", on_one_line(value));
        text
    })
}
