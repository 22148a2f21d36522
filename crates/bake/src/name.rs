//! What a node's name asks for: `Label-role-shape.001`.

use lockstep_physics_api::level::Role;

use crate::error::Fallible;

/// What a node is to the physics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A node of the level.
    Role(Role),
    /// A part of the body above it, in place of that body's meshes.
    Collider,
    /// Nothing, and neither is anything below it.
    Ignore,
}

/// What kind of collider a mesh becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Mesh,
    Hull,
    Parts,
    Primitive(Primitive),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    Box,
    Ball,
    Capsule,
    Cylinder,
    Cone,
}

const PURPOSES: [(&str, Purpose); 6] = [
    ("fixed", Purpose::Role(Role::Fixed)),
    ("prop", Purpose::Role(Role::Prop)),
    ("sensor", Purpose::Role(Role::Sensor)),
    ("marker", Purpose::Role(Role::Marker)),
    ("collider", Purpose::Collider),
    ("ignore", Purpose::Ignore),
];

const FORMS: [(&str, Form); 8] = [
    ("mesh", Form::Mesh),
    ("hull", Form::Hull),
    ("parts", Form::Parts),
    ("box", Form::Primitive(Primitive::Box)),
    ("ball", Form::Primitive(Primitive::Ball)),
    ("capsule", Form::Primitive(Primitive::Capsule)),
    ("cylinder", Form::Primitive(Primitive::Cylinder)),
    ("cone", Form::Primitive(Primitive::Cone)),
];

impl Purpose {
    pub(crate) fn parse(word: &str) -> Fallible<Self> {
        look_up(&PURPOSES, word, "role")
    }
}

impl Form {
    pub(crate) fn parse(word: &str) -> Fallible<Self> {
        look_up(&FORMS, word, "shape")
    }
}

fn look_up<T: Copy>(table: &[(&str, T)], word: &str, what: &str) -> Fallible<T> {
    let found = table.iter().find(|(known, _)| known.eq_ignore_ascii_case(word.trim()));
    found.map(|(_, meaning)| *meaning).ok_or_else(|| {
        let known: Vec<&str> = table.iter().map(|(known, _)| *known).collect();
        format!("{word:?} is not a {what}; use one of {}", known.join(", "))
    })
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Name {
    pub(crate) label: String,
    /// The number that Blender gives a copy, or 0.
    pub(crate) copy: u64,
    pub(crate) purpose: Option<Purpose>,
    /// What follows the role, which should be a shape.
    pub(crate) after_role: Option<String>,
}

impl Name {
    pub(crate) fn parse(name: &str) -> Self {
        let (name, copy) = without_copy(name.trim());
        let words: Vec<&str> = name.split('-').collect();
        let role = (1..words.len()).rev().find_map(|at| Some((at, Purpose::parse(words[at]).ok()?)));
        let Some((at, purpose)) = role else {
            return Self { label: name.to_owned(), copy: copy.unwrap_or(0), purpose: None, after_role: None };
        };
        // The role may have been added to a copy's name.
        let before_role = words[..at].join("-");
        let (label, earlier_copy) = without_copy(before_role.trim());
        Self {
            label: label.to_owned(),
            copy: copy.or(earlier_copy).unwrap_or(0),
            purpose: Some(purpose),
            after_role: Some(words[at + 1..].join("-")).filter(|_| at + 1 < words.len()),
        }
    }

    /// Puts `Gate2` before `Gate10`, and a copy after its original.
    pub(crate) fn order(&self) -> (&str, Option<u64>, &str, u64) {
        let stem = self.label.trim_end_matches(|letter: char| letter.is_ascii_digit());
        (stem, self.label[stem.len()..].parse().ok(), &self.label, self.copy)
    }
}

fn without_copy(name: &str) -> (&str, Option<u64>) {
    match name.rsplit_once('.') {
        Some((stem, digits)) if digits.len() >= 3 && digits.bytes().all(|digit| digit.is_ascii_digit()) => {
            (stem, digits.parse().ok())
        }
        _ => (name, None),
    }
}
