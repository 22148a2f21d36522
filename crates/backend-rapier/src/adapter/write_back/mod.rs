//! Partial rollback: makes a world like another, at the cost of the bodies that may differ.
//!
//! Handles differ between the two, so all is matched by id. Rapier takes the changes in with its next
//! step, as it would a user's. A step of no length would be simpler, and would visit every contact in the world.

mod bodies;
mod joints;
mod sleep;
mod touches;
mod warm_starts;

use std::collections::BTreeSet;

use lockstep_physics_api as api;

use super::bodies::id_of;
use super::events::Collector;
use super::rapier::prelude::*;
use super::terrain::Dispatcher;
use super::{Rapier, State};
use sleep::KeptSleep;
use touches::Untold;
pub(super) use warm_starts::WarmStarts;

/// What a write-back leaves for the next step to do.
#[derive(Clone)]
pub(super) struct Aftermath {
    sleep: KeptSleep,
    untold: Vec<Untold>,
}

impl Aftermath {
    pub(super) fn before_step(&mut self, bodies: &mut RigidBodySet) {
        self.sleep.hold(bodies);
    }

    /// Gives what is left for the step after.
    pub(super) fn after_step(self, state: &mut State, collector: &Collector) -> Option<Self> {
        state.narrow_phase.set_query_dispatcher(Dispatcher::new(state.edition));
        self.sleep.release(&mut state.bodies);
        let untold = touches::tell(&self.untold, |body| self.sleep.has(body), state, collector);
        (!untold.is_empty()).then(|| Self { sleep: KeptSleep::default(), untold })
    }
}

pub(super) fn write_back(world: &mut Rapier, source: &Rapier, changed: &BTreeSet<api::BodyId>) -> bool {
    // Edits that no step has taken in are in private lists of Rapier's.
    if world.state.pending.anything || source.state.pending.anything {
        return false;
    }
    let earlier = world.state.aftermath.take().into_iter().flat_map(|aftermath| aftermath.untold);
    let mut suspects: Vec<api::BodyId> = earlier.flat_map(|untold| untold.bodies).collect();

    let inserted: Vec<_> = changed.iter().filter_map(|id| bodies::write_back(world, source, *id)).collect();
    let (state, source) = (&mut world.state, &source.state);
    joints::write_back(state, source, changed);
    state.extension.write_back(&source.extension, changed);
    (state.steps, state.gravity) = (source.steps, source.gravity);
    // The rules know nothing of the colliders that have gone, so no event may name them.
    state.pending.removed.clear();
    state.pending.anything |= state.pending.joints;

    let mut dispatcher = Dispatcher::new(state.edition);
    dispatcher.warm_starts = WarmStarts::of(state, source, changed.iter().copied());
    state.narrow_phase.set_query_dispatcher(dispatcher);

    let in_play: Vec<_> = state.islands.active_bodies().chain(inserted).collect();
    suspects.extend(changed);
    suspects.extend(in_play.iter().map(|handle| id_of(&state.bodies[*handle])));
    suspects.sort_unstable();
    suspects.dedup();
    let mut untold = Vec::new();
    for id in suspects {
        if let (Some(&ours), Some(theirs)) = (state.handles.get(&id), source.body(id)) {
            *state.bodies[ours].activation_mut() = *theirs.activation();
            touches::find_untold((state, &state.bodies[ours]), (source, theirs), &mut untold);
        }
    }
    state.aftermath = Some(Aftermath { sleep: KeptSleep::of(in_play), untold });
    true
}
