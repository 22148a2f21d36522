//! Gets from a stored room's peers what its archive cannot make: a snapshot now and then, and any turns from
//! before the room was stored.

use std::time::Duration;

use lockstep_core::SavedState;

use super::archive::Archive;
use super::connections::Connections;
use super::fetch::{Fetch, providers_of};
use super::output::ConnectionId;
use super::snapshot_vote::Confirmed;
use crate::Limits;
use crate::chain::Window;
use crate::stored::Snapshot;
use crate::time::time_for;
use crate::timeouts::{BACKFILL_INTERVAL, CHECK_VOTE_TIMEOUT, FIRST_STORED_SNAPSHOT, STORED_SNAPSHOT_INTERVAL};
use crate::wire::{self, Digest, History, ProviderRequest, RoomConfig, Span};

/// The most bytes of a compressed snapshot that are stored, and again of the results that lead to it.
const MAX_SNAPSHOT_BYTES: usize = 4 << 20;

pub(super) struct Archivist {
    phase: Phase,
    next_snapshot_at: Duration,
    next_backfill_at: Duration,
    backfills: u32,
}

enum Phase {
    Idle,
    Backfilling(Fetch),
    /// With those who voted for it, who alone are asked for its results too.
    FetchingSnapshot(Fetch, Box<Snapshot>, Vec<ConnectionId>),
    /// A peer gives only results that a later check has confirmed.
    AwaitingCheck(Duration, Box<Snapshot>, Vec<ConnectionId>),
    FetchingResults(Fetch, Box<Snapshot>),
}

impl Archivist {
    /// For a room that opens `now`, with its next turn at `head`.
    pub(super) fn new(now: Duration, archive: &Archive, config: &RoomConfig, head: u64) -> Self {
        let turns_since = head.saturating_sub(archive.snapshot().map_or(0, |snapshot| snapshot.chain.turn));
        let age = time_for(config.step_of(turns_since), config.rate.get());
        let next_snapshot_at = now + STORED_SNAPSHOT_INTERVAL.saturating_sub(age).max(FIRST_STORED_SNAPSHOT);
        Self { phase: Phase::Idle, next_snapshot_at, next_backfill_at: now, backfills: 0 }
    }

    pub(super) fn wants_snapshot(&self, now: Duration) -> bool {
        matches!(self.phase, Phase::Idle) && now >= self.next_snapshot_at
    }

    /// A vote on a snapshot has ended, with one that is confirmed or without.
    pub(super) fn on_vote(&mut self, now: Duration, confirmed: Option<Confirmed>, window: &Window, limits: &Limits) {
        if !self.wants_snapshot(now) {
            return;
        }
        self.next_snapshot_at = now + STORED_SNAPSHOT_INTERVAL;
        let Some(Confirmed { turn, digest, votes, voters }) = confirmed.filter(|winner| winner.votes > 1) else {
            return;
        };
        let Some(chain) = window.chain_at(turn) else { return };
        let limit = limits.snapshot_bytes.min(MAX_SNAPSHOT_BYTES);
        let snapshot = Snapshot { chain, digest, votes, bytes: Vec::new(), results: None };
        let fetch = Fetch::new(ProviderRequest::Snapshot { turn }, limit, voters.clone(), 0);
        self.phase = Phase::FetchingSnapshot(fetch, Box::new(snapshot), voters);
    }

    /// Whether blob `id` of `provider` is the one that it waits for. Any bytes then go to [`on_blob`](Self::on_blob).
    pub(super) fn on_answer(&mut self, provider: ConnectionId, id: u32) -> bool {
        self.fetch().is_some_and(|fetch| fetch.on_answer(provider, id))
    }

    pub(super) fn on_blob(
        &mut self,
        now: Duration,
        blob: Vec<u8>,
        archive: &mut Archive,
        config: &RoomConfig,
        limits: &Limits,
    ) {
        match std::mem::replace(&mut self.phase, Phase::Idle) {
            Phase::Backfilling(_) => {
                let bytes = wire::expand(&blob, limits.record_bytes).unwrap_or_default();
                if !wire::decode(&bytes).is_ok_and(|History { turns, .. }| archive.fill(&turns)) {
                    tracing::debug!("a peer gave the wrong turns for the store");
                }
            }
            Phase::FetchingSnapshot(fetch, snapshot, voters) if digest_of(&blob, limits) != Some(snapshot.digest) => {
                self.phase = Phase::FetchingSnapshot(fetch, snapshot, voters);
            }
            Phase::FetchingSnapshot(_, mut snapshot, voters) => {
                snapshot.bytes = blob;
                let two_checks = time_for(2 * config.vote_interval(), config.rate.get());
                self.phase = Phase::AwaitingCheck(now + two_checks + CHECK_VOTE_TIMEOUT, snapshot, voters);
            }
            Phase::FetchingResults(_, mut snapshot) => {
                let bytes = wire::expand(&blob, MAX_SNAPSHOT_BYTES).unwrap_or_default();
                snapshot.results = wire::decode(&bytes).ok().map(|History { results, .. }| results.to_vec());
                keep(*snapshot, archive);
            }
            Phase::Idle | Phase::AwaitingCheck(..) => unreachable!("it waits for no blob"),
        }
    }

    pub(super) fn advance(
        &mut self,
        now: Duration,
        archive: &mut Archive,
        config: &RoomConfig,
        connections: &mut Connections,
        limits: &Limits,
    ) {
        self.phase = match (std::mem::replace(&mut self.phase, Phase::Idle), archive.missing_turns()) {
            (Phase::Idle, Some(turns)) if now >= self.next_backfill_at && connections.admitted().next().is_some() => {
                let blob = ProviderRequest::History(Span { turns, steps: 0..0 });
                let providers = providers_of(&blob, now, None, connections);
                let fetch = Fetch::new(blob, limits.record_bytes, providers, self.backfills);
                self.next_backfill_at = now + BACKFILL_INTERVAL;
                self.backfills = self.backfills.wrapping_add(1);
                Phase::Backfilling(fetch)
            }
            (Phase::AwaitingCheck(until, snapshot, voters), _) if now >= until => {
                let steps = 0..config.step_of(snapshot.chain.turn);
                let blob = ProviderRequest::History(Span { turns: 0..0, steps });
                Phase::FetchingResults(Fetch::new(blob, MAX_SNAPSHOT_BYTES, voters, 0), snapshot)
            }
            (phase, _) => phase,
        };
        if self.fetch().is_some_and(|fetch| !fetch.advance(now, connections))
            && let Phase::FetchingResults(_, snapshot) = std::mem::replace(&mut self.phase, Phase::Idle)
        {
            keep(*snapshot, archive);
        }
    }

    fn fetch(&mut self) -> Option<&mut Fetch> {
        match &mut self.phase {
            Phase::Backfilling(fetch) | Phase::FetchingSnapshot(fetch, ..) | Phase::FetchingResults(fetch, _) => {
                Some(fetch)
            }
            Phase::Idle | Phase::AwaitingCheck(..) => None,
        }
    }
}

fn digest_of(snapshot: &[u8], limits: &Limits) -> Option<Digest> {
    SavedState::from_bytes(wire::expand(snapshot, limits.snapshot_bytes)?).ok().map(|saved| saved.digest())
}

/// One with no results does not replace one that has them, while newcomers can still get a whole record.
fn keep(snapshot: Snapshot, archive: &mut Archive) {
    if snapshot.results.is_some() || archive.first_turn() > 0 || archive.snapshot_for_newcomer().is_none() {
        tracing::debug!(turn = snapshot.chain.turn, bytes = snapshot.size(), "a snapshot is stored");
        archive.set_snapshot(Some(snapshot));
    }
}
