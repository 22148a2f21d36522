//! A peer's one state request at a time, and the backoff between those that fail.

use std::time::Duration;

use crate::timeouts::{MAX_REQUEST_BACKOFF, REQUEST_BACKOFF};
use crate::wire::{Digest, StateRequest, Up};

#[derive(Default)]
pub(super) struct Requester {
    pending: Option<PendingRequest>,
    last_id: u32,
    failures: u32,
    retry_at: Duration,
}

pub(super) struct PendingRequest {
    id: u32,
    pub(super) request: StateRequest,
    pub(super) snapshot: Option<ChosenSnapshot>,
}

/// The snapshot that won the vote, and is on its way.
#[derive(Clone, Copy)]
pub(super) struct ChosenSnapshot {
    pub(super) turn: u64,
    pub(super) digest: Digest,
    pub(super) votes: u32,
}

impl Requester {
    pub(super) fn is_ready(&self, now: Duration) -> bool {
        self.pending.is_none() && now >= self.retry_at
    }

    /// Gives the message to send.
    pub(super) fn start(&mut self, request: StateRequest) -> Up<'static> {
        self.last_id = self.last_id.wrapping_add(1);
        self.pending = Some(PendingRequest { id: self.last_id, request: request.clone(), snapshot: None });
        Up::Request { id: self.last_id, attempt: self.failures, request }
    }

    pub(super) fn on_snapshot_chosen(&mut self, id: u32, snapshot: ChosenSnapshot) {
        if let Some(pending) = self.pending.as_mut().filter(|pending| pending.id == id) {
            pending.snapshot = Some(snapshot);
        }
    }

    /// The request that `id` answers, unless it has been cancelled.
    pub(super) fn on_answer(&mut self, id: u32) -> Option<PendingRequest> {
        self.pending.take_if(|pending| pending.id == id)
    }

    pub(super) fn back_off(&mut self, now: Duration) {
        self.failures = self.failures.saturating_add(1);
        self.retry_at = now + REQUEST_BACKOFF.saturating_mul(self.failures).min(MAX_REQUEST_BACKOFF);
    }

    pub(super) fn failures(&self) -> u32 {
        self.failures
    }

    /// Forgets the pending request and the failures.
    pub(super) fn reset(&mut self) {
        *self = Self { last_id: self.last_id, ..Self::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_to_a_cancelled_request_is_not_taken_for_the_next() {
        let mut requester = Requester::default();
        requester.start(StateRequest::Setup);
        requester.reset();
        requester.start(StateRequest::Inspection(60));
        assert!(requester.on_answer(1).is_none());
        assert_eq!(requester.on_answer(2).unwrap().request, StateRequest::Inspection(60));
    }

    #[test]
    fn the_backoff_grows_to_its_cap() {
        let mut requester = Requester::default();
        requester.back_off(Duration::ZERO);
        assert!(!requester.is_ready(REQUEST_BACKOFF / 2) && requester.is_ready(REQUEST_BACKOFF));
        (0..99).for_each(|_| requester.back_off(Duration::ZERO));
        assert!(!requester.is_ready(MAX_REQUEST_BACKOFF / 2) && requester.is_ready(MAX_REQUEST_BACKOFF));
    }
}
