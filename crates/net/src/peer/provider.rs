//! What a peer does for others: it creates rooms, votes on snapshots, and hands on the past.

use std::time::Duration;

use lockstep_core::Step;

use super::checks::Checks;
use super::compressor::{Answer, Compressor};
use super::connection::Connection;
use super::membership::Membership;
use super::phase::Phase;
use super::recovery::Recovery;
use super::replica::Replica;
use super::snapshots::Snapshots;
use crate::abilities::Abilities;
use crate::time::steps_in;
use crate::timeouts::SNAPSHOT_VOTE_MAX_LAG;
use crate::wire::{self, History, Offer, ProviderRequest, RoomConfig, Span, Up};

/// A sequencer asks for no more at once.
const MAX_BLOBS_QUEUED: usize = 8;
/// The steps whose hashes go with an excerpt of a trace: half a minute, at the usual rate.
const TRACE_STEPS_SENT: Step = 1_800;

#[derive(Default)]
pub(super) struct Provider {
    snapshots: Snapshots,
    compressor: Compressor,
}

/// What requests are answered from.
pub(super) struct Sources<'a> {
    /// What the turns of a new game would need.
    pub(super) new_game_needs: Abilities,
    pub(super) room: &'a Membership,
    pub(super) recovery: &'a Recovery,
    pub(super) checks: &'a Checks,
    pub(super) replica: &'a dyn Replica,
    pub(super) is_authority: bool,
}

impl Provider {
    pub(super) fn on_request(
        &mut self,
        id: u32,
        limit: usize,
        request: &ProviderRequest,
        sources: &Sources,
        connection: &mut Connection,
    ) {
        let bytes = match request {
            _ if connection.blobs_queued() + self.compressor.len() >= MAX_BLOBS_QUEUED => None,
            ProviderRequest::Offer => return send(Answer { id, limit, bytes: offer(sources) }, connection),
            ProviderRequest::Snapshot { turn } => self.snapshots.bytes_of(*turn),
            ProviderRequest::History(span) => history(span, sources),
            ProviderRequest::Inspection(step) if step & wire::TRACE_REQUEST != 0 => {
                trace(step ^ wire::TRACE_REQUEST, sources)
            }
            ProviderRequest::Inspection(step) => sources.checks.agreed_inspection(*step).map(wire::encode),
        };
        let Some(bytes) = bytes else { return connection.send(&Up::Decline { id }) };
        if let Some(answer) = self.compressor.push(Answer { id, limit, bytes }) {
            send(answer, connection);
        }
    }

    /// The world is at the start of `turn`, which calls a vote.
    pub(super) fn vote_on_snapshot(
        &mut self,
        now: Duration,
        turn: u64,
        room: &Membership,
        replica: &dyn Replica,
        connection: &mut Connection,
    ) {
        let max_lag = steps_in(SNAPSHOT_VOTE_MAX_LAG, room.config().rate) + room.config().turn_steps();
        if replica.step() + max_lag >= room.frontier()
            && connection.is_welcomed()
            && let Some(vote) = self.snapshots.start(now, turn, replica.start_save())
        {
            connection.send(&vote);
        }
    }

    pub(super) fn on_frame(&mut self, now: Duration, elapsed: Duration, connection: &mut Connection) {
        if let Some(vote) = self.snapshots.on_frame(now, elapsed) {
            connection.send(&vote);
        }
        self.compressor.on_frame(elapsed).into_iter().for_each(|answer| send(answer, connection));
    }

    pub(super) fn on_disconnected(&mut self) {
        self.snapshots.on_disconnected();
        self.compressor = Compressor::default();
    }
}

fn send(Answer { id, limit, bytes }: Answer, connection: &mut Connection) {
    if bytes.len() <= limit {
        connection.send_blob(id, bytes);
    } else {
        connection.send(&Up::Decline { id });
    }
}

/// The blob that creates a room: from this peer's game if it has the world, and else for a new game.
fn offer(&Sources { new_game_needs, room, recovery, replica, .. }: &Sources) -> Vec<u8> {
    let mut config = match recovery.phase() {
        Phase::AwaitingSetup { own_config } => RoomConfig::clone(own_config),
        _ => room.config().clone(),
    };
    let is_under_way = room.is_in_room() && recovery.has_world(replica.step(), room);
    if !is_under_way {
        config.set_needs(new_game_needs);
    }
    let recent = is_under_way.then(|| room.log().window().to_recent());
    wire::encode(&Offer { config, setup: &wire::compress(&replica.setup()), recent })
}

/// An excerpt of the trace that ends at `step`, unless this peer may have gone wrong by then too.
fn trace(step: Step, &Sources { checks, replica, .. }: &Sources) -> Option<Vec<u8>> {
    let trace = replica.trace().filter(|_| checks.is_agreed_through(step))?;
    Some(wire::encode(&trace.excerpt(step, TRACE_STEPS_SENT)))
}

/// The history of `span`, to be compressed, if it has those turns and can vouch for those results.
fn history(span: &Span, &Sources { room, recovery, checks, replica, is_authority, .. }: &Sources) -> Option<Vec<u8>> {
    let (Span { turns, steps }, log) = (span, room.log());
    // Turns prove themselves by their hash. Checks and outcomes do not, so it passes on only those
    // that led to a confirmed check, unless its own word is the last.
    let has_last_word = (is_authority || log.head().seats.len() <= 1) && recovery.phase().is_stepping();
    let vouched_to = if has_last_word { replica.step() } else { checks.vouched_to() };
    let is_recorded = recovery.coverage().hole().is_none_or(|hole| steps.end <= hole.start || hole.end <= steps.start);
    let is_on_chain = !log.is_too_long() && room.config().step_of(log.whole_from()) <= steps.start;
    let has_results = steps.is_empty() || (steps.end <= vouched_to && is_recorded && is_on_chain);
    if !log.has(turns) || !has_results {
        return None;
    }
    let results = if steps.is_empty() { Vec::new() } else { replica.results(steps) };
    Some(wire::encode(&History { turns: log.range(turns.clone()).collect(), results: &results }))
}
