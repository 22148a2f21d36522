use std::io;
use std::net::{Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};

/// Every peer's packets wait in this one buffer. Linux's default holds some 200 of them, and it grants
/// no more than `net.core.rmem_max`.
const RECEIVE_BUFFER_BYTES: usize = 4 << 20;

/// A UDP socket for [`Relay::datagrams`](crate::Relay::datagrams), and the address that peers are given for it.
#[derive(Debug)]
#[doc(alias = "webtransport", alias = "quic", alias = "udp")]
pub struct DatagramSocket {
    pub(super) socket: UdpSocket,
    address: SocketAddr,
    /// As in a URL. Empty stands for the host in the room's address.
    pub(super) host: String,
    pub(super) port: u16,
}

/// Text that is not an address to advertise.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not an address to advertise; give HOST:PORT, HOST or :PORT, as in relay-1.example:8788")]
pub struct AdvertiseError(String);

impl DatagramSocket {
    /// Binds `address`, which is also what peers are given. If it is every interface, as `0.0.0.0:8788` is,
    /// they are given only the port, and take the host from the room's address. Port 0 picks a free port.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        if let Err(error) = socket2::SockRef::from(&socket).set_recv_buffer_size(RECEIVE_BUFFER_BYTES) {
            tracing::warn!(%error, "cannot enlarge the buffer for datagrams, so a busy relay will lose some");
        }
        let address = socket.local_addr()?;
        let host = match address {
            _ if address.ip().is_unspecified() => String::new(),
            SocketAddr::V4(address) => address.ip().to_string(),
            SocketAddr::V6(address) => format!("[{}]", address.ip()),
        };
        Ok(Self { socket, address, host, port: address.port() })
    }

    /// Gives peers another address, for a relay behind NAT: `HOST:PORT`, or `HOST` with the socket's port,
    /// or `:PORT` with the host in the room's address.
    pub fn advertise(self, address: &str) -> Result<Self, AdvertiseError> {
        let (host, port) = parse(address.trim()).ok_or_else(|| AdvertiseError(address.to_owned()))?;
        Ok(Self { host: host.to_owned(), port: port.unwrap_or(self.address.port()), ..self })
    }

    pub(crate) fn is_host_left_to_room(&self) -> bool {
        self.host.is_empty()
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

fn parse(address: &str) -> Option<(&str, Option<u16>)> {
    let (host, port) = match address.rsplit_once(':').filter(|_| !address.ends_with(']')) {
        Some((host, port)) => (host, Some(port.parse().ok().filter(|port| *port != 0)?)),
        None => (address, None),
    };
    let is_name = host.len() <= 253 && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    let ipv6 = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    let is_host = is_name || ipv6.is_some_and(|ip| ip.parse::<Ipv6Addr>().is_ok());
    (is_host && !address.is_empty()).then_some((host, port))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_to_advertise_is_a_host_or_a_port_or_both() {
        for (address, read) in [
            ("relay-1.example:443", ("relay-1.example", Some(443))),
            ("203.0.113.9", ("203.0.113.9", None)),
            (":8788", ("", Some(8_788))),
            ("[2001:db8::1]:9", ("[2001:db8::1]", Some(9))),
            ("[::1]", ("[::1]", None)),
        ] {
            assert_eq!(parse(address), Some(read));
        }
        for address in ["", ":", "a:0", "a:70000", "https://a:1", "a/b", "2001:db8::1", "[a]:1", "café:1"] {
            assert_eq!(parse(address), None, "{address}");
        }
    }

    #[test]
    fn a_socket_on_every_interface_leaves_the_host_to_the_room() {
        let host = |address: &str| DatagramSocket::bind(address).unwrap().host;
        assert_eq!((host("0.0.0.0:0"), host("127.0.0.1:0")), (String::new(), "127.0.0.1".to_owned()));
    }
}
