//! The relay's own certificate, which peers trust by its hash, and the QUIC settings that go with it.

use std::time::{Duration, SystemTime};

use wtransport::config::QuicTransportConfig;
use wtransport::quinn::VarInt;
use wtransport::{Identity, ServerConfig};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// It is valid for this long before it is made and after, so a player's clock may be days out.
/// A browser takes none that is valid for over two weeks in all.
const VALID_EACH_WAY: Duration = DAY.saturating_mul(6);
const RENEWAL: Duration = DAY;

const IDLE_TIMEOUT_MS: u32 = 5_000;
/// QUIC's own guess is 333 ms, with which a lost handshake waits a second.
const INITIAL_ROUND_TRIP: Duration = Duration::from_millis(100);
/// What may wait for QUIC's congestion control. The oldest goes first, as later datagrams repeat it.
const SEND_BUFFER_BYTES: usize = 4 << 10;
/// For a session's unread datagrams, and again for its streams, which carry only HTTP/3's own few bytes.
const RECEIVE_BUFFER_BYTES: u16 = 16 << 10;
/// Of each kind. HTTP/3 needs three, and a browser may open one more to test the server.
const MAX_STREAMS: u32 = 8;

pub(super) struct Certificate {
    identity: Identity,
    made_at: SystemTime,
}

impl Certificate {
    pub(super) fn new(now: SystemTime) -> Self {
        let identity = Identity::self_signed_builder()
            .subject_alt_names(["lockstep-relay"])
            .validity_period((now - VALID_EACH_WAY).into(), (now + VALID_EACH_WAY).into())
            .build()
            .expect("the name is a valid one");
        Self { identity, made_at: now }
    }

    /// Whether it is a day old, or the clock has gone back since it was made.
    pub(super) fn is_due_for_renewal(&self, now: SystemTime) -> bool {
        !now.duration_since(self.made_at).is_ok_and(|age| age < RENEWAL)
    }

    pub(super) fn hash(&self) -> [u8; 32] {
        *self.identity.certificate_chain().as_slice()[0].hash().as_ref()
    }

    pub(super) fn server_config(&self, socket: std::net::UdpSocket) -> ServerConfig {
        let mut transport = QuicTransportConfig::default();
        transport
            .max_idle_timeout(Some(VarInt::from_u32(IDLE_TIMEOUT_MS).into()))
            .initial_rtt(INITIAL_ROUND_TRIP)
            .mtu_discovery_config(None)
            .datagram_send_buffer_size(SEND_BUFFER_BYTES)
            .datagram_receive_buffer_size(Some(RECEIVE_BUFFER_BYTES.into()))
            .receive_window(RECEIVE_BUFFER_BYTES.into())
            .max_concurrent_bidi_streams(MAX_STREAMS.into())
            .max_concurrent_uni_streams(MAX_STREAMS.into());
        ServerConfig::builder()
            .with_bind_socket(socket)
            .with_custom_transport(self.identity.clone_identity(), transport)
            .build()
    }
}
