//! `lockstep simulate`: peers on a simulated network, on virtual time.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::value_parser;
use lockstep3d::limits::MAX_STEPS;
use lockstep3d::net::{LinkModel, SimulatedSession};
use lockstep3d::{BodyId, Game, PhysicsBackend, Step, replay};

use super::frames::{Frames, Most, Spread};
use super::plan::{Disagreement, Displaced, Fault, Plan, Played};
use crate::destination;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{GameTask, Games, Playable};
use crate::output::Output;
use crate::predicting::Predicting;
use crate::traces::{self, TraceArgs};

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, whose inputs the peers share out, or a game's name
    game: PathBuf,
    /// Peers that play from the start
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u16).range(1..=256))]
    peers: u16,
    /// Steps to play, in place of the game's own; it ends once the last inputs are applied
    #[arg(long, value_name = "N", value_parser = value_parser!(Step).range(..=MAX_STEPS))]
    steps: Option<Step>,
    /// The time from a peer to the sequencer, one way
    #[arg(long, value_name = "MS", default_value = "30", value_parser = milliseconds)]
    latency_ms: Duration,
    /// The most that is added to it, at random
    #[arg(long, value_name = "MS", default_value = "0", value_parser = milliseconds)]
    jitter_ms: Duration,
    /// The chance that a packet is lost, from 0 to 1
    #[arg(long, default_value_t = 0.0, value_parser = chance)]
    loss: f64,
    /// Race each peer's stream with datagrams
    #[arg(long)]
    datagrams: bool,
    /// The seed of the network, and of a game and its bots
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Steps in a turn
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u32).range(1..=255))]
    turn_steps: u32,
    /// Put the frames' cost in the JSON, which then differs from run to run; implied by --rollback-budget
    /// and --partial-rollback
    #[arg(long)]
    time_frames: bool,
    /// Save a replay; as JSON if FILE ends in .json
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Save each desync's report, the replay that led to it and any traces in this folder
    #[arg(long, value_name = "DIR")]
    reports: Option<PathBuf>,
    /// One more peer joins at this step
    #[arg(long, value_name = "STEP", help_heading = "Faults")]
    join_at: Vec<Step>,
    /// The second peer loses its connection for 2 s
    #[arg(long, value_name = "STEP", help_heading = "Faults")]
    drop_at: Vec<Step>,
    /// The sequencer is killed and started again
    #[arg(long, value_name = "STEP", help_heading = "Faults")]
    restart_at: Vec<Step>,
    /// That body moves by a millimetre on peer N alone
    #[arg(long, value_name = "STEP:BODY", help_heading = "Faults", value_parser = step_and_body)]
    corrupt_at: Vec<(Step, BodyId)>,
    #[command(flatten)]
    predicting: Predicting,
    #[command(flatten)]
    tracing: TraceArgs,
}

fn milliseconds(text: &str) -> Result<Duration, &'static str> {
    let ms = text.trim().parse().ok().filter(|ms| (0.0..=2_000.0).contains(ms));
    ms.map(|ms: f64| Duration::from_secs_f64(ms.abs() / 1e3)).ok_or("give from 0 to 2000 ms")
}

fn chance(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|chance| (0.0..=1.0).contains(chance))
        .ok_or("give from 0 to 1, such as 0.02 for 2%")
}

fn step_and_body(text: &str) -> Result<(Step, BodyId), &'static str> {
    let numbers = text.split_once(':').and_then(|(step, body)| step.trim().parse().ok().zip(body.trim().parse().ok()));
    numbers.map(|(step, body)| (step, BodyId::from_bits(body))).ok_or("give a step and a body's id, such as 200:7")
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    games.with_game(&args.game, args.seed, GameTask::Simulate(Simulate { args, output }))
}

pub struct Simulate<'a> {
    args: &'a Args,
    output: Output,
}

impl Simulate<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self, game: Playable<G>) -> Outcome {
        let plan = self.args.plan(self.args.steps.unwrap_or(game.steps))?;
        if let Some(folder) = &self.args.reports {
            destination::require_folder(folder)?;
        }
        if let Some(path) = &self.args.record {
            self.args.tracing.require_files(path, &Vec::from_iter(game.files()))?;
        }
        let played = plan.play::<G, B>(&game)?;
        if let Some(path) = &self.args.record {
            played.save_record(path)?;
        }
        if let Some(folder) = &self.args.reports {
            save_reports(&played.session, folder)?;
        }
        self.output.print(&played.report, describe(&played, self.args.predicting.predict))?;
        Ok(Finding::from_agreement(played.report.is_clean()))
    }
}

impl Args {
    fn plan(&self, steps: Step) -> Result<Plan, Failure> {
        let simple = [(&self.join_at, Fault::Join), (&self.drop_at, Fault::Drop), (&self.restart_at, Fault::Restart)];
        let mut faults: Vec<_> =
            simple.into_iter().flat_map(|(steps, fault)| steps.iter().map(move |step| (*step, fault))).collect();
        faults.extend(self.corrupt_at.iter().map(|(step, body)| (*step, Fault::Nudge(*body))));
        if let Some((step, _)) = faults.iter().find(|(step, _)| *step > steps) {
            return Err(Failure::bad_input(format!(
                "a fault at step {step} is past the game's {steps} steps; raise --steps"
            )));
        }
        if usize::from(self.peers) + self.join_at.len() < 2 && !(self.drop_at.is_empty() && self.corrupt_at.is_empty())
        {
            return Err(Failure::bad_input("--drop-at and --corrupt-at need a second peer"));
        }
        Ok(Plan {
            peers: self.peers.into(),
            steps,
            link: LinkModel::new()
                .latency(self.latency_ms)
                .jitter(self.jitter_ms)
                .loss(self.loss)
                .datagrams(self.datagrams),
            seed: self.seed,
            turn_steps: self.turn_steps,
            settings: self.tracing.apply(self.predicting.settings()),
            faults,
            reports_times: self.time_frames || self.predicting.limits_frame_cost(),
        })
    }
}

fn save_reports<G: Game, B: PhysicsBackend>(session: &SimulatedSession<G, B>, folder: &Path) -> Result<(), Failure> {
    for (peer, number) in session.peers().zip(1..) {
        let path = |step: Step, extension| folder.join(format!("peer-{number}-step-{step}.{extension}"));
        for report in peer.divergences() {
            let path = path(report.step, "json");
            fs::write(&path, report.to_json()).map_err(|error| Failure::at(&path, error))?;
        }
        if let Some((report, record)) = peer.divergences().last().zip(peer.diverged_record()) {
            let path = path(report.step, "replay");
            replay::save(&path, record).map_err(|error| Failure::of_replay(&path, &error))?;
        }
        if let Some(trace) = peer.trace().filter(|_| session.peers().any(|peer| !peer.divergences().is_empty())) {
            traces::save(&folder.join(format!("peer-{number}.trace")), trace)?;
        }
    }
    Ok(())
}

fn describe<G: Game, B: PhysicsBackend>(played: &Played<G, B>, predicts: bool) -> String {
    let report = &played.report;
    let mut text = String::from("peer      step  checksum          round trip  down B/s    up B/s  checks\n");
    let mut line = |line: String| writeln!(text, "{line}").expect("a string can grow");
    for (peer, number) in report.peers.iter().zip(1..) {
        line(format!(
            "{number:>4}  {:>8}  {}  {:>7.0} ms  {:>8}  {:>8}  {:>6}",
            peer.step,
            peer.checksum,
            peer.round_trip_ms,
            peer.bytes_per_second,
            peer.bytes_per_second_up,
            peer.checks_agreed,
        ));
    }
    line(format!("\ninputs: {} sent, {} applied", report.inputs_sent, report.inputs_landed));
    if !report.has_every_input() {
        line("INPUTS LOST: the record does not hold each input that was sent, once".to_owned());
    }
    if report.inputs_landed > 0 {
        line(report.lag_ms.to_string());
    }
    for (peer, number) in report.peers.iter().zip(1..) {
        if let Some(loss) = &peer.datagrams {
            line(format!("peer {number} played over {loss}"));
        }
    }
    if predicts {
        line(format!("prediction: {} rollbacks, {} steps run again", report.rollbacks, report.steps_run_again));
    }
    line(describe_frames(&played.frames, predicts));
    for (peer, number) in played.session.peers().zip(1..) {
        for divergence in peer.divergences() {
            line(format!("peer {number} was {divergence}"));
            line(match divergence.healed_at {
                Some(_) if divergence.vindicated => "  a replay of the record showed that it was right".to_owned(),
                Some(step) => format!("  resynced by step {step}"),
                None => format!("  not resynced; it is {}", peer.status()),
            });
        }
    }
    for Disagreement { peer, step } in &report.disagreements {
        line(format!("peer {peer} disagrees with another from step {step}, and each replays to its own result"));
    }
    for Displaced { peer, steps } in &report.displaced {
        line(format!("peer {peer}'s game of {steps} steps was displaced: the room went on without it"));
    }
    line(if report.agreed { "all peers agree at the end" } else { "the peers DO NOT agree at the end" }.to_owned());
    text
}

fn describe_frames(frames: &[Frames], predicts: bool) -> String {
    let columns = |Spread { mean, p99, worst }| format!("{mean:>15.3} {p99:>7.3} {worst:>7.3}");
    let mut text = String::from("\npeer  frame ms: mean     p99   worst");
    if predicts {
        text += "  corrections: mean     p99   worst  most: run again  lead  age  input delay";
    }
    for (frames, number) in frames.iter().zip(1..) {
        text += &format!("\n{number:>4} {}", columns(frames.costs_ms()));
        if predicts {
            let (corrections, Most { steps_run_again, lead, age, input_delay }) = (frames.corrections(), frames.most());
            text +=
                &format!("    {}  {steps_run_again:>15}  {lead:>4}  {age:>3}  {input_delay:>11}", columns(corrections));
        }
    }
    text + "\n"
}
