//! A scene file as a game, whose bots send its inputs.

use std::fs::File;
use std::path::Path;

use lockstep3d::limits::MAX_SCENE_BYTES;
use lockstep3d::{Bot, Command, Config, Scene, SceneGame};

use super::playable::{BotSlot, Past, Playable};
use super::script::Script;
use crate::failure::Failure;
use crate::input::read_just_past;
use crate::levels;

/// `game_names` are what else the user may have meant.
pub fn read(path: &Path, game_names: &[String]) -> Result<Playable<SceneGame>, Failure> {
    let bytes = File::open(path).and_then(|file| read_just_past(file, MAX_SCENE_BYTES)).map_err(|error| {
        Failure::at(path, format!("{error}; give a scene file, or a game: {}", game_names.join(", ")))
    })?;
    parse(path, &bytes)
}

pub fn parse(path: &Path, bytes: &[u8]) -> Result<Playable<SceneGame>, Failure> {
    let name = path.display().to_string();
    let mut files = vec![path.to_owned()];
    let mut is_incompatible = false;
    let scene = Scene::parse_with_level(bytes, |level| {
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
