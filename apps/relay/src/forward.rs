//! Passes a connection or an order on to the relay that has its room.

use std::error::Error;
use std::future::pending;
use std::net::IpAddr;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::ws;
use axum::http::header::{AUTHORIZATION, HOST};
use axum::http::{HeaderMap, Request, Uri};
use axum::response::Response;
use futures_util::{SinkExt, StreamExt};
use hyper_util::rt::TokioIo;
use lockstep_net::Reason;
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tungstenite::Message;
use tungstenite::client::IntoClientRequest;
use tungstenite::protocol::WebSocketConfig;

use crate::fleet::Sibling;
use crate::reader::{BUFFER_BYTES, CLOSE_TIMEOUT, Reader, Sink, farewell};
use crate::shared::Shared;

/// The headers of a request that one relay passes to another: the receiver's secret, and the peer's address.
const SECRET: &str = "lockstep-secret";
const CLIENT: &str = "lockstep-client";
/// A frozen relay still accepts connections, and the peer should hear of that before it gives up.
const DIAL_TIMEOUT: Duration = Duration::from_secs(2);
const ORDER_TIMEOUT: Duration = Duration::from_secs(10);
/// Beyond a room's own limit on silence. An authority's quick match may say nothing for 25 s.
const EXTRA_SILENCE: Duration = Duration::from_secs(30);

type AnyError = Box<dyn Error + Send + Sync>;

/// A connection to the relay that has a peer's room.
pub(crate) struct Upstream(Box<WebSocketStream<TcpStream>>);

/// Whom a request comes from.
pub(crate) enum Sender {
    Client,
    /// With the address of the peer that it has let in.
    Sibling(Option<IpAddr>),
    /// It was meant for an earlier relay at this address, or it is a forgery.
    Stranger,
}

pub(crate) fn sender_of(headers: &HeaderMap, shared: &Shared) -> Sender {
    match headers.get(SECRET) {
        None => Sender::Client,
        Some(secret) if shared.fleet.as_ref().is_some_and(|fleet| fleet.is_secret(secret.as_bytes())) => {
            Sender::Sibling(headers.get(CLIENT).and_then(|client| client.to_str().ok()?.parse().ok()))
        }
        Some(_) => Sender::Stranger,
    }
}

/// Opens `uri` on `owner` for the peer at `client`, and says its `hello`.
pub(crate) async fn dial(owner: &Sibling, uri: &Uri, client: IpAddr, hello: Bytes) -> Result<Upstream, Reason> {
    reach(owner, DIAL_TIMEOUT, async {
        let mut request = format!("ws://{}{}", owner.address, path_of(uri)).into_client_request()?;
        request.headers_mut().insert(SECRET, owner.secret.parse()?);
        request.headers_mut().insert(CLIENT, client.to_string().parse()?);
        let config = WebSocketConfig::default().read_buffer_size(BUFFER_BYTES).write_buffer_size(BUFFER_BYTES);
        let (mut socket, _) =
            tokio_tungstenite::client_async_with_config(request, connect(owner).await?, Some(config)).await?;
        socket.send(Message::Binary(hello)).await?;
        Ok(Upstream(Box::new(socket)))
    })
    .await
}

/// Gives `owner`'s answer to an admin's POST.
pub(crate) async fn order(owner: &Sibling, uri: &Uri, headers: &HeaderMap, body: Bytes) -> Result<Response, Reason> {
    reach(owner, ORDER_TIMEOUT, async {
        let mut request = Request::post(path_of(uri)).header(HOST, &owner.address).header(SECRET, &owner.secret);
        for ticket in headers.get_all(AUTHORIZATION) {
            request = request.header(AUTHORIZATION, ticket);
        }
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(connect(owner).await?)).await?;
        tokio::spawn(timeout(ORDER_TIMEOUT, connection));
        Ok(sender.send_request(request.body(Body::from(body))?).await?.map(Body::new))
    })
    .await
}

fn path_of(uri: &Uri) -> &str {
    uri.path_and_query().map_or("/", |path| path.as_str())
}

async fn connect(owner: &Sibling) -> std::io::Result<TcpStream> {
    let stream = TcpStream::connect(&owner.address).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

async fn reach<T>(
    owner: &Sibling,
    limit: Duration,
    work: impl Future<Output = Result<T, AnyError>>,
) -> Result<T, Reason> {
    timeout(limit, work).await.unwrap_or_else(|elapsed| Err(elapsed.into())).map_err(|error| {
        tracing::warn!(relay = owner.address, %error, "cannot reach the relay that has the room");
        Reason::RoomMoving
    })
}

impl Upstream {
    /// Passes messages both ways until either end goes, and gives the farewell that the peer has yet to be sent.
    pub(crate) async fn pump(self, reader: &mut Reader<'_>, sink: &mut Sink, shared: &Shared) -> Option<Bytes> {
        let (mut to_owner, mut from_owner) = self.0.split();
        let up = async {
            loop {
                let message = match reader.next().await {
                    Ok(message) => message,
                    Err(end) => return end.as_ref().map(farewell),
                };
                if to_owner.send(Message::Binary(message)).await.is_err() {
                    // The owner's farewell may still be on its way down.
                    pending::<()>().await;
                }
            }
        };
        let patience = shared.settings.limits.silence.saturating_add(EXTRA_SILENCE);
        let down = async {
            while let Ok(Some(Ok(Message::Binary(message)))) = timeout(patience, from_owner.next()).await {
                if Reason::from_message(&message).is_some() {
                    return Some(message);
                }
                shared.metrics.sent_bytes.inc_by(message.len() as u64);
                if !matches!(timeout(patience, sink.send(ws::Message::Binary(message))).await, Ok(Ok(()))) {
                    // The peer's leave may still be on its way up.
                    sleep(CLOSE_TIMEOUT).await;
                    return None;
                }
            }
            Some(farewell(&Reason::RoomMoving))
        };
        let end = tokio::select! {
            end = up => end,
            end = down => end,
            () = shared.stopped() => Some(farewell(&Reason::Shutdown)),
        };
        // Closing with bytes unread would reset the connection, and could destroy the peer's last messages.
        tokio::spawn(timeout(CLOSE_TIMEOUT, async move {
            let _ = to_owner.close().await;
            while let Some(Ok(_)) = from_owner.next().await {}
        }));
        end
    }
}
