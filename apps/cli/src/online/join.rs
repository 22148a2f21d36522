//! `lockstep join`: a real peer with no window.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lockstep3d::net::transport::{Session, TransportError, WebSocket, secret};
use lockstep3d::net::{JoinBy, Peer, PeerSettings, Reason, RecordError, Role, SessionEvent, Status};
use lockstep3d::{Bot, Check, DefaultBackend, Game, PlayerId, Step, replay};
use serde::Serialize;

use super::seconds;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{self, BotSlot, GameTask, Playable};
use crate::output::Output;

const FRAME: Duration = Duration::from_millis(8);
const MAX_PEM_BYTES: u64 = 4 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// The room, as in ws://127.0.0.1:8787/rooms/lobby
    url: String,
    /// A scene file, or a sample's name
    game: PathBuf,
    /// Play for this long once it has joined [default: until Ctrl-C]
    #[arg(long, value_name = "N", value_parser = seconds)]
    seconds: Option<Duration>,
    /// The seed of the bot, and of the game if this peer founds the room [default: random]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Save a replay of the whole game; as JSON if FILE ends in .json
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// The room's password
    #[arg(long, value_name = "TEXT", env = "LOCKSTEP_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// Watch, and take no seat
    #[arg(long)]
    spectate: bool,
    /// Play with prediction
    #[arg(long)]
    predict: bool,
    /// Start from a snapshot even if only one player vouches for it
    #[arg(long)]
    trust_snapshots: bool,
    /// Trust the authorities of this PEM file for wss, beside the system's
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
    /// Give up after this many seconds with no progress [default: 30 in play, and 10 before and after]
    #[arg(long, value_name = "N", value_parser = seconds)]
    timeout: Option<Duration>,
}

#[derive(Serialize)]
struct Report {
    player: Option<PlayerId>,
    seed: u64,
    steps: Step,
    checks: Vec<Check>,
    agreed: bool,
    inputs_sent: u64,
    inputs_landed: u64,
    snapshots_restored: u64,
    round_trip_ms: f64,
}

pub fn run(args: &Args, output: Output) -> Outcome {
    let mut socket = WebSocket::new(&args.url).map_err(Failure::bad_input)?;
    if let Some(path) = &args.trust {
        let (failed, mut pem) = (|error: &dyn fmt::Display| about(path, error), Vec::new());
        let read = std::fs::File::open(path).and_then(|file| file.take(MAX_PEM_BYTES).read_to_end(&mut pem));
        read.map_err(|error| failed(&error))?;
        socket = socket.trust(&pem).map_err(|error| failed(&error))?;
    }
    // Small enough to type again, and for any reader of JSON.
    let seed = args.seed.unwrap_or_else(|| secret()[..4].iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte)));
    games::with_game(&args.game, seed, Join { args, output, socket, seed })
}

fn about(path: &Path, error: &dyn fmt::Display) -> Failure {
    Failure::bad_input(format!("{}: {error}", path.display()))
}

struct Join<'a> {
    args: &'a Args,
    output: Output,
    socket: WebSocket,
    seed: u64,
}

type Online<G> = Session<G, DefaultBackend, WebSocket>;

impl GameTask for Join<'_> {
    fn run<G: Game>(self, game: Playable<G>) -> Outcome {
        let Self { args, output, socket, seed } = self;
        if let Some(path) = &args.record {
            crate::destination::require_file(path, game.file.as_deref())?;
        }
        let settings = PeerSettings::new()
            .role(if args.spectate { Role::Spectator } else { Role::Player })
            .password(args.password.as_deref().unwrap_or_default())
            .join_by(if args.trust_snapshots { JoinBy::AnySnapshot } else { JoinBy::Snapshot })
            .prediction(args.predict);
        let peer = Peer::new(&game.config, settings, secret());
        let peer = peer.map_err(|refusal| Failure::bad_input(format!("{}, {refusal}", game.name)))?;
        let (mut session, mut visit) = (Session::new(peer, socket), Visit::new(args));

        let played = visit.play(&mut session, &mut *game.bot(BotSlot { index: 0, count: 1, seed }));
        let player = session.player();
        session.close();
        // What was played is kept, however the visit ended.
        let path = args.record.as_deref().filter(|_| visit.joined_at.is_some());
        let saved = path.map_or(Ok(()), |path| save(&session, path));
        played?;

        let stats = session.stats();
        let report = Report {
            player,
            seed,
            steps: session.simulation().step(),
            checks: visit.checks.into_values().collect(),
            agreed: stats.checks_failed == 0 && session.divergences().is_empty(),
            inputs_sent: stats.inputs_sent,
            inputs_landed: stats.inputs_landed,
            snapshots_restored: visit.snapshots_restored,
            round_trip_ms: stats.round_trip.as_secs_f64() * 1e3,
        };
        output.print(&report, &report)?;
        saved.map(|()| Finding::from_agreement(report.agreed))
    }
}

fn save<G: Game>(session: &Online<G>, path: &Path) -> Result<(), Failure> {
    let record = session.closed_record().map_err(|error| about(path, &error))?;
    replay::save(path, &record).map_err(|error| Failure::of_replay(path, &error))
}

/// One stay in a room.
struct Visit<'a> {
    args: &'a Args,
    joined_at: Option<Instant>,
    /// The peer itself keeps only the last thirty.
    checks: BTreeMap<Step, Check>,
    snapshots_restored: u64,
    transport_error: Option<TransportError>,
}

impl<'a> Visit<'a> {
    fn new(args: &'a Args) -> Self {
        Self { args, joined_at: None, checks: BTreeMap::new(), snapshots_restored: 0, transport_error: None }
    }

    fn play<G: Game>(&mut self, session: &mut Online<G>, bot: &mut dyn Bot<G>) -> Result<(), Failure> {
        let (runtime, stop) = super::runtime(tokio::runtime::Builder::new_current_thread())?;
        let (stop, start) = (runtime.spawn(stop), Instant::now());
        let (mut progress, mut progress_at) = (None, start);
        loop {
            session.frame_at(start.elapsed());
            self.observe(session);
            match session.status() {
                Status::Closed(Reason::OutOfStep) => return Ok(()),
                Status::Closed(reason) => return Err(turned_away(reason)),
                _ if stop.is_finished() && self.joined_at.is_none() => return Err(self.giving_up(session.status())),
                _ => {}
            }
            let is_time_up = self.joined_at.zip(self.args.seconds).is_some_and(|(at, limit)| at.elapsed() >= limit);
            let is_leaving = is_time_up || stop.is_finished();
            let awaits_history = self.args.record.is_some() && session.record().err() == Some(RecordError::Incomplete);
            if !is_leaving {
                session.consult(bot);
                session.flush();
            } else if !session.has_inputs_on_their_way() && !awaits_history {
                return Ok(());
            }

            // Once it is leaving, the steps go on whether or not what it waits for comes.
            let step = Some(session.simulation().step()).filter(|_| !is_leaving);
            let latest = Some((step, session.stats().inputs_landed));
            if std::mem::replace(&mut progress, latest) != latest {
                progress_at = Instant::now();
            }
            let usual = if self.joined_at.is_some() && !stop.is_finished() { 30 } else { 10 };
            if self.is_hopeless() || progress_at.elapsed() > self.args.timeout.unwrap_or(Duration::from_secs(usual)) {
                let is_only_history = is_leaving && !session.has_inputs_on_their_way();
                return if is_only_history { Ok(()) } else { Err(self.giving_up(session.status())) };
            }
            runtime.block_on(async { tokio::time::sleep(FRAME).await });
        }
    }

    /// Keeps the checks, and tells the user what happens.
    fn observe<G: Game>(&mut self, session: &mut Online<G>) {
        while let Some(event) = session.poll_event() {
            match event {
                SessionEvent::Restored { .. } => self.snapshots_restored += 1,
                SessionEvent::Resumed => say(format_args!("back in the room")),
                SessionEvent::SeatLost(player) => say(format_args!("the room has given up player {player}'s seat")),
                SessionEvent::Diverged(divergence) => say(format_args!("{divergence}")),
                SessionEvent::Healed { step, .. } => say(format_args!("healed at step {step}")),
                SessionEvent::PeerDiverged { player, step, .. } => {
                    say(format_args!("player {player} was out of step at step {step}"));
                }
                SessionEvent::Rewound { from, to, .. } => {
                    self.checks.retain(|step, _| *step <= to);
                    say(format_args!("rewound from step {from} to step {to}"));
                }
                _ => {}
            }
        }
        self.checks.extend(session.checks().map(|check| (check.step, check)));
        if self.joined_at.is_none() && *session.status() == Status::Playing {
            self.joined_at = Some(Instant::now());
            say(format_args!("joined as {} at step {}", name(session.player()), session.simulation().step()));
        }
        if self.transport_error.as_ref() != session.transport_error() {
            self.transport_error = session.transport_error().cloned();
            if let Some(error) = self.transport_error.as_ref().filter(|_| !self.is_hopeless()) {
                say(format_args!("{error}; trying again"));
            }
        }
    }

    /// Whether the address has never worked, and fails in a way that waiting will not mend.
    fn is_hopeless(&self) -> bool {
        self.joined_at.is_none()
            && matches!(self.transport_error, Some(TransportError::Tls(_) | TransportError::Http(..500)))
    }

    fn giving_up(&self, status: &Status) -> Failure {
        Failure::bad_input(match &self.transport_error {
            Some(error) => error.to_string(),
            None => format!("gave up waiting for the room, while {status}"),
        })
    }
}

fn turned_away(reason: &Reason) -> Failure {
    match reason {
        Reason::Protocol { .. } | Reason::OtherBuild(_) => Failure::Incompatible(reason.to_string()),
        Reason::OtherGame { room, peer } if room.name() == peer.name() => Failure::Incompatible(reason.to_string()),
        _ => Failure::bad_input(reason),
    }
}

fn say(news: fmt::Arguments) {
    // With standard error closed, it plays on.
    let _ = writeln!(std::io::stderr(), "{news}");
}

fn name(player: Option<PlayerId>) -> String {
    player.map_or("a spectator".into(), |player| format!("player {player}"))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { seed, steps, inputs_sent, inputs_landed, round_trip_ms, .. } = self;
        writeln!(f, "left at step {steps}, as {} with seed {seed}", name(self.player))?;
        writeln!(f, "{inputs_landed} of {inputs_sent} inputs landed; the round trip was {round_trip_ms:.0} ms")?;
        match self.checks.last() {
            _ if !self.agreed => writeln!(f, "DIVERGED: this peer went out of step"),
            Some(Check { step, checksum, .. }) => {
                writeln!(f, "all {} checks agreed; the last, at step {step}, was {checksum}", self.checks.len())
            }
            None => writeln!(f, "it left before its first check"),
        }
    }
}
