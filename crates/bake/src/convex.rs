//! Hulls and convex decompositions.
//!
//! They are made before a mesh is scaled: a scale keeps a hull a hull, so every copy shares them.

use std::collections::BTreeSet;
use std::panic::catch_unwind;

use lockstep_physics_api::level::writing::Piece;
use lockstep_physics_api::limits::MAX_HULL_POINTS;
use lockstep_physics_api::{Shape, Vec3};
use parry3d::math::Vector;
use parry3d::transformation::vhacd::{VHACD, VHACDParameters};

use crate::error::Fallible;

pub(crate) const FLAT: &str = "its mesh is flat, and this shape needs a volume; give it some thickness";
/// A dent of this share of a mesh's size is too small for a decomposition to keep.
const FLUSH: f64 = 1e-3;

/// The corners of the hull of `points`, if a world would take them.
pub(crate) fn hull(points: &[[f32; 3]]) -> Fallible<Piece> {
    let points = corners(points)?;
    if points.len() > MAX_HULL_POINTS {
        let count = points.len();
        return Err(format!("its hull has {count} corners, and the limit is {MAX_HULL_POINTS}; give it a -collider"));
    }
    Shape::ConvexHull { points: widened(&points) }.validate().map_err(|_| FLAT)?;
    Ok(Piece { points, triangles: Vec::new() })
}

/// At most `max_parts` hulls that together have about the mesh's shape.
pub(crate) fn decompose(mesh: &Piece, max_parts: u32) -> Fallible<Vec<Piece>> {
    // Parry's voxels need a volume, and they make even a cube look worth cutting up.
    let corners = corners(&mesh.points)?;
    if corners.len() <= MAX_HULL_POINTS && is_closed(mesh) && lies_on_hull(mesh, &widened(&corners)) {
        return Ok(vec![hull(&corners)?]);
    }
    // Parry halves each part in turn, and does that once more than it is asked to.
    let parameters = VHACDParameters { max_convex_hulls: 1 << (max_parts.ilog2() - 1), ..Default::default() };
    let points: Vec<Vector> = mesh.points.iter().copied().map(Vector::from_array).collect();
    let hull_of = |points: Vec<Vector>| hull(&Vec::from_iter(points.iter().map(Vector::to_array)));
    // Parry's own hulls assert, and it has no way to give an error instead.
    let parts = catch_unwind(|| {
        let decomposition = VHACD::decompose(&parameters, &points, &mesh.triangles, true);
        let parts = decomposition.voxel_parts().iter().filter(|part| !part.is_empty());
        let hulls = parts.map(|part| {
            // What a part has of a thin wall is flat, but its voxels are not.
            let surface = part.compute_primitive_intersections(&points, &mesh.triangles);
            hull_of(surface).or_else(|_| hull_of(part.compute_convex_hull(1).0))
        });
        hulls.collect::<Fallible<Vec<Piece>>>()
    });
    match parts {
        Ok(Ok(parts)) if !parts.is_empty() => Ok(parts),
        _ => Err("its mesh could not be cut into convex parts; use -hull, or give it -collider children".to_owned()),
    }
}

fn is_closed(mesh: &Piece) -> bool {
    let edges: BTreeSet<_> = mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]).collect();
    edges.iter().all(|&(from, to)| edges.contains(&(to, from)))
}

/// Whether no triangle has corners of the hull in front of it.
fn lies_on_hull(mesh: &Piece, corners: &[Vec3]) -> bool {
    let points = widened(&mesh.points);
    let size = corners.iter().map(|corner| (*corner - corners[0]).length()).fold(0.0, f64::max);
    mesh.triangles.iter().all(|triangle| {
        let [a, b, c] = triangle.map(|corner| points[corner as usize]);
        let normal = (b - a).cross(c - a);
        let flush = normal.length() * size * FLUSH;
        corners.iter().all(|corner| normal.dot(*corner - a) <= flush)
    })
}

fn corners(points: &[[f32; 3]]) -> Fallible<Vec<[f32; 3]>> {
    let triangles = Shape::hull_triangles(&widened(points)).ok_or(FLAT)?;
    let corners = BTreeSet::from_iter(triangles.into_flattened());
    Ok(corners.into_iter().map(|corner| points[corner as usize]).collect())
}

fn widened(points: &[[f32; 3]]) -> Vec<Vec3> {
    points.iter().map(|point| point.map(f64::from).into()).collect()
}
