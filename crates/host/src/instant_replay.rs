use std::time::Duration;

use lockstep_core::{Game, Notice, Runner, Simulation, Step};
use lockstep_physics_api::{BodyState, PhysicsBackend};

/// The last seconds of a game, played again on a copy of it. [`Host::instant_replay`](crate::Host::instant_replay) makes one.
///
/// Give it to [`Host::show_replay`](crate::Host::show_replay) to have it drawn in the live game's place, or
/// call its own [`frame`](Self::frame) and draw it in a corner.
#[doc(alias = "kill_cam", alias = "killcam")]
pub struct InstantReplay<G: Game, B> {
    runner: Runner<G, B>,
    speed: f64,
}

impl<G: Game, B: PhysicsBackend> InstantReplay<G, B> {
    pub(crate) fn new(runner: Runner<G, B>) -> Self {
        Self { runner, speed: 1.0 }
    }

    /// Takes the steps of a frame that lasted `elapsed`, a second's at most, and says what happened in them.
    pub fn frame(&mut self, elapsed: Duration) -> &[Notice<G>] {
        let nanoseconds = elapsed.as_nanos() as f64 * self.speed;
        self.runner.frame_paced(Duration::from_nanos(nanoseconds as u64), |_| {});
        self.notices()
    }

    /// Sets the speed: 1 is the pace of play. What is not above 0 stands still.
    pub fn set_speed(&mut self, speed: f64) {
        self.speed = speed.max(0.0);
    }

    /// What the last frame gave. The live game has given these already, so use them only for sights and sounds.
    pub fn notices(&self) -> &[Notice<G>] {
        self.runner.notices()
    }

    /// The game as it was.
    pub fn simulation(&self) -> &Simulation<G, B> {
        self.runner.simulation()
    }

    /// Every body, posed between the last two steps for drawing.
    pub fn drawn_bodies(&self) -> impl Iterator<Item = BodyState> {
        self.runner.drawn_bodies()
    }

    /// How far to draw between the last two steps, from 0 to 1.
    pub fn blend(&self) -> f64 {
        self.runner.blend()
    }

    /// The steps that are left. It ends where the confirmed game was when it was made.
    pub fn steps_left(&self) -> Step {
        self.runner.behind()
    }
}
