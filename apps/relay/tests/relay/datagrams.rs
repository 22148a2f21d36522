//! Datagrams over WebTransport.

use lockstep_net::{DatagramOffer, Endpoint, PeerSettings, Reason, Role, SessionEvent};
use lockstep_relay::{DatagramSocket, Relay, RunningRelay};
use tokio::runtime::Runtime;
use tungstenite::Message;
use wtransport::config::QuicTransportConfig;
use wtransport::error::{ConnectingError, ConnectionError};
use wtransport::tls::Sha256Digest;
use wtransport::{ClientConfig, Connection};

use crate::forwarder::Forwarder;
use crate::misbehaving::harms_only_itself_on;
use crate::party::*;
use crate::tally;

fn relay_on(socket: DatagramSocket) -> Relay {
    Relay::new().limits(patient_limits()).datagrams(socket)
}

fn any_port() -> DatagramSocket {
    DatagramSocket::bind("127.0.0.1:0").unwrap()
}

#[track_caller]
fn wait_for_path(players: &mut [Player], uses_datagrams: bool) {
    play_until(players, |players| players.iter().all(|player| player.stats().uses_datagrams == uses_datagrams));
}

#[track_caller]
fn assert_never_disconnected(player: &mut Player) {
    let events: Vec<_> = std::iter::from_fn(|| player.poll_event()).collect();
    assert!(!events.iter().any(|event| matches!(event, SessionEvent::Disconnected(_))), "{events:?}");
}

#[test]
fn datagrams_alone_carry_a_game_whose_websocket_has_stalled_and_the_metrics_show_them() {
    let socket = any_port();
    // With no host, peers take the one in the room's address.
    let port = format!(":{}", socket.address().port());
    let relay = start(relay_on(socket.advertise(&port).unwrap()));
    let stream = Forwarder::tcp(relay.address());
    let url = format!("ws://localhost:{}/rooms/a", stream.address.port());
    let mut players = [player(&relay, "a"), player_with(&url, PeerSettings::new())];
    seat(&mut players);
    wait_for_path(&mut players, true);

    stream.set_cut(true);
    play_a_round(&mut players, 2);

    assert_never_disconnected(&mut players[1]);
    let counts = ["up", "down"].map(|way| format!("datagrams_total{{direction=\"{way}\"}}"));
    play_until(&mut players, |_| {
        metric(&relay, "datagram_peers") == 2.0 && counts.iter().all(|name| metric(&relay, name) > 0.0)
    });
    players[0].close();
    play_until(&mut players[1..], |_| metric(&relay, "datagram_peers") == 1.0);
}

#[test]
fn play_goes_on_while_udp_is_blocked_or_cut_and_takes_to_it_when_it_returns() {
    let socket = any_port();
    let udp = Forwarder::udp(socket.address());
    udp.set_cut(true);
    let relay = start(relay_on(socket.advertise(&udp.address.to_string()).unwrap()));
    let mut players = [player(&relay, "a")];

    play_a_round(&mut players, 1);
    assert!(!players[0].stats().uses_datagrams);
    udp.set_cut(false);
    wait_for_path(&mut players, true);
    play_a_round(&mut players, 2);

    udp.set_cut(true);
    play_a_round(&mut players, 3);
    wait_for_path(&mut players, false);
    // Until QUIC has given the session up, so that it takes a new token to return.
    let cut_until = now() + std::time::Duration::from_secs(6);
    play_until(&mut players, |_| now() > cut_until);
    udp.set_cut(false);
    wait_for_path(&mut players, true);
    play_a_round(&mut players, 4);
    assert_never_disconnected(&mut players[0]);
}

/// A spectator that has been made an offer, and has not taken it up.
fn offered(relay: &RunningRelay) -> (Bare, DatagramOffer) {
    let mut socket = Bare::open(relay, "shared", &[]);
    let mut peer = tally::peer::<[u8; 4]>(PeerSettings::new().role(Role::Spectator));
    peer.connected(now());
    loop {
        if let Some(offer) = peer.poll_datagram_offer() {
            return (socket, offer);
        }
        std::iter::from_fn(|| peer.poll_transmit())
            .for_each(|message| socket.0.send(Message::binary(message)).unwrap());
        peer.receive(now(), &socket.next_message());
    }
}

async fn open(offer: &DatagramOffer, token: &str) -> Result<Connection, ConnectingError> {
    open_with(QuicTransportConfig::default(), offer, token).await
}

async fn open_with(
    transport: QuicTransportConfig,
    offer: &DatagramOffer,
    token: &str,
) -> Result<Connection, ConnectingError> {
    let config = ClientConfig::builder().with_bind_address(([127, 0, 0, 1], 0).into());
    let mut config = config.with_server_certificate_hashes([Sha256Digest::new(offer.certificate_hash())]).build();
    config.quic_config_mut().transport_config(transport.into());
    let endpoint = wtransport::Endpoint::client(config).unwrap();
    endpoint.connect(format!("https://{}:{}/{token}", offer.host().unwrap(), offer.port())).await
}

#[test]
fn a_token_opens_one_path_which_ends_with_its_connection() {
    harms_only_itself_on(relay_on(any_port()), |relay| {
        Runtime::new().unwrap().block_on(async {
            let [(socket, offer), (departed, withdrawn), _bystander] = [(); 3].map(|()| offered(relay));
            let is_rejected =
                async |token: &str| matches!(open(&offer, token).await, Err(ConnectingError::SessionRejected));
            assert!(is_rejected("").await && is_rejected(&"0".repeat(32)).await);

            let path = open(&offer, offer.token()).await.unwrap();
            assert!(is_rejected(offer.token()).await);
            path.receive_datagram().await.unwrap();

            for mut socket in [socket, departed] {
                socket.0.send(Message::binary(vec![8])).unwrap();
                socket.expect_farewell(&Reason::Left);
            }
            assert!(matches!(path.closed().await, ConnectionError::ApplicationClosed(_)));
            assert!(is_rejected(withdrawn.token()).await);
        });
    });
}

#[test]
fn a_malformed_datagram_harms_only_its_sender() {
    harms_only_itself_on(relay_on(any_port()), |relay| {
        let (runtime, (socket, offer)) = (Runtime::new().unwrap(), offered(relay));
        let path = runtime.block_on(open(&offer, offer.token())).unwrap();
        // A packet may be lost even here, and packets that are not QUIC at all must change nothing.
        let stranger = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
        for _ in 0..5 {
            stranger.send_to(&[0xff; 1_300], path.remote_address()).unwrap();
            let _ = path.send_datagram([0xff; 40]);
        }
        socket.expect_farewell(&Reason::Malformed);
    });
}

#[test]
fn a_session_that_takes_only_tiny_datagrams_is_closed_and_harms_nobody() {
    harms_only_itself_on(relay_on(any_port()), |relay| {
        for most_bytes in [None, Some(5), Some(40)] {
            let (mut socket, offer) = offered(relay);
            let mut transport = QuicTransportConfig::default();
            transport.datagram_receive_buffer_size(most_bytes);
            Runtime::new().unwrap().block_on(async {
                // The close may overtake the answer.
                if let Ok(path) = open_with(transport, &offer, offer.token()).await {
                    tokio::time::timeout(std::time::Duration::from_secs(4), path.closed()).await.unwrap();
                }
            });
            socket.0.send(Message::binary(vec![8])).unwrap();
            socket.expect_farewell(&Reason::Left);
        }
    });
}
