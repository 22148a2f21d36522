//! Lag with and without an authority, on the simulated network; and its own time, against a plain run of its game.

use std::time::Duration;

use lockstep_bench::{Pairs, Target, time};
use lockstep3d::net::{
    Authority, Caller, Endpoint, Link, LinkModel, PeerSettings, RoomSettings, SimulatedSession, TicketRole,
};
use lockstep3d::{Game, RapierDet32, Record, Runner, Simulation};

use crate::Sample;

const FRAME: Duration = Duration::from_millis(50);
const FRAMES: u32 = 1_200;

/// An authority that keeps what it receives in each frame, so that it can be timed alone later.
struct Tapped<G: Game> {
    authority: Authority<G, RapierDet32>,
    frames: Vec<Vec<Vec<u8>>>,
}

impl<G: Game> Endpoint for Tapped<G> {
    fn connected(&mut self, now: Duration) {
        self.authority.connected(now);
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        self.frames.last_mut().unwrap().push(message.to_vec());
        self.authority.receive(now, message);
    }

    fn disconnected(&mut self, _: Duration) {
        panic!("the authority lost its connection");
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.authority.poll_transmit()
    }

    fn link(&self) -> Link {
        self.authority.link()
    }
}

fn new_authority<G: Game>(sample: &Sample<G>) -> Authority<G, RapierDet32> {
    Authority::new(&sample.config, PeerSettings::new().assets(sample.assets.clone()), [1; 32]).unwrap()
}

/// A minute of play. It gives every input's lag, and the authority, which never connects unless `is_refereed`.
fn play<G: Game>(sample: &Sample<G>, seed: u64, is_refereed: bool) -> (Vec<Duration>, Tapped<G>) {
    let model = LinkModel::new().latency(Duration::from_millis(50));
    let mut room = SimulatedSession::<G, RapierDet32>::new(&sample.config, RoomSettings::new(), seed);
    let link = room.network_mut().add_link(model);
    room.network_mut().set_caller(link, Caller::verified("server", TicketRole::Authority));
    let mut tapped = Tapped { authority: new_authority(sample), frames: Vec::new() };
    for frame in 0..FRAMES {
        for bot in (0..sample.players as u64).filter(|_| frame == 20) {
            let peer = room.add_peer(PeerSettings::new().assets(sample.assets.clone()), model).unwrap();
            room.set_bot(peer, Some((sample.bot)(seed * 100 + bot)));
        }
        if is_refereed {
            tapped.frames.push(Vec::new());
            room.network_mut().deliver(link, frame * FRAME, &mut tapped);
            tapped.authority.frame_at(frame * FRAME);
            room.network_mut().collect(link, &mut tapped);
        }
        room.run_for(FRAME);
    }
    assert!(
        room.peers().all(|peer| peer.lobby().unwrap().is_vouched == is_refereed && peer.stats().checks_agreed > 50)
    );
    ((0..sample.players).flat_map(|peer| room.lags(peer).to_vec()).collect(), tapped)
}

/// A new authority takes the same frames.
fn referee<G: Game>(sample: &Sample<G>, tapped: &Tapped<G>) -> Duration {
    time(|| {
        let mut authority = new_authority(sample);
        authority.connected(Duration::ZERO);
        for (frame, messages) in (0..).zip(&tapped.frames) {
            messages.iter().for_each(|message| authority.receive(frame * FRAME, message));
            authority.frame_at(frame * FRAME);
            while authority.poll_transmit().is_some() {}
        }
        assert_eq!(authority.peer().checks().last(), tapped.authority.peer().checks().last());
        authority
    })
}

/// The same steps flat out, with their checks.
fn run_plainly<G: Game>(sample: &Sample<G>, record: &Record<G>) -> Duration {
    let timeline = record.timeline();
    time(|| {
        let simulation = Simulation::<G, RapierDet32>::start(&record.config, &sample.assets).unwrap();
        let (mut runner, mut last_check) = (Runner::new(simulation, timeline), None);
        runner.run_to(record.steps, |stepped| last_check = stepped.check().or(last_check));
        assert_eq!(last_check.as_ref(), record.checks.last());
        runner
    })
}

pub fn measure<G: Game>(sample: &Sample<G>) {
    let (mut refereed, mut plain, mut costs) = (Vec::new(), Vec::new(), Pairs::default());
    for seed in 0..sample.seeds {
        let (lags, tapped) = play(sample, seed, true);
        refereed.extend(lags);
        plain.extend(play(sample, seed, false).0);
        for _ in 0..3 {
            costs.add(referee(sample, &tapped), run_plainly(sample, tapped.authority.peer().record().unwrap()));
        }
    }
    refereed.sort();
    plain.sort();
    let game = G::ID;
    for (name, percent) in [("median", 50), ("p99", 99)] {
        let [with, without] = [&refereed, &plain].map(|lags| lags[lags.len() * percent / 100].as_millis() as f64);
        let basis = format!("{with} ms against {without} ms, of {} inputs", refereed.len());
        Target::AtMost(0.0).report(
            &format!("{}: what an authority adds to the {name} lag, ms", game.name()),
            with - without,
            &basis,
        );
    }
    costs.report(&format!("{}: an authority's time against a plain run's", game.name()), Target::AtMost(1.2));
}
