//! A large world in which little moves: stacks of sleeping crates, and eight balls that two players
//! steer among them in every step, at a round trip of 100 ms.

use std::f64::consts::TAU;
use std::time::Duration;

use lockstep_bench::{Frames, Target, now, time};
use lockstep3d::net::{LinkModel, PeerSettings, RoomSettings, SimulatedSession};
use lockstep3d::prelude::*;
use lockstep3d::{Entry, Prediction};

use crate::rival::{Players, Rival, Saving};

type Yard = Simulation<SceneGame, RapierDet32>;

/// By then the crates are asleep, and the peers have joined and found their lead.
const SETTLED: Step = 180;
const SECONDS: Step = 20;
const BALLS_EACH: usize = 4;
/// What a rollback runs again at this round trip.
const LEAD: Step = 7;

fn world(crates: u32) -> WorldDesc {
    let side = (f64::from(crates) / 4.0).sqrt().ceil() as u32;
    let half = f64::from(side * 3 + 20);
    let floor = BodyDesc::fixed(0).position([0.0, -0.5, 0.0]).collider(ColliderDesc::cuboid([half, 0.5, half]));
    let stacked = (0..crates).map(|n| {
        let [x, z] = [n / 4 % side, n / 4 / side].map(|index| 6.0 * (f64::from(index) - f64::from(side / 2)));
        BodyDesc::dynamic(100 + n).position([x, 0.5 + f64::from(n % 4), z]).collider(ColliderDesc::cuboid([0.5; 3]))
    });
    let balls = (0..8).map(|n| {
        let angle = f64::from(n) * TAU / 8.0;
        let position = [(4.0 * math::cos(angle)).round() * 6.0 + 3.0, 0.8, 24.0 * math::sin(angle)];
        BodyDesc::dynamic(n + 1).position(position).linear_damping(0.5).collider(ColliderDesc::ball(0.8).density(3.0))
    });
    WorldDesc::new().bodies(Vec::from_iter([floor].into_iter().chain(stacked).chain(balls)))
}

/// Each player steers every other ball.
#[derive(Clone, Copy)]
struct Steering;

impl Players for Steering {
    /// Along x and z, in thousandths.
    type Input = [[i16; 2]; BALLS_EACH];
    /// GGRS has no relay, so an input crosses the link once.
    const LATE: Step = 3;

    fn input(self, player: usize, step: Step) -> Self::Input {
        std::array::from_fn(|index| {
            let (time, ball) = (step as f64, (2 * index + player) as f64);
            let push = [300.0 * math::sin(time / 50.0 + ball), 500.0 * math::cos(time / 90.0 + ball)];
            push.map(|part| if step < 60 { 0 } else { part.round() as i16 })
        })
    }

    fn pushes(player: usize, input: Self::Input) -> impl Iterator<Item = (u32, [f32; 3])> {
        let push = move |(index, [x, z]): (usize, [i16; 2])| {
            ((1 + 2 * index + player) as u32, [x, 0, z].map(|part| f32::from(part) / 1000.0))
        };
        input.into_iter().enumerate().filter(|(_, push)| *push != [0; 2]).map(push)
    }
}

fn commands(player: usize, step: Step) -> impl Iterator<Item = Command> {
    let pushes = Steering::pushes(player, Steering.input(player, step));
    pushes.map(|(body, push)| Command::impulse(body, push.map(f64::from)))
}

/// Sends each step's pushes once.
struct Steerer {
    player: usize,
    next: Step,
}

impl Bot<SceneGame> for Steerer {
    fn act(&mut self, _: PlayerId, view: &View<SceneGame>, inputs: &mut Vec<Command>) {
        inputs.extend((self.next..=view.step).flat_map(|step| commands(self.player, step)));
        self.next = view.step + 1;
    }
}

pub fn run() {
    let partial = PeerSettings::new().prediction(true).partial_rollback(true);
    let setups = [
        ("exact rollback", PeerSettings::new().prediction(true), Target::None),
        ("partial rollback", partial.clone(), Target::AtMost(6.0)),
        ("partial rollback and a budget of 3", partial.rollback_budget(3), Target::AtMost(6.0)),
    ];
    let mut own_costs = Vec::new();
    for crates in [1_000, 10_000] {
        let world = world(crates);
        for (name, settings, target) in &setups {
            // Serialising is slower still.
            let mut rivals = [Saving::Sparse, Saving::Cloned].map(|saving| {
                (crates == 10_000 && *name == "partial rollback").then(|| Rival::new(&world, Steering, saving))
            });
            let [ours, plain, theirs @ ..] = play(&world, settings, &mut rivals);
            let name = format!("yard of {crates}, {name}");
            ours.report_mean(&format!("{name}: a frame against a plain step"), &plain, *target);
            ours.report_p99(&format!("{name}: its p99 against that of plain steps"), &plain, Target::None);
            ours.report_worst(&format!("{name}: its worst against that of plain steps"), &plain, Target::None);
            if let Some(best) = theirs.iter().filter(|frames| !frames.is_empty()).min_by_key(|frames| frames.mean()) {
                ours.report_mean(&format!("{name}: a frame against GGRS at its best"), best, Target::AtMost(0.25));
                ours.report_p99(&format!("{name}: its p99 against that of GGRS"), best, Target::None);
            }
        }
        own_costs.push(own_cost_of_a_rollback(&world));
    }
    let basis = format!("{:.2?} against {:.2?}", own_costs[1], own_costs[0]);
    let name = "a partial rollback beyond its steps, yard of 10000 against 1000";
    Target::AtMost(2.0).report(name, own_costs[1].div_duration_f64(own_costs[0]), &basis);
}

/// The first peer's frames, plain steps of the same record, and each rival's frames. They take turns, a second at a time.
fn play(world: &WorldDesc, settings: &PeerSettings, rivals: &mut [Option<Rival<Steering>>; 2]) -> [Frames; 4] {
    let config = Config::new(world.clone());
    let mut session = SimulatedSession::<SceneGame, RapierDet32>::new(&config, RoomSettings::new(), 0);
    session.set_stopwatch(now);
    for player in 0..2 {
        session.add_peer(settings.clone(), LinkModel::new().latency(Duration::from_millis(50))).unwrap();
        session.set_bot(player, Some(Box::new(Steerer { player, next: 0 })));
        session.run_for(Duration::from_millis(20));
    }
    let (mut plain, mut frames) = (Yard::start(&config, &Assets::new()).unwrap(), <[Frames; 4]>::default());
    for end in (SETTLED..=SETTLED + 60 * SECONDS).step_by(60) {
        let [ours, plain_steps, theirs @ ..] = &mut frames;
        while session.peer(0).simulation().step() < end {
            if session.next_frame() == Some(0) {
                ours.add(session.frame_cost(0));
            }
        }
        let timeline = session.peer(0).record().unwrap().timeline();
        for step in plain.step()..end {
            plain_steps.add(time(|| _ = plain.advance(timeline.at(step), &mut Vec::new())));
        }
        for (rival, theirs) in
            rivals.iter_mut().zip(theirs).filter_map(|(rival, theirs)| Some((rival.as_mut()?, theirs)))
        {
            for _ in 0..if end == SETTLED { SETTLED } else { 60 } {
                rival.remote_frame();
                theirs.add(time(|| rival.frame()));
            }
        }
        if end == SETTLED {
            frames = Default::default();
        }
    }
    assert_eq!(session.peer(0).stats().checks_failed, 0);
    frames
}

/// The median time of a rollback that runs no steps again: all that it does but step.
fn own_cost_of_a_rollback(world: &WorldDesc) -> Duration {
    let entries = |players: usize, step: Step| {
        let joins = (0..2).filter(move |_| step == 0).map(|player| Entry::join(PlayerId::new(player), []));
        let inputs =
            move |player| commands(player, step).map(move |push| Entry::input(PlayerId::new(player as u32), push));
        joins.chain((0..players).flat_map(inputs))
    };
    let mut confirmed = Yard::start(&Config::new(world.clone()), &Assets::new()).unwrap();
    let (mut prediction, mut costs) = (Prediction::new(&confirmed), Vec::new());
    prediction.set_partial_rollback(true);
    while confirmed.step() < SETTLED + 60 * SECONDS {
        let target = confirmed.step() + LEAD;
        let guess: Vec<_> =
            (confirmed.step()..target).flat_map(|step| entries(1, step).map(move |entry| (step, entry))).collect();
        prediction.predict(&confirmed, &guess, target, Duration::ZERO);
        let mut cost = Duration::ZERO;
        for step in confirmed.step()..target {
            let (landed, mut notices) = (Vec::from_iter(entries(2, step)), Vec::new());
            let stepped = confirmed.advance(&landed, &mut notices);
            cost += time(|| prediction.confirm(&stepped));
        }
        cost += time(|| _ = prediction.predict(&confirmed, &[], target, Duration::ZERO));
        costs.extend((target > SETTLED).then_some(cost));
    }
    costs.sort();
    costs[costs.len() / 2]
}
