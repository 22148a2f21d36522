//! `lockstep ghost`.

use std::ffi::OsString;
use std::path::PathBuf;

use lockstep3d::replay::GhostRecorder;
use lockstep3d::{Assets, BodyId, Game, PhysicsBackend, Step};
use serde_json::json;

use super::source::{self, Source};
use crate::budget::BudgetArgs;
use crate::destination;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{Games, RulesTask};
use crate::levels::LevelArgs;
use crate::output::Output;
use crate::progress::Progress;

#[derive(clap::Args)]
pub struct Args {
    #[arg(help = source::HELP)]
    replay: OsString,
    /// The file to write
    out: PathBuf,
    /// The bodies to follow; `view` shows their ids
    #[arg(long, value_name = "ID,...", value_delimiter = ',', required = true)]
    bodies: Vec<u64>,
    /// Its first step
    #[arg(long, value_name = "STEP", default_value_t = 0)]
    from: Step,
    /// Its last step [default: the replay's]
    #[arg(long, value_name = "STEP")]
    to: Option<Step>,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    budget: BudgetArgs,
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    args.budget.guard_one(&args.replay, |input| {
        let source = Source::parse(input)?;
        destination::require_file(&args.out, [source.name.as_path()])?;
        let assets = args.levels.assets(games, source.replay.game())?;
        source.with_rules(games, RulesTask::Ghost(Cut { args, source: &source, assets, output }))
    })
}

pub struct Cut<'a> {
    args: &'a Args,
    source: &'a Source,
    assets: Assets,
    output: Output,
}

impl Cut<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self) -> Outcome {
        let Self { args, source, assets, output } = self;
        let (from, to, last) = (args.from, args.to.unwrap_or(source.replay.steps()), source.replay.steps());
        if from > to || to > last {
            return Err(Failure::bad_input(format!(
                "--from and --to must be in order, and the replay ends at step {last}"
            )));
        }
        let mut playback = source.playback::<G, B>(&assets)?;
        source.seek(&mut playback, from)?;

        let mut unseen: Vec<_> = args.bodies.iter().copied().map(BodyId::from_bits).collect();
        let (mut recorder, mut progress) = (GhostRecorder::new(unseen.clone()), Progress::over(from..to));
        for step in from..=to {
            playback.advance(step - playback.step());
            recorder.sample(playback.simulation());
            unseen.retain(|body| playback.simulation().world().body(*body).is_none());
            progress.step();
        }
        drop(progress);
        if let Some(body) = unseen.first() {
            return Err(Failure::bad_input(format!("there is no body {body} from step {from} to step {to}")));
        }

        let ghost = recorder.finish();
        let bytes = ghost.to_bytes().map_err(|error| Failure::at(&args.out, error))?;
        std::fs::write(&args.out, &bytes).map_err(|error| Failure::at(&args.out, error))?;
        let (path, bytes, seconds) = (args.out.display().to_string(), bytes.len(), ghost.duration().as_secs_f64());
        let text = format!("wrote a ghost of {seconds:.1} s, in {bytes} bytes, to {path}");
        output.print(&json!({ "path": path, "bytes": bytes, "seconds": seconds }), text)?;
        Ok(Finding::Fine)
    }
}
