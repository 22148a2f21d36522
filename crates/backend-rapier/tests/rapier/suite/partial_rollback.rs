//! Partial rollback: a world that has been written back reads as its source does, and goes on nearly as that will.

use std::collections::BTreeSet;
use std::time::Duration;

use lockstep_core::*;
use lockstep_physics_api::*;

use super::Backend;
use crate::scenes::floor;

type World = Simulation<SceneGame, Backend>;

/// Two colliders, and whether one is a sensor.
type Touch = ([(BodyId, u32); 2], bool);

const ME: PlayerId = PlayerId::FIRST;

/// A confirmed world, and a prediction that is led astray and then rolled back to it.
struct Pair {
    confirmed: World,
    prediction: Prediction<SceneGame, Backend>,
    /// The pairs that the confirmed world's events have said are touching.
    told: BTreeSet<Touch>,
}

impl Pair {
    /// It has a ball that never sleeps, as a world at rest is copied whole.
    fn new(desc: WorldDesc) -> Self {
        let restless = BodyDesc::dynamic(999).position([0.0, 90.0, 0.0]).gravity_scale(0.0).can_sleep(false);
        let config = Config::new(desc.body(restless.collider(ColliderDesc::ball(0.1))));
        let confirmed = World::start(&config, &Assets::new()).unwrap();
        let mut pair = Self { prediction: Prediction::new(&confirmed), confirmed, told: BTreeSet::new() };
        pair.prediction.set_partial_rollback(true);
        pair.advance(&[Entry::join(ME, [])]);
        pair.confirm(60, &[]);
        pair
    }

    fn advance(&mut self, entries: &[Entry<Command>]) {
        let mut notices = Vec::new();
        self.prediction.confirm(&self.confirmed.advance(entries, &mut notices));
        notices.iter().for_each(|notice| _ = tell(&mut self.told, notice));
    }

    /// Takes the confirmed world this many steps on, past the prediction, and rolls that back to it.
    fn confirm(&mut self, steps: Step, commands: &[Command]) {
        self.advance(&Vec::from_iter(commands.iter().map(|command| Entry::input(ME, command.clone()))));
        (1..steps).for_each(|_| self.advance(&[]));
        self.prediction.predict(&self.confirmed, &[], self.confirmed.step(), Duration::ZERO);
    }

    /// Predicts this many steps from the confirmed one, and gives the new notices.
    fn predict(&mut self, steps: Step, commands: &[Command]) -> Vec<Notice<SceneGame>> {
        let step = self.confirmed.step();
        let guess = Vec::from_iter(commands.iter().map(|command| (step, Entry::input(ME, command.clone()))));
        let forecasts = self.prediction.predict(&self.confirmed, &guess, step + steps, Duration::ZERO);
        forecasts.iter().filter(|told| told.certainty == Certainty::Predicted).map(|told| told.notice.clone()).collect()
    }

    fn predicted(&self) -> &Backend {
        self.prediction.simulation().world()
    }

    fn exact(&self, steps: Step) -> World {
        let mut ahead = self.confirmed.clone();
        (0..steps).for_each(|_| _ = ahead.advance(&[], &mut Vec::new()));
        ahead
    }

    /// The furthest that a body of the prediction is from where exact rollback would have it.
    fn error(&self) -> f64 {
        let exact = self.exact(self.prediction.simulation().step() - self.confirmed.step());
        let errors = exact.world().poses().zip(self.predicted().poses());
        errors.map(|((_, exact), (_, ours))| (exact.position - ours.position).length()).fold(0.0, f64::max)
    }
}

/// Follows an event, and says whether it was possible: a touch begins and ends in turn.
fn tell(touching: &mut BTreeSet<Touch>, notice: &Notice<SceneGame>) -> bool {
    let NoticeKind::Physics(event) = notice.kind else { return true };
    match event {
        EventKind::CollisionStarted { a, b, .. } => touching.insert(touch(a, b, false)),
        EventKind::CollisionStopped { a, b } => touching.remove(&touch(a, b, false)),
        EventKind::SensorEntered { sensor, other } => touching.insert(touch(sensor, other, true)),
        EventKind::SensorExited { sensor, other } => touching.remove(&touch(sensor, other, true)),
        _ => true,
    }
}

fn touch(a: ColliderRef, b: ColliderRef, has_sensor: bool) -> Touch {
    ([a, b].map(|side| (side.body, side.index)), has_sensor)
}

fn awake(world: &Backend) -> Vec<BodyId> {
    world
        .bodies()
        .filter(|body| !body.asleep && world.body_kind(body.id) != Some(BodyKind::Fixed))
        .map(|body| body.id)
        .collect()
}

fn crate_at(id: u32, position: [f64; 3]) -> BodyDesc {
    BodyDesc::dynamic(id).position(position).collider(ColliderDesc::cuboid([0.5; 3]).report_collisions(true))
}

fn gate(id: u32, position: [f64; 3]) -> BodyDesc {
    BodyDesc::fixed(id).position(position).collider(ColliderDesc::cuboid([0.5, 2.0, 2.0]).sensor(true))
}

fn wheels() -> Vec<WheelDesc> {
    let corners = [[-0.4, -0.5], [0.4, -0.5], [-0.4, 0.5], [0.4, 0.5]];
    corners.map(|[x, z]| WheelDesc::new([x, -0.4, z], 0.2).engine_force(2.0).steering_angle(-z)).to_vec()
}

fn any_command(random: &mut Random) -> Command {
    let [body, other] = [(); 2].map(|()| BodyId::new(1 + random.below(14) as u32));
    let joint = JointId::new(random.below(4) as u32);
    let spot = [random.between(-4.0, 4.0), random.between(0.5, 2.5), random.between(-2.0, 2.0)];
    let push = Vec3::new(random.between(-4.0, 4.0), random.between(0.0, 3.0), random.between(-2.0, 2.0));
    let ball = ColliderDesc::ball(random.between(0.3, 0.6)).report_collisions(true).sensor(random.chance(0.2));
    let kinds = [BodyKind::Dynamic, BodyKind::Dynamic, BodyKind::Fixed, BodyKind::KinematicTarget];
    match random.below(27) {
        0..3 => Command::impulse(body, push),
        3..6 => crate_at(body.to_bits() as u32, spot).into(),
        6 => Command::remove(body),
        7 => Command::teleport(body, spot),
        8 | 9 => {
            JointDesc::new(joint, body, other, JointKind::Rope { length: 9.0 }).contacts(random.chance(0.5)).into()
        }
        10 => JointDesc::new(joint, body, other, JointKind::Generic { free: JointAxis::ALL.into() }).into(),
        11 => Command::RemoveJoint { joint },
        12 => Command::set_motor(joint, Motor::velocity(JointAxis::AngularY, push.x, 1.0)),
        13 => Command::AddForce { body, force: push * 0.2, point: None },
        14 => Command::SetDamping { body, linear: spot[1], angular: 1.0 },
        15 => Command::SetGroups { body, groups: Groups::new(1 + random.below(3) as u32, u32::MAX) },
        16 => Command::SetGravity { gravity: Vec3::new(0.0, random.between(-12.0, -8.0), 0.0) },
        17 => Command::SetTarget { body, position: spot.into(), rotation: None },
        18 => Command::SetKind { body, kind: kinds[random.below(4) as usize] },
        19 => Command::SetEnabled { body, enabled: random.chance(0.7) },
        20 => Command::SetMass { body, mass: Some(spot[1]), center_of_mass: None, inertia: None },
        21 => Command::Sleep { body },
        22 => Command::add_collider(body, ball.position([0.0, 0.6, 0.0])),
        23 => Command::set_collider(body, 0, ball),
        24 => Command::RemoveCollider { body, index: 1 },
        25 => Command::SetWheels { body, wheels: wheels() },
        _ => Command::drive(body, VehicleControls::new().throttle(push.x / 4.0).steering(push.z / 2.0)),
    }
}

/// All that rules can read, but for contacts.
fn readings(world: &Backend) -> String {
    let of_body = |body: BodyState| {
        let id = body.id;
        let down = Ray::new(body.position + Vec3::Y * 20.0, -Vec3::Y, 40.0).unwrap();
        let below = world.cast_ray(down, Filter::new()).map(|hit| (hit.distance * 100.0).round());
        (body, world.body_kind(id), world.is_enabled(id), world.colliders(id), world.mass_properties(id), below)
    };
    format!("{:#?}", (Vec::from_iter(world.bodies().map(of_body)), world.joints(), world.vehicles()))
}

#[test]
fn after_any_commands_in_either_world_it_reads_as_the_confirmed_one_and_its_events_follow_from_that() {
    let seeds = std::env::var("LOCKSTEP_ROLLBACK_SEEDS").map_or(12, |count| count.parse().unwrap());
    let (mut events, mut errors) = (0, Vec::new());
    for seed in 0..seeds {
        let mut random = Random::new(seed);
        let crates = (1..10).map(|n| crate_at(n, [f64::from(n % 5) * 1.5 - 3.0, 0.5 + f64::from(n / 5), 0.0]));
        let furniture = [floor(), gate(13, [2.0, 1.0, 0.0]), gate(14, [-1.0, 1.0, 1.0])];
        let mut pair = Pair::new(
            WorldDesc::new().edition(2 - u32::from(seed % 4 == 0)).bodies(Vec::from_iter(crates.chain(furniture))),
        );
        for round in 0..40 {
            let [wrong, right] =
                [(); 2].map(|()| Vec::from_iter((0..random.below(4)).map(|_| any_command(&mut random))));
            pair.predict(1 + random.below(8), &wrong);
            pair.confirm(if random.chance(0.2) { 50 } else { 9 }, &right);
            let (ours, theirs) = (readings(pair.predicted()), readings(pair.confirmed.world()));
            let difference = ours.lines().zip(theirs.lines()).enumerate().find(|(_, (ours, theirs))| ours != theirs);
            assert_eq!(difference, None, "seed {seed}, round {round}: {wrong:?} against {right:?}");

            let (mut ahead, mut told, mut notices) =
                (pair.prediction.simulation().clone(), pair.told.clone(), Vec::new());
            (0..3).for_each(|_| _ = ahead.advance(&[], &mut notices));
            let is_possible = notices.iter().all(|notice| tell(&mut told, notice));
            assert!(is_possible, "seed {seed}, round {round}: {notices:#?}");
            for Touching { a, b, .. } in ahead.world().contacts() {
                let is_in_motion = awake(ahead.world()).iter().any(|id| [a.body, b.body].contains(id));
                assert!(
                    !is_in_motion || told.contains(&touch(a, b, false)),
                    "seed {seed}, round {round}: {a:?}, {b:?}"
                );
            }
            events += notices.len();
            let exact = pair.exact(3);
            let poses = exact.world().poses().zip(ahead.world().poses());
            errors.push(poses.map(|((_, a), (_, b))| (a.position - b.position).length()).fold(0.0, f64::max));
        }
    }
    errors.sort_by(f64::total_cmp);
    let [median, p95] = [50, 95].map(|percent| errors[errors.len() * percent / 100]);
    assert!(
        events > seeds as usize && median > 0.0 && median < 0.001 && p95 < 0.01,
        "{events} events; errors of {median} and {p95}"
    );
}

#[test]
fn a_gate_is_entered_once_wherever_the_wrong_prediction_had_got_to() {
    for edition in [1, 2] {
        let puck = BodyDesc::dynamic(1).collider(ColliderDesc::ball(0.5));
        let mut pair =
            Pair::new(WorldDesc::new().edition(edition).gravity(Vec3::ZERO).bodies([puck, gate(2, [3.0, 0.0, 0.0])]));
        pair.confirm(1, &[Command::set_velocity(1, [6.0, 0.0, 0.0], Vec3::ZERO)]);
        let mut told = Vec::new();
        for _ in 0..50 {
            let mut notices = Vec::new();
            pair.prediction.confirm(&pair.confirmed.advance(&[], &mut notices));
            // Each guess differs from the last, so each is a rollback.
            let step = pair.confirmed.step();
            let guess = [(step, Entry::input(ME, Command::impulse(999, [step as f64, 0.0, 0.0])))];
            let forecasts = pair.prediction.predict(&pair.confirmed, &guess, step + 12, Duration::ZERO);
            told.extend(forecasts.iter().map(|told| {
                (told.certainty, matches!(told.notice.kind, NoticeKind::Physics(EventKind::SensorEntered { .. })))
            }));
        }
        use Certainty::*;
        assert_eq!(told, [(Predicted, true), (Confirmed, true), (Predicted, false), (Confirmed, false)]);
        assert!(pair.prediction.rollbacks() >= 49);
    }
}

#[test]
fn a_crate_that_was_wrongly_woken_goes_back_to_sleep_and_wakes_none_of_its_neighbours() {
    for edition in [1, 2] {
        // Each is near enough to the next for Rapier to wake it, and does not touch it.
        let row = (1..30).map(|n| crate_at(n, [1.06 * f64::from(n), 0.5, 0.0]));
        let mut pair = Pair::new(WorldDesc::new().edition(edition).bodies(Vec::from_iter(row.chain([floor()]))));
        pair.confirm(1, &[]);
        for _ in 0..20 {
            pair.predict(8, &[Command::impulse(15, [0.0, 3.0, 0.0])]);
            assert_eq!(awake(pair.predicted()), [15, 999].map(BodyId::new));
            pair.confirm(9, &[]);
            assert_eq!(pair.predict(2, &[]), []);
            assert_eq!((awake(pair.predicted()), pair.error()), (vec![BodyId::new(999)], 0.0));
            pair.confirm(3, &[]);
        }
    }
}

#[test]
fn a_body_that_sleeps_in_the_air_stays_there_and_one_that_is_hit_at_once_keeps_its_floor() {
    let hanging = crate_at(1, [9.0, 3.0, 0.0]).asleep(true);
    let bodies = [floor(), hanging, crate_at(2, [0.0, 0.5, 0.0]), crate_at(3, [-1.3, 0.5, 0.0])];
    let mut pair = Pair::new(WorldDesc::new().edition(2).bodies(bodies));
    pair.confirm(1, &[]);
    pair.predict(3, &[Command::impulse(1, Vec3::Y), Command::impulse(2, Vec3::Y * 4.0)]);
    pair.confirm(4, &[Command::impulse(3, [5.0, 0.0, 0.0])]);
    assert!(
        pair.confirmed.world().body(2.into()).unwrap().asleep && !pair.exact(1).world().body(2.into()).unwrap().asleep
    );

    pair.predict(10, &[]);

    assert_eq!(pair.predicted().body(1.into()), pair.confirmed.world().body(1.into()));
    assert!(pair.error() < 0.005 && pair.predicted().body(2.into()).unwrap().position.x > 0.1, "{}", pair.error());
}

#[test]
fn a_body_falls_asleep_when_it_would_have_however_often_it_is_rolled_back() {
    let mut pair = Pair::new(WorldDesc::new().bodies([floor(), crate_at(1, [0.0, 0.5, 0.0])]));
    pair.confirm(1, &[Command::impulse(1, [1.0, 0.0, 0.0])]);
    let mut seen = BTreeSet::new();
    for _ in 0..20 {
        pair.predict(2, &[Command::impulse(1, Vec3::Y)]);
        pair.confirm(3, &[]);
        let mut ahead = pair.prediction.simulation().clone();
        (0..8).for_each(|_| _ = ahead.advance(&[], &mut Vec::new()));
        assert_eq!(awake(ahead.world()), awake(pair.exact(8).world()));
        seen.insert(awake(ahead.world()).len());
    }
    assert_eq!(seen, [1, 2].into());
}
