//! A peer's side of the protocol: its state, and what it does with each message and frame.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use lockstep_core::{Check, PlayerId, Step};

use super::checks::Checks;
use super::line::{Line, LineState, RoundTrips};
use super::log::Log;
use super::outbox::Outbox;
use super::pace::Pace;
use super::recovery::{Need, Recovery};
use super::supply::Snapshots;
use super::world::{Manner, World};
use super::{InputError, PeerSettings, PeerStats, RecordError, SessionEvent, Status};
use crate::chain::Change;
use crate::time::{SteadyClock, steps_in};
use crate::wire::{self, Build, Charter, Digest, Down, Piece, Terms, Up};
use crate::{Limits, Link, Reason, Role};

/// Events that the game has not taken. Past this, the oldest go.
const MAX_EVENTS: usize = 256;
/// A longer time between calls counts as this long.
const LONGEST_GAP: Duration = Duration::from_millis(1500);

pub(super) struct Client {
    pub(super) settings: PeerSettings,
    pub(super) build: Build,
    pub(super) token: Digest,
    pub(super) clock: SteadyClock,
    last_frame_at: Duration,
    pub(super) line: Line,
    pub(super) round_trips: RoundTrips,

    /// The game that its world is of: the room's, or else the one that it would found.
    pub(super) charter: Charter,
    /// The room's charter, while this peer waits for the room's setup.
    pub(super) awaited: Option<Charter>,
    pub(super) is_in_room: bool,
    pub(super) terms: Terms,
    pub(super) log: Log,
    pub(super) seat: Option<OwnSeat>,
    pub(super) outbox: Outbox,

    pub(super) pace: Pace,
    /// The turn whose entries the world has.
    pub(super) loaded: Option<u64>,
    /// The game hears of steps from this one on.
    pub(super) told_from: Step,
    /// The step that the predicted world has reached, while there is one.
    pub(super) predicted: Option<Step>,

    pub(super) checks: Checks,
    pub(super) recovery: Recovery,
    pub(super) snapshots: Snapshots,
    pub(super) status: Status,
    pub(super) events: VecDeque<SessionEvent>,
    pub(super) totals: PeerStats,
}

#[derive(Clone, Copy)]
pub(super) struct OwnSeat {
    pub(super) player: u32,
    /// Whether the chain has shown the seat. No input is sent before.
    pub(super) has_joined: bool,
}

impl Client {
    pub(super) fn new(settings: PeerSettings, charter: Charter, secret: &[u8; 32]) -> Self {
        Self {
            build: charter.build.clone(),
            token: blake3::derive_key("lockstep seat token", secret),
            clock: SteadyClock::new(LONGEST_GAP),
            last_frame_at: Duration::ZERO,
            line: Line::default(),
            round_trips: RoundTrips::default(),
            awaited: None,
            is_in_room: false,
            terms: Terms::new(&Limits::default(), 0),
            log: Log::new(&charter),
            seat: None,
            outbox: Outbox::default(),
            pace: Pace::new(charter.rate, charter.turn_steps(), settings.frame_cap),
            loaded: None,
            told_from: 0,
            predicted: None,
            checks: Checks::default(),
            recovery: Recovery::default(),
            snapshots: Snapshots::default(),
            status: Status::Connecting,
            events: VecDeque::new(),
            totals: PeerStats::default(),
            charter,
            settings,
        }
    }

    /// The charter of the room that its log is of.
    pub(super) fn room(&self) -> &Charter {
        self.awaited.as_ref().unwrap_or(&self.charter)
    }

    pub(super) fn frontier(&self) -> Step {
        self.room().step_of(self.log.head().turn)
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self.status, Status::Closed(_))
    }

    pub(super) fn player(&self) -> Option<PlayerId> {
        self.seat.map(|seat| PlayerId::new(seat.player))
    }

    pub(super) fn record_state(&self) -> Result<(), RecordError> {
        if self.log.is_too_long() {
            return Err(RecordError::TooLong);
        }
        (self.recovery.hole.is_none() && self.log.gap().is_none()).then_some(()).ok_or(RecordError::Incomplete)
    }

    pub(super) fn link(&self) -> Link {
        match self.line.state {
            _ if self.is_closed() => Link::Finished,
            LineState::Stale => Link::Stale,
            _ => Link::Wanted,
        }
    }

    pub(super) fn tell(&mut self, event: SessionEvent) {
        if self.events.len() == MAX_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    pub(super) fn close(&mut self, reason: Reason) {
        if !self.is_closed() {
            self.line.send(&Up::Leave);
            self.line.state = LineState::Down;
            self.status = Status::Closed(reason.clone());
            self.tell(SessionEvent::Closed(reason));
        }
    }

    /// Gives up the line, which is then in `state`.
    pub(super) fn hang_up(&mut self, state: LineState, reason: Option<Reason>) {
        if self.line.is_welcomed() || reason.is_some() {
            self.tell(SessionEvent::Disconnected(reason));
        }
        self.line = Line::default();
        self.line.state = state;
        self.recovery.forget_want();
        self.refresh_status();
    }

    pub(super) fn refresh_status(&mut self) {
        self.status = match () {
            () if self.is_closed() => return,
            () if !self.is_in_room => Status::Connecting,
            () if !self.line.is_welcomed() => Status::Reconnecting,
            () if self.recovery.is_healing => Status::Healing,
            () if self.recovery.catching_up_to.is_some() || self.recovery.need.is_some() => Status::Joining,
            () => Status::Playing,
        };
    }

    pub(super) fn receive(&mut self, now: Duration, message: &[u8], world: &mut dyn World) {
        let now = self.clock.read(now);
        if !self.line.is_open() {
            return;
        }
        self.totals.bytes_received += message.len() as u64;
        self.line.note_read(now, message.len());
        if let Err(reason) = wire::decode(message).and_then(|message| self.handle(now, message, world)) {
            self.close(reason);
        }
        self.refresh_status();
    }

    fn handle(&mut self, now: Duration, message: Down, world: &mut dyn World) -> Result<(), Reason> {
        match message {
            Down::Farewell(farewell) => {
                let reason = Reason::from_wire(&farewell)?;
                if reason.is_final() {
                    self.line = Line::default();
                    return Err(reason);
                }
                self.hang_up(LineState::Stale, Some(reason));
            }
            Down::Pong { stamp } => self.round_trips.add(now.saturating_sub(Duration::from_micros(stamp))),
            Down::Ask { id, limit, ask } => self.answer(id, limit as usize, &ask, world),
            Down::Piece(piece) => {
                if matches!(piece, Piece::Start { size, .. } if size as usize > super::recovery::MAX_PARCEL_BYTES) {
                    return Err(Reason::Malformed);
                }
                if let Some((id, parcel)) = self.line.courier.receive(now, piece)? {
                    self.take_answer(id, Some(&parcel), world)?;
                }
            }
            Down::Welcome(welcome) if !self.line.is_welcomed() => self.enter(*welcome, world)?,
            _ if !self.line.is_welcomed() => return Err(Reason::Malformed),
            Down::Welcome(_) => return Err(Reason::Malformed),
            Down::Turn { number, bytes } => self.take_turn(number, &bytes.into())?,
            Down::Verdict { hashes, world: generation, votes } => self.judge(hashes.into(), generation, votes),
            Down::OutOfStep { player, step } => {
                if self.seat.is_none_or(|seat| seat.player != player) {
                    self.tell(SessionEvent::PeerDiverged { player: PlayerId::new(player), step });
                }
            }
            Down::Elected { id, turn, digest, votes } => self.recovery.expect_snapshot(id, turn, digest, votes),
            Down::Unavailable { id } => self.take_answer(id, None, world)?,
        }
        Ok(())
    }

    fn take_turn(&mut self, number: u64, bytes: &Arc<[u8]>) -> Result<(), Reason> {
        let own_inputs = self.seat.and_then(|seat| self.log.head().seats.get(&seat.player)).map_or(0, |own| own.inputs);
        let room = self.awaited.as_ref().unwrap_or(&self.charter);
        let (turn, start) = (self.log.push(number, bytes, room, &self.terms)?, room.step_of(number));
        let Some(seat) = &mut self.seat else { return Ok(()) };
        seat.has_joined |= self.log.head().seats.contains_key(&seat.player);
        for (input, count) in turn.inputs.iter().filter(|input| input.player == seat.player).zip(own_inputs + 1..) {
            self.outbox.sequence(count, start + Step::from(input.offset));
        }
        // A peer with no world abstains at once, so that the vote need not wait for it.
        if self.recovery.need.is_some() && turn.changes.contains(&Change::Snapshot) {
            self.line.send(&Up::SnapshotVote { turn: number, digest: None });
        }
        Ok(())
    }

    pub(super) fn input(&mut self, bytes: Vec<u8>) -> Result<(), InputError> {
        if let Status::Closed(reason) = &self.status {
            return Err(InputError::Closed(reason.clone()));
        }
        if self.settings.role == Role::Spectator {
            return Err(InputError::Spectator);
        }
        let asked = self.predicted.map_or(0, |step| step + Step::from(self.settings.input_delay));
        self.outbox.give(self.clock.now(), bytes, asked, &self.terms)?;
        self.send_inputs();
        Ok(())
    }

    pub(super) fn send_inputs(&mut self) {
        if self.line.is_welcomed() && self.seat.is_some_and(|seat| seat.has_joined) {
            self.outbox.send(self.clock.now(), &mut self.line, &self.terms);
        }
    }

    /// Does all of a frame but predicting, and gives its length.
    pub(super) fn frame(&mut self, now: Duration, world: &mut dyn World) -> Duration {
        let now = self.clock.read(now);
        let elapsed = now - std::mem::replace(&mut self.last_frame_at, now);
        if self.line.is_silent(now) {
            self.hang_up(LineState::Stale, Some(Reason::Silent));
        }
        self.line.ping_if_due(now);
        self.send_inputs();
        self.snapshots.expire(now);
        if let Err(reason) = self.recover(world) {
            self.close(reason);
        }
        if self.is_in_room && self.recovery.need.is_none() && !self.is_closed() {
            self.run(elapsed, world);
            if let Err(reason) = self.face_failed_check(world) {
                self.close(reason);
            }
        } else {
            self.predicted = None;
        }
        self.refresh_status();
        elapsed
    }

    fn run(&mut self, elapsed: Duration, world: &mut dyn World) {
        let (step, frontier) = (world.step(), self.frontier());
        let shown = self.predicted.unwrap_or(step);
        // Far behind, there is nothing worth predicting.
        let predicts = self.settings.prediction
            && self.recovery.catching_up_to.is_none()
            && step >= self.told_from
            && frontier <= step + self.pace.cap() + self.pace.near();
        if predicts != self.predicted.is_some() {
            self.pace.jump();
        }
        if predicts != self.predicted.is_some() || self.recovery.catching_up_to.is_some() {
            self.pace.rush();
        }
        let target = if predicts {
            let limit = frontier.min(step + self.pace.cap()) + Step::from(self.settings.prediction_limit);
            let predicted = self.pace.lead(elapsed, shown, frontier, self.lead_wanted(), limit);
            self.predicted = Some(predicted);
            predicted.min(frontier).min(step + self.pace.cap())
        } else {
            self.predicted = None;
            self.pace.follow(elapsed, step, frontier)
        };
        for step in step..target {
            self.take_step(step, step + 1 == target, world);
        }
        let settled = self.charter.step_of(self.log.window().base().turn);
        self.outbox.land(self.clock.now(), world.step(), settled);
        self.note_progress(world.step());
    }

    /// Where the predicted world should be as a turn comes, for an input given then to reach the
    /// sequencer before the turn of its step closes.
    fn lead_wanted(&self) -> Step {
        let round_trip = steps_in(self.round_trips.percentile(85), self.charter.rate);
        let lead = round_trip.saturating_sub(self.settings.input_delay.into());
        let lag = Step::from(self.settings.input_delay).saturating_sub(round_trip).min(self.charter.turn_steps());
        (self.frontier() + lead).saturating_sub(lag)
    }

    fn take_step(&mut self, step: Step, is_last: bool, world: &mut dyn World) {
        let number = step / self.charter.turn_steps();
        let is_told = step >= self.told_from;
        if self.loaded.replace(number) != Some(number) {
            let (turn, start) = (self.log.turn(number), self.charter.step_of(number));
            let skipped = world.load(&turn, start..start + self.charter.turn_steps());
            self.totals.inputs_skipped += if is_told && step == start { skipped } else { 0 };
            if step == start && turn.changes.contains(&Change::Snapshot) {
                self.vote_on_snapshot(number, world);
            }
        }
        let is_recorded = !self.log.is_too_long();
        if !is_recorded {
            world.cut_record(0);
        }
        world.advance(Manner { is_drawn: is_last, is_told, is_recorded, is_foreseen: self.predicted.is_some() });
        self.told_from = self.told_from.max(step + 1);
        if Check::is_due(step + 1) {
            self.take_check(world);
        }
    }

    /// Whether it has the world at the frontier, or all that it needs to get there by itself.
    pub(super) fn has_world(&self) -> bool {
        self.recovery.need.is_none_or(|need| need != Need::Setup && self.log.whole_from() == 0)
    }
}
