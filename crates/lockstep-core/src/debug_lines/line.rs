use lockstep_physics_api::{BodyId, Vec3};

/// A segment to draw, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DebugLine {
    /// Its two ends.
    pub ends: [Vec3; 2],
    /// What it shows.
    pub kind: DebugLineKind,
    /// The body that it moves with.
    pub body: BodyId,
}

/// What a [`DebugLine`] shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DebugLineKind {
    /// A collider of a fixed body.
    Fixed,
    /// A collider of a kinematic body, of either kind.
    Kinematic,
    /// A collider of a dynamic body that is awake.
    Awake,
    /// A collider of a dynamic body that is asleep.
    Asleep,
    /// Any collider of a body that is out of play.
    Disabled,
    /// A sensor, on a body of any kind.
    Sensor,
    /// A joint: the axes of its two frames, the gap between them, and an arm to each body that is not fixed.
    Joint,
    /// A contact: a cross on the surface, and the normal.
    Contact,
    /// A vehicle's wheel: its rim, and a spoke.
    Wheel,
}

impl DebugLineKind {
    /// A colour to draw it in, as red, green and blue in sRGB. A release may change it.
    pub const fn color(self) -> [u8; 3] {
        match self {
            Self::Fixed => [0x3d, 0xdc, 0x84],
            Self::Kinematic => [0x00, 0xe5, 0xff],
            Self::Awake => [0xff, 0xea, 0x00],
            Self::Asleep => [0x4d, 0x7c, 0xff],
            Self::Disabled => [0x8c, 0x8c, 0x8c],
            Self::Sensor => [0xe0, 0x5c, 0xff],
            Self::Joint => [0xff, 0x91, 0x00],
            Self::Contact => [0xff, 0x17, 0x44],
            Self::Wheel => [0xff, 0xff, 0xff],
        }
    }

    /// Its name in lower case, such as `"asleep"`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Fixed => "fixed",
            Self::Kinematic => "kinematic",
            Self::Awake => "awake",
            Self::Asleep => "asleep",
            Self::Disabled => "disabled",
            Self::Sensor => "sensor",
            Self::Joint => "joint",
            Self::Contact => "contact",
            Self::Wheel => "wheel",
        }
    }
}
