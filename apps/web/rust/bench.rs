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
