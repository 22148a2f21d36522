use std::collections::BTreeSet;

use lockstep_core::{DebugLineKind, DebugLines};
use lockstep_physics_api::*;

use crate::world::*;

fn block() -> ColliderDesc {
    ColliderDesc::cuboid([1.0, 2.0, 3.0])
}

#[test]
fn a_collider_shows_what_its_body_is_doing() {
    use DebugLineKind::*;
    let bodies = [
        BodyDesc::fixed(0),
        BodyDesc::kinematic(1).asleep(true),
        BodyDesc::dynamic(2).kind(BodyKind::KinematicTarget),
        BodyDesc::dynamic(3),
        BodyDesc::dynamic(4).asleep(true),
        BodyDesc::dynamic(5),
    ];
    let mut world = Staged::of(bodies.map(|body| body.collider(block()).collider(block().sensor(true))));
    world.disabled.push(5.into());

    let shown: Vec<_> =
        world.lines().chunks(24).map(|lines| (lines[0].body.to_bits(), lines[0].kind, lines[12].kind)).collect();
    let expected = [
        (0, Fixed, Sensor),
        (1, Kinematic, Sensor),
        (2, Kinematic, Sensor),
        (3, Awake, Sensor),
        (4, Asleep, Sensor),
        (5, Disabled, Disabled),
    ];
    assert_eq!(shown, expected);
}

#[test]
fn each_kind_has_a_colour_and_a_name_of_its_own() {
    use DebugLineKind::*;
    let kinds = [Fixed, Kinematic, Awake, Asleep, Disabled, Sensor, Joint, Contact, Wheel];
    assert_eq!(BTreeSet::from(kinds.map(DebugLineKind::color)).len(), kinds.len());
    assert_eq!(
        kinds.map(DebugLineKind::name).join(" "),
        "fixed kinematic awake asleep disabled sensor joint contact wheel"
    );
}

#[test]
fn a_collider_is_placed_on_its_body_as_that_is_drawn() {
    // A quarter turn about z, not of unit length, takes x to y and y to -x.
    let collider = block().position([10.0, 0.0, 0.0]).rotation([0.0, 0.0, 5.0, 5.0]);
    let world = Staged::of([BodyDesc::dynamic(1).position([7.0; 3]).collider(collider)]);

    let lines = world.lines_with(1, Pose::new([0.0, 100.0, 0.0], quarter_turn()));
    assert_eq!(count_between(&lines, [3.0, 99.0, -8.0], [3.0, 101.0, -8.0]), 1);
}

#[test]
fn a_body_that_is_left_out_has_no_lines() {
    let world = Staged::of([0, 1].map(|id| BodyDesc::dynamic(id).collider(block())));
    let mut lines = DebugLines::new();
    assert_eq!(lines.update(&world, &Assets::new(), world.bodies()).len(), 24);
    assert_eq!(lines.update(&world, &Assets::new(), world.bodies().skip(1)), &world.lines()[12..]);
}
