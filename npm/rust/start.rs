//! What a game starts from, outside a `Host`.

use lockstep_browser::RuntimeAssets;
use lockstep_browser::shared::parse_request;
use lockstep3d::{Assets, Config, PhysicsError, Rate};
use serde::Deserialize;

use crate::plain::Plain;
use crate::script::Script;

/// The `Start` of `start.ts`, but for its assets.
#[derive(Deserialize)]
struct Start {
    setup: Plain,
    #[serde(default)]
    seed: u64,
    #[serde(default)]
    rate: Rate,
}

pub fn config(json: &str) -> Result<Config<Script>, PhysicsError> {
    let Start { setup, seed, rate } = parse_request(json)?;
    Ok(Config::new(setup).seed(seed).rate(rate))
}

pub fn assets(loaded: Option<RuntimeAssets>) -> Assets {
    loaded.unwrap_or_default().0
}
