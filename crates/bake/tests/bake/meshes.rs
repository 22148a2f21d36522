//! The ways in which a file can hold one mesh.

use serde_json::{Value, json};

use crate::model::{F32, I16, Model, U8, U16, U32, floats, trimesh};

/// A square that faces up.
const SQUARE: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 1.0], [1.0, 0.0, 0.0]];
const HALVES: [u32; 6] = [0, 1, 2, 0, 2, 3];

fn with_mesh(mut model: Model, mesh: Value) -> Model {
    model.push("meshes", mesh);
    model.push("nodes", json!({"name": "A-fixed", "mesh": 0}));
    model
}

fn indexed(points: &[[f32; 3]], indices: &[u32], component: u32, mode: u32) -> Model {
    let mut model = Model::new();
    let (positions, indices) = (model.positions(points), model.indices(indices, component));
    with_mesh(model, json!({"primitives": [{"attributes": {"POSITION": positions}, "indices": indices, "mode": mode}]}))
}

fn square() -> Model {
    indexed(&SQUARE, &HALVES, U16, 4)
}

#[track_caller]
fn assert_is_the_square(model: &Model) {
    let mesh = trimesh(&model.level(), "A");
    let mut corners = Vec::from_iter(mesh.vertices.iter().map(|vertex| vertex.to_array().map(|part| part as f32)));
    corners.sort_by(|a, b| a.partial_cmp(b).unwrap());
    assert_eq!(corners, [SQUARE[0], SQUARE[1], SQUARE[3], SQUARE[2]]);
    let normal = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|corner| mesh.vertices[corner as usize]);
        (b - a).cross(c - a).to_array()
    };
    assert_eq!(Vec::from_iter(mesh.triangles.iter().map(normal)), [[0.0, 1.0, 0.0]; 2]);
}

#[test]
fn indices_of_any_size_strips_and_fans_give_one_mesh() {
    for component in [U8, U16, U32] {
        assert_is_the_square(&indexed(&SQUARE, &HALVES, component, 4));
    }
    assert_is_the_square(&indexed(&SQUARE, &[0, 1, 3, 2, 2], U8, 5));
    assert_is_the_square(&indexed(&SQUARE, &[0, 1, 2, 3], U8, 6));
}

#[test]
fn primitives_are_joined_at_their_repeated_vertices_and_loose_edges_are_skipped() {
    let mut model = Model::new();
    let first = model.positions(&SQUARE[..3]);
    let second = model.positions(&[[-0.0, 0.0, 0.0], SQUARE[2], SQUARE[3]]);
    let edge = model.positions(&[[5.0; 3], [6.0; 3]]);
    let primitives = [(first, 4), (second, 4), (edge, 1)];
    let primitives = primitives.map(|(at, mode)| json!({"attributes": {"POSITION": at}, "mode": mode}));
    assert_is_the_square(&with_mesh(model, json!({"primitives": primitives})));
}

#[test]
fn interleaved_and_quantised_positions_are_read() {
    let mut model = square();
    let bytes = SQUARE.map(|point| [7, 7].into_iter().chain(point.map(|part| part as i16 * i16::MAX)).chain([7]));
    let bytes: Vec<u8> = bytes.into_iter().flatten().flat_map(i16::to_le_bytes).collect();
    let view = model.view(&bytes);
    model.json["bufferViews"][view]["byteStride"] = json!(12);
    model.json["accessors"][0] = json!({"bufferView": view, "byteOffset": 4, "count": 4, "type": "VEC3", "componentType": I16, "normalized": true});
    model.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    assert_is_the_square(&model);
}

#[test]
fn a_sparse_shape_key_is_applied_at_its_weight() {
    let mut model = indexed(&[SQUARE[0], SQUARE[1], [1.0, 2.0, 1.0], SQUARE[3]], &HALVES, U8, 4);
    let (places, values) = (model.view(&[2]), model.view(&floats(&[0.0, -4.0, 0.0])));
    let sparse =
        json!({"count": 1, "indices": {"bufferView": places, "componentType": U8}, "values": {"bufferView": values}});
    let key = model.push("accessors", json!({"count": 4, "type": "VEC3", "componentType": F32, "sparse": sparse}));
    model.json["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": key}]);
    model.json["meshes"][0]["weights"] = json!([0.5]);
    assert_is_the_square(&model);
}

#[test]
fn a_mesh_that_cannot_be_used_names_its_node() {
    let edited = |pointer: &str, value: Value| {
        let mut model = square();
        let (object, field) = pointer.rsplit_once('/').unwrap();
        model.json.pointer_mut(object).unwrap()[field] = value;
        model
    };
    let mistakes = [
        (indexed(&SQUARE, &[0, 1, 9], U8, 4), "its mesh names vertex 9, and has only 4"),
        (indexed(&SQUARE, &[0, 1, 2, 3], U8, 4), "its mesh has 4 corners"),
        (indexed(&SQUARE, &[0, 1, 1], U8, 4), "its mesh has no faces"),
        (indexed(&[[f32::NAN, 0.0, 0.0]; 3], &[0, 1, 2], U8, 4), "its mesh has a vertex at [NaN, 0.0, 0.0]"),
        (edited("/nodes/0/mesh", json!(3)), "the file has no meshes[3]"),
        (edited("/nodes/0/skin", json!(0)), "its mesh is skinned"),
        (edited("/nodes/0/extensions", json!({"EXT_mesh_gpu_instancing": {}})), "it uses EXT_mesh_gpu_instancing"),
        (edited("/meshes/0/primitives/0/attributes", json!({"POSITION": 8})), "the file has no accessors[8]"),
        (edited("/accessors/0/type", json!("VEC2")), "accessors[0] does not hold Vec3 items"),
        (edited("/accessors/0/count", json!(5)), "its data runs past the end of bufferViews[0]"),
        (edited("/accessors/0/count", json!(u64::MAX)), "accessors[0] has 18446744073709551615 items"),
        (edited("/bufferViews/0/byteOffset", json!(40)), "bufferViews[0] runs past the end of its buffer"),
        (edited("/bufferViews/0/byteStride", json!(0)), "bufferViews[0] has a stride of 0"),
        (edited("/extensionsRequired", json!(["KHR_draco_mesh_compression"])), "its mesh is compressed with KHR_draco"),
        (edited("/extensionsRequired", json!(["EXT_meshopt_compression"])), "its mesh is compressed with EXT_meshopt"),
    ];
    for (model, cause) in mistakes {
        let refusal = model.refusal();
        assert!(refusal.starts_with(&format!(r#"node "A-fixed": {cause}"#)), "{refusal}");
    }
}
