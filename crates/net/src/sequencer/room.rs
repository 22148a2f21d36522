//! A room that is open: it admits peers, closes turns on time, and sends them.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use lockstep_core::Step;
use serde::{Deserialize, Serialize};

use super::absences::{Absences, presence_of};
use super::admission::RoomSettings;
use super::archive::{Archive, Finality};
use super::archivist::Archivist;
use super::checksum_votes::{Ballot, ChecksumVotes};
use super::claimant::{Claimant, token_of};
use super::connection::Connection;
use super::connections::Connections;
use super::door::Door;
use super::lobby::{Chat, Governance};
use super::nicknames::Nicknames;
use super::output::{ConnectionId, RoomStats};
use super::past::Past;
use super::requests::{Requests, RoomState};
use super::seats::{Occupancy, Seats};
use crate::chain::{Chain, Change, Window};
use crate::stored::{self, RoomChanges, StoredGame, StoredGameError};
use crate::time::{steps_in, time_for};
use crate::timeouts::MAX_INPUT_LEAD;
use crate::wire::{self, CHECKS_KEPT, Down, Hello, PeerLimits, RoomConfig, SeatGrant, Turns, Welcome};
use crate::{Caller, Limits, Member, Reason, TicketFault};

/// What a turn's message needs beside its entries.
const TURN_OVERHEAD: usize = 64;
/// The seconds of a player's inputs that may wait for turns.
const INPUT_QUEUE_SECONDS: usize = 3;

pub(super) struct Room {
    config: RoomConfig,
    /// Compressed.
    setup: Arc<[u8]>,
    past: Past,
    seats: Seats,
    door: Door,
    chat: Chat,
    standing: Standing,
    absences: Absences,
    nicknames: Nicknames,
    votes: ChecksumVotes,
    requests: Requests,
    archivist: Option<Archivist>,
    /// The first turn that this sequencer closed.
    opening_turn: u64,
    opened_at: Duration,
    /// Turns are timed from this one and when it was due, so that no error adds up.
    origin_turn: u64,
    origin_time: Duration,
}

/// Whether a room's game can have a result.
// Stored: its variants are frozen.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Standing {
    /// A player created it, and may have made up its seed, its setup and its past.
    Unvouched,
    /// An authority created it.
    Vouched,
    /// An authority has handed its result over.
    Settled,
}

impl Room {
    /// For the game that `creator` has offered.
    pub(super) fn new(
        now: Duration,
        config: RoomConfig,
        setup: Arc<[u8]>,
        window: Window,
        creator: &Caller,
        settings: &RoomSettings,
    ) -> Self {
        let archive = settings.is_stored().then(|| Archive::new(&config, &setup, &window));
        let standing = if creator.is_authority() { Standing::Vouched } else { Standing::Unvouched };
        Self::assemble(now, config, setup, Past { window, archive }, Door::new(settings.listing().cloned()), standing)
    }

    /// For a game that a store has kept, at the start of a sequencer's time.
    pub(super) fn restore(game: StoredGame, limits: &Limits) -> Result<Self, StoredGameError> {
        let (config, setup) = (game.overview.config.clone(), Arc::clone(&game.setup));
        let window = game.window(config.turns_in(limits.history), limits.history_bytes)?;
        let (door, standing) = stored::decode(&game.lobby, "lobby")?;
        let past = Past { window, archive: Some(Archive::of(game)) };
        let mut room = Self::assemble(Duration::ZERO, config, setup, past, door, standing);
        room.hold_stored_seats();
        Ok(room)
    }

    fn assemble(
        now: Duration,
        config: RoomConfig,
        setup: Arc<[u8]>,
        past: Past,
        door: Door,
        standing: Standing,
    ) -> Self {
        let head = past.head();
        Self {
            seats: Seats::new(now, head, config.needs()),
            door,
            chat: Chat::default(),
            standing,
            absences: Absences::default(),
            nicknames: Nicknames::default(),
            votes: ChecksumVotes::default(),
            requests: Requests::default(),
            archivist: past.archive.as_ref().map(|archive| Archivist::new(now, archive, &config, head.turn)),
            opening_turn: head.turn,
            opened_at: now,
            origin_turn: head.turn,
            origin_time: now,
            config,
            setup,
            past,
        }
    }

    /// Adds turns that lead on from the head to turn `end`, before any peer is admitted.
    pub(super) fn extend(&mut self, turns: &Turns, end: u64) {
        for (number, bytes) in turns {
            self.past.push(*number, &Arc::from(*bytes));
        }
        self.past.window.skip_to(end).expect("the turns end before it");
        self.hold_stored_seats();
    }

    /// A kick may have been stored before the turn in which its player leaves.
    fn hold_stored_seats(&mut self) {
        self.seats = Seats::new(Duration::ZERO, self.past.head(), self.config.needs());
        self.door.banned_tokens().for_each(|token| self.seats.release_by_token(token));
        self.seats.stop_holds(Duration::ZERO);
    }

    /// What has changed for the store, if it has one.
    pub(super) fn take_changes(&mut self, finality: Finality) -> Option<RoomChanges> {
        let Past { window, archive } = &mut self.past;
        archive.as_mut()?.take_changes(window.head(), wire::encode(&(&self.door, self.standing)), finality)
    }

    /// Whether it was stored with all the turns that had been closed.
    pub(super) fn was_complete(&self) -> bool {
        self.archive().is_some_and(Archive::was_complete)
    }

    /// Whether its game goes on from the store after every peer has gone.
    pub(super) fn outlives_peers(&self) -> bool {
        // An authority restores no snapshot.
        let is_playable = |archive: &Archive| archive.is_playable(self.head(), !self.is_vouched());
        !self.is_settled() && self.archive().is_some_and(is_playable)
    }

    /// Whether a host should keep it running while it has no connections. A stored room stays for one hold,
    /// so that quick match can send a player back to their seat, or an authority to their game.
    pub(super) fn is_expecting_anyone(&self, now: Duration, limits: &Limits) -> bool {
        match self.seats.holds_stopped_at() {
            _ if self.archive().is_some() && self.seats.is_any_leaving() => true,
            Some(since) => (self.has_seats() || self.is_vouched()) && now - since < limits.seat_hold,
            None => self.has_seats(),
        }
    }

    pub(super) fn head(&self) -> &Chain {
        self.past.head()
    }

    pub(super) fn config(&self) -> &RoomConfig {
        &self.config
    }

    pub(super) fn requests(&mut self) -> &mut Requests {
        &mut self.requests
    }

    pub(super) fn seats(&self) -> &Seats {
        &self.seats
    }

    pub(super) fn door(&self) -> &Door {
        &self.door
    }

    pub(super) fn door_mut(&mut self) -> &mut Door {
        &mut self.door
    }

    pub(super) fn chat(&mut self) -> &mut Chat {
        &mut self.chat
    }

    pub(super) fn is_vouched(&self) -> bool {
        self.standing != Standing::Unvouched
    }

    pub(super) fn is_settled(&self) -> bool {
        self.standing == Standing::Settled
    }

    pub(super) fn settle(&mut self) {
        if self.is_vouched() {
            self.standing = Standing::Settled;
        }
    }

    /// Whether players' votes count for nothing against each other, even while no authority is there.
    fn is_refereed(&self, connections: &Connections) -> bool {
        self.is_vouched() || connections.has_authority()
    }

    /// A match that has a result has no owner, who could kick whoever is winning.
    pub(super) fn governance(&self) -> Governance<'_> {
        let owner = self.seats.first().filter(|_| !self.is_vouched());
        Governance { owner, door: &self.door, is_vouched: self.is_vouched() }
    }

    pub(super) fn frontier(&self) -> Step {
        self.config.step_of(self.head().turn)
    }

    pub(super) fn next_turn_at(&self) -> Duration {
        let steps = self.config.step_of(self.head().turn - self.origin_turn);
        self.origin_time + time_for(steps, self.config.rate.get())
    }

    /// Turns close while anyone plays or watches. An authority or a store needs only to see the last player leave.
    pub(super) fn is_paused(&self, connections: &Connections) -> bool {
        let is_recorded = connections.has_authority() || self.archive().is_some();
        connections.audience() == 0 && !(is_recorded && self.seats.is_any_leaving())
    }

    pub(super) fn has_seats(&self) -> bool {
        self.seats.count() > 0
    }

    pub(super) fn history_bytes(&self) -> usize {
        self.past.window.turns().bytes() + self.archive().map_or(0, Archive::bytes)
    }

    /// Whether the next turn that `connection` needs has been forgotten.
    pub(super) fn has_left_behind(&self, connection: &Connection) -> bool {
        connection.next_turn().is_some_and(|turn| turn < self.past.first_turn())
    }

    pub(super) fn opening_turn(&self) -> u64 {
        self.opening_turn
    }

    pub(super) fn opened_at(&self) -> Duration {
        self.opened_at
    }

    pub(super) fn archive(&self) -> Option<&Archive> {
        self.past.archive.as_ref()
    }

    fn claimant(&self, hello: &Hello, caller: &Caller) -> Claimant {
        Claimant::new(&self.config.room, hello, caller)
    }

    /// The seat that `hello` comes back to.
    pub(super) fn seat_of(&self, hello: &Hello, caller: &Caller) -> Option<(u32, Occupancy)> {
        self.seats.find(&self.claimant(hello, caller)).filter(|_| hello.wants_seat)
    }

    /// Whether it may come in. One who has a seat may, whatever has happened since they took it.
    pub(super) fn screen(&self, hello: &Hello, caller: &Caller) -> Result<(), Reason> {
        let claimant = self.claimant(hello, caller);
        let seat = self.seat_of(hello, caller).and_then(|(player, _)| self.seats.holder(player));
        if caller.expired_for.is_some() {
            let is_still_seated = match seat {
                Some((_, Some(holder))) => holder.device == claimant.device,
                Some((token, None)) => {
                    // A seat in a bare record that is resumed was never in any room.
                    let was_in_room = token == claimant.token() || hello.position.is_some_and(|at| at.epoch > 0);
                    was_in_room && caller.is_within_grace(hello)
                }
                None => false,
            };
            return if is_still_seated { Ok(()) } else { Err(TicketFault::Expired.into()) };
        }
        if seat.is_some() || caller.is_staff() { Ok(()) } else { self.door.screen(&claimant) }
    }

    /// Keeps `member` out from now on, and gives their connections to close. A seat that has none is given up.
    /// The address of whoever kicks is `spared`, as their own bots and housemates have it too.
    pub(super) fn ban(
        &mut self,
        member: Member,
        spared: Option<IpAddr>,
        connections: &Connections,
    ) -> Vec<ConnectionId> {
        let connected = connections.admitted().find(|(_, connection)| connection.member() == member);
        let mut claimant = connected.and_then(|(_, it)| Some(self.claimant(it.hello()?, it.caller())));
        if let Member::Player(player) = member
            && let Some((token, holder)) = self.seats.holder(player.get())
        {
            claimant = holder.cloned().or(Some(Claimant { device: token, ..Claimant::default() }));
            self.seats.release(player.get());
        }
        let Some(mut claimant) = claimant else { return Vec::new() };
        if let Some(subject) = &claimant.subject {
            return self.ban_subject(&subject.name, connections);
        }
        claimant.address.take_if(|address| Some(*address) == spared);
        self.door.ban(&claimant);
        Vec::from_iter(connected.map(|(id, _)| id))
    }

    /// The same for a subject, whether it is in the room or not.
    pub(super) fn ban_subject(&mut self, subject: &str, connections: &Connections) -> Vec<ConnectionId> {
        let token = token_of(&self.config.room, subject);
        self.door.ban_token(token);
        self.seats.release_by_token(token);
        connections.of_subject(subject)
    }

    /// Gives up a seat that has no connection.
    pub(super) fn release(&mut self, player: u32) {
        self.seats.release(player);
    }

    /// Seats a waiting connection if it is a player's, welcomes it, and sends it the first turns.
    pub(super) fn admit(
        &mut self,
        now: Duration,
        id: ConnectionId,
        hello: &Hello,
        caller: &Caller,
        connections: &mut Connections,
        settings: &RoomSettings,
    ) -> Result<(), Reason> {
        let limits = settings.room_limits();
        let (present, claimant) = (connections.audience(), self.claimant(hello, caller));
        let own_seat = self.seat_of(hello, caller);
        self.seats.restart_holds(now);
        let player = match own_seat {
            Some((player, _)) => {
                self.seats.on_reconnected(now, player, id, claimant);
                Some(player)
            }
            // Nobody can keep an authority or an admin out by filling the room.
            None if caller.is_staff() && !hello.wants_seat => None,
            None => {
                let most = settings.seat_count(self.door.listing());
                let is_crowded = |seats: &Seats| present + seats.held() >= limits.peers as usize;
                if is_crowded(&self.seats) || (hello.wants_seat && self.seats.count() >= most) {
                    self.seats.release_unearned();
                }
                if is_crowded(&self.seats) {
                    return Err(Reason::RoomFull);
                }
                hello.wants_seat.then(|| self.seats.add(now, id, claimant, &hello.payload, most)).transpose()?
            }
        };
        if present == 0 {
            self.unpause(now);
        }

        let is_refereed = self.is_refereed(connections);
        // Only an authority's snapshot is passed on in its room, and only a room that it created stores no other.
        let needs_stored = !connections.can_confirm_snapshot(is_refereed) && is_refereed == self.is_vouched();
        let at_snapshot = self.past.snapshot_base_for(hello.position, &self.config).filter(|_| needs_stored);
        let snapshot_turn = at_snapshot.as_ref().map(|chain| chain.turn);
        let (base, head) =
            (at_snapshot.unwrap_or_else(|| self.past.base_for(hello.position, &self.config)), self.head());
        tracing::debug!(connection = id.0, player, from_turn = base.turn, "admitted");
        if let Some(connection) = connections.get_mut(id) {
            connection.on_admitted(player, base.turn);
            connection.promise_snapshot(snapshot_turn);
        }
        let welcome = Welcome {
            config: self.config.clone(),
            limits: PeerLimits::new(limits, self.config.turns_in(limits.history)),
            base,
            head: head.turn,
            seat: player.map(|player| SeatGrant { player, inputs: head.inputs_of(player), is_new: own_seat.is_none() }),
        };
        connections.send(id, &Down::Welcome(Box::new(welcome)));
        self.governance().publish(connections, limits);
        self.send_backlog(id, connections, limits);
        Ok(())
    }

    /// The turns that fell due while nobody was connected are not made up.
    fn unpause(&mut self, now: Duration) {
        self.origin_time = now.max(self.next_turn_at());
        self.origin_turn = self.head().turn;
    }

    pub(super) fn on_input(&mut self, player: u32, step: Step, bytes: &[u8], limits: &Limits) -> Result<(), Reason> {
        let latest = self.frontier() + steps_in(MAX_INPUT_LEAD, self.config.rate);
        self.seats.push_input(player, step.min(latest), bytes, INPUT_QUEUE_SECONDS * limits.inputs_per_second as usize)
    }

    pub(super) fn on_ballot(&mut self, now: Duration, ballot: Ballot, connections: &mut Connections) {
        let frontier = self.frontier();
        let oldest = frontier.saturating_sub(CHECKS_KEPT * self.config.vote_interval());
        self.votes.set_refereed(self.is_refereed(connections));
        self.votes.on_ballot(now, ballot, oldest..=frontier, self.seats.count(), connections);
        self.store_verdicts();
    }

    fn store_verdicts(&mut self) {
        let verdicts = self.votes.take_verdicts();
        if let Some(archive) = &mut self.past.archive {
            verdicts.into_iter().for_each(|verdict| archive.push_verdict(verdict));
        }
    }

    /// A connection has closed, for `reason` if the sequencer closed it.
    pub(super) fn on_disconnected(
        &mut self,
        now: Duration,
        id: ConnectionId,
        player: Option<u32>,
        reason: Option<&Reason>,
    ) {
        self.votes.on_disconnected(id);
        self.requests.cancel(id);
        if let Some(player) = player {
            self.seats.on_disconnected(now, player, reason);
        }
    }

    /// The last peer that was admitted has gone.
    pub(super) fn on_deserted(&mut self, now: Duration) {
        if self.outlives_peers() {
            self.seats.stop_holds(now);
        }
    }

    pub(super) fn on_timeout(&mut self, now: Duration, connections: &mut Connections, limits: &Limits) {
        self.seats.expire_held(now, limits.seat_hold);
        self.votes.set_refereed(self.is_refereed(connections));
        self.votes.on_timeout(now, connections);
        self.store_verdicts();
        if self.outlives_peers() && !self.has_seats() {
            self.door.lift_owners_lock();
        }
        self.governance().publish(connections, limits);
        self.absences.update(now, &self.seats, connections, limits);
        self.nicknames.update(&self.seats, connections, limits);
    }

    pub(super) fn advance_requests(&mut self, now: Duration, connections: &mut Connections, limits: &Limits) {
        let is_refereed = self.is_refereed(connections);
        let state = RoomState { setup: &self.setup, past: &self.past, is_refereed };
        self.requests.start_queued(now, &state, connections, limits);
        if let Some(vote) = self.requests.take_ended_vote(now, is_refereed, connections) {
            let winner = vote.result(is_refereed);
            if let Some(archivist) = &mut self.archivist {
                archivist.on_vote(now, winner.clone(), &self.past.window, limits);
            }
            self.requests.on_vote(winner, connections, limits);
        }
        self.requests.advance_fetches(now, connections);
        if let (Some(archivist), Some(archive)) = (&mut self.archivist, &mut self.past.archive) {
            archivist.advance(now, archive, &self.config, connections, limits);
        }
    }

    /// A provider has sent blob `id`, or declined to.
    pub(super) fn on_blob(
        &mut self,
        now: Duration,
        (provider, id): (ConnectionId, u32),
        blob: Option<Vec<u8>>,
        connections: &mut Connections,
        limits: &Limits,
    ) {
        if let (Some(archivist), Some(archive)) = (&mut self.archivist, &mut self.past.archive)
            && archivist.on_answer(provider, id)
        {
            blob.into_iter().for_each(|blob| archivist.on_blob(now, blob, archive, &self.config, limits));
        } else {
            self.requests.on_blob(provider, id, blob, connections);
        }
    }

    /// Moves what it has counted into `totals`.
    pub(super) fn drain_counts(&mut self, totals: &mut RoomStats) {
        totals.snapshots += self.requests.take_snapshot_count();
        totals.divergences += self.votes.take_desync_count();
    }

    /// Closes the first turn of a new sequencer, before any peer is admitted.
    pub(super) fn begin_epoch(&mut self, now: Duration, connections: &mut Connections, limits: &Limits) {
        self.origin_turn = self.head().turn;
        self.origin_time = now;
        self.publish_turn(vec![Change::Epoch], connections, limits);
    }

    /// Closes the next turn with what has arrived, and gives the number of inputs in it.
    pub(super) fn close_turn(&mut self, now: Duration, connections: &mut Connections, limits: &Limits) -> u64 {
        self.seats.update_presence(|occupancy| presence_of(now, occupancy, connections));
        let is_for_store = self.archivist.as_ref().is_some_and(|archivist| archivist.wants_snapshot(now))
            && connections.can_confirm_snapshot(self.is_refereed(connections));
        let opens_vote = self.requests.open_vote(now, self.head().turn, is_for_store);
        self.publish_turn(if opens_vote { vec![Change::Snapshot] } else { Vec::new() }, connections, limits)
    }

    fn publish_turn(&mut self, changes: Vec<Change>, connections: &mut Connections, limits: &Limits) -> u64 {
        let number = self.head().turn;
        let steps = self.config.steps_of(number);
        let bytes: Arc<[u8]> = self.seats.take_turn(steps, changes, limits.message_bytes - TURN_OVERHEAD).into();
        let inputs = self.past.push(number, &bytes);

        let message: Arc<[u8]> = wire::encode(&Down::Turn { number, bytes: &bytes }).into();
        for id in connections.ids_where(Connection::is_admitted) {
            match connections.get_mut(id) {
                Some(connection) if connection.next_turn() == Some(number) && connection.can_send(limits) => {
                    connection.on_turn_sent(number);
                    connections.send_encoded(id, Arc::clone(&message));
                }
                _ => self.send_backlog(id, connections, limits),
            }
        }
        self.past.trim(&self.config, limits);
        inputs
    }

    pub(super) fn send_backlog(&self, id: ConnectionId, connections: &mut Connections, limits: &Limits) {
        self.past.send_backlog(id, connections, limits);
    }

    pub(super) fn check_invariants(&self, connections: &Connections) {
        let head = self.head();
        self.seats.check_invariants(head);
        let mut connected_seats = 0;
        for (player, occupancy) in self.seats.iter() {
            if let Occupancy::Connected(id) = occupancy {
                assert_eq!(connections.get(id).and_then(Connection::player), Some(player), "a seat's connection");
                connected_seats += 1;
            }
        }
        let players = connections.admitted().filter(|(_, connection)| connection.player().is_some());
        assert_eq!(players.count(), connected_seats, "a player is connected with no seat");
        for (_, connection) in connections.admitted() {
            assert!(connection.next_turn() <= Some(head.turn), "a turn was sent before it was closed");
            assert!(connection.has(self.config.needs()), "a peer was admitted that cannot read the turns");
        }
    }
}
