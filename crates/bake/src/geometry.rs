//! Reads each mesh once, and works out its bounds, its hull or its decomposition once.

use std::collections::BTreeMap;

use gltf::json::{Index, Mesh};
use lockstep_physics_api::level::writing::{Piece, Writer};

use crate::buffers::Buffers;
use crate::document::{Document, follow};
use crate::error::Fallible;
use crate::primitive::Bounds;
use crate::{convex, mesh};

/// What is stored of a mesh.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stored {
    Triangles,
    Hull,
    Parts { at_most: u32 },
}

pub(crate) struct Geometries<'a, 'b> {
    document: &'a Document,
    buffers: &'a mut Buffers<'b>,
    /// Each mesh that differs from the others. Duplicating an object in Blender copies its mesh.
    distinct: Vec<(Piece, Bounds)>,
    by_content: BTreeMap<[u8; 32], usize>,
    by_index: BTreeMap<usize, usize>,
    stored: BTreeMap<(usize, Stored), u32>,
}

impl<'a, 'b> Geometries<'a, 'b> {
    pub(crate) fn new(document: &'a Document, buffers: &'a mut Buffers<'b>) -> Self {
        let (distinct, by_content, by_index, stored) = Default::default();
        Self { document, buffers, distinct, by_content, by_index, stored }
    }

    pub(crate) fn bounds(&mut self, mesh: Index<Mesh>) -> Fallible<Bounds> {
        self.read(mesh).map(|distinct| self.distinct[distinct].1)
    }

    /// The index of the geometry in the level.
    pub(crate) fn store(&mut self, mesh: Index<Mesh>, how: Stored, writer: &mut Writer) -> Fallible<u32> {
        let distinct = self.read(mesh)?;
        if let Some(geometry) = self.stored.get(&(distinct, how)) {
            return Ok(*geometry);
        }
        let (mesh, _) = &self.distinct[distinct];
        let geometry = match how {
            Stored::Triangles => writer.add_geometry(std::slice::from_ref(mesh)),
            Stored::Hull => writer.add_geometry(&[convex::hull(&mesh.points)?]),
            Stored::Parts { at_most } => writer.add_geometry(&convex::decompose(mesh, at_most)?),
        };
        self.stored.insert((distinct, how), geometry);
        Ok(geometry)
    }

    fn read(&mut self, index: Index<Mesh>) -> Fallible<usize> {
        if let Some(distinct) = self.by_index.get(&index.value()) {
            return Ok(*distinct);
        }
        let mesh = mesh::read(self.document, self.buffers, follow(&self.document.meshes, "meshes", index)?)?;
        let distinct = *self.by_content.entry(hash_of(&mesh)).or_insert_with(|| {
            let bounds = Bounds::of(&mesh);
            self.distinct.push((mesh, bounds));
            self.distinct.len() - 1
        });
        self.by_index.insert(index.value(), distinct);
        Ok(distinct)
    }
}

fn hash_of(mesh: &Piece) -> [u8; 32] {
    let corners = mesh.triangles.iter().flatten().flat_map(|corner| mesh.points[*corner as usize]);
    blake3::hash(&corners.flat_map(f32::to_le_bytes).collect::<Vec<u8>>()).into()
}
