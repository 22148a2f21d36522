use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use lockstep_net::{Reason, RoomSummary};
use tokio::sync::{Mutex, Semaphore, watch};
use tokio::time::Instant;

use crate::addresses::Addresses;
#[cfg(feature = "datagrams")]
use crate::datagrams::offers::Offers;
use crate::directory::{Directory, REPORT_INTERVAL};
use crate::fleet::{Fleet, Sibling};
use crate::inbox::OpenRooms;
use crate::metrics::Metrics;
use crate::settings::Relay;

/// Past any system's count of open files. It keeps "no limit" within what a semaphore can count.
const MAX_SOCKETS: usize = 1 << 24;
/// It is well within the time for which quick match keeps a seat.
const MAX_DIRECTORY_AGE: Duration = Duration::from_secs(2);

/// What a running relay's tasks have in common.
pub(crate) struct Shared {
    pub(crate) settings: Relay,
    pub(crate) rooms: OpenRooms,
    pub(crate) directory: Directory,
    /// With a store.
    pub(crate) fleet: Option<Fleet>,
    /// Until when the directory is not read from the store again.
    directory_fresh_until: Mutex<Instant>,
    pub(crate) addresses: Addresses,
    pub(crate) metrics: Metrics,
    pub(crate) websockets: Arc<Semaphore>,
    pub(crate) stopping: watch::Sender<bool>,
    #[cfg(feature = "datagrams")]
    pub(crate) offers: Option<Arc<Offers>>,
}

impl Shared {
    pub(crate) async fn new(mut settings: Relay, listening: SocketAddr) -> Arc<Self> {
        let mut metrics = Metrics::new();
        let fleet = match settings.store.take() {
            Some(store) => Some(Fleet::join(store, listening, metrics.add_store()).await),
            None => None,
        };
        settings.max_connections = settings.max_connections.min(MAX_SOCKETS);
        Arc::new(Self {
            #[cfg(feature = "datagrams")]
            offers: settings.datagrams.take().and_then(|socket| {
                if socket.is_host_left_to_room() && fleet.as_ref().is_some_and(|fleet| !fleet.is_embedded()) {
                    tracing::warn!(
                        "peers will send their datagrams to the load balancer; advertise this relay's own host"
                    );
                }
                let offers = Offers::new(std::time::SystemTime::now(), socket);
                offers.inspect_err(|error| tracing::error!(%error, "cannot serve datagrams")).ok()
            }),
            websockets: Arc::new(Semaphore::new(settings.max_connections)),
            addresses: Addresses::new(&settings.address_limits, &settings.proxies),
            directory: Directory::default(),
            settings,
            rooms: OpenRooms::default(),
            fleet,
            directory_fresh_until: Mutex::new(Instant::now()),
            metrics,
            stopping: watch::Sender::new(false),
        })
    }

    /// The relay that has `room`, unless that is this one or none.
    pub(crate) async fn owner_of(&self, room: &str) -> Result<Option<Sibling>, Reason> {
        let is_here = self.rooms.lock().contains_key(room);
        let Some(fleet) = self.fleet.as_ref().filter(|_| !is_here) else { return Ok(None) };
        fleet.owner_of(room).await
    }

    /// The relay that answers quick matches, unless that is this one.
    pub(crate) async fn matchmaker(&self) -> Result<Option<Sibling>, Reason> {
        let Some(fleet) = &self.fleet else { return Ok(None) };
        fleet.matchmaker().await
    }

    /// The directory, with the rooms of the whole fleet. The longer they take to read, the less often they are.
    pub(crate) async fn current_directory(&self) -> Result<&Directory, Reason> {
        let Some(fleet) = &self.fleet else { return Ok(&self.directory) };
        let mut fresh_until = self.directory_fresh_until.lock().await;
        let started = Instant::now();
        if started >= *fresh_until {
            let summaries = fleet.summaries().await?.into_iter().filter_map(|(name, bytes)| {
                let summary = RoomSummary::from_bytes(&bytes, self.settings.room_settings(&name))?;
                Some((name, summary))
            });
            self.directory.replace_reports(summaries.collect());
            *fresh_until = started + (10 * started.elapsed()).clamp(REPORT_INTERVAL, MAX_DIRECTORY_AGE);
        }
        Ok(&self.directory)
    }

    /// Whether a load balancer should send it peers.
    pub(crate) fn readiness(&self) -> Result<(), Reason> {
        if *self.stopping.borrow() {
            return Err(Reason::Shutdown);
        }
        self.fleet.as_ref().is_none_or(Fleet::is_ready).then_some(()).ok_or(Reason::StoreUnavailable)
    }

    pub(crate) async fn stopped(&self) {
        let _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }

    pub(crate) fn open_websockets(&self) -> usize {
        self.settings.max_connections - self.websockets.available_permits()
    }
}

pub(crate) fn entropy() -> Result<[u8; 32], Reason> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Reason::Denied(format!("the relay has no entropy: {error}")))?;
    Ok(bytes)
}
