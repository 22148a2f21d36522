//! `lockstep demo`: one shared game with things going wrong, told as a story.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lockstep3d::net::{LinkModel, PeerSettings, SessionEvent};
use lockstep3d::{Assets, BodyId, DefaultBackend, Game, Step, replay};
use serde::Serialize;

use super::plan::{Fault, OUTAGE, Plan, Played, Report};
use crate::destination;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{self, GameTask, Playable};
use crate::output::Output;

const NAMES: [&str; 3] = ["Red", "Green", "Blue"];
const LATENCY_MS: u64 = 60;
const JITTER_MS: u64 = 40;
const LOSS_PERCENT: u32 = 3;
const SEED: u64 = 1;
const STEPS: Step = 1_200;
/// A block of the tower's first floor, moved just before a check, so that it has disturbed little else.
const NUDGE: (Step, Fault) = (837, Fault::Nudge(BodyId::new(3)));

#[derive(clap::Args)]
pub struct Args {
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

pub fn run(args: &Args, output: Output) -> Outcome {
    games::with_game(Path::new("tabletop"), SEED, Demo { args, output })
}

struct Demo<'a> {
    args: &'a Args,
    output: Output,
}

impl GameTask for Demo<'_> {
    fn run<G: Game>(self, game: Playable<G>) -> Outcome {
        if let Some(path) = &self.args.record {
            destination::require_file(path, None)?;
        }
        let link = LinkModel::new().latency(Duration::from_millis(LATENCY_MS)).jitter(Duration::from_millis(JITTER_MS));
        let plan = Plan {
            peers: 2,
            steps: STEPS,
            link: link.loss(f64::from(LOSS_PERCENT) / 100.0),
            seed: SEED,
            turn_steps: 3,
            settings: PeerSettings::new(),
            faults: vec![(360, Fault::Join), (570, Fault::Drop), NUDGE],
            reports_times: false,
        };
        let played = plan.play(&game)?;
        let link = replay::to_link(&played.record()?).map_err(Failure::bad_input)?;
        let opened = replay::parse::<G>(&link).map_err(Failure::bad_input)?;
        let verdict = replay::verify::<G, DefaultBackend>(&opened, &Assets::new()).map_err(Failure::bad_input)?;
        if let Some(path) = &self.args.record {
            played.save_record(path)?;
        }

        let (report, met) = (&played.report, verdict.is_met());
        let mut lines = vec![
            "Three bots throw balls at one tower. Each runs its own physics, and only inputs travel.".to_owned(),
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
        lines.push(
            "\nNext: `lockstep simulate --help` for other faults, or `lockstep relay` for a real network.".to_owned(),
        );
        self.output.print(&Tour { session: report, met, link }, lines.join("\n"))?;
        Ok(Finding::from_agreement(report.agreed && report.has_every_input() && met))
    }
}

/// What happened, in the order of its virtual time.
fn story<G: Game>(played: &Played<G>) -> Vec<(Duration, String)> {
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
            let first =
                report.differences.first().map(|first| format!(", first\n{:10}  {first}", "")).unwrap_or_default();
            format!(
                "{name} fails the check of step {}. Its report names {} fields{first}",
                report.step,
                report.differences.len()
            )
        }
        SessionEvent::Healed { step, .. } => format!("{name} has resynced, and plays on from step {step}."),
        _ => return None,
    })
}
