use std::fmt;

use lockstep_physics_api::{Assets, PhysicsBackend};

use crate::{
    Action, Bot, Config, Data, Difference, Entry, Game, Inspection, Notice, NoticeKind, PlayerId, Record, Refusal,
    SaveError, Simulation, Step, decode_data, encode_data,
};

/// How many body states the unbroken run may keep before the other catches up: about 64 MB.
const MAX_BODY_STATES: usize = 500_000;
/// How many differences a [`SyncError`] prints.
const SHOWN_DIFFERENCES: usize = 8;

/// Tests that a game is deterministic. Call it from a test of your own.
///
/// It plays the game once unbroken. Then it plays it as a stranger's machine would: with the setup
/// and the inputs read back from their stored form, and saved and restored before every step. It
/// stops at the first step where a body, a field of the state or a notice differs, or where the
/// rules [fail](NoticeKind::Failed).
///
/// Both runs are on this machine, so it cannot see a call to the platform's maths library.
///
/// ```
/// use lockstep_core::{Config, PlayerId, SceneGame, SyncTest};
/// use lockstep_physics_api::{testing::Marbles, *};
///
/// let ball = BodyDesc::dynamic(1).collider(ColliderDesc::ball(0.5));
/// SyncTest::new(&Config::<SceneGame>::new(WorldDesc::new().body(ball)))
///     .input(30, PlayerId::FIRST, Command::impulse(1, [0.0, 4.0, 0.0]))
///     .run::<Marbles>(120)?;
/// # Ok::<(), lockstep_core::SyncError>(())
/// ```
#[must_use]
pub struct SyncTest<G: Game> {
    config: Config<G>,
    assets: Assets,
    entries: Vec<(Step, Entry<G::Input>)>,
    bots: Vec<(PlayerId, Box<dyn Bot<G>>)>,
    between_runs: Box<dyn FnMut()>,
    max_lead: usize,
}

/// Why a game failed a [`SyncTest`]. Its `Debug` form is its message, so `unwrap` reads well.
#[derive(Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SyncError {
    /// The game refused its setup.
    #[error("the game did not start: {0}")]
    Start(#[from] Refusal),
    /// [`Game::step`], [`Game::join`], [`Game::presence`] or [`Game::leave`] returned an error.
    #[error("at step {step}, the rules failed: {cause}")]
    #[non_exhaustive]
    Failed { step: Step, cause: Refusal },
    /// The setup, an input or an outcome does not come back the same from its stored form.
    #[error("at step {step}, {what} does not come back the same from postcard: {cause}")]
    #[non_exhaustive]
    NotStorable { step: Step, what: &'static str, cause: String },
    /// The game could not be saved or restored.
    #[error("at step {step}, {error}")]
    #[non_exhaustive]
    Save { step: Step, error: SaveError },
    /// The runs differed on arriving at `step`. The unbroken run's values are `ours`.
    #[error("the unbroken run and the restored run first differ at step {step}:{}", list(differences))]
    #[non_exhaustive]
    #[doc(alias = "desync")]
    Diverged { step: Step, differences: Vec<Difference> },
}

/// One step of the unbroken run.
struct Expected<G: Game> {
    entries: Vec<Entry<G::Input>>,
    notices: Vec<Notice<G>>,
    arrival: Inspection,
}

impl<G: Game> SyncTest<G> {
    /// A test with one player, [`PlayerId::FIRST`], who does nothing yet.
    pub fn new(config: &Config<G>) -> Self {
        let (config, entries) = (config.clone(), vec![(0, Entry::join(PlayerId::FIRST, []))]);
        Self {
            config,
            assets: Assets::new(),
            entries,
            bots: Vec::new(),
            between_runs: Box::new(|| {}),
            max_lead: usize::MAX,
        }
    }

    /// A test that plays the config and the entries of a recorded game.
    pub fn of_record(record: &Record<G>) -> Self {
        Self { entries: record.entries.clone(), ..Self::new(&record.config) }
    }

    /// Supplies the assets that the game's world names.
    pub fn assets(self, assets: Assets) -> Self {
        Self { assets, ..self }
    }

    /// Applies an entry of any kind at `step`.
    pub fn entry(mut self, step: Step, entry: Entry<G::Input>) -> Self {
        self.entries.push((step, entry));
        self
    }

    /// Applies an input at `step`. A player with no join so far joins at step 0.
    pub fn input(self, step: Step, player: PlayerId, input: G::Input) -> Self {
        self.seat(player).entry(step, Entry::input(player, input))
    }

    /// Lets a bot play. It sees the unbroken run, and both runs get its inputs.
    pub fn bot(mut self, player: PlayerId, bot: impl Bot<G> + 'static) -> Self {
        self.bots.push((player, Box::new(bot)));
        self.seat(player)
    }

    /// Calls `pause` between the runs. Sleep for a second in it, or a short test may be over
    /// before a clock that counts whole seconds has moved.
    pub fn between_runs(self, pause: impl FnMut() + 'static) -> Self {
        Self { between_runs: Box::new(pause), ..self }
    }

    /// Has the runs take turns every so many steps. That finds more of the state that is kept outside the game, and
    /// fewer reads of a clock.
    #[doc(hidden)]
    pub fn max_lead(self, steps: usize) -> Self {
        Self { max_lead: steps.max(1), ..self }
    }

    /// Plays `steps` steps on backend `B`. The record shows what the test covered.
    pub fn run<B: PhysicsBackend>(mut self, steps: Step) -> Result<Record<G>, SyncError> {
        let mut unbroken = Simulation::<G, B>::start_replay(&self.config, &self.assets)?;
        let mut record = Record::of(&unbroken);
        let start = unbroken.inspect();
        self.entries.sort_by_key(|(step, _)| *step);

        // Both start before either steps, or a start that resets some state outside the game would hide it.
        let setup = read_back(&*self.config.setup, 0, "the setup")?;
        let config = Config::new(setup).seed(self.config.seed).rate(self.config.rate);
        let mut restored = Simulation::<G, B>::start_replay(&config, &self.assets)?;
        compare(&start, &restored.inspect(), None)?;
        loop {
            // One run goes well ahead of the other, so that the two read different times from a clock.
            let ahead = self.run_ahead(&mut unbroken, steps, &mut record);
            ahead.iter().try_for_each(|expected| follow(&mut restored, expected))?;
            if unbroken.step() == steps {
                break;
            }
        }
        let late = Simulation::<G, B>::start_replay(&config, &self.assets)?;
        compare(&start, &late.inspect(), None)?;
        record.outcomes.iter().try_for_each(|(step, outcome)| read_back(outcome, *step, "an outcome").map(drop))?;
        Ok(record)
    }

    fn seat(self, player: PlayerId) -> Self {
        let joins = |entry: &Entry<_>| entry.player == player && matches!(entry.action, Action::Join(_));
        if self.entries.iter().any(|(_, entry)| joins(entry)) { self } else { self.entry(0, Entry::join(player, [])) }
    }

    fn run_ahead<B: PhysicsBackend>(
        &mut self,
        unbroken: &mut Simulation<G, B>,
        until: Step,
        record: &mut Record<G>,
    ) -> Vec<Expected<G>> {
        let (mut ahead, mut body_states) = (Vec::new(), 0);
        while unbroken.step() < until && body_states < MAX_BODY_STATES && ahead.len() < self.max_lead {
            let (entries, mut notices) = (self.entries_for(unbroken), Vec::new());
            record.append(&unbroken.advance(&entries, &mut notices));
            // The rest of an inspection weighs about as much as ten bodies.
            body_states += unbroken.world().body_count() + 10;
            ahead.push(Expected { entries, notices, arrival: unbroken.inspect() });
        }
        (self.between_runs)();
        ahead
    }

    fn entries_for<B: PhysicsBackend>(&mut self, simulation: &Simulation<G, B>) -> Vec<Entry<G::Input>> {
        let first = self.entries.partition_point(|(step, _)| *step < simulation.step());
        let due = self.entries[first..].iter().take_while(|(step, _)| *step == simulation.step());
        let mut entries: Vec<_> = due.map(|(_, entry)| entry.clone()).collect();
        let mut inputs = Vec::new();
        for (player, bot) in &mut self.bots {
            if simulation.players().any(|(present, _)| present == *player) {
                bot.act(*player, &simulation.view(), &mut inputs);
                entries.extend(inputs.drain(..).map(|input| Entry::input(*player, input)));
            }
        }
        entries
    }
}

/// Saves, restores, takes the step that the unbroken run took, and compares.
fn follow<G: Game, B: PhysicsBackend>(
    restored: &mut Simulation<G, B>,
    expected: &Expected<G>,
) -> Result<(), SyncError> {
    let step = restored.step();
    // To restore step 0 is to start again.
    let saved_and_restored =
        restored.save().and_then(|saved| if step == 0 { Ok(()) } else { restored.restore(&saved) });
    saved_and_restored.map_err(|error| SyncError::Save { step, error })?;
    let mut entries = expected.entries.clone();
    for entry in &mut entries {
        if let Action::Input(input) = &mut entry.action {
            *input = read_back(input, step, "an input")?;
        }
    }
    let mut notices = Vec::new();
    restored.advance(&entries, &mut notices);
    compare(&expected.arrival, &restored.inspect(), first_difference(&expected.notices, &notices))?;
    notices.into_iter().try_for_each(|notice| match notice.kind {
        NoticeKind::Failed(cause) => Err(SyncError::Failed { step, cause }),
        _ => Ok(()),
    })
}

fn compare(ours: &Inspection, theirs: &Inspection, notice: Option<Difference>) -> Result<(), SyncError> {
    if ours.check() == theirs.check() && notice.is_none() {
        return Ok(());
    }
    let differences = ours.differences(theirs).into_iter().chain(notice).collect();
    Err(SyncError::Diverged { step: ours.check().step, differences })
}

fn first_difference<G: Game>(ours: &[Notice<G>], theirs: &[Notice<G>]) -> Option<Difference> {
    let text = |notice: Option<&Notice<G>>| notice.map_or("nothing".to_owned(), |notice| format!("{:?}", notice.kind));
    // A NaN is not equal to itself, but prints the same.
    (0..ours.len().max(theirs.len()))
        .filter(|index| ours.get(*index) != theirs.get(*index))
        .map(|index| Difference::new(None, "notice", text(ours.get(index)), text(theirs.get(index))))
        .find(|difference| difference.ours != difference.theirs)
}

fn read_back<T: Data>(value: &T, step: Step, what: &'static str) -> Result<T, SyncError> {
    let fault = |cause: String| SyncError::NotStorable { step, what, cause };
    let copy = encode_data(value).and_then(|bytes| decode_data::<T>(&bytes));
    let copy = copy.map_err(|error| fault(error.to_string()))?;
    if copy != *value && format!("{copy:?}") != format!("{value:?}") {
        return Err(fault(format!("{value:?} became {copy:?}")));
    }
    Ok(copy)
}

fn list(differences: &[Difference]) -> String {
    let shown = differences.iter().take(SHOWN_DIFFERENCES).map(|difference| format!("\n  {difference}"));
    let hidden = differences.len().saturating_sub(SHOWN_DIFFERENCES);
    shown.chain((hidden > 0).then(|| format!("\n  and {hidden} more"))).collect()
}

impl fmt::Debug for SyncError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
