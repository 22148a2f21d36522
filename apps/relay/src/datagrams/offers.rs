//! The QUIC endpoint, and the one-time tokens that tie a session on it to a connection.

use std::collections::HashMap;
use std::io;
use std::net::UdpSocket;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use lockstep_net::{ConnectionId, DatagramOffer};
use wtransport::Endpoint;
use wtransport::endpoint::endpoint_side::Server;

use super::certificate::Certificate;
use super::socket::DatagramSocket;
use crate::inbox::Inbox;

pub(crate) struct Offers {
    endpoint: Endpoint<Server>,
    /// The endpoint's own. Its settings name it, and are made again with each certificate.
    socket: UdpSocket,
    host: String,
    port: u16,
    certificate: Mutex<Certificate>,
    owners: Mutex<HashMap<String, (ConnectionId, Inbox)>>,
}

/// A token that has been offered. Dropping it withdraws it.
pub(super) struct Token {
    offers: Arc<Offers>,
    text: String,
}

impl Drop for Token {
    fn drop(&mut self) {
        self.offers.claim(&self.text);
    }
}

impl Offers {
    /// Call it inside a Tokio runtime.
    pub(crate) fn new(now: SystemTime, socket: DatagramSocket) -> io::Result<Arc<Self>> {
        let DatagramSocket { socket, host, port, .. } = socket;
        let certificate = Certificate::new(now);
        let endpoint = Endpoint::server(certificate.server_config(socket.try_clone()?))?;
        Ok(Arc::new(Self {
            endpoint,
            socket,
            host,
            port,
            certificate: Mutex::new(certificate),
            owners: Mutex::default(),
        }))
    }

    pub(super) fn endpoint(&self) -> &Endpoint<Server> {
        &self.endpoint
    }

    /// Makes an offer for connection `id` of the room with this inbox.
    pub(super) fn issue(
        self: &Arc<Self>,
        now: SystemTime,
        id: ConnectionId,
        inbox: &Inbox,
    ) -> io::Result<(DatagramOffer, Token)> {
        let certificate_hash = self.certificate_hash(now);
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let text = format!("{:032x}", u128::from_le_bytes(secret));
        lock(&self.owners).insert(text.clone(), (id, inbox.clone()));
        let offer = DatagramOffer::new(&self.host, self.port, &text, certificate_hash);
        Ok((offer, Token { offers: Arc::clone(self), text }))
    }

    /// Whose token this is. It is nobody's afterwards.
    pub(super) fn claim(&self, token: &str) -> Option<(ConnectionId, Inbox)> {
        lock(&self.owners).remove(token)
    }

    pub(super) fn has_tokens(&self) -> bool {
        !lock(&self.owners).is_empty()
    }

    /// Renews the certificate first if it is due. Open sessions go on, and one that was about to open is asked for again.
    fn certificate_hash(&self, now: SystemTime) -> [u8; 32] {
        let mut certificate = lock(&self.certificate);
        if certificate.is_due_for_renewal(now) {
            let renewed = Certificate::new(now);
            let config = self.socket.try_clone().map(|socket| renewed.server_config(socket));
            match config.and_then(|config| self.endpoint.reload_config(config, false)) {
                Ok(()) => {
                    *certificate = renewed;
                    tracing::info!("renewed the certificate for datagrams");
                }
                // The old one is good for days yet, and the next offer tries again.
                Err(error) => tracing::error!(%error, "cannot renew the certificate for datagrams"),
            }
        }
        certificate.hash()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::sync::mpsc;
    use wtransport::tls::Sha256Digest;
    use wtransport::{ClientConfig, Connection};

    use super::*;

    const HOUR: Duration = Duration::from_secs(3_600);

    /// Both ends of a session, if the certificate is the offer's.
    async fn open(offers: &Offers, offer: &DatagramOffer) -> Option<(Connection, Connection)> {
        let config = ClientConfig::builder().with_bind_address(([127, 0, 0, 1], 0).into());
        let config = config.with_server_certificate_hashes([Sha256Digest::new(offer.certificate_hash())]);
        let client = Endpoint::client(config.build()).unwrap();
        let accept = async { offers.endpoint().accept().await.await.ok()?.accept().await.ok() };
        let (near, far) = tokio::join!(client.connect(format!("https://127.0.0.1:{}/", offer.port())), accept);
        near.ok().zip(far)
    }

    #[tokio::test]
    async fn the_certificate_is_renewed_after_a_day_and_open_sessions_go_on() {
        let (start, (inbox, _events)) = (SystemTime::now() - 25 * HOUR, mpsc::unbounded_channel());
        let offers = Offers::new(start, DatagramSocket::bind("127.0.0.1:0").unwrap()).unwrap();
        let offer_at = |hours: u32| offers.issue(start + hours * HOUR, ConnectionId(0), &inbox).unwrap().0;
        let old = offer_at(0);
        assert_eq!(offer_at(23).certificate_hash(), old.certificate_hash());
        let (near, far) = open(&offers, &old).await.unwrap();

        let new = offer_at(25);

        assert!(open(&offers, &new).await.is_some() && open(&offers, &old).await.is_none());
        near.send_datagram(b"still here").unwrap();
        assert_eq!(&far.receive_datagram().await.unwrap()[..], b"still here");
        assert_ne!(offer_at(24).certificate_hash(), new.certificate_hash(), "the clock has gone back");
    }
}
