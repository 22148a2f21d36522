//! Cuts a large shape down to the part that a small one can touch.
//!
//! In `f32`, parry's normal against a shape hundreds of times the other's size can be far off.
//! A tumbling plate then gets one point of contact where it needs several, and slips through.

use super::super::rapier::parry::bounding_volume::{Aabb, BoundingSphere, BoundingVolume};
use super::super::rapier::prelude::*;

/// How many of the small shape's radii are kept around its centre, so that no cut is near it.
const REACH: Real = 3.0;
/// A shape is left whole unless it can be cut to less than this share of its width.
const WORTHWHILE_SCALE: Real = 0.25;

pub(super) enum Part {
    Triangle(Triangle),
    Cuboid { cuboid: Cuboid, center: Vector },
}

impl Part {
    /// A far smaller shape that is the same as `whole` within `near`, if there is one.
    pub(super) fn of(whole: &dyn Shape, near: impl Fn() -> BoundingSphere) -> Option<Self> {
        match whole.as_typed_shape() {
            TypedShape::Triangle(triangle) => Self::of_triangle(triangle, &near()),
            TypedShape::Cuboid(cuboid) => Self::of_cuboid(cuboid, &near()),
            _ => None,
        }
    }

    fn of_triangle(whole: &Triangle, near: &BoundingSphere) -> Option<Self> {
        let (corners, normal) = (whole.vertices(), whole.scaled_normal());
        // How far each edge moves in, as a share of its way to the opposite corner.
        let shares = [0, 1, 2].map(|corner| {
            let (start, end) = (corners[(corner + 1) % 3], corners[(corner + 2) % 3]);
            let slope = normal.cross(end - start) / normal.length_squared();
            (slope.dot(near.center - start) - REACH * near.radius * slope.length()).max(0.0)
        });
        let scale = 1.0 - shares.iter().sum::<Real>();
        let offset: Vector = corners.iter().zip(shares).map(|(corner, share)| *corner * share).sum();
        let [a, b, c] = corners.map(|corner| offset + corner * scale);
        (0.0 < scale && scale < WORTHWHILE_SCALE).then(|| Self::Triangle(Triangle::new(a, b, c)))
    }

    fn of_cuboid(whole: &Cuboid, near: &BoundingSphere) -> Option<Self> {
        let reach = REACH * near.radius;
        // A shape that is deep inside must still be pushed out by the nearest real face.
        let depth = (whole.half_extents - near.center.abs()).min_element().max(0.0);
        let kept = Aabb::from_half_extents(near.center, Vector::splat(reach + 2.0 * depth));
        let part = whole.local_aabb().intersection(&kept)?;
        (reach + 2.0 * depth < WORTHWHILE_SCALE * whole.half_extents.max_element())
            .then(|| Self::Cuboid { cuboid: Cuboid::new(part.half_extents()), center: part.center() })
    }

    /// Its shape, and where that is in the frame of the whole.
    pub(super) fn placed(&self) -> (&dyn Shape, Vector) {
        match self {
            Self::Triangle(triangle) => (triangle, Vector::ZERO),
            Self::Cuboid { cuboid, center } => (cuboid, *center),
        }
    }
}

/// Lets `find` update the contacts of two convex shapes, with the larger one cropped.
pub(in super::super) fn with_cropped<T>(
    pose: &Pose,
    a: &dyn Shape,
    b: &dyn Shape,
    prediction: Real,
    manifold: &mut ContactManifold,
    find: impl Fn(&Pose, &dyn Shape, &dyn Shape, &mut ContactManifold) -> T,
) -> T {
    use ShapeType::{Ball, Cuboid, Triangle};
    // Parry works these out in closed form.
    if let (Ball, _) | (_, Ball) | (Cuboid, Cuboid | Triangle) | (Triangle, Cuboid) = (a.shape_type(), b.shape_type()) {
        return find(pose, a, b, manifold);
    }
    let part_a = Part::of(a, || b.compute_bounding_sphere(pose).loosened(prediction));
    let part_b = Part::of(b, || a.compute_bounding_sphere(&pose.inverse()).loosened(prediction));
    let (a, on_a) = part_a.as_ref().map_or((a, Vector::ZERO), Part::placed);
    let (b, on_b) = part_b.as_ref().map_or((b, Vector::ZERO), Part::placed);
    let shift = |manifold: &mut ContactManifold, sign: Real| {
        for point in &mut manifold.points {
            point.local_p1 += sign * on_a;
            point.local_p2 += sign * on_b;
        }
    };
    shift(manifold, -1.0);
    let found = find(&pose.prepend_translation(on_b).append_translation(-on_a), a, b, manifold);
    shift(manifold, 1.0);
    found
}
