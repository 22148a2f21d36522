//! The bare driver's clock, on the test backend.

mod pace;
mod stops;
mod timeline;

use std::time::Duration;

use lockstep_core::{Driver, Report};
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;

const BALL: BodyId = BodyId::new(1);
const SECOND: Duration = Duration::from_secs(1);

/// A ball that lands on a floor at step 27, and is asleep by step 90.
fn driver_at(rate: u32) -> Driver<Marbles> {
    let floor = BodyDesc::fixed(0).position([0.0, -0.5, 0.0]).collider(ColliderDesc::cuboid([50.0, 0.5, 50.0]));
    let ball =
        BodyDesc::dynamic(BALL).position([0.0, 1.5, 0.0]).collider(ColliderDesc::ball(0.5).report_collisions(true));
    Driver::new(WorldDesc::new().body(floor).body(ball), Rate::new(rate).unwrap()).unwrap()
}

fn driver() -> Driver<Marbles> {
    driver_at(60)
}

fn going_to(until: u64) -> Driver<Marbles> {
    let mut driver = driver();
    driver.set_until(Some(until)).unwrap();
    driver
}

fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

/// Takes frames for as long as the driver wants them.
fn settle(driver: &mut Driver<Marbles>, mut frame: impl FnMut() -> Duration) -> Vec<Report> {
    let mut reports = Vec::new();
    while driver.wants_frame() {
        reports.extend_from_slice(driver.frame(frame()));
    }
    reports
}

fn told(reports: &[Report]) -> Vec<String> {
    let tell = |report: &Report| match report {
        Report::Event { run, event, .. } => {
            let kind = format!("{:?}", event.kind);
            format!("run {run}, step {}: {}", event.step, kind.split(' ').next().unwrap())
        }
        Report::Reached { run, step, .. } => format!("run {run}, step {step}: reached"),
        Report::Refused { run, step, error, .. } => format!("run {run}, step {step}: {error}"),
        other => panic!("{other:?}"),
    };
    reports.iter().map(tell).collect()
}

fn checksums(reports: &[Report]) -> Vec<Checksum> {
    let checksum = |report: &Report| if let Report::Reached { checksum, .. } = report { Some(*checksum) } else { None };
    reports.iter().filter_map(checksum).collect()
}
