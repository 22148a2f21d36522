//! A room's side of the store: whether it may go on, and handing over what to write.

use std::sync::Arc;
use std::time::Duration;

use lockstep_net::{Reason, RoomChanges, RoomSummary, Sequencer};

use tokio::time::Instant;

use super::batch::RoomWrite;
use super::lease::Claim;
use super::writer::{Request, WriterHandle};
use crate::inbox::Receipt;

/// With the writer's own interval, this is the most play that a crash takes from the store.
const HANDOVER_INTERVAL: Duration = Duration::from_millis(500);

/// Every relay reads every summary, and a stranger chooses much of one. A room with a larger one is not listed.
const MAX_SUMMARY_BYTES: usize = 32 << 10;

/// A relay's ownership of one room. Dropping it gives the room up.
pub(crate) struct Tenure {
    claim: Arc<Claim>,
    writer: WriterHandle,
    summary: Vec<u8>,
    next_handover_at: Duration,
}

impl Tenure {
    pub(super) fn new(claim: Arc<Claim>, writer: WriterHandle) -> Self {
        Self { claim, writer, summary: Vec::new(), next_handover_at: Duration::ZERO }
    }

    /// Whether the room may still close turns, or else what to tell its peers.
    pub(crate) fn check(&self) -> Result<(), Reason> {
        match &*self.writer.lease.borrow() {
            Some(lease) if lease.id == self.claim.lease && !self.claim.is_fenced() => {
                (lease.is_valid() && !self.claim.is_behind()).then_some(()).ok_or(Reason::StoreUnavailable)
            }
            _ => Err(Reason::RoomMoving),
        }
    }

    pub(crate) fn set_summary(&mut self, summary: Option<&RoomSummary>) {
        let summary =
            summary.map(RoomSummary::to_bytes).filter(|bytes| bytes.len() <= MAX_SUMMARY_BYTES).unwrap_or_default();
        if summary != self.summary {
            self.summary.clone_from(&summary);
            self.writer.send(Request::Write(RoomWrite { summary: Some(summary), ..self.empty_write() }), false);
        }
    }

    pub(crate) fn write_if_due(&mut self, now: Duration, sequencer: &mut Sequencer) {
        if now >= self.next_handover_at {
            self.next_handover_at = now + HANDOVER_INTERVAL;
            self.write(sequencer.take_changes());
        }
    }

    /// `receipt` is answered once it is in the store.
    pub(crate) fn write_now(&self, sequencer: &mut Sequencer, receipt: Receipt) {
        let write = RoomWrite { changes: sequencer.take_changes(), receipts: vec![receipt], ..self.empty_write() };
        self.writer.send(Request::Write(write), true);
    }

    /// Gives the room up, with all that it has.
    pub(crate) fn release(self, sequencer: &mut Sequencer) {
        self.write(sequencer.take_last_changes());
    }

    fn write(&self, changes: Option<RoomChanges>) {
        if changes.is_some() {
            self.writer.send(Request::Write(RoomWrite { changes, ..self.empty_write() }), false);
        }
    }

    fn empty_write(&self) -> RoomWrite {
        let claim = Arc::clone(&self.claim);
        RoomWrite { claim, since: Instant::now(), changes: None, summary: None, is_last: false, receipts: Vec::new() }
    }
}

impl Drop for Tenure {
    fn drop(&mut self) {
        self.writer.send(Request::Write(RoomWrite { is_last: true, ..self.empty_write() }), true);
    }
}
