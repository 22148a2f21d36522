//! Which editions of the physics there are, and what each may hold.
//!
//! An edition's bits never change. So a mend, or anything that an earlier release could not apply,
//! belongs to a later edition, and the earlier one refuses it.

use crate::limits::MAX_HULL_POINTS;
use crate::validate::{self, Checked};
use crate::{BodyDesc, Cause, ColliderDesc, Command, PhysicsError, Shape, WorldDesc};

pub(crate) const FIRST: u32 = 1;
pub(crate) const NEWEST: u32 = 2;

impl WorldDesc {
    pub(crate) fn require_own_edition(&self) -> Checked {
        match self.edition {
            FIRST if self.level.is_some() => Err(needs_second("a level").within("level")),
            FIRST => validate::each("bodies", &self.bodies, body_fits_first),
            NEWEST => Ok(()),
            other => validate::refuse("edition", format!("this release has editions 1 and {NEWEST}, not {other}")),
        }
    }
}

impl Command {
    /// Refuses a command that a world of this `edition` cannot take.
    ///
    /// # Errors
    ///
    /// [`Cause::NeedsEdition`], or a limit that a later edition lifted.
    pub fn require_edition(&self, edition: u32) -> Result<(), PhysicsError> {
        if edition > FIRST {
            return Ok(());
        }
        let name = match self {
            Self::Spawn(body) => return body_fits_first(body),
            Self::SetKind { .. } => "set_kind",
            Self::SetMass { .. } => "set_mass",
            Self::SetTag { .. } => "set_tag",
            Self::SetEnabled { .. } => "set_enabled",
            Self::Sleep { .. } => "sleep",
            Self::AddCollider { .. } => "add_collider",
            Self::SetCollider { .. } => "set_collider",
            Self::RemoveCollider { .. } => "remove_collider",
            Self::ForceForStep { .. } => "force_for_step",
            Self::SetWheels { .. } => "set_wheels",
            Self::Drive { .. } => "drive",
            _ => return Ok(()),
        };
        Err(needs_second(name))
    }
}

fn body_fits_first(body: &BodyDesc) -> Checked {
    if body.asleep {
        return Err(needs_second("a body that starts asleep").within("asleep"));
    }
    if !body.wheels.is_empty() {
        return Err(needs_second("a vehicle").within("wheels"));
    }
    validate::each("colliders", &body.colliders, |ColliderDesc { shape, .. }| match shape {
        // Edition 1 counts a repeated point each time.
        Shape::ConvexHull { points } => {
            validate::count("shape.convex_hull.points", points.len(), "points in a hull", MAX_HULL_POINTS)
        }
        _ => Ok(()),
    })
}

fn needs_second(what: &'static str) -> PhysicsError {
    Cause::NeedsEdition { what, edition: 2 }.into()
}
