//! The parts of a glTF file that a level needs.
//!
//! The gltf crate's own validation and readers panic on some bad files. So only its plain types are
//! used, and each index and range is checked where it is followed.

use std::borrow::Cow;

use gltf::json::buffer::View;
use gltf::json::{Accessor, Buffer, Extras, Index, Mesh, Node};
use lockstep_core::decode_text;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::error::Fallible;
use crate::{BakeError, MAX_FILE_BYTES};

const MAX_NODES: usize = 1_000_000;
const GLB_HEADER_BYTES: u32 = 12;
/// Extensions that hide a mesh's data, which matters only if that mesh is read.
const COMPRESSIONS: [&str; 3] = ["KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"];
/// How the names of extensions start that change only looks, or that are understood.
const HARMLESS: [&str; 6] =
    ["KHR_materials_", "KHR_texture_", "EXT_texture_", "KHR_lights_", "KHR_animation_", "KHR_mesh_quantization"];

type Chunk<'a> = Cow<'a, [u8]>;

/// Its nodes form trees: each child exists, and has one parent.
pub(crate) struct Document {
    pub(crate) nodes: Vec<Node>,
    /// The top nodes of the scene that is baked.
    pub(crate) roots: Vec<usize>,
    pub(crate) scene_extras: Extras,
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) accessors: Vec<Accessor>,
    pub(crate) views: Vec<View>,
    pub(crate) buffers: Vec<Buffer>,
    /// The extension that its meshes are compressed with.
    pub(crate) compression: Option<&'static str>,
}

/// Materials, images and animations are skipped, so that nothing in them can stop a bake.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a glTF object")]
struct Root<'a> {
    #[serde(default)]
    extensions_required: Vec<String>,
    scene: Option<usize>,
    #[serde(default)]
    scenes: Vec<Scene>,
    /// Each is read alone, so that an error can give its name.
    #[serde(default, borrow)]
    nodes: Vec<&'a RawValue>,
    #[serde(default)]
    meshes: Vec<Mesh>,
    #[serde(default)]
    accessors: Vec<Accessor>,
    #[serde(default)]
    buffer_views: Vec<View>,
    #[serde(default)]
    buffers: Vec<Buffer>,
}

/// The gltf crate requires `nodes`, which Blender leaves out of an empty scene.
#[derive(Deserialize)]
struct Scene {
    #[serde(default)]
    nodes: Vec<usize>,
    extras: Extras,
}

#[derive(Deserialize)]
#[serde(expecting = "a glTF object")]
struct Versioned {
    asset: gltf::json::Asset,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

impl Document {
    /// The document, and the binary chunk of a `.glb`.
    pub(crate) fn parse(bytes: &[u8]) -> Result<(Self, Option<Chunk<'_>>), BakeError> {
        let (json, binary_chunk) = split(bytes).map_err(BakeError::of_file)?;
        let text = decode_text(&json).map_err(|error| BakeError::of_file(not_gltf(error)))?;
        let mut root = parse_root(&text).map_err(BakeError::of_file)?;
        let nodes = root.nodes.iter().enumerate().map(|(index, json)| parse_node(index, json));
        let mut document = Self {
            nodes: nodes.collect::<Result<_, _>>()?,
            roots: Vec::new(),
            scene_extras: None,
            meshes: root.meshes,
            accessors: root.accessors,
            views: root.buffer_views,
            buffers: root.buffers,
            compression: COMPRESSIONS.into_iter().find(|name| root.extensions_required.iter().any(|is| is == name)),
        };
        document.roots = document.top_nodes()?;
        if root.scene.is_some() || !root.scenes.is_empty() {
            let index = root.scene.unwrap_or(0);
            let scene = root.scenes.get_mut(index).ok_or_else(|| BakeError::of_file(missing("scenes", index)))?;
            document.choose(scene)?;
        }
        Ok((document, binary_chunk))
    }

    /// What to call a node.
    pub(crate) fn name(&self, node: usize) -> Cow<'_, str> {
        let name = self.nodes[node].name.as_deref().filter(|name| !name.is_empty());
        name.map_or_else(|| format!("nodes[{node}]").into(), Cow::from)
    }

    pub(crate) fn error(&self, node: usize, cause: impl ToString) -> BakeError {
        BakeError::at(&self.name(node), cause)
    }

    pub(crate) fn children(&self, node: usize) -> impl DoubleEndedIterator<Item = usize> {
        self.nodes[node].children.iter().flatten().map(Index::value)
    }

    /// The nodes with no parent, in ascending order, if the nodes form trees.
    fn top_nodes(&self) -> Result<Vec<usize>, BakeError> {
        let mut parents = vec![None; self.nodes.len()];
        for parent in 0..self.nodes.len() {
            for child in self.children(parent) {
                let slot = parents.get_mut(child).ok_or_else(|| self.error(parent, missing("nodes", child)))?;
                if let Some(other) = slot.replace(parent) {
                    let (other, parent) = (self.name(other), self.name(parent));
                    return Err(self.error(child, format!("it is a child of both {other:?} and {parent:?}")));
                }
            }
        }
        let top: Vec<usize> = (0..self.nodes.len()).filter(|node| parents[*node].is_none()).collect();
        let (mut is_reached, mut waiting) = (vec![false; self.nodes.len()], top.clone());
        while let Some(node) = waiting.pop() {
            is_reached[node] = true;
            waiting.extend(self.children(node));
        }
        let Some(unreached) = is_reached.iter().position(|is_reached| !is_reached) else { return Ok(top) };
        // It may only hang from the cycle. This many steps up must end within it.
        let in_cycle = (0..self.nodes.len()).fold(unreached, |node, _| parents[node].unwrap_or(node));
        Err(self.error(in_cycle, "it is its own ancestor"))
    }

    fn choose(&mut self, scene: &mut Scene) -> Result<(), BakeError> {
        scene.nodes.sort_unstable();
        scene.nodes.dedup();
        for &node in &scene.nodes {
            if node >= self.nodes.len() {
                return Err(BakeError::of_file(format!("in its scene, {}", missing("nodes", node))));
            }
            if self.roots.binary_search(&node).is_err() {
                return Err(self.error(node, "it is at the top of the scene, and has a parent too"));
            }
        }
        self.roots = std::mem::take(&mut scene.nodes);
        self.scene_extras = scene.extras.take();
        Ok(())
    }
}

/// The item that an index of the file points to. `list` is the name that the file gives the list.
pub(crate) fn follow<'a, T>(items: &'a [T], list: &str, index: Index<T>) -> Fallible<&'a T> {
    items.get(index.value()).ok_or_else(|| missing(list, index.value()))
}

fn missing(list: &str, index: usize) -> String {
    format!("the file has no {list}[{index}]")
}

fn not_gltf(cause: impl ToString) -> String {
    format!("this is not a .glb or .gltf file ({})", cause.to_string())
}

/// The JSON, and the binary chunk of a `.glb`.
fn split(bytes: &[u8]) -> Fallible<(Chunk<'_>, Option<Chunk<'_>>)> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(format!("a glTF file may have at most {} MiB; export it with no materials", MAX_FILE_BYTES >> 20));
    }
    if bytes.starts_with(b"BLENDER") {
        return Err("this is Blender's own file; use File > Export > glTF 2.0 there".to_owned());
    }
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes.into(), None));
    }
    // The gltf crate subtracts the header from this length unchecked.
    let length = bytes.get(8..).and_then(<[u8]>::first_chunk).map(|length| u32::from_le_bytes(*length));
    let whole = length.filter(|length| *length >= GLB_HEADER_BYTES).and_then(|length| bytes.get(..length as usize));
    let whole = whole.ok_or("this .glb file is cut short or damaged: it is not as long as it says")?;
    let glb = gltf::Glb::from_slice(whole).map_err(|error| format!("this .glb file cannot be read: {error}"))?;
    Ok((glb.json, glb.bin))
}

fn parse_root(text: &str) -> Fallible<Root<'_>> {
    // Version 1 has another layout, which would give a puzzling error.
    let version = parse_json::<Versioned>(text).map_err(not_gltf)?.asset.version;
    if version.split('.').next() != Some("2") {
        return Err(format!("this is glTF {version}; export it as glTF 2.0"));
    }
    let root: Root = parse_json(text)?;
    let is_known = |name: &str| COMPRESSIONS.contains(&name) || HARMLESS.iter().any(|start| name.starts_with(start));
    if let Some(name) = root.extensions_required.iter().find(|name| !is_known(name)) {
        return Err(format!("it requires the extension {name}, which is not supported; export it without"));
    }
    if root.nodes.len() > MAX_NODES {
        return Err(format!("too many nodes: the limit is {MAX_NODES}"));
    }
    Ok(root)
}

fn parse_node(index: usize, json: &RawValue) -> Result<Node, BakeError> {
    parse_json(json.get()).map_err(|cause| {
        let name = serde_json::from_str(json.get()).map_or(format!("nodes[{index}]"), |Named { name }| name);
        // Its line and column would count from the start of the node.
        BakeError::at(&name, cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause))
    })
}

fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> Fallible<T> {
    let mut json = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut json).map_err(|error| error.to_string())?;
    json.end().map(|()| value).map_err(|error| error.to_string())
}
