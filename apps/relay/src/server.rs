use std::io;
use std::net::Ipv4Addr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use futures_util::FutureExt;
use futures_util::future::{OptionFuture, join};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use lockstep_net::{ConnectionId, Reason};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

#[cfg(feature = "datagrams")]
use crate::datagrams::listener;
use crate::fleet::Fleet;
use crate::reader::CLOSE_TIMEOUT;
use crate::routes::{ConnectionInfo, router};
use crate::settings::Relay;
use crate::shared::Shared;

/// Sockets beyond the limit on WebSockets, so that a full relay still answers its health check.
const SPARE_SOCKETS: usize = 512;
const MAX_HEADER_BYTES: usize = 32 << 10;
/// How long a connection that is not a WebSocket may last, however slowly it reads a file.
const HTTP_LIFETIME: Duration = Duration::from_secs(600);
const STOP_TIMEOUT: Duration = CLOSE_TIMEOUT.saturating_add(Duration::from_millis(900));

impl Relay {
    /// Serves on `listener` until `stop` completes. Every peer is then told that the relay is
    /// stopping, any store is given the rooms, and within three seconds this returns.
    pub async fn serve(self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let listening = listener.local_addr().unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let shared = Shared::new(self, listening).await;
        let socket_count = shared.settings.max_connections + SPARE_SOCKETS;
        let sockets = Arc::new(Semaphore::new(socket_count));
        #[cfg(feature = "datagrams")]
        if let Some(offers) = shared.offers.clone() {
            tokio::spawn(listener::accept_until(offers, shared.stopping.subscribe()));
        }
        tokio::select! {
            () = accept(listener, &shared, &sockets) => {}
            () = sweep_addresses(&shared) => {}
            Some(()) = OptionFuture::from(shared.fleet.as_ref().map(Fleet::sweep_for_ever)) => {}
            () = stop => {}
        }
        tracing::info!(connections = shared.open_websockets(), "stopping");
        shared.stopping.send_replace(true);
        let hand_over = async {
            shared.rooms.stop().await;
            OptionFuture::from(shared.fleet.as_ref().map(Fleet::leave)).await;
        };
        let closing = timeout(STOP_TIMEOUT, sockets.acquire_many(socket_count as u32));
        if join(timeout(STOP_TIMEOUT, hand_over), closing).await.0.is_err() {
            tracing::error!("the store has not got the rooms' last turns; their peers will offer them");
        }
        tracing::info!("stopped");
    }
}

async fn sweep_addresses(shared: &Shared) {
    loop {
        sleep(Duration::from_secs(60)).await;
        shared.addresses.sweep();
    }
}

async fn accept(listener: TcpListener, shared: &Arc<Shared>, sockets: &Arc<Semaphore>) {
    let router = router(shared);
    for id in (0..).map(ConnectionId) {
        let Ok(permit) = Arc::clone(sockets).acquire_owned().await else { return };
        match listener.accept().await {
            Ok((stream, address)) => {
                let key = shared.addresses.key_of(address.ip()).filter(|_| !shared.addresses.is_proxy(address.ip()));
                let Some(counted) = shared.addresses.requests.try_add(key) else {
                    shared.metrics.count_end(Some(&Reason::AddressLimit));
                    continue;
                };
                let info = ConnectionInfo { id, address, socket_permit: Arc::new(permit) };
                let serving = timeout(HTTP_LIFETIME, serve_http(Arc::clone(shared), router.clone(), stream, info));
                tokio::spawn(serving.map(|_| drop(counted)));
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::error!(%error, "cannot accept a connection; is the limit on open files too low?");
                sleep(Duration::from_millis(250)).await;
            }
        }
    }
}

/// `axum::serve` would do, but it waits for a request's headers for ever.
async fn serve_http(shared: Arc<Shared>, router: Router, stream: TcpStream, info: ConnectionInfo) {
    // A turn is a few bytes, and must not wait for the last one's acknowledgement.
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(info.clone());
        router.call(request)
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(shared.settings.limits.handshake)
            .max_buf_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades()
    );
    let result = tokio::select! {
        result = &mut connection => result,
        () = shared.stopped() => {
            connection.as_mut().graceful_shutdown();
            timeout(CLOSE_TIMEOUT, connection).await.unwrap_or(Ok(()))
        }
    };
    if let Err(error) = result {
        tracing::debug!(%error, "an HTTP connection failed");
    }
}

/// Completes on SIGTERM or SIGINT, or on Ctrl-C where there are no signals: the `stop` of
/// [`Relay::serve`]. Call it inside a Tokio runtime. It listens from the call on.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        Ok(async move {
            tokio::select! {
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
        })
    }
    #[cfg(not(unix))]
    {
        let mut interrupt = tokio::signal::windows::ctrl_c()?;
        Ok(async move {
            interrupt.recv().await;
        })
    }
}
