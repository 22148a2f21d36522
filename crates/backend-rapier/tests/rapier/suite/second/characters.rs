use super::*;

/// Where a character is on a platform, after a second of asking to move by `stride` in each step.
fn ride(velocity: Vec3, stride: Vec3, kind: BodyKind) -> Vec3 {
    let rail = ColliderDesc::cuboid([3.0, 1.0, 0.1]).position([0.0, 1.0, 0.42]);
    let platform = BodyDesc::kinematic(0)
        .kind(kind)
        .velocity(velocity)
        .collider(ColliderDesc::cuboid([3.0, 0.2, 3.0]))
        .collider(rail);
    let walker = BodyDesc::dynamic(1)
        .kind(BodyKind::KinematicTarget)
        .position([0.0, 1.01, 0.0])
        .collider(ColliderDesc::capsule(0.5, 0.3));
    let (mut world, character) = (after(&on_earth([platform, walker]), 0), Character::new());
    world.apply(&Command::set_velocity(0, Vec3::ZERO, Vec3::ZERO)).unwrap();
    steps(&mut world, 1);
    world.apply(&Command::set_velocity(0, velocity, Vec3::ZERO)).unwrap();
    for step in 1..=60 {
        let position = velocity * (f64::from(step) / 60.0);
        world.apply(&Command::SetTarget { body: 0.into(), position, rotation: None }).unwrap();
        let movement = world.sweep_character(1.into(), stride, &character).unwrap();
        for command in character.commands(&world, Rate::default(), 1.into(), &movement) {
            world.apply(&command).unwrap();
        }
        steps(&mut world, 1);
    }
    state(&world, 1).position - state(&world, 0).position
}

#[test]
fn a_platform_carries_a_character_once() {
    let (fall, into_the_rail) = (Vec3::Y * -0.05, Vec3::Z * 0.05);
    for kind in [BodyKind::Kinematic, BodyKind::KinematicTarget] {
        for velocity in [Vec3::X, Vec3::Y * 2.0, Vec3::new(-1.0, -2.0, 0.0)] {
            for stride in [Vec3::ZERO, fall, fall + into_the_rail] {
                let place = ride(velocity, stride, kind);
                assert!((place - Vec3::Y * 1.01).length() < 0.03, "{kind:?}, {velocity:?}, {stride:?}: {place:?}");
            }
        }
    }
}
