//! The games that the command knows: scene files, and the samples.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use lockstep_arena::{Arena, Striker};
use lockstep_bowling::{Bowler, Bowling};
use lockstep_rally::{Racer, Rally};
use lockstep_tabletop::{Tabletop, Thrower};
use lockstep3d::limits::MAX_SCENE_BYTES;
use lockstep3d::{Assets, Bot, Command, Config, Game, GameId, Scene, SceneGame, Step};

use crate::failure::{Failure, Outcome};
use crate::levels;
use crate::script::{Past, Script};

const SAMPLES: &str = "tabletop, bowling, arena or rally";

/// A game, ready to be played by bots.
pub struct Playable<G: Game> {
    /// The file's name or the sample's, for messages.
    pub name: String,
    pub config: Config<G>,
    /// How long it runs unless the user says.
    pub steps: Step,
    pub assets: Assets,
    /// The scene file that it was read from, and that of its level. A sample has none.
    files: Vec<PathBuf>,
    bots: Box<MakeBot<G>>,
}

type MakeBot<G> = dyn Fn(BotSlot, Option<Past<G>>) -> Box<dyn Bot<G>>;

/// Which of several bots this is. A scene's inputs are shared out among them.
#[derive(Clone, Copy, Debug)]
pub struct BotSlot {
    pub index: usize,
    pub count: usize,
    pub seed: u64,
}

impl<G: Game> Playable<G> {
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
}

/// Something to do with whichever game the user named.
pub trait GameTask {
    fn run<G: Game>(self, game: Playable<G>) -> Outcome;
}

/// Something to do with the rules that a replay names.
pub trait RulesTask {
    fn run<G: Game>(self) -> Outcome;
}

/// Runs `task` on a sample, or else on the scene file of that name. `seed` is a sample's own.
pub fn with_game(name: &Path, seed: u64, task: impl GameTask) -> Outcome {
    match name.to_str() {
        Some("tabletop") => task.run(sample::<Tabletop, _>(Default::default(), seed, 840, Thrower::new)),
        Some("bowling") => task.run(sample::<Bowling, _>((), seed, 3_600, Bowler::new)),
        Some("arena") => task.run(sample::<Arena, _>(Default::default(), seed, 1_800, Striker::new)),
        Some("rally") => {
            let assets = lockstep_rally::assets();
            task.run(Playable { assets, ..sample::<Rally, _>(Default::default(), seed, 3_600, Racer::new) })
        }
        _ => task.run(scene(name)?),
    }
}

/// Runs `task` with the rules of that name, whatever their version, if the command has them.
pub fn with_rules(id: &GameId, task: impl RulesTask) -> Option<Outcome> {
    match id.name() {
        name if name == SceneGame::ID.name() => Some(task.run::<SceneGame>()),
        name if name == Tabletop::ID.name() => Some(task.run::<Tabletop>()),
        name if name == Bowling::ID.name() => Some(task.run::<Bowling>()),
        name if name == Arena::ID.name() => Some(task.run::<Arena>()),
        name if name == Rally::ID.name() => Some(task.run::<Rally>()),
        _ => None,
    }
}

/// The assets that come with the rules of that name.
pub fn assets_of(id: &GameId) -> Assets {
    if id.name() == Rally::ID.name() { lockstep_rally::assets() } else { Assets::new() }
}

fn sample<G: Game, B: Bot<G> + 'static>(setup: G::Setup, seed: u64, steps: Step, bot: fn(u64) -> B) -> Playable<G> {
    Playable {
        name: G::ID.name().to_owned(),
        config: Config::new(setup).seed(seed),
        steps,
        assets: Assets::new(),
        files: Vec::new(),
        bots: Box::new(move |slot, _| Box::new(bot(slot.seed))),
    }
}

fn scene(path: &Path) -> Result<Playable<SceneGame>, Failure> {
    let name = path.display().to_string();
    let mut bytes = Vec::new();
    // One byte more than the limit is enough to refuse a file, or a pipe that never ends.
    File::open(path)
        .and_then(|file| file.take(MAX_SCENE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Failure::bad_input(format!("{name}: {error}; give a scene file, or a sample: {SAMPLES}")))?;
    let mut files = vec![path.to_owned()];
    let mut is_incompatible = false;
    let scene = Scene::parse_with_level(&bytes, |level| {
        let level = path.parent().unwrap_or(path).join(level);
        files.push(level.clone());
        levels::read(&level).inspect_err(|failure| is_incompatible = matches!(failure, Failure::Incompatible(_)))
    });
    let scene = scene.map_err(|error| {
        let message = format!("{name}{} {error}", if error.place().is_empty() { ":" } else { "," });
        if is_incompatible { Failure::Incompatible(message) } else { Failure::BadInput(message) }
    })?;
    let assets = scene.assets();
    let Scene { steps, rate, world, mut inputs, .. } = scene;
    inputs.sort_by_key(|input| input.step);
    let bots = move |slot: BotSlot, past: Option<Past<SceneGame>>| -> Box<dyn Bot<SceneGame>> {
        // One bot gets all that concerns a body, so that its inputs keep their order.
        let owner = |command: &Command| command.body().map_or(0, |body| body.to_bits() % slot.count as u64);
        let share = inputs.iter().filter(|input| owner(&input.input) == slot.index as u64);
        Box::new(Script::new(share.cloned().collect(), past))
    };
    Ok(Playable { name, config: Config::new(world).rate(rate), steps, assets, files, bots: Box::new(bots) })
}
