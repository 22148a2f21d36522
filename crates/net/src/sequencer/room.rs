//! A room that is open: it admits peers, closes turns on time, and sends them.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use lockstep_core::Step;

use super::absences::{Absences, presence_of};
use super::admission::RoomSettings;
use super::checksum_votes::{Ballot, ChecksumVotes};
use super::claimant::{Claimant, token_of};
use super::connection::Connection;
use super::connections::Connections;
use super::door::Door;
use super::lobby::{Chat, Governance};
use super::nicknames::Nicknames;
use super::output::{ConnectionId, RoomStats};
use super::requests::{Requests, RoomState};
use super::seats::{Occupancy, Seats};
use crate::chain::{Chain, Change, Window};
use crate::time::{steps_in, time_for};
use crate::timeouts::{MAX_INPUT_LEAD, OVERLAP, YOUNG_GAME};
use crate::wire::{self, CHECKS_KEPT, Down, Hello, PeerLimits, Position, RoomConfig, SeatGrant, Welcome};
use crate::{Caller, Limits, Member, Reason, TicketFault};

/// What a turn's message needs beside its entries.
const TURN_OVERHEAD: usize = 64;
/// The seconds of a player's inputs that may wait for turns.
const INPUT_QUEUE_SECONDS: usize = 3;

pub(super) struct Room {
    config: RoomConfig,
    /// Compressed.
    setup: Arc<[u8]>,
    window: Window,
    seats: Seats,
    door: Door,
    chat: Chat,
    standing: Standing,
    absences: Absences,
    nicknames: Nicknames,
    votes: ChecksumVotes,
    requests: Requests,
    /// The first turn that this sequencer closed.
    opening_turn: u64,
    opened_at: Duration,
    /// Turns are timed from this one and when it was due, so that no error adds up.
    origin_turn: u64,
    origin_time: Duration,
}

/// Whether a room's game can have a result.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// A player created it, and may have made up its seed, its setup and its past.
    Unvouched,
    /// An authority created it.
    Vouched,
    /// An authority has handed its result over.
    Settled,
}

impl Room {
    pub(super) fn new(
        now: Duration,
        config: RoomConfig,
        setup: Arc<[u8]>,
        window: Window,
        creator: &Caller,
        settings: &RoomSettings,
    ) -> Self {
        Self {
            seats: Seats::new(now, window.head(), config.needs()),
            door: Door::new(settings.listing().cloned()),
            chat: Chat::default(),
            standing: if creator.is_authority() { Standing::Vouched } else { Standing::Unvouched },
            absences: Absences::default(),
            nicknames: Nicknames::default(),
            votes: ChecksumVotes::default(),
            requests: Requests::default(),
            opening_turn: window.head().turn,
            opened_at: now,
            origin_turn: window.head().turn,
            origin_time: now,
            config,
            setup,
            window,
        }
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
        self.config.step_of(self.window.head().turn)
    }

    pub(super) fn next_turn_at(&self) -> Duration {
        let steps = self.config.step_of(self.window.head().turn - self.origin_turn);
        self.origin_time + time_for(steps, self.config.rate.get())
    }

    /// Turns close while anyone plays or watches. An authority alone needs only to see the last player leave.
    pub(super) fn is_paused(&self, connections: &Connections) -> bool {
        connections.audience() == 0 && !(connections.has_authority() && self.seats.is_any_leaving())
    }

    pub(super) fn has_seats(&self) -> bool {
        self.seats.count() > 0
    }

    pub(super) fn history_bytes(&self) -> usize {
        self.window.turns().bytes()
    }

    /// Whether the next turn that `connection` needs has been forgotten.
    pub(super) fn has_left_behind(&self, connection: &Connection) -> bool {
        connection.next_turn().is_some_and(|turn| turn < self.window.base().turn)
    }

    /// Whether nobody in it has its world, and nobody who might have it can come back.
    pub(super) fn is_abandoned(&self, connections: &Connections) -> bool {
        self.seats.held() == 0 && connections.admitted().all(|(_, connection)| connection.is_stranded())
    }

    /// Whether it should be created again by the authority that is in it: a player has created it, and its
    /// game is over or a newcomer's ticket will not have that.
    pub(super) fn is_due_to_authority(&self, connections: &Connections) -> bool {
        let is_deserted = !self.has_seats() && connections.audience() == 0;
        !self.is_vouched() && connections.has_authority() && (is_deserted || connections.is_authority_demanded())
    }

    /// Whether it should be created again by an authority that has just said `hello`, though a player created it.
    pub(super) fn yields_to_authority(&self, now: Duration, hello: &Hello, connections: &Connections) -> bool {
        // If the players have gone on without it for long, they are not taken back to where it was.
        let is_its_own = |game: Position| game.room != self.config.room || now - self.opened_at < YOUNG_GAME;
        let brings_game = hello.position.is_some_and(|game| game.has_world && is_its_own(game));
        !self.is_vouched() && (brings_game || connections.is_authority_demanded())
    }

    /// Whether it should be created again from what `hello` brings: a longer game, or much more of this one.
    pub(super) fn yields_to(&self, hello: &Hello, caller: &Caller, settings: &RoomSettings) -> bool {
        let Some(other) = hello.position.filter(|other| other.has_world) else { return false };
        let (head, young) = (self.window.head().turn, self.turns_in(YOUNG_GAME));
        let is_closed_to_players = self.is_vouched() || self.door.is_guarded();
        let has_standing = !caller.needs_authority && caller.expired_for.is_none() && !is_closed_to_players;
        if !has_standing && !caller.is_authority() {
            return false;
        }
        // Age is counted in play, so that no number of restarts can make a new game an old one.
        let yields = if other.room == self.config.room {
            head - self.opening_turn < young && other.turn > head + self.turns_in(OVERLAP)
        } else {
            (head < young || settings.trusts_peers()) && other.turn > head
        };
        yields && self.config.build.admits(&hello.build).is_ok()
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

        let (base, head) = (self.base_for(hello.position), self.window.head());
        tracing::debug!(connection = id.0, player, from_turn = base.turn, "admitted");
        if let Some(connection) = connections.get_mut(id) {
            connection.on_admitted(player, base.turn);
        }
        let welcome = Welcome {
            config: self.config.clone(),
            limits: PeerLimits::new(limits, self.turns_in(limits.history)),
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
        self.origin_turn = self.window.head().turn;
    }

    fn turns_in(&self, time: Duration) -> u64 {
        steps_in(time, self.config.rate).div_ceil(self.config.turn_steps())
    }

    /// Where the turns for a peer at `position` should start.
    fn base_for(&self, position: Option<Position>) -> Chain {
        let (window, head) = (&self.window, self.window.head());
        if let Some(position) = position.filter(|position| position.room == self.config.room) {
            if let Some(chain) = window.chain_at(position.turn).filter(|chain| chain.hash == position.hash) {
                return chain;
            }
            // Chains fork only where a new sequencer took over.
            let fork = window.start_of(position.epoch.saturating_add(1).min(head.epoch));
            if let Some(chain) = fork.filter(|fork| *fork <= position.turn).and_then(|fork| window.chain_at(fork)) {
                return chain;
            }
        }
        let overlap = window.chain_at(head.turn.saturating_sub(self.turns_in(OVERLAP)));
        overlap.unwrap_or_else(|| window.base().clone())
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

    pub(super) fn on_timeout(&mut self, now: Duration, connections: &mut Connections, limits: &Limits) {
        self.seats.expire_held(now, limits.seat_hold);
        self.votes.set_refereed(self.is_refereed(connections));
        self.votes.on_timeout(now, connections);
        self.governance().publish(connections, limits);
        self.absences.update(now, &self.seats, connections, limits);
        self.nicknames.update(&self.seats, connections, limits);
    }

    pub(super) fn advance_requests(&mut self, now: Duration, connections: &mut Connections, limits: &Limits) {
        let state = RoomState { setup: &self.setup, window: &self.window, is_refereed: self.is_refereed(connections) };
        self.requests.advance(now, &state, connections, limits);
    }

    /// Moves what it has counted into `totals`.
    pub(super) fn drain_counts(&mut self, totals: &mut RoomStats) {
        totals.snapshots += self.requests.take_snapshot_count();
        totals.divergences += self.votes.take_desync_count();
    }

    /// Closes the first turn of a new sequencer, before any peer is admitted.
    pub(super) fn begin_epoch(&mut self, connections: &mut Connections, limits: &Limits) {
        self.publish_turn(vec![Change::Epoch], connections, limits);
    }

    /// Closes the next turn with what has arrived, and gives the number of inputs in it.
    pub(super) fn close_turn(&mut self, now: Duration, connections: &mut Connections, limits: &Limits) -> u64 {
        self.seats.update_presence(|occupancy| presence_of(now, occupancy, connections));
        let opens_vote = self.requests.open_vote(now, self.window.head().turn);
        self.publish_turn(if opens_vote { vec![Change::Snapshot] } else { Vec::new() }, connections, limits)
    }

    fn publish_turn(&mut self, changes: Vec<Change>, connections: &mut Connections, limits: &Limits) -> u64 {
        let number = self.window.head().turn;
        let steps = self.config.steps_of(number);
        let bytes: Arc<[u8]> = self.seats.take_turn(steps, changes, limits.message_bytes - TURN_OVERHEAD).into();
        let turn = self.window.push(number, &bytes).expect("the seats make only turns that fit the chain");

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
        self.window.trim(self.turns_in(limits.history), limits.history_bytes);
        turn.inputs.len() as u64
    }

    /// Sends a connection that is behind as many turns as its queue has room for.
    pub(super) fn send_backlog(&self, id: ConnectionId, connections: &mut Connections, limits: &Limits) {
        let kept = self.window.base().turn..self.window.head().turn;
        while let Some(connection) = connections.get_mut(id).filter(|connection| connection.can_send(limits))
            && let Some(next) = connection.next_turn().filter(|next| kept.contains(next))
        {
            // The last empty turn stands for all that come before it.
            let (number, bytes) = self.window.turns().range(next..kept.end).next().unwrap_or((kept.end - 1, &[]));
            connection.on_turn_sent(number);
            connections.send(id, &Down::Turn { number, bytes });
        }
    }

    pub(super) fn check_invariants(&self, connections: &Connections) {
        let head = self.window.head();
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
