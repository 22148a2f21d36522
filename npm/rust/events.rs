//! The `PhysicsEvent` of `rules/types.ts`, as JSON. Change both together.

use lockstep_browser::shared::Collider;
use lockstep3d::{BodyId, Contact, EventKind};
use serde::Serialize;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum ScriptEvent {
    CollisionStarted { a: Collider, b: Collider, contact: Contact },
    CollisionStopped { a: Collider, b: Collider },
    SensorEntered { sensor: Collider, other: Collider },
    SensorExited { sensor: Collider, other: Collider },
    ContactForce { a: Collider, b: Collider, contact: Contact, force: f64 },
    NonFinite { body: BodyId },
}

impl ScriptEvent {
    pub fn of(event: EventKind) -> Option<Self> {
        Some(match event {
            EventKind::CollisionStarted { a, b, contact } => {
                Self::CollisionStarted { a: a.into(), b: b.into(), contact }
            }
            EventKind::CollisionStopped { a, b } => Self::CollisionStopped { a: a.into(), b: b.into() },
            EventKind::SensorEntered { sensor, other } => {
                Self::SensorEntered { sensor: sensor.into(), other: other.into() }
            }
            EventKind::SensorExited { sensor, other } => {
                Self::SensorExited { sensor: sensor.into(), other: other.into() }
            }
            EventKind::ContactForce { a, b, contact, force } => {
                Self::ContactForce { a: a.into(), b: b.into(), contact, force }
            }
            EventKind::NonFinite { body } => Self::NonFinite { body },
            _ => return None,
        })
    }
}
