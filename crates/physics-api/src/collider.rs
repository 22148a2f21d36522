use serde::{Deserialize, Serialize};

use crate::description::description;
use crate::validate::{self, Checked};
use crate::{Quat, Shape, Vec3};

description! {
    /// A shape on a body, and what it is made of.
    pub struct ColliderDesc ("a collider") {
        required {
            /// Its geometry.
            0 shape: Shape;
        }
        optional {
            /// Where it is on its body.
            1 position: Vec3 = Vec3::ZERO, impl Into<Vec3>;
            /// How it is turned on its body.
            2 rotation: Quat = Quat::IDENTITY, impl Into<Quat>;
            /// Mass for each unit of volume; 1 by default. A sensor has mass too, unless this is 0.
            3 density: f64 = 1.0, f64;
            /// The coefficient of friction; 0.5 by default.
            4 friction: f64 = 0.5, f64;
            /// How much it bounces: 0, the default, not at all, and 1 with no loss.
            5 restitution: f64 = 0.0, f64;
            /// Whether it only reports what enters and leaves it, and stops nothing.
            6 sensor: bool = false, bool;
            /// How its friction is combined with another collider's.
            7 friction_combine: CombineRule = CombineRule::Average, CombineRule;
            /// How its restitution is combined with another collider's.
            8 restitution_combine: CombineRule = CombineRule::Average, CombineRule;
            /// What it can touch; everything by default.
            9 groups: Groups = Groups::ALL, Groups;
            /// Whether its collisions are reported. One of the two colliders must ask.
            10 report_collisions: bool = false, bool;
            /// Reports its contacts at every step in which their force is above this.
            11 report_forces_above: Option<f64> = None, f64;
            /// A number of yours, which events and query hits carry.
            12 tag: u64 = 0, u64;
        }
    }
}

/// How two colliders' coefficients become one. If their rules differ, the later one here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CombineRule {
    /// Their mean. This is the default.
    Average,
    /// The smaller.
    Min,
    /// Their product.
    Multiply,
    /// The larger.
    Max,
}

/// Two colliders touch only if each is a member of a group in the other's filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Groups {
    /// One bit for each group that it is in.
    pub memberships: u32,
    /// One bit for each group that it touches.
    pub filter: u32,
}

impl Groups {
    /// In every group, and touching every group.
    pub const ALL: Self = Self::new(u32::MAX, u32::MAX);

    /// Groups from their bit masks.
    pub const fn new(memberships: u32, filter: u32) -> Self {
        Self { memberships, filter }
    }

    /// Whether colliders in these groups touch those in `other`.
    pub const fn touches(self, other: Self) -> bool {
        self.memberships & other.filter != 0 && other.memberships & self.filter != 0
    }
}

impl ColliderDesc {
    /// A collider of any shape, or of an asset.
    pub fn new(shape: impl Into<Shape>) -> Self {
        Self::with_defaults(shape.into())
    }

    /// A [`Shape::Ball`].
    pub fn ball(radius: f64) -> Self {
        Self::new(Shape::Ball { radius })
    }

    /// A [`Shape::Cuboid`].
    pub fn cuboid(half_extents: impl Into<Vec3>) -> Self {
        Self::new(Shape::Cuboid { half_extents: half_extents.into() })
    }

    /// A [`Shape::Capsule`].
    pub fn capsule(half_height: f64, radius: f64) -> Self {
        Self::new(Shape::Capsule { half_height, radius })
    }

    /// A [`Shape::Cylinder`].
    pub fn cylinder(half_height: f64, radius: f64) -> Self {
        Self::new(Shape::Cylinder { half_height, radius })
    }

    /// A [`Shape::Cone`].
    pub fn cone(half_height: f64, radius: f64) -> Self {
        Self::new(Shape::Cone { half_height, radius })
    }

    /// A [`Shape::ConvexHull`].
    pub fn convex_hull(points: impl IntoIterator<Item = impl Into<Vec3>>) -> Self {
        Self::new(Shape::ConvexHull { points: points.into_iter().map(Into::into).collect() })
    }

    pub(crate) fn validate(&self) -> Checked {
        self.shape.validate().map_err(|error| error.within("shape"))?;
        validate::point("position", self.position)?;
        validate::rotation("rotation", self.rotation)?;
        validate::amount("density", self.density)?;
        validate::amount("friction", self.friction)?;
        validate::amount("restitution", self.restitution)?;
        validate::amount("report_forces_above", self.report_forces_above.unwrap_or(0.0))
    }
}
