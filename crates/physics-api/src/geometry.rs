//! Vectors, rotations and poses. Their arithmetic is exact by IEEE 754, so it does not depend on the platform.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use serde::{Deserialize, Serialize};

/// A point or a direction. It is stored as `[x, y, z]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 3]", into = "[f64; 3]")]
#[allow(missing_docs)]
pub struct Vec3 {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

impl Vec3 {
    /// The origin.
    pub const ZERO: Self = Self::new(0.0, 0.0, 0.0);
    /// The unit vector along x.
    pub const X: Self = Self::new(1.0, 0.0, 0.0);
    /// The unit vector along y, which is up unless gravity says otherwise.
    pub const Y: Self = Self::new(0.0, 1.0, 0.0);
    /// The unit vector along z.
    pub const Z: Self = Self::new(0.0, 0.0, 1.0);

    /// A vector from its parts.
    pub const fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }

    /// `[x, y, z]`.
    pub const fn to_array(self) -> [f64; 3] {
        [self.x, self.y, self.z]
    }

    /// The dot product.
    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        Self::new(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    /// The Euclidean length.
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The unit vector in this direction, if there is a direction.
    pub fn normalized(self) -> Option<Self> {
        let length = self.length();
        (length.is_finite() && length > SHORTEST_DIRECTION).then(|| self / length)
    }

    /// The point a fraction `t` of the way to `other`.
    pub fn lerp(self, other: Self, t: f64) -> Self {
        self + (other - self) * t
    }
}

/// Below this, squaring a vector's parts loses too much for it to have a direction.
const SHORTEST_DIRECTION: f64 = 1e-150;

impl Add for Vec3 {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vec3 {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul<f64> for Vec3 {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor, self.z * factor)
    }
}

impl Div<f64> for Vec3 {
    type Output = Self;
    fn div(self, divisor: f64) -> Self {
        Self::new(self.x / divisor, self.y / divisor, self.z / divisor)
    }
}

impl Neg for Vec3 {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y, -self.z)
    }
}

impl AddAssign for Vec3 {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Vec3 {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// A rotation. It is stored as `[x, y, z, w]`, and a backend normalises the ones it is given.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f64; 4]", into = "[f64; 4]")]
#[allow(missing_docs)]
pub struct Quat {
    pub x: f64,
    pub y: f64,
    pub z: f64,
    pub w: f64,
}

impl Default for Quat {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl Quat {
    /// No rotation.
    pub const IDENTITY: Self = Self::new(0.0, 0.0, 0.0, 1.0);

    /// A quaternion from its parts.
    pub const fn new(x: f64, y: f64, z: f64, w: f64) -> Self {
        Self { x, y, z, w }
    }

    /// A turn of `radians` about `axis`, by the right-hand rule. A zero axis gives no turn.
    pub fn from_axis_angle(axis: impl Into<Vec3>, radians: f64) -> Self {
        axis.into().normalized().map_or(Self::IDENTITY, |axis| {
            let imaginary = axis * libm::sin(radians / 2.0);
            Self::new(imaginary.x, imaginary.y, imaginary.z, libm::cos(radians / 2.0))
        })
    }

    /// `[x, y, z, w]`.
    pub const fn to_array(self) -> [f64; 4] {
        [self.x, self.y, self.z, self.w]
    }

    /// Each part divided by the length, unless that is zero or not finite.
    pub fn normalized(self) -> Option<Self> {
        let length = self.dot(self).sqrt();
        (length.is_finite() && length > SHORTEST_DIRECTION).then(|| self.to_array().map(|part| part / length).into())
    }

    /// The rotation that undoes this one.
    pub fn inverse(self) -> Self {
        Self::new(-self.x, -self.y, -self.z, self.w)
    }

    /// The rotation about a fraction `t` of the short way to `other`. Meant for small turns.
    pub fn lerp(self, other: Self, t: f64) -> Self {
        let sign = if self.dot(other) < 0.0 { -1.0 } else { 1.0 };
        let (from, to) = (self.to_array(), other.to_array());
        let mixed: [f64; 4] = std::array::from_fn(|i| from[i] + (to[i] * sign - from[i]) * t);
        Self::from(mixed).normalized().unwrap_or(other)
    }

    fn dot(self, other: Self) -> f64 {
        self.imaginary().dot(other.imaginary()) + self.w * other.w
    }

    fn imaginary(self) -> Vec3 {
        Vec3::new(self.x, self.y, self.z)
    }
}

/// `a * b` turns by `b`, then by `a`.
impl Mul for Quat {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let (a, b) = (self.imaginary(), other.imaginary());
        let imaginary = b * self.w + a * other.w + a.cross(b);
        Self::new(imaginary.x, imaginary.y, imaginary.z, self.w * other.w - a.dot(b))
    }
}

/// Rotates the vector.
impl Mul<Vec3> for Quat {
    type Output = Vec3;
    fn mul(self, vector: Vec3) -> Vec3 {
        let twice_cross = self.imaginary().cross(vector) * 2.0;
        vector + twice_cross * self.w + self.imaginary().cross(twice_cross)
    }
}

/// Where something is, and which way it faces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Pose {
    pub position: Vec3,
    pub rotation: Quat,
}

impl Pose {
    /// A pose from its parts.
    pub fn new(position: impl Into<Vec3>, rotation: impl Into<Quat>) -> Self {
        Self { position: position.into(), rotation: rotation.into() }
    }

    /// A pose at `position`, not turned.
    pub fn at(position: impl Into<Vec3>) -> Self {
        Self::new(position, Quat::IDENTITY)
    }

    /// The pose a fraction `t` of the way to `other`.
    pub fn lerp(self, other: Self, t: f64) -> Self {
        Self::new(self.position.lerp(other.position, t), self.rotation.lerp(other.rotation, t))
    }
}

impl From<[f64; 3]> for Vec3 {
    fn from([x, y, z]: [f64; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Vec3> for [f64; 3] {
    fn from(vector: Vec3) -> Self {
        vector.to_array()
    }
}

impl From<[f64; 4]> for Quat {
    fn from([x, y, z, w]: [f64; 4]) -> Self {
        Self { x, y, z, w }
    }
}

impl From<Quat> for [f64; 4] {
    fn from(rotation: Quat) -> Self {
        rotation.to_array()
    }
}

/// Converts both ways with a `mint` type, in `f64` and in the `f32` that renderers use.
macro_rules! convert_with_mint {
    ($ours:ty, $theirs:ident, $parts:literal) => {
        convert_with_mint!($ours, $theirs, $parts, f32);
        convert_with_mint!($ours, $theirs, $parts, f64);
    };
    ($ours:ty, $theirs:ident, $parts:literal, $real:ty) => {
        impl From<mint::$theirs<$real>> for $ours {
            fn from(theirs: mint::$theirs<$real>) -> Self {
                let parts: [$real; $parts] = theirs.into();
                parts.map(f64::from).into()
            }
        }

        impl From<$ours> for mint::$theirs<$real> {
            fn from(ours: $ours) -> Self {
                ours.to_array().map(|part| part as $real).into()
            }
        }
    };
}

convert_with_mint!(Vec3, Vector3, 3);
convert_with_mint!(Vec3, Point3, 3);
convert_with_mint!(Quat, Quaternion, 4);
