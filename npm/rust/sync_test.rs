//! The sync test, for `sync-test.ts`.

use lockstep_browser::RuntimeAssets;
use lockstep_browser::shared::parse_request;
use lockstep3d::limits::{MAX_PLAYERS, MAX_STEPS};
use lockstep3d::{Entry, PhysicsBackend, PlayerId, Presence, Record, Step, SyncTest, replay};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

use crate::bot::ScriptBot;
use crate::plain::Plain;
use crate::script::Script;
use crate::{Backend, start};

/// A script's clocks are caught as they are read, so the runs can keep close together.
const LEAD_STEPS: usize = 20;

#[derive(Deserialize)]
struct Plan {
    steps: Step,
    players: usize,
    bots: usize,
    entries: Vec<PlannedEntry>,
}

#[derive(Deserialize)]
struct PlannedEntry {
    step: Step,
    player: PlayerId,
    action: PlannedAction,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum PlannedAction {
    Input(Plain),
    Join(String),
    Leave(bool),
    Presence(Presence),
    Subject(String),
}

/// Gives the replay file of the game that it played.
#[wasm_bindgen(js_name = syncTest)]
pub fn sync_test(config: &str, plan: &str, assets: Option<RuntimeAssets>) -> Result<Vec<u8>, JsError> {
    let (config, plan) = (start::config(config)?, parse_request::<Plan>(plan)?);
    if plan.steps > MAX_STEPS || plan.players.saturating_add(plan.bots) > MAX_PLAYERS {
        return Err(JsError::new(&format!("a game may have at most {MAX_STEPS} steps and {MAX_PLAYERS} players")));
    }
    if let Some(late) = plan.entries.iter().find(|entry| entry.step >= plan.steps) {
        return Err(JsError::new(&format!("an entry at step {} needs more than {} steps", late.step, plan.steps)));
    }
    let nobody = Record::new(Backend::identity().clone(), config.clone());
    let mut test = SyncTest::<Script>::of_record(&nobody).assets(start::assets(assets)).max_lead(LEAD_STEPS);
    for seat in 0..plan.players + plan.bots {
        let player = PlayerId::new(PlayerId::FIRST.get() + seat as u32);
        test = match seat < plan.players {
            true => test.entry(0, Entry::join(player, [])),
            false => test.bot(player, ScriptBot::require(config.seed.wrapping_add(seat as u64))?),
        };
    }
    for PlannedEntry { step, player, action } in plan.entries {
        test = match action {
            PlannedAction::Input(input) => test.input(step, player, input),
            PlannedAction::Join(name) => test.entry(step, Entry::join(player, name)),
            PlannedAction::Leave(false) => test,
            PlannedAction::Leave(true) => test.entry(step, Entry::leave(player)),
            PlannedAction::Presence(presence) => test.entry(step, Entry::presence(player, presence)),
            PlannedAction::Subject(subject) => test.entry(step, Entry::subject(player, subject)),
        };
    }
    Ok(replay::to_bytes(&test.run::<Backend>(plan.steps)?)?)
}
