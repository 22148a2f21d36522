//! Datagrams over WebTransport, beside the WebSockets.

mod certificate;
pub(crate) mod listener;
pub(crate) mod offers;
pub(crate) mod paths;
pub(crate) mod socket;
