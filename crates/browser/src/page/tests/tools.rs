use std::sync::atomic::{AtomicU64, Ordering};

use super::*;

fn call(page: &mut Page, call: Value) {
    page.host.call_tool(serde_json::from_value(call).unwrap());
}

/// A game in which the ball has rolled to a stop.
fn played() -> Page {
    let mut live = open(json!({})).unwrap();
    call(&mut live, json!({"keepRecent": 60}));
    call(&mut live, json!({"recordGhost": [1]}));
    live.host.input(KICK).unwrap();
    live.settle();
    live
}

#[test]
fn an_instant_replay_is_drawn_until_it_ends_and_a_ghost_ends_where_its_body_did() {
    let mut live = played();
    let (end, step) = (live.ball_x(), live.status()["step"].clone());
    call(&mut live, json!({"instantReplay": {"seconds": 60, "speed": 4}}));
    assert_eq!((live.ball_x(), &live.status()["instantReplay"]["stepsLeft"]), (0.0, &step));
    live.settle();
    assert_eq!((live.ball_x(), &live.status()["instantReplay"]), (end, &Value::Null));

    let ghost = lockstep_replay::Ghost::from_bytes(live.host.take_ghost().unwrap()).unwrap();
    assert!((ghost_bodies(&ghost, 1e9)[2] - end).abs() < 0.001 && ghost_bodies(&ghost, 0.0)[2] == 0.0);
    assert_eq!(live.host.take_ghost().unwrap_err().to_string(), "there is none until recordGhost has been called");
}

#[test]
fn a_replay_takes_no_step_that_its_scout_has_not() {
    let mut replay = Page { host: watch(export(), &played().host.file().unwrap()).unwrap(), now: Duration::ZERO };
    replay.host.clear_to(7);
    replay.host.control(Control::Speed(16.0)).unwrap();
    (0..20).for_each(|frame| drop(replay.host.frame(frame * Duration::from_millis(17))));
    assert_eq!(replay.status()["step"], 7);

    replay.host.control(Control::Seek(20)).unwrap();
    replay.host.frame(Duration::from_secs(1));
    assert_eq!((&replay.status()["step"], &replay.status()["replay"]["seeking"]), (&json!(7), &json!(20)));
}

#[test]
fn a_frame_of_slow_steps_ends_when_its_time_is_up() {
    static MILLIS: AtomicU64 = AtomicU64::new(0);
    let stopwatch = || Duration::from_millis(MILLIS.fetch_add(20, Ordering::Relaxed));
    let file = played().host.file().unwrap();
    let host = super::super::watch(export(), &file, &WatchOptions::default(), stopwatch).unwrap();
    let mut replay = Page { host, now: Duration::ZERO };

    replay.host.frame(Duration::ZERO);
    replay.host.frame(Duration::from_secs(1));
    let played = replay.status()["step"].as_u64().unwrap();
    replay.host.control(Control::Seek(50)).unwrap();
    replay.host.frame(Duration::from_secs(1));
    assert!((1..=2).contains(&played) && replay.status()["step"] == played + 3, "{played}, {}", replay.status());
}
