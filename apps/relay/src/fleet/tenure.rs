//! A room's side of the store: whether it may go on, and handing over what to write.

use std::sync::Arc;
use std::time::Duration;

use lockstep_net::{Reason, RoomSummary, Sequencer};
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::batch::RoomWrite;
use super::lease::Claim;
use super::writer::{Request, WriterHandle};

/// With the writer's own interval, this is the most play that a crash takes from the store.
const HANDOVER_INTERVAL: Duration = Duration::from_millis(100);

/// A relay's ownership of one room. Dropping it gives the room up.
pub(crate) struct Tenure {
    claim: Arc<Claim>,
    writer: WriterHandle,
    summary: Option<Vec<u8>>,
    has_new_summary: bool,
    next_handover_at: Duration,
}

impl Tenure {
    pub(super) fn new(claim: Arc<Claim>, writer: WriterHandle) -> Self {
        // A former owner's summary may still be there.
        Self { claim, writer, summary: None, has_new_summary: true, next_handover_at: Duration::ZERO }
    }

    /// Whether the room may still close turns, or else what to tell its peers.
    pub(crate) fn check(&self) -> Result<(), Reason> {
        match &*self.writer.lease.borrow() {
            Some(lease) if lease.id == self.claim.lease && !self.claim.is_fenced() => {
                lease.is_valid().then_some(()).ok_or(Reason::StoreUnavailable)
            }
            _ => Err(Reason::RoomMoving),
        }
    }

    pub(crate) fn set_summary(&mut self, summary: Option<&RoomSummary>) {
        let summary = summary.map(RoomSummary::to_bytes);
        self.has_new_summary |= summary != self.summary;
        self.summary = summary;
    }

    pub(crate) fn write_if_due(&mut self, now: Duration, sequencer: &mut Sequencer) {
        if now < self.next_handover_at {
            return;
        }
        self.next_handover_at = now + HANDOVER_INTERVAL;
        let write = RoomWrite { changes: sequencer.take_changes(), ..self.empty_write() };
        if std::mem::take(&mut self.has_new_summary) || write.changes.is_some() {
            self.writer.send(Request::Write(write), false);
        }
    }

    /// `receipt` is sent `true` once it is in the store.
    pub(crate) fn write_now(&self, sequencer: &mut Sequencer, receipt: oneshot::Sender<bool>) {
        let write = RoomWrite { changes: sequencer.take_changes(), receipts: vec![receipt], ..self.empty_write() };
        self.writer.send(Request::Write(write), true);
    }

    /// Gives the room up, with all that it has.
    pub(crate) fn release(self, sequencer: &mut Sequencer) {
        let write = RoomWrite { changes: sequencer.take_last_changes(), ..self.empty_write() };
        self.writer.send(Request::Write(write), false);
    }

    fn empty_write(&self) -> RoomWrite {
        let (claim, summary) = (Arc::clone(&self.claim), self.summary.clone());
        RoomWrite { claim, since: Instant::now(), changes: None, summary, is_last: false, receipts: Vec::new() }
    }
}

impl Drop for Tenure {
    fn drop(&mut self) {
        self.writer.send(Request::Write(RoomWrite { summary: None, is_last: true, ..self.empty_write() }), true);
    }
}
