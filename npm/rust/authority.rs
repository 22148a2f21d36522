//! One connection of an authority, for `authority.ts`, which has its timers and its hook.

use lockstep_browser::RuntimeAssets;
use lockstep_browser::shared::{peer_settings, time};
use lockstep3d::net::transport::{BrowserSocket, Seeker, Transport, TransportError, secret};
use lockstep3d::net::{Authority, Reason, SessionEvent, Status, Wait};
use lockstep3d::{Game, PhysicsBackend, PlayerId, Step, replay};
use serde::Serialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::replays::{Outcome, outcomes};
use crate::script::Script;
use crate::{Backend, start};

/// It seeks a room, if its address is a quick match's, and then referees one match.
#[wasm_bindgen]
pub struct RawAuthority {
    socket: BrowserSocket,
    ticket: String,
    phase: Phase,
}

enum Phase {
    Seeking(Box<Seeker>),
    Refereeing(Box<Authority<Script, Backend>>),
}

/// A `MatchResult`, but for its replay.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Ended<'a> {
    match_id: &'a str,
    is_finished: bool,
    steps: Step,
    players: Vec<Seat<'a>>,
    outcomes: Vec<Outcome<'a>>,
}

#[derive(Serialize)]
struct Seat<'a> {
    player: PlayerId,
    subject: &'a str,
}

#[wasm_bindgen(getter_with_clone)]
pub struct RawResult {
    pub json: String,
    pub replay: Option<Vec<u8>>,
}

#[wasm_bindgen]
impl RawAuthority {
    #[wasm_bindgen(constructor)]
    pub fn new(url: &str, ticket: String) -> Result<Self, JsError> {
        let seeker = Seeker::new(Script::declaration().id, Backend::identity().clone(), ticket.clone());
        Ok(Self { socket: BrowserSocket::new(url)?, ticket, phase: Phase::Seeking(Box::new(seeker)) })
    }

    #[wasm_bindgen(js_name = setTicket)]
    pub fn set_ticket(&mut self, ticket: String) {
        match &mut self.phase {
            Phase::Seeking(seeker) => seeker.set_ticket(ticket.clone()),
            Phase::Refereeing(authority) => authority.set_ticket(&ticket),
        }
        self.ticket = ticket;
    }

    /// Stops seeking. If it creates its room, the game starts from `config`.
    pub fn referee(&mut self, config: &str, room: &str, assets: Option<RuntimeAssets>) -> Result<(), JsError> {
        let settings = peer_settings(room)?.ticket(&self.ticket).assets(start::assets(assets));
        self.phase = Phase::Refereeing(Box::new(Authority::new(&start::config(config)?, settings, secret())?));
        Ok(())
    }

    /// Takes a frame, and gives a `Standing`.
    pub fn frame(&mut self, now: f64) -> String {
        let now = time(now);
        let mut standing = match &mut self.phase {
            Phase::Seeking(seeker) => {
                seeker.on_frame(now);
                self.socket.exchange(now, &mut **seeker);
                json!({"refusal": seeker.refusal().map(Reason::to_string)})
            }
            Phase::Refereeing(authority) => {
                self.socket.exchange(now, &mut **authority);
                authority.frame_at(now);
                self.socket.exchange(now, &mut **authority);
                standing(authority)
            }
        };
        // This is how a relay ends a quick match that has found nothing.
        let is_routine = |error: &&TransportError| matches!(error, TransportError::Dropped(Reason::HandshakeTimeout));
        standing["isDown"] = self.socket.error().is_some().into();
        standing["problem"] = self.socket.error().filter(|error| !is_routine(error)).map(ToString::to_string).into();
        standing["matchedRoom"] = self.socket.matched_room().into();
        standing.to_string()
    }

    pub fn result(&self) -> Result<Option<RawResult>, JsError> {
        let Phase::Refereeing(authority) = &self.phase else { return Ok(None) };
        let Some(result) = authority.result() else { return Ok(None) };
        let ended = Ended {
            match_id: &result.match_id,
            is_finished: result.is_finished,
            steps: result.steps,
            players: result.players.iter().map(|(&player, subject)| Seat { player, subject }).collect(),
            outcomes: outcomes(&result.outcomes),
        };
        let replay = result.record.as_ref().map(replay::to_bytes).transpose()?;
        Ok(Some(RawResult { json: serde_json::to_string(&ended)?, replay }))
    }

    /// If its result `is_handed_over`, the room asks for no other authority.
    pub fn leave(&mut self, now: f64, is_handed_over: bool) {
        let Phase::Refereeing(authority) = &mut self.phase else { return };
        if is_handed_over {
            authority.leave();
        } else {
            authority.peer_mut().leave();
        }
        self.socket.exchange(time(now), &mut **authority);
    }
}

fn standing(authority: &mut Authority<Script, Backend>) -> serde_json::Value {
    let peer = authority.peer_mut();
    let warning = |event| match event {
        SessionEvent::PeerDiverged { player, step, .. } => Some(format!("player {player} desynced at step {step}")),
        SessionEvent::Diverged(desync) => Some(format!("another authority disagrees: {desync}")),
        SessionEvent::Displaced { .. } => Some("the room went on with another game".to_owned()),
        _ => None,
    };
    let warnings: Vec<_> = std::iter::from_fn(|| peer.poll_event()).filter_map(warning).collect();
    json!({
        "refusal": if let Status::Closed(reason) = peer.status() { Some(reason.to_string()) } else { None },
        "isCatchingUp": matches!(peer.waiting_for(), Some(Wait::CatchUp { .. })),
        "isEmpty": peer.simulation().players().next().is_none() && peer.waiting_for().is_none(),
        "isUnvouched": peer.lobby().is_some_and(|lobby| !lobby.is_vouched),
        "warnings": warnings,
    })
}
