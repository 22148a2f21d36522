//! One copy of the game, from the confirmed step where it branched off to as far as it has been run.

use std::collections::VecDeque;

use lockstep_physics_api::PhysicsBackend;

use super::differences::Differences;
use crate::{Entry, Game, Notice, Simulation, Step, Stepped};

pub(super) type Guess<G> = [(Step, Entry<<G as Game>::Input>)];

pub(super) struct Branch<G: Game, B> {
    simulation: Simulation<G, B>,
    /// The confirmed step that it was copied at.
    root: Step,
    /// What it was run on, from the confirmed step on.
    guessed: VecDeque<(Step, Entry<G::Input>)>,
    differences: Differences,
    /// Whether it was written back, and so drifts from the confirmed game even on right guesses.
    is_approximate: bool,
    /// The step at which it arrived in a new world, if it has.
    restarted_at: Option<Step>,
    /// The step that was being shown when it proved wrong, if it has.
    pub(super) wrong_since: Option<Step>,
    /// Those that have not been taken from it, each with the step whose taking gave it.
    notices: Vec<(Step, Notice<G>)>,
    /// Both are kept for their allocations.
    step_entries: Vec<Entry<G::Input>>,
    step_notices: Vec<Notice<G>>,
}

impl<G: Game, B: PhysicsBackend> Branch<G, B> {
    pub(super) fn new(confirmed: &Simulation<G, B>, is_partial: bool) -> Self {
        Self {
            simulation: confirmed.clone(),
            root: confirmed.step(),
            guessed: VecDeque::new(),
            differences: if is_partial { Differences::since(confirmed) } else { Differences::Anywhere },
            is_approximate: false,
            restarted_at: None,
            wrong_since: None,
            notices: Vec::new(),
            step_entries: Vec::new(),
            step_notices: Vec::new(),
        }
    }

    /// Goes back to the confirmed game. If that is at rest the copy is whole, which makes it exact again.
    pub(super) fn roll_back(&mut self, confirmed: &Simulation<G, B>, is_partial: bool) {
        let changed = self.differences.bodies().filter(|_| is_partial && !confirmed.world().is_asleep());
        self.is_approximate = changed.is_some_and(|changed| self.simulation.write_back(confirmed, changed));
        if !self.is_approximate {
            self.simulation.clone_from(confirmed);
        }
        self.differences = if is_partial { Differences::since(confirmed) } else { Differences::Anywhere };
        self.root = confirmed.step();
        self.guessed.clear();
        self.notices.clear();
        (self.restarted_at, self.wrong_since) = (None, None);
    }

    pub(super) fn simulation(&self) -> &Simulation<G, B> {
        &self.simulation
    }

    pub(super) fn step(&self) -> Step {
        self.simulation.step()
    }

    pub(super) fn differences(&self) -> &Differences {
        &self.differences
    }

    /// The confirmed game has been replaced.
    pub(super) fn forget_differences(&mut self) {
        self.differences = Differences::Anywhere;
    }

    /// The confirmed steps for which it has been drifting.
    pub(super) fn drift(&self, confirmed: Step) -> Option<Step> {
        self.is_approximate.then(|| confirmed.saturating_sub(self.root))
    }

    /// Whether it has begun a new world at a step that the confirmed game has yet to take.
    pub(super) fn has_restarted_after(&self, confirmed: Step) -> bool {
        self.restarted_at.is_some_and(|step| step > confirmed)
    }

    /// Takes note of a confirmed step, and says whether that is what it guessed.
    pub(super) fn confirm(&mut self, stepped: &Stepped<G, B>) -> bool {
        self.differences.on_step(stepped.simulation);
        let count = self.guessed.iter().take_while(|(step, _)| *step < stepped.simulation.step()).count();
        let was_right = self.guessed.iter().take(count).map(|(_, entry)| entry).eq(stepped.entries);
        self.guessed.drain(..count);
        was_right
    }

    /// Whether it was run on `guess`, which starts at the confirmed step.
    pub(super) fn agrees_with(&self, guess: &Guess<G>) -> bool {
        self.guessed.iter().eq(guess.iter().take_while(|(step, _)| *step < self.step()))
    }

    pub(super) fn run_to(&mut self, goal: Step, guess: &Guess<G>, is_drawn: bool) {
        let mut guess = &guess[guess.partition_point(|(step, _)| *step < self.step())..];
        for step in self.step()..goal {
            let (due, later) = guess.split_at(guess.iter().take_while(|(at, _)| *at <= step).count());
            guess = later;
            self.guessed.extend(due.iter().cloned());
            self.step_entries.clear();
            self.step_entries.extend(due.iter().map(|(_, entry)| entry.clone()));
            let run = self.simulation.run();
            self.simulation.advance_drawn(&self.step_entries, &mut self.step_notices, is_drawn && step + 1 == goal);
            self.notices.extend(self.step_notices.drain(..).map(|notice| (step, notice)));
            self.differences.on_step(&self.simulation);
            if self.simulation.run() != run {
                self.restarted_at.get_or_insert(step + 1);
            }
        }
    }

    /// Takes its notices. Those of steps that have been confirmed meanwhile are no news.
    pub(super) fn take_notices(&mut self, confirmed: Step) -> impl Iterator<Item = Notice<G>> {
        self.notices.drain(..).filter(move |(step, _)| *step >= confirmed).map(|(_, notice)| notice)
    }
}
