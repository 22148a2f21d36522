use lockstep_physics_api::level::Level;
use lockstep_physics_api::{
    AssetId, BodyId, Character, Command, JointId, Movement, PhysicsError, Rate, Vec3, WorldDesc, WorldView,
};

use crate::data::require_limits;
use crate::ledger::Ledger;
use crate::world::Stage;
use crate::{Game, Notice, NoticeKind, PlayerId, Random, Refusal, Step};

/// All that a game's rules may read and do, whichever backend they run on.
pub struct Context<'a, G: Game> {
    pub(crate) stage: &'a mut dyn Stage,
    pub(crate) ledger: &'a mut Ledger,
    pub(crate) notices: &'a mut Vec<Notice<G>>,
    pub(crate) step: Step,
    /// The player whose entry is being applied.
    pub(crate) actor: Option<PlayerId>,
    /// Whether this is [`Game::start`], whose world is run 0.
    pub(crate) starting: bool,
}

impl<G: Game> Context<'_, G> {
    /// The game's step, which never goes back. It counts the steps of a rest too.
    pub fn step(&self) -> Step {
        self.step
    }

    /// The number of the present world, from 0.
    pub fn run(&self) -> u32 {
        self.stage.run()
    }

    /// Steps in a second.
    pub fn rate(&self) -> Rate {
        self.stage.rate()
    }

    /// Bodies and queries. Queries see the world as of the last physics step.
    pub fn world(&self) -> &dyn WorldView {
        self.stage.view()
    }

    /// A level among the host's assets, to read its markers, names and extras. It is cheap to ask
    /// for again, so keep only its id in the game's state.
    ///
    /// # Errors
    ///
    /// The host did not supply it.
    pub fn level(&self, id: AssetId) -> Result<Level, PhysicsError> {
        self.stage.assets().level(id).cloned()
    }

    /// Changes the world, or refuses and changes nothing. A body or a joint is a command to add it.
    pub fn apply(&mut self, command: impl Into<Command>) -> Result<(), PhysicsError> {
        self.stage.apply(&command.into())
    }

    /// Walks a character as far as it can go along `translation` in the coming step, and pushes
    /// what it runs into.
    pub fn move_character(
        &mut self,
        body: BodyId,
        translation: impl Into<Vec3>,
        character: &Character,
    ) -> Result<Movement, PhysicsError> {
        let movement = self.world().sweep_character(body, translation.into(), character)?;
        let commands = character.commands(self.world(), self.rate(), body, &movement);
        commands.iter().try_for_each(Command::validate)?;
        commands.iter().try_for_each(|command| self.stage.apply(command))?;
        Ok(movement)
    }

    /// Replaces the world. After [`Game::start`] this is a restart: the run goes up by one, and
    /// the step, the players and the game's state carry on.
    ///
    /// The world that `start` makes decides the game's [edition](WorldDesc::edition). A later one
    /// has that edition even if it names none, and is refused if it names a newer one.
    pub fn new_world(&mut self, desc: &WorldDesc) -> Result<(), PhysicsError> {
        let edition = self.world().edition();
        if (1..edition).contains(&desc.edition) {
            return self.new_world(&desc.clone().edition(edition));
        }
        if desc.edition > edition && !self.starting {
            let problem = format!("the game began in edition {edition}, so it cannot go on in {}", desc.edition);
            return Err(PhysicsError::invalid(problem).within("edition"));
        }
        if self.starting {
            return self.stage.rebuild(desc, 0);
        }
        self.stage.rebuild(desc, self.run().wrapping_add(1))?;
        self.notify(NoticeKind::Restarted);
        Ok(())
    }

    /// An id that no body has had. It is numbered by the player whose entry is being applied, or else by
    /// the game, so that a rollback does not change it.
    pub fn fresh_body_id(&mut self) -> BodyId {
        BodyId::from_bits(self.ledger.fresh_id(self.actor))
    }

    /// The same, for a body that [`Game::step`] makes on a player's behalf.
    pub fn fresh_body_id_for(&mut self, player: PlayerId) -> BodyId {
        BodyId::from_bits(self.ledger.fresh_id(Some(player)))
    }

    /// An id that no joint has had.
    pub fn fresh_joint_id(&mut self) -> JointId {
        JointId::from_bits(self.ledger.fresh_id(self.actor))
    }

    /// The game's random generator.
    pub fn random(&mut self) -> &mut Random {
        &mut self.ledger.random
    }

    /// The players, in ascending id.
    pub fn players(&self) -> impl Iterator<Item = PlayerId> {
        self.ledger.players.keys().copied()
    }

    /// Puts a player out of the game, as for a name or a subject that the rules do not accept. Their peer
    /// closes with `cause`, and their later entries are ignored. [`Game::leave`] is not called for them.
    #[doc(alias = "kick")]
    pub fn turn_away(&mut self, player: PlayerId, cause: Refusal) {
        if self.ledger.require(player).is_ok() {
            self.ledger.turn_away(player, &cause);
            self.notify(NoticeKind::Left(player));
        }
    }

    /// Adds an outcome to the record. One that is past the [limits](crate::limits::MAX_DEPTH) of a
    /// replay is reported as [`NoticeKind::Failed`] instead, so that the record can still be saved.
    pub fn outcome(&mut self, outcome: G::Outcome) {
        self.notify(match require_limits(&outcome) {
            Ok(()) => NoticeKind::Outcome(outcome),
            Err(error) => NoticeKind::Failed(Refusal::NotStorable("an outcome", error)),
        });
    }

    /// Emits a cue for the screen or the speakers. It is not recorded.
    pub fn effect(&mut self, effect: G::Effect) {
        self.notify(NoticeKind::Effect(effect));
    }

    /// Ends the game. The rules are not called again, and the physics plays out.
    pub fn finish(&mut self) {
        if !self.ledger.finished {
            self.ledger.finished = true;
            self.notify(NoticeKind::Finished);
        }
    }

    pub(crate) fn notify(&mut self, kind: NoticeKind<G::Outcome, G::Effect>) {
        self.notices.push(Notice { run: self.stage.run(), step: self.step, kind });
    }
}
