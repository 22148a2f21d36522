//! The `World` of `js/src/world.ts`: its queries and their answers, as JSON. Change both together.

use lockstep_physics_api::{
    BodyId, BodyState, ColliderRef, Filter, Groups, Hit, JointId, JointState, PhysicsError, Pose, Quat, Ray, Shape,
    Touching, Vec3, VehicleState, WheelState, WorldView,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const SCRIPT_WORDS: [(&str, &str); 5] = [
    ("expected u64", "expected a whole number that is not negative"),
    ("expected u32", "expected a whole number from 0 to 4294967295"),
    ("expected f64", "expected a number"),
    ("type: map", "type: object"),
    ("type: sequence", "type: array"),
];

/// One call of a method of `World`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs)]
pub enum Query {
    Body(BodyId),
    Bodies,
    BodyCount,
    IsAsleep,
    Kind(BodyId),
    IsEnabled(BodyId),
    Mass(BodyId),
    VelocityAt { body: BodyId, point: Vec3 },
    Colliders(BodyId),
    Joint(JointId),
    Joints,
    Contacts(Option<BodyId>),
    Vehicle(BodyId),
    Vehicles,
    CastRay(PageRay),
    CastShape { shape: Shape, rotation: Option<Quat>, ray: PageRay },
    Overlap(Overlap),
}

/// Bodies are asked for most, and their many numbers are slow as text.
#[allow(missing_docs)]
pub enum Answer {
    Json(String),
    Numbers(Vec<f64>),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct PageRay {
    origin: Vec3,
    direction: Vec3,
    max_distance: Option<f64>,
    exclude: Option<BodyId>,
    groups: Option<Groups>,
    #[serde(default)]
    sensors: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Overlap {
    shape: Shape,
    position: Vec3,
    #[serde(default)]
    rotation: Quat,
    exclude: Option<BodyId>,
    groups: Option<Groups>,
    #[serde(default)]
    sensors: bool,
}

/// A `ColliderRef`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Collider {
    body: BodyId,
    tag: u64,
    collider: u32,
    collider_tag: u64,
}

/// A `Hit`.
#[derive(Serialize)]
pub struct PageHit {
    #[serde(flatten)]
    collider: Collider,
    distance: f64,
    point: Vec3,
    normal: Vec3,
}

/// Reads what a script has asked for. An error has the path to the mistake, and is the same in every browser.
pub fn parse_request<T: DeserializeOwned>(json: &str) -> Result<T, PhysicsError> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        // Its author has never seen this text, so a line and a column would mislead.
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned();
        PhysicsError::invalid(SCRIPT_WORDS.iter().fold(cause, |cause, (rust, script)| cause.replace(rust, script)))
    })
}

impl Query {
    /// Reads `world`.
    pub fn answer(self, world: &dyn WorldView) -> Result<Answer, PhysicsError> {
        let value = match self {
            Self::Body(id) => return Ok(Answer::Numbers(world.body(id).into_iter().flat_map(numbers).collect())),
            Self::Bodies => return Ok(Answer::Numbers(world.bodies().flat_map(numbers).collect())),
            Self::BodyCount => json!(world.body_count()),
            Self::IsAsleep => json!(world.is_asleep()),
            Self::Kind(id) => json!(world.body_kind(id)),
            Self::IsEnabled(id) => json!(world.is_enabled(id)),
            Self::Mass(id) => world.mass_properties(id).map_or(Value::Null, |of| {
                json!({"mass": of.mass, "center": of.center, "inertia": of.inertia, "inertiaFrame": of.inertia_frame})
            }),
            Self::VelocityAt { body, point } => json!(world.velocity_at_point(body, point)),
            Self::Colliders(id) => {
                world.colliders(id).iter().map(|on| json!({"index": on.index, "desc": on.desc})).collect()
            }
            Self::Joint(id) => world.joint(id).map_or(Value::Null, joint),
            Self::Joints => world.joints().into_iter().map(joint).collect(),
            Self::Contacts(None) => world.contacts().into_iter().map(touching).collect(),
            Self::Contacts(Some(id)) => world.contacts_of(id).into_iter().map(touching).collect(),
            Self::Vehicle(id) => world.vehicle(id).map_or(Value::Null, vehicle),
            Self::Vehicles => world.vehicles().into_iter().map(vehicle).collect(),
            Self::CastRay(ray) => json!(world.cast_ray(ray.path()?, ray.filter()).map(PageHit::from)),
            Self::CastShape { shape, rotation, ray } => {
                let hit = world.cast_shape(&shape, rotation.unwrap_or_default(), ray.path()?, ray.filter())?;
                json!(hit.map(PageHit::from))
            }
            Self::Overlap(Overlap { shape, position, rotation, exclude, groups, sensors }) => {
                let found = world.overlap(&shape, Pose::new(position, rotation), filter(exclude, groups, sensors))?;
                found.into_iter().map(|collider| json!(Collider::from(collider))).collect()
            }
        };
        Ok(Answer::Json(value.to_string()))
    }
}

impl PageRay {
    fn path(&self) -> Result<Ray, PhysicsError> {
        Ray::new(self.origin, self.direction, self.max_distance.unwrap_or(f64::INFINITY))
    }

    fn filter(&self) -> Filter {
        filter(self.exclude, self.groups, self.sensors)
    }
}

fn filter(exclude: Option<BodyId>, groups: Option<Groups>, sensors: bool) -> Filter {
    let mut filter = Filter::new().sensors(sensors);
    (filter.exclude, filter.groups) = (exclude, groups);
    filter
}

impl From<ColliderRef> for Collider {
    fn from(collider: ColliderRef) -> Self {
        Self { body: collider.body, tag: collider.body_tag, collider: collider.index, collider_tag: collider.tag }
    }
}

impl From<Hit> for PageHit {
    fn from(hit: Hit) -> Self {
        Self { collider: hit.collider.into(), distance: hit.distance, point: hit.point, normal: hit.normal }
    }
}

fn numbers(body: BodyState) -> impl Iterator<Item = f64> {
    super::pose_numbers(body).into_iter().chain(body.spin.to_array()).chain([f64::from(body.asleep)])
}

fn joint(joint: JointState) -> Value {
    json!({
        "desc": joint.desc,
        "frames": joint.frames,
        "offset": joint.offset,
        "angles": joint.angles,
        "impulse": joint.impulse,
        "angularImpulse": joint.angular_impulse,
    })
}

fn touching(pair: Touching) -> Value {
    json!({"a": Collider::from(pair.a), "b": Collider::from(pair.b), "contact": pair.contact})
}

fn vehicle(vehicle: VehicleState) -> Value {
    let wheel = |WheelState { pose, radius, ground, load, skidding, .. }| {
        let ground = ground.map(Collider::from);
        json!({"pose": pose, "radius": radius, "ground": ground, "load": load, "skidding": skidding})
    };
    let wheels: Value = vehicle.wheels.into_iter().map(wheel).collect();
    json!({"body": vehicle.body, "controls": vehicle.controls, "wheels": wheels})
}
