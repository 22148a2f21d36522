//! `lockstep demo`: one shared game with things going wrong, told as a story.

use std::path::PathBuf;
use std::time::Duration;

use lockstep3d::net::{LinkModel, PeerSettings, SessionEvent};
use lockstep3d::{BodyId, BodyKind, Game, PhysicsBackend, Step, Trace, replay};
use serde::Serialize;

use super::plan::{Fault, OUTAGE, Plan, Played, Report};
use crate::destination;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{GameTask, Games, Playable};
use crate::output::{Output, program};

const NAMES: [&str; 3] = ["Red", "Green", "Blue"];
const LATENCY_MS: u64 = 60;
const JITTER_MS: u64 = 40;
const LOSS_PERCENT: u32 = 3;
const SEED: u64 = 1;
const STEPS: Step = 1_200;
const NUDGE_STEP: Step = 837;
/// Which of the game's dynamic bodies is moved. At the tabletop it is a block of the tower's first floor.
const NUDGED_BODY: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// A scene file, or a game's name [default: the command's first game]
    game: Option<PathBuf>,
    /// Save its replay; as JSON if FILE ends in .json
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

#[derive(Serialize)]
struct Tour<'a> {
    #[serde(flatten)]
    session: &'a Report,
    met: bool,
    link: String,
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    let first_game = || games.ids().next().map(|id| id.name().into());
    let game = args.game.clone().or_else(first_game).ok_or(Failure::bad_input("give a scene file to play"))?;
    games.with_game(&game, SEED, GameTask::Demo(Demo { args, output }))
}

pub struct Demo<'a> {
    args: &'a Args,
    output: Output,
}

impl Demo<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self, game: Playable<G>) -> Outcome {
        if let Some(path) = &self.args.record {
            destination::require_file(path, game.files())?;
        }
        let link = LinkModel::new().latency(Duration::from_millis(LATENCY_MS)).jitter(Duration::from_millis(JITTER_MS));
        let plan = Plan {
            peers: 2,
            steps: STEPS,
            link: link.loss(f64::from(LOSS_PERCENT) / 100.0),
            seed: SEED,
            turn_steps: 3,
            settings: PeerSettings::new().tracing(Trace::DEFAULT_BYTES),
            faults: vec![
                (360, Fault::Join),
                (570, Fault::Drop),
                (NUDGE_STEP, Fault::Nudge(body_to_nudge::<G, B>(&game)?)),
            ],
            reports_times: false,
        };
        let played = plan.play::<G, B>(&game)?;
        let link = replay::to_link(&played.record()?).map_err(Failure::bad_input)?;
        let opened = replay::parse::<G>(&link).map_err(Failure::bad_input)?;
        let verdict = replay::verify::<G, B>(&opened, &game.assets).map_err(Failure::bad_input)?;
        if let Some(path) = &self.args.record {
            replay::save(path, &played.record()?).map_err(|error| Failure::of_replay(path, &error))?;
        }

        let (report, met) = (&played.report, verdict.is_met());
        let mut lines = vec![
            format!("Three bots play {}. Each runs its own physics, and only inputs travel.", game.name),
            format!(
                "The network is simulated: {LATENCY_MS} ms each way, up to {JITTER_MS} ms of jitter, {LOSS_PERCENT}% loss.\n"
            ),
        ];
        lines.extend(story(&played).iter().map(|(time, line)| format!("{:>6.1} s  {line}", time.as_secs_f64())));
        lines.push(String::new());
        lines.extend(report.peers.iter().zip(NAMES).map(|(peer, name)| {
            format!(
                "  {name:<6}  step {}  checksum {}  {} bytes a second",
                peer.step, peer.checksum, peer.bytes_per_second
            )
        }));
        let agreement = if report.agreed { "All three agree to the bit." } else { "They DO NOT agree." };
        lines.push(format!(
            "\n{agreement} Of {} inputs sent, {} were applied.",
            report.inputs_sent, report.inputs_landed
        ));
        let result = if met { format!("meets all {} checks", verdict.checks_met) } else { "FAILS a check".to_owned() };
        lines.push(format!(
            "The whole game is a link of {} characters. Played again from that, it {result}.",
            link.len()
        ));
        lines.push(format!(
            "\nNext: `{0} simulate --help` for other faults, or `{0} relay` for a real network.",
            program()
        ));
        self.output.print(&Tour { session: report, met, link }, lines.join("\n"))?;
        Ok(Finding::from_agreement(report.agreed && report.has_every_input() && met))
    }
}

/// The game's dynamic body of that rank once a player has joined, or its last if it has fewer.
fn body_to_nudge<G: Game, B: PhysicsBackend>(game: &Playable<G>) -> Result<BodyId, Failure> {
    let mut simulation = game.start::<B>()?;
    game.play_alone(&mut simulation, SEED, 1, |_| Ok(()))?;
    let world = simulation.world();
    let dynamic = world.poses().map(|(id, _)| id).filter(|id| world.body_kind(*id) == Some(BodyKind::Dynamic));
    let no_body = || Failure::bad_input(format!("the tour moves a dynamic body, and {} starts with none", game.name));
    dynamic.take(NUDGED_BODY).last().ok_or_else(no_body)
}

/// What happened, in the order of its virtual time.
fn story<G: Game, B: PhysicsBackend>(played: &Played<G, B>) -> Vec<(Duration, String)> {
    let faults = played.faults.iter().filter_map(|(time, fault)| match fault {
        Fault::Drop => {
            Some((*time, format!("{} loses its connection for {} s. Nobody waits for it.", NAMES[1], OUTAGE.as_secs())))
        }
        Fault::Nudge(body) => {
            Some((*time, format!("As a bug might, we move body {body} by 1 mm in {}'s world alone.", NAMES[1])))
        }
        Fault::Join | Fault::Restart => None,
    });
    let events = NAMES.into_iter().enumerate().flat_map(|(peer, name)| {
        played.session.events(peer).iter().filter_map(move |(time, event)| Some((*time, describe(name, event)?)))
    });
    let mut story: Vec<_> = faults.chain(events).collect();
    story.sort_by_key(|(time, _)| *time);
    story
}

fn describe(name: &str, event: &SessionEvent) -> Option<String> {
    Some(match event {
        SessionEvent::Seated(_) => format!("{name} joins."),
        SessionEvent::Restored { step, votes, .. } => {
            format!("{name} starts from a snapshot of step {step}, which {votes} players vouch for.")
        }
        SessionEvent::Resumed => format!("{name} is back in its seat, and catches up."),
        SessionEvent::Diverged(report) => {
            let (step, fields) = (report.step, report.differences.len());
            let traced = report.first.as_ref().and_then(|first| {
                let (step, field) = (first.step, first.differences.first()?);
                Some(format!("\n{:10}Its trace shows that this began at step {step}, with\n{:12}{field}", "", ""))
            });
            format!(
                "{name} fails the check of step {step}, where {fields} fields differ.{}",
                traced.unwrap_or_default()
            )
        }
        SessionEvent::Healed { step, .. } => format!("{name} has resynced, and plays on from step {step}."),
        _ => return None,
    })
}
