mod checks;
mod client;
mod entering;
mod foresight;
mod line;
mod log;
mod outbox;
mod pace;
mod recovery;
mod settings;
mod status;
mod supply;
mod world;

use std::collections::BTreeMap;
use std::time::Duration;

use client::Client;
use foresight::Foresight;
use line::LineState;
use lockstep_core::{
    Bot, Check, Config, Forecast, Game, Notice, PlayerId, Prediction, Record, Refusal, Simulation, Step, View,
};
use lockstep_physics_api::{BodyState, Command, PhysicsBackend, PhysicsError};
pub use settings::{JoinBy, PeerSettings};
pub use status::{InputError, PeerStats, RecordError, SessionEvent, Status};
use world::{Play, World};

use crate::wire::{self, Build, Charter};
use crate::{Divergence, Endpoint, Link, Reason};

/// One player's or spectator's share of a game: a world that is the same, to the bit, on every peer.
///
/// It does no I/O. A transport drives it as an [`Endpoint`], and the game calls
/// [`frame_at`](Self::frame_at), gives it [`input`](Self::input)s and draws its
/// [`drawn_bodies`](Self::drawn_bodies). It joins late, reconnects and heals by itself.
pub struct Peer<G: Game, B> {
    client: Client,
    play: Play<G, B>,
    /// The step at which a bot was last consulted.
    consulted: Option<Step>,
}

impl<G: Game, B: PhysicsBackend> Peer<G, B> {
    /// A peer that is not connected yet. If it is the first in its room, the game starts from
    /// `config`, and otherwise from the room's.
    ///
    /// `secret` must be random, as whoever knows it can take this peer's seat. A new peer with an
    /// old one's secret does just that, which is how a game can survive its own restart.
    pub fn new(config: &Config<G>, settings: PeerSettings, secret: [u8; 32]) -> Result<Self, Refusal> {
        let unsendable = |error| Refusal::new(format!("the setup cannot be sent as postcard: {error}"));
        let setup = postcard::to_stdvec(&config.setup).map_err(unsendable)?;
        postcard::from_bytes::<G::Setup>(&setup).map_err(unsendable)?;
        let charter = Charter {
            room: [0; 32],
            build: Build { game: G::ID, identity: B::identity().clone(), assets: settings.assets.ids().collect() },
            rate: config.rate,
            seed: config.seed,
            turn_steps: settings.turn_steps,
            setup: wire::digest(&setup),
        };
        let play = Play::new(Simulation::start(config, &settings.assets)?, Foresight::new(settings.smoothing));
        Ok(Self { client: Client::new(settings, charter, &secret), play, consulted: None })
    }

    /// Takes the steps that are due at `now`, a second's at most, and says what happened in the
    /// confirmed world. Call it at least every few seconds, drawn or not, or the room drops the link.
    ///
    /// `now` is the time since any fixed moment, not the frame's length. Steps from before it joined
    /// are not told of, nor is one told of twice when it heals.
    pub fn frame_at(&mut self, now: Duration) -> &[Notice<G>] {
        self.play.notices.clear();
        let elapsed = self.client.frame(now, &mut self.play);
        let Play { simulation, notices, foresight, .. } = &mut self.play;
        foresight.frame(&mut self.client, simulation, notices, elapsed);
        notices
    }

    /// What the last [`frame_at`](Self::frame_at) gave.
    pub fn notices(&self) -> &[Notice<G>] {
        &self.play.notices
    }

    /// What the last [`frame_at`](Self::frame_at) predicted, confirmed and withdrew. With prediction off,
    /// these are its notices, all confirmed, so a game can use this either way.
    pub fn forecasts(&self) -> &[Forecast<G>] {
        &self.play.foresight.forecasts
    }

    /// Turns prediction on or off, from the next frame.
    pub fn set_prediction(&mut self, prediction: bool) {
        self.client.settings.prediction = prediction;
    }

    /// Changes [`PeerSettings::input_delay`]. The predicted world eases to its new lead.
    pub fn set_input_delay(&mut self, steps: u32) {
        self.client.settings.input_delay = steps;
    }

    /// Sends an input. It lands once, in order, on every peer, and waits here while there is no link.
    pub fn input(&mut self, input: G::Input) -> Result<(), InputError> {
        let unencodable = |error: postcard::Error| InputError::Unencodable(error.to_string());
        let bytes = postcard::to_stdvec(&input).map_err(unencodable)?;
        postcard::from_bytes::<G::Input>(&bytes).map_err(unencodable)?;
        self.client.input(bytes)
    }

    /// Sends what `bot` would do now, if this peer is playing and has moved since it last asked.
    /// Inputs that are not accepted are only counted, in [`PeerStats::inputs_refused`].
    pub fn consult(&mut self, bot: &mut dyn Bot<G>) {
        let is_in_game = |me: &PlayerId| self.play.simulation.players().any(|(player, _)| player == *me);
        let me = self.player().filter(|me| *self.status() == Status::Playing && is_in_game(me));
        let (view, mut inputs) = (self.view(), Vec::new());
        let Some(me) = me.filter(|_| self.consulted != Some(view.step)) else { return };
        bot.act(me, &view, &mut inputs);
        self.consulted = Some(view.step);
        for input in inputs {
            self.client.totals.inputs_refused += u64::from(self.input(input).is_err());
        }
    }

    /// Leaves for good, after the inputs that have been sent. With no link, the seat is held
    /// until it times out.
    pub fn leave(&mut self) {
        self.client.send_inputs();
        self.client.close(Reason::Left);
    }

    /// Where it stands in the session.
    pub fn status(&self) -> &Status {
        &self.client.status
    }

    /// Its id in the game, once it has a seat.
    pub fn player(&self) -> Option<PlayerId> {
        self.client.player()
    }

    /// The next thing that has happened to the session. It keeps the last 256.
    pub fn poll_event(&mut self) -> Option<SessionEvent> {
        self.client.events.pop_front()
    }

    /// The confirmed game. Until it has joined, this is step 0 of its own config.
    pub fn simulation(&self) -> &Simulation<G, B> {
        &self.play.simulation
    }

    /// The predicted game, while it is predicting. It does not as it joins or heals.
    pub fn predicted(&self) -> Option<&Simulation<G, B>> {
        self.play.foresight.engine.as_ref().map(Prediction::simulation)
    }

    /// What the player sees: the predicted game if there is one, or else the confirmed.
    pub fn view(&self) -> View<'_, G> {
        self.predicted().unwrap_or(self.simulation()).view()
    }

    /// Every body that the player sees, posed between the last two steps, with corrections smoothed.
    pub fn drawn_bodies(&self) -> impl Iterator<Item = BodyState> {
        let (engine, blend) = (self.play.foresight.engine.as_ref(), self.client.pace.blend());
        let confirmed = engine.is_none().then(|| self.play.simulation.drawn_bodies(blend));
        engine.map(|engine| engine.drawn_bodies(blend)).into_iter().flatten().chain(confirmed.into_iter().flatten())
    }

    /// Whether another frame has anything to show. Unlike a solo game, a peer needs its frames
    /// either way: if this is false, they need not be drawn, and a timer may drive them.
    pub fn wants_frame(&self) -> bool {
        let is_busy = self.has_inputs_on_their_way() || matches!(self.status(), Status::Joining | Status::Healing);
        let is_settling = self.play.foresight.engine.as_ref().is_some_and(Prediction::is_settling);
        let is_idle = self.predicted().unwrap_or(self.simulation()).is_idle(self.client.pace.blend());
        !self.client.is_closed() && (is_busy || is_settling || !is_idle)
    }

    /// The whole game so far, from step 0, however late this peer joined.
    pub fn record(&self) -> Result<&Record<G>, RecordError> {
        self.client.record_state().map(|()| &self.play.record)
    }

    /// A copy of the record to save or share, with a check of its last step.
    pub fn closed_record(&self) -> Result<Record<G>, RecordError> {
        let mut record = self.record()?.clone();
        record.close(self.simulation());
        Ok(record)
    }

    /// The record's metadata, to fill in. It is not shared.
    pub fn metadata_mut(&mut self) -> &mut BTreeMap<String, String> {
        &mut self.play.record.metadata
    }

    /// Its last thirty checks, oldest first.
    pub fn checks(&self) -> impl Iterator<Item = Check> {
        self.client.checks.kept()
    }

    /// The times that it went out of step: the first, and the last seven.
    pub fn divergences(&self) -> &[Divergence] {
        &self.client.checks.reports
    }

    /// The record as it was at the last divergence, with this peer's own checks, if it was whole.
    pub fn diverged_record(&self) -> Option<&Record<G>> {
        self.play.diverged_record.as_ref()
    }

    /// The step at which the next turn lands. The confirmed world never passes it.
    pub fn frontier(&self) -> Step {
        self.client.frontier()
    }

    /// The session in numbers.
    pub fn stats(&self) -> PeerStats {
        let Client { outbox, round_trips, predicted, totals, .. } = &self.client;
        let (rollbacks, steps_run_again) = self.play.foresight.totals();
        PeerStats {
            round_trip: round_trips.percentile(50),
            lag: outbox.lag,
            steps_behind: self.frontier().saturating_sub(self.play.step()),
            steps_predicted: predicted.map_or(0, |step| step.saturating_sub(self.play.step())),
            inputs_sent: outbox.given,
            inputs_landed: outbox.given - outbox.lost - outbox.on_their_way(),
            inputs_lost: outbox.lost,
            rollbacks,
            steps_run_again,
            ..*totals
        }
    }

    /// Whether any input that it has accepted has yet to land in the confirmed world.
    pub fn has_inputs_on_their_way(&self) -> bool {
        self.client.outbox.on_their_way() > 0
    }

    pub(crate) fn inputs_sent(&self) -> u64 {
        self.client.outbox.given
    }

    /// For tests of divergence: changes the confirmed world behind the record's back.
    pub fn corrupt_world(&mut self, command: &Command) -> Result<(), PhysicsError> {
        self.play.simulation.corrupt_world(command)
    }

    /// For tests of divergence: changes the confirmed game's state behind the record's back.
    pub fn corrupt_game(&mut self, change: impl FnOnce(&mut G)) {
        self.play.simulation.corrupt_game(change);
    }
}

impl<G: Game, B: PhysicsBackend> Endpoint for Peer<G, B> {
    fn connected(&mut self, now: Duration) {
        self.client.greet(now);
    }

    fn receive(&mut self, now: Duration, message: &[u8]) {
        self.client.receive(now, message, &mut self.play);
    }

    fn disconnected(&mut self, now: Duration) {
        self.client.clock.read(now);
        self.client.hang_up(LineState::Down, None);
    }

    fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        let message = self.client.line.poll(self.client.clock.now())?;
        self.client.totals.bytes_sent += message.len() as u64;
        Some(message)
    }

    fn link(&self) -> Link {
        self.client.link()
    }
}
