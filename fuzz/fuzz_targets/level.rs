#![no_main]

use libfuzzer_sys::fuzz_target;
use lockstep_fuzz::assert_printable;
use lockstep3d::level::Level;
use lockstep3d::prelude::*;

fuzz_target!(|file: &[u8]| {
    // No change would get past the digest, so it is made again.
    let unsealed = &file[..file.len().saturating_sub(blake3::OUT_LEN)];
    let file = [unsealed, blake3::hash(unsealed).as_bytes()].concat();
    let Ok(level) = Level::from_bytes(&file).inspect_err(assert_printable) else { return };

    let mut assets = Assets::new();
    let world = WorldDesc::new().edition(2).level(assets.add_level(level.clone()));
    let world = world.expand_level(&assets).unwrap();
    world.validate().unwrap();
    for body in &world.bodies {
        assert_eq!(level.node_of(body.id).unwrap().body(), Some(body.id));
        for collider in &body.colliders {
            if let Shape::Asset(id) = collider.shape {
                assets.get(id).unwrap().validate().unwrap();
            }
        }
    }
});
