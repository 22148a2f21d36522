//! What `join` prints at the end.

use std::fmt;

use lockstep3d::{Check, FirstDifference, Game, PhysicsBackend, PlayerId, Step};
use serde::Serialize;

use super::files::{Displaced, Files};
use super::play::Player;
use super::{RoomHost, matched_room, peer_of};
use crate::network_report::{DatagramLoss, Lag};

#[derive(Serialize)]
pub struct Report {
    player: Option<PlayerId>,
    /// The room that quick match chose.
    matched_room: Option<String>,
    match_id: Option<String>,
    seed: u64,
    steps: Step,
    checks: Vec<Check>,
    agreed: bool,
    /// The step from which this machine and another each replay to their own result.
    disagreement: Option<Step>,
    /// Where its first traced desync began.
    #[serde(flatten)]
    first: Option<FirstDifference>,
    inputs_sent: u64,
    inputs_landed: u64,
    inputs_lost: u64,
    snapshots_restored: u64,
    round_trip_ms: f64,
    lag_ms: Lag,
    /// None if the WebSocket alone carried the game at the end.
    datagrams: Option<DatagramLoss>,
    displaced: Vec<Displaced>,
    suspended: Option<String>,
}

impl Report {
    pub fn new<G: Game, B: PhysicsBackend>(host: &RoomHost<G, B>, player: &Player, seed: u64) -> Self {
        let peer = peer_of(host);
        let stats = peer.stats();
        Self {
            player: peer.player(),
            matched_room: matched_room(host).map(str::to_owned),
            match_id: peer.match_id(),
            seed,
            steps: peer.simulation().step(),
            checks: player.checks(),
            agreed: stats.checks_failed == 0 && peer.divergences().is_empty() && peer.disagreement().is_none(),
            disagreement: peer.disagreement(),
            first: peer.divergences().iter().find_map(|report| report.first.clone()),
            inputs_sent: stats.inputs_sent,
            inputs_landed: stats.inputs_landed,
            inputs_lost: stats.inputs_lost,
            snapshots_restored: player.snapshots_restored(),
            round_trip_ms: stats.round_trip.as_secs_f64() * 1e3,
            lag_ms: Lag { median: player.lags().percentile(50), p99: player.lags().percentile(99) },
            datagrams: DatagramLoss::of(&stats),
            displaced: Vec::new(),
            suspended: None,
        }
    }

    pub fn add_files<G: Game>(&mut self, files: &Files<G>) {
        self.displaced = files.displaced().to_vec();
        self.suspended = files.suspended().map(|path| path.display().to_string());
    }

    /// Whether all that this peer played is in the room's game, as it computed it.
    pub fn is_clean(&self) -> bool {
        self.agreed && self.inputs_lost == 0 && self.displaced.is_empty()
    }
}

pub fn name(player: Option<PlayerId>) -> String {
    player.map_or("a spectator".into(), |player| format!("player {player}"))
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { seed, steps, inputs_sent, inputs_landed, inputs_lost, round_trip_ms, .. } = self;
        let ending = self.suspended.as_ref().map_or("left".into(), |path| format!("suspended to {path}"));
        writeln!(f, "{ending} at step {steps}, as {} with seed {seed}", name(self.player))?;
        writeln!(f, "{inputs_landed} of {inputs_sent} inputs were applied; the round trip was {round_trip_ms:.0} ms")?;
        if *inputs_landed > 0 {
            writeln!(f, "{}", self.lag_ms)?;
        }
        if let Some(loss) = &self.datagrams {
            writeln!(f, "it played over {loss}")?;
        }
        if *inputs_lost > 0 {
            writeln!(f, "INPUTS LOST: {inputs_lost} are not in the room's game")?;
        }
        for Displaced { steps, path } in &self.displaced {
            let kept = path.as_ref().map_or("not saved".into(), |path| format!("kept in {path}"));
            writeln!(f, "DISPLACED: a game of {steps} steps, {kept}")?;
        }
        self.first.iter().try_for_each(|first| writeln!(f, "{first}"))?;
        match (self.disagreement, self.checks.last()) {
            (Some(step), _) => writeln!(f, "DESYNC: this machine and another disagree from step {step}"),
            _ if !self.agreed => writeln!(f, "DESYNC: this peer failed a check"),
            (_, Some(Check { step, checksum, .. })) => {
                writeln!(f, "all {} checks agreed; the last, at step {step}, was {checksum}", self.checks.len())
            }
            (_, None) => writeln!(f, "it ended before its first check"),
        }
    }
}
