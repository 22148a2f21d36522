//! Hulls and convex decompositions, from parry.
//!
//! They are made before a mesh is scaled: a scale keeps a hull a hull, so every copy shares them.

use std::panic::catch_unwind;

use lockstep_physics_api::level::writing::Piece;
use lockstep_physics_api::limits::MAX_HULL_POINTS;
use lockstep_physics_api::{Shape, Vec3};
use parry3d::math::Vector;
use parry3d::transformation::try_convex_hull;
use parry3d::transformation::vhacd::{VHACD, VHACDParameters};

use crate::error::Fallible;

pub(crate) const FLAT: &str = "its mesh is flat, and this shape needs a volume; give it some thickness";

/// Only the points that are corners of the hull.
pub(crate) fn hull(mesh: &Piece) -> Fallible<Piece> {
    let points = vectors(mesh);
    // Parry gives up on some sets of points, or asserts. A world's own hull is exact, and takes them all.
    let corners = catch_unwind(|| try_convex_hull(&points).ok()).ok().flatten().map(|(corners, _)| corners);
    solid(&corners.unwrap_or(points))
}

/// At most `max_parts` hulls that together have about the mesh's shape.
pub(crate) fn decompose(mesh: &Piece, max_parts: u32) -> Fallible<Vec<Piece>> {
    // Parry's voxels need a volume. This is the whole mesh if it is small, and else a fair sample.
    let sample: Vec<Vector> = vectors(mesh).into_iter().step_by(mesh.points.len().div_ceil(MAX_HULL_POINTS)).collect();
    solid(&sample).or_else(|_| hull(mesh))?;

    // Parry halves each part in turn, and does that once more than it is asked to.
    let parameters = VHACDParameters { max_convex_hulls: 1 << (max_parts.ilog2() - 1), ..Default::default() };
    let points = vectors(mesh);
    let parts = catch_unwind(|| {
        let decomposition = VHACD::decompose(&parameters, &points, &mesh.triangles, true);
        let parts = decomposition.voxel_parts().iter().filter(|part| !part.is_empty());
        // A thin wall's exact hull is flat, but that of its voxels is not.
        let hulls = parts.map(|part| {
            let (exact, _) = part.compute_exact_convex_hull(&points, &mesh.triangles);
            solid(&exact).or_else(|_| solid(&part.compute_convex_hull(1).0))
        });
        hulls.collect::<Fallible<Vec<Piece>>>()
    });
    match parts {
        Ok(Ok(parts)) if !parts.is_empty() => Ok(parts),
        _ => Err("its mesh could not be cut into convex parts; use -hull, or give it -collider children".to_owned()),
    }
}

fn vectors(mesh: &Piece) -> Vec<Vector> {
    mesh.points.iter().copied().map(Vector::from_array).collect()
}

/// The hull of `corners`, if a world would take it.
fn solid(corners: &[Vector]) -> Fallible<Piece> {
    let mut points: Vec<[f32; 3]> = corners.iter().map(|corner| corner.to_array()).collect();
    // Parry's order depends on the platform's maths.
    points.sort_by_key(|point| point.map(f32::to_bits));
    points.dedup();
    if points.len() > MAX_HULL_POINTS {
        let count = points.len();
        return Err(format!(
            "its hull has {count} corners, and the limit is {MAX_HULL_POINTS}; give it a simpler -collider"
        ));
    }
    let shape = Shape::ConvexHull { points: points.iter().map(|point| Vec3::from(point.map(f64::from))).collect() };
    shape.validate().map_err(|_| FLAT)?;
    Ok(Piece { points, triangles: Vec::new() })
}
