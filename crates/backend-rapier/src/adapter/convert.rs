//! Between our plain data, which has been validated, and Rapier's types.

use lockstep_physics_api as api;

use super::rapier::prelude::*;

pub(super) fn vector(ours: api::Vec3) -> Vector {
    Vector::from_array(ours.to_array().map(|part| part as Real))
}

/// Normalised in `f64`, and only then narrowed.
pub(super) fn rotation(ours: api::Quat) -> Rotation {
    Rotation::from_array(ours.normalized().unwrap_or_default().to_array().map(|part| part as Real))
}

pub(super) fn pose(position: api::Vec3, turn: api::Quat) -> Pose {
    Pose::from_parts(vector(position), rotation(turn))
}

/// What has overflowed reads as zero. The bits of a NaN differ between processors, and games hash
/// what they are told.
pub(super) fn our_number(theirs: Real) -> f64 {
    if theirs.is_finite() { theirs.into() } else { 0.0 }
}

pub(super) fn our_vector(theirs: Vector) -> api::Vec3 {
    theirs.to_array().map(our_number).into()
}

pub(super) fn our_rotation(theirs: Rotation) -> api::Quat {
    theirs.to_array().map(our_number).into()
}

/// Rapier itself keeps poses finite.
pub(super) fn our_pose(theirs: &Pose) -> api::Pose {
    api::Pose::new(theirs.translation.to_array().map(f64::from), theirs.rotation.to_array().map(f64::from))
}

pub(super) fn body_type(ours: api::BodyKind) -> Result<RigidBodyType, api::PhysicsError> {
    Ok(match ours {
        api::BodyKind::Dynamic => RigidBodyType::Dynamic,
        api::BodyKind::Fixed => RigidBodyType::Fixed,
        api::BodyKind::Kinematic => RigidBodyType::KinematicVelocityBased,
        api::BodyKind::KinematicTarget => RigidBodyType::KinematicPositionBased,
        _ => return Err(unsupported("this kind of body")),
    })
}

pub(super) fn our_kind(theirs: RigidBodyType) -> api::BodyKind {
    match theirs {
        RigidBodyType::Fixed => api::BodyKind::Fixed,
        RigidBodyType::KinematicVelocityBased => api::BodyKind::Kinematic,
        RigidBodyType::KinematicPositionBased => api::BodyKind::KinematicTarget,
        _ => api::BodyKind::Dynamic,
    }
}

pub(super) fn groups(ours: api::Groups) -> InteractionGroups {
    let [memberships, filter] = [ours.memberships, ours.filter].map(Group::from_bits_retain);
    InteractionGroups::new(memberships, filter, InteractionTestMode::And)
}

pub(super) fn our_groups(theirs: InteractionGroups) -> api::Groups {
    api::Groups::new(theirs.memberships.bits(), theirs.filter.bits())
}

pub(super) fn locked_axes(ours: api::LockedAxes) -> LockedAxes {
    let translation =
        [LockedAxes::TRANSLATION_LOCKED_X, LockedAxes::TRANSLATION_LOCKED_Y, LockedAxes::TRANSLATION_LOCKED_Z];
    let rotation = [LockedAxes::ROTATION_LOCKED_X, LockedAxes::ROTATION_LOCKED_Y, LockedAxes::ROTATION_LOCKED_Z];
    let flags = translation.into_iter().zip(ours.translation).chain(rotation.into_iter().zip(ours.rotation));
    flags.filter_map(|(flag, locked)| locked.then_some(flag)).collect()
}

/// A body's id, or a collider's index, and its tag, as Rapier's user data.
pub(super) fn label(number: u64, tag: u64) -> u128 {
    u128::from(number) << 64 | u128::from(tag)
}

pub(super) fn read_label(label: u128) -> (u64, u64) {
    ((label >> 64) as u64, label as u64)
}

/// The refusal of a variant that a later version of the interface added.
pub(super) fn unsupported(what: &'static str) -> api::PhysicsError {
    api::Cause::Unsupported(what).into()
}
