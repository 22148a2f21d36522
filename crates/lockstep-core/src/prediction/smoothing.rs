//! Hides corrections from the eye. Nothing here feeds back into a world.

use std::time::Duration;

use lockstep_physics_api::{BodyId, BodyState, Pose, Quat, Vec3};

use crate::math;

/// An offset smaller than this, in units of length or in half radians, is dropped.
const INVISIBLE: f64 = 1e-4;

/// How a corrected body is drawn: from where it seemed to be, sliding to where it is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Smoothing {
    /// The time in which half of what is left of a correction is shown; 50 ms by default.
    pub half_life: Duration,
    /// A correction longer than this is shown at once, as a teleport is; 4 by default.
    pub snap_distance: f64,
}

impl Default for Smoothing {
    fn default() -> Self {
        Self::new(Duration::from_millis(50), 4.0)
    }
}

impl Smoothing {
    /// Every correction is shown at once.
    pub const NONE: Self = Self::new(Duration::ZERO, 0.0);

    /// Smoothing from its parts.
    pub const fn new(half_life: Duration, snap_distance: f64) -> Self {
        Self { half_life, snap_distance }
    }
}

/// From where a body is to where it is drawn.
#[derive(Clone, Copy)]
struct Offset {
    body: BodyId,
    shift: Vec3,
    turn: Quat,
}

impl Offset {
    fn apply(self, pose: Pose) -> Pose {
        Pose::new(pose.position + self.shift, self.turn * pose.rotation)
    }

    fn is_visible(&self) -> bool {
        let turn = Vec3::new(self.turn.x, self.turn.y, self.turn.z);
        self.shift.dot(self.shift).max(turn.dot(turn)) > INVISIBLE * INVISIBLE
    }
}

/// Both lists are in ascending id.
#[derive(Default)]
pub(super) struct Corrections {
    pub(super) smoothing: Smoothing,
    offsets: Vec<Offset>,
    shown: Vec<(BodyId, Pose)>,
}

impl Corrections {
    pub(super) fn clear(&mut self) {
        self.offsets.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    /// Notes where the bodies of a world that is about to be thrown away are drawn.
    pub(super) fn remember(&mut self, poses: impl Iterator<Item = (BodyId, Pose)>) {
        let mut offsets = Lookup(&self.offsets);
        self.shown.clear();
        self.shown.extend(poses.map(|(body, pose)| {
            (body, offsets.find(body, |offset| offset.body).map_or(pose, |offset| offset.apply(pose)))
        }));
    }

    /// Keeps each body where it was drawn, now that these are its `poses` at the same step.
    pub(super) fn correct(&mut self, poses: impl Iterator<Item = (BodyId, Pose)>) {
        let (mut shown, Smoothing { half_life, snap_distance }) = (Lookup(&self.shown), self.smoothing);
        self.offsets.clear();
        self.offsets.extend(poses.filter_map(|(body, pose)| {
            let (_, shown) = shown.find(body, |(body, _)| *body).filter(|(_, shown)| *shown != pose)?;
            let (shift, turn) = (shown.position - pose.position, shown.rotation * pose.rotation.inverse());
            let slides = !half_life.is_zero() && shift.length() <= snap_distance;
            Some(Offset { body, shift, turn }).filter(|offset| slides && offset.is_visible())
        }));
    }

    pub(super) fn fade(&mut self, elapsed: Duration) {
        let left = math::pow(0.5, elapsed.div_duration_f64(self.smoothing.half_life));
        self.offsets.retain_mut(|offset| {
            (offset.shift, offset.turn) = (offset.shift * left, Quat::IDENTITY.lerp(offset.turn, left));
            offset.is_visible()
        });
    }

    pub(super) fn apply(&self, bodies: impl Iterator<Item = BodyState>) -> impl Iterator<Item = BodyState> {
        let mut offsets = Lookup(&self.offsets);
        bodies.map(move |mut body| {
            if let Some(offset) = offsets.find(body.id, |offset| offset.body) {
                Pose { position: body.position, rotation: body.rotation } = offset.apply(body.pose());
            }
            body
        })
    }
}

/// Finds items of a list in ascending id, when they are asked for in ascending id.
struct Lookup<'a, T>(&'a [T]);

impl<T: Copy> Lookup<'_, T> {
    fn find(&mut self, body: BodyId, id_of: impl Fn(&T) -> BodyId) -> Option<T> {
        let passed = self.0.iter().take_while(|item| id_of(item) < body).count();
        self.0 = &self.0[passed..];
        self.0.first().copied().filter(|item| id_of(item) == body)
    }
}
