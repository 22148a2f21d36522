//! Serves a folder's files: compressed, and named by their content, so that no cache keeps a stale one.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes, to_bytes};
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_ENCODING, CONTENT_LENGTH, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, IF_RANGE,
    IF_UNMODIFIED_SINCE, LAST_MODIFIED, RANGE, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use tokio::runtime::Handle;
use tokio::sync::Mutex;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::compression::predicate::{DefaultPredicate, Predicate};
use tower_http::services::ServeDir;

/// A larger file is streamed as it is, and browsers fetch it anew each time.
const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_CACHE_BYTES: usize = 128 << 20;
const MAX_CACHE_ENTRIES: usize = 4_096;
/// Brotli's 10 and 11 take twenty times as long, and the first visitor waits for it.
const QUALITY: CompressionLevel = CompressionLevel::Precise(9);

/// The bodies that were last served, oldest first.
#[derive(Default)]
struct Cache(VecDeque<(Variant, Bytes)>);

/// One file's content, in one encoding.
#[derive(PartialEq)]
struct Variant {
    content: blake3::Hash,
    encoding: Option<HeaderValue>,
}

pub(crate) fn router(folder: &Path) -> Router {
    let is_hashed = |_, _, _: &_, extensions: &axum::http::Extensions| extensions.get::<blake3::Hash>().is_some();
    Router::new()
        .fallback_service(ServeDir::new(folder))
        .layer(middleware::map_response(hash_content))
        .layer(CompressionLayer::new().quality(QUALITY).compress_when(DefaultPredicate::new().and(is_hashed)))
        .layer(middleware::from_fn_with_state(Arc::new(Mutex::new(Cache::default())), serve_one_at_a_time))
        .layer(middleware::from_fn(guard))
}

async fn guard(mut request: Request, next: Next) -> Response {
    // A project's folder holds `.git` and `.env`.
    let path: String = percent_encoding::percent_decode_str(request.uri().path()).decode_utf8_lossy().into();
    if path.split(['/', '\\']).any(|part| part.starts_with('.') && part != ".well-known") {
        return StatusCode::NOT_FOUND.into_response();
    }
    // A file's time says nothing of its content: going back to an earlier build makes it older.
    let headers = request.headers_mut();
    headers.remove(IF_MODIFIED_SINCE);
    headers.remove(IF_UNMODIFIED_SINCE);
    if headers.contains_key(IF_RANGE) {
        headers.remove(RANGE);
    }
    // The headers depend on the content. The server leaves the body out.
    if request.method() == Method::HEAD {
        *request.method_mut() = Method::GET;
    }

    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.remove(LAST_MODIFIED);
    // A cached page from before an upgrade would be another build, and be turned away.
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-cache"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// Hashing and compressing then take one core at most, and never the threads that close turns.
async fn serve_one_at_a_time(State(cache): State<Arc<Mutex<Cache>>>, request: Request, next: Next) -> Response {
    let (mut cache, runtime) = (cache.lock_owned().await, Handle::current());
    match tokio::task::spawn_blocking(move || runtime.block_on(serve(&mut cache, request, next))).await {
        Ok(response) => response,
        Err(error) => failure(&error),
    }
}

async fn serve(cache: &mut Cache, request: Request, next: Next) -> Response {
    let known_tags = request.headers().get(IF_NONE_MATCH).cloned();
    let (mut head, body) = next.run(request).await.into_parts();
    let Some(&content) = head.extensions.get::<blake3::Hash>() else { return Response::from_parts(head, body) };

    // Weak, as it stands for every encoding.
    let tag = format!("W/\"{content}\"");
    head.headers.insert(ETAG, HeaderValue::from_str(&tag).expect("a tag is ASCII"));
    let is_known = |tags: HeaderValue| tags.to_str().is_ok_and(|tags| tags.contains(content.to_hex().as_str()));
    if known_tags.is_some_and(is_known) {
        head.status = StatusCode::NOT_MODIFIED;
        head.headers.remove(CONTENT_LENGTH);
        return Response::from_parts(head, Body::empty());
    }

    // A body is compressed only as it is read, so one that is in the cache costs nothing more.
    let variant = Variant { content, encoding: head.headers.get(CONTENT_ENCODING).cloned() };
    let bytes = match cache.get(&variant) {
        Some(bytes) => bytes,
        None => match to_bytes(body, usize::MAX).await {
            Ok(bytes) => cache.insert(variant, bytes),
            Err(error) => return failure(&error),
        },
    };
    Response::from_parts(head, bytes.into())
}

/// Reads a whole file that is within the limit, and notes its hash in the response.
async fn hash_content(response: Response) -> Response {
    let length = response.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if response.status() != StatusCode::OK || length.is_none_or(|length| length > MAX_FILE_BYTES) {
        return response;
    }
    let (mut head, body) = response.into_parts();
    match to_bytes(body, MAX_FILE_BYTES).await {
        Ok(bytes) => {
            head.extensions.insert(blake3::hash(&bytes));
            Response::from_parts(head, bytes.into())
        }
        Err(error) => failure(&error),
    }
}

fn failure(error: &dyn std::error::Error) -> Response {
    tracing::warn!(%error, "a static file could not be served");
    StatusCode::INTERNAL_SERVER_ERROR.into_response()
}

impl Cache {
    fn get(&self, wanted: &Variant) -> Option<Bytes> {
        self.0.iter().find(|(variant, _)| variant == wanted).map(|(_, bytes)| bytes.clone())
    }

    fn insert(&mut self, variant: Variant, bytes: Bytes) -> Bytes {
        self.0.push_back((variant, bytes.clone()));
        while self.0.len() > MAX_CACHE_ENTRIES || self.bytes() > MAX_CACHE_BYTES {
            self.0.pop_front();
        }
        bytes
    }

    fn bytes(&self) -> usize {
        self.0.iter().map(|(_, bytes)| bytes.len()).sum()
    }
}
