use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Cause, PhysicsError, Shape};

/// The BLAKE3 hash of an asset's content. In text it is 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId([u8; 32]);

/// Large shapes that the host supplies, so that records and snapshots need only name them.
///
/// Clones share the data.
#[derive(Clone, Debug, Default)]
pub struct Assets(Arc<BTreeMap<AssetId, Arc<Shape>>>);

impl AssetId {
    /// The id with these bytes.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Its bytes.
    pub const fn to_bytes(self) -> [u8; 32] {
        self.0
    }
}

impl Assets {
    /// No assets.
    pub fn new() -> Self {
        Self::default()
    }

    /// Checks and adds a shape, and gives the id to use in [`Shape::Asset`].
    pub fn add(&mut self, shape: impl Into<Shape>) -> Result<AssetId, PhysicsError> {
        let shape = shape.into();
        if matches!(shape, Shape::Asset(_)) {
            return Err(PhysicsError::invalid("an asset must be a shape, not the name of another asset"));
        }
        shape.validate()?;
        let bytes = postcard::to_stdvec(&shape).expect("a shape is plain data");
        let id = AssetId(blake3::hash(&bytes).into());
        Arc::make_mut(&mut self.0).insert(id, Arc::new(shape));
        Ok(id)
    }

    /// The shape of that name, or an error that names it.
    pub fn get(&self, id: AssetId) -> Result<&Shape, PhysicsError> {
        self.0.get(&id).map(Arc::as_ref).ok_or_else(|| Cause::MissingAsset(id).into())
    }

    /// Only the assets with these ids, sharing their data.
    ///
    /// # Errors
    ///
    /// The first of `ids` that is missing.
    pub fn subset(&self, ids: &[AssetId]) -> Result<Assets, AssetId> {
        let shapes = ids.iter().map(|id| self.0.get(id).map(|shape| (*id, Arc::clone(shape))).ok_or(*id));
        Ok(Self(Arc::new(shapes.collect::<Result<_, _>>()?)))
    }

    /// Every id, in ascending order.
    pub fn ids(&self) -> impl Iterator<Item = AssetId> {
        self.0.keys().copied()
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&blake3::Hash::from(self.0).to_hex())
    }
}

impl fmt::Debug for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "AssetId({self})")
    }
}

impl Serialize for AssetId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { self.0.serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for AssetId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return Deserialize::deserialize(deserializer).map(Self);
        }
        blake3::Hash::from_hex(String::deserialize(deserializer)?)
            .map(|hash| Self(hash.into()))
            .map_err(|_| de::Error::custom("an asset's id is 64 hex digits"))
    }
}
