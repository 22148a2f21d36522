//! Writes one body back. Rapier's `copy_from` would count as a change of its kind, and renew its contacts.

use std::sync::Arc;

use lockstep_physics_api as api;

use super::super::rapier::prelude::*;
use super::super::{Rapier, State, bodies};
use super::sleep;

/// Gives its handle if it had to be inserted.
pub(super) fn write_back(world: &mut Rapier, source: &Rapier, id: api::BodyId) -> Option<RigidBodyHandle> {
    let (state, theirs) = (&mut world.state, source.state.body(id));
    if let Some(&handle) = state.handles.get(&id) {
        if let Some(theirs) = theirs.filter(|theirs| is_built_alike(state, handle, &source.state, theirs)) {
            copy_motion(state, handle, theirs);
            return None;
        }
        sleep::wake_with_neighbours(state, handle);
        state.remove_body(id).expect("the body is there");
        state.pending.anything = true;
    }
    Some(insert_copy(world, source, id, theirs?))
}

/// Whether two bodies differ in nothing but what [`copy_motion`] copies.
fn is_built_alike(state: &State, handle: RigidBodyHandle, source: &State, theirs: &RigidBody) -> bool {
    let build = |body: &RigidBody| {
        let kind = (body.body_type(), body.is_enabled(), body.locked_axes(), body.colliders().len());
        let options = [body.is_ccd_enabled(), body.is_fast_rotation_allowed(), body.gyroscopic_forces_enabled()];
        (kind, options, body.mass_properties().local_mprops)
    };
    let ours = &state.bodies[handle];
    let mut colliders = ours.colliders().iter().zip(theirs.colliders());
    build(ours) == build(theirs) && colliders.all(|(a, b)| is_same(&state.colliders[*a], &source.colliders[*b]))
}

/// A shape that each world made for itself counts as different, once.
fn is_same(ours: &Collider, theirs: &Collider) -> bool {
    let settings = |collider: &Collider| {
        let surface = (*collider.material(), collider.contact_skin(), collider.position_wrt_parent().copied());
        let filter = (collider.is_sensor(), collider.is_enabled(), collider.collision_groups());
        (surface, filter, collider.active_events(), collider.contact_force_event_threshold(), collider.user_data)
    };
    Arc::ptr_eq(&ours.shared_shape().0, &theirs.shared_shape().0) && settings(ours) == settings(theirs)
}

fn copy_motion(state: &mut State, handle: RigidBodyHandle, theirs: &RigidBody) {
    let ours = &state.bodies[handle];
    let has_moved = ours.position() != theirs.position();
    if has_moved || ours.is_sleeping() != theirs.is_sleeping() {
        sleep::wake_with_neighbours(state, handle);
    }
    let ours = &mut state.bodies[handle];
    ours.set_position(*theirs.position(), false);
    ours.set_vels(*theirs.vels(), false);
    if ours.vels() != theirs.vels() {
        // Nothing else sets the velocity of a kinematic target, and wheels that stand on one read it.
        ours.copy_from(theirs);
    }
    ours.reset_forces(false);
    ours.reset_torques(false);
    ours.add_force(theirs.user_force(), false);
    ours.add_torque(theirs.user_torque(), false);
    ours.set_linear_damping(theirs.linear_damping());
    ours.set_angular_damping(theirs.angular_damping());
    ours.set_gravity_scale(theirs.gravity_scale(), false);
    ours.user_data = theirs.user_data;
    if has_moved {
        state.move_colliders_with(handle);
    }
}

fn insert_copy(world: &mut Rapier, source: &Rapier, id: api::BodyId, theirs: &RigidBody) -> RigidBodyHandle {
    let state = &mut world.state;
    let handle = state.bodies.insert(theirs.clone());
    for collider in theirs.colliders() {
        let copy = source.state.colliders[*collider].clone();
        let copy = state.colliders.insert_with_parent(copy, handle, &mut state.bodies);
        world.shapes.note(copy, source.shapes.asset_of(*collider));
    }
    // Inserting a collider has added its mass to a body that had it already.
    state.bodies[handle].recompute_mass_properties_from_colliders(&state.colliders);
    state.move_colliders_with(handle);
    state.handles.insert(id, handle);
    state.pending.anything = true;
    for neighbour in sleep::neighbours(&source.state, theirs) {
        if let Some(ours) = state.handles.get(&bodies::id_of(&source.state.bodies[neighbour])) {
            state.islands.wake_up(&mut state.bodies, *ours, false);
        }
    }
    handle
}
