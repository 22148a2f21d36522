use lockstep3d::{BodyId, Character, Command, Context, Movement, PlayerId, Refusal, Vec3};
use serde::{Deserialize, Serialize};

use crate::piece::{ATHLETE_CENTRE, BALL_MASS, GRAVITY};
use crate::{Arena, BALL, Effect, Input, Piece, Team};

/// Metres a second, with the stick held right over.
pub const RUN_SPEED: f64 = 7.0;

/// Metres a second, a second. Picking up speed gradually also keeps corrections small.
const ACCELERATION: f64 = 45.0;
const JUMP_SPEED: f64 = 7.0;
/// A jump that is asked for this long before landing still happens.
const JUMP_MEMORY_SECONDS: f64 = 0.15;
/// What a kick adds to the ball's velocity, along the ground and up.
const KICK_SPEED: f64 = 3.5;
const KICK_LIFT: f64 = 1.5;
const SECONDS_BETWEEN_KICKS: f64 = 0.3;

/// Where a stick is held, from -127 to 127 along each axis of the pitch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stick {
    /// Along the pitch, toward Blue's goal.
    pub x: i8,
    /// Across it.
    pub z: i8,
}

impl Stick {
    /// No faster on a diagonal, whatever a stranger sends.
    fn velocity(self) -> Vec3 {
        let tilt = Vec3::new(self.x.into(), 0.0, self.z.into()) / 127.0;
        tilt * (RUN_SPEED / tilt.length().max(1.0))
    }
}

/// A player on the pitch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Athlete {
    body: BodyId,
    place: u8,
    stick: Stick,
    velocity: Vec3,
    grounded: bool,
    /// Seconds for which a jump is still wanted.
    jump_wish: f64,
    /// Seconds until the next kick.
    kick_wait: f64,
}

impl Athlete {
    pub(crate) fn enter(player: PlayerId, place: u8, cx: &mut Context<Arena>) -> Result<Self, Refusal> {
        let (body, stick) = (cx.fresh_body_id_for(player), Stick::default());
        let athlete =
            Self { body, place, stick, velocity: Vec3::ZERO, grounded: false, jump_wish: 0.0, kick_wait: 0.0 };
        let piece = Piece::Athlete { player, team: athlete.team() };
        cx.apply(piece.body(body).position(athlete.home()))?;
        Ok(athlete)
    }

    /// Their body.
    pub fn body(&self) -> BodyId {
        self.body
    }

    /// Their team.
    pub fn team(&self) -> Team {
        if self.place.is_multiple_of(2) { Team::Red } else { Team::Blue }
    }

    /// Where their stick is held.
    pub fn stick(&self) -> Stick {
        self.stick
    }

    /// Whether they stand on something.
    pub fn is_grounded(&self) -> bool {
        self.grounded
    }

    pub(crate) fn place(&self) -> u8 {
        self.place
    }

    pub(crate) fn is_standing(&self) -> bool {
        self.grounded && self.stick == Stick::default() && self.velocity == Vec3::ZERO && self.jump_wish == 0.0
    }

    fn home(&self) -> Vec3 {
        let (back, across) = [(5.0, 0.0), (7.0, 2.5), (7.0, -2.5), (9.0, 0.0)][usize::from(self.place / 2)];
        Vec3::new(-back * self.team().attacks(), ATHLETE_CENTRE + 0.1, across)
    }

    pub(crate) fn go_home(&mut self, cx: &mut Context<Arena>) -> Result<(), Refusal> {
        (self.velocity, self.grounded) = (Vec3::ZERO, false);
        cx.apply(Command::teleport(self.body, self.home()))?;
        Ok(())
    }

    pub(crate) fn obey(&mut self, input: Input) {
        match input {
            Input::Steer(stick) => self.stick = stick,
            Input::Jump => self.jump_wish = JUMP_MEMORY_SECONDS,
        }
    }

    /// Moves for one step, and says whether they kicked the ball.
    pub(crate) fn step(&mut self, player: PlayerId, cx: &mut Context<Arena>) -> Result<bool, Refusal> {
        let (seconds, legs) = (cx.rate().step_seconds(), Character::new().step_height(0.35).push_mass(60.0));
        self.kick_wait = (self.kick_wait - seconds).max(0.0);
        // Only looking leaves the world asleep, where any command would wake it.
        let is_held_up =
            || cx.world().sweep_character(self.body, Vec3::Y * -0.05, &legs).is_ok_and(|drop| drop.grounded);
        if self.is_standing() && (cx.world().is_asleep() || is_held_up()) {
            return Ok(false);
        }
        let change = self.stick.velocity() - Vec3::new(self.velocity.x, 0.0, self.velocity.z);
        self.velocity += change / (change.length() / (ACCELERATION * seconds)).max(1.0);
        self.velocity += GRAVITY * seconds;
        if self.grounded && self.jump_wish > 0.0 {
            (self.velocity.y, self.jump_wish) = (JUMP_SPEED, 0.0);
            cx.effect(Effect::Jump { player });
        }
        self.jump_wish = (self.jump_wish - seconds).max(0.0);

        let movement = cx.move_character(self.body, self.velocity * seconds, &legs)?;
        // A fall goes on to the touch: the controller says `grounded` a few centimetres above it.
        let has_landed = self.grounded || !movement.bumps.is_empty();
        self.grounded = movement.grounded && has_landed && self.velocity.y <= 0.0;
        if self.grounded {
            self.velocity.y = 0.0;
        }
        self.kick(player, &movement, cx)
    }

    fn kick(&mut self, player: PlayerId, movement: &Movement, cx: &mut Context<Arena>) -> Result<bool, Refusal> {
        let touch =
            movement.bumps.iter().map(|bump| bump.hit).find(|hit| hit.collider.body == BALL && self.kick_wait == 0.0);
        let Some(hit) = touch else { return Ok(false) };
        let away = Vec3::new(-hit.normal.x, 0.0, -hit.normal.z);
        let impulse = (away * KICK_SPEED + Vec3::Y * KICK_LIFT) * BALL_MASS;
        cx.apply(Command::impulse(BALL, impulse))?;
        cx.effect(Effect::Kick { player, point: hit.point });
        self.kick_wait = SECONDS_BETWEEN_KICKS;
        Ok(true)
    }
}
