//! A script's rules, as `defineGame` hands them over.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::Function;
use lockstep_browser::{Export, RawHost, RuntimeAssets};
use lockstep3d::{Declaration, GameId};
use wasm_bindgen::prelude::*;

use crate::Backend;
use crate::bot::{JsBot, ScriptBot};
use crate::script::Script;

#[wasm_bindgen]
extern "C" {
    /// The `Hooks` of `hooks.ts`. None of its methods throws.
    #[wasm_bindgen(typescript_type = "object")]
    pub type Hooks;

    #[wasm_bindgen(method)]
    pub fn run(
        this: &Hooks,
        hook: &str,
        state: &str,
        arguments: &str,
        step: f64,
        ask: &mut dyn FnMut(u8, String) -> Result<JsValue, JsValue>,
    ) -> Returned;

    #[wasm_bindgen(method, js_name = takesJoins)]
    pub fn takes_joins(this: &Hooks, state: &str) -> Option<String>;

    #[wasm_bindgen(method, js_name = isAtRest)]
    pub fn is_at_rest(
        this: &Hooks,
        state: &str,
        ask: &mut dyn FnMut(u8, String) -> Result<JsValue, JsValue>,
    ) -> Option<bool>;

    #[wasm_bindgen(method, js_name = newBot)]
    pub fn new_bot(this: &Hooks) -> JsBot;

    /// What a hook left behind: its state if that has changed and can be stored, and why it failed if it did.
    pub type Returned;

    #[wasm_bindgen(method, getter)]
    pub fn state(this: &Returned) -> Option<String>;

    #[wasm_bindgen(method, getter)]
    pub fn error(this: &Returned) -> Option<String>;
}

pub struct Rules {
    pub declaration: Declaration,
    pub hooks: Hooks,
    /// The names of the hooks that the script has.
    defined: Vec<String>,
}

thread_local! {
    /// `Game` asks a type for its id and its start, and all scripts have one type. So the script says whose
    /// call it is, before each one.
    static SELECTED: RefCell<Option<Rc<Rules>>> = const { RefCell::new(None) };
}

impl Rules {
    pub fn selected() -> Rc<Self> {
        SELECTED.with_borrow(Clone::clone).expect("the package selects a game before it calls")
    }

    pub fn has(&self, hook: &str) -> bool {
        self.defined.iter().any(|name| name == hook)
    }
}

#[wasm_bindgen]
pub struct RawRules(Rc<Rules>);

#[wasm_bindgen]
impl RawRules {
    #[wasm_bindgen(constructor)]
    pub fn new(name: String, version: u32, inputs_at_rest: bool, defined: Vec<String>, hooks: Hooks) -> Self {
        let has = |hook: &str| defined.iter().any(|name| name == hook);
        let declaration = Declaration {
            // A game is defined once, and for as long as its module lives.
            id: GameId::new(name.leak(), version),
            inputs_at_rest,
            hears_presence: has("presence"),
            hears_subjects: has("identify"),
        };
        Self(Rc::new(Rules { declaration, hooks, defined }))
    }

    pub fn select(&self) {
        SELECTED.set(Some(Rc::clone(&self.0)));
    }
}

/// The function that `export_game!` would make, for the selected game.
#[wasm_bindgen(js_name = openHost)]
pub fn open_host(
    options: &str,
    replay: Option<Vec<u8>>,
    wake: Function,
    assets: Option<RuntimeAssets>,
) -> Result<RawHost, JsError> {
    let export = Export::<Script, Backend>::new();
    let export = if Rules::selected().has("bot") { export.bot(ScriptBot::new) } else { export };
    RawHost::open(export, options, replay, wake, assets)
}
