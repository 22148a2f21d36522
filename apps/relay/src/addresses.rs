//! Limits for each address, and which address a request answers for.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::num::NonZeroU32;
use std::str::FromStr;
use std::sync::{Arc, Mutex, Once, PoisonError};

use axum::http::HeaderMap;
use governor::{DefaultKeyedRateLimiter, Quota};
use ipnet::IpNet;
use lockstep_net::Reason;

/// Plain HTTP connections for each WebSocket that an address may have. A browser opens several to load a page.
const REQUESTS_PER_CONNECTION: u32 = 4;

/// What one address may do. The defaults leave room for a classroom behind it. 0 lifts a limit.
///
/// An IPv6 address counts with the rest of its /64.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AddressLimits {
    /// WebSockets at one time: 128. As many rooms that it created may be open, and in one room it may have half
    /// as many places, held seats included.
    pub connections: u32,
    /// Rooms created in a minute, and at once: 60.
    pub rooms_per_minute: u32,
    /// Seats taken in a minute, and at once: 60. It may ask for as many quick matches.
    pub seats_per_minute: u32,
    /// Whether private and loopback addresses are limited too. They are not by default, as one may be a proxy's.
    pub includes_private: bool,
}

impl Default for AddressLimits {
    fn default() -> Self {
        Self { connections: 128, rooms_per_minute: 60, seats_per_minute: 60, includes_private: false }
    }
}

/// An address, or a block of them, as in `10.0.0.5` or `10.0.0.0/8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressBlock(IpNet);

/// Text that is not a [`AddressBlock`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not an IP address or a block of them, such as 10.0.0.5 or 10.0.0.0/8")]
pub struct AddressBlockError(String);

impl FromStr for AddressBlock {
    type Err = AddressBlockError;

    fn from_str(text: &str) -> Result<Self, AddressBlockError> {
        let network = text.trim().parse().or_else(|_| text.trim().parse::<IpAddr>().map(IpNet::from));
        network.map(Self).map_err(|_| AddressBlockError(text.to_owned()))
    }
}

pub(crate) struct Addresses {
    proxies: Vec<AddressBlock>,
    includes_private: bool,
    untrusted_proxy_warning: Once,
    pub(crate) requests: Count,
    pub(crate) websockets: Count,
    pub(crate) open_rooms: Count,
    pub(crate) rooms: Rate,
    pub(crate) seats: Rate,
    pub(crate) matches: Rate,
}

impl Addresses {
    pub(crate) fn new(limits: &AddressLimits, proxies: &[AddressBlock]) -> Self {
        Self {
            proxies: proxies.to_vec(),
            includes_private: limits.includes_private,
            untrusted_proxy_warning: Once::new(),
            requests: Count::new(limits.connections.saturating_mul(REQUESTS_PER_CONNECTION)),
            websockets: Count::new(limits.connections),
            open_rooms: Count::new(limits.connections),
            rooms: Rate::new(limits.rooms_per_minute),
            seats: Rate::new(limits.seats_per_minute),
            matches: Rate::new(limits.seats_per_minute),
        }
    }

    pub(crate) fn is_proxy(&self, address: IpAddr) -> bool {
        self.proxies.iter().any(|proxy| proxy.0.contains(&address.to_canonical()))
    }

    /// Each proxy appends whom it heard from, so the header is believed from its end for as long as that was a proxy.
    pub(crate) fn client_of(&self, peer: IpAddr, headers: &HeaderMap) -> IpAddr {
        let lines = headers.get_all("x-forwarded-for");
        if self.proxies.is_empty() && lines.iter().next().is_some() {
            self.untrusted_proxy_warning.call_once(|| {
                tracing::warn!(%peer, "ignoring X-Forwarded-For; limits for each address need the proxy to be trusted");
            });
        }
        let hops =
            lines.iter().rev().flat_map(|line| line.as_bytes().rsplit(|byte| *byte == b',')).map_while(parse_hop);
        let mut client = peer;
        for hop in hops {
            if !self.is_proxy(client) {
                break;
            }
            client = hop;
        }
        client.to_canonical()
    }

    /// What `address` is counted under, unless it is exempt.
    pub(crate) fn key_of(&self, address: IpAddr) -> Option<IpAddr> {
        let (key, is_private) = match address.to_canonical() {
            IpAddr::V4(v4) => (v4.into(), v4.is_loopback() || v4.is_private() || v4.is_link_local() || is_shared(v4)),
            IpAddr::V6(v6) => {
                let network = Ipv6Addr::from_bits(v6.to_bits() >> 64 << 64);
                (network.into(), v6.is_loopback() || v6.is_unique_local() || v6.is_unicast_link_local())
            }
        };
        (self.includes_private || !is_private).then_some(key)
    }

    /// Whether an address that has so many places in a room may have another.
    pub(crate) fn allow_place(&self, places: usize) -> Result<(), Reason> {
        let most = self.websockets.most.div_ceil(2) as usize;
        if most > 0 && places >= most { Err(Reason::AddressLimit) } else { Ok(()) }
    }

    /// Forgets the addresses that have their whole allowance again.
    pub(crate) fn sweep(&self) {
        for limiter in [&self.rooms, &self.seats, &self.matches].into_iter().flat_map(|rate| &rate.0) {
            limiter.retain_recent();
            limiter.shrink_to_fit();
        }
    }
}

/// Where this machine reaches a socket that is bound to `address`.
pub(crate) fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}

/// Some proxies give the port too.
fn parse_hop(bytes: &[u8]) -> Option<IpAddr> {
    let text = str::from_utf8(bytes).ok()?.trim();
    text.parse().ok().or_else(|| text.parse::<SocketAddr>().ok().map(|address| address.ip()))
}

/// 100.64.0.0/10, which clusters and private networks use, and the internet does not route.
fn is_shared(address: Ipv4Addr) -> bool {
    matches!(address.octets(), [100, 64..=127, ..])
}

/// How often each address may do something.
pub(crate) struct Rate(Option<DefaultKeyedRateLimiter<IpAddr>>);

impl Rate {
    fn new(per_minute: u32) -> Self {
        Self(NonZeroU32::new(per_minute).map(|count| DefaultKeyedRateLimiter::keyed(Quota::per_minute(count))))
    }

    pub(crate) fn spend(&self, key: Option<IpAddr>) -> Result<(), Reason> {
        let is_over = self.0.as_ref().zip(key).is_some_and(|(limiter, key)| limiter.check_key(&key).is_err());
        if is_over { Err(Reason::AddressLimit) } else { Ok(()) }
    }
}

type Counts = Arc<Mutex<HashMap<IpAddr, u32>>>;

/// How many of something each address may have at one time.
pub(crate) struct Count {
    most: u32,
    by_address: Counts,
}

/// One of those, until it is dropped.
pub(crate) struct Counted(Option<(Counts, IpAddr)>);

impl Count {
    fn new(most: u32) -> Self {
        Self { most, by_address: Counts::default() }
    }

    pub(crate) fn try_add(&self, key: Option<IpAddr>) -> Option<Counted> {
        let Some(key) = key.filter(|_| self.most > 0) else { return Some(Counted(None)) };
        let mut by_address = self.by_address.lock().unwrap_or_else(PoisonError::into_inner);
        let count = by_address.entry(key).or_default();
        (*count < self.most).then(|| {
            *count += 1;
            Counted(Some((Arc::clone(&self.by_address), key)))
        })
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        let Some((by_address, key)) = &self.0 else { return };
        let mut by_address = by_address.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(count) = by_address.remove(key).filter(|count| *count > 1) {
            by_address.insert(*key, count - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ip(text: &str) -> IpAddr {
        text.parse().unwrap()
    }

    #[test]
    fn a_forwarded_address_is_believed_only_as_far_as_proxies_wrote_it() {
        let addresses = Addresses::new(&AddressLimits::default(), &["10.0.0.0/8".parse().unwrap()]);
        for (peer, lines, client) in [
            ("10.0.0.1", &["198.51.100.7"][..], "198.51.100.7"),
            ("::ffff:10.0.0.1", &["192.0.2.1, 198.51.100.7:4000", "10.0.0.2"], "198.51.100.7"),
            ("10.0.0.1", &["127.0.0.1, [2001:db8::1]:80"], "2001:db8::1"),
            ("10.0.0.1", &["192.0.2.1, unknown"], "10.0.0.1"),
            ("10.0.0.1", &["é, 198.51.100.7"], "198.51.100.7"),
            ("10.0.0.1", &[], "10.0.0.1"),
            ("198.51.100.7", &["10.0.0.2"], "198.51.100.7"),
        ] {
            let mut headers = HeaderMap::new();
            for line in lines {
                headers.append("x-forwarded-for", line.as_bytes().try_into().unwrap());
            }
            assert_eq!(addresses.client_of(ip(peer), &headers), ip(client), "{lines:?}");
        }
    }

    #[test]
    fn private_addresses_are_exempt_unless_asked_and_an_ipv6_network_is_one_address() {
        let usual = Addresses::new(&AddressLimits::default(), &[]);
        let strict = Addresses::new(&AddressLimits { includes_private: true, ..AddressLimits::default() }, &[]);
        for private in
            ["127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.0.1", "100.64.0.1", "::1", "fd00::1", "::ffff:10.0.0.1"]
        {
            assert_eq!((usual.key_of(ip(private)), strict.key_of(ip(private)).is_some()), (None, true), "{private}");
        }
        assert_eq!(usual.key_of(ip("::ffff:198.51.100.7")), Some(ip("198.51.100.7")));
        assert_eq!(usual.key_of(ip("2001:db8:0:1:aaaa::5")), Some(ip("2001:db8:0:1::")));
    }
}
