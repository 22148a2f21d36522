//! Verifying and judging replays, for `replays.ts`.

use js_sys::Reflect;
use lockstep_browser::RuntimeAssets;
use lockstep3d::replay::{Error, Playback, Referee, Replay, Verdict};
use lockstep3d::{Assets, Budget, Game, SceneGame, Step, printable};
use serde::Serialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::plain::Plain;
use crate::script::Script;
use crate::stopwatch::{has_time, within_budget};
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
        self.0.game().name().to_owned()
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
    if has_budget {
        playback.set_budget(Budget::new());
        within_budget(replay.steps(), || {
            while has_time(playback.step()) && !playback.seek_toward(Step::MAX, 1)? {}
            Ok(())
        })?;
    } else {
        playback.seek(Step::MAX)?;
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
    max_bytes: usize,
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
    let referee = Referee::new(&expected, max_steps as Step).max_bytes(max_bytes).assets(start::assets(assets));
    let ruled = if has_budget {
        let steps = Replay::parse_within(source, max_bytes).map_err(thrown)?.steps();
        within_budget(steps, || referee.budget(Budget::new()).judge::<Backend>(source))
    } else {
        referee.judge::<Backend>(source)
    };
    let ruled = ruled.map_err(thrown)?;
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
