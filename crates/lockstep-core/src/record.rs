use std::collections::BTreeMap;
use std::fmt;

use lockstep_physics_api::{AssetId, Identity, PhysicsBackend};

use crate::{Check, Config, Entry, Game, NoticeKind, Simulation, Step, Stepped, Timeline};

/// A game as data. Replaying it feeds the entries back, and compares the checks and the outcomes.
///
/// It holds no engine state, so a stranger's cannot corrupt the engine. It may still be costly to play: see [`Budget`](crate::Budget).
#[non_exhaustive]
#[doc(alias = "input_log")]
pub struct Record<G: Game> {
    /// The build that played it, in the game's edition.
    pub identity: Identity,
    /// What it started from.
    pub config: Config<G>,
    /// The assets that its host supplied.
    pub assets: Vec<AssetId>,
    /// Whatever the application adds, such as a title. It changes no bit of the game.
    pub metadata: BTreeMap<String, String>,
    /// The step that it ends at.
    pub steps: Step,
    /// Joins, subjects, changes of presence, inputs and leaves with their steps, in the order in which they are applied.
    pub entries: Vec<(Step, Entry<G::Input>)>,
    /// Checks, in ascending step.
    pub checks: Vec<Check>,
    /// Outcomes with their steps, in the order in which they were emitted.
    pub outcomes: Vec<(Step, G::Outcome)>,
}

impl<G: Game> Record<G> {
    /// A record of no steps.
    pub fn new(identity: Identity, config: Config<G>) -> Self {
        let (assets, metadata, entries, checks, outcomes) = Default::default();
        Self { identity, config, assets, metadata, steps: 0, entries, checks, outcomes }
    }

    /// A record of no steps, with the build, the config and the assets of `simulation`.
    pub fn of<B: PhysicsBackend>(simulation: &Simulation<G, B>) -> Self {
        let assets = simulation.assets().ids().collect();
        Self { assets, ..Self::new(simulation.identity().clone(), simulation.config().clone()) }
    }

    /// Adds one step: its entries, its outcomes, and its check if one is due.
    pub fn append<B: PhysicsBackend>(&mut self, stepped: &Stepped<G, B>) {
        // A record that was made by `new` may not have known the edition.
        if self.steps == 0 && self.identity == *B::identity() {
            self.identity.clone_from(stepped.simulation.identity());
        }
        self.steps = stepped.simulation.step();
        self.entries.extend(stepped.entries.iter().map(|entry| (self.steps - 1, entry.clone())));
        self.outcomes.extend(stepped.notices.iter().filter_map(|notice| match &notice.kind {
            NoticeKind::Outcome(outcome) => Some((notice.step, outcome.clone())),
            _ => None,
        }));
        self.checks.extend(stepped.check());
    }

    /// Adds a check of the step that it ends at, so that a replay proves the last steps too.
    pub fn close<B: PhysicsBackend>(&mut self, simulation: &Simulation<G, B>) {
        if simulation.step() == self.steps && self.checks.last().map_or(0, |check| check.step) < self.steps {
            self.checks.push(simulation.check());
        }
    }

    /// Its entries, with the frontier at its end.
    pub fn timeline(&self) -> Timeline<Entry<G::Input>> {
        let mut timeline: Timeline<_> = self.entries.iter().cloned().collect();
        timeline.advance_frontier(self.steps);
        timeline
    }
}

// Derived, these would ask the same of the game's state.
impl<G: Game> Clone for Record<G> {
    fn clone(&self) -> Self {
        Self {
            identity: self.identity.clone(),
            config: self.config.clone(),
            assets: self.assets.clone(),
            metadata: self.metadata.clone(),
            steps: self.steps,
            entries: self.entries.clone(),
            checks: self.checks.clone(),
            outcomes: self.outcomes.clone(),
        }
    }
}

impl<G: Game> Record<G> {
    fn fields(&self) -> impl PartialEq + fmt::Debug {
        let Self { identity, config, assets, metadata, steps, entries, checks, outcomes } = self;
        (identity, config, assets, metadata, steps, entries, checks, outcomes)
    }
}

impl<G: Game> PartialEq for Record<G> {
    fn eq(&self, other: &Self) -> bool {
        self.fields() == other.fields()
    }
}

impl<G: Game> fmt::Debug for Record<G> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Record")?;
        self.fields().fmt(f)
    }
}
