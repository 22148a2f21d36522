//! Counts the peers' checks, and tells each what the majority has.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use lockstep_core::limits::MAX_PLAYERS;
use lockstep_core::{CHECK_INTERVAL, Check, Step};

use super::ConnectionId;
use super::members::Members;
use crate::wire::{CHECKS_KEPT, Digest, Down, Hashes, Vote};

/// How long a check with no majority waits for more votes.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Tallies {
    by_step: BTreeMap<Step, Tally>,
    /// Peers that were out of step: in which of their worlds, and the latest step announced.
    out: BTreeMap<ConnectionId, (u32, Step)>,
    /// Players that lost even with a replay. Their word for another is not taken, or one of them
    /// could keep the leader healing for ever.
    refuted: BTreeSet<u32>,
    /// Players found out of step since this was last taken.
    pub(super) found_out: u64,
}

struct Tally {
    deadline: Duration,
    ballots: Vec<Ballot>,
    /// What won, and whether more than one player had it. A late vote may change it.
    verdict: Option<(Hashes, bool)>,
}

pub(super) struct Ballot {
    pub(super) voter: ConnectionId,
    /// A peer has one vote, though it may have come back on another link or in another seat.
    pub(super) token: Digest,
    /// A spectator is told the verdict, and does not count toward it.
    pub(super) player: Option<u32>,
    pub(super) vote: Vote,
    pub(super) is_told: bool,
}

impl Tally {
    /// What most players have, and how many. In a tie, a fresh replay of the record outweighs a
    /// world that was never checked against it, and after that the leader decides.
    fn winner(&self) -> Option<(Hashes, usize)> {
        let mut sides: Vec<(Hashes, usize, bool, Reverse<u32>)> = Vec::new();
        for (player, vote) in self.ballots.iter().filter_map(|ballot| Some((ballot.player?, ballot.vote))) {
            match sides.iter_mut().find(|side| side.0 == vote.hashes) {
                Some(side) => *side = (side.0, side.1 + 1, side.2 || vote.replayed, side.3.max(Reverse(player))),
                None => sides.push((vote.hashes, 1, vote.replayed, Reverse(player))),
            }
        }
        sides.into_iter().max_by_key(|side| (side.1, side.2, side.3)).map(|side| (side.0, side.1))
    }

    fn is_settled(&self, seats: usize) -> bool {
        let votes = self.ballots.iter().filter(|ballot| ballot.player.is_some()).count();
        self.verdict.is_some() || votes >= seats || self.winner().is_some_and(|(_, votes)| 2 * votes > seats)
    }
}

impl Tallies {
    pub(super) fn count(
        &mut self,
        now: Duration,
        mut ballot: Ballot,
        frontier: Step,
        seats: usize,
        members: &mut Members,
    ) {
        let (step, oldest) = (ballot.vote.hashes.0, frontier.saturating_sub(CHECKS_KEPT * CHECK_INTERVAL));
        let is_discredited = self.out.get(&ballot.voter).is_some_and(|(world, _)| *world == ballot.vote.world);
        if !Check::is_due(step) || !(oldest..=frontier).contains(&step) || is_discredited {
            return;
        }
        ballot.vote.replayed &= ballot.player.is_none_or(|player| !self.refuted.contains(&player));
        self.by_step.retain(|step, _| *step >= oldest);
        let new_tally = || Tally { deadline: now + PATIENCE, ballots: Vec::new(), verdict: None };
        let tally = self.by_step.entry(step).or_insert_with(new_tally);
        tally.ballots.retain(|old| old.token != ballot.token);
        if tally.ballots.len() < MAX_PLAYERS {
            tally.ballots.push(ballot);
        }
        if tally.is_settled(seats) {
            // A peer must hear of its first failed check first.
            let earlier = self.by_step.range(..step).filter(|(_, tally)| tally.verdict.is_none());
            for step in earlier.map(|(step, _)| *step).chain([step]).collect::<Vec<_>>() {
                self.announce(step, members);
            }
        }
    }

    pub(super) fn settle_overdue(&mut self, now: Duration, members: &mut Members) {
        let overdue = self.by_step.iter().filter(|(_, tally)| tally.verdict.is_none() && now >= tally.deadline);
        for step in overdue.map(|(step, _)| *step).collect::<Vec<_>>() {
            self.announce(step, members);
        }
    }

    /// A player's votes outlive its link. A spectator's were never counted.
    pub(super) fn forget(&mut self, voter: ConnectionId) {
        self.out.remove(&voter);
        for tally in self.by_step.values_mut() {
            tally.ballots.retain(|ballot| ballot.voter != voter || ballot.player.is_some());
        }
    }

    fn announce(&mut self, step: Step, members: &mut Members) {
        let Some(tally) = self.by_step.get_mut(&step) else { return };
        let Some((hashes, votes)) = tally.winner() else { return };
        let verdict = Some((hashes, votes > 1));
        let has_changed = std::mem::replace(&mut tally.verdict, verdict) != verdict;
        let mut dissenters = Vec::new();
        for ballot in tally.ballots.iter_mut().filter(|ballot| has_changed || !ballot.is_told) {
            ballot.is_told = true;
            members.send(ballot.voter, &Down::Verdict { hashes, world: ballot.vote.world, votes: votes as u32 });
            if ballot.vote.hashes != hashes {
                dissenters.push((ballot.voter, ballot.player, ballot.vote));
            }
        }
        for (voter, player, vote) in dissenters {
            self.discredit(voter, player, vote, members);
        }
    }

    /// A world that failed one check has no say in later ones.
    fn discredit(&mut self, voter: ConnectionId, player: Option<u32>, vote: Vote, members: &mut Members) {
        let (world, step) = (vote.world, vote.hashes.0);
        self.refuted.extend(player.filter(|_| vote.replayed));
        if self.refuted.len() > MAX_PLAYERS {
            self.refuted.pop_first();
        }
        for (_, tally) in self.by_step.range_mut(step + 1..) {
            tally.ballots.retain(|ballot| (ballot.voter, ballot.vote.world) != (voter, world));
            tally
                .ballots
                .iter_mut()
                .for_each(|ballot| ballot.vote.replayed &= !(vote.replayed && ballot.voter == voter));
        }
        if !members.all.contains_key(&voter) {
            return;
        }
        let announced = self.out.get(&voter).map_or(0, |(_, step)| *step);
        self.out.insert(voter, (world, announced.max(step)));
        if let Some(player) = player.filter(|_| step > announced) {
            self.found_out += 1;
            members.broadcast(&Down::OutOfStep { player, step });
        }
    }
}
