use std::time::Duration;

use lockstep_browser::wasm_bindgen::{self, prelude::*};
use lockstep3d::{Assets, RapierDet32, Runner, Scene, SceneGame, Simulation};

/// A scene file at step 0, behind a frontier at its end, as a newcomer finds a game.
#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
pub struct CatchUp(Runner<SceneGame, RapierDet32>);

#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
impl CatchUp {
    /// Builds its world.
    #[wasm_bindgen(constructor)]
    pub fn new(scene: &[u8]) -> Result<Self, JsError> {
        let scene = Scene::parse(scene)?;
        let mut timeline = scene.entries();
        timeline.advance_frontier(scene.steps);
        Ok(Self(Runner::new(Simulation::start(&scene.config(), &Assets::new())?, timeline)))
    }

    /// Goes to the end, with a check every 60 steps, and gives the last checksum.
    pub fn run(&mut self) -> String {
        self.0.run_to(u64::MAX, |stepped| {
            std::hint::black_box(stepped.check());
        });
        self.0.simulation().checksum().to_string()
    }
}

#[path = "../../../samples/rally/benches/rally/race.rs"]
mod race;

#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
extern "C" {
    /// In microseconds. The benchmark's script defines it.
    #[wasm_bindgen(js_name = processorTime)]
    fn processor_time() -> f64;
}

/// The frames of one race of the rally's benchmark, in milliseconds.
#[wasm_bindgen(wasm_bindgen = wasm_bindgen, getter_with_clone)]
pub struct RallyFrames {
    /// Of the peer that predicts, with partial rollback and a budget.
    pub predicting: Vec<f64>,
    /// Of one that does not.
    pub plain: Vec<f64>,
}

#[wasm_bindgen(wasm_bindgen = wasm_bindgen)]
impl RallyFrames {
    /// Runs the race.
    #[wasm_bindgen(constructor)]
    pub fn new(seed: u32) -> Self {
        let race = race::race(race::bounded(), seed.into(), || Duration::from_micros(processor_time() as u64));
        let [predicting, plain] =
            [race.predicting, race.plain].map(|frames| frames.iter().map(|frame| frame.as_secs_f64() * 1e3).collect());
        Self { predicting, plain }
    }
}
