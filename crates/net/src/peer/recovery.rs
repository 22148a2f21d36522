//! How a peer gets a world when it has none that it can trust, and the past that its record lacks.
//!
//! Joining late, coming back after a long time, being rewound and healing all go this one way.

use std::ops::Range;
use std::time::Duration;

use lockstep_core::{SavedState, Step};

use super::client::Client;
use super::world::World;
use super::{JoinBy, SessionEvent};
use crate::Reason;
use crate::wire::{self, Digest, History, Span, Up, Want};

/// The most bytes in a parcel, compressed or not, whatever the room says.
pub(super) const MAX_PARCEL_BYTES: usize = 256 << 20;
const RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(4);
/// Rounds of asking for a world before it gives up. They outlast the default hold on a seat, as the
/// peer that has the record may be away.
const MAX_ATTEMPTS: u32 = 32;

#[derive(Default)]
pub(super) struct Recovery {
    /// What it must have before its world can go on.
    pub(super) need: Option<Need>,
    /// The steps that the record lacks. It has no end while the world cannot be trusted.
    pub(super) hole: Option<Range<Step>>,
    /// The room's frontier when it was welcomed, until it has caught up.
    pub(super) catching_up_to: Option<Step>,
    pub(super) is_healing: bool,
    /// Whether the world has come all the way from step 0, with no snapshot.
    pub(super) is_from_start: bool,
    /// Rounds of asking that have failed.
    pub(super) attempts: u32,
    asked: Option<Asked>,
    last_id: u32,
    retry_at: Duration,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Setup,
    /// The right side of a failed check, for the report.
    Inspection,
    Snapshot,
    /// Every turn, to replay.
    Turns,
}

struct Asked {
    id: u32,
    want: Want,
    /// The turn, the digest and the votes of the snapshot that is coming.
    elected: Option<(u64, Digest, u32)>,
}

impl Recovery {
    pub(super) fn start_afresh(&mut self) {
        *self = Self { last_id: self.last_id, ..Self::default() };
    }

    pub(super) fn forget_want(&mut self) {
        (self.asked, self.retry_at) = (None, Duration::ZERO);
    }

    pub(super) fn expect_snapshot(&mut self, id: u32, turn: u64, digest: Digest, votes: u32) {
        if let Some(asked) = self.asked.as_mut().filter(|asked| asked.id == id) {
            asked.elected = Some((turn, digest, votes));
        }
    }

    fn trusts_world(&self) -> bool {
        self.hole.as_ref().is_none_or(|hole| hole.end != Step::MAX)
    }
}

impl Client {
    /// The world is wrong, or may be, from some time after arriving at `step`.
    pub(super) fn distrust_world(&mut self, step: Step) {
        self.doubt_record(step..Step::MAX);
        self.checks.forget_after(step);
        if self.recovery.need != Some(Need::Inspection) {
            self.seek_world();
        }
    }

    fn doubt_record(&mut self, steps: Range<Step>) {
        let known = self.recovery.hole.clone().unwrap_or(steps.clone());
        self.recovery.hole = Some(known.start.min(steps.start)..known.end.max(steps.end));
    }

    pub(super) fn seek_world(&mut self) {
        // The world that failed a check may be replaced for another reason, before it is faced.
        if let Some(step) = self.checks.doubted_from() {
            return self.distrust_world(step);
        }
        // One player's word may be the wrong one. A snapshot would hide that if the damage has
        // since been undone, and its wrong checks would then go into everyone's record.
        let is_disputed = self.recovery.is_healing && self.checks.reports.last().is_some_and(|report| report.votes < 2);
        let replays = is_disputed || self.settings.join_by == JoinBy::Replay;
        self.recovery.need = Some(if replays { Need::Turns } else { Need::Snapshot });
        self.recovery.attempts = 0;
        self.recovery.forget_want();
    }

    pub(super) fn note_jump(&mut self) {
        self.checks.world = self.checks.world.wrapping_add(1);
        (self.loaded, self.predicted) = (None, None);
        self.recovery.catching_up_to.get_or_insert(0);
        self.pace.jump();
    }

    /// Notes when the world has caught up.
    pub(super) fn note_progress(&mut self, step: Step) {
        let is_seated = self.seat.is_none_or(|seat| seat.has_joined);
        let (frontier, near) = (self.frontier(), self.pace.near());
        let has_caught_up = |head: &mut Step| is_seated && step + near >= frontier.max(*head);
        if self.recovery.catching_up_to.take_if(has_caught_up).is_some()
            && std::mem::take(&mut self.recovery.is_healing)
        {
            self.checks.reports.iter_mut().for_each(|report| report.healed_at = report.healed_at.or(Some(step)));
            self.tell(SessionEvent::Healed { step });
        }
    }

    /// Asks for what is lacking, if it is time to.
    pub(super) fn recover(&mut self, world: &mut dyn World) -> Result<(), Reason> {
        let world_turn = world.step() / self.charter.turn_steps();
        if self.is_in_room && self.recovery.need.is_none() && world_turn < self.log.whole_from() {
            self.seek_world();
        }
        if self.recovery.need == Some(Need::Turns) && self.log.whole_from() == 0 {
            self.replay(world)?;
        }
        if !self.line.is_welcomed() || self.recovery.asked.is_some() || self.clock.now() < self.recovery.retry_at {
            return Ok(());
        }
        let turns = self.log.gap().unwrap_or(0..0);
        let want = match self.recovery.need {
            Some(Need::Setup) => Want::Setup,
            Some(Need::Inspection) => Want::Inspection(self.checks.step_to_compare().unwrap_or(0)),
            Some(Need::Snapshot) => {
                // A peer that is healing may itself be the one that contradicts the snapshot.
                let could_replay = self.recovery.is_healing && self.recovery.attempts == 0;
                Want::Snapshot { unconfirmed: self.settings.join_by == JoinBy::AnySnapshot && !could_replay }
            }
            Some(Need::Turns) if self.log.is_too_long() => return self.try_again(),
            Some(Need::Turns) => Want::History(Span { turns, steps: 0..0 }),
            None if self.log.is_too_long() || self.record_state().is_ok() => return Ok(()),
            None => Want::History(Span { turns, steps: self.recovery.hole.clone().unwrap_or(0..0) }),
        };
        self.recovery.last_id = self.recovery.last_id.wrapping_add(1);
        let id = self.recovery.last_id;
        self.line.send(&Up::Want { id, attempt: self.recovery.attempts, want: want.clone() });
        self.recovery.asked = Some(Asked { id, want, elected: None });
        Ok(())
    }

    /// The log is whole, so the world can go on from where it is, or else from step 0.
    fn replay(&mut self, world: &mut dyn World) -> Result<(), Reason> {
        if !self.recovery.trusts_world() {
            world.restart()?;
            self.checks.forget_after(0);
            (self.recovery.hole, self.recovery.is_from_start) = (None, true);
            self.note_jump();
        }
        self.resume_play();
        // A world that goes on from before a gap has checks that may never have been judged.
        self.send_checks_again();
        Ok(())
    }

    fn resume_play(&mut self) {
        (self.recovery.need, self.recovery.attempts) = (None, 0);
        self.recovery.catching_up_to.get_or_insert(0);
        self.recovery.forget_want();
    }

    /// Want `id` has been answered, with a parcel or without.
    pub(super) fn take_answer(&mut self, id: u32, parcel: Option<&[u8]>, world: &mut dyn World) -> Result<(), Reason> {
        let Some(Asked { want, elected, .. }) = self.recovery.asked.take_if(|asked| asked.id == id) else {
            return Ok(());
        };
        let bytes = parcel.and_then(|parcel| wire::expand(parcel, MAX_PARCEL_BYTES));
        match want {
            Want::Setup => {
                let (charter, setup) = self.awaited.clone().zip(bytes).ok_or(Reason::OtherSetup)?;
                self.adopt(charter, Some(&setup), world)?;
            }
            Want::Inspection(_) => self.finish_report(bytes.as_deref())?,
            Want::Snapshot { unconfirmed } => {
                let elected = elected.filter(|(_, _, votes)| *votes > 1 || unconfirmed);
                if !bytes.zip(elected).is_some_and(|(bytes, elected)| self.restore(bytes, elected, world)) {
                    self.recovery.need = Some(Need::Turns);
                }
            }
            Want::History(span) => {
                if !bytes.is_some_and(|bytes| self.take_history(&span, &bytes, world)) {
                    self.try_again()?;
                }
            }
        }
        self.recover(world)
    }

    fn restore(&mut self, bytes: Vec<u8>, (turn, digest, votes): (u64, Digest, u32), world: &mut dyn World) -> bool {
        let (step, left_at) = (self.charter.step_of(turn), world.step());
        let saved = SavedState::from_bytes(bytes).ok().filter(|saved| saved.digest() == digest);
        if !self.log.has(&(turn..turn.saturating_add(1))) || !saved.is_some_and(|saved| world.restore(&saved)) {
            return false;
        }
        if world.step() != step {
            self.doubt_record(0..Step::MAX);
            return false;
        }
        // What the old world recorded after its last confirmed check will now never be checked.
        let whole_to =
            self.recovery.hole.as_ref().map_or(left_at, |hole| hole.start).min(self.checks.confirmed).min(step);
        world.cut_record(whole_to);
        self.checks.forget_after(whole_to);
        (self.recovery.hole, self.recovery.is_from_start) = ((whole_to < step).then_some(whole_to..step), false);
        self.tell(SessionEvent::Restored { step, votes });
        self.note_jump();
        self.resume_play();
        true
    }

    fn take_history(&mut self, span: &Span, bytes: &[u8], world: &mut dyn World) -> bool {
        let Ok(History { turns, results }) = wire::decode(bytes) else { return false };
        if !span.turns.is_empty() && !self.log.fill(&turns) {
            // Either the donor is wrong, or this peer's turns before the gap are of a lost chain.
            if self.log.widen_gap() {
                self.tell(SessionEvent::Rewound { from: self.charter.step_of(span.turns.start), to: 0 });
                self.checks.forget_after(0);
                self.doubt_record(
                    0..if self.recovery.need.is_some() { Step::MAX } else { self.charter.step_of(span.turns.end) },
                );
            }
            return false;
        }
        if span.steps.is_empty() {
            return true;
        }
        let is_filled = self.log.whole_from() == 0 && world.fill_record(&span.steps, results, &self.log, &self.charter);
        self.recovery.hole.take_if(|_| is_filled).is_some()
    }

    fn try_again(&mut self) -> Result<(), Reason> {
        let recovery = &mut self.recovery;
        recovery.attempts = recovery.attempts.saturating_add(1);
        recovery.retry_at = self.clock.now() + RETRY.saturating_mul(recovery.attempts).min(LONGEST_RETRY);
        if recovery.need.is_some() && self.settings.join_by != JoinBy::Replay {
            recovery.need = Some(Need::Snapshot);
        }
        (recovery.need.is_none() || recovery.attempts < MAX_ATTEMPTS).then_some(()).ok_or(Reason::NoHistory)
    }
}
