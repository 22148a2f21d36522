//! A room's end of its inbox, and its place among the open rooms.

use std::sync::Arc;

use lockstep_net::Reason;
use tokio::sync::mpsc;

use crate::addresses::Counted;
use crate::inbox::{Inbox, RoomEvent};
use crate::shared::Shared;

pub(super) struct Mailbox {
    name: String,
    shared: Arc<Shared>,
    inbox: Inbox,
    events: mpsc::UnboundedReceiver<RoomEvent>,
    /// Whether it is among the open rooms, where connections find it.
    is_reachable: bool,
    /// Among the rooms of the address that opened it.
    _counted: Counted,
}

impl Mailbox {
    /// The caller puts its inbox among the open rooms.
    pub(super) fn new(shared: &Arc<Shared>, name: &str, counted: Counted) -> Self {
        let (inbox, events) = mpsc::unbounded_channel();
        shared.metrics.rooms.inc();
        Self { name: name.to_owned(), shared: Arc::clone(shared), inbox, events, is_reachable: true, _counted: counted }
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn inbox(&self) -> Inbox {
        self.inbox.clone()
    }

    pub(super) async fn next(&mut self) -> RoomEvent {
        self.events.recv().await.unwrap_or(RoomEvent::Stop)
    }

    /// Takes the room off the list after `on_closing`, unless a connection has just found it there.
    pub(super) fn close_if_empty(&mut self, on_closing: impl FnOnce()) -> bool {
        let mut rooms = self.shared.rooms.lock();
        if self.events.is_empty() {
            // Under this lock, so that these cannot undo what a new room of the same name does.
            on_closing();
            self.shared.directory.report(&self.name, None);
            rooms.remove(&self.name);
            self.is_reachable = false;
        }
        !self.is_reachable
    }

    /// Takes the room off the list, and turns away those who are on their way to it.
    pub(super) fn close(&mut self, reason: &Reason) {
        if std::mem::take(&mut self.is_reachable) {
            self.shared.directory.report(&self.name, None);
            self.shared.rooms.lock().remove(&self.name);
        }
        self.events.close();
        while let Ok(event) = self.events.try_recv() {
            event.turn_away(reason);
        }
    }
}

// This runs after a panic too. The connections then close, and their peers come back.
impl Drop for Mailbox {
    fn drop(&mut self) {
        self.close(&Reason::Shutdown);
        self.shared.metrics.rooms.dec();
    }
}
