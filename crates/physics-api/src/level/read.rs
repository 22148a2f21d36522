//! Reads a level's file. Each list's length is checked against its limit before any of it is read.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::contents::{Contents, Filling, MAGIC, Model, Part, Piece, StoredNode, VERSION, Value};
use super::error::within;
use super::limits::{MAX_BYTES, MAX_EXTRAS, MAX_GEOMETRY, MAX_NODES};
use super::{Extras, LevelError, Role};
use crate::limits::{MAX_BODIES, MAX_COLLIDERS};
use crate::{AssetId, BodyDesc, ColliderDesc, Shape};

/// A body or a collider may hold lists, which take far more memory than bytes.
const MAX_DESCRIPTION_BYTES: usize = 4_096;

type Read<T> = Result<T, LevelError>;

pub(super) fn read(file: &[u8]) -> Read<(AssetId, Contents)> {
    let (id, rest) = unseal(file)?;
    let mut reader = Reader { rest, section: "" };
    let geometries = reader.geometries()?;
    let models = reader.models(geometries.len())?;
    let extras = reader.extras()?;
    let nodes = reader.nodes(models.len(), extras.len())?;
    let own_extras: u32 = reader.take()?;
    reader.require((own_extras as usize) < extras.len() && reader.rest.is_empty())?;
    Ok((id, Contents { geometries, models, extras, nodes, own_extras }))
}

/// The digest, and what lies between it and the version.
fn unseal(file: &[u8]) -> Read<(AssetId, &[u8])> {
    let after_magic = file.strip_prefix(MAGIC).ok_or(LevelError::NotALevel)?;
    let (&version, after_version) = after_magic.split_first().ok_or(LevelError::Damaged)?;
    if version != VERSION {
        return Err(LevelError::UnknownVersion(version));
    }
    within(file.len(), "bytes", MAX_BYTES)?;
    let (content, digest) = after_version.split_last_chunk::<{ blake3::OUT_LEN }>().ok_or(LevelError::Damaged)?;
    if blake3::hash(&file[..file.len() - digest.len()]) != *digest {
        return Err(LevelError::Damaged);
    }
    Ok((AssetId::from_bytes(*digest), content))
}

/// A limit on the items of several lists together.
struct Budget {
    what: &'static str,
    limit: usize,
    spent: usize,
}

impl Budget {
    fn new(what: &'static str, limit: usize) -> Self {
        Self { what, limit, spent: 0 }
    }
}

struct Reader<'a> {
    rest: &'a [u8],
    section: &'static str,
}

impl<'a> Reader<'a> {
    fn geometries(&mut self) -> Read<Vec<Vec<Piece>>> {
        self.section = "geometries";
        let mut pieces = Budget::new("meshes and hulls", MAX_COLLIDERS);
        let mut items = Budget::new("points and triangles", MAX_GEOMETRY);
        self.list(&mut Budget::new("meshes and hulls", MAX_COLLIDERS), |reader| {
            let geometry = reader.list(&mut pieces, |reader| reader.piece(&mut items))?;
            reader.require(!geometry.is_empty()).map(|()| geometry)
        })
    }

    fn piece(&mut self, items: &mut Budget) -> Read<Piece> {
        let points = self.list(items, Self::take)?;
        let mut triangle = [0_u32; 3];
        let triangles = self.list(items, |reader| {
            let differences: [i32; 3] = reader.take()?;
            triangle = std::array::from_fn(|corner| triangle[corner].wrapping_add_signed(differences[corner]));
            Ok(triangle)
        })?;
        Ok(Piece { points, triangles })
    }

    fn models(&mut self, geometries: usize) -> Read<Vec<Model>> {
        self.section = "models";
        let mut parts = Budget::new("colliders", MAX_COLLIDERS);
        self.list(&mut Budget::new("bodies", MAX_BODIES), |reader| {
            let body: BodyDesc = reader.description()?;
            reader.require(body.colliders.is_empty())?;
            Ok(Model { body, parts: reader.list(&mut parts, |reader| reader.part(geometries))? })
        })
    }

    fn part(&mut self, geometries: usize) -> Read<Part> {
        let collider: ColliderDesc = self.description()?;
        let filling: Option<Filling> = self.take()?;
        let is_filled = filling.is_some_and(|filling| (filling.geometry as usize) < geometries);
        self.require(match &collider.shape {
            Shape::ConvexHull { points } => is_filled && points.is_empty(),
            Shape::Trimesh(mesh) => is_filled && mesh.vertices.is_empty() && mesh.triangles.is_empty(),
            Shape::Heightfield(_) | Shape::Asset(_) => false,
            _ => filling.is_none(),
        })?;
        Ok(Part { collider, filling })
    }

    fn extras(&mut self) -> Read<Vec<Extras>> {
        self.section = "extras";
        let mut values = Budget::new("extras", MAX_EXTRAS);
        // The level has extras of its own, beside those of each node.
        self.list(&mut Budget::new("sets of extras", MAX_NODES + 1), |reader| {
            let pairs: Vec<(String, Value)> = reader.list(&mut values, Self::take)?;
            reader.require(pairs.is_sorted_by(|a, b| a.0 < b.0) && pairs.iter().all(|(_, value)| value.is_finite()))?;
            Ok(Extras(Arc::new(BTreeMap::from_iter(pairs))))
        })
    }

    fn nodes(&mut self, models: usize, extras: usize) -> Read<Vec<StoredNode>> {
        self.section = "nodes";
        self.list(&mut Budget::new("nodes", MAX_NODES), |reader| {
            let node: StoredNode = reader.take()?;
            reader.require((node.extras as usize) < extras)?;
            reader.require(match node.body {
                Some((_, model)) => node.role != Role::Marker && (model as usize) < models,
                None => node.role == Role::Marker,
            })?;
            Ok(node)
        })
    }

    fn list<T>(&mut self, budget: &mut Budget, mut item: impl FnMut(&mut Self) -> Read<T>) -> Read<Vec<T>> {
        let length = self.take::<u32>()? as usize;
        budget.spent = budget.spent.saturating_add(length);
        within(budget.spent, budget.what, budget.limit)?;
        (0..length).map(|_| item(self)).collect()
    }

    fn description<T: DeserializeOwned>(&mut self) -> Read<T> {
        let bytes: &[u8] = self.take()?;
        self.require(bytes.len() <= MAX_DESCRIPTION_BYTES)?;
        match postcard::take_from_bytes(bytes) {
            Ok((description, [])) => Ok(description),
            _ => Err(LevelError::Malformed(self.section)),
        }
    }

    fn take<T: Deserialize<'a>>(&mut self) -> Read<T> {
        let (value, rest) = postcard::take_from_bytes(self.rest).map_err(|_| LevelError::Malformed(self.section))?;
        self.rest = rest;
        Ok(value)
    }

    fn require(&self, is_well_formed: bool) -> Read<()> {
        if is_well_formed { Ok(()) } else { Err(LevelError::Malformed(self.section)) }
    }
}
