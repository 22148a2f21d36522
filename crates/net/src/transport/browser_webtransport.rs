//! A page's WebTransport session.
//!
//! web-sys has these types only behind an unstable flag, which every user would have to set.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use js_sys::{Array, Object, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;

use super::browser_socket::describe;
use super::datagrams::{DatagramConnector, DatagramSocket, MAX_UNREAD_DATAGRAMS};
use super::wake::Wake;
use crate::DatagramOffer;

/// Datagrams that may wait for the browser to send them. More are dropped.
const MAX_UNSENT: u32 = 16;
/// In milliseconds. An older one that has not been sent is dropped, as later ones repeat it.
const MAX_UNSENT_AGE: u32 = 200;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = WebTransport)]
    type Session;
    type Duplex;
    type Readable;
    type Reader;
    type ReadResult;
    type Writable;
    type Writer;
    type Pending;

    #[wasm_bindgen(constructor, catch, js_class = WebTransport)]
    fn new(url: &str, options: &JsValue) -> Result<Session, JsValue>;
    #[wasm_bindgen(method, getter, js_class = WebTransport)]
    fn ready(this: &Session) -> Pending;
    #[wasm_bindgen(method, getter, js_class = WebTransport)]
    fn closed(this: &Session) -> Pending;
    #[wasm_bindgen(method, getter, js_class = WebTransport)]
    fn datagrams(this: &Session) -> Duplex;
    #[wasm_bindgen(method, catch, js_class = WebTransport)]
    fn close(this: &Session) -> Result<(), JsValue>;

    #[wasm_bindgen(method, getter)]
    fn readable(this: &Duplex) -> Readable;
    /// Chromium and Firefox have this.
    #[wasm_bindgen(method, getter)]
    fn writable(this: &Duplex) -> Option<Writable>;
    /// Safari has only this.
    #[wasm_bindgen(method, catch, js_name = createWritable)]
    fn create_writable(this: &Duplex) -> Result<Writable, JsValue>;
    #[wasm_bindgen(method, getter, js_name = maxDatagramSize)]
    fn max_datagram_size(this: &Duplex) -> usize;

    #[wasm_bindgen(method, catch, js_name = getReader)]
    fn get_reader(this: &Readable) -> Result<Reader, JsValue>;
    #[wasm_bindgen(method)]
    fn read(this: &Reader) -> Pending;
    #[wasm_bindgen(method, getter)]
    fn value(this: &ReadResult) -> Option<Uint8Array>;

    #[wasm_bindgen(method, catch, js_name = getWriter)]
    fn get_writer(this: &Writable) -> Result<Writer, JsValue>;
    #[wasm_bindgen(method)]
    fn write(this: &Writer, datagram: &Uint8Array) -> Pending;

    #[wasm_bindgen(method)]
    fn then(this: &Pending, on_value: &JsValue, on_error: &JsValue);
}

pub(super) struct WebTransportConnector {
    room_host: String,
    wake: Wake,
}

impl WebTransportConnector {
    /// None in a browser that has no WebTransport, or on a page that is not a secure context.
    pub(super) fn new(room_url: &str, wake: &Wake) -> Option<Self> {
        let room_host = web_sys::Url::new(room_url).ok()?.hostname();
        let is_supported = Reflect::has(&js_sys::global(), &"WebTransport".into()).ok()?;
        is_supported.then(|| Self { room_host, wake: wake.clone() })
    }

    fn try_open(&self, offer: &DatagramOffer) -> Result<WebTransport, JsValue> {
        let url = format!("https://{}:{}/{}", offer.host().unwrap_or(&self.room_host), offer.port(), offer.token());
        let (hash, options) = (Object::new(), Object::new());
        set(&hash, "algorithm", "sha-256")?;
        set(&hash, "value", Uint8Array::from(&offer.certificate_hash()[..]))?;
        set(&options, "serverCertificateHashes", Array::of1(&hash))?;
        let shared = Rc::new(Shared {
            session: Session::new(&url, &options)?,
            wake: self.wake.clone(),
            streams: OnceCell::new(),
            is_closed: Cell::new(false),
            unread: RefCell::default(),
            unsent: Cell::new(0),
        });
        when_settled(&shared.session.closed(), &shared, |shared, _| shared.is_closed.set(true));
        when_settled(&shared.session.ready(), &shared, Shared::on_ready);
        Ok(WebTransport(shared))
    }
}

impl DatagramConnector for WebTransportConnector {
    type Socket = WebTransport;

    fn open(&self, offer: &DatagramOffer) -> Option<WebTransport> {
        self.try_open(offer).inspect_err(log_failure).ok()
    }
}

pub(super) struct WebTransport(Rc<Shared>);

/// What the transport and the browser's callbacks both reach.
struct Shared {
    session: Session,
    wake: Wake,
    streams: OnceCell<(Reader, Writer)>,
    is_closed: Cell<bool>,
    unread: RefCell<VecDeque<Vec<u8>>>,
    unsent: Cell<u32>,
}

impl Shared {
    fn on_ready(self: &Rc<Self>, outcome: JsValue) {
        // `ready` resolves to nothing, and rejects with an error.
        let opened = if outcome.is_undefined() { self.open_streams() } else { Err(outcome) };
        match opened {
            Ok(streams) => self.read(&self.streams.get_or_init(|| streams).0),
            Err(error) => {
                log_failure(&error);
                self.is_closed.set(true);
            }
        }
    }

    fn open_streams(&self) -> Result<(Reader, Writer), JsValue> {
        let datagrams = self.session.datagrams();
        // Either queue may hold only one datagram by default. The standard has had two names for each.
        for name in ["incomingHighWaterMark", "incomingMaxBufferedDatagrams"] {
            set(&datagrams, name, MAX_UNREAD_DATAGRAMS as u32)?;
        }
        for name in ["outgoingHighWaterMark", "outgoingMaxBufferedDatagrams"] {
            set(&datagrams, name, MAX_UNSENT)?;
        }
        set(&datagrams, "outgoingMaxAge", MAX_UNSENT_AGE)?;
        let writable = datagrams.writable().map_or_else(|| datagrams.create_writable(), Ok)?;
        Ok((datagrams.readable().get_reader()?, writable.get_writer()?))
    }

    fn read(self: &Rc<Self>, reader: &Reader) {
        when_settled(&reader.read(), self, Self::on_read);
    }

    fn on_read(self: &Rc<Self>, outcome: JsValue) {
        // Neither an error nor the stream's end has a value.
        let datagram = outcome.is_object().then(|| outcome.unchecked_into::<ReadResult>().value()).flatten();
        let (Some(datagram), Some((reader, _))) = (datagram, self.streams.get()) else {
            self.is_closed.set(true);
            return;
        };
        if self.unread.borrow().len() < MAX_UNREAD_DATAGRAMS {
            self.unread.borrow_mut().push_back(datagram.to_vec());
        }
        self.read(reader);
        self.wake.call();
    }
}

impl DatagramSocket for WebTransport {
    fn is_closed(&self) -> bool {
        self.0.is_closed.get()
    }

    fn max_bytes(&self) -> Option<usize> {
        self.0.streams.get().map(|_| self.0.session.datagrams().max_datagram_size())
    }

    fn poll(&mut self) -> Option<Vec<u8>> {
        self.0.unread.borrow_mut().pop_front()
    }

    fn send(&mut self, datagram: &[u8]) {
        let Some((_, writer)) = self.0.streams.get().filter(|_| self.0.unsent.get() < MAX_UNSENT) else { return };
        self.0.unsent.update(|unsent| unsent + 1);
        let written = writer.write(&Uint8Array::from(datagram));
        when_settled(&written, &self.0, |shared, _| shared.unsent.update(|unsent| unsent - 1));
    }
}

impl Drop for WebTransport {
    fn drop(&mut self) {
        // It fails only for a session that has failed already.
        let _ = self.0.session.close();
    }
}

/// Calls `then` with the promise's value or its error, unless the transport has been dropped.
fn when_settled(pending: &Pending, shared: &Rc<Shared>, then: fn(&Rc<Shared>, JsValue)) {
    let shared: Weak<Shared> = Rc::downgrade(shared);
    // One function takes either outcome, so it is called exactly once, which frees it.
    let on_settled = Closure::once_into_js(move |outcome: JsValue| {
        if let Some(shared) = shared.upgrade() {
            then(&shared, outcome);
        }
    });
    pending.then(&on_settled, &on_settled);
}

fn set(object: &JsValue, name: &str, value: impl Into<JsValue>) -> Result<(), JsValue> {
    Reflect::set(object, &name.into(), &value.into()).map(drop)
}

fn log_failure(error: &JsValue) {
    tracing::debug!(error = describe(error), "the datagram path is down");
}
