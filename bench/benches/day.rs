//! A simulated day at the tabletop, on Rapier, to show that only the record grows.
//!
//! Two bots play throughout. In each hour a link is cut, and a visitor joins, plays and leaves.

use std::time::Duration;

use lockstep_bench::Target;
use lockstep_tabletop::{Setup, Tabletop, Thrower};
use lockstep3d::RapierDet32;
use lockstep3d::net::{Limits, LinkModel, Peer, PeerSettings, RoomSettings, SimulatedNetwork, Status};
use lockstep3d::prelude::*;

const FRAME: Duration = Duration::from_millis(50);
const MINUTE: Duration = Duration::from_secs(60);

struct Player {
    peer: Peer<Tabletop, RapierDet32>,
    bot: Thrower,
    link: usize,
}

/// A `SimulatedSession` would keep every event and every lag.
struct Table {
    network: SimulatedNetwork,
    players: Vec<Player>,
}

impl Table {
    fn new(limits: Limits) -> Self {
        let mut table =
            Self { network: SimulatedNetwork::new(RoomSettings::new().limits(limits), 1), players: Vec::new() };
        table.seat(PeerSettings::new());
        table.seat(PeerSettings::new());
        table
    }

    fn seat(&mut self, settings: PeerSettings) {
        let link = self.network.add_link(LinkModel::new().latency(FRAME).jitter(FRAME / 2).loss(0.01));
        let peer = Peer::new(&Config::new(Setup { floors: 1 }), settings, self.network.secret()).unwrap();
        self.players.push(Player { peer, bot: Thrower::new(link as u64), link });
    }

    fn play(&mut self, time: Duration) {
        let end = self.network.now() + time;
        while self.network.now() < end {
            let now = self.network.now() + FRAME;
            self.network.run_to(now);
            for Player { peer, bot, link } in &mut self.players {
                self.network.deliver(*link, now, peer);
                peer.frame_at(now);
                peer.consult(bot);
                while peer.poll_event().is_some() {}
                self.network.collect(*link, peer);
            }
        }
        for Player { peer, .. } in self.players.iter().take(2) {
            assert!(*peer.status() == Status::Playing && peer.divergences().is_empty(), "{}", peer.status());
        }
    }

    fn play_an_hour(&mut self) {
        self.play(20 * MINUTE);
        self.network.cut(1, MINUTE / 4);
        self.play(20 * MINUTE);
        self.seat(PeerSettings::new().prediction(true));
        self.play(MINUTE);
        let visitor = &mut self.players[2].peer;
        assert!(*visitor.status() == Status::Playing && visitor.stats().checks_agreed > 50);
        visitor.leave();
        self.play(19 * MINUTE);
        self.players.pop();
    }
}

/// The megabytes that the whole table holds at the end of each hour.
fn megabytes_by_hour(limits: Limits, hours: usize) -> Vec<f64> {
    let (mut table, mut held, mut by_hour) = (None, 0, Vec::with_capacity(hours));
    for _ in 0..hours {
        let hour = || table.get_or_insert_with(|| Table::new(limits.clone())).play_an_hour();
        held += allocation_counter::measure(hour).bytes_current;
        by_hour.push(held as f64 / 1e6);
    }
    by_hour
}

fn main() {
    let mut unrecorded = Limits::default();
    unrecorded.record_bytes = 0;
    let day = megabytes_by_hour(unrecorded, 24);
    let [morning, evening] = [&day[..6], &day[18..]].map(|hours| hours.iter().copied().fold(0.0, f64::max));
    let basis = format!("{evening:.2} MB against {morning:.2} MB, with no record");
    Target::AtMost(1.1).report("heap in a day's last six hours / its first six", evening / morning, &basis);
    assert!(evening / morning <= 1.1, "memory grew: {day:?}");

    let recorded = megabytes_by_hour(Limits::default(), 2);
    Target::None.report("MB for each hour of a peer's record", (recorded[1] - day[1]) / 4.0, "two peers, two hours");
}
