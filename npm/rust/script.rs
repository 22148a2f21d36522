//! The one `Game` of this wasm.

use std::sync::Arc;

use lockstep_browser::shared::query;
use lockstep3d::{Context, Declaration, Event, Game, GameId, PlayerId, Presence, Refusal, WorldView};
use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::value::RawValue;

use crate::events::ScriptEvent;
use crate::plain::Plain;
use crate::rules::Rules;
use crate::{context, stopwatch};

/// A script's state, as the JSON that it wrote. Each hook is given a fresh parse of that, so a peer that has
/// played from the start holds nothing that a late joiner lacks. A copy shares the text.
// Hashed in checks and stored in saved states, as a postcard string.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Script(Arc<str>);

impl Serialize for Script {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return serializer.serialize_str(&self.0);
        }
        serde_json::from_str::<&RawValue>(&self.0).map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl Script {
    pub fn json(&self) -> &str {
        &self.0
    }

    /// Runs a hook if the script has it. `arguments` gives a JSON list of those between the state and the context.
    fn run(&mut self, hook: &str, arguments: &dyn Fn() -> String, cx: &mut Context<Self>) -> Result<(), Refusal> {
        let rules = Rules::selected();
        if !rules.has(hook) || !stopwatch::has_time(cx.step()) {
            return Ok(());
        }
        let step = cx.step() as f64;
        let returned =
            rules.hooks.run(hook, &self.0, &arguments(), step, &mut |to, json| context::answer(to, &json, cx));
        if let Some(state) = returned.state() {
            self.0 = state.into();
        }
        returned.error().map_or(Ok(()), |cause| Err(Refusal::new(cause)))
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a hook's arguments are plain data")
}

impl Game for Script {
    /// No library reads this: they all ask for the declaration.
    const ID: GameId = GameId::new("script", 0);
    type Setup = Plain;
    type Input = Plain;
    type Outcome = Plain;
    type Effect = Plain;

    fn declaration() -> Declaration {
        Rules::selected().declaration.clone()
    }

    fn start(setup: &Plain, cx: &mut Context<Self>) -> Result<Self, Refusal> {
        let mut script = Self("null".into());
        script.run("start", &|| json(&[setup]), cx).map(|()| script)
    }

    fn input(&mut self, player: PlayerId, input: &Plain, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.run("input", &|| json(&(player, input)), cx)
    }

    fn step(&mut self, events: &[Event], cx: &mut Context<Self>) -> Result<(), Refusal> {
        let events = || Vec::from_iter(events.iter().filter_map(|event| ScriptEvent::of(event.kind)));
        self.run("step", &|| json(&[events()]), cx)
    }

    fn takes_joins(&self) -> Result<(), Refusal> {
        let rules = Rules::selected();
        let cause = rules.has("takesJoins").then(|| rules.hooks.takes_joins(&self.0)).flatten();
        cause.map_or(Ok(()), |cause| Err(Refusal::new(cause)))
    }

    fn join(&mut self, player: PlayerId, payload: &[u8], cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.run("join", &|| json(&(player, String::from_utf8_lossy(payload))), cx)
    }

    fn identify(&mut self, player: PlayerId, subject: &str, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.run("identify", &|| json(&(player, subject)), cx)
    }

    fn leave(&mut self, player: PlayerId, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.run("leave", &|| json(&[player]), cx)
    }

    fn presence(&mut self, player: PlayerId, presence: Presence, cx: &mut Context<Self>) -> Result<(), Refusal> {
        self.run("presence", &|| json(&(player, presence.to_string())), cx)
    }

    fn is_at_rest(&self, world: &dyn WorldView) -> bool {
        let rules = Rules::selected();
        if rules.has("isAtRest") {
            return rules.hooks.is_at_rest(&self.0, &mut |_, json| Ok(query(&json, world)?)).unwrap_or(false);
        }
        // A `step` may run a timer, which would stand still in a page that stopped asking for frames.
        world.is_asleep() && (rules.declaration.inputs_at_rest || !rules.has("step"))
    }
}
