//! A game that does as it is told, and writes down every call that it gets.

use lockstep_core::*;
use lockstep_physics_api::testing::Marbles;
use lockstep_physics_api::*;
use serde::{Deserialize, Serialize};

pub const FLOOR: BodyId = BodyId::new(0);
pub const BALL: BodyId = BodyId::new(1);
pub const ANN: PlayerId = PlayerId::FIRST;
pub const BEN: PlayerId = PlayerId::new(1);

pub type Sim<const AT_REST: bool = false> = Simulation<Probe<AT_REST>, Marbles>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Probe<const AT_REST: bool = false> {
    pub calls: Vec<Call>,
    pub spawned: Vec<BodyId>,
    pub draws: Vec<u64>,
    pub score: u32,
    /// Steps for which it says that it is not at rest.
    pub timer: u32,
    /// Whether `step`, `join` and `leave` end in an error.
    pub is_broken: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Call {
    Step { events: Vec<Event> },
    Input(PlayerId),
    Join(PlayerId, Vec<u8>),
    Leave(PlayerId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Apply(Command),
    /// Drops a fresh ball at this x.
    Spawn(f64),
    Draw,
    /// Draws a number, and keeps no trace of it.
    Discard,
    /// Scores, as an outcome and as an effect.
    Score,
    /// Has the body under this x as an effect.
    Look(f64),
    Wait(u32),
    Restart,
    Finish,
    Refuse,
    Break,
}

pub fn ball(id: impl Into<BodyId>, x: f64) -> BodyDesc {
    BodyDesc::dynamic(id).position([x, 1.0, 0.0]).collider(ColliderDesc::ball(0.5).report_collisions(true))
}

pub fn world() -> WorldDesc {
    let floor = BodyDesc::fixed(FLOOR).position([0.0, -0.5, 0.0]).collider(ColliderDesc::cuboid([50.0, 0.5, 50.0]));
    WorldDesc::new().body(floor).body(ball(BALL, 0.0))
}

impl<const AT_REST: bool> Probe<AT_REST> {
    fn end(&self, method: &'static str) -> Result<(), Refusal> {
        if self.is_broken { Err(Refusal::new(method)) } else { Ok(()) }
    }
}

impl<const AT_REST: bool> Game for Probe<AT_REST> {
    const ID: GameId = GameId::new("probe", if AT_REST { 2 } else { 1 });
    const INPUTS_AT_REST: bool = AT_REST;
    type Setup = WorldDesc;
    type Input = Order;
    type Outcome = u32;
    type Effect = String;

    fn start(world: &WorldDesc, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        cx.new_world(world)?;
        cx.effect("welcome".into());
        Ok(Self::default())
    }

    fn input(&mut self, player: PlayerId, order: &Order, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.calls.push(Call::Input(player));
        match *order {
            Order::Apply(ref command) => cx.apply(command.clone())?,
            Order::Spawn(x) => {
                let id = cx.fresh_body_id();
                cx.apply(ball(id, x))?;
                self.spawned.push(id);
            }
            Order::Draw => self.draws.push(cx.random().bits()),
            Order::Discard => drop(cx.random().bits()),
            Order::Score => {
                self.score += 1;
                cx.outcome(self.score);
                cx.effect("cheer".into());
            }
            Order::Look(x) => {
                let hit = cx.world().cast_ray(Ray::new([x, 9.0, 0.0], -Vec3::Y, 20.0)?, Filter::new());
                cx.effect(format!("{:?}", hit.map(|hit| hit.collider.body.to_bits())));
            }
            Order::Wait(steps) => self.timer = steps,
            Order::Restart => cx.new_world(&world())?,
            Order::Break => self.is_broken = true,
            Order::Finish => cx.finish(),
            Order::Refuse => return Err(Refusal::new("no")),
        }
        Ok(())
    }

    fn step(&mut self, events: &[Event], _: &mut Context<Self>) -> Result<(), Refusal> {
        self.calls.push(Call::Step { events: events.to_vec() });
        self.timer = self.timer.saturating_sub(1);
        self.end("step")
    }

    fn join(&mut self, player: PlayerId, payload: &[u8], _: &mut Context<Self>) -> Result<(), Refusal> {
        self.calls.push(Call::Join(player, payload.to_vec()));
        self.end("join")
    }

    fn leave(&mut self, player: PlayerId, _: &mut Context<Self>) -> Result<(), Refusal> {
        self.calls.push(Call::Leave(player));
        self.end("leave")
    }

    fn is_at_rest(&self, world: &dyn WorldView) -> bool {
        self.timer == 0 && world.is_asleep()
    }
}

pub fn start<const AT_REST: bool>(config: &Config<Probe<AT_REST>>) -> Sim<AT_REST> {
    Simulation::start(config, &Assets::new()).unwrap()
}

/// A game at step 1, with Ann and Ben in it.
pub fn joined<const AT_REST: bool>() -> Sim<AT_REST> {
    let mut simulation = start(&Config::new(world()));
    land(&mut simulation, &[Entry::join(ANN, "Ann"), Entry::join(BEN, "Ben")]);
    simulation
}

pub fn playing() -> Sim {
    joined()
}

/// Takes one step, and gives all that it said but for the events of the physics.
pub fn land<const AT_REST: bool>(
    simulation: &mut Sim<AT_REST>,
    entries: &[Entry<Order>],
) -> Vec<NoticeKind<u32, String>> {
    let mut notices = Vec::new();
    simulation.advance(entries, &mut notices);
    notices.into_iter().map(|notice| notice.kind).filter(|kind| !matches!(kind, NoticeKind::Physics(_))).collect()
}

/// Takes one step, with an order of Ann's.
pub fn order<const AT_REST: bool>(simulation: &mut Sim<AT_REST>, order: Order) -> Vec<NoticeKind<u32, String>> {
    land(simulation, &[Entry::input(ANN, order)])
}

pub fn wait<const AT_REST: bool>(simulation: &mut Sim<AT_REST>, steps: u64) {
    (0..steps).for_each(|_| drop(land(simulation, &[])));
}

pub fn kick() -> Order {
    Order::Apply(Command::impulse(BALL, [1.0, 2.0, 0.0]))
}
