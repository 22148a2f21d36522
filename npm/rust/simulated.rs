//! Peers on the simulated network, for `simulated.ts`.

use lockstep_browser::RuntimeAssets;
use lockstep_browser::shared::{parse_request, peer_settings, time};
use lockstep3d::net::{LinkModel, RoomSettings, SimulatedSession, Status};
use lockstep3d::{Assets, replay};
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::bot::ScriptBot;
use crate::script::Script;
use crate::{Backend, start};

/// The part of a `SimulatedPeerOptions` that a real room does not have.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Machine {
    bot: Option<u64>,
    latency_ms: f64,
    jitter_ms: f64,
    loss: f64,
    datagrams: bool,
}

#[wasm_bindgen]
pub struct RawSession {
    session: SimulatedSession<Script, Backend>,
    assets: Assets,
}

#[wasm_bindgen]
impl RawSession {
    #[wasm_bindgen(constructor)]
    pub fn new(config: &str, assets: Option<RuntimeAssets>) -> Result<Self, JsError> {
        let config = start::config(config)?;
        let session = SimulatedSession::new(&config, RoomSettings::new(), config.seed);
        Ok(Self { session, assets: start::assets(assets) })
    }

    #[wasm_bindgen(js_name = addPeer)]
    pub fn add_peer(&mut self, machine: &str, room: &str) -> Result<usize, JsError> {
        let Machine { bot, latency_ms, jitter_ms, loss, datagrams } = parse_request(machine)?;
        let bot = bot.map(ScriptBot::require).transpose()?;
        let link = LinkModel::new().latency(time(latency_ms)).jitter(time(jitter_ms)).loss(loss).datagrams(datagrams);
        let peer = self.session.add_peer(peer_settings(room)?.assets(self.assets.clone()), link)?;
        self.session.set_bot(peer, bot.map(|bot| Box::new(bot) as _));
        Ok(peer)
    }

    #[wasm_bindgen(js_name = runFor)]
    pub fn run_for(&mut self, milliseconds: f64) {
        self.session.run_for(time(milliseconds));
    }

    pub fn settle(&mut self, milliseconds: f64) -> String {
        let check = self.session.settle(0, time(milliseconds));
        json!(check.map(|at| json!({"step": at.step, "checksum": at.checksum, "stateHash": at.state}))).to_string()
    }

    pub fn input(&mut self, peer: usize, input: &str) -> Result<(), JsError> {
        Ok(self.session.peer_mut(peer).input(parse_request(input)?)?)
    }

    pub fn state(&self, peer: usize) -> String {
        self.session.peer(peer).simulation().game().json().to_owned()
    }

    pub fn status(&self, peer: usize) -> String {
        let peer = self.session.peer(peer);
        let stats = peer.stats();
        let status = json!({
            "me": peer.player(),
            "step": peer.simulation().step(),
            "closedBecause": if let Status::Closed(reason) = peer.status() { Some(reason.to_string()) } else { None },
            "checksAgreed": stats.checks_agreed,
            "checksFailed": stats.checks_failed,
            "rollbacks": stats.rollbacks,
            "desyncs": Vec::from_iter(peer.divergences().iter().map(ToString::to_string)),
        });
        status.to_string()
    }

    pub fn link(&self, peer: usize) -> Result<String, JsError> {
        Ok(replay::to_link(&self.session.peer(peer).closed_record()?)?)
    }

    pub fn cut(&mut self, peer: usize, milliseconds: f64) {
        self.session.network_mut().cut(peer, time(milliseconds));
    }

    pub fn corrupt(&mut self, peer: usize, command: &str) -> Result<(), JsError> {
        Ok(self.session.peer_mut(peer).corrupt_world(&parse_request(command)?)?)
    }

    pub fn leave(&mut self, peer: usize) {
        self.session.peer_mut(peer).leave();
    }
}
