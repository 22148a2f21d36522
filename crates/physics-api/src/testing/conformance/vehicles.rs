use super::*;

const RADIUS: f64 = 0.35;
const WHEELBASE: f64 = 2.6;
const STEERING_ANGLE: f64 = 0.3;

/// It weighs 1,000. Its engine pulls with 4,000, and its brakes hold with 8,000.
fn car() -> BodyDesc {
    let wheel = |x: f64, z: f64| WheelDesc::new([x, 0.0, z], RADIUS).brake_force(2_000.0);
    let front = |x: f64| wheel(x, -WHEELBASE / 2.0).steering_angle(STEERING_ANGLE);
    let rear = |x: f64| wheel(x, WHEELBASE / 2.0).engine_force(2_000.0).handbrake_force(9_000.0);
    let chassis = BodyDesc::dynamic(ONE).position([0.0, 0.6, 0.0]).mass(1_000.0);
    chassis.collider(ColliderDesc::cuboid([0.9, 0.25, 2.0])).wheels([front(-0.8), front(0.8), rear(-0.8), rear(0.8)])
}

fn parked<B: PhysicsBackend, const E: u32>() -> Result<B, PhysicsError> {
    let mut world = on_earth::<B, E>([floor(), car()])?;
    steps(&mut world, 180);
    Ok(world)
}

fn drive(world: &mut impl PhysicsBackend, controls: VehicleControls, count: u32) -> Checked {
    world.apply(&Command::drive(ONE, controls))?;
    steps(world, count);
    Ok(())
}

fn wheels(world: &dyn WorldView) -> Vec<WheelState> {
    world.vehicle(ONE).expect("the body has wheels").wheels
}

checks! {
    fn a_vehicle_rests_on_its_springs_with_its_wheels_on_the_ground() {
        let mut world = parked::<B, E>()?;
        let (chassis, angular_frequency) = (state(&world, ONE), std::f64::consts::TAU * 1.5);
        assert_near(chassis.position.y, RADIUS + 0.3 - 9.81 / (angular_frequency * angular_frequency), 0.005);
        for wheel in wheels(&world) {
            assert_near(chassis.position.y + wheel.pose.position.y, RADIUS, 0.002);
            assert_near(wheel.load, 9_810.0 / 4.0, 50.0);
            assert_eq!((wheel.ground.map(|ground| ground.body), wheel.skidding), (Some(FLOOR), false));
        }
        drive(&mut world, VehicleControls::new(), 1)?;
        assert!(world.is_asleep());
    }

    fn its_engine_and_its_brakes_give_the_forces_that_they_name() {
        let mut world = parked::<B, E>()?;
        drive(&mut world, VehicleControls::new().throttle(0.5), 120)?;
        assert_at(state(&world, ONE).velocity, [0.0, 0.0, -4.0], 0.05);
        drive(&mut world, VehicleControls::new().brake(0.5), 30)?;
        assert_near(state(&world, ONE).velocity.z, -2.0, 0.05);
        drive(&mut world, VehicleControls::new().brake(1.0).throttle(0.5), 90)?;
        assert_near(state(&world, ONE).velocity.z, 0.0, 0.02);
        drive(&mut world, VehicleControls::new().throttle(-0.25), 60)?;
        assert_near(state(&world, ONE).velocity.z, 1.0, 0.05);
    }

    fn its_wheels_roll_as_far_as_it_goes_and_lock_under_the_handbrake() {
        let mut world = parked::<B, E>()?;
        let before = wheels(&world)[2].pose.rotation;
        drive(&mut world, VehicleControls::new().throttle(0.25), 45)?;
        let top = (before.inverse() * wheels(&world)[2].pose.rotation) * Vec3::Y;
        assert_near(libm::atan2(-top.z, top.y) * RADIUS, -state(&world, ONE).position.z, 0.02);

        drive(&mut world, VehicleControls::new().throttle(1.0), 90)?;
        drive(&mut world, VehicleControls::new().handbrake(1.0), 5)?;
        let locked = wheels(&world);
        steps(&mut world, 5);
        let is_held = |index: usize| wheels(&world)[index].pose.rotation == locked[index].pose.rotation;
        assert_eq!([0, 2].map(|index| (locked[index].skidding, is_held(index))), [(false, false), (true, true)]);
    }

    fn it_steers_round_the_circle_that_its_wheels_point_along() {
        let mut world = parked::<B, E>()?;
        drive(&mut world, VehicleControls::new().throttle(1.0), 45)?;
        drive(&mut world, VehicleControls::new().steering(1.0), 90)?;
        let chassis = state(&world, ONE);
        assert_near(chassis.velocity.length() / -chassis.spin.y, WHEELBASE / libm::tan(STEERING_ANGLE), 0.5);
        assert!(chassis.position.x > 0.5 && chassis.velocity.length() > 2.5, "{chassis:?}");
        assert_at(wheels(&world)[0].pose.rotation * Vec3::X, [libm::cos(0.3), 0.0, libm::sin(0.3)], 1e-6);
    }

    fn it_is_copied_and_saved_with_the_world() {
        let mut unbroken = parked::<B, E>()?;
        drive(&mut unbroken, VehicleControls::new().throttle(1.0).steering(-0.6), 30)?;
        let (mut copied, mut restored) = (unbroken.clone(), on_earth::<B, E>([])?);
        restored.restore(&unbroken.snapshot().expect("a step has just been taken")).expect("the snapshot is whole");
        steps(&mut unbroken, 60);
        for world in [&mut copied, &mut restored] {
            steps(world, 60);
            assert_eq!((world.checksum(), world.vehicles()), (unbroken.checksum(), unbroken.vehicles()));
        }
    }

    fn without_its_wheels_it_drops_onto_its_chassis() {
        let mut world = parked::<B, E>()?;
        world.apply(&Command::SetWheels { body: ONE, wheels: Vec::new() })?;
        drive(&mut world, VehicleControls::new().throttle(1.0), 60)?;
        assert_at(state(&world, ONE).position, [0.0, 0.25, 0.0], 0.02);
        assert_eq!(world.vehicles(), []);
        let error = world.apply(&Command::drive(ONE, VehicleControls::new().brake(-1.0))).expect_err("it is refused");
        assert_eq!(error.path(), "controls.brake");
    }
}
