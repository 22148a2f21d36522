//! Mass properties as Rapier works them out, but with portable maths.
//!
//! To find principal axes, Rapier calls the platform's `acos` and `cos` unless the tensor is
//! diagonal already. Where it is, these functions give Rapier's own bits.

use libm::Libm;

use super::Eigen;
use super::rapier::parry::mass_properties::details::{
    tetrahedron_unit_inertia_tensor_wrt_point, trimesh_signed_volume_and_center_of_mass,
};
use super::rapier::parry::shape::Tetrahedron;
use super::rapier::prelude::*;

/// A mass, before its principal axes are found.
pub(super) struct Tensor {
    center: Vector,
    mass: Real,
    inertia: Matrix,
}

pub(super) fn is_diagonal(matrix: Matrix) -> bool {
    off_diagonal(matrix) == 0.0
}

fn off_diagonal(matrix: Matrix) -> Real {
    Vector::new(matrix.y_axis.x, matrix.z_axis.x, matrix.z_axis.y).length_squared()
}

/// Those of a hull or a mesh. Rapier finds those of any other shape portably.
pub(super) fn of_polyhedron(shape: &dyn Shape, density: Real) -> Option<MassProperties> {
    let tensor = match shape.as_convex_polyhedron().map(|hull| hull.to_trimesh()) {
        Some((vertices, triangles)) => Tensor::enclosed(&vertices, &triangles, density),
        None => shape.as_trimesh().map(|mesh| Tensor::enclosed(mesh.vertices(), mesh.indices(), density))?,
    };
    Some(tensor.map_or_else(MassProperties::default, |tensor| tensor.principal()))
}

impl Tensor {
    /// What a closed surface holds, as tetrahedra from its centre to each triangle.
    fn enclosed(vertices: &[Vector], triangles: &[[u32; 3]], density: Real) -> Option<Self> {
        let (volume, center) = trimesh_signed_volume_and_center_of_mass(vertices, triangles);
        (volume != 0.0 && density != 0.0).then(|| {
            let corners = triangles.iter().map(|triangle| triangle.map(|index| vertices[index as usize]));
            let inertia = corners.fold(Matrix::ZERO, |sum, [a, b, c]| {
                let unit = tetrahedron_unit_inertia_tensor_wrt_point(center, center, a, b, c);
                sum + unit * Tetrahedron::new(center, a, b, c).signed_volume()
            });
            Self { center, mass: volume.abs() * density, inertia: inertia * density * volume.signum() }
        })
    }

    /// A thin surface with this mass for each unit of area.
    pub(super) fn shell(vertices: &[Vector], triangles: &[[u32; 3]], density: Real) -> Self {
        let corners = || triangles.iter().map(|triangle| triangle.map(|index| vertices[index as usize]));
        let area = |[a, b, c]: [Vector; 3]| (b - a).cross(c - a).length() / 2.0;
        let whole: Real = corners().map(area).sum();
        let center = corners().map(|[a, b, c]| (a + b + c) / 3.0 * area([a, b, c])).sum::<Vector>() / whole;
        let of_point = |arm: Vector| {
            Matrix::from_diagonal(Vector::splat(arm.length_squared()))
                - Matrix::from_cols(arm * arm.x, arm * arm.y, arm * arm.z)
        };
        // A triangle has the inertia of a third of its mass at the middle of each side.
        let inertia = corners().fold(Matrix::ZERO, |sum, [a, b, c]| {
            let middles = [a + b, b + c, c + a].map(|side| of_point(side / 2.0 - center));
            sum + (middles[0] + middles[1] + middles[2]) * (area([a, b, c]) / 3.0)
        });
        Self { center, mass: whole * density, inertia: inertia * density }
    }

    /// Two masses as one, by the parallel axis theorem.
    pub(super) fn joined(a: &MassProperties, b: &MassProperties) -> Self {
        let mass = a.mass() + b.mass();
        let inverse = MassProperties::new(Vector::ZERO, mass, Vector::ZERO).inv_mass;
        let center = (a.local_com * a.mass() + b.local_com * b.mass()) * inverse;
        let about_center = |part: &MassProperties| {
            let (own, arm) = (part.reconstruct_inertia_matrix(), center - part.local_com);
            let outer = Matrix::from_cols(arm * arm.x, arm * arm.y, arm * arm.z);
            own + (Matrix::from_diagonal(Vector::splat(arm.length_squared())) - outer) * part.mass()
        };
        Self { center, mass, inertia: about_center(a) + about_center(b) }
    }

    pub(super) fn is_diagonal(&self) -> bool {
        is_diagonal(self.inertia)
    }

    pub(super) fn principal(&self) -> MassProperties {
        if self.is_diagonal() {
            return finite(MassProperties::with_inertia_matrix(self.center, self.mass, self.inertia));
        }
        let moments = eigenvalues(self.inertia);
        let first = Eigen::eigenvector1(self.inertia, moments.x);
        let second = Eigen::eigenvector2(self.inertia, first, moments.y);
        let frame = Rotation::from_mat3(&Matrix::from_cols(first, second, first.cross(second))).normalize();
        finite(MassProperties::with_principal_inertia_frame(self.center, self.mass, moments.max(Vector::ZERO), frame))
    }
}

/// In ascending order, by the trigonometric solution of the characteristic cubic.
fn eigenvalues(matrix: Matrix) -> Vector {
    const THIRD_OF_A_TURN: Real = (std::f64::consts::TAU / 3.0) as Real;
    let diagonal = Vector::new(matrix.x_axis.x, matrix.y_axis.y, matrix.z_axis.z);
    let mean = diagonal.element_sum() / 3.0;
    let spread = (((diagonal - mean).length_squared() + 2.0 * off_diagonal(matrix)) / 6.0).sqrt();
    let scaled = (matrix - Matrix::IDENTITY * mean) * (1.0 / spread);
    let cosine = if spread > 0.0 { (scaled.determinant() / 2.0).clamp(-1.0, 1.0) } else { 1.0 };
    let angle = Libm::<Real>::acos(cosine) / 3.0;
    let [least, most] = [angle + THIRD_OF_A_TURN, angle].map(|angle| mean + 2.0 * spread * Libm::<Real>::cos(angle));
    Vector::new(least, 3.0 * mean - most - least, most)
}

/// What is too large for this precision is taken as too heavy to move or to turn.
pub(super) fn finite(mut properties: MassProperties) -> MassProperties {
    if !properties.local_com.is_finite() || !properties.inv_mass.is_finite() {
        return MassProperties::default();
    }
    if !properties.inv_principal_inertia.is_finite() || !properties.principal_inertia_local_frame.is_normalized() {
        (properties.inv_principal_inertia, properties.principal_inertia_local_frame) =
            (Vector::ZERO, Rotation::IDENTITY);
    }
    properties
}
