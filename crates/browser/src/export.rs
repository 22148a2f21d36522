use std::marker::PhantomData;
use std::path::Path;
use std::{fs, io};

use lockstep_core::{Bot, Config, Data, Game, Solo};
use lockstep_net::transport::{Session, Transport};
use lockstep_net::{JoinBy, Peer, PeerSettings, Role};
use lockstep_physics_api::{Assets, PhysicsBackend, Rate};
use lockstep_replay::Playback;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::host::GameHost;
use crate::latency::Delayed;
use crate::mode::Mode;
use crate::typescript::Declarations;
use crate::{Error, Host};

type MakeBot<G> = Box<dyn Fn(u64) -> Box<dyn Bot<G>>>;

/// A game as [`export_game!`](crate::export_game) offers it. `L` is what a body looks like.
#[must_use]
pub struct Export<G: Game, B, L = ()> {
    assets: Assets,
    bot: Option<MakeBot<G>>,
    looks: fn(u64) -> Option<L>,
    backend: PhantomData<B>,
}

/// How a page starts a game. It is the `Options` of the TypeScript package, as JSON.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Options {
    setup: Box<RawValue>,
    #[serde(default)]
    seed: u64,
    #[serde(default)]
    rate: Rate,
    bot: Option<u64>,
    room: Option<Room>,
}

/// Where a shared game is, and how to join it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Room {
    url: Option<String>,
    channel: Option<String>,
    player_name: String,
    password: Option<String>,
    spectate: bool,
    trust_lone_snapshots: bool,
    prediction: bool,
    turn_steps: Option<u32>,
}

impl Options {
    /// Reads them. An unknown field is an error.
    pub fn parse(json: &str) -> Result<Self, Error> {
        serde_json::from_str(json).map_err(Error::json("options"))
    }
}

impl Room {
    /// Its address on a relay.
    pub fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    /// Its name among the tabs of this browser.
    pub fn channel(&self) -> Option<&str> {
        self.channel.as_deref()
    }

    fn settings(&self) -> PeerSettings {
        let mut settings = PeerSettings::new()
            .payload(self.player_name.as_bytes())
            .role(if self.spectate { Role::Spectator } else { Role::Player })
            .join_by(if self.trust_lone_snapshots { JoinBy::AnySnapshot } else { JoinBy::Snapshot })
            .prediction(self.prediction);
        if let Some(password) = &self.password {
            settings = settings.password(password);
        }
        if let Some(steps) = self.turn_steps {
            settings = settings.turn_steps(steps);
        }
        settings
    }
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

    /// Starts the game: alone, or in the room of `options`. For a room, `connect` gives the
    /// transport and 32 bytes of fresh entropy.
    #[doc(hidden)]
    pub fn play(
        self,
        options: &Options,
        connect: impl FnOnce(&Room) -> Result<(Box<dyn Transport>, [u8; 32]), Error>,
    ) -> Result<Box<dyn Host>, Error> {
        let setup = serde_json::from_str(options.setup.get()).map_err(Error::json("setup"))?;
        let config = Config::<G>::new(setup).seed(options.seed).rate(options.rate);
        let bot = options.bot.map(|seed| self.bot.as_ref().map(|make| make(seed)).ok_or(Error::NoBot)).transpose()?;
        let mode = match &options.room {
            None => Mode::<G, B>::Solo(Box::new(Solo::with_assets(&config, &self.assets)?)),
            Some(room) => {
                let (transport, secret) = connect(room)?;
                let peer = Peer::new(&config, room.settings().assets(self.assets), secret)?;
                Mode::Shared { session: Box::new(Session::new(peer, Delayed::new(transport))), restored: 0 }
            }
        };
        Ok(Box::new(GameHost::new(mode, bot, self.looks)))
    }

    /// Plays a replay file or a link.
    #[doc(hidden)]
    pub fn watch(self, replay: &[u8]) -> Result<Box<dyn Host>, Error> {
        let playback = Playback::<G, B>::with_assets(lockstep_replay::parse::<G>(replay)?, &self.assets)?;
        Ok(Box::new(GameHost::new(Mode::Replay(Box::new(playback)), None, self.looks)))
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
