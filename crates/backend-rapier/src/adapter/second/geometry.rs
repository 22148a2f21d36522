//! Contacts between shapes, where parry finds none or finds one too many.

use super::super::Edition;
use super::super::rapier::parry::query::{ContactManifoldsWorkspace, PersistentQueryDispatcher, Unsupported, details};
use super::super::rapier::parry::shape::{CompositeShape, TriMesh};
use super::super::rapier::prelude::*;
use super::super::terrain::Dispatcher;

/// The share of the distance at which contacts begin that is Rapier's allowed error.
const SLOP_SHARE: Real = 0.25;

pub(in super::super) fn contact_manifolds(
    pose: &Pose,
    a: &dyn Shape,
    b: &dyn Shape,
    prediction: Real,
    manifolds: &mut Vec<ContactManifold>,
    workspace: &mut Option<ContactManifoldsWorkspace>,
) -> Result<(), Unsupported> {
    // Parry's own loops over the triangles of a mesh or a field, with each pair of parts coming back to us.
    let ours = &Dispatcher::new(Edition::Second);
    let mut on_field = |field: &HeightField, parts: &dyn CompositeShape, is_field_second: bool| {
        let [to_field, to_parts] = if is_field_second { [pose.inverse(), *pose] } else { [*pose, pose.inverse()] };
        details::contact_manifolds_heightfield_composite_shape(
            ours,
            &to_field,
            &to_parts,
            field,
            parts,
            prediction,
            manifolds,
            workspace,
            is_field_second,
        );
    };
    match ([a, b].map(<dyn Shape>::as_heightfield), [a, b].map(Shape::as_composite_shape)) {
        ([Some(a), Some(b)], _) => {
            let is_first_smaller = a.nrows() * a.ncols() < b.nrows() * b.ncols();
            let (smaller, larger) = if is_first_smaller { (a, b) } else { (b, a) };
            let (vertices, triangles) = smaller.to_trimesh();
            on_field(larger, &TriMesh::new(vertices, triangles).map_err(|_| Unsupported)?, is_first_smaller);
        }
        ([Some(field), _], [_, Some(parts)]) => on_field(field, parts, false),
        ([_, Some(field)], [Some(parts), _]) => on_field(field, parts, true),
        ([Some(_), _] | [_, Some(_)], _) => {
            details::contact_manifolds_heightfield_shape_shapes(ours, pose, a, b, prediction, manifolds, workspace);
        }
        (_, [Some(a), Some(b)]) => {
            details::contact_manifolds_composite_shape_composite_shape(
                ours, pose, a, b, prediction, manifolds, workspace,
            );
        }
        _ if a.as_trimesh().or(b.as_trimesh()).is_some() => {
            details::contact_manifolds_trimesh_shape_shapes(ours, pose, a, b, prediction, manifolds, workspace);
        }
        (_, [Some(parts), _]) => {
            details::contact_manifolds_composite_shape_shape(
                ours, pose, parts, b, prediction, manifolds, workspace, false,
            );
        }
        (_, [_, Some(parts)]) => {
            let pose = &pose.inverse();
            details::contact_manifolds_composite_shape_shape(
                ours, pose, parts, a, prediction, manifolds, workspace, true,
            );
        }
        _ => {
            manifolds.resize_with(1, ContactManifold::new);
            let manifold = &mut manifolds[0];
            ours.contact_manifold_convex_convex(pose, a, b, None, None, prediction, manifold)?;
            if is_seam(pose, a, b, manifold, prediction * SLOP_SHARE) {
                manifold.points.clear();
            }
        }
    }
    Ok(())
}

/// Whether two convex shapes meet side on only because one has sunk a little into a floor, as when
/// a crate slides from one box to the next.
fn is_seam(pose: &Pose, a: &dyn Shape, b: &dyn Shape, manifold: &ContactManifold, slop: Real) -> bool {
    let Some(contact) = manifold.points.first() else { return false };
    let on_a = |cuboid| skims(cuboid, contact.local_p1, manifold.local_n1, slop, b, || *pose);
    let on_b = |cuboid| skims(cuboid, contact.local_p2, manifold.local_n2, slop, a, || pose.inverse());
    a.as_cuboid().is_some_and(on_a) || b.as_cuboid().is_some_and(on_b)
}

/// Whether the contact is at the rim of a face that it does not press on, and `other` reaches no
/// further than `slop` below that face.
fn skims(
    cuboid: &Cuboid,
    point: Vector,
    normal: Vector,
    slop: Real,
    other: &dyn Shape,
    other_pose: impl Fn() -> Pose,
) -> bool {
    // A round shape meets the next box's edge nearly from above, and would hop over it.
    let steepest = if matches!(other.shape_type(), ShapeType::Ball | ShapeType::Capsule) { 0.9999 } else { 0.9 };
    (0..3).any(|axis| {
        let half = cuboid.half_extents[axis];
        if point[axis].abs() < half - slop || normal[axis].abs() > steepest || !other.is_convex() {
            return false;
        }
        let bounds = other.compute_aabb(&other_pose());
        let depth = if point[axis] > 0.0 { half - bounds.mins[axis] } else { bounds.maxs[axis] + half };
        // Or a thin plate would slip under a wall.
        depth < slop.min(0.5 * half).min(0.5 * bounds.half_extents()[axis])
    })
}
