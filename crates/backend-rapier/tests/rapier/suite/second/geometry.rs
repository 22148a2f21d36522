//! Geometry as modelling tools export it.

use super::*;

/// Eight squares along x, with every corner written again for each triangle.
fn strip() -> Vec<[Vec3; 3]> {
    let corner = |n: u32| Vec3::new(f64::from(n / 2) * 2.0 - 8.0, 0.0, f64::from(n % 2) * 4.0 - 2.0);
    (0..8).flat_map(|n| [[0, 1, 2], [1, 3, 2]].map(|corners| corners.map(|index| corner(2 * n + index)))).collect()
}

fn mesh_of(triangles: Vec<[Vec3; 3]>) -> Trimesh {
    let indices = Vec::from_iter((0..triangles.len() as u32).map(|n| [3 * n, 3 * n + 1, 3 * n + 2]));
    Trimesh::new(triangles.concat(), indices).smooth(true)
}

/// Where a shape that slides at 5 units a second from x = -7 is after two seconds.
fn slide(ground: Vec<BodyDesc>, slider: ColliderDesc) -> Vec3 {
    let slider =
        BodyDesc::dynamic(99).position([-7.0, 0.5, 0.3]).velocity([5.0, 0.0, 0.0]).collider(slider.friction(0.0));
    state(&after(&on_earth(ground).body(slider), 120), 99).position
}

#[test]
fn a_smooth_mesh_is_smooth_however_it_was_exported() {
    let flipped = |[a, b, c]: [Vec3; 3]| [c, b, a];
    let exports: [Vec<[Vec3; 3]>; 5] = [
        strip(),
        strip().into_iter().flat_map(|[a, b, c]| [[a, b, c], [a, a, b]]).collect(),
        strip().into_iter().flat_map(|[a, b, c]| [[a, b, c], [a, a.lerp(b, 0.5), b]]).collect(),
        strip().into_iter().flat_map(|triangle| [triangle, flipped(triangle), triangle]).collect(),
        strip()
            .into_iter()
            .enumerate()
            .map(|(n, triangle)| if n % 3 == 0 { flipped(triangle) } else { triangle })
            .collect(),
    ];
    for export in exports {
        let ground = BodyDesc::fixed(0).collider(ColliderDesc::new(mesh_of(export)).friction(0.0));
        for slider in [ColliderDesc::cuboid([0.5; 3]), ColliderDesc::ball(0.5), ColliderDesc::cylinder(0.5, 0.5)] {
            assert!((slide(vec![ground.clone()], slider) - Vec3::new(3.0, 0.5, 0.3)).length() < 0.02);
        }
    }
}

#[test]
fn nothing_snags_on_the_seams_between_boxes() {
    let tile = |n: u32| {
        let body = BodyDesc::fixed(n).position([f64::from(n) * 2.0 - 7.0, -1.0, 0.0]);
        body.collider(ColliderDesc::cuboid([1.0, 1.0, 2.0]).friction(0.0))
    };
    let sliders = [
        ColliderDesc::cuboid([0.5; 3]),
        ColliderDesc::cuboid([0.5; 3]).rotation(Quat::from_axis_angle(Vec3::Y, 0.5)),
        ColliderDesc::cylinder(0.5, 0.5),
        ColliderDesc::convex_hull(box_corners([0.5; 3])),
        ColliderDesc::ball(0.5),
    ];
    for slider in sliders {
        let end = slide((0..7).map(tile).collect(), slider.clone());
        assert!((end - Vec3::new(3.0, 0.5, 0.3)).length() < 0.05, "{slider:?} ended at {end:?}");
    }
}

#[test]
fn a_real_step_still_stops_a_crate_and_a_wall_a_thin_plate() {
    let ice =
        || BodyDesc::fixed(0).position([0.0, -0.5, 0.0]).collider(ColliderDesc::cuboid([20.0, 0.5, 9.0]).friction(0.0));
    let ledge = |height: f64| {
        BodyDesc::fixed(1).position([1.0, height, 0.0]).collider(ColliderDesc::cuboid([1.0, height, 9.0]))
    };
    let low_crate =
        BodyDesc::dynamic(2).position([-2.0, 0.1, 0.0]).collider(ColliderDesc::cuboid([0.5, 0.1, 0.5]).friction(0.0));
    let plate = BodyDesc::dynamic(2)
        .position([-2.0, 0.002, 0.0])
        .collider(ColliderDesc::cuboid([0.5, 0.002, 0.5]).friction(0.0));
    for (ledge, slider) in [(ledge(0.02), low_crate), (ledge(1.0), plate)] {
        let world = after(&on_earth([ice(), ledge, slider.velocity(Vec3::X)]), 180);
        assert!(state(&world, 2).position.x < -0.49, "{:?}", state(&world, 2));
    }
}

#[test]
fn a_hull_counts_a_repeated_point_once_but_not_in_edition_1() {
    let points = box_corners([0.5; 3]).repeat(limits::MAX_HULL_POINTS);
    let desc =
        on_earth([floor(), BodyDesc::dynamic(1).position([0.0, 1.0, 0.0]).collider(ColliderDesc::convex_hull(points))]);
    let world = after(&desc, 90);
    assert_near(state(&world, 1).position.y, 0.5, 0.01);
    assert_near(world.mass_properties(1.into()).unwrap().mass, 1.0, 1e-5);
    let refusal = Backend::build(&desc.edition(1), Rate::default(), &Assets::new()).unwrap_err();
    assert_eq!(refusal.path(), "bodies[1].colliders[0].shape.convex_hull.points");
}

#[test]
fn a_mesh_with_no_area_is_refused() {
    let line = BodyDesc::fixed(0).collider(ColliderDesc::new(mesh_of(vec![[Vec3::ZERO, Vec3::X, Vec3::X * 2.0]])));
    let refusal = Backend::build(&on_earth([line]), Rate::default(), &Assets::new()).unwrap_err();
    assert_eq!(refusal.to_string(), "bodies[0].colliders[0].shape.trimesh.triangles: none of them has any area");
}
