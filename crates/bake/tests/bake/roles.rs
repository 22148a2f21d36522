//! What names and extras ask for.

use lockstep_physics_api::level::{FIRST_BODY, Level, Node, Role};
use lockstep_physics_api::{BodyId, BodyKind, Groups, Shape, Vec3};
use serde_json::{Value, json};

use crate::model::{Model, colliders, shape};

fn named(names: &[&str]) -> Model {
    Model::of_cubes(names.iter().map(|name| json!({"name": name, "mesh": 0})).collect())
}

fn with_extras(name: &str, extras: Value) -> Model {
    Model::of_cubes(json!([{"name": name, "mesh": 0, "extras": extras}]))
}

fn names(level: &Level) -> Vec<&str> {
    level.nodes().iter().map(Node::name).collect()
}

#[test]
fn each_role_gives_its_kind_of_body() {
    let level = named(&["A-fixed", "B-prop", "C-sensor", "D-marker"]).level();

    let roles = Vec::from_iter(level.nodes().iter().map(Node::role));
    assert_eq!(roles, [Role::Fixed, Role::Prop, Role::Sensor, Role::Marker]);
    let bodies = Vec::from_iter(level.bodies().map(|body| (body.kind, body.asleep, body.colliders[0].sensor)));
    let expected = [(BodyKind::Fixed, false, false), (BodyKind::Dynamic, true, false), (BodyKind::Fixed, false, true)];
    assert_eq!(bodies, expected);
    assert!(matches!(shape(&level, "A"), Shape::Trimesh(mesh) if mesh.smooth));
    assert!(matches!(shape(&level, "B"), Shape::ConvexHull { points } if points.len() == 8));
    assert_eq!(level.node("D").unwrap().body(), None);
}

#[test]
fn copies_are_found_by_their_label_and_numbered_in_the_order_of_their_names() {
    let written = ["Gate-sensor.010", "Lap10-sensor", "Gate.002-sensor", "Lap2-sensor", "Gate - SENSOR", "Tree.001"];
    let level = named(&written).level();

    assert_eq!(names(&level), ["Gate - SENSOR", "Gate.002-sensor", "Gate-sensor.010", "Lap2-sensor", "Lap10-sensor"]);
    let gates = level.nodes_named("Gate").map(|gate| (gate.body().unwrap().to_bits() as u32, gate.source_index()));
    assert_eq!(Vec::from_iter(gates), [(FIRST_BODY, 4), (FIRST_BODY + 1, 2), (FIRST_BODY + 2, 0)]);
    assert_eq!(level.node_of(BodyId::new(FIRST_BODY + 4)).unwrap().label(), "Lap10");
    assert_eq!(level.node("Gate-sensor.010").unwrap().source_index(), 0);
    assert_eq!(level.node("Tree").unwrap_err().to_string(), r#"the level has no node named "Tree""#);
}

#[test]
fn scenery_is_reported_and_what_is_ignored_or_in_another_scene_is_not() {
    let mut model = Model::of_cubes(json!([
        {"name": "Crate_prop", "mesh": 0},
        {"name": "Sun", "extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"name": "View-marker", "camera": 0},
        {"name": "Old-ignore", "mesh": 0, "children": [4]},
        {"name": "Inside-prop", "mesh": 0},
        {"name": "Elsewhere-prop", "mesh": 0},
    ]));
    model.json["scenes"] = json!([{"name": "Empty"}, {"nodes": [0, 1, 2, 3], "extras": {"laps": 3}}, {"nodes": [5]}]);
    model.json["scene"] = json!(1);
    model.json["extensionsRequired"] = json!(["KHR_lights_punctual", "EXT_texture_webp"]);
    let baked = lockstep_bake::from_bytes(&model.glb()).unwrap();

    assert_eq!(names(baked.level()), ["View-marker"]);
    assert_eq!(baked.left_out(), ["Crate_prop"]);
    assert_eq!(baked.level().extras().number("laps"), Some(3.0));
}

#[test]
fn a_body_takes_the_meshes_below_it_unless_it_has_colliders() {
    let level = Model::of_cubes(json!([
        {"name": "Table-prop-box", "children": [1, 2, 3], "extras": {"friction": 0.2}},
        {"name": "Top", "mesh": 0, "translation": [0, 3, 0]},
        {"name": "Leg", "mesh": 0, "extras": {"friction": 0.9, "shape": "cylinder"}},
        {"name": "Cup-prop", "mesh": 0},
        {"name": "Car-prop", "mesh": 0, "children": [5, 6]},
        {"name": "Mirror", "mesh": 0},
        {"name": "Body-collider", "scale": [1, 0.5, 2]},
    ]))
    .level();

    let table = colliders(&level, "Table").into_iter().map(|part| (part.shape, part.position.y, part.friction));
    let (top, leg) =
        (Shape::Cuboid { half_extents: [1.0; 3].into() }, Shape::Cylinder { half_height: 1.0, radius: 1.0 });
    assert_eq!(Vec::from_iter(table), [(top, 3.0, 0.2), (leg, 0.0, 0.9)]);
    assert_eq!(colliders(&level, "Cup")[0].friction, 0.5);
    assert_eq!(shape(&level, "Car"), Shape::Cuboid { half_extents: Vec3::new(1.0, 0.5, 2.0) });
}

#[test]
fn extras_set_a_body_up_and_win_over_its_name_and_its_mesh() {
    let mut model = with_extras(
        "Crate-fixed-mesh",
        json!({
            "physics": "Prop", "shape": "ball", "body_id": 7, "tag": 9.0, "mass": 20, "asleep": 0, "ccd": true,
            "linear_damping": 0.25, "angular_damping": 0.5, "gravity_scale": -1, "density": 3, "friction": 0.75,
            "report_collisions": 1, "report_forces_above": 40, "memberships": 2, "filter": 5,
        }),
    );
    model.json["meshes"][0]["extras"] = json!({"friction": 0.1, "restitution": 0.5});
    let body = model.level().bodies().next().unwrap();

    assert_eq!((body.id, body.kind, body.tag, body.mass), (BodyId::new(7), BodyKind::Dynamic, 9, Some(20.0)));
    assert_eq!((body.asleep, body.ccd), (false, true));
    assert_eq!((body.linear_damping, body.angular_damping, body.gravity_scale), (0.25, 0.5, -1.0));
    let expected = lockstep_physics_api::ColliderDesc::ball(1.0).density(3.0).friction(0.75).restitution(0.5).tag(9);
    assert_eq!(body.colliders, [expected.report_collisions(true).report_forces_above(40.0).groups(Groups::new(2, 5))]);
}

#[test]
fn a_prop_that_cannot_sleep_starts_awake() {
    let body = with_extras("Top-prop", json!({"can_sleep": false})).level().bodies().next().unwrap();
    assert_eq!((body.can_sleep, body.asleep), (false, false));
}

#[test]
fn every_kind_of_extra_is_kept() {
    let written = json!({
        "lap": 2, "boost": 1.5, "open": true, "old": 1, "text": "é", "tint": [1, 0.5], "none": null,
        "door": {"speed": 2, "keys": ["red", "blue"]},
    });
    let level = with_extras("Start-marker", written).level();
    let extras = level.node("Start").unwrap().extras();

    assert_eq!(
        ["lap", "boost", "door.speed", "text"].map(|key| extras.number(key)),
        [Some(2.0), Some(1.5), Some(2.0), None]
    );
    assert_eq!(["open", "old", "lap"].map(|key| extras.flag(key)), [Some(true), Some(true), None]);
    assert_eq!(["text", "door.keys.1", "none"].map(|key| extras.text(key)), [Some("é"), Some("blue"), None]);
    assert_eq!(extras.numbers("tint"), Some([1.0, 0.5].as_slice()));
    assert_eq!(extras.keys().count(), 9);
}

#[test]
fn a_mistake_in_a_name_or_an_extra_names_the_node_and_the_cause() {
    let mistakes = [
        ("A-prop-cube", json!({}), r#""cube" is not a shape; use one of mesh, hull, parts, box"#),
        ("A-marker-1", json!({}), r#"a marker has no shape, so "1" goes before the role"#),
        ("A-prop-mesh", json!({}), "a -mesh has no inside"),
        ("A-collider", json!({}), "a collider must be below"),
        ("A", json!({"physics": "static"}), r#"extra "physics": "static" is not a role"#),
        ("A-prop", json!({"mass": "2,5"}), r#"extra "mass" must be a number from 0 to 1e15, not the string "2,5""#),
        ("A-prop", json!({"mass": 0}), "mass: must be from"),
        ("A-prop", json!({"friction": -1}), r#"extra "friction" must be a number from 0"#),
        ("A-prop", json!({"asleep": 2}), r#"extra "asleep" must be true or false"#),
        ("A-prop", json!({"tag": 1.5}), r#"extra "tag" must be a whole number"#),
        ("A-prop", json!({"body_id": FIRST_BODY}), r#"extra "body_id" must be a whole number from 0 to 999999999"#),
        ("A-prop", json!({"density": 0}), "a prop needs a density"),
    ];
    for (name, extras, cause) in mistakes {
        let error = lockstep_bake::from_bytes(&with_extras(name, extras).glb()).unwrap_err();
        assert_eq!(error.node(), Some(name), "{error}");
        assert!(error.cause().starts_with(cause), "{error}");
    }
}

#[test]
fn a_copied_body_id_names_both_nodes() {
    let node = |name| json!({"name": name, "mesh": 0, "extras": {"body_id": 4}});
    let refusal = Model::of_cubes(json!([node("A-prop"), node("A-prop.001")])).refusal();
    assert_eq!(refusal, r#"node "A-prop.001": body 4 is already that of node "A-prop""#);
}

#[test]
fn a_file_with_no_roles_says_how_to_give_one() {
    assert!(named(&["Cube", "Sensor"]).refusal().starts_with("no node has a role; end some names in -fixed"));
}
