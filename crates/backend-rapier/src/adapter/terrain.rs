//! Rays, shape casts and overlaps against a heightfield, in place of parry's.
//!
//! Parry's shape cast never ends if it is long and along an axis, and passes through hills if it
//! is level. Its ray may miss after coming in over an edge. It has no test of overlap, so sensors
//! would not feel the ground.

use std::sync::LazyLock;

use super::Edition;
use super::rapier::parry::bounding_volume::{Aabb, BoundingVolume};
use super::rapier::parry::partitioning::BvhLeafCost;
use super::rapier::parry::query::details::NormalConstraints;
use super::rapier::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, NonlinearRigidMotion, PersistentQueryDispatcher,
    QueryDispatcher, Ray, RayCast, RayIntersection, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection,
    Unsupported,
};
use super::rapier::prelude::{
    ColliderHandle, ContactData, ContactManifold, ContactManifoldData, HeightField, NarrowPhase, Pose, QueryPipeline,
    Real, Shape, Triangle, Vector,
};
use super::second::{cropping, geometry};
use super::write_back::WarmStarts;

/// Parry's geometry, but for shape casts and overlaps against a heightfield, and what an edition mends.
pub(super) struct Dispatcher {
    edition: Edition,
    /// For the one step after a write-back.
    pub(super) warm_starts: WarmStarts,
}

impl Dispatcher {
    pub(super) fn new(edition: Edition) -> Self {
        Self { edition, warm_starts: WarmStarts::default() }
    }
}

type Answer<T> = Result<T, Unsupported>;

/// Reached through Rapier, its generic code is compiled once, and with Rapier's optimisations.
pub(super) fn parry() -> &'static dyn PersistentQueryDispatcher<ContactManifoldData, ContactData> {
    static STOCK: LazyLock<NarrowPhase> = LazyLock::new(NarrowPhase::new);
    STOCK.query_dispatcher()
}

/// `pose` is the shape's, in the field's frame.
fn overlaps(field: &HeightField, pose: &Pose, shape: &dyn Shape) -> bool {
    let mut is_found = false;
    field.map_elements_in_local_aabb(&shape.compute_aabb(pose), &mut |_, triangle| {
        is_found = is_found || parry().intersection_test(pose, triangle, shape).is_ok_and(|test| test.intersecting);
    });
    is_found
}

/// The first collider that `ray` meets.
pub(super) fn cast_ray(world: &QueryPipeline, ray: &Ray, length: Real) -> Option<(ColliderHandle, RayIntersection)> {
    let on_collider = |index: u32, length: Real| {
        let (collider, handle) = world.colliders.get_unknown_gen(index)?;
        world.filter.test(world.bodies, handle, collider).then_some(())?;
        let (shape, pose) = (collider.shape(), collider.position());
        let Some(field) = shape.as_heightfield() else { return shape.cast_ray_and_get_normal(pose, ray, length, true) };
        let local = ray.inverse_transform_by(pose);
        let on_triangle = |triangle: &Triangle| triangle.cast_local_ray_and_get_normal(&local, length, true);
        let point = Aabb::new(local.origin, local.origin);
        first_along(field, point, local.dir, length, &on_triangle).map(|hit| hit.transform_by(pose))
    };
    let (index, hit) = world.bvh.find_best(length, |node, length| node.cast_ray(ray, length), on_collider)?;
    Some((world.colliders.get_unknown_gen(index)?.1, hit))
}

/// The earliest hit on the triangles under a moving box, which are tried a stretch at a time.
fn first_along<Hit: BvhLeafCost + Copy>(
    field: &HeightField,
    bounds: Aabb,
    velocity: Vector,
    max_time: Real,
    on_triangle: &dyn Fn(&Triangle) -> Option<Hit>,
) -> Option<Hit> {
    let all = field.local_aabb();
    let within_reach = Aabb::from_half_extents(all.center(), all.half_extents() + bounds.half_extents());
    let (enters, leaves) = within_reach.clip_ray_parameters(&Ray::new(bounds.center(), velocity))?;
    let time = Some(leaves.min(max_time) - enters).filter(|time| *time >= 0.0)?;

    // A stretch is as long as a cell or the box, so that no triangle is tried more than a few times.
    let stride = bounds.extents().max(Vector::new(field.cell_width(), 0.0, field.cell_height()));
    let strides = (velocity * time / stride).abs();
    let stretches = (strides.x.max(strides.z) as usize).min(field.nrows() + field.ncols()) + 1;
    // This covers rounding, and a path that runs along the line between two cells.
    let bounds = bounds.loosened(0.01 * stride.x.min(stride.z) + 1e-6 * (velocity * enters).abs().max_element());
    let time_at = |stretch: usize| enters + time * (stretch as Real / stretches as Real);
    let bounds_at = |stretch: usize| bounds.translated(velocity * time_at(stretch));

    let mut first: Option<Hit> = None;
    for stretch in 0..stretches {
        field.map_elements_in_local_aabb(&bounds_at(stretch).merged(&bounds_at(stretch + 1)), &mut |_, triangle| {
            first = on_triangle(triangle).filter(|hit| first.is_none_or(|old| hit.cost() < old.cost())).or(first);
        });
        if first.is_some_and(|hit| hit.cost() <= time_at(stretch + 1)) {
            break;
        }
    }
    first
}

impl QueryDispatcher for Dispatcher {
    fn cast_shapes(
        &self,
        pose: &Pose,
        velocity: Vector,
        still: &dyn Shape,
        moving: &dyn Shape,
        options: ShapeCastOptions,
    ) -> Answer<Option<ShapeCastHit>> {
        let cast = |still: &dyn Shape| parry().cast_shapes(pose, velocity, still, moving, options);
        let Some(field) = still.as_heightfield() else { return cast(still) };
        let bounds = moving.compute_aabb(pose).loosened(options.target_distance);
        Ok(first_along(field, bounds, velocity, options.max_time_of_impact, &|triangle| cast(triangle).ok()?))
    }

    fn intersection_test(&self, pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> Answer<ShapeIntersection> {
        match (a.as_heightfield(), b.as_heightfield()) {
            (Some(field), None) => Ok(overlaps(field, pose, b).into()),
            (None, Some(field)) => Ok(overlaps(field, &pose.inverse(), a).into()),
            _ => parry().intersection_test(pose, a, b),
        }
    }

    fn contact(&self, pose: &Pose, a: &dyn Shape, b: &dyn Shape, prediction: Real) -> Answer<Option<Contact>> {
        parry().contact(pose, a, b, prediction)
    }

    fn distance(&self, pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> Answer<ShapeDistance> {
        parry().distance(pose, a, b)
    }

    fn closest_points(&self, pose: &Pose, a: &dyn Shape, b: &dyn Shape, within: Real) -> Answer<ClosestPoints> {
        parry().closest_points(pose, a, b, within)
    }

    fn cast_shapes_nonlinear(
        &self,
        a_moves: &NonlinearRigidMotion,
        a: &dyn Shape,
        b_moves: &NonlinearRigidMotion,
        b: &dyn Shape,
        start: Real,
        end: Real,
        stops_if_inside: bool,
    ) -> Answer<Option<ShapeCastHit>> {
        match self.edition {
            Edition::First => parry().cast_shapes_nonlinear(a_moves, a, b_moves, b, start, end, stops_if_inside),
            // Rapier asks this to sweep cylinders and cones, which we sweep ourselves.
            Edition::Second => Err(Unsupported),
        }
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Dispatcher {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        prediction: Real,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Answer<()> {
        self.warm_starts.restore(pose, [a, b], manifolds);
        match self.edition {
            Edition::First => parry().contact_manifolds(pose, a, b, prediction, manifolds, workspace),
            Edition::Second => geometry::contact_manifolds(pose, a, b, prediction, manifolds, workspace),
        }
    }

    fn contact_manifold_convex_convex(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        a_normals: Option<&dyn NormalConstraints>,
        b_normals: Option<&dyn NormalConstraints>,
        prediction: Real,
        manifold: &mut ContactManifold,
    ) -> Answer<()> {
        let find = |pose: &Pose, a: &dyn Shape, b: &dyn Shape, manifold: &mut ContactManifold| {
            parry().contact_manifold_convex_convex(pose, a, b, a_normals, b_normals, prediction, manifold)
        };
        match self.edition {
            Edition::First => find(pose, a, b, manifold),
            Edition::Second => cropping::with_cropped(pose, a, b, prediction, manifold, find),
        }
    }
}
