use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use lockstep_physics_api as api;

use super::rapier::parry::bounding_volume::Aabb;
use super::rapier::parry::shape::{HeightFieldFlags, TriMesh, TriMeshFlags};
use super::rapier::parry::utils::{Array2, cov};
use super::rapier::prelude::*;
use super::{Edition, convert, inertia};
use crate::columns::{self, Gap, NO_GAP};
use crate::mesh;

/// The assets that have been built in this process, for all of its worlds.
static BUILT: Mutex<BTreeMap<(api::AssetId, Edition), SharedShape>> = Mutex::new(BTreeMap::new());

/// Makes Rapier's shapes, and knows which colliders have those of assets.
#[derive(Clone)]
pub(super) struct Shapes {
    assets: api::Assets,
    edition: Edition,
    /// The assets that this world has used. It keeps them built, for bodies that come and go.
    used: BTreeMap<api::AssetId, SharedShape>,
    /// The asset of the last collider to have each index, if its shape was one.
    by_collider: BTreeMap<u32, api::AssetId>,
}

impl Shapes {
    pub(super) fn new(assets: api::Assets, edition: Edition) -> Self {
        Self { assets, edition, used: BTreeMap::new(), by_collider: BTreeMap::new() }
    }

    pub(super) fn assets(&self) -> &api::Assets {
        &self.assets
    }

    fn built_asset(&self, id: api::AssetId) -> Result<SharedShape, api::PhysicsError> {
        let (source, built) = (self.assets.get(id)?, || BUILT.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(shape) = self.used.get(&id).cloned().or_else(|| built().get(&(id, self.edition)).cloned()) {
            return Ok(shape);
        }
        let shape = self.make(source)?;
        let mut built = built();
        // One that no world has is kept until now, as the next world may well want it again.
        built.retain(|_, shape| Arc::strong_count(&shape.0) > 1);
        Ok(built.entry((id, self.edition)).or_insert(shape).clone())
    }

    /// Like [`make`](Self::make), for a shape that a collider will have.
    pub(super) fn keep(&mut self, shape: &api::Shape) -> Result<SharedShape, api::PhysicsError> {
        let made = self.make(shape)?;
        if let api::Shape::Asset(id) = shape {
            self.used.insert(*id, made.clone());
        }
        Ok(made)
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
            Shape::ConvexHull { ref points } => convex_hull(points, self.edition).ok_or_else(|| {
                api::PhysicsError::invalid("these points make no solid hull").within("convex_hull.points")
            })?,
            Shape::Trimesh(ref mesh) => trimesh(mesh, self.edition).map_err(|error| error.within("trimesh"))?,
            Shape::Heightfield(ref field) => heightfield(field),
            Shape::Asset(id) => self.built_asset(id)?,
            _ => return Err(convert::unsupported("this shape")),
        })
    }
}

/// A point as this precision holds it.
fn narrowed(point: &api::Vec3) -> api::Vec3 {
    convert::our_vector(convert::vector(*point))
}

fn convex_hull(points: &[api::Vec3], edition: Edition) -> Option<SharedShape> {
    let points: Vec<api::Vec3> = match edition {
        Edition::First => points.iter().map(narrowed).collect(),
        Edition::Second => mesh::distinct(points.iter().map(narrowed)),
    };
    let theirs: Vec<Vector> = points.iter().copied().map(convert::vector).collect();
    if edition == Edition::First && parry_hull_is_portable(&theirs) {
        return SharedShape::convex_hull(&theirs);
    }
    let triangles = api::Shape::hull_triangles(&points)?;
    let mut corners = triangles.concat();
    corners.sort_unstable();
    corners.dedup();
    let renumber = |corner: u32| corners.partition_point(|other| *other < corner) as u32;
    let triangles: Vec<[u32; 3]> = triangles.iter().map(|triangle| triangle.map(renumber)).collect();
    SharedShape::convex_mesh(corners.iter().map(|corner| theirs[*corner as usize]).collect(), &triangles)
}

/// Parry decomposes the covariance of the points, once they are scaled to fit a unit diagonal.
fn parry_hull_is_portable(points: &[Vector]) -> bool {
    let bounds = Aabb::from_points(points.iter().copied());
    let (center, diagonal) = (bounds.center(), bounds.mins.distance(bounds.maxs));
    let scaled: Vec<Vector> = points.iter().map(|point| (*point - center) / diagonal).collect();
    inertia::is_diagonal(cov(&scaled))
}

fn trimesh(mesh: &api::Trimesh, edition: Edition) -> Result<SharedShape, api::PhysicsError> {
    let (vertices, triangles) = match edition {
        Edition::First => (mesh.vertices.clone(), mesh.triangles.clone()),
        Edition::Second => mesh::tidied(&mesh.vertices.iter().map(narrowed).collect::<Vec<_>>(), &mesh.triangles),
    };
    if triangles.is_empty() {
        return Err(api::PhysicsError::invalid("none of them has any area").within("triangles"));
    }
    let vertices = vertices.into_iter().map(convert::vector).collect();
    let flags = if mesh.smooth { TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED } else { TriMeshFlags::empty() };
    let mesh = TriMesh::with_flags(vertices, triangles, flags)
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
