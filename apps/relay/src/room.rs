//! One task for each room. It owns the sequencer, so rooms share nothing but the list of names.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::body::Bytes;
use lockstep_net::{ConnectionId, Output, Reason, RoomStats, Sequencer};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::{Instant, sleep_until};
use tracing::Instrument;

use crate::outbox::Outbox;
use crate::server::Shared;

pub(crate) enum Letter {
    /// A new connection, with its first message.
    Enter(ConnectionId, Outbox, Bytes),
    /// The permit bounds what one connection may have waiting, and so keeps the inbox fair.
    Message(ConnectionId, Bytes, OwnedSemaphorePermit),
    Expel(ConnectionId, Reason),
    Lost(ConnectionId),
    Stop,
}

pub(crate) type Inbox = mpsc::UnboundedSender<Letter>;

/// The open rooms. A room is entered and closed under this lock, so nobody enters a closed one.
#[derive(Default)]
pub(crate) struct Rooms(Mutex<HashMap<String, Inbox>>);

impl Rooms {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, Inbox>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Call it once the relay is marked as stopping.
    pub(crate) fn stop(&self) {
        for (_, inbox) in self.lock().drain() {
            let _ = inbox.send(Letter::Stop);
        }
    }
}

/// Delivers a [`Letter::Enter`] to the room of this name, which it opens if need be.
pub(crate) fn enter(shared: &Arc<Shared>, name: &str, entry: Letter) -> Result<Inbox, Reason> {
    let mut rooms = shared.rooms.lock();
    if *shared.stopping.borrow() {
        return Err(Reason::Shutdown);
    }
    if let Some(inbox) = rooms.get(name) {
        // A room that panicked is about to take itself off the list. The peer will try again.
        return inbox.send(entry).map(|()| inbox.clone()).map_err(|_| Reason::Shutdown);
    }
    if rooms.len() >= shared.settings.max_rooms {
        return Err(Reason::TooManyRooms);
    }
    let mut entropy = [0; 32];
    getrandom::fill(&mut entropy).map_err(|error| Reason::Denied(format!("the relay has no entropy: {error}")))?;
    let sequencer = Sequencer::new((shared.settings.rooms)(name).limits(shared.settings.limits.clone()), entropy);
    let (inbox, letters) = mpsc::unbounded_channel();
    let _ = inbox.send(entry);
    rooms.insert(name.to_owned(), inbox.clone());
    drop(rooms);

    shared.metrics.rooms.inc();
    let room = Room {
        name: name.to_owned(),
        shared: Arc::clone(shared),
        letters,
        counted: sequencer.stats(),
        sequencer,
        outboxes: HashMap::new(),
        opened: Instant::now(),
        is_listed: true,
    };
    tokio::spawn(room.run().instrument(tracing::info_span!(parent: None, "room", name = ?name)));
    Ok(inbox)
}

struct Room {
    name: String,
    shared: Arc<Shared>,
    letters: mpsc::UnboundedReceiver<Letter>,
    sequencer: Sequencer,
    outboxes: HashMap<ConnectionId, Outbox>,
    opened: Instant,
    /// What the metrics last heard of it.
    counted: RoomStats,
    is_listed: bool,
}

impl Room {
    async fn run(mut self) {
        tracing::info!("opened");
        let mut timer = pin!(sleep_until(self.opened));
        loop {
            let deadline = self.sequencer.next_deadline();
            if let Some(at) = deadline.map(|deadline| self.opened + deadline).filter(|at| *at != timer.deadline()) {
                timer.as_mut().reset(at);
            }
            // The timer goes first, so that no amount of mail holds up a turn.
            let letter = tokio::select! {
                biased;
                () = &mut timer, if deadline.is_some() => None,
                letter = self.letters.recv() => Some(letter.unwrap_or(Letter::Stop)),
            };
            let now = self.opened.elapsed();
            match letter {
                None => self.sequencer.tick(now),
                Some(Letter::Enter(id, outbox, hello)) => {
                    self.outboxes.insert(id, outbox);
                    self.sequencer.connect(now, id);
                    self.sequencer.receive(now, id, &hello);
                }
                Some(Letter::Message(id, message, _permit)) => self.sequencer.receive(now, id, &message),
                Some(Letter::Expel(id, reason)) => self.sequencer.expel(now, id, reason),
                Some(Letter::Lost(id)) => {
                    self.outboxes.remove(&id);
                    self.sequencer.disconnect(now, id);
                }
                Some(Letter::Stop) => break self.stop(),
            }
            self.deliver(now);
            let stats = self.sequencer.stats();
            self.shared.metrics.count_room(&self.counted, &stats, now.saturating_sub(deadline.unwrap_or(now)));
            self.counted = stats;
            if self.sequencer.is_empty() && self.try_unlist() {
                break;
            }
        }
        tracing::info!(turns = self.counted.turns, inputs = self.counted.inputs, "closed");
    }

    fn deliver(&mut self, now: Duration) {
        // The sequencer bounds what a peer has not acknowledged. This catches one that
        // acknowledges what it has not read.
        let limit = self.shared.settings.limits.send_queue_bytes.saturating_mul(2);
        while let Some(output) = self.sequencer.poll_output() {
            match output {
                Output::Send { to, message, .. } => {
                    if self.outboxes.get(&to).is_some_and(|outbox| outbox.send(message) > limit) {
                        self.sequencer.expel(now, to, Reason::SlowReader);
                    }
                }
                Output::Close { connection, reason, .. } => {
                    if let Some(outbox) = self.outboxes.remove(&connection) {
                        outbox.close(reason);
                    }
                }
            }
        }
    }

    /// The sequencer is not told, so nobody leaves the game: the peers will found the room again.
    fn stop(&mut self) {
        let farewell: Arc<[u8]> = Reason::Shutdown.to_message().into();
        for (_, outbox) in self.outboxes.drain() {
            outbox.send(Arc::clone(&farewell));
            outbox.close(Reason::Shutdown);
        }
    }

    fn try_unlist(&mut self) -> bool {
        let mut rooms = self.shared.rooms.lock();
        if self.letters.is_empty() {
            rooms.remove(&self.name);
            self.is_listed = false;
        }
        !self.is_listed
    }
}

// This runs after a panic too. The connections then close, and their peers found the room again.
impl Drop for Room {
    fn drop(&mut self) {
        if self.is_listed {
            self.shared.rooms.lock().remove(&self.name);
        }
        self.shared.metrics.forget_room(&self.counted);
    }
}

#[cfg(test)]
mod tests {
    use lockstep_core::{Config, SceneGame};
    use lockstep_net::{Endpoint, Peer, PeerSettings};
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

        let entry = Letter::Enter(ConnectionId(0), outbox, peer.poll_transmit().unwrap().into());
        let inbox = enter(&Shared::new(Relay::new()), "room", entry).unwrap();
        assert!(inbox.send(Letter::Stop).is_ok());
        closed.await.unwrap()
    }

    #[tokio::test]
    async fn a_peer_that_acknowledges_what_it_has_not_read_is_dropped_at_twice_the_send_queue() {
        let limit = 2 * Limits::default().send_queue_bytes;
        assert_eq!(end_with_backlog(limit - 1_000).await, Reason::Shutdown);
        assert_eq!(end_with_backlog(limit + 1).await, Reason::SlowReader);
    }
}
