//! A world as line segments, for any renderer.

mod cache;
mod line;
mod outline;

use std::collections::BTreeMap;

use lockstep_physics_api::{
    Assets, BodyId, BodyKind, BodyState, JointState, Pose, Touching, Vec3, VehicleState, WorldView,
};

use self::cache::OutlineCache;
pub use self::line::{DebugLine, DebugLineKind};
use self::outline::Outline;

/// The length of a joint's axes and of a contact's normal.
const MARK_LENGTH: f64 = 0.15;
/// How far each arm of a contact's cross reaches.
const CROSS_REACH: f64 = 0.04;

/// Turns a world's colliders, joints, contacts and wheels into lines.
///
/// Keep one from frame to frame: it outlines each shape once, and after that only poses the outline.
///
/// ```
/// use lockstep_core::{DebugLineKind, DebugLines};
/// use lockstep_physics_api::{testing::Marbles, *};
///
/// let floor = BodyDesc::fixed(0).collider(ColliderDesc::cuboid([5.0, 0.5, 5.0]));
/// let assets = Assets::new();
/// let world = Marbles::build(&WorldDesc::new().body(floor), Rate::default(), &assets)?;
///
/// let mut debug_lines = DebugLines::new();
/// let lines = debug_lines.update(&world, &assets, world.bodies());
/// assert_eq!(lines.len(), 12);
/// assert!(lines.iter().all(|line| line.kind == DebugLineKind::Fixed));
/// # Ok::<(), PhysicsError>(())
/// ```
#[derive(Clone, Debug, Default)]
#[doc(alias = "debug_render", alias = "debug_draw", alias = "wireframe")]
pub struct DebugLines {
    outlines: OutlineCache,
    pen: Pen,
}

impl DebugLines {
    /// With nothing outlined yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The lines of `world`, with each of `bodies` at the pose that it has there.
    ///
    /// Pass the bodies as they are drawn, from a `drawn_bodies` method, or else `world.bodies()`. A
    /// body that is left out has no lines, and nor has a shape that is missing from `assets`.
    pub fn update(
        &mut self,
        world: &dyn WorldView,
        assets: &Assets,
        bodies: impl IntoIterator<Item = BodyState>,
    ) -> &[DebugLine] {
        let poses = bodies.into_iter().map(|body| (body.id, body.pose())).collect();
        self.draw(&DrawnWorld { world, poses }, assets);
        &self.pen.lines
    }

    fn draw(&mut self, drawn: &DrawnWorld, assets: &Assets) {
        self.pen.lines.clear();
        for (&body, &pose) in &drawn.poses {
            self.draw_colliders(drawn.world, assets, body, pose);
        }
        self.outlines.end_frame(assets);
        for joint in drawn.world.joints() {
            self.draw_joint(drawn, &joint);
        }
        for touching in drawn.world.contacts() {
            self.draw_contact(drawn, &touching);
        }
        for vehicle in drawn.world.vehicles() {
            self.draw_wheels(drawn, &vehicle);
        }
    }

    fn draw_colliders(&mut self, world: &dyn WorldView, assets: &Assets, body: BodyId, pose: Pose) {
        let body_kind = line_kind(world, body);
        for collider in world.colliders(body) {
            let Some(outline) = self.outlines.get(body, &collider, assets) else { continue };
            let desc = &collider.desc;
            let is_sensing = desc.sensor && body_kind != DebugLineKind::Disabled;
            let kind = if is_sensing { DebugLineKind::Sensor } else { body_kind };
            // A description keeps its rotation as it was given, at any length.
            let on_body = Pose::new(desc.position, desc.rotation.normalized().unwrap_or_default());
            self.pen.outline(outline, compose(pose, on_body), kind, body);
        }
    }

    fn draw_joint(&mut self, drawn: &DrawnWorld, joint: &JointState) {
        let bodies = joint.desc.bodies;
        let frames = [0, 1].map(|end| drawn.carry(bodies[end], joint.frames[end]));
        for (body, frame) in bodies.into_iter().zip(frames) {
            let Some(pose) = drawn.poses.get(&body) else { continue };
            let anchor = frame.position;
            for axis in [Vec3::X, Vec3::Y, Vec3::Z] {
                self.pen.line([anchor, to_world(frame, axis * MARK_LENGTH)], DebugLineKind::Joint, body);
            }
            // A level's origin has nothing to do with the doors that hang on it.
            if drawn.world.body_kind(body) != Some(BodyKind::Fixed) {
                self.pen.line([pose.position, anchor], DebugLineKind::Joint, body);
            }
            if body == bodies[1] {
                self.pen.line([frames[0].position, anchor], DebugLineKind::Joint, body);
            }
        }
    }

    fn draw_contact(&mut self, drawn: &DrawnWorld, Touching { a, b, contact, .. }: &Touching) {
        let freedom = |body: BodyId| match drawn.world.body_kind(body) {
            Some(BodyKind::Fixed) => 0,
            Some(BodyKind::Dynamic) => 2,
            _ => 1,
        };
        // It goes with the freer body and points into it, so that it is not buried in the ground.
        let (body, normal) =
            if freedom(a.body) > freedom(b.body) { (a.body, -contact.normal) } else { (b.body, contact.normal) };
        let (Some(pose), Some(stepped)) = (drawn.poses.get(&body), drawn.world.body(body)) else { return };
        // It is not turned with the body, as a rolling ball's contact stays under it.
        let point = contact.point + (pose.position - stepped.position);
        self.pen.line([point, point + normal * MARK_LENGTH], DebugLineKind::Contact, body);

        let off_normal = if normal.x.abs() < 0.5 { Vec3::X } else { Vec3::Y };
        let tangent = normal.cross(off_normal).normalized().unwrap_or(Vec3::Z);
        for arm in [tangent * CROSS_REACH, normal.cross(tangent) * CROSS_REACH] {
            self.pen.line([point - arm, point + arm], DebugLineKind::Contact, body);
        }
    }

    fn draw_wheels(&mut self, drawn: &DrawnWorld, vehicle: &VehicleState) {
        let Some(&chassis) = drawn.poses.get(&vehicle.body) else { return };
        for wheel in &vehicle.wheels {
            let pose = compose(chassis, wheel.pose);
            self.pen.outline(&Outline::wheel(wheel.radius), pose, DebugLineKind::Wheel, vehicle.body);
        }
    }
}

/// A world as its last step left it, and where its bodies are drawn.
struct DrawnWorld<'a> {
    world: &'a dyn WorldView,
    poses: BTreeMap<BodyId, Pose>,
}

impl DrawnWorld<'_> {
    /// Takes a frame in world space along with `body`, from where that is to where it is drawn.
    fn carry(&self, body: BodyId, frame: Pose) -> Pose {
        let (Some(&drawn), Some(stepped)) = (self.poses.get(&body), self.world.body(body)) else { return frame };
        let into_body = stepped.rotation.inverse();
        compose(drawn, Pose::new(into_body * (frame.position - stepped.position), into_body * frame.rotation))
    }
}

/// Gathers a frame's lines.
#[derive(Clone, Debug, Default)]
struct Pen {
    lines: Vec<DebugLine>,
    /// The last outline's points in world space, kept for the allocation.
    points: Vec<Vec3>,
}

impl Pen {
    fn line(&mut self, ends: [Vec3; 2], kind: DebugLineKind, body: BodyId) {
        self.lines.push(DebugLine { ends, kind, body });
    }

    fn outline(&mut self, outline: &Outline, pose: Pose, kind: DebugLineKind, body: BodyId) {
        self.points.clear();
        self.points.extend(outline.points.iter().map(|point| to_world(pose, *point)));
        self.lines.extend(outline.edges.iter().map(|&[from, to]| {
            let ends = [self.points[from as usize], self.points[to as usize]];
            DebugLine { ends, kind, body }
        }));
    }
}

/// How a body's solid colliders are shown.
fn line_kind(world: &dyn WorldView, body: BodyId) -> DebugLineKind {
    if !world.is_enabled(body) {
        return DebugLineKind::Disabled;
    }
    match world.body_kind(body) {
        Some(BodyKind::Fixed) => DebugLineKind::Fixed,
        Some(BodyKind::Kinematic | BodyKind::KinematicTarget) => DebugLineKind::Kinematic,
        _ if world.body(body).is_some_and(|state| state.asleep) => DebugLineKind::Asleep,
        _ => DebugLineKind::Awake,
    }
}

fn to_world(frame: Pose, point: Vec3) -> Vec3 {
    frame.position + frame.rotation * point
}

/// Where `inner` is, if it is given in the frame `outer`.
fn compose(outer: Pose, inner: Pose) -> Pose {
    Pose::new(to_world(outer, inner.position), outer.rotation * inner.rotation)
}
