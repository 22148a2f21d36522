//! The peer. [`Client`] is its state machine, which knows nothing of the game's types, and
//! [`LocalGame`] is the rest. `docs/architecture.md` has the diagram.

mod chat_box;
mod checks;
mod client;
mod compressor;
mod connection;
mod coverage;
mod desyncs;
mod diagnosis;
mod ending;
mod entries;
mod events;
mod export;
mod game;
mod import;
mod input_delay;
mod inputs;
mod lag;
mod lobby_view;
mod log;
mod membership;
mod nicknames;
mod offers;
mod pacing;
mod parts;
mod phase;
mod predictor;
mod provider;
mod readout;
mod recovery;
mod replica;
mod requester;
mod roster;
mod settings;
mod snapshots;
mod start;
mod status;
mod stepper;
mod suspended;
mod suspended_file;
mod voting;

use std::collections::BTreeMap;
use std::time::Duration;

use client::Client;
use ending::Ending;
pub use export::{ExportError, ExportedGame};
use game::LocalGame;
use lockstep_core::{
    Bot, Check, Config, Correction, Entry, Forecast, Game, Notice, PlayerId, Prediction, Presence, Record, Refusal,
    ResumeError, Simulation, Step, Trace, View, encode_data,
};
use lockstep_physics_api::{BodyState, Command, PhysicsBackend, PhysicsError};
pub use nicknames::{MAX_NICKNAME_BYTES, NicknameTooLong};
use predictor::Goal;
pub use settings::{JoinBy, PeerSettings};
pub use status::{InputError, PeerStats, RecordError, SessionEvent, Status, Wait};
pub use suspended::Suspended;
pub use suspended_file::{MAX_SUSPENDED_BYTES, SuspendedError};

use crate::{ChatMessage, DatagramOffer, Divergence, Endpoint, Link, Listing, Lobby, LobbyError, Member, Reason};

/// One player's or spectator's share of a game: a world that is the same, to the bit, on every peer.
///
/// It does no I/O. A transport drives it as an [`Endpoint`], and the game calls
/// [`frame_at`](Self::frame_at), gives it [`input`](Self::input)s and draws its
/// [`drawn_bodies`](Self::drawn_bodies). It joins late, reconnects and resyncs by itself.
pub struct Peer<G: Game, B> {
    client: Client,
    game: LocalGame<G, B>,
    /// The step at which a bot was last consulted.
    consulted: Option<Step>,
    bot_inputs_refused: u64,
}

impl<G: Game, B: PhysicsBackend> Peer<G, B> {
    /// A peer that is not connected yet. If it is the first in its room, the game starts from
    /// `config`, and otherwise from the room's.
    ///
    /// `secret` must be random, as whoever knows it can take this peer's seat. A new peer with an
    /// old one's secret does just that, which is how a game can survive its own restart.
    pub fn new(config: &Config<G>, settings: PeerSettings, secret: [u8; 32]) -> Result<Self, Refusal> {
        start::new_game(config, settings, &secret).map(Self::from_parts)
    }

    /// A peer that goes on with a suspended game. It takes its seat again if the room has that game,
    /// and creates the room from it if the room is empty. If the room is in use for another game, this
    /// one is [displaced](SessionEvent::Displaced).
    ///
    /// `secret` is as in [`new`](Self::new), for a game that has none of its own. A bare record with no
    /// saved state is replayed first, in this call.
    ///
    /// # Errors
    ///
    /// It refuses a game of another build, one that fails its own checks, and a record that cannot be
    /// put into turns.
    pub fn resume(suspended: Suspended<G>, settings: PeerSettings, secret: [u8; 32]) -> Result<Self, ResumeError> {
        start::resume(suspended, settings, &secret).map(Self::from_parts)
    }

    fn from_parts((client, game): (Client, LocalGame<G, B>)) -> Self {
        Self { client, game, consulted: None, bot_inputs_refused: 0 }
    }

    /// Takes the steps that are due at `now`, a second's at most, and says what happened in the
    /// confirmed world. Call it at least every two seconds, drawn or not. After that the player is
    /// away, and after ten the room drops the connection.
    ///
    /// `now` is the time since any fixed moment, not the frame's length. Steps from before it joined
    /// give no notices, and none is delivered twice when it resyncs.
    pub fn frame_at(&mut self, now: Duration) -> &[Notice<G>] {
        self.game.begin_frame();
        let elapsed = self.client.handle_frame(now, &mut self.game);
        let (room, settings) = (self.client.room(), self.client.settings());
        let goal = self.client.stepper().predicted().map(|step| Goal { step, elapsed, room, settings });
        let predicted = self.game.end_frame(goal);
        self.client.set_predicted(predicted);
        self.game.notices()
    }

    /// What the last [`frame_at`](Self::frame_at) gave.
    pub fn notices(&self) -> &[Notice<G>] {
        self.game.notices()
    }

    /// What the last [`frame_at`](Self::frame_at) predicted, confirmed and withdrew. With prediction off,
    /// these are its notices, all confirmed, so a game can use this either way.
    pub fn forecasts(&self) -> &[Forecast<G>] {
        self.game.predictor().forecasts()
    }

    /// The bodies that a rollback in the last [`frame_at`](Self::frame_at) put somewhere else.
    pub fn corrections(&self) -> &[Correction] {
        self.prediction().map_or(&[], Prediction::corrections)
    }

    /// Turns prediction on or off, from the next frame.
    pub fn set_prediction(&mut self, prediction: bool) {
        self.client.settings_mut().prediction = prediction;
    }

    /// Changes [`PeerSettings::input_delay`]. The predicted world eases to its new lead.
    pub fn set_input_delay(&mut self, steps: u32) {
        self.client.settings_mut().input_delay = steps;
    }

    /// Says whether the player can see the game, for the others to know.
    pub fn set_hidden(&mut self, is_hidden: bool) {
        self.client.set_hidden(is_hidden);
    }

    /// Turns stepping off or on. While it is off, frames cost next to nothing, and are still needed:
    /// the peer keeps its seat and the room's turns, and hands those to a newcomer. It casts no
    /// votes, and it is [lagging](Status::Lagging) until it has caught up again.
    #[doc(alias = "pause", alias = "background")]
    pub fn set_stepping(&mut self, is_stepping: bool) {
        self.client.set_stepping(is_stepping);
    }

    /// Sets a name for the others to show. Unlike the join's payload it can change, and neither the
    /// rules, the record nor a relay's admission hook see it.
    ///
    /// # Errors
    ///
    /// It refuses more than [`MAX_NICKNAME_BYTES`].
    #[doc(alias = "rename")]
    pub fn set_nickname(&mut self, nickname: &str) -> Result<(), NicknameTooLong> {
        self.client.set_nickname(nickname)
    }

    /// A player's nickname, if they have set one. A relay of the first release passes none on.
    pub fn nickname(&self, player: PlayerId) -> Option<&str> {
        self.client.nickname(player)
    }

    /// Sends a chat message to all in the room, this peer included. A spectator may too.
    ///
    /// # Errors
    ///
    /// It refuses a message that is too long or too soon, and any while there is no connection.
    #[doc(alias = "emote", alias = "message")]
    pub fn send_chat(&mut self, text: &str) -> Result<(), LobbyError> {
        self.client.send_chat(text)
    }

    /// The next chat message. It keeps the last 128, and gets none that were sent while it was not connected.
    pub fn poll_chat(&mut self) -> Option<ChatMessage> {
        self.client.poll_chat()
    }

    /// How the room is run, once the room has said. A relay of the first release never does.
    pub fn lobby(&self) -> Option<Lobby> {
        self.client.lobby().lobby()
    }

    /// Puts a member out of the room, and keeps them out. Admins and authorities cannot be kicked this way.
    ///
    /// # Errors
    ///
    /// It refuses unless this peer is connected and [may moderate](Lobby::may_moderate).
    #[doc(alias = "ban")]
    pub fn kick(&mut self, member: Member) -> Result<(), LobbyError> {
        let (lobby, connection) = self.client.lobby_mut();
        lobby.kick(member, connection)
    }

    /// Sets whether the room turns newcomers away. Those who have a seat can always come back.
    ///
    /// # Errors
    ///
    /// As for [`kick`](Self::kick).
    pub fn set_locked(&mut self, is_locked: bool) -> Result<(), LobbyError> {
        let (lobby, connection) = self.client.lobby_mut();
        lobby.set_locked(is_locked, connection)
    }

    /// Lists the room, changes its listing, or with none takes it off the list.
    ///
    /// # Errors
    ///
    /// As for [`kick`](Self::kick).
    pub fn set_listing(&mut self, listing: Option<Listing>) -> Result<(), LobbyError> {
        let (lobby, connection) = self.client.lobby_mut();
        lobby.set_listing(listing, connection)
    }

    /// Gives it a later ticket, for its connections from now on. A seated player needs none, and a spectator does.
    pub fn set_ticket(&mut self, ticket: &str) {
        ticket.clone_into(&mut self.client.settings_mut().password);
    }

    /// The id of the room's game, in 32 hex digits, once it has been in a room. It is the same on every peer,
    /// across restarts of the relay, and in an authority's result.
    pub fn match_id(&self) -> Option<String> {
        self.client.room().is_in_room().then(|| self.client.room().config().match_id())
    }

    /// Sends an input. Every peer applies it once and in order. It waits here while there is no connection.
    pub fn input(&mut self, input: G::Input) -> Result<(), InputError> {
        let bytes = encode_data(&input).map_err(|error| InputError::Unencodable(error.to_string()))?;
        self.client.input(bytes)
    }

    /// Sends what `bot` would do now, if this peer is playing and has moved since it last asked.
    /// Inputs that are not accepted are only counted, in [`PeerStats::inputs_refused`].
    pub fn consult(&mut self, bot: &mut dyn Bot<G>) {
        let Some(me) = self.player() else { return };
        let is_in_game = self.simulation().players().any(|(player, _)| player == me);
        let view = self.view();
        if !is_in_game
            || !matches!(self.status(), Status::Playing | Status::Lagging)
            || self.consulted == Some(view.step)
        {
            return;
        }
        let mut inputs = Vec::new();
        bot.act(me, &view, &mut inputs);
        self.consulted = Some(view.step);
        for input in inputs {
            if self.input(input).is_err() {
                self.bot_inputs_refused += 1;
            }
        }
    }

    /// Leaves for good, after the inputs that have been sent. With no connection, the seat is held
    /// until it times out.
    pub fn leave(&mut self) {
        self.client.close(Reason::Left);
    }

    /// Stops without leaving, and gives the game to [`resume`](Self::resume) later. To the others the
    /// player is away, and the room holds the seat as it does after a lost connection.
    pub fn suspend(&mut self) -> Suspended<G> {
        let suspended = self.to_suspended();
        self.client.close(Reason::Suspended);
        suspended
    }

    /// What [`suspend`](Self::suspend) would give now, while this peer plays on. It is safe to resume
    /// from one that is out of date: no input is applied twice.
    pub fn to_suspended(&self) -> Suspended<G> {
        self.game.to_suspended(self.client.to_suspended(self.step()))
    }

    /// The games that this peer was in and that the room did not go on with, oldest first. It keeps
    /// eight, and drops the shortest first.
    pub fn displaced(&self) -> &[Suspended<G>] {
        self.game.displaced()
    }

    /// Where it stands in the session.
    pub fn status(&self) -> &Status {
        self.client.status()
    }

    /// What it needs before it can play, if anything.
    pub fn waiting_for(&self) -> Option<Wait> {
        self.client.readout().waiting_for(self.step())
    }

    /// Its id in the game, once it has a seat.
    pub fn player(&self) -> Option<PlayerId> {
        self.client.room().player()
    }

    /// Whether a player is here, hidden or away, as the room last said. A relay of the first release
    /// does not say, so all are here. So is one who is not in the game: `Host::presence` tells those apart.
    pub fn presence(&self, player: PlayerId) -> Presence {
        self.client.presence(player)
    }

    /// The next thing that has happened to the session. It keeps the last 256.
    pub fn poll_event(&mut self) -> Option<SessionEvent> {
        self.client.poll_event()
    }

    /// The confirmed game. Until it has joined, this is step 0 of its own config.
    pub fn simulation(&self) -> &Simulation<G, B> {
        self.game.simulation()
    }

    fn step(&self) -> Step {
        self.simulation().step()
    }

    fn prediction(&self) -> Option<&Prediction<G, B>> {
        self.game.predictor().prediction()
    }

    /// The predicted game, while it is predicting. It does not as it joins or resyncs.
    pub fn predicted(&self) -> Option<&Simulation<G, B>> {
        self.prediction().map(Prediction::simulation)
    }

    /// What the player sees: the predicted game if there is one, or else the confirmed.
    pub fn view(&self) -> View<'_, G> {
        self.predicted().unwrap_or(self.simulation()).view()
    }

    /// How far to draw between the last two steps, from 0 to 1.
    #[doc(alias = "alpha", alias = "interpolation")]
    pub fn blend(&self) -> f64 {
        self.client.stepper().blend()
    }

    /// Every body that the player sees, posed between the last two steps, with corrections smoothed.
    pub fn drawn_bodies(&self) -> impl Iterator<Item = BodyState> {
        let predicted = self.prediction().map(|prediction| prediction.drawn_bodies(self.blend()));
        let confirmed = predicted.is_none().then(|| self.simulation().drawn_bodies(self.blend()));
        predicted.into_iter().flatten().chain(confirmed.into_iter().flatten())
    }

    /// Whether another frame has anything to show. Unlike a solo game, a peer needs its frames
    /// either way: if this is false, they need not be drawn, and a timer may drive them.
    pub fn wants_frame(&self) -> bool {
        let is_behind = matches!(self.status(), Status::Joining | Status::Healing | Status::Lagging);
        let is_settling = self.prediction().is_some_and(Prediction::is_settling);
        let is_idle = self.predicted().unwrap_or(self.simulation()).is_idle(self.blend());
        !self.client.is_closed() && (is_behind || is_settling || !is_idle || self.has_inputs_on_their_way())
    }

    /// The whole game so far, from step 0, however late this peer joined.
    pub fn record(&self) -> Result<&Record<G>, RecordError> {
        self.client.record_state().map(|()| self.game.record())
    }

    /// A copy of the record to save or share, with a check of its last step.
    pub fn closed_record(&self) -> Result<Record<G>, RecordError> {
        let mut record = self.record()?.clone();
        record.close(self.simulation());
        Ok(record)
    }

    /// The record's metadata, to fill in. It is not shared.
    pub fn metadata_mut(&mut self) -> &mut BTreeMap<String, String> {
        &mut self.game.record_mut().metadata
    }

    /// The last thirty checks that it voted on, oldest first.
    pub fn checks(&self) -> impl Iterator<Item = Check> {
        self.client.checks().iter()
    }

    /// The reports of its desyncs: the first, and the last seven.
    #[doc(alias = "desyncs")]
    pub fn divergences(&self) -> &[Divergence] {
        self.client.desyncs().reports()
    }

    /// The record as it was at the last desync, with this peer's own checks, if it was whole.
    #[doc(alias = "desynced_record")]
    pub fn diverged_record(&self) -> Option<&Record<G>> {
        self.game.desynced_record()
    }

    /// While it is [tracing](PeerSettings::tracing): the trace as it was at the first desync, its own or another
    /// peer's at a step that it had taken, or else the trace so far. Save it, to compare with another machine's.
    pub fn trace(&self) -> Option<&Trace> {
        self.game.desynced_trace().or(self.simulation().trace())
    }

    /// Changes [`PeerSettings::tracing`], or with none turns it off. Either way, the trace so far is dropped.
    pub fn set_tracing(&mut self, max_bytes: Option<usize>) {
        self.game.set_tracing(max_bytes);
    }

    /// The entries that the last frame applied.
    #[doc(hidden)]
    pub fn frame_entries(&self) -> &[(Step, Entry<G::Input>)] {
        self.game.frame_entries()
    }

    /// How often its confirmed world has been replaced, by a snapshot or by a new start.
    #[doc(hidden)]
    pub fn world_replacements(&self) -> u32 {
        self.game.replacements()
    }

    /// The step of its [disagreement](SessionEvent::Disagreement) with another machine, until a
    /// third settles it.
    pub fn disagreement(&self) -> Option<Step> {
        self.client.desyncs().disagreement()
    }

    /// The first step of the next turn. The confirmed world never passes it.
    pub fn frontier(&self) -> Step {
        self.client.room().frontier()
    }

    /// The session in numbers.
    pub fn stats(&self) -> PeerStats {
        PeerStats {
            inputs_refused: self.bot_inputs_refused,
            rollbacks: self.game.predictor().rollbacks(),
            steps_run_again: self.game.predictor().steps_run_again(),
            prediction_age: self.prediction().map_or(0, Prediction::age),
            input_delay: self.client.stepper().input_delay(self.client.settings()),
            ..self.client.readout().stats(self.step())
        }
    }

    /// Whether it has accepted any input that the confirmed world has yet to apply.
    pub fn has_inputs_on_their_way(&self) -> bool {
        self.client.room().inputs().pending_count() > 0
    }

    /// How an authority's game ended, if it has and an authority created its room.
    pub(crate) fn vouched_ending(&self) -> Option<&Ending<G>> {
        self.game.ending().filter(|_| self.client.has_vouched_world())
    }

    pub(crate) fn report_match_over(&mut self, is_finished: bool) {
        self.client.report_match_over(is_finished);
    }

    /// Whether it has been in a room, and could not create that room again as one that is vouched for.
    pub(crate) fn has_unvouched_past(&self) -> bool {
        self.client.room().is_in_room() && !self.client.could_create_vouched_room(self.step())
    }

    pub(crate) fn inputs_sent(&self) -> u64 {
        self.client.room().inputs().given_count()
    }

    /// Panics if its state is one that no sequence of calls should lead to.
    pub(crate) fn check_invariants(&self) {
        self.client.check_invariants(self.step());
        if let Ok(record) = self.record() {
            assert_eq!(record.steps, self.step(), "a whole record ends where the world is");
        }
    }

    /// For tests of desyncs: changes the confirmed world behind the record's back.
    pub fn corrupt_world(&mut self, command: &Command) -> Result<(), PhysicsError> {
        self.game.simulation_mut().corrupt_world(command)
    }

    /// For tests of desyncs: changes the confirmed game's state behind the record's back.
    pub fn corrupt_game(&mut self, change: impl FnOnce(&mut G)) {
        self.game.simulation_mut().corrupt_game(change);
    }
}

impl<G: Game, B: PhysicsBackend> Endpoint for Peer<G, B> {
    fn connected(&mut self, now: Duration) {
        self.client.handle_connected(now, self.step());
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        self.client.handle_message(now, message, &mut self.game);
    }

    fn disconnected(&mut self, now: Duration) {
        self.client.handle_disconnected(now);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.client.poll_transmit()
    }

    fn link(&self) -> Link {
        self.client.link()
    }

    fn poll_datagram_offer(&mut self) -> Option<DatagramOffer> {
        self.client.poll_datagram_offer()
    }

    fn receive_datagram(&mut self, now: Duration, datagram: &[u8]) {
        self.client.handle_datagram(now, datagram, &mut self.game);
    }

    fn poll_datagram(&mut self, max_bytes: usize) -> Option<Vec<u8>> {
        self.client.poll_datagram(max_bytes)
    }
}
