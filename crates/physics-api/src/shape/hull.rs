//! A convex hull in whole numbers.
//!
//! Parry starts its hull from an eigen-decomposition that calls the platform's maths library, so
//! the order of its faces can differ between systems. This is quickhull on a grid, where every
//! test is exact.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

type Point = [i128; 3];

/// Grid cells along the longest side. The largest product below is then under 2¹⁰⁰.
const GRID: f64 = (1_u64 << 30) as f64;
/// A point this few cells outside a face is rounding noise, and would only add slivers.
const FLUSH: f64 = 256.0;

struct Face {
    corners: [usize; 3],
    origin: Point,
    normal: Point,
    /// The least height at which a point counts as outside.
    flush: i128,
    /// Points outside this face that no other face has claimed.
    outside: Vec<usize>,
}

impl Face {
    fn new(points: &[Point], corners: [usize; 3]) -> Self {
        let [a, b, c] = corners.map(|corner| points[corner]);
        let normal = cross(minus(b, a), minus(c, a));
        let length = normal.iter().map(|part| *part as f64 * *part as f64).sum::<f64>().sqrt();
        Self { corners, origin: a, normal, flush: (length * FLUSH) as i128, outside: Vec::new() }
    }

    /// The distance above it, times twice its area.
    fn height(&self, point: Point) -> i128 {
        dot(self.normal, minus(point, self.origin))
    }

    fn edges(&self) -> [(usize, usize); 3] {
        let [a, b, c] = self.corners;
        [(a, b), (b, c), (c, a)]
    }
}

#[derive(Default)]
struct Surface {
    /// By the order in which they were made.
    faces: BTreeMap<usize, Face>,
    /// The last face to have each directed edge.
    by_edge: BTreeMap<(usize, usize), usize>,
    made: usize,
}

impl Surface {
    /// Adds faces, and gives each of the `unclaimed` points to the first that it is outside.
    fn add(&mut self, points: &[Point], mut faces: Vec<Face>, unclaimed: impl Iterator<Item = usize>) {
        for index in unclaimed {
            if let Some(face) = faces.iter_mut().find(|face| face.height(points[index]) > face.flush) {
                face.outside.push(index);
            }
        }
        for face in faces {
            self.by_edge.extend(face.edges().map(|edge| (edge, self.made)));
            self.faces.insert(self.made, face);
            self.made += 1;
        }
    }

    /// Takes away the faces that `apex` is above, oldest first. They are one patch, with `first` in it.
    fn remove_lit(&mut self, first: usize, apex: Point) -> Vec<Face> {
        let (mut lit, mut waiting) = (BTreeMap::new(), vec![first]);
        while let Some(id) = waiting.pop() {
            if let Entry::Occupied(found) = self.faces.entry(id)
                && found.get().height(apex) > 0
            {
                waiting.extend(found.get().edges().iter().filter_map(|(a, b)| self.by_edge.get(&(*b, *a))));
                lit.insert(id, found.remove());
            }
        }
        lit.into_values().collect()
    }
}

/// The hull's triangles, as indices into `points`, wound outward.
pub(super) fn convex_hull(points: &[[f64; 3]]) -> Option<Vec<[u32; 3]>> {
    let points = on_grid(points);
    let mut surface = Surface::default();
    surface.add(&points, tetrahedron(&points)?, 0..points.len());
    // Only new faces are given points, so one pass in order of age leaves none outside.
    let mut at = 0;
    while let Some((&id, face)) = surface.faces.range(at..).next() {
        at = id + 1;
        let Some(&apex) = face.outside.iter().max_by_key(|index| face.height(points[**index])) else { continue };
        let lit = surface.remove_lit(id, points[apex]);
        let edges: BTreeSet<_> = lit.iter().flat_map(Face::edges).collect();
        let horizon = edges.iter().filter(|(a, b)| !edges.contains(&(*b, *a)));
        let cone = horizon.map(|(a, b)| Face::new(&points, [*a, *b, apex])).collect();
        surface.add(&points, cone, lit.into_iter().flat_map(|face| face.outside));
    }
    Some(surface.faces.values().map(|face| face.corners.map(|corner| corner as u32)).collect())
}

fn on_grid(points: &[[f64; 3]]) -> Vec<Point> {
    let offset = |point: &[f64; 3]| [0, 1, 2].map(|axis| point[axis] - points[0][axis]);
    let reach = points.iter().flat_map(offset).fold(0.0, |reach, part| part.abs().max(reach));
    points.iter().map(|point| offset(point).map(|part| (part / reach * GRID).round() as i128)).collect()
}

/// Four corners of the hull that are far apart, unless all the points are in one plane.
fn tetrahedron(points: &[Point]) -> Option<Vec<Face>> {
    // Of equal candidates, the last in coordinate order is a corner, and not the middle of an edge.
    let furthest = |by: &dyn Fn(Point) -> i128| (0..points.len()).max_by_key(|i| (by(points[*i]), points[*i]));
    let size = |vector: Point| vector.iter().map(|part| part.abs()).sum();
    let a = furthest(&|point| point[0])?;
    let b = furthest(&|point| size(minus(point, points[a])))?;
    let c = furthest(&|point| size(cross(minus(points[b], points[a]), minus(point, points[a]))))?;
    let base = Face::new(points, [a, b, c]);
    let d = furthest(&|point| base.height(point).abs())?;
    let (b, c) = match base.height(points[d]).signum() {
        0 => return None,
        1 => (c, b),
        _ => (b, c),
    };
    Some([[a, b, c], [b, a, d], [c, b, d], [a, c, d]].map(|corners| Face::new(points, corners)).into())
}

fn minus(a: Point, b: Point) -> Point {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

fn dot(a: Point, b: Point) -> i128 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Point, b: Point) -> Point {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}
