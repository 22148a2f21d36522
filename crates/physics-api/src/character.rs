use std::f64::consts::{FRAC_PI_2, FRAC_PI_4};

use crate::description::description;
use crate::validate;
use crate::{BodyId, Command, Hit, PhysicsError, Rate, Vec3, WorldView};

description! {
    /// How a character walks: along walls, up slopes and steps, and into what it can push.
    ///
    /// A character is a [`KinematicTarget`](crate::BodyKind::KinematicTarget) body whose first
    /// collider is its shape, best a capsule. Gravity and jumps are part of the move that you ask for.
    pub struct Character ("a character") {
        required {}
        optional {
            /// Which way is up; along y by default.
            0 up: Vec3 = Vec3::Y, impl Into<Vec3>;
            /// The gap that it keeps to everything; 0.01 by default.
            1 gap: f64 = 0.01, f64;
            /// The steepest slope that it can climb, in radians; 45° by default.
            2 max_climb_angle: f64 = FRAC_PI_4, f64;
            /// The gentlest slope that it slides down, in radians; 45° by default.
            3 min_slide_angle: f64 = FRAC_PI_4, f64;
            /// The highest step that it walks up; none by default. It never steps onto a dynamic body.
            4 step_height: f64 = 0.0, f64;
            /// The room that it needs on top of a step; 0.4 by default. Keep it above a capsule's
            /// radius, or the step's edge is taken for a steep slope.
            5 step_depth: f64 = 0.4, f64;
            /// The furthest drop over which it keeps to the ground; 0.2 by default.
            6 snap_distance: f64 = 0.2, f64;
            /// The mass that it pushes dynamic bodies with. At 0, the default, it pushes nothing.
            7 push_mass: f64 = 0.0, f64;
        }
    }
}

/// How far a character gets, and what it meets.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Movement {
    /// The move that it can make.
    pub translation: Vec3,
    /// Whether it then stands on something.
    pub grounded: bool,
    /// What it ran into, in order.
    pub bumps: Vec<Bump>,
}

/// One thing that a character ran into.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bump {
    /// What it met, and where.
    pub hit: Hit,
    /// The part of the move that was still to be made.
    pub remaining: Vec3,
}

impl Bump {
    /// For backends.
    pub fn new(hit: Hit, remaining: Vec3) -> Self {
        Self { hit, remaining }
    }
}

impl Movement {
    /// For backends.
    pub fn new(translation: Vec3, grounded: bool, bumps: Vec<Bump>) -> Self {
        Self { translation, grounded, bumps }
    }
}

impl Default for Character {
    fn default() -> Self {
        Self::new()
    }
}

impl Character {
    /// A character with every default.
    pub fn new() -> Self {
        Self::with_defaults()
    }

    /// The commands that make `movement` in the next step: a target for `body`, and one impulse for
    /// each dynamic body that it runs into.
    pub fn commands(&self, world: &dyn WorldView, rate: Rate, body: BodyId, movement: &Movement) -> Vec<Command> {
        let Some(state) = world.body(body) else { return Vec::new() };
        let position = state.position + movement.translation;
        let mut commands = vec![Command::SetTarget { body, position, rotation: None }];
        for Bump { hit, remaining } in &movement.bumps {
            let push = self.push(world, hit, *remaining / rate.step_seconds());
            commands.extend(push.filter(|push| commands.iter().all(|earlier| earlier.body() != push.body())));
        }
        commands
    }

    /// The impulse of a collision with no bounce.
    fn push(&self, world: &dyn WorldView, hit: &Hit, velocity: Vec3) -> Option<Command> {
        let body = hit.collider.body;
        let mass = world.mass_properties(body)?.mass;
        let closing = (world.velocity_at_point(body, hit.point)? - velocity).dot(hit.normal);
        let strength = closing * mass * self.push_mass / (mass + self.push_mass);
        (strength > 0.0).then(|| Command::ImpulseAtPoint { body, impulse: -hit.normal * strength, point: hit.point })
    }

    /// For backends: checks the settings, and the move that is asked for.
    pub fn validate(&self, translation: Vec3) -> Result<(), PhysicsError> {
        validate::point("translation", translation)?;
        validate::direction("up", self.up)?;
        validate::size("gap", self.gap)?;
        validate::between("max_climb_angle", self.max_climb_angle, 0.0, FRAC_PI_2)?;
        validate::between("min_slide_angle", self.min_slide_angle, 0.0, FRAC_PI_2)?;
        validate::distance("step_height", self.step_height)?;
        validate::distance("step_depth", self.step_depth)?;
        validate::distance("snap_distance", self.snap_distance)?;
        validate::amount("push_mass", self.push_mass)
    }
}
