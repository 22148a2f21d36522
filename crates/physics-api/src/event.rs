use serde::{Deserialize, Serialize};

use crate::{BodyId, ColliderRef, Vec3};

/// Something that happened in a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// The step that the world arrived at: 1 for an event of the first step.
    pub step: u64,
    /// What happened.
    pub kind: EventKind,
}

/// What an [`Event`] reports. Of two colliders, `a` is the lesser by body id and then by index.
///
/// A collider that is removed while it touches another gets its stop or exit in the next step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum EventKind {
    /// Two colliders began to touch, and one of them has `report_collisions`.
    CollisionStarted { a: ColliderRef, b: ColliderRef, contact: Contact },
    /// They no longer touch.
    CollisionStopped { a: ColliderRef, b: ColliderRef },
    /// A collider began to overlap a sensor. If both are sensors, `sensor` is the lesser.
    SensorEntered { sensor: ColliderRef, other: ColliderRef },
    /// It no longer overlaps the sensor.
    SensorExited { sensor: ColliderRef, other: ColliderRef },
    /// Two colliders pressed on each other with more than `report_forces_above`.
    ContactForce { a: ColliderRef, b: ColliderRef, contact: Contact, force: f64 },
    /// A body's motion overflowed. It stays at its last finite pose and touches nothing from now on.
    NonFinite { body: BodyId },
}

/// Where and how hard two colliders touched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contact {
    /// The deepest point of contact, in world space.
    pub point: Vec3,
    /// The unit normal there, from `a` toward `b`.
    pub normal: Vec3,
    /// The whole impulse along the normals in this step. It is 0 if they only came close.
    pub impulse: f64,
}

impl Contact {
    /// For backends.
    pub fn new(point: Vec3, normal: Vec3, impulse: f64) -> Self {
        Self { point, normal, impulse }
    }
}

impl Event {
    /// For backends.
    pub fn new(step: u64, kind: EventKind) -> Self {
        Self { step, kind }
    }

    /// If `body` began to touch a collider: that collider, and the contact with its normal turned
    /// to point from there toward `body`.
    pub fn collision_of(&self, body: BodyId) -> Option<(ColliderRef, Contact)> {
        match self.kind {
            EventKind::CollisionStarted { a, b, contact } if b.body == body => Some((a, contact)),
            EventKind::CollisionStarted { a, b, contact } if a.body == body => {
                Some((b, Contact { normal: -contact.normal, ..contact }))
            }
            _ => None,
        }
    }

    /// For backends: puts one step's events in the order that all builds share, by the colliders
    /// that they name. Those of one pair stay in the order in which they happened.
    pub fn sort(events: &mut [Self]) {
        events.sort_by_key(|event| match event.kind {
            EventKind::CollisionStarted { a, b, .. }
            | EventKind::CollisionStopped { a, b }
            | EventKind::ContactForce { a, b, .. }
            | EventKind::SensorEntered { sensor: a, other: b }
            | EventKind::SensorExited { sensor: a, other: b } => (a.body, a.index, Some((b.body, b.index))),
            EventKind::NonFinite { body } => (body, 0, None),
        });
    }
}

#[test]
fn a_collision_is_delivered_from_either_side() {
    let [floor, ball] = [0, 1].map(|id| ColliderRef::new(BodyId::new(id), 0, 0, 0));
    let contact = |normal| Contact::new(Vec3::X, normal, 2.0);
    let event = Event::new(1, EventKind::CollisionStarted { a: floor, b: ball, contact: contact(Vec3::Y) });
    assert_eq!(event.collision_of(ball.body), Some((floor, contact(Vec3::Y))));
    assert_eq!(event.collision_of(floor.body), Some((ball, contact(-Vec3::Y))));
    assert_eq!(event.collision_of(BodyId::new(2)), None);
}
