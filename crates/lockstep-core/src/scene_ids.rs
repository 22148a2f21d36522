//! Follows a scene's ids through its inputs, so that a mistake is found before any step is taken.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_physics_api::level::Level;
use lockstep_physics_api::{BodyDesc, BodyId, Cause, Command, JointDesc, JointId};

use crate::limits::{MAX_BODIES, MAX_COLLIDERS, MAX_JOINTS};
use crate::{Scene, SceneError, Step};

type Checked = Result<(), String>;

#[derive(Default)]
struct Ids<'a> {
    bodies: BTreeMap<BodyId, Attached>,
    joints: BTreeMap<JointId, &'a JointDesc>,
    colliders: usize,
    removed_bodies: BTreeMap<BodyId, Step>,
    removed_joints: BTreeMap<JointId, Step>,
}

/// What is on a body.
struct Attached {
    colliders: BTreeSet<u32>,
    /// Every joint that was ever put on it.
    joints: Vec<JointId>,
}

pub(crate) fn check_ids(scene: &Scene) -> Result<(), SceneError> {
    let mut ids = Ids::default();
    for body in scene.level.iter().flat_map(Level::bodies) {
        ids.spawn(&body).map_err(|cause| SceneError::new("level", cause))?;
    }
    for (index, body) in scene.world.bodies.iter().enumerate() {
        ids.spawn(body).map_err(|cause| SceneError::new(format!("bodies[{index}]"), cause))?;
    }
    for (index, joint) in scene.world.joints.iter().enumerate() {
        ids.add_joint(joint).map_err(|cause| SceneError::new(format!("joints[{index}]"), cause))?;
    }
    let mut inputs: Vec<_> = scene.inputs.iter().enumerate().collect();
    inputs.sort_by_key(|(_, input)| input.step);
    inputs.into_iter().try_for_each(|(index, input)| {
        ids.apply(input.step, &input.input).map_err(|cause| SceneError::at_input(index, input.step, cause))
    })
}

impl<'a> Ids<'a> {
    fn apply(&mut self, step: Step, command: &'a Command) -> Checked {
        match command {
            Command::Spawn(body) => return self.spawn(body),
            Command::AddJoint(joint) => return self.add_joint(joint),
            _ => {}
        }
        if let Some(body) = command.body() {
            self.require_body(body)?;
        }
        if let Some(id) = command.joint() {
            let joint = self.joints.get(&id).ok_or_else(|| gone(Cause::NoJoint(id), self.removed_joints.get(&id)))?;
            command.edited(joint).map_err(|error| error.to_string())?;
        }
        match *command {
            Command::Remove { body } => self.remove(step, body),
            Command::RemoveJoint { joint } => self.remove_joint(step, joint),
            Command::AddCollider { body, .. } => {
                let colliders = &mut self.require_body(body)?.colliders;
                colliders.insert(colliders.last().map_or(0, |last| last + 1));
                self.colliders += 1;
                within("colliders", self.colliders, MAX_COLLIDERS)?;
            }
            Command::SetCollider { body, index, .. } => self.require_collider(body, index)?,
            Command::RemoveCollider { body, index } => {
                self.require_collider(body, index)?;
                self.require_body(body)?.colliders.remove(&index);
                self.colliders -= 1;
            }
            _ => {}
        }
        Ok(())
    }

    fn spawn(&mut self, body: &BodyDesc) -> Checked {
        fits_32_bits(body.id.to_bits())?;
        let attached = Attached { colliders: (0..body.colliders.len() as u32).collect(), joints: Vec::new() };
        if self.bodies.insert(body.id, attached).is_some() {
            return Err(Cause::BodyExists(body.id).to_string());
        }
        self.colliders += body.colliders.len();
        within("bodies", self.bodies.len(), MAX_BODIES).and(within("colliders", self.colliders, MAX_COLLIDERS))
    }

    fn add_joint(&mut self, joint: &'a JointDesc) -> Checked {
        fits_32_bits(joint.id.to_bits())?;
        if self.joints.insert(joint.id, joint).is_some() {
            return Err(Cause::JointExists(joint.id).to_string());
        }
        for body in joint.bodies {
            self.require_body(body)?.joints.push(joint.id);
        }
        within("joints", self.joints.len(), MAX_JOINTS)
    }

    fn remove(&mut self, step: Step, id: BodyId) {
        let Some(Attached { colliders, joints }) = self.bodies.remove(&id) else { return };
        self.colliders -= colliders.len();
        self.removed_bodies.insert(id, step);
        for joint in joints {
            if self.joints.get(&joint).is_some_and(|joint| joint.bodies.contains(&id)) {
                self.remove_joint(step, joint);
            }
        }
    }

    fn remove_joint(&mut self, step: Step, id: JointId) {
        self.joints.remove(&id);
        self.removed_joints.insert(id, step);
    }

    fn require_body(&mut self, id: BodyId) -> Result<&mut Attached, String> {
        self.bodies.get_mut(&id).ok_or_else(|| gone(Cause::NoBody(id), self.removed_bodies.get(&id)))
    }

    fn require_collider(&mut self, body: BodyId, index: u32) -> Checked {
        let exists = self.require_body(body)?.colliders.contains(&index);
        if exists { Ok(()) } else { Err(Cause::NoCollider(body, index).to_string()) }
    }
}

fn gone(cause: Cause, removed_at: Option<&Step>) -> String {
    removed_at.map_or(cause.to_string(), |step| format!("{cause}; it was removed at step {step}"))
}

fn fits_32_bits(id: u64) -> Checked {
    u32::try_from(id).map(drop).map_err(|_| format!("an id in a scene is at most {}, not {id}", u32::MAX))
}

fn within(what: &'static str, count: usize, limit: usize) -> Checked {
    if count > limit { Err(Cause::TooMany { what, limit }.to_string()) } else { Ok(()) }
}
