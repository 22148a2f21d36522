//! The transitions between a peer's phases: how it gets a world when it has none that it can trust,
//! and the past that its record lacks.
//!
//! Joining late, coming back after a long time, being rewound, resyncing and skipping ahead all go
//! this one way.

use lockstep_core::{SavedState, Step};

use super::checks::Failure;
use super::connection::MAX_BLOB_BYTES;
use super::coverage::Coverage;
use super::diagnosis::Diagnosis;
use super::lag::LagMonitor;
use super::membership::{Arrival, Membership};
use super::parts::Parts;
use super::phase::{Phase, Purpose};
use super::requester::{ChosenSnapshot, Requester};
use super::settings::JoinBy;
use super::status::{RecordError, SessionEvent};
use crate::Reason;
use crate::wire::{self, History, RoomConfig, Span, StateRequest};

/// Rounds of asking for a world before it gives up. They outlast the default hold on a seat, as the
/// peer that has the record may be away.
const MAX_ATTEMPTS: u32 = 32;
/// An inspection is requested only if it is among this many of the latest, so that the others still have it.
const INSPECTIONS_REQUESTED: u64 = 4;

pub(super) struct Recovery {
    phase: Phase,
    coverage: Coverage,
    requester: Requester,
    lag: LagMonitor,
}

impl Recovery {
    pub(super) fn new() -> Self {
        Self::starting_in(Phase::Outside, Coverage::Whole)
    }

    /// For a game that was suspended in a room, or that brings its own.
    pub(super) fn resumed(coverage: Coverage) -> Self {
        let phase = if coverage.trusts_world() { Phase::CatchingUp } else { Phase::FetchingHistory };
        Self::starting_in(phase(Purpose::Join), coverage)
    }

    fn starting_in(phase: Phase, coverage: Coverage) -> Self {
        Self { phase, coverage, requester: Requester::default(), lag: LagMonitor::default() }
    }

    pub(super) fn phase(&self) -> &Phase {
        &self.phase
    }

    pub(super) fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    pub(super) fn is_lagging(&self) -> bool {
        self.lag.is_lagging()
    }

    pub(super) fn awaits_blob(&self) -> bool {
        match self.phase {
            Phase::AwaitingSetup { .. }
            | Phase::FetchingSnapshot(_)
            | Phase::FetchingHistory(_)
            | Phase::Diagnosing(_) => true,
            Phase::Outside | Phase::CatchingUp(_) | Phase::Live | Phase::Closed(_) => false,
        }
    }

    /// Whether a whole round of asking for a world has failed.
    pub(super) fn is_stranded(&self) -> bool {
        self.requester.failures() > 0 && matches!(self.phase, Phase::FetchingSnapshot(_) | Phase::FetchingHistory(_))
    }

    /// Whether a world at `step` can reach the frontier with the turns that the log has.
    pub(super) fn can_step_on(&self, step: Step, room: &Membership) -> bool {
        self.coverage.trusts_world() && step / room.config().turn_steps() >= room.log().whole_from()
    }

    /// Whether it has the world at the frontier, or all that it needs to get there by itself.
    pub(super) fn has_world(&self, step: Step, room: &Membership) -> bool {
        let has_setup = !matches!(self.phase, Phase::AwaitingSetup { .. });
        has_setup && (room.log().whole_from() == 0 || self.can_step_on(step, room))
    }

    pub(super) fn record_state(&self, room: &Membership) -> Result<(), RecordError> {
        if room.log().is_too_long() {
            Err(RecordError::TooLong)
        } else if self.coverage != Coverage::Whole || room.log().gap().is_some() {
            Err(RecordError::Incomplete)
        } else {
            Ok(())
        }
    }

    fn enter(&mut self, phase: Phase) {
        tracing::debug!(from = self.phase.name(), to = phase.name(), purpose = ?phase.purpose(), "phase");
        self.phase = phase;
    }

    fn purpose(&self) -> Purpose {
        self.phase.purpose().unwrap_or(Purpose::Join)
    }

    // What happens to the peer.

    pub(super) fn on_welcome(&mut self, arrival: Arrival, parts: &mut Parts) -> Result<(), Reason> {
        self.requester.reset();
        if let Some(former_config) = arrival.former_config {
            self.change_game(former_config, parts)?;
        }
        match self.phase {
            Phase::Live | Phase::CatchingUp(Purpose::SkipAhead) => self.enter(Phase::CatchingUp(Purpose::Join)),
            Phase::FetchingSnapshot(Purpose::SkipAhead) => self.enter(Phase::FetchingSnapshot(Purpose::Join)),
            _ => {}
        }
        if parts.replica.step() > arrival.valid_to {
            parts.desyncs.on_turns_lost();
            self.distrust_world(arrival.valid_to, parts);
            if !matches!(self.phase, Phase::Diagnosing(_)) {
                self.fetch_world(self.purpose(), parts);
            }
        }
        self.advance(parts)?;
        if self.phase.is_stepping() {
            parts.send_votes_again();
        }
        Ok(())
    }

    pub(super) fn on_disconnected(&mut self) {
        self.requester.reset();
    }

    pub(super) fn on_snapshot_chosen(&mut self, id: u32, snapshot: ChosenSnapshot) {
        self.requester.on_snapshot_chosen(id, snapshot);
    }

    /// Request `id` has been answered, with a blob or without.
    pub(super) fn on_answer(&mut self, id: u32, blob: Option<&[u8]>, parts: &mut Parts) -> Result<(), Reason> {
        let Some(pending) = self.requester.on_answer(id) else { return Ok(()) };
        let bytes = blob.and_then(|blob| wire::expand(blob, MAX_BLOB_BYTES));
        match pending.request {
            StateRequest::Setup => self.adopt_config(Some(&bytes.ok_or(Reason::OtherSetup)?), parts)?,
            StateRequest::Inspection(_) => {
                if let Phase::Diagnosing(diagnosis) = &self.phase {
                    let next = diagnosis.on_answer(bytes.as_deref(), parts);
                    self.ask_or_resync(next, parts);
                }
            }
            StateRequest::Snapshot { unconfirmed } => {
                let chosen = pending.snapshot.filter(|chosen| chosen.votes > 1 || unconfirmed);
                if !bytes.zip(chosen).is_some_and(|(bytes, chosen)| self.restore(bytes, chosen, parts)) {
                    self.enter(Phase::FetchingHistory(self.purpose()));
                }
            }
            StateRequest::History(span) => {
                if !bytes.is_some_and(|bytes| self.take_history(&span, &bytes, parts)) {
                    self.retry(parts)?;
                }
            }
        }
        self.advance(parts)
    }

    /// A frame has taken its steps.
    pub(super) fn on_stepped(&mut self, parts: &mut Parts) -> Result<(), Reason> {
        let step = parts.replica.step();
        self.coverage.on_stepped(step, parts.room.known_frontier());
        let trend = self.lag.on_frame(parts.now, parts.lag());
        // A peer that is too slow will never be near, and must do without.
        let is_settled = |frontier| parts.stepper.is_near(step, frontier) || trend.is_too_slow;
        let has_caught_up = is_settled(parts.room.known_frontier()) && !parts.room.awaits_join();
        // It catches up before it acts on a failure, as the others can compare only their last few checks.
        let may_diagnose = is_settled(parts.room.frontier());

        let is_replaying = matches!(self.coverage, Coverage::Replaying { .. });
        if matches!(self.phase, Phase::CatchingUp(_)) && has_caught_up && !(trend.is_too_slow && is_replaying) {
            self.go_live(parts);
        }
        if matches!(self.phase, Phase::Live)
            && may_diagnose
            && let Some(failure) = parts.checks.take_failure()
        {
            return self.diagnose(failure, parts);
        }
        if trend.should_skip && self.can_skip_ahead(parts) {
            self.skip_ahead(parts);
        }
        Ok(())
    }

    /// A frame has taken no steps, because the host wants none.
    pub(super) fn on_not_stepped(&mut self, parts: &Parts) {
        self.lag.restart(parts.now, parts.lag());
    }

    pub(super) fn close(&mut self, reason: Reason) {
        self.enter(Phase::Closed(reason));
    }

    /// Goes on if it has what it lacked, and else requests that, if it is time to.
    pub(super) fn advance(&mut self, parts: &mut Parts) -> Result<(), Reason> {
        let can_step_on = self.can_step_on(parts.replica.step(), parts.room);
        if self.phase.is_stepping() && !can_step_on {
            self.fetch_world(self.purpose(), parts);
        }
        if matches!(self.phase, Phase::FetchingHistory(_)) && self.has_world(parts.replica.step(), parts.room) {
            self.replay(parts)?;
        }
        if parts.room.log().gap().is_none() {
            parts.replica.release_held(false);
        }
        if !parts.connection.is_welcomed() || !self.requester.is_ready(parts.now) {
            return Ok(());
        }
        let log = parts.room.log();
        let turns = log.gap().unwrap_or(0..0);
        let request = match &self.phase {
            Phase::Outside | Phase::Closed(_) => return Ok(()),
            Phase::AwaitingSetup { .. } => StateRequest::Setup,
            Phase::Diagnosing(diagnosis) => diagnosis.request(),
            Phase::FetchingSnapshot(purpose) => {
                // A peer that is resyncing may itself be the one that contradicts the snapshot.
                let could_replay = matches!(purpose, Purpose::Resync { .. }) && self.requester.failures() == 0;
                StateRequest::Snapshot { unconfirmed: parts.settings.join_by == JoinBy::AnySnapshot && !could_replay }
            }
            Phase::FetchingHistory(_) if log.is_too_long() => return self.retry(parts),
            Phase::FetchingHistory(_) => StateRequest::History(Span { turns, steps: 0..0 }),
            Phase::CatchingUp(_) | Phase::Live => {
                let steps = self.coverage.hole().unwrap_or(0..0);
                if log.is_too_long() || (turns.is_empty() && steps.is_empty()) {
                    return Ok(());
                }
                StateRequest::History(Span { turns, steps })
            }
        };
        parts.connection.send(&self.requester.start(request));
        Ok(())
    }

    // The transitions.

    /// Any phase to awaiting the setup, or to catching up from step 0: the room has another game.
    fn change_game(&mut self, former_config: RoomConfig, parts: &mut Parts) -> Result<(), Reason> {
        let own_config = match &self.phase {
            Phase::AwaitingSetup { own_config } => own_config.clone(),
            Phase::Diagnosing(_) => {
                report_desync(parts);
                Box::new(former_config)
            }
            _ => Box::new(former_config),
        };
        parts.checks.forget_after(0);
        parts.desyncs.on_turns_lost();
        if own_config.setup == parts.room.config().setup {
            return self.adopt_config(None, parts);
        }
        if parts.replica.step() > 0 {
            parts.replica.restart()?;
        }
        self.coverage = Coverage::Doubted { from: 0 };
        self.enter(Phase::AwaitingSetup { own_config });
        Ok(())
    }

    /// To catching up: starts the room's game at step 0, with its `setup` if that is not this peer's.
    fn adopt_config(&mut self, setup: Option<&[u8]>, parts: &mut Parts) -> Result<(), Reason> {
        let config = parts.room.config();
        if setup.is_some_and(|setup| wire::digest(setup) != config.setup) {
            return Err(Reason::OtherSetup);
        }
        // An input that named an asset which only some peers have would desync them.
        let ids: Vec<_> = config.build.real_assets().collect();
        let assets = parts.settings.assets.subset(&ids).map_err(Reason::MissingAsset)?;
        parts.replica.adopt(config, setup, &assets)?;
        parts.stepper.on_config(config, parts.settings);
        parts.on_world_replaced();
        self.coverage = Coverage::Whole;
        self.catch_up(Purpose::Join, parts);
        Ok(())
    }

    /// The world is wrong, or may be, from some time after arriving at `step`.
    fn distrust_world(&mut self, step: Step, parts: &mut Parts) {
        self.coverage.doubt_from(step);
        parts.checks.forget_after(step);
    }

    /// To fetching a snapshot, or the history if it takes no snapshot.
    fn fetch_world(&mut self, purpose: Purpose, parts: &mut Parts) {
        // A world that has failed a check may be replaced for another reason before it is diagnosed.
        if let Some(failure) = parts.checks.failure() {
            self.distrust_world(parts.checks.last_good_step(&failure), parts);
        }
        // One player's word may be the wrong one. A snapshot would hide that if the damage has
        // since been undone, and its wrong checks would then go into everyone's record.
        let is_in_doubt = parts.desyncs.is_against_one_vote() || parts.desyncs.is_overruled_again();
        let is_disputed = matches!(purpose, Purpose::Resync { .. }) && is_in_doubt;
        let must_replay = is_disputed || parts.settings.join_by == JoinBy::Replay;
        self.requester.reset();
        self.enter(if must_replay { Phase::FetchingHistory(purpose) } else { Phase::FetchingSnapshot(purpose) });
    }

    /// Fetching a snapshot to catching up, if `bytes` are the snapshot that was chosen.
    fn restore(&mut self, bytes: Vec<u8>, chosen: ChosenSnapshot, parts: &mut Parts) -> bool {
        let ChosenSnapshot { turn, digest, votes } = chosen;
        let (step, left_at) = (parts.room.config().step_of(turn), parts.replica.step());
        let has_turn = parts.room.log().has(&(turn..turn.saturating_add(1)));
        let saved = SavedState::from_bytes(bytes).ok().filter(|saved| has_turn && saved.digest() == digest);
        if !saved.is_some_and(|saved| parts.replica.restore(&saved)) {
            return false;
        }
        if parts.replica.step() != step {
            self.distrust_world(0, parts);
            return false;
        }
        // What the old world recorded after its last confirmed check will now never be checked.
        let recorded_to = self.coverage.hole().map_or(left_at, |hole| hole.start);
        let whole_to = recorded_to.min(parts.checks.confirmed()).min(step);
        parts.replica.truncate_record(whole_to);
        parts.checks.forget_after(whole_to);
        self.coverage = if whole_to < step { Coverage::Missing(whole_to..step) } else { Coverage::Whole };
        parts.events.push(SessionEvent::Restored { step, votes });
        parts.on_world_replaced();
        self.catch_up(with_replay(self.purpose(), false), parts);
        true
    }

    /// Fetching history to catching up: the world goes on from where it is, or else from step 0.
    fn replay(&mut self, parts: &mut Parts) -> Result<(), Reason> {
        let mut purpose = self.purpose();
        if !self.coverage.trusts_world() {
            self.coverage = Coverage::Replaying { to: parts.replica.step() };
            parts.replica.restart()?;
            parts.checks.forget_after(0);
            parts.on_world_replaced();
            purpose = with_replay(purpose, true);
        }
        self.catch_up(purpose, parts);
        // A world that goes on from before a gap has checks that may never have been judged.
        parts.send_votes_again();
        Ok(())
    }

    fn catch_up(&mut self, purpose: Purpose, parts: &Parts) {
        self.requester.reset();
        self.lag.restart(parts.now, parts.lag());
        self.enter(Phase::CatchingUp(purpose));
    }

    /// Catching up to live.
    fn go_live(&mut self, parts: &mut Parts) {
        let step = parts.replica.step();
        if parts.desyncs.on_live(step) {
            parts.events.push(SessionEvent::Healed { step });
        }
        self.enter(Phase::Live);
    }

    /// Live to diagnosing, or straight to a resync if it has nothing to compare.
    fn diagnose(&mut self, failure: Failure, parts: &mut Parts) -> Result<(), Reason> {
        let config = parts.room.config();
        parts.desyncs.on_failure(failure, &config.build, parts.room.player());
        if parts.is_refereed {
            parts.desyncs.on_overruled(failure.ours);
        }
        parts.replica.keep_desynced_record(self.record_state(parts.room).is_ok());
        parts.replica.keep_desynced_trace();
        if parts.desyncs.is_hopeless() {
            // It stops before it doubts its record, which so stays whole.
            report_desync(parts);
            return Err(Reason::OutOfStep);
        }
        let oldest_wanted = parts.room.frontier().saturating_sub(INSPECTIONS_REQUESTED * config.vote_interval());
        let ours = parts.checks.first_inspection_from(failure.ours.step.max(oldest_wanted)).cloned();
        self.distrust_world(parts.checks.last_good_step(&failure), parts);
        self.requester.reset();
        self.ask_or_resync(Diagnosis::start(ours, failure.ours.step, parts), parts);
        Ok(())
    }

    /// To diagnosing, or if there is no more to ask, to fetching a world.
    fn ask_or_resync(&mut self, question: Option<Diagnosis>, parts: &mut Parts) {
        if let Some(question) = question {
            return self.enter(Phase::Diagnosing(question));
        }
        report_desync(parts);
        self.fetch_world(Purpose::Resync { is_replay: false }, parts);
    }

    fn can_skip_ahead(&self, parts: &Parts) -> bool {
        let votes_needed = match parts.settings.join_by {
            JoinBy::Snapshot => 2,
            JoinBy::AnySnapshot => 1,
            JoinBy::Replay => return false,
        };
        // A resync's replay decides who was right, so it is not cut short.
        let is_resyncing = matches!(self.purpose(), Purpose::Resync { .. });
        let has_voters = parts.is_refereed || parts.room.others_present() >= votes_needed;
        parts.connection.is_welcomed() && !is_resyncing && has_voters
    }

    /// Live or catching up to fetching a snapshot. Its frames are quick while it takes no steps.
    fn skip_ahead(&mut self, parts: &mut Parts) {
        self.lag.on_skip(parts.now);
        self.fetch_world(self.phase.purpose().unwrap_or(Purpose::SkipAhead), parts);
    }

    /// Puts a provider's history into the log and the record, and says whether it was good.
    fn take_history(&mut self, span: &Span, bytes: &[u8], parts: &mut Parts) -> bool {
        let Ok(History { turns, results }) = wire::decode(bytes) else { return false };
        if !span.turns.is_empty() && !parts.room.fill_gap(&turns) {
            // Either the provider is wrong, or this peer's turns before the gap are of a lost fork.
            if parts.room.widen_gap() {
                self.drop_lost_fork(span, parts);
            }
            return false;
        }
        if span.steps.is_empty() {
            return true;
        }
        let (log, config) = (parts.room.log(), parts.room.config());
        let is_filled = log.whole_from() == 0 && parts.replica.fill_record(&span.steps, results, log, config);
        if is_filled {
            self.coverage = Coverage::Whole;
        }
        is_filled
    }

    fn drop_lost_fork(&mut self, gap: &Span, parts: &mut Parts) {
        let config = parts.room.config();
        if let Some(steps) = parts.replica.release_held(true) {
            parts.events.push(SessionEvent::Displaced { steps });
        }
        parts.events.push(SessionEvent::Rewound { from: config.step_of(gap.turns.start), to: 0 });
        parts.checks.forget_after(0);
        parts.desyncs.on_turns_lost();
        if self.phase.is_stepping() {
            // Its world came from a snapshot, after the gap.
            self.coverage.lose(0..config.step_of(gap.turns.end));
        } else {
            self.coverage.doubt_from(0);
        }
    }

    /// A request for history has failed. With no world, it tries a snapshot again, or gives up.
    fn retry(&mut self, parts: &mut Parts) -> Result<(), Reason> {
        self.requester.back_off(parts.now);
        let Phase::FetchingHistory(purpose) = self.phase else { return Ok(()) };
        let may_yet_come = parts.room.roster().longest_hold(parts.now).is_some();
        if self.requester.failures() >= MAX_ATTEMPTS && !may_yet_come {
            return Err(Reason::NoHistory);
        }
        if parts.settings.join_by != JoinBy::Replay {
            self.enter(Phase::FetchingSnapshot(purpose));
        }
        Ok(())
    }

    pub(super) fn check_invariants(&self, step: Step, room: &Membership) {
        assert_eq!(matches!(self.phase, Phase::Outside), !room.is_in_room() && self.phase.purpose().is_some());
        if self.phase.is_stepping() {
            assert!(self.coverage.trusts_world(), "it steps a world that it does not trust");
            assert!(step <= room.frontier(), "the world is past the frontier");
        }
        if matches!(self.phase, Phase::Diagnosing(_) | Phase::AwaitingSetup { .. }) {
            assert!(!self.coverage.trusts_world(), "it trusts a world that failed a check or is of another game");
        }
    }
}

fn with_replay(purpose: Purpose, is_replay: bool) -> Purpose {
    match purpose {
        Purpose::Resync { .. } => Purpose::Resync { is_replay },
        Purpose::Join | Purpose::SkipAhead => purpose,
    }
}

fn report_desync(parts: &mut Parts) {
    if let Some(report) = parts.desyncs.reports().last() {
        parts.events.push(SessionEvent::Diverged(Box::new(report.clone())));
    }
}
