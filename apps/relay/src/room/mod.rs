//! One task for each room, which is started by the first to come. Rooms share nothing but the list of names.

mod mailbox;
mod task;

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use lockstep_net::{ConnectionId, Listing, Reason, Sequencer};
use mailbox::Mailbox;
use task::RoomTask;
use tokio::sync::oneshot;
use tracing::Instrument;

use crate::fleet::Claimed;
use crate::fleet::tenure::Tenure;
use crate::inbox::{Entrant, Inbox, Order, RoomEvent};
use crate::outbox::Outbox;
use crate::shared::{Shared, entropy};

/// How long an admin waits for an order to be stored.
const ORDER_TIMEOUT: Duration = Duration::from_secs(5);

/// Hands a connection to the room of this name.
pub(crate) fn enter(
    shared: &Arc<Shared>,
    name: &str,
    id: ConnectionId,
    outbox: Outbox,
    entrant: Box<Entrant>,
) -> Result<Inbox, Reason> {
    let (limit_key, is_returning) = (entrant.limit_key, entrant.applicant.is_returning());
    match send(shared, name, RoomEvent::Connected(id, outbox, entrant), limit_key) {
        // That would end a game which another relay may have a place for.
        Err(Reason::TooManyRooms) if is_returning && shared.fleet.is_some() => Err(Reason::RoomMoving),
        sent => sent,
    }
}

/// Has the room of this name obey an admin, and says whether it has a game.
pub(crate) async fn order(shared: &Arc<Shared>, name: &str, order: Order) -> Result<bool, Reason> {
    if shared.fleet.is_none() && !shared.rooms.lock().contains_key(name) {
        return Ok(false);
    }
    let (receipt, answer) = oneshot::channel();
    send(shared, name, RoomEvent::Order(order, receipt), None)?;
    let answer = tokio::time::timeout(ORDER_TIMEOUT, answer).await.map_err(|_| Reason::StoreUnavailable)?;
    answer.unwrap_or(Err(Reason::RoomMoving))
}

/// It starts the room if need be, on the account of the address `limit_key`.
fn send(shared: &Arc<Shared>, name: &str, event: RoomEvent, limit_key: Option<IpAddr>) -> Result<Inbox, Reason> {
    let mut rooms = shared.rooms.lock();
    shared.readiness()?;
    if let Some(inbox) = rooms.get(name) {
        return inbox.send(event).map(|()| inbox.clone()).map_err(|_| Reason::Shutdown);
    }
    if rooms.len() >= shared.settings.max_rooms {
        return Err(Reason::TooManyRooms);
    }
    let counted = shared.addresses.open_rooms.try_add(limit_key).ok_or(Reason::AddressLimit)?;
    shared.addresses.rooms.spend(limit_key)?;
    let mailbox = Mailbox::new(shared, name, counted);
    let inbox = mailbox.inbox();
    let _ = inbox.send(event);
    rooms.insert(name.to_owned(), inbox.clone());
    drop(rooms);

    tokio::spawn(run(Arc::clone(shared), mailbox).instrument(tracing::info_span!(parent: None, "room", name = ?name)));
    Ok(inbox)
}

async fn run(shared: Arc<Shared>, mut mailbox: Mailbox) {
    let opened = tokio::select! {
        opened = open(&shared, mailbox.name()) => opened,
        () = shared.stopped() => Err(Reason::Shutdown),
    };
    match opened {
        Ok((sequencer, tenure)) => RoomTask::new(shared, mailbox, sequencer, tenure).run().await,
        Err(reason) => mailbox.close(&reason),
    }
}

/// With a store, this claims the room and reads it.
async fn open(shared: &Shared, name: &str) -> Result<(Sequencer, Option<Tenure>), Reason> {
    let settings = |promised: Option<Listing>| {
        promised.into_iter().fold(shared.settings.room_settings(name), |settings, listing| settings.listed(listing))
    };
    let entropy = entropy()?;
    let Some(fleet) = &shared.fleet else {
        return Ok((Sequencer::new(settings(shared.directory.promised_listing(name)), entropy), None));
    };
    let Claimed { tenure, game, listing } = fleet.claim(name).await?;
    let settings = settings(listing);
    // It hashes every turn.
    let restored = tokio::task::spawn_blocking(move || Sequencer::stored(settings, entropy, game)).await;
    let sequencer = restored.map_err(|_| Reason::Shutdown)?.map_err(|error| fleet.report(&error.into()))?;
    Ok((sequencer, Some(tenure)))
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
        let shared = Shared::new(Relay::new(), ([127, 0, 0, 1], 0).into()).await;
        let inbox = enter(&shared, "room", ConnectionId(0), outbox, Box::new(entrant)).unwrap();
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
