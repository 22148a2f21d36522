//! What a game was at each of its steps, so that two machines can find the first at which they differ.
//!
//! A step is taken down after its rules and entries and before its physics. What the rules did wrong
//! then shows at its own step, in the bodies that they touched, before contacts have spread it.

mod first_difference;
mod tracer;

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::ops::Range;

use lockstep_physics_api::{BodyId, BodyState, Checksum};
use serde::{Deserialize, Serialize};

pub use self::first_difference::{BothSides, FirstDifference};
pub(crate) use self::tracer::{Edits, Tracer};
use crate::{DataMeter, GameId, Inspection, Step};

/// For the lists of one step, beside their text. It is twice what a tracer writes, and a trace may be a stranger's.
const MAX_DETAILS_MEMORY: usize = 100_000;

/// The steps that a game has taken since [tracing](crate::Simulation::set_tracing) began: a hash of
/// each, and for the latest, every field, input and command.
///
/// It is plain data, and comparing two needs neither the game nor a backend.
// Stored in trace files and sent between peers: its fields are frozen, as are those of the two types below.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    game: GameId,
    /// The step after the last. Both lists end there.
    end: Step,
    hashes: VecDeque<Checksum>,
    frames: VecDeque<Frame>,
    /// As of the last step.
    bodies: BTreeMap<BodyId, BodyState>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Frame {
    /// The postcard form of its [`Details`], which is small and has a known size.
    details: Box<[u8]>,
    /// What each body that has changed was at the step before.
    earlier_bodies: Box<[(BodyId, Option<BodyState>)]>,
}

#[derive(Serialize, Deserialize)]
struct Details {
    /// With no bodies.
    state: Inspection,
    inputs: Vec<String>,
    commands: Vec<String>,
}

impl Trace {
    /// A bound on memory that suits most games: 64 MB.
    pub const DEFAULT_BYTES: usize = 64_000_000;

    fn new(game: GameId) -> Self {
        Self { game, end: 0, hashes: VecDeque::new(), frames: VecDeque::new(), bodies: BTreeMap::new() }
    }

    /// The rules that it is of.
    pub fn game(&self) -> &GameId {
        &self.game
    }

    /// The steps that it has a hash of.
    pub fn steps(&self) -> Range<Step> {
        self.end.saturating_sub(self.hashes.len() as Step)..self.end
    }

    /// The steps that it still has the fields of.
    pub fn detailed_steps(&self) -> Range<Step> {
        self.end.saturating_sub(self.frames.len() as Step)..self.end
    }

    /// The first step that both have and that differs, with what differed then.
    pub fn first_difference(&self, theirs: &Self) -> Option<FirstDifference> {
        let shared = self.steps().start.max(theirs.steps().start)..self.end.min(theirs.end);
        let step = shared.clone().find(|step| self.hash_at(*step) != theirs.hash_at(*step))?;
        let is_exact = step == 0 || step > shared.start;
        Some(FirstDifference::new(step, is_exact, self.details_at(step).zip(theirs.details_at(step))))
    }

    /// A part that is small enough to send: the fields of `step`, and the hashes of up to `most_hashes` steps that end there.
    #[doc(hidden)]
    pub fn excerpt(&self, step: Step, most_hashes: Step) -> Self {
        let end = self.end.min(step.saturating_add(1));
        let start = self.steps().start.max(end.saturating_sub(most_hashes));
        let frame = self.frame_index(end.saturating_sub(1));
        let without_past = |index: usize| Frame { earlier_bodies: Box::default(), ..self.frames[index].clone() };
        Self {
            game: self.game.clone(),
            end,
            hashes: (start..end).map(|step| self.hash_at(step)).collect(),
            frames: frame.map(without_past).into_iter().collect(),
            bodies: frame.map(|index| self.bodies_at(index)).unwrap_or_default(),
        }
    }

    fn hash_at(&self, step: Step) -> Checksum {
        self.hashes[(step - self.steps().start) as usize]
    }

    fn frame_index(&self, step: Step) -> Option<usize> {
        let steps = self.detailed_steps();
        steps.contains(&step).then(|| (step - steps.start) as usize)
    }

    fn bodies_at(&self, frame: usize) -> BTreeMap<BodyId, BodyState> {
        let mut bodies = self.bodies.clone();
        for (id, earlier) in self.frames.range(frame + 1..).rev().flat_map(|frame| &frame.earlier_bodies) {
            match earlier {
                Some(body) => bodies.insert(*id, *body),
                None => bodies.remove(id),
            };
        }
        bodies
    }

    fn details_at(&self, step: Step) -> Option<Details> {
        let frame = self.frame_index(step)?;
        let (meter, mut bytes) =
            (DataMeter::new(MAX_DETAILS_MEMORY), postcard::Deserializer::from_bytes(&self.frames[frame].details));
        let mut details = Details::deserialize(meter.watch(&mut bytes)).ok()?;
        details.state.bodies = self.bodies_at(frame).into_values().collect();
        Some(details)
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Trace of {}: steps {:?}, with the fields of {:?}", self.game, self.steps(), self.detailed_steps())
    }
}
