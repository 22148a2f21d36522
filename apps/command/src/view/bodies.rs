//! The body that the user clicks on, and what is shown of it.

use std::collections::BTreeSet;

use lockstep3d::{BodyId, BodyKind, Filter, Ray, Shape, WorldView};
use serde_json::{Value, json};

/// A body's origin is picked from this far off, in radians.
const NEAR_MISS: f64 = 0.03;
/// Of a body's colliders, joints or neighbours.
const MOST_LISTED: usize = 12;

/// The body that `ray` hits. Lines hide nothing, so a fixed body is picked only if there is no other.
pub fn pick<'a>(worlds: impl Iterator<Item = &'a dyn WorldView>, ray: Ray) -> Option<BodyId> {
    let mut fixed = None;
    for world in worlds {
        let is_fixed = |body: &BodyId| world.body_kind(*body) == Some(BodyKind::Fixed);
        let hit = world.cast_ray(ray, Filter::new().sensors(true)).map(|hit| hit.collider.body);
        // A query does not find a body that has yet to take a step, and a small one is hard to hit.
        let angles = world.bodies().filter(|body| !is_fixed(&body.id)).filter_map(|body| {
            let toward = (body.position - ray.origin()).normalized()?;
            Some((body.id, (toward - ray.direction()).length())).filter(|(_, angle)| *angle < NEAR_MISS)
        });
        let nearest = angles.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(body, _)| body);
        if let Some(body) = hit.filter(|body| !is_fixed(body)).or(nearest) {
            return Some(body);
        }
        fixed = fixed.or(hit);
    }
    fixed
}

pub fn describe(world: &dyn WorldView, id: BodyId) -> Option<Value> {
    let body = world.body(id)?;
    let kind = world.body_kind(id).map_or("unknown".to_owned(), |kind| format!("{kind:?}").to_lowercase());
    let condition = match (world.is_enabled(id), body.asleep) {
        (false, _) => ", disabled",
        (true, true) => ", asleep",
        (true, false) => "",
    };
    let shapes = world.colliders(id).into_iter().map(|collider| shape_name(&collider.desc.shape).to_owned());
    let joints = world.joints().into_iter().filter(|joint| joint.desc.bodies.contains(&id));
    let touching: BTreeSet<_> = world.contacts_of(id).iter().flat_map(|pair| [pair.a.body, pair.b.body]).collect();
    let rows = [
        ("kind", kind + condition),
        ("tag", body.tag.to_string()),
        ("position", format!("{:?}", body.position.to_array())),
        ("rotation", format!("{:?}", body.rotation.to_array())),
        ("velocity", format!("{:?}", body.velocity.to_array())),
        ("spin", format!("{:?}", body.spin.to_array())),
        ("mass", world.mass_properties(id).map_or(String::new(), |properties| format!("{:?}", properties.mass))),
        ("colliders", list(shapes)),
        ("joints", list(joints.map(|joint| joint.desc.id.to_string()))),
        ("touches", list(touching.into_iter().filter(|other| *other != id).map(|other| other.to_string()))),
    ];
    Some(
        json!({ "position": body.position, "rows": Vec::from_iter(rows.iter().filter(|(_, value)| !value.is_empty())) }),
    )
}

fn shape_name(shape: &Shape) -> &'static str {
    match shape {
        Shape::Ball { .. } => "ball",
        Shape::Cuboid { .. } => "cuboid",
        Shape::Capsule { .. } => "capsule",
        Shape::Cylinder { .. } => "cylinder",
        Shape::Cone { .. } => "cone",
        Shape::ConvexHull { .. } => "convex hull",
        Shape::Trimesh(_) => "mesh",
        Shape::Heightfield(_) => "heightfield",
        Shape::Asset(_) => "asset",
        _ => "other",
    }
}

fn list(mut items: impl Iterator<Item = String>) -> String {
    let listed = Vec::from_iter(items.by_ref().take(MOST_LISTED)).join(", ");
    match items.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}
