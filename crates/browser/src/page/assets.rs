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

#[cfg(test)]
mod tests {
    use super::*;

    const YARD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/fixtures/yard.level");

    #[test]
    fn a_level_is_an_asset_whether_the_page_loads_it_or_the_game_has_it() {
        let mut with_level = Assets::new();
        let id = load_asset(&mut with_level, &std::fs::read(YARD).unwrap()).unwrap();
        for assets in [all_assets(with_level.clone(), &Assets::new()), all_assets(Assets::new(), &with_level)] {
            assert_eq!(assets.level(id).unwrap().nodes_named("Rock").count(), 2);
        }
    }

    #[test]
    fn half_a_level_and_a_model_that_is_not_baked_are_refused_as_such() {
        let fault = |file: &[u8]| load_asset(&mut Assets::new(), file).unwrap_err().to_string();
        assert!(fault(&std::fs::read(YARD).unwrap()[..100]).starts_with("bad asset: this level is damaged"));
        assert!(fault(b"glTF\x02\0\0\0").starts_with("bad asset: this is not a baked level"));
    }
}
