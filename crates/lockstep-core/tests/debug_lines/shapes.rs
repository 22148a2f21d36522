use lockstep_core::{DebugLine, DebugLines};
use lockstep_physics_api::*;

use crate::world::*;

fn world_of(shape: impl Into<Shape>) -> Staged {
    Staged::of([BodyDesc::fixed(0).collider(ColliderDesc::new(shape))])
}

fn outline(shape: impl Into<Shape>) -> Vec<DebugLine> {
    world_of(shape).lines()
}

fn ends(lines: &[DebugLine]) -> impl Iterator<Item = Vec3> {
    lines.iter().flat_map(|line| line.ends)
}

fn from_y_axis(point: Vec3) -> f64 {
    point.x.hypot(point.z)
}

/// Checks that no line stops in mid-air, as one of an unclosed circle would.
#[track_caller]
fn assert_joined_up(lines: &[DebugLine]) {
    for end in ends(lines) {
        assert!(ends(lines).filter(|other| is_near(*other, end)).count() >= 2, "{end:?} is a loose end");
    }
}

#[test]
fn a_ball_is_three_circles_on_its_surface() {
    let lines = outline(Shape::Ball { radius: 2.0 });
    assert_eq!(lines.len(), 3 * 24);
    assert!(ends(&lines).all(|end| (end.length() - 2.0).abs() < 1e-9));
    for pole in [Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z] {
        assert_eq!(ends(&lines).filter(|end| is_near(*end, pole * 2.0)).count(), 4);
    }
}

#[test]
fn a_cuboid_is_its_twelve_edges() {
    let lines = outline(Shape::Cuboid { half_extents: Vec3::new(1.0, 2.0, 3.0) });
    assert_eq!(lines.len(), 12);
    for (one, other) in [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)] {
        assert_eq!(count_between(&lines, [-1.0, 2.0 * one, 3.0 * other], [1.0, 2.0 * one, 3.0 * other]), 1);
        assert_eq!(count_between(&lines, [one, -2.0, 3.0 * other], [one, 2.0, 3.0 * other]), 1);
        assert_eq!(count_between(&lines, [one, 2.0 * other, -3.0], [one, 2.0 * other, 3.0]), 1);
    }
}

#[test]
fn a_capsule_reaches_its_tips_and_with_no_middle_is_a_ball() {
    let lines = outline(Shape::Capsule { half_height: 2.0, radius: 0.5 });
    let from_core = |end: Vec3| (end - Vec3::Y * end.y.clamp(-2.0, 2.0)).length();
    assert!(ends(&lines).all(|end| (from_core(end) - 0.5).abs() < 1e-9));
    for tip in [2.5, -2.5] {
        assert_eq!(ends(&lines).filter(|end| is_near(*end, Vec3::Y * tip)).count(), 4);
    }
    assert_eq!(count_between(&lines, [0.5, -2.0, 0.0], [0.5, 2.0, 0.0]), 1);
    assert_joined_up(&lines);

    assert_eq!(outline(Shape::Capsule { half_height: 0.0, radius: 0.5 }), outline(Shape::Ball { radius: 0.5 }));
}

#[test]
fn a_cylinder_is_two_rims_and_four_sides() {
    let lines = outline(Shape::Cylinder { half_height: 2.0, radius: 0.5 });
    assert_eq!(lines.len(), 2 * 24 + 4);
    assert!(ends(&lines).all(|end| end.y.abs() == 2.0 && (from_y_axis(end) - 0.5).abs() < 1e-9));
    assert_eq!(count_between(&lines, [0.0, -2.0, -0.5], [0.0, 2.0, -0.5]), 1);
    assert_joined_up(&lines);
}

#[test]
fn a_cone_has_its_tip_up() {
    let lines = outline(Shape::Cone { half_height: 2.0, radius: 0.5 });
    let (tips, rim): (Vec<Vec3>, Vec<Vec3>) = ends(&lines).partition(|end| is_near(*end, [0.0, 2.0, 0.0]));
    assert_eq!((tips.len(), rim.len()), (4, 2 * 24 + 4));
    assert!(rim.iter().all(|end| end.y == -2.0 && (from_y_axis(*end) - 0.5).abs() < 1e-9));
    assert_joined_up(&lines);
}

#[test]
fn a_hull_has_no_line_across_a_flat_face_or_to_a_point_inside() {
    // A turned cube as a modelling tool writes it: rounded, and with each corner repeated.
    let turn = Quat::from_axis_angle([1.0, 2.0, 3.0], 0.7);
    let rounded = |point: Vec3| Vec3::from(point.to_array().map(|part| (part * 1e5).round() / 1e5));
    let corners = ends(&outline(Shape::Cuboid { half_extents: Vec3::new(1.0, 1.0, 1.0) })).collect::<Vec<_>>();
    let others = [Vec3::ZERO, Vec3::X, Vec3::new(0.3, -0.2, 0.9)];
    let points = others.into_iter().chain(corners).map(|point| rounded(turn * point)).collect();

    let lines = outline(Shape::ConvexHull { points });
    assert_eq!(lines.len(), 12);
    assert!(lines.iter().all(|line| ((line.ends[0] - line.ends[1]).length() - 2.0).abs() < 1e-4));
}

#[test]
fn a_hull_keeps_the_shallow_edges_of_a_round_shape() {
    let rim = (0..200)
        .map(|index| Quat::from_axis_angle(Vec3::Y, f64::from(index) * std::f64::consts::TAU / 200.0) * Vec3::X);
    let points = rim.flat_map(|point| [point, point + Vec3::Y]).collect();
    assert_eq!(outline(Shape::ConvexHull { points }).len(), 3 * 200);
}

#[test]
fn a_mesh_has_each_edge_once_whether_or_not_its_triangles_share_vertices() {
    let [a, b, c, d] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 0.0, 1.0], [0.0, 0.0, 1.0]];
    let shared = Trimesh::new([a, b, c, d], [[0, 1, 2], [2, 3, 0], [1, 1, 2]]);
    let repeated = Trimesh::new([a, b, c, c, d, [-0.0, 0.0, 0.0], [9.0; 3]], [[0, 1, 2], [3, 4, 5]]);
    for lines in [outline(shared), outline(repeated)] {
        assert_eq!(lines.len(), 5);
        for (from, to) in [(a, b), (b, c), (c, d), (d, a), (a, c)] {
            assert_eq!(count_between(&lines, from, to), 1);
        }
    }
}

#[test]
fn a_heightfield_has_its_rows_along_z_and_its_columns_along_x() {
    let lines = outline(Heightfield::new(vec![vec![1.0, 2.0, 3.0], vec![4.0, 5.0, 6.0]], [8.0, 0.5, 2.0]));
    assert_eq!(lines.len(), 4 + 3 + 2);
    assert_eq!(count_between(&lines, [-4.0, 0.5, -1.0], [0.0, 1.0, -1.0]), 1);
    assert_eq!(count_between(&lines, [4.0, 1.5, -1.0], [4.0, 3.0, 1.0]), 1);
    assert_eq!(count_between(&lines, [0.0, 1.0, -1.0], [-4.0, 2.0, 1.0]), 1);
}

#[test]
fn an_asset_is_drawn_as_its_shape_once_it_is_supplied() {
    let (shape, mut assets) = (Shape::Cone { half_height: 1.0, radius: 2.0 }, Assets::new());
    let world = world_of(assets.add(shape.clone()).unwrap());
    let mut lines = DebugLines::new();
    assert_eq!(lines.update(&world, &Assets::new(), world.bodies()), []);
    assert_eq!(lines.update(&world, &assets, world.bodies()), outline(shape));
}

#[test]
fn an_id_that_is_given_to_another_shape_is_drawn_as_that() {
    let mut lines = DebugLines::new();
    for radius in [1.0, 1.0, 2.0] {
        let world = world_of(Shape::Ball { radius });
        assert_eq!(lines.update(&world, &Assets::new(), world.bodies()), world.lines());
    }
}
