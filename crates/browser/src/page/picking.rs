//! Ray casts for a page. These are the `Ray` and the `Hit` of the TypeScript package, as JSON.

use lockstep_physics_api::{BodyId, Filter, PhysicsBackend, Ray, Vec3};
use serde::{Deserialize, Serialize};

use super::Error;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct PageRay {
    origin: Vec3,
    direction: Vec3,
    max_distance: Option<f64>,
    exclude: Option<u64>,
    #[serde(default)]
    sensors: bool,
}

#[derive(Serialize)]
struct PageHit {
    body: u64,
    tag: u64,
    collider: u32,
    distance: f64,
    point: Vec3,
    normal: Vec3,
}

pub(super) fn cast_ray(world: &impl PhysicsBackend, ray: &str) -> Result<String, Error> {
    let PageRay { origin, direction, max_distance, exclude, sensors } =
        serde_json::from_str(ray).map_err(Error::json("ray"))?;
    let ray = Ray::new(origin, direction, max_distance.unwrap_or(f64::INFINITY)).map_err(Error::Ray)?;
    let mut filter = Filter::new().sensors(sensors);
    filter.exclude = exclude.map(BodyId::from_bits);
    let hit = world.cast_ray(ray, filter).map(|hit| PageHit {
        body: hit.collider.body.to_bits(),
        tag: hit.collider.body_tag,
        collider: hit.collider.index,
        distance: hit.distance,
        point: hit.point,
        normal: hit.normal,
    });
    Ok(serde_json::to_string(&hit).expect("a hit is plain data"))
}
