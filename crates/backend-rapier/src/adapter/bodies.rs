use std::sync::Arc;

use lockstep_physics_api as api;
use lockstep_physics_api::limits::{MAX_BODIES, MAX_COLLIDERS};

use super::rapier::prelude::*;
use super::second::Description;
use super::{Edition, Rapier, State, convert, mass};

impl Rapier {
    pub(super) fn spawn(&mut self, desc: &api::BodyDesc) -> Result<(), api::PhysicsError> {
        self.state.require_room(desc)?;
        let mut body = body_builder(desc)?;
        let mut colliders = Vec::with_capacity(desc.colliders.len());
        for (index, collider) in desc.colliders.iter().enumerate() {
            let shape = self.shapes.keep(&collider.shape);
            let shape = shape.map_err(|error| error.within(format_args!("colliders[{index}].shape")))?;
            colliders.push(collider_builder(collider, index, shape)?);
        }
        let description = (self.state.edition == Edition::Second).then(|| Description::of(desc)).transpose()?;

        // Nothing can be refused from here on.
        let state = &mut self.state;
        let unweighed: Vec<SharedShape> = colliders.iter().map(|collider| collider.shape.clone()).collect();
        let added_mass = match &description {
            None => mass::assign(desc, &mut colliders),
            Some(description) => description.weigh_new(body.body_type, &mut colliders, state.parameters.length_unit),
        };
        if let Some(added_mass) = added_mass {
            body = body.additional_mass_properties(added_mass);
        }
        if description.is_some() && matches!(desc.kind, api::BodyKind::Fixed | api::BodyKind::KinematicTarget) {
            body = body.linvel(Vector::ZERO).angvel(Vector::ZERO);
        }
        let handle = state.bodies.insert(body);
        for ((built, collider), shape) in colliders.into_iter().zip(&desc.colliders).zip(unweighed) {
            // A snapshot must hold a shape that weighing has turned, as it is no longer the asset.
            let asset = asset_of(collider).filter(|_| Arc::ptr_eq(&built.shape.0, &shape.0));
            self.shapes.note(state.colliders.insert_with_parent(built, handle, &mut state.bodies), asset);
        }
        if added_mass.is_some() {
            // Rapier would wait for the step, and an impulse before it would meet no mass.
            state.bodies[handle].recompute_mass_properties_from_colliders(&state.colliders);
        }
        state.handles.insert(desc.id, handle);
        state.pending.spawned.insert(desc.id);
        if let Some(description) = description {
            state.adopt(desc, description);
        }
        Ok(())
    }
}

impl State {
    fn require_room(&self, desc: &api::BodyDesc) -> Result<(), api::Cause> {
        if self.handles.contains_key(&desc.id) {
            Err(api::Cause::BodyExists(desc.id))
        } else if self.handles.len() == MAX_BODIES {
            Err(api::Cause::TooMany { what: "bodies", limit: MAX_BODIES })
        } else if self.colliders.len() + desc.colliders.len() > MAX_COLLIDERS {
            Err(api::Cause::TooMany { what: "colliders", limit: MAX_COLLIDERS })
        } else {
            Ok(())
        }
    }

    pub(super) fn handle(&self, id: api::BodyId) -> Result<RigidBodyHandle, api::Cause> {
        self.handles.get(&id).copied().ok_or(api::Cause::NoBody(id))
    }

    /// Puts a body's colliders where it is, so that queries find it there before the next step.
    pub(super) fn move_colliders_with(&mut self, handle: RigidBodyHandle) {
        let pose = *self.bodies[handle].position();
        for collider in self.bodies[handle].colliders() {
            let moved = &mut self.colliders[*collider];
            moved.set_position(pose * pose_on_body(moved));
            let bounds = moved.compute_broad_phase_aabb(&self.parameters, &self.bodies);
            if moved.is_enabled() && bounds.extents().is_finite() {
                self.broad_phase.set_aabb(&self.parameters, *collider, bounds);
            }
        }
    }

    pub(super) fn remove_body(&mut self, id: api::BodyId) -> Result<(), api::Cause> {
        let handle = self.handle(id)?;
        for collider in self.bodies[handle].colliders() {
            let named = self.named(*collider);
            self.pending.removed.extend(named.map(|named| (collider.into_raw_parts(), named)));
        }
        self.forget_joints_on(handle);
        self.handles.remove(&id);
        self.bodies.remove(
            handle,
            &mut self.islands,
            &mut self.colliders,
            &mut self.impulse_joints,
            &mut self.multibody_joints,
            &mut self.soft_bodies,
            true,
        );
        Ok(())
    }
}

pub(super) fn state_of(body: &RigidBody) -> api::BodyState {
    let (id, tag) = convert::read_label(body.user_data);
    let [velocity, spin] = [body.linvel(), body.angvel()].map(convert::our_vector);
    let asleep = body.is_sleeping() && !body.is_fixed();
    api::BodyState::new(api::BodyId::from_bits(id), convert::our_pose(body.position()), velocity, spin, asleep, tag)
}

pub(super) fn id_of(body: &RigidBody) -> api::BodyId {
    api::BodyId::from_bits(convert::read_label(body.user_data).0)
}

pub(super) fn index_of(collider: &Collider) -> u32 {
    convert::read_label(collider.user_data).0 as u32
}

pub(super) fn pose_on_body(collider: &Collider) -> Pose {
    collider.position_wrt_parent().copied().unwrap_or(Pose::IDENTITY)
}

/// The velocity of a point of a body in the coming step. A kinematic target that has not been told
/// where to go yet is taken to carry on as it was.
pub(super) fn coming_velocity(body: &RigidBody, point: Vector, dt: Real) -> Vector {
    if body.body_type() == RigidBodyType::KinematicPositionBased && body.next_position() != body.position() {
        return (body.next_position() * body.position().inverse_transform_point(point) - point) / dt;
    }
    body.velocity_at_point(point)
}

pub(super) fn asset_of(collider: &api::ColliderDesc) -> Option<api::AssetId> {
    if let api::Shape::Asset(id) = collider.shape { Some(id) } else { None }
}

fn body_builder(desc: &api::BodyDesc) -> Result<RigidBodyBuilder, api::PhysicsError> {
    Ok(RigidBodyBuilder::new(convert::body_type(desc.kind)?)
        .pose(convert::pose(desc.position, desc.rotation))
        .linvel(convert::vector(desc.velocity))
        .angvel(convert::vector(desc.spin))
        .linear_damping(desc.linear_damping as Real)
        .angular_damping(desc.angular_damping as Real)
        .gravity_scale(desc.gravity_scale as Real)
        .ccd_enabled(desc.ccd)
        .can_sleep(desc.can_sleep)
        .locked_axes(convert::locked_axes(desc.locked))
        .allow_fast_rotation(desc.fast_rotation)
        .user_data(convert::label(desc.id.to_bits(), desc.tag)))
}

pub(super) fn collider_builder(
    desc: &api::ColliderDesc,
    index: usize,
    shape: SharedShape,
) -> Result<ColliderBuilder, api::PhysicsError> {
    let mut builder = ColliderBuilder::new(shape)
        .position(convert::pose(desc.position, desc.rotation))
        .friction(desc.friction as Real)
        .restitution(desc.restitution as Real)
        .friction_combine_rule(combine_rule(desc.friction_combine)?)
        .restitution_combine_rule(combine_rule(desc.restitution_combine)?)
        .sensor(desc.sensor)
        .collision_groups(convert::groups(desc.groups))
        .user_data(convert::label(index as u64, desc.tag));
    builder.active_events.set(ActiveEvents::COLLISION_EVENTS, desc.sensor || desc.report_collisions);
    if let Some(threshold) = desc.report_forces_above {
        builder.active_events |= ActiveEvents::CONTACT_FORCE_EVENTS;
        builder.contact_force_event_threshold = threshold as Real;
    }
    if desc.sensor {
        // Or a character would walk through a trigger unseen.
        builder.active_collision_types |=
            ActiveCollisionTypes::KINEMATIC_FIXED | ActiveCollisionTypes::KINEMATIC_KINEMATIC;
    }
    Ok(builder)
}

fn combine_rule(rule: api::CombineRule) -> Result<CoefficientCombineRule, api::PhysicsError> {
    Ok(match rule {
        api::CombineRule::Average => CoefficientCombineRule::Average,
        api::CombineRule::Min => CoefficientCombineRule::Min,
        api::CombineRule::Multiply => CoefficientCombineRule::Multiply,
        api::CombineRule::Max => CoefficientCombineRule::Max,
        _ => return Err(convert::unsupported("this combine rule")),
    })
}
