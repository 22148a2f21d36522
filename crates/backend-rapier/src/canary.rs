//! The scenes whose checksums show what a binary really computes, one for each edition. Every stored
//! replay names such a checksum, so they are frozen.

use lockstep_physics_api::{
    Assets, BodyDesc, BodyId, BodyKind, Character, Checksum, ColliderDesc, Filter, JointAxis, JointDesc, JointKind,
    PhysicsBackend, Pose, Rate, Ray, Vec3, WheelDesc, WorldDesc,
};

const STEPS: u32 = 24;
const WALKER: BodyId = BodyId::new(4);

pub(crate) fn checksum<B: PhysicsBackend>() -> Checksum {
    run::<B>(&first_world())
}

/// Adds a vehicle, and a spinning puck that is shot at it.
pub(crate) fn second_checksum<B: PhysicsBackend>() -> Checksum {
    let wheel = |x: f64, z: f64| WheelDesc::new([x, 0.0, z], 0.2);
    let car = BodyDesc::dynamic(5)
        .position([4.0, 0.45, 4.0])
        .velocity([0.5, 0.0, -3.0])
        .collider(ColliderDesc::cuboid([0.4, 0.1, 0.6]))
        .wheels([wheel(0.0, -0.6), wheel(-0.4, 0.6), wheel(0.4, 0.6)]);
    let puck = BodyDesc::dynamic(6)
        .position([8.0, 0.45, 3.7])
        .velocity([-50.0, 0.0, 0.0])
        .spin([2.0, 1.0, 3.0])
        .ccd(true)
        .collider(ColliderDesc::cylinder(0.03, 0.1));
    run::<B>(&first_world().edition(2).body(car).body(puck))
}

fn first_world() -> WorldDesc {
    let wedge = [[-0.4, -0.3, -0.2], [0.5, -0.3, -0.3], [0.1, -0.2, 0.6], [0.2, 0.4, 0.1], [-0.3, 0.1, 0.3]];
    let head = ColliderDesc::cuboid([0.3, 0.1, 0.2]).position([0.2, 0.4, 0.1]).rotation([0.1, 0.2, 0.3, 0.9]);
    let hinge = JointDesc::new(0, 2, 3, JointKind::Revolute { axis: Vec3::Z })
        .anchored([0.5, 0.0, 0.0], [-0.5, 0.0, 0.0])
        .limit(JointAxis::AngularX, 0.2, 1.1);
    WorldDesc::new()
        .body(BodyDesc::fixed(0).position([0.0, -0.5, 0.0]).collider(ColliderDesc::cuboid([9.0, 0.5, 9.0])))
        .body(
            BodyDesc::dynamic(1)
                .position([0.0, 0.5, 0.0])
                .spin([1.0, 2.0, 3.0])
                .collider(ColliderDesc::convex_hull(wedge)),
        )
        .body(BodyDesc::dynamic(2).position([0.1, 1.4, 0.0]).collider(ColliderDesc::capsule(0.2, 0.1)).collider(head))
        .body(
            BodyDesc::dynamic(3).position([1.1, 1.4, 0.0]).velocity([0.0, -4.0, 1.0]).collider(ColliderDesc::ball(0.3)),
        )
        .body(
            BodyDesc::dynamic(WALKER)
                .kind(BodyKind::KinematicTarget)
                .position([-2.0, 0.72, 0.0])
                .collider(ColliderDesc::capsule(0.4, 0.3)),
        )
        .joint(hinge)
}

fn run<B: PhysicsBackend>(desc: &WorldDesc) -> Checksum {
    let mut world = B::build(desc, Rate::default(), &Assets::new()).expect("the canary is a valid world");
    (0..STEPS).for_each(|_| world.step(&mut Vec::new()));

    // Queries move nothing, so their answers are hashed as poses of their own.
    let hit = Ray::new([0.0, 5.0, 0.0], [0.1, -1.0, 0.1], 9.0).ok().and_then(|ray| world.cast_ray(ray, Filter::new()));
    let walk = world.sweep_character(WALKER, Vec3::new(2.5, -0.3, 0.4), &Character::new().step_height(0.2));
    let answers = [hit.map(|hit| hit.point), walk.ok().map(|walk| walk.translation)];
    let answers = answers.map(|answer| Pose::at(answer.expect("the canary's queries are valid")));
    Checksum::of_poses(world.poses().map(|(_, pose)| pose).chain(answers))
}
