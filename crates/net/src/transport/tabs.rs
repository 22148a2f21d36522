use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{BroadcastChannel, MessageEvent};

use super::browser_socket::{bytes_of, describe};
use super::dialler::MAX_UNREAD;
use super::wake::Wake;
use super::{Transport, TransportError, secret};
use crate::{Bus, Endpoint, RoomSettings};

/// A room among the tabs of one browser, over a `BroadcastChannel`, with no server. The tab that
/// has been there longest runs the sequencer.
///
/// Call [`Session::set_hidden`](super::Session::set_hidden) on `visibilitychange`, and
/// [`Session::step_out`](super::Session::step_out) on `pagehide` and `freeze`. Another tab then
/// takes over at once.
pub struct Tabs {
    bus: Bus,
    channel: BroadcastChannel,
    /// None while it has stepped out.
    unread: Rc<RefCell<Option<VecDeque<Vec<u8>>>>>,
    wake: Wake,
    _listener: Closure<dyn FnMut(MessageEvent)>,
}

impl Tabs {
    /// Opens the room of this name. Pages of one origin share it.
    pub fn new(room: &str, settings: RoomSettings) -> Result<Self, TransportError> {
        let channel = BroadcastChannel::new(&format!("lockstep/rooms/{room}"))
            .map_err(|error| TransportError::Unsupported(describe(&error)))?;
        let unread = Rc::new(RefCell::new(Some(VecDeque::new())));
        let wake = Wake::default();
        let queue = Rc::clone(&unread);
        let waker = wake.clone();
        let listener = Closure::<dyn FnMut(MessageEvent)>::new(move |event: MessageEvent| {
            match queue.borrow_mut().as_mut() {
                None => return,
                // The bus takes the gap as a lost connection.
                Some(queue) if queue.len() >= MAX_UNREAD => queue.clear(),
                Some(queue) => queue.extend(bytes_of(&event)),
            }
            waker.call();
        });
        channel.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        Ok(Self { bus: Bus::new(settings, secret()), channel, unread, wake, _listener: listener })
    }

    /// Has the browser call `wake` whenever there is something for the next exchange, unless this
    /// tab has stepped out. It may take a frame.
    #[must_use]
    pub fn on_message(self, wake: impl Fn() + 'static) -> Self {
        self.wake.set(wake);
        self
    }

    /// Whether this tab runs the sequencer.
    pub fn is_leader(&self) -> bool {
        self.bus.is_leader()
    }

    fn broadcast(&mut self) {
        while let Some(message) = self.bus.poll_broadcast() {
            // It is copied first, as posting a view of wasm's memory would clone all of that.
            let _ = self.channel.post_message(&Uint8Array::from(message.as_slice()).buffer());
        }
    }
}

impl Transport for Tabs {
    fn exchange(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        for message in self.unread.replace(Some(VecDeque::new())).into_iter().flatten() {
            self.bus.receive(now, &message, peer);
        }
        self.bus.tick(now, peer);
        self.broadcast();
    }

    fn set_hidden(&mut self, is_hidden: bool) {
        self.bus.set_hidden(is_hidden);
    }

    fn step_out(&mut self, now: Duration, peer: &mut dyn Endpoint) {
        // What has arrived may hold turns that no other tab has kept.
        for message in self.unread.take().into_iter().flatten() {
            self.bus.receive(now, &message, peer);
        }
        self.bus.step_out(now, peer);
        self.broadcast();
    }
}

impl Drop for Tabs {
    fn drop(&mut self) {
        self.channel.set_onmessage(None);
        self.channel.close();
    }
}
