use std::path::{Path, PathBuf};

use lockstep3d::{Assets, Bot, Config, Entry, Game, PhysicsBackend, PlayerId, Record, Simulation, Step, Stepped};

use crate::failure::Failure;

/// A game, ready to be played by bots.
pub struct Playable<G: Game> {
    /// The file's name or the game's, for messages.
    pub name: String,
    pub config: Config<G>,
    /// How long it runs unless the user says.
    pub steps: Step,
    pub assets: Assets,
    /// The scene file that it was read from, and that of its level. Any other game has none.
    pub(super) files: Vec<PathBuf>,
    pub(super) bots: Box<MakeBot<G>>,
}

type MakeBot<G> = dyn Fn(BotSlot, Option<Past<G>>) -> Box<dyn Bot<G>>;

/// Which of several bots this is. A scene's inputs are shared out among them.
#[derive(Clone, Copy, Debug)]
pub struct BotSlot {
    pub index: usize,
    pub count: usize,
    pub seed: u64,
}

/// What is known of the inputs that were sent before a game was resumed.
pub enum Past<'a, G: Game> {
    /// Each is in the record, or was on its way and will be sent by the peer.
    Known { record: &'a Record<G>, pending: Vec<G::Input> },
    /// Only that the game had reached this step.
    Until(Step),
}

impl<G: Game> Playable<G> {
    pub fn start<B: PhysicsBackend>(&self) -> Result<Simulation<G, B>, Failure> {
        Simulation::start(&self.config, &self.assets)
            .map_err(|refusal| Failure::bad_input(format!("{}, {refusal}", self.name)))
    }

    /// Whether its inputs are a scene's, so that a refused one is a mistake in the file.
    pub fn is_scripted(&self) -> bool {
        !self.files.is_empty()
    }

    /// What it was read from, which nothing may overwrite.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(PathBuf::as_path)
    }

    pub fn bot(&self, slot: BotSlot) -> Box<dyn Bot<G>> {
        (self.bots)(slot, None)
    }

    /// A bot for a game that is resumed, which does not send again what has been sent.
    pub fn bot_after(&self, slot: BotSlot, past: Past<G>) -> Box<dyn Bot<G>> {
        (self.bots)(slot, Some(past))
    }

    /// Lets one bot play the game from its start, and shows each step to `observe`. It gives the closed record.
    pub fn play_alone<B: PhysicsBackend>(
        &self,
        simulation: &mut Simulation<G, B>,
        seed: u64,
        steps: Step,
        mut observe: impl FnMut(&Stepped<G, B>) -> Result<(), Failure>,
    ) -> Result<Record<G>, Failure> {
        let mut record = Record::of(simulation);
        let mut bot = self.bot(BotSlot { index: 0, count: 1, seed });
        let (mut entries, mut inputs, mut notices) = (vec![Entry::join(PlayerId::FIRST, [])], Vec::new(), Vec::new());
        for _ in 0..steps {
            bot.act(PlayerId::FIRST, &simulation.view(), &mut inputs);
            entries.extend(inputs.drain(..).map(|input| Entry::input(PlayerId::FIRST, input)));
            let stepped = simulation.advance(&entries, &mut notices);
            record.append(&stepped);
            observe(&stepped)?;
            entries.clear();
            notices.clear();
        }
        record.close(simulation);
        Ok(record)
    }
}
