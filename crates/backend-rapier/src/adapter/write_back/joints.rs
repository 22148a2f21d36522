//! Writes back the joints of the bodies that may differ, once those bodies are as in the source.

use std::collections::BTreeSet;
use std::sync::Arc;

use lockstep_physics_api as api;

use super::super::State;
use super::super::joints::Joint;

pub(super) fn write_back(state: &mut State, source: &State, changed: &BTreeSet<api::BodyId>) {
    if state.joints.is_empty() && source.joints.is_empty() {
        return;
    }
    let ids: BTreeSet<api::JointId> = joints_on(state, changed).chain(joints_on(source, changed)).collect();
    for id in ids {
        let theirs = source.joints.get(&id);
        let layout = |joint: &Joint| (joint.desc.bodies, joint.desc.contacts, joint.handles.len());
        if state.joints.get(&id).is_some_and(|ours| Some(layout(ours)) != theirs.map(layout)) {
            state.remove_joint(id).expect("the joint is there");
        }
        if let Some(theirs) = theirs {
            copy(state, source, theirs);
        }
    }
}

fn joints_on(state: &State, bodies: &BTreeSet<api::BodyId>) -> impl Iterator<Item = api::JointId> {
    let handles = bodies.iter().filter_map(|id| state.handles.get(id));
    let attached = handles.flat_map(|handle| state.impulse_joints.attached_joints(*handle));
    attached.map(|(.., joint)| api::JointId::from_bits(joint.data.user_data as u64))
}

/// Copies a joint, with the impulses that the solver starts from.
fn copy(state: &mut State, source: &State, theirs: &Joint) {
    let parts = theirs.handles.iter().filter_map(|handle| source.impulse_joints.get(*handle));
    let handles = match state.joints.remove(&theirs.desc.id) {
        Some(ours) => ours.handles,
        None => {
            if !theirs.desc.contacts {
                state.reconsider_contacts_between(&theirs.desc);
            }
            state.pending.joints = true;
            let [a, b] = theirs.desc.bodies.map(|id| state.handles[&id]);
            parts.clone().map(|part| state.impulse_joints.insert(a, b, part.data, true)).collect()
        }
    };
    for (handle, part) in handles.iter().zip(parts) {
        if let Some(ours) = state.impulse_joints.get_mut(*handle, false) {
            (ours.data, ours.impulses) = (part.data, part.impulses);
        }
    }
    state.joints.insert(theirs.desc.id, Joint { desc: Arc::clone(&theirs.desc), handles });
}
