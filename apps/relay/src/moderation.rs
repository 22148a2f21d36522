//! The routes by which a backend kicks and locks, with an admin's ticket and no game of its own.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::header::{AUTHORIZATION, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use lockstep_net::{Member, Reason, TicketFault, TicketRole};
use serde::Deserialize;

use crate::entrance::require_name;
use crate::forward::{self, Sender, sender_of};
use crate::inbox::Order;
use crate::shared::Shared;
use crate::{room, tickets};

pub(crate) const MAX_BODY_BYTES: usize = 4 << 10;

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Kicked {
    Subject { sub: String },
    Member(Member),
}

pub(crate) async fn kick(shared: State<Arc<Shared>>, room: Path<String>, head: Parts, body: Bytes) -> Response {
    let order = match serde_json::from_slice(&body) {
        Ok(Kicked::Subject { sub }) => Order::KickSubject(sub),
        Ok(Kicked::Member(member)) => Order::Kick(member),
        Err(_) => {
            let advice = "Say whom to kick, in JSON: {\"sub\": \"ann\"}, {\"player\": 3} or {\"spectator\": 7}.\n";
            return (StatusCode::BAD_REQUEST, advice).into_response();
        }
    };
    give(&shared, &room, &head, body, order).await
}

pub(crate) async fn lock(shared: State<Arc<Shared>>, room: Path<String>, head: Parts) -> Response {
    give(&shared, &room, &head, Bytes::new(), Order::Lock(true)).await
}

pub(crate) async fn unlock(shared: State<Arc<Shared>>, room: Path<String>, head: Parts) -> Response {
    give(&shared, &room, &head, Bytes::new(), Order::Lock(false)).await
}

async fn give(shared: &Arc<Shared>, room: &str, head: &Parts, body: Bytes, order: Order) -> Response {
    if shared.settings.ticket_keys.is_empty() {
        return (StatusCode::FORBIDDEN, "This relay checks no tickets, so it has no admins.\n").into_response();
    }
    let admin = match require_admin(shared, room, &head.headers) {
        Ok(admin) => admin,
        Err(fault @ (TicketFault::Role | TicketFault::OtherRoom)) => {
            return (StatusCode::FORBIDDEN, format!("{fault}\n")).into_response();
        }
        Err(fault) => {
            return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], format!("{fault}\n")).into_response();
        }
    };
    tracing::info!(room = ?format!("{room:.64}"), ?admin, ?order, "an admin's order");
    let answer = match (sender_of(&head.headers, shared), require_name(room)) {
        (_, Err(_)) => Ok(status_of(false)),
        (Sender::Stranger, _) => Err(Reason::RoomMoving),
        (Sender::Sibling(_), _) => room::order(shared, room, order).await.map(status_of),
        (Sender::Client, _) => match shared.owner_of(room).await {
            Ok(Some(owner)) => forward::order(&owner, &head.uri, &head.headers, body).await,
            Ok(None) => room::order(shared, room, order).await.map(status_of),
            Err(reason) => Err(reason),
        },
    };
    answer.unwrap_or_else(unavailable)
}

fn status_of(has_game: bool) -> Response {
    if has_game {
        StatusCode::NO_CONTENT.into_response()
    } else {
        (StatusCode::NOT_FOUND, "No room of this name is open.\n").into_response()
    }
}

/// The answer to a request that should be made again.
pub(crate) fn unavailable(reason: Reason) -> Response {
    (StatusCode::SERVICE_UNAVAILABLE, [(RETRY_AFTER, "1")], format!("{reason}\n")).into_response()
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
