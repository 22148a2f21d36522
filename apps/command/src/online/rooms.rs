//! `lockstep rooms`.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use lockstep_relay::{Store, StoreError, StoredGame, StoredRoom};
use lockstep3d::net::{ExportError, ExportedGame};
use lockstep3d::replay::{Form, Replay};
use lockstep3d::{Assets, Game, PhysicsBackend};
use serde_json::{Value, json};

use super::store::{self, URL_VARIABLE};
use crate::destination;
use crate::failure::{Failure, Finding, Outcome};
use crate::games::{Games, RulesTask};
use crate::levels::LevelArgs;
use crate::output::{Output, on_one_line};

#[derive(clap::Args)]
pub struct Args {
    /// The relays' store: sqlite:PATH or postgres://...
    #[arg(long, value_name = "URL", env = URL_VARIABLE, hide_env_values = true, global = true)]
    store: Option<String>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the stored rooms, which is also what no command does
    List,
    /// Delete a room; players who are still in it create it again
    Delete { room: String },
    /// Play a room's turns against its verdicts, and write them as a replay
    Export {
        room: String,
        /// The file to write: JSON if it ends in .json, and else the binary form
        out: PathBuf,
        #[command(flatten)]
        levels: LevelArgs,
    },
}

pub fn run(args: &Args, games: &Games, output: Output) -> Outcome {
    let no_store = || Failure::bad_input("give the relays' store, as --store sqlite:PATH or --store postgres://...");
    let url = args.store.as_deref().ok_or_else(no_store)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::bad_input)?;
    let failed = |error: StoreError| store::failure(url, &error);
    let missing = |room: &str| Failure::bad_input(format!("the store has no room named {room:?}"));

    let store = runtime.block_on(Store::open_existing(url)).map_err(failed)?;
    match args.action.as_ref().unwrap_or(&Action::List) {
        Action::List => list(&runtime.block_on(store.rooms()).map_err(failed)?, output),
        Action::Delete { room } => {
            runtime.block_on(store.delete(room)).map_err(failed)?.then_some(()).ok_or_else(|| missing(room))?;
            output.print(&json!({ "deleted": room }), format!("deleted {room:?}"))?;
            Ok(Finding::Fine)
        }
        Action::Export { room, out, levels } => {
            destination::require_file(
                out,
                ["sqlite://", "sqlite:"].iter().find_map(|scheme| url.strip_prefix(scheme)).map(Path::new),
            )?;
            let game = runtime.block_on(store.game(room)).map_err(failed)?.ok_or_else(|| missing(room))?;
            let rules = game.overview().game();
            let export = Export { game: &game, assets: levels.assets(games, rules)?, out, output };
            games.with_rules(rules, RulesTask::Export(export)).unwrap_or_else(|| {
                Err(Failure::Incompatible(format!("the room plays {rules}, which this command does not have")))
            })
        }
    }
}

fn list(rooms: &[StoredRoom], output: Output) -> Outcome {
    let mut text = String::from(if rooms.is_empty() { "the store has no rooms" } else { "" });
    for room in rooms {
        let _ = writeln!(text, "{:?}: {}", room.name, on_one_line(describe(room)));
    }
    output.print(&json!({ "rooms": Vec::from_iter(rooms.iter().map(to_json)) }), text)?;
    Ok(Finding::Fine)
}

fn state_of(room: &StoredRoom) -> &'static str {
    match &room.game {
        Err(_) => "unreadable",
        Ok(game) if game.is_over() => "over",
        Ok(_) if room.relay.is_some() => "open",
        Ok(_) => "waiting",
    }
}

fn describe(room: &StoredRoom) -> String {
    let game = match &room.game {
        Ok(game) => game,
        Err(error) => return error.to_string(),
    };
    let played = clock_time(Duration::from_secs(game.steps() / u64::from(game.rate().get())));
    let age = clock_time(SystemTime::now().duration_since(room.written_at).unwrap_or_default());
    let (rules, state, seats, kilobytes) = (game.game(), state_of(room), game.seats(), room.bytes.div_ceil(1_000));
    let relay = room.relay.as_ref().map_or(String::new(), |relay| format!(", on {relay}"));
    format!("{rules}, {state}, {played} played, seats taken: {seats}, {kilobytes} kB, written {age} ago{relay}")
}

fn clock_time(time: Duration) -> String {
    let seconds = time.as_secs();
    format!("{}:{:02}:{:02}", seconds / 3_600, seconds / 60 % 60, seconds % 60)
}

fn to_json(room: &StoredRoom) -> Value {
    let game = room.game.as_ref().ok();
    json!({
        "name": room.name,
        "state": state_of(room),
        "game": game.map(|game| game.game()),
        "match_id": game.map(|game| game.match_id()),
        "steps": game.map(|game| game.steps()),
        "players": game.map(|game| game.seats()),
        "bytes": room.bytes,
        "written_at": room.written_at.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs(),
        "relay": room.relay,
    })
}

pub struct Export<'a> {
    game: &'a StoredGame,
    assets: Assets,
    out: &'a Path,
    output: Output,
}

impl Export<'_> {
    pub fn run<G: Game, B: PhysicsBackend>(self) -> Outcome {
        let exported = ExportedGame::<G>::play::<B>(self.game, &self.assets).map_err(|error| match error {
            ExportError::Unplayable(lockstep3d::net::Reason::MissingAsset(asset)) => Failure::bad_input(format!(
                "the room needs asset {asset}; if it is a level, give its file with --level"
            )),
            ExportError::Unplayable(reason) => super::turned_away(&reason),
            error => Failure::bad_input(error),
        })?;
        let ExportedGame { record, verdicts, first_mismatch, .. } = exported;
        let saved = Replay::new(&record, Form::for_path(self.out)).and_then(|replay| replay.save(self.out));
        saved.map_err(|error| Failure::of_replay(self.out, &error))?;

        let (path, steps) = (self.out.display().to_string(), record.steps);
        let finding = match first_mismatch {
            Some(step) => format!("DESYNC: the room's verdict on step {step} is not what its turns give here"),
            None => format!("verdicts met: {verdicts}"),
        };
        let json = json!({ "path": path, "steps": steps, "verdicts": verdicts, "met": first_mismatch.is_none(), "first_failed_step": first_mismatch });
        self.output.print(&json, format!("wrote {steps} steps to {path}\n{finding}"))?;
        Ok(Finding::from_agreement(first_mismatch.is_none()))
    }
}
