use lockstep_physics_api as api;

use super::convert::{self, our_number, our_vector, vector};
use super::rapier::parry::query::{ShapeCastHit, ShapeCastOptions};
use super::rapier::prelude::*;
use super::{Edition, Rapier, State, bodies, terrain};

impl api::WorldView for Rapier {
    fn body(&self, id: api::BodyId) -> Option<api::BodyState> {
        self.state.body(id).map(bodies::state_of)
    }

    fn bodies(&self) -> Box<dyn Iterator<Item = api::BodyState> + '_> {
        Box::new(self.state.handles.values().map(|handle| bodies::state_of(&self.state.bodies[*handle])))
    }

    fn body_count(&self) -> usize {
        self.state.handles.len()
    }

    fn mass_properties(&self, id: api::BodyId) -> Option<api::MassProperties> {
        let local = self.state.body(id).filter(|body| body.is_dynamic())?.mass_properties().local_mprops;
        let [center, inertia] = [local.local_com, local.principal_inertia()].map(our_vector);
        let frame = convert::our_rotation(local.principal_inertia_local_frame);
        Some(api::MassProperties::new(our_number(local.mass()), center, inertia, frame))
    }

    fn velocity_at_point(&self, id: api::BodyId, point: api::Vec3) -> Option<api::Vec3> {
        self.state.body(id).map(|body| our_vector(body.velocity_at_point(vector(point))))
    }

    fn is_asleep(&self) -> bool {
        !self.state.pending.anything && self.state.islands.num_active_bodies() == 0
    }

    fn cast_ray(&self, ray: api::Ray, filter: api::Filter) -> Option<api::Hit> {
        let theirs = Ray::new(vector(ray.origin()), vector(ray.direction()));
        let (handle, hit) =
            self.state.search(filter, |world| terrain::cast_ray(world, &theirs, ray.max_distance() as Real))?;
        let distance = our_number(hit.time_of_impact);
        Some(api::Hit::new(self.state.named(handle)?.name, distance, ray.at(distance), our_vector(hit.normal)))
    }

    fn cast_shape(
        &self,
        shape: &api::Shape,
        rotation: api::Quat,
        path: api::Ray,
        filter: api::Filter,
    ) -> Result<Option<api::Hit>, api::PhysicsError> {
        let (shape, pose) = self.query_shape(shape, api::Pose::new(path.origin(), rotation))?;
        let options = ShapeCastOptions::with_max_time_of_impact(path.max_distance() as Real);
        let found =
            self.state.search(filter, |world| world.cast_shape(&pose, vector(path.direction()), &*shape, options));
        Ok(found.and_then(|(handle, hit)| self.state.shape_hit(handle, &hit)))
    }

    fn overlap(
        &self,
        shape: &api::Shape,
        pose: api::Pose,
        filter: api::Filter,
    ) -> Result<Vec<api::ColliderRef>, api::PhysicsError> {
        let (shape, pose) = self.query_shape(shape, pose)?;
        let mut found: Vec<api::ColliderRef> = self.state.search(filter, |world| {
            world
                .intersect_shape(pose, &*shape)
                .filter_map(|(handle, _)| Some(self.state.named(handle)?.name))
                .collect()
        });
        found.sort_unstable();
        Ok(found)
    }

    fn sweep_character(
        &self,
        id: api::BodyId,
        translation: api::Vec3,
        character: &api::Character,
    ) -> Result<api::Movement, api::PhysicsError> {
        self.state.sweep_character(id, translation, character)
    }

    fn edition(&self) -> u32 {
        self.state.edition as u32
    }

    fn body_kind(&self, id: api::BodyId) -> Option<api::BodyKind> {
        self.state.body(id).map(|body| convert::our_kind(body.body_type()))
    }

    fn is_enabled(&self, id: api::BodyId) -> bool {
        self.state.body(id).is_some_and(RigidBody::is_enabled)
    }

    fn colliders(&self, body: api::BodyId) -> Vec<api::ColliderState> {
        self.colliders_of(body)
    }

    fn joint(&self, id: api::JointId) -> Option<api::JointState> {
        self.state.joints.get(&id).map(|joint| self.state.joint_state(joint))
    }

    fn joints(&self) -> Vec<api::JointState> {
        self.state.joints.values().map(|joint| self.state.joint_state(joint)).collect()
    }

    fn contacts(&self) -> Vec<api::Touching> {
        self.state.touching(self.state.narrow_phase.contact_pairs())
    }

    fn contacts_of(&self, body: api::BodyId) -> Vec<api::Touching> {
        let colliders = self.state.body(body).map_or(&[][..], RigidBody::colliders);
        self.state.touching(colliders.iter().flat_map(|handle| self.state.narrow_phase.contact_pairs_with(*handle)))
    }

    fn vehicle(&self, body: api::BodyId) -> Option<api::VehicleState> {
        self.state.vehicle(body)
    }

    fn vehicles(&self) -> Vec<api::VehicleState> {
        self.state.vehicles()
    }
}

impl Rapier {
    fn query_shape(&self, shape: &api::Shape, pose: api::Pose) -> Result<(SharedShape, Pose), api::PhysicsError> {
        shape.validate_at(pose)?;
        let shape = self.shapes.make(shape).map_err(|error| error.within("shape"))?;
        if !shape.is_convex() {
            return Err(api::PhysicsError::invalid("a query needs a convex shape").within("shape"));
        }
        Ok((shape, convert::pose(pose.position, pose.rotation)))
    }
}

impl State {
    pub(super) fn body(&self, id: api::BodyId) -> Option<&RigidBody> {
        self.handles.get(&id).map(|handle| &self.bodies[*handle])
    }

    pub(super) fn search<T>(&self, filter: api::Filter, query: impl FnOnce(&QueryPipeline) -> T) -> T {
        let passes = |handle: ColliderHandle, collider: &Collider| {
            self.named(handle).is_some_and(|named| {
                let groups = convert::our_groups(collider.collision_groups());
                filter.accepts(named.name.body, groups, collider.is_sensor())
                    && !self.pending.spawned.contains(&named.name.body)
                    && !(self.edition == Edition::Second && self.extension.hides_from_queries(handle, collider))
            })
        };
        query(&self.everything().with_filter(QueryFilter::new().predicate(&passes)))
    }

    pub(super) fn everything(&self) -> QueryPipeline<'_> {
        let dispatcher = self.narrow_phase.query_dispatcher();
        self.broad_phase.as_query_pipeline(dispatcher, &self.bodies, &self.colliders, QueryFilter::new())
    }

    pub(super) fn shape_hit(&self, handle: ColliderHandle, hit: &ShapeCastHit) -> Option<api::Hit> {
        let name = self.named(handle)?.name;
        Some(api::Hit::new(name, our_number(hit.time_of_impact), our_vector(hit.witness1), our_vector(hit.normal1)))
    }
}
