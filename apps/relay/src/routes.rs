use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::ws::WebSocketUpgrade;
use axum::extract::{DefaultBodyLimit, Extension, Path, Query, Request, State};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE, ORIGIN, RETRY_AFTER, UPGRADE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{AppendHeaders, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use lockstep_net::{ConnectionId, Reason};
use serde::Deserialize;
use tokio::sync::OwnedSemaphorePermit;
use tracing::Instrument;
use tracing::field::display;

use crate::admission::UpgradeRequest;
use crate::forward::{Sender, sender_of};
use crate::moderation::unavailable;
use crate::reader::BUFFER_BYTES;
use crate::shared::Shared;
use crate::{connection, files, moderation};

/// The TCP connection that a request came on.
#[derive(Clone)]
pub(crate) struct ConnectionInfo {
    pub(crate) id: ConnectionId,
    pub(crate) address: SocketAddr,
    pub(crate) socket_permit: Arc<OwnedSemaphorePermit>,
}

#[derive(Deserialize)]
struct ListQuery {
    game: Option<String>,
    #[serde(default)]
    prefix: String,
}

pub(crate) fn router(shared: &Arc<Shared>) -> Router {
    let others = match &shared.settings.static_files {
        Some(folder) => files::router(folder),
        None => {
            Router::new().fallback((StatusCode::NOT_FOUND, "This is a Lockstep relay. Its rooms are at /rooms/NAME.\n"))
        }
    };
    let quick_match = get(quick_match).layer(from_fn_with_state(others.clone(), unless_plain_request));
    Router::new()
        .route("/rooms", get(list))
        .route("/rooms/{name}", get(room))
        .route("/rooms/{name}/", get(room))
        .route("/rooms/{name}/kick", post(moderation::kick).layer(DefaultBodyLimit::max(moderation::MAX_BODY_BYTES)))
        .route("/rooms/{name}/lock", post(moderation::lock))
        .route("/rooms/{name}/unlock", post(moderation::unlock))
        .route("/match", quick_match.clone())
        .route("/match/", quick_match.clone())
        .route("/match/{prefix}", quick_match.clone())
        .route("/match/{prefix}/", quick_match)
        .route("/health", get(health))
        .route("/ready", get(ready))
        .route("/metrics", get(metrics))
        .with_state(Arc::clone(shared))
        .fallback_service(others)
}

/// A site may have files of its own under `/match`.
async fn unless_plain_request(State(others): State<Router>, request: Request, next: Next) -> Response {
    if request.headers().contains_key(UPGRADE) {
        return next.run(request).await;
    }
    TowerToHyperService::new(others).call(request).await.into_response()
}

async fn room(
    State(shared): State<Arc<Shared>>,
    Path(room): Path<String>,
    Extension(info): Extension<ConnectionInfo>,
    uri: Uri,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Result<Response, StatusCode> {
    let request = upgrade_request(&shared, &info, room, uri, headers)?;
    Ok(accept(shared, info, request, upgrade))
}

async fn quick_match(
    State(shared): State<Arc<Shared>>,
    prefix: Option<Path<String>>,
    Extension(info): Extension<ConnectionInfo>,
    uri: Uri,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Result<Response, StatusCode> {
    let prefix = prefix.map(|Path(prefix)| prefix).unwrap_or_default();
    let request = upgrade_request(&shared, &info, prefix, uri, headers)?;
    Ok(accept(shared, info, UpgradeRequest { is_quick_match: true, ..request }, upgrade))
}

fn upgrade_request(
    shared: &Shared,
    &ConnectionInfo { address, .. }: &ConnectionInfo,
    room: String,
    uri: Uri,
    headers: HeaderMap,
) -> Result<UpgradeRequest, StatusCode> {
    let (is_forwarded, client) = match sender_of(&headers, shared) {
        Sender::Client => (false, shared.addresses.client_of(address.ip(), &headers)),
        Sender::Sibling(client) => (true, client.ok_or(StatusCode::BAD_REQUEST)?),
        Sender::Stranger => return Err(StatusCode::MISDIRECTED_REQUEST),
    };
    Ok(UpgradeRequest { room, is_quick_match: false, is_forwarded, address, client, uri, headers })
}

fn accept(shared: Arc<Shared>, info: ConnectionInfo, request: UpgradeRequest, upgrade: WebSocketUpgrade) -> Response {
    let ConnectionInfo { id, address, socket_permit } = info;
    let Some(counted) = shared.addresses.websockets.try_add(shared.addresses.key_of(request.client)) else {
        shared.metrics.count_end(Some(&Reason::AddressLimit));
        let cause = "This address has too many connections.\n";
        return (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")], cause).into_response();
    };
    let Ok(permit) = Arc::clone(&shared.websockets).try_acquire_owned() else {
        shared.metrics.count_closed("relay_full");
        return (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], "This relay is full.\n").into_response();
    };
    let forwarded = Some(request.client).filter(|client| *client != address.ip().to_canonical()).map(display);
    let span = tracing::info_span!("peer", room = ?format!("{:.64}", request.room), id = id.0, %address, forwarded);
    let message_bytes = shared.settings.limits.message_bytes;
    let upgrade = upgrade.read_buffer_size(BUFFER_BYTES).write_buffer_size(BUFFER_BYTES);
    upgrade.max_message_size(message_bytes).max_frame_size(message_bytes).on_upgrade(async move |socket| {
        let _held = (permit, socket_permit);
        connection::serve(&shared, id, request, socket, counted).instrument(span).await;
    })
}

/// Any page that may connect may read it.
async fn list(State(shared): State<Arc<Shared>>, Query(query): Query<ListQuery>, headers: HeaderMap) -> Response {
    let origin = headers.get(ORIGIN).filter(|origin| shared.settings.allows_origin(origin));
    let cors = AppendHeaders(origin.map(|origin| (ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone())));
    let rooms =
        shared.current_directory().await.map(|directory| Json(directory.list(query.game.as_deref(), &query.prefix)));
    (cors, [(CACHE_CONTROL, "no-store"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], rooms.map_err(unavailable))
        .into_response()
}

/// A page polls this during an outage. It may be of another origin, and must tell this answer from a proxy's error.
async fn health() -> impl IntoResponse {
    ([(ACCESS_CONTROL_ALLOW_ORIGIN, "*")], "ok\n")
}

async fn ready(State(shared): State<Arc<Shared>>) -> Response {
    shared.readiness().map(|()| "ok\n").map_err(unavailable).into_response()
}

async fn metrics(State(shared): State<Arc<Shared>>) -> impl IntoResponse {
    shared.metrics.ready.set(shared.readiness().is_ok().into());
    shared.metrics.connections.set(shared.open_websockets() as i64);
    ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], shared.metrics.encode())
}
