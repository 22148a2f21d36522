use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::prelude::*;
use web_sys::{BinaryType, Event, MessageEvent};

use super::browser_health::HealthFetch;
use super::browser_webtransport::WebTransportConnector;
use super::dialler::{Connector, Dialler, MAX_UNREAD, Socket, SocketEvent};
use super::health::health_url;
use super::wake::Wake;
use super::{Transport, TransportError, quick_match};
use crate::Endpoint;

/// A page's client of a relay, over the browser's WebSocket. It reconnects by itself, with backoff.
/// It also takes the datagrams that a relay offers, where the browser has WebTransport.
///
/// A browser delays new WebSockets after ones that failed. So during an outage this polls the relay's
/// `/health`, and dials when the relay is back. It still reconnects where that request is blocked.
pub struct BrowserSocket {
    dialler: Dialler<BrowserConnector>,
}

impl BrowserSocket {
    /// Starts to connect to a room's address, such as `wss://relay.example/rooms/lobby`, or to a quick match's.
    pub fn new(url: &str) -> Result<Self, TransportError> {
        let wake = Wake::default();
        let first = Connection::dial(url.trim(), &wake)?;
        // The browser has resolved the address, which may have been a relative one.
        let connector = BrowserConnector { url: first.socket.url(), first: Some(first), wake };
        Ok(Self { dialler: Dialler::new(connector) })
    }

    /// Has the browser call `wake` whenever there is something for the next exchange, so that a page
    /// with no animation frames can keep up. It may take a frame.
    #[must_use]
    pub fn on_message(mut self, wake: impl Fn() + 'static) -> Self {
        self.dialler.connector_mut().wake.set(wake);
        self
    }
}

impl Transport for BrowserSocket {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        self.dialler.exchange(now, peer);
        // A peer that had already finished has not taken it.
        self.dialler.connector_mut().first = None;
    }

    fn matched_room(&self) -> Option<&str> {
        self.dialler.matched_room()
    }

    fn error(&self) -> Option<&TransportError> {
        self.dialler.error()
    }
}

struct BrowserConnector {
    url: String,
    /// It is dialled early, as the browser checks an address only by dialling it.
    first: Option<Connection>,
    wake: Wake,
}

impl Connector for BrowserConnector {
    type Socket = Connection;
    type HealthRequest = HealthFetch;
    type Datagrams = WebTransportConnector;

    fn dial(&mut self, room: Option<&str>) -> Result<Connection, TransportError> {
        match self.first.take() {
            Some(connection) => Ok(connection),
            None => {
                let matched = room.and_then(|room| quick_match::room_url(&self.url, room));
                Connection::dial(matched.as_ref().unwrap_or(&self.url), &self.wake)
            }
        }
    }

    fn request_health(&mut self) -> Option<HealthFetch> {
        HealthFetch::start(&health_url(&self.url)?, &self.wake)
    }

    fn datagrams(&self) -> Option<WebTransportConnector> {
        WebTransportConnector::new(&self.url, &self.wake)
    }
}

struct Connection {
    socket: web_sys::WebSocket,
    events: Rc<RefCell<VecDeque<SocketEvent>>>,
    _listener: Closure<dyn FnMut(Event)>,
}

impl Connection {
    fn dial(url: &str, wake: &Wake) -> Result<Self, TransportError> {
        let socket = web_sys::WebSocket::new(url).map_err(|error| TransportError::Address(describe(&error)))?;
        socket.set_binary_type(BinaryType::Arraybuffer);
        let events = Rc::new(RefCell::new(VecDeque::new()));
        let queue = Rc::clone(&events);
        let listener_socket = socket.clone();
        let wake = wake.clone();
        let mut has_opened = false;
        let listener = Closure::<dyn FnMut(Event)>::new(move |event: Event| {
            let event = match event.type_().as_str() {
                "open" => {
                    has_opened = true;
                    SocketEvent::Opened
                }
                // A browser cannot be told to stop reading, and a gap in the stream is not allowed.
                "message" if queue.borrow().len() >= MAX_UNREAD => {
                    hang_up(&listener_socket);
                    SocketEvent::Closed(TransportError::Lost("the page took no frames for too long".into()))
                }
                "message" => match bytes_of(event.unchecked_ref()) {
                    Some(bytes) => SocketEvent::Message(bytes),
                    None => return,
                },
                _ if has_opened => {
                    SocketEvent::Closed(TransportError::Lost("the relay or the network closed it".into()))
                }
                // A page is never told why, so that it cannot probe the network.
                _ => SocketEvent::Closed(TransportError::Unreachable("the browser could not connect".into())),
            };
            queue.borrow_mut().push_back(event);
            wake.call();
        });
        set_listener(&socket, Some(listener.as_ref().unchecked_ref()));
        Ok(Self { socket, events, _listener: listener })
    }
}

impl Socket for Connection {
    fn poll(&mut self) -> Option<SocketEvent> {
        self.events.borrow_mut().pop_front()
    }

    fn send(&mut self, message: Vec<u8>) {
        // Sending on a socket that has closed puts an error in the console. Its close event is due.
        if self.socket.ready_state() == web_sys::WebSocket::OPEN {
            let _ = self.socket.send_with_u8_array(&message);
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        hang_up(&self.socket);
    }
}

fn set_listener(socket: &web_sys::WebSocket, listener: Option<&js_sys::Function>) {
    socket.set_onopen(listener);
    socket.set_onmessage(listener);
    socket.set_onclose(listener);
}

/// The browser still sends what is queued.
fn hang_up(socket: &web_sys::WebSocket) {
    set_listener(socket, None);
    let _ = socket.close();
}

/// A message's bytes, unless it is text or another script's object.
pub(super) fn bytes_of(event: &MessageEvent) -> Option<Vec<u8>> {
    event.data().dyn_ref::<ArrayBuffer>().map(|buffer| Uint8Array::new(buffer).to_vec())
}

/// The text of an exception.
pub(super) fn describe(error: &JsValue) -> String {
    let message = js_sys::Reflect::get(error, &"message".into()).ok().and_then(|message| message.as_string());
    message.map_or_else(|| format!("{error:?}"), |message| message.trim_end_matches('.').to_owned())
}
