use std::collections::BTreeMap;
use std::time::Duration;

use lockstep_physics_api::{Assets, BodyState, PhysicsBackend};

use crate::{Bot, Clock, Config, Entry, Game, Notice, PlayerId, Record, Refusal, Simulation, View};

/// A game played alone, by [`PlayerId::FIRST`], and recorded as it goes.
pub struct Solo<G: Game, B> {
    simulation: Simulation<G, B>,
    clock: Clock,
    record: Record<G>,
    pending: Vec<Entry<G::Input>>,
    notices: Vec<Notice<G>>,
}

impl<G: Game, B: PhysicsBackend> Solo<G, B> {
    /// Starts the game.
    pub fn new(config: &Config<G>) -> Result<Self, Refusal> {
        Self::with_assets(config, &Assets::new())
    }

    /// Starts a game whose world names assets.
    pub fn with_assets(config: &Config<G>, assets: &Assets) -> Result<Self, Refusal> {
        let simulation = Simulation::start(config, assets)?;
        Ok(Self {
            clock: Clock::new(config.rate),
            record: Record::of(&simulation),
            simulation,
            pending: vec![Entry::join(PlayerId::FIRST, [])],
            notices: Vec::new(),
        })
    }

    /// Sends an input. It lands as the next step is taken.
    pub fn input(&mut self, input: G::Input) {
        self.pending.push(Entry::input(PlayerId::FIRST, input));
    }

    /// Sends what `bot` would do now.
    pub fn consult(&mut self, bot: &mut dyn Bot<G>) {
        let mut inputs = Vec::new();
        bot.act(PlayerId::FIRST, &self.view(), &mut inputs);
        inputs.into_iter().for_each(|input| self.input(input));
    }

    /// Takes the steps of a frame that lasted `elapsed`, a second's at most, and says what happened.
    pub fn frame(&mut self, elapsed: Duration) -> &[Notice<G>] {
        let steps = self.clock.paced(elapsed, u64::MAX);
        self.take(steps.into(), true)
    }

    /// Takes exactly `steps`, flat out, and says what happened.
    pub fn advance(&mut self, steps: u64) -> &[Notice<G>] {
        self.take(steps, false)
    }

    fn take(&mut self, steps: u64, drawn: bool) -> &[Notice<G>] {
        self.notices.clear();
        for left in (0..steps).rev() {
            self.record.append(&self.simulation.advance_drawn(&self.pending, &mut self.notices, drawn && left == 0));
            self.pending.clear();
        }
        &self.notices
    }

    /// Sets the most steps that one frame may take.
    pub fn set_frame_cap(&mut self, steps: u32) {
        self.clock.set_frame_cap(steps);
    }

    /// Whether another frame has anything to do or to show.
    pub fn wants_frame(&self) -> bool {
        !self.pending.is_empty() || !self.simulation.is_idle(self.clock.blend())
    }

    /// What the last frame or advance gave, for a caller that reads the game while it handles them.
    pub fn notices(&self) -> &[Notice<G>] {
        &self.notices
    }

    /// What a player sees.
    pub fn view(&self) -> View<'_, G> {
        self.simulation.view()
    }

    /// The game.
    pub fn simulation(&self) -> &Simulation<G, B> {
        &self.simulation
    }

    /// Every body, posed between the last two steps for drawing.
    pub fn drawn_bodies(&self) -> impl Iterator<Item = BodyState> {
        self.simulation.drawn_bodies(self.clock.blend())
    }

    /// The game so far.
    pub fn record(&self) -> &Record<G> {
        &self.record
    }

    /// A copy of the record to save or share, with a check of its last step.
    pub fn closed_record(&self) -> Record<G> {
        let mut record = self.record.clone();
        record.close(&self.simulation);
        record
    }

    /// The record's metadata, to fill in.
    pub fn metadata_mut(&mut self) -> &mut BTreeMap<String, String> {
        &mut self.record.metadata
    }
}
