use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::level::Level;
use crate::{Cause, PhysicsError, Shape};

/// The BLAKE3 hash of an asset's content. In text it is 64 hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId([u8; 32]);

/// Large shapes and levels that the host supplies, so that records and snapshots need only name them.
///
/// Clones share the data.
#[derive(Clone, Debug, Default)]
pub struct Assets(Arc<Supplied>);

#[derive(Clone, Debug, Default)]
struct Supplied {
    shapes: BTreeMap<AssetId, Arc<Shape>>,
    levels: BTreeMap<AssetId, Level>,
}

impl AssetId {
    /// The id with these bytes.
    pub const fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Its bytes.
    pub const fn to_bytes(self) -> [u8; 32] {
        self.0
    }

    pub(crate) fn of(shape: &Shape) -> Self {
        Self(blake3::hash(&postcard::to_stdvec(shape).expect("a shape is plain data")).into())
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
        let id = AssetId::of(&shape);
        Arc::make_mut(&mut self.0).shapes.insert(id, Arc::new(shape));
        Ok(id)
    }

    /// Adds a level, and gives the id to use in [`WorldDesc::level`](crate::WorldDesc::level). Its
    /// shapes come with it, and are not among the [`ids`](Self::ids).
    pub fn add_level(&mut self, level: Level) -> AssetId {
        let id = level.id();
        Arc::make_mut(&mut self.0).levels.insert(id, level);
        id
    }

    /// The shape of that name, or an error that names it.
    pub fn get(&self, id: AssetId) -> Result<&Shape, PhysicsError> {
        let Supplied { shapes, levels } = &*self.0;
        if levels.contains_key(&id) {
            return Err(PhysicsError::invalid(format!("asset {id} is a level, not a shape")));
        }
        let shape = shapes.get(&id).map(Arc::as_ref).or_else(|| levels.values().find_map(|level| level.shape(id)));
        shape.ok_or_else(|| Cause::MissingAsset(id).into())
    }

    /// The level of that name.
    ///
    /// # Errors
    ///
    /// It is missing, or it is a shape.
    pub fn level(&self, id: AssetId) -> Result<&Level, PhysicsError> {
        if self.0.shapes.contains_key(&id) {
            return Err(PhysicsError::invalid(format!("asset {id} is a shape, not a level")));
        }
        self.0.levels.get(&id).ok_or_else(|| Cause::MissingAsset(id).into())
    }

    /// Only the assets with these ids, sharing their data.
    ///
    /// # Errors
    ///
    /// The first of `ids` that is missing.
    #[doc(hidden)]
    pub fn subset(&self, ids: &[AssetId]) -> Result<Assets, AssetId> {
        let mut subset = Supplied::default();
        for &id in ids {
            if let Some(shape) = self.0.shapes.get(&id) {
                subset.shapes.insert(id, Arc::clone(shape));
            } else {
                subset.levels.insert(id, self.0.levels.get(&id).ok_or(id)?.clone());
            }
        }
        Ok(Self(Arc::new(subset)))
    }

    /// Every id, in ascending order.
    pub fn ids(&self) -> impl Iterator<Item = AssetId> {
        BTreeSet::from_iter(self.0.shapes.keys().chain(self.0.levels.keys()).copied()).into_iter()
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
        deserializer.deserialize_str(HexDigits)
    }
}

/// With a visitor of its own, what writes a game's TypeScript can tell an id from any other string.
struct HexDigits;

impl de::Visitor<'_> for HexDigits {
    type Value = AssetId;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<AssetId, E> {
        let hash = blake3::Hash::from_hex(text).map_err(|_| E::custom("an asset's id is 64 hex digits"))?;
        Ok(AssetId(hash.into()))
    }
}
