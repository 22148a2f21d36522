use lockstep_core::Timeline;

use crate::*;

fn throws() -> Timeline<Command> {
    let throw = || Command::impulse(BALL, [0.1, 1.0, 0.0]);
    let mut timeline: Timeline<_> =
        [(0, throw()), (100, throw()), (40, Command::remove(9)), (101, throw())].into_iter().collect();
    timeline.advance_frontier(130);
    timeline
}

fn follow(driver: &mut Driver<Marbles>, timeline: &mut Timeline<Command>, frame: Duration) -> Vec<Report> {
    let mut reports = Vec::new();
    while driver.wants_frame_on(timeline) {
        reports.extend_from_slice(driver.follow(timeline, frame));
    }
    reports
}

#[test]
fn five_frame_timings_give_the_same_reports() {
    let expected = follow(&mut driver(), &mut throws(), SECOND / 60);
    for frame in [SECOND / 144, SECOND / 30, ms(110), ms(400)] {
        assert_eq!(follow(&mut driver(), &mut throws(), frame), expected, "{frame:?}");
    }
    insta::assert_snapshot!(told(&expected).join("\n"));
}

#[test]
fn following_is_the_same_as_stopping_by_hand() {
    let (mut by_hand, mut timeline, mut reports) = (driver(), throws(), Vec::new());
    while timeline.reached() < timeline.frontier() {
        by_hand.set_until(Some(timeline.until())).unwrap();
        reports.extend(settle(&mut by_hand, || ms(16)));
        timeline.reach(by_hand.step()).unwrap();
        timeline.due().iter().for_each(|command| drop(by_hand.waiting().unwrap().apply(command.clone())));
    }
    assert_eq!(checksums(&reports), checksums(&follow(&mut driver(), &mut throws(), ms(16))));
}

#[test]
fn inputs_at_the_frontier_land_where_the_world_waits_once_it_moves_on() {
    let (mut driver, mut timeline) = (driver(), throws());
    follow(&mut driver, &mut timeline, ms(16));
    timeline.insert(130, Command::remove(BALL)).unwrap();
    assert_eq!((driver.follow(&mut timeline, SECOND).len(), driver.world().body_count()), (0, 2));
    timeline.advance_frontier(133);
    assert_eq!(driver.follow(&mut timeline, Duration::ZERO), []);
    assert_eq!((driver.step(), driver.world().body_count()), (130, 1));
}

#[test]
fn a_new_run_follows_the_timeline_from_its_start() {
    let (mut driver, mut timeline) = (driver(), throws());
    let first = follow(&mut driver, &mut timeline, ms(16));
    driver.set_run(1);
    assert_eq!(checksums(&follow(&mut driver, &mut timeline, ms(16))), checksums(&first));
}
