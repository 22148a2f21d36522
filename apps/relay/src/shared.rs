use std::sync::Arc;

use tokio::sync::{Semaphore, watch};

use crate::inbox::OpenRooms;
use crate::metrics::Metrics;
use crate::settings::Relay;

/// What a running relay's tasks have in common.
pub(crate) struct Shared {
    pub(crate) settings: Relay,
    pub(crate) rooms: OpenRooms,
    pub(crate) metrics: Metrics,
    pub(crate) websockets: Arc<Semaphore>,
    pub(crate) stopping: watch::Sender<bool>,
}

impl Shared {
    pub(crate) fn new(settings: Relay) -> Arc<Self> {
        Arc::new(Self {
            websockets: Arc::new(Semaphore::new(settings.max_connections)),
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
