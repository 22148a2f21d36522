use std::time::Duration;

use lockstep_core::{Driver, Report, Scene};
use lockstep_physics_api::*;

use super::Backend;
use crate::scenes::{sample, whole_timeline};

/// The checksum at every step, from a timeline that stops at each.
fn checksums(scene: &Scene, frame_ms: f64) -> Vec<Checksum> {
    let mut timeline = scene.commands();
    (0..scene.steps).for_each(|step| timeline.insert(step, Command::Wake { body: BodyId::new(0) }).unwrap());
    let (frame, mut now) = (Duration::from_secs_f64(frame_ms / 1e3), Duration::ZERO);
    let (mut driver, mut found) = (Driver::<Backend>::new(scene.world.clone(), scene.rate).unwrap(), Vec::new());
    while driver.step() < scene.steps {
        now += frame;
        timeline.advance_frontier(scene.steps.min(now.as_millis() as u64 / 50 * 3));
        found.extend(driver.follow(&mut timeline, frame).iter().filter_map(|report| match report {
            Report::Reached { checksum, .. } => Some(*checksum),
            _ => None,
        }));
    }
    found
}

#[test]
fn three_frame_timings_give_the_same_checksum_at_every_step() {
    let tower = sample("tower.json");
    let expected = checksums(&tower, 16.7);
    assert_eq!(expected.len(), 841);
    assert_eq!(checksums(&tower, 7.0), expected);
    assert_eq!(checksums(&tower, 400.0), expected);
}

#[test]
fn leaving_out_the_last_throw_changes_the_world_after_it_and_not_before() {
    let mut tower = sample("tower.json");
    let thrown = checksums(&tower, 400.0);
    assert!(
        matches!(tower.inputs.pop().unwrap(), last if last.step == 420 && matches!(last.input, Command::Impulse { .. }))
    );
    let held = checksums(&tower, 400.0);
    assert_eq!(held[..=420], thrown[..=420]);
    assert!(held[421..].iter().zip(&thrown[421..]).all(|(held, thrown)| held != thrown));
}

#[test]
fn catching_up_takes_a_frame_for_each_second_however_many_stops_there_are() {
    let mut pile = sample("pile-1000.json");
    // The count of frames depends on the timeline alone, so the bodies may as well be far apart.
    pile.world.bodies.iter_mut().for_each(|body| body.colliders.clear());
    let (mut driver, mut timeline) =
        (Driver::<Backend>::new(pile.world.clone(), pile.rate).unwrap(), whole_timeline(&pile));
    let (mut frames, mut reports) = (0, 0);
    while driver.wants_frame_on(&timeline) {
        reports += driver.follow(&mut timeline, Duration::from_millis(16)).len();
        frames += 1;
    }
    assert_eq!((driver.step(), frames, reports), (600, 10, 200));
}
