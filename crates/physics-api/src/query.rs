use crate::validate;
use crate::{BodyId, ColliderRef, Groups, PhysicsError, Pose, Shape, Vec3};

/// A straight path: that of a ray, or of a shape that is cast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    origin: Vec3,
    direction: Vec3,
    max_distance: f64,
}

impl Ray {
    /// Refuses a zero direction, and numbers out of range. The direction may have any length, and
    /// `max_distance` may be infinite.
    pub fn new(origin: impl Into<Vec3>, direction: impl Into<Vec3>, max_distance: f64) -> Result<Self, PhysicsError> {
        let (origin, direction) = (origin.into(), direction.into());
        validate::point("origin", origin)?;
        validate::direction("direction", direction)?;
        validate::between("max_distance", max_distance, 0.0, f64::INFINITY)?;
        let max_distance = max_distance.min(crate::limits::MAX_LENGTH);
        Ok(Self { origin, direction: direction / direction.length(), max_distance })
    }

    /// Where it starts.
    pub fn origin(&self) -> Vec3 {
        self.origin
    }

    /// Its direction, of unit length.
    pub fn direction(&self) -> Vec3 {
        self.direction
    }

    /// How far it goes.
    pub fn max_distance(&self) -> f64 {
        self.max_distance
    }

    /// The point at `distance` along it.
    pub fn at(&self, distance: f64) -> Vec3 {
        self.origin + self.direction * distance
    }
}

/// Which colliders a query sees. By default it sees all but sensors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Filter {
    /// Only those that a collider in these groups would touch.
    pub groups: Option<Groups>,
    /// None on this body.
    pub exclude: Option<BodyId>,
    /// Sensors too.
    pub sensors: bool,
}

impl Filter {
    /// Every collider but sensors.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only those that a collider in these groups would touch.
    #[must_use]
    pub fn groups(self, groups: Groups) -> Self {
        Self { groups: Some(groups), ..self }
    }

    /// None on this body.
    #[must_use]
    pub fn exclude(self, body: impl Into<BodyId>) -> Self {
        Self { exclude: Some(body.into()), ..self }
    }

    /// Whether it sees sensors too.
    #[must_use]
    pub fn sensors(self, sensors: bool) -> Self {
        Self { sensors, ..self }
    }

    /// For backends: whether a collider with these properties passes.
    pub fn accepts(&self, body: BodyId, groups: Groups, is_sensor: bool) -> bool {
        (self.sensors || !is_sensor)
            && self.exclude != Some(body)
            && self.groups.is_none_or(|ours| ours.touches(groups))
    }
}

/// The first thing that a ray or a moving shape meets.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// What it met.
    pub collider: ColliderRef,
    /// How far it went. This is 0 if it started inside.
    pub distance: f64,
    /// The point on the collider.
    pub point: Vec3,
    /// The collider's outward normal there. It may be zero if the query started inside.
    pub normal: Vec3,
}

impl Hit {
    /// For backends.
    pub fn new(collider: ColliderRef, distance: f64, point: Vec3, normal: Vec3) -> Self {
        Self { collider, distance, point, normal }
    }
}

impl Shape {
    /// For backends: checks a shape that a query puts at `pose`.
    pub fn validate_at(&self, pose: Pose) -> Result<(), PhysicsError> {
        self.validate().map_err(|error| error.within("shape"))?;
        validate::point("position", pose.position)?;
        validate::rotation("rotation", pose.rotation)
    }
}
