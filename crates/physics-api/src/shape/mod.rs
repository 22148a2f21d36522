mod hull;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::description::description;
use crate::limits::{MAX_HULL_POINTS, MAX_LENGTH, MAX_MESH_ITEMS, MIN_LENGTH};
use crate::validate::{self, Checked};
use crate::{AssetId, PhysicsError, Vec3};

/// The geometry of a collider or of a query, centred on its origin.
// Binary formats store a variant's position: add new ones at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Shape {
    /// A sphere.
    Ball { radius: f64 },
    /// A box.
    Cuboid { half_extents: Vec3 },
    /// A cylinder along y with a half ball on each end. `half_height` leaves the ends out.
    Capsule { half_height: f64, radius: f64 },
    /// A cylinder along y.
    Cylinder { half_height: f64, radius: f64 },
    /// A cone along y, with its tip up.
    Cone { half_height: f64, radius: f64 },
    /// The smallest convex solid that holds the points.
    ConvexHull { points: Vec<Vec3> },
    /// A surface of triangles.
    Trimesh(Trimesh),
    /// Terrain.
    Heightfield(Heightfield),
    /// A shape that the host supplies in its [`Assets`](crate::Assets).
    Asset(AssetId),
}

description! {
    /// A surface of triangles, best on a fixed body.
    pub struct Trimesh ("a mesh") {
        required {
            /// The corners.
            0 vertices: Vec<Vec3>;
            /// Three indices into `vertices` for each triangle.
            1 triangles: Vec<[u32; 3]>;
        }
        optional {
            /// Whether to keep bodies from catching on the edges between triangles.
            2 smooth: bool = false, bool;
        }
    }
}

description! {
    /// A regular grid of heights.
    pub struct Heightfield ("a heightfield") {
        required {
            /// `heights[row][column]`. Rows go from -z to +z, and columns from -x to +x.
            0 heights: Vec<Vec<f64>>;
            /// The whole width along x, a factor on the heights, and the whole depth along z.
            1 scale: Vec3;
        }
        optional {
            /// Whether to keep bodies from catching on the edges between cells.
            2 smooth: bool = false, bool;
        }
    }
}

impl Shape {
    /// Checks what can be checked without a world.
    pub fn validate(&self) -> Result<(), PhysicsError> {
        let upright = |half_height: Checked, radius: f64| half_height.and(validate::size("radius", radius));
        let (name, checked) = match self {
            Self::Ball { radius } => ("ball", validate::size("radius", *radius)),
            Self::Cuboid { half_extents } => ("cuboid", validate::parts("half_extents", *half_extents, validate::size)),
            Self::Capsule { half_height, radius } => {
                ("capsule", upright(validate::distance("half_height", *half_height), *radius))
            }
            Self::Cylinder { half_height, radius } => {
                ("cylinder", upright(validate::size("half_height", *half_height), *radius))
            }
            Self::Cone { half_height, radius } => {
                ("cone", upright(validate::size("half_height", *half_height), *radius))
            }
            Self::ConvexHull { points } => ("convex_hull", validate_hull(points)),
            Self::Trimesh(mesh) => ("trimesh", mesh.validate()),
            Self::Heightfield(field) => ("heightfield", field.validate()),
            Self::Asset(_) => ("asset", Ok(())),
        };
        checked.map_err(|error| error.within(name))
    }

    /// The triangles of the convex hull of `points`, as indices into them, wound outward. They are
    /// the same on every machine. Points that lie in one plane have none.
    #[doc(hidden)]
    pub fn hull_triangles(points: &[Vec3]) -> Option<Vec<[u32; 3]>> {
        hull::convex_hull(&points.iter().map(|point| point.to_array()).collect::<Vec<_>>())
    }

    /// A bound on how far it reaches from its origin. An asset is the host's own, and counts as 0.
    pub(crate) fn reach(&self) -> f64 {
        match self {
            Self::Ball { radius } => *radius,
            Self::Cuboid { half_extents } => half_extents.length(),
            Self::Capsule { half_height, radius }
            | Self::Cylinder { half_height, radius }
            | Self::Cone { half_height, radius } => half_height + radius,
            Self::ConvexHull { points } | Self::Trimesh(Trimesh { vertices: points, .. }) => {
                points.iter().map(|point| point.length()).fold(0.0, f64::max)
            }
            Self::Heightfield(Heightfield { heights, scale, .. }) => {
                let highest = heights.iter().flatten().map(|height| height.abs()).fold(0.0, f64::max);
                Vec3::new(scale.x / 2.0, scale.y * highest, scale.z / 2.0).length()
            }
            Self::Asset(_) => 0.0,
        }
    }
}

/// A hull thinner than this share of its length is flat: in `f32` its faces would be noise.
const THINNEST_HULL: f64 = 1e-5;

fn validate_hull(points: &[Vec3]) -> Checked {
    if points.len() > MAX_HULL_POINTS {
        // A modelling tool writes a corner again for each face that it is in.
        let mut distinct = BTreeSet::new();
        for point in points {
            distinct.insert(point.to_array().map(|part| (part + 0.0).to_bits()));
            validate::count("points", distinct.len(), "points in a hull", MAX_HULL_POINTS)?;
        }
        validate::count("points", points.len(), "points in a hull, with repeats", MAX_MESH_ITEMS)?;
    }
    validate::each("points", points, |point| validate::point("", *point))?;
    if points.len() < 4 {
        return validate::refuse("points", format!("a hull needs 4 points or more, not {}", points.len()));
    }
    // Three times, take the furthest point's direction out of all of them. What is left the third
    // time is the thickness.
    let mut offsets: Vec<Vec3> = points.iter().map(|point| *point - points[0]).collect();
    let reach = points.iter().map(|point| point.length()).fold(0.0, f64::max);
    for _ in 0..3 {
        let furthest = offsets.iter().fold(Vec3::ZERO, |a, b| if b.dot(*b) > a.dot(a) { *b } else { a });
        let extent = furthest.length();
        if extent < MIN_LENGTH.max(reach * THINNEST_HULL) {
            return validate::refuse("points", "the hull is flat: its points lie in one plane");
        }
        let direction = furthest / extent;
        offsets.iter_mut().for_each(|offset| *offset -= direction * offset.dot(direction));
    }
    Ok(())
}

impl Trimesh {
    /// A mesh that is not smoothed.
    pub fn new(vertices: impl IntoIterator<Item = impl Into<Vec3>>, triangles: impl Into<Vec<[u32; 3]>>) -> Self {
        Self::with_defaults(vertices.into_iter().map(Into::into).collect(), triangles.into())
    }

    fn validate(&self) -> Checked {
        let vertices = self.vertices.len();
        validate::count("vertices", vertices, "vertices in a mesh", MAX_MESH_ITEMS)?;
        validate::count("triangles", self.triangles.len(), "triangles in a mesh", MAX_MESH_ITEMS)?;
        if self.triangles.is_empty() {
            return validate::refuse("triangles", "a mesh needs at least one triangle");
        }
        validate::each("vertices", &self.vertices, |vertex| validate::point("", *vertex))?;
        validate::each("triangles", &self.triangles, |triangle| {
            match triangle.iter().find(|&&index| index as usize >= vertices) {
                Some(index) => validate::refuse("", format!("there is no vertex {index}; the mesh has {vertices}")),
                None => Ok(()),
            }
        })
    }
}

impl Heightfield {
    /// Terrain that is not smoothed.
    pub fn new(heights: Vec<Vec<f64>>, scale: impl Into<Vec3>) -> Self {
        Self::with_defaults(heights, scale.into())
    }

    fn validate(&self) -> Checked {
        validate::parts("scale", self.scale, validate::size)?;
        let (rows, columns) = (self.heights.len(), self.heights.first().map_or(0, Vec::len));
        if rows < 2 || columns < 2 {
            return validate::refuse("heights", "a heightfield needs at least 2 rows and 2 columns");
        }
        validate::count("heights", rows.saturating_mul(columns), "heights", MAX_MESH_ITEMS)?;
        let highest = MAX_LENGTH / self.scale.y.max(1.0);
        validate::each("heights", &self.heights, |row| {
            if row.len() != columns {
                return validate::refuse("", format!("has {} heights, but the first row has {columns}", row.len()));
            }
            row.iter().try_for_each(|height| validate::between("", *height, -highest, highest))
        })
    }
}

impl From<Trimesh> for Shape {
    fn from(mesh: Trimesh) -> Self {
        Self::Trimesh(mesh)
    }
}

impl From<Heightfield> for Shape {
    fn from(field: Heightfield) -> Self {
        Self::Heightfield(field)
    }
}

impl From<AssetId> for Shape {
    fn from(asset: AssetId) -> Self {
        Self::Asset(asset)
    }
}
