//! How a vehicle behaves on ground that is not flat and still. The conformance suite has the rest.

use super::*;

fn car() -> BodyDesc {
    let wheel = |x: f64, z: f64| WheelDesc::new([x, 0.0, z], 0.35).engine_force(1_500.0).brake_force(4_000.0);
    let wheels = [
        wheel(-0.8, -1.3).steering_angle(0.5),
        wheel(0.8, -1.3).steering_angle(0.5),
        wheel(-0.8, 1.3),
        wheel(0.8, 1.3),
    ];
    let chassis = ColliderDesc::cuboid([0.9, 0.25, 2.0]);
    BodyDesc::dynamic(1).position([0.0, 0.55, 0.0]).mass(1_000.0).collider(chassis).wheels(wheels)
}

fn driven(desc: &WorldDesc, controls: VehicleControls, count: u32) -> Backend {
    let mut world = after(desc, 1);
    world.apply(&Command::drive(1, controls)).unwrap();
    steps(&mut world, count);
    world
}

fn braked() -> VehicleControls {
    VehicleControls::new().brake(1.0)
}

#[test]
fn brakes_hold_on_a_slope_whichever_way_it_leans() {
    for gravity in [[3.0, -9.0, 0.0], [0.0, -9.0, 3.0]] {
        let mut world = driven(&on_earth([floor(), car().can_sleep(false)]).gravity(gravity), braked(), 180);
        let parked = state(&world, 1).position;
        steps(&mut world, 600);
        assert!((state(&world, 1).position - parked).length() < 0.002, "{parked:?} became {:?}", state(&world, 1));
    }
}

#[test]
fn a_platform_carries_it_even_once_it_sleeps() {
    let mut world = driven(&on_earth([floor().kind(BodyKind::Kinematic), car()]), braked(), 180);
    assert!(world.is_asleep());
    let velocity = Vec3::new(1.0, 0.5, -1.0);
    world.apply(&Command::set_velocity(0, velocity, Vec3::ZERO)).unwrap();
    steps(&mut world, 180);
    assert!((state(&world, 1).velocity - velocity).length() < 0.01, "{:?}", state(&world, 1));
}

#[test]
fn it_falls_when_the_ground_goes_from_under_its_sleep() {
    let mut world = after(&on_earth([floor(), car()]), 180);
    assert!(world.is_asleep());
    world.apply(&Command::remove(0)).unwrap();
    steps(&mut world, 60);
    assert!(state(&world, 1).position.y < -4.0);
}

#[test]
fn its_weight_bears_on_a_raft() {
    let raft = BodyDesc::dynamic(2).position([0.0, -0.1, 0.0]).mass(2_000.0).gravity_scale(0.0);
    let spring = Motor::spring(JointAxis::LinearX, 0.0, 98_100.0, 30_000.0).force_based(true);
    let mooring =
        JointDesc::new(0, 0, 2, JointKind::Prismatic { axis: Vec3::Y }).anchored([0.0, -0.1, 0.0], Vec3::ZERO);
    let bodies = [BodyDesc::fixed(0), raft.collider(ColliderDesc::cuboid([4.0, 0.1, 4.0])), car()];
    assert_near(state(&after(&on_earth(bodies).joint(mooring.motor(spring)), 400), 2).position.y, -0.2, 0.005);
}

#[test]
fn it_drives_over_a_light_plank_without_flinging_it() {
    let plank = BodyDesc::dynamic(2).position([0.0, 0.03, -4.0]).collider(ColliderDesc::cuboid([2.0, 0.03, 0.5]));
    let world = driven(&on_earth([floor(), car(), plank]), VehicleControls::new().throttle(1.0), 150);
    assert!(state(&world, 1).position.z < -15.0 && state(&world, 2).position.length() < 6.0, "{:?}", state(&world, 2));
}

#[test]
fn the_ground_decides_its_grip() {
    let ice = floor().colliders([ColliderDesc::cuboid([60.0, 0.5, 60.0]).friction(0.05)]);
    let world = driven(&on_earth([ice, car()]), VehicleControls::new().throttle(1.0), 120);
    assert_near(state(&world, 1).velocity.z, -2.0 * 0.1 * 9.81, 0.05);
    assert!(world.vehicle(1.into()).unwrap().wheels.iter().all(|wheel| wheel.skidding));
}

#[test]
fn any_spring_settles_and_a_hard_landing_meets_the_end_stop() {
    for frequency in [0.5, 1.5, 5.0, 100.0] {
        let wheels = Vec::from_iter(car().wheels.into_iter().map(|wheel| wheel.frequency(frequency)));
        let mut world = after(&on_earth([floor(), car().wheels(wheels).colliders([]).position([0.0, 3.0, 0.0])]), 0);
        for _ in 0..400 {
            steps(&mut world, 1);
            assert!(state(&world, 1).position.y > 0.2, "{frequency}: {:?}", state(&world, 1));
        }
        let sag = 9.81 / (std::f64::consts::TAU * frequency.min(7.5)).powi(2);
        assert_near(state(&world, 1).position.y, 0.65 - sag.min(0.3), 0.01);
    }
}
