//! Assets that a page loads as it runs.

use lockstep_core::Scene;
use lockstep_physics_api::level::{Level, LevelError};
use lockstep_physics_api::{AssetId, Assets};

use super::Error;

/// Adds what is in `file`: a baked level, or a shape in JSON as a scene has it.
pub(crate) fn load_asset(assets: &mut Assets, file: &[u8]) -> Result<AssetId, Error> {
    match Level::from_bytes(file) {
        Ok(level) => return Ok(assets.add_level(level)),
        // A page may well be given the model in place of the level that is baked from it.
        Err(LevelError::NotALevel) if !file.starts_with(b"glTF") => {}
        Err(error) => return Err(Error::Asset(error.to_string())),
    }
    let shape = Scene::parse_shape(file).map_err(|error| Error::Asset(error.to_string()))?;
    assets.add(shape).map_err(|error| Error::Asset(error.to_string()))
}

/// Those that the page has loaded, and those that the game was exported with.
pub(crate) fn all_assets(mut loaded: Assets, exported: &Assets) -> Assets {
    for id in exported.ids() {
        if let Ok(level) = exported.level(id) {
            loaded.add_level(level.clone());
        } else {
            let shape = exported.get(id).expect("an id comes with its shape");
            loaded.add(shape.clone()).expect("it was checked when it was first added");
        }
    }
    loaded
}
