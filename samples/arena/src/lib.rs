//! Up to eight players run, jump and push a ball at goals, among loose crates.
//!
//! This file has the rules. [`Athlete`] is how a player moves, [`Piece`] is the pitch, and
//! [`Striker`] is a bot. Nothing here knows of prediction, which is a setting of the peer.
//!
//! ```
//! use lockstep_arena::{Arena, Input, Setup, Stick};
//! use lockstep3d::{Config, DefaultBackend, PlayerId, Solo, WorldView};
//!
//! let mut solo = Solo::<Arena, DefaultBackend>::new(&Config::new(Setup::default()))?;
//! solo.input(Input::Steer(Stick { x: 0, z: 127 }));
//! solo.advance(30);
//! let me = &solo.simulation().game().athletes()[&PlayerId::FIRST];
//! assert!(solo.simulation().world().body(me.body()).unwrap().position.z > 1.0);
//! # Ok::<(), lockstep3d::Refusal>(())
//! ```

mod athlete;
mod bot;
mod piece;

use std::collections::BTreeMap;

use lockstep3d::{BodyId, Command, Context, Event, EventKind, Game, GameId, PlayerId, Refusal, Vec3, WorldView};
use serde::{Deserialize, Serialize};

pub use athlete::{Athlete, RUN_SPEED, Stick};
pub use bot::Striker;
pub use piece::{BALL, HALF_LENGTH, HALF_WIDTH, Piece, Team};

/// Any more players wait for a place.
pub const MAX_ATHLETES: usize = 8;
/// The most crates that a game may start with.
pub const MAX_CRATES: u8 = 64;

/// What falls below this height has gone over a wall.
const OUT_OF_PLAY: f64 = -5.0;
const CELEBRATION_SECONDS: u32 = 2;
/// A ball that has been within this distance of one spot for this long is stuck.
const STUCK_DISTANCE: f64 = 1.0;
const STUCK_SECONDS: u32 = 8;

/// The game's state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Arena {
    athletes: BTreeMap<PlayerId, Athlete>,
    score: Score,
    last_kicker: Option<PlayerId>,
    /// Steps until the kick-off, after a goal.
    celebration: Option<u32>,
    /// Where the ball has been lingering, and for how many steps of play.
    lingering: (Vec3, u32),
}

/// What a game starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    /// Loose crates, at most [`MAX_CRATES`]. The seed places them.
    pub crates: u8,
}

impl Default for Setup {
    fn default() -> Self {
        Self { crates: 12 }
    }
}

/// What a player does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Input {
    /// Holds the stick there until the next `Steer`. Send it only when it changes: no input is
    /// then the right guess for every other peer.
    Steer(Stick),
    /// Jumps, now or on landing in the next moment.
    Jump,
}

/// Each team's goals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Score {
    pub red: u32,
    pub blue: u32,
}

/// What the record keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Goal {
    /// The team that it counts for.
    pub team: Team,
    /// Who kicked the ball last.
    pub scorer: Option<PlayerId>,
    /// The score with it.
    pub score: Score,
}

/// What the screen and the speakers are told.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Effect {
    /// A player left the ground.
    Jump { player: PlayerId },
    /// A player ran into the ball.
    Kick { player: PlayerId, point: Vec3 },
    /// A team scored.
    Cheer { team: Team },
}

impl Game for Arena {
    const ID: GameId = GameId::new("arena", 1);
    type Setup = Setup;
    type Input = Input;
    type Outcome = Goal;
    type Effect = Effect;

    fn start(&Setup { crates }: &Setup, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        if crates > MAX_CRATES {
            return Err(Refusal::new(format!("an arena has at most {MAX_CRATES} crates, not {crates}")));
        }
        let pitch = piece::pitch(crates, cx.random());
        cx.new_world(&pitch)?;
        Ok(Self::default())
    }

    fn input(&mut self, player: PlayerId, input: &Input, _: &mut Context<Self>) -> Result<(), Refusal> {
        let athlete = self.athletes.get_mut(&player).ok_or(Refusal::new("the pitch is full; wait for a place"))?;
        athlete.obey(*input);
        Ok(())
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        for event in events {
            if let EventKind::SensorEntered { sensor, other } = event.kind
                && let Some(Piece::Goal { team }) = Piece::from_tag(sensor.body_tag)
                && other.body == BALL
                && self.celebration.is_none()
            {
                self.award(team.other(), cx);
            }
        }
        self.celebration = self.celebration.map(|steps| steps - 1);
        if self.celebration == Some(0) {
            return self.kick_off(cx);
        }
        for (player, athlete) in &mut self.athletes {
            if athlete.step(*player, cx)? {
                self.last_kicker = Some(*player);
            }
        }
        if !cx.world().is_asleep() {
            self.fetch_strays(cx)?;
        }
        Ok(())
    }

    fn join(&mut self, player: PlayerId, _name: &[u8], cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.seat(player, cx)
    }

    /// Their stick goes with them, so nothing runs on after they have gone.
    fn leave(&mut self, player: PlayerId, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let Some(athlete) = self.athletes.remove(&player) else { return Ok(()) };
        cx.apply(Command::remove(athlete.body()))?;
        let waiting = cx.players().find(|player| !self.athletes.contains_key(player));
        if let Some(player) = waiting {
            self.seat(player, cx)?;
        }
        Ok(())
    }

    fn is_at_rest(&self, world: &dyn WorldView) -> bool {
        self.celebration.is_none() && self.athletes.values().all(Athlete::is_standing) && world.is_asleep()
    }
}

impl Arena {
    /// The goals so far.
    pub fn score(&self) -> Score {
        self.score
    }

    /// The players who are on the pitch.
    pub fn athletes(&self) -> &BTreeMap<PlayerId, Athlete> {
        &self.athletes
    }

    /// Gives a player the first free place. Places alternate between the teams.
    fn seat(&mut self, player: PlayerId, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let is_free = |place: &u8| self.athletes.values().all(|athlete| athlete.place() != *place);
        if let Some(place) = (0..MAX_ATHLETES as u8).find(is_free) {
            self.athletes.insert(player, Athlete::enter(player, place, cx)?);
        }
        Ok(())
    }

    fn award(&mut self, team: Team, cx: &mut Context<Self>) {
        match team {
            Team::Red => self.score.red += 1,
            Team::Blue => self.score.blue += 1,
        }
        cx.outcome(Goal { team, scorer: self.last_kicker, score: self.score });
        cx.effect(Effect::Cheer { team });
        self.celebration = Some(CELEBRATION_SECONDS * cx.rate().get());
    }

    fn kick_off(&mut self, cx: &mut Context<Self>) -> Result<(), Refusal> {
        (self.celebration, self.last_kicker) = (None, None);
        self.drop_ball(cx)?;
        self.athletes.values_mut().try_for_each(|athlete| athlete.go_home(cx))
    }

    fn drop_ball(&mut self, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.lingering.1 = 0;
        put(BALL, piece::DROP_POINT, cx)
    }

    /// Brings back a ball that is stuck, and whatever has gone over a wall.
    fn fetch_strays(&mut self, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let ball = cx.world().body(BALL).ok_or(Refusal::new("the ball has gone"))?.position;
        let (spot, steps) = self.lingering;
        self.lingering = if (ball - spot).length() < STUCK_DISTANCE { (spot, steps + 1) } else { (ball, 0) };
        let is_stuck = self.lingering.1 > STUCK_SECONDS * cx.rate().get() && ball.x.abs().max(ball.z.abs()) > 3.0;
        if is_stuck || ball.y < OUT_OF_PLAY {
            self.drop_ball(cx)?;
        }
        let fallen: Vec<_> = cx.world().bodies().filter(|body| body.position.y < OUT_OF_PLAY).collect();
        for body in fallen {
            match self.athletes.values_mut().find(|athlete| athlete.body() == body.id) {
                Some(athlete) => athlete.go_home(cx)?,
                None => put(body.id, piece::crate_spot(cx.random()) + Vec3::Y * 4.0, cx)?,
            }
        }
        Ok(())
    }
}

/// Leaves a body still at `position`.
fn put(body: BodyId, position: Vec3, cx: &mut Context<Arena>) -> Result<(), Refusal> {
    cx.apply(Command::teleport(body, position))?;
    Ok(cx.apply(Command::set_velocity(body, Vec3::ZERO, Vec3::ZERO))?)
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/prediction.md")]
struct Manual;
