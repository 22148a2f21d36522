//! A room that is open: it closes turns on time, and sends them.

use std::sync::Arc;
use std::time::Duration;

use lockstep_core::Step;

use super::ConnectionId;
use super::errands::Errands;
use super::members::Members;
use super::seats::{Presence, Seats};
use super::tallies::Tallies;
use crate::chain::{Chain, Change, Window};
use crate::time::{steps_in, time_for};
use crate::wire::{self, Charter, Down, Position, Terms};
use crate::{Limits, Reason};

/// A newcomer gets the turns of this long before it came. So a young room needs no snapshot, and
/// if the sequencer is lost, the newcomer's turns overlap those of peers that are a little behind.
const OVERLAP: Duration = Duration::from_secs(5);
/// How far ahead an input may ask to land.
const FURTHEST_AHEAD: Duration = Duration::from_secs(2);
/// What a turn's message needs beside its entries.
const TURN_OVERHEAD: usize = 64;

pub(super) struct Room {
    pub(super) charter: Charter,
    /// Compressed.
    pub(super) setup: Arc<[u8]>,
    pub(super) window: Window,
    pub(super) seats: Seats,
    pub(super) tallies: Tallies,
    pub(super) errands: Errands,
    pub(super) opened_at: Duration,
    /// A turn, and when it was due. Later ones are timed from it, so that no error adds up.
    origin: (u64, Duration),
}

impl Room {
    pub(super) fn new(now: Duration, charter: Charter, setup: Arc<[u8]>, window: Window) -> Self {
        let (seats, origin) = (Seats::new(now, window.head()), (window.head().turn, now));
        let (tallies, errands) = Default::default();
        Self { charter, setup, window, seats, tallies, errands, opened_at: now, origin }
    }

    pub(super) fn frontier(&self) -> Step {
        self.charter.step_of(self.window.head().turn)
    }

    pub(super) fn next_turn_at(&self) -> Duration {
        let steps = self.charter.step_of(self.window.head().turn - self.origin.0);
        self.origin.1 + time_for(steps, self.charter.rate.get())
    }

    /// Forgets the turns that fell due while the room was paused.
    pub(super) fn resume(&mut self, now: Duration) {
        self.origin = (self.window.head().turn, now.max(self.next_turn_at()));
    }

    fn turns_in(&self, time: Duration) -> u64 {
        steps_in(time, self.charter.rate).div_ceil(self.charter.turn_steps())
    }

    pub(super) fn terms(&self, limits: &Limits) -> Terms {
        Terms::new(limits, self.turns_in(limits.history))
    }

    /// Where the turns for a peer at `position` should start.
    pub(super) fn base_for(&self, position: Option<Position>) -> Chain {
        let (window, head) = (&self.window, self.window.head());
        if let Some(position) = position.filter(|position| position.room == self.charter.room) {
            if let Some(chain) = window.chain_at(position.turn).filter(|chain| chain.hash == position.hash) {
                return chain;
            }
            // Chains part only where a new sequencer took over.
            let fork = window.start_of(position.epoch.saturating_add(1).min(head.epoch));
            if let Some(chain) = fork.filter(|fork| *fork <= position.turn).and_then(|fork| window.chain_at(fork)) {
                return chain;
            }
        }
        let overlap = window.chain_at(head.turn.saturating_sub(self.turns_in(OVERLAP)));
        overlap.unwrap_or_else(|| window.base().clone())
    }

    pub(super) fn take_input(&mut self, player: u32, step: Step, bytes: &[u8], limits: &Limits) -> Result<(), Reason> {
        let latest = self.frontier() + steps_in(FURTHEST_AHEAD, self.charter.rate);
        let seat = self.seats.get_mut(player).ok_or(Reason::Malformed)?;
        if seat.queue.len() >= 3 * limits.inputs_per_second as usize {
            return Err(Reason::Flooding);
        }
        seat.push(step.min(latest), bytes);
        Ok(())
    }

    /// A member's link has closed, for `reason` if the sequencer closed it.
    pub(super) fn part(&mut self, now: Duration, id: ConnectionId, player: Option<u32>, reason: Option<&Reason>) {
        self.tallies.forget(id);
        self.errands.forget(id);
        let Some(seat) = player.and_then(|player| self.seats.get_mut(player)) else { return };
        seat.presence = match reason {
            Some(Reason::Left) => Presence::Leaving,
            Some(reason) if reason.is_final() && *reason != Reason::Replaced => {
                seat.queue.clear();
                Presence::Leaving
            }
            _ => Presence::AwaySince(now),
        };
    }

    /// Closes the next turn with what has arrived, and gives the number of inputs in it.
    pub(super) fn close_turn(
        &mut self,
        now: Duration,
        first: Option<Change>,
        members: &mut Members,
        limits: &Limits,
    ) -> u64 {
        let (number, start) = (self.window.head().turn, self.frontier());
        let poll = self.errands.open_poll(now, number).then_some(Change::Snapshot);
        let steps = start..start + self.charter.turn_steps();
        let changes = first.into_iter().chain(poll).collect();
        let bytes: Arc<[u8]> = self.seats.take_turn(steps, changes, limits.message_bytes - TURN_OVERHEAD).into();
        let inputs =
            self.window.push(number, &bytes).expect("the seats make only turns that fit the chain").inputs.len();

        let message: Arc<[u8]> = wire::encode(&Down::Turn { number, bytes: &bytes }).into();
        for id in members.welcomed().map(|(id, _)| id).collect::<Vec<_>>() {
            match members.all.get_mut(&id).filter(|member| member.next_turn == Some(number) && member.has_room(limits))
            {
                Some(member) => {
                    member.next_turn = Some(number + 1);
                    members.send_bytes(id, Arc::clone(&message));
                }
                None => self.feed(id, members, limits),
            }
        }
        self.window.trim(self.turns_in(limits.history), limits.history_bytes);
        inputs as u64
    }

    /// Sends a member that is behind as many turns as its queue has room for.
    pub(super) fn feed(&self, id: ConnectionId, members: &mut Members, limits: &Limits) {
        let kept = self.window.base().turn..self.window.head().turn;
        while let Some(member) = members.all.get_mut(&id).filter(|member| member.has_room(limits))
            && let Some(next) = member.next_turn.filter(|next| kept.contains(next))
        {
            let (number, bytes) = self.window.turns().range(next..kept.end).next().unwrap_or((kept.end - 1, &[]));
            member.next_turn = Some(number + 1);
            members.send(id, &Down::Turn { number, bytes });
        }
    }
}

impl Terms {
    pub(crate) fn new(limits: &Limits, history_turns: u64) -> Self {
        Self {
            input_bytes: wire::size(limits.input_bytes),
            inputs_per_second: limits.inputs_per_second,
            bytes_per_second: limits.bytes_per_second,
            record_bytes: wire::size(limits.record_bytes),
            history_bytes: wire::size(limits.history_bytes),
            history_turns: u32::try_from(history_turns).unwrap_or(u32::MAX),
        }
    }
}
