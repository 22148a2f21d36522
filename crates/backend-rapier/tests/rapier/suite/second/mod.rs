//! Edition 2, by the kinds of fault that it mends.

mod assets;
mod characters;
mod geometry;
mod pairs;
mod settings;
mod sleep;
mod vehicles;

use lockstep_physics_api::*;

use super::Backend;
use crate::scenes::{build, floor, steps};

fn on_earth(bodies: impl Into<Vec<BodyDesc>>) -> WorldDesc {
    WorldDesc::new().edition(2).bodies(bodies)
}

fn in_space(bodies: impl Into<Vec<BodyDesc>>) -> WorldDesc {
    on_earth(bodies).gravity(Vec3::ZERO)
}

fn after(desc: &WorldDesc, count: u32) -> Backend {
    let mut world = build::<Backend>(desc);
    steps(&mut world, count);
    world
}

fn state(world: &Backend, id: u32) -> BodyState {
    world.body(id.into()).unwrap()
}

/// Of side 1, and so of mass 1.
fn crate_at(id: u32, position: [f64; 3]) -> BodyDesc {
    BodyDesc::dynamic(id).position(position).collider(ColliderDesc::cuboid([0.5; 3]))
}

fn box_corners([x, y, z]: [f64; 3]) -> Vec<Vec3> {
    let sign = |n: u32, bit: u32| if n >> bit & 1 == 1 { 1.0 } else { -1.0 };
    (0..8).map(|n| Vec3::new(x * sign(n, 2), y * sign(n, 1), z * sign(n, 0))).collect()
}

fn box_mesh(half_extents: [f64; 3]) -> Trimesh {
    let corners = box_corners(half_extents);
    Trimesh::new(corners.clone(), Shape::hull_triangles(&corners).unwrap())
}

fn square_mesh(half: f64) -> Trimesh {
    let corners = [[-half, 0.0, -half], [-half, 0.0, half], [half, 0.0, -half], [half, 0.0, half]];
    Trimesh::new(corners, [[0, 1, 2], [1, 3, 2]])
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}
