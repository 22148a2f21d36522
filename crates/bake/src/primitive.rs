//! Fits a primitive shape to a mesh's bounds.

use std::f64::consts::FRAC_1_SQRT_2;

use lockstep_physics_api::level::writing::Piece;
use lockstep_physics_api::limits::MIN_LENGTH;
use lockstep_physics_api::{Pose, Quat, Shape, Vec3};

use crate::error::Fallible;
use crate::name::Primitive;
use crate::transform::Transform;

/// Two scales whose ratio is within this are even.
const EVEN: f64 = 1.01;
/// Two widths whose ratio is within this make a circle: a hexagon's are 1.155 apart.
const ROUND: f64 = 1.2;

/// The turn that takes y to each axis.
const TURNS: [Quat; 3] = [
    Quat::new(0.0, 0.0, -FRAC_1_SQRT_2, FRAC_1_SQRT_2),
    Quat::IDENTITY,
    Quat::new(FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2),
];

/// The box around a mesh, along its own axes.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    center: Vec3,
    half: Vec3,
}

impl Bounds {
    /// What Blender draws for an empty that is shown as a cube of size 1.
    pub(crate) const OF_EMPTY: Self = Self { center: Vec3::ZERO, half: Vec3::new(1.0, 1.0, 1.0) };

    pub(crate) fn of(mesh: &Piece) -> Self {
        let corner = |pick: fn(f32, f32) -> f32| {
            let along = |axis: usize| mesh.points.iter().map(|point| point[axis]).reduce(pick).unwrap_or(0.0);
            Vec3::from([0, 1, 2].map(along).map(f64::from))
        };
        let (least, most) = (corner(f32::min), corner(f32::max));
        Self { center: (least + most) / 2.0, half: (most - least) / 2.0 }
    }

    pub(crate) fn corners(&self) -> Piece {
        let (center, half) = (self.center.to_array(), self.half.to_array());
        let side = |corner: usize, axis: usize| if corner >> axis & 1 == 0 { -half[axis] } else { half[axis] };
        let points = (0..8).map(|corner| std::array::from_fn(|axis| (center[axis] + side(corner, axis)) as f32));
        Piece { points: points.collect(), triangles: Vec::new() }
    }
}

/// The shape, and its pose in the node's frame. `scaling` is what [`Transform::split`] leaves.
pub(crate) fn fit(primitive: Primitive, bounds: Bounds, scaling: &Transform) -> Fallible<(Shape, Pose)> {
    if scaling.is_sheared() {
        return Err("a parent's uneven scale shears it, so it is not round; apply that scale, or use -hull".to_owned());
    }
    let (unscaled, scale) = (bounds.half.to_array(), scaling.scale().to_array().map(f64::abs));
    let half: [f64; 3] = std::array::from_fn(|axis| unscaled[axis] * scale[axis]);
    if half.iter().any(|half| *half < MIN_LENGTH) {
        return Err(crate::convex::FLAT.to_owned());
    }
    let radius_across = |axes: &[usize]| {
        if spread(scale, axes) > EVEN && spread(half, axes) > EVEN {
            return Err("its uneven scale squashes it, so it is not round; scale it evenly, or use -hull");
        }
        Ok(axes.iter().map(|axis| half[*axis]).fold(0.0, f64::max))
    };
    let axis = if matches!(primitive, Primitive::Capsule | Primitive::Cylinder) { axis_of(unscaled, half) } else { 1 };
    let (half_height, radius) = (half[axis], radius_across(&others(axis)));
    let shape = match primitive {
        Primitive::Box => Shape::Cuboid { half_extents: half.into() },
        Primitive::Ball => Shape::Ball { radius: radius_across(&[0, 1, 2])? },
        Primitive::Capsule => Shape::Capsule { half_height: (half_height - radius?).max(0.0), radius: radius? },
        Primitive::Cylinder => Shape::Cylinder { half_height, radius: radius? },
        Primitive::Cone => Shape::Cone { half_height, radius: radius? },
    };
    Ok((shape, Pose::new(scaling.vector(bounds.center), TURNS[axis])))
}

/// It is y, unless the mesh itself is round only about another axis, as a log is whose rotation was
/// applied. A scale alone never changes it: that squashes a cylinder, and does not lay it down.
fn axis_of(unscaled: [f64; 3], scaled: [f64; 3]) -> usize {
    let is_round = |half: [f64; 3], axis: usize| spread(half, &others(axis)) <= ROUND;
    let is_other_axis = |axis: &usize| is_round(unscaled, *axis) && is_round(scaled, *axis) && !is_round(unscaled, 1);
    [0, 2].into_iter().find(is_other_axis).unwrap_or(1)
}

fn others(axis: usize) -> [usize; 2] {
    [(axis + 1) % 3, (axis + 2) % 3]
}

/// The largest of these sizes over the least.
fn spread(sizes: [f64; 3], axes: &[usize]) -> f64 {
    let sizes = axes.iter().map(|axis| sizes[*axis]);
    sizes.clone().fold(0.0, f64::max) / sizes.fold(f64::INFINITY, f64::min)
}
