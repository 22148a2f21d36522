//! The sequencer's state machine. `docs/architecture.md` has its diagram.

mod absences;
mod admission;
mod archive;
mod archivist;
mod checksum_votes;
mod claimant;
mod connection;
mod connections;
mod door;
mod fetch;
mod gathering;
mod lobby;
mod messages;
mod moderation;
mod nicknames;
mod offer;
mod output;
mod past;
mod phase;
mod rate_limits;
mod requests;
mod room;
mod seats;
mod snapshot_vote;
mod succession;
mod summary;
mod waking;

use std::net::IpAddr;
use std::time::Duration;

pub use admission::{Applicant, RoomSettings};
use archive::Finality;
use connection::Connection;
use connections::Connections;
use gathering::Gathering;
use lockstep_core::Step;
use offer::room_from;
use output::Consequence;
pub use output::{ConnectionId, Output, RoomStats};
use phase::Phase;
use room::Room;
use seats::Occupancy;
pub use summary::RoomSummary;
use waking::Waking;

use crate::abilities::Abilities;
use crate::stored::{RoomChanges, StoredGame, StoredGameError};
use crate::time::SteadyClock;
use crate::timeouts::{MAX_CLOCK_GAP, SWEEP_INTERVAL};
use crate::wire::{self, Down, Hello};
use crate::{Caller, DatagramOffer, Member, Reason, TicketFault};

const MAX_CONNECTIONS_OF_SUBJECT: usize = 4;

/// Puts one room's inputs in order. It simulates nothing and reads no input, so it serves any game.
///
/// It does no I/O. Tell it of connections and messages, call [`tick`](Self::tick) at
/// [`next_deadline`](Self::next_deadline), and after each call do what
/// [`poll_output`](Self::poll_output) gives. `now` is any monotonic clock.
///
/// A host that can also carry datagrams answers each [`poll_datagram_request`](Self::poll_datagram_request)
/// with an offer, and says when that path is open. It sends what [`poll_datagram`](Self::poll_datagram)
/// gives after each call, and at [`next_datagram_at`](Self::next_datagram_at).
pub struct Sequencer {
    settings: RoomSettings,
    entropy: [u8; 32],
    clock: SteadyClock,
    phase: Phase,
    connections: Connections,
    next_sweep: Duration,
    totals: RoomStats,
    /// The last changes of a stored game that has ended, until they are taken.
    ended_game: Option<RoomChanges>,
}

impl Sequencer {
    /// A room that its first peer will create. `entropy` makes its game unlike any other.
    pub fn new(settings: RoomSettings, entropy: [u8; 32]) -> Self {
        Self {
            settings,
            entropy,
            clock: SteadyClock::new(MAX_CLOCK_GAP),
            phase: Phase::default(),
            connections: Connections::default(),
            next_sweep: Duration::ZERO,
            totals: RoomStats::default(),
            ended_game: None,
        }
    }

    /// A room that a store keeps. It goes on with `game` unless that is over, and hands out what to write.
    #[doc(hidden)]
    pub fn stored(
        settings: RoomSettings,
        entropy: [u8; 32],
        game: Option<StoredGame>,
    ) -> Result<Self, StoredGameError> {
        let mut sequencer = Self::new(settings.stored(), entropy);
        if let Some(game) = game.filter(|game| !game.overview().is_over()) {
            let room = Room::restore(game, sequencer.settings.room_limits())?;
            let waking = Waking::new(room.was_complete());
            sequencer.phase = Phase::Waking(Box::new(room), waking);
        }
        Ok(sequencer)
    }

    /// What has changed for the store since the last call.
    #[doc(hidden)]
    pub fn take_changes(&mut self) -> Option<RoomChanges> {
        self.changes(false)
    }

    /// The same, from a host that will call nothing more.
    #[doc(hidden)]
    pub fn take_last_changes(&mut self) -> Option<RoomChanges> {
        self.changes(true)
    }

    fn changes(&mut self, is_last: bool) -> Option<RoomChanges> {
        if let Some(latest) = self.phase.take_changes(is_last) {
            RoomChanges::merge(&mut self.ended_game, latest);
        }
        self.ended_game.take()
    }

    /// A connection has opened.
    pub fn connect(&mut self, now: Duration, connection: ConnectionId) {
        self.connect_as(now, connection, Caller::anonymous());
    }

    /// The same, for one of which the host has verified something.
    pub fn connect_as(&mut self, now: Duration, connection: ConnectionId, caller: Caller) {
        let now = self.clock.read(now);
        self.remove(connection, None);
        if self.is_empty() {
            self.next_sweep = now + SWEEP_INTERVAL;
        }
        // The oldest goes, so that idle sockets cannot keep a peer out.
        let in_handshake = || self.connections.iter().filter(|(_, other)| other.hello().is_none());
        if in_handshake().count() >= 2 * self.settings.room_limits().peers as usize
            && let Some((oldest, _)) = in_handshake().min_by_key(|(_, other)| other.arrival())
        {
            self.remove(oldest, Some(Reason::HandshakeTimeout));
        }
        self.connections.add(now, connection, caller);
    }

    /// One whole message has arrived. A connection that it does not know is ignored.
    pub fn receive(&mut self, now: Duration, connection: ConnectionId, message: &[u8]) {
        let now = self.clock.read(now);
        if let Err(reason) = self.handle_stream(now, connection, message) {
            self.remove(connection, Some(reason));
        }
    }

    /// A connection has closed. Its seat is held for a while.
    pub fn disconnect(&mut self, now: Duration, connection: ConnectionId) {
        self.clock.read(now);
        self.remove(connection, None);
    }

    /// Tells a peer why, and closes its connection. If the reason is final, its seat goes too.
    pub fn expel(&mut self, now: Duration, connection: ConnectionId, reason: Reason) {
        self.clock.read(now);
        self.remove(connection, Some(reason));
    }

    /// Puts a member out of an open room, and keeps them out.
    pub fn kick(&mut self, now: Duration, member: Member) {
        self.clock.read(now);
        let ids = self.phase.room_mut().map(|room| room.ban(member, None, &self.connections));
        self.remove_all(ids.unwrap_or_default(), &Reason::Kicked);
    }

    /// The same for all who hold a ticket of this subject, in the room or not.
    pub fn kick_subject(&mut self, now: Duration, subject: &str) {
        self.clock.read(now);
        let ids = self.phase.room_mut().map(|room| room.ban_subject(subject, &self.connections));
        self.remove_all(ids.unwrap_or_default(), &Reason::Kicked);
    }

    /// Sets whether an open room turns newcomers away.
    pub fn set_locked(&mut self, is_locked: bool) {
        if let Some(room) = self.phase.room_mut() {
            room.door_mut().set_locked(is_locked, false);
        }
    }

    /// Whether this peer comes back to a seat, or says that it does while the room is not open.
    #[doc(hidden)]
    pub fn expects(&self, applicant: &Applicant, caller: &Caller) -> bool {
        self.phase.room().map_or(applicant.is_returning(), |room| room.seat_of(applicant.hello(), caller).is_some())
    }

    /// The connections and the held seats that an address has here.
    #[doc(hidden)]
    pub fn places_of(&self, address: IpAddr) -> usize {
        let connections =
            self.connections.iter().filter(|(_, connection)| connection.caller().address == Some(address));
        connections.count() + self.phase.room().map_or(0, |room| room.seats().held_for(address))
    }

    /// The room for a relay's list, unless it is neither open nor awaited.
    #[doc(hidden)]
    pub fn summary(&self) -> Option<RoomSummary> {
        RoomSummary::of(self.phase.room(), &self.connections, &self.settings)
    }

    /// Closes the turns that are due, and acts on timeouts.
    pub fn tick(&mut self, now: Duration) {
        let now = self.clock.read(now);
        while self.phase.next_turn_at(&self.connections).is_some_and(|due| due <= now) {
            self.close_turn();
        }
        self.handle_timeouts(now);
    }

    /// When to call [`tick`](Self::tick) next. An empty room needs no ticks.
    pub fn next_deadline(&self) -> Option<Duration> {
        let deadline =
            self.phase.next_turn_at(&self.connections).map_or(self.next_sweep, |due| due.min(self.next_sweep));
        (!self.is_empty()).then(|| self.clock.to_host(deadline))
    }

    /// The next thing to do.
    pub fn poll_output(&mut self) -> Option<Output> {
        self.connections.poll_output()
    }

    /// The next connection that has asked for a datagram path.
    pub fn poll_datagram_request(&mut self) -> Option<ConnectionId> {
        self.connections.poll_datagram_request()
    }

    /// Tells a connection where to open its path, if it is waiting to hear. Any that it had is no longer used.
    pub fn offer_datagrams(&mut self, connection: ConnectionId, offer: DatagramOffer) {
        if self.connections.get_mut(connection).is_some_and(Connection::answer_datagram_request) {
            self.connections.send(connection, &Down::DatagramOffer(offer));
        }
    }

    /// A connection's path has opened, for datagrams of up to `max_bytes`. With none, it has closed.
    pub fn set_datagram_path(&mut self, connection: ConnectionId, max_bytes: Option<usize>) {
        if let Some(connection) = self.connections.get_mut(connection) {
            connection.lane_mut().set_path(max_bytes);
        }
    }

    /// One datagram has arrived. Unless the connection's path is open, it only counts against its limit.
    pub fn receive_datagram(&mut self, now: Duration, connection: ConnectionId, datagram: &[u8]) {
        let now = self.clock.read(now);
        if let Err(reason) = self.handle_datagram(now, connection, datagram) {
            self.remove(connection, Some(reason));
        }
    }

    /// The next datagram to send, and whose path it takes.
    pub fn poll_datagram(&mut self, now: Duration) -> Option<(ConnectionId, Vec<u8>)> {
        self.connections.poll_datagram(self.clock.read(now))
    }

    /// When [`poll_datagram`](Self::poll_datagram) will next have a repeat to give.
    pub fn next_datagram_at(&self) -> Option<Duration> {
        let due = self.connections.iter().filter_map(|(_, connection)| connection.lane().next_datagram_at()).min();
        due.map(|due| self.clock.to_host(due))
    }

    /// Whether it has no connections and holds no seats, so that it can be dropped.
    pub fn is_empty(&self) -> bool {
        self.connections.count() == 0 && !self.phase.is_busy(self.clock.now(), self.settings.room_limits())
    }

    /// The first step of the next turn, once the room is open.
    pub fn frontier(&self) -> Option<Step> {
        self.phase.room().map(Room::frontier)
    }

    /// The room in numbers.
    pub fn stats(&self) -> RoomStats {
        let audience = self.connections.audience() as u32;
        let players = self.connections.admitted().filter(|(_, peer)| peer.player().is_some()).count() as u32;
        let datagram_peers = self.connections.iter().filter(|(_, peer)| peer.lane().is_in_use(self.clock.now()));
        RoomStats {
            datagram_peers: datagram_peers.count() as u32,
            connections: self.connections.count() as u32,
            players,
            spectators: audience - players,
            authorities: self.connections.admitted().count() as u32 - audience,
            history_bytes: self.phase.room().map_or(0, Room::history_bytes),
            ..self.totals
        }
    }

    /// Closes a turn now, due or not.
    pub(crate) fn close_turn(&mut self) {
        if let Phase::Open(room) = &mut self.phase {
            self.totals.inputs += room.close_turn(self.clock.now(), &mut self.connections, self.settings.room_limits());
            self.totals.turns += 1;
        }
    }

    /// Panics if its state is one that no sequence of calls should lead to.
    pub(crate) fn check_invariants(&self) {
        self.phase.check_invariants(&self.connections);
    }

    fn handle_stream(&mut self, now: Duration, id: ConnectionId, message: &[u8]) -> Result<(), Reason> {
        let limit = self.settings.room_limits().message_bytes;
        let Some(connection) = self.connections.get_mut(id) else { return Ok(()) };
        if message.len() > limit {
            return Err(Reason::too_large("a message", limit));
        }
        if connection.lane_mut().on_stream(message)? {
            self.handle_message(now, id, message)?;
        }
        self.handle_held_messages(now, id)
    }

    fn handle_datagram(&mut self, now: Duration, id: ConnectionId, datagram: &[u8]) -> Result<(), Reason> {
        let Some(connection) = self.connections.get_mut(id) else { return Ok(()) };
        connection.rate_limits().allow_datagram(now, datagram.len())?;
        let lane = connection.lane_mut();
        if !lane.has_path() {
            return Ok(());
        }
        let (up, down) = (lane.inbound().totals(), lane.outbound().totals());
        lane.on_datagram(now, datagram)?;
        self.totals.datagrams_up += lane.inbound().totals().expected - up.expected;
        self.totals.datagrams_lost_up += lane.inbound().totals().lost - up.lost;
        self.totals.datagrams_down += lane.outbound().totals().expected - down.expected;
        self.totals.datagrams_lost_down += lane.outbound().totals().lost - down.lost;
        self.handle_held_messages(now, id)
    }

    /// Handles those that came by datagram, and are next in order.
    fn handle_held_messages(&mut self, now: Duration, id: ConnectionId) -> Result<(), Reason> {
        while let Some(message) = self.connections.get_mut(id).and_then(|peer| peer.lane_mut().poll_message()) {
            self.handle_message(now, id, &message)?;
        }
        Ok(())
    }

    fn handle_message(&mut self, now: Duration, id: ConnectionId, message: &[u8]) -> Result<(), Reason> {
        let limits = self.settings.room_limits();
        let Some(connection) = self.connections.get_mut(id) else { return Ok(()) };
        connection.on_message(now);
        if connection.hello().is_none() {
            return self.handle_hello(id, Hello::from_message(message)?);
        }
        match messages::handle(now, id, wire::decode(message)?, self.phase.room_mut(), &mut self.connections, limits)? {
            Consequence::None => {}
            Consequence::Admit => self.admit(id)?,
            Consequence::AdvanceTransfers => self.advance_transfers(now),
            Consequence::Blob(blob_id, blob) => {
                self.handle_blob(id, blob_id, blob)?;
                self.advance_transfers(now);
            }
            Consequence::Expel(others, reason) => self.remove_all(others, &reason),
            Consequence::CloseRoom => self.close_room(Reason::Abandoned, Gathering::default()),
        }
        Ok(())
    }

    fn handle_hello(&mut self, id: ConnectionId, hello: Hello) -> Result<(), Reason> {
        let caller = self.connections.get(id).ok_or(Reason::Malformed)?.caller().clone();
        self.settings.screen(&hello, &caller)?;
        let room = self.phase.room();
        let has_seat = room.is_some_and(|room| room.seat_of(&hello, &caller).is_some());
        if !has_seat && !caller.is_within_grace(&hello) {
            return Err(TicketFault::Expired.into());
        }
        let yields = room.is_some_and(|room| {
            succession::yields_to(room, &hello, &caller, &self.settings)
                || (caller.is_authority()
                    && succession::yields_to_authority(room, self.clock.now(), &hello, &self.connections))
        });
        if yields {
            self.close_room(Reason::Reclaimed, Gathering::reclaimed_by(id));
        }
        self.limit_subject(&caller);
        let is_crowded = self.connections.waiting().count() >= self.settings.room_limits().peers as usize;
        if is_crowded && !has_seat && !caller.is_staff() {
            return Err(Reason::RoomFull);
        }
        // One whom it would refuse must not wake it, and so keep it from being swept.
        if let Phase::Waking(room, _) = &self.phase
            && (room.is_vouched() || !caller.needs_authority)
        {
            room.config().build.admits(&hello.build)?;
            room.screen(&hello, &caller)?;
        }
        if let Some(connection) = self.connections.get_mut(id) {
            connection.on_hello(hello);
        }
        self.gather();
        self.admit(id)
    }

    /// Makes way for one more connection of a subject, so that one ticket cannot fill a room.
    fn limit_subject(&mut self, caller: &Caller) {
        let Some(subject) = caller.subject.as_ref().filter(|_| !caller.is_staff()) else { return };
        let ids = self.connections.of_subject(subject);
        let unseated =
            ids.iter().filter_map(|id| Some((*id, self.connections.get(*id).filter(|it| it.player().is_none())?)));
        if let Some((oldest, _)) = unseated.min_by_key(|(_, connection)| connection.arrival())
            && ids.len() >= MAX_CONNECTIONS_OF_SUBJECT
        {
            self.remove(oldest, Some(Reason::Replaced));
        }
    }

    /// A provider has sent blob `id`, or declined to.
    fn handle_blob(&mut self, provider: ConnectionId, id: u32, blob: Option<Vec<u8>>) -> Result<(), Reason> {
        let limits = self.settings.room_limits();
        match &mut self.phase {
            Phase::Open(room) => room.on_blob(self.clock.now(), (provider, id), blob, &mut self.connections, limits),
            Phase::Waking(room, waking) => {
                waking.on_blob(provider, id, blob, room, limits);
                self.gather();
            }
            Phase::Gathering(gathering) if gathering.awaits(provider, id) => self.open_room(provider, blob)?,
            Phase::Gathering(_) => {}
        }
        Ok(())
    }

    fn handle_timeouts(&mut self, now: Duration) {
        self.next_sweep = now + SWEEP_INTERVAL;
        let expired = self.connections.iter().filter_map(|(id, connection)| {
            let is_left_behind = self.phase.room().is_some_and(|room| room.has_left_behind(connection));
            let reason = connection.expired(now, self.settings.room_limits());
            Some((id, reason.or(is_left_behind.then_some(Reason::SlowReader))?))
        });
        for (id, reason) in expired.collect::<Vec<_>>() {
            self.remove(id, Some(reason));
        }

        let Phase::Open(room) = &mut self.phase else {
            self.gather();
            return;
        };
        room.on_timeout(now, &mut self.connections, self.settings.room_limits());
        if succession::is_abandoned(room, &self.connections) {
            self.close_room(Reason::Abandoned, Gathering::default());
        } else if succession::is_due_to_authority(room, &self.connections) {
            self.close_room(Reason::Reclaimed, Gathering::default());
        }
        self.advance_transfers(now);
    }

    fn advance_transfers(&mut self, now: Duration) {
        let limits = self.settings.room_limits();
        if let Phase::Open(room) = &mut self.phase {
            room.advance_requests(now, &mut self.connections, limits);
            room.drain_counts(&mut self.totals);
        }
        self.connections.send_blob_parts(now, limits);
    }

    /// Until it is open, asks the right peer for its offer, or for its latest turns.
    fn gather(&mut self) {
        let now = self.clock.now();
        if let Phase::Gathering(gathering) = &self.phase
            && let Some(creator) = gathering.stalled_creator(now, &self.connections)
        {
            self.remove(creator, Some(Reason::HandshakeTimeout));
        }
        let limits = self.settings.room_limits();
        match &mut self.phase {
            Phase::Gathering(gathering) => gathering.advance(now, &mut self.connections, limits),
            Phase::Waking(room, waking) => {
                if waking.advance(now, room, &mut self.connections, limits) {
                    self.wake_room();
                }
            }
            Phase::Open(_) => {}
        }
    }

    /// Gathering to open: creates the room from an offer, and admits all who wait.
    fn open_room(&mut self, creator: ConnectionId, offer: Option<Vec<u8>>) -> Result<(), Reason> {
        let connection = self.connections.get(creator).ok_or(Reason::Malformed)?;
        let (now, limits) = (self.clock.now(), self.settings.room_limits());
        let (mut room, is_under_way) = room_from(offer.as_deref(), connection, now, &mut self.entropy, &self.settings)?;
        tracing::debug!(creator = creator.0, step = room.frontier(), is_under_way, "the room opens");
        if is_under_way {
            room.begin_epoch(now, &mut self.connections, limits);
        }
        self.phase = Phase::Open(Box::new(room));
        self.admit_waiting();
        Ok(())
    }

    /// Waking to open: goes on with the stored game, and admits all who wait.
    fn wake_room(&mut self) {
        let Phase::Waking(mut room, _) = std::mem::take(&mut self.phase) else { unreachable!("it is waking") };
        tracing::debug!(step = room.frontier(), "the stored room opens");
        room.begin_epoch(self.clock.now(), &mut self.connections, self.settings.room_limits());
        self.phase = Phase::Open(room);
        self.admit_waiting();
    }

    fn admit_waiting(&mut self) {
        let mut waiting: Vec<_> = self.connections.waiting().map(|(id, peer)| (peer.arrival(), id)).collect();
        waiting.sort();
        for (_, id) in waiting {
            if let Err(reason) = self.admit(id) {
                self.remove(id, Some(reason));
            }
        }
    }

    /// Open to gathering: sends everyone away, so that the room can be created again.
    fn close_room(&mut self, reason: Reason, gathering: Gathering) {
        tracing::debug!(reason = reason.label(), "the room closes");
        let ended = Finality { is_complete: true, is_over: true };
        if let Some(changes) = self.phase.room_mut().and_then(|room| room.take_changes(ended)) {
            RoomChanges::merge(&mut self.ended_game, changes);
        }
        self.phase = Phase::Gathering(gathering);
        self.remove_all(self.connections.ids_where(Connection::is_admitted), &reason);
    }

    /// Lets a waiting connection in, if the room is open and knows enough of it.
    fn admit(&mut self, id: ConnectionId) -> Result<(), Reason> {
        let is_waking = matches!(self.phase, Phase::Waking(..));
        let Some(connection) = self.connections.get(id).filter(|it| it.is_waiting() && !is_waking) else {
            return Ok(());
        };
        let awaits_authority = connection.caller().awaits_authority();
        let Some(room) = self.phase.room().filter(|room| room.is_vouched() || !awaits_authority) else {
            if connection.has(Abilities::LOBBY) && self.connections.is_authority_awaited() {
                self.connections.send(id, &Down::AwaitingAuthority);
            }
            return Ok(());
        };
        let (hello, caller) = (connection.hello().ok_or(Reason::Malformed)?.clone(), connection.caller().clone());
        room.config().build.admits(&hello.build)?;
        room.screen(&hello, &caller)?;
        if !connection.has(room.config().needs()) {
            // Its first ping follows its hello, and says what it can do.
            return if connection.abilities().is_none() { Ok(()) } else { Err(Reason::needs_newer("peer")) };
        }
        if let Some((_, Occupancy::Connected(occupant))) = room.seat_of(&hello, &caller) {
            // A hello that was held up on an old connection must not unseat the new one.
            if self.connections.get(occupant).is_some_and(|occupant| occupant.arrival() > connection.arrival()) {
                return Err(Reason::Replaced);
            }
            self.remove(occupant, Some(Reason::Replaced));
        }
        let room = self.phase.room_mut().ok_or(Reason::Abandoned)?;
        room.admit(self.clock.now(), id, &hello, &caller, &mut self.connections, &self.settings)
    }

    fn remove_all(&mut self, ids: Vec<ConnectionId>, reason: &Reason) {
        ids.into_iter().for_each(|id| self.remove(id, Some(reason.clone())));
    }

    fn remove(&mut self, id: ConnectionId, reason: Option<Reason>) {
        let Some(connection) = self.connections.remove(id, reason.as_ref()) else { return };
        tracing::debug!(connection = id.0, reason = reason.as_ref().map(Reason::label), "disconnected");
        let Phase::Open(room) = &mut self.phase else { return };
        room.on_disconnected(self.clock.now(), id, connection.player(), reason.as_ref());
        if connection.is_admitted() && self.connections.admitted().next().is_none() {
            room.on_deserted(self.clock.now());
        }
        if !room.has_seats()
            && !room.outlives_peers()
            && self.connections.iter().all(|(_, other)| other.hello().is_none())
        {
            self.close_room(Reason::Abandoned, Gathering::default());
        }
    }
}

impl std::fmt::Debug for Sequencer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Sequencer").field("frontier", &self.frontier()).field("stats", &self.stats()).finish()
    }
}
