//! Rapier wakes each body that has been moved, and all that are near it. If they stayed awake they would
//! drift, be moved back, and wake their own neighbours, until the whole world was awake.
//!
//! So for one step a sleeper is made unable to stay awake, and Rapier takes its island out of play before it
//! solves anything. It cannot just be marked asleep: if something does hit it, it would have no floor.

use super::super::State;
use super::super::rapier::prelude::*;

/// The sleep of the bodies that the next step will wake.
#[derive(Clone, Default)]
pub(super) struct KeptSleep {
    /// Those whose sleep has yet to be noted. A command may wake one meanwhile.
    in_play: Vec<RigidBodyHandle>,
    kept: Vec<(RigidBodyHandle, RigidBodyActivation)>,
}

impl KeptSleep {
    pub(super) fn of(in_play: Vec<RigidBodyHandle>) -> Self {
        Self { in_play, kept: Vec::new() }
    }

    pub(super) fn has(&self, body: RigidBodyHandle) -> bool {
        self.kept.iter().any(|(handle, _)| *handle == body)
    }

    pub(super) fn hold(&mut self, bodies: &mut RigidBodySet) {
        for handle in self.in_play.drain(..) {
            let Some(body) = bodies.get_mut(handle).filter(|body| !body.is_fixed()) else { continue };
            let activation = body.activation_mut();
            self.kept.push((handle, *activation));
            if std::mem::take(&mut activation.sleeping) {
                (activation.time_until_sleep, activation.normalized_linear_threshold) = (0.0, Real::MAX);
            }
        }
    }

    pub(super) fn release(&self, bodies: &mut RigidBodySet) {
        for &(handle, kept) in &self.kept {
            let Some(&now) = bodies.get(handle).map(RigidBody::activation) else { continue };
            if kept.sleeping {
                let activation = bodies[handle].activation_mut();
                *activation = kept;
                if !now.sleeping {
                    activation.wake_up(true);
                }
            } else if now.time_since_can_sleep > 0.0 && now.time_since_can_sleep <= kept.time_since_can_sleep {
                // It was still in this step too, and being moved has only restarted its count.
                bodies[handle].activation_mut().time_since_can_sleep += kept.time_since_can_sleep;
            }
        }
    }
}

/// Brings a body into play now, with all that a change to it would wake, so that their sleep can be kept.
pub(super) fn wake_with_neighbours(state: &mut State, handle: RigidBodyHandle) {
    for body in neighbours(state, &state.bodies[handle]).into_iter().chain([handle]) {
        state.islands.wake_up(&mut state.bodies, body, false);
    }
}

/// The sleepers that touch a body, or nearly do.
pub(super) fn neighbours(state: &State, body: &RigidBody) -> Vec<RigidBodyHandle> {
    let pairs = body.colliders().iter().flat_map(|collider| state.narrow_phase.contact_pairs_with(*collider));
    let colliders = pairs.flat_map(|pair| [pair.collider1, pair.collider2]);
    let parents = colliders.filter_map(|collider| state.colliders.get(collider)?.parent());
    parents.filter(|parent| state.bodies[*parent].is_sleeping() && !state.bodies[*parent].is_fixed()).collect()
}
