//! A page's request for the relay's `/health`.

use std::cell::Cell;
use std::rc::{Rc, Weak};

use wasm_bindgen::prelude::*;
use web_sys::{AbortController, AbortSignal, RequestCache, RequestCredentials, RequestInit, RequestMode, Response};

use super::health::{Health, HealthRequest};
use super::wake::Wake;

#[wasm_bindgen]
extern "C" {
    type Fetching;

    /// The global one, which a worker has too.
    #[wasm_bindgen(catch)]
    fn fetch(url: &str, options: &RequestInit) -> Result<Fetching, JsValue>;

    #[wasm_bindgen(method)]
    fn then(this: &Fetching, on_response: &JsValue, on_error: &JsValue);
}

pub(super) struct HealthFetch {
    answer: Rc<Cell<Option<Health>>>,
    controller: AbortController,
}

impl HealthFetch {
    /// None if this runtime cannot fetch.
    pub(super) fn start(url: &str, wake: &Wake) -> Option<Self> {
        let controller = AbortController::new().ok()?;
        let answer = Rc::new(Cell::new(None));
        let attempt = Attempt {
            url: url.to_owned(),
            signal: controller.signal(),
            answer: Rc::downgrade(&answer),
            wake: wake.clone(),
        };
        attempt.send(RequestMode::Cors).ok()?;
        Some(Self { answer, controller })
    }
}

impl HealthRequest for HealthFetch {
    fn poll(&self) -> Option<Health> {
        self.answer.get()
    }
}

impl Drop for HealthFetch {
    fn drop(&mut self) {
        self.controller.abort();
    }
}

#[derive(Clone)]
struct Attempt {
    url: String,
    signal: AbortSignal,
    answer: Weak<Cell<Option<Health>>>,
    wake: Wake,
}

impl Attempt {
    fn send(self, mode: RequestMode) -> Result<(), JsValue> {
        let options = RequestInit::new();
        options.set_mode(mode);
        options.set_cache(RequestCache::NoStore);
        options.set_credentials(RequestCredentials::Omit);
        options.set_signal(Some(&self.signal));
        let fetching = fetch(&self.url, &options)?;
        // One function takes either outcome, so it is called exactly once, which frees it.
        let on_settled = Closure::once_into_js(move |outcome: JsValue| self.on_settled(mode, &outcome));
        fetching.then(&on_settled, &on_settled);
        Ok(())
    }

    fn on_settled(self, mode: RequestMode, outcome: &JsValue) {
        let Some(answer) = self.answer.upgrade() else { return };
        let status = outcome.dyn_ref::<Response>().map(Response::status);
        // An answer from another origin with no CORS header fails just as no answer does. This tells them apart.
        if status.is_none() && mode == RequestMode::Cors && self.clone().send(RequestMode::NoCors).is_ok() {
            return;
        }
        answer.set(Some(match status {
            None => Health::NoAnswer,
            Some(0) => Health::Opaque,
            Some(status) => Health::Status(status),
        }));
        self.wake.call();
    }
}
