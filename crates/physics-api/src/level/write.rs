//! Writes a level's file.

use std::collections::BTreeMap;

use serde::Serialize;

use super::contents::{MAGIC, Model, Piece, StoredNode, VERSION, Value};
use super::{Level, LevelError};

/// Gathers a level. Each `add` gives an index, and what was added before is not stored again.
#[derive(Default)]
pub struct Writer {
    geometries: Table,
    models: Table,
    extras: Table,
}

#[derive(Default)]
struct Table {
    items: Vec<u8>,
    index_by_hash: BTreeMap<[u8; 32], u32>,
}

impl Writer {
    /// Adds a mesh, a hull, or the hulls of a decomposition.
    pub fn add_geometry(&mut self, pieces: &[Piece]) -> u32 {
        let pieces: Vec<_> = pieces.iter().map(|piece| (&piece.points, differences(&piece.triangles))).collect();
        self.geometries.add(&pieces)
    }

    /// Adds a body that nodes may share.
    pub fn add_model(&mut self, model: &Model) -> u32 {
        let parts: Vec<_> = model.parts.iter().map(|part| (encode(&part.collider), part.filling)).collect();
        self.models.add(&(encode(&model.body), parts))
    }

    /// Adds the extras of a node or of the level.
    pub fn add_extras(&mut self, extras: &BTreeMap<String, Value>) -> u32 {
        self.extras.add(extras)
    }

    /// The level of these nodes, read back from its file.
    ///
    /// # Errors
    ///
    /// Those of [`Level::from_bytes`].
    pub fn finish(self, nodes: &[StoredNode], own_extras: u32) -> Result<Level, LevelError> {
        let mut file = [MAGIC.as_slice(), &[VERSION]].concat();
        for table in [self.geometries, self.models, self.extras] {
            file.extend(encode(&table.index_by_hash.len()));
            file.extend(table.items);
        }
        file.extend(encode(&(nodes, own_extras)));
        let digest = blake3::hash(&file);
        file.extend(digest.as_bytes());
        Level::from_bytes(&file)
    }
}

impl Table {
    fn add(&mut self, item: &impl Serialize) -> u32 {
        let (bytes, next) = (encode(item), self.index_by_hash.len() as u32);
        *self.index_by_hash.entry(blake3::hash(&bytes).into()).or_insert_with(|| {
            self.items.extend(bytes);
            next
        })
    }
}

/// A corner is near the same corner of the triangle before, so most differences take one byte.
fn differences(triangles: &[[u32; 3]]) -> Vec<[i32; 3]> {
    let before = std::iter::once(&[0; 3]).chain(triangles);
    let difference = |(now, before): (&[u32; 3], &[u32; 3])| {
        std::array::from_fn(|corner| now[corner].wrapping_sub(before[corner]).cast_signed())
    };
    triangles.iter().zip(before).map(difference).collect()
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("a level is plain data")
}
