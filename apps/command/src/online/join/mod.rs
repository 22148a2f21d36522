//! `lockstep join`: a real peer with no window.

mod args;
mod files;
mod lags;
mod play;
mod recording;
mod report;
mod resume;
mod waiting;

use lockstep3d::net::transport::{Transport, WebSocket, secret};
use lockstep3d::net::{JoinBy, Listing, Peer, Role};
use lockstep3d::{Game, Host, PhysicsBackend};

pub use self::args::Args;
use self::files::Files;
use self::play::Player;
use self::report::Report;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{BotSlot, GameTask, Games, Playable};
use crate::output::{Output, say};

type RoomHost<G, B> = Host<G, B, WebSocket>;

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    let mut socket = WebSocket::new(&args.url).map_err(Failure::bad_input)?;
    if let Some(path) = &args.trust {
        socket = socket.trust(&super::read_pem(path)?).map_err(|error| Failure::at(path, error))?;
    }
    // Small enough to type again, and for any reader of JSON.
    let seed = args.seed.unwrap_or_else(|| secret()[..4].iter().fold(0, |seed, byte| seed << 8 | u64::from(*byte)));
    games.with_game(&args.game, seed, GameTask::Join(Box::new(Join { args, output, socket, seed })))
}

pub struct Join<'a> {
    args: &'a Args,
    output: Output,
    socket: WebSocket,
    seed: u64,
}

impl Join<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self, game: Playable<G>) -> Outcome {
        let Self { args, output, socket, seed } = self;
        let mut files = Files::new(args, game.files())?;
        let mut settings = args
            .tracing
            .apply(args.predicting.settings())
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
                let resumed = resume::resume::<G, B>(source, args, &game, slot, settings)?;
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

fn peer_of<G: Game, B: PhysicsBackend>(host: &RoomHost<G, B>) -> &Peer<G, B> {
    host.peer().expect("this command only plays in rooms")
}

fn matched_room<G: Game, B: PhysicsBackend>(host: &RoomHost<G, B>) -> Option<&str> {
    host.transport()?.matched_room()
}
