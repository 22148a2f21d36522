use std::net::{IpAddr, SocketAddr};

use axum::http::{HeaderMap, Uri};
use lockstep_net::Applicant;

use crate::tickets::Ticket;

/// The HTTP request that asked for a WebSocket.
pub(crate) struct UpgradeRequest {
    /// For a quick match, the prefix.
    pub(crate) room: String,
    pub(crate) is_quick_match: bool,
    /// Whether another relay has let it in, and passed it on.
    pub(crate) is_forwarded: bool,
    pub(crate) address: SocketAddr,
    pub(crate) client: IpAddr,
    pub(crate) uri: Uri,
    pub(crate) headers: HeaderMap,
}

/// A peer that asks to connect, as an [admission hook](crate::Relay::admission) sees it.
pub struct Admission {
    pub(crate) request: UpgradeRequest,
    pub(crate) applicant: Applicant,
    pub(crate) ticket: Option<Ticket>,
}

impl Admission {
    /// The name of the room that it asks for.
    pub fn room(&self) -> &str {
        &self.request.room
    }

    /// Whether it asks for a quick match, with [`room`](Self::room) as the prefix. The hook is asked again
    /// when it goes on to its room.
    pub fn is_quick_match(&self) -> bool {
        self.request.is_quick_match
    }

    /// Its ticket, if the relay checks them. It may have expired, as a seated player's may.
    pub fn ticket(&self) -> Option<&Ticket> {
        self.ticket.as_ref()
    }

    /// What it says of itself: its game, role, payload and password.
    pub fn applicant(&self) -> &Applicant {
        &self.applicant
    }

    /// Where the connection comes from. Behind a proxy, this is the proxy.
    pub fn address(&self) -> SocketAddr {
        self.request.address
    }

    /// The same, or behind a [trusted proxy](crate::Relay::trust_proxy) the address that it forwards.
    pub fn client_address(&self) -> IpAddr {
        self.request.client
    }

    /// The first header of this name, such as `cookie` or `x-forwarded-for`, if it is ASCII.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.request.headers.get(name)?.to_str().ok()
    }

    /// What follows the `?` in the room's address, not decoded.
    pub fn query(&self) -> Option<&str> {
        self.request.uri.query()
    }
}
