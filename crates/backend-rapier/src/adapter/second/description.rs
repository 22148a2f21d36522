//! What Rapier does not keep of a body's description, and the settings that follow from it.

use std::collections::BTreeMap;
use std::sync::Arc;

use lockstep_physics_api as api;
use serde::{Deserialize, Serialize};

use super::super::rapier::prelude::*;
use super::super::{State, bodies};
use super::{sweep, weight};

#[derive(Clone, Serialize, Deserialize)]
pub(in super::super) struct Description {
    pub(super) mass: Option<f64>,
    pub(super) center_of_mass: Option<api::Vec3>,
    pub(super) inertia: Option<api::Vec3>,
    pub(super) damping: [f64; 2],
    pub(super) ccd: bool,
    pub(in super::super) colliders: BTreeMap<u32, Arc<api::ColliderDesc>>,
}

impl Description {
    pub(in super::super) fn of(desc: &api::BodyDesc) -> Result<Self, api::PhysicsError> {
        require_inertia(desc.inertia)?;
        Ok(Self {
            mass: desc.mass,
            center_of_mass: desc.center_of_mass,
            inertia: desc.inertia,
            damping: [desc.linear_damping, desc.angular_damping],
            ccd: desc.ccd,
            colliders: (0..).zip(desc.colliders.iter().cloned().map(Arc::new)).collect(),
        })
    }
}

/// Rapier would take no inertia for an infinite one.
pub(super) fn require_inertia(inertia: Option<api::Vec3>) -> Result<(), api::PhysicsError> {
    if inertia.is_some_and(|moments| moments.to_array().contains(&0.0)) {
        let problem = "each moment must be above 0; to keep a body from turning, use `locked`";
        return Err(api::PhysicsError::invalid(problem).within("inertia"));
    }
    Ok(())
}

impl State {
    /// Edition 1 keeps none.
    pub(in super::super) fn description(&self, id: api::BodyId) -> Option<&Description> {
        self.extension.descriptions.get(&id).map(Arc::as_ref)
    }

    pub(in super::super) fn described_assets(&self) -> impl Iterator<Item = api::AssetId> {
        let colliders = self.extension.descriptions.values().flat_map(|description| description.colliders.values());
        colliders.filter_map(|collider| bodies::asset_of(collider))
    }

    pub(super) fn described(&self, body: &RigidBody) -> &Description {
        &self.extension.descriptions[&bodies::id_of(body)]
    }

    pub(super) fn description_mut(&mut self, id: api::BodyId) -> &mut Description {
        let description = Arc::make_mut(&mut self.extension.descriptions).get_mut(&id);
        Arc::make_mut(description.expect("every body of edition 2 has a description"))
    }

    /// Takes up a body that has just been put into Rapier.
    pub(in super::super) fn adopt(&mut self, desc: &api::BodyDesc, description: Description) {
        Arc::make_mut(&mut self.extension.descriptions).insert(desc.id, Arc::new(description));
        self.apply_settings(desc.id);
        self.set_wheels(desc.id, &desc.wheels);
        self.extension.edits.commanded.insert(desc.id);
        self.extension.edits.placed.insert(desc.id);
        let body = &mut self.bodies[self.handles[&desc.id]];
        // At a low rate, a single step would be long enough to fall asleep in.
        let activation = body.activation_mut();
        activation.time_until_sleep = activation.time_until_sleep.max(3.0 * self.parameters.dt);
        if desc.asleep {
            self.stop(desc.id);
        }
    }

    pub(super) fn forget_body(&mut self, id: api::BodyId) {
        let extension = &mut self.extension;
        Arc::make_mut(&mut extension.descriptions).remove(&id);
        extension.swept.remove(&id);
        extension.drowsy.remove(&id);
        extension.vehicles.remove(&id);
        extension.edits.pushes.remove(&id);
        extension.edits.put_to_sleep.remove(&id);
        extension.edits.renewed.remove(&id);
    }

    /// Sets what depends on a body's kind, its locks or its shapes.
    pub(super) fn apply_settings(&mut self, id: api::BodyId) {
        let (description, body) = (&self.extension.descriptions[&id], &mut self.bodies[self.handles[&id]]);
        // Rapier would slow a kinematic body too.
        let [linear, angular] = if body.is_dynamic() { description.damping } else { [0.0; 2] };
        body.set_linear_damping(linear as Real);
        body.set_angular_damping(angular as Real);
        // Rapier's gyroscopic forces take no notice of locks.
        body.enable_gyroscopic_forces(body.is_dynamic() && !body.locked_axes().intersects(LockedAxes::ROTATION_LOCKED));
        // We sweep such a body against the others that move.
        body.enable_ccd(false);

        // With no skin, a shell that lies on another would be through it at the least overlap.
        for handle in body.colliders() {
            let has_skin = body.is_dynamic() && weight::is_shell(self.colliders[*handle].shape());
            let skin = if has_skin { weight::SHELL_THICKNESS * self.parameters.length_unit } else { 0.0 };
            if self.colliders[*handle].contact_skin() != skin {
                self.colliders[*handle].set_contact_skin(skin);
            }
        }

        let prediction = self.parameters.prediction_distance();
        let needs_our_sweep = |handle: &ColliderHandle| {
            let shape = self.colliders[*handle].shape();
            if body.is_fixed() {
                !sweep::rapier_sweeps_against(shape)
            } else {
                !sweep::rapier_sweeps(shape, prediction)
            }
        };
        if description.ccd || body.colliders().iter().any(needs_our_sweep) {
            self.extension.swept.insert(id);
        } else {
            self.extension.swept.remove(&id);
        }
    }
}
