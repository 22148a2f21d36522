//! Baked levels: fixed meshes, props, sensors and markers in one file.
//!
//! A [`Level`] is an asset. The host [adds](crate::Assets::add_level) it, and a world
//! [names](crate::WorldDesc::level) it by its id to get its bodies. Its [`Node`]s tell a game what
//! is where. Reading one uses only arithmetic that is exact by IEEE 754, so it is the same level on
//! every machine.

mod contents;
mod error;
mod extras;
pub mod limits;
mod models;
mod node;
mod read;
mod write;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use self::error::LevelError;
pub use self::extras::Extras;
use self::models::Models;
pub use self::node::{Node, Role};
use crate::{AssetId, BodyDesc, BodyId, PhysicsError, Shape};

/// What `lockstep-bake` writes a level with. It is not part of the API.
#[doc(hidden)]
pub mod writing {
    pub use super::contents::{Filling, Model, Part, Piece, StoredNode, Value};
    pub use super::write::Writer;
}

/// Baking numbers a level's bodies from here up, so that smaller ids are free for a game or a scene.
pub const FIRST_BODY: u32 = 1_000_000_000;

/// A baked level, read and checked. Clones share the data.
#[derive(Clone)]
#[doc(alias("map", "track"))]
pub struct Level(Arc<Loaded>);

struct Loaded {
    id: AssetId,
    file: Vec<u8>,
    extras: Extras,
    nodes: Vec<Node>,
    node_of_body: BTreeMap<BodyId, usize>,
    shapes: BTreeMap<AssetId, Shape>,
}

impl Level {
    /// Reads a level's file.
    ///
    /// # Errors
    ///
    /// It refuses a file that is not a level, is damaged, is from a later release, is past the
    /// [`limits`], or holds a body that no world would take.
    pub fn from_bytes(file: &[u8]) -> Result<Self, LevelError> {
        let (id, contents) = read::read(file)?;
        let mut models = Models::new(&contents)?;
        let mut nodes: Vec<Node> = Vec::with_capacity(contents.nodes.len());
        let mut node_of_body = BTreeMap::new();
        for stored in &contents.nodes {
            let at_node = |cause| LevelError::Node { name: stored.name.clone(), cause };
            let model = stored.body.map(|(_, model)| models.get(model)).transpose().map_err(at_node)?;
            let node = Node::new(stored, contents.extras[stored.extras as usize].clone(), model).map_err(at_node)?;
            if let Some(body) = node.body()
                && let Some(other) = node_of_body.insert(body, nodes.len())
            {
                let problem = format!("body {body} is already that of node {:?}", nodes[other].name());
                return Err(at_node(PhysicsError::invalid(problem)));
            }
            nodes.push(node);
        }
        let extras = contents.extras[contents.own_extras as usize].clone();
        let shapes = models.into_shapes();
        Ok(Self(Arc::new(Loaded { id, file: file.to_vec(), extras, nodes, node_of_body, shapes })))
    }

    /// Its file, to store or send.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0.file
    }

    /// Its name as an asset: a hash of all that it holds.
    pub fn id(&self) -> AssetId {
        self.0.id
    }

    /// The custom properties of the scene that it was baked from.
    pub fn extras(&self) -> &Extras {
        &self.0.extras
    }

    /// Every node, in the order of their names.
    pub fn nodes(&self) -> &[Node] {
        &self.0.nodes
    }

    /// The nodes with this [label](Node::label) or [name](Node::name), in order: `"Gate"` finds
    /// `Gate-sensor`, `Gate-sensor.001` and so on.
    pub fn nodes_named(&self, name: &str) -> impl Iterator<Item = &Node> {
        self.nodes().iter().filter(move |node| node.is_named(name))
    }

    /// The first of [`nodes_named`](Self::nodes_named).
    ///
    /// # Errors
    ///
    /// There is none. A game's rules can pass that on with `?`.
    pub fn node(&self, name: &str) -> Result<&Node, PhysicsError> {
        let node = self.nodes().iter().find(|node| node.is_named(name));
        node.ok_or_else(|| PhysicsError::invalid(format!("the level has no node named {name:?}")))
    }

    /// The node that a body comes from, as when an event names that body.
    pub fn node_of(&self, body: BodyId) -> Option<&Node> {
        self.0.node_of_body.get(&body).map(|index| &self.0.nodes[*index])
    }

    /// The bodies that it gives a world. Their meshes and hulls are [`Shape::Asset`]s, which any
    /// [`Assets`](crate::Assets) that has the level can supply.
    pub fn bodies(&self) -> impl Iterator<Item = BodyDesc> {
        self.nodes().iter().filter_map(Node::body_desc)
    }

    pub(crate) fn shape(&self, id: AssetId) -> Option<&Shape> {
        self.0.shapes.get(&id)
    }
}

impl PartialEq for Level {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for Level {}

impl fmt::Debug for Level {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Level({} nodes, {})", self.nodes().len(), self.id())
    }
}
