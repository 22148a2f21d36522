//! Debug lines against the engine's own geometry.
#![cfg(feature = "rapier-det")]

use lockstep3d::prelude::*;
use lockstep3d::{DebugLine, DebugLineKind, DebugLines, Heightfield, Trimesh};

const EDITIONS: [u32; 2] = [1, 2];

fn stepped(desc: &WorldDesc, assets: &Assets, steps: u32) -> RapierDet32 {
    let mut world = RapierDet32::build(desc, Rate::default(), assets).unwrap();
    (0..steps).for_each(|_| world.step(&mut Vec::new()));
    world
}

fn lines_of(world: &RapierDet32, assets: &Assets, kind: DebugLineKind) -> Vec<DebugLine> {
    DebugLines::new().update(world, assets, world.bodies()).iter().filter(|line| line.kind == kind).copied().collect()
}

/// Whether a small ball there would touch a collider.
fn is_touching(world: &RapierDet32, point: Vec3) -> bool {
    !world.overlap(&Shape::Ball { radius: 0.002 }, Pose::at(point), Filter::new()).unwrap().is_empty()
}

#[test]
fn every_line_of_every_shape_is_on_the_collider() {
    let corners = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 3.0]].map(Vec3::from);
    let mesh = Trimesh::new(corners, [[0, 1, 2], [0, 2, 3]]);
    // No cell is flat, so the wrong diagonal would be off the ground.
    let terrain = Heightfield::new(vec![vec![0.0, 1.0, 0.0], vec![2.0, 0.0, 3.0]], [6.0, 0.5, 2.0]);
    let mut assets = Assets::new();
    let shapes = [
        (Shape::Ball { radius: 1.0 }, 72),
        (Shape::Cuboid { half_extents: Vec3::new(1.0, 2.0, 3.0) }, 12),
        (Shape::Capsule { half_height: 1.0, radius: 0.5 }, 100),
        (Shape::Cylinder { half_height: 1.0, radius: 0.5 }, 52),
        (Shape::Cone { half_height: 1.0, radius: 0.5 }, 28),
        (Shape::ConvexHull { points: corners.into() }, 6),
        (mesh.clone().into(), 5),
        (terrain.into(), 9),
        (assets.add(mesh).unwrap().into(), 5),
    ];
    for edition in EDITIONS {
        for (shape, count) in &shapes {
            let collider = ColliderDesc::new(shape.clone()).position([1.0, 2.0, 3.0]).rotation([1.0, 0.0, 2.0, 3.0]);
            let body = BodyDesc::fixed(0).position([-4.0, 0.0, 1.0]).rotation([0.0, 1.0, 1.0, 2.0]).collider(collider);
            let world = stepped(&WorldDesc::new().edition(edition).body(body), &assets, 1);

            let lines = lines_of(&world, &assets, DebugLineKind::Fixed);
            assert_eq!(lines.len(), *count, "{shape:?} in edition {edition}");
            for DebugLine { ends: [from, to], .. } in lines {
                let is_on = [from, from.lerp(to, 0.5), to].into_iter().all(|point| is_touching(&world, point));
                assert!(is_on, "{shape:?} in edition {edition}: {from:?} to {to:?}");
            }
        }
    }
}

#[test]
fn a_hinge_and_a_resting_ball_are_marked_where_they_are() {
    let floor = BodyDesc::fixed(0).collider(ColliderDesc::cuboid([9.0, 0.5, 9.0]).position([0.0, -0.5, 0.0]));
    let ball = BodyDesc::dynamic(1).position([3.0, 0.5, 0.0]).collider(ColliderDesc::ball(0.5));
    let bob = BodyDesc::dynamic(2).position([1.0, 4.0, 0.0]).collider(ColliderDesc::ball(0.2));
    let hinge = JointDesc::new(0, 0, 2, JointKind::Revolute { axis: Vec3::Z }).anchored([0.0, 4.0, 0.0], -Vec3::X);
    let desc = WorldDesc::new().body(floor).body(ball).body(bob).joint(hinge);
    for edition in EDITIONS {
        let assets = Assets::new();
        let world = stepped(&desc.clone().edition(edition), &assets, 20);
        let has_line = |kind: DebugLineKind, from: Vec3, to: Vec3| {
            let is_it = |line: &DebugLine| (line.ends[0] - from).length() + (line.ends[1] - to).length() < 0.02;
            lines_of(&world, &assets, kind).iter().any(is_it)
        };
        let (pivot, under_ball) = (Vec3::Y * 4.0, Vec3::X * 3.0);
        assert!(has_line(DebugLineKind::Joint, world.body(2.into()).unwrap().position, pivot), "edition {edition}");
        assert!(has_line(DebugLineKind::Contact, under_ball, under_ball + Vec3::Y * 0.15), "edition {edition}");
    }
}
