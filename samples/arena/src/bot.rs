use lockstep3d::{Bot, PlayerId, Random, Step, Vec3, View};

use crate::{Arena, BALL, HALF_LENGTH, Input, Stick};

/// How far behind the ball it lines up for a kick.
const RUN_UP: f64 = 1.6;
/// A stick has this many notches each way, so that it changes about as often as a person's.
const NOTCHES: f64 = 4.0;

/// Gets behind the ball and runs it at the other team's goal. It jumps at what is in its way.
#[derive(Clone, Debug)]
pub struct Striker {
    random: Random,
    next_look: Step,
    held: Stick,
    last_seen_at: Vec3,
}

impl Striker {
    /// The same seed plays the same game.
    pub fn new(seed: u64) -> Self {
        Self { random: Random::new(seed), next_look: 0, held: Stick::default(), last_seen_at: Vec3::ZERO }
    }
}

impl Bot<Arena> for Striker {
    fn act(&mut self, me: PlayerId, view: &View<Arena>, inputs: &mut Vec<Input>) {
        let Some(athlete) = view.game.athletes().get(&me).filter(|_| view.step >= self.next_look) else { return };
        let (Some(body), Some(ball)) = (view.world.body(athlete.body()), view.world.body(BALL)) else { return };
        self.next_look = view.step + (self.random.between(0.08, 0.22) * f64::from(view.rate.get())) as Step + 1;

        let goal = Vec3::new(athlete.team().attacks() * HALF_LENGTH, 0.0, self.random.between(-1.5, 1.5));
        let (here, ball) = (on_the_floor(body.position), on_the_floor(ball.position + ball.velocity * 0.15));
        let way = heading(here, ball, goal);
        let notch = |part: f64| ((part * NOTCHES).round() / NOTCHES * 127.0) as i8;
        let stick = Stick { x: notch(way.x), z: notch(way.z) };
        if std::mem::replace(&mut self.held, stick) != stick {
            inputs.push(Input::Steer(stick));
        }
        let is_blocked = (here - std::mem::replace(&mut self.last_seen_at, here)).length() < 0.2;
        if athlete.is_grounded() && self.random.chance(if is_blocked { 0.4 } else { 0.02 }) {
            inputs.push(Input::Jump);
        }
    }
}

fn on_the_floor(point: Vec3) -> Vec3 {
    Vec3::new(point.x, 0.0, point.z)
}

fn heading(here: Vec3, ball: Vec3, goal: Vec3) -> Vec3 {
    let toward = |point: Vec3, from: Vec3| (point - from).normalized().unwrap_or(Vec3::X);
    let (shot, approach) = (toward(goal, ball), toward(ball, here));
    let across = shot.cross(Vec3::Y);
    let target = match approach.dot(shot) {
        0.85.. => ball - shot * 0.6,
        0.0.. => ball - shot * RUN_UP,
        // From the wrong side it goes round, or it would score for the others.
        _ => ball - shot * RUN_UP - across * RUN_UP.copysign(approach.dot(across)),
    };
    toward(target, here)
}
