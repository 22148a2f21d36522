//! Stands between one peer and a relay on loopback, so that a test can cut either of their two paths.

use std::net::SocketAddr;

use tokio::net::{TcpListener, TcpStream, UdpSocket};
use tokio::runtime::Runtime;
use tokio::sync::watch;

pub struct Forwarder {
    pub address: SocketAddr,
    is_cut: watch::Sender<bool>,
    _runtime: Runtime,
}

impl Forwarder {
    /// While it is cut, packets are lost.
    pub fn udp(relay: SocketAddr) -> Self {
        let (runtime, (is_cut, seen)) = (runtime(), watch::channel(false));
        let socket = runtime.block_on(UdpSocket::bind("127.0.0.1:0")).unwrap();
        let address = socket.local_addr().unwrap();
        runtime.spawn(async move {
            let (mut packet, mut peer) = ([0; 2_048], None);
            while let Ok((length, from)) = socket.recv_from(&mut packet).await {
                if from != relay {
                    peer = Some(from);
                }
                let to = if from == relay { peer } else { Some(relay) };
                if let Some(to) = to.filter(|_| !*seen.borrow()) {
                    let _ = socket.send_to(&packet[..length], to).await;
                }
            }
        });
        Self { address, is_cut, _runtime: runtime }
    }

    /// For one connection. Once it is cut, that stays open and carries nothing.
    pub fn tcp(relay: SocketAddr) -> Self {
        let (runtime, (is_cut, mut seen)) = (runtime(), watch::channel(false));
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let address = listener.local_addr().unwrap();
        runtime.spawn(async move {
            let (mut near, _) = listener.accept().await.unwrap();
            let mut far = TcpStream::connect(relay).await.unwrap();
            tokio::select! {
                _ = tokio::io::copy_bidirectional(&mut near, &mut far) => return,
                _ = seen.wait_for(|is_cut| *is_cut) => {}
            }
            std::future::pending::<()>().await;
        });
        Self { address, is_cut, _runtime: runtime }
    }

    pub fn set_cut(&self, is_cut: bool) {
        self.is_cut.send_replace(is_cut);
    }
}

fn runtime() -> Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap()
}
