//! Seats, and what waits in them for a turn.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use lockstep_core::Step;

use super::ConnectionId;
use crate::Reason;
use crate::chain::{Chain, Change, Turn, TurnInput};
use crate::wire::Digest;

/// The most that an input or a change adds to a turn, beside its payload.
const INPUT_OVERHEAD: usize = 11;
const CHANGE_OVERHEAD: usize = 48;

pub(super) struct Seats {
    seats: BTreeMap<u32, Seat>,
    next_player: u32,
}

pub(super) struct Seat {
    token: Digest,
    pub(super) presence: Presence,
    /// The payload of a join that is not in a turn yet.
    joining: Option<Vec<u8>>,
    /// Inputs, each with the step that it asks for. These steps never go down.
    pub(super) queue: VecDeque<(Step, Vec<u8>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Here(ConnectionId),
    AwaySince(Duration),
    Leaving,
}

impl Seat {
    pub(super) fn push(&mut self, step: Step, bytes: &[u8]) {
        let step = self.queue.back().map_or(step, |last| last.0.max(step));
        self.queue.push_back((step, bytes.to_vec()));
    }
}

impl Seats {
    /// The seats of `chain`, each waiting for its player.
    pub(super) fn new(now: Duration, chain: &Chain) -> Self {
        let seat = |token| Seat { token, presence: Presence::AwaySince(now), joining: None, queue: VecDeque::new() };
        let seats = chain.seats.iter().map(|(player, known)| (*player, seat(known.token))).collect();
        Self { seats, next_player: chain.next_player }
    }

    /// The seats that are taken or held.
    pub(super) fn count(&self) -> usize {
        self.seats.values().filter(|seat| seat.presence != Presence::Leaving).count()
    }

    pub(super) fn held(&self) -> usize {
        self.seats.values().filter(|seat| matches!(seat.presence, Presence::AwaySince(_))).count()
    }

    pub(super) fn get_mut(&mut self, player: u32) -> Option<&mut Seat> {
        self.seats.get_mut(&player)
    }

    pub(super) fn find(&self, token: &Digest) -> Option<(u32, Presence)> {
        let is_theirs = |seat: &Seat| seat.token == *token && seat.presence != Presence::Leaving;
        self.seats.iter().find(|(_, seat)| is_theirs(seat)).map(|(player, seat)| (*player, seat.presence))
    }

    pub(super) fn add(&mut self, id: ConnectionId, token: Digest, payload: &[u8], most: usize) -> Result<u32, Reason> {
        if self.count() >= most || self.seats.len() >= 2 * most || self.next_player >= u32::MAX / 2 {
            return Err(Reason::RoomFull);
        }
        let player = self.next_player;
        self.next_player += 1;
        let seat =
            Seat { token, presence: Presence::Here(id), joining: Some(payload.to_vec()), queue: VecDeque::new() };
        self.seats.insert(player, seat);
        Ok(player)
    }

    pub(super) fn give_up_held(&mut self, now: Duration, hold: Duration) {
        for seat in self.seats.values_mut() {
            if matches!(seat.presence, Presence::AwaySince(since) if now - since >= hold) {
                seat.presence = Presence::Leaving;
            }
        }
    }

    /// Makes the turn of `steps` from what waits, in at most `budget` bytes.
    pub(super) fn take_turn(
        &mut self,
        steps: std::ops::Range<Step>,
        mut changes: Vec<Change>,
        budget: usize,
    ) -> Vec<u8> {
        let mut room = budget / 2;
        let mut inputs = Vec::new();
        // One from each seat in a round, so that a busy player cannot crowd the others out.
        let mut waiting: Vec<_> = self.seats.iter_mut().filter(|(_, seat)| !seat.queue.is_empty()).collect();
        let first = (steps.start / (steps.end - steps.start)).checked_rem(waiting.len() as u64).unwrap_or(0);
        waiting.rotate_left(first as usize);
        while !waiting.is_empty() {
            waiting.retain_mut(|(player, seat)| {
                let is_due = |(step, bytes): &mut (Step, Vec<u8>)| {
                    seat.joining.is_none() && *step < steps.end && fits(&mut room, bytes.len() + INPUT_OVERHEAD)
                };
                let Some((step, bytes)) = seat.queue.pop_front_if(is_due) else { return false };
                inputs.push((step.saturating_sub(steps.start) as u8, **player, bytes));
                true
            });
        }
        inputs.sort_by_key(|(offset, player, _)| (*offset, *player));

        room += budget / 2;
        // Joins go in ascending id, so none may pass one that did not fit.
        let mut is_full = false;
        self.seats.retain(|&player, seat| {
            let is_gone = seat.presence == Presence::Leaving && seat.queue.is_empty();
            if seat.joining.is_none() && !is_gone {
                return true;
            }
            is_full = is_full || !fits(&mut room, seat.joining.as_ref().map_or(0, Vec::len) + CHANGE_OVERHEAD);
            if is_full {
                return true;
            }
            let join = seat.joining.take().map(|payload| Change::Join { player, token: seat.token, payload });
            let stays = join.is_some();
            changes.push(join.unwrap_or(Change::Leave { player }));
            stays
        });
        let inputs = inputs.iter().map(|(offset, player, bytes)| TurnInput { player: *player, offset: *offset, bytes });
        Turn { inputs: inputs.collect(), changes }.to_bytes()
    }
}

/// Takes `bytes` out of `room`, if it has them.
fn fits(room: &mut usize, bytes: usize) -> bool {
    room.checked_sub(bytes).map(|left| *room = left).is_some()
}
