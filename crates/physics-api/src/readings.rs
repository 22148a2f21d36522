//! What a world reports of its colliders, joints and contacts.

use std::sync::Arc;

use crate::{ColliderDesc, ColliderRef, Contact, JointAxis, JointDesc, Pose, Vec3};

/// One of a body's colliders.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ColliderState {
    /// Its name in commands, events and queries, with its body's id.
    pub index: u32,
    /// Its shape, its place on the body and its material. Edition 1 keeps no descriptions, so there
    /// this is worked out from the engine: rounded, and with no density where the body holds the mass.
    pub desc: Arc<ColliderDesc>,
}

/// A joint as it is now. Its vectors are along the axes of its frame on the first body.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointState {
    /// Its settings, with every change so far.
    pub desc: Arc<JointDesc>,
    /// Its frame on each body, in world space.
    pub frames: [Pose; 2],
    /// Where the second anchor is, from the first.
    pub offset: Vec3,
    /// How far the second frame is turned about each axis, in radians: within half a turn of the
    /// middle of that axis' limit, or of 0 if it has none.
    pub angles: Vec3,
    /// The linear impulse that it gave the second body in the last step in which they were awake,
    /// with that of its limits and motors. It is scaled up from the end of that step, so a blow
    /// that was over sooner reads low.
    pub impulse: Vec3,
    /// The same for the angular impulse.
    pub angular_impulse: Vec3,
}

/// Two colliders that touch, as of the last step. `a` is the lesser by body id and then by index.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Touching {
    pub a: ColliderRef,
    pub b: ColliderRef,
    pub contact: Contact,
}

impl ColliderState {
    /// For backends.
    pub fn new(index: u32, desc: Arc<ColliderDesc>) -> Self {
        Self { index, desc }
    }
}

impl JointState {
    /// For backends: a joint with these frames, and with this linear and angular impulse.
    pub fn new(desc: Arc<JointDesc>, frames: [Pose; 2], [impulse, angular_impulse]: [Vec3; 2]) -> Self {
        let into_first = frames[0].rotation.inverse();
        let offset = into_first * (frames[1].position - frames[0].position);
        let [x, y, z, w] = (into_first * frames[1].rotation).to_array();
        let angle = |axis: JointAxis, sine: f64| {
            let limit = desc.limits.iter().find(|limit| limit.axis == axis);
            let middle = limit.map_or(0.0, |limit| (limit.min + limit.max) / 2.0);
            middle + libm::remainder(2.0 * libm::atan2(sine, w) - middle, std::f64::consts::TAU)
        };
        let angles =
            Vec3::new(angle(JointAxis::AngularX, x), angle(JointAxis::AngularY, y), angle(JointAxis::AngularZ, z));
        Self { desc, frames, offset, angles, impulse, angular_impulse }
    }

    /// Its offset along an axis, or its angle about one, as a limit or a motor measures it.
    pub fn position(&self, axis: JointAxis) -> f64 {
        match axis {
            JointAxis::LinearX => self.offset.x,
            JointAxis::LinearY => self.offset.y,
            JointAxis::LinearZ => self.offset.z,
            JointAxis::AngularX => self.angles.x,
            JointAxis::AngularY => self.angles.y,
            JointAxis::AngularZ => self.angles.z,
        }
    }
}

impl Touching {
    /// For backends.
    pub fn new(a: ColliderRef, b: ColliderRef, contact: Contact) -> Self {
        Self { a, b, contact }
    }
}
