//! `lockstep run`: one game at full speed, and again on each frame timing that is asked for.

use std::fmt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use lockstep3d::limits::MAX_STEPS;
use lockstep3d::{
    BodyState, Check, FirstDifference, Game, Notice, NoticeKind, PhysicsBackend, Record, Runner, Simulation, Step,
};
use serde::Serialize;

use crate::events::Described;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{GameTask, Games, Playable};
use crate::output::Output;
use crate::progress::Progress;
use crate::traces::{self, TraceArgs};

const TURN_MS: u128 = 50;

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, or a game's name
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
    /// Also print events, outcomes and refusals
    #[arg(long)]
    events: bool,
    /// Save a replay; as JSON if FILE ends in .json
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Run a world for each of these frame lengths, on virtual time, and compare them
    #[arg(long, value_name = "MS,...", value_delimiter = ',', value_parser = frame_length)]
    frame_ms: Vec<Duration>,
    /// The seed of a game and its bot
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    tracing: TraceArgs,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<Vec<Described>>,
}

/// How the world on one frame length went.
#[derive(Serialize)]
struct Timing {
    frame_ms: f64,
    frames: u64,
    first_failed_step: Option<Step>,
    #[serde(flatten)]
    first: Option<FirstDifference>,
}

fn frame_length(text: &str) -> Result<Duration, &'static str> {
    let ms = text.trim().parse().ok().filter(|ms| (0.1..=3_600_000.0).contains(ms));
    ms.map(|ms: f64| Duration::from_secs_f64(ms / 1e3)).ok_or("a frame lasts from 0.1 to 3600000 ms")
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    games.with_game(&args.game, args.seed, GameTask::Run(Run { args, output }))
}

pub struct Run<'a> {
    args: &'a Args,
    output: Output,
}

impl Run<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self, game: Playable<G>) -> Outcome {
        let Self { args, output } = self;
        if let Some(path) = &args.record {
            args.tracing.require_files(path, &Vec::from_iter(game.files()))?;
        }
        let steps = args.steps.unwrap_or(game.steps);
        let mut progress = Progress::new(steps * (1 + args.frame_ms.len() as u64));
        let mut simulation = self.start::<G, B>(&game)?;
        let (mut report, record, mistake) = self.play(&game, &mut simulation, steps, &mut progress)?;
        for frame in &args.frame_ms {
            let (mut timing, other) =
                on_frames(self.start::<G, B>(&game)?, &record, *frame, &report.checks, &mut progress);
            timing.first = simulation
                .trace()
                .zip(other.simulation().trace())
                .and_then(|(ours, theirs)| ours.first_difference(theirs));
            report.worlds.push(timing);
        }
        drop(progress);
        report.agreed = report.worlds.iter().all(|world| world.first_failed_step.is_none() && world.first.is_none());
        if let Some(path) = args.record.as_ref().filter(|_| mistake.is_none()) {
            traces::save_with_trace(path, record, simulation.trace())?;
        }
        output.print(&report, &report)?;
        mistake.map_or(Ok(Finding::from_agreement(report.agreed)), Err)
    }

    fn start<G: Game, B: PhysicsBackend>(&self, game: &Playable<G>) -> Result<Simulation<G, B>, Failure> {
        let mut simulation = game.start()?;
        simulation.set_tracing(self.args.tracing.max_bytes());
        Ok(simulation)
    }

    /// A scene's refused input is a mistake in its file, which ends the run. With `--events` it is given at the end instead.
    fn play<G: Game, B: PhysicsBackend>(
        &self,
        game: &Playable<G>,
        simulation: &mut Simulation<G, B>,
        steps: Step,
        progress: &mut Progress,
    ) -> Result<(Report, Record<G>, Option<Failure>), Failure> {
        let (mut checks, mut events, mut mistake) = (Vec::new(), self.args.events.then(Vec::new), None);
        let started = Instant::now();
        let record = game.play_alone(simulation, self.args.seed, steps, |stepped| {
            if game.is_scripted() && mistake.is_none() {
                mistake = stepped.notices.iter().find_map(|notice| as_mistake(notice, &game.name));
            }
            match &mut events {
                Some(events) => events.extend(stepped.notices.iter().map(Described::new)),
                None => mistake.take().map_or(Ok(()), Err)?,
            }
            let step = stepped.simulation.step();
            checks.extend((step < steps && step.is_multiple_of(self.args.every)).then(|| stepped.simulation.check()));
            progress.step();
            Ok(())
        })?;
        checks.push(simulation.check());
        let seconds = started.elapsed().as_secs_f64();
        let bodies = self.args.bodies.then(|| simulation.world().bodies().collect());
        Ok((Report { steps, checks, agreed: true, seconds, worlds: Vec::new(), bodies, events }, record, mistake))
    }
}

fn as_mistake<G: Game>(notice: &Notice<G>, scene: &str) -> Option<Failure> {
    let NoticeKind::Refused(_, refusal) = &notice.kind else { return None };
    Some(Failure::bad_input(format!("{scene}, an input of step {}: {refusal}", notice.step)))
}

/// Plays the record's entries behind a frontier that moves a turn at a time, as in a session.
fn on_frames<G: Game, B: PhysicsBackend>(
    simulation: Simulation<G, B>,
    record: &Record<G>,
    frame: Duration,
    expected: &[Check],
    progress: &mut Progress,
) -> (Timing, Runner<G, B>) {
    let mut runner = Runner::new(simulation, record.entries.iter().cloned().collect());
    let mut timing =
        Timing { frame_ms: frame.as_nanos() as f64 / 1e6, frames: 0, first_failed_step: None, first: None };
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
    (timing, runner)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for event in self.events.iter().flatten() {
            writeln!(f, "{event}")?;
        }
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
        for Timing { frame_ms, frames, first_failed_step, first } in &self.worlds {
            let verdict =
                first_failed_step.map_or("agrees at every check".into(), |step| format!("DESYNC by step {step}"));
            writeln!(f, "{frame_ms} ms frames ({frames} of them): {verdict}")?;
            first.iter().try_for_each(|first| writeln!(f, "{first}"))?;
        }
        Ok(())
    }
}
