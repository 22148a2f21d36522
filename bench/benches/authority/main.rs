//! What an authority costs the players, and the machine that it runs on.

mod live;
mod simulated;

use lockstep_rally::{Racer, Rally};
use lockstep_tabletop::{Tabletop, Thrower};
use lockstep3d::{Assets, Bot, Config, Game};

/// A sample, as its bots play it.
struct Sample<G: Game> {
    config: Config<G>,
    assets: Assets,
    bot: fn(u64) -> Box<dyn Bot<G>>,
    players: usize,
    /// Simulated matches of a minute.
    seeds: u64,
    /// As many as two cores have time for, with every player's world beside the authority's.
    live_rooms: usize,
}

fn main() {
    let tabletop = Sample::<Tabletop> {
        config: Config::new(Default::default()),
        assets: Assets::new(),
        bot: |seed| Box::new(Thrower::new(seed)),
        players: 4,
        seeds: 10,
        live_rooms: 12,
    };
    let rally = Sample::<Rally> {
        config: Config::new(Default::default()),
        assets: lockstep_rally::assets(),
        bot: |seed| Box::new(Racer::new(seed)),
        players: 8,
        seeds: 3,
        live_rooms: 2,
    };
    match std::env::var(live::SERVER_URL) {
        Ok(url) if url.ends_with(Rally::ID.name()) => live::serve(&rally, &url),
        Ok(url) => live::serve(&tabletop, &url),
        Err(_) => {
            simulated::measure(&tabletop);
            simulated::measure(&rally);
            live::measure(&tabletop);
            live::measure(&rally);
        }
    }
}
