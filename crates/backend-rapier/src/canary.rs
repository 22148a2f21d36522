//! The scene whose checksum shows what a binary really computes. Every stored replay names that
//! checksum, so it is frozen.

use lockstep_physics_api::{
    Assets, BodyDesc, BodyId, BodyKind, Character, Checksum, ColliderDesc, Filter, JointAxis, JointDesc, JointKind,
    PhysicsBackend, Pose, Rate, Ray, Vec3, WorldDesc,
};

const STEPS: u32 = 24;
const WALKER: BodyId = BodyId::new(4);

pub(crate) fn checksum<B: PhysicsBackend>() -> Checksum {
    let wedge = [[-0.4, -0.3, -0.2], [0.5, -0.3, -0.3], [0.1, -0.2, 0.6], [0.2, 0.4, 0.1], [-0.3, 0.1, 0.3]];
    let head = ColliderDesc::cuboid([0.3, 0.1, 0.2]).position([0.2, 0.4, 0.1]).rotation([0.1, 0.2, 0.3, 0.9]);
    let hinge = JointDesc::new(0, 2, 3, JointKind::Revolute { axis: Vec3::Z })
        .anchored([0.5, 0.0, 0.0], [-0.5, 0.0, 0.0])
        .limit(JointAxis::AngularX, 0.2, 1.1);
    let desc = WorldDesc::new()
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
        .joint(hinge);
    let mut world = B::build(&desc, Rate::default(), &Assets::new()).expect("the canary is a valid world");
    (0..STEPS).for_each(|_| world.step(&mut Vec::new()));

    // Queries move nothing, so their answers are hashed as poses of their own.
    let hit = Ray::new([0.0, 5.0, 0.0], [0.1, -1.0, 0.1], 9.0).ok().and_then(|ray| world.cast_ray(ray, Filter::new()));
    let walk = world.sweep_character(WALKER, Vec3::new(2.5, -0.3, 0.4), &Character::new().step_height(0.2));
    let answers = [hit.map(|hit| hit.point), walk.ok().map(|walk| walk.translation)];
    let answers = answers.map(|answer| Pose::at(answer.expect("the canary's queries are valid")));
    Checksum::of_poses(world.poses().map(|(_, pose)| pose).chain(answers))
}
