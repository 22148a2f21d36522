use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

/// Stops three times, and throws the ball at each stop.
fn three_throws(mut frame: impl FnMut() -> Duration) -> Vec<Report> {
    let (mut driver, mut reports) = (driver(), Vec::new());
    for until in [10, 100, 103, 200] {
        driver.set_until(Some(until)).unwrap();
        reports.extend(settle(&mut driver, &mut frame));
        driver.waiting().unwrap().apply(Command::impulse(BALL, [0.1, 1.0, 0.0])).unwrap();
    }
    reports
}

#[test]
fn a_world_stops_at_until_and_says_so_once_after_that_frames_collisions() {
    let mut driver = going_to(40);
    assert_eq!(told(driver.frame(ms(16))), ["run 0, step 27: CollisionStarted", "run 0, step 40: reached"]);
    for _ in 0..5 {
        driver.set_until(Some(40)).unwrap();
        assert_eq!(driver.frame(SECOND), []);
    }
    assert_eq!((driver.step(), driver.wants_frame()), (40, false));
}

#[test]
fn a_change_while_waiting_lands_at_that_step() {
    let mut driver = going_to(20);
    assert!(driver.waiting().is_none());
    driver.frame(ms(16));
    let (mut by_hand, throw) = (driver.world().clone(), Command::impulse(BALL, [1.0, 2.0, 0.0]));
    driver.frame(SECOND * 3);
    driver.waiting().unwrap().apply(throw.clone()).unwrap();
    driver.frame(SECOND * 3);
    driver.set_until(Some(30)).unwrap();
    assert!(driver.waiting().is_none());

    by_hand.apply(&throw).unwrap();
    (20..30).for_each(|_| by_hand.step(&mut Vec::new()));
    assert_eq!(checksums(&settle(&mut driver, || ms(16))), [by_hand.checksum()]);
}

#[test]
fn until_in_the_past_is_an_error_and_at_the_present_owes_one_report_of_the_arrival() {
    let mut driver = driver();
    driver.frame(ms(100));
    let arrival = driver.checksum();
    assert_eq!(
        driver.set_until(Some(5)).unwrap_err().to_string(),
        "cannot wait at step 5: the world is already at step 6"
    );
    assert_eq!(driver.until(), None);

    driver.set_until(Some(6)).unwrap();
    driver.waiting().unwrap().apply(Command::teleport(BALL, [9.0; 3])).unwrap();
    assert_eq!(checksums(&settle(&mut driver, || Duration::ZERO)), [arrival]);
    assert_ne!(driver.checksum(), arrival);
}

#[test]
fn frame_lengths_from_a_144th_to_four_tenths_of_a_second_give_the_same_reports() {
    let expected = three_throws(|| SECOND / 60);
    for frame in [SECOND / 144, SECOND / 30, ms(110), ms(400)] {
        assert_eq!(three_throws(|| frame), expected, "{frame:?}");
    }
    insta::assert_snapshot!(format!("{}\n{:?}", told(&expected).join("\n"), checksums(&expected)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn so_do_random_frame_lengths(micros in prop::collection::vec(prop_oneof![0..20_000_u64, 0..2_000_000_u64], 0..40)) {
        let mut frames = micros.into_iter().chain([5_000]).map(Duration::from_micros).cycle();
        prop_assert_eq!(three_throws(|| frames.next().unwrap()), three_throws(|| SECOND / 60));
    }
}

#[test]
fn a_sleeping_world_wants_frames_only_once_until_moves() {
    let mut driver = driver();
    settle(&mut driver, || ms(16));
    assert!(driver.world().is_asleep());
    let until = driver.step() + 3;
    driver.set_until(Some(until)).unwrap();
    assert!(driver.wants_frame());
    assert_eq!(told(&settle(&mut driver, || ms(16))), [format!("run 0, step {until}: reached")]);
}

#[test]
fn a_new_run_starts_from_the_description() {
    let mut driver = going_to(40);
    let first = settle(&mut driver, || ms(16));
    driver.waiting().unwrap().apply(Command::remove(BALL)).unwrap();
    driver.set_run(0);
    assert_eq!(driver.step(), 40);

    driver.set_run(7);
    assert_eq!((driver.step(), driver.world().body(BALL).unwrap().position.y), (0, 1.5));
    let second = settle(&mut driver, || ms(16));
    assert_eq!(told(&second), ["run 7, step 27: CollisionStarted", "run 7, step 40: reached"]);
    assert_eq!(checksums(&second), checksums(&first));
}
