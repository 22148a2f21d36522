//! One task for each room. It owns the sequencer, so rooms share nothing but the list of names.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use lockstep_net::{ConnectionId, Output, Reason, Role, RoomStats, Sequencer};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use tracing::Instrument;

use crate::addresses::Counted;
#[cfg(feature = "datagrams")]
use crate::datagrams::paths::Paths;
use crate::inbox::{Entrant, Inbox, Order, RoomEvent};
use crate::outbox::Outbox;
use crate::shared::{Shared, entropy};

/// How often a room tells the directory how it stands, beside when a peer comes.
const REPORT_INTERVAL: Duration = Duration::from_millis(250);

/// Hands a connection to the room of this name, which it opens if need be.
pub(crate) fn enter(
    shared: &Arc<Shared>,
    name: &str,
    id: ConnectionId,
    outbox: Outbox,
    entrant: Entrant,
) -> Result<Inbox, Reason> {
    let limit_key = entrant.limit_key;
    let connected = RoomEvent::Connected(id, outbox, Box::new(entrant));
    let mut rooms = shared.rooms.lock();
    if *shared.stopping.borrow() {
        return Err(Reason::Shutdown);
    }
    if let Some(inbox) = rooms.get(name) {
        // A room that panicked is about to take itself off the list. The peer will try again.
        return inbox.send(connected).map(|()| inbox.clone()).map_err(|_| Reason::Shutdown);
    }
    if rooms.len() >= shared.settings.max_rooms {
        return Err(Reason::TooManyRooms);
    }
    let counted = shared.addresses.open_rooms.try_add(limit_key).ok_or(Reason::AddressLimit)?;
    shared.addresses.rooms.spend(limit_key)?;
    let mut settings = shared.settings.room_settings(name);
    if let Some(listing) = shared.directory.promised_listing(name) {
        settings = settings.listed(listing);
    }
    let sequencer = Sequencer::new(settings, entropy()?);
    let (inbox, events) = mpsc::unbounded_channel();
    let _ = inbox.send(connected);
    rooms.insert(name.to_owned(), inbox.clone());
    drop(rooms);

    shared.metrics.rooms.inc();
    let task = RoomTask {
        name: name.to_owned(),
        shared: Arc::clone(shared),
        events,
        reported_stats: sequencer.stats(),
        sequencer,
        outboxes: HashMap::new(),
        #[cfg(feature = "datagrams")]
        paths: Paths::new(shared.offers.clone(), inbox.clone()),
        opened: Instant::now(),
        is_reachable: true,
        is_in_directory: false,
        next_report_at: Duration::ZERO,
        _counted: counted,
    };
    tokio::spawn(task.run().instrument(tracing::info_span!(parent: None, "room", name = ?name)));
    Ok(inbox)
}

struct RoomTask {
    name: String,
    shared: Arc<Shared>,
    events: mpsc::UnboundedReceiver<RoomEvent>,
    sequencer: Sequencer,
    outboxes: HashMap<ConnectionId, Outbox>,
    #[cfg(feature = "datagrams")]
    paths: Paths,
    opened: Instant,
    /// The stats that the metrics already include.
    reported_stats: RoomStats,
    /// Whether it is among the open rooms, where connections find it.
    is_reachable: bool,
    is_in_directory: bool,
    next_report_at: Duration,
    /// Among the rooms of the address that created it.
    _counted: Counted,
}

impl RoomTask {
    async fn run(mut self) {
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
                event = self.events.recv() => Some(event.unwrap_or(RoomEvent::Stop)),
            };
            let now = self.opened.elapsed();
            match event {
                None if deadline.is_some_and(|deadline| now >= deadline) => self.sequencer.tick(now),
                // Only a datagram is due.
                None => {}
                Some(RoomEvent::Connected(id, outbox, entrant)) => self.on_connected(now, id, outbox, *entrant),
                Some(RoomEvent::Order(order, done)) if self.sequencer.frontier().is_some() => {
                    self.on_order(now, order);
                    let _ = done.send(());
                }
                Some(RoomEvent::Order(..)) => {}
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
                    self.stop();
                    break;
                }
            }
            #[cfg(feature = "datagrams")]
            self.paths.serve(now, &mut self.sequencer, &self.shared.metrics);
            self.deliver(now);
            if now >= self.next_report_at {
                self.report(now, None);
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
        let Entrant { hello, applicant, caller, .. } = entrant;
        self.outboxes.insert(id, outbox);
        self.sequencer.connect_as(now, id, caller);
        match allowed {
            Ok(()) => self.sequencer.receive(now, id, &hello),
            Err(reason) => self.sequencer.expel(now, id, reason),
        }
        self.report(now, Some(applicant.device()));
    }

    /// Coming back to a seat is free.
    fn charge_address(&self, Entrant { applicant, caller, limit_key, .. }: &Entrant) -> Result<(), Reason> {
        let Some(address) = limit_key.filter(|_| !self.sequencer.expects(applicant, caller)) else { return Ok(()) };
        self.shared.addresses.allow_place(self.sequencer.places_of(address))?;
        self.shared.addresses.seats.spend(limit_key.filter(|_| applicant.role() == Role::Player))
    }

    fn on_order(&mut self, now: Duration, order: Order) {
        match order {
            Order::Kick(member) => self.sequencer.kick(now, member),
            Order::KickSubject(subject) => self.sequencer.kick_subject(now, &subject),
            Order::Lock(is_locked) => self.sequencer.set_locked(is_locked),
        }
        self.report(now, None);
    }

    /// Most rooms are private, and those leave the directory's lock alone.
    fn report(&mut self, now: Duration, arrived: Option<[u8; 32]>) {
        self.next_report_at = now + REPORT_INTERVAL;
        let summary = self.sequencer.summary().filter(|room| room.listing().is_some() || room.lacks_authority());
        let was_in_directory = std::mem::replace(&mut self.is_in_directory, summary.is_some());
        if was_in_directory || self.is_in_directory {
            self.shared.directory.report(&self.name, summary, arrived);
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

    /// The sequencer is not told, so nobody leaves the game: the peers will create the room again.
    fn stop(&mut self) {
        let shutdown: Arc<[u8]> = Reason::Shutdown.to_message().into();
        for (_, outbox) in self.outboxes.drain() {
            outbox.send(Arc::clone(&shutdown));
            outbox.close(Reason::Shutdown);
        }
    }

    /// Takes the room off the list, unless a connection has just found it there.
    fn try_close(&mut self) -> bool {
        let mut rooms = self.shared.rooms.lock();
        if self.events.is_empty() {
            // Under this lock, so that it cannot undo the report of a new room of the same name.
            self.shared.directory.report(&self.name, None, None);
            rooms.remove(&self.name);
            self.is_reachable = false;
        }
        !self.is_reachable
    }
}

// This runs after a panic too. The connections then close, and their peers create the room again.
impl Drop for RoomTask {
    fn drop(&mut self) {
        if self.is_reachable {
            self.shared.directory.report(&self.name, None, None);
            self.shared.rooms.lock().remove(&self.name);
        }
        self.shared.metrics.forget_room(&self.reported_stats);
    }
}

#[cfg(test)]
mod tests {
    use lockstep_core::{Config, SceneGame};
    use lockstep_net::{Applicant, Caller, Endpoint, Peer, PeerSettings};
    use lockstep_physics_api::WorldDesc;
    use lockstep_physics_api::testing::Marbles;

    use super::*;
    use crate::outbox::outbox;
    use crate::{Limits, Relay};

    /// Why a peer is closed if it says hello with `backlog` bytes unsent, and the relay then stops.
    /// The sequencer knows nothing of those bytes, as if the peer had acknowledged them unread.
    async fn end_with_backlog(backlog: usize) -> Reason {
        let config = Config::new(WorldDesc::new());
        let mut peer = Peer::<SceneGame, Marbles>::new(&config, PeerSettings::new(), [7; 32]).unwrap();
        peer.connected(Duration::ZERO);
        let (outbox, _never_drained, closed) = outbox();
        outbox.send(vec![0; backlog].into());

        let hello = peer.poll_transmit().unwrap();
        let applicant = Applicant::read(&hello).unwrap();
        let entrant = Entrant { hello: hello.into(), applicant, caller: Caller::anonymous(), limit_key: None };
        let inbox = enter(&Shared::new(Relay::new()), "room", ConnectionId(0), outbox, entrant).unwrap();
        assert!(inbox.send(RoomEvent::Stop).is_ok());
        closed.await.unwrap()
    }

    #[tokio::test]
    async fn a_peer_that_acknowledges_what_it_has_not_read_is_dropped_at_twice_the_send_queue() {
        let limit = 2 * Limits::default().send_queue_bytes;
        assert_eq!(end_with_backlog(limit - 1_000).await, Reason::Shutdown);
        assert_eq!(end_with_backlog(limit + 1).await, Reason::SlowReader);
    }
}
