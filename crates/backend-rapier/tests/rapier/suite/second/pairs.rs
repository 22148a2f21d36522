//! Every pair of shapes, at rest and at speed.

use super::*;

const UPSIDE_DOWN: Quat = Quat::new(1.0, 0.0, 0.0, 0.0);

/// Each shape, this wide and this thick either way, with its top and its bottom `thickness` from its origin.
fn every_shape(width: f64, thickness: f64) -> Vec<(&'static str, ColliderDesc)> {
    let on_top = |collider: ColliderDesc, depth: f64| collider.position([0.0, thickness - depth, 0.0]);
    let field = Heightfield::new(vec![vec![0.0; 4]; 4], [2.0 * width, 1.0, 2.0 * width]);
    vec![
        ("ball", on_top(ColliderDesc::ball(width), width)),
        ("cuboid", ColliderDesc::cuboid([width, thickness, width])),
        ("capsule", on_top(ColliderDesc::capsule(width, width).rotation([0.0, 0.0, 1.0, 1.0]), width)),
        ("cylinder", ColliderDesc::cylinder(thickness, width)),
        ("cone", ColliderDesc::cone(thickness, width).rotation(UPSIDE_DOWN)),
        ("hull", ColliderDesc::convex_hull(box_corners([width, thickness, width]))),
        ("closed mesh", ColliderDesc::new(box_mesh([width, thickness, width]))),
        ("flat mesh", on_top(ColliderDesc::new(square_mesh(width).smooth(width > 1.0)), 0.0)),
        ("heightfield", on_top(ColliderDesc::new(field), 0.0)),
    ]
}

/// Runs `passes` on every pair, and names those that fail.
#[track_caller]
fn assert_for_every_pair(size: [f64; 2], passes: impl Fn(&ColliderDesc, &ColliderDesc) -> bool) {
    let mut failed = Vec::new();
    for (name, small) in every_shape(size[0], size[1]) {
        for (ground_name, ground) in every_shape(6.0, 0.05) {
            if !passes(&small, &ground) {
                failed.push(format!("{name} on {ground_name}"));
            }
        }
    }
    assert_eq!(failed, [""; 0]);
}

fn center(world: &Backend, id: u32) -> Vec3 {
    let body = state(world, id);
    body.position + body.rotation * world.mass_properties(id.into()).unwrap().center
}

#[test]
fn every_shape_that_is_dropped_stays_on_every_other() {
    for (kind, height) in
        [(BodyKind::Fixed, 0.6), (BodyKind::Fixed, 3.0), (BodyKind::Kinematic, 0.6), (BodyKind::Dynamic, 0.6)]
    {
        assert_for_every_pair([0.3, 0.2], |small, ground| {
            let held = LockedAxes { translation: [true; 3], rotation: [true; 3] };
            let ground = BodyDesc::dynamic(0).kind(kind).locked(held).collider(ground.clone());
            let small = BodyDesc::dynamic(1).position([0.02, height, 0.03]).collider(small.clone());
            let world = after(&on_earth([ground, small.ccd(kind != BodyKind::Fixed)]), 100);
            // One capsule rocks on the other.
            (0.0..0.6).contains(&center(&world, 1).y)
        });
    }
}

/// Shoots `bullet` down at `target`, and says whether the two met.
fn is_stopped(bullet: BodyDesc, target: BodyDesc, substeps: u32) -> bool {
    [5.0, 5.6, 6.19].into_iter().all(|distance| {
        let bullet = bullet.clone().position([0.02, distance, 0.03]).velocity([0.0, -100.0, 0.0]);
        let mut world = after(&in_space([target.clone(), bullet]).ccd_substeps(substeps), 8);
        let is_slowed = state(&world, 1).velocity.y - state(&world, 0).velocity.y > -50.0;
        // One that meets a curved surface at a single point may sink in before it is pushed out.
        let is_outside = |world: &Backend| center(world, 1).y > state(world, 0).position.y - 0.2;
        is_slowed
            && (0..60).any(|_| {
                steps(&mut world, 1);
                is_outside(&world)
            })
    })
}

#[test]
fn no_fast_shape_passes_through_a_fixed_one() {
    for substeps in [1, 4] {
        assert_for_every_pair([0.1, 0.05], |bullet, wall| {
            is_stopped(
                BodyDesc::dynamic(1).collider(bullet.clone()),
                BodyDesc::fixed(0).collider(wall.clone()),
                substeps,
            )
        });
    }
}

#[test]
fn thin_shapes_stay_on_terrain_from_any_height_and_angle() {
    let slanted = Quat::from_axis_angle([1.0, 0.0, 0.3], 0.8);
    let plank = Vec::from_iter(box_corners([0.4, 0.01, 0.4]).into_iter().map(|corner| slanted * corner));
    let thin = [
        ("puck", ColliderDesc::cylinder(0.02, 0.3)),
        ("dish", ColliderDesc::cone(0.03, 0.3)),
        ("card", ColliderDesc::cuboid([0.3, 0.002, 0.2])),
        ("slanted hull", ColliderDesc::convex_hull(plank).rotation(slanted.inverse())),
        ("sheet", ColliderDesc::new(square_mesh(0.3))),
    ];
    let field = ColliderDesc::new(Heightfield::new(vec![vec![0.0; 5]; 5], [80.0, 1.0, 80.0]));
    let lost_through = |ground: ColliderDesc| {
        let mut lost = Vec::new();
        for (name, shape) in &thin {
            let bodies = (1..=100).map(|n| {
                let [column, row] = [n % 10, n / 10].map(|index| f64::from(index) * 4.0);
                let position = [column - 18.3, 0.5 + f64::from(n) * 0.0437, row - 19.0];
                let tilt = Quat::from_axis_angle([1.0, 0.0, 0.4], f64::from(n % 2 * n) * 0.011);
                BodyDesc::dynamic(n).position(position).rotation(tilt).collider(shape.clone())
            });
            let world = after(&on_earth(Vec::from_iter(bodies)).body(BodyDesc::fixed(0).collider(ground.clone())), 150);
            lost.extend((1..=100).filter(|id| center(&world, *id).y < -0.1).map(|id| format!("{name} {id}")));
        }
        lost
    };
    assert_eq!(lost_through(field), [""; 0]);
    for half_width in [40.0, 500.0] {
        assert_eq!(lost_through(ColliderDesc::new(square_mesh(half_width))), [""; 0], "a mesh of {half_width}");
        let slab = ColliderDesc::cuboid([half_width, 0.02, half_width]);
        assert_eq!(lost_through(slab), [""; 0], "a slab of {half_width}");
    }
}

#[test]
fn no_shape_with_ccd_passes_through_one_that_moves() {
    let walls = [
        BodyDesc::dynamic(0),
        BodyDesc::dynamic(0).ccd(true),
        BodyDesc::dynamic(0).ccd(true).velocity([0.0, 60.0, 0.0]),
        BodyDesc::kinematic(0).velocity([0.0, 10.0, 0.0]),
        BodyDesc::kinematic(0).velocity([0.0, -10.0, 0.0]),
    ];
    for wall in walls {
        assert_for_every_pair([0.1, 0.05], |bullet, shape| {
            is_stopped(BodyDesc::dynamic(1).ccd(true).collider(bullet.clone()), wall.clone().collider(shape.clone()), 1)
        });
    }
}

#[test]
fn a_fast_bat_hits_a_sleeping_ball_that_has_ccd() {
    let bat = BodyDesc::kinematic(0).spin([0.0, 30.0, 0.0]).collider(ColliderDesc::cuboid([2.0, 0.2, 0.02]));
    let ball =
        BodyDesc::dynamic(1).position([0.3, 0.0, -1.5]).ccd(true).asleep(true).collider(ColliderDesc::ball(0.05));
    assert!(state(&after(&in_space([bat, ball]), 6), 1).velocity.length() > 30.0);
}

#[test]
fn every_fast_shape_is_seen_by_a_sensor_that_it_crosses() {
    for sensor in [BodyDesc::fixed(0), BodyDesc::kinematic(0).velocity(Vec3::Y)] {
        assert_for_every_pair([0.1, 0.05], |bullet, shape| {
            let bullet = BodyDesc::dynamic(1)
                .position([0.02, 4.2, 0.03])
                .velocity([0.0, -100.0, 0.0])
                .ccd(true)
                .collider(bullet.clone());
            let mut world = build::<Backend>(&in_space([sensor.clone().collider(shape.clone().sensor(true)), bullet]));
            let events = steps(&mut world, 15);
            let kinds = Vec::from_iter(events.iter().map(|event| event.kind));
            matches!(kinds[..], [EventKind::SensorEntered { .. }, EventKind::SensorExited { .. }])
        });
    }
}

#[test]
fn a_fast_body_that_is_a_hair_from_a_sensor_as_a_step_ends_enters_it_once() {
    let gates = [ColliderDesc::cuboid([3.0, 0.5, 3.0]), ColliderDesc::cylinder(0.5, 3.0)];
    // It goes 0.5 or 2 in a step, and stops within 4 mm of one face of the gate or of the other.
    for (speed, height) in [(30.0, 1.75), (120.0, 2.75), (120.0, 3.25), (30.0, 1.25)] {
        for (gate, hair) in gates.iter().flat_map(|gate| [-0.004, -0.001, 0.001, 0.004].map(|hair| (gate, hair))) {
            let body = BodyDesc::dynamic(1).position([0.0, height + hair, 0.0]).velocity([0.0, -speed, 0.0]).ccd(true);
            let gate = BodyDesc::fixed(0).collider(gate.clone().sensor(true));
            let mut world = build::<Backend>(&in_space([gate, body.collider(ColliderDesc::cuboid([0.25; 3]))]));
            let kinds = Vec::from_iter(steps(&mut world, 10).iter().map(|event| event.kind));
            let is_once = matches!(kinds[..], [EventKind::SensorEntered { .. }, EventKind::SensorExited { .. }]);
            assert!(is_once, "at {speed} from {}: {kinds:?}", height + hair);
        }
    }
}

#[test]
fn no_fast_shape_is_held_up_by_the_ground_that_it_slides_on() {
    let tiles =
        (0..12).map(|n| ColliderDesc::cuboid([2.0, 0.5, 4.0]).position([4.0 * f64::from(n), -0.5, 0.0]).friction(0.0));
    let field = Heightfield::new(vec![vec![0.0; 50]; 4], [100.0, 1.0, 8.0]).smooth(true);
    for ground in [tiles.collect(), vec![ColliderDesc::new(field).friction(0.0)]] {
        for (name, shape) in
            every_shape(0.3, 0.1).into_iter().filter(|(name, _)| ["cuboid", "cylinder", "hull"].contains(name))
        {
            let slider = BodyDesc::dynamic(1).position([0.0, 0.1, 0.3]).velocity([30.0, 0.0, 0.0]).ccd(true);
            let world = after(
                &on_earth([BodyDesc::fixed(0).colliders(ground.clone()), slider.collider(shape.friction(0.0))]),
                60,
            );
            assert!(state(&world, 1).position.x > 29.5, "{name}: {:?}", state(&world, 1));
        }
    }
}

#[test]
fn a_car_with_ccd_is_not_held_up_by_the_props_that_it_hits() {
    let props = (0..60).map(|n| {
        let position = [6.0 + 1.5 * f64::from(n), 0.25, 0.6 * f64::from(n % 3) - 0.6];
        BodyDesc::dynamic(10 + n).position(position).mass(5.0).collider(ColliderDesc::cuboid([0.25; 3]))
    });
    let chassis = ColliderDesc::cuboid([2.0, 0.3, 0.9]).friction(0.0).friction_combine(CombineRule::Min);
    let car = BodyDesc::dynamic(1).position([-20.0, 0.3, 0.0]).velocity([30.0, 0.0, 0.0]).mass(1_200.0).ccd(true);
    let mut world = build::<Backend>(&on_earth(props.chain([floor(), car.collider(chassis)]).collect::<Vec<_>>()));
    let mut errors = Vec::new();
    for _ in 0..150 {
        let before = state(&world, 1);
        steps(&mut world, 1);
        let after = state(&world, 1);
        errors.push((after.position - before.position - after.velocity / 60.0).length());
    }
    errors.sort_by(f64::total_cmp);
    assert!(state(&world, 1).position.x > 40.0 && errors[142] < 0.02, "{:?}", &errors[130..]);
}

#[test]
fn a_bullet_does_not_carry_a_light_plate_through_a_wall() {
    let bullet = BodyDesc::dynamic(1).position([0.0, 3.0, 0.0]).velocity([0.0, -100.0, 0.0]).ccd(true).mass(50.0);
    let plate = BodyDesc::dynamic(2).position([0.0, 0.9, 0.0]).collider(ColliderDesc::cuboid([1.0, 0.02, 1.0]));
    let wall = BodyDesc::fixed(0).collider(ColliderDesc::new(square_mesh(9.0)));
    let world = after(&in_space([wall, bullet.collider(ColliderDesc::ball(0.2)), plate]), 2);
    assert!(state(&world, 1).position.y > state(&world, 2).position.y && state(&world, 2).position.y > 0.0);
}
