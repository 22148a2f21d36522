//! A character's move, on Rapier's controller.
//!
//! That controller is given the sideways and the downward parts of a move one after the other, as
//! together they now and then stall on a flat floor. Steps are climbed here: its own test for
//! headroom takes the face of the step for a ceiling, depending on rounding.
//!
//! The controller carries a character along with a platform each time that it runs into something,
//! which may be twice in a step, or never. From edition 2 it is carried once, here.

use libm::Libm;
use lockstep_physics_api as api;

use super::convert::{self, our_vector, vector};
use super::rapier::control::{CharacterCollision, CharacterLength, KinematicCharacterController};
use super::rapier::parry::query::{ShapeCastHit, ShapeCastOptions};
use super::rapier::prelude::*;
use super::{Edition, State, bodies};

/// How far above a floor Rapier's controller counts a character as standing on it.
const GROUNDED_WITHIN: Real = 0.05;

struct Walk<'a> {
    world: &'a QueryPipeline<'a>,
    shape: &'a dyn Shape,
    start: Pose,
    /// The time for which the controller moves it along with kinematic bodies, going across and going down.
    carried_for: [Real; 2],
    character: &'a api::Character,
    up: Vector,
    moved: Vector,
    grounded: bool,
    met: Vec<CharacterCollision>,
}

impl State {
    pub(super) fn sweep_character(
        &self,
        id: api::BodyId,
        translation: api::Vec3,
        character: &api::Character,
    ) -> Result<api::Movement, api::PhysicsError> {
        character.validate(translation)?;
        let body = &self.bodies[self.handle(id)?];
        let is_target = body.body_type() == RigidBodyType::KinematicPositionBased;
        let collider =
            body.colliders().iter().map(|handle| &self.colliders[*handle]).min_by_key(|on| bodies::index_of(on));
        let collider = collider.filter(|collider| is_target && collider.shape().is_convex()).ok_or_else(|| {
            api::PhysicsError::invalid(format!("body {id} must be a kinematic target whose first collider is convex"))
        })?;
        // The collider's own pose lags behind a teleport.
        let start = body.position() * bodies::pose_on_body(collider);
        let (shape, dt, up) = (collider.shape(), self.parameters.dt, vector(character.up / character.up.length()));
        let filter = api::Filter::new().exclude(id).groups(convert::our_groups(collider.collision_groups()));
        Ok(self.search(filter, |world| {
            let (carried_for, moved, met) = ([dt; 2], Vector::ZERO, Vec::new());
            let mut walk = Walk { world, shape, start, carried_for, character, up, moved, grounded: false, met };
            match self.edition {
                Edition::First => walk.go(vector(translation)),
                Edition::Second => walk.go_and_ride(vector(translation), dt),
            }
            let bump = |met: &CharacterCollision| {
                Some(api::Bump::new(self.shape_hit(met.handle, &met.hit)?, our_vector(met.translation_remaining)))
            };
            api::Movement::new(our_vector(walk.moved), walk.grounded, walk.met.iter().filter_map(bump).collect())
        }))
    }
}

impl Walk<'_> {
    fn go_and_ride(&mut self, translation: Vector, dt: Real) {
        let world = self.world;
        let underfoot = self.cast(Vector::ZERO, -self.up, self.character.gap as Real + GROUNDED_WITHIN, 0.0);
        let platform = underfoot.and_then(|(handle, hit)| Some((world.colliders[handle].parent()?, hit.witness1)));
        let platform = platform.filter(|(body, _)| world.bodies[*body].is_kinematic());
        self.carried_for = [if platform.is_some() { 0.0 } else { dt }, 0.0];
        self.go(translation);

        let Some((platform, foot)) = platform else { return };
        let ride = bodies::coming_velocity(&world.bodies[platform], foot, dt) * dt;
        if ride != Vector::ZERO {
            // The platform will have moved too, so it is not in the way.
            let others = world.with_filter(world.filter.exclude_rigid_body(platform));
            let character = self.character.clone().snap_distance(0.0);
            let mut carried = Walk { world: &others, character: &character, met: Vec::new(), ..*self };
            carried.slide(ride, 0.0);
            self.moved = carried.moved;
            self.met.append(&mut carried.met);
        }
    }

    fn go(&mut self, translation: Vector) {
        let fall = self.up * translation.dot(self.up).min(0.0);
        self.slide(translation - fall, self.carried_for[0]);
        if translation.dot(self.up) <= 0.0
            && let Some(moved) = self.step_up(translation - fall)
        {
            self.moved = moved;
        } else if fall != Vector::ZERO {
            self.slide(fall, self.carried_for[1]);
        }
    }

    fn slide(&mut self, translation: Vector, dt: Real) {
        let (character, length) = (self.character, |length: f64| CharacterLength::Absolute(length as Real));
        let controller = KinematicCharacterController {
            up: self.up,
            offset: length(character.gap),
            max_slope_climb_angle: character.max_climb_angle as Real,
            min_slope_slide_angle: character.min_slide_angle as Real,
            snap_to_ground: (character.snap_distance > 0.0).then(|| length(character.snap_distance)),
            ..KinematicCharacterController::default()
        };
        let from = self.at(self.moved);
        let slid = controller.move_shape(dt, self.world, self.shape, &from, translation, |met| self.met.push(met));
        (self.moved, self.grounded) = (self.moved + slid.translation, slid.grounded);
    }

    /// The move up, across and down again, if what stopped it is a step with room on top.
    fn step_up(&self, across: Vector) -> Option<Vector> {
        let [height, depth, gap] =
            [self.character.step_height, self.character.step_depth, self.character.gap].map(|n| n as Real);
        let is_dynamic = |handle: ColliderHandle| {
            self.world.colliders[handle].parent().is_some_and(|body| self.world.bodies[body].is_dynamic())
        };
        let is_walkable =
            |hit: &ShapeCastHit| hit.normal1.dot(self.up) >= Libm::<Real>::cos(self.character.max_climb_angle as Real);
        let is_blocked = self.met.iter().any(|met| !is_walkable(&met.hit) && !is_dynamic(met.handle));
        let forward = across.try_normalize().filter(|_| height > 0.0 && self.grounded && is_blocked)?;

        let rise =
            self.cast(Vector::ZERO, self.up, height + gap, 0.0).map_or(height, |(_, hit)| hit.time_of_impact - gap);
        let (raised, reach) = (self.up * rise.max(0.0), depth.max(across.length()));
        if self.cast(raised, forward, reach + gap, 0.0).is_some() {
            return None;
        }
        let (tread, landing) = self.cast(raised + forward * reach, -self.up, height + 2.0 * gap, 0.0)?;
        let drop = self.cast(raised + across, -self.up, rise, gap).map_or(rise, |(_, hit)| hit.time_of_impact);
        (is_walkable(&landing) && !is_dynamic(tread)).then(|| raised + across - self.up * drop)
    }

    fn cast(&self, from: Vector, direction: Vector, length: Real, gap: Real) -> Option<(ColliderHandle, ShapeCastHit)> {
        let options = ShapeCastOptions { target_distance: gap, ..ShapeCastOptions::with_max_time_of_impact(length) };
        self.world.cast_shape(&self.at(from), direction, self.shape, options)
    }

    fn at(&self, offset: Vector) -> Pose {
        Pose::from_parts(self.start.translation + offset, self.start.rotation)
    }
}
