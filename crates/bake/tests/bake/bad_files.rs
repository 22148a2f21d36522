//! Files that are not glTF, or not whole.

use serde_json::{Value, json};

use crate::model::{Model, U16};

#[test]
fn another_kind_of_file_is_named_for_what_it_is() {
    let mut needs_more = Model::of_cubes(json!([]));
    needs_more.json["extensionsRequired"] = json!(["VENDOR_terrain"]);
    let files: [(&[u8], &str); 7] = [
        (b"", "this is not a .glb or .gltf file"),
        (b"\x89PNG", "this is not a .glb or .gltf file"),
        (br#"{"steps": 1, "bodies": []}"#, "this is not a .glb or .gltf file"),
        (b"BLENDER-v304", "this is Blender's own file"),
        (br#"{"asset": {"version": "1.0"}, "nodes": {}}"#, "this is glTF 1.0"),
        (b"glTF\x02\0\0\0\x04\0\0\0", "this .glb file is cut short or damaged"),
        (&needs_more.glb(), "it requires the extension VENDOR_terrain"),
    ];
    for (file, cause) in files {
        let error = lockstep_bake::from_bytes(file).unwrap_err();
        assert!(error.node().is_none() && error.cause().starts_with(cause), "{error}");
    }
}

#[test]
fn nodes_that_are_not_a_tree_are_named() {
    let refusal = |nodes| Model::of_cubes(nodes).refusal();
    let hanging = json!([{"name": "Leaf-marker"}, {"name": "Loop", "children": [0, 1]}]);
    assert_eq!(refusal(hanging), r#"node "Loop": it is its own ancestor"#);
    let shared = json!([{"name": "A", "children": [2]}, {"children": [2]}, {"name": "C"}]);
    assert_eq!(refusal(shared), r#"node "C": it is a child of both "A" and "nodes[1]""#);
    assert_eq!(refusal(json!([{"name": "A", "children": [4]}])), r#"node "A": the file has no nodes[4]"#);
}

fn small_model() -> Model {
    let mut model = Model::of_cubes(json!([
        {"name": "A-fixed", "mesh": 0, "children": [1], "scale": [1, 2, 3], "extras": {"tag": 1}},
        {"name": "B-prop", "mesh": 0, "rotation": [0, 0.6, 0, 0.8], "children": [2]},
        {"name": "C", "mesh": 0, "translation": [1, 0, 0], "extras": {"shape": "box"}},
    ]));
    let indices = model.indices(&Vec::from_iter(0..36), U16);
    model.json["meshes"][0]["primitives"][0]["indices"] = json!(indices);
    model.json["bufferViews"][0]["byteStride"] = json!(12);
    model.json["scenes"] = json!([{"nodes": [0]}]);
    model.json["scene"] = json!(0);
    model
}

fn pointers(json: &Value, at: String, found: &mut Vec<String>) {
    match json {
        Value::Array(items) => {
            (0..).zip(items).for_each(|(index, item)| pointers(item, format!("{at}/{index}"), found))
        }
        Value::Object(fields) => fields.iter().for_each(|(key, item)| pointers(item, format!("{at}/{key}"), found)),
        _ => {}
    }
    found.extend((!at.is_empty()).then_some(at));
}

#[test]
fn any_value_in_any_field_gives_a_level_or_an_error() {
    let mut fields = Vec::new();
    pointers(&small_model().json, String::new(), &mut fields);
    let values = json!([null, -1, 0, 1, 2, 7, 0.5, 1e-40, 1e38, u32::MAX, u64::MAX, "", [], {}]);
    let (mut baked, mut refused) = (0, 0);
    for (field, value) in fields.iter().flat_map(|at| values.as_array().unwrap().iter().map(move |value| (at, value))) {
        let mut model = small_model();
        *model.json.pointer_mut(field).unwrap() = value.clone();
        *if lockstep_bake::from_bytes(&model.glb()).is_ok() { &mut baked } else { &mut refused } += 1;
    }
    assert!(baked > 100 && refused > 500, "{baked} baked, {refused} refused");
}

#[test]
fn a_file_that_is_cut_short_is_refused_and_one_with_a_changed_byte_never_panics() {
    let file = small_model().glb();
    assert!(lockstep_bake::from_bytes(&file).is_ok());
    let mut refused = 0;
    for at in 0..file.len() {
        assert!(lockstep_bake::from_bytes(&file[..at]).is_err());
        for byte in [0, b'9', 0x7f, 0xff] {
            let mut changed = file.clone();
            changed[at] = byte;
            refused += usize::from(lockstep_bake::from_bytes(&changed).is_err());
        }
    }
    assert!(refused > file.len(), "{refused}");
}
