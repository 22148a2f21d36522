//! The limits of a world and of a game.

use lockstep3d::limits::*;
use lockstep3d::prelude::*;
use lockstep3d::{Entry, Heightfield, RapierDet32, Trimesh};

use crate::{Cost, Limit, Outcome};

pub const LIMITS: &[Limit] = &[
    Limit {
        name: "bodies",
        most: MAX_BODIES,
        usual: Some(1_000),
        words: "too many bodies",
        attempt: |count, cost| play(WorldDesc::new().bodies(balls(count)), cost),
    },
    Limit {
        name: "bodies spawned in play",
        most: MAX_BODIES,
        usual: Some(1_000),
        words: "too many bodies",
        attempt: spawn,
    },
    Limit {
        name: "colliders",
        most: MAX_COLLIDERS,
        usual: Some(2_000),
        words: "too many colliders",
        attempt: colliders,
    },
    Limit { name: "joints", most: MAX_JOINTS, usual: Some(1_000), words: "too many joints", attempt: joints },
    Limit { name: "wheels of a body", most: MAX_WHEELS, usual: None, words: "too many wheels", attempt: wheels },
    Limit {
        name: "points of a hull",
        most: MAX_HULL_POINTS,
        usual: Some(200),
        words: "too many points",
        attempt: hull,
    },
    Limit {
        name: "triangles of a mesh",
        most: MAX_MESH_ITEMS,
        usual: Some(20_000),
        words: "too many triangles",
        attempt: |count, cost| play(on_ground(mesh(count, 0)), cost),
    },
    Limit {
        name: "vertices of a mesh",
        most: MAX_MESH_ITEMS,
        usual: None,
        words: "too many vertices",
        attempt: |count, cost| play(on_ground(mesh(2, count)), cost),
    },
    Limit {
        name: "pairs of heights",
        most: MAX_MESH_ITEMS / 2,
        usual: Some(10_000),
        words: "too many heights",
        attempt: |rows, cost| {
            play(on_ground(Heightfield::new(vec![vec![0.0; 2]; rows], [9.0, 1.0, rows as f64]).smooth(true)), cost)
        },
    },
    Limit {
        name: "solver iterations",
        most: MAX_ITERATIONS as usize,
        usual: Some(4),
        words: "solver_iterations",
        attempt: |count, cost| play(WorldDesc::new().bodies(balls(1_000)).solver_iterations(count as u32), cost),
    },
    Limit {
        name: "CCD substeps",
        most: MAX_ITERATIONS as usize,
        usual: Some(4),
        words: "ccd_substeps",
        attempt: |count, cost| {
            let bullet = ball(2).velocity([0.0, -300.0, 0.0]).position([3.0, 9.0, 0.0]).ccd(true);
            play(on_ground(mesh(200, 0)).body(bullet).ccd_substeps(count as u32), cost)
        },
    },
    Limit {
        name: "steps in a second",
        most: MAX_RATE as usize,
        usual: Some(60),
        words: "a rate",
        attempt: |rate, cost| {
            let config = Config::<SceneGame>::new(WorldDesc::new().bodies(balls(100)));
            cost.of(|| {
                Solo::<_, RapierDet32>::new(&config.rate(Rate::new(rate as u32)?))?.advance(rate as u64);
                Ok(())
            })
        },
    },
    Limit {
        name: "units in a size",
        most: MAX_LENGTH as usize,
        usual: None,
        words: "half_extents",
        attempt: |size, cost| play(on_ground(Shape::Cuboid { half_extents: [size as f64, 0.5, 9.0].into() }), cost),
    },
    Limit {
        name: "smallest sizes in a unit",
        most: (1.0 / MIN_LENGTH) as usize,
        usual: None,
        words: "radius",
        attempt: |parts, cost| with_body(BodyDesc::dynamic(2).collider(ColliderDesc::ball(1.0 / parts as f64)), cost),
    },
    Limit {
        name: "units in a coordinate",
        most: MAX_LENGTH as usize,
        usual: None,
        words: "position",
        attempt: |far, cost| with_body(ball(2).position([0.0, -(far as f64), 0.0]), cost),
    },
    Limit {
        name: "units of reach",
        most: MAX_REACH as usize,
        usual: None,
        words: "may reach",
        attempt: |reach, cost| {
            let pole = ColliderDesc::capsule(reach as f64 - 1.0, 1.0);
            with_body(BodyDesc::dynamic(2).collider(pole).spin([9.0, 0.0, 0.0]).ccd(true), cost)
        },
    },
    Limit {
        name: "millions in another number",
        most: (MAX_NUMBER / 1e6) as usize,
        usual: None,
        words: "velocity",
        attempt: |millions, cost| with_body(ball(2).velocity([0.0, millions as f64 * -1e6, 0.0]), cost),
    },
    Limit {
        name: "players",
        most: MAX_PLAYERS,
        usual: Some(100),
        words: "the game is full",
        attempt: |count, cost| join(count, 8, cost),
    },
    Limit {
        name: "bytes in a join's payload",
        most: MAX_JOIN_PAYLOAD,
        usual: None,
        words: "payload is too long",
        attempt: |bytes, cost| join(1, bytes, cost),
    },
];

/// Builds a world, steps it, and saves and restores it.
fn play(desc: WorldDesc, cost: &mut Cost) -> Outcome {
    let config = Config::<SceneGame>::new(desc);
    cost.of(|| {
        let mut game = Simulation::<_, RapierDet32>::start(&config, &Assets::new())?;
        (0..5).for_each(|_| _ = game.advance(&[], &mut Vec::new()));
        Ok(game.restore(&game.save()?)?)
    })
}

/// The places of a square grid, which leave room for a ball in each.
fn place(index: usize) -> [f64; 3] {
    [(index % 400) as f64 * 2.0, 0.4, (index / 400) as f64 * 2.0]
}

fn ball(id: usize) -> BodyDesc {
    BodyDesc::dynamic(id as u32).position(place(id)).collider(ColliderDesc::ball(0.5))
}

fn balls(count: usize) -> Vec<BodyDesc> {
    (0..count).map(ball).collect()
}

fn on_ground(ground: impl Into<Shape>) -> WorldDesc {
    WorldDesc::new().body(BodyDesc::fixed(0).collider(ColliderDesc::new(ground))).body(ball(1))
}

fn with_body(body: BodyDesc, cost: &mut Cost) -> Outcome {
    play(on_ground(Shape::Cuboid { half_extents: [9.0, 0.1, 9.0].into() }).body(body), cost)
}

fn spawn(count: usize, cost: &mut Cost) -> Outcome {
    let commands: Vec<Command> = balls(count).into_iter().map(Command::from).collect();
    cost.of(|| {
        let mut world = RapierDet32::build(&WorldDesc::new(), Rate::default(), &Assets::new())?;
        commands.iter().try_for_each(|command| world.apply(command))?;
        world.step(&mut Vec::new());
        (0..count as u32).try_for_each(|id| world.apply(&Command::remove(id)))?;
        world.step(&mut Vec::new());
        Ok(())
    })
}

fn colliders(count: usize, cost: &mut Cost) -> Outcome {
    let parts: Vec<_> = (0..count).map(|index| ColliderDesc::ball(0.5).position(place(index))).collect();
    play(WorldDesc::new().body(BodyDesc::dynamic(0).colliders(parts)), cost)
}

/// Ropes along a chain of balls, two to a link.
fn joints(count: usize, cost: &mut Cost) -> Outcome {
    let rope = |id: u32| JointDesc::new(id, id / 2, id / 2 + 1, JointKind::Rope { length: 900.0 });
    play(WorldDesc::new().bodies(balls(count / 2 + 2)).joints(Vec::from_iter((0..count as u32).map(rope))), cost)
}

/// Every point is on a sphere, so every one is a corner.
fn wheels(count: usize, cost: &mut Cost) -> Outcome {
    let wheels = (0..count).map(|n| WheelDesc::new([n as f64 * 0.1, 0.0, 0.0], 0.5));
    play(WorldDesc::new().edition(2).body(ball(1).wheels(Vec::from_iter(wheels))), cost)
}

fn hull(count: usize, cost: &mut Cost) -> Outcome {
    let mut random = Random::new(1);
    let points = (0..count).filter_map(|_| Vec3::from([(); 3].map(|()| random.between(-1.0, 1.0))).normalized());
    with_body(BodyDesc::dynamic(2).position([-3.0, 1.0, 0.0]).collider(ColliderDesc::convex_hull(points)), cost)
}

/// A smoothed floor, with spare vertices if it has fewer than `vertices`.
fn mesh(triangles: usize, vertices: usize) -> Trimesh {
    let corners = (0..vertices.max(triangles / 2 + 402)).map(|index| Vec3::from(place(index)) - Vec3::Y * 0.4);
    let triangle = |index: u32| match (index / 2, index % 2) {
        // The last corner of a row has no neighbour beside it.
        (corner, _) if corner % 400 == 399 => [corner - 1, corner + 400, corner],
        (corner, 0) => [corner, corner + 400, corner + 1],
        (corner, _) => [corner + 1, corner + 400, corner + 401],
    };
    Trimesh::new(corners, Vec::from_iter((0..triangles as u32).map(triangle))).smooth(true)
}

fn join(players: usize, payload_bytes: usize, cost: &mut Cost) -> Outcome {
    let joins = Vec::from_iter((0..players as u32).map(|id| Entry::join(PlayerId::new(id), vec![7; payload_bytes])));
    let mut game = Simulation::<SceneGame, RapierDet32>::start(&Config::new(WorldDesc::new()), &Assets::new())?;
    cost.of(|| match game.advance(&joins, &mut Vec::new()).notices.last().map(|notice| &notice.kind) {
        Some(NoticeKind::Refused(_, refusal)) => Err(refusal.clone().into()),
        _ => Ok(()),
    })
}
