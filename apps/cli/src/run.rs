//! `lockstep run`: one game at full speed, and again on each frame timing that is asked for.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use lockstep3d::limits::MAX_STEPS;
use lockstep3d::{
    BodyState, Check, DefaultBackend, Entry, Game, NoticeKind, PlayerId, Record, Runner, Simulation, Step, WorldView,
    replay,
};
use serde::Serialize;

use crate::destination;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{self, BotSlot, GameTask, Playable};
use crate::output::Output;
use crate::progress::Progress;

const TURN_MS: u128 = 50;

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, or a sample's name
    game: PathBuf,
    /// Steps to take, in place of the game's own
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(Step).range(..=MAX_STEPS))]
    steps: Option<Step>,
    /// Check steps N, 2N and so on, and the last
    #[arg(long, value_name = "N", default_value_t = 60, value_parser = clap::value_parser!(Step).range(1..))]
    every: Step,
    /// Also print the final bodies
    #[arg(long)]
    bodies: bool,
    /// Save a replay; as JSON if FILE ends in .json
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Run a world for each of these frame lengths, on virtual time, and compare them
    #[arg(long, value_name = "MS,...", value_delimiter = ',', value_parser = frame_length)]
    frame_ms: Vec<Duration>,
    /// The seed of a sample and its bot
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Serialize)]
struct Report {
    steps: Step,
    checks: Vec<Check>,
    agreed: bool,
    seconds: f64,
    worlds: Vec<Timing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bodies: Option<Vec<BodyState>>,
}

/// How the world on one frame length went.
#[derive(Serialize)]
struct Timing {
    frame_ms: f64,
    frames: u64,
    first_failed_step: Option<Step>,
}

fn frame_length(text: &str) -> Result<Duration, &'static str> {
    let ms = text.trim().parse().ok().filter(|ms| (0.1..=3_600_000.0).contains(ms));
    ms.map(|ms: f64| Duration::from_secs_f64(ms / 1e3)).ok_or("a frame lasts from 0.1 to 3600000 ms")
}

pub fn run(args: &Args, output: Output) -> Outcome {
    games::with_game(&args.game, args.seed, Run { args, output })
}

struct Run<'a> {
    args: &'a Args,
    output: Output,
}

impl GameTask for Run<'_> {
    fn run<G: Game>(self, game: Playable<G>) -> Outcome {
        let args = self.args;
        if let Some(path) = &args.record {
            destination::require_file(path, game.files())?;
        }
        let steps = args.steps.unwrap_or(game.steps);
        let mut progress = Progress::new(steps * (1 + args.frame_ms.len() as u64));
        let (mut report, record) = self.play(&game, steps, &mut progress)?;
        for frame in &args.frame_ms {
            report.worlds.push(on_frames(start(&game)?, &record, *frame, &report.checks, &mut progress));
        }
        drop(progress);
        report.agreed = report.worlds.iter().all(|world| world.first_failed_step.is_none());
        if let Some(path) = &args.record {
            replay::save(path, &record).map_err(|error| Failure::of_replay(path, &error))?;
        }
        self.output.print(&report, &report)?;
        Ok(Finding::from_agreement(report.agreed))
    }
}

impl Run<'_> {
    fn play<G: Game>(
        &self,
        game: &Playable<G>,
        steps: Step,
        progress: &mut Progress,
    ) -> Result<(Report, Record<G>), Failure> {
        let mut simulation = start(game)?;
        let mut record = Record::of(&simulation);
        let mut bot = game.bot(BotSlot { index: 0, count: 1, seed: self.args.seed });
        let (mut entries, mut inputs) = (vec![Entry::join(PlayerId::FIRST, [])], Vec::new());
        let (mut notices, mut checks) = (Vec::new(), Vec::new());
        let started = Instant::now();
        for step in 0..steps {
            bot.act(PlayerId::FIRST, &simulation.view(), &mut inputs);
            entries.extend(inputs.drain(..).map(|input| Entry::input(PlayerId::FIRST, input)));
            record.append(&simulation.advance(&entries, &mut notices));
            entries.clear();
            for notice in notices.drain(..).filter(|_| game.is_scripted()) {
                if let NoticeKind::Refused(_, refusal) = notice.kind {
                    return Err(Failure::bad_input(format!("{}, an input of step {step}: {refusal}", game.name)));
                }
            }
            checks.extend((step + 1 < steps && (step + 1).is_multiple_of(self.args.every)).then(|| simulation.check()));
            progress.step();
        }
        checks.push(simulation.check());
        let seconds = started.elapsed().as_secs_f64();
        record.close(&simulation);
        let bodies = self.args.bodies.then(|| simulation.world().bodies().collect());
        Ok((Report { steps, checks, agreed: true, seconds, worlds: Vec::new(), bodies }, record))
    }
}

fn start<G: Game>(game: &Playable<G>) -> Result<Simulation<G, DefaultBackend>, Failure> {
    Simulation::start(&game.config, &game.assets)
        .map_err(|refusal| Failure::bad_input(format!("{}, {refusal}", game.name)))
}

/// Plays the record's entries behind a frontier that moves a turn at a time, as in a session.
fn on_frames<G: Game>(
    simulation: Simulation<G, DefaultBackend>,
    record: &Record<G>,
    frame: Duration,
    expected: &[Check],
    progress: &mut Progress,
) -> Timing {
    let mut runner = Runner::new(simulation, record.entries.iter().cloned().collect());
    let mut timing = Timing { frame_ms: frame.as_nanos() as f64 / 1e6, frames: 0, first_failed_step: None };
    let (mut now, mut expected) = (Duration::ZERO, expected.iter().peekable());
    while runner.simulation().step() < record.steps {
        (now, timing.frames) = (now + frame, timing.frames + 1);
        let closed_ms = now.as_millis() / TURN_MS * TURN_MS;
        let frontier = (closed_ms * u128::from(record.config.rate.get()) / 1_000).min(record.steps.into());
        runner.timeline_mut().advance_frontier(frontier as Step);
        runner.frame(frame, |stepped| {
            let check = expected.next_if(|check| check.step == stepped.simulation.step());
            if let Some(failed) = check.filter(|check| **check != stepped.simulation.check()) {
                timing.first_failed_step.get_or_insert(failed.step);
            }
            progress.step();
        });
    }
    timing
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{:>8}  checksum", "step")?;
        for check in &self.checks {
            writeln!(f, "{:>8}  {}", check.step, check.checksum)?;
        }
        for BodyState { id, position, rotation, velocity, spin, asleep, .. } in self.bodies.iter().flatten() {
            let [position, velocity, spin] = [position, velocity, spin].map(|vector| vector.to_array());
            let (rotation, asleep) = (rotation.to_array(), if *asleep { ", asleep" } else { "" });
            writeln!(
                f,
                "body {id}: at {position:.3?}, rotation {rotation:.3?}, velocity {velocity:.3?}, spin {spin:.3?}{asleep}"
            )?;
        }
        writeln!(f, "{} steps in {:.3} s", self.steps, self.seconds)?;
        for Timing { frame_ms, frames, first_failed_step } in &self.worlds {
            let verdict =
                first_failed_step.map_or("agrees at every check".into(), |step| format!("DESYNC by step {step}"));
            writeln!(f, "{frame_ms} ms frames ({frames} of them): {verdict}")?;
        }
        Ok(())
    }
}
