//! The driver, thrown out of the car.

use lockstep3d::{
    BodyDesc, BodyId, Context, JointAxis, JointDesc, JointId, JointKind, PhysicsError, PlayerId, Pose, Vec3,
};

use crate::{Part, Piece, Rally};

/// A part of a figure that stands upright, with the middle of its torso at the origin.
struct Bone {
    part: Part,
    centre: [f64; 3],
    /// The index of the bone that it hangs from, where they meet, and how it bends there.
    joint: Option<(usize, [f64; 3], Bend)>,
}

#[derive(Clone, Copy)]
enum Bend {
    /// Up to this angle about every axis.
    Ball(f64),
    /// Between these angles about x.
    Hinge(f64, f64),
}

const fn bone(part: Part, centre: [f64; 3], parent: usize, height: f64, bend: Bend) -> Bone {
    Bone { part, centre, joint: Some((parent, [centre[0], height, 0.0], bend)) }
}

const SKELETON: [Bone; 10] = [
    Bone { part: Part::Torso, centre: [0.0; 3], joint: None },
    bone(Part::Head, [0.0, 0.55, 0.0], 0, 0.36, Bend::Ball(0.6)),
    bone(Part::Arm, [-0.33, 0.12, 0.0], 0, 0.3, Bend::Ball(1.5)),
    bone(Part::Arm, [-0.33, -0.22, 0.0], 2, -0.05, Bend::Hinge(0.0, 2.2)),
    bone(Part::Arm, [0.33, 0.12, 0.0], 0, 0.3, Bend::Ball(1.5)),
    bone(Part::Arm, [0.33, -0.22, 0.0], 4, -0.05, Bend::Hinge(0.0, 2.2)),
    bone(Part::Leg, [-0.13, -0.58, 0.0], 0, -0.35, Bend::Ball(1.0)),
    bone(Part::Leg, [-0.13, -1.02, 0.0], 6, -0.8, Bend::Hinge(-2.2, 0.0)),
    bone(Part::Leg, [0.13, -0.58, 0.0], 0, -0.35, Bend::Ball(1.0)),
    bone(Part::Leg, [0.13, -1.02, 0.0], 8, -0.8, Bend::Hinge(-2.2, 0.0)),
];

/// Makes the figure at `pose`, tumbling forward, and gives its bodies.
pub(crate) fn throw(
    player: PlayerId,
    pose: Pose,
    velocity: Vec3,
    cx: &mut Context<Rally>,
) -> Result<Vec<BodyId>, PhysicsError> {
    let (spin, mut bodies) = (pose.rotation * Vec3::new(-7.0, 2.0, 0.0), Vec::new());
    for Bone { part, centre, joint } in &SKELETON {
        let (id, piece, arm) =
            (cx.fresh_body_id_for(player), Piece { player, part: *part }, pose.rotation * Vec3::from(*centre));
        let body = BodyDesc::dynamic(id).position(pose.position + arm).rotation(pose.rotation).tag(piece.tag());
        cx.apply(body.velocity(velocity + spin.cross(arm)).spin(spin).angular_damping(0.8).collider(piece.collider()))?;
        bodies.push(id);

        let Some((parent, pivot, bend)) = *joint else { continue };
        let joined = |kind| {
            // The body's id is fresh among joints too, and no other player's crash can change it.
            let joint = JointDesc::new(JointId::from_bits(id.to_bits()), bodies[parent], id, kind);
            joint.anchored(Vec3::from(pivot) - SKELETON[parent].centre.into(), Vec3::from(pivot) - Vec3::from(*centre))
        };
        cx.apply(match bend {
            Bend::Hinge(least, most) => {
                joined(JointKind::Revolute { axis: Vec3::X }).limit(JointAxis::AngularX, least, most)
            }
            Bend::Ball(most) => [JointAxis::AngularX, JointAxis::AngularY, JointAxis::AngularZ]
                .into_iter()
                .fold(joined(JointKind::Spherical), |joint, axis| joint.limit(axis, -most, most)),
        })?;
    }
    Ok(bodies)
}
