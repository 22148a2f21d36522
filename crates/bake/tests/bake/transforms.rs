//! Nesting, scale, mirroring and shear.

use std::collections::BTreeSet;

use lockstep_physics_api::{Quat, Shape, Vec3};
use serde_json::{Value, json};

use crate::model::{Model, corners, cuboid, shape, thousandths, trimesh};

#[derive(Clone, Copy)]
struct Placement {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
}

impl Placement {
    fn new(translation: [f64; 3], axis: [f64; 3], radians: f64, scale: [f64; 3]) -> Self {
        Self { translation: translation.into(), rotation: Quat::from_axis_angle(axis, radians), scale: scale.into() }
    }

    fn apply(&self, point: Vec3) -> Vec3 {
        self.translation
            + self.rotation * Vec3::new(point.x * self.scale.x, point.y * self.scale.y, point.z * self.scale.z)
    }

    fn node(&self, mut node: Value) -> Value {
        node["translation"] = json!(self.translation);
        node["rotation"] = json!(self.rotation);
        node["scale"] = json!(self.scale);
        node
    }
}

#[track_caller]
fn assert_near(found: &BTreeSet<[i64; 3]>, expected: &BTreeSet<[i64; 3]>) {
    let is_near = |a: &[i64; 3], b: &[i64; 3]| (0..3).all(|axis| a[axis].abs_diff(b[axis]) <= 1);
    let has_all = expected.iter().all(|corner| found.iter().any(|other| is_near(corner, other)));
    assert!(found.len() == expected.len() && has_all, "{found:?} is not {expected:?}");
}

#[test]
fn colliders_are_where_the_mesh_is_drawn_under_any_nesting() {
    let triangles = cuboid([0.5, -1.0, 2.0], [1.0, 2.0, 3.5]);
    let placements = [
        Placement::new([1.0, 2.0, 3.0], [1.0, 2.0, 3.0], 0.7, [2.0; 3]),
        Placement::new([-4.0, 0.0, 1.0], [0.0, 1.0, 0.0], 3.1, [1.0, 3.0, 0.5]),
        Placement::new([0.0, 5.0, 0.0], [1.0, 0.0, 0.1], 3.0, [1.0, -2.0, 1.0]),
        Placement::new([0.0; 3], [0.1, 0.0, 1.0], 2.9, [-1.0; 3]),
    ];
    for (outer, inner) in placements.iter().flat_map(|outer| placements.iter().map(move |inner| (outer, inner))) {
        let drawn = triangles.as_flattened().iter().map(|point| outer.apply(inner.apply(point.map(f64::from).into())));
        let expected = drawn.map(thousandths).collect();
        for name in ["A-fixed", "A-prop", "A-sensor-box"] {
            for [parent, child] in [["Group", name], [name, "Part"]] {
                let (parent, child) = (json!({"name": parent, "children": [1]}), json!({"name": child, "mesh": 0}));
                let level = Model::of(&triangles, json!([outer.node(parent), inner.node(child)])).level();
                assert_near(&corners(&level, "A"), &expected);
            }
        }
    }
}

#[test]
fn a_matrix_is_the_same_as_its_parts() {
    let matrix = [0, 0, -2, 0, 0, 3, 0, 0, 4, 0, 0, 0, 5, 6, 7, 1];
    let parts = Placement::new([5.0, 6.0, 7.0], [0.0, 1.0, 0.0], std::f64::consts::FRAC_PI_2, [2.0, 3.0, 4.0]);
    let nodes =
        json!([{"name": "A-prop", "mesh": 0, "matrix": matrix}, parts.node(json!({"name": "B-prop", "mesh": 0}))]);
    let level = Model::of_cubes(nodes).level();

    assert_eq!(corners(&level, "A"), corners(&level, "B"));
    assert_eq!(level.node("A").unwrap().scale(), Vec3::new(2.0, 3.0, 4.0));
}

#[test]
fn a_mirrored_mesh_still_faces_outward() {
    let level = Model::of_cubes(json!([{"name": "A-fixed", "mesh": 0, "scale": [1, 1, -2]}])).level();
    let mesh = trimesh(&level, "A");
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|corner| mesh.vertices[corner as usize]);
        assert!((b - a).cross(c - a).dot(a) > 0.0);
    }
}

#[test]
fn a_marker_keeps_its_up_and_its_forward_when_it_is_mirrored() {
    let parent = Placement::new([10.0, 0.0, 0.0], [0.0, 1.0, 0.0], 0.0, [2.0, 2.0, -2.0]);
    let nodes = json!([parent.node(json!({"children": [1]})), {"name": "Start-marker", "translation": [1, 1, 1]}]);
    let level = Model::of_cubes(nodes).level();
    let start = level.node("Start").unwrap();

    assert_eq!((start.pose().position, start.scale()), (Vec3::new(12.0, 2.0, -2.0), Vec3::new(-2.0, 2.0, 2.0)));
    assert_eq!([Vec3::Y, Vec3::Z].map(|axis| thousandths(start.pose().rotation * axis)), [[0, 1000, 0], [0, 0, -1000]]);
}

#[test]
fn a_sheared_box_becomes_a_hull_and_a_sheared_ball_is_refused() {
    let sheared = |name: &str| {
        let child = Placement::new([0.0; 3], [0.0, 0.0, 1.0], 0.5, [1.0; 3]).node(json!({"name": name, "mesh": 0}));
        Model::of_cubes(json!([{"scale": [2, 1, 1], "children": [1]}, child]))
    };
    assert!(matches!(shape(&sheared("A-prop-box").level(), "A"), Shape::ConvexHull { .. }));
    assert!(sheared("A-prop-ball").refusal().starts_with(r#"node "A-prop-ball": a parent's uneven scale shears it"#));
}

#[test]
fn nodes_may_be_nested_deeper_than_a_stack_would_hold() {
    let groups = (1..=50_000).map(|child| json!({"children": [child], "translation": [1, 0, 0]}));
    let level = Model::of_cubes(groups.chain([json!({"name": "End-marker"})]).collect()).level();
    assert_eq!(level.node("End").unwrap().pose().position.x, 50_000.0);
}

#[test]
fn a_transform_that_cannot_be_used_names_its_node() {
    let mistakes = [
        ("scale", json!([1, 0, 1]), "its scale, or that of a parent, is zero"),
        ("scale", json!([0, 1, 1]), "its scale, or that of a parent, is zero"),
        ("rotation", json!([0, 0, 0, 0]), "its rotation is zero"),
        ("translation", json!([1e39, 0, 0]), ""),
        ("translation", json!([2e9, 0, 0]), "position: must be from -1e9 to 1e9"),
        ("translation", json!([null, 0, 0]), "translation[0]: invalid type: null"),
        ("scale", json!([1e6, 1e6, 1e6]), "a prop may reach 1e5"),
    ];
    for (field, value, cause) in mistakes {
        let refusal = Model::of_cubes(json!([{"name": "A-prop", "mesh": 0, field: value}])).refusal();
        assert!(refusal.starts_with(&format!(r#"node "A-prop": {cause}"#)), "{refusal}");
    }
}
