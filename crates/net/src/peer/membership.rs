//! A peer's place in its room: the room's config and turns, its own seat, and its inputs.

use std::sync::Arc;
use std::time::Duration;

use lockstep_core::{PlayerId, Presence, Step};

use super::connection::Connection;
use super::events::Events;
use super::inputs::InputQueue;
use super::log::{Alignment, TurnLog};
use super::roster::Roster;
use super::status::{InputError, SessionEvent};
use crate::chain::{Change, Turn};
use crate::time::steps_in;
use crate::timeouts::{LONG_REWIND, YOUNG_GAME};
use crate::wire::{Absence, Digest, PeerLimits, Position, RoomConfig, SeatGrant, Turns, Welcome};
use crate::{Limits, Reason};

/// After so many changes of room, inputs are no longer carried from one game to the next.
const MAX_FORMER_ROOMS: usize = 16;

pub(super) struct Membership {
    /// The room's, or until it has been in one, that of the room which it would create.
    config: RoomConfig,
    /// Whether the config and the log are of a room. A resumed game's are before any welcome.
    is_in_room: bool,
    /// The room's frontier at the last welcome.
    welcomed_at: Option<Step>,
    limits: PeerLimits,
    log: TurnLog,
    seat: Option<OwnSeat>,
    inputs: InputQueue,
    roster: Roster,
    former_rooms: Vec<Digest>,
}

#[derive(Clone, Copy)]
struct OwnSeat {
    player: u32,
    /// Whether the chain has shown the seat. No input is sent before.
    has_joined: bool,
}

/// What a welcome means for the game that the peer has played so far.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Continuity {
    /// The room's game is this one. Any inputs in turns that it has lost will be sent again.
    Continues,
    /// The room is far ahead, and only its history will show whether it went on from this game.
    Unknown,
    Displaced,
}

/// Where a welcome has left the peer.
pub(super) struct Arrival {
    /// The config before, if this is another room.
    pub(super) former_config: Option<RoomConfig>,
    /// A world that is past this step has taken turns which the log no longer has.
    pub(super) valid_to: Step,
    pub(super) notices: NoticesFrom,
}

/// The step from which notices are delivered after a welcome.
pub(super) enum NoticesFrom {
    Unchanged,
    /// Later steps will happen again, differently.
    AtLatest(Step),
    /// Earlier steps are skipped, though they may be replayed.
    Exactly(Step),
}

impl Membership {
    /// A peer that has been in no room.
    pub(super) fn new(config: RoomConfig, inputs: InputQueue) -> Self {
        Self {
            is_in_room: false,
            welcomed_at: None,
            limits: PeerLimits::new(&Limits::default(), 0),
            log: TurnLog::new(&config),
            seat: None,
            inputs,
            roster: Roster::default(),
            former_rooms: Vec::new(),
            config,
        }
    }

    /// A peer that comes back to the room of `config`, or brings it.
    pub(super) fn resumed(config: RoomConfig, log: TurnLog, player: Option<PlayerId>, inputs: InputQueue) -> Self {
        let seat = player.map(|player| OwnSeat { player: player.get(), has_joined: false });
        Self { is_in_room: true, log, seat, ..Self::new(config, inputs) }
    }

    pub(super) fn config(&self) -> &RoomConfig {
        &self.config
    }

    pub(super) fn log(&self) -> &TurnLog {
        &self.log
    }

    pub(super) fn inputs(&self) -> &InputQueue {
        &self.inputs
    }

    pub(super) fn roster(&self) -> &Roster {
        &self.roster
    }

    pub(super) fn is_in_room(&self) -> bool {
        self.is_in_room
    }

    pub(super) fn was_welcomed(&self) -> bool {
        self.welcomed_at.is_some()
    }

    pub(super) fn player(&self) -> Option<PlayerId> {
        self.seat.map(|seat| PlayerId::new(seat.player))
    }

    /// Whether it has a seat whose join is not in a turn yet.
    pub(super) fn awaits_join(&self) -> bool {
        self.seat.is_some_and(|seat| !seat.has_joined)
    }

    pub(super) fn frontier(&self) -> Step {
        self.config.step_of(self.log.head().turn)
    }

    /// The furthest that the room is known to have got. Its turns may still be on their way.
    pub(super) fn known_frontier(&self) -> Step {
        self.frontier().max(self.welcomed_at.unwrap_or(0))
    }

    /// The other players who are not away.
    pub(super) fn others_present(&self) -> usize {
        let others = self.log.head().seats.keys().filter(|player| self.seat.is_none_or(|own| own.player != **player));
        others.filter(|player| self.roster.presence(**player) != Presence::Away).count()
    }

    pub(super) fn position(&self, has_world: bool) -> Option<Position> {
        let head = self.log.head();
        self.is_in_room.then(|| Position {
            room: self.config.room,
            epoch: head.epoch,
            turn: head.turn,
            hash: head.hash,
            seats: head.seats.len() as u32,
            is_seated: self.seat.is_some_and(|seat| head.seats.contains_key(&seat.player)),
            has_world,
        })
    }

    fn is_same_room(&self, welcome: &Welcome) -> bool {
        self.is_in_room && self.config == welcome.config
    }

    /// What the room says of this peer's seat, if it is the one that the peer had.
    fn kept_seat(&self, welcome: &Welcome) -> Option<SeatGrant> {
        welcome.seat.filter(|grant| !grant.is_new && self.seat.is_some_and(|own| own.player == grant.player))
    }

    /// Whether the room has gone back to before this peer joined, so that it has none of its inputs.
    fn is_join_undone(&self, welcome: &Welcome) -> bool {
        self.seat.is_some_and(|own| own.player >= welcome.base.next_player)
            && self.log.alignment(&welcome.base) == Alignment::OnChain
    }

    pub(super) fn continuity(&self, welcome: &Welcome) -> Continuity {
        if !self.is_same_room(welcome) {
            return if self.is_in_room { Continuity::Displaced } else { Continuity::Continues };
        }
        let loses_inputs = match (self.seat, self.kept_seat(welcome)) {
            (None, _) => false,
            (Some(_), Some(grant)) => !self.inputs.can_resend_from(grant.inputs),
            (Some(_), None) if self.is_join_undone(welcome) => !self.inputs.can_resend_from(0),
            (Some(own), None) => {
                let is_rewound = welcome.base.turn < self.log.head().turn;
                is_rewound && self.log.head().inputs_of(own.player) > welcome.base.inputs_of(own.player)
            }
        };
        let rewind = self.frontier().saturating_sub(self.config.step_of(welcome.base.turn));
        match self.log.alignment(&welcome.base) {
            _ if loses_inputs || rewind > steps_in(LONG_REWIND, self.config.rate) => Continuity::Displaced,
            Alignment::OnChain => Continuity::Continues,
            Alignment::Behind(_) => Continuity::Unknown,
            Alignment::OffChain => Continuity::Displaced,
        }
    }

    pub(super) fn on_welcome(&mut self, welcome: Welcome, events: &mut Events) -> Arrival {
        let reached = self.frontier();
        let is_newcomer = !self.was_welcomed() || !self.is_same_room(&welcome);
        let mut former_config = None;
        if !self.is_same_room(&welcome) {
            former_config = Some(self.change_room(&welcome, events));
        } else if self.kept_seat(&welcome).is_none() {
            if !self.is_join_undone(&welcome) {
                self.inputs.on_seat_lost();
            }
            self.give_up_seat(events);
        }

        let Welcome { limits, base, head, seat, .. } = welcome;
        let (base_step, head_step) = (self.config.step_of(base.turn), self.config.step_of(head));
        let alignment = self.log.rebase(base);
        let valid_to = match alignment {
            Alignment::OnChain => base_step,
            Alignment::Behind(turn) => self.config.step_of(turn),
            Alignment::OffChain => 0,
        };
        let rewound_to = match alignment {
            _ if former_config.is_some() => 0,
            Alignment::Behind(_) => reached,
            Alignment::OnChain | Alignment::OffChain => valid_to,
        };
        if rewound_to < reached {
            events.push(SessionEvent::Rewound { from: reached, to: rewound_to });
        }
        if let Some(grant) = seat {
            self.take_seat(grant, events);
        }
        self.limits = limits;
        self.welcomed_at = Some(head_step);

        let notices = match alignment {
            _ if is_newcomer => NoticesFrom::Exactly(head_step),
            Alignment::OnChain if rewound_to < reached => NoticesFrom::AtLatest(base_step),
            Alignment::OnChain => NoticesFrom::Unchanged,
            Alignment::Behind(_) | Alignment::OffChain => NoticesFrom::Exactly(base_step),
        };
        Arrival { former_config, valid_to, notices }
    }

    /// Gives the config that it had.
    fn change_room(&mut self, welcome: &Welcome, events: &mut Events) -> RoomConfig {
        // A game that has barely begun has only lost a race to create the room, so its inputs go to
        // the winner. They must not go to a game that may have them already.
        let carries_inputs = self.frontier() < steps_in(YOUNG_GAME, self.config.rate)
            && self.config.setup == welcome.config.setup
            && self.inputs.can_resend_from(0)
            && welcome.seat.is_some_and(|grant| grant.is_new)
            && self.former_rooms.len() < MAX_FORMER_ROOMS
            && !self.former_rooms.contains(&welcome.config.room);
        if !carries_inputs {
            self.inputs.on_game_lost();
        }
        self.inputs.forget_asked_steps();
        self.give_up_seat(events);
        if self.is_in_room && self.former_rooms.len() < MAX_FORMER_ROOMS {
            self.former_rooms.push(self.config.room);
        }
        self.is_in_room = true;
        self.log = TurnLog::new(&welcome.config);
        self.roster = Roster::default();
        std::mem::replace(&mut self.config, welcome.config.clone())
    }

    fn give_up_seat(&mut self, events: &mut Events) {
        if let Some(seat) = self.seat.take() {
            events.push(SessionEvent::SeatLost(PlayerId::new(seat.player)));
        }
    }

    /// The log's head is the welcome's base.
    fn take_seat(&mut self, grant: SeatGrant, events: &mut Events) {
        if self.seat.is_none() || !self.was_welcomed() {
            events.push(SessionEvent::Seated(PlayerId::new(grant.player)));
        }
        let base = self.log.head();
        let at_base = base.inputs_of(grant.player);
        self.seat = Some(OwnSeat { player: grant.player, has_joined: base.seats.contains_key(&grant.player) });
        self.inputs.on_welcome(at_base, grant.inputs);
        self.inputs.on_sequenced(at_base, self.frontier().saturating_sub(1));
    }

    /// Adds a turn to the log, and says whether it calls a vote on a snapshot.
    pub(super) fn on_turn(&mut self, number: u64, bytes: &[u8]) -> Result<bool, Reason> {
        let bytes: Arc<[u8]> = bytes.into();
        let inputs_before = self.seat.map_or(0, |seat| self.log.head().inputs_of(seat.player));
        let Turn { inputs, changes } = self.log.push(number, &bytes, &self.config, &self.limits)?;
        if let Some(seat) = &mut self.seat {
            seat.has_joined |= self.log.head().seats.contains_key(&seat.player);
            let own_inputs = inputs.iter().filter(|input| input.player == seat.player);
            for (input, count) in own_inputs.zip(inputs_before + 1..) {
                self.inputs.on_sequenced(count, self.config.step_of(number) + Step::from(input.offset));
            }
        }
        Ok(changes.contains(&Change::Snapshot))
    }

    pub(super) fn on_absences(&mut self, now: Duration, absences: Vec<Absence>, events: &mut Events) {
        let own = self.seat.map(|seat| seat.player);
        let others = absences.into_iter().filter(|absence| Some(absence.player) != own);
        self.roster.update(now, others, |player| self.log.head().seats.contains_key(&player), events);
    }

    pub(super) fn fill_gap(&mut self, turns: &Turns) -> bool {
        self.log.fill_gap(turns)
    }

    pub(super) fn widen_gap(&mut self) -> bool {
        self.log.widen_gap()
    }

    /// Queues an input that asks for `step`, or with 0 for the first that there is.
    pub(super) fn push_input(&mut self, now: Duration, bytes: Vec<u8>, step: Step) -> Result<(), InputError> {
        self.inputs.push(now, bytes, step, &self.limits)
    }

    pub(super) fn send_inputs(&mut self, now: Duration, connection: &mut Connection) {
        if connection.is_welcomed() && self.seat.is_some_and(|seat| seat.has_joined) {
            while let Some(message) = self.inputs.poll_send(now, &self.limits) {
                connection.send(&message);
            }
        }
    }

    /// The confirmed world has reached `step`.
    pub(super) fn on_stepped(&mut self, now: Duration, step: Step) {
        self.inputs.on_stepped(now, step, self.config.step_of(self.log.window().base().turn));
    }

    pub(super) fn check_invariants(&self) {
        self.log.check_invariants();
        self.inputs.check_invariants();
        assert!(self.is_in_room || (self.seat.is_none() && self.frontier() == 0), "a seat or turns with no room");
    }
}
