//! Debug lines for a page: one buffer for each kind, as a renderer takes them.

use lockstep_core::{DebugLine, DebugLineKind};

/// The `DebugLines` of the TypeScript package.
#[derive(Debug, PartialEq)]
pub(crate) struct LineBatch {
    pub(crate) kind: DebugLineKind,
    /// The x, y and z of both ends of each line.
    pub(crate) positions: Vec<f32>,
}

impl LineBatch {
    /// As `0xRRGGBB`.
    pub(crate) fn color(&self) -> u32 {
        let [red, green, blue] = self.kind.color();
        u32::from_be_bytes([0, red, green, blue])
    }
}

/// In the order of the kinds, so that a page that draws them in turn has the marks over the colliders.
pub(super) fn batches(lines: &[DebugLine]) -> Vec<LineBatch> {
    let mut batches: Vec<LineBatch> = Vec::new();
    for run in lines.chunk_by(|one, next| one.kind == next.kind) {
        let kind = run[0].kind;
        let index = batches.partition_point(|batch| batch.kind < kind);
        if batches.get(index).is_none_or(|batch| batch.kind != kind) {
            batches.insert(index, LineBatch { kind, positions: Vec::new() });
        }
        let positions = &mut batches[index].positions;
        positions.reserve(run.len() * 6);
        for &DebugLine { ends: [a, b], .. } in run {
            positions.extend_from_slice(&[a.x as f32, a.y as f32, a.z as f32, b.x as f32, b.y as f32, b.z as f32]);
        }
    }
    batches
}
