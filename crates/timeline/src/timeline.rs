use std::collections::BTreeMap;
use std::ops::Range;

use crate::Step;

/// Why a [`Timeline`] refused a change. The timeline is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TimelineError {
    /// The input's step is already final.
    #[error("an input for step {step} is too late: the frontier is at step {frontier}")]
    BehindFrontier {
        /// The input's step.
        step: Step,
        /// The first step that still takes inputs.
        frontier: Step,
    },
    /// The world went past a stop, or backwards.
    #[error("step {step} cannot be reached: the world is at step {reached} and must stop at {until}")]
    OutOfReach {
        /// The step that was reported.
        step: Step,
        /// The step reached before.
        reached: Step,
        /// The next stop.
        until: Step,
    },
}

/// Inputs by step, and one world's place among them.
///
/// Steps before the *frontier* are final: they take no more inputs, so a world may pass them. A
/// world at the frontier waits, and the inputs of that step are due once the frontier moves on.
/// Inputs of one step keep the order in which they were inserted.
///
/// [`until`](Self::until), [`reach`](Self::reach) and [`due`](Self::due) take constant time,
/// however long the record is.
#[derive(Clone, Debug)]
pub struct Timeline<I> {
    /// The final inputs, in order.
    inputs: Vec<I>,
    /// Each final step that has inputs, and where they are in `inputs`.
    stops: Vec<(Step, Range<usize>)>,
    /// Inputs at or past the frontier.
    open: BTreeMap<Step, Vec<I>>,
    frontier: Step,
    reached: Step,
    /// The first of `stops` that has not been handed out.
    next_stop: usize,
}

impl<I> Default for Timeline<I> {
    fn default() -> Self {
        Self::new()
    }
}

/// Steps may come in any order. The frontier is at step 0.
impl<I> FromIterator<(Step, I)> for Timeline<I> {
    fn from_iter<T: IntoIterator<Item = (Step, I)>>(inputs: T) -> Self {
        let mut timeline = Self::new();
        for (step, input) in inputs {
            timeline.open.entry(step).or_default().push(input);
        }
        timeline
    }
}

impl<I> Timeline<I> {
    /// An empty timeline at step 0.
    pub fn new() -> Self {
        Self::starting_at(0)
    }

    /// An empty timeline for a world that is already at `step`.
    pub fn starting_at(step: Step) -> Self {
        Self {
            inputs: Vec::new(),
            stops: Vec::new(),
            open: BTreeMap::new(),
            frontier: step,
            reached: step,
            next_stop: 0,
        }
    }

    /// Schedules `input` at `step`, after those already there. A final step refuses it.
    pub fn insert(&mut self, step: Step, input: I) -> Result<(), TimelineError> {
        if step < self.frontier {
            return Err(TimelineError::BehindFrontier { step, frontier: self.frontier });
        }
        self.open.entry(step).or_default().push(input);
        Ok(())
    }

    /// The furthest step that a world may go to.
    #[doc(alias = "confirmed_step")]
    pub fn frontier(&self) -> Step {
        self.frontier
    }

    /// Makes every step before `frontier` final. The frontier never moves back.
    pub fn advance_frontier(&mut self, frontier: Step) {
        self.frontier = self.frontier.max(frontier);
        while let Some(first) = self.open.first_entry().filter(|first| *first.key() < frontier) {
            let (step, inputs) = first.remove_entry();
            let start = self.inputs.len();
            self.inputs.extend(inputs);
            self.stops.push((step, start..self.inputs.len()));
        }
    }

    /// The step that the world last reported.
    pub fn reached(&self) -> Step {
        self.reached
    }

    /// Where the world must stop next: the first step with inputs still due, or else the frontier.
    pub fn until(&self) -> Step {
        self.stops.get(self.next_stop).map_or(self.frontier, |(step, _)| *step)
    }

    /// Notes that the world is at `step`, which may be anywhere up to [`until`](Self::until).
    pub fn reach(&mut self, step: Step) -> Result<(), TimelineError> {
        let until = self.until();
        if step < self.reached || step > until {
            return Err(TimelineError::OutOfReach { step, reached: self.reached, until });
        }
        self.reached = step;
        Ok(())
    }

    /// Hands out, once, the inputs that are applied at the step reached.
    pub fn due(&mut self) -> &[I] {
        match self.stops.get(self.next_stop) {
            Some((step, range)) if *step == self.reached => {
                self.next_stop += 1;
                &self.inputs[range.clone()]
            }
            _ => &[],
        }
    }

    /// Moves to `step` in either direction, for a world that was restored there, and makes that
    /// step's inputs due again. A step past the frontier moves the frontier too.
    pub fn seek(&mut self, step: Step) {
        self.advance_frontier(step);
        self.reached = step;
        self.next_stop = self.first_stop_from(step);
    }

    /// The inputs of `step`, whether final or not.
    pub fn at(&self, step: Step) -> &[I] {
        match self.stops.get(self.first_stop_from(step)) {
            Some((found, range)) if *found == step => &self.inputs[range.clone()],
            _ => self.open.get(&step).map_or(&[], Vec::as_slice),
        }
    }

    /// Every input with its step, in the order in which they are applied.
    pub fn iter(&self) -> impl Iterator<Item = (Step, &I)> {
        let sealed = self.stops.iter().map(|(step, range)| (*step, &self.inputs[range.clone()]));
        let open = self.open.iter().map(|(step, inputs)| (*step, inputs.as_slice()));
        sealed.chain(open).flat_map(|(step, inputs)| inputs.iter().map(move |input| (step, input)))
    }

    /// Drops the inputs that were handed out, for a host that needs no record of them.
    #[doc(alias = "forget_applied")]
    pub fn forget_landed(&mut self) {
        let Some((_, last)) = self.stops.drain(..self.next_stop).next_back() else { return };
        self.inputs.drain(..last.end);
        for (_, range) in &mut self.stops {
            *range = range.start - last.end..range.end - last.end;
        }
        self.next_stop = 0;
    }

    fn first_stop_from(&self, step: Step) -> usize {
        self.stops.partition_point(|(stop, _)| *stop < step)
    }
}
