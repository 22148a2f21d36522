//! Contacts between shapes, where parry finds none or finds one too many.

use super::super::rapier::parry::query::details::contact_manifolds_heightfield_composite_shape;
use super::super::rapier::parry::query::{ContactManifoldsWorkspace, Unsupported};
use super::super::rapier::parry::shape::TriMesh;
use super::super::rapier::prelude::*;
use super::super::terrain::parry;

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
    let mut on_field = |field: &HeightField, mesh: &TriMesh, is_field_second: bool| {
        let [to_field, to_mesh] = if is_field_second { [pose.inverse(), *pose] } else { [*pose, pose.inverse()] };
        contact_manifolds_heightfield_composite_shape(
            parry(),
            &to_field,
            &to_mesh,
            field,
            mesh,
            prediction,
            manifolds,
            workspace,
            is_field_second,
        );
    };
    match (a.as_typed_shape(), b.as_typed_shape()) {
        (TypedShape::HeightField(field), TypedShape::TriMesh(mesh)) => on_field(field, mesh, false),
        (TypedShape::TriMesh(mesh), TypedShape::HeightField(field)) => on_field(field, mesh, true),
        (TypedShape::HeightField(a), TypedShape::HeightField(b)) => {
            let is_first_smaller = a.nrows() * a.ncols() < b.nrows() * b.ncols();
            let (smaller, larger) = if is_first_smaller { (a, b) } else { (b, a) };
            let (vertices, triangles) = smaller.to_trimesh();
            on_field(larger, &TriMesh::new(vertices, triangles).map_err(|_| Unsupported)?, is_first_smaller);
        }
        _ => {
            parry().contact_manifolds(pose, a, b, prediction, manifolds, workspace)?;
            if let [manifold] = manifolds.as_mut_slice()
                && is_seam(pose, a, b, manifold, prediction * SLOP_SHARE)
            {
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
