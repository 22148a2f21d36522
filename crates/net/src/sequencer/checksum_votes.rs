//! Counts the peers' checksum votes, and tells each what the authority has, or else the majority.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::time::Duration;

use lockstep_core::limits::MAX_PLAYERS;
use lockstep_core::{Check, Step};

use super::connections::Connections;
use super::output::ConnectionId;
use crate::timeouts::CHECK_VOTE_TIMEOUT;
use crate::wire::{Digest, Down, Hashes, Vote};

#[derive(Default)]
pub(super) struct ChecksumVotes {
    by_step: BTreeMap<Step, Tally>,
    desynced: BTreeMap<ConnectionId, Desynced>,
    /// Players whose replays have lost a tie, or twice lost to a majority. Their later replays get
    /// no weight, or one of them could keep the leader resyncing for ever.
    refuted: BTreeSet<u32>,
    /// Players whose replay a majority has outvoted once. That replay went wrong by itself and put
    /// no leader to the test, so their next one still has weight.
    excused: BTreeSet<u32>,
    /// Whether only an authority can find a peer wrong.
    is_refereed: bool,
    /// Desyncs announced since this was last taken.
    desyncs: u64,
    /// Likewise the verdicts that are new or have changed. In a refereed room those are only the authority's.
    verdicts: Vec<Hashes>,
}

struct Desynced {
    /// The generation of the world that lost a vote.
    generation: u32,
    /// The latest step that the room was told of.
    announced: Step,
}

#[derive(Clone, Copy)]
pub(super) struct Ballot {
    voter: ConnectionId,
    /// A peer has one vote, though it may have come back on another connection or in another seat.
    token: Digest,
    /// A spectator is told the verdict, and does not count toward it.
    player: Option<u32>,
    is_authority: bool,
    vote: Vote,
    has_verdict: bool,
}

struct Tally {
    deadline: Duration,
    ballots: Vec<Ballot>,
    /// A late vote may change it.
    verdict: Option<Verdict>,
    /// What has been given to the store.
    recorded: Option<Hashes>,
}

#[derive(Clone, Copy, PartialEq)]
struct Verdict {
    hashes: Hashes,
    has_several_votes: bool,
}

/// The players who have one result.
struct Side {
    hashes: Hashes,
    votes: usize,
    has_replayed: bool,
    lowest_player: u32,
}

impl Ballot {
    pub(super) fn new(voter: ConnectionId, token: Digest, player: Option<u32>, vote: Vote) -> Self {
        Self { voter, token, player, is_authority: false, vote, has_verdict: false }
    }

    pub(super) fn by_authority(self, is_authority: bool) -> Self {
        Self { is_authority, ..self }
    }

    /// A subject keeps its seat on another device, and so under another token.
    fn has_same_voter(&self, other: &Self) -> bool {
        self.token == other.token || (self.player.is_some() && self.player == other.player)
    }
}

impl Tally {
    /// The side with most players. In a tie, a fresh replay of the record outweighs a world that
    /// was never checked against it, and after that the lowest id decides.
    fn winner(&self) -> Option<Side> {
        let mut sides: Vec<Side> = Vec::new();
        for ballot in &self.ballots {
            let Some(player) = ballot.player else { continue };
            let Vote { hashes, replayed, .. } = ballot.vote;
            match sides.iter_mut().find(|side| side.hashes == hashes) {
                Some(side) => {
                    side.votes += 1;
                    side.has_replayed |= replayed;
                    side.lowest_player = side.lowest_player.min(player);
                }
                None => sides.push(Side { hashes, votes: 1, has_replayed: replayed, lowest_player: player }),
            }
        }
        sides.into_iter().max_by_key(|side| (side.votes, side.has_replayed, Reverse(side.lowest_player)))
    }

    /// An authority's check, and its votes. A peer yields at once only to two or more, so it has at least those.
    fn ruling(&self) -> Option<(Hashes, usize)> {
        let hashes = self.ballots.iter().find(|ballot| ballot.is_authority)?.vote.hashes;
        let agreeing = self.ballots.iter().filter(|ballot| ballot.player.is_some() && ballot.vote.hashes == hashes);
        Some((hashes, agreeing.count().max(1) + 1))
    }

    /// The check to announce, and its votes. While a room's authority is silent, only one that nobody disputes is.
    fn result(&self, is_refereed: bool) -> Option<(Hashes, usize)> {
        let is_undisputed = |side: &Side| self.ballots.iter().all(|ballot| ballot.vote.hashes == side.hashes);
        let majority = || self.winner().filter(|side| !is_refereed || is_undisputed(side));
        self.ruling().or_else(|| majority().map(|side| (side.hashes, side.votes)))
    }

    fn is_decided(&self, seats: usize, is_refereed: bool) -> bool {
        if self.verdict.is_some() || self.ruling().is_some() {
            return true;
        }
        let votes = self.ballots.iter().filter(|ballot| ballot.player.is_some()).count();
        let has_enough = votes >= seats || self.winner().is_some_and(|side| 2 * side.votes > seats);
        has_enough && !is_refereed
    }
}

impl ChecksumVotes {
    pub(super) fn set_refereed(&mut self, is_refereed: bool) {
        self.is_refereed = is_refereed;
    }

    /// Counts a ballot, if its step is among the `open` ones, in a room of so many `seats`.
    pub(super) fn on_ballot(
        &mut self,
        now: Duration,
        mut ballot: Ballot,
        open: RangeInclusive<Step>,
        seats: usize,
        connections: &mut Connections,
    ) {
        let step = ballot.vote.hashes.step;
        let is_desynced = self.desynced.get(&ballot.voter).is_some_and(|was| was.generation == ballot.vote.generation);
        if !Check::is_due(step) || !open.contains(&step) || is_desynced {
            return;
        }
        if ballot.player.is_some_and(|player| self.refuted.contains(&player)) {
            ballot.vote.replayed = false;
        }
        self.by_step = self.by_step.split_off(open.start());
        let new_tally =
            || Tally { deadline: now + CHECK_VOTE_TIMEOUT, ballots: Vec::new(), verdict: None, recorded: None };
        let tally = self.by_step.entry(step).or_insert_with(new_tally);
        tally.ballots.retain(|old| !old.has_same_voter(&ballot));
        if tally.ballots.len() < MAX_PLAYERS || ballot.is_authority {
            tally.ballots.push(ballot);
        }
        if tally.is_decided(seats, self.is_refereed) {
            // A peer must hear of its first failed check first.
            self.announce_undecided(connections, |earlier, _| earlier < step);
            self.announce(step, connections);
        }
    }

    pub(super) fn on_timeout(&mut self, now: Duration, connections: &mut Connections) {
        self.announce_undecided(connections, |_, tally| now >= tally.deadline);
    }

    /// The votes of a player or an authority outlive its connection. A spectator's were never counted.
    pub(super) fn on_disconnected(&mut self, voter: ConnectionId) {
        self.desynced.remove(&voter);
        for tally in self.by_step.values_mut() {
            tally.ballots.retain(|ballot| ballot.voter != voter || ballot.player.is_some() || ballot.is_authority);
        }
    }

    pub(super) fn take_desync_count(&mut self) -> u64 {
        std::mem::take(&mut self.desyncs)
    }

    pub(super) fn take_verdicts(&mut self) -> Vec<Hashes> {
        std::mem::take(&mut self.verdicts)
    }

    fn announce_undecided(&mut self, connections: &mut Connections, is_due: impl Fn(Step, &Tally) -> bool) {
        let due = self.by_step.iter().filter(|(step, tally)| tally.verdict.is_none() && is_due(**step, tally));
        for step in due.map(|(step, _)| *step).collect::<Vec<_>>() {
            self.announce(step, connections);
        }
    }

    fn announce(&mut self, step: Step, connections: &mut Connections) {
        let Some(tally) = self.by_step.get_mut(&step) else { return };
        let Some((hashes, votes)) = tally.result(self.is_refereed) else { return };
        let verdict = Some(Verdict { hashes, has_several_votes: votes > 1 });
        let has_changed = tally.verdict != verdict;
        let is_binding = !self.is_refereed || tally.ruling().is_some();
        if is_binding && tally.recorded.replace(hashes) != Some(hashes) {
            self.verdicts.push(hashes);
        }
        tally.verdict = verdict;

        let mut losers = Vec::new();
        for ballot in tally.ballots.iter_mut().filter(|ballot| has_changed || !ballot.has_verdict) {
            ballot.has_verdict = true;
            let generation = ballot.vote.generation;
            connections.send(ballot.voter, &Down::Verdict { hashes, generation, votes: votes as u32 });
            if ballot.vote.hashes != hashes {
                losers.push(*ballot);
            }
        }
        for loser in losers {
            if let Some(player) = loser.player.filter(|_| loser.vote.replayed) {
                self.on_replay_lost(player, votes);
            }
            self.discard_later_votes(&loser);
            self.announce_desync(&loser, connections);
        }
    }

    fn on_replay_lost(&mut self, player: u32, votes_against: usize) {
        let is_excused = votes_against > 1 && !self.excused.contains(&player);
        let players = if is_excused { &mut self.excused } else { &mut self.refuted };
        players.insert(player);
        if players.len() > MAX_PLAYERS {
            players.pop_first();
        }
    }

    /// A world that failed one check has no say in later ones.
    fn discard_later_votes(&mut self, loser: &Ballot) {
        let Vote { hashes, generation, replayed } = loser.vote;
        for (_, tally) in self.by_step.range_mut(hashes.step + 1..) {
            tally.ballots.retain(|ballot| ballot.voter != loser.voter || ballot.vote.generation != generation);
            for ballot in tally.ballots.iter_mut().filter(|ballot| replayed && ballot.voter == loser.voter) {
                ballot.vote.replayed = false;
            }
        }
    }

    fn announce_desync(&mut self, loser: &Ballot, connections: &mut Connections) {
        if connections.get(loser.voter).is_none() {
            return;
        }
        let step = loser.vote.hashes.step;
        let announced = self.desynced.get(&loser.voter).map_or(0, |was| was.announced);
        self.desynced
            .insert(loser.voter, Desynced { generation: loser.vote.generation, announced: announced.max(step) });
        if let Some(player) = loser.player.filter(|_| step > announced) {
            tracing::debug!(player, step, "a player has desynced");
            self.desyncs += 1;
            connections.broadcast(&Down::Desync { player, step });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::check;

    /// The winning result and its votes, from each player's result and whether they replayed it.
    fn winner(votes: &[(u64, bool)]) -> (Check, usize) {
        let ballots = votes.iter().zip(0..).map(|(&(result, replayed), player)| {
            let vote = Vote { hashes: check(60, result).into(), generation: 0, replayed };
            Ballot::new(ConnectionId(player.into()), [player as u8; 32], Some(player), vote)
        });
        let side = Tally { deadline: Duration::ZERO, ballots: ballots.collect(), verdict: None, recorded: None }
            .winner()
            .unwrap();
        (side.hashes.into(), side.votes)
    }

    #[test]
    fn the_majority_beats_a_replay_which_beats_the_lowest_id() {
        assert_eq!(winner(&[(1, true), (2, false), (2, false)]), (check(60, 2), 2));
        assert_eq!(winner(&[(1, false), (2, true)]), (check(60, 2), 1));
        assert_eq!(winner(&[(1, true), (2, true)]), (check(60, 1), 1));
    }

    #[test]
    fn a_replay_may_lose_to_a_majority_once_and_a_tie_never() {
        for (losses, is_refuted) in [(&[2][..], false), (&[2, 2], true), (&[1], true)] {
            let mut votes = ChecksumVotes::default();
            losses.iter().for_each(|votes_against| votes.on_replay_lost(7, *votes_against));
            assert_eq!(votes.refuted.contains(&7), is_refuted, "{losses:?}");
        }
    }

    #[test]
    fn a_world_that_lost_has_no_vote_until_it_is_replaced() {
        let (mut votes, mut connections) = (ChecksumVotes::default(), Connections::default());
        (0..2).for_each(|id| connections.add(Duration::ZERO, ConnectionId(id), Default::default()));
        let mut cast = |player: u32, step, result, generation| {
            let vote = Vote { hashes: check(step, result).into(), generation, replayed: false };
            let ballot = Ballot::new(ConnectionId(player.into()), [player as u8; 32], Some(player), vote);
            votes.on_ballot(Duration::ZERO, ballot, 0..=600, 2, &mut connections);
            votes.by_step.get(&step).map_or(0, |tally| tally.ballots.len())
        };
        assert_eq!([cast(0, 60, 1, 0), cast(1, 60, 2, 0)], [1, 2]);
        assert_eq!([cast(1, 120, 2, 0), cast(1, 120, 1, 1)], [0, 1]);
        assert_eq!(votes.take_desync_count(), 1);
    }
}
