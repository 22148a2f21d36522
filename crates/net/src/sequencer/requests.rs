//! State requests: gets a peer what it lacks from the peers that have it. The sequencer reads none of it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::archive::Archive;
use super::connections::Connections;
use super::fetch::{Fetch, MAX_FETCHES, providers_of};
use super::output::ConnectionId;
use super::past::Past;
use super::snapshot_vote::{Confirmed, SnapshotVote};
use crate::Limits;
use crate::chain::Window;
use crate::time::time_for;
use crate::timeouts::SNAPSHOT_VOTE_INTERVAL;
use crate::wire::{self, Down, History, ProviderRequest, Span, StateRequest};

/// How fast an archive serves all of a room's peers together.
const ARCHIVE_BYTES_PER_SECOND: u32 = 4 << 20;

#[derive(Default)]
pub(super) struct Requests {
    /// Those that have not been started, oldest first. A peer has one request at a time.
    queued: VecDeque<Request>,
    /// Those that the next snapshot will answer.
    awaiting_snapshot: Vec<Request>,
    vote: Option<SnapshotVote>,
    next_vote_at: Duration,
    /// When the archive may serve another history.
    next_history_at: Duration,
    /// Each with the requests that its blob answers.
    fetches: Vec<(Fetch, Vec<Request>)>,
    /// Snapshots passed on since this was last taken.
    snapshots: u64,
}

pub(super) struct Request {
    from: ConnectionId,
    id: u32,
    attempt: u32,
    state: StateRequest,
}

/// What the room can serve by itself.
pub(super) struct RoomState<'a> {
    pub(super) setup: &'a Arc<[u8]>,
    pub(super) past: &'a Past,
    /// Whether only an authority's snapshot will do.
    pub(super) is_refereed: bool,
}

impl Requests {
    pub(super) fn on_request(&mut self, request: Request) {
        self.cancel(request.from);
        self.queued.push_back(request);
    }

    pub(super) fn cancel(&mut self, from: ConnectionId) {
        self.queued.retain(|request| request.from != from);
        self.awaiting_snapshot.retain(|request| request.from != from);
        self.fetches.retain_mut(|(_, requests)| {
            requests.retain(|request| request.from != from);
            !requests.is_empty()
        });
    }

    /// Opens a vote on the snapshot of `turn` if one is due, and says whether it did.
    pub(super) fn open_vote(&mut self, now: Duration, turn: u64, is_for_store: bool) -> bool {
        let is_wanted = is_for_store || !self.awaiting_snapshot.is_empty();
        let is_due = self.vote.is_none() && is_wanted && now >= self.next_vote_at;
        if is_due {
            self.vote = Some(SnapshotVote::new(now, turn));
            self.next_vote_at = now + SNAPSHOT_VOTE_INTERVAL;
        }
        is_due
    }

    /// The vote on the snapshot of `turn`, while it is open.
    pub(super) fn vote_on(&mut self, turn: u64) -> Option<&mut SnapshotVote> {
        self.vote.as_mut().filter(|vote| vote.turn() == turn)
    }

    /// A provider has sent blob `id`, or declined to.
    pub(super) fn on_blob(
        &mut self,
        from: ConnectionId,
        id: u32,
        blob: Option<Vec<u8>>,
        connections: &mut Connections,
    ) {
        let Some(index) = self.fetches.iter_mut().position(|(fetch, _)| fetch.on_answer(from, id)) else { return };
        let Some(blob) = blob.map(Arc::<[u8]>::from) else { return };
        let (fetch, requests) = self.fetches.remove(index);
        if matches!(fetch.blob(), ProviderRequest::Snapshot { .. }) {
            self.snapshots += 1;
        }
        for request in &requests {
            request.serve(Arc::clone(&blob), connections);
        }
    }

    pub(super) fn take_snapshot_count(&mut self) -> u64 {
        std::mem::take(&mut self.snapshots)
    }

    /// Starts every request that need not wait.
    pub(super) fn start_queued(
        &mut self,
        now: Duration,
        room: &RoomState,
        connections: &mut Connections,
        limits: &Limits,
    ) {
        for request in std::mem::take(&mut self.queued) {
            let Some(from) = connections.get_mut(request.from) else { continue };
            let may_need_fetch = matches!(request.state, StateRequest::History(_) | StateRequest::Inspection(_));
            let is_archive_busy = matches!(request.state, StateRequest::History(_)) && now < self.next_history_at;
            let must_wait =
                from.is_receiving_blob() || is_archive_busy || (may_need_fetch && self.fetches.len() >= MAX_FETCHES);
            if !must_wait && from.rate_limits().allow_request(now, &request.state) {
                self.start(now, request, room, connections, limits);
            } else {
                self.queued.push_back(request);
            }
        }
    }

    /// Asks the next provider wherever one has failed, and refuses the requests that have none left.
    pub(super) fn advance_fetches(&mut self, now: Duration, connections: &mut Connections) {
        self.fetches.retain_mut(|(fetch, requests)| {
            let has_provider = fetch.advance(now, connections);
            requests.iter().filter(|_| !has_provider).for_each(|request| request.refuse(connections));
            has_provider
        });
    }

    /// Takes out the vote on a snapshot, if it is over.
    pub(super) fn take_ended_vote(
        &mut self,
        now: Duration,
        is_refereed: bool,
        connections: &Connections,
    ) -> Option<SnapshotVote> {
        let players = connections.admitted().filter_map(|(_, connection)| connection.player());
        self.vote.take_if(|vote| if is_refereed { vote.is_ruled(now) } else { vote.is_over(now, players) })
    }

    /// Answers those who were waiting for a vote, which has ended with a `winner` or without.
    pub(super) fn on_vote(&mut self, winner: Option<Confirmed>, connections: &mut Connections, limits: &Limits) {
        let votes = winner.as_ref().map_or(0, |winner| winner.votes);
        let accepts_it = |request: &Request| {
            let takes_one_vote = request.state == StateRequest::Snapshot { unconfirmed: true };
            votes > 1 || (votes == 1 && takes_one_vote)
        };
        let (served, refused): (Vec<_>, Vec<_>) = self.awaiting_snapshot.drain(..).partition(accepts_it);
        for request in &refused {
            request.refuse(connections);
        }
        let (Some(Confirmed { turn, digest, voters, .. }), Some(attempt)) =
            (winner, served.iter().map(|request| request.attempt).max())
        else {
            return;
        };
        for request in &served {
            connections.send(request.from, &Down::SnapshotChosen { id: request.id, turn, digest, votes });
        }
        self.fetches
            .push((Fetch::new(ProviderRequest::Snapshot { turn }, limits.snapshot_bytes, voters, attempt), served));
    }

    fn start(
        &mut self,
        now: Duration,
        request: Request,
        room: &RoomState,
        connections: &mut Connections,
        limits: &Limits,
    ) {
        let Past { window, archive } = room.past;
        if let Some(blob) = archive.as_ref().and_then(|archive| request.answer_from(archive, window, connections)) {
            self.next_history_at =
                now.max(self.next_history_at) + time_for(blob.len() as u64, ARCHIVE_BYTES_PER_SECOND);
            request.serve(blob.into(), connections);
            return;
        }
        let kept = window.base().turn..=window.head().turn;
        let (blob, limit) = match &request.state {
            StateRequest::Setup => {
                request.serve(Arc::clone(room.setup), connections);
                return;
            }
            StateRequest::Snapshot { .. } if room.is_refereed && !connections.has_authority() => {
                request.refuse(connections);
                return;
            }
            StateRequest::Snapshot { .. } => {
                self.awaiting_snapshot.push(request);
                return;
            }
            StateRequest::History(Span { turns, steps }) if steps.is_empty() && kept.contains(&turns.start) => {
                let history = History { turns: window.turns().range(turns.clone()).collect(), results: &[] };
                request.serve(wire::compress(&wire::encode(&history)).into(), connections);
                return;
            }
            StateRequest::History(span) => (ProviderRequest::History(span.clone()), limits.record_bytes),
            StateRequest::Inspection(step) => (ProviderRequest::Inspection(*step), limits.snapshot_bytes),
        };
        let providers = providers_of(&blob, now, Some(request.from), connections);
        self.fetches.push((Fetch::new(blob, limit, providers, request.attempt), vec![request]));
    }
}

impl Request {
    pub(super) fn new(from: ConnectionId, id: u32, attempt: u32, state: StateRequest) -> Self {
        Self { from, id, attempt, state }
    }

    fn serve(&self, blob: Arc<[u8]>, connections: &mut Connections) {
        if let Some(connection) = connections.get_mut(self.from) {
            connection.send_blob(self.id, blob);
        }
    }

    /// Its blob, if the archive is to give that. Peers compress a history so that the relay
    /// need not, so they are asked first if any has a world.
    fn answer_from(&self, archive: &Archive, window: &Window, connections: &mut Connections) -> Option<Vec<u8>> {
        match &self.state {
            StateRequest::Snapshot { .. } => {
                let promised = connections.get_mut(self.from).and_then(|from| from.take_promised_snapshot());
                let snapshot = archive.snapshot().filter(|snapshot| Some(snapshot.chain.turn) == promised)?;
                let (turn, digest, votes) = (snapshot.chain.turn, snapshot.digest, snapshot.votes);
                connections.send(self.from, &Down::SnapshotChosen { id: self.id, turn, digest, votes });
                Some(snapshot.bytes.clone())
            }
            StateRequest::History(span) => {
                let has_provider = connections.admitted().any(|(id, other)| id != self.from && other.has_voted());
                if has_provider && self.attempt == 0 { None } else { archive.history(span, window.head().turn) }
            }
            StateRequest::Setup | StateRequest::Inspection(_) => None,
        }
    }

    fn refuse(&self, connections: &mut Connections) {
        if let Some(connection) = connections.get_mut(self.from) {
            connection.rate_limits().refund_request(&self.state);
            // Turns alone are what a peer asks for last, when it could get no snapshot.
            if matches!(&self.state, StateRequest::History(span) if span.steps.is_empty()) {
                connection.on_stranded();
            }
        }
        connections.send(self.from, &Down::Unavailable { id: self.id });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chain::Chain;
    use crate::sequencer::output::Output;
    use crate::test_support::{config_at, hello};
    use crate::timeouts::PROVIDER_IDLE_TIMEOUT;

    #[test]
    fn each_provider_is_asked_in_turn_and_then_the_request_is_refused() {
        let mut connections = Connections::default();
        for player in 0..3 {
            let id = ConnectionId(player.into());
            connections.add(Duration::ZERO, id, Default::default());
            connections.get_mut(id).unwrap().on_hello(hello(None));
            connections.get_mut(id).unwrap().on_admitted(Some(player), 0);
        }
        let past = Past { window: Window::new(Chain::first(&config_at(60))), archive: None };
        let room = RoomState { setup: &Arc::from(*b"setup"), past: &past, is_refereed: false };
        let mut requests = Requests::default();
        requests.on_request(Request::new(ConnectionId(1), 7, 0, StateRequest::Inspection(60)));
        let mut advance = |requests: &mut Requests, now| {
            requests.start_queued(now, &room, &mut connections, &Limits::default());
            requests.advance_fetches(now, &mut connections);
            match connections.poll_output()? {
                Output::Send { to, message } => Some((to.0, format!("{:?}", wire::decode::<Down>(&message).unwrap()))),
                Output::Close { .. } => panic!("nobody should be closed"),
            }
        };

        assert!(matches!(advance(&mut requests, Duration::ZERO), Some((0, sent)) if sent.starts_with("Provide")));
        assert_eq!(advance(&mut requests, PROVIDER_IDLE_TIMEOUT / 2), None);
        assert!(
            matches!(advance(&mut requests, PROVIDER_IDLE_TIMEOUT), Some((2, sent)) if sent.starts_with("Provide"))
        );
        assert_eq!(advance(&mut requests, 2 * PROVIDER_IDLE_TIMEOUT), Some((1, "Unavailable { id: 7 }".into())));
    }
}
