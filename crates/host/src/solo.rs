use std::collections::BTreeMap;
use std::ops::Deref;
use std::time::Duration;

use lockstep_core::{Bot, Game, Notice, Solo, Step};
use lockstep_physics_api::PhysicsBackend;

/// A [`Solo`] that can bring its record up to date between two frames.
pub(crate) struct SoloGame<G: Game, B> {
    solo: Solo<G, B>,
    /// Whether any entry may be waiting for the next step, and so be missing from the record.
    has_pending: bool,
    /// Time that was played early, which the next frames give back.
    time_ahead: Duration,
    /// The step at which a bot last had its turn.
    consulted: Option<Step>,
}

impl<G: Game, B: PhysicsBackend> SoloGame<G, B> {
    pub(crate) fn new(solo: Solo<G, B>) -> Self {
        // A new game has yet to apply its player's join, and a resumed one the others' leaves.
        Self { has_pending: solo.wants_frame(), solo, time_ahead: Duration::ZERO, consulted: None }
    }

    pub(crate) fn frame(&mut self, elapsed: Duration) -> &[Notice<G>] {
        let repaid = elapsed.min(self.time_ahead);
        self.time_ahead -= repaid;
        let step_before = self.step();
        self.solo.frame(elapsed - repaid);
        if self.step() != step_before {
            self.has_pending = false;
        }
        self.solo.notices()
    }

    /// Takes the next step early if entries are waiting for it, so that the record has them all.
    pub(crate) fn apply_pending(&mut self) -> &[Notice<G>] {
        if !self.has_pending {
            return &[];
        }
        let rate = self.solo.simulation().config().rate.get();
        let one_step = Duration::from_nanos(1_000_000_000_u64.div_ceil(rate.into()));
        self.has_pending = false;
        self.time_ahead += one_step;
        self.solo.frame(one_step)
    }

    pub(crate) fn input(&mut self, input: G::Input) {
        self.has_pending = true;
        self.solo.input(input);
    }

    pub(crate) fn consult(&mut self, bot: &mut dyn Bot<G>) {
        let player = self.solo.player();
        let is_in_game = self.solo.simulation().presence(player).is_some();
        if !is_in_game || self.consulted == Some(self.step()) {
            return;
        }
        self.consulted = Some(self.step());
        let mut inputs = Vec::new();
        bot.act(player, &self.solo.view(), &mut inputs);
        for input in inputs {
            self.input(input);
        }
    }

    pub(crate) fn metadata_mut(&mut self) -> &mut BTreeMap<String, String> {
        self.solo.metadata_mut()
    }

    pub(crate) fn set_tracing(&mut self, max_bytes: Option<usize>) {
        self.solo.set_tracing(max_bytes);
    }

    fn step(&self) -> Step {
        self.solo.simulation().step()
    }
}

impl<G: Game, B> Deref for SoloGame<G, B> {
    type Target = Solo<G, B>;

    fn deref(&self) -> &Solo<G, B> {
        &self.solo
    }
}
