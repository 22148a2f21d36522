//! Decides where a connection goes, from its request and its first message.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::Query;
use lockstep_net::{Applicant, Caller, Reason, TicketRole};
use serde::Deserialize;
use tokio::time::timeout;

use crate::admission::{Admission, UpgradeRequest};
use crate::directory::{REPORT_INTERVAL, Search};
use crate::inbox::Entrant;
use crate::settings::{MAX_ROOM_NAME_BYTES, Relay};
use crate::shared::{Shared, entropy};
use crate::tickets::{self, Ticket};

/// How long an authority's quick match waits for a room. It then dials again, so that no proxy finds it idle.
const AUTHORITY_WAIT: Duration = Duration::from_secs(25);
/// What quick match adds to a prefix to name a room.
const RANDOM_DIGITS: usize = 12;

/// A peer that has passed the relay's checks.
pub(crate) struct Cleared {
    pub(crate) entrant: Entrant,
    pub(crate) is_authority: bool,
    pub(crate) goal: Goal,
}

pub(crate) enum Goal {
    Room(String),
    QuickMatch { prefix: String, seats: Option<u32> },
}

#[derive(Deserialize)]
struct MatchQuery {
    seats: Option<std::num::NonZeroU32>,
}

/// What can be judged before the first message. It is refused over the WebSocket, as a page cannot read
/// why an HTTP request failed.
pub(crate) fn screen(request: &UpgradeRequest, settings: &Relay) -> Result<(), Reason> {
    if let Some(origin) = request.headers.get("origin").filter(|origin| !settings.allows_origin(origin)) {
        return Err(Reason::Denied(format!("this relay does not allow pages from {:.100}", format!("{origin:?}"))));
    }
    require_name(&request.room)
}

pub(crate) fn require_name(room: &str) -> Result<(), Reason> {
    if room.len() > MAX_ROOM_NAME_BYTES || room.contains(char::is_control) {
        let rule = format!("a room's name has at most {MAX_ROOM_NAME_BYTES} bytes, and no control characters");
        return Err(Reason::Denied(rule));
    }
    Ok(())
}

/// Checks the ticket, and asks the admission hook.
pub(crate) async fn clear(mut request: UpgradeRequest, hello: Bytes, shared: &Shared) -> Result<Cleared, Reason> {
    let (applicant, keys) = (Applicant::read(&hello)?, &shared.settings.ticket_keys);
    let ticket = (!keys.is_empty()).then(|| tickets::verify(keys, applicant.password())).transpose()?;
    let is_authority = ticket.as_ref().is_some_and(|ticket| ticket.role() == TicketRole::Authority);
    let goal = goal_of(&request, ticket.as_ref())?;
    if let Goal::QuickMatch { prefix, .. } = &goal {
        request.room.clone_from(prefix);
    }

    let limit_key = shared.addresses.key_of(request.client).filter(|_| !is_authority);
    let caller = ticket.as_ref().map_or_else(Caller::anonymous, Ticket::to_caller);
    let caller = limit_key.into_iter().fold(caller, Caller::address);
    if let Some(hook) = shared.settings.admission.as_ref().filter(|_| !request.is_forwarded) {
        hook(Admission { request, applicant: applicant.clone(), ticket }).await.map_err(Reason::Denied)?;
    }
    Ok(Cleared { entrant: Entrant { hello, applicant, caller, limit_key }, is_authority, goal })
}

fn goal_of(request: &UpgradeRequest, ticket: Option<&Ticket>) -> Result<Goal, Reason> {
    if !request.is_quick_match {
        if let Some(ticket) = ticket {
            ticket.require_room(&request.room)?;
            // Whether a player has a seat to come back to is for the room to say.
            if !matches!(ticket.role(), TicketRole::Player | TicketRole::Admin) {
                ticket.require_current()?;
            }
        }
        return Ok(Goal::Room(request.room.clone()));
    }
    let prefix = match ticket {
        Some(ticket) => ticket.require_current().and_then(|()| ticket.narrow(&request.room))?,
        None => &request.room,
    };
    let query = Query::<MatchQuery>::try_from_uri(&request.uri);
    let query = query.map_err(|_| Reason::Denied("a quick match's `seats` must be a whole number from 1".into()))?;
    Ok(Goal::QuickMatch { prefix: prefix.to_owned(), seats: query.seats.map(u32::from) })
}

/// The name of the room for a player or a spectator.
pub(crate) async fn quick_match(
    prefix: &str,
    seats: Option<u32>,
    entrant: &Entrant,
    shared: &Shared,
) -> Result<String, Reason> {
    let Entrant { applicant, caller, limit_key, .. } = entrant;
    shared.addresses.matches.spend(*limit_key)?;
    let random = blake3::Hash::from_bytes(entropy()?).to_hex();
    let new_room = format!("{prefix}{}", &random[..RANDOM_DIGITS]);
    require_name(&new_room)?;
    let settings = shared.settings.room_settings(&new_room);
    let search = Search { prefix, seats, applicant, caller };
    let directory = shared.current_directory().await?;
    let room = directory.quick_match(&search, (new_room, settings), shared.settings.max_rooms)?;
    if let Some((fleet, listing)) = shared.fleet.as_ref().zip(directory.promised_listing(&room)) {
        fleet.promise(&room, &listing).await?;
    }
    Ok(room)
}

/// The name of a room for an authority, once there is one.
pub(crate) async fn match_authority(prefix: &str, entrant: &Entrant, shared: &Shared) -> Result<String, Reason> {
    let room = async {
        loop {
            let reported = shared.directory.lack_of_authority();
            if let Some(room) = shared.current_directory().await?.assign_authority(prefix, &entrant.applicant) {
                return Ok(room);
            }
            // Another relay's rooms are heard of only when the directory is read again.
            let _ = timeout(REPORT_INTERVAL, reported).await;
        }
    };
    timeout(AUTHORITY_WAIT, room).await.unwrap_or(Err(Reason::HandshakeTimeout))
}
