//! The routes by which a backend kicks and locks, with an admin's ticket and no game of its own.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use lockstep_net::{Member, TicketFault, TicketRole};
use serde::Deserialize;
use tokio::sync::oneshot;

use crate::inbox::{Order, RoomEvent};
use crate::shared::Shared;
use crate::tickets;

pub(crate) const MAX_BODY_BYTES: usize = 4 << 10;

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Kicked {
    Subject { sub: String },
    Member(Member),
}

pub(crate) async fn kick(shared: State<Arc<Shared>>, room: Path<String>, headers: HeaderMap, body: Bytes) -> Response {
    let order = match serde_json::from_slice(&body) {
        Ok(Kicked::Subject { sub }) => Order::KickSubject(sub),
        Ok(Kicked::Member(member)) => Order::Kick(member),
        Err(_) => {
            let advice = "Say whom to kick, in JSON: {\"sub\": \"ann\"}, {\"player\": 3} or {\"spectator\": 7}.\n";
            return (StatusCode::BAD_REQUEST, advice).into_response();
        }
    };
    give(&shared, &room, &headers, order).await
}

pub(crate) async fn lock(shared: State<Arc<Shared>>, room: Path<String>, headers: HeaderMap) -> Response {
    give(&shared, &room, &headers, Order::Lock(true)).await
}

pub(crate) async fn unlock(shared: State<Arc<Shared>>, room: Path<String>, headers: HeaderMap) -> Response {
    give(&shared, &room, &headers, Order::Lock(false)).await
}

async fn give(shared: &Shared, room: &str, headers: &HeaderMap, order: Order) -> Response {
    if shared.settings.ticket_keys.is_empty() {
        return (StatusCode::FORBIDDEN, "This relay checks no tickets, so it has no admins.\n").into_response();
    }
    let admin = match require_admin(shared, room, headers) {
        Ok(admin) => admin,
        Err(fault @ (TicketFault::Role | TicketFault::OtherRoom)) => {
            return (StatusCode::FORBIDDEN, format!("{fault}\n")).into_response();
        }
        Err(fault) => {
            return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], format!("{fault}\n")).into_response();
        }
    };
    tracing::info!(room = ?format!("{room:.64}"), ?admin, ?order, "an admin's order");
    let (done, is_done) = oneshot::channel();
    let inbox = shared.rooms.lock().get(room).cloned();
    let is_sent = inbox.is_some_and(|inbox| inbox.send(RoomEvent::Order(order, done)).is_ok());
    if is_sent && is_done.await.is_ok() {
        StatusCode::NO_CONTENT.into_response()
    } else {
        (StatusCode::NOT_FOUND, "No room of this name is open.\n").into_response()
    }
}

/// Gives the admin's subject.
fn require_admin(shared: &Shared, room: &str, headers: &HeaderMap) -> Result<String, TicketFault> {
    let credentials = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (_, jwt) =
        credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or(TicketFault::Missing)?;
    let ticket = tickets::verify(&shared.settings.ticket_keys, jwt)?;
    ticket.require_current()?;
    ticket.require_room(room)?;
    (ticket.role() == TicketRole::Admin).then(|| ticket.subject().to_owned()).ok_or(TicketFault::Role)
}
