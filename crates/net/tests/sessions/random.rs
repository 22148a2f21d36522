//! Whole sessions, with every kind of fault, that one seed decides.
//!
//! `LOCKSTEP_SEEDS=A..B` runs other seeds than the usual, and `LOCKSTEP_SEEDS=A` runs one.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use lockstep_core::{Config, Random};
use lockstep_net::*;
use lockstep_physics_api::{Command, PhysicsBackend};

use super::pit::{Fidget, MARKER, Pit, moves_of, replay};

const MAX_PEERS: usize = 7;

/// How often each thing happened, over many sessions.
pub type Tally = BTreeMap<&'static str, u64>;

struct Trial<B> {
    seed: u64,
    random: Random,
    session: SimulatedSession<Pit, B>,
    /// The faults so far, for the message of a failure.
    story: Vec<String>,
    /// A session either has peers that take one player's word for a snapshot, or peers that go wrong.
    is_trusting: bool,
    corrupted: Option<usize>,
}

/// Runs the sessions of `usual`, unless the environment names others.
pub fn run_sessions<B: PhysicsBackend>(usual: Range<u64>) -> Option<Tally> {
    let chosen = std::env::var("LOCKSTEP_SEEDS").ok().map(|seeds| {
        let number = |text: &str| text.parse::<u64>().expect("LOCKSTEP_SEEDS is A or A..B");
        seeds.split_once("..").map_or_else(|| number(&seeds)..number(&seeds) + 1, |(from, to)| number(from)..number(to))
    });
    let mut tally = Tally::new();
    let fails = |seed: &u64| {
        let session = || {
            let mut trial = Trial::<B>::new(*seed);
            trial.play();
            trial.verify(&mut tally);
        };
        catch_unwind(AssertUnwindSafe(session)).is_err()
    };
    let failed: Vec<u64> = chosen.clone().unwrap_or(usual).filter(fails).take(10).collect();
    assert!(failed.is_empty(), "the sessions of these seeds failed: {failed:?}");
    println!("{tally:#?}");
    chosen.is_none().then_some(tally)
}

impl<B> Drop for Trial<B> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}\nto run this session again: LOCKSTEP_SEEDS={}", self.story.join("\n"), self.seed);
        }
    }
}

impl<B: PhysicsBackend> Trial<B> {
    fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        // Short limits bring a long absence within a short session.
        let mut limits = Limits::default();
        if random.chance(0.5) {
            (limits.history, limits.silence, limits.seat_hold) = [6, 3, 8].map(Duration::from_secs).into();
        }
        let config = Config::new(random.below(3) as u32).seed(seed);
        let session = SimulatedSession::new(&config, RoomSettings::new().limits(limits), seed);
        Self { seed, is_trusting: random.chance(0.2), random, session, story: Vec::new(), corrupted: None }
    }

    fn millis(&mut self, most: u64) -> Duration {
        Duration::from_millis(self.random.below(most))
    }

    fn pick<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.random.below(N as u64) as usize]
    }

    fn link(&mut self) -> LinkModel {
        let link = LinkModel::new().latency(self.millis(120)).jitter(self.millis(60));
        link.loss(self.pick([0.0, 0.0, 0.01, 0.05])).bandwidth(self.pick([20_000, 200_000, 5_000_000]))
    }

    fn add_peer(&mut self) {
        let is_spectator = self.session.peers().len() > 1 && self.random.chance(0.15);
        let trust = if self.is_trusting { JoinBy::AnySnapshot } else { JoinBy::Snapshot };
        let settings = PeerSettings::new()
            .role(if is_spectator { Role::Spectator } else { Role::Player })
            .turn_steps(self.pick([1, 3, 3, 3, 7]))
            .join_by(self.pick([trust, trust, trust, JoinBy::Replay]))
            .prediction(self.random.chance(0.3))
            .input_delay(self.pick([0, 0, 2, 9]));
        let link = self.link();
        self.story.push(format!("{:?}: add {settings:?}, {link:?}", self.session.now()));
        let peer = self.session.add_peer(settings, link).unwrap();
        let (frame, drift) = (self.pick([16_667, 16_667, 11_111, 33_333, 100_000]), self.pick([0, 0, 10_000, -10_000]));
        self.session.set_frame(peer, Duration::from_micros(frame));
        self.session.set_drift(peer, drift);
        self.session.set_bot(peer, Fidget::boxed(peer, self.seed));
    }

    fn play(&mut self) {
        for _ in 0..2 + self.random.below(2) {
            self.add_peer();
        }
        assert!(
            self.session.run_until(Duration::from_secs(60), |session| *session.peer(0).status() == Status::Playing)
        );
        for _ in 0..8 {
            let pause = self.pick([300, 2_000, 4_000]);
            let pause = self.millis(pause);
            self.session.run_for(pause);
            self.strike();
        }
    }

    fn strike(&mut self) {
        let peer = self.random.below(self.session.peers().len() as u64) as usize;
        let longest = self.pick([500, 3_000, 3_000, 14_000]);
        let time = self.millis(longest);
        let fault =
            self.pick(["join", "join", "cut", "stall", "freeze", "restart", "corrupt", "leave", "clock", "link"]);
        self.story.push(format!("{:?}: {fault}, peer {peer}, {time:?}", self.session.now()));
        match fault {
            "join" if self.session.peers().len() < MAX_PEERS => self.add_peer(),
            "cut" => self.session.network_mut().cut(peer, time),
            "stall" => self.session.network_mut().stall(peer, time),
            "freeze" => self.session.freeze(peer, time),
            "restart" => self.session.network_mut().restart_sequencer(time / 4),
            "corrupt" if !self.is_trusting && self.corrupted.is_none() => {
                self.corrupted = Some(peer);
                match self.random.chance(0.5) {
                    true => self.session.peer_mut(peer).corrupt_game(|pit| pit.score += 1),
                    false => {
                        self.session.peer_mut(peer).corrupt_world(&Command::impulse(MARKER, [0.1, 0.0, 0.0])).unwrap()
                    }
                }
            }
            // Two stay, so that a divergence has a witness and the record a keeper.
            "leave" if peer > 1 => self.session.peer_mut(peer).leave(),
            "clock" => {
                let jump = self.pick([-3_600_000, -40, 900, 3_600_000]);
                self.session.jump_clock(peer, jump);
            }
            _ => {
                let (link, predicts, delay) = (self.link(), self.random.chance(0.5), self.pick([0, 4]));
                self.session.network_mut().set_model(peer, link);
                self.session.peer_mut(peer).set_prediction(predicts);
                self.session.peer_mut(peer).set_input_delay(delay);
            }
        }
    }

    fn verify(&mut self, tally: &mut Tally) {
        let patience = Duration::from_secs(180);
        let mut check = self.session.settle(0, patience);
        if self.corrupted.is_some() {
            // A rebuild may have hidden the damage, with a wrong check still waiting for its verdict.
            check = check.and_then(|check| self.session.settle(check.step + 180, patience));
        }
        let session = &self.session;
        for (index, peer) in session.peers().enumerate() {
            let (status, step, record) = (peer.status(), peer.simulation().step(), peer.record().err());
            self.story.push(format!("peer {index}: {status} at step {step}, {record:?}, {:?}", peer.stats()));
            self.story.extend(
                session.events(index).iter().map(|(time, event)| format!("  {time:?}: {:.150}", format!("{event:?}"))),
            );
        }
        let check = check.expect("the peers never came to agree");
        let (replayed, last) = replay::<Pit, B>(session.peer(0).record().unwrap());
        assert_eq!(last, check, "the peers agree with each other, and not with the record");

        for (index, peer) in session.peers().enumerate() {
            let (stats, moves) = (peer.stats(), moves_of(&replayed, index));
            let mut count = |what, times: u64| *tally.entry(what).or_default() += times;
            assert!(moves.is_sorted_by(|a, b| a < b), "peer {index}'s inputs landed twice or out of order: {moves:?}");
            assert!(self.corrupted.is_some() || peer.divergences().is_empty(), "a false alarm on peer {index}");
            // A spectator has no vote, so it cannot put right a lone player that has gone wrong.
            let is_helpless = peer.player().is_none() && peer.divergences().iter().any(|report| report.vindicated);
            if matches!(peer.status(), Status::Closed(reason) if *reason == Reason::Left || is_helpless) {
                continue;
            }
            assert_eq!(*peer.status(), Status::Playing, "peer {index}");
            assert!(*peer.record().unwrap() == replayed, "peer {index}'s record is not the game");
            assert!(peer.divergences().iter().all(|report| report.healed_at.is_some()));
            let events = || session.events(index).iter().map(|(_, event)| event);
            if !events().any(|event| matches!(event, SessionEvent::SeatLost(_))) {
                assert_eq!(moves, Vec::from_iter(0..stats.inputs_sent as u32), "peer {index}'s inputs");
                assert_eq!(stats.inputs_landed, stats.inputs_sent);
                count("peers that stayed", 1);
            }
            count("rollbacks", stats.rollbacks);
            events().for_each(|event| count(name(event), 1));
        }
        self.verify_predictions();
    }

    /// With no more inputs, what is predicted now is what will be confirmed.
    fn verify_predictions(&mut self) {
        // One that left while it was frozen has had no frame in which to drop its prediction.
        let peers = self.session.peers().enumerate().filter(|(_, peer)| *peer.status() == Status::Playing);
        let foreseen: Vec<_> = peers.filter_map(|(index, peer)| Some((index, peer.predicted()?.check()))).collect();
        let Some(furthest) = foreseen.iter().map(|(_, check)| check.step).max() else { return };
        self.session.settle(furthest, Duration::from_secs(180)).unwrap();
        for (index, check) in foreseen {
            let mut record = self.session.peer(index).record().unwrap().clone();
            // A held seat may have timed out since, which nobody could foresee.
            let from = check.step.saturating_sub(60);
            if record.entries.iter().all(|(step, entry)| *step < from || entry.action != lockstep_core::Action::Leave) {
                record.steps = check.step;
                assert_eq!(replay::<Pit, B>(&record).1, check, "peer {index}'s prediction");
            }
        }
    }
}

fn name(event: &SessionEvent) -> &'static str {
    match event {
        SessionEvent::SeatLost(_) => "seats lost",
        SessionEvent::Resumed => "reconnections",
        SessionEvent::Rewound { .. } => "rewinds",
        SessionEvent::Restored { .. } => "snapshots restored",
        SessionEvent::Healed { .. } => "healings",
        _ => "other events",
    }
}
