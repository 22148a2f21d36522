use std::collections::BTreeMap;

use lockstep_physics_api as api;

use super::rapier::parry::bounding_volume::Aabb;
use super::rapier::parry::shape::{HeightFieldFlags, TriMesh, TriMeshFlags};
use super::rapier::parry::utils::{Array2, cov};
use super::rapier::prelude::*;
use super::{convert, inertia};
use crate::columns::{self, Gap, NO_GAP};
use crate::hull;

/// Makes Rapier's shapes, and keeps those of the assets that this world has used.
#[derive(Clone)]
pub(super) struct Shapes {
    assets: api::Assets,
    used: BTreeMap<api::AssetId, SharedShape>,
    /// The asset of the last collider to have each index, if its shape was one.
    by_collider: BTreeMap<u32, api::AssetId>,
}

impl Shapes {
    pub(super) fn new(assets: &api::Assets) -> Self {
        Self { assets: assets.clone(), used: BTreeMap::new(), by_collider: BTreeMap::new() }
    }

    /// An asset's shape, which is made only once.
    pub(super) fn keep(&mut self, id: api::AssetId) -> Result<SharedShape, api::PhysicsError> {
        let shape = self.make(&api::Shape::Asset(id))?;
        self.used.insert(id, shape.clone());
        Ok(shape)
    }

    pub(super) fn note(&mut self, collider: ColliderHandle, asset: Option<api::AssetId>) {
        match asset {
            Some(id) => self.by_collider.insert(collider.into_raw_parts().0, id),
            None => self.by_collider.remove(&collider.into_raw_parts().0),
        };
    }

    pub(super) fn asset_of(&self, collider: ColliderHandle) -> Option<api::AssetId> {
        self.by_collider.get(&collider.into_raw_parts().0).copied()
    }

    pub(super) fn make(&self, shape: &api::Shape) -> Result<SharedShape, api::PhysicsError> {
        use api::Shape;
        Ok(match *shape {
            Shape::Ball { radius } => SharedShape::ball(radius as Real),
            Shape::Cuboid { half_extents: half } => SharedShape::cuboid(half.x as Real, half.y as Real, half.z as Real),
            Shape::Capsule { half_height, radius } => SharedShape::capsule_y(half_height as Real, radius as Real),
            Shape::Cylinder { half_height, radius } => SharedShape::cylinder(half_height as Real, radius as Real),
            Shape::Cone { half_height, radius } => SharedShape::cone(half_height as Real, radius as Real),
            Shape::ConvexHull { ref points } => convex_hull(points).ok_or_else(|| {
                api::PhysicsError::invalid("these points make no solid hull").within("convex_hull.points")
            })?,
            Shape::Trimesh(ref mesh) => trimesh(mesh).map_err(|error| error.within("trimesh"))?,
            Shape::Heightfield(ref field) => heightfield(field),
            Shape::Asset(id) => match self.used.get(&id) {
                Some(shape) => shape.clone(),
                None => self.make(self.assets.get(id)?)?,
            },
            _ => return Err(convert::unsupported("this shape")),
        })
    }
}

fn convex_hull(points: &[api::Vec3]) -> Option<SharedShape> {
    let points: Vec<Vector> = points.iter().copied().map(convert::vector).collect();
    if parry_hull_is_portable(&points) {
        return SharedShape::convex_hull(&points);
    }
    let widened: Vec<[f64; 3]> = points.iter().map(|point| point.to_array().map(f64::from)).collect();
    let (corners, triangles) = hull::convex_hull(&widened)?;
    SharedShape::convex_mesh(corners.into_iter().map(|corner| points[corner]).collect(), &triangles)
}

/// Parry decomposes the covariance of the points, once they are scaled to fit a unit diagonal.
fn parry_hull_is_portable(points: &[Vector]) -> bool {
    let bounds = Aabb::from_points(points.iter().copied());
    let (center, diagonal) = (bounds.center(), bounds.mins.distance(bounds.maxs));
    let scaled: Vec<Vector> = points.iter().map(|point| (*point - center) / diagonal).collect();
    inertia::is_diagonal(cov(&scaled))
}

fn trimesh(mesh: &api::Trimesh) -> Result<SharedShape, api::PhysicsError> {
    let vertices = mesh.vertices.iter().copied().map(convert::vector).collect();
    let flags = if mesh.smooth { TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED } else { TriMeshFlags::empty() };
    let mesh = TriMesh::with_flags(vertices, mesh.triangles.clone(), flags)
        .map_err(|error| api::PhysicsError::invalid(error.to_string()))?;
    Ok(SharedShape::new(without_vertex_normals(mesh)))
}

/// Smoothing needs only the edges' normals. Those of the vertices are weighted by angles, which
/// the platform may round its own way, and they would make equal worlds' snapshots differ.
fn without_vertex_normals(mesh: TriMesh) -> TriMesh {
    const NORMALS: Gap = ("TriMeshPseudoNormals", "vertices_pseudo_normal");
    let Some(normals) = mesh.pseudo_normals() else { return mesh };
    let blank = columns::write(&vec![Vector::ZERO; normals.vertices_pseudo_normal.len()], NO_GAP, &[], Vec::new());
    let rest = columns::write(&mesh, NORMALS, &[true], Vec::new());
    columns::read(&rest, NORMALS, &[Some(&blank)]).expect("a mesh is plain data")
}

fn heightfield(field: &api::Heightfield) -> SharedShape {
    let (rows, columns) = (field.heights.len(), field.heights[0].len());
    let by_column = (0..columns).flat_map(|column| field.heights.iter().map(move |row| row[column] as Real));
    let flags = if field.smooth { HeightFieldFlags::FIX_INTERNAL_EDGES } else { HeightFieldFlags::empty() };
    SharedShape::heightfield_with_flags(
        Array2::new(rows, columns, by_column.collect()),
        convert::vector(field.scale),
        flags,
    )
}
