//! What a level's file holds. `docs/levels.md` gives the layout, which is frozen for version 1.
#![allow(missing_docs)]

use serde::{Deserialize, Serialize};

use super::{Extras, Role};
use crate::{BodyDesc, ColliderDesc};

pub(super) const MAGIC: &[u8; 4] = b"LSLV";
pub(super) const VERSION: u8 = 1;

/// Every index in it is in range.
pub(super) struct Contents {
    pub(super) geometries: Vec<Vec<Piece>>,
    pub(super) models: Vec<Model>,
    pub(super) extras: Vec<Extras>,
    pub(super) nodes: Vec<StoredNode>,
    pub(super) own_extras: u32,
}

/// A mesh, or with no triangles a hull, before it is scaled.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    pub points: Vec<[f32; 3]>,
    pub triangles: Vec<[u32; 3]>,
}

/// A body that nodes share. `body` has no colliders, and its id and its pose are not used.
pub struct Model {
    pub body: BodyDesc,
    pub parts: Vec<Part>,
}

/// A primitive collider. Or, with a filling, one whose shape is an empty hull or mesh: that stands
/// for a collider for each piece of a geometry.
pub struct Part {
    pub collider: ColliderDesc,
    pub filling: Option<Filling>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Filling {
    pub geometry: u32,
    /// Where the geometry's x, y and z go: its scale, with any mirroring and shear.
    pub axes: [[f32; 3]; 3],
}

#[derive(Serialize, Deserialize)]
pub struct StoredNode {
    pub name: String,
    pub label: String,
    pub source_index: u32,
    pub role: Role,
    pub position: [f32; 3],
    pub rotation: [f32; 4],
    pub scale: [f32; 3],
    pub extras: u32,
    /// The body's id, and its model.
    pub body: Option<(u32, u32)>,
}

/// One of a node's extras.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Flag(bool),
    Number(f64),
    Text(String),
    Numbers(Vec<f64>),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn flag(&self) -> Option<bool> {
        match self {
            Self::Flag(flag) => Some(*flag),
            Self::Number(0.0) => Some(false),
            Self::Number(1.0) => Some(true),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(super) fn is_finite(&self) -> bool {
        match self {
            Self::Number(number) => number.is_finite(),
            Self::Numbers(numbers) => numbers.iter().all(|number| number.is_finite()),
            Self::Flag(_) | Self::Text(_) => true,
        }
    }
}
