//! The wasm of the npm package. It is one Rust game, `Script`, which calls out to rules in JavaScript.
//!
//! Each `Raw` type is wrapped by a module of `../src`, and nothing here is for users. Times are in
//! milliseconds, and what is not a number or a file is JSON.

#![cfg(target_arch = "wasm32")]

mod authority;
mod bot;
mod context;
mod driver;
mod events;
mod math;
mod plain;
mod replays;
mod rules;
mod script;
mod simulated;
mod start;
mod stopwatch;
mod sync_test;

use wasm_bindgen::prelude::*;

type Backend = lockstep3d::RapierDet32;

#[wasm_bindgen(start)]
fn on_load() {
    lockstep_browser::shared::log_panics();
}
