//! A frame as the page gets it: the length of some JSON in four bytes, that JSON, and the lines as `f32`s.
//!
//! Lines go in a batch for each kind, and one that the page has already is left out. A level is so sent only once.

use std::collections::BTreeMap;

use lockstep3d::{Assets, BodyId, BodyState, DebugLine, DebugLineKind, Shape, WorldView};
use serde::Serialize;
use serde_json::{Value, json};

/// For each side. A small link can hold shapes whose lines would take gigabytes.
const MAX_LINES: usize = 1_000_000;

pub struct Batches<'a> {
    known: &'a [&'a str],
    batches: Vec<Batch>,
    numbers: Vec<u8>,
}

#[derive(Serialize)]
struct Batch {
    side: usize,
    kind: &'static str,
    color: [u8; 3],
    hash: String,
    /// How many numbers follow for it, unless the page has them.
    length: Option<usize>,
}

impl<'a> Batches<'a> {
    pub fn new(known: &'a [&'a str]) -> Self {
        Self { known, batches: Vec::new(), numbers: Vec::new() }
    }

    pub fn add(&mut self, side: usize, lines: &[DebugLine], selected: Option<BodyId>) {
        let mut kinds: BTreeMap<DebugLineKind, Vec<u8>> = BTreeMap::new();
        let mut highlight = Vec::new();
        for run in lines.chunk_by(|one, next| (one.kind, one.body) == (next.kind, next.body)) {
            let DebugLine { kind, body, .. } = run[0];
            write_lines(run, kinds.entry(kind).or_default());
            if Some(body) == selected && kind < DebugLineKind::Joint {
                write_lines(run, &mut highlight);
            }
        }
        for (kind, numbers) in kinds {
            self.push(side, kind.name(), kind.color(), &numbers);
        }
        self.push(side, "selected", [0xff; 3], &highlight);
    }

    fn push(&mut self, side: usize, kind: &'static str, color: [u8; 3], numbers: &[u8]) {
        let hash = blake3::hash(numbers).to_hex()[..16].to_owned();
        let is_new = !self.known.contains(&hash.as_str());
        if is_new {
            self.numbers.extend_from_slice(numbers);
        }
        self.batches.push(Batch {
            side,
            kind,
            color,
            hash,
            length: is_new.then_some(numbers.len() / size_of::<f32>()),
        });
    }

    pub fn into_frame(self, sides: Vec<Value>) -> Vec<u8> {
        let mut head = json!({ "sides": sides, "batches": self.batches }).to_string().into_bytes();
        // A typed array must start at a multiple of its items' size.
        head.resize(head.len().next_multiple_of(size_of::<f32>()), b' ');
        [&(head.len() as u32).to_le_bytes()[..], &head, &self.numbers].concat()
    }
}

/// The bodies whose outlines fit in a frame, and the number of those that do not.
pub fn drawable(world: &dyn WorldView, assets: &Assets) -> (Vec<BodyState>, usize) {
    let mut room = MAX_LINES;
    let (drawn, left_out): (Vec<_>, Vec<_>) = world.bodies().partition(|body| {
        let lines = world.colliders(body.id).iter().map(|collider| rough_lines(&collider.desc.shape, assets)).sum();
        room.checked_sub(lines).map(|left| room = left).is_some()
    });
    (drawn, left_out.len())
}

fn rough_lines(shape: &Shape, assets: &Assets) -> usize {
    match shape {
        Shape::Asset(id) => assets.get(*id).map_or(0, |shape| rough_lines(shape, assets)),
        Shape::Trimesh(mesh) => 2 * mesh.triangles.len(),
        Shape::Heightfield(field) => 3 * field.heights.iter().map(Vec::len).sum::<usize>(),
        Shape::ConvexHull { points } => 3 * points.len(),
        Shape::Cuboid { .. } => 12,
        _ => 100,
    }
}

fn write_lines(lines: &[DebugLine], numbers: &mut Vec<u8>) {
    for DebugLine { ends: [a, b], .. } in lines {
        for number in [a.x, a.y, a.z, b.x, b.y, b.z] {
            numbers.extend_from_slice(&(number as f32).to_le_bytes());
        }
    }
}
