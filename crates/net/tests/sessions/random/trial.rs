//! Plays one session, and strikes it with faults.

use std::collections::BTreeMap;
use std::time::Duration;

use lockstep_core::{Config, Random};
use lockstep_net::*;
use lockstep_physics_api::{Command, PhysicsBackend};

use super::bounds::Bounds;
use super::pit::{Fidget, MARKER, PitGame};

const MAX_USERS: usize = 7;

/// How often each thing happened.
pub type Tally = BTreeMap<&'static str, u64>;

pub struct Trial<const HEARS_PRESENCE: bool, B: PhysicsBackend> {
    seed: u64,
    random: Random,
    pub session: SimulatedSession<PitGame<HEARS_PRESENCE>, B>,
    pub users: Vec<User>,
    /// The faults so far, for the message of a failure.
    story: Vec<String>,
    /// A session either has peers that take one player's word for a snapshot, or peers that go wrong.
    is_trusting: bool,
    /// The chance that a link has datagrams.
    datagram_share: f64,
    pub corrupted: Vec<usize>,
    pub tally: Tally,
}

/// Someone who plays or watches. Each time that they resume, they have a new peer.
pub struct User {
    settings: PeerSettings,
    pub is_spectator: bool,
    pub is_hidden: bool,
    pub bounds: Bounds,
    pub runs: Vec<Run>,
}

pub struct Run {
    pub peer: usize,
    /// The inputs that it took over from the run before.
    pub inherited_inputs: u64,
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    Join,
    Cut,
    Stall,
    Freeze,
    Restart,
    RestartTwice,
    JoinDuringRestart,
    Corrupt,
    Leave,
    Resume,
    ResumeRoom,
    Clock,
    Settings,
}

impl User {
    pub fn peer(&self) -> usize {
        self.runs.last().unwrap().peer
    }
}

impl<const HEARS_PRESENCE: bool, B: PhysicsBackend> Drop for Trial<HEARS_PRESENCE, B> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        eprintln!("{}", self.story.join("\n"));
        for (index, peer) in self.session.peers().enumerate() {
            let (status, step, record) = (peer.status(), peer.simulation().step(), peer.record().err());
            eprintln!(
                "peer {index}: {status} at step {step}, {record:?}, {:?}, {:?}",
                peer.waiting_for(),
                peer.stats()
            );
            for (time, event) in self.session.events(index) {
                eprintln!("  {time:?}: {:.150}", format!("{event:?}"));
            }
        }
        eprintln!("to run this session again: LOCKSTEP_SEEDS={}", self.seed);
    }
}

impl<const HEARS_PRESENCE: bool, B: PhysicsBackend> Trial<HEARS_PRESENCE, B> {
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        // Short limits bring a long absence within a short session.
        let mut limits = Limits::default();
        if random.chance(0.5) {
            [limits.history, limits.silence, limits.seat_hold] = [6, 3, 8].map(Duration::from_secs);
        }
        let config = Config::new(random.below(3) as u32).seed(seed);
        let mut session = SimulatedSession::new(&config, RoomSettings::new().limits(limits), seed);
        if seed % 5 == 4 {
            session.network_mut().use_store();
        }
        Self {
            seed,
            is_trusting: random.chance(0.2),
            datagram_share: [0.0, 1.0, 0.5][(seed / 3 % 3) as usize],
            random,
            session,
            users: Vec::new(),
            story: Vec::new(),
            corrupted: Vec::new(),
            tally: Tally::new(),
        }
    }

    pub fn count(&mut self, what: &'static str, times: u64) {
        *self.tally.entry(what).or_default() += times;
    }

    pub fn play(&mut self) {
        for _ in 0..2 + self.random.below(2) {
            self.add_user();
        }
        let has_begun =
            self.session.run_until(Duration::from_secs(60), |room| *room.peer(0).status() == Status::Playing);
        assert!(has_begun);
        for _ in 0..8 {
            let longest = self.pick([300, 2_000, 4_000]);
            self.pause(longest);
            self.strike();
            self.cut_datagrams();
            self.keep_a_witness();
        }
        for user in &self.users {
            self.session.peer_mut(user.peer()).set_stepping(true);
        }
        let uses_datagrams = |user: usize| self.session.peer(self.users[user].peer()).stats().uses_datagrams;
        let paths = Vec::from_iter(self.present().into_iter().map(uses_datagrams));
        let room = match (paths.contains(&true), paths.contains(&false)) {
            (true, true) => "mixed rooms",
            (true, false) => "rooms on datagrams",
            (false, _) => "rooms on streams",
        };
        self.count(room, 1);
    }

    fn millis(&mut self, most: u64) -> Duration {
        Duration::from_millis(self.random.below(most))
    }

    fn pause(&mut self, longest_ms: u64) {
        let time = self.millis(longest_ms);
        let mut watches =
            Vec::from_iter(self.users.iter().map(|user| user.bounds.watch(self.session.peer(user.peer()))));
        self.session.run_until(time, |session| {
            watches.iter_mut().zip(&self.users).for_each(|(watch, user)| watch.check(session.peer(user.peer())));
            false
        });
        watches.iter().flat_map(|watch| watch.seen()).for_each(|what| self.count(what, 1));
    }

    fn pick<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.random.below(N as u64) as usize]
    }

    fn link(&mut self) -> LinkModel {
        let link = LinkModel::new().latency(self.millis(120)).jitter(self.millis(60));
        let link = link.loss(self.pick([0.0, 0.0, 0.01, 0.05])).bandwidth(self.pick([20_000, 200_000, 5_000_000]));
        if self.datagram_share == 0.0 || !self.random.chance(self.datagram_share) {
            return link;
        }
        let link = link.datagrams(true).duplicates(self.pick([0.0, 0.1])).datagram_bytes(self.pick([80, 1_150, 1_150]));
        link.bursts(Duration::from_secs(3), Duration::from_millis(self.pick([0, 0, 40, 300])))
    }

    /// Now and then, beside whatever else has gone wrong.
    fn cut_datagrams(&mut self) {
        if self.datagram_share == 0.0 || !self.random.chance(0.3) {
            return;
        }
        let peer = self.users[self.random.below(self.users.len() as u64) as usize].peer();
        let longest = self.pick([500, 12_000]);
        let time = self.millis(longest);
        self.story.push(format!("{:?}: the datagrams of peer {peer} are cut for {time:?}", self.session.now()));
        self.count("datagram paths cut", self.session.peer(peer).stats().uses_datagrams.into());
        self.session.network_mut().cut_datagrams(peer, time);
    }

    /// The users who have not left.
    fn present(&self) -> Vec<usize> {
        let is_open = |user: &User| !matches!(self.session.peer(user.peer()).status(), Status::Closed(_));
        (0..self.users.len()).filter(|user| is_open(&self.users[*user])).collect()
    }

    fn add_user(&mut self) {
        let is_spectator = self.users.len() > 1 && self.random.chance(0.15);
        if self.users.len() < MAX_USERS {
            self.add_user_as(is_spectator);
        }
    }

    fn add_user_as(&mut self, is_spectator: bool) {
        let trust = if self.is_trusting { JoinBy::AnySnapshot } else { JoinBy::Snapshot };
        let bounds = Bounds::numbered(self.seed / 9 + self.users.len() as u64 * 5);
        let settings = bounds
            .settings()
            .role(if is_spectator { Role::Spectator } else { Role::Player })
            .turn_steps(self.pick([1, 3, 3, 3, 7]))
            .join_by(self.pick([trust, trust, trust, JoinBy::Replay]))
            .prediction(self.random.chance(0.4))
            .input_delay(self.pick([0, 0, 2, 9]));
        let link = self.link();
        let peer = self.session.add_peer(settings.clone(), link).unwrap();
        self.story.push(format!("{:?}: peer {peer} is {settings:?}, {link:?}", self.session.now()));
        self.users.push(User { settings, is_spectator, is_hidden: false, bounds, runs: Vec::new() });
        self.start_run(self.users.len() - 1, peer);
    }

    fn start_run(&mut self, user: usize, peer: usize) {
        let (frame, drift) = (self.pick([16_667, 16_667, 11_111, 33_333, 100_000]), self.pick([0, 0, 10_000, -10_000]));
        self.session.set_frame(peer, Duration::from_micros(frame));
        self.session.set_drift(peer, drift);
        self.session.set_bot(peer, Fidget::boxed(peer, self.seed));
        self.users[user].is_hidden = false;
        self.users[user].runs.push(Run { peer, inherited_inputs: self.session.peer(peer).stats().inputs_sent });
    }

    /// Nothing corrects a player who has gone wrong alone.
    fn keep_a_witness(&mut self) {
        let players = self.present().into_iter().filter(|user| !self.users[*user].is_spectator).count();
        if !self.corrupted.is_empty() && players < 2 {
            self.add_user_as(false);
        }
    }

    fn strike(&mut self) {
        use Fault::*;
        let present = self.present();
        let user = present[self.random.below(present.len() as u64) as usize];
        let peer = self.users[user].peer();
        let longest = self.pick([500, 3_000, 3_000, 14_000]);
        let time = self.millis(longest);
        let fault = self.pick([
            Join,
            Join,
            Cut,
            Stall,
            Freeze,
            Restart,
            RestartTwice,
            JoinDuringRestart,
            Corrupt,
            Corrupt,
            Leave,
            Resume,
            ResumeRoom,
            Clock,
            Settings,
        ]);
        self.story.push(format!("{:?}: {fault:?}, peer {peer}, {time:?}", self.session.now()));
        match fault {
            Join => self.add_user(),
            Cut => self.session.network_mut().cut(peer, time),
            Stall => self.session.network_mut().stall(peer, time),
            Freeze => self.session.freeze(peer, time),
            Restart => self.session.network_mut().restart_sequencer(time / 4),
            RestartTwice => self.restart_twice(),
            JoinDuringRestart => self.join_during_restart(time),
            Corrupt => self.corrupt(user),
            Leave => self.leave(user),
            Resume => self.suspend_and_resume(&[user], time),
            ResumeRoom => self.suspend_and_resume(&present, time),
            Clock => {
                let jump = self.pick([-3_600_000, -40, 900, 3_600_000]);
                self.session.jump_clock(peer, jump);
            }
            Settings => self.change_settings(user),
        }
    }

    fn restart_twice(&mut self) {
        self.session.network_mut().restart_sequencer(Duration::ZERO);
        self.pause(1_200);
        self.session.network_mut().restart_sequencer(Duration::ZERO);
        self.count("restarts in quick succession", 1);
    }

    /// The others come back late, each after up to `time`, so that the newcomer may be first.
    fn join_during_restart(&mut self, time: Duration) {
        self.session.network_mut().restart_sequencer(Duration::ZERO);
        for user in self.present() {
            let outage = time.mul_f64(self.random.between(0.5, 1.0));
            self.session.network_mut().cut(self.users[user].peer(), outage);
        }
        let users = self.users.len();
        self.add_user();
        self.count("joins during a restart", (self.users.len() - users) as u64);
        if self.random.chance(0.5) {
            self.pause(1_200);
            self.session.network_mut().restart_sequencer(Duration::ZERO);
        }
    }

    /// Two peers never go wrong in the same way, as they would then outvote a third. Nor does one go
    /// wrong twice: a second fault in its replay cannot be told from a disagreement.
    fn corrupt(&mut self, user: usize) {
        if self.is_trusting || self.corrupted.len() == 2 || self.corrupted.contains(&user) {
            return;
        }
        self.corrupted.push(user);
        let (peer, amount) = (self.users[user].peer(), self.corrupted.len() as u32);
        self.count("second corruptions", u64::from(amount == 2));
        if self.random.chance(0.5) {
            self.session.peer_mut(peer).corrupt_game(|pit| pit.score += u64::from(amount));
        } else {
            let nudge = Command::impulse(MARKER, [0.1 * f64::from(amount), 0.0, 0.0]);
            self.session.peer_mut(peer).corrupt_world(&nudge).unwrap();
        }
    }

    /// Anyone may leave, as long as another player is playing with the record that the game is judged by.
    fn leave(&mut self, user: usize) {
        let frontier = self.session.network().sequencer().frontier().unwrap_or(u64::MAX);
        let is_keeper = |other: &usize| {
            let peer = self.session.peer(self.users[*other].peer());
            let is_current = *peer.status() == Status::Playing && peer.frontier().abs_diff(frontier) < 60;
            *other != user && peer.player().is_some() && is_current && peer.record().is_ok()
        };
        if self.present().iter().any(is_keeper) {
            self.session.peer_mut(self.users[user].peer()).leave();
            self.count("first players who left", u64::from(user == 0));
        }
    }

    /// Each goes through its bytes into a new peer. If all are suspended, the sequencer is lost too.
    fn suspend_and_resume(&mut self, users: &[usize], time: Duration) {
        let is_whole_room = users.len() == self.present().len();
        let mut files = Vec::new();
        for &user in users {
            files.push(self.session.peer_mut(self.users[user].peer()).suspend().to_bytes().unwrap());
            self.pause(300);
        }
        if is_whole_room {
            self.session.network_mut().restart_sequencer(Duration::ZERO);
        }
        self.session.run_for(time);
        for (&user, file) in users.iter().zip(files) {
            let suspended = Suspended::from_bytes(&file).unwrap();
            let peer = Peer::resume(suspended, self.users[user].settings.clone(), [0; 32]).unwrap();
            let link = self.link();
            let peer = self.session.add(peer, link);
            self.story.push(format!("{:?}: peer {} resumes as {peer}", self.session.now(), self.users[user].peer()));
            self.start_run(user, peer);
            let longest = self.pick([100, 100, 3_000]);
            self.pause(longest);
        }
        self.count(if is_whole_room { "rooms that resumed" } else { "players who resumed" }, 1);
    }

    fn change_settings(&mut self, user: usize) {
        let (link, predicts, delay) = (self.link(), self.random.chance(0.5), self.pick([0, 4]));
        // A hidden page stops stepping, and a native program need not.
        let keeps_stepping = self.seed.is_multiple_of(4);
        self.count("peers that stopped stepping", u64::from(!self.users[user].is_hidden && !keeps_stepping));
        let user = &mut self.users[user];
        user.is_hidden = !user.is_hidden;
        self.session.network_mut().set_model(user.peer(), link);
        let peer = self.session.peer_mut(user.peer());
        peer.set_prediction(predicts);
        peer.set_input_delay(delay);
        peer.set_hidden(user.is_hidden);
        peer.set_stepping(!user.is_hidden || keeps_stepping);
    }
}
