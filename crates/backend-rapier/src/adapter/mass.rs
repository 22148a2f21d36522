//! Hands Rapier a body's mass in a form that keeps it off the platform's maths library.
//!
//! Rapier always adds up a body's colliders itself, and finds the principal axes of each partial
//! sum. It skips that only where one side of a sum is exactly zero: no mass, centred on the body's
//! origin, and not turned. So where a sum would not be diagonal, the colliders are made to weigh
//! exactly that, and the whole mass is given to the body.

use lockstep_physics_api as api;

use super::inertia::{self, Tensor};
use super::rapier::prelude::*;
use super::{Edition, convert};

/// Sets the mass of each collider, and gives what the body must add to them.
pub(super) fn assign(desc: &api::BodyDesc, colliders: &mut [ColliderBuilder]) -> Option<MassProperties> {
    let (mut total, mut plain) = (MassProperties::default(), true);
    for (collider, desc) in colliders.iter_mut().zip(&desc.colliders) {
        collider.mass_properties = own_mass(&*collider.shape, desc.density as Real);
        let part = collider.mass_properties.mass_properties(&*collider.shape).transform_by(&collider.position);
        total = match [total, part].map(|side| side == MassProperties::default()) {
            [true, _] => part,
            [_, true] => total,
            _ => {
                let sum = Tensor::joined(&total, &part);
                plain &= sum.is_diagonal();
                sum.principal()
            }
        };
    }
    if plain && (desc.mass, desc.center_of_mass, desc.inertia) == (None, None, None) {
        return None;
    }
    let total = overridden(total, desc, colliders);
    if desc.kind == api::BodyKind::Dynamic {
        colliders.iter_mut().for_each(|collider| make_exactly_zero(collider, Edition::First));
        return Some(total);
    }
    // Only the centre matters to such a body, and sums with no inertia are diagonal.
    colliders.iter_mut().for_each(|collider| collider.mass_properties = ColliderMassProps::Density(0.0));
    Some(MassProperties::new(total.local_com, 1.0, Vector::ZERO))
}

fn own_mass(shape: &dyn Shape, density: Real) -> ColliderMassProps {
    inertia::of_polyhedron(shape, density).map_or(ColliderMassProps::Density(density), ColliderMassProps::from)
}

fn overridden(mut total: MassProperties, desc: &api::BodyDesc, colliders: &[ColliderBuilder]) -> MassProperties {
    if let Some(mass) = desc.mass {
        if total.mass() == 0.0 {
            // With no density to go by, the mass is spread evenly through the shapes.
            total = colliders.iter().fold(MassProperties::default(), |sum, collider| {
                let part = own_mass(&*collider.shape, 1.0).mass_properties(&*collider.shape);
                Tensor::joined(&sum, &part.transform_by(&collider.position)).principal()
            });
        }
        total.set_mass(mass as Real, true);
    }
    total.local_com = desc.center_of_mass.map_or(total.local_com, convert::vector);
    let with_inertia = |moments| MassProperties::new(total.local_com, total.mass(), convert::vector(moments));
    inertia::finite(desc.inertia.map_or(total, with_inertia))
}

/// Gives a collider a mass of zero that its own pose brings exactly to the body's origin and axes.
/// This may move the pose by a rounding error.
pub(super) fn make_exactly_zero(collider: &mut ColliderBuilder, edition: Edition) {
    let rotation = exactly_invertible(collider.position.rotation).unwrap_or_else(|| {
        collider.shape = turned(&collider.shape, collider.position.rotation, edition);
        Rotation::IDENTITY
    });
    let center = rotation.conjugate() * -collider.position.translation;
    collider.position = Pose::from_parts(-(rotation * center), rotation);
    let zero = MassProperties::with_principal_inertia_frame(center, 0.0, Vector::ZERO, rotation.conjugate());
    collider.mass_properties = zero.into();
}

/// Whether [`make_exactly_zero`] replaces the shape of a collider that is turned like this.
pub(super) fn is_built_into_shape(rotation: Rotation) -> bool {
    exactly_invertible(rotation).is_none()
}

/// A rotation within two last bits of each part, whose product with its inverse is not rounded.
fn exactly_invertible(rotation: Rotation) -> Option<Rotation> {
    let nearby = |part: Real| match part.abs() < Real::EPSILON {
        true => [0.0; 5],
        false => [part, part.next_up(), part.next_down(), part.next_up().next_up(), part.next_down().next_down()],
    };
    let [x, y, z, w] = rotation.to_array().map(nearby);
    let mut candidates = (0..625).map(|n| Rotation::from_xyzw(x[n % 5], y[n / 5 % 5], z[n / 25 % 5], w[n / 125]));
    candidates.find(|candidate| *candidate * candidate.conjugate() == Rotation::IDENTITY)
}

/// The shape with the rotation built in, for the few rotations that have no such neighbour.
fn turned(shape: &SharedShape, rotation: Rotation, edition: Edition) -> SharedShape {
    let pose = Pose::from_parts(Vector::ZERO, rotation);
    let field_as_mesh = || {
        let (vertices, triangles) = shape.as_heightfield()?.to_trimesh();
        TriMesh::new(vertices, triangles).ok()
    };
    match shape.as_trimesh().cloned().or_else(|| field_as_mesh().filter(|_| edition == Edition::Second)) {
        // A compound cannot hold a mesh.
        Some(mut mesh) => {
            mesh.transform_vertices(&pose);
            SharedShape::new(mesh)
        }
        None => SharedShape::compound(vec![(pose, shape.clone())]),
    }
}
