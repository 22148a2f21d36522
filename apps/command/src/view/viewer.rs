//! One or two replays that are being viewed.

use lockstep3d::replay::{Error, Playback};
use lockstep3d::{BodyId, DebugLine, DebugLines, Game, PhysicsBackend, Ray, Step};
use serde::Serialize;
use serde_json::{Value, json};

use super::bodies;
use super::lines::{self, Batches};
use super::server::Answers;
use super::timeline::{Timeline, shortened};
use crate::progress::Progress;
use crate::replays::Comparison;

/// For each side. Two must fit in a link's budget.
const KEYFRAME_BYTES: usize = 128_000_000;
/// A page is slow to lay out more text than this.
const MAX_STATE_BYTES: usize = 200_000;

pub struct Viewer<G: Game, B> {
    sides: Vec<Side<G, B>>,
    parting: Option<Parting>,
}

pub struct Side<G: Game, B> {
    name: String,
    playback: Playback<G, B>,
    timeline: Timeline<G>,
    lines: DebugLines,
}

/// Where two replays part.
#[derive(Serialize)]
pub struct Parting {
    step: Step,
    /// The first body that differs, as text, since JavaScript's numbers cannot hold every id.
    body: Option<String>,
    text: String,
}

impl Parting {
    pub fn of(comparison: &Comparison) -> Option<Self> {
        let first = comparison.traces.as_ref().and_then(|traces| traces.first.as_ref());
        let replayed = comparison.diff.as_ref().and_then(|diff| diff.parting());
        // A trace's step is taken after its rules, so what is drawn differs only on arriving at the next.
        let step = replayed.map(|parting| parting.step).or(first.map(|first| first.step))?;
        let body =
            first.and_then(|first| first.bodies.first().copied()).or_else(|| replayed?.bodies().first().copied());
        let mut text = first.map_or(format!("the games first differ at step {step}"), ToString::to_string);
        if replayed.is_none() {
            text += "\nThat is by their saved traces. Both are drawn as this machine plays them, which is alike.";
        }
        Some(Self { step, body: body.map(|body| body.to_string()), text })
    }
}

impl<G: Game, B: PhysicsBackend> Side<G, B> {
    /// Plays all of it once, for the timeline and the keyframes.
    pub fn play_through(name: String, mut playback: Playback<G, B>) -> Self {
        playback.set_keyframe_budget(KEYFRAME_BYTES);
        let (mut timeline, mut progress) = (Timeline::new(), Progress::new(playback.record().steps));
        while !playback.is_at_end() {
            timeline.add(playback.advance(1));
            progress.step();
        }
        Self { name, playback, timeline, lines: DebugLines::new() }
    }

    fn summary(&self) -> Value {
        let (record, verdict) = (self.playback.record(), self.playback.verdict());
        json!({
            "name": self.name,
            "steps": record.steps,
            "verdict": verdict.to_string(),
            "failedStep": verdict.first_failed_step(),
            "lanes": self.timeline.lanes(record),
            "unlistedFrom": self.timeline.unlisted_from(),
        })
    }

    /// Passes its lines at `step` to `add`, and gives the rest of what the page shows.
    fn draw(&mut self, step: Step, selected: Option<BodyId>, add: impl FnOnce(&[DebugLine])) -> Result<Value, Error> {
        self.playback.seek(step)?;
        let game = self.playback.simulation();
        let (drawn, left_out) = lines::drawable(game.world(), game.assets());
        add(self.lines.update(game.world(), game.assets(), drawn));
        let state = serde_json::to_string_pretty(game.game())
            .unwrap_or_else(|error| format!("The state has no JSON form: {error}"));
        Ok(json!({
            "leftOut": left_out,
            "state": shortened(state, MAX_STATE_BYTES),
            "body": selected.and_then(|body| bodies::describe(game.world(), body)),
            "lanes": self.timeline.at(step, self.playback.record(), game.check()),
        }))
    }
}

impl<G: Game, B: PhysicsBackend> Viewer<G, B> {
    pub fn new(sides: Vec<Side<G, B>>, parting: Option<Parting>) -> Self {
        Self { sides, parting }
    }
}

impl<G: Game, B: PhysicsBackend> Answers for Viewer<G, B> {
    fn summary(&self) -> Value {
        let (rate, sides) =
            (self.sides[0].playback.record().config.rate, Vec::from_iter(self.sides.iter().map(Side::summary)));
        json!({ "game": G::ID.to_string(), "rate": rate, "sides": sides, "parting": self.parting })
    }

    fn frame(&mut self, step: Step, selected: Option<BodyId>, known: &[&str]) -> Result<Vec<u8>, Error> {
        let mut batches = Batches::new(known);
        let sides = self.sides.iter_mut().enumerate();
        let moments = sides.map(|(index, side)| side.draw(step, selected, |lines| batches.add(index, lines, selected)));
        let moments = moments.collect::<Result<_, _>>()?;
        Ok(batches.into_frame(moments))
    }

    fn pick(&mut self, step: Step, ray: Ray) -> Result<Option<BodyId>, Error> {
        self.sides.iter_mut().try_for_each(|side| side.playback.seek(step))?;
        Ok(bodies::pick(self.sides.iter().map(|side| side.playback.simulation().view().world), ray))
    }
}
