//! Assets that a page loads as it runs.

use lockstep_core::Scene;
use lockstep_physics_api::{AssetId, Assets};

use super::Error;

/// Adds the shape in `file`, which is JSON as a scene has it.
pub(crate) fn load_asset(assets: &mut Assets, file: &[u8]) -> Result<AssetId, Error> {
    let shape = Scene::parse_shape(file).map_err(|error| Error::Asset(error.to_string()))?;
    assets.add(shape).map_err(|error| Error::Asset(error.to_string()))
}

/// Those that the page has loaded, and those that the game was exported with.
pub(crate) fn all_assets(mut loaded: Assets, exported: &Assets) -> Assets {
    for id in exported.ids() {
        let shape = exported.get(id).expect("an id comes with its shape");
        loaded.add(shape.clone()).expect("it was checked when it was first added");
    }
    loaded
}
