//! The part of a peer that knows the game's types: its world, its record, and the games that it keeps.

use std::collections::VecDeque;
use std::ops::Range;

use lockstep_core::{
    Action, Check, Config, Entry, Game, Inspection, Notice, PendingSave, PlayerId, Record, SaveError, SavedState,
    Simulation, Step, Trace, decode_data,
};
use lockstep_physics_api::{Assets, PhysicsBackend};

use super::ending::{EndWatch, Ending};
use super::entries::entries;
use super::log::TurnLog;
use super::predictor::{Goal, Predictor};
use super::replica::{Replica, StepOptions};
use super::suspended::{Suspended, SuspendedSession};
use crate::Reason;
use crate::chain::Turn;
use crate::wire::{self, Hashes, RoomConfig};

/// Past this, the shortest goes.
const MAX_DISPLACED: usize = 8;

pub(super) struct LocalGame<G: Game, B> {
    simulation: Simulation<G, B>,
    record: Record<G>,
    notices: Vec<Notice<G>>,
    predictor: Predictor<G, B>,
    /// What is left of the present turn.
    loaded: VecDeque<(Step, Entry<G::Input>)>,
    /// The entries of one step, kept for its allocation.
    due: Vec<Entry<G::Input>>,
    /// The entries of this frame's steps.
    applied: Vec<(Step, Entry<G::Input>)>,
    /// How often the world has been replaced.
    replacements: u32,
    desynced_record: Option<Record<G>>,
    desynced_trace: Option<Trace>,
    displaced: Vec<Suspended<G>>,
    held: Option<Suspended<G>>,
    /// An authority's.
    end_watch: Option<Box<EndWatch<G>>>,
}

/// The checks and the outcomes of some steps, as a history holds them.
type Results<O> = (Vec<Hashes>, Vec<(Step, O)>);

impl<G: Game, B: PhysicsBackend> LocalGame<G, B> {
    pub(super) fn new(simulation: Simulation<G, B>, record: Record<G>, is_authority: bool) -> Self {
        Self {
            simulation,
            record,
            notices: Vec::new(),
            predictor: Predictor::new(),
            loaded: VecDeque::new(),
            due: Vec::new(),
            applied: Vec::new(),
            replacements: 0,
            desynced_record: None,
            desynced_trace: None,
            displaced: Vec::new(),
            held: None,
            end_watch: is_authority.then(|| Box::new(EndWatch::new())),
        }
    }

    pub(super) fn simulation(&self) -> &Simulation<G, B> {
        &self.simulation
    }

    pub(super) fn simulation_mut(&mut self) -> &mut Simulation<G, B> {
        &mut self.simulation
    }

    pub(super) fn record(&self) -> &Record<G> {
        &self.record
    }

    pub(super) fn record_mut(&mut self) -> &mut Record<G> {
        &mut self.record
    }

    pub(super) fn desynced_record(&self) -> Option<&Record<G>> {
        self.desynced_record.as_ref()
    }

    pub(super) fn desynced_trace(&self) -> Option<&Trace> {
        self.desynced_trace.as_ref()
    }

    pub(super) fn set_tracing(&mut self, max_bytes: Option<usize>) {
        self.simulation.set_tracing(max_bytes);
        self.desynced_trace = None;
    }

    pub(super) fn frame_entries(&self) -> &[(Step, Entry<G::Input>)] {
        &self.applied
    }

    pub(super) fn replacements(&self) -> u32 {
        self.replacements
    }

    pub(super) fn displaced(&self) -> &[Suspended<G>] {
        &self.displaced
    }

    pub(super) fn ending(&self) -> Option<&Ending<G>> {
        self.end_watch.as_ref()?.ending()
    }

    pub(super) fn notices(&self) -> &[Notice<G>] {
        &self.notices
    }

    pub(super) fn predictor(&self) -> &Predictor<G, B> {
        &self.predictor
    }

    pub(super) fn begin_frame(&mut self) {
        self.notices.clear();
        self.applied.clear();
    }

    /// Brings the prediction up to date, and gives the step that it has reached.
    pub(super) fn end_frame(&mut self, goal: Option<Goal>) -> Option<Step> {
        self.predictor.end_frame(&self.simulation, &self.notices, goal)
    }

    pub(super) fn to_suspended(&self, session: SuspendedSession) -> Suspended<G> {
        let mut record = self.record.clone();
        record.close(&self.simulation);
        let saved = self.simulation.save().inspect_err(|error| tracing::warn!(%error, "the game cannot be saved"));
        Suspended::of_session(record, self.simulation.step(), saved.ok(), session)
    }

    fn push_displaced(&mut self, game: Suspended<G>) {
        if self.displaced.len() == MAX_DISPLACED
            && let Some(shortest) = (0..MAX_DISPLACED).min_by_key(|index| self.displaced[*index].steps())
        {
            self.displaced.remove(shortest);
        }
        self.displaced.push(game);
    }

    fn start(&mut self, config: &Config<G>, assets: &Assets) -> Result<(), Reason> {
        self.simulation.replace_with(Simulation::start(config, assets).map_err(|_| Reason::OtherSetup)?);
        self.replacements += 1;
        let metadata = std::mem::take(&mut self.record.metadata);
        self.record = Record::of(&self.simulation);
        self.record.metadata = metadata;
        if let Some(watch) = &mut self.end_watch {
            **watch = EndWatch::new();
        }
        Ok(())
    }
}

/// Where the items of `steps` are in a list that is sorted by step.
fn span_of<T>(items: &[T], steps: &Range<Step>, step_of: impl Fn(&T) -> Step) -> Range<usize> {
    items.partition_point(|item| step_of(item) < steps.start)..items.partition_point(|item| step_of(item) < steps.end)
}

/// A check belongs with the step that led to it.
fn step_before(check: &Check) -> Step {
    check.step.saturating_sub(1)
}

fn step_of<T>((step, _): &(Step, T)) -> Step {
    *step
}

impl<G: Game, B: PhysicsBackend> Replica for LocalGame<G, B> {
    fn step(&self) -> Step {
        self.simulation.step()
    }

    fn setup(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.simulation.config().setup).expect("the setup has been through postcard before")
    }

    fn adopt(&mut self, room: &RoomConfig, setup: Option<&[u8]>, assets: &Assets) -> Result<(), Reason> {
        let config = match setup {
            Some(setup) => Config::new(decode_data(setup).map_err(|_| Reason::OtherSetup)?),
            None => self.simulation.config().clone(),
        };
        let config = config.seed(room.seed).rate(room.rate);
        let is_started = self.step() == 0 && config == *self.simulation.config();
        if !is_started || !self.simulation.assets().ids().eq(assets.ids()) {
            self.start(&config, assets)?;
        }
        // The same setup may start another edition under another build's rules.
        self.simulation.identity().require(&room.build.identity_in_play()).map_err(Reason::OtherBuild)
    }

    fn restart(&mut self) -> Result<(), Reason> {
        self.start(&self.simulation.config().clone(), &self.simulation.assets().clone())
    }

    fn load(&mut self, turn: &Turn, steps: Range<Step>) -> u64 {
        if let Some(watch) = &mut self.end_watch {
            watch.on_turn(turn);
        }
        self.loaded = entries::<G>(turn, &steps).into();
        let decoded = self.loaded.iter().filter(|(_, entry)| matches!(entry.action, Action::Input(_))).count();
        self.loaded.retain(|(step, _)| *step >= self.simulation.step());
        (turn.inputs.len() - decoded) as u64
    }

    fn advance(&mut self, options: StepOptions) {
        let (step, earlier_notices) = (self.step(), self.notices.len());
        while let Some((_, entry)) = self.loaded.pop_front_if(|(due_at, _)| *due_at == step) {
            self.due.push(entry);
        }
        let stepped = self.simulation.advance_drawn(&self.due, &mut self.notices, options.is_drawn);
        if options.is_recorded {
            self.record.append(&stepped);
        }
        if let Some(watch) = &mut self.end_watch {
            watch.on_step(&stepped, options.is_recorded.then_some(&self.record));
        }
        if options.is_predicted {
            self.predictor.confirm(&stepped);
        }
        self.applied.extend(self.due.drain(..).map(|entry| (step, entry)));
        if !options.is_notified {
            self.notices.truncate(earlier_notices);
        }
    }

    fn check(&self) -> Check {
        self.simulation.check()
    }

    fn inspect(&self) -> Inspection {
        self.simulation.inspect()
    }

    fn trace(&self) -> Option<&Trace> {
        self.simulation.trace()
    }

    fn start_save(&self) -> Result<PendingSave, SaveError> {
        self.simulation.start_save()
    }

    fn restore(&mut self, saved: &SavedState) -> bool {
        self.replacements += 1;
        self.simulation.restore(saved).inspect_err(|error| tracing::warn!(%error, "a snapshot was refused")).is_ok()
    }

    fn takes_joins(&self) -> bool {
        !self.simulation.is_finished() && self.simulation.game().takes_joins().is_ok()
    }

    fn turned_away(&self) -> Vec<(PlayerId, &str)> {
        self.simulation.turned_away().collect()
    }

    fn keep_desynced_record(&mut self, is_whole: bool) {
        self.desynced_record = is_whole.then(|| self.record.clone());
    }

    fn keep_desynced_trace(&mut self) {
        if self.desynced_trace.is_none() {
            self.desynced_trace = self.simulation.trace().cloned();
        }
    }

    fn truncate_record(&mut self, step: Step) {
        let Record { entries, checks, outcomes, steps, .. } = &mut self.record;
        entries.truncate(span_of(entries, &(0..step), step_of).end);
        checks.truncate(span_of(checks, &(0..step), step_before).end);
        outcomes.truncate(span_of(outcomes, &(0..step), step_of).end);
        *steps = step;
        if step == 0 {
            entries.shrink_to_fit();
            checks.shrink_to_fit();
            outcomes.shrink_to_fit();
        }
    }

    fn results(&self, steps: &Range<Step>) -> Vec<u8> {
        let Record { checks, outcomes, .. } = &self.record;
        let checks: Vec<_> = checks[span_of(checks, steps, step_before)].iter().copied().map(Hashes::from).collect();
        // Bytes that are not results make the peer that asked try another provider.
        postcard::to_stdvec(&(checks, &outcomes[span_of(outcomes, steps, step_of)]))
            .inspect_err(|error| tracing::warn!(%error, "the outcomes cannot be sent"))
            .unwrap_or_default()
    }

    fn fill_record(&mut self, steps: &Range<Step>, results: &[u8], log: &TurnLog, config: &RoomConfig) -> bool {
        let Ok((checks, outcomes)) = wire::decode::<Results<G::Outcome>>(results) else { return false };
        let checks: Vec<Check> = checks.into_iter().map(Check::from).collect();
        let are_in_place = |found: Vec<Step>| found.is_sorted() && found.iter().all(|step| steps.contains(step));
        if !are_in_place(checks.iter().map(step_before).collect())
            || !are_in_place(outcomes.iter().map(step_of).collect())
        {
            return false;
        }
        let turns = log.range(steps.start / config.turn_steps()..steps.end.div_ceil(config.turn_steps()));
        let turns = turns.filter_map(|(number, bytes)| Some((number, Turn::from_bytes(bytes).ok()?)));
        let applied = turns.flat_map(|(number, turn)| entries::<G>(&turn, &config.steps_of(number)));

        let record = &mut self.record;
        record
            .entries
            .splice(span_of(&record.entries, steps, step_of), applied.filter(|(step, _)| steps.contains(step)));
        record.checks.splice(span_of(&record.checks, steps, step_before), checks);
        record.outcomes.splice(span_of(&record.outcomes, steps, step_of), outcomes);
        record.steps = record.steps.max(steps.end);
        true
    }

    fn keep_displaced(&mut self, session: SuspendedSession) {
        self.push_displaced(self.to_suspended(session));
    }

    fn hold(&mut self, session: SuspendedSession) {
        if self.held.is_none() {
            self.held = Some(self.to_suspended(session));
        }
    }

    fn release_held(&mut self, is_displaced: bool) -> Option<Step> {
        let game = self.held.take().filter(|_| is_displaced)?;
        let steps = game.steps();
        self.push_displaced(game);
        Some(steps)
    }
}
