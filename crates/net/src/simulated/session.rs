use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use lockstep_core::{Bot, Certainty, Check, Config, Game, Random, Refusal, Step};
use lockstep_physics_api::PhysicsBackend;

use super::{LinkModel, SimulatedNetwork};
use crate::{Peer, PeerSettings, RecordError, RoomSettings, SessionEvent, Status};

/// The length of a frame on a display of 60 Hz.
const FRAME: Duration = Duration::from_nanos(16_666_667);
const MILLION: i128 = 1_000_000;

/// Peers of one game on a [`SimulatedNetwork`], each with its own frames, clock and bot.
///
/// After every frame it checks the invariants of that peer and of the sequencer, and panics if one fails.
///
/// Peers are numbered from 0 as they are added. A peer's link has the same number, unless other
/// links were added to the network first. Methods that take a number panic if there is no such peer.
pub struct SimulatedSession<G: Game, B> {
    config: Config<G>,
    network: SimulatedNetwork,
    random: Random,
    machines: Vec<Machine<G, B>>,
    stopwatch: fn() -> Duration,
}

struct Machine<G: Game, B> {
    peer: Peer<G, B>,
    link: usize,
    bot: Option<Box<dyn Bot<G>>>,
    frame: Duration,
    next_frame_at: Duration,
    /// Its own clock, and the virtual time at which it showed that.
    clock: Duration,
    clock_read_at: Duration,
    drift_ppm: i32,
    events: Vec<(Duration, SessionEvent)>,
    /// When each input that has not been applied was given.
    given_at: VecDeque<Duration>,
    inputs_seen: u64,
    lags: Vec<Duration>,
    frame_cost: Duration,
    /// The forecasts that have been predicted, and neither confirmed nor withdrawn.
    open_forecasts: BTreeSet<u64>,
}

impl<G: Game, B: PhysicsBackend> Machine<G, B> {
    fn note_given(&mut self, at: Duration) {
        let sent = self.peer.inputs_sent();
        self.given_at.extend((self.inputs_seen..sent).map(|_| at));
        self.inputs_seen = sent;
    }

    fn check_forecasts(&mut self) {
        for forecast in self.peer.forecasts() {
            let was_open = match forecast.certainty {
                Certainty::Predicted => !self.open_forecasts.insert(forecast.id),
                Certainty::Confirmed | Certainty::Withdrawn => self.open_forecasts.remove(&forecast.id),
            };
            assert_eq!(was_open, !forecast.is_new, "a forecast is predicted once and settled once: {forecast:?}");
        }
        assert!(self.peer.predicted().is_some() || self.open_forecasts.is_empty(), "a forecast was never settled");
    }

    fn run_frame(&mut self, network: &mut SimulatedNetwork, stopwatch: fn() -> Duration) {
        let (now, link) = (network.now(), self.link);
        let _span = tracing::debug_span!("peer", link, ?now).entered();
        let passed = (now - self.clock_read_at).as_nanos() as i128 * (MILLION + i128::from(self.drift_ppm)) / MILLION;
        self.clock += Duration::from_nanos(passed.max(0) as u64);
        self.clock_read_at = now;
        self.next_frame_at = now + self.frame;

        let started = stopwatch();
        network.deliver(link, self.clock, &mut self.peer);
        self.peer.frame_at(self.clock);
        self.frame_cost = stopwatch().saturating_sub(started);
        let stats = self.peer.stats();
        let on_their_way = (self.inputs_seen.saturating_sub(stats.inputs_landed + stats.inputs_lost)) as usize;
        let arrived = self.given_at.len().saturating_sub(on_their_way);
        self.lags.extend(self.given_at.drain(..arrived).map(|given_at| now - given_at));
        if let Some(bot) = &mut self.bot {
            self.peer.consult(bot.as_mut());
            self.note_given(now);
        }
        network.collect(link, &mut self.peer);
        self.peer.check_invariants();
        self.check_forecasts();
        network.sequencer().check_invariants();
        self.events.extend(std::iter::from_fn(|| self.peer.poll_event()).map(|event| (now, event)));
    }
}

impl<G: Game, B: PhysicsBackend> SimulatedSession<G, B> {
    /// An empty room for the game of `config`, at time 0.
    pub fn new(config: &Config<G>, room: RoomSettings, seed: u64) -> Self {
        let mut random = Random::new(seed);
        Self {
            config: config.clone(),
            network: SimulatedNetwork::new(room, random.bits()),
            random,
            machines: Vec::new(),
            stopwatch: || Duration::ZERO,
        }
    }

    /// Adds a peer, which starts to connect, and gives its number.
    pub fn add_peer(&mut self, settings: PeerSettings, link: LinkModel) -> Result<usize, Refusal> {
        let peer = Peer::new(&self.config, settings, self.network.secret())?;
        Ok(self.add(peer, link))
    }

    /// Adds a peer that was made elsewhere, as with another config or a known secret.
    pub fn add(&mut self, peer: Peer<G, B>, link: LinkModel) -> usize {
        let now = self.now();
        self.machines.push(Machine {
            peer,
            link: self.network.add_link(link),
            bot: None,
            frame: FRAME,
            next_frame_at: now + Duration::from_nanos(self.random.below(FRAME.as_nanos() as u64)),
            clock: Duration::from_millis(self.random.below(1_000_000_000)),
            clock_read_at: now,
            drift_ppm: 0,
            events: Vec::new(),
            given_at: VecDeque::new(),
            inputs_seen: 0,
            lags: Vec::new(),
            frame_cost: Duration::ZERO,
            open_forecasts: BTreeSet::new(),
        });
        self.machines.len() - 1
    }

    /// Has a bot play for a peer, or none.
    pub fn set_bot(&mut self, peer: usize, bot: Option<Box<dyn Bot<G>>>) {
        self.machines[peer].bot = bot;
    }

    /// Sets the length of a peer's frames, a sixtieth of a second by default and at least 1 ms.
    pub fn set_frame(&mut self, peer: usize, frame: Duration) {
        self.machines[peer].frame = frame.max(Duration::from_millis(1));
    }

    /// Makes a peer's clock run fast by this many parts in a million, or slow if it is negative.
    pub fn set_drift(&mut self, peer: usize, ppm: i32) {
        self.machines[peer].drift_ppm = ppm;
    }

    /// Sets a peer's clock forward, or back if `millis` is negative.
    pub fn jump_clock(&mut self, peer: usize, millis: i64) {
        let (clock, jump) = (&mut self.machines[peer].clock, Duration::from_millis(millis.unsigned_abs()));
        *clock = if millis < 0 { clock.saturating_sub(jump) } else { *clock + jump };
    }

    /// Gives a peer no frames for `time`, as if its process were suspended.
    pub fn freeze(&mut self, peer: usize, time: Duration) {
        let machine = &mut self.machines[peer];
        machine.next_frame_at = machine.next_frame_at.max(self.network.now() + time);
    }

    /// The virtual time.
    pub fn now(&self) -> Duration {
        self.network.now()
    }

    /// The network, to read.
    pub fn network(&self) -> &SimulatedNetwork {
        &self.network
    }

    /// The network, to cut links and restart the sequencer.
    pub fn network_mut(&mut self) -> &mut SimulatedNetwork {
        &mut self.network
    }

    /// One peer.
    pub fn peer(&self, peer: usize) -> &Peer<G, B> {
        &self.machines[peer].peer
    }

    /// One peer, to give inputs to. They are sent at once.
    pub fn peer_mut(&mut self, peer: usize) -> &mut Peer<G, B> {
        &mut self.machines[peer].peer
    }

    /// Every peer, in order.
    pub fn peers(&self) -> impl ExactSizeIterator<Item = &Peer<G, B>> {
        self.machines.iter().map(|machine| &machine.peer)
    }

    /// All that has happened to a peer's session, with the virtual time of each.
    pub fn events(&self, peer: usize) -> &[(Duration, SessionEvent)] {
        &self.machines[peer].events
    }

    /// For each of a peer's inputs, the time from giving it until the confirmed world applied it.
    pub fn lags(&self, peer: usize) -> &[Duration] {
        &self.machines[peer].lags
    }

    /// Has frames timed by a real clock, such as the thread's processor time. Nothing in the session depends on it.
    pub fn set_stopwatch(&mut self, stopwatch: fn() -> Duration) {
        self.stopwatch = stopwatch;
    }

    /// What a peer's last frame took by the [stopwatch](Self::set_stopwatch), with its messages and without its bot.
    pub fn frame_cost(&self, peer: usize) -> Duration {
        self.machines[peer].frame_cost
    }

    /// Runs the next frame of any peer, and gives that peer's number.
    pub fn next_frame(&mut self) -> Option<usize> {
        self.next_frame_by(Duration::MAX)
    }

    fn next_frame_by(&mut self, end: Duration) -> Option<usize> {
        let now = self.now();
        for machine in &mut self.machines {
            if machine.inputs_seen != machine.peer.inputs_sent() {
                machine.note_given(now);
                self.network.collect(machine.link, &mut machine.peer);
            }
        }
        let (index, machine) = self.machines.iter_mut().enumerate().min_by_key(|(_, machine)| machine.next_frame_at)?;
        (machine.next_frame_at <= end).then(|| {
            self.network.run_to(machine.next_frame_at);
            machine.run_frame(&mut self.network, self.stopwatch);
            index
        })
    }

    /// Lets `time` pass.
    pub fn run_for(&mut self, time: Duration) {
        self.run_until(time, |_| false);
    }

    /// Runs until `is_done`, which is asked after every frame, and says whether that was within `time`.
    pub fn run_until(&mut self, time: Duration, mut is_done: impl FnMut(&Self) -> bool) -> bool {
        let end = self.now().saturating_add(time);
        while !is_done(self) {
            if self.next_frame_by(end).is_none() {
                self.network.run_to(end);
                return false;
            }
        }
        true
    }

    /// Ends the session: takes the bots off, waits for every input to be applied and every record to be
    /// whole, and stops the sequencer at step `at_least` or soon after.
    ///
    /// If all peers that have not closed come to agree there within `time`, it gives their check.
    /// [`SimulatedNetwork::stop_at`] lets the session go on.
    pub fn settle(&mut self, at_least: Step, time: Duration) -> Option<Check> {
        self.machines.iter_mut().for_each(|machine| machine.bot = None);
        let end = self.now().saturating_add(time);
        while self.now() < end {
            self.network.stop_at(None);
            self.run_until(end - self.now(), |session| session.open_peers().all(is_quiet));
            let last = at_least.max(self.network.sequencer().frontier().unwrap_or(0));
            self.network.stop_at(Some(last));
            let has_ended = |session: &Self| {
                let frontier = session.network.sequencer().frontier().filter(|frontier| *frontier >= last);
                session.open_peers().all(|peer| Some(peer.simulation().step()) == frontier)
            };
            let is_disturbed = |session: &Self| !session.open_peers().all(is_quiet);
            self.run_until(end.saturating_sub(self.now()), |session| has_ended(session) || is_disturbed(session));
            let check = self.open_peers().next()?.simulation().check();
            if has_ended(self) && self.open_peers().all(|peer| is_quiet(peer) && peer.simulation().check() == check) {
                return Some(check);
            }
            // One of them has desynced, and the next check will show it.
            self.network.stop_at(None);
            self.run_for(Duration::from_millis(250));
        }
        None
    }

    fn open_peers(&self) -> impl Iterator<Item = &Peer<G, B>> {
        self.peers().filter(|peer| !matches!(peer.status(), Status::Closed(_)))
    }
}

fn is_quiet<G: Game, B: PhysicsBackend>(peer: &Peer<G, B>) -> bool {
    *peer.status() == Status::Playing
        && !peer.has_inputs_on_their_way()
        && peer.record().err() != Some(RecordError::Incomplete)
}
