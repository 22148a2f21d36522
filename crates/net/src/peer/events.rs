//! The session's events, until the host takes them.

use std::collections::VecDeque;

use super::status::SessionEvent;

/// Past this, the oldest go.
const MAX_EVENTS: usize = 256;

#[derive(Default)]
pub(super) struct Events(VecDeque<SessionEvent>);

impl Events {
    pub(super) fn push(&mut self, event: SessionEvent) {
        if self.0.len() == MAX_EVENTS {
            self.0.pop_front();
        }
        self.0.push_back(event);
    }

    pub(super) fn pop(&mut self) -> Option<SessionEvent> {
        self.0.pop_front()
    }
}
