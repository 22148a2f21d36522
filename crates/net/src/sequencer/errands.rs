//! Gets a peer what it lacks from the peers that have it. The sequencer reads none of it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use super::ConnectionId;
use super::members::{Member, Members};
use crate::Limits;
use crate::chain::Window;
use crate::wire::{self, Ask, Digest, Down, History, Span, Want};

/// A peer's wants are taken up at one in a second, and eight at once.
const FAVOURS: (Duration, Duration) = (Duration::from_secs(1), Duration::from_secs(8));
/// Snapshots and histories are granted at one in ten seconds, and six at once.
const LARGE_FAVOURS: (Duration, Duration) = (Duration::from_secs(10), Duration::from_secs(60));
/// The least time from one vote on a snapshot to the next, as each costs every player a save.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
const POLL_PATIENCE: Duration = Duration::from_millis(1500);
/// How long a donor may send nothing, and how long it may take in all.
pub(super) const DONOR_PATIENCE: (Duration, Duration) = (Duration::from_secs(3), Duration::from_secs(120));
/// Parcels on their way from donors, in a room and from one donor.
const MAX_FETCHES: usize = 4;

#[derive(Default)]
pub(super) struct Errands {
    /// Wants that have not been taken up, oldest first. A peer has one want at a time.
    waiting: VecDeque<Request>,
    /// Those who want the next snapshot.
    enrolled: Vec<Request>,
    poll: Option<Poll>,
    next_poll_at: Duration,
    fetches: Vec<Fetch>,
    /// Snapshots passed on since this was last taken.
    pub(super) snapshots: u64,
}

pub(super) struct Request {
    pub(super) asker: ConnectionId,
    pub(super) id: u32,
    /// Each attempt starts with another donor, so that one bad donor cannot block it.
    pub(super) attempt: u32,
    pub(super) want: Want,
}

struct Poll {
    turn: u64,
    deadline: Duration,
    votes: BTreeMap<u32, (ConnectionId, Option<Digest>)>,
}

struct Fetch {
    ask: Ask,
    requests: Vec<Request>,
    donors: VecDeque<ConnectionId>,
    /// The donor that has been asked, the id of its answer, and when.
    asked: Option<(ConnectionId, u32, Duration)>,
}

/// What errands need of their room.
pub(super) struct Supplies<'a> {
    pub(super) setup: &'a Arc<[u8]>,
    pub(super) window: &'a Window,
    pub(super) limits: &'a Limits,
}

impl Errands {
    pub(super) fn request(&mut self, request: Request) {
        self.forget(request.asker);
        self.waiting.push_back(request);
    }

    pub(super) fn forget(&mut self, asker: ConnectionId) {
        self.waiting.retain(|request| request.asker != asker);
        self.enrolled.retain(|request| request.asker != asker);
        self.fetches.retain_mut(|fetch| {
            fetch.requests.retain(|request| request.asker != asker);
            !fetch.requests.is_empty()
        });
    }

    /// Whether `turn` should call for a vote on a snapshot.
    pub(super) fn open_poll(&mut self, now: Duration, turn: u64) -> bool {
        let opens = self.poll.is_none() && !self.enrolled.is_empty() && now >= self.next_poll_at;
        if opens {
            self.poll = Some(Poll { turn, deadline: now + POLL_PATIENCE, votes: BTreeMap::new() });
            self.next_poll_at = now + POLL_INTERVAL;
        }
        opens
    }

    pub(super) fn vote(&mut self, voter: ConnectionId, player: u32, turn: u64, digest: Option<Digest>) {
        if let Some(poll) = self.poll.as_mut().filter(|poll| poll.turn == turn) {
            poll.votes.insert(player, (voter, digest));
        }
    }

    /// A donor has answered ask `id`, with a parcel or without.
    pub(super) fn answered(&mut self, donor: ConnectionId, id: u32, parcel: Option<Vec<u8>>, members: &mut Members) {
        let is_awaited = |fetch: &Fetch| fetch.asked.is_some_and(|asked| (asked.0, asked.1) == (donor, id));
        let Some(index) = self.fetches.iter().position(is_awaited) else { return };
        let Some(parcel) = parcel.map(Arc::<[u8]>::from) else { return self.fetches[index].asked = None };
        let fetch = self.fetches.remove(index);
        self.snapshots += u64::from(matches!(fetch.ask, Ask::Snapshot { .. }));
        fetch.requests.iter().for_each(|request| request.grant(Arc::clone(&parcel), members));
    }

    /// Takes every errand as far as it can go now.
    pub(super) fn run(&mut self, now: Duration, members: &mut Members, supplies: &Supplies) {
        for request in std::mem::take(&mut self.waiting) {
            let Some(asker) = members.all.get_mut(&request.asker) else { continue };
            let is_free = asker.courier.parcels_queued() == 0
                && (self.fetches.len() < MAX_FETCHES || matches!(request.want, Want::Setup | Want::Snapshot { .. }));
            let is_allowed = is_free
                && asker.large_favours.has(now, request.cost(), LARGE_FAVOURS.1)
                && asker.favours.spend(now, FAVOURS.0, FAVOURS.1);
            match is_allowed && asker.large_favours.spend(now, request.cost(), LARGE_FAVOURS.1) {
                true => self.take_up(now, request, members, supplies),
                false => self.waiting.push_back(request),
            }
        }
        if let Some(poll) = self.poll.take_if(|poll| now >= poll.deadline || poll.is_settled(members)) {
            self.close_poll(&poll, members);
        }
        self.fetches.retain_mut(|fetch| fetch.pursue(now, members, supplies.limits));
    }

    fn take_up(&mut self, now: Duration, request: Request, members: &mut Members, supplies: &Supplies) {
        let kept = supplies.window.base().turn..=supplies.window.head().turn;
        let ask = match &request.want {
            Want::Setup => return request.grant(Arc::clone(supplies.setup), members),
            Want::Snapshot { .. } => return self.enrolled.push(request),
            Want::History(Span { turns, steps }) if steps.is_empty() && kept.contains(&turns.start) => {
                let history = History { turns: supplies.window.turns().range(turns.clone()).collect(), results: &[] };
                return request.grant(wire::compress(&wire::encode(&history)).into(), members);
            }
            Want::History(span) => Ask::History(span.clone()),
            Want::Inspection(step) => Ask::Inspection(*step),
        };
        let mut donors: Vec<_> = members.welcomed().filter(|(id, _)| *id != request.asker).collect();
        let is_quiet = |member: &Member| now - member.heard_at > Duration::from_secs(1);
        donors.sort_by_key(|(_, member)| (is_quiet(member), member.player.is_none(), member.player));
        let donors = donors.into_iter().map(|(id, _)| id).collect();
        self.fetches.push(Fetch::new(ask, vec![request], donors));
    }

    fn close_poll(&mut self, poll: &Poll, members: &mut Members) {
        let sides = poll.sides();
        let winner = sides.first().filter(|first| sides.get(1).is_none_or(|second| first.1.len() > second.1.len()));
        let votes = winner.map_or(0, |(_, voters)| voters.len());
        // One vote wins only if nobody voted otherwise.
        let accepts = |request: &Request| {
            votes > 1 || (votes == 1 && matches!(request.want, Want::Snapshot { unconfirmed: true }))
        };
        let (served, refused): (Vec<_>, Vec<_>) = std::mem::take(&mut self.enrolled).into_iter().partition(accepts);
        refused.iter().for_each(|request| request.refuse(members));
        if let Some((digest, voters)) = winner.filter(|_| !served.is_empty()) {
            for Request { asker, id, .. } in &served {
                members.send(*asker, &Down::Elected { id: *id, turn: poll.turn, digest: *digest, votes: votes as u32 });
            }
            self.fetches.push(Fetch::new(Ask::Snapshot { turn: poll.turn }, served, voters.iter().copied().collect()));
        }
    }
}

impl Request {
    fn cost(&self) -> Duration {
        if matches!(self.want, Want::Snapshot { .. } | Want::History(_)) { LARGE_FAVOURS.0 } else { Duration::ZERO }
    }

    fn grant(&self, parcel: Arc<[u8]>, members: &mut Members) {
        if let Some(asker) = members.all.get_mut(&self.asker) {
            asker.courier.send(self.id, parcel);
        }
    }

    fn refuse(&self, members: &mut Members) {
        if let Some(asker) = members.all.get_mut(&self.asker) {
            asker.large_favours.refund(self.cost());
            asker.is_stranded |= matches!(&self.want, Want::History(span) if span.steps.is_empty());
        }
        members.send(self.asker, &Down::Unavailable { id: self.id });
    }
}

impl Poll {
    /// Each digest with its voters, seniors first. The largest side comes first.
    fn sides(&self) -> Vec<(Digest, Vec<ConnectionId>)> {
        let mut sides = BTreeMap::<Digest, Vec<_>>::new();
        for (voter, digest) in self.votes.values().filter_map(|(voter, digest)| Some((*voter, (*digest)?))) {
            sides.entry(digest).or_default().push(voter);
        }
        let mut sides: Vec<_> = sides.into_iter().collect();
        sides.sort_by_key(|(_, voters)| std::cmp::Reverse(voters.len()));
        sides
    }

    /// Whether the players who have yet to vote could change nothing.
    fn is_settled(&self, members: &Members) -> bool {
        let players = members.welcomed().filter_map(|(_, member)| member.player);
        let silent = players.filter(|player| !self.votes.contains_key(player)).count();
        let sides = self.sides();
        let [first, second] = [0, 1].map(|place| sides.get(place).map_or(0, |(_, voters)| voters.len()));
        silent == 0 || (first > 1 && first > second + silent)
    }
}

impl Fetch {
    fn new(ask: Ask, requests: Vec<Request>, mut donors: VecDeque<ConnectionId>) -> Self {
        let attempt = requests.iter().map(|request| request.attempt).max().unwrap_or(0);
        donors.rotate_left((attempt as usize).checked_rem(donors.len()).unwrap_or(0));
        Self { ask, requests, donors, asked: None }
    }

    /// Goes on to the next donor if this one has failed, and says whether there is still hope.
    fn pursue(&mut self, now: Duration, members: &mut Members, limits: &Limits) -> bool {
        if let Some((donor, _, since)) = self.asked
            && members.all.get(&donor).is_some_and(|donor| is_sending(now, donor, since))
        {
            return true;
        }
        let limit = if matches!(self.ask, Ask::History(_)) { limits.record_bytes } else { limits.snapshot_bytes };
        while let Some(donor) = self.donors.pop_front() {
            if members.all.get(&donor).is_some_and(|donor| donor.asks.len() < MAX_FETCHES) {
                self.asked = members.ask(donor, self.ask.clone(), limit).map(|id| (donor, id, now));
                return true;
            }
        }
        self.requests.iter().for_each(|request| request.refuse(members));
        false
    }
}

/// Whether a donor that was asked at `since` is keeping up.
pub(super) fn is_sending(now: Duration, donor: &Member, since: Duration) -> bool {
    now - since.max(donor.courier.last_chunk_at()) < DONOR_PATIENCE.0 && now - since < DONOR_PATIENCE.1
}
