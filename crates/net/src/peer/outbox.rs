//! A player's own inputs, from when they are given until no sequencer could lack them.

use std::collections::VecDeque;
use std::time::Duration;

use lockstep_core::Step;

use super::InputError;
use super::line::Line;
use crate::time::{Allowance, time_for};
use crate::wire::{Terms, Up};

const MAX_UNSENT: usize = 4_096;
/// It sends at most this much of the room's rate at once, and has as much on its way.
const BURST: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Outbox {
    unsent: VecDeque<Own>,
    /// Sent, and not in a turn yet.
    flying: VecDeque<Own>,
    /// In a turn that the world has yet to take.
    sequenced: VecDeque<Own>,
    /// Kept in case a new sequencer starts from an earlier turn.
    landed: VecDeque<Own>,
    next_number: u64,
    inputs: Allowance,
    bytes: Allowance,
    pub(super) given: u64,
    pub(super) lost: u64,
    pub(super) lag: Duration,
}

struct Own {
    bytes: Vec<u8>,
    /// The step that it asks for, or 0.
    asked: Step,
    given_at: Duration,
    /// How many inputs of its seat come before it, once it has been sent.
    number: u64,
    /// Where it lands, once it is in a turn.
    step: Step,
}

impl Outbox {
    pub(super) fn give(&mut self, now: Duration, bytes: Vec<u8>, asked: Step, terms: &Terms) -> Result<(), InputError> {
        if bytes.len() > terms.input_bytes as usize {
            return Err(InputError::TooLarge { bytes: bytes.len(), limit: terms.input_bytes as usize });
        }
        if self.unsent.len() >= MAX_UNSENT {
            return Err(InputError::Backlog(self.unsent.len()));
        }
        self.given += 1;
        self.unsent.push_back(Own { bytes, asked, given_at: now, number: 0, step: 0 });
        Ok(())
    }

    pub(super) fn on_their_way(&self) -> u64 {
        (self.unsent.len() + self.flying.len() + self.sequenced.len()) as u64
    }

    /// Sends what the room's limits allow.
    pub(super) fn send(&mut self, now: Duration, line: &mut Line, terms: &Terms) {
        while let Some(next) = self.unsent.front() {
            if next.bytes.len() > terms.input_bytes as usize {
                self.unsent.pop_front();
                self.lost += 1;
                continue;
            }
            // A little under the limits, in case this clock is fast.
            let cost = |amount: usize, per_second| (time_for(amount as u64, per_second) * 21 / 20).min(BURST);
            let costs = (cost(1, terms.inputs_per_second), cost(next.bytes.len(), terms.bytes_per_second));
            let flying_bytes = self.flying.iter().chain([next]).map(|own| own.bytes.len()).sum::<usize>();
            let may_go = self.flying.len() < terms.inputs_per_second as usize
                && flying_bytes <= terms.bytes_per_second as usize
                && self.inputs.has(now, costs.0, BURST)
                && self.bytes.spend(now, costs.1, BURST);
            let Some(own) = self.unsent.pop_front_if(|_| may_go) else { return };
            self.inputs.spend(now, costs.0, BURST);
            line.send(&Up::Input { step: own.asked, bytes: &own.bytes });
            self.flying.push_back(Own { number: self.next_number, ..own });
            self.next_number = self.next_number.saturating_add(1);
        }
    }

    /// The seat's inputs before number `count` are in turns, at `step` unless known to be earlier.
    pub(super) fn sequence(&mut self, count: u64, step: Step) {
        while let Some(own) = self.flying.pop_front_if(|own| own.number < count) {
            self.sequenced.push_back(Own { step, ..own });
        }
    }

    /// The confirmed world has reached `step`, and the room will not go back past `settled`.
    pub(super) fn land(&mut self, now: Duration, step: Step, settled: Step) {
        while let Some(own) = self.sequenced.pop_front_if(|own| own.step < step) {
            self.lag = now - own.given_at;
            self.landed.push_back(own);
        }
        while self.landed.pop_front_if(|own| own.step < settled).is_some() {}
    }

    /// Turns will come again from the point where the seat had `at_base` inputs, and the room's
    /// latest has `at_head`. The rest are sent again.
    pub(super) fn resume(&mut self, at_base: u64, at_head: u64) {
        for list in [&mut self.sequenced, &mut self.landed] {
            while let Some(own) = list.pop_back_if(|own| own.number >= at_base) {
                self.flying.push_front(own);
            }
        }
        while let Some(own) = self.flying.pop_back_if(|own| own.number >= at_head) {
            self.unsent.push_front(own);
        }
        self.next_number = at_head;
    }

    /// The seat is gone, and nobody can say which of the inputs on their way had landed.
    pub(super) fn lose_seat(&mut self) {
        self.lost += (self.flying.len() + self.sequenced.len()) as u64;
        for list in [&mut self.flying, &mut self.sequenced, &mut self.landed] {
            list.clear();
        }
    }

    /// The inputs that no turn has yet, each at the step where it will most likely land.
    pub(super) fn expected(&self, frontier: Step) -> impl Iterator<Item = (Step, &[u8])> {
        self.flying.iter().chain(&self.unsent).scan(frontier, |earliest, own| {
            *earliest = own.asked.max(*earliest);
            Some((*earliest, own.bytes.as_slice()))
        })
    }
}
