use lockstep3d::{BodyState, Bot, PlayerId, Random, Step, Vec3, View, math};

use crate::{Controls, Driver, Input, Phase, Rally};

/// It steers from where the car will be this many seconds from now, which allows for a late input.
const FORESIGHT: f64 = 0.2;
const STUCK_SECONDS: Step = 5;

/// Follows the gates in a lane of its own. Like a thumb on a stick, it changes its steering in nearly every step.
#[derive(Clone, Debug)]
pub struct Racer {
    random: Random,
    /// How far to the right of the middle it drives, and how far it is drifting to.
    lane: f64,
    next_lane: f64,
    /// The sideways acceleration that it dares in a bend.
    daring: f64,
    held: Controls,
    /// When it will say that it is ready, while it is in the lobby.
    ready_at: Option<Step>,
    /// The gates that it had passed when it last got further, and the step of that.
    progress: (u32, Step),
}

impl Racer {
    /// The same seed plays the same game.
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let (lane, daring) = (random.between(-5.0, 5.0), random.between(13.0, 17.0));
        Self { random, lane, next_lane: lane, daring, held: Controls::default(), ready_at: None, progress: (0, 0) }
    }

    fn drive(&mut self, driver: &Driver, car: &BodyState, view: &View<Rally>) -> Controls {
        if self.random.chance(0.25 * view.rate.step_seconds()) {
            self.next_lane = self.random.between(-5.0, 5.0);
        }
        self.lane += (self.next_lane - self.lane) * view.rate.step_seconds();
        let waypoint = |ahead: u32| {
            let gate = view.game.track().pose_of_gate(driver.gates_passed + ahead, view.world);
            flat(gate.position + gate.rotation * Vec3::X * self.lane)
        };
        let (speed, here) = (flat(car.velocity).length(), flat(car.position + car.velocity * FORESIGHT));
        let path = [0, 1, 2, 3].map(waypoint);
        // It aims a fixed way past the next gate, less what is left to that gate.
        let left = (path[0] - flat(car.position)).length();
        let target = along(&path, 9.0 + 0.55 * speed - left);

        let error = angle(flat(car.rotation * -Vec3::Z), target - here) + car.spin.y * FORESIGHT;
        let bend = angle(path[1] - path[0], path[3] - path[2]).abs() / (path[2] - path[0]).length();
        let safe_speed = (self.daring / bend.max(1e-3)).sqrt();
        let throttle = (safe_speed - speed) / 3.0 + 0.6 - error.abs().min(0.5);
        let notch = |amount: f64| (amount.clamp(-1.0, 1.0) * 127.0) as i8;
        Controls { steering: notch(1.6 * error), throttle: notch(throttle), handbrake: false }
    }
}

impl Bot<Rally> for Racer {
    fn act(&mut self, me: PlayerId, view: &View<Rally>, inputs: &mut Vec<Input>) {
        let Some(driver) = view.game.drivers().get(&me) else { return };
        let Some(car) = view.world.body(driver.car.body()) else { return };
        let second = Step::from(view.rate.get());
        let is_racing = matches!(view.game.phase(), Phase::Racing { .. });
        if view.game.phase() != Phase::Lobby || driver.is_ready {
            self.ready_at = None;
        } else if view.step >= *self.ready_at.get_or_insert(view.step + second) {
            self.ready_at = None;
            inputs.push(Input::Ready(true));
        }
        if !is_racing || driver.gates_passed != self.progress.0 {
            self.progress = (driver.gates_passed, view.step);
        } else if view.step > self.progress.1 + STUCK_SECONDS * second {
            self.progress.1 = view.step;
            inputs.push(Input::Recover);
        }
        let controls = if is_racing { self.drive(driver, &car, view) } else { Controls::default() };
        if std::mem::replace(&mut self.held, controls) != controls {
            inputs.push(Input::Drive(controls));
        }
    }
}

fn flat(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, 0.0, vector.z)
}

/// How far to turn right, to go from one heading to another.
fn angle(from: Vec3, to: Vec3) -> f64 {
    math::atan2(to.cross(from).y, from.dot(to))
}

/// The point that is `distance` along a path.
fn along(path: &[Vec3], mut distance: f64) -> Vec3 {
    for leg in path.windows(2) {
        let length = (leg[1] - leg[0]).length();
        if distance < length {
            return leg[0].lerp(leg[1], distance.max(0.0) / length);
        }
        distance -= length;
    }
    path[path.len() - 1]
}
