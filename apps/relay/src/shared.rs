use std::sync::Arc;

use lockstep_net::Reason;
use tokio::sync::{Semaphore, watch};

use crate::addresses::Addresses;
#[cfg(feature = "datagrams")]
use crate::datagrams::offers::Offers;
use crate::directory::Directory;
use crate::inbox::OpenRooms;
use crate::metrics::Metrics;
use crate::settings::Relay;

/// Past any system's count of open files. It keeps "no limit" within what a semaphore can count.
const MAX_SOCKETS: usize = 1 << 24;

/// What a running relay's tasks have in common.
pub(crate) struct Shared {
    pub(crate) settings: Relay,
    pub(crate) rooms: OpenRooms,
    pub(crate) directory: Directory,
    pub(crate) addresses: Addresses,
    pub(crate) metrics: Metrics,
    pub(crate) websockets: Arc<Semaphore>,
    pub(crate) stopping: watch::Sender<bool>,
    #[cfg(feature = "datagrams")]
    pub(crate) offers: Option<Arc<Offers>>,
}

impl Shared {
    /// Call it inside a Tokio runtime.
    pub(crate) fn new(mut settings: Relay) -> Arc<Self> {
        settings.max_connections = settings.max_connections.min(MAX_SOCKETS);
        Arc::new(Self {
            #[cfg(feature = "datagrams")]
            offers: settings.datagrams.take().and_then(|socket| {
                let offers = Offers::new(std::time::SystemTime::now(), socket);
                offers.inspect_err(|error| tracing::error!(%error, "cannot serve datagrams")).ok()
            }),
            websockets: Arc::new(Semaphore::new(settings.max_connections)),
            addresses: Addresses::new(&settings.address_limits, &settings.proxies),
            directory: Directory::default(),
            settings,
            rooms: OpenRooms::default(),
            metrics: Metrics::new(),
            stopping: watch::Sender::new(false),
        })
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
