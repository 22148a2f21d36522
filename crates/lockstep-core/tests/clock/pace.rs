use crate::*;

fn steps_in(driver: &mut Driver<Marbles>, frames: &[Duration]) -> Vec<u64> {
    let take = |frame: &Duration| {
        let before = driver.step();
        driver.frame(*frame);
        driver.step() - before
    };
    frames.iter().map(take).collect()
}

#[test]
fn far_behind_it_takes_a_second_of_steps_a_frame_and_close_behind_it_keeps_times_pace() {
    assert_eq!(steps_in(&mut going_to(136), &[ms(1); 4]), [60, 60, 16, 0]);
    assert_eq!(steps_in(&mut going_to(135), &[ms(1), ms(1), ms(1), ms(50), ms(100), SECOND]), [60, 60, 0, 3, 6, 6]);

    let mut fast = driver_at(240);
    fast.set_until(Some(300)).unwrap();
    assert_eq!(steps_in(&mut fast, &[ms(1), ms(25)]), [240, 6]);
}

#[test]
fn a_free_world_keeps_times_pace_up_to_a_second_a_frame() {
    assert_eq!(steps_in(&mut driver(), &[ms(10), ms(10), ms(30), Duration::MAX, Duration::ZERO]), [0, 1, 2, 60, 0]);
    assert_eq!(steps_in(&mut driver(), &[ms(7); 100_000]).iter().sum::<u64>(), 42_000);
}

#[test]
fn a_host_may_lower_or_raise_the_cap() {
    let mut driver = going_to(1_000);
    driver.set_frame_cap(5);
    assert_eq!(steps_in(&mut driver, &[SECOND]), [5]);
    driver.set_frame_cap(600);
    assert_eq!(steps_in(&mut driver, &[ms(1); 2]), [600, 395]);
}

#[test]
fn reduced_motion_stops_a_free_world_but_not_one_on_until() {
    let mut driver = driver();
    driver.set_reduced_motion(true);
    assert_eq!((steps_in(&mut driver, &[SECOND]), driver.wants_frame()), (vec![0], false));
    driver.set_until(Some(5)).unwrap();
    assert_eq!(told(&settle(&mut driver, || ms(16))), ["run 0, step 5: reached"]);
}

#[test]
fn waiting_banks_no_time_but_a_stop_keeps_its_fraction() {
    let mut driver = going_to(1);
    assert_eq!(steps_in(&mut driver, &[ms(30), SECOND * 9]), [1, 0]);
    driver.set_until(Some(10)).unwrap();
    // Of the first frame, 13.3 ms are left.
    assert_eq!(steps_in(&mut driver, &[ms(3), ms(1)]), [0, 1]);
}

#[test]
fn drawn_poses_lie_between_the_last_two_steps_but_not_across_a_teleport() {
    let drawn = |driver: &Driver<Marbles>| driver.drawn_bodies().last().unwrap().position;
    let height_at = |step: u64| {
        let mut driver = going_to(step);
        driver.frame(SECOND);
        driver.world().body(BALL).unwrap().position.y
    };
    let mut driver = driver();
    driver.frame(ms(175));
    assert!((drawn(&driver).y - (height_at(9) + height_at(10)) / 2.0).abs() < 1e-12);
    assert_eq!(driver.world().body(BALL).unwrap().position.y, height_at(10));

    driver.set_until(Some(10)).unwrap();
    driver.waiting().unwrap().apply(Command::teleport(BALL, [30.0, 5.0, 0.0])).unwrap();
    assert_eq!(drawn(&driver).x, 30.0);
    driver.set_until(None).unwrap();
    driver.frame(ms(10));
    assert_eq!((driver.step(), drawn(&driver).x), (11, 30.0));
}
