use std::time::Duration;

use js_sys::{Array, Date, Float32Array, Float64Array, Function};
use lockstep_core::{Data, Game};
use lockstep_net::transport::{BrowserSocket, Tabs, Transport, secret};
use lockstep_net::{PeerSettings, RoomSettings};
use lockstep_physics_api::{Assets, PhysicsBackend, WorldView};
use lockstep_replay::{Ghost, Replay};
use wasm_bindgen::prelude::*;

use crate::Export;
use crate::page::{self, Answer, Error, LineBatch, Options, PageGame, Query, RoomOptions, WatchOptions, parse_request};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: &str);
}

/// A running game, for the `Host` of the TypeScript package to wrap. Times are in milliseconds.
#[wasm_bindgen]
pub struct RawHost(Box<dyn PageGame>);

impl RawHost {
    /// Plays `replay` if there is one, and else a live game. A message from its room calls `wake`.
    pub fn open<G: Game, B: PhysicsBackend, L: Data>(
        mut export: Export<G, B, L>,
        options: &str,
        replay: Option<Vec<u8>>,
        wake: Function,
        assets: Option<RuntimeAssets>,
    ) -> Result<Self, JsError> {
        log_panics();
        if let Some(RuntimeAssets(loaded)) = assets {
            export.assets = page::all_assets(loaded, &export.assets);
        }
        let connect = Box::new(move |room: &RoomOptions| Ok((connect(room, wake.clone())?, secret())));
        Ok(Self(match replay {
            Some(replay) => page::watch(export, &replay, &WatchOptions::parse(options)?, || time(Date::now()))?,
            None => page::play(export, Options::parse(options)?, connect)?,
        }))
    }
}

#[wasm_bindgen]
#[allow(missing_docs)]
impl RawHost {
    pub fn frame(&mut self, now: f64) -> String {
        self.0.frame(time(now))
    }

    pub fn input(&mut self, json: &str) -> Result<(), JsError> {
        Ok(self.0.input(json)?)
    }

    pub fn control(&mut self, json: &str) -> Result<(), JsError> {
        Ok(self.0.control(serde_json::from_str(json).map_err(Error::json("control"))?)?)
    }

    pub fn rename(&mut self, nickname: &str) -> Result<(), JsError> {
        Ok(self.0.rename(nickname)?)
    }

    #[wasm_bindgen(js_name = callLobby)]
    pub fn call_lobby(&mut self, json: &str) -> Result<(), JsError> {
        Ok(self.0.call_lobby(serde_json::from_str(json).map_err(Error::json("request"))?)?)
    }

    #[wasm_bindgen(js_name = callTool)]
    pub fn call_tool(&mut self, json: &str) -> Result<(), JsError> {
        self.0.call_tool(serde_json::from_str(json).map_err(Error::json("request"))?);
        Ok(())
    }

    #[wasm_bindgen(js_name = takeGhost)]
    pub fn take_ghost(&mut self) -> Result<Vec<u8>, JsError> {
        Ok(self.0.take_ghost()?)
    }

    #[wasm_bindgen(js_name = loadGhost)]
    pub fn load_ghost(&self, file: &[u8]) -> Result<RawGhost, JsError> {
        Ok(RawGhost(Ghost::from_bytes(file)?))
    }

    #[wasm_bindgen(js_name = traceFile)]
    pub fn trace_file(&self) -> Result<Vec<u8>, JsError> {
        Ok(self.0.trace_file()?)
    }

    pub fn scout(&mut self) -> Result<f64, JsError> {
        Ok(self.0.scout(memory_bytes())? as f64)
    }

    #[wasm_bindgen(js_name = clearTo)]
    pub fn clear_to(&mut self, step: f64) {
        self.0.clear_to(step as u64);
    }

    pub fn share(&mut self, room: &str) -> Result<(), JsError> {
        Ok(self.0.share(&serde_json::from_str(room).map_err(Error::json("room"))?)?)
    }

    #[wasm_bindgen(js_name = playAlone)]
    pub fn play_alone(&mut self, displaced: Option<usize>) -> Result<(), JsError> {
        Ok(self.0.play_alone(displaced)?)
    }

    pub fn save(&mut self) -> Result<String, JsError> {
        Ok(self.0.save()?)
    }

    #[wasm_bindgen(js_name = setStepping)]
    pub fn set_stepping(&mut self, is_stepping: bool) {
        self.0.set_stepping(is_stepping);
    }

    #[wasm_bindgen(js_name = isCatchingUp)]
    pub fn is_catching_up(&self) -> bool {
        self.0.is_catching_up()
    }

    #[wasm_bindgen(js_name = setHidden)]
    pub fn set_hidden(&mut self, is_hidden: bool) {
        self.0.set_hidden(is_hidden);
    }

    #[wasm_bindgen(js_name = stepOut)]
    pub fn step_out(&mut self, now: f64) {
        self.0.step_out(time(now));
    }

    pub fn close(&mut self) {
        self.0.close();
    }

    #[wasm_bindgen(js_name = wantsFrame)]
    pub fn wants_frame(&self) -> bool {
        self.0.wants_frame()
    }

    #[wasm_bindgen(js_name = needsTimer)]
    pub fn needs_timer(&self) -> bool {
        self.0.needs_timer()
    }

    pub fn bodies(&mut self) -> Vec<f64> {
        self.0.bodies()
    }

    pub fn blend(&self) -> f64 {
        self.0.blend()
    }

    #[wasm_bindgen(js_name = drawnStep)]
    pub fn drawn_step(&self) -> f64 {
        self.0.drawn_step()
    }

    /// Each kind's name, colour and positions.
    #[wasm_bindgen(js_name = debugLines)]
    pub fn debug_lines(&mut self) -> Array {
        let to_array = |batch: &LineBatch| {
            let positions = Float32Array::from(batch.positions.as_slice());
            Array::of3(&batch.kind.name().into(), &batch.color().into(), &positions)
        };
        self.0.debug_lines().iter().map(to_array).collect()
    }

    pub fn look(&self, tag: f64) -> String {
        self.0.look(tag as u64)
    }

    pub fn state(&self) -> Result<String, JsError> {
        Ok(self.0.state()?)
    }

    #[wasm_bindgen(js_name = predictedState)]
    pub fn predicted_state(&self) -> Result<String, JsError> {
        Ok(self.0.predicted_state()?)
    }

    pub fn query(&self, json: &str) -> Result<JsValue, JsError> {
        query(json, self.0.world())
    }

    #[wasm_bindgen(js_name = colliderRevisions)]
    pub fn collider_revisions(&mut self) -> Vec<u32> {
        self.0.collider_revisions().to_vec()
    }

    #[wasm_bindgen(js_name = assetShape)]
    pub fn asset_shape(&self, id: &str) -> Result<String, JsError> {
        asset_shape(id, self.0.assets())
    }

    pub fn status(&self) -> String {
        self.0.status()
    }

    pub fn link(&self) -> Result<String, JsError> {
        Ok(self.0.link()?)
    }

    pub fn file(&self) -> Result<Vec<u8>, JsError> {
        Ok(self.0.file()?)
    }

    #[wasm_bindgen(js_name = displacedFile)]
    pub fn displaced_file(&self, index: usize) -> Result<Vec<u8>, JsError> {
        Ok(self.0.displaced_file(index)?)
    }
}

/// A ghost, for the `Ghost` of the TypeScript package to wrap.
#[wasm_bindgen]
pub struct RawGhost(Ghost);

#[wasm_bindgen]
#[allow(missing_docs)]
impl RawGhost {
    pub fn seconds(&self) -> f64 {
        self.0.duration().as_secs_f64()
    }

    #[wasm_bindgen(js_name = bodiesAt)]
    pub fn bodies_at(&self, seconds: f64) -> Vec<f64> {
        page::ghost_bodies(&self.0, seconds)
    }
}

/// Assets that a page loads as it runs, for the `assets` option of a `Host`.
#[wasm_bindgen]
#[derive(Clone, Default)]
pub struct RuntimeAssets(#[wasm_bindgen(skip)] pub Assets);

#[wasm_bindgen]
impl RuntimeAssets {
    /// With none yet.
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a shape from its file, which is JSON as a scene has it. It gives the id for `{ asset: id }`.
    pub fn add(&mut self, file: &[u8]) -> Result<String, JsError> {
        Ok(page::load_asset(&mut self.0, file)?.to_string())
    }

    /// Another set that shares these shapes.
    #[wasm_bindgen(js_name = clone)]
    pub fn duplicate(&self) -> Self {
        self.clone()
    }
}

/// The name of the game that a replay file or a link is of.
#[wasm_bindgen(js_name = gameOfReplay)]
pub fn game_of_replay(replay: &[u8]) -> Result<String, JsError> {
    Ok(Replay::parse(replay).map_err(Error::Unplayable)?.game().name().to_owned())
}

/// Answers a `World` of the TypeScript package.
pub fn query(json: &str, world: &dyn WorldView) -> Result<JsValue, JsError> {
    Ok(match parse_request::<Query>(json)?.answer(world)? {
        Answer::Json(text) => text.into(),
        Answer::Numbers(numbers) => Float64Array::from(numbers.as_slice()).into(),
    })
}

/// The shape that an asset stands for. Both are JSON.
pub fn asset_shape(id: &str, assets: &Assets) -> Result<String, JsError> {
    Ok(serde_json::to_string(assets.get(parse_request(id)?)?)?)
}

/// The settings of a peer, from a `RoomSettings` of the TypeScript package.
pub fn peer_settings(json: &str) -> Result<PeerSettings, JsError> {
    let room: RoomOptions = parse_request(json)?;
    Ok(room.settings(&room.player_name))
}

/// With no hook, a panic shows only as "unreachable".
pub fn log_panics() {
    std::panic::set_hook(Box::new(|panic| log_error(&panic.to_string())));
}

/// The size of the wasm's memory, which never shrinks.
pub fn memory_bytes() -> u64 {
    const PAGE_BYTES: u64 = 1 << 16;
    std::arch::wasm32::memory_size::<0>() as u64 * PAGE_BYTES
}

fn connect(room: &RoomOptions, wake: Function) -> Result<Box<dyn Transport>, Error> {
    let wake = move || drop(wake.call0(&JsValue::UNDEFINED));
    match (&room.url, &room.channel) {
        (Some(url), None) => Ok(Box::new(BrowserSocket::new(url)?.on_message(wake))),
        (None, Some(channel)) => Ok(Box::new(Tabs::new(channel, RoomSettings::new())?.on_message(wake))),
        _ => Err(Error::NoAddress),
    }
}

/// A page's time. What is negative or not a number counts as none.
pub fn time(milliseconds: f64) -> Duration {
    Duration::from_micros((milliseconds * 1000.0) as u64)
}
