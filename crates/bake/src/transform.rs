//! Nested transforms, and their split into what a body can have and what its shapes must take in.

use gltf::json::Node;
use lockstep_physics_api::{Pose, Quat, Vec3};

use crate::error::Fallible;

/// A shear smaller than this share of an axis is the rounding of a quaternion in `f32`.
const LEAST_SHEAR: f64 = 1e-5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Transform {
    /// Where x, y and z go.
    pub(crate) axes: [Vec3; 3],
    pub(crate) origin: Vec3,
}

impl Transform {
    pub(crate) const IDENTITY: Self = Self { axes: [Vec3::X, Vec3::Y, Vec3::Z], origin: Vec3::ZERO };

    pub(crate) fn of(node: &Node) -> Fallible<Self> {
        let vector = |parts: [f32; 3]| Vec3::from(parts.map(f64::from));
        let transform = if let Some(matrix) = node.matrix {
            let column = |at: usize| vector([matrix[4 * at], matrix[4 * at + 1], matrix[4 * at + 2]]);
            Self { axes: [0, 1, 2].map(column), origin: column(3) }
        } else {
            let rotation = Quat::from(node.rotation.unwrap_or_default().0.map(f64::from));
            let rotation = rotation.normalized().ok_or("its rotation is zero, or not finite")?;
            let scale = vector(node.scale.unwrap_or([1.0; 3]));
            let axes = [Vec3::X * scale.x, Vec3::Y * scale.y, Vec3::Z * scale.z].map(|axis| rotation * axis);
            Self { axes, origin: vector(node.translation.unwrap_or_default()) }
        };
        let is_finite = |vector: &Vec3| vector.to_array().iter().all(|part| part.is_finite());
        if !(transform.axes.iter().all(is_finite) && is_finite(&transform.origin)) {
            return Err("its position or its scale is not finite".to_owned());
        }
        Ok(transform)
    }

    /// A pose, and the scale, mirroring and shear that come before it.
    ///
    /// The pose keeps the node's y, and then its z, so a mirror shows as a negative x. The rest is
    /// rounded, so that copies which differ only by an exporter's noise share their shapes.
    pub(crate) fn split(&self) -> Fallible<(Pose, Self)> {
        const FLAT: &str = "its scale, or that of a parent, is zero or too large";
        let up = self.axes[1].normalized().ok_or(FLAT)?;
        let right = up.cross(self.axes[2]).normalized().ok_or(FLAT)?;
        let basis = [right, up, right.cross(up)];
        let axes = self.axes.map(|axis| {
            let part = |along: Vec3| Some(axis.dot(along)).filter(|part| part.abs() > axis.length() * LEAST_SHEAR);
            Vec3::from(basis.map(|along| part(along).map_or(0.0, to_six_digits)))
        });
        let rest = Self { axes, origin: Vec3::ZERO };
        if !rest.scale().to_array().iter().all(|part| (*part as f32).is_normal()) {
            return Err(FLAT.to_owned());
        }
        Ok((Pose::new(self.origin, rotation_of(basis)), rest))
    }

    /// The scale of what [`split`](Self::split) leaves.
    pub(crate) fn scale(&self) -> Vec3 {
        Vec3::new(self.axes[0].x, self.axes[1].y, self.axes[2].z)
    }

    /// Whether what [`split`](Self::split) leaves is more than a scale.
    pub(crate) fn is_sheared(&self) -> bool {
        let Vec3 { x, y, z } = self.scale();
        self.axes != [Vec3::X * x, Vec3::Y * y, Vec3::Z * z]
    }

    pub(crate) fn vector(&self, vector: Vec3) -> Vec3 {
        self.axes[0] * vector.x + self.axes[1] * vector.y + self.axes[2] * vector.z
    }

    /// That of a child, which is given in this one's frame.
    pub(crate) fn nest(&self, child: Self) -> Self {
        Self { axes: child.axes.map(|axis| self.vector(axis)), origin: self.origin + self.vector(child.origin) }
    }
}

fn to_six_digits(number: f64) -> f64 {
    format!("{number:.5e}").parse().unwrap_or(number)
}

/// Each row is the quaternion times four of one of its own parts. The longest loses least to rounding.
fn rotation_of([x, y, z]: [Vec3; 3]) -> Quat {
    let rows = [
        [1.0 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y],
        [x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y, z.x - x.z],
        [x.z + z.x, y.z + z.y, 1.0 - x.x - y.y + z.z, x.y - y.x],
        [y.z - z.y, z.x - x.z, x.y - y.x, 1.0 + x.x + y.y + z.z],
    ];
    let longest = (0..4).max_by(|a, b| rows[*a][*a].total_cmp(&rows[*b][*b])).unwrap_or(3);
    // Adding zero turns -0 into the 0 that a file leaves out.
    Quat::from(rows[longest].map(|part| part + 0.0)).normalized().unwrap_or_default()
}
