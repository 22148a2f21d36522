//! Tidies a mesh as modelling tools export it, so that it smooths and weighs as it looks.

use std::collections::{HashMap, HashSet};

use lockstep_physics_api::Vec3;

/// A triangle that is thinner than this share of its length has no normal to speak of.
const THINNEST: f64 = 1e-6;

/// The mesh with each corner once, each triangle once whichever way it faces, no triangle without
/// area, and neighbours wound alike. The maps are only looked up, so their order does not matter.
pub(crate) fn tidied(vertices: &[Vec3], triangles: &[[u32; 3]]) -> (Vec<Vec3>, Vec<[u32; 3]>) {
    let (mut corners, mut kept) = (Vec::new(), Vec::new());
    let (mut corner_at, mut seen) = (HashMap::new(), HashSet::new());
    for triangle in triangles {
        let points = triangle.map(|index| vertices[index as usize]);
        if !has_area(points) {
            continue;
        }
        let welded = points.map(|point| {
            *corner_at.entry(key(point)).or_insert_with(|| {
                corners.push(point);
                corners.len() as u32 - 1
            })
        });
        let mut sorted = welded;
        sorted.sort_unstable();
        if seen.insert(sorted) {
            kept.push(welded);
        }
    }
    wind_alike(&mut kept);
    (corners, kept)
}

/// The points in their order, each once.
pub(crate) fn distinct(points: impl Iterator<Item = Vec3>) -> Vec<Vec3> {
    let mut seen = HashSet::new();
    points.filter(|point| seen.insert(key(*point))).collect()
}

/// Whether a tidied mesh holds a volume: each edge is crossed as often one way as the other.
pub(crate) fn is_closed(triangles: &[[u32; 3]]) -> bool {
    let mut forward: Vec<_> = triangles.iter().copied().flat_map(edges).collect();
    let mut backward: Vec<_> = forward.iter().map(|(from, to)| (*to, *from)).collect();
    forward.sort_unstable();
    backward.sort_unstable();
    forward == backward
}

/// Adding zero turns -0.0 into 0.0.
fn key(point: Vec3) -> [u64; 3] {
    point.to_array().map(|part| (part + 0.0).to_bits())
}

fn has_area([a, b, c]: [Vec3; 3]) -> bool {
    let longest_squared = [b - a, c - b, a - c].map(|side| side.dot(side)).into_iter().fold(0.0, f64::max);
    (b - a).cross(c - a).length() > THINNEST * longest_squared
}

fn edges([a, b, c]: [u32; 3]) -> [(u32, u32); 3] {
    [(a, b), (b, c), (c, a)]
}

/// Spreads the winding of each patch's first triangle across the edges that just two share.
fn wind_alike(triangles: &mut [[u32; 3]]) {
    let undirected = |(from, to): (u32, u32)| (from.min(to), from.max(to));
    let mut sides: Vec<((u32, u32), usize)> =
        (0..triangles.len()).flat_map(|index| edges(triangles[index]).map(|edge| (undirected(edge), index))).collect();
    sides.sort_unstable();
    let mut neighbours = vec![Vec::new(); triangles.len()];
    for sharing in sides.chunk_by(|a, b| a.0 == b.0) {
        if let [(_, a), (_, b)] = *sharing {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
    }
    let mut is_wound = vec![false; triangles.len()];
    for first in 0..triangles.len() {
        let mut waiting = if is_wound[first] { continue } else { vec![first] };
        is_wound[first] = true;
        while let Some(index) = waiting.pop() {
            for &next in &neighbours[index] {
                if !std::mem::replace(&mut is_wound[next], true) {
                    if edges(triangles[next]).iter().any(|edge| edges(triangles[index]).contains(edge)) {
                        triangles[next].swap(1, 2);
                    }
                    waiting.push(next);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exported_square_comes_out_as_two_triangles_that_face_one_way() {
        let [a, b, c, d] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 0.0, 1.0], [-0.0, 0.0, 1.0]].map(Vec3::from);
        let vertices = [a, b, c, a, c, d, a.lerp(c, 0.5)];
        let exported = [[0, 1, 2], [2, 1, 3], [0, 0, 1], [0, 6, 2], [3, 5, 4]];
        let (corners, triangles) = tidied(&vertices, &exported);
        assert_eq!((corners, &triangles), (vec![a, b, c, d], &vec![[0, 1, 2], [0, 2, 3]]));
        assert!(!is_closed(&triangles));
    }

    #[test]
    fn a_tetrahedron_is_closed_however_its_faces_were_wound() {
        let vertices = [Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
        let mixed = [[0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 3]];
        assert!(!is_closed(&mixed) && is_closed(&tidied(&vertices, &mixed).1));
    }
}
