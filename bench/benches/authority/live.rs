//! How many rooms one core referees, in real time and over real sockets on loopback.
//!
//! The server is a second process, so that its processor time is its own: threads, sockets and all.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use cpu_time::ProcessTime;
use lockstep_bench::{Target, time};
use lockstep_relay::{Relay, Ticket, TicketKey, TicketRole};
use lockstep3d::net::transport::{AuthorityServer, Session, WebSocket, secret};
use lockstep3d::net::{Peer, PeerSettings, Status};
use lockstep3d::{Assets, Bot, Game, PlayerId, RapierDet32, Record, Runner, Simulation, Step};

use crate::Sample;

/// The variable that makes this program the server.
pub const SERVER_URL: &str = "LOCKSTEP_BENCH_AUTHORITY";
/// Long enough for all to be in, and for a race to start.
const WARM_UP: Duration = Duration::from_secs(10);
const MEASURED: Duration = Duration::from_secs(30);

fn key() -> TicketKey {
    TicketKey::secret("benchmark").unwrap()
}

fn ticket(subject: &str, role: TicketRole) -> String {
    let ticket = Ticket::new("*", subject, SystemTime::now() + Duration::from_secs(600));
    key().sign(&ticket.with_role(role).needing_authority()).unwrap()
}

/// Answers each line of its standard input with its processor time, until that closes.
pub fn serve<G: Game>(sample: &Sample<G>, url: &str) {
    let (is_stopped, config) = (AtomicBool::new(false), sample.config.clone());
    let server =
        AuthorityServer::new(url, || ticket("server", TicketRole::Authority), |_, seed| config.clone().seed(seed))
            .settings(PeerSettings::new().assets(sample.assets.clone()))
            .until(|| is_stopped.load(Ordering::Relaxed));
    std::thread::scope(|scope| {
        scope.spawn(|| server.run::<RapierDet32, String>(|_| Ok(())).unwrap());
        std::io::stdin().lines().for_each(|_| println!("{}", ProcessTime::now().as_duration().as_secs_f64()));
        is_stopped.store(true, Ordering::Relaxed);
    });
}

type Player<G> = (Session<G, RapierDet32, WebSocket>, Box<dyn Bot<G>>);

fn play_while<G: Game>(players: &mut [Player<G>], started: Instant, goes_on: impl Fn() -> bool) {
    while goes_on() {
        for (session, bot) in &mut *players {
            session.frame_at(started.elapsed());
            session.consult(bot.as_mut());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// One peer of each room.
fn rooms<G: Game>(players: &[Player<G>]) -> impl Iterator<Item = &Peer<G, RapierDet32>> {
    players.iter().map(|(session, _)| &**session).filter(|peer| peer.player() == Some(PlayerId::FIRST))
}

/// The time of a record's steps from `first` on, with their checks, a turn at a time as the turns came.
fn run_paced<G: Game>(record: &Record<G>, first: Step, assets: &Assets) -> Duration {
    let mut runner =
        Runner::new(Simulation::<G, RapierDet32>::start(&record.config, assets).unwrap(), record.timeline());
    runner.run_to(first, |_| {});
    time(|| {
        for step in (first..=record.steps).step_by(3) {
            std::thread::sleep(Duration::from_millis(50));
            runner.run_to(step, |stepped| _ = black_box(stepped.check()));
        }
    })
}

pub fn measure<G: Game>(sample: &Sample<G>) {
    let relay = Relay::new().ticket_key(key()).spawn("127.0.0.1:0").unwrap();
    let url = format!("ws://{}/match/{}", relay.address(), G::ID.name());
    let mut command = Command::new(std::env::current_exe().unwrap());
    let mut server = command.env(SERVER_URL, &url).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut requests, mut answers) =
        (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut seconds_used = || {
        writeln!(requests).unwrap();
        answers.next().unwrap().unwrap().parse::<f64>().unwrap()
    };

    let mut players = Vec::from_iter((0..sample.live_rooms * sample.players).map(|number| {
        let settings =
            PeerSettings::new().assets(sample.assets.clone()).ticket(&ticket(&number.to_string(), TicketRole::Player));
        let peer = Peer::<G, RapierDet32>::new(&sample.config, settings, secret()).unwrap();
        let socket = WebSocket::new(&format!("{url}?seats={}", sample.players)).unwrap();
        (Session::new(peer, socket), (sample.bot)(number as u64))
    }));
    let started = Instant::now();
    play_while(&mut players, started, || started.elapsed() < WARM_UP);
    let (before, first_steps) =
        (seconds_used(), rooms(&players).map(|peer| peer.simulation().step()).collect::<Vec<_>>());
    play_while(&mut players, started, || started.elapsed() < WARM_UP + MEASURED);
    let seconds = seconds_used() - before;

    // The players go on, so that the baseline has the same machine.
    let records = Vec::from_iter(rooms(&players).map(|peer| peer.record().unwrap().clone()));
    let assets = &sample.assets;
    let baseline: Duration = std::thread::scope(|scope| {
        let runs = records
            .iter()
            .zip(first_steps)
            .map(|(record, first)| scope.spawn(move || run_paced(record, first, assets)));
        let runs = Vec::from_iter(runs);
        play_while(&mut players, started, || !runs.iter().all(|run| run.is_finished()));
        runs.into_iter().map(|run| run.join().unwrap()).sum()
    });

    let is_refereed = |peer: &Peer<G, _>| peer.lobby().is_some_and(|lobby| lobby.has_authority);
    assert!(players.iter().all(|(peer, _)| *peer.status() == Status::Playing && is_refereed(peer)));
    assert!(players.iter().all(|(peer, _)| peer.simulation().players().count() == sample.players));
    let basis = format!("{seconds:.2} s against {:.2} s", baseline.as_secs_f64());
    let name = format!("{}: a server's time against a plain run's, both in real time", G::ID.name());
    Target::AtMost(1.2).report(&name, seconds / baseline.as_secs_f64(), &basis);
    let cores = seconds / MEASURED.as_secs_f64();
    let basis = format!("{} rooms of {} took {cores:.3} of a core", sample.live_rooms, sample.players);
    Target::None.report(
        &format!("{}: rooms that one core referees", G::ID.name()),
        sample.live_rooms as f64 / cores,
        &basis,
    );
    drop(requests);
    server.wait().unwrap();
}
