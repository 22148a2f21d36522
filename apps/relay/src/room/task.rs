//! The loop of one room's task, which owns its sequencer.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use lockstep_net::{ConnectionId, Output, Reason, Role, RoomStats, Sequencer};

use tokio::time::{Instant, sleep_until};

use super::mailbox::Mailbox;
#[cfg(feature = "datagrams")]
use crate::datagrams::paths::Paths;
use crate::directory::REPORT_INTERVAL;
use crate::fleet::tenure::Tenure;
use crate::inbox::{Entrant, Order, Receipt, RoomEvent};
use crate::outbox::Outbox;
use crate::shared::Shared;

pub(super) struct RoomTask {
    shared: Arc<Shared>,
    sequencer: Sequencer,
    /// With a store. It is dropped before the mailbox, so that the room is given up before it can be claimed again.
    tenure: Option<Tenure>,
    mailbox: Mailbox,
    outboxes: HashMap<ConnectionId, Outbox>,
    #[cfg(feature = "datagrams")]
    paths: Paths,
    opened: Instant,
    /// The stats that the metrics already include.
    reported_stats: RoomStats,
    is_in_directory: bool,
    next_report_at: Duration,
}

impl RoomTask {
    pub(super) fn new(shared: Arc<Shared>, mailbox: Mailbox, sequencer: Sequencer, tenure: Option<Tenure>) -> Self {
        Self {
            reported_stats: RoomStats::default(),
            sequencer,
            tenure,
            outboxes: HashMap::new(),
            #[cfg(feature = "datagrams")]
            paths: Paths::new(shared.offers.clone(), mailbox.inbox()),
            opened: Instant::now(),
            is_in_directory: false,
            next_report_at: Duration::ZERO,
            mailbox,
            shared,
        }
    }

    pub(super) async fn run(mut self) {
        tracing::info!("opened");
        let mut timer = pin!(sleep_until(self.opened));
        loop {
            let deadline = self.sequencer.next_deadline();
            let wake_at = deadline.into_iter().chain(self.sequencer.next_datagram_at()).min();
            if let Some(wake_at) = wake_at
                && self.opened + wake_at != timer.deadline()
            {
                timer.as_mut().reset(self.opened + wake_at);
            }
            // The timer goes first, so that a flood of messages cannot delay a turn.
            let event = tokio::select! {
                biased;
                () = &mut timer, if wake_at.is_some() => None,
                event = self.mailbox.next() => Some(event),
            };
            if let Some(Err(reason)) = self.tenure.as_ref().map(Tenure::check) {
                tracing::warn!(reason = reason.label(), "stopped");
                self.stop(&reason);
                event.into_iter().for_each(|event| event.turn_away(&reason));
                break;
            }
            let now = self.opened.elapsed();
            match event {
                None if deadline.is_some_and(|deadline| now >= deadline) => self.sequencer.tick(now),
                // Only a datagram is due.
                None => {}
                Some(RoomEvent::Connected(id, outbox, entrant)) => self.on_connected(now, id, outbox, *entrant),
                Some(RoomEvent::Order(order, receipt)) => self.on_order(now, order, receipt),
                Some(RoomEvent::Message(id, message, _permit)) => self.sequencer.receive(now, id, &message),
                Some(RoomEvent::Expel(id, reason)) => self.sequencer.expel(now, id, reason),
                Some(RoomEvent::Disconnected(id)) => {
                    self.remove(id);
                    self.sequencer.disconnect(now, id);
                }
                #[cfg(feature = "datagrams")]
                Some(RoomEvent::Path(id, event)) => {
                    self.paths.on_event(now, id, event, &mut self.sequencer, &self.shared.metrics);
                }
                Some(RoomEvent::Stop) => {
                    self.stop(&Reason::Shutdown);
                    break;
                }
            }
            #[cfg(feature = "datagrams")]
            self.paths.serve(now, &mut self.sequencer, &self.shared.metrics);
            self.deliver(now);
            if now >= self.next_report_at {
                self.report(now);
            }
            if let Some(tenure) = &mut self.tenure {
                tenure.write_if_due(now, &mut self.sequencer);
            }
            let stats = self.sequencer.stats();
            let lateness = deadline.map_or(Duration::ZERO, |deadline| now.saturating_sub(deadline));
            self.shared.metrics.count_room(&self.reported_stats, &stats, lateness);
            self.reported_stats = stats;
            if self.sequencer.is_empty() && self.try_close() {
                break;
            }
        }
        tracing::info!(turns = self.reported_stats.turns, inputs = self.reported_stats.inputs, "closed");
    }

    fn on_connected(&mut self, now: Duration, id: ConnectionId, outbox: Outbox, entrant: Entrant) {
        let allowed = self.charge_address(&entrant);
        let Entrant { hello, caller, .. } = entrant;
        self.outboxes.insert(id, outbox);
        self.sequencer.connect_as(now, id, caller);
        match allowed {
            Ok(()) => self.sequencer.receive(now, id, &hello),
            Err(reason) => self.sequencer.expel(now, id, reason),
        }
        self.report(now);
    }

    /// Coming back to a seat is free.
    fn charge_address(&self, Entrant { applicant, caller, limit_key, .. }: &Entrant) -> Result<(), Reason> {
        let Some(address) = limit_key.filter(|_| !self.sequencer.expects(applicant, caller)) else { return Ok(()) };
        self.shared.addresses.allow_place(self.sequencer.places_of(address))?;
        self.shared.addresses.seats.spend(limit_key.filter(|_| applicant.role() == Role::Player))
    }

    fn on_order(&mut self, now: Duration, order: Order, receipt: Receipt) {
        match order {
            Order::Kick(member) => self.sequencer.kick(now, member),
            Order::KickSubject(subject) => self.sequencer.kick_subject(now, &subject),
            Order::Lock(is_locked) => self.sequencer.set_locked(is_locked),
        }
        self.report(now);
        let has_game = self.sequencer.frontier().is_some();
        match self.tenure.as_ref().filter(|_| has_game) {
            Some(tenure) => tenure.write_now(&mut self.sequencer, receipt),
            // The admin may have hung up.
            None => _ = receipt.send(Ok(has_game)),
        }
    }

    /// Most rooms are private, and those leave the directory's lock alone.
    fn report(&mut self, now: Duration) {
        self.next_report_at = now + REPORT_INTERVAL;
        let summary = self.sequencer.summary().filter(|room| room.listing().is_some() || room.lacks_authority());
        if let Some(tenure) = &mut self.tenure {
            return tenure.set_summary(summary.as_ref());
        }
        let was_in_directory = std::mem::replace(&mut self.is_in_directory, summary.is_some());
        if was_in_directory || self.is_in_directory {
            self.shared.directory.report(self.mailbox.name(), summary);
        }
    }

    fn deliver(&mut self, now: Duration) {
        // The sequencer bounds what a peer has not acknowledged. This catches one that
        // acknowledges what it has not read.
        let limit = self.shared.settings.limits.send_queue_bytes.saturating_mul(2);
        while let Some(output) = self.sequencer.poll_output() {
            match output {
                Output::Send { to, message, .. } => {
                    let Some(outbox) = self.outboxes.get(&to) else { continue };
                    let backlog = outbox.send(message);
                    if backlog > limit {
                        self.sequencer.expel(now, to, Reason::SlowReader);
                    }
                }
                Output::Close { connection, reason, .. } => {
                    if let Some(outbox) = self.remove(connection) {
                        outbox.close(reason);
                    }
                }
            }
        }
    }

    fn remove(&mut self, id: ConnectionId) -> Option<Outbox> {
        #[cfg(feature = "datagrams")]
        self.paths.remove(id);
        self.outboxes.remove(&id)
    }

    fn try_close(&mut self) -> bool {
        self.mailbox.close_if_empty(|| {
            if let Some(tenure) = self.tenure.take() {
                tenure.release(&mut self.sequencer);
            }
        })
    }

    /// The sequencer is not told, so nobody leaves the game: the peers come back to it.
    fn stop(&mut self, reason: &Reason) {
        if let Some(tenure) = self.tenure.take() {
            tenure.release(&mut self.sequencer);
        }
        self.mailbox.close(reason);
        self.outboxes.drain().for_each(|(_, outbox)| outbox.dismiss(reason));
    }
}

impl Drop for RoomTask {
    fn drop(&mut self) {
        self.shared.metrics.forget_room(&self.reported_stats);
    }
}
