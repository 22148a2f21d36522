//! A bot whose mind is a script's function.

use lockstep_browser::shared::query;
use lockstep3d::{Bot, PlayerId, Random, View};
use wasm_bindgen::prelude::*;

use crate::context::{RANDOM, WORLD, draw, parse};
use crate::plain::Plain;
use crate::rules::Rules;
use crate::script::Script;

#[wasm_bindgen]
extern "C" {
    /// What `newBot` in `hooks.ts` gives.
    pub type JsBot;

    #[wasm_bindgen(method)]
    fn act(this: &JsBot, view: &str, state: &str, ask: &mut dyn FnMut(u8, String) -> Result<JsValue, JsValue>);
}

pub struct ScriptBot {
    bot: JsBot,
    random: Random,
}

impl ScriptBot {
    /// One of the selected game.
    pub fn new(seed: u64) -> Self {
        Self { bot: Rules::selected().hooks.new_bot(), random: Random::new(seed) }
    }

    /// The same, or an error if the game has no bot.
    pub fn require(seed: u64) -> Result<Self, JsError> {
        if Rules::selected().has("bot") { Ok(Self::new(seed)) } else { Err(JsError::new("this game has no bot")) }
    }
}

impl Bot<Script> for ScriptBot {
    fn act(&mut self, me: PlayerId, view: &View<Script>, inputs: &mut Vec<Plain>) {
        if !view.takes_input {
            return;
        }
        let seen = serde_json::json!({"me": me, "step": view.step, "rate": view.rate});
        self.bot.act(&seen.to_string(), view.game.json(), &mut |to, json| match to {
            WORLD => Ok(query(&json, view.world)?),
            RANDOM => draw(&json, &mut self.random),
            _ => {
                inputs.push(parse(&json)?);
                Ok(JsValue::UNDEFINED)
            }
        });
    }
}
