use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use lockstep_physics_api::{Assets, BodyState, PhysicsBackend};

use crate::data::require_limits;
use crate::limits::MAX_JOIN_PAYLOAD;
use crate::runner::Purpose;
use crate::{
    Action, Bot, Config, Entry, Game, Notice, NoticeKind, PlayerId, Presence, Record, Refusal, ResumeError, Runner,
    SavedState, Simulation, Timeline, View,
};

/// A game played alone, and recorded as it goes.
pub struct Solo<G: Game, B> {
    runner: Runner<G, B>,
    record: Record<G>,
    player: PlayerId,
    /// The entries of the next step.
    pending: Vec<Entry<G::Input>>,
    /// Refusals of inputs that cannot be stored, to deliver with the next frame.
    refusals: Vec<Notice<G>>,
}

impl<G: Game, B: PhysicsBackend> Solo<G, B> {
    /// Starts the game, as [`PlayerId::FIRST`]. It refuses what [`Simulation::start`] does.
    pub fn new(config: &Config<G>) -> Result<Self, Refusal> {
        Self::with_assets(config, &Assets::new())
    }

    /// Starts a game whose world names assets.
    pub fn with_assets(config: &Config<G>, assets: &Assets) -> Result<Self, Refusal> {
        let simulation = Simulation::start(config, assets)?;
        let record = Record::of(&simulation);
        Ok(Self::from_parts(simulation, record, PlayerId::FIRST, vec![Entry::join(PlayerId::FIRST, [])]))
    }

    /// Carries on alone from the end of `record`, which runs on unbroken from step 0.
    ///
    /// With no `player`, it plays as the first who is still in the game, or as a new one if nobody
    /// is. The others leave at the next step. `state` and `assets` are as in [`Simulation::resume`].
    ///
    /// # Errors
    ///
    /// It refuses what [`Simulation::resume`] does, and a `player` who is not in the game.
    pub fn resume(
        mut record: Record<G>,
        player: Option<PlayerId>,
        state: Option<&SavedState>,
        assets: &Assets,
    ) -> Result<Self, ResumeError> {
        let simulation = Simulation::resume(&record, state, assets)?;
        // An edited record may have entries at its last step, which have yet to be applied.
        let applied = record.entries.partition_point(|(step, _)| *step < record.steps);
        let mut pending: Vec<_> = record.entries.drain(applied..).map(|(_, entry)| entry).collect();
        let mut players: BTreeSet<_> = simulation.players().map(|(player, _)| player).collect();
        let mut departed = simulation.ledger.departed;
        for entry in &pending {
            match entry.action {
                Action::Join(_) if Some(entry.player) > departed => drop(players.insert(entry.player)),
                Action::Leave if players.remove(&entry.player) => departed = departed.max(Some(entry.player)),
                _ => {}
            }
        }
        let player = match player.or(players.first().copied()) {
            Some(player) if players.remove(&player) => player,
            Some(player) => return Err(ResumeError::NoPlayer(player)),
            None => {
                let newcomer = departed.map_or(PlayerId::FIRST, |last| PlayerId::new(last.get() + 1));
                pending.push(Entry::join(newcomer, []));
                newcomer
            }
        };
        if simulation.presence(player).is_some_and(|presence| presence != Presence::Here) {
            pending.push(Entry::presence(player, Presence::Here));
        }
        pending.extend(players.into_iter().map(Entry::leave));
        Ok(Self::from_parts(simulation, record, player, pending))
    }

    fn from_parts(
        simulation: Simulation<G, B>,
        record: Record<G>,
        player: PlayerId,
        pending: Vec<Entry<G::Input>>,
    ) -> Self {
        let runner = Runner::new(simulation, Timeline::new());
        Self { runner, record, player, pending, refusals: Vec::new() }
    }

    /// Sets what [`Game::join`] is given, such as a name, if its player has yet to join.
    ///
    /// # Errors
    ///
    /// It refuses more than [`MAX_JOIN_PAYLOAD`] bytes.
    pub fn payload(mut self, payload: impl Into<Vec<u8>>) -> Result<Self, Refusal> {
        let payload = payload.into();
        if payload.len() > MAX_JOIN_PAYLOAD {
            return Err(Refusal::new(format!("a join's payload may have at most {MAX_JOIN_PAYLOAD} bytes")));
        }
        let is_own_join =
            |entry: &&mut Entry<_>| entry.player == self.player && matches!(entry.action, Action::Join(_));
        if let Some(join) = self.pending.iter_mut().find(is_own_join) {
            join.action = Action::Join(payload);
        }
        Ok(self)
    }

    /// Who plays it.
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// Sends an input. It is applied as the next step is taken.
    ///
    /// One that is past the [limits](crate::limits::MAX_DEPTH) of a replay is neither applied nor
    /// recorded, and the next frame reports it as [`NoticeKind::Refused`].
    pub fn input(&mut self, input: G::Input) {
        if let Err(error) = require_limits(&input) {
            let kind = NoticeKind::Refused(self.player, Refusal::NotStorable("the input", error));
            self.refusals.push(Notice { run: self.simulation().run(), step: self.simulation().step(), kind });
            return;
        }
        // Leaves come last in a step, as they do in a room, so that the record can be played on in one.
        let leaves = self.pending.iter().rev().take_while(|entry| matches!(entry.action, Action::Leave)).count();
        self.pending.insert(self.pending.len() - leaves, Entry::input(self.player, input));
    }

    /// Sends what `bot` would do now.
    pub fn consult(&mut self, bot: &mut dyn Bot<G>) {
        let mut inputs = Vec::new();
        bot.act(self.player, &self.view(), &mut inputs);
        inputs.into_iter().for_each(|input| self.input(input));
    }

    /// Takes the steps of a frame that lasted `elapsed`, a second's at most, and says what happened.
    pub fn frame(&mut self, elapsed: Duration) -> &[Notice<G>] {
        let steps = self.runner.clock.paced(elapsed, u64::MAX);
        self.take(steps.into(), Purpose::Draw)
    }

    /// Takes exactly `steps`, flat out, and says what happened.
    pub fn advance(&mut self, steps: u64) -> &[Notice<G>] {
        self.take(steps, Purpose::Report)
    }

    fn take(&mut self, steps: u64, purpose: Purpose) -> &[Notice<G>] {
        if steps > 0 {
            let step = self.simulation().step();
            let timeline = self.runner.timeline_mut();
            timeline.forget_landed();
            for entry in self.pending.drain(..) {
                timeline.insert(step, entry).expect("between frames the game is at the frontier");
            }
            timeline.advance_frontier(step.saturating_add(steps));
        }
        self.runner.take(steps, purpose, |stepped| self.record.append(&stepped));
        self.runner.notices.splice(..0, self.refusals.drain(..));
        self.runner.notices()
    }

    /// Sets the most steps that one frame may take.
    pub fn set_frame_cap(&mut self, steps: u32) {
        self.runner.set_frame_cap(steps);
    }

    /// As [`Simulation::set_tracing`]. The trace is that of [`simulation`](Self::simulation).
    pub fn set_tracing(&mut self, max_bytes: Option<usize>) {
        self.runner.set_tracing(max_bytes);
    }

    /// Whether another frame has anything to do or to show.
    pub fn wants_frame(&self) -> bool {
        !self.pending.is_empty() || !self.refusals.is_empty() || !self.simulation().is_idle(self.runner.blend())
    }

    /// What the last frame or advance gave, for a caller that reads the game while it handles them.
    pub fn notices(&self) -> &[Notice<G>] {
        self.runner.notices()
    }

    /// What a player sees.
    pub fn view(&self) -> View<'_, G> {
        self.simulation().view()
    }

    /// The game.
    pub fn simulation(&self) -> &Simulation<G, B> {
        self.runner.simulation()
    }

    /// How far to draw between the last two steps, from 0 to 1.
    pub fn blend(&self) -> f64 {
        self.runner.blend()
    }

    /// Every body, posed between the last two steps for drawing.
    pub fn drawn_bodies(&self) -> impl Iterator<Item = BodyState> {
        self.runner.drawn_bodies()
    }

    /// The game so far.
    pub fn record(&self) -> &Record<G> {
        &self.record
    }

    /// A copy of the record to save or share, with a check of its last step.
    pub fn closed_record(&self) -> Record<G> {
        let mut record = self.record.clone();
        record.close(self.simulation());
        record
    }

    /// The record's metadata, to fill in.
    pub fn metadata_mut(&mut self) -> &mut BTreeMap<String, String> {
        &mut self.record.metadata
    }
}
