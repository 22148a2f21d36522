//! A simulated session with its faults, and what came of it.

use std::path::Path;
use std::time::Duration;

use cpu_time::ThreadTime;
use lockstep3d::net::{Divergence, Limits, LinkModel, Peer, PeerSettings, RoomSettings, SimulatedSession, Status};
use lockstep3d::{
    Action, BodyId, CHECK_INTERVAL, Checksum, Command, Difference, FirstDifference, Game, PhysicsBackend, Record, Step,
    Vec3,
};
use serde::Serialize;

use super::frames::{Frames, Most, Spread};
use crate::failure::Failure;
use crate::games::{BotSlot, Playable};
use crate::network_report::{DatagramLoss, Lag};
use crate::progress::Progress;
use crate::traces;

pub const OUTAGE: Duration = Duration::from_secs(2);
const DOWNTIME: Duration = Duration::from_millis(500);
/// More than a frame, so that on a steady link the first peer is the leader.
const HEAD_START: Duration = Duration::from_millis(20);
const NUDGE: Vec3 = Vec3::new(0.001, 0.0, 0.0);
/// A session that gets no further in this much virtual time never will.
const STALL_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Plan {
    pub peers: usize,
    pub steps: Step,
    pub link: LinkModel,
    pub seed: u64,
    pub turn_steps: u32,
    pub settings: PeerSettings,
    pub faults: Vec<(Step, Fault)>,
    /// Whether the report has the frames' times, which make it differ from run to run.
    pub reports_times: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    Join,
    /// The second peer loses its connection.
    Drop,
    Restart,
    /// Moves a body on the last of the first peers.
    Nudge(BodyId),
}

pub struct Played<G: Game, B> {
    pub session: SimulatedSession<G, B>,
    pub report: Report,
    /// When each fault struck.
    pub faults: Vec<(Duration, Fault)>,
    /// Each peer's.
    pub frames: Vec<Frames>,
}

#[derive(Serialize)]
pub struct Report {
    pub agreed: bool,
    pub seconds: f64,
    pub inputs_sent: u64,
    /// The inputs that the record holds at the end.
    pub inputs_landed: u64,
    pub rollbacks: u64,
    pub steps_run_again: u64,
    /// Without those of peers that lost a tie and then proved right.
    pub divergences: Vec<Desync>,
    /// Peers that found another machine replaying the same record to another result.
    pub disagreements: Vec<Disagreement>,
    /// Games that peers had, and that the room did not go on with.
    pub displaced: Vec<Displaced>,
    pub peers: Vec<PeerReport>,
    pub lag_ms: Lag,
}

#[derive(Serialize)]
pub struct Desync {
    /// From 1.
    pub peer: usize,
    pub step: Step,
    pub bodies: Vec<BodyId>,
    pub healed: bool,
    pub differences: Vec<Difference>,
    #[serde(flatten)]
    pub first: Option<FirstDifference>,
}

#[derive(Serialize)]
pub struct Disagreement {
    /// From 1.
    pub peer: usize,
    pub step: Step,
}

#[derive(Serialize)]
pub struct Displaced {
    /// From 1.
    pub peer: usize,
    pub steps: Step,
}

#[derive(Serialize)]
pub struct PeerReport {
    pub step: Step,
    pub checksum: Checksum,
    pub status: String,
    /// Downstream.
    pub bytes_per_second: f64,
    pub bytes_per_second_up: f64,
    pub round_trip_ms: f64,
    pub checks_agreed: u64,
    pub datagrams: Option<DatagramLoss>,
    /// In processor time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frame_ms: Option<Spread>,
    pub corrections: Spread,
    pub most: Most,
}

/// A scene may hold far more in an input, or in a step, than a stranger would be allowed.
fn roomy() -> RoomSettings {
    let mut limits = Limits::default();
    (limits.message_bytes, limits.input_bytes) = (16 << 20, 4 << 20);
    (limits.setup_bytes, limits.snapshot_bytes, limits.record_bytes) = (256 << 20, 256 << 20, 256 << 20);
    (limits.inputs_per_second, limits.peers) = (100_000, 512);
    RoomSettings::new().limits(limits)
}

impl Plan {
    pub fn play<G: Game, B: PhysicsBackend>(&self, game: &Playable<G>) -> Result<Played<G, B>, Failure> {
        let mut session = SimulatedSession::new(&game.config, roomy(), self.seed);
        session.set_stopwatch(|| ThreadTime::now().as_duration());
        let mut frames: Vec<Frames> = Vec::new();
        let (mut waiting, mut faults, mut joined_at) = (self.faults.clone(), Vec::new(), Vec::new());
        let mut is_acting = Vec::new();
        let mut add_peer = |session: &mut SimulatedSession<G, B>, is_acting: &mut Vec<bool>| {
            let settings = self.settings.clone().turn_steps(self.turn_steps).assets(game.assets.clone());
            let index = session.add_peer(settings, self.link);
            let index = index.map_err(|refusal| Failure::bad_input(format!("{}: {refusal}", game.name)))?;
            // A scene's inputs are shared out among those who are there from the start.
            let slot = BotSlot { index, count: self.peers, seed: self.seed.wrapping_add(index as u64) };
            session.set_bot(index, (index < self.peers || !game.is_scripted()).then(|| game.bot(slot)));
            is_acting.push(true);
            joined_at.push(session.now());
            Ok::<(), Failure>(())
        };
        for index in 0..self.peers {
            add_peer(&mut session, &mut is_acting)?;
            if index == 0 {
                session.run_for(HEAD_START);
            }
        }

        let (mut progress, mut reached, mut moved_at) = (Progress::new(self.steps), 0, Duration::ZERO);
        while (is_acting.contains(&true) || !waiting.is_empty())
            && let Some(index) = session.next_frame()
        {
            let peer = session.peer(index);
            let (step, is_playing) = (peer.simulation().step(), *peer.status() == Status::Playing);
            frames.resize_with(is_acting.len(), Frames::default);
            frames[index].add(peer, session.frame_cost(index));
            let has_acted = is_playing && peer.simulation().players().any(|(player, _)| Some(player) == peer.player());
            if (has_acted && peer.view().step >= self.steps) || matches!(peer.status(), Status::Closed(_)) {
                session.set_bot(index, None);
                is_acting[index] = false;
            }
            while reached < step.min(self.steps) {
                progress.step();
                (reached, moved_at) = (reached + 1, session.now());
            }
            if session.now() - moved_at > STALL_TIMEOUT {
                return Err(stuck(reached));
            }
            let due = waiting.iter().position(|(at, fault)| is_playing && self.is_due(*fault, *at, index, &session));
            let Some((_, fault)) = due.map(|due| waiting.remove(due)) else { continue };
            faults.push((session.now(), fault));
            match fault {
                Fault::Join => add_peer(&mut session, &mut is_acting)?,
                Fault::Drop => session.network_mut().cut(1, OUTAGE),
                Fault::Restart => session.network_mut().restart_sequencer(DOWNTIME),
                Fault::Nudge(body) => nudge(&mut session, index, body)?,
            }
        }
        let is_settled = session.settle(self.steps, STALL_TIMEOUT).is_some();
        frames.resize_with(joined_at.len(), Frames::default);
        let report = Report::of(&session, is_settled, &joined_at, &frames, self.reports_times);
        let has_desynced = !report.divergences.is_empty() || !report.disagreements.is_empty();
        if !is_settled && !has_desynced {
            return Err(stuck(reached));
        }
        if let Some(Status::Closed(reason)) =
            session.peers().map(|peer| peer.status()).find(|status| matches!(status, Status::Closed(_)))
            && !has_desynced
        {
            return Err(Failure::bad_input(format!("{}: a peer had to stop: {reason}", game.name)));
        }
        if session.peers().any(|peer| peer.stats().inputs_refused > 0) {
            return Err(Failure::bad_input(format!(
                "{}: an input is over 4 MiB, or thousands come at once",
                game.name
            )));
        }
        Ok(Played { session, report, faults, frames })
    }

    /// Whether a fault for step `at` should strike now, after a frame of peer `index`.
    fn is_due<G: Game, B: PhysicsBackend>(
        &self,
        fault: Fault,
        at: Step,
        index: usize,
        session: &SimulatedSession<G, B>,
    ) -> bool {
        let peer = session.peer(index);
        let step = peer.simulation().step();
        // A predicting peer confirms a turn at a time, and must not jump past the check that follows.
        let will_pass = peer.predicted().is_some() && step + Step::from(self.turn_steps) > at;
        match fault {
            Fault::Nudge(_) => {
                index + 1 == self.peers && (step >= at || (will_pass && step / CHECK_INTERVAL == at / CHECK_INTERVAL))
            }
            Fault::Drop => index == 1 && step >= at,
            Fault::Join | Fault::Restart => step >= at,
        }
    }
}

fn stuck(step: Step) -> Failure {
    Failure::bad_input(format!(
        "the peers could not play on from step {step}: this network is too slow or loses too much"
    ))
}

fn nudge<G: Game, B: PhysicsBackend>(
    session: &mut SimulatedSession<G, B>,
    peer: usize,
    body: BodyId,
) -> Result<(), Failure> {
    let simulation = session.peer(peer).simulation();
    let missing = || Failure::bad_input(format!("--corrupt-at: there is no body {body} at step {}", simulation.step()));
    let position = simulation.world().body(body).ok_or_else(missing)?.position + NUDGE;
    session.peer_mut(peer).corrupt_world(&Command::teleport(body, position)).map_err(Failure::bad_input)
}

/// The peer whose record stands for the room's: the first that is still playing.
fn witness<G: Game, B: PhysicsBackend>(session: &SimulatedSession<G, B>) -> &Peer<G, B> {
    session.peers().find(|peer| *peer.status() == Status::Playing).unwrap_or(session.peer(0))
}

/// Counted in the record, because a peer's own count includes inputs of a game that was then displaced.
fn inputs_applied<G: Game, B: PhysicsBackend>(session: &SimulatedSession<G, B>) -> u64 {
    match witness(session).record() {
        Ok(record) => {
            record.entries.iter().filter(|(_, entry)| matches!(entry.action, Action::Input(_))).count() as u64
        }
        // The game has outgrown a record, so only the peers can say.
        Err(_) => session.peers().map(|peer| peer.stats().inputs_landed).sum(),
    }
}

impl<G: Game, B: PhysicsBackend> Played<G, B> {
    /// The room's record, with a check of its last step.
    pub fn record(&self) -> Result<Record<G>, Failure> {
        witness(&self.session)
            .closed_record()
            .map_err(|error| Failure::bad_input(format!("there is no replay: {error}")))
    }

    pub fn save_record(&self, path: &Path) -> Result<(), Failure> {
        traces::save_with_trace(path, self.record()?, witness(&self.session).trace())
    }
}

impl Report {
    pub fn has_every_input(&self) -> bool {
        self.inputs_landed == self.inputs_sent
    }

    /// Whether nothing went wrong that a player would have noticed.
    pub fn is_clean(&self) -> bool {
        self.agreed && self.divergences.is_empty() && self.disagreements.is_empty() && self.has_every_input()
    }

    fn of<G: Game, B: PhysicsBackend>(
        session: &SimulatedSession<G, B>,
        is_settled: bool,
        joined_at: &[Duration],
        frames: &[Frames],
        reports_times: bool,
    ) -> Self {
        let stats: Vec<_> = session.peers().map(|peer| peer.stats()).collect();
        let mut lags: Vec<_> = (0..stats.len()).flat_map(|peer| session.lags(peer)).copied().collect();
        lags.sort();
        let lag_at = |percent: usize| lags.get(lags.len() * percent / 100).copied().map_or(0.0, millis);
        let desyncs = session.peers().zip(1..).flat_map(|(peer, number)| {
            peer.divergences().iter().filter(|report| !report.vindicated).map(move |report| Desync::of(number, report))
        });
        let disagreements = session
            .peers()
            .zip(1..)
            .filter_map(|(peer, number)| Some(Disagreement { peer: number, step: peer.disagreement()? }));
        let displaced = session.peers().zip(1..).flat_map(|(peer, number)| {
            peer.displaced().iter().map(move |game| Displaced { peer: number, steps: game.steps() })
        });
        let peers =
            session.peers().zip(&stats).zip(joined_at).zip(frames).map(|(((peer, stats), joined_at), frames)| {
                let per_second = |bytes: u64| (bytes as f64 / (session.now() - *joined_at).as_secs_f64()).round();
                PeerReport {
                    step: peer.simulation().step(),
                    checksum: peer.simulation().checksum(),
                    status: peer.status().to_string(),
                    bytes_per_second: per_second(stats.bytes_received),
                    bytes_per_second_up: per_second(stats.bytes_sent),
                    round_trip_ms: millis(stats.round_trip),
                    checks_agreed: stats.checks_agreed,
                    datagrams: DatagramLoss::of(stats),
                    frame_ms: reports_times.then(|| frames.costs_ms()),
                    corrections: frames.corrections(),
                    most: frames.most(),
                }
            });
        Self {
            agreed: is_settled && session.peers().all(|peer| *peer.status() == Status::Playing),
            seconds: session.now().as_millis() as f64 / 1e3,
            inputs_sent: stats.iter().map(|stats| stats.inputs_sent).sum(),
            inputs_landed: inputs_applied(session),
            rollbacks: stats.iter().map(|stats| stats.rollbacks).sum(),
            steps_run_again: stats.iter().map(|stats| stats.steps_run_again).sum(),
            divergences: desyncs.collect(),
            disagreements: disagreements.collect(),
            displaced: displaced.collect(),
            peers: peers.collect(),
            lag_ms: Lag { median: lag_at(50), p99: lag_at(99) },
        }
    }
}

impl Desync {
    fn of(peer: usize, report: &Divergence) -> Self {
        let (healed, differences) = (report.healed_at.is_some(), report.differences.clone());
        Self { peer, step: report.step, bodies: report.bodies(), healed, differences, first: report.first.clone() }
    }
}

/// To a tenth.
fn millis(time: Duration) -> f64 {
    (time.as_secs_f64() * 1e4).round() / 10.0
}

#[cfg(test)]
mod tests {
    use lockstep3d::{Config, DefaultBackend, SceneGame, WorldDesc};

    use super::*;

    #[test]
    fn a_session_whose_record_lacks_an_input_is_not_clean_though_its_peers_agree() {
        let mut session =
            SimulatedSession::<SceneGame, DefaultBackend>::new(&Config::new(WorldDesc::new()), roomy(), 0);
        let peer = session.add_peer(PeerSettings::new(), LinkModel::new()).unwrap();
        let input = Command::SetGravity { gravity: Vec3::ZERO };
        let report = |session: &SimulatedSession<_, _>| {
            Report::of(session, true, &[Duration::ZERO], &[Frames::default()], false)
        };
        session.peer_mut(peer).input(input.clone()).unwrap();
        session.settle(60, STALL_TIMEOUT).unwrap();
        assert!(report(&session).is_clean());

        session.peer_mut(peer).input(input).unwrap();

        let report = report(&session);
        assert_eq!((report.agreed, report.inputs_sent, report.inputs_landed, report.is_clean()), (true, 2, 1, false));
    }
}
