//! Up to eight players race round a hill, over ramps and through a thousand loose props.
//!
//! This file has the rules: a lobby in which all may drive about, and rounds. [`Car`] is the handling,
//! [`Track`] is the level, and [`Racer`] is a bot. Nothing here knows of prediction, which is a setting of the peer.
//!
//! ```
//! use lockstep_rally::{Input, Phase, Rally, Setup};
//! use lockstep3d::{Config, DefaultBackend, Solo};
//!
//! let mut solo = Solo::<Rally, DefaultBackend>::with_assets(&Config::new(Setup::default()), &lockstep_rally::assets())?;
//! solo.input(Input::Ready(true));
//! solo.advance(3);
//! assert!(matches!(solo.simulation().game().phase(), Phase::Countdown { .. }));
//! # Ok::<(), lockstep3d::Refusal>(())
//! ```

mod bot;
mod car;
mod piece;
mod ragdoll;
mod track;

use std::collections::{BTreeMap, BTreeSet};

use lockstep3d::{
    AssetId, BodyId, Context, Event, EventKind, Game, GameId, PlayerId, Presence, Refusal, Step, Vec3, WorldView,
};
use serde::{Deserialize, Serialize};

pub use bot::Racer;
pub use car::{Car, Controls};
pub use piece::{Part, Piece};
pub use track::{Track, assets, level};

/// Any more players wait for a car.
pub const MAX_DRIVERS: usize = 8;

const COUNTDOWN_SECONDS: Step = 3;
/// How long the others have once the winner is home.
const LAST_CALL_SECONDS: Step = 12;
/// A car may fly past a gate, or cut a corner, by this many.
const GATES_SKIPPED: u32 = 1;

/// The game's state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rally {
    track: Track,
    laps: u8,
    phase: Phase,
    /// The rounds that have begun.
    round: u32,
    drivers: BTreeMap<PlayerId, Driver>,
    /// The players who are hidden or away, with a car or not.
    absent: BTreeSet<PlayerId>,
}

/// What a game starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// The level, which every host must have among its assets.
    pub track: AssetId,
    /// In each round; at least 1.
    pub laps: u8,
}

impl Default for Setup {
    /// Two laps of the [`level`].
    fn default() -> Self {
        Self { track: level().id(), laps: 2 }
    }
}

/// Where the game is between one round and the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Phase {
    /// All may drive about. A round begins when all who are here are ready.
    Lobby,
    /// For one step, there is a new world with no cars in it.
    Clearing,
    /// The cars are held on the grid.
    Countdown { until: Step },
    /// `until` is set once the winner is home.
    Racing { since: Step, until: Option<Step> },
}

/// A player who has a car.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Driver {
    pub car: Car,
    /// Their place on the grid.
    pub slot: u8,
    pub is_ready: bool,
    /// The gates that they have passed in this world. The first is the start.
    pub gates_passed: u32,
    /// The steps that the latest round took them, if they finished it.
    pub time: Option<Step>,
    /// One for each driver whom they have beaten, and one for each finish.
    pub points: u32,
}

/// What a player does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Input {
    /// Holds the controls there until the next `Drive`.
    Drive(Controls),
    /// Says whether they want the next round to begin.
    Ready(bool),
    /// Puts their car back at the last gate that it passed.
    Recover,
}

/// What the record keeps of a round.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Results {
    /// From 1.
    pub round: u32,
    /// The winner first, each with their time in steps if they finished.
    pub standings: Vec<(PlayerId, Option<Step>)>,
}

/// What the screen and the speakers are told.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Effect {
    /// A car hit something that slowed it.
    Bump { player: PlayerId, point: Vec3 },
    /// It hit so hard that its driver was thrown out.
    Crash { player: PlayerId, point: Vec3 },
    /// A car has completed this many laps of a round.
    Lap { player: PlayerId, laps: u8 },
}

impl Game for Rally {
    const ID: GameId = GameId::new("rally", 1);
    const HEARS_PRESENCE: bool = true;
    type Setup = Setup;
    type Input = Input;
    type Outcome = Results;
    type Effect = Effect;

    fn start(&Setup { track, laps }: &Setup, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        if laps == 0 {
            return Err(Refusal::new("a round has at least one lap"));
        }
        let track = Track::new(track, cx)?;
        cx.new_world(&track.world())?;
        Ok(Self { track, laps, phase: Phase::Lobby, round: 0, drivers: BTreeMap::new(), absent: BTreeSet::new() })
    }

    fn input(&mut self, player: PlayerId, input: &Input, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let driver = self.drivers.get_mut(&player).ok_or(Refusal::new("the grid is full; wait for a car"))?;
        match *input {
            Input::Drive(controls) => driver.car.controls = controls,
            Input::Ready(is_ready) => driver.is_ready = is_ready && self.phase == Phase::Lobby,
            // A crash must cost some time, and a car that has gone cannot be moved.
            Input::Recover if driver.car.has_crashed() || self.phase == Phase::Clearing => {}
            Input::Recover => driver.recover(&self.track, cx)?,
        }
        Ok(())
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        for event in events {
            match event.kind {
                EventKind::SensorEntered { sensor, other } => self.pass_gate(sensor.body, other.body_tag, cx),
                EventKind::ContactForce { a, b, contact, .. } => {
                    for Piece { player, .. } in [a, b].iter().filter_map(|side| Piece::from_tag(side.body_tag)) {
                        if let Some(driver) = self.drivers.get_mut(&player) {
                            driver.car.hit(player, contact.impulse, contact.point, cx)?;
                        }
                    }
                }
                _ => {}
            }
        }
        match self.phase {
            Phase::Lobby if self.is_everyone(|driver| driver.is_ready) => self.begin_round(cx)?,
            Phase::Clearing => self.line_up(cx)?,
            Phase::Countdown { until } if cx.step() >= until => {
                self.phase = Phase::Racing { since: until, until: None }
            }
            Phase::Racing { until, .. } if until == Some(cx.step()) || self.is_race_over() => self.end_round(cx),
            _ => {}
        }
        let is_held = matches!(self.phase, Phase::Countdown { .. });
        for driver in self.drivers.values_mut() {
            if driver.car.step(is_held, cx)? {
                driver.recover(&self.track, cx)?;
            }
        }
        Ok(())
    }

    /// One who comes in the middle of a round joins it, from the grid.
    fn join(&mut self, player: PlayerId, _name: &[u8], cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.seat(player, cx)
    }

    fn leave(&mut self, player: PlayerId, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.absent.remove(&player);
        let Some(mut driver) = self.drivers.remove(&player) else { return Ok(()) };
        driver.car.remove(cx)?;
        let waiting = cx.players().find(|player| !self.drivers.contains_key(player));
        waiting.map_or(Ok(()), |player| self.seat(player, cx))
    }

    /// Nobody waits for one who is not here, and their foot comes off the pedal.
    fn presence(&mut self, player: PlayerId, presence: Presence, _: &mut Context<Self>) -> Result<(), Refusal> {
        if presence == Presence::Here {
            self.absent.remove(&player);
            return Ok(());
        }
        self.absent.insert(player);
        if let Some(driver) = self.drivers.get_mut(&player) {
            driver.car.controls = Controls::default();
        }
        Ok(())
    }

    fn is_at_rest(&self, world: &dyn WorldView) -> bool {
        let is_waiting = self.phase == Phase::Lobby && !self.is_everyone(|driver| driver.is_ready);
        is_waiting && self.drivers.values().all(|driver| driver.car.is_parked()) && world.is_asleep()
    }
}

impl Rally {
    /// Where the game is.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// The rounds that have begun.
    pub fn round(&self) -> u32 {
        self.round
    }

    /// The players who have cars.
    pub fn drivers(&self) -> &BTreeMap<PlayerId, Driver> {
        &self.drivers
    }

    /// The course.
    pub fn track(&self) -> &Track {
        &self.track
    }

    /// Whether this holds of all who are here, and anyone is.
    fn is_everyone(&self, holds: impl Fn(&Driver) -> bool) -> bool {
        let mut here = self.drivers.iter().filter(|(player, _)| !self.absent.contains(player)).peekable();
        here.peek().is_some() && here.all(|(_, driver)| holds(driver))
    }

    fn is_race_over(&self) -> bool {
        self.drivers.values().all(|driver| driver.time.is_some())
    }

    /// Gives a player a car in the first free slot, if there is one.
    fn seat(&mut self, player: PlayerId, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let is_free = |slot: &u8| self.drivers.values().all(|driver| driver.slot != *slot);
        let Some(slot) = (0..MAX_DRIVERS as u8).find(is_free) else { return Ok(()) };
        let car = Car::enter(player, self.track.spot_on_grid(slot, cx)?, cx)?;
        let driver = Driver { car, slot, is_ready: false, gates_passed: 0, time: None, points: 0 };
        self.drivers.insert(player, driver);
        Ok(())
    }

    /// The cars come a step later. A level's world that takes its first step untouched is only a copy.
    fn begin_round(&mut self, cx: &mut Context<Self>) -> Result<(), Refusal> {
        cx.new_world(&self.track.world())?;
        self.round += 1;
        self.phase = Phase::Clearing;
        Ok(())
    }

    /// Whoever has the most points starts at the back.
    fn line_up(&mut self, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let mut order: Vec<_> = self.drivers.iter_mut().collect();
        order.sort_by_key(|(_, driver)| driver.points);
        for (slot, (player, driver)) in (0..).zip(order) {
            let controls = driver.car.controls;
            driver.car.remove(cx)?;
            let mut car = Car::enter(*player, self.track.spot_on_grid(slot, cx)?, cx)?;
            car.controls = controls;
            *driver = Driver { car, slot, is_ready: false, gates_passed: 0, time: None, ..*driver };
        }
        self.phase = Phase::Countdown { until: cx.step() + COUNTDOWN_SECONDS * Step::from(cx.rate().get()) };
        Ok(())
    }

    fn pass_gate(&mut self, gate: BodyId, car_tag: u64, cx: &mut Context<Self>) {
        let Some(Piece { player, .. }) = Piece::from_tag(car_tag) else { return };
        let Some(driver) = self.drivers.get_mut(&player) else { return };
        let next = driver.gates_passed;
        let Some(passed) = (next..=next + GATES_SKIPPED).find(|passed| self.track.gate(*passed) == gate) else {
            return;
        };
        driver.gates_passed = passed + 1;

        let Phase::Racing { since, until } = &mut self.phase else { return };
        let laps = passed / self.track.gate_count();
        if laps > next.saturating_sub(1) / self.track.gate_count() && driver.time.is_none() {
            cx.effect(Effect::Lap { player, laps: laps as u8 });
            if laps == u32::from(self.laps) {
                driver.time = Some(cx.step() - *since);
                until.get_or_insert(cx.step() + LAST_CALL_SECONDS * Step::from(cx.rate().get()));
            }
        }
    }

    fn end_round(&mut self, cx: &mut Context<Self>) {
        let mut order: Vec<_> = self.drivers.iter_mut().collect();
        order.sort_by_key(|(_, driver)| (driver.time.unwrap_or(Step::MAX), u32::MAX - driver.gates_passed));
        let standings = order.iter().map(|(player, driver)| (**player, driver.time)).collect();
        for (beaten, (_, driver)) in (0..).zip(order.into_iter().rev()) {
            driver.points += beaten + u32::from(driver.time.is_some());
        }
        cx.outcome(Results { round: self.round, standings });
        self.phase = Phase::Lobby;
    }
}

impl Driver {
    fn recover(&mut self, track: &Track, cx: &mut Context<Rally>) -> Result<(), Refusal> {
        let spot = match self.gates_passed.checked_sub(1) {
            Some(last) => track.spot_at_gate(last, self.slot, self.car.body(), cx.world()),
            None => track.spot_on_grid(self.slot, cx)?,
        };
        Ok(self.car.put(spot, cx)?)
    }
}
