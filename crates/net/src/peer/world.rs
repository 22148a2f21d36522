//! The part of a peer that knows the game's types. The rest is compiled once, for every game.

use std::collections::VecDeque;
use std::ops::Range;

use lockstep_core::{Check, Config, Entry, Game, Inspection, Notice, PlayerId, Record, SavedState, Simulation, Step};
use lockstep_physics_api::{Assets, PhysicsBackend};

use super::foresight::Foresight;
use super::log::Log;
use crate::Reason;
use crate::chain::{Change, Turn};
use crate::wire::{self, Charter};

/// A game and its record, whatever their types.
pub(super) trait World {
    fn step(&self) -> Step;
    /// The postcard form of the setup.
    fn setup(&self) -> Vec<u8>;
    /// Starts the room's game, with the setup that it has unless it is given one.
    fn adopt(&mut self, charter: &Charter, setup: Option<&[u8]>, assets: &Assets) -> Result<(), Reason>;
    /// Goes back to step 0, with an empty record.
    fn restart(&mut self) -> Result<(), Reason>;
    /// Makes these the entries that the next steps take, and gives how many it could not decode.
    fn load(&mut self, turn: &Turn, steps: Range<Step>) -> u64;
    fn advance(&mut self, manner: Manner);
    fn check(&self) -> Check;
    fn inspect(&self) -> Inspection;
    fn save(&self) -> Option<SavedState>;
    fn restore(&mut self, saved: &SavedState) -> bool;
    /// Keeps a copy of the record as it is, if it is whole, for a report.
    fn keep_record(&mut self, is_whole: bool);
    /// Drops all of the record that came after arriving at `step`.
    fn cut_record(&mut self, step: Step);
    /// The checks and the outcomes of `steps`.
    fn results(&self, steps: &Range<Step>) -> Vec<u8>;
    /// Puts `steps` into the record, from the log and another peer's results.
    fn fill_record(&mut self, steps: &Range<Step>, results: &[u8], log: &Log, charter: &Charter) -> bool;
}

/// What to do with a step besides taking it.
#[derive(Clone, Copy)]
pub(super) struct Manner {
    pub(super) is_drawn: bool,
    /// Whether the game hears of it. It does not hear of the past, or of a step twice.
    pub(super) is_told: bool,
    pub(super) is_recorded: bool,
    /// Whether a predicted world may have been through it.
    pub(super) is_foreseen: bool,
}

pub(super) struct Play<G: Game, B> {
    pub(super) simulation: Simulation<G, B>,
    pub(super) record: Record<G>,
    pub(super) diverged_record: Option<Record<G>>,
    pub(super) notices: Vec<Notice<G>>,
    pub(super) foresight: Foresight<G, B>,
    loaded: VecDeque<(Step, Entry<G::Input>)>,
    due: Vec<Entry<G::Input>>,
}

type Results<O> = (Vec<wire::Hashes>, Vec<(Step, O)>);

impl<G: Game, B: PhysicsBackend> Play<G, B> {
    pub(super) fn new(simulation: Simulation<G, B>, foresight: Foresight<G, B>) -> Self {
        let (diverged_record, notices, loaded, due) = Default::default();
        Self { record: Record::of(&simulation), simulation, diverged_record, notices, foresight, loaded, due }
    }

    fn start(&mut self, config: &Config<G>, assets: &Assets) -> Result<(), Reason> {
        self.simulation = Simulation::start(config, assets).map_err(|_| Reason::OtherSetup)?;
        let metadata = std::mem::take(&mut self.record.metadata);
        self.record = Record::of(&self.simulation);
        self.record.metadata = metadata;
        Ok(())
    }
}

/// A turn's entries in the order in which they land, without the inputs that cannot be decoded.
fn entries<G: Game>(turn: &Turn, steps: &Range<Step>) -> Vec<(Step, Entry<G::Input>)> {
    let (mut entries, mut leaves) = (Vec::new(), Vec::new());
    for change in &turn.changes {
        match change {
            Change::Join { player, payload, .. } => {
                entries.push((steps.start, Entry::join(PlayerId::new(*player), payload.as_slice())));
            }
            Change::Leave { player } => leaves.push((steps.end - 1, Entry::leave(PlayerId::new(*player)))),
            Change::Epoch | Change::Snapshot => {}
        }
    }
    entries.extend(turn.inputs.iter().filter_map(|input| {
        let step = (steps.start + Step::from(input.offset)).min(steps.end - 1);
        Some((step, Entry::input(PlayerId::new(input.player), wire::decode(input.bytes).ok()?)))
    }));
    entries.append(&mut leaves);
    entries.sort_by_key(|(step, _)| *step);
    entries
}

/// Where the items of `steps` are in a list that is sorted by step.
fn span_of<T>(items: &[T], steps: &Range<Step>, step_of: impl Fn(&T) -> Step) -> Range<usize> {
    items.partition_point(|item| step_of(item) < steps.start)..items.partition_point(|item| step_of(item) < steps.end)
}

/// A check belongs with the step that led to it.
fn step_before(check: &Check) -> Step {
    check.step.saturating_sub(1)
}

impl<G: Game, B: PhysicsBackend> World for Play<G, B> {
    fn step(&self) -> Step {
        self.simulation.step()
    }

    fn setup(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.simulation.config().setup).unwrap_or_default()
    }

    fn adopt(&mut self, charter: &Charter, setup: Option<&[u8]>, assets: &Assets) -> Result<(), Reason> {
        let own = self.simulation.config().clone();
        let config = setup.map_or(Ok(own), |setup| wire::decode(setup).map(Config::new));
        let config = config.map_err(|_| Reason::OtherSetup)?.seed(charter.seed).rate(charter.rate);
        let is_started = self.step() == 0 && config == *self.simulation.config();
        if is_started && self.simulation.assets().ids().eq(assets.ids()) {
            return Ok(());
        }
        self.start(&config, assets)
    }

    fn restart(&mut self) -> Result<(), Reason> {
        self.start(&self.simulation.config().clone(), &self.simulation.assets().clone())
    }

    fn load(&mut self, turn: &Turn, steps: Range<Step>) -> u64 {
        self.loaded = entries::<G>(turn, &steps).into();
        let is_input = |(_, entry): &&(Step, Entry<G::Input>)| matches!(entry.action, lockstep_core::Action::Input(_));
        let decoded = self.loaded.iter().filter(is_input).count();
        self.loaded.retain(|(step, _)| *step >= self.simulation.step());
        (turn.inputs.len() - decoded) as u64
    }

    fn advance(&mut self, manner: Manner) {
        let (step, told) = (self.step(), self.notices.len());
        self.due.clear();
        while let Some((_, entry)) = self.loaded.pop_front_if(|entry| entry.0 == step) {
            self.due.push(entry);
        }
        let stepped = self.simulation.advance_drawn(&self.due, &mut self.notices, manner.is_drawn);
        if manner.is_recorded {
            self.record.append(&stepped);
        }
        if let Some(engine) = self.foresight.engine.as_mut().filter(|_| manner.is_foreseen) {
            engine.confirm(&stepped);
        }
        if !manner.is_told {
            self.notices.truncate(told);
        }
    }

    fn check(&self) -> Check {
        self.simulation.check()
    }

    fn inspect(&self) -> Inspection {
        self.simulation.inspect()
    }

    fn save(&self) -> Option<SavedState> {
        self.simulation.save().ok()
    }

    fn restore(&mut self, saved: &SavedState) -> bool {
        self.simulation.restore(saved).is_ok()
    }

    fn keep_record(&mut self, is_whole: bool) {
        self.diverged_record = is_whole.then(|| self.record.clone());
    }

    fn cut_record(&mut self, step: Step) {
        let Record { entries, checks, outcomes, steps, .. } = &mut self.record;
        entries.truncate(entries.partition_point(|entry| entry.0 < step));
        checks.truncate(checks.partition_point(|check| check.step <= step));
        outcomes.truncate(outcomes.partition_point(|outcome| outcome.0 < step));
        *steps = step;
        if step == 0 {
            (*entries, *checks, *outcomes) = Default::default();
        }
    }

    fn results(&self, steps: &Range<Step>) -> Vec<u8> {
        let Record { checks, outcomes, .. } = &self.record;
        let checks: Vec<_> =
            checks[span_of(checks, steps, step_before)].iter().copied().map(wire::Hashes::from).collect();
        postcard::to_stdvec(&(checks, &outcomes[span_of(outcomes, steps, |outcome| outcome.0)])).unwrap_or_default()
    }

    fn fill_record(&mut self, steps: &Range<Step>, results: &[u8], log: &Log, charter: &Charter) -> bool {
        let Ok((checks, outcomes)) = wire::decode::<Results<G::Outcome>>(results) else { return false };
        let checks: Vec<Check> = checks.into_iter().map(Check::from).collect();
        let are_in_place = |found: Vec<Step>| found.is_sorted() && found.iter().all(|step| steps.contains(step));
        if !are_in_place(checks.iter().map(step_before).collect())
            || !are_in_place(outcomes.iter().map(|outcome| outcome.0).collect())
        {
            return false;
        }
        let turns = log.range(steps.start / charter.turn_steps()..steps.end.div_ceil(charter.turn_steps()));
        let turns = turns.filter_map(|(number, bytes)| Some((number, Turn::from_bytes(bytes).ok()?)));
        let landed = turns
            .flat_map(|(number, turn)| entries::<G>(&turn, &(charter.step_of(number)..charter.step_of(number + 1))));

        let record = &mut self.record;
        let place = span_of(&record.entries, steps, |entry| entry.0);
        record.entries.splice(place, landed.filter(|(step, _)| steps.contains(step)));
        record.checks.splice(span_of(&record.checks, steps, step_before), checks);
        record.outcomes.splice(span_of(&record.outcomes, steps, |outcome| outcome.0), outcomes);
        record.steps = record.steps.max(steps.end);
        true
    }
}
