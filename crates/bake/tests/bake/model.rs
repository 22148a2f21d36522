//! Writes glTF files, and looks into the levels that they give.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use lockstep_physics_api::level::Level;
use lockstep_physics_api::{Assets, ColliderDesc, Shape, Trimesh, Vec3};
use serde_json::{Value, json};

pub const U8: u32 = 5121;
pub const I16: u32 = 5122;
pub const U16: u32 = 5123;
pub const U32: u32 = 5125;
pub const F32: u32 = 5126;

pub type Triangle = [[f32; 3]; 3];

/// A glTF file. It has no scene unless a test adds one, so every node is baked.
#[derive(Clone)]
pub struct Model {
    pub json: Value,
    pub buffer: Vec<u8>,
}

impl Model {
    pub fn new() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "nodes": [], "meshes": [], "accessors": [], "bufferViews": []});
        Self { json, buffer: Vec::new() }
    }

    /// These nodes, and as mesh 0 a cube from -1 to 1.
    pub fn of_cubes(nodes: Value) -> Self {
        Self::of(&cuboid([-1.0; 3], [1.0; 3]), nodes)
    }

    /// These nodes, and as mesh 0 these triangles, each with vertices of its own.
    pub fn of(triangles: &[Triangle], nodes: Value) -> Self {
        let mut model = Self::new();
        model.mesh(triangles);
        model.json["nodes"] = nodes;
        model
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn accessor(&mut self, bytes: &[u8], count: usize, kind: &str, component: u32) -> usize {
        let view = self.view(bytes);
        self.push("accessors", json!({"bufferView": view, "count": count, "type": kind, "componentType": component}))
    }

    pub fn positions(&mut self, points: &[[f32; 3]]) -> usize {
        self.accessor(&floats(points.as_flattened()), points.len(), "VEC3", F32)
    }

    pub fn indices(&mut self, indices: &[u32], component: u32) -> usize {
        let size = match component {
            U8 => 1,
            U16 => 2,
            _ => 4,
        };
        let bytes: Vec<u8> = indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(size)).collect();
        self.accessor(&bytes, indices.len(), "SCALAR", component)
    }

    pub fn mesh(&mut self, triangles: &[Triangle]) -> usize {
        let positions = self.positions(triangles.as_flattened());
        self.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}))
    }

    /// A `.gltf` whose buffer is at `uri`.
    pub fn gltf(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.buffer.len(), "uri": uri}]);
        json.to_string()
    }

    pub fn embedded(&self) -> String {
        self.gltf(&format!("data:application/octet-stream;base64,{}", STANDARD.encode(&self.buffer)))
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.buffer.len()}]);
        let mut json = json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + json.len() + self.buffer.len()), word(json.len()), *b"JSON"];
        [header.as_flattened(), &json, &word(self.buffer.len()), b"BIN\0", &self.buffer].concat()
    }

    #[track_caller]
    pub fn level(&self) -> Level {
        lockstep_bake::from_bytes(&self.glb()).unwrap().level().clone()
    }

    #[track_caller]
    pub fn refusal(&self) -> String {
        lockstep_bake::from_bytes(&self.glb()).unwrap_err().to_string()
    }
}

pub fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

/// Its faces are anticlockwise, seen from outside.
pub fn cuboid(least: [f32; 3], most: [f32; 3]) -> Vec<Triangle> {
    let corner = |index: usize| std::array::from_fn(|axis| [least, most][index >> axis & 1][axis]);
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).map(|triangle| triangle.map(corner)).collect()
}

/// Two posts and a beam, with a gap from x = -1 to 1 that is 2 high.
pub fn arch() -> Vec<Triangle> {
    let beam = cuboid([-2.0, 2.0, -0.5], [2.0, 3.0, 0.5]);
    [cuboid([-2.0, 0.0, -0.5], [-1.0, 2.0, 0.5]), cuboid([1.0, 0.0, -0.5], [2.0, 2.0, 0.5]), beam].concat()
}

pub fn assets_of(level: &Level) -> Assets {
    let mut assets = Assets::new();
    assets.add_level(level.clone());
    assets
}

/// A node's colliders, with each asset's shape in place of its id.
#[track_caller]
pub fn colliders(level: &Level, name: &str) -> Vec<ColliderDesc> {
    let mut colliders = level.node(name).unwrap().body_desc().unwrap().colliders;
    for collider in &mut colliders {
        if let Shape::Asset(id) = collider.shape {
            collider.shape = assets_of(level).get(id).unwrap().clone();
        }
    }
    colliders
}

#[track_caller]
pub fn shape(level: &Level, name: &str) -> Shape {
    let [collider] = colliders(level, name).try_into().unwrap();
    collider.shape
}

#[track_caller]
pub fn trimesh(level: &Level, name: &str) -> Trimesh {
    match shape(level, name) {
        Shape::Trimesh(mesh) => mesh,
        other => panic!("{name} is {other:?}"),
    }
}

/// The corners of a node's meshes, hulls and boxes, in thousandths of the world's units.
#[track_caller]
pub fn corners(level: &Level, name: &str) -> BTreeSet<[i64; 3]> {
    let body = level.node(name).unwrap().pose();
    let in_world = colliders(level, name).into_iter().flat_map(|collider| {
        let points = match collider.shape {
            Shape::ConvexHull { points } | Shape::Trimesh(Trimesh { vertices: points, .. }) => points,
            Shape::Cuboid { half_extents } => {
                let half = half_extents.to_array().map(|half| half as f32);
                let points = cuboid(half.map(|half| -half), half).into_flattened();
                points.into_iter().map(|point| point.map(f64::from).into()).collect()
            }
            other => panic!("{name} is {other:?}"),
        };
        points.into_iter().map(move |point| collider.position + collider.rotation * point)
    });
    in_world.map(|point| thousandths(body.position + body.rotation * point)).collect()
}

pub fn thousandths(point: Vec3) -> [i64; 3] {
    point.to_array().map(|part| (part * 1e3).round() as i64)
}
