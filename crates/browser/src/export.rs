use std::marker::PhantomData;
use std::path::Path;
use std::{fs, io};

use lockstep_core::{Bot, Data, Game};
use lockstep_physics_api::{Assets, PhysicsBackend};

use crate::typescript::Declarations;

type MakeBot<G> = Box<dyn Fn(u64) -> Box<dyn Bot<G>>>;

/// A game as [`export_game!`](crate::export_game) offers it. `L` is what a body looks like.
#[must_use]
pub struct Export<G: Game, B, L = ()> {
    pub(crate) assets: Assets,
    pub(crate) bot: Option<MakeBot<G>>,
    pub(crate) looks: fn(u64) -> Option<L>,
    backend: PhantomData<B>,
}

impl<G: Game, B: PhysicsBackend> Export<G, B> {
    /// With no assets, no bot and no looks.
    pub fn new() -> Self {
        Self { assets: Assets::new(), bot: None, looks: |_| None, backend: PhantomData }
    }
}

impl<G: Game, B: PhysicsBackend> Default for Export<G, B> {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: Game, B: PhysicsBackend, L: Data> Export<G, B, L> {
    /// Supplies the assets that the game's world names.
    pub fn assets(self, assets: Assets) -> Self {
        Self { assets, ..self }
    }

    /// Lets a page seat a bot, which `make` makes from a seed.
    pub fn bot<T: Bot<G> + 'static>(self, make: fn(u64) -> T) -> Self {
        Self { bot: Some(Box::new(move |seed| Box::new(make(seed)))), ..self }
    }

    /// Tells a page how to draw a body, from its tag.
    pub fn looks<Look: Data>(self, looks: fn(u64) -> Option<Look>) -> Export<G, B, Look> {
        Export { assets: self.assets, bot: self.bot, looks, backend: PhantomData }
    }

    /// The TypeScript declarations of the function `name` and of the game's types, as JSON has them.
    pub fn typescript(&self, name: &str) -> String {
        let mut types = Declarations::default();
        let members = [
            ("setup", types.of::<G::Setup>()),
            ("input", types.of::<G::Input>()),
            ("outcome", types.of::<G::Outcome>()),
            ("effect", types.of::<G::Effect>()),
            ("state", types.of::<G>()),
            ("look", types.of::<L>()),
        ];
        types.into_module(name, &members)
    }

    /// Writes [`typescript`](Self::typescript) to `path`, and says whether that changed the file.
    pub fn write_typescript(&self, name: &str, path: &Path) -> io::Result<bool> {
        let text = self.typescript(name);
        // Git may have given the file other line ends.
        if fs::read_to_string(path).is_ok_and(|old| old.lines().eq(text.lines())) {
            return Ok(false);
        }
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, text).map(|()| true)
    }
}
