//! A peer's side of the protocol: it hands each message and each frame to the part that it concerns.

use std::time::Duration;

use lockstep_core::{PlayerId, Presence, Step};

use super::chat_box::ChatBox;
use super::checks::Checks;
use super::connection::Connection;
use super::coverage::Coverage;
use super::desyncs::Desyncs;
use super::events::Events;
use super::lobby_view::LobbyView;
use super::membership::{Continuity, Membership};
use super::nicknames::{NicknameTooLong, Nicknames};
use super::parts::Parts;
use super::phase::Phase;
use super::provider::{Provider, Sources};
use super::readout::Readout;
use super::recovery::Recovery;
use super::replica::Replica;
use super::requester::ChosenSnapshot;
use super::settings::PeerSettings;
use super::status::{InputError, RecordError, SessionEvent, Status};
use super::stepper::{Frame, Stepper};
use super::suspended::{SuspendedRoom, SuspendedSession};
use super::voting;
use crate::abilities::Abilities;
use crate::time::SteadyClock;
use crate::timeouts::MAX_CLOCK_GAP;
use crate::wire::{
    self, Build, Digest, Down, Hello, LobbyRequest, LobbyState, ProviderRequest, RoomConfig, Up, Welcome,
};
use crate::{ChatMessage, DatagramOffer, Link, LobbyError, Reason, Role, TicketFault};

pub(super) struct Client {
    settings: PeerSettings,
    credentials: Credentials,
    clock: SteadyClock,
    last_frame_at: Duration,
    is_hidden: bool,
    is_stepping: bool,
    /// Read off the phase and the connection after every change, so that it can be lent.
    status: Status,

    connection: Connection,
    room: Membership,
    recovery: Recovery,
    stepper: Stepper,
    checks: Checks,
    desyncs: Desyncs,
    provider: Provider,
    lobby: LobbyView,
    chat: ChatBox,
    nicknames: Nicknames,
    events: Events,
}

/// What a peer is, whatever room it is in.
pub(super) struct Credentials {
    pub(super) build: Build,
    /// What the turns of any room for its game need.
    pub(super) game_needs: Abilities,
    pub(super) token: Digest,
}

/// Where a resumed game stands.
pub(super) struct Progress {
    pub(super) step: Step,
    pub(super) checks: Checks,
    pub(super) coverage: Coverage,
}

impl Client {
    /// `progress` is for a game that is in a room already.
    pub(super) fn new(
        settings: PeerSettings,
        credentials: Credentials,
        room: Membership,
        progress: Option<Progress>,
    ) -> Self {
        let (step, recovery, checks) = match progress {
            Some(Progress { step, coverage, checks }) => (step, Recovery::resumed(coverage), checks),
            None => (0, Recovery::new(), Checks::default()),
        };
        Self {
            credentials,
            clock: SteadyClock::new(MAX_CLOCK_GAP),
            last_frame_at: Duration::ZERO,
            is_hidden: false,
            is_stepping: true,
            status: Status::Connecting,
            connection: Connection::default(),
            recovery,
            stepper: Stepper::new(room.config(), &settings, step),
            checks,
            desyncs: Desyncs::default(),
            provider: Provider::default(),
            lobby: LobbyView::new(settings.listing.clone()),
            chat: ChatBox::default(),
            nicknames: Nicknames::default(),
            events: Events::default(),
            room,
            settings,
        }
    }

    fn split<'a>(&'a mut self, replica: &'a mut dyn Replica) -> (&'a mut Recovery, Parts<'a>) {
        let Self { clock, settings, connection, room, recovery, stepper, checks, desyncs, events, .. } = self;
        let (now, is_refereed) = (clock.now(), self.lobby.is_refereed());
        (recovery, Parts { now, is_refereed, settings, connection, room, stepper, checks, desyncs, events, replica })
    }

    // The connection.

    pub(super) fn handle_connected(&mut self, now: Duration, step: Step) {
        if self.is_closed() {
            return;
        }
        self.handle_disconnected(now);
        let hello = Hello {
            build: self.credentials.build.clone(),
            wants_seat: self.settings.role == Role::Player,
            payload: self.settings.payload.clone(),
            password: self.settings.password.clone(),
            token: self.credentials.token,
            position: self.room.position(self.recovery.has_world(step, &self.room)),
        };
        self.connection.open(self.clock.now(), &hello);
    }

    pub(super) fn handle_disconnected(&mut self, now: Duration) {
        self.clock.read(now);
        if self.connection.is_welcomed() {
            self.events.push(SessionEvent::Disconnected(None));
        }
        self.connection.on_closed();
        self.drop_work_of_connection();
        self.refresh_status();
    }

    fn drop_work_of_connection(&mut self) {
        self.recovery.on_disconnected();
        self.provider.on_disconnected();
        self.lobby.set_awaiting_authority(false);
    }

    fn reconnect(&mut self, reason: Reason) {
        tracing::debug!(reason = reason.label(), "the connection is given up");
        self.events.push(SessionEvent::Disconnected(Some(reason)));
        self.connection.abandon();
        self.drop_work_of_connection();
    }

    /// Stops for good, after the inputs that can be sent. Unless it is suspending, it gives up its seat.
    pub(super) fn close(&mut self, reason: Reason) {
        if self.is_closed() {
            return;
        }
        if matches!(reason, Reason::Left | Reason::Suspended) {
            self.room.send_inputs(self.clock.now(), &mut self.connection);
        }
        if reason != Reason::Suspended {
            self.connection.send(&Up::Leave);
        }
        self.connection.finish();
        self.recovery.close(reason.clone());
        self.events.push(SessionEvent::Closed(reason));
        self.refresh_status();
    }

    pub(super) fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.connection.poll_transmit(self.clock.now())
    }

    pub(super) fn poll_datagram_offer(&mut self) -> Option<DatagramOffer> {
        self.connection.poll_datagram_offer(self.clock.now())
    }

    pub(super) fn poll_datagram(&mut self, max_bytes: usize) -> Option<Vec<u8>> {
        self.connection.poll_datagram(self.clock.now(), max_bytes)
    }

    pub(super) fn link(&self) -> Link {
        if self.is_closed() {
            Link::Finished
        } else if self.connection.is_stale() {
            Link::Stale
        } else {
            Link::Wanted
        }
    }

    // Messages.

    pub(super) fn handle_message(&mut self, now: Duration, message: &[u8], replica: &mut dyn Replica) {
        let now = self.clock.read(now);
        match self.connection.on_stream(now, message) {
            Ok(true) => self.take_message(now, message, replica),
            Ok(false) => {}
            Err(reason) => self.close(reason),
        }
        self.take_held_messages(now, replica);
    }

    pub(super) fn handle_datagram(&mut self, now: Duration, datagram: &[u8], replica: &mut dyn Replica) {
        let now = self.clock.read(now);
        if let Err(reason) = self.connection.on_datagram(now, datagram) {
            self.close(reason);
        }
        self.take_held_messages(now, replica);
    }

    /// Takes those that came by datagram, and are next in order.
    fn take_held_messages(&mut self, now: Duration, replica: &mut dyn Replica) {
        while let Some(message) = self.connection.poll_message() {
            self.take_message(now, &message, replica);
        }
    }

    fn take_message(&mut self, now: Duration, message: &[u8], replica: &mut dyn Replica) {
        self.connection.on_message(now, message.len());
        if let Err(reason) = wire::decode(message).and_then(|message| self.dispatch(now, message, replica)) {
            self.close(reason);
        }
        self.refresh_status();
    }

    fn dispatch(&mut self, now: Duration, message: Down, replica: &mut dyn Replica) -> Result<(), Reason> {
        match message {
            Down::Farewell(farewell) => {
                let reason = Reason::from_wire(&farewell)?;
                if reason.is_final() {
                    self.connection.on_closed();
                    return Err(reason);
                }
                self.reconnect(reason);
            }
            Down::Pong { stamp } => {
                if let Some(abilities) = self.connection.on_pong(now, stamp) {
                    self.handle_abilities(abilities)?;
                }
            }
            Down::Provide { id, limit, request } => self.handle_provide(id, limit as usize, &request, replica),
            Down::Blob(part) => {
                if let Some((id, blob)) = self.connection.on_blob_part(now, part)? {
                    let (recovery, mut parts) = self.split(replica);
                    recovery.on_answer(id, Some(&blob), &mut parts)?;
                }
            }
            Down::AwaitingAuthority => self.lobby.set_awaiting_authority(true),
            Down::Welcome(welcome) if !self.connection.is_welcomed() => self.handle_welcome(*welcome, replica)?,
            Down::Welcome(_) => return Err(Reason::Malformed),
            _ if !self.connection.is_welcomed() => return Err(Reason::Malformed),
            Down::Turn { number, bytes } => self.handle_turn(number, bytes)?,
            Down::Verdict { .. } if !self.recovery.phase().is_stepping() => {}
            Down::Verdict { hashes, generation, votes } => {
                voting::on_verdict(hashes.into(), generation, votes, &mut self.split(replica).1);
            }
            Down::Desync { player, step } => voting::on_desync(PlayerId::new(player), step, &mut self.split(replica).1),
            Down::SnapshotChosen { id, turn, digest, votes } => {
                self.recovery.on_snapshot_chosen(id, ChosenSnapshot { turn, digest, votes });
            }
            Down::Unavailable { id } => {
                let (recovery, mut parts) = self.split(replica);
                recovery.on_answer(id, None, &mut parts)?;
            }
            Down::Absences(absences) => self.room.on_absences(now, absences, &mut self.events),
            Down::Nickname { player, text } => self.nicknames.on_nickname(player, text, self.room.log().head())?,
            Down::DatagramOffer(offer) => self.connection.on_datagram_offer(offer)?,
            Down::Lobby(state) => self.handle_lobby(state)?,
            Down::Chat { from, nickname, text } => self.chat.on_message(from, nickname, text),
        }
        Ok(())
    }

    fn handle_abilities(&mut self, abilities: Abilities) -> Result<(), Reason> {
        if !abilities.contains(self.room.config().needs()) {
            return Err(Reason::needs_newer("relay"));
        }
        if !abilities.contains(Abilities::PRESENCE) {
            // This sequencer will never say that anyone is back.
            self.room.on_absences(self.clock.now(), Vec::new(), &mut self.events);
        } else if self.is_hidden {
            self.connection.send(&Up::Hidden(true));
        }
        Ok(())
    }

    fn handle_welcome(&mut self, welcome: Welcome, replica: &mut dyn Replica) -> Result<(), Reason> {
        welcome.validate()?;
        welcome.config.build.admits(&self.credentials.build)?;
        self.require_abilities_for(&welcome.config)?;
        self.connection.on_welcome();
        self.lobby.on_welcome();
        if self.room.was_welcomed() {
            self.events.push(SessionEvent::Resumed);
        }
        self.keep_game_if_at_risk(self.room.continuity(&welcome), replica);
        let arrival = self.room.on_welcome(welcome, &mut self.events);
        self.stepper.on_welcome(&arrival.notices);
        let is_same_room = arrival.former_config.is_none();
        self.nicknames.on_welcome(if is_same_room { self.room.log().head().next_player } else { 0 });
        let (recovery, mut parts) = self.split(replica);
        recovery.on_welcome(arrival, &mut parts)
    }

    fn require_abilities_for(&self, config: &RoomConfig) -> Result<(), Reason> {
        if !Abilities::ALL.contains(config.needs()) {
            return Err(Reason::needs_newer("peer"));
        }
        // An authority's room has subjects in its turns whether the rules hear of them or not.
        let game_needs = self.credentials.game_needs;
        if !config.needs().contains(game_needs)
            || !game_needs.contains(config.needs().intersection(Abilities::PRESENCE))
        {
            let cause = "the room's game and this one differ in whether their rules hear of presence or of subjects";
            return Err(Reason::Incompatible(cause.into()));
        }
        Ok(())
    }

    /// Sets the game aside before a welcome changes it, unless the room is known to go on from it.
    fn keep_game_if_at_risk(&mut self, continuity: Continuity, replica: &mut dyn Replica) {
        let is_replaying = matches!(self.recovery.coverage(), Coverage::Replaying { .. });
        let has_played = replica.step() > 0 || is_replaying || self.room.inputs().has_sent_any();
        match continuity {
            Continuity::Continues => {}
            Continuity::Unknown if has_played => replica.hold(self.to_suspended(replica.step())),
            Continuity::Unknown => {}
            Continuity::Displaced => {
                if let Some(steps) = replica.release_held(true) {
                    self.events.push(SessionEvent::Displaced { steps });
                }
                if has_played {
                    tracing::debug!(steps = replica.step(), "the game is displaced");
                    replica.keep_displaced(self.to_suspended(replica.step()));
                    self.events.push(SessionEvent::Displaced { steps: replica.step() });
                }
            }
        }
    }

    fn handle_turn(&mut self, number: u64, bytes: &[u8]) -> Result<(), Reason> {
        let calls_vote = self.room.on_turn(number, bytes)?;
        // A player who will not reach that turn abstains at once, so that the vote need not wait for it.
        if calls_vote && self.room.player().is_some() && !self.takes_steps() {
            self.connection.send(&Up::SnapshotVote { turn: number, digest: None });
        }
        Ok(())
    }

    fn handle_provide(&mut self, id: u32, limit: usize, request: &ProviderRequest, replica: &dyn Replica) {
        let Self { room, recovery, checks, settings, .. } = self;
        let (new_game_needs, is_authority) = (settings.needs(self.credentials.game_needs), settings.is_authority);
        let sources = Sources { new_game_needs, room, recovery, checks, replica, is_authority };
        self.provider.on_request(id, limit, request, &sources, &mut self.connection);
    }

    fn handle_lobby(&mut self, state: LobbyState) -> Result<(), Reason> {
        match (self.settings.is_authority, state.is_authority) {
            (true, false) => {
                let cause = "an authority needs a relay that checks tickets, and a ticket with the role `authority`";
                return Err(Reason::Denied(cause.into()));
            }
            (false, true) => return Err(TicketFault::Role.into()),
            _ => self.lobby.on_state(state, &mut self.connection),
        }
        Ok(())
    }

    // Frames.

    /// Does all of a frame but predicting, and gives its length.
    pub(super) fn handle_frame(&mut self, now: Duration, replica: &mut dyn Replica) -> Duration {
        let now = self.clock.read(now);
        let elapsed = now - self.last_frame_at;
        self.last_frame_at = now;
        if self.connection.is_silent(now, self.recovery.awaits_blob()) {
            self.reconnect(Reason::Silent);
        }
        self.connection.ping_if_due(now);
        self.room.send_inputs(now, &mut self.connection);
        self.send_nickname(now);
        self.provider.on_frame(now, elapsed, &mut self.connection);
        if let Err(reason) = self.run(elapsed, replica) {
            self.close(reason);
        }
        self.refresh_status();
        elapsed
    }

    fn send_nickname(&mut self, now: Duration) {
        if self.connection.is_welcomed()
            && self.connection.has(Abilities::NICKNAMES)
            && let Some(text) = self.nicknames.poll_send(now)
        {
            self.connection.send(&Up::Nickname(text));
        }
    }

    /// Whether it has a world to step, and its host wants it stepped.
    fn takes_steps(&self) -> bool {
        self.is_stepping && self.recovery.phase().is_stepping()
    }

    fn run(&mut self, elapsed: Duration, replica: &mut dyn Replica) -> Result<(), Reason> {
        let is_stepping = self.is_stepping;
        let (recovery, mut parts) = self.split(replica);
        let advanced = recovery.advance(&mut parts);
        if !is_stepping {
            recovery.on_not_stepped(&parts);
        }
        if advanced.is_err() || !self.takes_steps() {
            self.stepper.set_predicted(None);
            return advanced;
        }
        let is_catching_up = matches!(self.recovery.phase(), Phase::CatchingUp(_));
        let frame = Frame { elapsed, step: replica.step(), is_catching_up, round_trip: self.connection.round_trip(85) };
        let target = self.stepper.plan(&frame, &self.room, &self.settings);
        for step in frame.step + 1..=target {
            if let Some(turn) = self.stepper.load_turn(&self.room, replica)
                && self.votes_on_snapshots()
            {
                self.provider.vote_on_snapshot(self.clock.now(), turn, &self.room, replica, &mut self.connection);
            }
            self.stepper.take_step(step == target && !self.settings.is_authority, &self.room, replica);
            if step.is_multiple_of(self.room.config().vote_interval()) {
                let (recovery, mut parts) = self.split(replica);
                voting::vote_on_check(recovery.phase(), &mut parts);
            }
        }
        self.room.on_stepped(self.clock.now(), replica.step());
        if let Some((_, cause)) =
            replica.turned_away().into_iter().find(|(other, _)| Some(*other) == self.room.player())
        {
            return Err(Reason::Denied(cause.to_owned()));
        }
        if matches!(self.recovery.phase(), Phase::Live) {
            self.lobby.report_rules(self.clock.now(), replica, &mut self.connection);
        }
        let (recovery, mut parts) = self.split(replica);
        recovery.on_stepped(&mut parts)
    }

    fn votes_on_snapshots(&self) -> bool {
        self.room.player().is_some() || self.settings.is_authority
    }

    // What the host does and reads.

    pub(super) fn input(&mut self, bytes: Vec<u8>) -> Result<(), InputError> {
        if let Phase::Closed(reason) = self.recovery.phase() {
            return Err(InputError::Closed(reason.clone()));
        }
        if self.settings.role == Role::Spectator {
            return Err(InputError::Spectator);
        }
        let asked_step = self.stepper.predicted().map_or(0, |step| step + self.stepper.input_delay(&self.settings));
        self.room.push_input(self.clock.now(), bytes, asked_step)?;
        self.room.send_inputs(self.clock.now(), &mut self.connection);
        Ok(())
    }

    pub(super) fn set_hidden(&mut self, is_hidden: bool) {
        if is_hidden != self.is_hidden && self.connection.has(Abilities::PRESENCE) {
            self.connection.send(&Up::Hidden(is_hidden));
        }
        self.is_hidden = is_hidden;
    }

    pub(super) fn set_stepping(&mut self, is_stepping: bool) {
        self.is_stepping = is_stepping;
    }

    pub(super) fn set_nickname(&mut self, text: &str) -> Result<(), NicknameTooLong> {
        self.nicknames.set_own(text)
    }

    pub(super) fn nickname(&self, player: PlayerId) -> Option<&str> {
        if self.room.player() == Some(player) { self.nicknames.own() } else { self.nicknames.of(player.get()) }
    }

    pub(super) fn send_chat(&mut self, text: &str) -> Result<(), LobbyError> {
        self.chat.send(self.clock.now(), text, &mut self.connection)
    }

    pub(super) fn poll_chat(&mut self) -> Option<ChatMessage> {
        self.chat.poll()
    }

    pub(super) fn lobby(&self) -> &LobbyView {
        &self.lobby
    }

    /// The lobby, and the connection that its requests go by.
    pub(super) fn lobby_mut(&mut self) -> (&mut LobbyView, &mut Connection) {
        (&mut self.lobby, &mut self.connection)
    }

    /// Whether its world is that of a room which an authority created.
    pub(super) fn has_vouched_world(&self) -> bool {
        self.lobby.is_vouched() && self.recovery.phase().is_stepping()
    }

    pub(super) fn could_create_vouched_room(&self, step: Step) -> bool {
        self.lobby.is_vouched() && self.recovery.has_world(step, &self.room)
    }

    pub(super) fn report_match_over(&mut self, is_finished: bool) {
        if self.connection.is_welcomed() {
            self.connection.send(&Up::Lobby(LobbyRequest::MatchOver { is_finished }));
        }
    }

    pub(super) fn presence(&self, player: PlayerId) -> Presence {
        if self.room.player() == Some(player) && self.is_hidden {
            return Presence::Hidden;
        }
        self.room.roster().presence(player.get())
    }

    /// All that a game at `step` needs, beside its record and its state, to go on in this room.
    pub(super) fn to_suspended(&self, step: Step) -> SuspendedSession {
        let has_setup = self.room.is_in_room() && !matches!(self.recovery.phase(), Phase::AwaitingSetup { .. });
        let room = has_setup.then(|| {
            let mut log = self.room.log().clone();
            // The turns beyond a gap are of no use to a world before it, and nobody may be left to fill it.
            if step > 0 && self.recovery.coverage().trusts_world() && !self.recovery.can_step_on(step, &self.room) {
                log.end_at_gap();
            }
            let (config, coverage) = (self.room.config().clone(), self.recovery.coverage().clone());
            SuspendedRoom { config, log, coverage, confirmed: self.checks.confirmed() }
        });
        let (token, player, inputs) = (self.credentials.token, self.room.player(), self.room.inputs().to_stored());
        SuspendedSession { token, player, inputs, room }
    }

    pub(super) fn readout(&self) -> Readout<'_> {
        let Self { clock, connection, room, recovery, stepper, checks, desyncs, lobby, .. } = self;
        Readout { now: clock.now(), connection, room, recovery, stepper, checks, desyncs, lobby }
    }

    fn refresh_status(&mut self) {
        self.status = self.readout().status();
    }

    pub(super) fn status(&self) -> &Status {
        &self.status
    }

    pub(super) fn is_closed(&self) -> bool {
        matches!(self.recovery.phase(), Phase::Closed(_))
    }

    pub(super) fn record_state(&self) -> Result<(), RecordError> {
        self.recovery.record_state(&self.room)
    }

    pub(super) fn poll_event(&mut self) -> Option<SessionEvent> {
        self.events.pop()
    }

    pub(super) fn room(&self) -> &Membership {
        &self.room
    }

    pub(super) fn checks(&self) -> &Checks {
        &self.checks
    }

    pub(super) fn desyncs(&self) -> &Desyncs {
        &self.desyncs
    }

    pub(super) fn stepper(&self) -> &Stepper {
        &self.stepper
    }

    pub(super) fn set_predicted(&mut self, step: Option<Step>) {
        self.stepper.set_predicted(step);
    }

    pub(super) fn settings(&self) -> &PeerSettings {
        &self.settings
    }

    pub(super) fn settings_mut(&mut self) -> &mut PeerSettings {
        &mut self.settings
    }

    pub(super) fn check_invariants(&self, step: Step) {
        self.room.check_invariants();
        self.checks.check_invariants();
        self.recovery.check_invariants(step, &self.room);
        assert!(!self.connection.is_welcomed() || self.room.was_welcomed(), "welcomed into no room");
        assert!(!self.is_closed() || !self.connection.is_open(), "a closed peer is still connected");
        assert!(
            self.checks.iter().all(|check| check.step <= step),
            "a check is of a step that the world has not reached"
        );
    }
}
