use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{Extension, Path, State};
use axum::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use lockstep_net::ConnectionId;
use tokio::sync::OwnedSemaphorePermit;
use tracing::Instrument;

use crate::admission::UpgradeRequest;
use crate::shared::Shared;
use crate::{connection, files};

/// tungstenite's default of 128 KiB for each buffer would be most of the relay's memory.
const BUFFER_BYTES: usize = 4 << 10;

/// The TCP connection that a request came on.
#[derive(Clone)]
pub(crate) struct ConnectionInfo {
    pub(crate) id: ConnectionId,
    pub(crate) address: SocketAddr,
    pub(crate) socket_permit: Arc<OwnedSemaphorePermit>,
}

pub(crate) fn router(shared: &Arc<Shared>) -> Router {
    let router = Router::new()
        .route("/rooms/{name}", get(room))
        .route("/rooms/{name}/", get(room))
        .route("/health", get(health))
        .route("/metrics", get(metrics))
        .with_state(Arc::clone(shared));
    match &shared.settings.static_files {
        Some(folder) => router.fallback_service(files::router(folder)),
        None => router.fallback((StatusCode::NOT_FOUND, "This is a Lockstep relay. Its rooms are at /rooms/NAME.\n")),
    }
}

async fn room(
    State(shared): State<Arc<Shared>>,
    Path(room): Path<String>,
    Extension(info): Extension<ConnectionInfo>,
    uri: Uri,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    let ConnectionInfo { id, address, socket_permit } = info;
    let Ok(permit) = Arc::clone(&shared.websockets).try_acquire_owned() else {
        shared.metrics.count_closed("relay_full");
        return (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], "This relay is full.\n").into_response();
    };
    let span = tracing::info_span!("peer", room = ?format!("{room:.64}"), id = id.0, %address);
    let message_bytes = shared.settings.limits.message_bytes;
    let upgrade = upgrade.read_buffer_size(BUFFER_BYTES).write_buffer_size(BUFFER_BYTES);
    upgrade.max_message_size(message_bytes).max_frame_size(message_bytes).on_upgrade(async move |socket| {
        let _held = (permit, socket_permit);
        connection::serve(&shared, id, UpgradeRequest { room, address, uri, headers }, socket).instrument(span).await;
    })
}

/// A page polls this during an outage. It may be of another origin, and must tell this answer from a proxy's error.
async fn health() -> impl IntoResponse {
    ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], "ok\n")
}

async fn metrics(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    shared.metrics.connections.set(shared.open_websockets() as i64);
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], shared.metrics.encode())
}
