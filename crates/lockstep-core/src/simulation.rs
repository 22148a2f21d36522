use lockstep_physics_api::{Assets, BodyState, Checksum, Command, Event, PhysicsBackend, PhysicsError, WorldDesc};

use crate::check::hash_of;
use crate::ledger::Ledger;
use crate::world::{Stage, World};
use crate::{Action, Check, Config, Context, Entry, Game, Notice, NoticeKind, PlayerId, Refusal, Step, View};

/// A game and its world at one step: a pure function of a [`Config`] and the entries so far.
///
/// Solo play, replays, sessions and prediction all step it by [`advance`](Self::advance). A clone
/// is an exact copy.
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
}

/// One step that has just been taken.
#[non_exhaustive]
pub struct Stepped<'a, G: Game, B> {
    /// The game, now one step later than the entries.
    pub simulation: &'a Simulation<G, B>,
    /// The entries that landed or were refused.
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
    pub fn start(config: &Config<G>, assets: &Assets) -> Result<Self, Refusal> {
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
        Ok(Self { config: config.clone(), world, game, ledger, step: 0, events: Vec::new(), opening })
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
        notices.append(&mut self.opening);
        if !self.ledger.resting && !self.ledger.finished {
            let events = std::mem::take(&mut self.events);
            self.with_rules(None, notices, |game, cx| report_failure(game.step(&events, cx), cx));
            self.events = events;
        }
        self.events.clear();
        for entry in entries {
            self.with_rules(Some(entry.player), notices, |game, cx| {
                if let Err(refusal) = land(game, entry, cx) {
                    cx.tell(NoticeKind::Refused(entry.player, refusal));
                }
            });
        }
        self.step += 1;
        if self.ledger.resting {
            self.world.rest();
        } else {
            self.world.step(self.step, drawn, &mut self.events);
            let (run, step) = (self.run(), self.step);
            notices.extend(self.events.iter().map(|event| Notice { run, step, kind: NoticeKind::Physics(event.kind) }));
        }
        Stepped { simulation: self, entries, notices: &notices[first..] }
    }

    fn with_rules(
        &mut self,
        actor: Option<PlayerId>,
        notices: &mut Vec<Notice<G>>,
        rules: impl FnOnce(&mut G, &mut Context<G>),
    ) {
        let Self { world, ledger, game, step, .. } = self;
        rules(game, &mut Context { stage: world, ledger, notices, step: *step, actor, starting: false });
        ledger.resting = G::INPUTS_AT_REST && !world.is_edited() && game.is_at_rest(world.backend());
    }

    /// What it started from.
    pub fn config(&self) -> &Config<G> {
        &self.config
    }

    /// The assets that its world may name.
    pub fn assets(&self) -> &Assets {
        self.world.assets()
    }

    /// The step that it has arrived at. That step's entries have not landed.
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

    /// Whether the game has called [`Context::finish`].
    pub fn is_finished(&self) -> bool {
        self.ledger.finished
    }

    /// Whether an input that landed now would reach the rules.
    pub fn takes_input(&self) -> bool {
        !self.ledger.finished && (self.ledger.resting || !G::INPUTS_AT_REST)
    }

    /// Whether nothing will move or happen until the next entry, with a view drawn at `blend`.
    pub fn is_idle(&self, blend: f64) -> bool {
        let is_still = || match self.ledger.finished {
            true => self.world().is_asleep(),
            false => !G::INPUTS_AT_REST && self.events.is_empty() && self.game.is_at_rest(self.world()),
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

    /// Both hashes of the present step. Bodies are hashed again only if they may have changed.
    pub fn check(&self) -> Check {
        let state = hash_of(&(self.world.motion_hash(), self.world.history(), &self.ledger, &self.game));
        Check::new(self.step, self.checksum(), state)
    }

    /// For tests of divergence: changes the world behind the record's back, as a bug would.
    pub fn corrupt_world(&mut self, command: &Command) -> Result<(), PhysicsError> {
        self.world.backend_mut().apply(command)
    }

    /// For tests of divergence: changes the game's state behind the record's back.
    pub fn corrupt_game(&mut self, change: impl FnOnce(&mut G)) {
        change(&mut self.game);
    }
}

fn land<G: Game>(game: &mut G, entry: &Entry<G::Input>, cx: &mut Context<G>) -> Result<(), Refusal> {
    let (player, finished) = (entry.player, cx.ledger.finished);
    match &entry.action {
        Action::Join(payload) => {
            cx.ledger.admit(player, payload)?;
            cx.tell(NoticeKind::Joined(player));
            if !finished {
                report_failure(game.join(player, payload, cx), cx);
            }
        }
        Action::Input(input) => {
            cx.ledger.require(player)?;
            if finished {
                return Err(Refusal::Finished);
            }
            if G::INPUTS_AT_REST && !cx.ledger.resting {
                return Err(Refusal::NotAtRest);
            }
            game.input(player, input, cx)?;
        }
        Action::Leave => {
            cx.ledger.require(player)?;
            cx.ledger.dismiss(player);
            cx.tell(NoticeKind::Left(player));
            if !finished {
                report_failure(game.leave(player, cx), cx);
            }
        }
    }
    Ok(())
}

fn report_failure<G: Game>(result: Result<(), Refusal>, cx: &mut Context<G>) {
    if let Err(cause) = result {
        cx.tell(NoticeKind::Failed(cause));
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
        }
    }

    fn clone_from(&mut self, source: &Self) {
        self.config.clone_from(&source.config);
        self.world.clone_from(&source.world);
        self.game.clone_from(&source.game);
        self.ledger.clone_from(&source.ledger);
        self.step = source.step;
        self.events.clone_from(&source.events);
        self.opening.clone_from(&source.opening);
    }
}
