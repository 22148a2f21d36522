//! When two moving colliders first touch, for any pair of shapes.

use std::cell::LazyCell;
use std::f64::consts::TAU;
use std::sync::LazyLock;

use super::super::bodies;
use super::super::rapier::parry::bounding_volume::{Aabb, BoundingVolume};
use super::super::rapier::parry::query::sweep_toi::{Sweep, ToiProxy, sweep_time_of_impact};
use super::super::rapier::prelude::*;
use super::cropping::Part;

/// A cylinder or a cone is swept as one with this many flat sides, which is within 0.5% of its radius.
const SIDES: usize = 32;
/// The share of a shape's thickness that is its core, which may not pass even what the shape touches.
const CORE_SHARE: Real = 0.25;

/// Whether Rapier keeps a fast body of this shape from passing through fixed ones. It starts too
/// late if it takes the shape for a thick one, and loses one that is thinner than contacts reach.
pub(super) fn rapier_sweeps(shape: &dyn Shape, prediction: Real) -> bool {
    ToiProxy::from_shape(shape).is_some() && core(shape).1 >= prediction.max(0.5 * shape.ccd_thickness())
}

/// The middle of a shape, and how far below the surface that is. A mesh is only a skin.
pub(super) fn core(shape: &dyn Shape) -> (Vector, Real) {
    match shape.as_typed_shape() {
        TypedShape::Cylinder(_) | TypedShape::Cone(_) => {
            (Vector::ZERO, 0.5 * shape.compute_local_aabb().half_extents().min_element())
        }
        TypedShape::ConvexPolyhedron(hull) => {
            let middle = hull.points().iter().sum::<Vector>() / hull.points().len() as Real;
            let depths = hull.faces().iter().map(|face| {
                let corner = hull.vertices_adj_to_face()[face.first_vertex_or_edge as usize];
                face.normal.dot(hull.points()[corner as usize] - middle)
            });
            (middle, depths.fold(Real::MAX, Real::min))
        }
        _ => (Vector::ZERO, if shape.is_convex() { shape.ccd_thickness() } else { 0.0 }),
    }
}

/// Whether Rapier keeps fast bodies from passing through a fixed one of this shape.
pub(super) fn rapier_sweeps_against(shape: &dyn Shape) -> bool {
    !matches!(shape.shape_type(), ShapeType::Cylinder | ShapeType::Cone)
}

/// A body's move, with its centre of mass going in a straight line.
pub(super) fn path(body: &RigidBody, start: &Pose, end: &Pose) -> Sweep {
    Sweep::from_poses(start, end, body.local_center_of_mass())
}

/// A shape on its way through a step.
#[derive(Clone, Copy)]
pub(super) struct Moving<'a> {
    shape: &'a dyn Shape,
    path: Sweep,
}

/// Where and when, as a fraction of the step, two shapes meet.
#[derive(Clone, Copy)]
pub(super) struct Meeting {
    pub(super) fraction: Real,
    pub(super) point: Vector,
}

impl<'a> Moving<'a> {
    pub(super) fn new(collider: &'a Collider, body_path: &Sweep) -> Self {
        Self::part(collider.shape(), &bodies::pose_on_body(collider), body_path)
    }

    fn part(shape: &'a dyn Shape, pose: &Pose, whole: &Sweep) -> Self {
        let local_center = pose.inverse_transform_point(whole.local_center);
        Self {
            shape,
            path: Sweep { local_center, q1: whole.q1 * pose.rotation, q2: whole.q2 * pose.rotation, ..*whole },
        }
    }

    /// The space that it goes through.
    pub(super) fn bounds(&self) -> Aabb {
        self.bounds_in(|_| Pose::IDENTITY)
    }

    fn bounds_in(&self, frame_at: impl Fn(Real) -> Pose) -> Aabb {
        let at = |time: Real| self.shape.compute_aabb(&frame_at(time).inv_mul(&self.path.transform_at(time)));
        at(0.0).merged(&at(0.5)).merged(&at(1.0))
    }

    /// Their first meeting. Convex parts that touch from the start meet when the core of one reaches the other.
    pub(super) fn first_meeting(&self, other: &Moving, slop: Real) -> Option<Meeting> {
        let mut first: Option<Meeting> = None;
        self.for_parts_near(other, slop, &mut |ours| {
            other.for_parts_near(ours, slop, &mut |theirs| {
                let (our_rim, their_rim) = (rim(ours.shape), rim(theirs.shape));
                let (Some(a), Some(b)) = (proxy(ours.shape, &our_rim), proxy(theirs.shape, &their_rim)) else { return };
                let mut sweep = |a: &ToiProxy, b: &ToiProxy| {
                    let latest = first.map_or(1.0, |meeting| meeting.fraction);
                    let found = sweep_time_of_impact(a, &ours.path, b, &theirs.path, latest, slop);
                    if 0.0 < found.fraction && found.fraction < latest {
                        first = Some(Meeting { fraction: found.fraction, point: found.point });
                    }
                    found.fraction
                };
                if sweep(&a, &b) == 0.0 {
                    if let Some(core) = core_proxy(ours.shape) {
                        sweep(&core, &b);
                    }
                    if let Some(core) = core_proxy(theirs.shape) {
                        sweep(&a, &core);
                    }
                }
            });
        });
        first
    }

    /// Visits each of its convex parts that `other` may come near.
    fn for_parts_near(&self, other: &Moving, slop: Real, visit: &mut dyn FnMut(&Moving)) {
        let near = LazyCell::new(|| other.bounds_in(|time| self.path.transform_at(time)).loosened(slop));
        let mut visit_convex =
            |shape: &dyn Shape| match Part::of(shape, || near.bounding_sphere()).as_ref().map(Part::placed) {
                Some((part, center)) => visit(&Moving::part(part, &Pose::from_translation(center), &self.path)),
                None => visit(&Moving { shape, path: self.path }),
            };
        match self.shape.as_typed_shape() {
            TypedShape::TriMesh(mesh) => {
                mesh.bvh().intersect_aabb(&near).for_each(|index| visit_convex(&mesh.triangle(index)));
            }
            TypedShape::HeightField(field) => {
                field.map_elements_in_local_aabb(&near, &mut |_, triangle| visit_convex(triangle));
            }
            TypedShape::Compound(compound) => {
                for (pose, shape) in compound.shapes() {
                    Moving::part(&**shape, pose, &self.path).for_parts_near(other, slop, visit);
                }
            }
            _ => visit_convex(self.shape),
        }
    }
}

fn proxy<'a>(shape: &'a dyn Shape, rim: &'a [Vector]) -> Option<ToiProxy<'a>> {
    if rim.is_empty() { ToiProxy::from_shape(shape) } else { Some(ToiProxy::from_points(rim, 0.0)) }
}

fn core_proxy(shape: &dyn Shape) -> Option<ToiProxy<'static>> {
    let (middle, depth) = core(shape);
    (depth > 0.0).then(|| ToiProxy::point(middle, CORE_SHARE * depth))
}

/// The corners that stand in for a cylinder or a cone.
fn rim(shape: &dyn Shape) -> Vec<Vector> {
    static CIRCLE: LazyLock<[Vector; SIDES]> = LazyLock::new(|| {
        std::array::from_fn(|side| {
            let (sine, cosine) = libm::sincos(TAU * side as f64 / SIDES as f64);
            Vector::new(cosine as Real, 0.0, sine as Real)
        })
    });
    let ring = |radius: Real, height: Real| CIRCLE.iter().map(move |point| *point * radius + Vector::Y * height);
    match shape.as_typed_shape() {
        TypedShape::Cylinder(&Cylinder { half_height, radius }) => {
            ring(radius, -half_height).chain(ring(radius, half_height)).collect()
        }
        TypedShape::Cone(&Cone { half_height, radius }) => {
            ring(radius, -half_height).chain([Vector::Y * half_height]).collect()
        }
        _ => Vec::new(),
    }
}
