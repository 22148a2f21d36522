//! Reads colliders and contacts back.

use std::sync::Arc;

use lockstep_physics_api as api;

use super::convert::{self, our_number, our_vector};
use super::rapier::prelude::*;
use super::{Rapier, State, bodies, events};

impl Rapier {
    pub(super) fn colliders_of(&self, id: api::BodyId) -> Vec<api::ColliderState> {
        if let Some(description) = self.state.description(id) {
            let colliders = description.colliders.iter();
            return colliders.map(|(index, desc)| api::ColliderState::new(*index, Arc::clone(desc))).collect();
        }
        let read = |handle: &ColliderHandle| {
            let collider = &self.state.colliders[*handle];
            let desc = describe(collider, self.shapes.asset_of(*handle))?;
            Some(api::ColliderState::new(bodies::index_of(collider), Arc::new(desc)))
        };
        self.state.body(id).map_or(&[][..], RigidBody::colliders).iter().filter_map(read).collect()
    }
}

impl State {
    /// Those of `pairs` that touch, in ascending order.
    pub(super) fn touching<'a>(&self, pairs: impl Iterator<Item = &'a ContactPair>) -> Vec<api::Touching> {
        let read = |pair: &ContactPair| {
            let name = |handle| self.colliders.get(handle).filter(|live| live.is_enabled()).and(self.named(handle));
            let (first, second) = (name(pair.collider1)?.name, name(pair.collider2)?.name);
            let mut contact = self.present_contact(pair)?;
            if first > second {
                contact.normal = -contact.normal;
            }
            Some(api::Touching::new(first.min(second), first.max(second), contact))
        };
        let mut touching: Vec<_> = pairs.filter(|pair| pair.has_any_active_contact()).filter_map(read).collect();
        touching.sort_by_key(|pair| (pair.a, pair.b));
        touching
    }

    /// The bodies have moved since the contact was found, so it is read off the one that turns less.
    fn present_contact(&self, pair: &ContactPair) -> Option<api::Contact> {
        let spin = |handle| Some(self.bodies.get(self.colliders.get(handle)?.parent()?)?.angvel().length());
        if spin(pair.collider1)? <= spin(pair.collider2)? {
            return events::deepest_contact(&self.colliders, pair);
        }
        let (manifold, contact) = pair.find_deepest_contact()?;
        let collider = *self.colliders[pair.collider2].position();
        let frame = manifold.subshape_pos2().map_or(collider, |part| collider * *part);
        let [point, normal] = [frame * contact.local_p2, frame.rotation * -manifold.local_n2].map(our_vector);
        Some(api::Contact::new(point, normal, our_number(pair.total_impulse_magnitude())))
    }
}

/// What a collider of edition 1 was made from, as nearly as Rapier can tell.
fn describe(collider: &Collider, asset: Option<api::AssetId>) -> Option<api::ColliderDesc> {
    let (pose, shape) = match collider.shape().as_compound().map(Compound::shapes) {
        Some([(turn, shape)]) => (bodies::pose_on_body(collider) * *turn, &**shape),
        _ => (bodies::pose_on_body(collider), collider.shape()),
    };
    let mut desc = api::ColliderDesc::new(asset.map(api::Shape::Asset).or_else(|| our_shape(shape))?)
        .position(our_vector(pose.translation))
        .rotation(convert::our_rotation(pose.rotation))
        .density(if collider.mass() > 0.0 { our_number(collider.density()) } else { 0.0 })
        .friction(our_number(collider.friction()))
        .restitution(our_number(collider.restitution()))
        .friction_combine(our_rule(collider.friction_combine_rule()))
        .restitution_combine(our_rule(collider.restitution_combine_rule()))
        .sensor(collider.is_sensor())
        .groups(convert::our_groups(collider.collision_groups()))
        .report_collisions(!collider.is_sensor() && collider.active_events().contains(ActiveEvents::COLLISION_EVENTS))
        .tag(convert::read_label(collider.user_data).1);
    if collider.active_events().contains(ActiveEvents::CONTACT_FORCE_EVENTS) {
        desc.report_forces_above = Some(our_number(collider.contact_force_event_threshold()));
    }
    Some(desc)
}

fn our_shape(shape: &dyn Shape) -> Option<api::Shape> {
    let points = |points: &[Vector]| points.iter().copied().map(our_vector).collect::<Vec<_>>();
    Some(match shape.as_typed_shape() {
        TypedShape::Ball(ball) => api::Shape::Ball { radius: our_number(ball.radius) },
        TypedShape::Cuboid(cuboid) => api::Shape::Cuboid { half_extents: our_vector(cuboid.half_extents) },
        TypedShape::Capsule(capsule) => {
            api::Shape::Capsule { half_height: our_number(capsule.half_height()), radius: our_number(capsule.radius) }
        }
        TypedShape::Cylinder(&Cylinder { half_height, radius }) => {
            api::Shape::Cylinder { half_height: our_number(half_height), radius: our_number(radius) }
        }
        TypedShape::Cone(&Cone { half_height, radius }) => {
            api::Shape::Cone { half_height: our_number(half_height), radius: our_number(radius) }
        }
        TypedShape::ConvexPolyhedron(hull) => api::Shape::ConvexHull { points: points(hull.points()) },
        TypedShape::TriMesh(mesh) => {
            api::Trimesh::new(points(mesh.vertices()), mesh.indices()).smooth(mesh.pseudo_normals().is_some()).into()
        }
        TypedShape::HeightField(field) => {
            let heights = field.heights();
            let row = |row| (0..heights.ncols()).map(|column| our_number(heights[(row, column)])).collect();
            let rows = (0..heights.nrows()).map(row).collect();
            api::Heightfield::new(rows, our_vector(field.scale())).smooth(!field.flags().is_empty()).into()
        }
        _ => return None,
    })
}

fn our_rule(rule: CoefficientCombineRule) -> api::CombineRule {
    match rule {
        CoefficientCombineRule::Min => api::CombineRule::Min,
        CoefficientCombineRule::Multiply => api::CombineRule::Multiply,
        CoefficientCombineRule::Max => api::CombineRule::Max,
        _ => api::CombineRule::Average,
    }
}
