use std::net::SocketAddr;

use axum::http::{HeaderMap, Uri};
use lockstep_net::Applicant;

/// The HTTP request that asked for a WebSocket.
pub(crate) struct UpgradeRequest {
    pub(crate) room: String,
    pub(crate) address: SocketAddr,
    pub(crate) uri: Uri,
    pub(crate) headers: HeaderMap,
}

/// A peer that asks to connect, as an [admission hook](crate::Relay::admission) sees it.
pub struct Admission {
    pub(crate) request: UpgradeRequest,
    pub(crate) applicant: Applicant,
}

impl Admission {
    /// The name of the room that it asks for.
    pub fn room(&self) -> &str {
        &self.request.room
    }

    /// What it says of itself: its game, role, payload and password.
    pub fn applicant(&self) -> &Applicant {
        &self.applicant
    }

    /// Where the connection comes from. Behind a proxy, this is the proxy.
    pub fn address(&self) -> SocketAddr {
        self.request.address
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
