//! Primitives, hulls and decompositions, and how copies share them.

use std::collections::BTreeSet;

use lockstep_physics_api::{Shape, Vec3};
use serde_json::json;

use crate::model::{Model, Triangle, arch, colliders, cuboid, shape, thousandths};

fn alone(name: &str, triangles: &[Triangle]) -> Model {
    Model::of(triangles, json!([{"name": name, "mesh": 0}]))
}

#[test]
fn a_primitive_fits_the_scaled_bounds_of_its_mesh() {
    let post = cuboid([-1.0, 0.0, -1.0], [1.0, 6.0, 1.0]);
    let fits = [
        ("box", Shape::Cuboid { half_extents: Vec3::new(0.5, 1.5, 0.5) }),
        ("ball", Shape::Ball { radius: 1.5 }),
        ("capsule", Shape::Capsule { half_height: 1.0, radius: 0.5 }),
        ("cylinder", Shape::Cylinder { half_height: 1.5, radius: 0.5 }),
        ("cone", Shape::Cone { half_height: 1.5, radius: 0.5 }),
    ];
    for (word, expected) in fits {
        let level =
            Model::of(&post, json!([{"name": format!("A-prop-{word}"), "mesh": 0, "scale": [0.5, 0.5, 0.5]}])).level();
        assert_eq!(shape(&level, "A"), expected);
        assert_eq!(colliders(&level, "A")[0].position, Vec3::new(0.0, 1.5, 0.0));
    }
}

#[test]
fn a_cylinder_lies_along_the_axis_that_its_mesh_is_round_about() {
    for (half, axis) in [([3.0, 1.0, 1.0], [1000, 0, 0]), ([1.0, 1.0, 0.25], [0, 0, 1000])] {
        let level = alone("A-prop-cylinder", &cuboid(half.map(|half: f32| -half), half)).level();
        assert!(matches!(shape(&level, "A"), Shape::Cylinder { radius: 1.0, .. }));
        assert_eq!(thousandths(colliders(&level, "A")[0].rotation * Vec3::Y), axis);
    }
}

#[test]
fn a_shape_that_cannot_be_made_names_its_node() {
    let squashed = Model::of_cubes(json!([{"name": "A-prop-ball", "mesh": 0, "scale": [1, 0.5, 1]}]));
    assert!(squashed.refusal().starts_with(r#"node "A-prop-ball": its uneven scale squashes it"#));
    let empty = Model::of_cubes(json!([{"name": "A-prop"}]));
    assert!(empty.refusal().starts_with(r#"node "A-prop": it has no mesh"#));
    let plane = &cuboid([-1.0; 3], [1.0; 3])[..2];
    for name in ["A-sensor", "A-prop-box", "A-prop-parts"] {
        let refusal = alone(name, plane).refusal();
        assert!(refusal.starts_with(&format!("node {name:?}: its mesh is flat")), "{refusal}");
    }
}

#[test]
fn a_hull_keeps_only_its_corners() {
    let inner = (1..500).flat_map(|size| cuboid([size as f32 / -1e3; 3], [size as f32 / 700.0; 3]));
    let triangles: Vec<Triangle> = inner.chain(cuboid([-1.0; 3], [1.0; 3])).collect();
    assert!(
        matches!(shape(&alone("A-prop", &triangles).level(), "A"), Shape::ConvexHull { points } if points.len() == 8)
    );
}

#[test]
fn a_decomposition_has_no_more_parts_than_it_is_allowed() {
    let stairs: Vec<Triangle> = (0..12).flat_map(|at| cuboid([at as f32; 3], [at as f32 + 1.0; 3])).collect();
    let level = Model::of(&stairs, json!([{"name": "A-prop-parts", "mesh": 0, "extras": {"max_parts": 7}}])).level();
    assert_eq!(colliders(&level, "A").len(), 4);
}

#[test]
fn a_convex_mesh_is_one_part_and_an_open_box_is_not() {
    let cube = cuboid([-1.0; 3], [1.0; 3]);
    assert_eq!(colliders(&alone("A-prop-parts", &cube).level(), "A").len(), 1);
    assert!(colliders(&alone("A-prop-parts", &cube[2..]).level(), "A").len() >= 5);
}

#[test]
fn a_thousand_copies_at_many_scales_store_their_decomposition_once() {
    let copy = |at: usize| {
        let rotation = lockstep_physics_api::Quat::from_axis_angle([1.0, 2.0, 3.0], at as f64);
        let scale = [1.0 + (at % 10) as f64; 3];
        json!({"name": format!("A-prop-parts.{at:03}"), "mesh": at % 2, "rotation": rotation, "scale": scale})
    };
    let bake = |copies: usize| {
        let mut model = Model::of(&arch(), (0..copies).map(copy).collect());
        model.mesh(&arch());
        model.level()
    };
    let (one, many) = (bake(1), bake(1_000));

    let bytes_per_copy = (many.as_bytes().len() - one.as_bytes().len()) / 999;
    assert!(bytes_per_copy < 80, "{bytes_per_copy}");
    let shapes = many.bodies().flat_map(|body| body.colliders).map(|collider| format!("{:?}", collider.shape));
    assert_eq!(BTreeSet::from_iter(shapes).len(), 10 * colliders(&one, "A").len());
}
