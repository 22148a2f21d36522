use super::*;

fn terrain(cells: u32) -> Trimesh {
    let corner = |n: u32| [f64::from(n % (cells + 1)), f64::from(n % 7) * 0.01, f64::from(n / (cells + 1))];
    let first_corners = (0..cells * (cells + 1)).filter(|n| n % (cells + 1) < cells);
    let triangles = first_corners.flat_map(|n| [[n, n + cells + 1, n + 1], [n + 1, n + cells + 1, n + cells + 2]]);
    Trimesh::new((0..(cells + 1) * (cells + 1)).map(corner), Vec::from_iter(triangles)).smooth(true)
}

#[test]
fn the_worlds_of_one_edition_share_an_asset_that_is_built_once() {
    let mut assets = Assets::new();
    let ground = BodyDesc::fixed(0).collider(ColliderDesc::new(assets.add(terrain(40)).unwrap()));
    let mut worlds = Vec::new();
    let mut bytes_for = |edition: u32| {
        let desc = on_earth([ground.clone()]).edition(edition);
        allocation_counter::measure(|| worlds.push(Backend::build(&desc, Rate::default(), &assets).unwrap()))
            .bytes_total
    };
    let [first, again, other_edition, other_again] = [2, 2, 1, 1].map(&mut bytes_for);
    assert!(again < first / 20 && other_again < other_edition / 20, "{first}, {again}, {other_edition}, {other_again}");

    let desc = on_earth([ground]);
    let refusal = Backend::build(&desc, Rate::default(), &Assets::new()).unwrap_err();
    assert!(matches!(refusal.cause(), Cause::MissingAsset(_)), "{refusal}");
}

/// A few rotations are built into a collider's shape, which is then no longer the asset's.
#[test]
fn a_turned_asset_on_a_dynamic_body_is_restored_as_it_was() {
    let mut assets = Assets::new();
    let plank = assets.add(box_mesh([0.9, 0.1, 0.2])).unwrap();
    let mut dice = crate::scenes::Dice::new(1, 0.0, false);
    let bodies = Vec::from_iter((1..300).map(|id| {
        let body = BodyDesc::dynamic(id).position([f64::from(id) * 3.0, 0.0, 0.0]).mass(1.0);
        body.collider(ColliderDesc::new(plank).rotation(dice.rotation()))
    }));
    for edition in [1, 2] {
        let mut world = Backend::build(&in_space(bodies.clone()).edition(edition), Rate::default(), &assets).unwrap();
        steps(&mut world, 1);
        let mut restored = world.clone();
        restored.restore(&world.snapshot().unwrap()).unwrap();
        for id in 1..300 {
            let ray = Ray::new([f64::from(id) * 3.0, 5.0, 0.0], -Vec3::Y, 9.0).unwrap();
            assert_eq!(restored.cast_ray(ray, Filter::new()), world.cast_ray(ray, Filter::new()));
        }
    }
}
