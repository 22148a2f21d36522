//! `lockstep view`: the game is played here, and a page draws the lines that it is sent.

mod bodies;
mod lines;
mod server;
mod timeline;
mod viewer;

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::Path;

use lockstep3d::limits::MAX_STEPS;
use lockstep3d::replay::limits::MAX_BYTES;
use lockstep3d::replay::{Error, Playback};
use lockstep3d::{Assets, Game, PhysicsBackend, Step, Trace};
use serde_json::json;

use self::viewer::{Parting, Side, Viewer};
use crate::budget::{self, BudgetArgs};
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{GameTask, Games, Playable, RulesTask};
use crate::input::Input;
use crate::levels::LevelArgs;
use crate::output::{Output, say};
use crate::progress::Progress;
use crate::replays::{Comparison, Source};

#[derive(clap::Args)]
pub struct Args {
    /// A replay in any form, a scene file, or a game's name
    source: OsString,
    /// A second replay, to draw over the first
    other: Option<OsString>,
    /// Steps to take of a scene or a game, in place of its own
    #[arg(long, value_name = "N", conflicts_with = "other", value_parser = clap::value_parser!(Step).range(..=MAX_STEPS))]
    steps: Option<Step>,
    /// The seed of a game and its bot
    #[arg(long, default_value_t = 0, conflicts_with = "other")]
    seed: u64,
    /// Where to serve the page; port 0 is a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// Only print the address, even in a terminal
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    levels: LevelArgs,
    #[command(flatten)]
    budget: BudgetArgs,
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    let (name, view_game) = (Path::new(&args.source), || GameTask::View(ViewGame { args, output }));
    if args.other.is_none() && games.has(name) {
        return games.with_game(name, args.seed, view_game());
    }
    let arguments: Vec<&OsStr> =
        [Some(&args.source), args.other.as_ref()].into_iter().flatten().map(AsRef::as_ref).collect();
    args.budget.guard(budget::read_inputs(&arguments, MAX_BYTES)?, |inputs| match &inputs[..] {
        [input] if is_scene(input) => games.with_scene(&input.name, &input.bytes, view_game()),
        _ => {
            let sources = inputs.into_iter().map(Source::parse).collect::<Result<Vec<_>, _>>()?;
            let assets = args.levels.assets(games, sources[0].replay.game())?;
            sources[0].with_rules(games, RulesTask::View(ViewReplays { args, sources: &sources, assets, output }))
        }
    })
}

/// JSON that does not name the format of a replay is a scene, sound or not.
fn is_scene(input: &Input) -> bool {
    let text = lockstep3d::decode_text(&input.bytes);
    text.is_ok_and(|text| text.trim_start().starts_with('{') && !text.contains("\"format\""))
}

pub struct ViewGame<'a> {
    args: &'a Args,
    output: Output,
}

impl ViewGame<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self, game: Playable<G>) -> Outcome {
        let (mut simulation, steps) = (game.start::<B>()?, self.args.steps.unwrap_or(game.steps));
        let mut progress = Progress::new(steps);
        let record = game.play_alone(&mut simulation, self.args.seed, steps, |_| {
            progress.step();
            Ok(())
        })?;
        drop(progress);
        let failed = |error: Error| Failure::of_replay(Path::new(&game.name), &error);
        let playback = Playback::<G, B>::with_assets(record, &game.assets).map_err(failed)?;
        serve(Viewer::new(vec![Side::play_through(game.name, playback)], None), self.args, self.output)
    }
}

pub struct ViewReplays<'a> {
    args: &'a Args,
    sources: &'a [Source],
    assets: Assets,
    output: Output,
}

impl ViewReplays<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self) -> Outcome {
        let Self { args, sources, assets, output } = self;
        let parting = match sources {
            [a, b] => Parting::of(&Comparison::of_replays::<G, B>([a, b], &assets, Some(Trace::DEFAULT_BYTES))?),
            _ => None,
        };
        let play = |source: &Source| {
            Ok(Side::play_through(source.name.display().to_string(), source.playback::<G, B>(&assets)?))
        };
        serve(Viewer::new(sources.iter().map(play).collect::<Result<_, Failure>>()?, parting), args, output)
    }
}

fn serve(viewer: impl server::Answers, args: &Args, output: Output) -> Outcome {
    server::serve(Box::new(viewer), &args.listen, |address| {
        let url = format!("http://{address}/");
        output
            .print(&json!({ "url": url, "address": address }), format_args!("view it at {url} and stop with Ctrl-C"))?;
        if !args.no_open
            && !output.json
            && std::io::stdout().is_terminal()
            && let Err(error) = open::that_detached(&url)
        {
            say(format_args!("no browser could be opened: {error}"));
        }
        Ok(())
    })?;
    Ok(Finding::Fine)
}
