//! The commands that came with edition 2, and what it adds to the others.

use std::sync::Arc;

use lockstep_physics_api::limits::MAX_COLLIDERS;
use lockstep_physics_api::{self as api, Command};

use super::super::commands::wake;
use super::super::convert::{self, vector};
use super::super::rapier::prelude::*;
use super::super::{Rapier, State, bodies};
use super::description::require_inertia;

type Applied = Result<(), api::PhysicsError>;

impl Rapier {
    pub(in super::super) fn run_command_in_second_edition(&mut self, command: &Command) -> Applied {
        let Some(id) = command.body().filter(|_| !matches!(command, Command::Spawn(_))) else {
            return self.run_command(command);
        };
        let (handle, state) = (self.state.handle(id)?, &mut self.state);
        match *command {
            Command::SetKind { kind, .. } => self.set_kind(id, kind)?,
            Command::SetMass { mass, center_of_mass, inertia, .. } => {
                require_inertia(inertia)?;
                require_reach(&state.bodies[handle], center_of_mass, None)?;
                let description = state.description_mut(id);
                (description.mass, description.center_of_mass, description.inertia) = (mass, center_of_mass, inertia);
                self.weigh_again(id);
            }
            Command::SetTag { tag, .. } => state.bodies[handle].user_data = convert::label(id.to_bits(), tag),
            Command::SetEnabled { enabled, .. } => self.set_enabled(id, enabled),
            Command::Sleep { .. } => state.stop(id),
            Command::AddCollider { ref collider, .. } => self.add_collider(id, collider)?,
            Command::SetCollider { index, ref collider, .. } => self.set_collider(id, index, collider)?,
            Command::RemoveCollider { index, .. } => {
                state.remove_collider(state.collider_handle(id, index)?);
                state.description_mut(id).colliders.remove(&index);
                self.on_colliders_changed(id);
            }
            Command::ForceForStep { force, point, torque, .. } => {
                let body = &mut state.bodies[handle];
                if body.is_dynamic() && (force, torque) != (api::Vec3::ZERO, api::Vec3::ZERO) {
                    let push = state.extension.edits.pushes.entry(id).or_default();
                    push.add_at(body, vector(force), point.map_or(body.center_of_mass(), vector));
                    push.torque += vector(torque);
                    wake(body);
                }
            }
            Command::SetWheels { ref wheels, .. } => {
                state.set_wheels(id, wheels);
                wake(&mut state.bodies[handle]);
            }
            Command::Drive { ref controls, .. } => state.set_controls(id, controls),
            _ => {
                self.run_command(command)?;
                self.state.follow_up(id, handle, command);
            }
        }
        self.state.extension.edits.commanded.insert(id);
        Ok(())
    }

    fn set_kind(&mut self, id: api::BodyId, kind: api::BodyKind) -> Applied {
        let (state, kind) = (&mut self.state, convert::body_type(kind)?);
        let handle = state.handles[&id];
        if kind == state.bodies[handle].body_type() {
            return Ok(());
        }
        if kind == RigidBodyType::Dynamic {
            let description = state.described(&state.bodies[handle]);
            let colliders = description.colliders.values().map(|collider| (**collider).clone());
            let mut desc = api::BodyDesc::dynamic(id).colliders(colliders.collect::<Vec<_>>());
            desc.center_of_mass = description.center_of_mass;
            desc.validate()?;
        }
        let body = &mut state.bodies[handle];
        // This drops a target that it was given.
        body.set_position(*body.position(), false);
        if kind == RigidBodyType::KinematicPositionBased {
            body.set_vels(RigidBodyVelocity::default(), false);
        }
        body.set_body_type(kind, true);
        if kind == RigidBodyType::Fixed {
            state.extension.edits.made_fixed.insert(id);
            state.extension.edits.renewed.insert(id);
        }
        self.weigh_again(id);
        self.state.apply_settings(id);
        self.state.extension.edits.placed.insert(id);
        Ok(())
    }

    /// Rapier switches colliders and joints with their body, but not those that are added meanwhile,
    /// and it switches a joint on again though its other body is off.
    fn set_enabled(&mut self, id: api::BodyId, enabled: bool) {
        let (handle, state) = (self.state.handles[&id], &mut self.state);
        let body = &mut state.bodies[handle];
        if body.is_enabled() == enabled {
            return;
        }
        body.set_enabled(enabled);
        for collider in body.colliders() {
            state.colliders[*collider].set_enabled(false);
            state.colliders[*collider].set_enabled(enabled);
            if enabled {
                state.extension.edits.added_colliders.insert(collider.into_raw_parts());
            }
        }
        let joints: Vec<_> = state.impulse_joints.attached_joints(handle).map(|(_, _, joint, _)| joint).collect();
        joints.into_iter().for_each(|joint| state.switch_joint_with_its_bodies(joint));
        state.extension.edits.placed.insert(id);
        // Rapier leaves out the mass of a collider that is off.
        self.weigh_again(id);
    }

    fn add_collider(&mut self, id: api::BodyId, desc: &api::ColliderDesc) -> Applied {
        let state = &self.state;
        if state.colliders.len() >= MAX_COLLIDERS {
            return Err(api::Cause::TooMany { what: "colliders", limit: MAX_COLLIDERS }.into());
        }
        let highest = state.described(&state.bodies[state.handles[&id]]).colliders.keys().last();
        let index = highest.map_or(Some(0), |highest| highest.checked_add(1));
        let index = index.ok_or_else(|| api::PhysicsError::invalid("the body has used every index of a collider"))?;
        let built = self.build_collider(id, index, desc, None)?;
        self.insert_collider(id, built, desc);
        self.describe_collider(id, index, desc);
        Ok(())
    }

    fn set_collider(&mut self, id: api::BodyId, index: u32, desc: &api::ColliderDesc) -> Applied {
        let state = &self.state;
        let handle = state.collider_handle(id, index)?;
        let old = &state.described(&state.bodies[state.handles[&id]]).colliders[&index];
        // Rapier's contacts would outlive a change of shape, and their events a change of sensor.
        if (&old.shape, old.rotation, old.sensor) == (&desc.shape, desc.rotation, desc.sensor) {
            let shape = self.unturned_shape(handle, old);
            let built = self.build_collider(id, index, desc, Some(shape))?;
            self.shapes.note(handle, bodies::asset_of(desc));
            self.state.colliders[handle].copy_from(&built);
            self.state.colliders[handle].set_position_wrt_parent(*built.position());
        } else {
            let built = self.build_collider(id, index, desc, None)?;
            self.state.remove_collider(handle);
            self.insert_collider(id, built, desc);
            self.state.extension.edits.renewed.insert(id);
        }
        self.describe_collider(id, index, desc);
        Ok(())
    }

    /// It has no mass until its body is weighed again.
    fn build_collider(
        &mut self,
        id: api::BodyId,
        index: u32,
        desc: &api::ColliderDesc,
        shape: Option<SharedShape>,
    ) -> Result<Collider, api::PhysicsError> {
        let body = &self.state.bodies[self.state.handles[&id]];
        require_reach(body, None, Some(desc))?;
        let shape = shape.map_or_else(|| self.shapes.keep(&desc.shape), Ok);
        let shape = shape.map_err(|error| error.within("collider.shape"))?;
        Ok(bodies::collider_builder(desc, index as usize, shape)?.density(0.0).enabled(body.is_enabled()).build())
    }

    fn insert_collider(&mut self, id: api::BodyId, built: Collider, desc: &api::ColliderDesc) {
        let state = &mut self.state;
        let handle = state.colliders.insert_with_parent(built, state.handles[&id], &mut state.bodies);
        self.shapes.note(handle, bodies::asset_of(desc));
        state.extension.edits.added_colliders.insert(handle.into_raw_parts());
    }

    fn describe_collider(&mut self, id: api::BodyId, index: u32, desc: &api::ColliderDesc) {
        self.state.description_mut(id).colliders.insert(index, Arc::new(desc.clone()));
        self.on_colliders_changed(id);
    }

    fn on_colliders_changed(&mut self, id: api::BodyId) {
        if !self.state.bodies[self.state.handles[&id]].is_fixed() {
            self.weigh_again(id);
        }
        self.state.apply_settings(id);
        self.state.extension.edits.placed.insert(id);
    }
}

impl State {
    /// Does what a command of edition 1 leaves undone.
    fn follow_up(&mut self, id: api::BodyId, handle: RigidBodyHandle, command: &Command) {
        match *command {
            Command::Remove { .. } => self.forget_body(id),
            // Rapier wakes it, but lets it fall asleep again at once.
            Command::SetGravityScale { .. } => wake(&mut self.bodies[handle]),
            Command::SetDamping { linear, angular, .. } => {
                self.description_mut(id).damping = [linear, angular];
                self.apply_settings(id);
            }
            Command::SetLocked { .. } => self.apply_settings(id),
            Command::SetGroups { groups, .. } => {
                let colliders = self.description_mut(id).colliders.values_mut();
                colliders.for_each(|collider| Arc::make_mut(collider).groups = groups);
                self.extension.edits.placed.insert(id);
            }
            Command::Teleport { .. } => {
                self.extension.edits.placed.insert(id);
            }
            _ => {}
        }
    }

    fn collider_handle(&self, id: api::BodyId, index: u32) -> Result<ColliderHandle, api::Cause> {
        let mut handles = self.bodies[self.handle(id)?].colliders().iter().copied();
        handles
            .find(|handle| bodies::index_of(&self.colliders[*handle]) == index)
            .ok_or(api::Cause::NoCollider(id, index))
    }

    fn remove_collider(&mut self, handle: ColliderHandle) {
        self.pending.removed.extend(self.named(handle).map(|named| (handle.into_raw_parts(), named)));
        self.colliders.remove(handle, &mut self.islands, &mut self.bodies, &mut self.soft_bodies, false);
    }

    pub(in super::super) fn switch_joint_with_its_bodies(&mut self, handle: ImpulseJointHandle) {
        if let Some(joint) = self.impulse_joints.get_mut(handle, true) {
            let is_on = self.bodies[joint.body1()].is_enabled() && self.bodies[joint.body2()].is_enabled();
            joint.data.enabled = if is_on { JointEnabled::Enabled } else { JointEnabled::Disabled };
            self.pending.joints = true;
        }
    }
}

/// The limit that a dynamic body is held to when it is spawned.
fn require_reach(body: &RigidBody, center: Option<api::Vec3>, collider: Option<&api::ColliderDesc>) -> Applied {
    let mut desc = api::BodyDesc::dynamic(0).colliders(Vec::from_iter(collider.cloned()));
    desc.center_of_mass = center;
    let field = if collider.is_some() { "collider" } else { "center_of_mass" };
    match desc.validate() {
        Err(error) if body.is_dynamic() => Err(api::PhysicsError::from(error.cause().clone()).within(field)),
        _ => Ok(()),
    }
}
