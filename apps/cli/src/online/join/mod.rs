//! `lockstep join`: a real peer with no window.

mod args;
mod files;
mod lags;
mod play;
mod recording;
mod report;
mod resume;
mod waiting;

use std::fmt;
use std::io::Write;

use lockstep3d::net::transport::{Transport, WebSocket, secret};
use lockstep3d::net::{JoinBy, Listing, Peer, Role};
use lockstep3d::{DefaultBackend, Game, Host};

pub use self::args::Args;
use self::files::Files;
use self::play::Player;
use self::report::Report;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{self, BotSlot, GameTask, Playable};
use crate::output::Output;

type RoomHost<G> = Host<G, DefaultBackend, WebSocket>;

pub fn run(args: &Args, output: Output) -> Outcome {
    let mut socket = WebSocket::new(&args.url).map_err(Failure::bad_input)?;
    if let Some(path) = &args.trust {
        socket = socket.trust(&super::read_pem(path)?).map_err(|error| Failure::at(path, error))?;
    }
    // Small enough to type again, and for any reader of JSON.
    let seed = args.seed.unwrap_or_else(|| secret()[..4].iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte)));
    games::with_game(&args.game, seed, Join { args, output, socket, seed })
}

struct Join<'a> {
    args: &'a Args,
    output: Output,
    socket: WebSocket,
    seed: u64,
}

impl GameTask for Join<'_> {
    fn run<G: Game>(self, game: Playable<G>) -> Outcome {
        let Self { args, output, socket, seed } = self;
        let mut files = Files::new(args, game.files())?;
        let mut settings = args
            .predicting
            .settings()
            .role(if args.spectate { Role::Spectator } else { Role::Player })
            .password(args.ticket.as_deref().or(args.password.as_deref()).unwrap_or_default())
            .join_by(if args.trust_snapshots { JoinBy::AnySnapshot } else { JoinBy::Snapshot })
            .assets(game.assets.clone());
        if let Some(seats) = args.list {
            settings = settings.listing(Listing::new(seats));
        }
        let slot = BotSlot { index: 0, count: 1, seed };
        let (peer, mut bot) = match &args.resume {
            Some(source) => {
                let resumed = resume::resume(source, args.player, &game, slot, settings)?;
                files.on_resumed(resumed.step);
                (resumed.peer, resumed.bot)
            }
            None => {
                let peer = Peer::new(&game.config, settings, secret());
                (peer.map_err(|refusal| Failure::bad_input(format!("{}, {refusal}", game.name)))?, game.bot(slot))
            }
        };
        let mut host = Host::room(peer, socket);
        let mut player = Player::new(args);

        let played = player.play(&mut host, &mut *bot, &mut files);
        let mut report = Report::new(&host, &player, seed);
        // What was played is kept, however play ended.
        let saved = files.finish(&mut host, player.has_joined());
        if let Err(failure) = played {
            if let Err(unsaved) = saved {
                say(format_args!("error: {unsaved}"));
            }
            return Err(failure);
        }
        report.add_files(&files);
        output.print(&report, &report)?;
        saved.map(|()| Finding::from_agreement(report.is_clean()))
    }
}

fn peer_of<G: Game>(host: &RoomHost<G>) -> &Peer<G, DefaultBackend> {
    host.peer().expect("this command only plays in rooms")
}

fn matched_room<G: Game>(host: &RoomHost<G>) -> Option<&str> {
    host.transport()?.matched_room()
}

/// Reports news on standard error. If that is closed, play goes on.
fn say(news: fmt::Arguments) {
    let _ = writeln!(std::io::stderr(), "{}", crate::failure::printable(&news.to_string()));
}
