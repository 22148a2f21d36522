//! Follows a scene's ids through its inputs, so that a mistake is found before any step is taken.

use std::collections::BTreeMap;

use lockstep_physics_api::{BodyDesc, BodyId, Cause, Command, JointDesc, JointId};

use crate::limits::{MAX_BODIES, MAX_COLLIDERS, MAX_JOINTS};
use crate::{Scene, SceneError, Step};

type Checked = Result<(), String>;

#[derive(Default)]
struct Ids<'a> {
    /// Each body, with every joint that was ever put on it.
    bodies: BTreeMap<BodyId, (&'a BodyDesc, Vec<JointId>)>,
    joints: BTreeMap<JointId, &'a JointDesc>,
    colliders: usize,
    removed_bodies: BTreeMap<BodyId, Step>,
    removed_joints: BTreeMap<JointId, Step>,
}

pub(crate) fn check_ids(scene: &Scene) -> Result<(), SceneError> {
    let mut ids = Ids::default();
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
            _ => {}
        }
        Ok(())
    }

    fn spawn(&mut self, body: &'a BodyDesc) -> Checked {
        fits_32_bits(body.id.to_bits())?;
        if self.bodies.insert(body.id, (body, Vec::new())).is_some() {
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
            self.require_body(body)?;
            self.bodies.entry(body).and_modify(|(_, joints)| joints.push(joint.id));
        }
        within("joints", self.joints.len(), MAX_JOINTS)
    }

    fn remove(&mut self, step: Step, id: BodyId) {
        let Some((body, joints)) = self.bodies.remove(&id) else { return };
        self.colliders -= body.colliders.len();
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

    fn require_body(&self, id: BodyId) -> Checked {
        if self.bodies.contains_key(&id) { Ok(()) } else { Err(gone(Cause::NoBody(id), self.removed_bodies.get(&id))) }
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
