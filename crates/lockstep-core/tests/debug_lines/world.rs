//! A world that simulates nothing, and reports what it was given.

use lockstep_core::{DebugLine, DebugLineKind, DebugLines};
use lockstep_physics_api::*;

#[derive(Default)]
pub struct Staged {
    pub bodies: Vec<BodyDesc>,
    pub disabled: Vec<BodyId>,
    pub joints: Vec<JointState>,
    pub contacts: Vec<Touching>,
    pub vehicles: Vec<VehicleState>,
}

impl Staged {
    pub fn of(bodies: impl Into<Vec<BodyDesc>>) -> Self {
        Self { bodies: bodies.into(), ..Self::default() }
    }

    /// With every body drawn where it is.
    pub fn lines(&self) -> Vec<DebugLine> {
        DebugLines::new().update(self, &Assets::new(), self.bodies()).to_vec()
    }

    /// With one body drawn at `pose`.
    pub fn lines_with(&self, id: u32, pose: Pose) -> Vec<DebugLine> {
        let drawn = self.bodies().map(|mut body| {
            if body.id == id.into() {
                (body.position, body.rotation) = (pose.position, pose.rotation);
            }
            body
        });
        DebugLines::new().update(self, &Assets::new(), drawn).to_vec()
    }

    fn desc(&self, id: BodyId) -> Option<&BodyDesc> {
        self.bodies.iter().find(|desc| desc.id == id)
    }
}

pub fn is_near(one: Vec3, other: impl Into<Vec3>) -> bool {
    (one - other.into()).length() < 1e-9
}

/// How many of `lines` join these points, in either direction.
pub fn count_between(lines: &[DebugLine], one: [f64; 3], other: [f64; 3]) -> usize {
    let joins = |[from, to]: [Vec3; 2]| is_near(from, one) && is_near(to, other);
    lines.iter().filter(|line| joins(line.ends) || joins([line.ends[1], line.ends[0]])).count()
}

pub fn of_kind(mut lines: Vec<DebugLine>, kind: DebugLineKind) -> Vec<DebugLine> {
    lines.retain(|line| line.kind == kind);
    lines
}

/// A quarter turn about y, which takes x to -z, and z to x.
pub fn quarter_turn() -> Quat {
    Quat::from_axis_angle(Vec3::Y, std::f64::consts::FRAC_PI_2)
}

impl WorldView for Staged {
    fn body(&self, id: BodyId) -> Option<BodyState> {
        let desc = self.desc(id)?;
        Some(BodyState::new(
            id,
            Pose::new(desc.position, desc.rotation),
            desc.velocity,
            desc.spin,
            desc.asleep,
            desc.tag,
        ))
    }

    fn bodies(&self) -> Box<dyn Iterator<Item = BodyState> + '_> {
        Box::new(self.bodies.iter().filter_map(|desc| self.body(desc.id)))
    }

    fn body_count(&self) -> usize {
        self.bodies.len()
    }

    fn mass_properties(&self, _: BodyId) -> Option<MassProperties> {
        None
    }

    fn velocity_at_point(&self, _: BodyId, _: Vec3) -> Option<Vec3> {
        None
    }

    fn is_asleep(&self) -> bool {
        false
    }

    fn cast_ray(&self, _: Ray, _: Filter) -> Option<Hit> {
        None
    }

    fn cast_shape(&self, _: &Shape, _: Quat, _: Ray, _: Filter) -> Result<Option<Hit>, PhysicsError> {
        Err(Cause::Unsupported("shape casts").into())
    }

    fn overlap(&self, _: &Shape, _: Pose, _: Filter) -> Result<Vec<ColliderRef>, PhysicsError> {
        Err(Cause::Unsupported("overlap queries").into())
    }

    fn body_kind(&self, id: BodyId) -> Option<BodyKind> {
        Some(self.desc(id)?.kind)
    }

    fn is_enabled(&self, id: BodyId) -> bool {
        !self.disabled.contains(&id)
    }

    fn colliders(&self, body: BodyId) -> Vec<ColliderState> {
        let descs = self.desc(body).into_iter().flat_map(|desc| desc.colliders.clone());
        (0..).zip(descs).map(|(index, desc)| ColliderState::new(index, desc.into())).collect()
    }

    fn joints(&self) -> Vec<JointState> {
        self.joints.clone()
    }

    fn contacts(&self) -> Vec<Touching> {
        self.contacts.clone()
    }

    fn vehicles(&self) -> Vec<VehicleState> {
        self.vehicles.clone()
    }
}
