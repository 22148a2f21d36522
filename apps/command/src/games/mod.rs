//! The games that the command knows: scene files, and those that its `main` gave it.

mod desc;
mod playable;
mod scene;
mod script;
mod tasks;

use std::path::Path;
use std::rc::Rc;

use lockstep3d::{Assets, Game, GameId, PhysicsBackend, SceneGame};

pub use self::desc::GameDesc;
pub use self::playable::{BotSlot, Past, Playable};
pub use self::tasks::{GameTask, RulesTask};
use crate::failure::Outcome;

pub struct Games {
    /// In the order in which they were added.
    own: Vec<KnownGame>,
    scenes: Scenes,
}

/// One version of a game, without its types.
struct KnownGame {
    id: GameId,
    assets: Rc<dyn Fn() -> Assets>,
    /// With the seed of the game.
    play: Box<dyn Fn(u64, GameTask) -> Outcome>,
    use_rules: fn(RulesTask) -> Outcome,
}

struct Scenes {
    play: fn(Playable<SceneGame>, GameTask) -> Outcome,
    use_rules: fn(RulesTask) -> Outcome,
}

impl Games {
    pub fn new<B: PhysicsBackend>() -> Self {
        let scenes =
            Scenes { play: |scene, task| task.run::<_, B>(scene), use_rules: |task| task.run::<SceneGame, B>() };
        Self { own: Vec::new(), scenes }
    }

    pub fn add<G: Game, B: PhysicsBackend>(&mut self, game: GameDesc<G>) {
        assert!(G::ID != SceneGame::ID && self.exactly(&G::ID).is_none(), "the command has {} already", G::ID);
        self.own.push(KnownGame {
            id: G::ID,
            assets: game.assets.clone(),
            play: Box::new(move |seed, task| task.run::<G, B>(game.playable(seed))),
            use_rules: |task| task.run::<G, B>(),
        });
    }

    pub fn ids(&self) -> impl Iterator<Item = &GameId> {
        self.own.iter().map(|game| &game.id)
    }

    /// What each is called on the command line.
    pub fn names(&self) -> Vec<String> {
        let name = |id: &GameId| match self.newest(id.name()) {
            Some(newest) if newest.id == *id => id.name().to_owned(),
            _ => versioned_name(id),
        };
        self.ids().map(name).collect()
    }

    /// Whether `name` is that of a game, and so not that of a file.
    pub fn has(&self, name: &Path) -> bool {
        self.named(name).is_some()
    }

    /// Runs `task` on the game of that name, or else on the scene file. `seed` is not a scene's.
    pub fn with_game(&self, name: &Path, seed: u64, task: GameTask) -> Outcome {
        match self.named(name) {
            Some(game) => (game.play)(seed, task),
            None => (self.scenes.play)(scene::read(name, &self.names())?, task),
        }
    }

    /// Runs `task` on a scene file that has been read already.
    pub fn with_scene(&self, path: &Path, bytes: &[u8], task: GameTask) -> Outcome {
        (self.scenes.play)(scene::parse(path, bytes)?, task)
    }

    /// Runs `task` with those rules. Failing them, it takes another version's, whose refusal names both.
    pub fn with_rules(&self, id: &GameId, task: RulesTask) -> Option<Outcome> {
        let use_rules = match self.closest(id) {
            Some(game) => game.use_rules,
            None if id.name() == SceneGame::ID.name() => self.scenes.use_rules,
            None => return None,
        };
        Some(use_rules(task))
    }

    /// The assets that come with those rules.
    pub fn assets_of(&self, id: &GameId) -> Assets {
        self.closest(id).map_or_else(Assets::new, |game| (game.assets)())
    }

    fn named(&self, name: &Path) -> Option<&KnownGame> {
        let name = name.to_str()?;
        self.newest(name).or_else(|| self.own.iter().find(|game| versioned_name(&game.id) == name))
    }

    fn closest(&self, id: &GameId) -> Option<&KnownGame> {
        self.exactly(id).or_else(|| self.newest(id.name()))
    }

    fn exactly(&self, id: &GameId) -> Option<&KnownGame> {
        self.own.iter().find(|game| game.id == *id)
    }

    fn newest(&self, name: &str) -> Option<&KnownGame> {
        self.own.iter().filter(|game| game.id.name() == name).max_by_key(|game| game.id.version())
    }
}

fn versioned_name(id: &GameId) -> String {
    format!("{}@{}", id.name(), id.version())
}
