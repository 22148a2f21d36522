//! A body's mass, which is never zero, and which follows its colliders as they change.
//!
//! Rapier takes no mass or no inertia for an infinite one: such a body hangs in the air, and pins
//! whatever is joined to it.

use std::sync::Arc;

use lockstep_physics_api as api;

use super::super::commands::wake;
use super::super::inertia::{self, Tensor};
use super::super::rapier::prelude::*;
use super::super::{Edition, Rapier, bodies, convert, mass};
use super::Description;
use crate::mesh;

/// How thick a surface that holds no volume is taken to be, in metres.
pub(super) const SHELL_THICKNESS: Real = 0.01;
/// The mass of a body whose colliders have none, and the radius in metres of one with no colliders.
const DEFAULT_MASS: Real = 1.0;
const DEFAULT_RADIUS: Real = 0.5;

impl Description {
    /// Sets the mass of each collider of a new body, and gives what the body must add to them.
    pub(in super::super) fn weigh_new(
        &self,
        kind: RigidBodyType,
        colliders: &mut [ColliderBuilder],
        length_unit: Real,
    ) -> Option<MassProperties> {
        if let ([only], Some(desc)) = (&mut *colliders, self.colliders.values().next())
            && kind == RigidBodyType::Dynamic
            && (self.mass, self.center_of_mass, self.inertia) == (None, None, None)
        {
            let own = of_shape(&*only.shape, desc.density as Real, length_unit);
            if own.mass() > 0.0 {
                only.mass_properties = own.into();
                return None;
            }
        }
        Some(self.weigh(kind, colliders, length_unit))
    }

    /// Takes all mass off the colliders, and gives it for the body to hold.
    fn weigh(&self, kind: RigidBodyType, colliders: &mut [ColliderBuilder], length_unit: Real) -> MassProperties {
        if kind == RigidBodyType::Dynamic {
            let total = self.total(colliders, length_unit);
            colliders.iter_mut().for_each(|collider| mass::make_exactly_zero(collider, Edition::Second));
            return total;
        }
        // A kinematic body spins about its centre of mass. A level's would take long to find, for nothing.
        let center = if kind.is_kinematic() { self.total(colliders, length_unit).local_com } else { Vector::ZERO };
        colliders.iter_mut().for_each(|collider| collider.mass_properties = ColliderMassProps::Density(0.0));
        MassProperties::new(center, 1.0, Vector::ZERO)
    }

    fn total(&self, colliders: &[ColliderBuilder], length_unit: Real) -> MassProperties {
        let sum = |density_of: fn(&api::ColliderDesc) -> Real| {
            let parts = colliders.iter().zip(self.colliders.values()).map(|(collider, desc)| {
                of_shape(&*collider.shape, density_of(desc), length_unit).transform_by(&collider.position)
            });
            parts.reduce(|sum, part| Tensor::joined(&sum, &part).principal()).filter(|sum| sum.mass() > 0.0)
        };
        let mut total = sum(|desc| desc.density as Real).unwrap_or_else(|| {
            let mut even = sum(|_| 1.0).unwrap_or_else(|| MassProperties::from_ball(1.0, DEFAULT_RADIUS * length_unit));
            even.set_mass(DEFAULT_MASS, true);
            even
        });
        if let Some(mass) = self.mass {
            total.set_mass(mass as Real, true);
        }
        total.local_com = self.center_of_mass.map_or(total.local_com, convert::vector);
        let with_inertia = |moments| MassProperties::new(total.local_com, total.mass(), convert::vector(moments));
        inertia::finite(self.inertia.map_or(total, with_inertia))
    }
}

/// Whether a shape is a surface that holds no volume.
pub(super) fn is_shell(shape: &dyn Shape) -> bool {
    shape.as_heightfield().is_some() || shape.as_trimesh().is_some_and(|mesh| !mesh::is_closed(mesh.indices()))
}

fn of_shape(shape: &dyn Shape, density: Real, length_unit: Real) -> MassProperties {
    let shell = |vertices: &[Vector], triangles: &[[u32; 3]]| {
        Tensor::shell(vertices, triangles, density * SHELL_THICKNESS * length_unit).principal()
    };
    let solid = || inertia::of_polyhedron(shape, density).unwrap_or_else(|| shape.mass_properties(density));
    inertia::finite(match shape.as_typed_shape() {
        TypedShape::TriMesh(mesh) => {
            let enclosed = mesh::is_closed(mesh.indices()).then(solid).filter(|solid| solid.mass() > 0.0);
            enclosed.unwrap_or_else(|| shell(mesh.vertices(), mesh.indices()))
        }
        TypedShape::HeightField(field) => {
            let (vertices, triangles) = field.to_trimesh();
            shell(&vertices, &triangles)
        }
        _ => solid(),
    })
}

impl Rapier {
    /// Gives a live body the mass that its description now asks for, and wakes it.
    pub(super) fn weigh_again(&mut self, id: api::BodyId) {
        let body = &self.state.bodies[self.state.handles[&id]];
        let description = self.state.described(body);
        let mut handles = body.colliders().to_vec();
        handles.sort_by_key(|handle| bodies::index_of(&self.state.colliders[*handle]));
        let unweighed = |(handle, desc): (&ColliderHandle, &Arc<api::ColliderDesc>)| {
            ColliderBuilder::new(self.unturned_shape(*handle, desc))
                .position(convert::pose(desc.position, desc.rotation))
        };
        let mut weighed: Vec<_> = handles.iter().zip(description.colliders.values()).map(unweighed).collect();
        let total = description.weigh(body.body_type(), &mut weighed, self.state.parameters.length_unit);

        let state = &mut self.state;
        for (handle, weighed) in handles.into_iter().zip(weighed) {
            let collider = &mut state.colliders[handle];
            if !Arc::ptr_eq(&collider.shared_shape().0, &weighed.shape.0) {
                collider.set_shape(weighed.shape);
                self.shapes.note(handle, None);
            }
            // This also makes Rapier work out the contacts again, whose arms are from the centre of mass.
            collider.set_position_wrt_parent(weighed.position);
            match weighed.mass_properties {
                ColliderMassProps::MassProperties(zero) => collider.set_mass_properties(*zero),
                _ => collider.set_density(0.0),
            }
        }
        let body = &mut state.bodies[state.handles[&id]];
        body.set_additional_mass_properties(total, false);
        body.recompute_mass_properties_from_colliders(&state.colliders);
        wake(body);
    }

    /// A live collider's shape, without the rotation that weighing may have built into it.
    pub(super) fn unturned_shape(&self, handle: ColliderHandle, desc: &api::ColliderDesc) -> SharedShape {
        match mass::is_built_into_shape(convert::rotation(desc.rotation)) {
            true => self.shapes.make(&desc.shape).expect("this shape was made before"),
            false => self.state.colliders[handle].shared_shape().clone(),
        }
    }
}
