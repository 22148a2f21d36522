//! `lockstep authority`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use lockstep_relay::{Ticket, TicketKey, TicketRole};
use lockstep3d::net::transport::{AuthorityError, AuthorityServer};
use lockstep3d::net::{MatchResult, PeerSettings};
use lockstep3d::{Game, PhysicsBackend, replay};
use serde_json::json;

use crate::destination;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{GameTask, Games, Playable};
use crate::output::Output;
use crate::traces::TraceArgs;

/// A ticket that the command signs for itself is made anew for each connection.
const OWN_TICKET_LIFE: Duration = Duration::from_secs(3_600);

#[derive(clap::Args)]
pub struct Args {
    /// One room, as in ws://127.0.0.1:8787/rooms/final, or all that need an authority, as in .../match/PREFIX
    url: String,
    /// A scene file, or a game's name
    game: PathBuf,
    /// The folder for each match's result and replay
    #[arg(long, alias = "out", value_name = "DIR", default_value = "results")]
    results: PathBuf,
    /// A ticket with the role `authority`
    #[arg(long, value_name = "JWT", env = "LOCKSTEP_TICKET", hide_env_values = true)]
    ticket: Option<String>,
    /// The relay's secret, to sign its own tickets if it is given none
    #[arg(long, value_name = "TEXT", env = "LOCKSTEP_TICKET_SECRET", hide_env_values = true)]
    ticket_secret: Option<String>,
    /// The seed of every match [default: random for each]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Matches at one time, under a prefix
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = super::at_least_one())]
    max_matches: usize,
    /// Trust the authorities of this PEM file for wss, beside the system's
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
    #[command(flatten)]
    tracing: TraceArgs,
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    games.with_game(&args.game, 0, GameTask::Authority(Serve { args, output }))
}

pub struct Serve<'a> {
    args: &'a Args,
    output: Output,
}

impl Serve<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self, game: Playable<G>) -> Outcome {
        let Self { args, output } = self;
        let ticket = ticket_source(args)?;
        destination::require_folder(&args.results)?;
        game.start::<B>()?;
        let Playable { config, assets, .. } = game;
        super::start_logging();
        let (runtime, stop) = super::runtime(tokio::runtime::Builder::new_multi_thread())?;
        let stop = runtime.spawn(stop);

        let mut server =
            AuthorityServer::new(&args.url, ticket, |_, seed| config.clone().seed(args.seed.unwrap_or(seed)))
                .settings(args.tracing.apply(PeerSettings::new().assets(assets)))
                .max_matches(args.max_matches)
                .until(|| stop.is_finished());
        if let Some(path) = &args.trust {
            server = server.trust(&super::read_pem(path)?);
        }
        match server.run::<B, _>(|result| save(result, &args.results, output)) {
            Ok(()) => Ok(Finding::Fine),
            Err(AuthorityError::Refused(reason)) => Err(super::turned_away(&reason)),
            Err(error) => Err(Failure::bad_input(error)),
        }
    }
}

fn ticket_source(args: &Args) -> Result<Box<dyn Fn() -> String + Send + Sync + '_>, Failure> {
    match (&args.ticket, &args.ticket_secret) {
        (Some(ticket), _) => Ok(Box::new(|| ticket.clone())),
        (None, Some(secret)) => {
            let key = TicketKey::secret(secret).map_err(Failure::bad_input)?;
            Ok(Box::new(move || {
                let ticket = Ticket::new("*", "authority", SystemTime::now() + OWN_TICKET_LIFE);
                key.sign(&ticket.with_role(TicketRole::Authority)).expect("a secret can sign")
            }))
        }
        (None, None) => Err(Failure::bad_input(
            "an authority needs a ticket; give --ticket one with the role `authority`, or the relay's --ticket-secret",
        )),
    }
}

/// The result is written last, so whoever finds one finds its replay too.
fn save<G: Game>(result: &MatchResult<G>, folder: &Path, output: Output) -> Result<(), Failure> {
    let MatchResult { match_id, is_finished, steps, players, outcomes, .. } = result;
    let replay_name = result.record.as_ref().map(|_| format!("{match_id}.replay"));
    if let Some((mut record, name)) = result.record.clone().zip(replay_name.as_ref()) {
        record.metadata.insert("match_id".into(), match_id.clone());
        let path = folder.join(name);
        write_whole(&path, &replay::to_bytes(&record).map_err(|error| Failure::of_replay(&path, &error))?)?;
    }
    let outcomes =
        outcomes.iter().map(|(step, outcome)| Ok(json!({ "step": step, "outcome": serde_json::to_value(outcome)? })));
    let report = json!({
        "match_id": match_id,
        "game": G::ID,
        "finished": is_finished,
        "steps": steps,
        "players": players.iter().map(|(player, sub)| json!({ "player": player, "sub": sub })).collect::<Vec<_>>(),
        "outcomes": outcomes.collect::<Result<Vec<_>, serde_json::Error>>().map_err(Failure::bad_input)?,
        "replay": replay_name,
    });
    let path = folder.join(format!("{match_id}.json"));
    write_whole(&path, format!("{report:#}\n").as_bytes())?;
    let ending = if *is_finished { "finished" } else { "was left by its last player" };
    output.print(&report, format_args!("match {match_id} {ending} at step {steps}: {}", path.display()))
}

/// A reader sees all of the file or none, and it is on the disk before the room is told so.
fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    let write = || -> std::io::Result<()> {
        let mut file =
            tempfile::Builder::new().make_in(destination::folder_of(path), |path| std::fs::File::create_new(path))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|error| Failure::at(path, error))
}
