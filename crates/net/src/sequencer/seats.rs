//! Seats, and what waits in them for a turn.

use std::collections::{BTreeMap, VecDeque};
use std::net::IpAddr;
use std::ops::Range;
use std::time::Duration;

use lockstep_core::{Presence, Step};

use super::claimant::Claimant;
use super::output::ConnectionId;
use crate::Reason;
use crate::abilities::Abilities;
use crate::chain::{Chain, Change, Turn, TurnInput};
use crate::timeouts::PROBATION;
use crate::wire::Digest;

/// The most that an input or a change adds to a turn, beside its payload.
const INPUT_OVERHEAD: usize = 11;
const CHANGE_OVERHEAD: usize = 48;

pub(super) struct Seats {
    seats: BTreeMap<u32, Seat>,
    next_player: u32,
    /// Says whether presence and subjects go into the turns.
    needs: Abilities,
    /// When the last peer went from a stored room, until another comes.
    holds_stopped_at: Option<Duration>,
}

struct Seat {
    token: Digest,
    /// Who last sat in it, unless that was under an earlier sequencer.
    holder: Option<Claimant>,
    /// When its latest connection began, until one has lasted. A full room gives such a seat away while it is held.
    on_probation_since: Option<Duration>,
    occupancy: Occupancy,
    /// The payload of a join that is not in a turn yet.
    joining: Option<Vec<u8>>,
    inputs: VecDeque<QueuedInput>,
    presence_in_turns: Option<Presence>,
    /// A change of presence that is not in a turn yet, and how many queued inputs came before it.
    pending_presence: Option<(Presence, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Occupancy {
    Connected(ConnectionId),
    HeldSince(Duration),
    /// It goes once its inputs are in turns.
    Leaving,
}

struct QueuedInput {
    /// The step that it asks for. It is never less than that of the input before.
    step: Step,
    bytes: Vec<u8>,
}

/// The bytes that are left in a turn.
struct Budget(usize);

impl Budget {
    fn spend(&mut self, bytes: usize) -> bool {
        let fits = bytes <= self.0;
        if fits {
            self.0 -= bytes;
        }
        fits
    }
}

impl Seat {
    fn new(token: Digest, occupancy: Occupancy) -> Self {
        Self {
            token,
            holder: None,
            on_probation_since: None,
            occupancy,
            joining: None,
            inputs: VecDeque::new(),
            presence_in_turns: None,
            pending_presence: None,
        }
    }

    /// The turns know a seat by its subject, unless it was taken with no ticket, as in a solo game that is then shared.
    fn is_of(&self, claimant: &Claimant) -> bool {
        match &self.holder {
            _ if self.occupancy == Occupancy::Leaving => false,
            Some(Claimant { subject: Some(subject), .. }) => claimant.subject.as_ref() == Some(subject),
            _ => self.token == claimant.token() || self.token == claimant.device,
        }
    }

    /// What [`Claimant::token`] gives for its player.
    fn known_by(&self) -> Digest {
        self.holder.as_ref().map_or(self.token, Claimant::token)
    }

    fn is_held(&self) -> bool {
        matches!(self.occupancy, Occupancy::HeldSince(_))
    }

    fn drop_inputs(&mut self) {
        self.inputs.clear();
        self.pending_presence = None;
    }

    fn pop_input(&mut self, end: Step, budget: &mut Budget) -> Option<QueuedInput> {
        let has_joined = self.joining.is_none();
        let is_due = |input: &mut QueuedInput| {
            has_joined && input.step < end && budget.spend(input.bytes.len() + INPUT_OVERHEAD)
        };
        let input = self.inputs.pop_front_if(is_due)?;
        if let Some((_, inputs_before)) = &mut self.pending_presence {
            *inputs_before = inputs_before.saturating_sub(1);
        }
        Some(input)
    }
}

impl Seats {
    /// The seats of `chain`, each held for its player.
    pub(super) fn new(now: Duration, chain: &Chain, needs: Abilities) -> Self {
        let seats =
            chain.seats.iter().map(|(player, seat)| (*player, Seat::new(seat.token, Occupancy::HeldSince(now))));
        Self { seats: seats.collect(), next_player: chain.next_player, needs, holds_stopped_at: None }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, Occupancy)> {
        self.seats.iter().map(|(player, seat)| (*player, seat.occupancy))
    }

    pub(super) fn contains(&self, player: u32) -> bool {
        self.seats.contains_key(&player)
    }

    /// The seats that are taken or held.
    pub(super) fn count(&self) -> usize {
        self.iter().filter(|(_, occupancy)| *occupancy != Occupancy::Leaving).count()
    }

    pub(super) fn held(&self) -> usize {
        self.seats.values().filter(|seat| seat.is_held()).count()
    }

    pub(super) fn held_for(&self, address: IpAddr) -> usize {
        let holders = self.seats.values().filter(|seat| seat.is_held()).filter_map(|seat| seat.holder.as_ref());
        holders.filter(|holder| holder.address == Some(address)).count()
    }

    /// The player who has had a seat the longest.
    pub(super) fn first(&self) -> Option<u32> {
        self.iter().find(|(_, occupancy)| *occupancy != Occupancy::Leaving).map(|(player, _)| player)
    }

    pub(super) fn is_any_leaving(&self) -> bool {
        self.count() < self.seats.len()
    }

    /// Of the seats that are taken or held.
    pub(super) fn tokens(&self) -> impl Iterator<Item = Digest> {
        self.seats.values().filter(|seat| seat.occupancy != Occupancy::Leaving).map(Seat::known_by)
    }

    pub(super) fn find(&self, claimant: &Claimant) -> Option<(u32, Occupancy)> {
        self.seats.iter().find(|(_, seat)| seat.is_of(claimant)).map(|(player, seat)| (*player, seat.occupancy))
    }

    /// A seat's token, and who last sat in it.
    pub(super) fn holder(&self, player: u32) -> Option<(Digest, Option<&Claimant>)> {
        self.seats.get(&player).map(|seat| (seat.token, seat.holder.as_ref()))
    }

    pub(super) fn add(
        &mut self,
        now: Duration,
        id: ConnectionId,
        claimant: Claimant,
        payload: &[u8],
        most: usize,
    ) -> Result<u32, Reason> {
        if self.count() >= most || self.seats.len() >= 2 * most || self.next_player >= u32::MAX / 2 {
            return Err(Reason::RoomFull);
        }
        let player = self.next_player;
        self.next_player += 1;
        let mut seat = Seat::new(claimant.token(), Occupancy::Connected(id));
        seat.on_probation_since = claimant.address.map(|_| now);
        seat.holder = Some(claimant);
        seat.joining = Some(payload.to_vec());
        seat.presence_in_turns = Some(Presence::Here);
        self.seats.insert(player, seat);
        Ok(player)
    }

    /// Gives up the oldest seat whose player hung up while on probation.
    pub(super) fn release_unearned(&mut self) {
        self.release_held(|_, seat| seat.on_probation_since.is_some());
    }

    pub(super) fn release(&mut self, player: u32) {
        self.release_held(|other, _| other == player);
    }

    pub(super) fn release_by_token(&mut self, token: Digest) {
        self.release_held(|_, seat| seat.known_by() == token);
    }

    /// Gives up the first seat with no connection that `is_chosen`.
    fn release_held(&mut self, is_chosen: impl Fn(u32, &Seat) -> bool) {
        if let Some((_, seat)) =
            self.seats.iter_mut().find(|(player, seat)| seat.is_held() && is_chosen(**player, seat))
        {
            seat.occupancy = Occupancy::Leaving;
        }
    }

    pub(super) fn on_reconnected(&mut self, now: Duration, player: u32, id: ConnectionId, claimant: Claimant) {
        if let Some(seat) = self.seats.get_mut(&player) {
            // The peer sends again all that is not in a turn.
            seat.drop_inputs();
            seat.occupancy = Occupancy::Connected(id);
            seat.holder = Some(claimant);
            seat.on_probation_since = seat.on_probation_since.map(|_| now);
        }
    }

    /// The player's connection has closed, for `reason` if the sequencer closed it.
    pub(super) fn on_disconnected(&mut self, now: Duration, player: u32, reason: Option<&Reason>) {
        let Some(seat) = self.seats.get_mut(&player) else { return };
        seat.on_probation_since.take_if(|since| now - *since >= PROBATION);
        seat.occupancy = match reason {
            Some(Reason::Left) => Occupancy::Leaving,
            Some(reason) if reason.is_final() && *reason != Reason::Replaced => {
                seat.drop_inputs();
                Occupancy::Leaving
            }
            _ => Occupancy::HeldSince(now),
        };
    }

    /// Stops the clock of the held seats, but for those on probation.
    pub(super) fn stop_holds(&mut self, now: Duration) {
        self.holds_stopped_at.get_or_insert(now);
    }

    pub(super) fn holds_stopped_at(&self) -> Option<Duration> {
        self.holds_stopped_at
    }

    /// If that clock is stopped, each held seat gets a whole hold from now.
    pub(super) fn restart_holds(&mut self, now: Duration) {
        if self.holds_stopped_at.take().is_some() {
            for seat in self.seats.values_mut().filter(|seat| seat.is_held() && seat.on_probation_since.is_none()) {
                seat.occupancy = Occupancy::HeldSince(now);
            }
        }
    }

    pub(super) fn expire_held(&mut self, now: Duration, hold: Duration) {
        let is_running = self.holds_stopped_at.is_none();
        for seat in self.seats.values_mut().filter(|seat| is_running || seat.on_probation_since.is_some()) {
            if matches!(seat.occupancy, Occupancy::HeldSince(since) if now - since >= hold) {
                seat.occupancy = Occupancy::Leaving;
            }
        }
    }

    /// Queues an input for `step`, unless `most` are waiting already.
    pub(super) fn push_input(&mut self, player: u32, step: Step, bytes: &[u8], most: usize) -> Result<(), Reason> {
        let seat = self.seats.get_mut(&player).ok_or(Reason::Malformed)?;
        if seat.inputs.len() >= most {
            return Err(Reason::Flooding);
        }
        let step = seat.inputs.back().map_or(step, |last| last.step.max(step));
        seat.inputs.push_back(QueuedInput { step, bytes: bytes.to_vec() });
        Ok(())
    }

    /// Queues each change of presence, if the rules hear of them. `presence_of` has none for a seat that is leaving.
    pub(super) fn update_presence(&mut self, presence_of: impl Fn(Occupancy) -> Option<Presence>) {
        if !self.needs.contains(Abilities::PRESENCE) {
            return;
        }
        for seat in self.seats.values_mut() {
            let Some(presence) = presence_of(seat.occupancy) else { continue };
            if seat.presence_in_turns == Some(presence) {
                seat.pending_presence = None;
            } else if seat.pending_presence.is_none_or(|(pending, _)| pending != presence) {
                // The rules hear of a return before the inputs that follow it. They hear of a departure
                // after those that came before it, or one of those could hold a key down again.
                let is_return = presence == Presence::Here || seat.presence_in_turns == Some(Presence::Away);
                seat.pending_presence = Some((presence, if is_return { 0 } else { seat.inputs.len() }));
            }
        }
    }

    /// Makes the turn of `steps` from `changes` and what waits, in at most `bytes`.
    pub(super) fn take_turn(&mut self, steps: Range<Step>, mut changes: Vec<Change>, bytes: usize) -> Vec<u8> {
        // Inputs have half, and changes have the other half and what the inputs leave.
        let mut change_budget = Budget(bytes / 2);
        let mut input_budget = Budget(bytes / 2);
        self.take_presence(&mut changes, &mut change_budget);
        let inputs = self.take_inputs(&steps, &mut input_budget);
        self.take_joins_and_leaves(&mut changes, &mut Budget(change_budget.0 + input_budget.0));

        let offset = |step: Step| step.saturating_sub(steps.start) as u8;
        let mut inputs: Vec<_> = inputs
            .iter()
            .map(|(player, input)| TurnInput { player: *player, offset: offset(input.step), bytes: &input.bytes })
            .collect();
        inputs.sort_by_key(|input| (input.offset, input.player));
        Turn { inputs, changes }.to_bytes()
    }

    fn take_presence(&mut self, changes: &mut Vec<Change>, budget: &mut Budget) {
        for (&player, seat) in &mut self.seats {
            if let Some((presence, 0)) = seat.pending_presence
                && seat.joining.is_none()
                && budget.spend(CHANGE_OVERHEAD)
            {
                changes.push(Change::Presence { player, presence });
                seat.presence_in_turns = Some(presence);
                seat.pending_presence = None;
            }
        }
    }

    /// Takes one input from each seat in a round, so that a busy player cannot crowd the others out.
    fn take_inputs(&mut self, steps: &Range<Step>, budget: &mut Budget) -> Vec<(u32, QueuedInput)> {
        let mut waiting: Vec<_> = self.seats.iter_mut().filter(|(_, seat)| !seat.inputs.is_empty()).collect();
        let turn_number = steps.start / (steps.end - steps.start);
        let first = turn_number.checked_rem(waiting.len() as u64).unwrap_or(0);
        waiting.rotate_left(first as usize);

        let mut inputs = Vec::new();
        while !waiting.is_empty() {
            waiting.retain_mut(|(player, seat)| {
                let Some(input) = seat.pop_input(steps.end, budget) else { return false };
                inputs.push((**player, input));
                true
            });
        }
        inputs
    }

    fn take_joins_and_leaves(&mut self, changes: &mut Vec<Change>, budget: &mut Budget) {
        let mut gone = Vec::new();
        for (&player, seat) in &mut self.seats {
            let is_gone = seat.occupancy == Occupancy::Leaving && seat.inputs.is_empty();
            if seat.joining.is_none() && !is_gone {
                continue;
            }
            let subject = seat.holder.as_ref().and_then(|holder| holder.subject.as_ref());
            let subject = subject.filter(|_| seat.joining.is_some() && self.needs.contains(Abilities::SUBJECTS));
            let subject_bytes = subject.map_or(0, |subject| subject.name.len() + CHANGE_OVERHEAD);
            // Joins go in ascending id, so none may pass one that did not fit.
            if !budget.spend(seat.joining.as_ref().map_or(0, Vec::len) + CHANGE_OVERHEAD + subject_bytes) {
                break;
            }
            match seat.joining.take() {
                Some(payload) => changes.push(Change::Join { player, token: seat.token, payload }),
                None => {
                    changes.push(Change::Leave { player });
                    gone.push(player);
                }
            }
            changes.extend(subject.map(|subject| Change::Subject { player, subject: subject.name.clone() }));
        }
        for player in gone {
            self.seats.remove(&player);
        }
    }

    /// Panics unless the seats that have joined are exactly those of `head`.
    pub(super) fn check_invariants(&self, head: &Chain) {
        let joined = self.seats.iter().filter(|(_, seat)| seat.joining.is_none()).map(|(player, _)| player);
        assert!(joined.eq(head.seats.keys()), "the seats differ from the chain's");
        assert!(self.next_player >= head.next_player, "a player's id would be used again");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::config_at;

    /// Players 0 and 1, who joined in turn 0.
    fn two_seats() -> Seats {
        let mut seats = Seats::new(Duration::ZERO, &Chain::first(&config_at(60)), Abilities::PRESENCE);
        for player in 0..2 {
            let claimant = Claimant { device: [player as u8; 32], ..Claimant::default() };
            seats.add(Duration::ZERO, ConnectionId(player), claimant, b"", 8).unwrap();
        }
        seats.take_turn(0..3, Vec::new(), 1_000);
        seats
    }

    /// The players of a turn's inputs, and its changes.
    fn take(seats: &mut Seats, turn: u64, bytes: usize) -> (Vec<u32>, Vec<Change>) {
        let bytes = seats.take_turn(3 * turn..3 * turn + 3, Vec::new(), bytes);
        let turn = Turn::from_bytes(&bytes).unwrap();
        (turn.inputs.iter().map(|input| input.player).collect(), turn.changes)
    }

    fn set_presence_of_first(seats: &mut Seats, presence: Presence) {
        let is_first = |occupancy| occupancy == Occupancy::Connected(ConnectionId(0));
        seats.update_presence(|occupancy| is_first(occupancy).then_some(presence));
    }

    #[test]
    fn a_full_turn_is_shared_equally() {
        let mut seats = two_seats();
        for player in [0, 0, 0, 0, 1, 1] {
            seats.push_input(player, 0, b"x", 99).unwrap();
        }
        let room_for_four = 2 * 4 * (1 + INPUT_OVERHEAD);
        assert_eq!(take(&mut seats, 1, room_for_four).0, [0, 0, 1, 1]);
        assert_eq!(take(&mut seats, 2, room_for_four).0, [0, 0]);
    }

    #[test]
    fn a_departure_follows_the_inputs_that_were_sent_before_it() {
        let mut seats = two_seats();
        seats.push_input(0, 7, b"hold", 99).unwrap();
        set_presence_of_first(&mut seats, Presence::Away);

        assert_eq!(take(&mut seats, 1, 1_000), (vec![], vec![]));
        assert_eq!(take(&mut seats, 2, 1_000), (vec![0], vec![]));
        assert_eq!(
            take(&mut seats, 3, 1_000),
            (vec![], vec![Change::Presence { player: 0, presence: Presence::Away }])
        );
    }

    #[test]
    fn a_return_comes_with_the_inputs_that_follow_it() {
        let mut seats = two_seats();
        set_presence_of_first(&mut seats, Presence::Away);
        take(&mut seats, 1, 1_000);
        seats.push_input(0, 0, b"hold", 99).unwrap();
        set_presence_of_first(&mut seats, Presence::Here);

        assert_eq!(
            take(&mut seats, 2, 1_000),
            (vec![0], vec![Change::Presence { player: 0, presence: Presence::Here }])
        );
    }

    #[test]
    fn a_player_who_leaves_keeps_their_inputs_and_one_who_is_expelled_does_not() {
        let mut seats = two_seats();
        for (player, reason) in [(0, Reason::Left), (1, Reason::Flooding)] {
            seats.push_input(player, 0, b"x", 99).unwrap();
            seats.on_disconnected(Duration::ZERO, player, Some(&reason));
        }
        let leaves = vec![Change::Leave { player: 0 }, Change::Leave { player: 1 }];
        assert_eq!(take(&mut seats, 1, 1_000), (vec![0], leaves));
    }
}
