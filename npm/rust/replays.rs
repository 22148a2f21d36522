//! Verifying and judging replays, for `replays.ts`.

use js_sys::{Date, Reflect};
use lockstep_browser::RuntimeAssets;
use lockstep_browser::shared::{memory_bytes, time};
use lockstep3d::replay::{Error, Playback, Referee, Replay, Verdict};
use lockstep3d::{Assets, Budget, BudgetMeter, Game, SceneGame, Step, StepCost, printable};
use serde::Serialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::plain::Plain;
use crate::script::Script;
use crate::{Backend, start};

/// A replay that has been read, of any game.
#[wasm_bindgen]
pub struct RawReplay(Replay);

#[wasm_bindgen]
impl RawReplay {
    #[wasm_bindgen(constructor)]
    pub fn new(source: &[u8]) -> Result<Self, JsValue> {
        Ok(Self(Replay::parse(source).map_err(thrown)?))
    }

    pub fn game(&self) -> String {
        json!(self.0.game()).to_string()
    }

    pub fn link(&self) -> Result<String, JsValue> {
        self.0.to_link().map_err(thrown)
    }

    /// Plays it as a scene, or else by the selected game's rules.
    pub fn verify(&self, as_scene: bool, has_budget: bool, assets: Option<RuntimeAssets>) -> Result<String, JsValue> {
        let verify = if as_scene { verify::<SceneGame> } else { verify::<Script> };
        let verdict = verify(&self.0, has_budget, &start::assets(assets)).map_err(thrown)?;
        Ok(report(&verdict).to_string())
    }
}

fn verify<G: Game>(replay: &Replay, has_budget: bool, assets: &Assets) -> Result<Verdict, Error> {
    let mut playback = Playback::<G, Backend>::with_assets(replay.record::<G>()?, assets)?;
    playback.set_keyframe_budget(0);
    if !has_budget {
        playback.seek(Step::MAX)?;
        return Ok(playback.verdict().clone());
    }
    // The estimate refuses a costly step beforehand. It misses the rules, so the steps are timed as well.
    playback.set_budget(Budget::new());
    let mut meter = BudgetMeter::new(Budget::new(), replay.steps());
    let (memory_before, mut last) = (memory_bytes(), Date::now());
    while !playback.seek_toward(Step::MAX, 1)? {
        let now = Date::now();
        meter.add(playback.step(), StepCost::new(time(now - last), memory_bytes() - memory_before))?;
        last = now;
    }
    Ok(playback.verdict().clone())
}

#[derive(Serialize)]
pub struct Outcome<'a> {
    step: Step,
    outcome: &'a Plain,
}

pub fn outcomes(outcomes: &[(Step, Plain)]) -> Vec<Outcome<'_>> {
    outcomes.iter().map(|(step, outcome)| Outcome { step: *step, outcome }).collect()
}

/// Judges a replay of the selected game, and gives a `Ruling`.
#[wasm_bindgen]
pub fn referee(
    source: &[u8],
    expected: &str,
    max_steps: f64,
    max_bytes: Option<usize>,
    has_budget: bool,
    assets: Option<RuntimeAssets>,
) -> Result<String, JsValue> {
    // Not a `Value`, which would sort the keys of the state and the outcomes.
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Ruling<'a> {
        outcomes: Vec<Outcome<'a>>,
        is_finished: bool,
        state: &'a Script,
        players: usize,
        verdict: Value,
    }

    let expected = start::config(expected).map_err(JsError::from)?;
    let mut referee = Referee::new(&expected, max_steps as Step).assets(start::assets(assets));
    if let Some(max_bytes) = max_bytes {
        referee = referee.max_bytes(max_bytes);
    }
    if has_budget {
        referee = referee.budget(Budget::new());
    }
    let ruled = referee.judge::<Backend>(source).map_err(thrown)?;
    let ruling = Ruling {
        outcomes: outcomes(&ruled.outcomes),
        is_finished: ruled.finished,
        state: &ruled.game,
        players: ruled.players,
        verdict: report(&ruled.verdict),
    };
    Ok(serde_json::to_string(&ruling).map_err(JsError::from)?)
}

/// A `Verdict`.
fn report(verdict: &Verdict) -> Value {
    let at = |step: Step, message: &dyn ToString| json!({"step": step, "message": printable(&message.to_string())});
    json!({
        "isMet": verdict.is_met(),
        "failure": verdict.first_failed_step().map(|step| at(step, verdict)),
        "steps": verdict.steps,
        "checksMet": verdict.checks_met,
        "outcomesMet": verdict.outcomes_met,
        "uncheckedSteps": verdict.unchecked_steps,
        "refused": verdict.refused,
        "firstRefusal": verdict.first_refusal.as_ref().map(|(step, cause)| at(*step, cause)),
        "firstRulesError": verdict.first_rules_error.as_ref().map(|(step, cause)| at(*step, cause)),
    })
}

/// An `Error` with the `code` of a `ReplayError`.
fn thrown(error: Error) -> JsValue {
    let code = match &error {
        Error::OverBudget(_) => "budget",
        _ if error.is_incompatible() => "incompatible",
        _ => "invalid",
    };
    let thrown = JsValue::from(JsError::from(error));
    Reflect::set(&thrown, &"code".into(), &code.into()).expect("an error is an object");
    thrown
}
