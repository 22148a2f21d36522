//! Peers on the simulated network, for `simulated.ts`.

use lockstep_browser::RuntimeAssets;
use lockstep_browser::shared::{parse_request, time};
use lockstep3d::net::{LinkModel, PeerSettings, Role, RoomSettings, SimulatedSession, Status};
use lockstep3d::{Assets, replay};
use serde::Deserialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::bot::ScriptBot;
use crate::script::Script;
use crate::{Backend, start};

/// A `SimulatedPeerOptions`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct PeerOptions {
    player_name: String,
    bot: Option<u64>,
    spectate: bool,
    prediction: bool,
    max_lead: Option<u32>,
    rollback_budget: Option<u32>,
    partial_rollback: bool,
    latency_ms: f64,
    jitter_ms: f64,
    loss: f64,
    datagrams: bool,
}

impl PeerOptions {
    fn settings(&self) -> PeerSettings {
        let mut settings = PeerSettings::new()
            .payload(&*self.player_name)
            .role(if self.spectate { Role::Spectator } else { Role::Player })
            .prediction(self.prediction)
            .partial_rollback(self.partial_rollback);
        if let Some(steps) = self.max_lead {
            settings = settings.max_lead(steps);
        }
        if let Some(steps) = self.rollback_budget {
            settings = settings.rollback_budget(steps);
        }
        settings
    }

    fn link(&self) -> LinkModel {
        let delays = LinkModel::new().latency(time(self.latency_ms)).jitter(time(self.jitter_ms));
        delays.loss(self.loss).datagrams(self.datagrams)
    }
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
    pub fn add_peer(&mut self, options: &str) -> Result<usize, JsError> {
        let options: PeerOptions = parse_request(options)?;
        let bot = options.bot.map(ScriptBot::require).transpose()?;
        let peer = self.session.add_peer(options.settings().assets(self.assets.clone()), options.link())?;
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
