//! State requests: gets a peer what it lacks from the peers that have it. The sequencer reads none of it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::connections::{Connections, PendingBlob};
use super::output::ConnectionId;
use super::snapshot_vote::SnapshotVote;
use crate::Limits;
use crate::chain::Window;
use crate::timeouts::{PROVIDER_QUIET, SNAPSHOT_VOTE_INTERVAL};
use crate::wire::{self, Down, History, ProviderRequest, Span, StateRequest};

/// Blobs on their way from providers, in a room and from one provider.
const MAX_FETCHES: usize = 4;
/// What an authority's snapshot is said to have: as many as a peer of any release asks for.
const AUTHORITY_VOTES: u32 = 2;

#[derive(Default)]
pub(super) struct Requests {
    /// Those that have not been started, oldest first. A peer has one request at a time.
    queued: VecDeque<Request>,
    /// Those that the next snapshot will answer.
    awaiting_snapshot: Vec<Request>,
    vote: Option<SnapshotVote>,
    next_vote_at: Duration,
    fetches: Vec<Fetch>,
    /// Snapshots passed on since this was last taken.
    snapshots: u64,
}

pub(super) struct Request {
    from: ConnectionId,
    id: u32,
    /// Each attempt starts with another provider, so that one bad provider cannot block it.
    attempt: u32,
    state: StateRequest,
}

/// One blob, which is asked of one provider after another.
struct Fetch {
    blob: ProviderRequest,
    requests: Vec<Request>,
    providers: VecDeque<ConnectionId>,
    pending: Option<PendingBlob>,
}

/// What the room can serve by itself.
pub(super) struct RoomState<'a> {
    pub(super) setup: &'a Arc<[u8]>,
    pub(super) window: &'a Window,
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
        for fetch in &mut self.fetches {
            fetch.requests.retain(|request| request.from != from);
        }
        self.fetches.retain(|fetch| !fetch.requests.is_empty());
    }

    /// Opens a vote on the snapshot of `turn` if one is due, and says whether it did.
    pub(super) fn open_vote(&mut self, now: Duration, turn: u64) -> bool {
        let is_due = self.vote.is_none() && !self.awaiting_snapshot.is_empty() && now >= self.next_vote_at;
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
        let is_for_it = |fetch: &Fetch| fetch.pending.is_some_and(|pending| pending.is(from, id));
        let Some(index) = self.fetches.iter().position(is_for_it) else { return };
        let Some(blob) = blob.map(Arc::<[u8]>::from) else {
            self.fetches[index].pending = None;
            return;
        };
        let fetch = self.fetches.remove(index);
        if matches!(fetch.blob, ProviderRequest::Snapshot { .. }) {
            self.snapshots += 1;
        }
        for request in &fetch.requests {
            request.serve(Arc::clone(&blob), connections);
        }
    }

    pub(super) fn take_snapshot_count(&mut self) -> u64 {
        std::mem::take(&mut self.snapshots)
    }

    /// Takes every request as far as it can go now.
    pub(super) fn advance(&mut self, now: Duration, room: &RoomState, connections: &mut Connections, limits: &Limits) {
        for request in std::mem::take(&mut self.queued) {
            let Some(from) = connections.get_mut(request.from) else { continue };
            let may_need_fetch = matches!(request.state, StateRequest::History(_) | StateRequest::Inspection(_));
            let must_wait = from.is_receiving_blob() || (may_need_fetch && self.fetches.len() >= MAX_FETCHES);
            if !must_wait && from.rate_limits().allow_request(now, &request.state) {
                self.start(now, request, room, connections);
            } else {
                self.queued.push_back(request);
            }
        }
        let players = connections.admitted().filter_map(|(_, connection)| connection.player());
        let is_over =
            |vote: &mut SnapshotVote| if room.is_refereed { vote.is_ruled(now) } else { vote.is_over(now, players) };
        if let Some(vote) = self.vote.take_if(is_over) {
            self.close_vote(&vote, room.is_refereed, connections);
        }
        self.fetches.retain_mut(|fetch| fetch.advance(now, connections, limits));
    }

    fn start(&mut self, now: Duration, request: Request, room: &RoomState, connections: &mut Connections) {
        let kept = room.window.base().turn..=room.window.head().turn;
        let blob = match &request.state {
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
                let history = History { turns: room.window.turns().range(turns.clone()).collect(), results: &[] };
                request.serve(wire::compress(&wire::encode(&history)).into(), connections);
                return;
            }
            StateRequest::History(span) => ProviderRequest::History(span.clone()),
            StateRequest::Inspection(step) => ProviderRequest::Inspection(*step),
        };
        let mut providers: Vec<_> = connections.admitted().filter(|(id, _)| *id != request.from).collect();
        // Turns prove themselves by their hash. For all else an authority's word is the only one taken.
        let is_only_turns = matches!(&blob, ProviderRequest::History(span) if span.steps.is_empty());
        if !is_only_turns && providers.iter().any(|(_, provider)| provider.caller().is_authority()) {
            providers.retain(|(_, provider)| provider.caller().is_authority());
        }
        providers.sort_by_key(|(_, provider)| {
            let is_quiet = now - provider.heard_at() > PROVIDER_QUIET;
            (is_quiet, !provider.caller().is_authority(), provider.player().is_none(), provider.player())
        });
        let providers = providers.into_iter().map(|(id, _)| id).collect();
        self.fetches.push(Fetch::new(blob, vec![request], providers));
    }

    fn close_vote(&mut self, vote: &SnapshotVote, is_refereed: bool, connections: &mut Connections) {
        let winner = if is_refereed { vote.ruling() } else { vote.winner() };
        let votes =
            winner.as_ref().map_or(0, |winner| if is_refereed { AUTHORITY_VOTES } else { winner.voters.len() as u32 });
        let accepts_it = |request: &Request| {
            let takes_one_vote = request.state == StateRequest::Snapshot { unconfirmed: true };
            votes > 1 || (votes == 1 && takes_one_vote)
        };
        let (served, refused): (Vec<_>, Vec<_>) = self.awaiting_snapshot.drain(..).partition(accepts_it);
        for request in &refused {
            request.refuse(connections);
        }
        let Some(winner) = winner.filter(|_| !served.is_empty()) else { return };
        let (turn, digest) = (vote.turn(), winner.digest);
        for request in &served {
            connections.send(request.from, &Down::SnapshotChosen { id: request.id, turn, digest, votes });
        }
        self.fetches.push(Fetch::new(ProviderRequest::Snapshot { turn }, served, winner.voters.into()));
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

    fn refuse(&self, connections: &mut Connections) {
        if let Some(connection) = connections.get_mut(self.from) {
            connection.rate_limits().refund_request(&self.state);
            // Turns alone are what a peer asks for last, when it could get no snapshot.
            if matches!(&self.state, StateRequest::History(span) if span.steps.is_empty()) {
                connection.set_stranded(true);
            }
        }
        connections.send(self.from, &Down::Unavailable { id: self.id });
    }
}

impl Fetch {
    fn new(blob: ProviderRequest, requests: Vec<Request>, mut providers: VecDeque<ConnectionId>) -> Self {
        let attempt = requests.iter().map(|request| request.attempt).max().unwrap_or(0);
        providers.rotate_left((attempt as usize).checked_rem(providers.len()).unwrap_or(0));
        Self { blob, requests, providers, pending: None }
    }

    /// Goes on to the next provider if this one has failed. With none left, it refuses its requests
    /// and gives false.
    fn advance(&mut self, now: Duration, connections: &mut Connections, limits: &Limits) -> bool {
        if self.pending.is_some_and(|pending| pending.is_coming(now, connections)) {
            return true;
        }
        let is_history = matches!(self.blob, ProviderRequest::History(_));
        let limit = if is_history { limits.record_bytes } else { limits.snapshot_bytes };
        while let Some(provider) = self.providers.pop_front() {
            if connections.get(provider).is_some_and(|provider| provider.blobs_owed() < MAX_FETCHES) {
                self.pending = connections.request_blob(now, provider, self.blob.clone(), limit);
                return true;
            }
        }
        for request in &self.requests {
            request.refuse(connections);
        }
        false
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
        let window = Window::new(Chain::first(&config_at(60)));
        let room = RoomState { setup: &Arc::from(*b"setup"), window: &window, is_refereed: false };
        let mut requests = Requests::default();
        requests.on_request(Request::new(ConnectionId(1), 7, 0, StateRequest::Inspection(60)));
        let mut advance = |requests: &mut Requests, now| {
            requests.advance(now, &room, &mut connections, &Limits::default());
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
