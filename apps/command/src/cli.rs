//! The command line, and which subcommand it leads to.

use std::marker::PhantomData;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use lockstep3d::{Game, PhysicsBackend};

use crate::failure::{self, Finding, Outcome};
use crate::games::{GameDesc, Games};
use crate::output::{self, Output};
use crate::{bake, info, new, online, replays, run, sessions, view};

/// A command that plays scenes, and the games that it is given, on backend `B`.
#[must_use]
pub struct Cli<B> {
    name: &'static str,
    version: &'static str,
    games: Games,
    backend: PhantomData<B>,
}

/// Run, replay and share deterministic physics.
#[derive(Parser)]
struct Arguments {
    /// Print one JSON object, for scripts
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show the version, the backend's identity and the games
    Info,
    /// Make a project with a small game, its tests, and this command for it
    New(new::Args),
    /// Run a scene or a game at full speed, and print its checksums
    Run(run::Args),
    /// Show a replay, a scene or a game in a browser, as the physics sees it
    View(view::Args),
    /// Bake a glTF file into a level (needs the feature `bake`)
    Bake(bake::Args),
    #[command(flatten)]
    Replays(replays::Command),
    #[command(flatten)]
    Sessions(sessions::Command),
    #[command(flatten)]
    Online(online::Command),
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
}

impl<B: PhysicsBackend> Cli<B> {
    /// With no games yet. `name` and `version` are the program's own, for its help.
    pub fn new(name: &'static str, version: &'static str) -> Self {
        Self { name, version, games: Games::new::<B>(), backend: PhantomData }
    }

    /// Adds a game, or another version of one. A replay is played by the version that it names. On the
    /// command line, `NAME` is the newest version, and `NAME@2` is version 2. `demo` plays the first game.
    ///
    /// # Panics
    ///
    /// If it has a game of this name and version already.
    pub fn game<G: Game>(mut self, game: GameDesc<G>) -> Self {
        self.games.add::<G, B>(game);
        self
    }

    /// Does what the program's arguments ask.
    ///
    /// To hold a replay to its budget, it runs this program again with the same arguments. So `main` should do
    /// nothing before this that cannot be done twice, and must not read standard input.
    pub fn run(self) -> ExitCode {
        output::set_program(self.name);
        let arguments = Arguments::from_arg_matches(&self.parser().get_matches()).unwrap_or_else(|error| error.exit());
        let (games, output) = (&self.games, Output::new(arguments.json));
        ExitCode::from(failure::report(match arguments.command {
            Command::Info => info::run::<B>(games, output),
            Command::New(args) => new::run(&args, output),
            Command::Run(args) => run::run(&args, games, output),
            Command::View(args) => view::run(&args, games, output),
            Command::Bake(args) => bake::run(&args, output),
            Command::Replays(command) => replays::run(command, games, output),
            Command::Sessions(command) => sessions::run(command, games, output),
            Command::Online(command) => online::run(command, games, output),
            Command::Completions { shell } => self.completions(shell, output),
        }))
    }

    fn parser(&self) -> clap::Command {
        let games = format!("Games: {}.\n", self.games.names().join(", "));
        Arguments::command().name(self.name).version(self.version).after_help(games + failure::EXIT_STATUS_HELP)
    }

    fn completions(&self, shell: clap_complete::Shell, output: Output) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut self.parser(), self.name, &mut script);
        let script = String::from_utf8_lossy(&script);
        output.print(&serde_json::json!({ "script": script }), &script)?;
        Ok(Finding::Fine)
    }
}
