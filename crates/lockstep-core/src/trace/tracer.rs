//! Adds each step to a trace, at a cost that follows what moves, and within a bound on memory.

use lockstep_physics_api::{BodyId, BodyState, Checksum, Command, PhysicsBackend};
use serde::Serialize;

use super::{Details, Frame, Trace};
use crate::check::hash_of;
use crate::{Action, Entry, Game, GameId, Simulation};

/// A command may hold a whole mesh.
const MAX_LINE_BYTES: usize = 1_000;
/// Of inputs, and of commands, in one step.
const MAX_LINES: usize = 1_000;
/// The hashes may fill one part in this many of the memory. Their list may have room for as many again.
const HASH_SHARE: usize = 16;
/// A frame's place in a list that may be half empty, and what the allocator adds to its two parts.
const FRAME_OVERHEAD: usize = 2 * size_of::<Frame>() + 32;

pub(crate) struct Tracer {
    trace: Trace,
    max_bytes: usize,
    frame_bytes: usize,
    /// The sum of every body's hash, so that a change to one needs no other.
    bodies_hash: u64,
    /// The bodies that were awake or commanded at the last step, which its physics may have changed.
    stirred: Vec<BodyId>,
}

/// What has been done to a traced world since its last step was taken down.
pub(crate) struct Edits {
    commands: Vec<String>,
    /// Whether a body may have changed that is neither awake nor named by a command.
    may_reach_any_body: bool,
}

impl Edits {
    pub(crate) fn new() -> Self {
        Self { commands: Vec::new(), may_reach_any_body: false }
    }

    pub(crate) fn on_command(&mut self, command: &Command) {
        self.may_reach_any_body |= command.body().is_none() && command.joint().is_none();
        if self.commands.len() < MAX_LINES {
            self.commands.push(json_line(command));
        }
    }

    pub(crate) fn on_new_world(&mut self, run: u32) {
        self.commands.push(format!("a new world, of run {run}"));
    }

    pub(crate) fn on_unrecorded_change(&mut self) {
        self.may_reach_any_body = true;
    }
}

impl Tracer {
    pub(crate) fn new(game: GameId, max_bytes: usize) -> Self {
        Self { trace: Trace::new(game), max_bytes, frame_bytes: 0, bodies_hash: 0, stirred: Vec::new() }
    }

    pub(crate) fn trace(&self) -> &Trace {
        &self.trace
    }

    pub(crate) fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    /// Takes down a step whose `entries` have been applied, and whose physics has yet to run.
    pub(crate) fn record<G: Game, B: PhysicsBackend>(
        &mut self,
        simulation: &Simulation<G, B>,
        entries: &[Entry<G::Input>],
        edits: Edits,
    ) {
        if self.trace.end != simulation.step() {
            *self = Self::new(G::declaration().id, self.max_bytes);
        }
        let stirred: Vec<_> = if edits.may_reach_any_body || self.trace.hashes.is_empty() {
            simulation.world().poses().map(|(id, _)| id).chain(self.trace.bodies.keys().copied()).collect()
        } else {
            simulation.world.touched_bodies().collect()
        };
        let mut suspects = std::mem::replace(&mut self.stirred, stirred);
        suspects.extend(&self.stirred);
        suspects.sort_unstable();
        suspects.dedup();
        let changes = suspects.into_iter().filter_map(|id| self.update_body(id, simulation.world().body(id)));
        let earlier_bodies = changes.collect();

        let state = simulation.inspect_all_but_bodies();
        let hash = hash_of(&(self.bodies_hash, state.game_hash, &state.others));
        let inputs = entries.iter().take(MAX_LINES).map(describe).collect();
        let details = postcard::to_stdvec(&Details { state, inputs, commands: edits.commands });
        self.trace.end = simulation.step() + 1;
        self.push(hash, Frame { details: details.expect("the details are plain data").into(), earlier_bodies });
    }

    /// If the body has changed, this gives what it was.
    fn update_body(&mut self, id: BodyId, body: Option<BodyState>) -> Option<(BodyId, Option<BodyState>)> {
        let earlier = match body {
            Some(body) => self.trace.bodies.insert(id, body),
            None => self.trace.bodies.remove(&id),
        };
        let [hash, earlier_hash] = [body, earlier].map(|body| body.as_ref().map_or(0, body_hash));
        self.bodies_hash = self.bodies_hash.wrapping_add(hash).wrapping_sub(earlier_hash);
        (hash != earlier_hash).then_some((id, earlier))
    }

    fn push(&mut self, hash: Checksum, frame: Frame) {
        let Trace { hashes, frames, .. } = &mut self.trace;
        let hash_bytes = self.max_bytes / HASH_SHARE;
        if hashes.len() >= hash_bytes / size_of::<Checksum>() {
            hashes.pop_front();
        }
        hashes.push_back(hash);
        self.frame_bytes += frame.bytes();
        frames.push_back(frame);
        while self.frame_bytes > self.max_bytes - 2 * hash_bytes
            && let Some(oldest) = frames.pop_front()
        {
            self.frame_bytes -= oldest.bytes();
        }
    }
}

impl Frame {
    fn bytes(&self) -> usize {
        FRAME_OVERHEAD + self.details.len() + size_of_val(&*self.earlier_bodies)
    }
}

/// It takes a word at a time, as the checks' hash, a byte at a time, would be most of the cost of tracing.
fn body_hash(body: &BodyState) -> u64 {
    let vectors = [body.position, body.velocity, body.spin].map(|vector| vector.to_array());
    let numbers = vectors.into_iter().flatten().chain(body.rotation.to_array()).map(f64::to_bits);
    let words = [body.id.to_bits(), body.tag, body.asleep.into()].into_iter().chain(numbers);
    words.fold(1, |hash: u64, word| {
        let product = (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        product ^ (product >> 29)
    })
}

fn describe<I: Serialize>(Entry { player, action }: &Entry<I>) -> String {
    match action {
        Action::Join(_) => format!("player {player} joins"),
        Action::Input(input) => format!("player {player}: {}", json_line(input)),
        Action::Leave => format!("player {player} leaves"),
        Action::Presence(presence) => format!("player {player} is {presence}"),
        Action::Subject(_) => format!("player {player} is identified"),
    }
}

fn json_line(value: &impl Serialize) -> String {
    let mut line = serde_json::to_string(value).unwrap_or_else(|error| format!("(no JSON form: {error})"));
    if line.len() > MAX_LINE_BYTES {
        line.truncate(line.floor_char_boundary(MAX_LINE_BYTES));
        line.push('…');
    }
    line
}
