//! The rules have been told of what touches in the source, and Rapier will report changes from what
//! touches here. The difference is owed to them, or a car that is in a gate would enter it twice.

use lockstep_physics_api as api;

use super::super::events::Collector;
use super::super::rapier::prelude::*;
use super::super::{State, bodies, events};

/// Two colliders that touch in one world and not in the other.
#[derive(Clone)]
pub(super) struct Untold {
    colliders: [ColliderHandle; 2],
    pub(super) bodies: [api::BodyId; 2],
    is_touching_here: bool,
}

/// Adds what is `owed` to the events of the step that has just been taken, and gives what is owed still.
///
/// That is a change between two bodies that are at rest, where one `was_woken` only by the write-back.
/// A pair that is just on the edge of touching may come out either way, and in the source it is not looked at.
pub(super) fn tell(
    owed: &[Untold],
    was_woken: impl Fn(RigidBodyHandle) -> bool,
    state: &State,
    collector: &Collector,
) -> Vec<Untold> {
    for untold in owed {
        let pair = state.narrow_phase.contact_pair(untold.colliders[0], untold.colliders[1]);
        // A contact's normal is from Rapier's first collider.
        let colliders = pair.map_or(untold.colliders, |pair| [pair.collider1, pair.collider2]);
        let contact = || pair.and_then(|pair| events::deepest_contact(&state.colliders, pair)).unwrap_or_default();
        collector.add_untold(colliders, untold.is_touching_here.then(contact));
    }
    collector.take_back(|[a, b], is_touching_here| {
        let parents = [state.colliders.get(a)?.parent()?, state.colliders.get(b)?.parent()?];
        let bodies = parents.map(|parent| &state.bodies[parent]);
        let was_owed = || owed.iter().any(|untold| untold.colliders == [a, b] || untold.colliders == [b, a]);
        let is_at_rest = bodies.iter().all(|body| body.is_fixed() || body.is_sleeping());
        (is_at_rest && (was_owed() || parents.into_iter().any(&was_woken))).then(|| Untold {
            colliders: [a, b],
            bodies: bodies.map(bodies::id_of),
            is_touching_here,
        })
    })
}

/// A collider in either world: its body, and its place among that body's colliders.
type Place = (api::BodyId, usize);

/// Adds the differences of one body that are not there yet.
pub(super) fn find_untold(ours: (&State, &RigidBody), theirs: (&State, &RigidBody), untold: &mut Vec<Untold>) {
    let (state, here, there) = (ours.0, reported_touches(ours), reported_touches(theirs));
    let begun = here.iter().filter(|pair| !there.contains(pair)).map(|pair| (pair, true));
    let ended = there.iter().filter(|pair| !here.contains(pair)).map(|pair| (pair, false));
    for (pair, is_touching_here) in begun.chain(ended) {
        let collider = |(id, place): Place| Some(*state.body(id)?.colliders().get(place)?);
        if let [Some(a), Some(b)] = pair.map(collider)
            && untold.iter().all(|known| known.colliders != [a, b])
        {
            untold.push(Untold { colliders: [a, b], bodies: pair.map(|(id, _)| id), is_touching_here });
        }
    }
}

/// The touches of a body whose beginning and end are events, each in ascending order.
fn reported_touches((state, body): (&State, &RigidBody)) -> Vec<[Place; 2]> {
    let reports = |handle: ColliderHandle| {
        state.colliders.get(handle).is_some_and(|other| other.active_events().contains(ActiveEvents::COLLISION_EVENTS))
    };
    let mut touches = Vec::new();
    for handle in body.colliders() {
        let solid = state.narrow_phase.contact_pairs_with(*handle);
        let solid = solid.filter(|pair| reports(pair.collider1) || reports(pair.collider2));
        let solid = solid.filter(|pair| pair.has_any_active_contact()).map(|pair| [pair.collider1, pair.collider2]);
        let sensed = state.narrow_phase.intersection_pairs_with(*handle);
        let sensed = sensed.filter(|(.., overlaps)| *overlaps).map(|(a, b, _)| [a, b]);
        for [a, b] in solid.chain(sensed) {
            touches.extend(place_of(state, a).zip(place_of(state, b)).map(|(a, b)| [a.min(b), a.max(b)]));
        }
    }
    touches
}

fn place_of(state: &State, handle: ColliderHandle) -> Option<Place> {
    let body = &state.bodies[state.colliders.get(handle)?.parent()?];
    Some((bodies::id_of(body), body.colliders().iter().position(|other| *other == handle)?))
}
