//! A heightfield must answer as a mesh of the same triangles does.

use lockstep_physics_api::*;

use super::Backend;
use crate::scenes::{Dice, build, steps};

const CELLS: u32 = 12;
const CELL: [f64; 2] = [1.0, 1.5];

fn grounds(dice: &mut Dice) -> [WorldDesc; 2] {
    let mut row = |_| (0..=CELLS).map(|_| dice.random.between(-1.0, 1.0)).collect();
    let heights: Vec<Vec<f64>> = (0..=CELLS).map(&mut row).collect();
    let along = |index: u32, axis: usize| (f64::from(index) - f64::from(CELLS) / 2.0) * CELL[axis];
    let grid = |size: u32| (0..size).flat_map(move |z| (0..size).map(move |x| (x, z)));
    let vertices = grid(CELLS + 1).map(|(x, z)| [along(x, 0), heights[z as usize][x as usize], along(z, 1)]);
    let cell = |(x, z): (u32, u32)| {
        let [near, far] = [z, z + 1].map(|z| z * (CELLS + 1) + x);
        [[near, far, near + 1], [far, far + 1, near + 1]]
    };
    let mesh = Trimesh::new(vertices, Vec::from_iter(grid(CELLS).flat_map(cell)));
    let field = Heightfield::new(heights, [f64::from(CELLS) * CELL[0], 1.0, f64::from(CELLS) * CELL[1]]);
    [Shape::from(field), mesh.into()].map(|ground| {
        WorldDesc::new().body(BodyDesc::fixed(1).position([1.0, 0.25, -2.0]).collider(ColliderDesc::new(ground)))
    })
}

#[test]
fn casts_and_overlaps_meet_it_where_they_meet_the_mesh() {
    let mut dice = Dice::new(1, 0.0, true);
    let mut worlds = grounds(&mut dice).map(|desc| build::<Backend>(&desc));
    worlds.iter_mut().for_each(|world| _ = steps(world, 1));
    let (mut hits, mut overlaps) = (0, 0);
    for case in 0..600 {
        let (from, way) = (dice.vector(9.0), dice.vector(1.0));
        let from = Vec3::new(from.x, from.y / 4.0, from.z);
        // Level casts, and those along an axis, are the ones that parry gets wrong.
        let way = [way, Vec3::new(way.x, 0.0, way.z), Vec3::new(way.x, way.y / 9.0, 0.0)][case % 3];
        let (ball, path) = (Shape::Ball { radius: 0.3 }, Ray::new(from, way, f64::INFINITY).unwrap());
        let [field, mesh] = worlds.each_ref().map(|world| {
            let hit = world.cast_shape(&ball, Quat::IDENTITY, path, Filter::new()).unwrap();
            let inside = world.overlap(&ball, Pose::new(from, Quat::IDENTITY), Filter::new()).unwrap();
            (hit.map_or(-1.0, |hit| hit.distance), inside.len())
        });
        assert!((field.0 - mesh.0).abs() < 0.01 && field.1 == mesh.1, "{path:?}: {field:?} against {mesh:?}");
        (hits, overlaps) = (hits + usize::from(mesh.0 > 0.0), overlaps + mesh.1);
    }
    assert!(hits > 100 && overlaps > 20, "{hits} hits and {overlaps} overlaps");
}

#[test]
fn a_sensor_feels_it_even_in_a_restored_world() {
    let [field, mesh] = grounds(&mut Dice::new(2, 0.0, true)).map(|desc| {
        let probe = |id| BodyDesc::dynamic(id).position([0.3, 3.0, 0.2]).collider(ColliderDesc::ball(0.5).sensor(true));
        let mut world = build::<Backend>(&desc.body(probe(0)));
        steps(&mut world, 1);
        world.restore(&world.snapshot().unwrap()).unwrap();
        steps(&mut world, 90)
    });
    assert_eq!(field, mesh);
    assert_eq!(field.len(), 2, "{field:?}");
}

#[test]
fn rays_meet_it_where_they_meet_the_mesh() {
    let mut dice = Dice::new(3, 0.0, true);
    let mut worlds = grounds(&mut dice).map(|desc| build::<Backend>(&desc));
    worlds.iter_mut().for_each(|world| _ = steps(world, 1));
    let differs = |case: &usize| {
        // Many start outside it, and come in over an edge.
        let (from, to) = (dice.vector(20.0), dice.vector(5.0));
        let from = Vec3::new(from.x, from.y / 8.0, from.z);
        let to = Vec3::new(to.x, to.y / 8.0, if case.is_multiple_of(2) { from.z } else { to.z });
        let ray = Ray::new(from, to - from, f64::INFINITY).unwrap();
        let [field, mesh] = worlds.each_ref().map(|world| world.cast_ray(ray, Filter::new()));
        let [field, mesh] = [field, mesh].map(|hit| hit.map_or(Vec3::ZERO, |hit| hit.point + hit.normal));
        (field - mesh).length() > 0.01
    };
    assert_eq!(Vec::from_iter((0..2_000).filter(differs)), [0; 0]);

    let flat = Heightfield::new(vec![vec![0.0; 5]; 5], [4.0, 1.0, 4.0]);
    let mut world = build::<Backend>(&WorldDesc::new().body(BodyDesc::fixed(0).collider(ColliderDesc::new(flat))));
    steps(&mut world, 1);
    for above in [[0.0, 3.0, 0.0], [1.0, 3.0, 0.5], [-2.0, 3.0, 2.0], [0.3, 1e6, 0.1]] {
        let hit = world.cast_ray(Ray::new(above, -Vec3::Y, f64::INFINITY).unwrap(), Filter::new());
        assert_eq!(hit.map(|hit| (hit.distance, hit.normal)), Some((above[1], Vec3::Y)), "{above:?}");
    }
}

#[test]
fn a_bullet_does_not_pass_through_it() {
    let mut dice = Dice::new(4, 0.0, true);
    let [field, _] = grounds(&mut dice);
    for _ in 0..20 {
        let bullet = BodyDesc::dynamic(0).position(dice.vector(2.0) + Vec3::Y * 7.0).ccd(true);
        let bullet = bullet.velocity(dice.vector(20.0) - Vec3::Y * 200.0).collider(ColliderDesc::ball(0.1));
        let mut world = build::<Backend>(&field.clone().body(bullet));
        steps(&mut world, 3);
        assert!(world.body(0.into()).unwrap().position.y > -1.0);
    }
}
