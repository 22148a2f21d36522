//! The players' vote on the digest of one turn's snapshot.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::output::ConnectionId;
use crate::timeouts::SNAPSHOT_VOTE_TIMEOUT;
use crate::wire::Digest;

/// What an authority's snapshot is said to have: as many as a peer of any release asks for.
const AUTHORITY_VOTES: u32 = 2;

pub(super) struct SnapshotVote {
    turn: u64,
    deadline: Duration,
    /// By player. No digest abstains.
    votes: BTreeMap<u32, (ConnectionId, Option<Digest>)>,
    /// The first authority to give a digest.
    authority: Option<(ConnectionId, Digest)>,
}

/// A digest, and those who voted for it, in ascending id.
#[derive(Debug, PartialEq)]
struct Candidate {
    digest: Digest,
    voters: Vec<ConnectionId>,
}

/// The snapshot that won a vote.
#[derive(Clone)]
pub(super) struct Confirmed {
    pub(super) turn: u64,
    pub(super) digest: Digest,
    pub(super) votes: u32,
    pub(super) voters: Vec<ConnectionId>,
}

impl SnapshotVote {
    pub(super) fn new(now: Duration, turn: u64) -> Self {
        Self { turn, deadline: now + SNAPSHOT_VOTE_TIMEOUT, votes: BTreeMap::new(), authority: None }
    }

    pub(super) fn turn(&self) -> u64 {
        self.turn
    }

    pub(super) fn on_vote(&mut self, voter: ConnectionId, player: u32, digest: Option<Digest>) {
        self.votes.insert(player, (voter, digest));
    }

    pub(super) fn on_authority(&mut self, authority: ConnectionId, digest: Option<Digest>) {
        self.authority = self.authority.or(digest.map(|digest| (authority, digest)));
    }

    /// For a room in which only an authority's word counts: whether it has spoken, or its time is up.
    pub(super) fn is_ruled(&self, now: Duration) -> bool {
        self.authority.is_some() || now >= self.deadline
    }

    /// The authority's snapshot if the room `is_refereed`, and else the players'.
    pub(super) fn result(&self, is_refereed: bool) -> Option<Confirmed> {
        let turn = self.turn;
        if is_refereed {
            let (authority, digest) = self.authority?;
            return Some(Confirmed { turn, digest, votes: AUTHORITY_VOTES, voters: vec![authority] });
        }
        let Candidate { digest, voters } = self.winner()?;
        Some(Confirmed { turn, digest, votes: voters.len() as u32, voters })
    }

    /// Whether its time is up, or those of `players` who have yet to vote could change nothing.
    pub(super) fn is_over(&self, now: Duration, players: impl Iterator<Item = u32>) -> bool {
        let missing = players.filter(|player| !self.votes.contains_key(player)).count();
        let candidates = self.candidates();
        let votes_of = |place: usize| candidates.get(place).map_or(0, |candidate| candidate.voters.len());
        let is_decided = votes_of(0) > 1 && votes_of(0) > votes_of(1) + missing;
        now >= self.deadline || missing == 0 || is_decided
    }

    /// The digest with more votes than any other.
    fn winner(&self) -> Option<Candidate> {
        let mut candidates = self.candidates().into_iter();
        let first = candidates.next()?;
        candidates.next().is_none_or(|second| first.voters.len() > second.voters.len()).then_some(first)
    }

    /// The one with most votes comes first.
    fn candidates(&self) -> Vec<Candidate> {
        let mut voters = BTreeMap::<Digest, Vec<ConnectionId>>::new();
        for (voter, digest) in self.votes.values() {
            if let Some(digest) = digest {
                voters.entry(*digest).or_default().push(*voter);
            }
        }
        let mut candidates: Vec<_> = voters.into_iter().map(|(digest, voters)| Candidate { digest, voters }).collect();
        candidates.sort_by_key(|candidate| Reverse(candidate.voters.len()));
        candidates
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vote_of(digests: &[Option<u8>]) -> SnapshotVote {
        let mut vote = SnapshotVote::new(Duration::ZERO, 9);
        for (player, digest) in (0..).zip(digests) {
            vote.on_vote(ConnectionId(player.into()), player, digest.map(|byte| [byte; 32]));
        }
        vote
    }

    #[test]
    fn a_tie_has_no_winner_and_an_abstention_does_not_count() {
        assert_eq!(vote_of(&[Some(1), Some(2)]).winner(), None);
        let alone = Candidate { digest: [1; 32], voters: vec![ConnectionId(1)] };
        assert_eq!(vote_of(&[None, Some(1)]).winner(), Some(alone));
    }

    #[test]
    fn it_ends_early_only_if_the_missing_votes_cannot_change_it() {
        let two_agree = vote_of(&[Some(1), Some(1)]);
        assert!(two_agree.is_over(Duration::ZERO, 0..3));
        assert!(!two_agree.is_over(Duration::ZERO, 0..4));
        assert!(two_agree.is_over(SNAPSHOT_VOTE_TIMEOUT, 0..4));
    }
}
