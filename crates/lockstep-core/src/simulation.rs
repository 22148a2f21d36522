use std::collections::BTreeSet;

use lockstep_physics_api::{
    Assets, BodyId, BodyState, Checksum, Command, Event, Hasher, Identity, PhysicsBackend, PhysicsError, StepCost,
    WorldDesc,
};

use crate::check::hash_into;
use crate::data::{require_limits, unsupported};
use crate::ledger::Ledger;
use crate::limits::MAX_SUBJECT_BYTES;
use crate::trace::Tracer;
use crate::world::{Stage, World};
use crate::{
    Action, BudgetMeter, Check, Config, Context, Entry, Game, Notice, NoticeKind, OverBudget, PlayerId, Presence,
    Refusal, Step, Trace, View,
};

/// A game and its world at one step: a pure function of a [`Config`] and the entries so far.
///
/// Solo play, replays, sessions and prediction all step it by [`advance`](Self::advance). A clone
/// is an exact copy, but is not traced.
pub struct Simulation<G: Game, B> {
    pub(crate) config: Config<G>,
    pub(crate) world: World<B>,
    pub(crate) game: G,
    pub(crate) ledger: Ledger,
    pub(crate) step: Step,
    /// The events of the last physics step, which the game has yet to handle.
    pub(crate) events: Vec<Event>,
    /// What [`Game::start`] said, which goes out with the first step.
    pub(crate) opening: Vec<Notice<G>>,
    /// Whether the game's state could not be written at the last check, which was reported then.
    pub(crate) is_unwritable: bool,
    tracer: Option<Box<Tracer>>,
}

/// One step that has just been taken.
#[non_exhaustive]
pub struct Stepped<'a, G: Game, B> {
    /// The game, now one step later than the entries.
    pub simulation: &'a Simulation<G, B>,
    /// The entries that were applied or refused.
    pub entries: &'a [Entry<G::Input>],
    /// What happened.
    pub notices: &'a [Notice<G>],
}

impl<G: Game, B: PhysicsBackend> Stepped<'_, G, B> {
    /// The check of the step arrived at, if one is due.
    pub fn check(&self) -> Option<Check> {
        Check::is_due(self.simulation.step).then(|| self.simulation.check())
    }
}

impl<G: Game, B: PhysicsBackend> Simulation<G, B> {
    /// The game at step 0, with no players.
    ///
    /// # Errors
    ///
    /// It gives the game's refusal of its setup. It gives [`Refusal::NotStorable`] for a setup past
    /// the [limits](crate::limits::MAX_DEPTH), and for a state that postcard cannot write, which
    /// could be neither hashed nor saved.
    pub fn start(config: &Config<G>, assets: &Assets) -> Result<Self, Refusal> {
        require_limits(&*config.setup).map_err(|error| Refusal::NotStorable("the setup", error))?;
        let mut simulation = Self::start_replay(config, assets)?;
        let state = postcard::to_stdvec(&simulation.game).map_err(unstorable_state)?;
        // Such a game is hashed whole and plays well alone, but a saved state of it is of no use.
        if let Err(error) = postcard::from_bytes::<G>(&state) {
            simulation.opening.push(Notice { run: 0, step: 0, kind: NoticeKind::Failed(unstorable_state(error)) });
        }
        Ok(simulation)
    }

    /// Like [`start`](Self::start), for a game that has been played already. It takes a state that
    /// cannot be stored, so that a stored replay of such a game still plays.
    #[doc(hidden)]
    pub fn start_replay(config: &Config<G>, assets: &Assets) -> Result<Self, Refusal> {
        let mut world = World::<B>::build(&WorldDesc::new(), config.rate, assets)?;
        let (mut ledger, mut opening) = (Ledger::new(config.seed), Vec::new());
        let mut cx = Context {
            stage: &mut world,
            ledger: &mut ledger,
            notices: &mut opening,
            step: 0,
            actor: None,
            starting: true,
        };
        let game = G::start(&config.setup, &mut cx)?;
        Ok(Self {
            config: config.clone(),
            world,
            game,
            ledger,
            step: 0,
            events: Vec::new(),
            opening,
            is_unwritable: false,
            tracer: None,
        })
    }

    /// Takes one step: [`Game::step`], then `entries` in order, then the physics. It appends to
    /// `notices`.
    pub fn advance<'a>(
        &'a mut self,
        entries: &'a [Entry<G::Input>],
        notices: &'a mut Vec<Notice<G>>,
    ) -> Stepped<'a, G, B> {
        self.advance_drawn(entries, notices, false)
    }

    /// The same. If the step is to be `drawn`, as a frame's last is, this also keeps the poses that
    /// [`drawn_bodies`](Self::drawn_bodies) blends from.
    pub fn advance_drawn<'a>(
        &'a mut self,
        entries: &'a [Entry<G::Input>],
        notices: &'a mut Vec<Notice<G>>,
        drawn: bool,
    ) -> Stepped<'a, G, B> {
        let first = notices.len();
        self.run_rules(entries, notices);
        self.run_physics(notices, drawn);
        Stepped { simulation: self, entries, notices: &notices[first..] }
    }

    /// The same, unless `meter` refuses the estimate of the physics. The step is then left half taken.
    pub(crate) fn advance_within<'a>(
        &'a mut self,
        entries: &'a [Entry<G::Input>],
        notices: &'a mut Vec<Notice<G>>,
        drawn: bool,
        meter: Option<&mut BudgetMeter>,
    ) -> Result<Stepped<'a, G, B>, OverBudget> {
        let first = notices.len();
        self.run_rules(entries, notices);
        if let Some(meter) = meter.filter(|_| !self.ledger.resting && !self.world().is_asleep()) {
            meter.add(self.step, self.estimate_step())?;
        }
        self.run_physics(notices, drawn);
        Ok(Stepped { simulation: self, entries, notices: &notices[first..] })
    }

    /// The first half of a step.
    fn run_rules(&mut self, entries: &[Entry<G::Input>], notices: &mut Vec<Notice<G>>) {
        notices.append(&mut self.opening);
        if !self.ledger.resting && !self.ledger.finished {
            let events = std::mem::take(&mut self.events);
            self.with_rules(None, notices, |game, cx| report_failure(game.step(&events, cx), cx));
            self.events = events;
        }
        self.events.clear();
        for entry in entries {
            let was_turned_away = match entry.action {
                Action::Leave => self.ledger.turned_away.remove(&entry.player).is_some(),
                _ => self.ledger.turned_away.contains_key(&entry.player),
            };
            if was_turned_away || self.ignores(entry) {
                continue;
            }
            self.with_rules(Some(entry.player), notices, |game, cx| {
                if let Err(refusal) = apply_entry(game, entry, cx) {
                    cx.notify(NoticeKind::Refused(entry.player, refusal));
                }
            });
        }
        if let Some(mut tracer) = self.tracer.take() {
            let edits = self.world.take_edits(true).expect("a traced world keeps its edits");
            tracer.record(self, entries, edits);
            self.tracer = Some(tracer);
        }
    }

    /// The second half.
    fn run_physics(&mut self, notices: &mut Vec<Notice<G>>, drawn: bool) {
        self.step += 1;
        if self.ledger.resting {
            self.world.rest();
        } else {
            self.world.step(self.step, drawn, &mut self.events);
            let (run, step) = (self.run(), self.step);
            notices.extend(self.events.iter().map(|event| Notice { run, step, kind: NoticeKind::Physics(event.kind) }));
        }
        if Check::is_due(self.step) {
            self.report_unwritable_state(notices);
        }
    }

    fn ignores(&self, entry: &Entry<G::Input>) -> bool {
        match entry.action {
            Action::Presence(presence) => {
                !G::declaration().hears_presence || self.presence(entry.player) == Some(presence)
            }
            Action::Subject(_) => !G::declaration().hears_subjects,
            Action::Join(_) | Action::Input(_) | Action::Leave => false,
        }
    }

    /// A check hashes the state only as far as it can be written, which must not pass unnoticed.
    fn report_unwritable_state(&mut self, notices: &mut Vec<Notice<G>>) {
        let failure = self.require_writable().err();
        let was_reported = std::mem::replace(&mut self.is_unwritable, failure.is_some());
        if let Some(cause) = failure.filter(|_| !was_reported) {
            notices.push(Notice { run: self.run(), step: self.step, kind: NoticeKind::Failed(cause) });
        }
    }

    pub(crate) fn require_writable(&self) -> Result<(), Refusal> {
        let size = postcard::serialize_with_flavor(&self.game, postcard::ser_flavors::Size::default());
        size.map(drop).map_err(unstorable_state)
    }

    fn with_rules(
        &mut self,
        actor: Option<PlayerId>,
        notices: &mut Vec<Notice<G>>,
        rules: impl FnOnce(&mut G, &mut Context<G>),
    ) {
        let Self { world, ledger, game, step, .. } = self;
        rules(game, &mut Context { stage: world, ledger, notices, step: *step, actor, starting: false });
        ledger.resting = G::declaration().inputs_at_rest && !world.is_edited() && game.is_at_rest(world.backend());
    }

    /// What it started from.
    pub fn config(&self) -> &Config<G> {
        &self.config
    }

    /// What decides its bits: the backend's identity in the game's edition.
    pub fn identity(&self) -> &'static Identity {
        B::identity_in(self.world().edition()).unwrap_or_else(B::identity)
    }

    /// The assets that its world may name.
    pub fn assets(&self) -> &Assets {
        self.world.assets()
    }

    /// The step that it has arrived at. That step's entries have not been applied.
    pub fn step(&self) -> Step {
        self.step
    }

    /// The number of the present world, from 0.
    pub fn run(&self) -> u32 {
        self.world.run()
    }

    /// The game's state.
    pub fn game(&self) -> &G {
        &self.game
    }

    /// The world, to read.
    pub fn world(&self) -> &B {
        self.world.backend()
    }

    /// Each player, in ascending id, with the payload that they joined with.
    pub fn players(&self) -> impl Iterator<Item = (PlayerId, &[u8])> {
        self.ledger.players.iter().map(|(id, player)| (*id, player.payload.as_slice()))
    }

    /// The presence of a player who is in the game. It is always [`Presence::Here`] in a game that
    /// does not [ask for it](Game::HEARS_PRESENCE).
    pub fn presence(&self, player: PlayerId) -> Option<Presence> {
        self.ledger.presence(player)
    }

    /// Each player whom the rules have turned away and who has yet to leave, with the cause.
    pub fn turned_away(&self) -> impl Iterator<Item = (PlayerId, &str)> {
        self.ledger.turned_away.iter().map(|(player, cause)| (*player, cause.as_str()))
    }

    /// Whether the game has called [`Context::finish`].
    pub fn is_finished(&self) -> bool {
        self.ledger.finished
    }

    /// Whether an input that was applied now would reach the rules.
    pub fn takes_input(&self) -> bool {
        !self.ledger.finished && (self.ledger.resting || !G::declaration().inputs_at_rest)
    }

    /// Whether nothing will move or happen until the next entry, with a view drawn at `blend`.
    pub fn is_idle(&self, blend: f64) -> bool {
        let is_still = || match self.ledger.finished {
            true => self.world().is_asleep(),
            false => !G::declaration().inputs_at_rest && self.events.is_empty() && self.game.is_at_rest(self.world()),
        };
        self.step > 0 && !self.world.is_blending(blend) && (self.ledger.resting || is_still())
    }

    /// What a [`Bot`](crate::Bot) sees.
    pub fn view(&self) -> View<'_, G> {
        let (step, rate, takes_input) = (self.step, self.config.rate, self.takes_input());
        View { step, rate, game: &self.game, world: self.world(), takes_input }
    }

    /// Every body, in ascending id, posed `blend` of the way through the last step if that was
    /// [drawn](Self::advance_drawn). [`Clock::blend`](crate::Clock::blend) gives the fraction.
    pub fn drawn_bodies(&self, blend: f64) -> impl Iterator<Item = BodyState> {
        self.world.drawn_bodies(blend)
    }

    /// The hash of every pose.
    pub fn checksum(&self) -> Checksum {
        self.world.checksum()
    }

    /// While this stays the same, so do the set of bodies, their kinds, which are in play, and their shapes.
    #[doc(hidden)]
    pub fn colliders_stamp(&self) -> Checksum {
        self.world.colliders_stamp()
    }

    /// Both hashes of the present step. Bodies are hashed again only if they may have changed.
    pub fn check(&self) -> Check {
        let mut state = Hasher::new();
        hash_into(&mut state, &(self.world.motion_hash(), self.world.history(), &self.ledger, &self.game));
        if !self.ledger.absent.is_empty() {
            hash_into(&mut state, &self.ledger.absent);
        }
        if !self.ledger.turned_away.is_empty() {
            hash_into(&mut state, &self.ledger.turned_away);
        }
        Check::new(self.step, self.checksum(), state.finish())
    }

    /// What the physics would cost if it stepped now, with no more commands.
    ///
    /// It counts the bodies, the joints, the solver's iterations and the colliders that crowd each other. It misses
    /// the rules, the building of a world, and what makes one pair costly: meshes, large hulls and CCD. A new
    /// crowd is found in a sample, which one who knows this code could steer.
    pub fn estimate_step(&self) -> StepCost {
        // The same replay so gets the same estimates on every machine.
        let mut seed = self.world.history().commands;
        seed.bytes(&self.step.to_le_bytes());
        self.world().estimate_step(seed.finish().to_bits())
    }

    /// Starts a new [`Trace`] with the next step, or with none stops tracing. It changes no bit of the game.
    ///
    /// The trace takes at most `max_bytes`, beside one copy of each body's state. It starts again
    /// whenever the game jumps to another step.
    pub fn set_tracing(&mut self, max_bytes: Option<usize>) {
        self.tracer = max_bytes.map(|max_bytes| Box::new(Tracer::new(G::declaration().id, max_bytes)));
        self.world.take_edits(max_bytes.is_some());
    }

    /// The trace so far, while it is tracing.
    pub fn trace(&self) -> Option<&Trace> {
        self.tracer.as_deref().map(Tracer::trace)
    }

    /// Becomes `other`, and goes on tracing if it was.
    #[doc(hidden)]
    pub fn replace_with(&mut self, mut other: Self) {
        other.set_tracing(self.tracer.as_deref().map(Tracer::max_bytes));
        *self = other;
    }

    /// Becomes like `source` by [`PhysicsBackend::write_back`], or gives `false` if its backend cannot.
    pub(crate) fn write_back(&mut self, source: &Self, changed: &BTreeSet<BodyId>) -> bool {
        let is_written = self.world.write_back(&source.world, changed);
        if is_written {
            self.clone_all_but_world_from(source);
        }
        is_written
    }

    /// For tests of desyncs: changes the world behind the record's back, as a bug would.
    pub fn corrupt_world(&mut self, command: &Command) -> Result<(), PhysicsError> {
        self.world.backend_mut().apply(command)
    }

    /// For tests of desyncs: changes the game's state behind the record's back.
    pub fn corrupt_game(&mut self, change: impl FnOnce(&mut G)) {
        change(&mut self.game);
    }
}

fn apply_entry<G: Game>(game: &mut G, entry: &Entry<G::Input>, cx: &mut Context<G>) -> Result<(), Refusal> {
    let (player, finished) = (entry.player, cx.ledger.finished);
    match &entry.action {
        Action::Join(payload) => {
            cx.ledger.admit(player, payload)?;
            if !finished {
                game.takes_joins().inspect_err(|cause| cx.ledger.turn_away(player, cause))?;
            }
            cx.notify(NoticeKind::Joined(player));
            if !finished {
                report_failure(game.join(player, payload, cx), cx);
            }
        }
        Action::Subject(subject) => {
            cx.ledger.require(player)?;
            if subject.len() > MAX_SUBJECT_BYTES {
                return Err(Refusal::new(format!("a subject may have at most {MAX_SUBJECT_BYTES} bytes")));
            }
            if !finished {
                report_failure(game.identify(player, subject, cx), cx);
            }
        }
        Action::Input(input) => {
            cx.ledger.require(player)?;
            if finished {
                return Err(Refusal::Finished);
            }
            if G::declaration().inputs_at_rest && !cx.ledger.resting {
                return Err(Refusal::NotAtRest);
            }
            game.input(player, input, cx)?;
        }
        Action::Presence(presence) => {
            cx.ledger.require(player)?;
            cx.ledger.set_presence(player, *presence);
            cx.notify(NoticeKind::Presence(player, *presence));
            if !finished {
                report_failure(game.presence(player, *presence, cx), cx);
            }
        }
        Action::Leave => {
            cx.ledger.require(player)?;
            cx.ledger.dismiss(player);
            cx.notify(NoticeKind::Left(player));
            if !finished {
                report_failure(game.leave(player, cx), cx);
            }
        }
    }
    Ok(())
}

fn unstorable_state(error: postcard::Error) -> Refusal {
    Refusal::NotStorable("the game's state", unsupported(error))
}

fn report_failure<G: Game>(result: Result<(), Refusal>, cx: &mut Context<G>) {
    if let Err(cause) = result {
        cx.notify(NoticeKind::Failed(cause));
    }
}

impl<G: Game, B: Clone> Clone for Simulation<G, B> {
    fn clone(&self) -> Self {
        Self {
            config: self.config.clone(),
            world: self.world.clone(),
            game: self.game.clone(),
            ledger: self.ledger.clone(),
            step: self.step,
            events: self.events.clone(),
            opening: self.opening.clone(),
            is_unwritable: self.is_unwritable,
            tracer: None,
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.world.clone_from(&source.world);
        self.clone_all_but_world_from(source);
    }
}

impl<G: Game, B> Simulation<G, B> {
    fn clone_all_but_world_from(&mut self, source: &Self) {
        self.config.clone_from(&source.config);
        self.game.clone_from(&source.game);
        self.ledger.clone_from(&source.ledger);
        self.step = source.step;
        self.events.clone_from(&source.events);
        self.opening.clone_from(&source.opening);
        self.is_unwritable = source.is_unwritable;
    }
}
