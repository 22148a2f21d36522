use std::sync::Arc;
use std::time::Duration;

use lockstep_core::{Budget, Game, Notice, OverBudget, Record, Runner, Simulation, Step, Stepped, View};
use lockstep_physics_api::{Assets, BodyState, PhysicsBackend};

use crate::keyframes::Keyframes;
use crate::limits::KEYFRAME_BUDGET;
use crate::verdict::Audit;
use crate::{Error, Verdict, schedule};

/// Replays all of `record` flat out, and compares its checks and its outcomes.
pub fn verify<G: Game, B: PhysicsBackend>(record: &Record<G>, assets: &Assets) -> Result<Verdict, Error> {
    let mut playback = Playback::<G, B>::with_assets(record.clone(), assets)?;
    playback.set_keyframe_budget(0);
    playback.seek(record.steps)?;
    Ok(playback.first_pass.audit.verdict)
}

/// The game of `record` at step 0, if this build can play it.
pub(crate) fn start<G: Game, B: PhysicsBackend>(
    record: &Record<G>,
    assets: &Assets,
) -> Result<Simulation<G, B>, Error> {
    B::require_identity(&record.identity)?;
    schedule::validate(record.steps, &record.entries, &record.checks, &record.outcomes)?;
    // An asset that the game lacked in play would let a command succeed that was refused then.
    let assets = assets.subset(&record.assets).map_err(Error::MissingAsset)?;
    let simulation = Simulation::start_replay(&record.config, &assets)?;
    // Rules that have moved to another edition since would diverge.
    simulation.identity().require(&record.identity)?;
    Ok(simulation)
}

/// Shows a record: at any speed, paused, or from any step.
///
/// The first time that it passes a step, it compares the record's checks and outcomes, and may
/// keep a keyframe to seek from.
pub struct Playback<G: Game, B> {
    runner: Runner<G, B>,
    first_pass: FirstPass<G>,
    speed: f64,
    paused: bool,
    blend: f64,
}

/// The work that is done once for each step, however often it is played.
struct FirstPass<G: Game> {
    record: Arc<Record<G>>,
    audit: Audit,
    keyframes: Keyframes,
}

impl<G: Game> FirstPass<G> {
    fn on_step<B: PhysicsBackend>(&mut self, stepped: &Stepped<G, B>) {
        if stepped.simulation.step() > self.audit.verdict.steps {
            self.audit.arrive(&self.record, stepped.simulation, stepped.notices);
            self.keyframes.offer(stepped.simulation);
        }
    }
}

impl<G: Game, B: PhysicsBackend> Playback<G, B> {
    /// Starts at step 0, at the pace of play. It refuses the record of another build.
    pub fn new(record: impl Into<Arc<Record<G>>>) -> Result<Self, Error> {
        Self::with_assets(record, &Assets::new())
    }

    /// The same, for a game whose world names assets. Only those that the record names are used.
    pub fn with_assets(record: impl Into<Arc<Record<G>>>, assets: &Assets) -> Result<Self, Error> {
        let record = record.into();
        let mut audit = Audit::default();
        let simulation = start(&record, assets)?;
        audit.arrive(&record, &simulation, &[]);
        Ok(Self {
            runner: Runner::new(simulation, record.timeline()),
            first_pass: FirstPass { record, audit, keyframes: Keyframes::new(KEYFRAME_BUDGET) },
            speed: 1.0,
            paused: false,
            blend: 1.0,
        })
    }

    /// Takes the steps of a frame that lasted `elapsed`, and says what happened.
    pub fn frame(&mut self, elapsed: Duration) -> &[Notice<G>] {
        let nanoseconds = match self.speed {
            _ if self.paused => 0,
            f64::INFINITY => u64::MAX,
            speed => (elapsed.as_nanos() as f64 * speed) as u64,
        };
        self.runner.frame_paced(Duration::from_nanos(nanoseconds), |stepped| self.first_pass.on_step(&stepped));
        self.blend = if self.speed == f64::INFINITY { 1.0 } else { self.runner.blend() };
        self.notices()
    }

    /// Takes exactly `steps`, or those that are left, paused or not, and says what happened.
    pub fn advance(&mut self, steps: u64) -> &[Notice<G>] {
        self.stop_blending();
        self.frame_to(self.step().saturating_add(steps))
    }

    /// Goes to `step`, or to the end if that is nearer. The steps on the way give no notices.
    pub fn seek(&mut self, step: Step) -> Result<(), Error> {
        self.seek_toward(step, u64::MAX).map(drop)
    }

    /// Does at most `max_steps` of a seek, and says whether it has arrived. Called once a frame, it
    /// keeps a window alive on the way to a step that has not been played yet.
    pub fn seek_toward(&mut self, step: Step, max_steps: u64) -> Result<bool, Error> {
        self.require_budget()?;
        let step = step.min(self.record().steps);
        self.jump_toward(step)?;
        self.stop_blending();
        let goal = step.min(self.step().saturating_add(max_steps));
        self.runner.run_to(goal, |stepped| self.first_pass.on_step(&stepped));
        self.require_budget().map(|()| self.step() == step)
    }

    pub(crate) fn require_budget(&self) -> Result<(), Error> {
        self.over_budget().map_or(Ok(()), |over_budget| Err(over_budget.into()))
    }

    /// For a ghost, in place of [`frame`](Self::frame): goes to where another game of the same rate
    /// is, to be drawn at that game's `blend`. Past its own end it stands still.
    pub fn follow(&mut self, step: Step, blend: f64) -> Result<&[Notice<G>], Error> {
        let goal = step.min(self.record().steps);
        if !(self.step()..=self.step() + Step::from(self.record().config.rate.get())).contains(&goal) {
            self.seek(goal.saturating_sub(1))?;
        }
        self.blend = if step == goal { blend } else { 1.0 };
        Ok(self.frame_to(goal))
    }

    /// Restores the keyframe before `step`, unless the present step is a better start.
    fn jump_toward(&mut self, step: Step) -> Result<(), Error> {
        let keyframes = &self.first_pass.keyframes;
        if (keyframes.step_before(step)..=step).contains(&self.step()) {
            return Ok(());
        }
        match keyframes.state_before(step)? {
            Some(state) => self.runner.jump(|simulation| simulation.restore(&state))?,
            None => {
                let start = Simulation::start_replay(&self.record().config, self.simulation().assets())?;
                self.runner.jump(|simulation| simulation.replace_with(start));
            }
        }
        Ok(())
    }

    fn stop_blending(&mut self) {
        // A jump to where it is restarts the clock.
        self.runner.jump(|_| ());
        self.blend = 1.0;
    }

    fn frame_to(&mut self, step: Step) -> &[Notice<G>] {
        self.runner.frame_to(step, |stepped| self.first_pass.on_step(&stepped));
        self.notices()
    }

    /// Sets the speed: 1 is the pace of play, and [`f64::INFINITY`] is the frame cap in every
    /// frame. What is not above 0 stands still.
    pub fn set_speed(&mut self, speed: f64) {
        self.speed = speed.max(0.0);
    }

    /// The speed.
    pub fn speed(&self) -> f64 {
        self.speed
    }

    /// Pauses, or goes on.
    pub fn set_paused(&mut self, paused: bool) {
        self.paused = paused;
    }

    /// Whether it is paused.
    pub fn is_paused(&self) -> bool {
        self.paused
    }

    /// Sets the most steps that one frame may take, at any speed; a second's by default.
    pub fn set_frame_cap(&mut self, steps: u32) {
        self.runner.set_frame_cap(steps);
    }

    /// Sets the bytes that keyframes may take; [`KEYFRAME_BUDGET`] by default. With 0, seeking back
    /// starts from step 0.
    pub fn set_keyframe_budget(&mut self, bytes: usize) {
        self.first_pass.keyframes.set_budget(bytes);
    }

    /// Holds a stranger's replay to `budget`, by an [estimate](Simulation::estimate_step) before each step, which says
    /// what it misses. Past it, the playback stops for good, and a seek gives [`Error::OverBudget`].
    pub fn set_budget(&mut self, budget: Budget) {
        self.runner.set_budget(budget);
    }

    /// Why it has stopped, if it has passed its budget.
    pub fn over_budget(&self) -> Option<OverBudget> {
        self.runner.over_budget()
    }

    /// As [`Simulation::set_tracing`]. The trace is that of [`simulation`](Self::simulation).
    pub fn set_tracing(&mut self, max_bytes: Option<usize>) {
        self.runner.set_tracing(max_bytes);
    }

    /// The bytes that keyframes take now.
    pub fn keyframe_bytes(&self) -> usize {
        self.first_pass.keyframes.bytes()
    }

    /// The step that it is at.
    pub fn step(&self) -> Step {
        self.simulation().step()
    }

    /// Whether it is at the record's last step.
    pub fn is_at_end(&self) -> bool {
        self.step() == self.record().steps
    }

    /// Whether another frame has anything to do or to show.
    pub fn wants_frame(&self) -> bool {
        let is_running = !self.paused && self.speed > 0.0 && self.over_budget().is_none();
        is_running && (!self.is_at_end() || self.blend < 1.0)
    }

    /// What the last frame or advance gave, for a caller that reads the game while it handles them.
    pub fn notices(&self) -> &[Notice<G>] {
        self.runner.notices()
    }

    /// What a player sees.
    pub fn view(&self) -> View<'_, G> {
        self.simulation().view()
    }

    /// The game.
    pub fn simulation(&self) -> &Simulation<G, B> {
        self.runner.simulation()
    }

    /// How far to draw between the last two steps, from 0 to 1.
    pub fn blend(&self) -> f64 {
        self.blend
    }

    /// Every body, posed between the last two steps for drawing.
    pub fn drawn_bodies(&self) -> impl Iterator<Item = BodyState> {
        self.simulation().drawn_bodies(self.blend)
    }

    /// What it plays.
    pub fn record(&self) -> &Record<G> {
        &self.first_pass.record
    }

    /// How the record compares, up to the furthest step that has been reached.
    pub fn verdict(&self) -> &Verdict {
        &self.first_pass.audit.verdict
    }
}
