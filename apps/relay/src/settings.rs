use std::path::PathBuf;

use axum::http::HeaderValue;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use lockstep_net::{Limits, RoomSettings};

use crate::addresses::{AddressBlock, AddressLimits};
use crate::admission::Admission;
#[cfg(feature = "datagrams")]
use crate::datagrams::socket::DatagramSocket;
use crate::origin::Origin;
use crate::store::Store;
use crate::tickets::TicketKey;

/// Rooms at one time, unless [`Relay::max_rooms`] says otherwise.
pub const DEFAULT_MAX_ROOMS: usize = 1_000;
/// WebSockets at one time, unless [`Relay::max_connections`] says otherwise.
pub const DEFAULT_MAX_CONNECTIONS: usize = 10_000;
/// Bytes in a room's name, once its percent-escapes are decoded.
pub const MAX_ROOM_NAME_BYTES: usize = 128;

type AdmissionHook = dyn Fn(Admission) -> BoxFuture<'static, Result<(), String>> + Send + Sync;

/// A relay's settings. [`serve`](Self::serve) or [`spawn`](Self::spawn) starts it.
#[must_use]
pub struct Relay {
    pub(crate) limits: Limits,
    pub(crate) max_rooms: usize,
    pub(crate) max_connections: usize,
    pub(crate) address_limits: AddressLimits,
    pub(crate) proxies: Vec<AddressBlock>,
    pub(crate) ticket_keys: Vec<TicketKey>,
    pub(crate) origins: Vec<Origin>,
    pub(crate) static_files: Option<PathBuf>,
    pub(crate) store: Option<Store>,
    rooms: Box<dyn Fn(&str) -> RoomSettings + Send + Sync>,
    pub(crate) admission: Option<Box<AdmissionHook>>,
    #[cfg(feature = "datagrams")]
    pub(crate) datagrams: Option<DatagramSocket>,
}

impl Default for Relay {
    fn default() -> Self {
        Self::new()
    }
}

impl Relay {
    /// A relay that is open to all, with the default limits.
    pub fn new() -> Self {
        Self {
            limits: Limits::default(),
            max_rooms: DEFAULT_MAX_ROOMS,
            max_connections: DEFAULT_MAX_CONNECTIONS,
            address_limits: AddressLimits::default(),
            proxies: Vec::new(),
            ticket_keys: Vec::new(),
            origins: Vec::new(),
            static_files: None,
            store: None,
            rooms: Box::new(|_| RoomSettings::new()),
            admission: None,
            #[cfg(feature = "datagrams")]
            datagrams: None,
        }
    }

    /// Sets the limits of every room and connection, in place of any in [`rooms`](Self::rooms).
    /// A message is kept to 1 MiB at most, which is what the native client accepts.
    pub fn limits(self, mut limits: Limits) -> Self {
        limits.message_bytes = limits.message_bytes.min(1 << 20);
        Self { limits: limits.workable(), ..self }
    }

    /// Sets the most rooms at one time. A room lasts until its last held seat is given up.
    pub fn max_rooms(self, max_rooms: usize) -> Self {
        Self { max_rooms, ..self }
    }

    /// Sets the most WebSockets at one time. One more gets HTTP status 503, and tries again.
    pub fn max_connections(self, max_connections: usize) -> Self {
        Self { max_connections, ..self }
    }

    /// Sets what one address may do.
    #[doc(alias = "rate_limit")]
    pub fn address_limits(self, address_limits: AddressLimits) -> Self {
        Self { address_limits, ..self }
    }

    /// Adds to the proxies whose `X-Forwarded-For` is believed. Each must set that header, or append to it.
    pub fn trust_proxy(mut self, proxy: AddressBlock) -> Self {
        self.proxies.push(proxy);
        self
    }

    /// Lets in only peers that have a ticket for their room. With several keys, any may have signed it, so that
    /// a key can be replaced while its tickets are still out.
    #[doc(alias = "jwt")]
    pub fn ticket_key(mut self, key: TicketKey) -> Self {
        self.ticket_keys.push(key);
        self
    }

    /// Adds to the sites whose pages may connect. With none, any page may. Programs other than
    /// browsers name no origin, and this list never stops them.
    #[doc(alias = "cors")]
    pub fn allow_origin(mut self, origin: Origin) -> Self {
        self.origins.push(origin);
        self
    }

    /// Serves a folder's files at every path that is not the relay's own, but for hidden files.
    /// They are compressed, and a browser's copy is never stale.
    pub fn static_files(self, folder: impl Into<PathBuf>) -> Self {
        Self { static_files: Some(folder.into()), ..self }
    }

    /// Offers every peer datagrams on this socket, over WebTransport, so that a lost packet does not hold
    /// up the next. The relay makes and renews the certificate itself. It needs the feature `datagrams`.
    #[cfg(feature = "datagrams")]
    pub fn datagrams(self, socket: DatagramSocket) -> Self {
        Self { datagrams: Some(socket), ..self }
    }

    /// Keeps rooms in `store`, and shares them with every other relay that has it. Give all of those the same settings.
    pub fn store(self, store: Store) -> Self {
        Self { store: Some(store), ..self }
    }

    /// Gives each new room its password, seats and listing, by its name. It must not block.
    pub fn rooms(self, settings: impl Fn(&str) -> RoomSettings + Send + Sync + 'static) -> Self {
        Self { rooms: Box::new(settings), ..self }
    }

    /// Asks `hook` about every peer, a returning one too, before it reaches a room or creates one.
    /// The text of an error is shown to the peer, which does not try again. A hook that outlasts
    /// [`Limits::handshake`] is cancelled, and the peer does try again. In a fleet, only the relay that the peer dialled asks.
    #[doc(alias = "auth", alias = "authorize")]
    pub fn admission<F>(self, hook: impl Fn(Admission) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), String>> + Send + 'static,
    {
        Self { admission: Some(Box::new(move |request| hook(request).boxed())), ..self }
    }

    pub(crate) fn room_settings(&self, name: &str) -> RoomSettings {
        (self.rooms)(name).limits(self.limits.clone())
    }

    pub(crate) fn allows_origin(&self, origin: &HeaderValue) -> bool {
        let site = origin.to_str().ok().and_then(|origin| origin.parse().ok());
        self.origins.is_empty() || site.is_some_and(|site| self.origins.contains(&site))
    }
}
