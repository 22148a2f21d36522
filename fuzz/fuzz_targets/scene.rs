#![no_main]

use libfuzzer_sys::fuzz_target;
use lockstep_fuzz::{assert_printable, replays};
use lockstep3d::prelude::*;
use lockstep3d::{Cause, PhysicsError, RapierDet32, Scene};

fuzz_target!(|file: &[u8]| {
    let Ok(scene) = Scene::parse(file).inspect_err(assert_printable) else { return };
    // UTF-16 of ASCII is valid UTF-8 too.
    if let Some(text) = str::from_utf8(file).ok().filter(|text| !text.contains('\0')) {
        let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let bytes: Vec<u8> = saved_on_windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Scene::parse(&bytes).unwrap(), scene);
    }
    replays::assert_round_trips(&replays::record_of(&scene));
    if let Err(error) = land_every_input(scene) {
        // Only the host knows its assets, and only the engine whether a shape is solid in its precision.
        assert!(matches!(error.cause(), Cause::MissingAsset(_)) || error.path().contains("shape"), "{error}");
    }
});

fn land_every_input(mut scene: Scene) -> Result<(), PhysicsError> {
    let mut world = RapierDet32::build(&scene.world, scene.rate, &Assets::new())?;
    scene.inputs.sort_by_key(|at| at.step);
    scene.inputs.iter().try_for_each(|at| world.apply(&at.input))
}
