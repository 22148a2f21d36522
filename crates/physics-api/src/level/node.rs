use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Extras;
use super::contents::StoredNode;
use crate::{BodyDesc, BodyId, PhysicsError, Pose, Quat, Vec3, validate};

/// One thing in a level: a body, or a marker.
#[derive(Clone, Debug)]
pub struct Node {
    name: String,
    label: String,
    source_index: u32,
    role: Role,
    pose: Pose,
    scale: Vec3,
    extras: Extras,
    /// Its id, and all else but its pose, which its copies share.
    body: Option<(BodyId, Arc<BodyDesc>)>,
}

/// What a node is for.
// Levels store a variant's position: add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Role {
    /// A fixed body, such as the ground.
    Fixed,
    /// A dynamic body.
    Prop,
    /// A fixed body that only reports what enters and leaves it.
    Sensor,
    /// A place, with no body.
    Marker,
}

impl Node {
    pub(super) fn new(stored: &StoredNode, extras: Extras, model: Option<Arc<BodyDesc>>) -> Result<Self, PhysicsError> {
        let position = Vec3::from(stored.position.map(f64::from));
        let rotation = Quat::from(stored.rotation.map(f64::from));
        let scale = Vec3::from(stored.scale.map(f64::from));
        validate::point("position", position)?;
        validate::rotation("rotation", rotation)?;
        validate::vector("scale", scale)?;
        Ok(Self {
            name: stored.name.clone(),
            label: stored.label.clone(),
            source_index: stored.source_index,
            role: stored.role,
            pose: Pose::new(position, rotation.normalized().unwrap_or_default()),
            scale,
            extras,
            body: stored.body.map(|(id, _)| BodyId::new(id)).zip(model),
        })
    }

    /// Its whole name in the glTF file, such as `Crate-prop-box.003`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its name without its role, its shape and the number of its copy, such as `Crate`.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its index among the glTF file's nodes, by which a renderer can find what to draw for it.
    pub fn source_index(&self) -> u32 {
        self.source_index
    }

    /// What it is for.
    pub fn role(&self) -> Role {
        self.role
    }

    /// Where it is in the world, and how it is turned.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// Its scale in the world, along its own axes. That of x is negative if it is mirrored. Its
    /// colliders are already of this size.
    pub fn scale(&self) -> Vec3 {
        self.scale
    }

    /// Its custom properties.
    pub fn extras(&self) -> &Extras {
        &self.extras
    }

    /// The id of its body. A marker has none.
    pub fn body(&self) -> Option<BodyId> {
        self.body.as_ref().map(|(id, _)| *id)
    }

    /// Its body as a world first has it, to spawn again or to copy under another id.
    pub fn body_desc(&self) -> Option<BodyDesc> {
        let (id, model) = self.body.as_ref()?;
        let Pose { position, rotation } = self.pose;
        Some(BodyDesc { id: *id, position, rotation, ..BodyDesc::clone(model) })
    }

    pub(super) fn is_named(&self, name: &str) -> bool {
        self.label == name || self.name == name
    }
}
