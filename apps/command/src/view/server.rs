//! Serves the page, which is part of the program, and answers what it asks of the game.

use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use axum::extract::{Query, Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HOST};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use lockstep3d::{BodyId, Ray, Step, Vec3, replay};
use serde::Deserialize;
use serde_json::Value;
use tokio::net::TcpListener;

use crate::failure::Failure;

const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("/main.js", SCRIPT, include_str!("page/main.js")),
    ("/camera.js", SCRIPT, include_str!("page/camera.js")),
    ("/game.js", SCRIPT, include_str!("page/game.js")),
    ("/lines.js", SCRIPT, include_str!("page/lines.js")),
    ("/panels.js", SCRIPT, include_str!("page/panels.js")),
    ("/timeline.js", SCRIPT, include_str!("page/timeline.js")),
];
const POLICY: &str = "default-src 'self'; img-src data:; frame-ancestors 'none'";

/// A game that is being viewed, without its types. `page/game.js` has the shapes of the answers.
pub trait Answers: Send + 'static {
    fn summary(&self) -> Value;
    /// `known` has the hashes of the batches of lines that the page has already.
    fn frame(&mut self, step: Step, selected: Option<BodyId>, known: &[&str]) -> Result<Vec<u8>, replay::Error>;
    fn pick(&mut self, step: Step, ray: Ray) -> Result<Option<BodyId>, replay::Error>;
}

type Shared = State<Arc<Mutex<Box<dyn Answers>>>>;
type Answer<T> = Result<T, (StatusCode, String)>;

#[derive(Deserialize)]
struct FrameQuery {
    step: Step,
    body: Option<u64>,
    #[serde(default)]
    known: String,
}

#[derive(Deserialize)]
struct PickQuery {
    step: Step,
    /// Its origin and its direction, as JSON.
    ray: String,
}

/// Serves until the program is stopped.
pub fn serve(
    game: Box<dyn Answers>,
    listen: &str,
    on_listening: impl FnOnce(SocketAddr) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut router =
        Router::new().route("/summary", get(summary)).route("/frame", get(frame)).route("/pick", get(pick));
    for (path, content_type, content) in FILES {
        router = router.route(path, get(async move || ([(CONTENT_TYPE, content_type)], content)));
    }
    let router = router.layer(middleware::from_fn(guard)).with_state(Arc::new(Mutex::new(game)));

    let failed =
        |error| Failure::bad_input(format!("cannot listen on {listen}: {error}; give --listen a free HOST:PORT"));
    // The page asks one thing at a time, so one thread both plays and serves.
    let (runtime, stop) = crate::online::runtime(tokio::runtime::Builder::new_current_thread())?;
    let listener = runtime.block_on(TcpListener::bind(listen)).map_err(failed)?;
    on_listening(listener.local_addr().map_err(failed)?)?;
    runtime.spawn(axum::serve(listener, router).into_future());
    runtime.block_on(stop);
    Ok(())
}

/// Another site could point a name of its own at this machine, and then read the game as its own page.
async fn guard(request: Request, next: Next) -> Response {
    let authority = request.headers().get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let is_ours = |host: &str| host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    if !authority.is_some_and(|authority| is_ours(authority.host())) {
        return (StatusCode::FORBIDDEN, "open this page by its IP address, or as localhost").into_response();
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

async fn summary(game: Shared) -> Answer<Json<Value>> {
    ask(&game, |game| Ok(Json(game.summary())))
}

async fn frame(game: Shared, Query(query): Query<FrameQuery>) -> Answer<Vec<u8>> {
    let known: Vec<_> = query.known.split(',').collect();
    ask(&game, |game| game.frame(query.step, query.body.map(BodyId::from_bits), &known))
}

async fn pick(game: Shared, Query(query): Query<PickQuery>) -> Answer<Json<Option<String>>> {
    let ends = serde_json::from_str::<[Vec3; 2]>(&query.ray).ok();
    let ray = ends.and_then(|[origin, direction]| Ray::new(origin, direction, lockstep3d::limits::MAX_LENGTH).ok());
    let ray = ray.ok_or((StatusCode::BAD_REQUEST, "a ray is an origin and a direction".to_owned()))?;
    ask(&game, |game| Ok(Json(game.pick(query.step, ray)?.map(|body| body.to_string()))))
}

fn ask<T>(game: &Shared, question: impl FnOnce(&mut dyn Answers) -> Result<T, replay::Error>) -> Answer<T> {
    let failed = |cause: String| (StatusCode::INTERNAL_SERVER_ERROR, cause);
    let mut game = game.lock().map_err(|_| failed("the game has panicked".to_owned()))?;
    question(&mut **game).map_err(|error| failed(error.to_string()))
}
