//! Exports a [`Game`](lockstep_core::Game) to JavaScript, to be played alone, shared or replayed.
//!
//! [`export_game!`] is the Rust half. The other is the TypeScript package in this crate's `js`
//! folder, which holds the frame loop, visibility, storage and links.
//!
//! ```
//! use lockstep_core::SceneGame;
//! use lockstep_physics_api::testing::Marbles;
//!
//! lockstep_browser::export_game!(scene, SceneGame, Marbles);
//! ```

#[cfg(target_arch = "wasm32")]
mod bindings;
mod export;
// Only the bindings use this, but it needs no browser, so it is built and tested natively too.
#[cfg_attr(not(target_arch = "wasm32"), allow(dead_code, unused_imports))]
mod page;
mod typescript;

pub use export::Export;
// For the expansion of `export_game!`.
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub use {
    bindings::{RawHost, RuntimeAssets},
    js_sys, wasm_bindgen,
};

/// What the npm package's wasm shares with this crate. It is not part of the API.
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod shared {
    pub use crate::bindings::{asset_shape, log_panics, memory_bytes, peer_settings, query, time};
    pub use crate::page::{Collider, ColliderRevisions, PageHit, parse_request, pose_numbers};
}

/// Exports a game on a backend, as a JavaScript function of the given name.
///
/// Calls to the methods of [`Export`] may follow the backend:
/// `export_game!(golf, Golf, RapierDet32, .bot(Golfer::new).looks(Piece::from_tag))`.
///
/// On any target but wasm it makes a test instead, which keeps the game's TypeScript types in
/// `bindings/NAME.d.ts`. Run `cargo test` once before the first wasm build, and commit that file.
/// When the types change, the test writes it again and fails once.
#[macro_export]
macro_rules! export_game {
    ($name:ident, $game:ty, $backend:ty $(, $($setting:tt)+)?) => {
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            use $crate::wasm_bindgen::{self, prelude::*};

            #[wasm_bindgen(wasm_bindgen = $crate::wasm_bindgen, typescript_custom_section)]
            const TYPES: &str =
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/bindings/", stringify!($name), ".d.ts"));

            #[wasm_bindgen(wasm_bindgen = $crate::wasm_bindgen, skip_typescript)]
            pub fn $name(
                options: &str,
                replay: Option<Vec<u8>>,
                wake: $crate::js_sys::Function,
                assets: Option<$crate::RuntimeAssets>,
            ) -> Result<$crate::RawHost, JsError> {
                let export = $crate::Export::<$game, $backend>::new() $($($setting)+)?;
                $crate::RawHost::open(export, options, replay, wake, assets)
            }
        };

        // So that a native build checks the line too, and finds its imports used.
        #[cfg(not(target_arch = "wasm32"))]
        const _: fn() = || {
            let _ = $crate::Export::<$game, $backend>::new() $($($setting)+)?;
        };

        #[cfg(all(test, not(target_arch = "wasm32")))]
        #[test]
        fn $name() {
            let path = concat!(env!("CARGO_MANIFEST_DIR"), "/bindings/", stringify!($name), ".d.ts");
            let export = $crate::Export::<$game, $backend>::new() $($($setting)+)?;
            let changed = export.write_typescript(stringify!($name), path.as_ref()).expect(path);
            assert!(!changed, "{path} was out of date, and has been written again");
        }
    };
}
