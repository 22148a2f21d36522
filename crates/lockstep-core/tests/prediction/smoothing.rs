use lockstep_core::Smoothing;
use lockstep_physics_api::Vec3;

use crate::rink::*;

const HOME: Vec3 = Vec3::new(4.0, 0.0, 0.0);

/// The frame in which it turns out that the target was moved up.
fn corrected(height: f64, smoothing: Smoothing, frontier: u64) -> Host {
    let mut host = Host::new();
    host.prediction.set_smoothing(smoothing);
    host.theirs(5, Move::Place(TARGET, [4.0, height, 0.0]));
    host.play_to(5, 8);
    host.frame(frontier, frontier + 8);
    host
}

#[test]
fn a_corrected_body_slides_from_where_it_was_drawn() {
    // The confirmed game stops short of the copy, comes level with it, or passes it.
    for frontier in [6, 13, 20] {
        let mut host = corrected(1.0, Smoothing::default(), frontier);
        assert_eq!(host.predicted(TARGET).y, 1.0);
        let first = 1.0 - host.drawn(TARGET).y;
        assert!(first > 0.75 && host.prediction.is_settling());

        host.play_to(frontier + 3, 8);
        assert!((1.0 - host.drawn(TARGET).y - first / 2.0).abs() < 1e-6, "three frames are one half-life");
        assert_eq!(host.prediction.simulation().check(), host.expected());

        host.play_to(90, 8);
        assert_eq!((host.drawn(TARGET).y, host.prediction.is_settling()), (1.0, false));
    }
}

#[test]
fn a_second_correction_goes_on_from_the_first() {
    let mut host = corrected(1.0, Smoothing::default(), 6);
    assert_eq!(host.drawn(TARGET), HOME);
    host.theirs(6, Move::Place(TARGET, [4.0, 3.0, 0.0]));
    host.play_to(7, 8);
    assert_eq!(host.predicted(TARGET).y, 3.0);
    assert!((0.2..0.21).contains(&host.drawn(TARGET).y));
}

#[test]
fn a_long_correction_is_shown_at_once() {
    assert_eq!(corrected(30.0, Smoothing::default(), 6).drawn(TARGET).y, 30.0);
}

#[test]
fn smoothing_can_be_switched_off() {
    assert_eq!(corrected(1.0, Smoothing::NONE, 6).drawn(TARGET).y, 1.0);
}

#[test]
fn nothing_slides_into_a_new_run() {
    let mut host = corrected(1.0, Smoothing::default(), 6);
    host.play_to(9, 8);
    host.theirs(9, Move::Restart);
    host.play_to(10, 8);
    assert_eq!(host.drawn(TARGET), HOME);
}
