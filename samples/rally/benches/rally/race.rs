//! A race on a simulated network, with every frame timed. The page's benchmark runs this in wasm.

use std::time::Duration;

use lockstep_rally::{Phase, Racer, Rally, Setup};
use lockstep3d::net::{LinkModel, Peer, PeerSettings, RoomSettings, SimulatedSession, Status};
use lockstep3d::{Config, RapierDet32, Step, WorldView};

/// The frames of loading and joining are over by then, and the first round is about to begin.
const TIMED_FROM: Step = 50;
/// When the eighth bot joins.
const LATE_JOIN: Step = 1_200;
/// No other car can reach one that is this far from it within the lead.
const AWAY: f64 = 12.0;

/// What the first peer, which predicts, and the second, which does not, went through in one session.
#[derive(Default)]
pub struct Race {
    pub predicting: Vec<Duration>,
    pub plain: Vec<Duration>,
    /// For each rollback with the first peer's car away from the others, how far it moved that car.
    pub own_corrections: Vec<f64>,
}

/// What the manual suggests for such a game.
pub fn bounded() -> PeerSettings {
    PeerSettings::new().prediction(true).input_delay(2).partial_rollback(true).rollback_budget(3)
}

/// Eight bots over datagrams, at a round trip of 140 ms and 2% loss, until the second round is under way.
pub fn race(settings: PeerSettings, seed: u64, stopwatch: fn() -> Duration) -> Race {
    let config = Config::new(Setup { laps: 1, ..Setup::default() }).seed(seed);
    let mut session = SimulatedSession::<Rally, RapierDet32>::new(&config, RoomSettings::new(), seed);
    session.set_stopwatch(stopwatch);
    let add = |session: &mut SimulatedSession<_, _>, settings: PeerSettings| {
        let link = LinkModel::new().latency(Duration::from_millis(70)).loss(0.02).datagrams(true);
        let peer = session.add_peer(settings.assets(lockstep_rally::assets()), link).unwrap();
        session.set_bot(peer, Some(Box::new(Racer::new(8 * seed + peer as u64))));
    };
    add(&mut session, settings);
    (1..7).for_each(|_| add(&mut session, PeerSettings::new()));

    let mut race = Race::default();
    while let Some(index) = session.next_frame() {
        let (peer, cost) = (session.peer(index), session.frame_cost(index));
        let (step, game) = (peer.simulation().step(), peer.simulation().game());
        match index {
            _ if step < TIMED_FROM => {}
            0 => race.predicting.push(cost),
            1 => race.plain.push(cost),
            _ => {}
        }
        if !peer.corrections().is_empty() {
            race.own_corrections.extend(own_correction(peer));
        }
        if game.round() == 2 && matches!(game.phase(), Phase::Racing { since, .. } if step > since + 300) {
            break;
        }
        if step >= LATE_JOIN && session.peers().len() < 8 {
            add(&mut session, PeerSettings::new());
        }
    }
    assert!(session.peers().all(|peer| *peer.status() == Status::Playing && peer.stats().checks_failed == 0));
    race
}

fn own_correction(peer: &Peer<Rally, RapierDet32>) -> Option<f64> {
    let shown = peer.predicted()?;
    let position_of = |driver: &lockstep_rally::Driver| Some(shown.world().body(driver.car.body())?.position);
    let own = shown.game().drivers().get(&peer.player()?)?;
    let here = position_of(own)?;
    let near = shown.game().drivers().values().filter_map(position_of).filter(|there| (*there - here).length() < AWAY);
    let moved = peer.corrections().iter().find(|correction| correction.body == own.car.body());
    (near.count() == 1).then(|| moved.map_or(0.0, |correction| correction.distance))
}
