//! A player's own inputs, from when they are given until no sequencer could lack them.

use std::collections::VecDeque;
use std::time::Duration;

use lockstep_core::Step;
use serde::{Deserialize, Serialize};

use super::status::InputError;
use crate::chain::MAX_INPUTS;
use crate::time::{TokenBucket, time_for};
use crate::wire::{PeerLimits, Up};

const MAX_UNSENT: usize = 4_096;
/// It sends at most this much of the room's rate at once, and has as much in flight.
const BURST: Duration = Duration::from_secs(1);

/// The inputs in order, with four counts from the front that say how far each has got.
///
/// An input's number is how many inputs of its seat come before it. It keeps that number when it is
/// sent again, so that the room's count of the seat's inputs always says which of them it has.
#[derive(Default)]
pub(super) struct InputQueue {
    inputs: VecDeque<OwnInput>,
    first_number: u64,
    /// Applied by the confirmed world, and kept in case a new sequencer starts from an earlier turn.
    applied: usize,
    /// In a turn.
    sequenced: usize,
    /// Sent, as far as this room knows.
    sent: usize,
    /// Sent at some time.
    numbered: usize,
    count_limit: TokenBucket,
    byte_limit: TokenBucket,
    given: u64,
    lost: u64,
    lag: Duration,
}

struct OwnInput {
    bytes: Vec<u8>,
    /// The step that it asks for, or 0.
    asked_step: Step,
    given_at: Duration,
    /// Where it is applied, once it is in a turn.
    step: Step,
}

/// What a suspended game keeps of the queue.
// Stored: its fields are frozen.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct StoredInputs {
    first_number: u64,
    applied: u32,
    /// Each with the step where it was applied, if it was.
    inputs: Vec<(Step, Vec<u8>)>,
}

impl StoredInputs {
    /// Those that the confirmed world had not applied.
    pub(super) fn pending(&self) -> impl Iterator<Item = &[u8]> {
        self.inputs.iter().skip(self.applied as usize).map(|(_, bytes)| bytes.as_slice())
    }
}

impl InputQueue {
    /// If it had a seat, every input counts as sent: the program may have gone on after storing them.
    pub(super) fn from_stored(stored: StoredInputs, is_seated: bool) -> Self {
        let own = |(step, bytes)| OwnInput { bytes, asked_step: 0, given_at: Duration::ZERO, step };
        let inputs: VecDeque<_> = stored.inputs.into_iter().map(own).collect();
        let numbered = if is_seated { inputs.len() } else { 0 };
        let applied = numbered.min(stored.applied as usize);
        Self {
            first_number: stored.first_number.min(MAX_INPUTS),
            applied,
            sequenced: applied,
            sent: applied,
            numbered,
            given: (inputs.len() - applied) as u64,
            inputs,
            ..Self::default()
        }
    }

    pub(super) fn to_stored(&self) -> StoredInputs {
        let inputs = self.inputs.iter().map(|input| (input.step, input.bytes.clone())).collect();
        StoredInputs { first_number: self.first_number, applied: self.applied as u32, inputs }
    }

    pub(super) fn push(
        &mut self,
        now: Duration,
        bytes: Vec<u8>,
        step: Step,
        limits: &PeerLimits,
    ) -> Result<(), InputError> {
        let (limit, unsent) = (limits.input_bytes as usize, self.inputs.len() - self.sent);
        if bytes.len() > limit {
            return Err(InputError::TooLarge { bytes: bytes.len(), limit });
        }
        if unsent >= MAX_UNSENT {
            return Err(InputError::Backlog(unsent));
        }
        self.given += 1;
        self.inputs.push_back(OwnInput { bytes, asked_step: step, given_at: now, step: 0 });
        Ok(())
    }

    /// The next input to send, if the room's limits allow it now.
    pub(super) fn poll_send(&mut self, now: Duration, limits: &PeerLimits) -> Option<Up<'_>> {
        // It may have been given before the room's limits were known.
        while self.inputs.get(self.sent)?.bytes.len() > limits.input_bytes as usize {
            self.inputs.remove(self.sent);
            self.numbered -= usize::from(self.sent < self.numbered);
            self.lost += 1;
        }
        let next = &self.inputs[self.sent];
        // A little under the limits, in case this clock is fast.
        let cost = |amount: usize, per_second| (time_for(amount as u64, per_second) * 21 / 20).min(BURST);
        let count_cost = cost(1, limits.inputs_per_second);
        let byte_cost = cost(next.bytes.len(), limits.bytes_per_second);
        let in_flight = self.inputs.range(self.sequenced..=self.sent);
        let may_go = in_flight.len() <= limits.inputs_per_second as usize
            && in_flight.map(|input| input.bytes.len()).sum::<usize>() <= limits.bytes_per_second as usize
            && self.count_limit.has(now, count_cost, BURST)
            && self.byte_limit.spend(now, byte_cost, BURST);
        if !may_go {
            return None;
        }
        self.count_limit.spend(now, count_cost, BURST);
        self.sent += 1;
        self.numbered = self.numbered.max(self.sent);
        Some(Up::Input { step: next.asked_step, bytes: &next.bytes })
    }

    /// The seat's first `count` inputs are in turns, at `step` unless they are known to be earlier.
    pub(super) fn on_sequenced(&mut self, count: u64, step: Step) {
        while self.sequenced < self.sent && self.first_number + (self.sequenced as u64) < count {
            self.inputs[self.sequenced].step = step;
            self.sequenced += 1;
        }
    }

    /// The confirmed world has reached `step`, and the room will not go back before `settled`.
    pub(super) fn on_stepped(&mut self, now: Duration, step: Step, settled: Step) {
        while self.applied < self.sequenced && self.inputs[self.applied].step < step {
            self.lag = now - self.inputs[self.applied].given_at;
            self.applied += 1;
        }
        let settled_count = self.inputs.range(..self.applied).take_while(|input| input.step < settled).count();
        self.drop_first(settled_count);
    }

    /// Whether it still has every input from number `count` on.
    pub(super) fn can_resend_from(&self, count: u64) -> bool {
        self.first_number <= count
    }

    /// Turns will come again from where the seat had `at_base` inputs, and the room's latest turn has
    /// `at_head`. The rest are sent again.
    pub(super) fn on_welcome(&mut self, at_base: u64, at_head: u64) {
        if at_head < self.first_number {
            self.count_lost(self.first_number - at_head);
            self.first_number = at_head;
        } else if at_head - self.first_number > self.numbered as u64 {
            // Another run of the program has used the seat.
            self.drop_first(self.numbered);
            self.first_number = at_head;
        }
        self.sent = (at_head - self.first_number) as usize;
        let before_base = at_base.min(at_head).saturating_sub(self.first_number) as usize;
        self.sequenced = self.sequenced.min(before_base);
        self.applied = self.applied.min(before_base);
    }

    /// The seat is gone, and nobody can say which of the inputs in flight were applied.
    pub(super) fn on_seat_lost(&mut self) {
        let unknown = self.numbered - self.sequenced;
        self.drop_first(self.numbered);
        self.count_lost(unknown as u64);
        self.first_number = 0;
    }

    /// The room's game has none of the seat's inputs, and will not get them.
    pub(super) fn on_game_lost(&mut self) {
        self.drop_first(self.numbered);
        self.count_lost(self.first_number);
        self.first_number = 0;
    }

    /// The steps that its inputs asked for were those of another game.
    pub(super) fn forget_asked_steps(&mut self) {
        for input in &mut self.inputs {
            input.asked_step = 0;
        }
    }

    fn drop_first(&mut self, count: usize) {
        self.inputs.drain(..count);
        self.first_number += count as u64;
        for cursor in [&mut self.applied, &mut self.sequenced, &mut self.sent, &mut self.numbered] {
            *cursor = cursor.saturating_sub(count);
        }
    }

    /// Some of a seat's inputs may be an earlier run's, which this one does not count.
    fn count_lost(&mut self, count: u64) {
        self.lost += count.min(self.applied_count());
    }

    /// The inputs that no turn has yet, each at the step where it will most likely be applied.
    pub(super) fn expected(&self, frontier: Step) -> impl Iterator<Item = (Step, &[u8])> {
        self.inputs.range(self.sequenced..).scan(frontier, |earliest, input| {
            *earliest = input.asked_step.max(*earliest);
            Some((*earliest, input.bytes.as_slice()))
        })
    }

    pub(super) fn has_sent_any(&self) -> bool {
        self.first_number > 0 || self.numbered > 0
    }

    pub(super) fn given_count(&self) -> u64 {
        self.given
    }

    pub(super) fn pending_count(&self) -> u64 {
        (self.inputs.len() - self.applied) as u64
    }

    pub(super) fn applied_count(&self) -> u64 {
        self.given.saturating_sub(self.lost + self.pending_count())
    }

    pub(super) fn lost_count(&self) -> u64 {
        self.lost
    }

    /// From giving the latest input that has been applied to its being applied.
    pub(super) fn lag(&self) -> Duration {
        self.lag
    }

    pub(super) fn check_invariants(&self) {
        let cursors = [self.applied, self.sequenced, self.sent, self.numbered, self.inputs.len()];
        assert!(cursors.is_sorted(), "the input queue's counts are out of order: {cursors:?}");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    const NOW: Duration = Duration::from_secs(9);

    fn limits() -> PeerLimits {
        PeerLimits::new(&Limits::default(), 0)
    }

    /// Sends what may go, and gives each input's byte.
    fn send(queue: &mut InputQueue) -> Vec<u8> {
        let mut sent = Vec::new();
        while let Some(Up::Input { bytes, .. }) = queue.poll_send(NOW, &limits()) {
            sent.push(bytes[0]);
        }
        queue.check_invariants();
        sent
    }

    /// Inputs 0 to 4, all sent, of which the first three were applied at step 10.
    fn five_sent() -> InputQueue {
        let mut queue = InputQueue::default();
        (0..5).for_each(|byte| queue.push(NOW, vec![byte], 0, &limits()).unwrap());
        assert_eq!(send(&mut queue), [0, 1, 2, 3, 4]);
        queue.on_sequenced(3, 10);
        queue.on_stepped(NOW, 11, 0);
        queue
    }

    #[test]
    fn only_what_the_room_lacks_is_sent_again() {
        let mut queue = five_sent();
        queue.on_welcome(3, 4);
        assert_eq!(send(&mut queue), [4]);
        queue.on_welcome(1, 1);
        assert_eq!((send(&mut queue), queue.applied_count(), queue.lost_count()), (vec![1, 2, 3, 4], 1, 0));
    }

    #[test]
    fn inputs_are_not_repeated_when_a_room_goes_back_to_a_course_that_has_them() {
        let mut queue = five_sent();
        queue.on_welcome(0, 0);
        queue.on_welcome(3, 3);
        assert_eq!(send(&mut queue), [3, 4]);
    }

    #[test]
    fn settled_inputs_that_the_room_then_lacks_are_counted_as_lost() {
        let mut queue = five_sent();
        queue.on_stepped(NOW, 99, 50);
        assert!(!queue.can_resend_from(1));
        queue.on_welcome(1, 1);
        assert_eq!((send(&mut queue), queue.lost_count()), (vec![3, 4], 2));
    }

    #[test]
    fn a_stored_input_that_was_sent_after_it_was_stored_is_not_sent_twice() {
        let mut queue = five_sent();
        queue.push(NOW, vec![5], 0, &limits()).unwrap();
        let mut resumed = InputQueue::from_stored(queue.to_stored(), true);
        resumed.push(NOW, vec![9], 0, &limits()).unwrap();
        resumed.on_welcome(3, 8);
        assert_eq!(send(&mut resumed), [9]);
    }

    #[test]
    fn a_burst_is_spread_to_stay_within_the_limits() {
        let mut queue = InputQueue::default();
        (0..1_000).for_each(|_| queue.push(NOW, vec![0], 0, &limits()).unwrap());
        assert_eq!(send(&mut queue).len(), 300 * 20 / 21);
    }
}
