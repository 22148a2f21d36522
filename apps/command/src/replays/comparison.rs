//! Where two games part: as both are replayed here, and by their traces.

use std::borrow::Cow;
use std::ops::Range;

use lockstep3d::replay::{self, Diff};
use lockstep3d::{Assets, FirstDifference, Game, PhysicsBackend, Step, Trace};

use super::source::Source;
use crate::failure::{Failure, advice};
use crate::output::say;
use crate::progress::Progress;
use crate::traces;

pub struct Comparison {
    /// None unless both sides are replays.
    pub diff: Option<Diff>,
    pub traces: Option<ComparedTraces>,
}

pub struct ComparedTraces {
    /// Those that both have.
    pub steps: Range<Step>,
    pub first: Option<FirstDifference>,
    /// Whether either is another run's, and not made here.
    pub is_saved: bool,
}

/// Where one side's trace comes from.
#[derive(Clone, Copy)]
pub enum Traced<'a> {
    Saved(&'a Trace),
    /// From replaying it.
    Here(&'a Source),
}

impl Comparison {
    /// It compares traces too if `trace_bytes` asks for that, or if either replay has one beside it.
    pub fn of_replays<G: Game, B: PhysicsBackend>(
        sources: [&Source; 2],
        assets: &Assets,
        trace_bytes: Option<usize>,
    ) -> Result<Self, Failure> {
        let diff = replay_both::<G, B>(sources, assets)?;
        let mut saved = sources.map(|source| traces::saved_with(&source.name, &source.replay));
        let [a, b] = [0, 1].map(|side| saved[side].as_ref().map_or(0..sources[side].replay.steps(), Trace::steps));
        if a.start.max(b.start) >= a.end.min(b.end) && saved.iter().any(Option::is_some) {
            say(format_args!("the traces are left out, as one has steps {a:?}, and the other {b:?}"));
            saved = [None, None];
        }
        let has_saved = saved.iter().any(Option::is_some);
        if !has_saved && trace_bytes.is_none() {
            return Ok(Self { diff: Some(diff), traces: None });
        }
        let sides = [0, 1].map(|side| saved[side].as_ref().map_or(Traced::Here(sources[side]), Traced::Saved));
        // Two traces that are made here differ no later than the replays did.
        let parting = diff.state.as_ref().or(diff.bodies.as_ref()).filter(|_| !has_saved);
        let until = parting.map_or(diff.steps, |parting| parting.step + 1);
        Ok(Self { traces: Some(compare_sides::<G, B>(sides, until, assets, trace_bytes)?), diff: Some(diff) })
    }

    pub fn of_sides<G: Game, B: PhysicsBackend>(
        sides: [Traced; 2],
        assets: &Assets,
        trace_bytes: Option<usize>,
    ) -> Result<Self, Failure> {
        Ok(Self { diff: None, traces: Some(compare_sides::<G, B>(sides, Step::MAX, assets, trace_bytes)?) })
    }

    pub fn of_traces(a: &Trace, b: &Trace) -> Result<Self, Failure> {
        Ok(Self { diff: None, traces: Some(compare(a, b, true)?) })
    }

    pub fn has_parting(&self) -> bool {
        self.traces.as_ref().is_some_and(|traces| traces.first.is_some())
            || self.diff.as_ref().and_then(Diff::parting).is_some()
    }
}

fn replay_both<G: Game, B: PhysicsBackend>(sources: [&Source; 2], assets: &Assets) -> Result<Diff, Failure> {
    let [a, b] = sources.map(|source| {
        let record = source.record::<G>()?;
        B::require_identity(&record.identity).map_err(|error| source.failure(error.into()))?;
        Ok::<_, Failure>(record)
    });
    let (a, b) = (a?, b?);
    let mut progress = Progress::new(a.steps.min(b.steps));
    let diff = replay::diff_with::<G, B>(&a, &b, assets, || progress.step());
    diff.map_err(|error| Failure::bad_input(format!("{error}{}", advice(&error))))
}

/// A replay is traced no further than `until`, or than the other side goes.
fn compare_sides<G: Game, B: PhysicsBackend>(
    sides: [Traced; 2],
    until: Step,
    assets: &Assets,
    trace_bytes: Option<usize>,
) -> Result<ComparedTraces, Failure> {
    let is_saved = sides.iter().any(|side| matches!(side, Traced::Saved(_)));
    let compare_until = |until: Step| {
        let [a, b] = sides.map(|side| side.trace::<G, B>(until, assets, trace_bytes.unwrap_or(Trace::DEFAULT_BYTES)));
        compare(&*a?, &*b?, is_saved)
    };
    let compared = compare_until(sides.iter().map(|side| side.end()).fold(until, Step::min))?;
    match &compared.first {
        // A trace that is made here may have run on so far that it dropped that step's fields.
        Some(first) if first.differences.is_empty() => {
            Ok(ComparedTraces { first: compare_until(first.step + 1)?.first, ..compared })
        }
        _ => Ok(compared),
    }
}

fn compare(a: &Trace, b: &Trace, is_saved: bool) -> Result<ComparedTraces, Failure> {
    if a.game() != b.game() {
        return Err(Failure::Incompatible(format!("one side is of {}, and the other of {}", a.game(), b.game())));
    }
    let steps = a.steps().start.max(b.steps().start)..a.steps().end.min(b.steps().end);
    if steps.is_empty() && is_saved {
        let (a, b) = (a.steps(), b.steps());
        return Err(Failure::bad_input(format!("the traces share no step: one has steps {a:?}, and the other {b:?}")));
    }
    Ok(ComparedTraces { steps, first: a.first_difference(b), is_saved })
}

impl<'a> Traced<'a> {
    fn end(self) -> Step {
        match self {
            Self::Saved(trace) => trace.steps().end,
            Self::Here(source) => source.replay.steps(),
        }
    }

    fn trace<G: Game, B: PhysicsBackend>(
        self,
        until: Step,
        assets: &Assets,
        bytes: usize,
    ) -> Result<Cow<'a, Trace>, Failure> {
        let source = match self {
            Self::Saved(trace) => return Ok(Cow::Borrowed(trace)),
            Self::Here(source) => source,
        };
        let mut playback = source.playback::<G, B>(assets)?;
        playback.set_tracing(Some(bytes));
        source.seek(&mut playback, until)?;
        Ok(Cow::Owned(playback.simulation().trace().expect("it is tracing").clone()))
    }
}
