//! Starts a page's game: a new one, a saved one, or a replay.

use std::time::Duration;

use lockstep_core::{Budget, Config, Data, Game, Solo};
use lockstep_host::Host;
use lockstep_net::Peer;
use lockstep_net::transport::Transport;
use lockstep_physics_api::PhysicsBackend;
use lockstep_replay::{Playback, Replay};

use super::game::TypedGame;
use super::latency::Delayed;
use super::saved::Seat;
use super::watching::Watching;
use super::{Error, Options, PageGame, RoomOptions, WatchOptions};
use crate::Export;

/// Gives the transport to a room, and 32 bytes of fresh entropy.
pub(crate) type Connect = Box<dyn Fn(&RoomOptions) -> Result<(Box<dyn Transport>, [u8; 32]), Error>>;

/// Starts the game, or carries the saved one on, alone or in the room of `options`.
pub(crate) fn play<G: Game, B: PhysicsBackend, L: Data>(
    export: Export<G, B, L>,
    options: Options,
    connect: Connect,
) -> Result<Box<dyn PageGame>, Error> {
    let (seat, suspended) = match &options.saved {
        Some(saved) => (saved.seat.clone(), Some(saved.game::<G>()?)),
        None => (Seat { player_name: options.player_name().to_owned(), nickname: None, bot: options.bot }, None),
    };
    let bot = match (seat.bot, &export.bot) {
        (None, _) => None,
        (Some(seed), Some(make_bot)) => Some(make_bot(seed)),
        (Some(_), None) => return Err(Error::NoBot),
    };
    let host = match (&options.room, suspended) {
        (None, None) => Host::solo(Solo::with_assets(&config(&options)?, &export.assets)?.payload(&*seat.player_name)?),
        (None, Some(suspended)) => Host::resume_alone(&suspended, &export.assets)?,
        (Some(room), suspended) => {
            let (transport, secret) = connect(room)?;
            let settings = room.settings(&seat.player_name).assets(export.assets);
            let peer = match suspended {
                Some(suspended) => Peer::<G, B>::resume(suspended, settings, secret)?,
                None => Peer::new(&config(&options)?, settings, secret)?,
            };
            Host::room(peer, Delayed::new(transport))
        }
    };
    let displaced = options.saved.map(|saved| saved.displaced()).transpose()?.flatten();
    Ok(Box::new(TypedGame::new(host, seat, bot, export.looks, connect)?.with_displaced(displaced)))
}

/// Plays a replay file or a link. `stopwatch` gives the real time, since any fixed moment.
pub(crate) fn watch<G: Game, B: PhysicsBackend, L: Data>(
    export: Export<G, B, L>,
    replay: &[u8],
    options: &WatchOptions,
    stopwatch: fn() -> Duration,
) -> Result<Box<dyn PageGame>, Error> {
    let record = lockstep_replay::parse::<G>(replay).map_err(Error::Unplayable)?;
    let mut playback = Playback::<G, B>::with_assets(record, &export.assets).map_err(Error::Unplayable)?;
    if options.budget.unwrap_or_else(|| Replay::is_link(replay)) {
        playback.set_budget(Budget::new());
    }
    let connect = Box::new(|_: &RoomOptions| Err(Error::NOT_LIVE));
    let game = TypedGame::new(Host::replay(playback), Seat::default(), None, export.looks, connect)?;
    Ok(Box::new(game.with_watching(Watching::new(stopwatch))))
}

fn config<G: Game>(options: &Options) -> Result<Config<G>, Error> {
    let setup = serde_json::from_str(options.setup.get()).map_err(Error::json("setup"))?;
    Ok(Config::new(setup).seed(options.seed).rate(options.rate))
}
