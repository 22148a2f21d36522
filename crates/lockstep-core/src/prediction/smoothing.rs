//! Hides corrections from the eye. Nothing here feeds back into a world.

use std::collections::BTreeMap;
use std::iter::Peekable;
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

/// A body that a rollback has put somewhere else.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Correction {
    /// The body.
    pub body: BodyId,
    /// How far it is from where it had been predicted to be at the same step.
    pub distance: f64,
}

/// From where a body is to where it is drawn.
#[derive(Clone, Copy)]
struct Offset {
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

#[derive(Default)]
pub(super) struct Smoother {
    pub(super) smoothing: Smoothing,
    offsets: BTreeMap<BodyId, Offset>,
    /// Those of this frame.
    pub(super) corrections: Vec<Correction>,
}

impl Smoother {
    pub(super) fn clear(&mut self) {
        self.offsets.clear();
    }

    pub(super) fn is_empty(&self) -> bool {
        self.offsets.is_empty()
    }

    /// Keeps each body where it was drawn, though it has gone from an old pose to a new one at the same
    /// step. Both lists are in ascending id.
    pub(super) fn correct(&mut self, old: &[(BodyId, Pose)], new: &[(BodyId, Pose)]) {
        let Smoothing { half_life, snap_distance } = self.smoothing;
        let mut old = old.iter().copied().peekable();
        for &(body, pose) in new {
            let Some(old) = seek(&mut old, body).filter(|old| *old != pose) else { continue };
            let distance = (old.position - pose.position).length();
            if distance > INVISIBLE {
                self.corrections.push(Correction { body, distance });
            }
            let shown = self.offsets.remove(&body).map_or(old, |offset| offset.apply(old));
            let offset =
                Offset { shift: shown.position - pose.position, turn: shown.rotation * pose.rotation.inverse() };
            if !half_life.is_zero() && offset.shift.length() <= snap_distance && offset.is_visible() {
                self.offsets.insert(body, offset);
            }
        }
    }

    pub(super) fn fade(&mut self, elapsed: Duration) {
        let left = math::pow(0.5, elapsed.div_duration_f64(self.smoothing.half_life));
        self.offsets.retain(|_, offset| {
            (offset.shift, offset.turn) = (offset.shift * left, Quat::IDENTITY.lerp(offset.turn, left));
            offset.is_visible()
        });
    }

    pub(super) fn apply(&self, bodies: impl Iterator<Item = BodyState>) -> impl Iterator<Item = BodyState> {
        let mut offsets = self.offsets.iter().map(|(body, offset)| (*body, *offset)).peekable();
        bodies.map(move |mut body| {
            if let Some(offset) = seek(&mut offsets, body.id) {
                Pose { position: body.position, rotation: body.rotation } = offset.apply(body.pose());
            }
            body
        })
    }
}

/// Finds a body's item among some in ascending id, when they are asked for in ascending id.
fn seek<T>(items: &mut Peekable<impl Iterator<Item = (BodyId, T)>>, body: BodyId) -> Option<T> {
    while items.next_if(|(id, _)| *id < body).is_some() {}
    items.next_if(|(id, _)| *id == body).map(|(_, item)| item)
}
