//! The edges that stand for each shape, in its own frame.

use std::f64::consts::TAU;

use lockstep_physics_api::{Heightfield, Shape, Trimesh, Vec3};

use crate::math;

/// A multiple of four, so that a circle has a corner on each axis, where other lines meet it.
const CIRCLE_SEGMENTS: usize = 24;
/// Two triangles of a hull are one face if they meet at less than this many radians. It allows for
/// points that a modelling tool has rounded.
const FLAT_ANGLE: f64 = 1e-3;
const SIDES: [Vec3; 4] = [Vec3::X, Vec3::Z, Vec3::new(-1.0, 0.0, 0.0), Vec3::new(0.0, 0.0, -1.0)];

/// Edges share their points, so that each point is posed only once.
#[derive(Clone, Debug, Default)]
pub(super) struct Outline {
    pub(super) points: Vec<Vec3>,
    /// Indices into `points`.
    pub(super) edges: Vec<[u32; 2]>,
}

impl Outline {
    /// `shape` must be valid. The name of an asset has no edges.
    pub(super) fn of(shape: &Shape) -> Self {
        match *shape {
            Shape::Ball { radius } => Self::ball(radius),
            Shape::Cuboid { half_extents } => Self::cuboid(half_extents),
            Shape::Capsule { half_height, radius } => Self::capsule(half_height, radius),
            Shape::Cylinder { half_height, radius } => Self::cylinder(half_height, radius),
            Shape::Cone { half_height, radius } => Self::cone(half_height, radius),
            Shape::ConvexHull { ref points } => Self::hull(points),
            Shape::Trimesh(ref mesh) => Self::mesh(mesh),
            Shape::Heightfield(ref field) => Self::heightfield(field),
            _ => Self::default(),
        }
    }

    /// A rim about x, and a spoke that shows it roll.
    pub(super) fn wheel(radius: f64) -> Self {
        let mut outline = Self::default();
        outline.add_circle(Vec3::ZERO, Vec3::Y * radius, Vec3::Z * radius);
        outline.add_path([Vec3::ZERO, Vec3::Y * radius]);
        outline
    }

    fn ball(radius: f64) -> Self {
        let mut outline = Self::default();
        for (first, second) in [(Vec3::X, Vec3::Y), (Vec3::Y, Vec3::Z), (Vec3::Z, Vec3::X)] {
            outline.add_circle(Vec3::ZERO, first * radius, second * radius);
        }
        outline
    }

    fn cuboid(half: Vec3) -> Self {
        // Each bit of a corner's index is its side along one axis, so an edge changes one bit.
        let mut outline = Self::default();
        for corner in 0..8 {
            let side = |bit: u32| if corner & bit == 0 { -1.0 } else { 1.0 };
            outline.points.push(Vec3::new(half.x * side(1), half.y * side(2), half.z * side(4)));
            outline
                .edges
                .extend([1, 2, 4].into_iter().filter(|bit| corner & bit == 0).map(|bit| [corner, corner | bit]));
        }
        outline
    }

    fn capsule(half_height: f64, radius: f64) -> Self {
        if half_height == 0.0 {
            return Self::ball(radius);
        }
        let mut outline = Self::cylinder(half_height, radius);
        for outward in [Vec3::Y, -Vec3::Y] {
            for side in [Vec3::X, Vec3::Z] {
                outline.add_arc(outward * half_height, side * radius, outward * radius, CIRCLE_SEGMENTS / 2);
            }
        }
        outline
    }

    fn cylinder(half_height: f64, radius: f64) -> Self {
        let (mut outline, top) = (Self::default(), Vec3::Y * half_height);
        for centre in [top, -top] {
            outline.add_circle(centre, Vec3::X * radius, Vec3::Z * radius);
        }
        for side in SIDES {
            outline.add_path([side * radius - top, side * radius + top]);
        }
        outline
    }

    fn cone(half_height: f64, radius: f64) -> Self {
        let (mut outline, tip) = (Self::default(), Vec3::Y * half_height);
        outline.add_circle(-tip, Vec3::X * radius, Vec3::Z * radius);
        for side in SIDES {
            outline.add_path([side * radius - tip, tip]);
        }
        outline
    }

    fn hull(points: &[Vec3]) -> Self {
        let mut sides = Vec::new();
        for triangle in Shape::hull_triangles(points).unwrap_or_default() {
            let [a, b, c] = triangle.map(|corner| points[corner as usize]);
            let normal = (b - a).cross(c - a).normalized().unwrap_or_default();
            sides.extend(edges_of(triangle).map(|edge| (edge, normal)));
        }
        // A hull is closed, so this pairs up the two triangles of each edge.
        sides.sort_unstable_by_key(|(edge, _)| *edge);
        let is_crease = |one: Vec3, other: Vec3| (one - other).length() > FLAT_ANGLE;
        let edges = sides.chunks_exact(2).filter(|pair| is_crease(pair[0].1, pair[1].1)).map(|pair| pair[0].0);
        Self { points: points.to_vec(), edges: edges.collect() }
    }

    fn mesh(mesh: &Trimesh) -> Self {
        let (points, new_indices) = weld(&mesh.vertices);
        let triangles = mesh.triangles.iter().map(|triangle| triangle.map(|corner| new_indices[corner as usize]));
        let mut edges: Vec<[u32; 2]> = triangles.flat_map(edges_of).filter(|[from, to]| from != to).collect();
        edges.sort_unstable();
        edges.dedup();
        Self { points, edges }
    }

    fn heightfield(Heightfield { heights, scale, .. }: &Heightfield) -> Self {
        let mut outline = Self::default();
        let across = |index: usize, count: usize| index as f64 / (count - 1) as f64 - 0.5;
        for (row, row_heights) in heights.iter().enumerate() {
            let columns = row_heights.len();
            for (column, height) in row_heights.iter().enumerate() {
                let here = outline.points.len() as u32;
                let (x, z) = (across(column, columns), across(row, heights.len()));
                outline.points.push(Vec3::new(x * scale.x, height * scale.y, z * scale.z));
                if column > 0 {
                    outline.edges.push([here - 1, here]);
                }
                if row > 0 {
                    outline.edges.push([here - columns as u32, here]);
                }
                // The diagonal along which the engine splits the cell.
                if row > 0 && column > 0 {
                    outline.edges.push([here - columns as u32, here - 1]);
                }
            }
        }
        outline
    }

    fn add_circle(&mut self, centre: Vec3, first: Vec3, second: Vec3) {
        self.add_arc(centre, first, second, CIRCLE_SEGMENTS);
    }

    /// It starts at the radius `first`, and turns toward the radius `second`.
    fn add_arc(&mut self, centre: Vec3, first: Vec3, second: Vec3, segments: usize) {
        self.add_path((0..=segments).map(|index| {
            let angle = TAU * index as f64 / CIRCLE_SEGMENTS as f64;
            centre + first * math::cos(angle) + second * math::sin(angle)
        }));
    }

    fn add_path(&mut self, points: impl IntoIterator<Item = Vec3>) {
        let start = self.points.len() as u32;
        self.points.extend(points);
        self.edges.extend((start + 1..self.points.len() as u32).map(|end| [end - 1, end]));
    }
}

/// Each has its lesser index first, so that neighbours name their edge alike.
fn edges_of([a, b, c]: [u32; 3]) -> [[u32; 2]; 3] {
    [[a.min(b), a.max(b)], [b.min(c), b.max(c)], [c.min(a), c.max(a)]]
}

/// The distinct points, and each vertex's index among them. A modelling tool writes a corner again
/// for each face that it is in.
fn weld(vertices: &[Vec3]) -> (Vec<Vec3>, Vec<u32>) {
    let mut order: Vec<usize> = (0..vertices.len()).collect();
    // Adding zero turns -0 into 0.
    order.sort_unstable_by_key(|&index| vertices[index].to_array().map(|part| (part + 0.0).to_bits()));
    let (mut points, mut new_indices) = (Vec::new(), vec![0; vertices.len()]);
    for index in order {
        if points.last() != Some(&vertices[index]) {
            points.push(vertices[index]);
        }
        new_indices[index] = points.len() as u32 - 1;
    }
    (points, new_indices)
}
