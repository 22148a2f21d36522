//! A sweep takes shapes that come within the solver's slop for touching. So a fast body that has just
//! left a sensor, or stops just short of one, would be said to cross it, and would enter it twice.

use super::super::Edition;
use super::super::rapier::parry::query::QueryDispatcher;
use super::super::rapier::parry::query::sweep_toi::Sweep;
use super::super::rapier::prelude::*;
use super::super::terrain::Dispatcher;

/// Whether two shapes that a sweep found to meet are only parting as it starts, or still closing as it ends.
/// The poses are the second's, in the first's frame.
pub(in super::super) fn is_near_miss([a, b]: [&dyn Shape; 2], [start, end]: [Pose; 2], slop: Real) -> bool {
    let geometry = Dispatcher::new(Edition::Second);
    let path = Sweep::from_poses(&start, &end, Vector::ZERO);
    // Parry's `contact` would give a normal, but finds nothing within a few millimetres of a large box.
    let gap_at = |time: Real| geometry.distance(&path.transform_at(time), a, b).map_or(Real::MAX, |gap| gap.distance);
    let moment = (slop / start.translation.distance(end.translation)).min(1.0);
    let is_nearest_at = |time: Real, inward: Real| gap_at(time) < gap_at(time + inward).min(2.0 * slop);
    geometry.intersection_test(&start, a, b).is_ok_and(|test| !test.intersecting)
        && (is_nearest_at(0.0, moment) || is_nearest_at(1.0, -moment))
}
