//! The bare clock and its timeline, for `driver.ts`.

use lockstep_browser::RuntimeAssets;
use lockstep_browser::shared::{ColliderRevisions, asset_shape, parse_request, pose_numbers, query, time};
use lockstep3d::level::Level;
use lockstep3d::{Assets, Checksum, Command, Driver, Rate, Report, Scene, Step, Timeline, WorldDesc};
use serde::Serialize;
use wasm_bindgen::prelude::*;

use crate::events::ScriptEvent;
use crate::{Backend, start};

#[wasm_bindgen]
pub struct RawDriver {
    driver: Driver<Backend>,
    assets: Assets,
    revisions: ColliderRevisions,
}

#[wasm_bindgen]
impl RawDriver {
    #[wasm_bindgen(constructor)]
    pub fn new(world: &str, rate: &str, assets: Option<RuntimeAssets>) -> Result<Self, JsError> {
        Self::build(parse_request(world)?, parse_request(rate)?, start::assets(assets))
    }

    pub fn step(&self) -> f64 {
        self.driver.step() as f64
    }

    pub fn run(&self) -> u32 {
        self.driver.run()
    }

    #[wasm_bindgen(js_name = setRun)]
    pub fn set_run(&mut self, run: &str) -> Result<(), JsError> {
        self.driver.set_run(parse_request(run)?);
        Ok(())
    }

    pub fn until(&self) -> Option<f64> {
        self.driver.until().map(|step| step as f64)
    }

    #[wasm_bindgen(js_name = setUntil)]
    pub fn set_until(&mut self, until: &str) -> Result<(), JsError> {
        Ok(self.driver.set_until(parse_request(until)?)?)
    }

    #[wasm_bindgen(js_name = setReducedMotion)]
    pub fn set_reduced_motion(&mut self, reduced_motion: bool) {
        self.driver.set_reduced_motion(reduced_motion);
    }

    pub fn checksum(&self) -> String {
        self.driver.checksum().to_string()
    }

    pub fn apply(&mut self, command: &str) -> Result<(), JsError> {
        let not_waiting = || JsError::new("a world can be changed only while it waits at its `until`");
        Ok(self.driver.waiting().ok_or_else(not_waiting)?.apply(parse_request::<Command>(command)?)?)
    }

    pub fn frame(&mut self, elapsed: f64) -> String {
        reports(self.driver.frame(time(elapsed)))
    }

    pub fn follow(&mut self, timeline: &mut RawTimeline, elapsed: f64) -> String {
        reports(self.driver.follow(&mut timeline.0, time(elapsed)))
    }

    #[wasm_bindgen(js_name = wantsFrame)]
    pub fn wants_frame(&self) -> bool {
        self.driver.wants_frame()
    }

    #[wasm_bindgen(js_name = wantsFrameOn)]
    pub fn wants_frame_on(&self, timeline: &RawTimeline) -> bool {
        self.driver.wants_frame_on(&timeline.0)
    }

    pub fn bodies(&self) -> Vec<f64> {
        self.driver.drawn_bodies().flat_map(pose_numbers).collect()
    }

    pub fn query(&self, json: &str) -> Result<JsValue, JsError> {
        query(json, self.driver.world())
    }

    #[wasm_bindgen(js_name = colliderRevisions)]
    pub fn collider_revisions(&mut self) -> Vec<u32> {
        self.revisions.of(self.driver.world(), self.driver.colliders_stamp()).to_vec()
    }

    #[wasm_bindgen(js_name = assetShape)]
    pub fn asset_shape(&self, id: &str) -> Result<String, JsError> {
        asset_shape(id, &self.assets)
    }
}

impl RawDriver {
    fn build(world: WorldDesc, rate: Rate, assets: Assets) -> Result<Self, JsError> {
        Ok(Self { driver: Driver::with_assets(world, rate, &assets)?, assets, revisions: ColliderRevisions::default() })
    }
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum ScriptReport {
    Event { run: u32, step: Step, event: ScriptEvent },
    Reached { run: u32, step: Step, checksum: Checksum },
    Refused { run: u32, step: Step, reason: String },
}

fn reports(reports: &[Report]) -> String {
    let convert = |report: &Report| match *report {
        Report::Event { run, event, .. } => {
            Some(ScriptReport::Event { run, step: event.step, event: ScriptEvent::of(event.kind)? })
        }
        Report::Reached { run, step, checksum, .. } => Some(ScriptReport::Reached { run, step, checksum }),
        Report::Refused { run, step, ref error, .. } => {
            Some(ScriptReport::Refused { run, step, reason: error.to_string() })
        }
        _ => None,
    };
    serde_json::to_string(&Vec::from_iter(reports.iter().filter_map(convert))).expect("a report is plain data")
}

#[wasm_bindgen]
#[derive(Default)]
pub struct RawTimeline(Timeline<Command>);

#[wasm_bindgen]
impl RawTimeline {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn insert(&mut self, step: &str, command: &str) -> Result<(), JsError> {
        Ok(self.0.insert(parse_request(step)?, parse_request(command)?)?)
    }

    pub fn frontier(&self) -> f64 {
        self.0.frontier() as f64
    }

    #[wasm_bindgen(js_name = advanceFrontier)]
    pub fn advance_frontier(&mut self, step: &str) -> Result<(), JsError> {
        self.0.advance_frontier(parse_request(step)?);
        Ok(())
    }

    pub fn until(&self) -> f64 {
        self.0.until() as f64
    }

    pub fn reach(&mut self, step: &str) -> Result<(), JsError> {
        Ok(self.0.reach(parse_request(step)?)?)
    }

    pub fn due(&mut self) -> Result<String, JsError> {
        Ok(serde_json::to_string(self.0.due())?)
    }
}

/// A scene file that has been read and checked.
#[wasm_bindgen]
pub struct RawScene(Scene);

#[wasm_bindgen]
impl RawScene {
    #[wasm_bindgen(constructor)]
    pub fn new(file: &[u8], level: Option<Vec<u8>>) -> Result<Self, JsError> {
        let load = |_: &str| match level {
            Some(level) => Level::from_bytes(&level).map_err(|error| error.to_string()),
            None => Err("give the bytes of this level beside the scene".to_owned()),
        };
        Ok(Self(Scene::parse_with_level(file, load)?))
    }

    pub fn steps(&self) -> f64 {
        self.0.steps as f64
    }

    pub fn driver(&self) -> Result<RawDriver, JsError> {
        RawDriver::build(self.0.world.clone(), self.0.rate, self.0.assets())
    }

    pub fn timeline(&self) -> RawTimeline {
        RawTimeline(self.0.commands())
    }
}
