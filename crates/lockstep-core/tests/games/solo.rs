use std::time::Duration;

use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;

use crate::probe::*;

fn solo(rate: u32) -> Solo<Probe, Marbles> {
    Solo::new(&Config::new(world()).rate(Rate::new(rate).unwrap())).unwrap()
}

fn replayed(record: &Record<Probe>) -> Record<Probe> {
    let mut runner = Runner::new(start(&record.config), record.timeline());
    let mut again = Record::of(runner.simulation());
    runner.run_to(record.steps, |stepped| again.append(&stepped));
    again
}

#[test]
fn an_input_lands_on_the_next_step_and_is_recorded_at_any_rate() {
    for (rate, frame_micros) in [(60, 16_667), (240, 16_667), (240, 1_000), (30, 6_944), (240, 400_000)] {
        let (mut solo, frame) = (solo(rate), Duration::from_micros(frame_micros));
        let (mut sent, mut time) = (Vec::new(), Duration::ZERO);
        for input in [kick(), Order::Score, Order::Refuse, Order::Spawn(0.4), Order::Restart, Order::Score] {
            sent.push((solo.simulation().step(), Entry::input(ANN, input.clone())));
            solo.input(input);
            for _ in 0..800_000 / frame_micros {
                solo.frame(frame);
                time += frame;
            }
        }
        let record = solo.record();
        assert_eq!(u128::from(record.steps), time.as_micros() * u128::from(rate) / 1_000_000);
        assert_eq!(record.entries[1..], sent, "the refused input stays too");
        assert_eq!(record.outcomes, [(sent[1].0, 1), (sent[5].0, 2)]);
        assert_eq!(record.checks.len() as u64, record.steps / 60);
        assert_eq!(replayed(record), *record, "{rate} steps a second, frames of {frame:?}");
    }
}

#[test]
fn a_record_that_ends_on_a_step_with_an_input_replays() {
    let mut solo = solo(60);
    solo.advance(59);
    solo.input(Order::Score);
    solo.advance(1);
    solo.input(kick());
    assert_eq!((solo.record().outcomes.len(), solo.record().checks.len()), (1, 1));
    assert_eq!(replayed(solo.record()), *solo.record());
}

#[test]
fn a_frame_takes_at_most_a_second_of_steps() {
    let mut solo = solo(240);
    solo.frame(Duration::from_secs(300));
    assert_eq!(solo.simulation().step(), 240);
    solo.set_frame_cap(10);
    solo.frame(Duration::MAX);
    assert_eq!(solo.simulation().step(), 250);
}

#[test]
fn a_resting_game_wants_no_frames_until_an_input_comes() {
    let mut solo = solo(60);
    let mut frames = 0;
    while solo.wants_frame() {
        solo.frame(Duration::from_millis(7));
        frames += 1;
        assert!(frames < 1_000, "it never came to rest");
    }
    assert!(solo.simulation().world().is_asleep());
    solo.input(kick());
    assert!(solo.wants_frame());
}

#[test]
fn drawing_is_between_the_last_two_steps() {
    let mut solo = solo(50);
    let height = |solo: &Solo<Probe, Marbles>| solo.simulation().world().body(BALL).unwrap().position.y;
    solo.advance(5);
    let before = height(&solo);
    solo.frame(Duration::from_millis(25));

    assert_eq!(solo.blend(), 0.25);
    let drawn = solo.drawn_bodies().find(|body| body.id == BALL).unwrap().position.y;
    assert!((drawn - (0.75 * before + 0.25 * height(&solo))).abs() < 1e-12);
}
